//! The work on one file that needs no lock, and so is spread over the cores. A panic in it costs that file.

use anyhow::Result;
use jiff::civil::Date;
use rayon::prelude::*;

use super::{Shared, Snapshot, guarded, survey::Job};
use crate::{
    formats,
    model::{Content, DocPath, Document, Hash, Version},
    search::Analysed,
    sources::{Reading, Step},
    store::{Catalog, Cause, Change},
};

#[derive(Default)]
pub(super) struct Compiled {
    pub changes: Vec<Change>,
    /// The new versions that the changes bring.
    pub documents: Vec<(DocPath, (Hash, Analysed))>,
    pub rest: Option<Reading>,
}

/// Gives nothing if the file went away after it was seen. It is then marked, to be looked for again.
pub(super) fn job(path: DocPath, job: Job, shared: &Shared, state: &Snapshot) -> Compiled {
    let (catalog, Some(source)) = (&state.catalog, state.source(path.source())) else { return Compiled::default() };
    if catalog.discretion.purged.covers_path(&path) {
        return Compiled::default();
    }
    let only = |change| Some(Step { changes: vec![change], rest: None });
    let read = || match job {
        Job::Read(sighting) => Reading::start(source, &sighting, catalog, &shared.commit_dates),
        Job::ReadOn(reading) => Some(reading.step(catalog)),
        Job::Delete => {
            let is_there = source.on_disk(&path).symlink_metadata().is_ok_and(|found| found.is_file());
            only(Change::Delete(path.clone(), if is_there { Cause::Ignored } else { Cause::Gone }))
        }
    };
    let skipped = |error: anyhow::Error| {
        only(Change::Skip { path: path.clone(), stamp: None, cause: Cause::Skipped, reason: error.to_string() })
    };
    let Some(Step { changes, rest }) = guarded(|| Ok(read())).unwrap_or_else(skipped) else {
        shared.mailbox.mark(source.on_disk(&path));
        return Compiled::default();
    };
    let new_version = |change: &Change| match change {
        Change::Put { path, text, modified, .. }
            if !catalog.version(path).is_some_and(|known| known.is_of(text.hash, *modified)) =>
        {
            let redacted = catalog.discretion.of(path).redacted(path, &text.content);
            Some((
                path.clone(),
                (text.hash, analyse(path, redacted.as_ref().unwrap_or(&text.content), *modified, catalog)),
            ))
        }
        _ => None,
    };
    let documents = if changes.len() > 2 {
        changes.par_iter().filter_map(new_version).collect()
    } else {
        changes.iter().filter_map(new_version).collect()
    };
    Compiled { changes, documents, rest }
}

/// Compiles a recorded version again.
pub(super) fn from_ledger(path: &DocPath, version: &Version, shared: &Shared, catalog: &Catalog) -> Result<Analysed> {
    Ok(analyse(path, &shared.ledger.content(catalog, path, version)?, version.modified, catalog))
}

fn analyse(path: &DocPath, content: &Content, modified: Date, catalog: &Catalog) -> Analysed {
    let parse = || {
        let mut document = formats::parse(path, content, modified);
        if document.metadata.projects.is_empty() {
            document.metadata.projects.extend(catalog.project(path).map(str::to_owned));
        }
        Ok(Analysed::new(document))
    };
    guarded(parse)
        .unwrap_or_else(|error| Analysed::new(Document { warnings: vec![error.to_string()], ..Document::default() }))
}
