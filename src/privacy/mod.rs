//! What must not be kept: credentials, card numbers and private spans.
//!
//! Every replacement keeps the line breaks of what it replaces, so a line number holds in both texts.

mod assignments;
mod cards;
mod private;
mod tables;
mod tokens;
mod tombstones;

use std::{borrow::Cow, ops::Range};

pub use private::declares_private;
pub use tombstones::{Tombstones, tombstone};

/// Text that is safe to store.
#[derive(Debug)]
pub struct Masked {
    pub text: String,
    pub unbalanced: Option<Unbalanced>,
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
    let text = replace(text, spans);
    let lower = text.to_ascii_lowercase();
    let mut secrets = tokens::find(&text, &lower);
    if has_any(&lower, assignments::CUES) {
        secrets.extend(assignments::find(&text));
        secrets.extend(tables::find(&text));
    }
    if text.as_bytes().windows(4).any(|run| run.iter().all(u8::is_ascii_digit)) {
        secrets.extend(cards::find(&text));
    }
    Masked { text: replace(&text, secrets).into_owned(), unbalanced }
}

/// For a few words with no context, such as a query: any that looks random is masked too.
pub fn mask_alone(text: &str) -> String {
    let masked = mask(text).text;
    let word = |word| {
        let has = |test: fn(char) -> bool| str::contains(word, test);
        let is_mixed =
            has(char::is_lowercase) && has(char::is_uppercase) && has(char::is_numeric) && str::len(word) >= 8;
        if is_mixed || (assignments::looks_random(word) && !str::contains(word, ['-', '/', '.', ':'])) {
            Kind::Token.placeholder()
        } else {
            word
        }
    };
    masked.split(' ').map(word).collect::<Vec<_>>().join(" ")
}

pub fn without_private(text: &str) -> Cow<'_, str> {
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

/// Each pattern has *cues*, in lower case and with `|` between them, of which every match holds one. A text with none
/// is not searched, so `skc hook` seldom has a pattern to compile.
fn has_any(lower: &str, cues: &str) -> bool {
    cues.split('|').any(|cue| lower.contains(cue))
}

/// Compiles a pattern that is part of the source code.
fn pattern(source: &str) -> regex::bytes::Regex {
    // ASCII classes and word boundaries keep the fast engines usable on text in any script.
    regex::bytes::RegexBuilder::new(source).unicode(false).build().expect("the pattern is a tested constant")
}

#[cfg(test)]
mod tests;
