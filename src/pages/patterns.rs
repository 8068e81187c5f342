//! Writes the report of `skc patterns`, which says what recurs in the commands and commits of a period.

use std::{cmp::Reverse, collections::BTreeMap};

use jiff::civil::Date;

use super::markdown::count;
use crate::{
    formats::inert,
    model::{Period, speakers},
};

const LINES_A_SECTION: usize = 10;
/// A step of a command line that starts like this only prepares for the command that matters.
const SETUP_STEPS: [&str; 4] = ["cd ", "source ", "export ", ". "];
/// The word after one of these programs is an argument, however much it looks like a subcommand.
const PROGRAMS_WITHOUT_SUBCOMMANDS: [&str; 14] =
    ["ls", "cd", "cat", "rm", "mv", "cp", "echo", "vim", "nvim", "rg", "grep", "mkdir", "less", "find"];

/// A command, a tool call or a commit.
pub(crate) struct Act {
    pub speaker: String,
    pub text: String,
    pub date: Date,
    pub project: Option<String>,
}

/// `acts` are in the order of their documents.
pub(crate) fn page(period: Period, acts: &[Act]) -> String {
    let commands: Vec<Command> = acts.iter().filter_map(Command::of).collect();
    let commits: Vec<&Act> = acts.iter().filter(|act| !speakers::is_role(&act.speaker)).collect();

    let names = commands.iter().map(|command| command.name.clone());
    let failures = commands.iter().filter(|command| command.failed).map(|command| command.name.clone());
    let pairs = commands
        .windows(2)
        .filter(|pair| pair[0].name != pair[1].name)
        .map(|pair| format!("{} then {}", pair[0].name, pair[1].name));
    let projects = commits.iter().map(|commit| inert::inline(commit.project.as_deref().unwrap_or("none")));
    let days = acts.iter().map(|act| act.date.strftime("%A %Y-%m-%d").to_string());
    let sections = [
        most_frequent("Commands", names, 1),
        most_frequent("Commands that failed", failures, 1),
        most_frequent("One after the other", pairs, 2),
        most_frequent("Files that agents edited", acts.iter().filter_map(edited_file), 1),
        most_frequent("Commits by project", projects, 1),
        most_frequent("Busiest days", days, 1),
    ];
    let hint = if acts.is_empty() {
        " Follow a shell's history, a git repository or an agent's logs with `skc add`."
    } else {
        ""
    };
    format!(
        "# Patterns, {} to {}\n\n{} and {}.{hint}\n{}",
        period.first,
        period.last,
        count(commands.len(), "command"),
        count(commits.len(), "commit"),
        sections.concat()
    )
}

/// A command that the user or an agent ran in a shell.
struct Command {
    /// The program with its subcommand, as Markdown code.
    name: String,
    failed: bool,
}

impl Command {
    fn of(act: &Act) -> Option<Self> {
        match act.speaker.as_str() {
            // A shell's history doesn't say how a command ended.
            speakers::SHELL => Some(Self { name: command_name(&act.text)?, failed: false }),
            // A tool call reads like `Bash: cargo test → ok`. The lines of a failure follow that.
            speakers::TOOL => {
                let summary = act.text.lines().next()?;
                let (call, outcome) = summary.rsplit_once(" → ").unwrap_or((summary, "ok"));
                let (tool, line) = call.split_once(": ")?;
                if !matches!(tool, "Bash" | "Shell" | "shell" | "exec_command") {
                    return None;
                }
                Some(Self { name: command_name(line)?, failed: outcome != "ok" })
            }
            _ => None,
        }
    }
}

/// The program of a command line with its subcommand. For `cd api && sudo cargo test --lib` it is `cargo test`.
fn command_name(line: &str) -> Option<String> {
    let is_setup = |step: &str| SETUP_STEPS.iter().any(|start| step.starts_with(start));
    let mut steps = line.split("&&").map(|step| step.trim_start_matches([' ', '(']));
    let main_step = steps.find(|step| !is_setup(step)).unwrap_or(line);

    let mut words = main_step.split_whitespace().skip_while(|word| word.contains('=') || *word == "sudo");
    let program = words.next()?;
    if !PROGRAMS_WITHOUT_SUBCOMMANDS.contains(&program)
        && let Some(subcommand) = words.next()
        && subcommand.bytes().all(|byte| byte.is_ascii_lowercase())
    {
        return Some(inert::code(&format!("{program} {subcommand}")));
    }
    Some(inert::code(program))
}

/// The file that a tool call such as `Edit: src/main.rs → ok` changed, as Markdown code.
fn edited_file(act: &Act) -> Option<String> {
    if act.speaker != speakers::TOOL {
        return None;
    }
    let call = act.text.split(" → ").next()?;
    match call.split_once(": ")? {
        ("Edit" | "MultiEdit" | "Write" | "apply_patch", file) => Some(inert::code(file)),
        _ => None,
    }
}

/// A section with the values that occur most often, and at least `min_times`. It is empty if there are none.
fn most_frequent(heading: &str, values: impl Iterator<Item = String>, min_times: usize) -> String {
    let mut counts: BTreeMap<String, usize> = BTreeMap::new();
    for value in values {
        *counts.entry(value).or_default() += 1;
    }
    let mut counts: Vec<_> = counts.into_iter().filter(|(_, times)| *times >= min_times).collect();
    if counts.is_empty() {
        return String::new();
    }
    counts.sort_by_key(|(_, times)| Reverse(*times));
    let lines: String =
        counts.iter().take(LINES_A_SECTION).map(|(value, times)| format!("- {times} × {value}\n")).collect();
    format!("\n## {heading}\n{lines}")
}
