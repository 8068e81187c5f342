//! Splits text into search terms. Passages and queries go through this one tokenizer.

use std::{borrow::Cow, cell::RefCell, mem, ops::Range};

use frostem::{Algorithm, Stemmer};
use rustc_hash::FxHashMap;
use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

/// Longer terms are cut here, in the index and in queries alike.
const MAX_TERM_BYTES: usize = 100;
/// A shorter hump of `camelCase` is no term.
const MIN_HUMP_BYTES: usize = 3;
/// A shorter run of letters beside digits is no term. Ids and units are full of those.
const MIN_LETTER_RUN_BYTES: usize = 4;
/// A word of any other length is not stemmed.
const STEMMED_LENGTHS: Range<usize> = 3..30;
/// A thread's cache of stems is emptied when it has this many.
const MAX_CACHED_STEMS: usize = 8192;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    /// A word, stemmed. In scripts without spaces, one character.
    Word,
    /// A word too common to tell passages apart. It is indexed, for phrases and for queries that have nothing else.
    Stop,
    /// A hump of `camelCase`, the letters beside digits, or a pair of neighbouring characters in a script without spaces.
    Fragment,
    /// Words as punctuation joined them: `ops-0412`, `src/db/pool.rs`, `1.10`, `c++`.
    Compound,
}

/// Calls `emit` with each term of `text`. No term holds white space.
pub(crate) fn each(text: &str, mut emit: impl FnMut(&str, Kind)) {
    let mut emit = |term: &str, kind| emit(&term[..term.floor_char_boundary(MAX_TERM_BYTES)], kind);
    let text = fold(text);
    let mut rest = &*text;
    let mut previous_unspaced = None;
    while let Some(first) = rest.chars().next() {
        let mut length = first.len_utf8();
        if is_word(first) {
            length = run_length(rest);
            emit_run(&rest[..length], &mut emit);
        } else if is_unspaced(first) || is_pictograph(first) {
            emit(&rest[..length], Kind::Word);
            if let Some(previous) = previous_unspaced
                && is_unspaced(first)
            {
                emit(&String::from_iter([previous, first]), Kind::Fragment);
            }
        }
        previous_unspaced = is_unspaced(first).then_some(first);
        rest = &rest[length..];
    }
}

/// Hashes a term to four bytes with FNV-1a, for where a rare collision costs little.
pub(crate) fn hash(term: &str) -> u32 {
    const OFFSET_BASIS: u32 = 0x811c_9dc5;
    const PRIME: u32 = 0x0100_0193;
    term.bytes().fold(OFFSET_BASIS, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(PRIME))
}

/// Tells whether one of two quotes is the other or a part of it, whatever their markup.
pub(crate) fn is_same_sentence(one: &str, other: &str) -> bool {
    let letters = |text: &str| text.chars().filter(|c| c.is_alphanumeric()).collect::<String>();
    let one = letters(one);
    let other = letters(other);
    // A few words may be in any sentence by chance.
    let has_enough = 3 * one.len().min(other.len()) >= one.len().max(other.len());
    has_enough && (one.contains(&other) || other.contains(&one))
}

/// Tells whether `text` holds `phrase` as whole words, whatever the case, accents and spacing.
pub(crate) fn contains_phrase(text: &str, phrase: &str) -> bool {
    let text = comparable(text);
    let phrase = comparable(phrase);
    text.match_indices(&phrase).any(|(at, _)| {
        let before = text[..at].chars().next_back();
        let after = text[at + phrase.len()..].chars().next();
        !is_inside_word(before, phrase.chars().next()) && !is_inside_word(phrase.chars().next_back(), after)
    })
}

/// Tells whether the position between two characters is inside a word.
fn is_inside_word(left: Option<char>, right: Option<char>) -> bool {
    left.is_some_and(is_word) && right.is_some_and(is_word)
}

/// Returns the text without case, accents, runs of spaces, or the punctuation of links and emphasis.
pub(crate) fn comparable(text: &str) -> String {
    let plain = fold(text).to_lowercase().replace(['[', ']', '*', '`'], "");
    plain.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Gives each letter one spelling. Accents are dropped, but the combining signs that other scripts spell with stay.
fn fold(text: &str) -> Cow<'_, str> {
    if text.is_ascii() {
        return Cow::Borrowed(text);
    }
    let plain = |c| match c {
        '’' => '\'',
        '\u{2010}' => '-',
        'ø' | 'Ø' => 'o',
        'ł' | 'Ł' => 'l',
        'ı' => 'i',
        '\u{671}' => '\u{627}',
        other => other,
    };
    let mut folded = String::with_capacity(text.len());
    for word in text.split_inclusive(' ') {
        if word.is_ascii() {
            folded += word;
        } else {
            folded.extend(word.nfkd().filter(|c| !is_optional_mark(*c)).nfc().map(plain));
        }
    }
    Cow::Owned(if folded.contains('ß') { folded.replace('ß', "ss") } else { folded })
}

/// Tells whether a word is the same word without this character.
fn is_optional_mark(c: char) -> bool {
    match c {
        // These are the combining accents, the soft hyphen, Arabic's stretching stroke and the emoji variation selector.
        '\u{300}'..='\u{36f}' | '\u{ad}' | '\u{640}' | '\u{fe0f}' => true,
        // Hebrew and Arabic are mostly written without their vowel points and other marks.
        '\u{590}'..='\u{6ff}' => is_combining_mark(c),
        _ => false,
    }
}

/// Returns the length of the run at the start of `text`. A run is words with the punctuation that joins them, such as
/// `src/db/pool.rs`.
fn run_length(text: &str) -> usize {
    let mut end = 0;
    loop {
        end += text[end..].find(|c| !is_word(c)).unwrap_or(text.len() - end);
        let rest = &text[end..];
        let joiner = joiner_length(rest);
        if joiner == 0 || !rest[joiner..].starts_with(is_word) {
            return end + suffix_length(rest);
        }
        end += joiner;
    }
}

/// Returns the length of the punctuation at the start of `text` that can join two words, or 0.
fn joiner_length(text: &str) -> usize {
    if text.starts_with("::") || text.starts_with("__") {
        2
    } else if text.starts_with(['-', '_', '.', '/', ':', '@', '\'']) {
        1
    } else {
        0
    }
}

/// Returns the length of the `++` or `#` at the start of `text` that ends a name such as `C++` or `C#`, or 0.
fn suffix_length(text: &str) -> usize {
    for suffix in ["++", "#"] {
        if text.strip_prefix(suffix).is_some_and(|after| !after.starts_with(char::is_alphabetic)) {
            return suffix.len();
        }
    }
    0
}

/// Emits each word of a run, and then its compounds.
fn emit_run(run: &str, emit: &mut impl FnMut(&str, Kind)) {
    for word in run.split(separates_words).filter(|word| !word.is_empty()) {
        emit_word(word, emit);
    }
    if run.contains(separates_words) {
        emit_compounds(run, emit);
    }
}

fn emit_word(word: &str, emit: &mut impl FnMut(&str, Kind)) {
    let lower = if word.bytes().all(|byte| byte.is_ascii_lowercase()) {
        Cow::Borrowed(word)
    } else {
        Cow::Owned(word.to_lowercase())
    };
    let kind = if is_stop_word(&lower) { Kind::Stop } else { Kind::Word };
    emit(&stem(&lower), kind);
    if word.bytes().skip(1).any(|byte| byte.is_ascii_uppercase()) {
        for hump in humps(word) {
            emit(&stem(&hump.to_lowercase()), Kind::Fragment);
        }
    }
    if has_words_beside_digits(word) {
        for letters in lower.split(|c: char| c.is_ascii_digit()).filter(|run| run.len() >= MIN_LETTER_RUN_BYTES) {
            emit(&stem(letters), Kind::Fragment);
        }
    }
}

/// This is true of `guest7operator`, and false of a hash.
fn has_words_beside_digits(word: &str) -> bool {
    word.bytes().any(|byte| byte.is_ascii_digit()) && !word.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Emits a whole run, and the compounds inside it. So `pool.rs` is an exact match in `src/db/pool.rs`, and `max_size`
/// is one in `config.max_size`.
fn emit_compounds(run: &str, emit: &mut impl FnMut(&str, Kind)) {
    const PATH_SEPARATORS: &[char] = &['/', ':', '@'];
    const PATH_SEPARATORS_AND_DOT: &[char] = &['/', ':', '@', '.'];
    let run = run.to_lowercase();
    let run = run.strip_suffix("'s").unwrap_or(&run);
    emit(run, Kind::Compound);

    let mut emit_parts = |separators: &[char]| {
        for part in run.split(separators).filter(|part| part.contains(separates_words)) {
            emit(part, Kind::Compound);
        }
    };
    if run.contains(PATH_SEPARATORS) {
        emit_parts(PATH_SEPARATORS);
    }
    if run.contains('.') {
        emit_parts(PATH_SEPARATORS_AND_DOT);
    }
}

/// An apostrophe does not separate words, so `don't` stays whole.
fn separates_words(c: char) -> bool {
    !is_word(c) && c != '\''
}

/// `parseHTTPHeader` gives `parse`, `HTTP` and `Header`. A word of one hump gives none.
fn humps(word: &str) -> impl Iterator<Item = &str> {
    let bytes = word.as_bytes();
    let mut ends: Vec<usize> = (1..bytes.len()).filter(|&at| starts_hump(bytes, at)).collect();
    if !ends.is_empty() {
        ends.push(bytes.len());
    }
    let mut next_start = 0;
    let humps = ends.into_iter().map(move |end| {
        let start = mem::replace(&mut next_start, end);
        &word[start..end]
    });
    humps.filter(|hump| hump.len() >= MIN_HUMP_BYTES)
}

/// A capital starts a hump after a small letter. After an acronym it needs two small letters, so `URLs` is one hump.
fn starts_hump(word: &[u8], at: usize) -> bool {
    let follows_acronym = word[at - 1].is_ascii_uppercase()
        && word.get(at + 1..at + 3).is_some_and(|next| next.iter().all(u8::is_ascii_lowercase));
    word[at].is_ascii_uppercase() && (word[at - 1].is_ascii_lowercase() || follows_acronym)
}

fn stem(word: &str) -> Cow<'_, str> {
    // Stems are cached: a few thousand words are most of any text, and stemming is most of the work of reading one.
    thread_local!(static STEMS: RefCell<FxHashMap<Box<str>, Box<str>>> = RefCell::default());
    let is_english =
        STEMMED_LENGTHS.contains(&word.len()) && word.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'\'');
    if !is_english {
        return Cow::Borrowed(word);
    }
    STEMS.with_borrow_mut(|stems| {
        if let Some(stem) = stems.get(word) {
            // Most stems are a prefix of their word, and need no allocation.
            return if word.starts_with(&**stem) {
                Cow::Borrowed(&word[..stem.len()])
            } else {
                Cow::Owned(stem.to_string())
            };
        }
        if stems.len() >= MAX_CACHED_STEMS {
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

/// Tells whether a character is of a script that has no spaces between its words. Hangul counts as one, because its
/// words carry their particles.
fn is_unspaced(c: char) -> bool {
    matches!(
        c,
        '\u{e01}'..='\u{eff}' // Thai and Lao
        | '\u{1000}'..='\u{109f}' // Myanmar
        | '\u{1780}'..='\u{17ff}' // Khmer
        | '\u{3041}'..='\u{30fa}' | '\u{30fc}' // Kana
        | '\u{3400}'..='\u{9fff}' // Han
        | '\u{ac00}'..='\u{d7a3}' // Hangul
        | '\u{20000}'..='\u{323af}' // Rare Han
    )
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
        assert_eq!(terms("guest7operator 3fadeb9"), "guest7operator guest oper 3fadeb9");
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
