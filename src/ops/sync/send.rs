//! Works out what this device's branch must now hold, one shard at a time.

use std::collections::BTreeMap;

use anyhow::Result;
use rayon::prelude::*;

use super::report::SyncReport;
use crate::{
    engine::KnowledgeSnapshot,
    formats,
    model::{DocPath, EventId, SharedDocument, Sharing, UserDecision, Version},
    store::LedgerReader,
    sync::{self, Branch, Commit, Manifest, Repository, SHARDS},
};

/// A shard is known by this many hex digits of the hash of its documents.
const HASH_DIGITS: usize = 16;

pub(super) struct Outbound<'a> {
    pub repository: &'a Repository,
    /// This device's branch as it is now.
    pub own: &'a Branch,
    pub ledger: &'a LedgerReader,
    pub current: &'a KnowledgeSnapshot,
    pub dry_run: bool,
}

/// A document of a shared source.
#[derive(Clone)]
struct Outgoing<'a> {
    /// The path that other devices know it by.
    sent_path: &'a str,
    path: &'a DocPath,
    /// It is set if the whole text is shared, and not only the facts.
    text: Option<&'a Version>,
}

#[derive(Default)]
struct ShardUpdate {
    /// `None` if the shard is empty.
    hash: Option<String>,
    files: Commit,
    sent: Vec<(String, Option<SharedDocument>)>,
    withdrawn: Vec<String>,
}

impl Outbound<'_> {
    /// Adds to `commit` the shards that differ from those on the branch, and gives the manifest that follows.
    pub(crate) fn add_to(&self, commit: &mut Commit, report: &mut SyncReport) -> Result<Manifest> {
        let purged = self.last_purge().max(self.own.manifest.purged);
        // A shard keeps its own history, so after a purge every shard is written from nothing.
        let is_afresh = purged != self.own.manifest.purged;
        let shards = self.documents_by_shard();
        let updates =
            shards.par_iter().enumerate().map(|(shard, documents)| self.update_shard(shard, documents, is_afresh));
        let updates: Vec<ShardUpdate> = updates.collect::<Result<_>>()?;

        let mut manifest =
            Manifest { name: report.name.clone(), written: self.own.manifest.written, purged, shards: BTreeMap::new() };
        for (shard, update) in updates.into_iter().enumerate() {
            if let Some(hash) = update.hash {
                manifest.shards.insert(shard, hash);
            }
            commit.removed.extend(update.files.removed);
            commit.written.extend(update.files.written);
            report.sent.extend(update.sent);
            report.withdrawn.extend(update.withdrawn);
        }
        report.has_purged = !self.current.catalog.visibility.purged.is_empty();
        Ok(manifest)
    }

    fn last_purge(&self) -> EventId {
        let catalog = &self.current.catalog;
        let is_purge = |decision: &UserDecision| matches!(decision, UserDecision::Forget { purged: true, .. });
        let purges = catalog.decisions.iter().zip(&catalog.decision_events).filter(|(decision, _)| is_purge(decision));
        purges.map(|(_, event)| *event).max().unwrap_or_default()
    }

    fn documents_by_shard(&self) -> Vec<Vec<Outgoing<'_>>> {
        let KnowledgeSnapshot { knowledge, catalog, .. } = self.current;
        let mut shards = vec![Vec::new(); SHARDS];
        for (source, sharing) in &catalog.visibility.sharing {
            for (path, record) in catalog.within(&source.root()) {
                let Some(version) = record.version() else { continue };
                let sent_path = knowledge
                    .origin(path)
                    .and_then(|origin| origin.mount_path.strip_prefix("sources/"))
                    .unwrap_or_default();
                let text = (*sharing == Sharing::Text).then_some(version);
                shards[sync::shard_of(sent_path)].push(Outgoing { sent_path, path, text });
            }
        }
        shards
    }

    fn update_shard(&self, shard: usize, outgoing: &[Outgoing], is_afresh: bool) -> Result<ShardUpdate> {
        let mut documents = BTreeMap::new();
        for document in outgoing {
            if let Some(shared) = self.shared_form(document)? {
                documents.insert(document.sent_path.to_owned(), shared.to_json());
            }
        }
        let hash = hash_of(&documents);
        if hash.as_ref() == self.own.manifest.shards.get(&shard) && !is_afresh {
            return Ok(ShardUpdate { hash, ..ShardUpdate::default() });
        }
        let (files, before) = self.own.update(self.repository, shard, &documents, is_afresh)?;
        let withdrawn = before.keys().filter(|path| !documents.contains_key(*path)).cloned().collect();
        let changed = documents.into_iter().filter(|(path, json)| before.get(path) != Some(json));
        let sent = changed.map(|(path, json)| (path, self.dry_run.then(|| SharedDocument::recorded(&json)))).collect();
        Ok(ShardUpdate { hash, files, sent, withdrawn })
    }

    /// `None` if the document has nothing to share.
    fn shared_form(&self, document: &Outgoing) -> Result<Option<SharedDocument>> {
        let KnowledgeSnapshot { knowledge, catalog, .. } = self.current;
        let text = match document.text {
            Some(version) => Some(formats::render(self.ledger.content(catalog, document.path, version)?)),
            None => None,
        };
        let has_shared_fact = |name| {
            let facts = knowledge.entity(name).into_iter().flat_map(|entity| &entity.facts);
            facts.flat_map(|fact| &fact.evidence).any(|evidence| catalog.visibility.is_shared(&evidence.origin.path))
        };
        Ok(knowledge.shared(document.path, text, has_shared_fact))
    }
}

fn hash_of(documents: &BTreeMap<String, String>) -> Option<String> {
    if documents.is_empty() {
        return None;
    }
    let mut hasher = blake3::Hasher::new();
    for (path, json) in documents {
        hasher.update(path.as_bytes()).update(json.as_bytes());
    }
    Some(hasher.finalize().to_hex()[..HASH_DIGITS].to_owned())
}
