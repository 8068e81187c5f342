//! A document from another device. It is input like any other: bounded, cleaned, masked, and held to its quotes.

use anyhow::{Result, ensure};
use jiff::civil::Date;

use super::{
    inert::is_steering,
    rewrite::{masked, words_of},
    text,
};
use crate::model::{Content, ContentKind, SharedDocument};

const LONGEST_NAME: usize = 200;
const LONGEST_PART: usize = 4000;
const DEEPEST: usize = 40;

/// Gives its content and its date. `path` is where it is under the other device's `sources/`.
pub(crate) fn received(path: &str, json: &str) -> Result<(Content, Date)> {
    let is_name = |name: &str| (1..=255).contains(&name.len()) && !name.starts_with('.') && !name.contains(is_steering);
    ensure!(
        (2..=DEEPEST).contains(&path.split('/').count()) && path.split('/').all(is_name) && !path.starts_with('@'),
        "a path is not a plain one"
    );
    let mut shared: SharedDocument = serde_json::from_str(json)?;
    let is_day = |date: Date| (0..9000).contains(&date.year());
    let is_label = |name: &str| name.len() <= LONGEST_NAME && !name.trim().is_empty() && !name.contains(is_steering);
    ensure!(
        is_day(shared.date) && shared.project.as_deref().is_none_or(is_label),
        "a date or a project is out of bounds"
    );
    shared.text = text::clean(&shared.text).into();
    shared.aliases.retain(|(alias, name)| is_label(alias) && is_label(name));
    shared.facts.retain(|fact| {
        is_label(&fact.subject)
            && is_label(&fact.predicate)
            && is_day(fact.date)
            && fact.when.is_none_or(is_day)
            && fact.quote.len() <= LONGEST_PART
            && [&fact.by, &fact.model, &fact.kind].into_iter().flatten().all(|name| is_label(name))
            && words_of(fact).all(|part| part.len() <= LONGEST_PART)
    });
    let content = Content {
        kind: if shared.foreign { ContentKind::SharedForeign } else { ContentKind::Shared },
        text: shared.to_json(),
    };
    Ok((masked(&content), shared.date))
}
