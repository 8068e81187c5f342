//! Finds text that recurs so often that a tool or a template must have put it there.

use std::ops::Bound;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{contents::Knowledge, document::Document, withdrawal};
use crate::{
    extract::{Digest, HashedLine, Quote},
    model::DocPath,
};

/// A passage that is repeated this many times was pasted by a tool.
const LEAST_REPEATS: usize = 4;
/// A note is compared with this many documents on either side of it, in the order of their paths. So an edit costs the
/// same in a store of any size.
const NEIGHBOURS_A_SIDE: usize = 12;
/// Two notes that share more lines than this are versions of one text, and not two uses of a template.
const MOST_TEMPLATE_LINES: usize = 40;

/// The numbers of the lines that a note shares with at least half of the notes around it, in ascending order.
pub(super) fn in_note(knowledge: &Knowledge, path: &DocPath, digest: &Digest) -> Vec<u32> {
    let lines = &digest.repeatable_lines;
    if lines.is_empty() {
        return Vec::new();
    }
    let mut repeats = vec![1; lines.len()];
    let mut notes = 1;
    for (_, other) in neighbours(knowledge, path) {
        let others = &other.full_digest().repeatable_lines;
        let has = |line: &HashedLine| others.binary_search_by_key(&line.hash, |other| other.hash).is_ok();
        let shared: Vec<usize> = (0..lines.len()).filter(|&index| has(&lines[index])).collect();
        let is_copy = shared.len() == lines.len() && other.full_digest().text_hash == digest.text_hash;
        if is_copy || shared.len() > MOST_TEMPLATE_LINES {
            continue;
        }
        notes += 1;
        for index in shared {
            repeats[index] += 1;
        }
    }
    let repeated = lines.iter().zip(repeats).filter(|&(_, repeats)| repeats >= LEAST_REPEATS && 2 * repeats >= notes);
    let mut numbers: Vec<u32> = repeated.map(|(line, _)| line.number).collect();
    numbers.sort_unstable();
    numbers
}

/// The documents of the same source that are nearest to `path`. It need not be a document's itself.
pub(super) fn neighbours<'k>(
    knowledge: &'k Knowledge,
    path: &'k DocPath,
) -> impl Iterator<Item = (&'k DocPath, &'k Document)> {
    let before = knowledge.documents.range(..path.clone()).rev().take(NEIGHBOURS_A_SIDE);
    let after = knowledge.documents.range((Bound::Excluded(path.clone()), Bound::Unbounded)).take(NEIGHBOURS_A_SIDE);
    before.chain(after).filter(|(other, _)| other.source() == path.source())
}

/// Returns the digest without the sentences that start on these lines.
pub(super) fn without(digest: &Digest, lines: &[u32]) -> Digest {
    withdrawal::without_quotes(digest, |quote: &Quote| lines.binary_search(&quote.lines.0).is_ok())
}

/// The sentences that so many conversations open or close with that they say nothing of any one.
pub(super) fn in_conversations(knowledge: &Knowledge) -> FxHashSet<Box<str>> {
    let mut counts: FxHashMap<&str, usize> = FxHashMap::default();
    for conversation in knowledge.conversations.values().filter(|conversation| !conversation.origin.path.is_history()) {
        for turn in &conversation.ends.turns {
            *counts.entry(&turn[0].text).or_default() += 1;
        }
    }
    repeated(counts).map(Into::into).collect()
}

/// The sentences of the marks that many documents have in a long turn, such as a pasted block of instructions.
pub(super) fn in_blocks(knowledge: &Knowledge) -> FxHashSet<&str> {
    let mut counts: FxHashMap<&str, usize> = FxHashMap::default();
    for document in knowledge.with_marks.values() {
        let marks = document.marks.iter().filter(|mark| mark.is_in_block);
        let mut texts: Vec<&str> = marks.map(|mark| &*mark.quote.text).collect();
        texts.sort_unstable();
        texts.dedup();
        for text in texts {
            *counts.entry(text).or_default() += 1;
        }
    }
    repeated(counts).collect()
}

fn repeated(counts: FxHashMap<&str, usize>) -> impl Iterator<Item = &str> {
    counts.into_iter().filter(|(_, count)| *count >= LEAST_REPEATS).map(|(text, _)| text)
}
