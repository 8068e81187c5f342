//! Finds the marks of a document, each with its voice, and notes where a conversation stands.

use std::sync::Arc;

use super::{LONGEST_QUOTE, Place, Reader, extent};
use crate::{
    extract::{
        digest::{ConversationEnds, Mark, MarkKind, Quote},
        prose::{
            marks, names,
            tokens::{Token, spell},
        },
    },
    formats::prose::{Block, Part, Role},
};

impl Reader<'_> {
    pub(super) fn mark(&mut self, part: &Part, block: &Block, line: &[Token], is_first: bool, place: &mut Place) {
        place.list_kind = place.list_kind.filter(|(_, depth)| block.depth > *depth || !is_first);
        let by_heading = place.headings.last().map_or(self.title_kind, |(_, heading)| marks::kind_named(heading));
        let given = match block.role {
            Role::Task { is_done } => Some((
                by_heading
                    .map(|(kind, _)| kind)
                    .filter(|kind| !is_done && *kind == MarkKind::NextStep)
                    .unwrap_or(MarkKind::Task),
                is_done,
            )),
            _ if let Some((kind, depth)) = place.list_kind => Some(kind).filter(|_| block.depth == depth + 1),
            _ => by_heading.filter(|(kind, _)| block.depth == 1 || (block.depth == 0 && *kind != MarkKind::Task)),
        };
        if line.len() <= 4 && line.last().is_some_and(|last| last.is_any(&[":"])) {
            place.list_kind = marks::kind_named(&spell(line)).map(|kind| (kind, block.depth)).or(place.list_kind);
        }
        if place.is_hypothetical || self.is_record {
            return;
        }
        // `Never cache the token` tells what a commit does, and is no rule.
        for found in marks::in_line(line, given.filter(|_| is_first), !self.is_history) {
            let tokens = &line[found.tokens.clone()];
            let range = extent(part.text, tokens);
            let voice = self.voices.of(&range).of_rules;
            if range.len() > LONGEST_QUOTE || voice.is_surely_foreign() {
                continue;
            }
            let quote = Quote { voice, ..self.quote_of(part, range, &names::in_sentence(tokens), true) };
            let headings = place.headings.iter().rev().map(|(_, heading)| &**heading);
            self.marks.push(Mark::new(&found, line, headings, Arc::new(quote), self.usages.project.as_deref()));
        }
    }

    /// Keeps the opening `sentences` of the first two turns and the last two.
    pub(super) fn talked(&mut self, part: &Part, mut sentences: Vec<Arc<Quote>>) {
        sentences.truncate(2);
        if sentences.is_empty() {
            return;
        }
        let midnight = i64::from((self.when.date - jiff::civil::date(1970, 1, 1)).get_days()) * 86_400;
        let moment =
            part.time.and_then(|time| time.parse().ok()).map_or(midnight, |time: jiff::Timestamp| time.as_second());
        let mut turns = self.talk.take().map(|talk| talk.turns).unwrap_or_default();
        turns.push(sentences);
        if turns.len() > 4 {
            turns.remove(2);
        }
        self.talk = Some(Box::new(ConversationEnds { turns, moment }));
    }
}
