//! Takes in what other devices have shared.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context as _, Result};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::report::SyncReport;
use crate::{
    engine::{Compiler, Ingest, Snapshots, catch_panic},
    formats,
    model::{Authorship, DocPath, Hash, Stamp},
    ops::common::recording,
    store::{Catalog, Cause, Change, FileNote, LedgerReader, Peer, PreparedText, Provenance},
    sync::{self, Branch, Manifest, Repository, SHARDS},
};

pub(super) struct Inbound<'a> {
    pub repository: &'a Repository,
    pub remote: Hash,
    pub ledger: &'a LedgerReader,
    pub snapshots: &'a Snapshots,
    pub ingest: &'a Ingest,
    pub compiler: &'a Compiler,
}

/// How much of another device has been taken in, and from which remotes. The ledger keeps it as JSON.
#[derive(Default, Serialize, Deserialize)]
struct Seen {
    manifest: Manifest,
    remotes: Vec<Hash>,
}

impl Inbound<'_> {
    /// `tips` are the last commits of the other devices, by id. It gives the decisions of each device that could be read.
    pub(crate) fn take_in(
        &self,
        tips: &BTreeMap<String, String>,
        report: &mut SyncReport,
    ) -> Result<Vec<(String, Vec<u8>)>> {
        let mut decisions = Vec::new();
        for (id, tip) in tips {
            match catch_panic(|| self.take_in_branch(id, tip, report)) {
                Ok(own) => decisions.push((id.clone(), own)),
                Err(error) => report.refused.push(format!("the branch skc/{id} was not taken in: {error:#}")),
            }
        }
        for peer in self.ledger.peers()?.into_iter().filter(|peer| !tips.contains_key(&peer.id)) {
            self.part_from(peer, report)?;
        }
        Ok(decisions)
    }

    /// Takes in the shards of a device that have changed, and gives its decisions.
    fn take_in_branch(&self, id: &str, tip: &str, report: &mut SyncReport) -> Result<Vec<u8>> {
        let branch = Branch::open(self.repository, tip)?;
        let mut peer = self.peer(id, &branch.manifest.name)?;
        let mut seen: Seen = serde_json::from_str(&peer.seen).unwrap_or_default();

        let mut changes = Vec::new();
        // Another remote may have had a later state of this device.
        if branch.manifest.written >= seen.manifest.written {
            let differs = |shard: &usize| branch.manifest.shards.get(shard) != seen.manifest.shards.get(shard);
            changes = self.changes_in(&branch, &(0..SHARDS).filter(differs).collect(), &peer.folder, report)?;
            seen.manifest = branch.manifest;
        }
        if !changes.is_empty() {
            report.received.insert(peer.folder.to_string(), changes.len());
        }
        if !seen.remotes.contains(&self.remote) {
            seen.remotes.push(self.remote);
        }
        let seen = serde_json::to_string(&seen)?;
        if seen != peer.seen {
            peer.seen = seen;
            changes.insert(0, Change::RecordPeer(peer));
            recording::record(self.ingest, self.compiler, changes)?;
        }
        Ok(branch.decisions)
    }

    /// The device with this id. A new one is given a folder, which has a part of the id in it if its name is taken.
    fn peer(&self, id: &str, name: &str) -> Result<Peer> {
        let peers = self.ledger.peers()?;
        if let Some(known) = peers.iter().find(|peer| peer.id == id) {
            return Ok(known.clone());
        }
        let mut folder = DocPath::new(&format!("@{}", sync::plain_name(name)));
        if peers.iter().any(|other| other.folder == folder) {
            folder = DocPath::new(&format!("{folder}.{id:.8}"));
        }
        Ok(Peer { id: id.into(), folder, seen: String::new() })
    }

    /// The changes that make the device's `folder` hold what these `shards` of its branch hold.
    fn changes_in(
        &self,
        branch: &Branch,
        shards: &BTreeSet<usize>,
        folder: &DocPath,
        report: &mut SyncReport,
    ) -> Result<Vec<Change>> {
        if shards.is_empty() {
            return Ok(Vec::new());
        }
        let catalog = &self.snapshots.latest().catalog;
        let contents: Vec<_> =
            shards.par_iter().map(|&shard| branch.documents(self.repository, shard)).collect::<Result<_>>()?;
        let mut documents = BTreeMap::new();
        for (shard, own) in shards.iter().zip(contents) {
            documents.extend(own.into_iter().filter(|(path, _)| sync::shard_of(path) == *shard));
        }

        let mut changes = Vec::new();
        let puts: Vec<_> =
            documents.par_iter().filter_map(|(path, json)| put(folder, path, json, catalog).transpose()).collect();
        for put in puts {
            match put {
                Ok(change) => changes.push(change),
                Err(error) => report.refused.push(format!("{error:#}")),
            }
        }
        for (path, _) in catalog.within(folder) {
            if shards.contains(&sync::shard_of(path.relative())) && !documents.contains_key(path.relative()) {
                changes.push(Change::Delete(path.clone(), Cause::Gone));
            }
        }
        Ok(changes)
    }

    /// A device whose branch has been deleted from the last remote that had it shares nothing any more.
    fn part_from(&self, mut peer: Peer, report: &mut SyncReport) -> Result<()> {
        let mut seen: Seen = serde_json::from_str(&peer.seen)?;
        if !seen.remotes.contains(&self.remote) {
            return Ok(());
        }
        seen.remotes.retain(|remote| *remote != self.remote);
        let mut changes = Vec::new();
        if seen.remotes.is_empty() {
            let catalog = &self.snapshots.latest().catalog;
            changes.extend(catalog.within(&peer.folder).map(|(path, _)| Change::Delete(path.clone(), Cause::Gone)));
            report.received.insert(peer.folder.to_string(), changes.len());
            seen = Seen::default();
        }
        peer.seen = serde_json::to_string(&seen)?;
        changes.push(Change::RecordPeer(peer));
        recording::record(self.ingest, self.compiler, changes)
    }
}

/// The change that records one shared document. `None` if it is on record already, or is purged here.
fn put(folder: &DocPath, relative: &str, json: &str, catalog: &Catalog) -> Result<Option<Change>> {
    let path = folder.join(relative);
    let stamp = Some(Stamp(Hash::of(json)));
    if catalog.file(&path).is_some_and(|known| known.stamp == stamp) || catalog.visibility.purged.covers_path(&path) {
        return Ok(None);
    }
    let (content, modified) =
        formats::received(relative, json).with_context(|| format!("a document of {folder} was not taken in"))?;
    Ok(Some(Change::Put {
        path,
        text: PreparedText::new(content),
        provenance: Provenance { modified, authorship: Authorship::Own, is_in_repository: false },
        note: FileNote { stamp, ..FileNote::default() },
    }))
}
