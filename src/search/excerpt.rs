//! What a reader needs of a hit: which sentences bear on the query, and the turn that it answers or is answered by.

use std::collections::HashSet;

use anyhow::Result;

use super::{Index, lexical::Lexical};
use crate::{
    formats::terms::{self, Kind},
    model::{Hash, HitLayout, Passage},
};

/// A turn with fewer words than this seldom makes sense alone.
const TERSE: u16 = 8;

pub(super) fn layout(index: &Index, lexical: &Lexical, slot: usize, passage: &Passage) -> Result<HitLayout> {
    let (mut sentences, mut gist) = (Vec::new(), String::new());
    for range in sentence_ranges(&passage.text) {
        let (mut seen, mut worth) = (HashSet::new(), 0.0);
        terms::each(&passage.text[range.clone()], |term, kind| {
            worth += lexical
                .worth
                .get_key_value(term)
                .filter(|(term, _)| seen.insert(*term))
                .map_or(0.0, |(_, worth)| *worth);
            // Every word but an article can change what is said.
            if kind != Kind::Stop || !matches!(term, "a" | "an" | "the") {
                gist.extend([term, " "]);
            }
        });
        sentences.push((range, worth));
    }
    let traits = index.rows[slot].traits;
    let mut layout = HitLayout {
        sentences,
        gist: Hash::of(gist + passage.speaker.as_deref().unwrap_or_default()),
        before: None,
        after: None,
    };
    if traits.speaker.is_some() {
        let nearest = |wanted: i8| index.neighbours(slot, 2).find(|&(_, run)| run == wanted).map(|(other, _)| other);
        let adds_to_match = |other: usize| lexical.terms.iter().any(|term| term.is_in(other) && !term.is_in(slot));
        let question = nearest(-1)
            .filter(|&other| traits.words < TERSE || (index.rows[other].traits.manner.asks && adds_to_match(other)));
        let answer = nearest(1).filter(|_| passage.text.trim_end().ends_with(['?', '？']) && traits.words < 2 * TERSE);
        layout.before = question.map(|other| index.keywords.passage(other)).transpose()?;
        layout.after = answer.map(|other| index.keywords.passage(other)).transpose()?;
    }
    Ok(layout)
}

/// Sentences and lines, which together cover `text`. A line that was only wrapped goes on.
fn sentence_ranges(text: &str) -> Vec<std::ops::Range<usize>> {
    let ends = text.match_indices(['.', '?', '!', '。', '\n']).filter_map(|(at, mark)| {
        let (end, rest) = (at + mark.len(), &text[at + mark.len()..]);
        match mark {
            "\n" => (!rest.starts_with(char::is_lowercase) || text[..at].ends_with('.')).then_some(end),
            "。" => Some(end),
            _ => (rest.starts_with(' ') && !text[..at].ends_with(|c: char| c.is_ascii_digit())).then_some(end + 1),
        }
    });
    let mut start = 0;
    ends.chain([text.len()])
        .map(|end| std::mem::replace(&mut start, end)..end)
        .filter(|range| !range.is_empty())
        .collect()
}
