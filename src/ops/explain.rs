//! Says what became of one file or folder.

use std::{fmt, fs};

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use super::{
    UserPath, below_root,
    operation::{Operation, WaitsFor},
    status,
};
use crate::{
    engine::{Engine, Ingest, PageCache, Snapshot},
    error::Error,
    model::{DocPath, FileRecord, FileState, Source, Voice},
    sources::Scanner,
    store::{Catalog, LedgerReader},
};

#[derive(Serialize, Deserialize)]
pub(crate) struct Explain {
    pub path: UserPath,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Explained {
    /// `None` if nothing is known of it, because its folder can't be read.
    pub fate: Option<Fate>,
    /// Why its folder can't be read, if that is so.
    pub offline: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Fate {
    Compiled(CompiledFile),
    SharedBy {
        device: String,
    },
    Forgotten,
    Skipped {
        reason: String,
    },
    /// A scan does not take it for a document.
    PassedOver {
        reason: String,
    },
    Folder {
        files: usize,
    },
    Waiting,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct CompiledFile {
    /// Where the mount shows it. That is a folder if the file holds several documents.
    pub mount_path: String,
    pub holds: Holds,
    pub passages: usize,
    pub voice: Option<Voice>,
    pub warnings: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Holds {
    OneDocument { versions: usize },
    Documents(usize),
}

impl Operation for Explain {
    type Reply = Explained;

    const WAITS_FOR: WaitsFor = WaitsFor::Files;

    fn perform(self, Engine { store, snapshots, pages, ingest, .. }: &Engine) -> Result<Explained> {
        let snapshot = snapshots.latest();
        let only = |fate| Ok(Explained { fate: Some(fate), offline: None });
        let Some(path) = self.path.document(&snapshot) else {
            if below_root(&self.path.in_tree).is_ok_and(|path| path.starts_with("scratch")) {
                return only(Fate::PassedOver { reason: "scratch/ is never compiled".into() });
            }
            bail!(in_no_source(self.path.in_tree.display()));
        };
        if path.is_remote() && snapshot.catalog.version(&path).is_some() {
            return only(Fate::SharedBy { device: path.source().into() });
        }
        let source = snapshot.source(path.source()).ok_or_else(|| in_no_source(&path))?;
        let offline = snapshot.offline.iter().find(|(folder, _)| path.is_within(folder)).map(|(_, why)| why.clone());

        let fate = match snapshot.catalog.file(&path) {
            _ if is_forgotten(&path, &snapshot.catalog) => Some(Fate::Forgotten),
            Some(FileRecord { state: FileState::Skipped { reason }, .. }) => {
                Some(Fate::Skipped { reason: reason.clone() })
            }
            Some(record) => Some(Fate::Compiled(compiled_file(&path, record, &snapshot, &store.ledger, pages)?)),
            None if offline.is_some() => None,
            None => Some(fate_of_unrecorded(&path, source, &snapshot.catalog, ingest)?),
        };
        Ok(Explained { fate, offline })
    }
}

fn in_no_source(path: impl fmt::Display) -> Error {
    Error::invalid(format!("no source holds {path}"), "`skc sources` lists what is followed")
}

fn is_forgotten(path: &DocPath, catalog: &Catalog) -> bool {
    match catalog.file(path) {
        Some(record) if record.recorded().is_some() => record.is_forgotten,
        _ => catalog.visibility.of(path).covers_last_at(path),
    }
}

fn compiled_file(
    path: &DocPath,
    record: &FileRecord,
    snapshot: &Snapshot,
    ledger: &LedgerReader,
    pages: &PageCache,
) -> Result<CompiledFile> {
    let catalog = &snapshot.catalog;
    let entries: Vec<_> = catalog
        .documents_of(path)
        .filter_map(|document| snapshot.index.entry(catalog.version(document)?.event))
        .collect();
    let (mount_path, holds) = if record.version().is_some() && entries.len() <= 1 {
        (catalog.mount_path(path), Holds::OneDocument { versions: ledger.count_versions(path)? as usize })
    } else {
        (catalog.mount_path(&path.members()), Holds::Documents(entries.len()))
    };
    Ok(CompiledFile {
        mount_path,
        holds,
        passages: entries.iter().map(|entry| entry.passage_count()).sum(),
        voice: pages.knowledge().knowledge.digest(path).map(|digest| digest.voice),
        warnings: status::warnings(snapshot, record).cloned().collect(),
    })
}

fn fate_of_unrecorded(path: &DocPath, source: &Source, catalog: &Catalog, ingest: &Ingest) -> Result<Fate> {
    if let Some(reason) = Scanner::new(source, &ingest.own_folders).explain(path) {
        return Ok(Fate::PassedOver { reason });
    }
    let on_disk = fs::symlink_metadata(source.on_disk(path)).map_err(|_| in_no_source(path))?;
    Ok(if on_disk.is_dir() { Fate::Folder { files: catalog.within(path).count() } } else { Fate::Waiting })
}
