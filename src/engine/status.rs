//! Says what state the store is in, and what became of one file.

use std::{fs, path::Path};

use anyhow::{Result, bail};

use super::{EmbedderState, Engine, Snapshot};
use crate::{
    model::{Advice, DocPath, FileRecord, FileState, Problem, Progress, Severity, SourceStatus, Status},
    pages::count,
    sources::Scanner,
};

impl Engine {
    pub fn progress(&self) -> Progress {
        // Work moves from the mailbox to the snapshot, so looking in this order can't miss any.
        let (marked, embedder_starting) = (self.shared.mailbox.pending(), self.shared.lanes.is_starting());
        let snapshot = self.snapshot();
        let embedder = snapshot.meaning().map(|meaning| &meaning.embedder);
        let unwatched = snapshot.unwatched.iter().map(|(name, why)| {
            format!("{name} can't be watched ({why}), so it is scanned every ten seconds. Raise fs.inotify.max_user_watches.")
        });
        Progress {
            passages: snapshot.index.passage_count(),
            pending: marked + snapshot.backlog.max(self.shared.pace.pending()),
            keywords_pending: marked + snapshot.backlog,
            vectors_pending: embedder.map_or(0, |_| snapshot.index.vectors_missing()),
            embedder: embedder.map(|embedder| embedder.name.clone()),
            embedder_starting,
            failure: snapshot.failure.clone(),
            notes: notes(&snapshot).into_iter().chain(unwatched).collect(),
        }
    }

    pub fn status(&self) -> Status {
        let (progress, snapshot) = (self.progress(), self.snapshot());
        let mut status =
            Status { pid: std::process::id(), store: self.layout().root().to_owned(), progress, ..Status::default() };
        let mut report = |state, path: &DocPath, reason| {
            status.problems.push(Problem { state, origin: snapshot.origin(path), reason })
        };
        for (path, why) in &snapshot.offline {
            report(Severity::Offline, path, format!("offline, and what was known of it is kept: {why}"));
        }
        for source in snapshot.sources() {
            let (mut documents, mut skipped) = (0, 0);
            for (path, record) in snapshot.catalog.within(&source.name.root()) {
                if let FileState::Skipped { reason } = &record.state {
                    skipped += 1;
                    report(Severity::Skipped, path, reason.clone());
                } else {
                    documents += 1;
                    warnings(&snapshot, record).for_each(|warning| report(Severity::Warning, path, warning.clone()));
                }
            }
            let offline = snapshot.offline.get(&source.name.root()).cloned();
            status.sources.push(SourceStatus {
                name: source.name.clone(),
                path: source.location(),
                offline,
                documents,
                skipped,
            });
            status.documents += documents;
            status.skipped += skipped;
        }
        for entity in self.edition().knowledge.entities() {
            status.entities += 1;
            status.facts += entity.facts.len();
            status.conflicts += entity.conflicts.len();
        }
        status.files = status.documents + status.skipped;
        status.problems.sort();
        status
    }

    /// The identity of what is at `on_disk`, if a source holds it.
    pub fn locate(&self, on_disk: &Path) -> Option<DocPath> {
        self.snapshot().sources().filter(|source| on_disk.starts_with(source.location())).find_map(|source| {
            let relative = on_disk.strip_prefix(&source.root).ok()?;
            Some(relative.iter().fold(source.name.root(), |path, name| path.join(&name.to_string_lossy())))
        })
    }

    /// What became of a file or folder, in a sentence.
    pub fn explain(&self, path: &DocPath) -> Result<String> {
        let snapshot = self.snapshot();
        let unknown = || Advice::new(format!("no source holds {path}"), "`skc sources` lists what is followed");
        let source = snapshot.source(path.source()).ok_or_else(unknown)?;
        let offline = snapshot
            .offline
            .iter()
            .find(|(folder, _)| path.is_within(folder))
            .map(|(_, why)| format!("offline: {why}"));
        let state = match snapshot.catalog.file(path) {
            Some(FileRecord { state: FileState::Skipped { reason }, .. }) => format!("skipped: {reason}"),
            Some(record) => {
                let passages = record
                    .version()
                    .and_then(|version| snapshot.index.entry(version.event))
                    .map_or(0, |entry| entry.passage_count());
                let (shown, versions) = (snapshot.catalog.shown_path(path), self.ledger().versions(path)? as usize);
                let state = format!(
                    "compiled as {shown}: {}, {} on record",
                    count(passages, "passage"),
                    count(versions, "version")
                );
                warnings(&snapshot, record).fold(state, |state, warning| format!("{state}; warning: {warning}"))
            }
            None if offline.is_some() => return Ok(offline.unwrap_or_default()),
            None => match Scanner::new(source, self.fence()).explain(path) {
                Some(reason) => format!("passed over: {reason}"),
                None => match fs::symlink_metadata(source.on_disk(path)) {
                    Ok(found) if found.is_dir() => {
                        format!("a folder with {}", count(snapshot.catalog.within(path).count(), "file"))
                    }
                    Ok(_) => "waiting to be read".into(),
                    Err(_) => bail!(unknown()),
                },
            },
        };
        Ok([state].into_iter().chain(offline).collect::<Vec<_>>().join("; "))
    }
}

/// Those from reading the file, then those from parsing it.
fn warnings<'a>(snapshot: &'a Snapshot, record: &'a FileRecord) -> impl Iterator<Item = &'a String> {
    let (from_reading, entry) = match &record.state {
        FileState::Compiled { version, warning } => (warning.as_ref(), snapshot.index.entry(version.event)),
        FileState::Skipped { .. } => (None, None),
    };
    from_reading.into_iter().chain(entry.into_iter().flat_map(|entry| &entry.warnings))
}

/// What keeps answers from being complete, other than work in hand.
pub(super) fn notes(snapshot: &Snapshot) -> Vec<String> {
    let embedder = match &snapshot.embedder {
        EmbedderState::On(_) => None,
        EmbedderState::Loading => Some("loading".to_owned()),
        EmbedderState::Downloading => Some("being downloaded".to_owned()),
        EmbedderState::Off(why) => Some(format!("off: {why}")),
    };
    let failure = snapshot
        .failure
        .as_ref()
        .map(|why| format!("Nothing new can be compiled: {why}. Your files are safe, and skc keeps trying."));
    failure
        .into_iter()
        .chain(embedder.map(|state| format!("Search is by keywords only. The embedder is {state}.")))
        .collect()
}
