//! Keeps track of whose word each line of the document is, as [`crate::extract::voice`] has decided.

use super::Walker;
use crate::{
    extract::{
        prose::tokens::{self, Kind, Token},
        voice::{Genre, Voices},
    },
    formats::prose::Part,
    model::{Lines, Metadata, Voice},
};

/// A span in another voice that is shorter than this does not change the voice of its lines in search.
const SHORTEST_RUN: usize = 16;

impl Walker<'_> {
    pub(super) fn find_voices(&mut self, part: &Part, voice: Voice, metadata: &Metadata) {
        let genre = if part.speaker.is_none() || self.is_history { Genre::Note } else { Genre::Message };
        let topics: Vec<&str> = self
            .usages
            .project
            .as_deref()
            .into_iter()
            .chain(metadata.tags.iter().take(20).map(String::as_str))
            .collect();
        let voices = Voices::of_part(part, voice, genre, &self.user, &topics);
        for (range, voice) in voices.others() {
            let words = part.text[range.clone()].trim_end();
            if words.len() >= SHORTEST_RUN {
                self.note_voice(part.lines(&(range.start..range.start + words.len())), voice);
            }
        }
        self.doubted_lines.extend(voices.not_own().iter().map(|range| (part.lines(range), Voice::Unsure)));
        let has_sentences = |range: &std::ops::Range<usize>| part.text[range.clone()].contains(['.', '!', '?', '\n']);
        let quotations = voices.quotations().filter(has_sentences);
        self.doubted_lines.extend(quotations.map(|range| (part.lines(&range), Voice::Unsure)));
        for (range, speaker) in voices.speeches() {
            let end = range.start + part.text[range.clone()].trim_end().len();
            self.speeches.push((part.lines(&(range.start..end)), speaker.into()));
        }
        self.voices = voices;
    }

    /// Notes that some lines are not in the voice of the document. Runs that follow each other are joined.
    pub(super) fn note_voice(&mut self, lines: Lines, voice: Voice) {
        match self.other_voices.last_mut() {
            Some((last, own)) if *own == voice && (last.0..=last.1 + 1).contains(&lines.0) => {
                last.1 = last.1.max(lines.1)
            }
            _ if voice == self.document_voice => {}
            _ => self.other_voices.push((lines, voice)),
        }
    }

    /// The lines of a block, cut where their writer changes, and without the names of their speakers.
    pub(super) fn stretches<'t>(&self, tokens: &[Token<'t>], may_wrap: bool) -> Vec<Vec<Token<'t>>> {
        let stretch_of = |token: &Token| self.voices.stretch_at(token.range.start);
        let stretches = tokens.chunk_by(|a, b| b.kind == Kind::LineBreak || stretch_of(a) == stretch_of(b));
        stretches
            .filter(|stretch| !stretch_of(&stretch[0]).is_label)
            .flat_map(|stretch| tokens::lines(stretch, may_wrap))
            .collect()
    }
}
