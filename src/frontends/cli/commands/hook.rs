//! `skc hook`.

use std::{
    fs::File,
    io::{self, BufReader, Read, Write},
    thread,
    time::Duration,
};

use anyhow::{Context as _, Result};
use serde::Deserialize;
use serde_json::Value;

use crate::{
    daemon::{Client, Settings},
    formats::{MAX_FILE_BYTES, chats::hook, inert},
    frontends::cli::context::Cli,
    model::{ProjectFolder, SourceName},
    ops::brief::Brief,
    sources::git,
    store::{ForgetFilter, Layout},
};

/// Whatever the hook is waiting for, the agent gets control back after this.
const LONGEST: Duration = Duration::from_secs(3);

/// Capture one Claude Code hook event, given as JSON on standard input
#[derive(clap::Args)]
pub(crate) struct Args {}

/// It appends the event to a file in the store, which needs no daemon, and it never fails the agent. The start of a session is
/// answered with the brief.
pub(crate) fn run(_: Args, cli: &mut Cli) -> Result<()> {
    thread::spawn(|| {
        thread::sleep(LONGEST);
        std::process::exit(0)
    });
    if let Err(error) = crate::engine::catch_panic(|| handle_event(cli)) {
        cli.warn(format!("skc: this event was not captured: {}", inert::plain(&format!("{error:#}"))));
    }
    Ok(())
}

fn handle_event(cli: &mut Cli) -> Result<()> {
    // One value is read, so it does not matter whether the pipe is ever closed.
    let input = BufReader::new(io::stdin().take(MAX_FILE_BYTES));
    let event =
        Value::deserialize(&mut serde_json::Deserializer::from_reader(input)).context("standard input is not JSON")?;
    let project = event["cwd"].as_str().and_then(git::project_at);
    let layout = cli.layout()?;
    if event["hook_event_name"] == "SessionStart" {
        // What a start hook prints is put into the agent's context.
        let brief = Client::connect(&layout)?.call(Brief { project: None, here: project })?;
        return cli.print(brief);
    }
    capture(&event, project.as_ref(), &layout)
}

fn capture(event: &Value, project: Option<&ProjectFolder>, layout: &Layout) -> Result<()> {
    // A purge holds this lock while it rewrites the files.
    let lock = File::open(layout.hooks())?;
    lock.lock_shared()?;
    let name = format!("{}.jsonl", inert::file_stem(event["session_id"].as_str().unwrap_or("session")));
    let purged = ForgetFilter::load_purged(layout).context("purged.json can't be read")?;
    let redact = |text: &str| purged.redact(text, &SourceName::hooks().root().join(&name)).into_owned();
    let Some(line) = hook::line(event, Settings::clock()?.now(), project, redact) else { return Ok(()) };
    // One write to a file that is opened for appending is never mixed with another hook's.
    let mut file = File::options().create(true).append(true).open(layout.hooks().join(&name))?;
    Ok(file.write_all(line.as_bytes())?)
}
