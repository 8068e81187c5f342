//! The command line. Each command is one file in `commands/`, with its arguments, its help and its output.

mod agent;
mod agent_files;
mod agent_log;
mod commands;
mod context;
mod only;
mod paths;
mod progress;
mod reminder;

use std::{env, ffi::OsString, path::PathBuf, process::ExitCode};

use anyhow::Result;
use clap::{CommandFactory, FromArgMatches, Parser};

use self::commands::Command;
use crate::{
    error::{Error, ErrorKind},
    formats::inert,
};

pub(crate) use context::{Cli, Terminal};

/// Compiles your notes, documents and conversations into memory, shown as files.
#[derive(Parser)]
#[command(name = "skc", version, after_help = "Exit codes: 0, 1 for no match, 2 for an error.")]
struct CommandLine {
    /// The store to use [default: skc under the XDG data folder]
    #[arg(long, global = true, env = "SKC_STORE", value_name = "DIR")]
    store: Option<PathBuf>,
    #[command(subcommand)]
    command: Command,
}

/// Runs the command that the process was started with.
pub fn main() -> ExitCode {
    let arguments: Vec<OsString> = env::args_os().collect();
    let CommandLine { store, command } = parse(&arguments).unwrap_or_else(|error| error.exit());
    run(command, &mut Cli::new(store, Terminal::of_process())).into()
}

/// Runs a command line with a context that a test has set up, and gives the exit code.
#[cfg(test)]
pub(crate) fn run_in(cli: &mut Cli, arguments: &[OsString]) -> u8 {
    run(parse(arguments).expect("the test gives valid arguments").command, cli)
}

/// Options may follow a query. A word such as `--dry-run`, which is no option of `search`, is a part of the query.
///
/// `--only` takes every word after it, so the last is given back if the command lacks its folder or its name.
fn parse(arguments: &[OsString]) -> Result<CommandLine, clap::Error> {
    CommandLine::try_parse_from(arguments).or_else(|error| {
        if error.kind() == clap::error::ErrorKind::MissingRequiredArgument
            && let Some(only) = arguments.iter().rposition(|word| word == "--only")
            && let filters =
                arguments[only + 1..].iter().take_while(|word| !word.as_encoded_bytes().starts_with(b"-")).count()
            && filters > 1
            && !arguments[only + filters].as_encoded_bytes().contains(&b':')
        {
            let mut reordered = arguments.to_vec();
            let last = reordered.remove(only + filters);
            reordered.extend(["--".into(), last]);
            return CommandLine::try_parse_from(reordered);
        }
        let allow_hyphens = |search: clap::Command| search.mut_arg("text", |text| text.allow_hyphen_values(true));
        let lenient = CommandLine::command().mut_subcommand("search", allow_hyphens);
        CommandLine::from_arg_matches(&lenient.try_get_matches_from(arguments)?)
    })
}

/// Gives the exit code.
fn run(command: Command, cli: &mut Cli) -> u8 {
    let outcome = command.run(cli);
    cli.warn_of_differing_settings();
    let Err(cause) = outcome else { return cli.exit_code };
    let error = Error::from(&cause);
    if error.kind != ErrorKind::OutputClosed {
        let lines: Vec<String> = error.message.lines().map(inert::plain).collect();
        cli.warn(format!("skc: {}\nhint: {}", lines.join("\n"), inert::plain(&error.hint)));
    }
    error.kind.exit_code()
}
