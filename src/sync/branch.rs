//! Reads and updates one device's branch.
//!
//! Its documents are in shards, so that a change to one note reads and writes one small Automerge document.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use automerge::{AutoCommit, ROOT, ReadDoc, transaction::Transactable};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::repository::{Commit, Repository};
use crate::model::{EventId, Hash};

pub(crate) const SHARDS: usize = 64;
/// The version of a branch's layout. A branch with a later version is refused.
const FORMAT: u32 = 1;
const MANIFEST: &str = "device.json";
const DECISIONS: &str = "decisions.automerge";
/// A shard that has this many files starts afresh, without its history.
const MAX_SHARD_FILES: usize = 50;
const MAX_NAME_CHARS: usize = 40;

/// The JSON of each document of a shard, by the document's path.
type Documents = BTreeMap<String, String>;

/// The tip of a device's branch. The default is a branch that has no commit yet.
#[derive(Default)]
pub(crate) struct Branch {
    pub manifest: Manifest,
    /// The device's saved replica of all decisions.
    pub decisions: Vec<u8>,
    /// The id of each file's git object, by the file's path.
    files: BTreeMap<String, String>,
}

/// What a device says about itself in `device.json`.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Manifest {
    pub name: String,
    /// The device's last event, which tells a newer state from an older one whatever the clocks say.
    pub written: EventId,
    /// The device's last purge. A new one makes every shard start afresh.
    pub purged: EventId,
    /// A digest of each shard that has anything.
    pub shards: BTreeMap<usize, String>,
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    format: u32,
    device: T,
}

impl Branch {
    pub(crate) fn open(repository: &Repository, tip: &str) -> Result<Self> {
        let files = repository.files(tip)?;
        let object_of = |name: &str| files.get(name).with_context(|| format!("it has no {name}"));
        let mut contents = repository.read(&[object_of(MANIFEST)?, object_of(DECISIONS)?])?;

        // The version is checked before the manifest is parsed, since a later one may have other fields.
        let Versioned { format, device } = serde_json::from_slice::<Versioned<Value>>(&contents[0])?;
        ensure!(format <= FORMAT, "it has format {format}, and this skc reads up to {FORMAT}: upgrade skc");
        Ok(Self { manifest: serde_json::from_value(device)?, decisions: contents.remove(1), files })
    }

    pub(crate) fn documents(&self, repository: &Repository, shard: usize) -> Result<Documents> {
        documents_in(&self.load_shard(repository, shard)?)
    }

    /// Returns the changes to files that make a shard hold `documents`, and the documents that it held before.
    ///
    /// Usually that is one more file. The shard is written anew, without its history, if `afresh` is set, or if it
    /// can't be read, has too many files or is to be empty.
    pub(crate) fn update(
        &self,
        repository: &Repository,
        shard: usize,
        documents: &Documents,
        afresh: bool,
    ) -> Result<(Commit, Documents)> {
        let loaded = self.load_shard(repository, shard).ok();
        let before = match &loaded {
            Some(loaded) => documents_in(loaded)?,
            None => Documents::new(),
        };
        let file_count = self.objects_of(shard).count();
        let keeps_history = !afresh && file_count < MAX_SHARD_FILES && !documents.is_empty();

        let folder = shard_folder(shard);
        let mut commit = Commit::default();
        let (changes, file_number) = match loaded {
            Some(loaded) if keeps_history => (encode_changes(loaded, &before, documents)?, file_count),
            _ => {
                commit.removed.push(folder.clone());
                (encode_changes(AutoCommit::new(), &Documents::new(), documents)?, 0)
            }
        };
        if !changes.is_empty() {
            commit.written.push((format!("{folder}/{file_number:06}.automerge"), changes));
        }
        Ok((commit, before))
    }

    /// Returns the path and the content of the two files that every commit has.
    pub(crate) fn head(manifest: &Manifest, decisions: Vec<u8>) -> Result<[(String, Vec<u8>); 2]> {
        let manifest = serde_json::to_vec_pretty(&Versioned { format: FORMAT, device: manifest })?;
        Ok([(MANIFEST.into(), manifest), (DECISIONS.into(), decisions)])
    }

    /// Iterates over the git objects of a shard's files, oldest first.
    fn objects_of(&self, shard: usize) -> impl Iterator<Item = &String> {
        let folder = shard_folder(shard);
        // `0` is the character after `/`, so this range has exactly the paths within the folder.
        self.files.range(format!("{folder}/")..format!("{folder}0")).map(|(_, object)| object)
    }

    fn load_shard(&self, repository: &Repository, shard: usize) -> Result<AutoCommit> {
        let objects: Vec<&String> = self.objects_of(shard).collect();
        let changes = repository.read(&objects)?.concat();
        Ok(AutoCommit::load(&changes)?)
    }
}

/// Returns the number of the shard that holds the document at `path`.
pub fn shard_of(path: &str) -> usize {
    usize::from(Hash::of(path).0[0]) % SHARDS
}

fn shard_folder(shard: usize) -> String {
    format!("facts/{shard:02}")
}

fn documents_in(shard: &AutoCommit) -> Result<Documents> {
    let mut documents = Documents::new();
    for path in shard.keys(ROOT) {
        let json = shard.get(ROOT, &path)?.and_then(|(value, _)| value.into_string().ok());
        documents.insert(path, json.context("a document is not text")?);
    }
    Ok(documents)
}

/// Returns the Automerge changes that take `shard`, which holds `before`, to `after`.
fn encode_changes(mut shard: AutoCommit, before: &Documents, after: &Documents) -> Result<Vec<u8>> {
    let heads = shard.get_heads();
    for path in before.keys() {
        if !after.contains_key(path) {
            shard.delete(ROOT, path)?;
        }
    }
    for (path, json) in after {
        if before.get(path) != Some(json) {
            shard.put(ROOT, path, json)?;
        }
    }
    Ok(shard.save_after(&heads))
}

/// Reduces a device's name to what is safe in a path and on a terminal.
pub(crate) fn plain_name(name: &str) -> String {
    let plain: String =
        name.chars().filter(|c| c.is_alphanumeric() || "-_".contains(*c)).take(MAX_NAME_CHARS).collect();
    if plain.is_empty() { "device".into() } else { plain }
}
