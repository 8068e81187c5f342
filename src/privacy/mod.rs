//! What must not be kept: credentials, card numbers and private spans.
//!
//! Every replacement keeps the line breaks of what it replaces, so a line number holds in both texts.

mod assignments;
mod cards;
mod private;
mod tokens;

use std::ops::Range;

pub use private::declares_private;

/// Text that is safe to store.
#[derive(Debug)]
pub struct Masked {
    pub text: String,
    /// Whether a `<private>` was never closed, so that all after it was dropped.
    pub unclosed_private: bool,
}

pub fn mask(text: &str) -> Masked {
    let (mut found, unclosed_private) = private::spans(text);
    found.extend(tokens::find(text));
    found.extend(assignments::find(text));
    found.extend(cards::find(text));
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
    Masked { text: masked, unclosed_private }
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

/// Compiles a pattern that is part of the source code.
fn pattern(source: &str) -> regex::bytes::Regex {
    // ASCII classes and word boundaries keep the fast engines usable on text in any script.
    regex::bytes::RegexBuilder::new(source).unicode(false).build().expect("the pattern is a tested constant")
}

#[cfg(test)]
mod tests;
