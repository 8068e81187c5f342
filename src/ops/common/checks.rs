//! The checks that several operations make before they record anything.

use anyhow::{Result, ensure};

use crate::{
    engine::Snapshot,
    error::Error,
    model::{DocPath, Source, SourceName},
    privacy,
    store::Catalog,
};

const LONGEST_NAME: usize = 120;

/// Fails unless `name` is one short line with no credential in it. `what` says what it was given as, such as "a name".
pub(crate) fn is_name(name: &str, what: &str) -> Result<()> {
    let is_one_line = (1..=LONGEST_NAME).contains(&name.len()) && !name.contains(char::is_control);
    ensure!(
        is_one_line && privacy::mask(name).text == name,
        Error::invalid(format!("that can't be {what}"), format!("give one line of up to {LONGEST_NAME} bytes"))
    );
    Ok(())
}

/// Fails if `text` has anything purged in it, because skc must not write that again.
pub(crate) fn is_not_purged(text: &str, catalog: &Catalog) -> Result<()> {
    ensure!(
        catalog.visibility.purged.redact(text, &DocPath::least()) == text,
        Error::invalid(
            "that has words in it that were purged",
            "leave them out, or lift the purge with `skc forget --undo`"
        )
    );
    Ok(())
}

pub(crate) fn is_free_source_name(name: &SourceName, snapshot: &Snapshot) -> Result<()> {
    ensure!(
        snapshot.source(name.as_str()).is_none(),
        Error::invalid(format!("there is a source named {name} already"), "choose another name with `--name`")
    );
    Ok(())
}

pub(crate) fn existing_source<'s>(name: &SourceName, snapshot: &'s Snapshot) -> Result<&'s Source, Error> {
    let unknown = || Error::invalid(format!("there is no source named {name}"), "`skc sources` lists them");
    snapshot.source(name.as_str()).ok_or_else(unknown)
}
