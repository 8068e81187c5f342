//! The daemon's half of a sync. The client has fetched the remote's branches, and pushes the commit that this makes.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Edition, Engine, guarded};
use crate::{
    compile::Knowledge,
    formats,
    model::{Advice, Authorship, Decision, DocPath, Hash, SharedDocument, Sharing, SourceName, Stamp},
    store::{Catalog, Cause, Change, Config, FileNote, Peer, PreparedText, Provenance},
    sync::{self, Branch, Commit, Known, Manifest, Replica, Repository, SHARDS},
};

#[derive(Default, Serialize, Deserialize)]
pub struct Synced {
    pub id: String,
    pub name: String,
    /// Whether there is a commit to push.
    pub has_commit: bool,
    /// The remote may still have what was purged here, so no copy of it is to be kept.
    pub has_purged: bool,
    /// The documents that leave, by path. Their content is there for a dry run alone.
    pub sent: BTreeMap<String, Option<SharedDocument>>,
    pub withdrawn: Vec<String>,
    pub decisions_sent: Vec<String>,
    /// How many documents changed, by device.
    pub received: BTreeMap<String, usize>,
    pub decisions_received: usize,
    pub refused: Vec<String>,
    /// Of the purges whose bytes are still on this device.
    pub notes: Vec<String>,
}

/// How much of another device has been taken in, and from which remotes.
#[derive(Default, Serialize, Deserialize)]
struct Seen {
    manifest: Manifest,
    remotes: Vec<Hash>,
}

impl Engine {
    pub fn share(&self, source: SourceName, sharing: Option<Sharing>) -> Result<String> {
        ensure!(
            self.snapshot().source(source.as_str()).is_some(),
            Advice::new(format!("there is no source named {source}"), "`skc sources` lists them")
        );
        self.decide(Decision::Share { source, sharing })
    }

    /// A dry run takes nothing in and makes no commit.
    pub fn sync(&self, remote: Hash, dry_run: bool) -> Result<Synced> {
        let _one_at_a_time = self.managing.lock();
        let (repository, (id, _)) = (Repository::of(self.layout(), remote), self.ledger().device()?);
        let host = rustix::system::uname()
            .nodename()
            .to_string_lossy()
            .split('.')
            .next()
            .map(sync::plain_name)
            .unwrap_or_default();
        let name = Config::load(self.layout())?
            .sync
            .device
            .map_or_else(|| format!("{:.24}-{:.4}", host, id), |name| sync::plain_name(&name));
        let (mut tips, mut synced) = (repository.tips()?, Synced { id, name, ..Synced::default() });
        let (own_tip, mut replicas) = (tips.remove(&synced.id), Vec::new());
        for (id, tip) in tips.iter().filter(|_| !dry_run) {
            match guarded(|| self.receive(&repository, remote, id, tip, &mut synced)) {
                Ok(replica) => replicas.push((id, replica)),
                Err(error) => synced.refused.push(format!("the branch skc/{id} was not taken in: {error:#}")),
            }
        }
        for peer in self.ledger().peers()?.into_iter().filter(|peer| !dry_run && !tips.contains_key(&peer.id)) {
            self.part_from(peer, remote, &mut synced)?;
        }

        let (edition, saved) = (self.settled(), self.ledger().replica()?);
        let mut replica = Replica::load(&saved)?;

        let known = known(&edition.knowledge, &edition.catalog);
        synced.decisions_sent = replica.offer(&edition.catalog, &known, &synced.name)?;
        for (id, theirs) in replicas {
            let merged = guarded(|| replica.merge(&theirs));
            synced
                .refused
                .extend(merged.err().map(|error| format!("the decisions on skc/{id} were not taken in: {error:#}")));
        }
        let merge = replica.merged(&edition.catalog, &known);
        let decisions = merge.replica.clone();
        synced.decisions_received = merge.made.len() + merge.retracted.len();
        if !dry_run && (synced.decisions_received > 0 || replica.is_ahead_of(&saved)) {
            self.record(vec![Change::Merge(merge)])?;
        }

        // A branch of its own that can't be read is written afresh.
        let own = own_tip.as_ref().and_then(|tip| Branch::open(&repository, tip).ok());
        let mut commit =
            Commit { removed: own.is_none().then(|| "facts".into()).into_iter().collect(), ..Commit::default() };
        let own = own.unwrap_or_default();
        let mut manifest = self.send(&repository, &own, &mut commit, &mut synced, dry_run)?;
        let has_anything = own_tip.is_some()
            || !manifest.shards.is_empty()
            || !synced.decisions_sent.is_empty()
            || replica.is_ahead_of(&[]);
        synced.has_commit =
            !dry_run && has_anything && (manifest != own.manifest || replica.is_ahead_of(&own.decisions));
        if synced.has_commit {
            manifest.written = self.ledger().device()?.1.max(own.manifest.written);
            commit.written.extend(Branch::head(&manifest, decisions)?);
            repository.commit(own_tip.as_deref(), &commit)?;
        }
        synced.notes = super::status::purge_notes(&self.snapshot());
        Ok(synced)
    }

    /// Takes in the shards of a device that have changed, and gives its decisions.
    fn receive(
        &self,
        repository: &Repository,
        remote: Hash,
        id: &str,
        tip: &str,
        synced: &mut Synced,
    ) -> Result<Vec<u8>> {
        let (branch, peers, catalog) =
            (Branch::open(repository, tip)?, self.ledger().peers()?, self.snapshot().catalog.clone());
        let mut peer = peers.iter().find(|peer| peer.id == id).cloned().unwrap_or_else(|| {
            let plain = DocPath::new(&format!("@{}", sync::plain_name(&branch.manifest.name)));
            let is_taken = peers.iter().any(|other| other.folder == plain);
            Peer {
                id: id.into(),
                folder: if is_taken { DocPath::new(&format!("{plain}.{id:.8}")) } else { plain },
                seen: String::new(),
            }
        });
        let mut seen: Seen = serde_json::from_str(&peer.seen).unwrap_or_default();
        // Another remote may have had a later state.
        let is_behind = branch.manifest.written < seen.manifest.written;
        let changed: BTreeSet<usize> = (0..SHARDS)
            .filter(|shard| !is_behind && branch.manifest.shards.get(shard) != seen.manifest.shards.get(shard))
            .collect();
        let shards: Vec<_> =
            changed.par_iter().map(|&shard| branch.documents(repository, shard)).collect::<Result<_>>()?;
        let mut documents = BTreeMap::new();
        for (shard, own) in changed.iter().zip(shards) {
            documents.extend(own.into_iter().filter(|(path, _)| sync::shard_of(path) == *shard));
        }
        let put = |(path, json): (&String, &String)| {
            let (own, stamp) = (peer.folder.join(path), Some(Stamp(Hash::of(json))));
            if catalog.file(&own).is_some_and(|known| known.stamp == stamp)
                || catalog.discretion.purged.covers_path(&own)
            {
                return None;
            }
            let read = formats::received(path, json)
                .with_context(|| format!("a document of {} was not taken in", peer.folder));
            Some(read.map(|(content, modified)| Change::Put {
                path: own,
                text: PreparedText::new(content),
                provenance: Provenance { modified, authorship: Authorship::Own, is_in_repository: false },
                note: FileNote { stamp, ..FileNote::default() },
            }))
        };
        let mut changes = Vec::new();
        for read in documents.par_iter().filter_map(put).collect::<Vec<_>>() {
            match read {
                Ok(change) => changes.push(change),
                Err(error) => synced.refused.push(format!("{error:#}")),
            }
        }
        let known = catalog.within(&peer.folder).map(|(path, _)| path).filter(|_| !changed.is_empty());
        changes.extend(
            known
                .filter(|path| {
                    changed.contains(&sync::shard_of(path.relative())) && !documents.contains_key(path.relative())
                })
                .map(|path| Change::Delete(path.clone(), Cause::Gone)),
        );
        synced.received.extend((!changes.is_empty()).then(|| (peer.folder.to_string(), changes.len())));

        if !is_behind {
            seen.manifest = branch.manifest;
        }
        seen.remotes.extend((!seen.remotes.contains(&remote)).then_some(remote));
        if std::mem::replace(&mut peer.seen, serde_json::to_string(&seen)?) != peer.seen {
            changes.insert(0, Change::Meet(peer));
            self.record(changes)?;
        }
        Ok(branch.decisions)
    }

    /// A device whose branch has been deleted from the last remote that had it shares nothing any more.
    fn part_from(&self, mut peer: Peer, remote: Hash, synced: &mut Synced) -> Result<()> {
        let mut seen: Seen = serde_json::from_str(&peer.seen)?;
        if seen.remotes.extract_if(.., |own| *own == remote).count() == 0 {
            return Ok(());
        }
        let mut changes = Vec::new();
        if seen.remotes.is_empty() {
            changes.extend(
                self.snapshot().catalog.within(&peer.folder).map(|(path, _)| Change::Delete(path.clone(), Cause::Gone)),
            );
            synced.received.insert(peer.folder.to_string(), changes.len());
            seen = Seen::default();
        }
        peer.seen = serde_json::to_string(&seen)?;
        changes.push(Change::Meet(peer));
        self.record(changes)
    }

    /// Adds to `commit` the shards that differ from those of its `own` branch, and gives the manifest that follows.
    fn send(
        &self,
        repository: &Repository,
        own: &Branch,
        commit: &mut Commit,
        synced: &mut Synced,
        dry_run: bool,
    ) -> Result<Manifest> {
        let edition = self.settled();
        let Edition { knowledge, catalog, .. } = &*edition;
        let purges = catalog
            .decisions
            .iter()
            .zip(&catalog.decided)
            .filter(|(decision, _)| matches!(decision, Decision::Forget { purged: true, .. }));
        let purged = purges.map(|(_, event)| *event).fold(own.manifest.purged, Ord::max);
        synced.has_purged = !catalog.discretion.purged.is_empty();
        let mut paths = vec![Vec::new(); SHARDS];
        for (source, sharing) in &catalog.discretion.sharing {
            for (path, version) in
                catalog.within(&source.root()).filter_map(|(path, record)| Some((path, record.version()?)))
            {
                let shown =
                    knowledge.origin(path).and_then(|origin| origin.shown.strip_prefix("sources/")).unwrap_or_default();
                paths[sync::shard_of(shown)].push((shown, path, (*sharing == Sharing::Text).then_some(version)));
            }
        }
        let is_told = |key| {
            knowledge.entity(key).is_some_and(|entity| {
                entity
                    .facts
                    .iter()
                    .flat_map(|fact| &fact.evidence)
                    .any(|evidence| catalog.discretion.is_shared(&evidence.origin.path))
            })
        };
        let afresh = purged != own.manifest.purged;
        let update = |(shard, paths): (usize, &Vec<_>)| {
            let (mut documents, mut digest) = (BTreeMap::new(), blake3::Hasher::new());
            for &(shown, path, version) in paths {
                let text =
                    Option::map(version, |version| self.ledger().content(catalog, path, version).map(formats::render))
                        .transpose()?;
                documents.extend(
                    knowledge.shared(path, text, is_told).map(|shared| (str::to_owned(shown), shared.to_json())),
                );
            }
            for (path, json) in &documents {
                digest.update(path.as_bytes()).update(json.as_bytes());
            }
            let digest = (!documents.is_empty()).then(|| digest.finalize().to_hex()[..16].to_owned());
            if digest.as_ref() == own.manifest.shards.get(&shard) && !afresh {
                return Ok((shard, digest, None));
            }
            let (files, before) = own.update(repository, shard, &documents, afresh)?;
            let withdrawn: Vec<String> = before.keys().filter(|path| !documents.contains_key(*path)).cloned().collect();
            let sent = documents.into_iter().filter(|(path, json)| before.get(path) != Some(json));
            let sent: Vec<_> =
                sent.map(|(path, json)| (path, dry_run.then(|| SharedDocument::recorded(&json)))).collect();
            Ok((shard, digest, Some((files, sent, withdrawn))))
        };
        let mut manifest =
            Manifest { name: synced.name.clone(), written: own.manifest.written, purged, shards: BTreeMap::new() };
        for (shard, digest, change) in paths.par_iter().enumerate().map(update).collect::<Result<Vec<_>>>()? {
            manifest.shards.extend(digest.map(|digest| (shard, digest)));
            if let Some((files, sent, withdrawn)) = change {
                commit.removed.extend(files.removed);
                commit.written.extend(files.written);
                synced.sent.extend(sent);
                synced.withdrawn.extend(withdrawn);
            }
        }
        Ok(manifest)
    }
}

fn known<'k>(knowledge: &'k Knowledge, catalog: &Catalog) -> Known<'k> {
    let mut known = Known { knowledge, facts: Default::default(), names: Default::default() };
    for (entity, fact) in knowledge.entities().flat_map(|entity| entity.facts.iter().map(move |fact| (entity, fact))) {
        for evidence in fact.evidence.iter().filter(|evidence| catalog.discretion.is_shared(&evidence.origin.path)) {
            known.facts.extend([fact.id, evidence.claim.id].map(|id| (id, entity.name.as_str())));
        }
    }
    for (_, digest) in knowledge.documents().filter(|(origin, _)| catalog.discretion.is_shared(&origin.path)) {
        known.names.extend(digest.names.iter().filter(|usage| !usage.claims.is_empty()).map(|usage| usage.key));
    }
    known
}
