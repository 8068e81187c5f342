//! Finds text that recurs so often that a tool must have pasted it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::contents::Knowledge;

/// A passage that is repeated this many times was pasted by a tool.
const LEAST_REPEATS: usize = 4;

/// The sentences that so many conversations open or close with that they say nothing of any one.
pub(super) fn in_conversations(knowledge: &Knowledge) -> FxHashSet<Box<str>> {
    let mut counts: FxHashMap<&str, usize> = FxHashMap::default();
    for (_, path) in knowledge.conversations.iter().filter(|(_, path)| !path.is_history()) {
        let Some(conversation) = &knowledge.documents[path].digest.talk else { continue };
        for turn in &conversation.turns {
            *counts.entry(&turn[0].text).or_default() += 1;
        }
    }
    repeated(counts).map(Into::into).collect()
}

/// The sentences of the marks that many documents have in a long turn, such as a pasted block of instructions.
pub(super) fn in_blocks(knowledge: &Knowledge) -> FxHashSet<&str> {
    let mut counts: FxHashMap<&str, usize> = FxHashMap::default();
    for document in knowledge.documents_with_marks() {
        let marks = document.digest.marks.iter().filter(|mark| mark.is_in_block);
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
