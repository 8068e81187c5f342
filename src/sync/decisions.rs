//! Merges the decisions of all devices in one Automerge map, which has a key for each matter that can be decided.
//!
//! A device that has seen another's decision overrules it. Two that did not see each other's both stay under their key,
//! and if they differ the matter is open. Only hashes are in the map, since nothing can be purged from its history.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use automerge::{AutoCommit, ChangeHash, ROOT, ReadDoc, transaction::Transactable};
use serde::{Deserialize, Serialize};

use super::{
    branch::plain_name,
    matter::{KnownToOthers, Matter, Outcome, local_outcomes},
};
use crate::{
    model::{EventId, ForgetId, UserDecision},
    store::{Catalog, Merge},
};

/// This device's copy of the map. A sync calls [`Self::offer`], then [`Self::merge`] for each other device, and then
/// [`Self::merged`].
pub(crate) struct Replica {
    document: AutoCommit,
    /// The entries that the ledger already reflects, as they were before merging.
    before_merge: BTreeMap<Matter, Entry>,
}

/// A value of the map. Both it and its key are stored as JSON.
#[derive(Serialize, Deserialize)]
struct Entry {
    outcome: Outcome,
    /// The name of the device that decided.
    device: String,
}

impl Replica {
    pub(crate) fn load(bytes: &[u8]) -> Result<Self> {
        Ok(Self { document: AutoCommit::load(bytes)?, before_merge: BTreeMap::new() })
    }

    /// Puts in what this device has decided since it last merged, and returns a description of each such decision.
    pub(crate) fn offer(&mut self, catalog: &Catalog, known: &KnownToOthers, device: &str) -> Result<Vec<String>> {
        let entries = self.entries();
        let mut local = local_outcomes(catalog);
        // A matter that is in the map and not in the ledger was undone here, so it is open. One about names is the
        // exception, since it may be missing only because they have not arrived.
        for matter in entries.keys() {
            if !matter.needs_names() {
                local.entry(*matter).or_insert(Outcome::Open);
            }
        }
        let local_matters: BTreeSet<Matter> = local.keys().copied().collect();

        let mut descriptions = Vec::new();
        for (matter, outcome) in local {
            let previous = entries.get(&matter).map(|entry| &entry.outcome);
            let should_send = match previous {
                Some(previous) => *previous != outcome,
                None => matter.may_be_shared(known),
            };
            if !should_send {
                continue;
            }
            descriptions.push(match matter.to_decision(&outcome, previous, known) {
                Some(decision) => decision.to_string(),
                None => "something is no longer forgotten".into(),
            });
            let key = serde_json::to_string(&matter)?;
            let value = serde_json::to_string(&Entry { outcome, device: device.into() })?;
            self.document.put(ROOT, key, value)?;
        }

        self.before_merge = self.entries();
        // A matter that came before its names is left out, so that `merged` sees it as new and tries it again.
        self.before_merge.retain(|matter, _| local_matters.contains(matter));
        Ok(descriptions)
    }

    /// Merges another device's saved replica into this one.
    pub(crate) fn merge(&mut self, theirs: &[u8]) -> Result<()> {
        self.document.merge(&mut AutoCommit::load(theirs)?)?;
        Ok(())
    }

    /// Whether this replica has anything that a saved one lacks. That is also so if the saved one can't be read.
    pub(crate) fn differs_from(&mut self, saved: &[u8]) -> bool {
        let Ok(mut saved) = AutoCommit::load(saved) else { return true };
        heads(&mut saved) != heads(&mut self.document)
    }

    /// Returns what merging has changed since [`Self::offer`], in the form that the ledger records.
    pub(crate) fn merged(&mut self, catalog: &Catalog, known: &KnownToOthers) -> Merge {
        let mut merge = Merge { made: Vec::new(), retracted: Vec::new(), replica: self.document.save() };
        for (matter, Entry { outcome, device }) in self.entries() {
            let previous = self.before_merge.get(&matter).map(|entry| &entry.outcome);
            if *previous.unwrap_or(&Outcome::Open) == outcome {
                continue;
            }
            if let Matter::Forget(id) = matter {
                merge.retracted.extend(retractable_events(catalog, id));
            }
            if let Some(decision) = matter.to_decision(&outcome, previous, known) {
                merge.made.push((format!("@{}", plain_name(&device)), decision));
            }
        }
        merge
    }

    /// Returns the entry of each matter. Keys and values that can't be read are skipped.
    fn entries(&self) -> BTreeMap<Matter, Entry> {
        self.document.keys(ROOT).filter_map(|key| self.entry(&key)).collect()
    }

    /// Reduces the values under a key to one entry. There are several if devices decided without seeing each other.
    fn entry(&self, key: &str) -> Option<(Matter, Entry)> {
        let matter: Matter = serde_json::from_str(key).ok()?;
        let values = self.document.get_all(ROOT, key).ok()?;
        let mut values: Vec<String> = values.into_iter().filter_map(|(value, _)| value.into_string().ok()).collect();
        // The values are sorted so that every device picks the same one.
        values.sort();

        let mut entries = values.iter().filter_map(|json| serde_json::from_str::<Entry>(json).ok());
        let mut first = entries.next()?;
        if !entries.all(|other| first.outcome.agrees_with(&other.outcome)) {
            first.outcome = matter.disputed_outcome();
        }
        Some((matter, first))
    }
}

fn heads(document: &mut AutoCommit) -> BTreeSet<ChangeHash> {
    document.get_heads().into_iter().collect()
}

/// Finds the events of this ledger that forgot `forgotten`. A purge is left out, since another device can't undo one.
fn retractable_events(catalog: &Catalog, forgotten: ForgetId) -> Vec<EventId> {
    let mut events = Vec::new();
    for (decision, event) in catalog.decisions.iter().zip(&catalog.decision_events) {
        if matches!(decision, UserDecision::Forget { id, purged: false, .. } if *id == forgotten) {
            events.push(*event);
        }
    }
    events
}
