//! Says what state the store is in, and what became of one file.

use std::{fs, path::Path};

use anyhow::{Result, bail};

use super::{EmbedderState, Engine, Snapshot};
use crate::{
    model::{Advice, DocPath, FileRecord, FileState, Problem, Progress, Severity, SourceStatus, Status, Voice},
    pages::count,
    sources::Scanner,
    store::KEPT,
};

impl Engine {
    pub fn progress(&self) -> Progress {
        // Work moves from the mailbox to the snapshot, so looking in this order can't miss any.
        // git's answer marks its folder, and reading that may ask git again, so it is counted before and after.
        let asking_git = self.shared.repositories.pending().len();
        let marked = self.shared.mailbox.pending() + asking_git;
        let embedder_starting = self.shared.lanes.is_starting();
        let snapshot = self.snapshot();
        let marked = marked.max(self.shared.repositories.pending().len());
        let embedder = snapshot.meaning().map(|meaning| &meaning.embedder);
        // Work goes both ways between the compiler and the models, so the compiler is asked before and after.
        let compiling = self.shared.pace.pending();
        let models_pending = self.shared.naming.chores.pending() + self.shared.asserting.chores.pending();
        let unwatched = snapshot.unwatched.iter().map(|(name, why)| {
            format!("{name} can't be watched ({why}), so it is scanned every ten seconds. Raise fs.inotify.max_user_watches.")
        });
        Progress {
            passages: snapshot.index.passage_count(),
            pending: marked + snapshot.backlog.max(compiling).max(self.shared.pace.pending()),
            models_pending,
            keywords_pending: marked + snapshot.backlog,
            vectors_pending: embedder.map_or(0, |_| snapshot.index.vectors_missing()),
            embedder: embedder.map(|embedder| embedder.name.clone()),
            embedder_starting,
            failure: snapshot.failure.clone(),
            notes: notes(&snapshot)
                .into_iter()
                .chain(unwatched)
                .chain(purge_notes(&snapshot))
                .chain(self.shared.model_notes())
                .collect(),
        }
    }

    pub fn status(&self) -> Status {
        let (progress, snapshot) = (self.progress(), self.snapshot());
        let mut status =
            Status { pid: std::process::id(), store: self.layout().root().to_owned(), progress, ..Status::default() };
        status.models = self.describe_models();
        status.progress.notes.extend(self.language_note(&snapshot.index));
        let mut report = |state, path: &DocPath, reason| {
            status.problems.push(Problem { state, origin: snapshot.origin(path), reason })
        };
        for (path, why) in &snapshot.offline {
            report(Severity::Offline, path, format!("offline, and what was known of it is kept: {why}"));
        }
        for (folder, why) in self.shared.repositories.failures() {
            if let Some(path) = self
                .locate(&folder)
                .or_else(|| snapshot.sources().find(|source| source.root == folder).map(|source| source.name.root()))
            {
                report(
                    Severity::Warning,
                    &path,
                    format!("{why}; until it says who wrote them, its files are not taken for yours"),
                );
            }
        }
        for link in self.queued_links() {
            report(
                Severity::Warning,
                &DocPath::new(&link.origin),
                format!("the link {} is queued, and is not fetched until `skc crawl approve`", link.url),
            );
        }
        for source in snapshot.listed_sources() {
            let (mut documents, mut skipped, mut stale) =
                (0, 0, snapshot.waiting.get(&source.name).copied().unwrap_or_default());
            for (path, record) in snapshot.catalog.within(&source.name.root()) {
                if let FileState::Skipped { reason } = &record.state {
                    skipped += 1;
                    report(Severity::Skipped, path, reason.clone());
                } else if record.is_forgotten {
                    // It is counted, and its name is not shown.
                    skipped += usize::from(!path.is_member());
                } else {
                    // Files are counted, however many documents each holds.
                    documents += usize::from(!path.is_member() && !path.is_history());
                    stale += usize::from(warnings(&snapshot, record).any(|warning| warning.ends_with(KEPT)));
                    warnings(&snapshot, record).for_each(|warning| report(Severity::Warning, path, warning.clone()));
                }
            }
            let offline = snapshot.offline.get(&source.name.root()).cloned();
            status.sources.push(SourceStatus {
                name: source.name.clone(),
                path: source.url.as_ref().map_or_else(|| source.location(), Into::into),
                url: source.url.clone(),
                foreign: source.is_reference,
                own: source.is_own,
                shared: snapshot.catalog.discretion.sharing.get(&source.name).copied(),
                stale,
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
        let failures = self.shared.pace.failures().into_iter();
        status.problems.extend(failures.map(|(origin, reason)| Problem { state: Severity::Warning, origin, reason }));
        status.devices = snapshot
            .catalog
            .devices()
            .map(|device| (device.to_string(), snapshot.catalog.within(&device).count()))
            .collect();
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
        if path.is_remote() && snapshot.catalog.version(path).is_some() {
            return Ok(format!("shared by the device {}", path.source()));
        }
        let source = snapshot.source(path.source()).ok_or_else(unknown)?;
        let offline = snapshot
            .offline
            .iter()
            .find(|(folder, _)| path.is_within(folder))
            .map(|(_, why)| format!("offline: {why}"));
        let is_forgotten = match snapshot.catalog.file(path) {
            Some(record) if record.recorded().is_some() => record.is_forgotten,
            _ => snapshot.catalog.discretion.of(path).covers_last_at(path),
        };
        let state = match snapshot.catalog.file(path) {
            _ if is_forgotten => {
                "forgotten: `skc forget --undo` with its path, or with an id from `skc forget --list`, reads it again"
                    .into()
            }
            Some(FileRecord { state: FileState::Skipped { reason }, .. }) => format!("skipped: {reason}"),
            Some(record) => {
                let catalog = &snapshot.catalog;
                let entries: Vec<_> = catalog
                    .documents_of(path)
                    .filter_map(|document| snapshot.index.entry(catalog.version(document)?.event))
                    .collect();
                let passages = count(entries.iter().map(|entry| entry.passage_count()).sum(), "passage");
                let state = match (record.version(), entries.len()) {
                    (Some(_), 0 | 1) => format!(
                        "compiled as {}: {passages}, {} on record",
                        catalog.shown_path(path),
                        count(self.ledger().versions(path)? as usize, "version")
                    ),
                    (_, documents) => format!(
                        "compiled into {}/: {}, {passages}",
                        catalog.shown_path(&path.members()),
                        count(documents, "document")
                    ),
                };
                let edition = self.edition();
                let voice =
                    edition.knowledge.digest(path).map(|digest| digest.voice).filter(|voice| *voice != Voice::User);
                let state =
                    voice.iter().fold(state, |state, voice| format!("{state}; its voice is `{}`", voice.as_str()));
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
        FileState::Unpacked { warning } => (warning.as_ref(), None),
        FileState::Skipped { .. } => (None, None),
    };
    from_reading.into_iter().chain(entry.into_iter().flat_map(|entry| &entry.warnings))
}

/// The purges whose bytes are still in the store.
pub(super) fn purge_notes(snapshot: &Snapshot) -> Vec<String> {
    let unfinished =
        snapshot.purge_failure.iter().map(|why| format!("A purge is unfinished, and skc keeps trying: {why}."));
    let waiting = snapshot.catalog.waiting_purges().into_iter().map(|id| {
        format!("A purge is waiting: another device has purged something or made it private, which is hidden here. `skc forget --purge {id}` removes its bytes.")
    });
    unfinished.chain(waiting).collect()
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
