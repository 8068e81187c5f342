//! Finds forgotten words again by their hashes, and takes them out of a text.

use std::{borrow::Cow, cell::LazyCell, collections::BTreeSet, ops::Range};

use rustc_hash::FxHashMap;
use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

use super::{Kind, Secret, replace, sentences};
use crate::model::{DocPath, Hash, Reach, Tombstone};

/// `None` for a text with no word in it.
pub(crate) fn tombstone(text: &str, reach: Reach) -> Option<Tombstone> {
    let words = words(text);
    Some(Tombstone {
        cue: words.first()?.cue,
        hash: hash(text, &words, reach),
        words: words.len(),
        bytes: words.last()?.bytes_so_far,
        reach,
        heading: None,
    })
}

/// One for each sentence, so that each is found even where the others have changed.
pub(crate) fn sentence_tombstones(text: &str, reach: Reach) -> Vec<Tombstone> {
    sentences::all(text).filter_map(|sentence| tombstone(&text[sentence], reach)).collect()
}

/// Narrows `phrase` to the heading above `line`, if it stands under another heading of `text` too.
pub(crate) fn narrowed_to_heading(phrase: Tombstone, text: &str, line: u32) -> Tombstone {
    let headings = headings(text);
    let line_start = text.split_inclusive('\n').take(line as usize - 1).map(str::len).sum();
    let meant = heading_above(&headings, line_start);
    let places: Vec<Hash> = Tombstones::of(&[phrase])
        .find(text, |_| true)
        .iter()
        .map(|(range, _)| heading_above(&headings, range.start))
        .collect();
    let is_ambiguous = places.contains(&meant) && places.iter().any(|heading| *heading != meant);
    Tombstone { heading: is_ambiguous.then_some(meant), ..phrase }
}

#[derive(Default, PartialEq)]
pub struct Tombstones {
    /// For each cue, the numbers of words that its tombstones have.
    lengths: FxHashMap<u8, BTreeSet<usize>>,
    /// By their cue, their number of words and their number of bytes.
    by_shape: FxHashMap<(u8, usize, usize), Vec<Tombstone>>,
}

impl Tombstones {
    pub fn of(tombstones: &[Tombstone]) -> Self {
        let mut all = Self::default();
        all.add(tombstones);
        all
    }
    pub fn add(&mut self, tombstones: &[Tombstone]) {
        for tombstone in tombstones {
            self.lengths.entry(tombstone.cue).or_default().insert(tombstone.words);
            let same_shape = self.by_shape.entry((tombstone.cue, tombstone.words, tombstone.bytes)).or_default();
            if same_shape.last() != Some(tombstone) {
                same_shape.push(*tombstone);
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.by_shape.is_empty()
    }

    /// Whether a path or a speaker has a forgotten name in it.
    pub fn names(&self, text: &str) -> bool {
        !self.find(text, is_name).is_empty()
    }

    /// Whether any is in a text that belongs to no file, such as a query. A name counts in any letter case there.
    pub fn is_in(&self, text: &str) -> bool {
        let capitalised =
            |word: &str| word.chars().take(1).flat_map(char::to_uppercase).chain(word.chars().skip(1)).collect();
        let with_capitals: Vec<String> = text.split(' ').map(capitalised).collect();
        [text, &with_capitals.join(" ")].iter().any(|text| self.redact(text, None) != **text)
    }

    /// `file` is where the text is from. Line numbers are kept.
    pub fn redact<'t>(&self, text: &'t str, file: Option<&DocPath>) -> Cow<'t, str> {
        if self.is_empty() {
            return Cow::Borrowed(text);
        }
        let homes = file.map(|file| {
            [file.home(), file.name_hash(), if file.is_remote() { file.home_elsewhere() } else { file.home() }]
        });
        let found = self.find(text, |reach| match reach {
            Reach::WordsIn(home) => homes.is_some_and(|homes| homes.contains(&home)),
            _ => true,
        });
        let has_name = found.iter().any(|(_, tombstone)| is_name(tombstone.reach));
        let sentences: Vec<Range<usize>> = if has_name { sentences::all(text).collect() } else { Vec::new() };
        let sentence_at = |at: usize| sentences.get(sentences.partition_point(|sentence| sentence.end < at));
        let secret = |(words, Tombstone { reach, .. }): (Range<usize>, Tombstone)| {
            let range = match sentence_at(words.start).zip(sentence_at(words.end)) {
                Some((first, last)) if is_name(reach) => first.start.min(words.start)..last.end,
                _ => words,
            };
            Secret { range: sentences::with_attached(text, range), kind: Kind::PrivateSpan }
        };
        replace(text, found.into_iter().map(secret).collect())
    }

    /// Those that are in a text, wherever it is from.
    pub fn found_in(&self, text: &str) -> Vec<Tombstone> {
        self.find(text, |_| true).into_iter().map(|(_, tombstone)| tombstone).collect()
    }

    fn find(&self, text: &str, applies: impl Fn(Reach) -> bool) -> Vec<(Range<usize>, Tombstone)> {
        let words = if self.is_empty() { Vec::new() } else { words(text) };
        let headings = LazyCell::new(|| headings(text));
        let mut found = Vec::new();
        for (at, first) in words.iter().enumerate() {
            let before = at.checked_sub(1).map_or(0, |before| words[before].bytes_so_far);
            for &length in self.lengths.get(&first.cue).into_iter().flatten() {
                let Some(run @ [.., last]) = words[at..].get(..length) else { continue };
                let Some(same_shape) = self.by_shape.get(&(first.cue, length, last.bytes_so_far - before)) else {
                    continue;
                };
                let in_any_case = hash(text, run, Reach::Words);
                for tombstone in same_shape.iter().filter(|tombstone| applies(tombstone.reach)) {
                    let is_cased = tombstone.reach == Reach::CasedName;
                    let own = if is_cased { hash(text, run, tombstone.reach) } else { in_any_case };
                    let is_under = |heading| heading == heading_above(&headings, first.range.start);
                    if own == tombstone.hash && tombstone.heading.is_none_or(is_under) {
                        found.push((first.range.start..last.range.end, *tombstone));
                    }
                }
            }
        }
        found
    }
}

fn is_name(reach: Reach) -> bool {
    matches!(reach, Reach::Name | Reach::CasedName)
}

/// Where each Markdown heading starts, and the hash of its words.
fn headings(text: &str) -> Vec<(usize, Hash)> {
    let mut start = 0;
    let lines = text.split_inclusive('\n').map(|line| {
        start += line.len();
        (start - line.len(), line)
    });
    lines.filter(|(_, line)| line.starts_with('#')).map(|(start, line)| (start, Hash::of(plain_words(line)))).collect()
}

fn heading_above(headings: &[(usize, Hash)], at: usize) -> Hash {
    headings[..headings.partition_point(|(start, _)| *start <= at)].last().map_or(Hash::of(""), |(_, hash)| *hash)
}

/// The words of a text in lower case, with one space between them.
pub(super) fn plain_words(text: &str) -> String {
    spelled(text, &words(text), Reach::Words)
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
    Hash::of(spelled(text, words, reach))
}

fn spelled(text: &str, words: &[Word], reach: Reach) -> String {
    let joined = words.iter().map(|word| &text[word.range.clone()]).collect::<Vec<_>>().join(" ");
    let cased = if reach == Reach::CasedName { joined } else { joined.to_lowercase() };
    if cased.is_ascii() { cased } else { cased.nfc().collect() }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn without(words: &str, reach: Reach, text: &str) -> String {
        let mut tombstones = Tombstones::default();
        tombstones.add(&[tombstone(words, reach).unwrap()]);
        tombstones.redact(text, Some(&DocPath::new("inbox/note.md"))).into()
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
