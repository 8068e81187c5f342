//! Reads files and analyses them for the index. This needs no lock, so it is spread over the cores.
//!
//! A panic here costs one file, and a file that crashes the daemon is set aside.

use std::collections::HashMap;

use anyhow::Result;
use jiff::civil::Date;
use rayon::prelude::*;

use super::{Ingest, file_jobs::Job};
use crate::{
    engine::{panics::catch_panic, snapshot::Snapshot},
    extract::{self, DocumentContext},
    formats,
    model::{Content, ContentKind, DocPath, Document, Hash, Source, Tombstone, Version},
    pages,
    search::AnalysedDocument,
    sources::{self, FileReader, ReadContext, Step},
    store::{Catalog, Cause, Change, Store, WorkId},
};

/// What came of one job.
#[derive(Default)]
pub(super) struct FileOutcome {
    pub changes: Vec<Change>,
    /// The new versions that the changes bring, ready for the index.
    pub analyses: Vec<(DocPath, Analysis)>,
    /// The sentences that were in private spans.
    pub private: Vec<Tombstone>,
    /// Set if there is more of the file to read.
    pub rest: Option<FileReader>,
}

pub(super) type Analyses = HashMap<DocPath, Analysis>;

/// A document that is ready for the index, with the hash and the date of the version that it was made from.
pub(super) struct Analysis {
    pub text: Hash,
    pub modified: Date,
    pub analysed: AnalysedDocument,
}

/// Gives the outcomes in the order of the jobs.
pub(super) fn read(jobs: Vec<(DocPath, Job)>, store: &Store, ingest: &Ingest, state: &Snapshot) -> Vec<FileOutcome> {
    let converters = ingest.converters();
    let context = ReadContext::new(&state.catalog, &store.ledger, &converters, &ingest.repositories, &store.projects);
    let paths: Vec<DocPath> = jobs.iter().map(|(path, _)| path.clone()).collect();
    let with_id = |(path, job): (DocPath, Job)| {
        let size = if let Job::Read(file) = &job { file.bytes } else { 0 };
        (WorkId::new("read", &path, &size.to_le_bytes()), (path, job))
    };
    let jobs = jobs.into_iter().map(with_id).collect();
    let outcomes = store.crashes.map(jobs, |(path, job)| do_job(&path, job, ingest, state, &context));

    let or_set_aside = |(path, outcome): (DocPath, Result<FileOutcome>)| {
        outcome.unwrap_or_else(|error| FileOutcome {
            changes: vec![skip(path, &error, &state.catalog)],
            ..FileOutcome::default()
        })
    };
    paths.into_iter().zip(outcomes).map(or_set_aside).collect()
}

fn do_job(path: &DocPath, job: Job, ingest: &Ingest, state: &Snapshot, context: &ReadContext) -> FileOutcome {
    let catalog = &state.catalog;
    let Some(source) = state.source(path.source()) else { return FileOutcome::default() };
    if catalog.visibility.purged.is_in_name(path) {
        return FileOutcome::default();
    }
    let step = match catch_panic(|| Ok(take_step(source, path, job, context))) {
        Ok(Some(step)) => step,
        // The file went away after it was seen. Another scan will say whether it is deleted or offline.
        Ok(None) => {
            ingest.rescan(source.on_disk(path));
            return FileOutcome::default();
        }
        Err(error) => Step::only(skip(path.clone(), &error, catalog)),
    };

    let Step { changes, private, rest } = step;
    let analyse = |change| analyse_new_version(change, catalog);
    // Waking the pool takes longer than one note does.
    let analyses = if changes.len() > 2 {
        changes.par_iter().filter_map(analyse).collect()
    } else {
        changes.iter().filter_map(analyse).collect()
    };
    FileOutcome { changes, analyses, private, rest }
}

fn take_step(source: &Source, path: &DocPath, job: Job, context: &ReadContext) -> Option<Step> {
    match job {
        Job::Read(file) => FileReader::start(source, &file, context),
        Job::ReadOn(reader) => Some(reader.step(context)),
        Job::Delete => {
            let is_still_there = source.on_disk(path).symlink_metadata().is_ok_and(|found| found.is_file());
            let cause = if is_still_there { Cause::Ignored } else { Cause::Gone };
            Some(Step::only(Change::Delete(path.clone(), cause)))
        }
    }
}

fn skip(path: DocPath, error: &anyhow::Error, catalog: &Catalog) -> Change {
    sources::skipped(path, None, error.to_string(), catalog)
}

/// `None` unless the change brings a version that the index will need.
fn analyse_new_version(change: &Change, catalog: &Catalog) -> Option<(DocPath, Analysis)> {
    let Change::Put { path, text, provenance, .. } = change else { return None };
    let modified = provenance.modified;
    let is_known = catalog.version(path).is_some_and(|known| known.is_of(text.hash, modified));
    if is_known || catalog.visibility.purged.covers_last_at(path) {
        return None;
    }
    let redacted = catalog.visibility.of(path).redacted(path, &text.content);
    let analysed = analyse(path, redacted.as_ref().unwrap_or(&text.content), modified, catalog);
    Some((path.clone(), Analysis { text: text.hash, modified, analysed }))
}

/// Analyses versions from the ledger, and gives them in order. One that is set aside has a warning and no passage.
pub(super) fn analyse_recorded(
    documents: &[(&DocPath, &Version)],
    store: &Store,
    catalog: &Catalog,
) -> Vec<Result<AnalysedDocument>> {
    let jobs = documents.iter().map(|&(path, version)| (WorkId::new("index", path, &version.hash.0), (path, version)));
    let outcomes = store.crashes.map(jobs.collect(), |(path, version)| {
        let content = store.ledger.content(catalog, path, version)?;
        Ok(analyse(path, &content, version.modified, catalog))
    });
    outcomes.into_iter().map(|outcome| outcome.unwrap_or_else(|error| Ok(only_a_warning(&error)))).collect()
}

fn analyse(path: &DocPath, content: &Content, modified: Date, catalog: &Catalog) -> AnalysedDocument {
    let parse = || {
        let mut document = formats::parse(path, content, modified);
        catalog.complete(path, &mut document.metadata);
        Ok(AnalysedDocument::new(document))
    };
    catch_panic(parse).unwrap_or_else(|error| only_a_warning(&error))
}

fn only_a_warning(error: &anyhow::Error) -> AnalysedDocument {
    AnalysedDocument::new(Document { warnings: vec![error.to_string()], ..Document::default() })
}

/// Builds the patterns and word lists that the first file would otherwise wait for. A file that is suspected of a crash is
/// then in hand only for as long as its own work takes, so it is rarely blamed for a kill from outside.
pub(super) fn warm_up() {
    let text = format!("{}\n\nI moved to Oslo. Decision: the password is in the vault.", pages::README);
    if let Ok(read) = formats::extract_text(ContentKind::Markdown, text.as_bytes()) {
        let path = DocPath::new("inbox/sample.md");
        AnalysedDocument::new(formats::parse(&path, &read.content, Date::default()));
        extract::digest(&path, &read.content, DocumentContext::default());
    }
}
