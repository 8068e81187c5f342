//! One device's branch. Its documents are in shards, so that a change to one note reads and writes one small document.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use automerge::{AutoCommit, ROOT, ReadDoc, transaction::Transactable};
use serde::{Deserialize, Serialize};

use super::{Commit, Repository};
use crate::model::{EventId, Hash};

pub(crate) const SHARDS: usize = 64;
const FORMAT: u32 = 1;
const MANIFEST: &str = "device.json";
const DECISIONS: &str = "decisions.automerge";
/// A shard with more files than this starts afresh, without its history.
const MOST_FILES: usize = 50;

pub fn shard_of(path: &str) -> usize {
    usize::from(Hash::of(path).0[0]) % SHARDS
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Manifest {
    pub name: String,
    /// The device's last event, which tells a newer state from an older one whatever the clocks say.
    pub written: EventId,
    /// Its last purge. A new one makes every shard start afresh.
    pub purged: EventId,
    /// A digest of each shard that has anything.
    pub shards: BTreeMap<usize, String>,
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    format: u32,
    device: T,
}

#[derive(Default)]
pub(crate) struct Branch {
    pub manifest: Manifest,
    pub decisions: Vec<u8>,
    files: BTreeMap<String, String>,
}

impl Branch {
    pub(crate) fn open(repository: &Repository, tip: &str) -> Result<Self> {
        let files = repository.files(tip)?;
        let wanted =
            [MANIFEST, DECISIONS].iter().map(|name| files.get(*name).with_context(|| format!("it has no {name}")));
        let mut read = repository.read(&wanted.collect::<Result<Vec<_>>>()?)?;
        let Versioned { format, device } = serde_json::from_slice::<Versioned<serde_json::Value>>(&read[0])?;
        ensure!(format <= FORMAT, "it has format {format}, and this skc reads up to {FORMAT}: upgrade skc");
        Ok(Self { manifest: serde_json::from_value(device)?, decisions: read.remove(1), files })
    }

    /// The JSON of each document of a shard, by its path.
    pub(crate) fn documents(&self, repository: &Repository, shard: usize) -> Result<BTreeMap<String, String>> {
        entries(&self.load(repository, shard)?)
    }

    /// Gives the files that make a shard hold `documents`, and what it held before.
    pub(crate) fn update(
        &self,
        repository: &Repository,
        shard: usize,
        documents: &BTreeMap<String, String>,
        afresh: bool,
    ) -> Result<(Commit, BTreeMap<String, String>)> {
        let (loaded, files) = (self.load(repository, shard).ok(), self.files_of(shard).count());
        let before = loaded.as_ref().map(entries).transpose()?.unwrap_or_default();
        let (mut commit, nothing) = (Commit::default(), BTreeMap::new());
        let (mut shared, known, number) =
            match loaded.filter(|_| !afresh && files < MOST_FILES && !documents.is_empty()) {
                Some(loaded) => (loaded, &before, files),
                None => {
                    commit.removed.push(format!("facts/{shard:02}"));
                    (AutoCommit::new(), &nothing, 0)
                }
            };
        let heads = shared.get_heads();
        known.keys().filter(|path| !documents.contains_key(*path)).try_for_each(|path| shared.delete(ROOT, path))?;
        documents
            .iter()
            .filter(|(path, json)| known.get(*path) != Some(json))
            .try_for_each(|(path, json)| shared.put(ROOT, path, json))?;
        let changes = shared.save_after(&heads);
        commit
            .written
            .extend((!changes.is_empty()).then(|| (format!("facts/{shard:02}/{number:06}.automerge"), changes)));
        Ok((commit, before))
    }

    /// The files that every commit has.
    pub(crate) fn head(manifest: &Manifest, decisions: Vec<u8>) -> Result<[(String, Vec<u8>); 2]> {
        Ok([
            (MANIFEST.into(), serde_json::to_vec_pretty(&Versioned { format: FORMAT, device: manifest })?),
            (DECISIONS.into(), decisions),
        ])
    }

    fn files_of(&self, shard: usize) -> impl Iterator<Item = &String> {
        self.files.range(format!("facts/{shard:02}/")..format!("facts/{shard:02}0")).map(|(_, object)| object)
    }

    fn load(&self, repository: &Repository, shard: usize) -> Result<AutoCommit> {
        Ok(AutoCommit::load(&repository.read(&self.files_of(shard).collect::<Vec<_>>())?.concat())?)
    }
}

fn entries(shard: &AutoCommit) -> Result<BTreeMap<String, String>> {
    let entry = |path: String| {
        let json = shard
            .get(ROOT, &path)?
            .and_then(|(value, _)| value.into_string().ok())
            .context("a document is not text")?;
        Ok((path, json))
    };
    shard.keys(ROOT).map(entry).collect()
}

/// A device's name as it can stand in a path and on a terminal.
pub(crate) fn plain_name(name: &str) -> String {
    let plain: String = name.chars().filter(|c| c.is_alphanumeric() || "-_".contains(*c)).take(40).collect();
    if plain.is_empty() { "device".into() } else { plain }
}
