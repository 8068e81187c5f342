//! Cleans and masks text files, and cuts plain text into passages.

use std::{borrow::Cow, sync::LazyLock};

use anyhow::Result;
use regex::Regex;

pub(super) use super::encoding::NOT_UTF8;
use super::{
    embedded,
    encoding::decode,
    extracted::{Extracted, SkipReason},
    header,
};
use crate::{
    model::{Content, ContentKind},
    privacy,
};

/// A file this long is more than a saved link.
const LINK_FILE_LIMIT_BYTES: usize = 4096;

/// Extracts Markdown, or any other text, as it stands. A note whose header declares it private is skipped.
pub(crate) fn extract_text(kind: ContentKind, bytes: &[u8]) -> Result<Extracted, SkipReason> {
    let mut warnings = Vec::new();
    let decoded = decode(bytes, &mut warnings)?;
    // Escapes go before masking does, since they could hide a secret.
    let unescaped =
        if kind == ContentKind::Text { embedded::unescape_json(&decoded) } else { Cow::Borrowed(&*decoded) };
    let text = clean(&unescaped);
    if privacy::declares_private(header::extent(&text)) {
        return Err(SkipReason::Private);
    }
    let masked = mask(&text, &mut warnings);
    Ok(Extracted { content: Content { kind, text: masked.text }, warnings, private: masked.private })
}

pub(super) fn markdown(bytes: &[u8]) -> Result<Extracted, SkipReason> {
    extract_text(ContentKind::Markdown, bytes)
}

pub(super) fn plain(bytes: &[u8]) -> Result<Extracted, SkipReason> {
    extract_text(ContentKind::Text, bytes)
}

/// Gives every line a `\n` ending, and takes out whatever would steer a terminal.
pub(super) fn clean(text: &str) -> Cow<'_, str> {
    static TERMINAL_ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[ -/]+[0-~]|[=>78M])")
            .expect("a constant pattern")
    });
    let is_unwanted = |c: char| c.is_control() && c != '\n' && c != '\t';
    if !text.contains(is_unwanted) {
        return Cow::Borrowed(text);
    }
    // A lone carriage return ends a line only in a file that knows no other ending.
    let carriage_return = if text.contains('\n') { " " } else { "\n" };
    let text = text.replace("\r\n", "\n").replace('\r', carriage_return);
    Cow::Owned(TERMINAL_ESCAPE.replace_all(&text, "").replace(is_unwanted, " "))
}

/// Drops embedded files, and masks secrets and private spans. An unbalanced private span adds a warning, unless that
/// warning is there already.
pub(super) fn mask(text: &str, warnings: &mut Vec<String>) -> privacy::Masked {
    let masked = privacy::mask(&embedded::without_files(text));
    if let Some(fault) = &masked.unbalanced {
        let warning = fault.to_string();
        if !warnings.contains(&warning) {
            warnings.push(warning);
        }
    }
    masked
}

/// Returns the web address in a browser's link file, or in a note that holds nothing else.
pub(super) fn sole_link(extension: &str, text: &str) -> Option<String> {
    let text = text.trim();
    if text.len() >= LINK_FILE_LIMIT_BYTES {
        return None;
    }
    let address = match extension {
        "url" | "desktop" if text.starts_with('[') => {
            text.lines().find_map(|line| line.strip_prefix("URL="))?.trim().to_owned()
        }
        "webloc" => {
            let (_, rest) = text.split_once("<string>")?;
            let (address, _) = rest.split_once("</string>")?;
            address.replace("&amp;", "&")
        }
        _ => text.to_owned(),
    };
    let is_web = address.starts_with("http://") || address.starts_with("https://");
    if is_web && !address.contains(char::is_whitespace) { Some(address) } else { None }
}
