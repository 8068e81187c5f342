//! Makes the catalog of a scope, which holds copies of some of the records of the whole catalog.

use std::sync::Arc;

use super::{Catalog, LedgerMark};
use crate::model::{DocPath, FileRecord, Hash, Source, UserDecision};

impl Catalog {
    /// Takes over what `whole` hides, and the decisions that hold in a scope. Call it before [`Self::copy_record`].
    pub(crate) fn copy_decisions(&mut self, whole: &Self) {
        let is_same = Arc::ptr_eq(&self.visibility, &whole.visibility);
        self.visibility = whole.visibility.clone();
        let pairs = whole.decision_events.iter().copied().zip(&whole.decisions);
        let kept = pairs.filter(|(_, decision)| holds_in_a_scope(decision));
        if is_same && kept.clone().map(|(event, _)| event).eq(self.decision_events.iter().copied()) {
            return;
        }
        (self.decision_events, self.decisions) = kept.map(|(event, decision)| (event, decision.clone())).unzip();
        self.revision += 1;
    }

    /// Gives a file this record, with what an LLM has read in it, or with `None` takes the file out. It tells whether the
    /// record has changed.
    pub(crate) fn copy_record(&mut self, whole: &Self, path: &DocPath, record: Option<FileRecord>) -> bool {
        let readings = whole.llm_readings(path).filter(|_| record.is_some());
        if readings != self.llm_readings(path) {
            self.llm_readings.remove(path);
            self.llm_readings.extend(readings.map(|readings| (path.clone(), readings.clone())));
            self.revision += 1;
        }
        let has_changed = self.file(path) != record.as_ref();
        if has_changed {
            self.set(path.clone(), record);
        }
        has_changed
    }

    /// Keeps those of the sources of `whole` that have a file here, or for which `is_named` holds.
    pub(crate) fn copy_sources(&mut self, whole: &Self, is_named: impl Fn(&Source) -> bool) {
        let is_kept = |source: &&Source| self.counts(&source.name.root()).records > 0 || is_named(source);
        self.sources =
            whole.sources.values().filter(is_kept).map(|source| (source.name.clone(), source.clone())).collect();
    }

    /// Gives it a mark that stands for the state of the whole ledger, and for `scope`, which is all else that it depends on.
    pub(crate) fn mark_as_part_of(&mut self, whole: &Self, scope: Hash) {
        let [mixed, _] = bytemuck::cast::<_, [i64; 2]>(scope.0);
        self.records.mark = LedgerMark(whole.mark().0 ^ mixed);
    }

    /// Takes out of a scope's past the decisions that do not hold in a scope.
    pub(crate) fn drop_decisions_from_outside(&mut self) {
        self.decisions.retain(holds_in_a_scope);
    }
}

/// A decision holds if it only hides, ranks or settles what the scope has. One that adds a name or a type would show words
/// that may be from outside.
fn holds_in_a_scope(decision: &UserDecision) -> bool {
    match decision {
        UserDecision::Unalias { .. }
        | UserDecision::Hide { .. }
        | UserDecision::Resolve { .. }
        | UserDecision::Pin { .. }
        | UserDecision::Feedback { .. }
        | UserDecision::Me { .. }
        | UserDecision::Forget { .. }
        | UserDecision::Share { .. } => true,
        UserDecision::Alias { .. }
        | UserDecision::Retype { .. }
        | UserDecision::Split { .. }
        | UserDecision::Unsplit { .. } => false,
    }
}
