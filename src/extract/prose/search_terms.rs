//! The search terms by which a fact or an item is found.

use super::lexicon::Word;
use crate::formats::terms::{self, Kind};

/// With the verbs behind a predicate, so that `who owns` finds `owner` and `where did she go` finds `went to`.
pub(crate) fn terms_of(predicate: &str, object: &str) -> Box<[u32]> {
    let verbs = predicate
        .split(' ')
        .flat_map(|word| [Word::of(word).base, word.strip_suffix("er").map_or("", |verb| Word::of(verb).base)]);
    let lives = matches!(predicate, "moved to" | "relocated to" | "is based in").then_some("live");
    let mut all = Vec::new();
    for text in [predicate, object].into_iter().chain(verbs).chain(lives) {
        terms::each(text, |term, kind| all.extend((kind == Kind::Word).then(|| terms::hash(term))));
    }
    all.sort_unstable();
    all.dedup();
    all.into()
}
