//! Finds the marks of a document, in the lines that are its author's own, and notes where a conversation stands.

use std::sync::Arc;

use super::{LONGEST_QUOTE, Place, Reader, extent};
use crate::{
    compile::{
        digest::{Quote, Talk},
        marks::{self, Mark, MarkKind},
        names,
        tokens::{Token, spell},
    },
    formats::prose::{Block, Part, Role},
    model::{Content, DocPath, Metadata, speakers},
};

/// A web clipping, a mail that was saved as text, or another project's files inside the user's. A changelog counts too:
/// its `Always show the menu` is no order.
pub(super) fn is_borrowed(path: &DocPath, content: &Content, metadata: &Metadata) -> bool {
    let is_copies = |name: &str| {
        ["vendor", "node_modules", "third_party", "clippings", "clipping"]
            .iter()
            .any(|own| own.eq_ignore_ascii_case(name))
    };
    let has_header = |name| content.text.lines().take(12).any(|line| line.starts_with(name));
    path.relative().split('/').chain(metadata.tags.iter().map(String::as_str)).any(is_copies)
        || ["changelog", "release notes"].contains(&&*path.stem().to_lowercase().replace(['-', '_'], " "))
        || (has_header("From: ") && has_header("Subject: "))
}

impl Place {
    /// Whether `line` is someone else's: after `Assistant:` in a note, or below `Here is the README` in a turn.
    fn follow_voice(&mut self, line: &[Token], is_turn: bool) -> bool {
        let label =
            line.first().filter(|_| line.get(1).is_some_and(|colon| colon.is_any(&[":"]))).map(|label| &*label.lower);
        match label {
            Some("assistant" | "chatgpt" | "claude") => self.is_others = true,
            Some(speakers::USER | "human" | "me" | "you") => self.is_others = false,
            _ => {}
        }
        let hands_over = is_turn
            && matches!(line, [here, verb, ..] if here.is_any(&["here", "below"]) && verb.is_any(&["is", "are", "'s"]))
            && !line.iter().any(|token| token.is_any(&["my", "our", "we", "rules", "plan"]));
        let is_others = self.is_others;
        self.is_others |= hands_over;
        is_others
    }
}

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
        let is_others = place.follow_voice(line, part.speaker.is_some());
        if block.is_quoted || place.is_hypothetical || is_others || self.is_record || self.is_borrowed {
            return;
        }
        let is_users = self.is_users && (part.speaker.is_none() || self.by.is_none());
        for found in marks::in_line(line, given.filter(|_| is_first), is_users) {
            let (tokens, project) = (&line[found.tokens.clone()], self.usages.project.as_deref());
            let range = Some(extent(part.text, tokens)).filter(|range| range.len() <= LONGEST_QUOTE);
            self.marks.extend(range.map(|range| {
                Mark::new(
                    &found,
                    line,
                    place.headings.iter().rev().map(|(_, heading)| &**heading),
                    self.quote(part, range, &names::in_sentence(tokens), true),
                    project,
                )
            }));
        }
    }

    /// Keeps the opening `sentences` of the first two turns and the last two.
    pub(super) fn talked(&mut self, part: &Part, mut sentences: Vec<Arc<Quote>>) {
        sentences.truncate(2);
        if sentences.is_empty() {
            return;
        }
        let midnight = i64::from((self.date - jiff::civil::date(1970, 1, 1)).get_days()) * 86_400;
        let moment =
            part.time.and_then(|time| time.parse().ok()).map_or(midnight, |time: jiff::Timestamp| time.as_second());
        let mut turns = self.talk.take().map(|talk| talk.turns).unwrap_or_default();
        turns.push(sentences);
        if turns.len() > 4 {
            turns.remove(2);
        }
        self.talk = Some(Box::new(Talk { turns, moment }));
    }
}
