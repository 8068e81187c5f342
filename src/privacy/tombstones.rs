//! Finds forgotten words again by their hashes, and takes them out of a text.

use std::{borrow::Cow, ops::Range};

use rustc_hash::FxHashMap;
use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

use super::{Kind, Secret, replace};
use crate::model::{Hash, Reach, Tombstone};

/// Nobody wraps text narrower than this, so a shorter line ends its sentence.
const WRAPPED: usize = 50;

/// `None` for a text with no word in it.
pub fn tombstone(text: &str, reach: Reach) -> Option<Tombstone> {
    let words = words(text);
    Some(Tombstone {
        cue: words.first()?.cue,
        hash: hash(text, &words, reach),
        words: words.len(),
        bytes: words.last()?.bytes_so_far,
        reach,
    })
}

#[derive(Default, PartialEq)]
pub struct Tombstones(FxHashMap<u8, Vec<Tombstone>>);

impl Tombstones {
    pub fn add(&mut self, tombstones: &[Tombstone]) {
        tombstones.iter().for_each(|tombstone| self.0.entry(tombstone.cue).or_default().push(*tombstone));
    }

    pub fn iter(&self) -> impl Iterator<Item = &Tombstone> {
        self.0.values().flatten()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether a path or a speaker has a forgotten name in it.
    pub fn names(&self, text: &str) -> bool {
        self.find(text, |reach| matches!(reach, Reach::Name | Reach::CasedName)).next().is_some()
    }

    /// `file` is the hash of the name of the text's file. Line numbers are kept.
    pub fn redact<'t>(&self, text: &'t str, file: Hash) -> Cow<'t, str> {
        let found =
            self.find(text, |reach| !matches!(reach, Reach::WordsIn(own) if own != file)).map(|(range, reach)| {
                let range =
                    if matches!(reach, Reach::Name | Reach::CasedName) { sentence_around(text, range) } else { range };
                let is_attached = |c: char| "*_~`[]().,;:!?\"'“”。".contains(c);
                let range = text[..range.start].trim_end_matches(is_attached).len()
                    ..text.len() - text[range.end..].trim_start_matches(is_attached).len();
                Secret { range, kind: Kind::PrivateSpan }
            });
        replace(text, found.collect())
    }

    fn find(&self, text: &str, applies: impl Fn(Reach) -> bool) -> impl Iterator<Item = (Range<usize>, Reach)> {
        let (words, mut found) = (if self.is_empty() { Vec::new() } else { words(text) }, Vec::new());
        for (at, first) in words.iter().enumerate() {
            let before = at.checked_sub(1).map_or(0, |before| words[before].bytes_so_far);
            for tombstone in self.0.get(&first.cue).into_iter().flatten() {
                let Some(run @ [.., last]) = words[at..].get(..tombstone.words) else { continue };
                if last.bytes_so_far - before == tombstone.bytes
                    && applies(tombstone.reach)
                    && hash(text, run, tombstone.reach) == tombstone.hash
                {
                    found.push((first.range.start..last.range.end, tombstone.reach));
                }
            }
        }
        found.into_iter()
    }
}

struct Word {
    range: Range<usize>,
    cue: u8,
    bytes_so_far: usize,
}

/// Runs of letters and digits. `C++` and `C#` are not `C`, and in a script with no spaces each character is a word.
fn words(text: &str) -> Vec<Word> {
    let (mut words, mut at, mut bytes_so_far) = (Vec::new(), 0, 0);
    while let Some(start) = text[at..].find(char::is_alphanumeric).map(|offset| at + offset) {
        let rest =
            text[start..].trim_start_matches(|c: char| (c.is_alphanumeric() && c < '\u{2e80}') || is_combining_mark(c));
        let length = (text.len() - start - rest.len()).max(text[start..].ceil_char_boundary(1));
        at = start
            + length
            + ["++", "#"].iter().find(|end| length == 1 && rest.starts_with(**end)).map_or(0, |end| end.len());
        let word = &text[start..at];
        let folded =
            if word.is_ascii() { Cow::Borrowed(word) } else { word.to_lowercase().nfc().collect::<String>().into() };
        bytes_so_far += folded.len();
        words.push(Word {
            range: start..at,
            cue: folded.bytes().fold(0, |sum, byte| sum.wrapping_add(byte.to_ascii_lowercase())),
            bytes_so_far,
        });
    }
    words
}

fn hash(text: &str, words: &[Word], reach: Reach) -> Hash {
    let joined = words.iter().map(|word| &text[word.range.clone()]).collect::<Vec<_>>().join(" ");
    Hash::of(if reach == Reach::CasedName { joined } else { joined.to_lowercase() }.nfc().collect::<String>())
}

/// Without the bullet or the heading's mark before it.
fn sentence_around(text: &str, words: Range<usize>) -> Range<usize> {
    let ends = |&(at, mark): &(usize, &str)| match mark {
        "\n" => {
            let above = &text[text.floor_char_boundary(at.saturating_sub(WRAPPED))..at];
            above.len() < WRAPPED
                || above.contains('\n')
                || above.ends_with(['.', '!', '?'])
                || !text[at + 1..].starts_with(char::is_lowercase)
        }
        _ => mark == "。" || text[at + 1..].starts_with(char::is_whitespace),
    };
    let marks = ['.', '!', '?', '。', '\n'];
    let start = text[..words.start].rmatch_indices(marks).find(ends).map_or(0, |(at, mark)| at + mark.len());
    let end = text[words.end..]
        .match_indices(marks)
        .map(|(at, mark)| (words.end + at, mark))
        .find(ends)
        .map_or(text.len(), |(at, _)| at);
    words.start - text[start..words.start].trim_start_matches([' ', '\t', '-', '*', '#', '>']).len()..end
}

#[cfg(test)]
mod tests {
    use super::*;

    fn without(words: &str, reach: Reach, text: &str) -> String {
        let mut tombstones = Tombstones::default();
        tombstones.add(&[tombstone(words, reach).unwrap()]);
        tombstones.redact(text, Hash::of("note")).into()
    }

    #[test]
    fn words_are_known_again_however_they_are_set() {
        assert_eq!(
            without("Crème uses Redis.", Reach::Words, "Yes. **CRE\u{300}ME** uses\n[[Redis]]. No."),
            "Yes. \n No."
        );
        assert_eq!(without("limit is 30", Reach::Words, "The limit is 300."), "The limit is 300.");
        assert_eq!(without("Owner: Imani", Reach::WordsIn(Hash::of("other")), "Owner: Imani"), "Owner: Imani");
        assert_eq!(without("大阪", Reach::Name, "会議は大阪支社です。"), "");
    }

    #[test]
    fn a_name_takes_its_sentence_along() {
        assert_eq!(
            without("Imani Roux", Reach::Name, "- One. Ask imani roux about v1.2 now. Two.\n- Imani Roux left\nthree"),
            "- One.  Two.\n- \nthree"
        );
        assert_eq!(without("C", Reach::CasedName, "We use C++ and plan c."), "We use C++ and plan c.");
    }
}
