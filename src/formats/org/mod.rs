//! Converts org-mode to Markdown line for line, so that a cited line is that line of the file.

mod body;
mod headline;
mod inline;
mod preamble;

use std::sync::LazyLock;

use regex::Regex;

use self::{
    body::Body,
    headline::{Headline, Keywords},
};
use super::{Extracted, SkipReason, decode, text};

pub(super) fn extract(bytes: &[u8]) -> Result<Extracted, SkipReason> {
    let mut warnings = Vec::new();
    let decoded = decode(bytes, &mut warnings)?;
    let org = text::clean(&decoded);
    let lines: Vec<&str> = org.lines().collect();
    if preamble::is_private(&lines) {
        return Err(SkipReason::Private);
    }
    let mut extracted = text::markdown(convert(&lines).as_bytes())?;
    extracted.warnings.extend(warnings);
    Ok(extracted)
}

/// A private subtree is put in a private span, which masking then takes out.
fn convert(lines: &[&str]) -> String {
    let keywords = Keywords::of(lines);
    let mut markdown = preamble::convert(lines);
    let mut body = Body::default();
    // It is the level of the headline whose subtree is private.
    let mut private_level = None;
    for line in &lines[markdown.len()..] {
        let Some(headline) = Headline::parse(line, &keywords) else {
            let converted = body.convert(line);
            markdown.push(if private_level.is_some() { without_private_tags(&converted) } else { converted });
            continue;
        };
        append(&mut markdown, body.ending());
        body = Body::under(headline.is_task());
        if private_level.take_if(|level| headline.level <= *level).is_some() {
            append(&mut markdown, "</private>");
        }
        let converted = headline.to_markdown();
        markdown.push(if private_level.is_some() {
            without_private_tags(&converted)
        } else if headline.is_private() {
            private_level = Some(headline.level);
            format!("<private>{}", without_private_tags(&converted))
        } else {
            converted
        });
    }
    if private_level.is_some() {
        append(&mut markdown, "</private>");
    }
    markdown.join("\n") + "\n"
}

fn append(lines: &mut [String], text: &str) {
    if let Some(last) = lines.last_mut() {
        last.push_str(text);
    }
}

/// Within a private subtree, a tag of the author's could end the span too early or too late.
fn without_private_tags(line: &str) -> String {
    static TAG: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?i)<(/?private)").expect("a constant"));
    TAG.replace_all(line, "‹$1").into_owned()
}
