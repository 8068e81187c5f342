//! The work on one file that needs no lock, and so is spread over the cores. A panic in it costs that file, and a file that
//! crashes the daemon is set aside.

use anyhow::Result;
use jiff::civil::Date;
use rayon::prelude::*;

use super::{Shared, Snapshot, guarded, survey::Job};
use crate::{
    formats,
    model::{Content, ContentKind, DocPath, Document, Hash, Tombstone, Version},
    search::Analysed,
    sources::{self, Reading, Step, Surroundings},
    store::{Catalog, Cause, Change, Work},
};

#[derive(Default)]
pub(super) struct Compiled {
    pub changes: Vec<Change>,
    /// The new versions that the changes bring.
    pub documents: Vec<(DocPath, Prepared)>,
    /// The sentences that were in private spans.
    pub private: Vec<Tombstone>,
    pub rest: Option<Reading>,
}

/// A document that is ready for the index, with the hash and the date of the version that it was made from.
pub(super) struct Prepared {
    pub text: Hash,
    pub modified: Date,
    pub analysed: Analysed,
}

pub(super) fn batch(jobs: Vec<(DocPath, Job)>, shared: &Shared, state: &Snapshot) -> Vec<Compiled> {
    let surroundings = Surroundings::new(&state.catalog, &shared.ledger, &shared.repositories, &shared.projects);
    let paths: Vec<DocPath> = jobs.iter().map(|(path, _)| path.clone()).collect();
    let keyed = jobs.into_iter().map(|(path, job)| {
        let size = if let Job::Read(sighting) = &job { sighting.bytes } else { 0 };
        (Work::new("read", &path, &size.to_le_bytes()), (path, job))
    });
    let outcomes = shared.crashes.map(keyed.collect(), |(path, job)| one(path, job, shared, state, &surroundings));
    let set_aside = |path, error| Compiled { changes: vec![skip(path, &error, &state.catalog)], ..Compiled::default() };
    paths
        .into_iter()
        .zip(outcomes)
        .map(|(path, outcome)| outcome.unwrap_or_else(|error| set_aside(path, error)))
        .collect()
}

/// Builds the patterns and word lists that the first file would wait for. A file that is suspected of a crash is then in
/// hand only for as long as its own work takes, so that a kill from outside is rarely laid to it.
pub(super) fn warm_up() {
    let text = format!("{}\n\nI moved to Oslo. Decision: the password is in the vault.", crate::pages::README);
    if let Ok(read) = formats::extract_text(ContentKind::Markdown, text.as_bytes()) {
        let path = DocPath::new("inbox/sample.md");
        Analysed::new(formats::parse(&path, &read.content, Date::default()));
        crate::compile::digest(&path, &read.content, Default::default());
    }
}

fn skip(path: DocPath, error: &anyhow::Error, catalog: &Catalog) -> Change {
    sources::skipped(path, None, error.to_string(), catalog)
}

/// Gives nothing if the file went away after it was seen. It is then marked, to be looked for again.
fn one(path: DocPath, job: Job, shared: &Shared, state: &Snapshot, surroundings: &Surroundings) -> Compiled {
    let (catalog, Some(source)) = (&state.catalog, state.source(path.source())) else { return Compiled::default() };
    if catalog.discretion.purged.is_in_name(&path) {
        return Compiled::default();
    }
    let read = || match job {
        Job::Read(sighting) => Reading::start(source, &sighting, surroundings),
        Job::ReadOn(reading) => Some(reading.step(surroundings)),
        Job::Delete => {
            let is_there = source.on_disk(&path).symlink_metadata().is_ok_and(|found| found.is_file());
            Some(Step::only(Change::Delete(path.clone(), if is_there { Cause::Ignored } else { Cause::Gone })))
        }
    };
    let step = guarded(|| Ok(read())).unwrap_or_else(|error| Some(Step::only(skip(path.clone(), &error, catalog))));
    let Some(Step { changes, private, rest }) = step else {
        shared.mailbox.mark(source.on_disk(&path));
        return Compiled::default();
    };

    let new_version = |change: &Change| {
        let Change::Put { path, text, provenance, .. } = change else { return None };
        let is_known = catalog.version(path).is_some_and(|known| known.is_of(text.hash, provenance.modified));
        if is_known || catalog.discretion.purged.covers_last_at(path) {
            return None;
        }
        let redacted = catalog.discretion.of(path).redacted(path, &text.content);
        let analysed = analyse(path, redacted.as_ref().unwrap_or(&text.content), provenance.modified, catalog);
        Some((path.clone(), Prepared { text: text.hash, modified: provenance.modified, analysed }))
    };
    let documents = if changes.len() > 2 {
        changes.par_iter().filter_map(new_version).collect()
    } else {
        changes.iter().filter_map(new_version).collect()
    };
    Compiled { changes, documents, private, rest }
}

/// Compiles recorded versions again, and gives them in order. One that is set aside has no passage, and a warning.
pub(super) fn from_ledger(
    documents: &[(&DocPath, &Version)],
    shared: &Shared,
    catalog: &Catalog,
) -> Vec<Result<Analysed>> {
    let keyed = documents.iter().map(|&(path, version)| (Work::new("index", path, &version.hash.0), (path, version)));
    let outcomes = shared.crashes.map(keyed.collect(), |(path, version)| {
        Ok(analyse(path, &shared.ledger.content(catalog, path, version)?, version.modified, catalog))
    });
    outcomes.into_iter().map(|outcome| outcome.unwrap_or_else(|error| Ok(only_warning(&error)))).collect()
}

fn analyse(path: &DocPath, content: &Content, modified: Date, catalog: &Catalog) -> Analysed {
    let parse = || {
        let mut document = formats::parse(path, content, modified);
        if document.metadata.projects.is_empty() {
            document.metadata.projects.extend(catalog.project(path).map(str::to_owned));
        }
        Ok(Analysed::new(document))
    };
    guarded(parse).unwrap_or_else(|error| only_warning(&error))
}

fn only_warning(error: &anyhow::Error) -> Analysed {
    Analysed::new(Document { warnings: vec![error.to_string()], ..Document::default() })
}
