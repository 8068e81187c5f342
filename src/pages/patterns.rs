//! `skc patterns`: what recurs in the commands and commits of a period.

use std::{cmp::Reverse, collections::BTreeMap};

use jiff::civil::Date;

use super::count;
use crate::{
    formats::inert,
    model::{Period, speakers},
};

const SHOWN: usize = 10;

/// A command, a tool call or a commit.
pub(crate) struct Act {
    pub speaker: String,
    pub text: String,
    pub date: Date,
    pub project: Option<String>,
}

/// `acts` are in the order of their documents.
pub(crate) fn page(period: Period, acts: &[Act]) -> String {
    let commands: Vec<(String, bool)> = acts.iter().filter_map(command).collect();
    let commits: Vec<&Act> = acts.iter().filter(|act| !speakers::is_role(&act.speaker)).collect();
    let edited = acts.iter().filter(|act| act.speaker == speakers::TOOL).filter_map(|act| {
        let (tool, file) = act.text.split(" → ").next()?.split_once(": ")?;
        matches!(tool, "Edit" | "MultiEdit" | "Write" | "apply_patch").then(|| inert::code(file))
    });
    let pairs = commands
        .windows(2)
        .filter(|pair| pair[0].0 != pair[1].0)
        .map(|pair| format!("{} then {}", pair[0].0, pair[1].0));
    let sections = [
        ranked("Commands", commands.iter().map(|(name, _)| name.clone()), 1),
        ranked("Commands that failed", commands.iter().filter(|(_, failed)| *failed).map(|(name, _)| name.clone()), 1),
        ranked("One after the other", pairs, 2),
        ranked("Files that agents edited", edited, 1),
        ranked(
            "Commits by project",
            commits.iter().map(|commit| inert::inline(commit.project.as_deref().unwrap_or("none"))),
            1,
        ),
        ranked("Busiest days", acts.iter().map(|act| act.date.strftime("%A %Y-%m-%d").to_string()), 1),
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

/// The program with its subcommand, and whether it failed.
fn command(act: &Act) -> Option<(String, bool)> {
    let (line, outcome) = match act.speaker.as_str() {
        speakers::SHELL => (act.text.as_str(), "ok"),
        speakers::TOOL => {
            let (call, outcome) = act.text.rsplit_once(" → ").unwrap_or((&act.text, "ok"));
            (
                call.split_once(": ")
                    .filter(|(tool, _)| matches!(*tool, "Bash" | "Shell" | "shell" | "exec_command"))?
                    .1,
                outcome,
            )
        }
        _ => return None,
    };
    let prepares = |step: &&str| ["cd ", "source ", "export ", ". "].iter().any(|start| step.starts_with(start));
    let line =
        line.split("&&").map(|step| step.trim_start_matches([' ', '('])).find(|step| !prepares(step)).unwrap_or(line);
    let mut words = line.split_whitespace().skip_while(|word| word.contains('=') || *word == "sudo");
    let program = words.next()?;
    let takes_files =
        ["ls", "cd", "cat", "rm", "mv", "cp", "echo", "vim", "nvim", "rg", "grep", "mkdir", "less", "find"]
            .contains(&program);
    let subcommand = words.next().filter(|word| !takes_files && word.bytes().all(|byte| byte.is_ascii_lowercase()));
    Some((inert::code(&[program].into_iter().chain(subcommand).collect::<Vec<_>>().join(" ")), outcome != "ok"))
}

fn ranked(heading: &str, things: impl Iterator<Item = String>, least: usize) -> String {
    let mut counts: BTreeMap<String, usize> = BTreeMap::new();
    things.for_each(|thing| *counts.entry(thing).or_default() += 1);
    let mut counts: Vec<_> = counts.into_iter().filter(|(_, times)| *times >= least).collect();
    counts.sort_by_key(|(_, times)| Reverse(*times));
    let lines: String = counts.iter().take(SHOWN).map(|(thing, times)| format!("- {times} × {thing}\n")).collect();
    if lines.is_empty() { lines } else { format!("\n## {heading}\n{lines}") }
}
