//! The work on one file that needs no lock, and so is spread over the cores. A panic in it costs that file.

use anyhow::Result;
use jiff::civil::Date;

use super::{Shared, Snapshot, guarded, survey::Job};
use crate::{
    formats,
    model::{Content, DocPath, Document, Version},
    search::Analysed,
    sources,
    store::{Cause, Change},
};

pub(super) struct Compiled {
    pub path: DocPath,
    pub change: Change,
    /// Set where the change brings a new version.
    pub document: Option<Analysed>,
}

/// `None` if the file went away after it was seen. It is then marked, to be looked for again.
pub(super) fn job(job: &Job, shared: &Shared, state: &Snapshot) -> Option<Compiled> {
    let sighting = match job {
        Job::Delete(path) => {
            let is_there =
                state.source(path.source())?.on_disk(path).symlink_metadata().is_ok_and(|found| found.is_file());
            let cause = if is_there { Cause::Ignored } else { Cause::Gone };
            return Some(Compiled { path: path.clone(), change: Change::Delete(path.clone(), cause), document: None });
        }
        Job::Read(sighting) => sighting,
    };
    let (path, source) = (sighting.path.clone(), state.source(sighting.path.source())?);
    let skipped = |error: anyhow::Error| {
        Some(Change::Skip {
            path: path.clone(),
            stamp: sighting.stamp,
            cause: Cause::Skipped,
            reason: error.to_string(),
        })
    };
    let Some(change) = guarded(|| Ok(sources::read(source, sighting))).unwrap_or_else(skipped) else {
        shared.mailbox.mark(source.on_disk(&path));
        return None;
    };
    let document = match &change {
        Change::Put { text, modified, .. } => {
            let is_known = state.catalog.version(&path).is_some_and(|known| known.is_of(text.hash, *modified));
            (!is_known).then(|| analyse(&path, &text.content, *modified))
        }
        _ => None,
    };
    Some(Compiled { path, change, document })
}

/// Compiles a recorded version again.
pub(super) fn from_ledger(path: &DocPath, version: &Version, shared: &Shared) -> Result<Analysed> {
    Ok(analyse(path, &shared.ledger.content(version)?, version.modified))
}

fn analyse(path: &DocPath, content: &Content, modified: Date) -> Analysed {
    guarded(|| Ok(Analysed::new(formats::parse(path, content, modified))))
        .unwrap_or_else(|error| Analysed::new(Document { warnings: vec![error.to_string()], ..Document::default() }))
}
