//! Plain text.

use std::{borrow::Cow, sync::LazyLock};

use regex::Regex;

use jiff::civil::Date;

use super::split::{self, LineIndex};
use crate::model::Passage;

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
