//! Decodes the character references that captions, chats and invitations borrow from HTML.

use std::{borrow::Cow, sync::LazyLock};

use regex::{Captures, Regex};

/// A reference that is not known stays as it is.
pub(super) fn decode(text: &str) -> Cow<'_, str> {
    static REFERENCE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"&(#?[0-9A-Za-z]{1,8});").expect("a constant"));
    REFERENCE.replace_all(text, |found: &Captures| character(&found[1]).map_or(found[0].to_owned(), String::from))
}

fn character(name: &str) -> Option<char> {
    match name {
        "amp" => Some('&'),
        "lt" => Some('<'),
        "gt" => Some('>'),
        "quot" => Some('"'),
        "apos" => Some('\''),
        "nbsp" => Some(' '),
        "lrm" => Some('\u{200e}'),
        "rlm" => Some('\u{200f}'),
        _ => {
            let number = name.strip_prefix('#')?;
            let code = match number.strip_prefix(['x', 'X']) {
                Some(hex) => u32::from_str_radix(hex, 16),
                None => number.parse(),
            };
            char::from_u32(code.ok()?)
        }
    }
}
