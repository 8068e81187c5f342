//! Makes the fingerprints of documents that are about to be forgotten, from all that they have ever said.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Shared;
use crate::{
    formats,
    model::{DocPath, Fingerprint, Hash, SentenceKey, Tombstone, Version},
    privacy::Sample,
    store::Catalog,
};

pub(super) struct Fingerprinter<'a> {
    shared: &'a Shared,
    catalog: &'a Catalog,
    /// The texts of each path, oldest first.
    by_path: BTreeMap<&'a DocPath, Vec<&'a Version>>,
    /// The paths that have had each text.
    by_text: FxHashMap<Hash, Vec<&'a DocPath>>,
}

impl<'a> Fingerprinter<'a> {
    /// `versions` are all the texts on record.
    pub fn new(shared: &'a Shared, catalog: &'a Catalog, versions: &'a [(DocPath, Version)]) -> Self {
        let mut new = Self { shared, catalog, by_path: BTreeMap::new(), by_text: FxHashMap::default() };
        for (path, version) in versions {
            new.by_path.entry(path).or_default().push(version);
            new.by_text.entry(version.hash).or_default().push(path);
        }
        new.by_path.values_mut().for_each(|versions| versions.sort_by_key(|version| version.event));
        new
    }

    /// The paths that a document was renamed from, the latest first. Each is gone, and its last text is the first of the
    /// path after it.
    pub fn former_paths(&self, path: &'a DocPath) -> Vec<&'a DocPath> {
        let snapshot = self.shared.snapshot();
        // A followed log stays on record when its file has gone.
        let is_gone = |path: &DocPath| match snapshot.source(path.source()) {
            Some(source) if self.catalog.is_followed_log(&path.file()) => !source.on_disk(&path.file()).exists(),
            _ => self.catalog.file(path).is_none(),
        };
        let mut paths = vec![path];
        let mut at = 0;
        while let Some(first) = paths.get(at).and_then(|path| self.by_path.get(path)?.first()) {
            let ended_so = |other: &DocPath| {
                let is_older = |own: &&Version| own.hash == first.hash && own.event < first.event;
                self.by_path[other].iter().any(is_older)
                    && self.shared.ledger.last_text(other).is_ok_and(|last| last == Some(first.hash))
            };
            let earlier = self.by_text[&first.hash]
                .iter()
                .filter(|other| !paths.contains(other) && is_gone(other) && ended_so(other));
            paths.extend(earlier.copied().collect::<Vec<_>>());
            at += 1;
        }
        paths.split_off(1)
    }

    /// A fingerprint for each document, with the part of it that is forgotten, or none for the whole. Also gives the other
    /// documents that have most of their sentences.
    pub fn of(
        &self,
        documents: impl Iterator<Item = (&'a DocPath, Vec<Tombstone>)>,
    ) -> Result<(Vec<Fingerprint>, BTreeSet<DocPath>)> {
        let mut documents: Vec<Document> = documents
            .map(|(path, part)| Document {
                paths: [vec![path], self.former_paths(path)].concat(),
                part,
                sentences: BTreeSet::new(),
            })
            .collect();
        if documents.is_empty() {
            return Ok(Default::default());
        }
        documents.par_iter_mut().try_for_each(|document| {
            let mut sentences = BTreeSet::new();
            self.each_sample(document, |_, sample| sentences.extend(sample.keys()))?;
            document.sentences = sentences;
            anyhow::Ok(())
        })?;

        let chosen: FxHashSet<&DocPath> = documents.iter().flat_map(|document| &document.paths).copied().collect();
        let wanted: FxHashSet<SentenceKey> =
            documents.iter().flat_map(|document| &document.sentences).copied().collect();
        let others: Vec<_> = self.catalog.documents().filter(|(path, _)| !chosen.contains(path)).collect();
        let in_others = others.par_iter().map(|(path, version)| {
            let keys: FxHashSet<SentenceKey> =
                self.sample(version)?.keys().filter(|key| wanted.contains(key)).collect();
            Ok((*path, keys))
        });
        let in_others: Vec<_> = in_others.collect::<Result<_>>()?;
        let lookalikes =
            in_others.iter().filter(|(_, keys)| 2 * keys.len() > wanted.len()).map(|(path, _)| path.file()).collect();
        let common: FxHashSet<SentenceKey> = in_others.into_iter().flat_map(|(_, keys)| keys).collect();

        let fingerprint = |document: &Document| {
            let (common, own) = document.sentences.iter().partition(|key| common.contains(key));
            let mut fingerprint = Fingerprint { part: document.part.clone(), own, common, ..Fingerprint::default() };
            let mut templates = BTreeSet::new();
            self.each_sample(document, |path, sample| {
                sample.teach(&mut fingerprint, path);
                templates.extend(sample.keys().all(|key| fingerprint.common.contains(&key)).then_some(sample.text));
            })?;
            // A document that began as a template does not take the next use of that template along.
            if fingerprint.weight > 0 {
                fingerprint.texts.retain(|text| !templates.contains(text));
            }
            let present = document.paths.iter().filter(|path| self.catalog.file(path).is_some());
            fingerprint.present = present.map(|path| fingerprint.place(path)).collect();
            Ok(fingerprint)
        };
        Ok((documents.par_iter().map(fingerprint).collect::<Result<_>>()?, lookalikes))
    }

    /// Visits each text of a document, with the one that it has now last.
    fn each_sample(&self, document: &Document, mut visit: impl FnMut(&DocPath, Sample)) -> Result<()> {
        for path in document.paths.iter().rev() {
            let now = self.catalog.file(path).and_then(|record| record.recorded());
            let earlier = self.by_path.get(path).into_iter().flatten().copied();
            for version in earlier.filter(|version| now.is_none_or(|now| now.hash != version.hash)).chain(now) {
                visit(path, self.sample(version)?);
            }
        }
        Ok(())
    }

    fn sample(&self, version: &Version) -> Result<Sample> {
        Ok(formats::sample(&self.shared.ledger.whole(version)?))
    }
}

struct Document<'a> {
    /// Its path, and then those that it was renamed from.
    paths: Vec<&'a DocPath>,
    part: Vec<Tombstone>,
    sentences: BTreeSet<SentenceKey>,
}
