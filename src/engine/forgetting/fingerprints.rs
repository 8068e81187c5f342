//! Makes the fingerprints of documents that are about to be forgotten, from all that they have ever said.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{
    engine::snapshot::Snapshot,
    formats,
    model::{Content, DocPath, Fingerprint, Hash, SentenceKey, Tombstone, Version},
    privacy::{Sample, Sieve, Wordings},
    store::LedgerReader,
};

pub(crate) struct Fingerprinter<'a> {
    ledger: &'a LedgerReader,
    snapshot: &'a Snapshot,
    versions: &'a [(DocPath, Version)],
    /// The texts that each path has had, oldest first.
    by_path: BTreeMap<&'a DocPath, Vec<&'a Version>>,
    /// The paths that have had each text.
    by_text: FxHashMap<Hash, Vec<&'a DocPath>>,
}

#[derive(Default)]
pub(crate) struct Fingerprinted {
    /// One for each document, in order.
    pub fingerprints: Vec<Fingerprint>,
    /// The other files that have most of the same sentences.
    pub lookalikes: BTreeSet<DocPath>,
    /// Every sentence that the documents have ever had.
    pub wordings: Wordings,
}

/// A document that is to be forgotten, whole or in part.
struct Target<'a> {
    /// Its path, and then those that it was renamed from.
    paths: Vec<&'a DocPath>,
    /// The phrases to forget in it. With none, all of it is forgotten.
    part: Vec<Tombstone>,
    /// Every sentence that it has ever had.
    sentences: BTreeSet<SentenceKey>,
    wordings: Wordings,
}

impl<'a> Fingerprinter<'a> {
    /// `versions` are all the texts on record.
    pub(crate) fn new(ledger: &'a LedgerReader, snapshot: &'a Snapshot, versions: &'a [(DocPath, Version)]) -> Self {
        let mut by_path = BTreeMap::<_, Vec<&Version>>::new();
        let mut by_text = FxHashMap::<_, Vec<&DocPath>>::default();
        for (path, version) in versions {
            by_path.entry(path).or_default().push(version);
            by_text.entry(version.hash).or_default().push(path);
        }
        for versions in by_path.values_mut() {
            versions.sort_by_key(|version| version.event);
        }
        Self { ledger, snapshot, versions, by_path, by_text }
    }

    /// The paths that a document was renamed from, the latest first.
    pub(crate) fn former_paths(&self, path: &'a DocPath) -> Vec<&'a DocPath> {
        let mut paths = vec![path];
        let mut done = 0;
        while let Some(first) = paths.get(done).and_then(|path| self.by_path.get(path)?.first()) {
            for &other in &self.by_text[&first.hash] {
                if !paths.contains(&other) && self.was_renamed_to(other, first) {
                    paths.push(other);
                }
            }
            done += 1;
        }
        paths.split_off(1)
    }

    /// A rename leaves the old path gone, with the first text of the new path as its last.
    fn was_renamed_to(&self, old: &DocPath, first_of_new: &Version) -> bool {
        let is_same_and_older = |own: &&Version| own.hash == first_of_new.hash && own.event < first_of_new.event;
        self.is_gone(old)
            && self.by_path[old].iter().any(is_same_and_older)
            && self.ledger.last_text(old).is_ok_and(|last| last == Some(first_of_new.hash))
    }

    fn is_gone(&self, path: &DocPath) -> bool {
        let catalog = &self.snapshot.catalog;
        match self.snapshot.source(path.source()) {
            // A followed log stays on record when its file has gone.
            Some(source) if catalog.is_followed_log(&path.file()) => !source.on_disk(&path.file()).exists(),
            _ => catalog.file(path).is_none(),
        }
    }

    /// Each document comes with the phrases to forget in it, or with none if all of it is to be forgotten.
    pub(crate) fn fingerprint(&self, documents: Vec<(&'a DocPath, Vec<Tombstone>)>) -> Result<Fingerprinted> {
        let targets = documents.into_par_iter().map(|(path, part)| self.target(path, part));
        let targets: Vec<Target> = targets.collect::<Result<_>>()?;

        let target_paths: FxHashSet<&DocPath> = targets.iter().flat_map(|target| &target.paths).copied().collect();
        let sentences: FxHashSet<SentenceKey> = targets.iter().flat_map(|target| &target.sentences).copied().collect();
        let mut wordings = Wordings::default();
        targets.iter().for_each(|target| wordings.add_all(target.wordings.clone()));
        let sieve = Sieve::new(&wordings)?;
        let is_other_document = |(path, version): &&(DocPath, Version)| {
            !target_paths.contains(path)
                && self.snapshot.catalog.version(path).is_some_and(|now| now.hash == version.hash)
        };
        let may_share =
            self.ledger.versions_where(self.versions, |_, _| false, |_, content| sieve.passes(&content.text))?;
        let others: Vec<_> = may_share.into_iter().filter(is_other_document).collect();
        let in_others = others.par_iter().map(|(path, version)| {
            let shared: FxHashSet<SentenceKey> =
                self.sample(version)?.keys().filter(|key| sentences.contains(key)).collect();
            Ok((path, shared))
        });
        let in_others: Vec<_> = in_others.collect::<Result<_>>()?;

        let lookalikes = in_others.iter().filter(|(_, shared)| 2 * shared.len() > sentences.len());
        let lookalikes = lookalikes.map(|(path, _)| path.file()).collect();
        let common: FxHashSet<SentenceKey> = in_others.into_iter().flat_map(|(_, shared)| shared).collect();
        let fingerprints =
            targets.par_iter().map(|target| self.fingerprint_one(target, &common)).collect::<Result<_>>()?;
        Ok(Fingerprinted { fingerprints, lookalikes, wordings })
    }

    fn target(&self, path: &'a DocPath, part: Vec<Tombstone>) -> Result<Target<'a>> {
        let paths = [vec![path], self.former_paths(path)].concat();
        let mut sentences = BTreeSet::new();
        let mut wordings = Wordings::default();
        self.each_text(&paths, |_, content| {
            sentences.extend(formats::sample(content).keys());
            formats::texts(content).iter().for_each(|text| wordings.add_sentences(text));
        })?;
        Ok(Target { paths, part, sentences, wordings })
    }

    /// `in_others` are the sentences that other documents have too.
    fn fingerprint_one(&self, target: &Target, in_others: &FxHashSet<SentenceKey>) -> Result<Fingerprint> {
        let (common, own) = target.sentences.iter().partition(|key| in_others.contains(key));
        let mut fingerprint = Fingerprint { part: target.part.clone(), own, common, ..Fingerprint::default() };
        let mut templates = BTreeSet::new();
        self.each_text(&target.paths, |path, content| {
            let sample = formats::sample(content);
            sample.teach(&mut fingerprint, path);
            if sample.keys().all(|key| fingerprint.common.contains(&key)) {
                templates.insert(sample.text);
            }
        })?;
        // A document that began as a template must not take the next use of that template along.
        if fingerprint.weight > 0 {
            fingerprint.texts.retain(|text| !templates.contains(text));
        }
        let present = target.paths.iter().filter(|path| self.snapshot.catalog.file(path).is_some());
        fingerprint.present = present.map(|path| fingerprint.place(path)).collect();
        Ok(fingerprint)
    }

    /// Visits each text that a document has had under any of its paths. The one that it has now comes last.
    fn each_text(&self, paths: &[&DocPath], mut visit: impl FnMut(&DocPath, &Content)) -> Result<()> {
        for path in paths.iter().rev() {
            let now = self.snapshot.catalog.file(path).and_then(|record| record.recorded());
            let all = self.by_path.get(path).into_iter().flatten().copied();
            let earlier = all.filter(|version| now.is_none_or(|now| now.hash != version.hash));
            for version in earlier.chain(now) {
                visit(path, &self.ledger.unfiltered_content(version)?);
            }
        }
        Ok(())
    }

    fn sample(&self, version: &Version) -> Result<Sample> {
        Ok(formats::sample(&self.ledger.unfiltered_content(version)?))
    }
}
