//! Derives the snapshot of a scope from that of the whole store, a change at a time.

use std::{collections::BTreeSet, mem, sync::Arc, time::SystemTime};

use super::{
    membership::{Membership, path_of_rules},
    shared_rules::SharedRules,
};
use crate::{
    engine::snapshot::Snapshot,
    model::{DocPath, Hash},
    search::Subset,
};

pub(super) struct Narrowing {
    /// The scope's next snapshot.
    pub snapshot: Snapshot,
    subset: Subset,
    /// The last snapshot of the whole store that was taken in. Without one, every file is looked at.
    pub seen: Option<Arc<Snapshot>>,
}

impl Narrowing {
    pub(super) fn new(empty: Snapshot) -> Self {
        Self { snapshot: empty, subset: Subset::default(), seen: None }
    }

    /// Takes in the files of `whole`, and gives those of the scope that have changed.
    pub(super) fn follow(&mut self, whole: &Arc<Snapshot>, membership: Membership) -> Vec<DocPath> {
        // After a panic, the next call must not build on work that is half done.
        let seen = self.seen.take().filter(|_| self.subset.fits(&whole.index));
        let candidates = self.candidates(whole, seen.as_deref());
        let catalog = &mut self.snapshot.catalog;
        catalog.copy_decisions(&whole.catalog);

        let mut changed = Vec::new();
        let (mut removed, mut added) = (Vec::new(), Vec::new());
        // A file sorts before its members, and its record depends on theirs.
        for path in candidates.iter().rev() {
            let before = catalog.version(path).copied();
            let record = membership.record_of(path, whole, catalog);
            catalog.copy_record(&whole.catalog, path, record);
            let after = catalog.version(path).copied();
            if before != after {
                changed.push(path.clone());
            }
            removed.extend(before.filter(|_| seen.is_some()).map(|version| version.event));
            added.extend(after.map(|version| version.event));
        }
        self.subset.update(&whole.index, &removed, &added);

        if !candidates.is_empty() || seen.is_none_or(|seen| !seen.catalog.sources.ptr_eq(&whole.catalog.sources)) {
            let before = catalog.sources.clone();
            catalog.copy_sources(&whole.catalog, |source| membership.names(&source.name));
            changed.extend(before.symmetric_difference(catalog.sources.clone()).keys().map(|name| name.root()));
        }
        self.follow_progress(whole, membership);
        self.seen = Some(whole.clone());
        changed
    }

    /// The files for which the answer may have changed.
    fn candidates(&mut self, whole: &Snapshot, seen: Option<&Snapshot>) -> BTreeSet<DocPath> {
        let mut paths: BTreeSet<DocPath> = match seen {
            Some(seen) => {
                let read_by_llm = seen.catalog.differing_llm_readings(&whole.catalog);
                let differing = seen.catalog.differing(&whole.catalog).chain(read_by_llm);
                differing.chain(self.subset.unseen(&whole.index)).flat_map(|path| [path.file(), path.clone()]).collect()
            }
            None => {
                mem::take(&mut self.subset);
                whole.catalog.files().chain(self.snapshot.catalog.files()).map(|(path, _)| path.clone()).collect()
            }
        };
        paths.remove(&path_of_rules());
        paths
    }

    /// Work that has yet to be read may be for any scope, so a scope is told only that there is some.
    fn follow_progress(&mut self, whole: &Snapshot, membership: Membership) {
        let own = &mut self.snapshot;
        let out_of_reach = whole.backlog_by_source.iter().filter(|(source, _)| !membership.may_reach(source));
        let elsewhere: usize = out_of_reach.map(|(_, files)| files).sum();
        own.unindexed = whole.unindexed.min(1);
        own.backlog = usize::from(whole.backlog > elsewhere);
        own.uncompared = whole.uncompared.min(1);
        own.purges = whole.purges;
        own.embedder = whole.embedder.clone();
        own.failure = whole.failure.as_ref().map(|_| "the store can't be written".into());
        let has_files = |folder: &DocPath| own.catalog.within(folder).next().is_some();
        own.offline = whole
            .offline
            .iter()
            .filter(|(folder, _)| has_files(folder))
            .map(|(folder, why)| (folder.clone(), why.clone()))
            .collect();
    }

    /// Completes the next snapshot. `definition` stands for the scope's filters, and `changed` gains the rules if they have.
    pub(super) fn finish(
        &mut self,
        whole: &Snapshot,
        definition: &str,
        rules: Option<&SharedRules>,
        changed: &mut Vec<DocPath>,
    ) -> Snapshot {
        let own = &mut self.snapshot;
        if own.catalog.copy_record(&whole.catalog, &path_of_rules(), rules.map(SharedRules::record)) {
            changed.push(path_of_rules());
        }
        own.catalog.unrecorded_text = rules.map(|rules| rules.text.clone());
        let rules_event = rules.map(|rules| rules.version.event);
        // A document can be in the scope only once the index has it.
        own.catalog
            .mark_as_part_of(&whole.catalog, Hash::of(format!("{definition} {rules_event:?} {}", whole.unindexed)));
        own.index = self.subset.index(rules.map(SharedRules::for_index));
        own.generation += 1;
        let now = SystemTime::now();
        for path in changed {
            own.touch_folders_above(path, now);
        }
        own.clone()
    }
}
