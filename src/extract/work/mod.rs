//! Follows what an agent did in a conversation: the errors that it fixed, and where it left its work.
//!
//! None of this is the user's word. It gives no fact or rule, and pages label it as the assistant's.

mod commands;
mod fixes;
mod handoff;
mod signatures;

use std::sync::Arc;

use jiff::civil::Date;

use self::{fixes::OpenFailures, handoff::Progress};
use super::{
    digest::{Quote, Work},
    prose::tokens::{self, Kind, Token},
};
use crate::{
    formats::{
        chats::RecordedCall,
        prose::{Part, Role},
    },
    model::{Precision, Voice, speakers},
};

pub(crate) use self::signatures::signatures_of;

/// Is given the turns of a conversation in their order.
#[derive(Default)]
pub(super) struct WorkLog {
    failures: OpenFailures,
    progress: Progress,
}

/// A turn, with its date.
#[derive(Clone, Copy)]
struct DatedTurn<'a> {
    part: &'a Part<'a>,
    date: Date,
}

impl WorkLog {
    /// `date` stands in if the turn has none of its own. Paths are shown from the folder of `project`.
    pub(super) fn add(&mut self, part: &Part, date: Date, project: Option<&str>) {
        let turn = DatedTurn { part, date };
        match part.speaker {
            Some(speakers::TOOL) => {
                let Some(call) = RecordedCall::parse(part.text) else { return };
                let files: Vec<&str> = call.edited_files().map(|path| from_project(path, project)).collect();
                self.failures.add_call(turn, &call, &files);
                self.progress.add_call(turn, &call, &files);
            }
            Some(speaker) if speakers::is_assistant(speaker) => {
                self.failures.add_remark(turn);
                self.progress.add_remark(turn);
            }
            _ => self.progress.add_prompt(),
        }
    }

    /// Returns `None` if there is nothing to tell.
    pub(super) fn finish(self, branch: Option<String>) -> Option<Box<Work>> {
        let work = Work { fixes: self.failures.finish(), handoff: self.progress.finish(branch) };
        (work != Work::default()).then(|| Box::new(work))
    }
}

impl DatedTurn<'_> {
    /// Cites the start of the turn for these words. They are plain text, and not Markdown.
    fn cite(self, words: &str, voice: Voice) -> Arc<Quote> {
        Arc::new(Quote {
            text: words.into(),
            lines: self.part.lines(&(0..0)),
            date: self.date,
            precision: if self.part.date.is_some() { Precision::Day } else { Precision::Saved },
            states_fact: false,
            by: None,
            voice,
            turn: self.part.key,
            names: [].into(),
            llm_wording: None,
        })
    }

    /// The sentences that the assistant wrote itself, without its quotations, code blocks, tables and headings.
    fn own_sentences(self) -> Vec<String> {
        let is_markup = |token: &Token| token.is_any(&["<"]) || token.kind == Kind::Url;
        let mut sentences = Vec::new();
        for block in self.part.blocks.iter().filter(|block| block.role == Role::Text && !block.is_quoted) {
            let words = tokens::tokenise(self.part.text, block);
            for line in tokens::lines(&words, false) {
                let own = tokens::sentences(&line).filter(|sentence| !sentence.iter().any(is_markup));
                sentences.extend(own.map(tokens::spell));
            }
        }
        sentences
    }
}

/// `/home/ana/harbor/src/db.rs` is `src/db.rs` in the project `harbor`. Of any other path, the last three names are kept.
fn from_project<'p>(path: &'p str, project: Option<&str>) -> &'p str {
    let within = project.and_then(|project| path.split_once(&format!("/{project}/")));
    let last_names = || path.rmatch_indices('/').nth(2).map_or(path, |(at, _)| &path[at + 1..]);
    within.map_or_else(last_names, |(_, rest)| rest)
}
