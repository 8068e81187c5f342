//! Checks a document from another device. It is input like any other: bounded, cleaned, masked, and held to its quotes.

use std::ops::Range;

use anyhow::{Result, ensure};
use jiff::civil::Date;

use super::{
    inert::is_control_or_bidi,
    rewrite::{masked, text_fields},
    text,
};
use crate::model::{Content, ContentKind, SharedDocument, SharedFact};

/// This bounds a name, such as that of a project, a subject or an author.
const MAX_LABEL_BYTES: usize = 200;
/// This bounds a fact's quote, and each of its other texts.
const MAX_FIELD_BYTES: usize = 4000;
const MAX_FILE_NAME_BYTES: usize = 255;
const MAX_PATH_DEPTH: usize = 40;
const VALID_YEARS: Range<i16> = 0..9000;

/// Returns the content and the date of a document. `path` is where it is under the other device's `sources/`.
///
/// A bad path, date or project refuses the whole document. A bad alias or fact is only dropped.
pub(crate) fn received(path: &str, json: &str) -> Result<(Content, Date)> {
    ensure!(is_plain_path(path), "a path is not a plain one");
    let mut shared: SharedDocument = serde_json::from_str(json)?;
    ensure!(
        is_valid_date(shared.date) && shared.project.as_deref().is_none_or(is_valid_label),
        "a date or a project is out of bounds"
    );
    shared.text = text::clean(&shared.text).into();
    shared.aliases.retain(|(alias, name)| is_valid_label(alias) && is_valid_label(name));
    shared.facts.retain(is_valid_fact);

    let kind = if shared.foreign { ContentKind::SharedForeign } else { ContentKind::Shared };
    let content = Content { kind, text: shared.to_json() };
    // Masking also drops each fact whose quote is not at its lines.
    Ok((masked(&content), shared.date))
}

/// A plain path has a source's name and at least one more part, and no part is empty or hidden.
fn is_plain_path(path: &str) -> bool {
    let depth = path.split('/').count();
    (2..=MAX_PATH_DEPTH).contains(&depth) && path.split('/').all(is_plain_file_name) && !path.starts_with('@')
}

fn is_plain_file_name(name: &str) -> bool {
    (1..=MAX_FILE_NAME_BYTES).contains(&name.len()) && !name.starts_with('.') && !name.contains(is_control_or_bidi)
}

fn is_valid_fact(fact: &SharedFact) -> bool {
    is_valid_label(&fact.subject)
        && is_valid_label(&fact.predicate)
        && is_valid_date(fact.date)
        && fact.when.is_none_or(is_valid_date)
        && fact.quote.len() <= MAX_FIELD_BYTES
        && [&fact.by, &fact.model, &fact.kind].into_iter().flatten().all(|name| is_valid_label(name))
        && text_fields(fact).all(|field| field.len() <= MAX_FIELD_BYTES)
}

fn is_valid_label(name: &str) -> bool {
    name.len() <= MAX_LABEL_BYTES && !name.trim().is_empty() && !name.contains(is_control_or_bidi)
}

fn is_valid_date(date: Date) -> bool {
    VALID_YEARS.contains(&date.year())
}
