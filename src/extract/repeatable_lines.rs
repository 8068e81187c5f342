//! Picks the lines of a note that would be boilerplate if the notes around it had them too.

use rustc_hash::FxHashSet;

use super::digest::{Digest, HashedLine};
use crate::model::Hash;

/// Boilerplate stands at the ends of a long note, so only this many lines are kept from each end.
const MOST_LINES_AT_AN_END: usize = 100;
/// A shorter line, such as `No update`, is repeated by chance.
const LEAST_WORDS: usize = 3;

/// Returns the lines in order of hash. What states a fact, an item or who was present is never boilerplate, and neither
/// is a heading or a line with others nested in it, since those say what the lines below are about.
pub(super) fn of(text: &str, digest: &Digest) -> Box<[HashedLine]> {
    let claims = digest.names.iter().flat_map(|usage| usage.claims.iter().map(|claim| &claim.quote));
    let meetings = digest.names.iter().flat_map(|usage| &usage.meetings);
    let stating = claims.chain(meetings).chain(digest.marks.iter().map(|mark| &mark.quote));
    let stating: FxHashSet<u32> = stating.flat_map(|quote| quote.lines.0..=quote.lines.1).collect();

    let indent = |line: &str| line.len() - line.trim_start().len();
    let mut kept = Vec::new();
    let mut lines = text.lines().zip(1..).filter(|(line, _)| !line.trim().is_empty()).peekable();
    while let Some((line, number)) = lines.next() {
        let has_nested = lines.peek().is_some_and(|(next, _)| indent(next) > indent(line));
        let words = line.split_whitespace().filter(|word| word.contains(char::is_alphabetic));
        if words.take(LEAST_WORDS).count() == LEAST_WORDS
            && !has_nested
            && !line.starts_with('#')
            && !stating.contains(&number)
        {
            kept.push((line, number));
        }
    }
    if kept.len() > 2 * MOST_LINES_AT_AN_END {
        kept.drain(MOST_LINES_AT_AN_END..kept.len() - MOST_LINES_AT_AN_END);
    }

    let hashed = |(line, number): (&str, u32)| HashedLine { hash: Hash::of(line.trim()).as_u32(), number };
    let mut hashed: Box<[HashedLine]> = kept.into_iter().map(hashed).collect();
    hashed.sort_unstable();
    hashed
}
