//! Notes where an agent left its work, for the agent that takes it up next.

use super::{DatedTurn, commands::is_same_command};
use crate::{
    extract::{
        digest::Handoff,
        prose::tokens::{self, spell},
    },
    formats::{
        chats::{CallEnding, RecordedCall},
        prose::Role,
    },
    model::Voice,
};

const MOST_FILES: usize = 200;
const MOST_TO_DOS: usize = 50;
const REPORT_BYTES: usize = 900;
const OPENING_BYTES: usize = 300;
/// A shorter remark, such as "You're welcome!", reports nothing.
const SHORTEST_REPORT_BYTES: usize = 40;
/// A failure is no longer news after this many commands have passed.
const MOST_COMMANDS_AFTER_FAILURE: usize = 3;

#[derive(Default)]
pub(super) struct Progress {
    handoff: Handoff,
    commands_after_failure: usize,
    /// The assistant has done nothing since the user last wrote, so its next remark may be a mere reply.
    is_only_talking: bool,
}

impl Progress {
    pub(super) fn add_prompt(&mut self) {
        self.is_only_talking = true;
    }

    pub(super) fn add_call(&mut self, turn: DatedTurn, call: &RecordedCall, files: &[&str]) {
        self.is_only_talking = false;
        let Handoff { files: edited, failing_command, .. } = &mut self.handoff;
        match (call.command(), &call.ending) {
            // A command with no output, such as a `grep` that finds nothing, has not gone wrong.
            (Some(command), CallEnding::Failed(lines)) if !lines.is_empty() && call.has_exit_status => {
                *failing_command = Some(turn.cite(command, Voice::Assistant));
                self.commands_after_failure = 0;
            }
            (Some(command), CallEnding::Ok) => {
                self.commands_after_failure += 1;
                let is_old = self.commands_after_failure > MOST_COMMANDS_AFTER_FAILURE;
                failing_command.take_if(|failed| is_old || is_same_command(&failed.text, command));
            }
            (None, CallEnding::Ok) => {
                edited.retain(|known| !files.contains(&&**known));
                edited.extend(files.iter().map(|file| Box::from(*file)));
                edited.drain(..edited.len().saturating_sub(MOST_FILES));
            }
            _ => {}
        }
    }

    pub(super) fn add_remark(&mut self, turn: DatedTurn) {
        if turn.part.text.starts_with("- [") {
            return self.add_list(turn);
        }
        let report = summary_of(&turn.own_sentences());
        let shortest = if self.is_only_talking { 2 * SHORTEST_REPORT_BYTES } else { SHORTEST_REPORT_BYTES };
        if report.len() >= shortest || (self.handoff.report.is_none() && !self.is_only_talking && !report.is_empty()) {
            self.handoff.report = Some(turn.cite(&report, Voice::Assistant));
        }
    }

    pub(super) fn finish(self, branch: Option<String>) -> Handoff {
        Handoff { branch, ..self.handoff }
    }

    /// A list takes the place of the one before. A line that ends with `(task 3)` changes that task alone.
    fn add_list(&mut self, turn: DatedTurn) {
        let task_of = |text: &str| Some(text.rsplit_once("(task ")?.1.split(')').next()?.to_owned());
        let to_dos = &mut self.handoff.to_dos;
        match task_of(turn.part.text) {
            Some(task) => to_dos.retain(|known| task_of(&known.text).as_ref() != Some(&task)),
            None => to_dos.clear(),
        }
        let open = turn.part.blocks.iter().filter(|block| block.role == Role::Task { is_done: false });
        for block in open.take(MOST_TO_DOS.saturating_sub(to_dos.len())) {
            to_dos.push(turn.cite(&spell(&tokens::tokenise(turn.part.text, block)), Voice::Assistant));
        }
    }
}

/// The first sentences say what was done. The last get more room, since they say what is left or ask what to do next.
fn summary_of(sentences: &[String]) -> String {
    let opening = count_that_fit(sentences.iter(), OPENING_BYTES);
    let (first, rest) = sentences.split_at(opening);
    let used: usize = first.iter().map(String::len).sum();
    let (left_out, last) = rest.split_at(rest.len() - count_that_fit(rest.iter().rev(), REPORT_BYTES - used));
    let joined = |sentences: &[String]| -> String {
        let ended = |sentence: &String| {
            format!("{sentence}{}", if sentence.ends_with(['.', ':', '!', '?']) { " " } else { "; " })
        };
        sentences.iter().map(ended).collect()
    };
    let summary = [joined(first), joined(last)].join(if left_out.is_empty() { "" } else { "… " });
    summary.trim_end_matches([' ', ';']).to_owned()
}

fn count_that_fit<'a>(sentences: impl Iterator<Item = &'a String>, max_bytes: usize) -> usize {
    let mut used = 0;
    sentences
        .take_while(|sentence| {
            used += sentence.len();
            used <= max_bytes
        })
        .count()
}
