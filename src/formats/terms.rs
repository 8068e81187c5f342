//! The one tokenizer, for passages and queries alike.

use std::{borrow::Cow, cell::RefCell};

use frostem::{Algorithm, Stemmer};
use rustc_hash::FxHashMap;
use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

/// Longer terms are cut here, in the index and in queries alike.
const LONGEST: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    /// A word, stemmed. In scripts without spaces, one character.
    Word,
    /// A word too common to tell passages apart. It is indexed, for phrases and for queries that have nothing else.
    Stop,
    /// A hump of `camelCase`, or a pair of neighbouring characters in a script without spaces.
    Fragment,
    /// Words as punctuation joined them: `ops-0412`, `src/db/pool.rs`, `1.10`, `c++`.
    Compound,
}

/// Calls `emit` with each term of `text`. No term holds white space.
pub(crate) fn each(text: &str, mut emit: impl FnMut(&str, Kind)) {
    let mut emit = |term: &str, kind| emit(&term[..term.floor_char_boundary(LONGEST)], kind);
    let text = fold(text);
    let mut rest = &*text;
    let mut previous_unspaced = None;
    while let Some(first) = rest.chars().next() {
        let mut length = first.len_utf8();
        if is_word(first) {
            length = run_length(rest);
            joined_words(&rest[..length], &mut emit);
        } else if is_unspaced(first) || is_pictograph(first) {
            emit(&rest[..length], Kind::Word);
            if let Some(previous) = previous_unspaced.filter(|_| is_unspaced(first)) {
                emit(&String::from_iter([previous, first]), Kind::Fragment);
            }
        }
        previous_unspaced = is_unspaced(first).then_some(first);
        rest = &rest[length..];
    }
}

/// A term in four bytes, for where a rare collision costs little.
pub(crate) fn hash(term: &str) -> u32 {
    term.bytes().fold(0x811c_9dc5, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
}

/// Whether `text` holds `phrase` as whole words, whatever the case, accents and spacing.
pub(crate) fn contains_phrase(text: &str, phrase: &str) -> bool {
    let (text, phrase) = (comparable(text), comparable(phrase));
    text.match_indices(&phrase).any(|(at, _)| {
        let splits_word =
            |outside: Option<char>, inside: Option<char>| outside.is_some_and(is_word) && inside.is_some_and(is_word);
        !splits_word(text[..at].chars().next_back(), phrase.chars().next())
            && !splits_word(text[at + phrase.len()..].chars().next(), phrase.chars().next_back())
    })
}

/// Without case, accents, runs of spaces, or the marks of links and emphasis.
pub(crate) fn comparable(text: &str) -> String {
    fold(text).to_lowercase().replace(['[', ']', '*', '`'], "").split_whitespace().collect::<Vec<_>>().join(" ")
}

/// One spelling for each letter. Accents go; the marks that other scripts spell with stay.
fn fold(text: &str) -> Cow<'_, str> {
    if text.is_ascii() {
        return Cow::Borrowed(text);
    }
    let is_dropped = |c: &char| matches!(c, '\u{300}'..='\u{36f}' | '\u{ad}' | '\u{fe0f}');
    let plain = |c| match c {
        '’' => '\'',
        '\u{2010}' => '-',
        'ø' | 'Ø' => 'o',
        'ł' | 'Ł' => 'l',
        'ı' => 'i',
        other => other,
    };
    let mut folded = String::with_capacity(text.len());
    for word in text.split_inclusive(' ') {
        if word.is_ascii() {
            folded += word
        } else {
            folded.extend(word.nfkd().filter(|c| !is_dropped(c)).nfc().map(plain))
        }
    }
    Cow::Owned(if folded.contains('ß') { folded.replace('ß', "ss") } else { folded })
}

/// The length of the words at the start of `text`, with the punctuation that joins them.
fn run_length(text: &str) -> usize {
    let mut end = 0;
    loop {
        end += text[end..].find(|c| !is_word(c)).unwrap_or(text.len() - end);
        let rest = &text[end..];
        let joint = if rest.starts_with("::") || rest.starts_with("__") {
            2
        } else {
            usize::from(rest.starts_with(['-', '_', '.', '/', ':', '@', '\'']))
        };
        if joint == 0 || !rest[joint..].starts_with(is_word) {
            let suffix = ["++", "#"]
                .into_iter()
                .find(|suffix| rest.strip_prefix(suffix).is_some_and(|after| !after.starts_with(char::is_alphabetic)));
            return end + suffix.map_or(0, str::len);
        }
        end += joint;
    }
}

fn joined_words(run: &str, emit: &mut impl FnMut(&str, Kind)) {
    let is_joint = |c: char| !is_word(c) && c != '\'';
    for word in run.split(is_joint).filter(|word| !word.is_empty()) {
        let lower = if word.bytes().all(|byte| byte.is_ascii_lowercase()) {
            Cow::Borrowed(word)
        } else {
            Cow::Owned(word.to_lowercase())
        };
        emit(&stem(&lower), if is_stop_word(&lower) { Kind::Stop } else { Kind::Word });
        if word.bytes().skip(1).any(|byte| byte.is_ascii_uppercase()) {
            humps(word).for_each(|hump| emit(&stem(&hump.to_lowercase()), Kind::Fragment));
        }
    }
    if run.contains(is_joint) {
        let run = run.to_lowercase();
        let run = run.strip_suffix("'s").unwrap_or(&run);
        emit(run, Kind::Compound);
        // `pool.rs` is exact in `src/db/pool.rs` too, and `max_size` in `config.max_size`.
        for separators in [&['/', ':', '@'][..], &['/', ':', '@', '.']] {
            if run.contains(separators) && (separators.len() == 3 || run.contains('.')) {
                run.split(separators)
                    .filter(|part| part.contains(is_joint))
                    .for_each(|part| emit(part, Kind::Compound));
            }
        }
    }
}

/// `parseHTTPHeader` gives `parse`, `HTTP` and `Header`. A word of one hump gives none.
fn humps(word: &str) -> impl Iterator<Item = &str> {
    let bytes = word.as_bytes();
    let starts_hump = |&at: &usize| {
        let ends_acronym = bytes[at - 1].is_ascii_uppercase()
            && bytes.get(at + 1..at + 3).is_some_and(|next| next.iter().all(u8::is_ascii_lowercase));
        bytes[at].is_ascii_uppercase() && (bytes[at - 1].is_ascii_lowercase() || ends_acronym)
    };
    let mut cuts: Vec<usize> = (1..bytes.len()).filter(starts_hump).collect();
    if !cuts.is_empty() {
        cuts.push(bytes.len());
    }
    cuts.into_iter().scan(0, |start, end| Some(&word[std::mem::replace(start, end)..end])).filter(|hump| hump.len() > 2)
}

fn stem(word: &str) -> Cow<'_, str> {
    // A few thousand words are most of any text, and stemming is most of the work of reading one.
    thread_local!(static STEMS: RefCell<FxHashMap<Box<str>, Box<str>>> = RefCell::default());
    const MOST_KEPT: usize = 8192;
    let is_english =
        (3..30).contains(&word.len()) && word.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'\'');
    if !is_english {
        return Cow::Borrowed(word);
    }
    STEMS.with_borrow_mut(|stems| {
        if let Some(stem) = stems.get(word) {
            return if word.starts_with(&**stem) {
                Cow::Borrowed(&word[..stem.len()])
            } else {
                Cow::Owned(stem.to_string())
            };
        }
        if stems.len() >= MOST_KEPT {
            stems.clear();
        }
        let stem = Stemmer::new(Algorithm::English).stem(word);
        stems.insert(word.into(), (&*stem).into());
        stem
    })
}

fn is_word(c: char) -> bool {
    if c.is_ascii() {
        c.is_ascii_alphanumeric()
    } else {
        (c.is_alphanumeric() || is_combining_mark(c)) && !is_unspaced(c)
    }
}

/// Thai, Lao, Khmer, Myanmar, kana, Han, and Hangul, whose words carry their particles.
fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{e01}'..='\u{eff}' | '\u{1000}'..='\u{109f}' | '\u{1780}'..='\u{17ff}' | '\u{3041}'..='\u{30fa}' | '\u{30fc}'
        | '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7a3}' | '\u{20000}'..='\u{323af}')
}

fn is_pictograph(c: char) -> bool {
    matches!(c, '\u{2600}'..='\u{27bf}' | '\u{1f300}'..='\u{1faff}')
}

#[rustfmt::skip]
fn is_stop_word(word: &str) -> bool {
    matches!(
        word.split('\'').next().unwrap_or(word),
        "a" | "about" | "am" | "an" | "and" | "any" | "are" | "as" | "at" | "be" | "been" | "being" | "but" | "by" | "can"
        | "could" | "did" | "do" | "does" | "doing" | "for" | "from" | "had" | "has" | "have" | "having" | "he" | "her"
        | "hers" | "him" | "his" | "how" | "i" | "if" | "in" | "into" | "is" | "it" | "its" | "me" | "my" | "no" | "not"
        | "of" | "on" | "or" | "our" | "she" | "should" | "so" | "some" | "such" | "than" | "that" | "the" | "their"
        | "them" | "then" | "there" | "these" | "they" | "this" | "those" | "to" | "us" | "was" | "we" | "were" | "what"
        | "when" | "where" | "which" | "while" | "who" | "whom" | "whose" | "why" | "will" | "with" | "would" | "you" | "your"
    ) || word.ends_with("n't")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn terms(text: &str) -> String {
        let mut all = Vec::new();
        each(text, |term, _| all.push(term.to_owned()));
        all.join(" ")
    }

    #[test]
    fn identifiers_give_their_parts_and_their_exact_form() {
        assert_eq!(terms("OPS-0412."), "op 0412 ops-0412");
        assert_eq!(terms("--dry-run"), "dri run dry-run");
        assert_eq!(terms("db/pool.rs"), "db pool rs db/pool.rs pool.rs");
        assert_eq!(terms("C++, C# and C"), "c c++ c c# and c");
        assert_eq!(terms("parseHTTPHeader URLs"), "parsehttphead pars http header url");
        assert_eq!(terms("v1.10"), "v1 10 v1.10");
    }

    #[test]
    fn spellings_of_one_word_agree() {
        assert_eq!(terms("Cre\u{300}me Straße Ｗｉｄｅ Ana’s"), terms("crème strasse wide ana"));
        assert_eq!(terms("大阪で"), "大 阪 大阪 で 阪で");
    }

    #[test]
    fn a_phrase_is_whole_words_in_order() {
        assert!(contains_phrase("The [[Job]]\n  **queue** is full", "job queue"));
        assert!(!contains_phrase("job queues, or a queue job", "job queue"));
        assert!(contains_phrase("会議は大阪支社で", "大阪"));
    }
}
