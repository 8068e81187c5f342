//! Plain text.

use std::{borrow::Cow, sync::LazyLock};

use anyhow::Result;
use jiff::civil::Date;
use regex::Regex;

use super::{
    extracted::{Extracted, SkipReason},
    header,
    split::{self, LineIndex},
};
use crate::{
    model::{Content, ContentKind, Passage},
    privacy,
};

/// Gives every line a `\n` ending, and takes out whatever would steer a terminal.
pub(super) fn clean(text: &str) -> Cow<'_, str> {
    let unwanted = |c: char| c.is_control() && c != '\n' && c != '\t';
    if !text.contains(unwanted) {
        return Cow::Borrowed(text);
    }
    // A lone carriage return ends a line only in a file that knows no other ending.
    let carriage_return = if text.contains('\n') { " " } else { "\n" };
    let text = text.replace("\r\n", "\n").replace('\r', carriage_return);
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[ -/]+[0-~]|[=>78M])")
            .expect("a constant pattern")
    });
    Cow::Owned(ESCAPE.replace_all(&text, "").replace(unwanted, " "))
}

pub(super) fn passages(text: &str, date: Date) -> Vec<Passage> {
    let lines = LineIndex::new(text);
    split::pieces(text, 0..text.len(), &[]).into_iter().map(|range| lines.passage(range, date)).collect()
}

/// The address in a browser's link file, or in a note that holds nothing else.
pub(super) fn sole_link(extension: &str, text: &str) -> Option<String> {
    let text = Some(text.trim()).filter(|text| text.len() < 4096)?;
    let address = match extension {
        "url" | "desktop" if text.starts_with('[') => {
            text.lines().find_map(|line| line.strip_prefix("URL="))?.trim().to_owned()
        }
        "webloc" => text.split_once("<string>")?.1.split_once("</string>")?.0.replace("&amp;", "&"),
        _ => text.to_owned(),
    };
    let is_web = address.starts_with("http://") || address.starts_with("https://");
    Some(address).filter(|address| is_web && !address.contains(char::is_whitespace))
}

pub(super) const NOT_UTF8: &str = "some bytes are not UTF-8 and show as \u{fffd}: save the file as UTF-8";

/// Markdown, or any other text, as it stands.
pub(crate) fn extract_text(kind: ContentKind, bytes: &[u8]) -> Result<Extracted, SkipReason> {
    let mut warnings = Vec::new();
    let decoded = decode(bytes, &mut warnings)?;
    let text = clean(&decoded);
    if privacy::declares_private(header::extent(&text)) {
        return Err(SkipReason::Private);
    }
    let masked = mask(&text, &mut warnings);
    Ok(Extracted { content: Content { kind, text: masked.text }, warnings, private: masked.private })
}

pub(crate) fn decode<'a>(bytes: &'a [u8], warnings: &mut Vec<String>) -> Result<Cow<'a, str>, SkipReason> {
    let (decoded, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    warnings.extend(malformed.then(|| NOT_UTF8.into()));
    match decoded {
        _ if decoded.contains('\0') => Err(SkipReason::Binary),
        _ if decoded.trim().is_empty() => Err(SkipReason::Empty),
        _ => Ok(decoded),
    }
}

pub(super) fn markdown(bytes: &[u8]) -> Result<Extracted, SkipReason> {
    extract_text(ContentKind::Markdown, bytes)
}

pub(super) fn plain(bytes: &[u8]) -> Result<Extracted, SkipReason> {
    extract_text(ContentKind::Text, bytes)
}

pub(super) fn mask(text: &str, warnings: &mut Vec<String>) -> privacy::Masked {
    let masked = privacy::mask(text);
    let warning = masked.unbalanced.as_ref().map(|fault| fault.to_string());
    warnings.extend(warning.filter(|warning| !warnings.contains(warning)));
    masked
}
