//! What must not be kept: credentials, card numbers and private spans.
//!
//! Every replacement keeps the line breaks of what it replaces, so a line number holds in both texts.

mod cards;
mod fingerprints;
mod labelled;
mod labels;
mod private;
mod randomness;
mod recovery;
mod sentences;
mod sieve;
mod tables;
mod tokens;
mod tombstones;
mod unlabelled;
mod values;

use std::{borrow::Cow, ops::Range};

use crate::model::{Reach, Tombstone};

pub(crate) use fingerprints::{Fingerprints, Sample};
pub(crate) use private::declares_private;
pub(crate) use sieve::{Sieve, Wordings};
pub(crate) use tables::{heads_credentials, may_head_credentials};
pub(crate) use tombstones::{Tombstones, narrowed_to_heading, sentence_tombstones, tombstone};

/// Text that is safe to store.
#[derive(Debug)]
pub struct Masked {
    pub text: String,
    pub unbalanced: Option<Unbalanced>,
    /// The sentences that were in private spans, so that earlier versions can lose them too.
    pub private: Vec<Tombstone>,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unbalanced {
    #[error("a <private> tag is never closed, so all that follows it is left out")]
    NeverClosed,
    #[error("a </private> tag closes nothing, so the text before it is compiled")]
    NeverOpened,
}

pub fn mask(text: &str) -> Masked {
    // Spans go first: what is on either side of one may be a secret once it is joined.
    let (spans, unbalanced) = private::spans(text);
    // An editor may save before the closing tag is typed, which must not cost the rest of the note its history.
    let closed = spans.len() - usize::from(unbalanced == Some(Unbalanced::NeverClosed));
    let private = spans[..closed]
        .iter()
        .flat_map(|span| {
            sentence_tombstones(&mask_secrets(&private::without_tags(&text[span.range.clone()])), Reach::Words)
        })
        .collect();
    Masked { text: mask_secrets(&replace(text, spans)), unbalanced, private }
}

fn mask_secrets(text: &str) -> String {
    let lower = text.to_ascii_lowercase();
    let labels: Vec<_> = labels::find(text).collect();
    let mut secrets = tokens::find(text, &lower);
    secrets.extend(labels.iter().flat_map(|label| labelled::find(text, label)));
    secrets.extend(tables::find(text, &labels));
    secrets.extend(recovery::seed_phrases(text));
    if text.as_bytes().windows(4).any(|run| run.iter().all(u8::is_ascii_digit)) {
        secrets.extend(cards::find(text));
    }
    secrets.extend(recovery::codes(text, &lower));
    secrets.extend(unlabelled::find(text));
    replace(text, secrets).into_owned()
}

/// For the id of a turn or a session, which is random and no secret. Only a key of a known issuer is masked.
pub(crate) fn mask_id(id: &str) -> String {
    let id = without_private(id);
    replace(&id, tokens::find(&id, &id.to_ascii_lowercase())).into_owned()
}

/// For a few words with no context, such as a query: any that mixes letters and digits is masked too.
pub(crate) fn mask_alone(text: &str) -> String {
    let is_suspect = |word: &str| {
        let has = |test: fn(char) -> bool| word.contains(test);
        let is_one_word = has(char::is_uppercase) && has(char::is_lowercase) || !word.contains(['-', '/', '.', ':']);
        word.len() >= 8 && word.is_ascii() && has(char::is_alphabetic) && has(char::is_numeric) && is_one_word
    };
    let masked = mask(text).text;
    let words = masked.split(' ').map(|word| if is_suspect(word) { Kind::Token.placeholder() } else { word });
    words.collect::<Vec<_>>().join(" ")
}

pub(crate) fn without_private(text: &str) -> Cow<'_, str> {
    replace(text, private::spans(text).0)
}

fn replace(text: &str, mut found: Vec<Secret>) -> Cow<'_, str> {
    if found.is_empty() {
        return Cow::Borrowed(text);
    }
    found.sort_by_key(|secret| secret.range.start);

    let mut masked = String::with_capacity(text.len());
    let mut done = 0;
    for Secret { range, kind } in found {
        if range.start >= done {
            masked.push_str(&text[done..range.start]);
            masked.push_str(kind.placeholder());
            done = range.start;
        }
        if range.end > done {
            masked.extend(text[done..range.end].matches('\n'));
            done = range.end;
        }
    }
    masked.push_str(&text[done..]);
    Cow::Owned(masked)
}

struct Secret {
    range: Range<usize>,
    kind: Kind,
}

#[derive(Clone, Copy)]
enum Kind {
    Token,
    PrivateKey,
    Password,
    Card,
    PrivateSpan,
}

impl Kind {
    fn placeholder(self) -> &'static str {
        match self {
            Self::Token => "[masked-token]",
            Self::PrivateKey => "[masked-private-key]",
            Self::Password => "[masked-password]",
            Self::Card => "[masked-card]",
            // That something private stood here is itself nobody's business.
            Self::PrivateSpan => "",
        }
    }
}

/// `words` are in lower case, with `|` between them.
fn has_any(lower: &str, words: &str) -> bool {
    words.split('|').any(|word| lower.contains(word))
}

/// A class of bytes that is quick to ask, for the scans that see every byte of a text.
struct ByteSet([bool; 256]);

impl ByteSet {
    const fn of(bytes: &[u8]) -> Self {
        let (mut set, mut at) = ([false; 256], 0);
        while at < bytes.len() {
            set[bytes[at] as usize] = true;
            at += 1;
        }
        Self(set)
    }

    fn has(&self, byte: u8) -> bool {
        self.0[usize::from(byte)]
    }
}

/// Compiles a pattern that is part of the source code.
fn pattern(source: &str) -> regex::bytes::Regex {
    // ASCII classes and word boundaries keep the fast engines usable on text in any script.
    regex::bytes::RegexBuilder::new(source).unicode(false).build().expect("the pattern is a tested constant")
}

#[cfg(test)]
mod tests;
