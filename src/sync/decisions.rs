//! The decisions of all devices, as one Automerge map with a key for each matter that can be decided.
//!
//! A device that has seen another's decision overrules it. Two that did not see each other's both stay under their key,
//! and if they differ the matter is open. Only hashes are in the map, since nothing can be purged from its history.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use automerge::{AutoCommit, ROOT, ReadDoc, transaction::Transactable};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use crate::{
    knowledge::Knowledge,
    model::{FactId, ForgetId, NameKey, PairRuling, Traces, UserDecision, Verdict},
    store::{Catalog, Merge},
};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Matter {
    Clash(FactId, FactId),
    Forget(ForgetId),
    Alias(NameKey, NameKey),
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Outcome {
    Open,
    PairRuling(PairRuling),
    Forgotten(Traces),
    /// Whether the two names are one entity, and whether it goes by the first.
    Joined(bool, bool),
}

#[derive(Serialize, Deserialize)]
struct Entry {
    outcome: Outcome,
    device: String,
}

/// What other devices know of, and so may hear decisions about.
pub(crate) struct KnownToOthers<'k> {
    pub knowledge: &'k Knowledge,
    /// Each with the name of its entity.
    pub facts: FxHashMap<FactId, &'k str>,
    pub names: FxHashSet<NameKey>,
}

pub(crate) struct Replica {
    document: AutoCommit,
    before: BTreeMap<Matter, Entry>,
}

impl Replica {
    pub(crate) fn load(bytes: &[u8]) -> Result<Self> {
        Ok(Self { document: AutoCommit::load(bytes)?, before: BTreeMap::new() })
    }

    /// Puts in what this device has decided since it last merged, and gives each in words.
    pub(crate) fn offer(&mut self, catalog: &Catalog, known: &KnownToOthers, device: &str) -> Result<Vec<String>> {
        let (merged, mut own, mut said) = (self.entries(), BTreeMap::new(), Vec::new());
        own.extend(
            merged.keys().filter(|matter| !matches!(matter, Matter::Alias(..))).map(|matter| (*matter, Outcome::Open)),
        );
        own.extend(
            PairRuling::all(catalog.decisions.iter())
                .into_iter()
                .map(|((a, b), ruled)| (Matter::Clash(a, b), Outcome::PairRuling(ruled))),
        );
        for decision in &catalog.decisions {
            match decision {
                UserDecision::Forget { id, shared, .. } if !shared.is_empty() => {
                    drop(own.insert(Matter::Forget(*id), Outcome::Forgotten(shared.clone())))
                }
                UserDecision::Alias { name, alias } | UserDecision::Unalias { name, alias } => {
                    let (name, alias) = (NameKey::of(name), NameKey::of(alias));
                    own.insert(
                        Matter::Alias(name.min(alias), name.max(alias)),
                        Outcome::Joined(matches!(decision, UserDecision::Alias { .. }), name < alias),
                    );
                }
                _ => {}
            }
        }
        let decided: BTreeSet<Matter> = own.keys().copied().collect();
        for (matter, outcome) in own {
            let is_shared = match matter {
                Matter::Clash(a, b) => known.facts.contains_key(&a) && known.facts.contains_key(&b),
                Matter::Alias(a, b) => known.names.contains(&a) && known.names.contains(&b),
                Matter::Forget(_) => true,
            };
            if merged.get(&matter).map_or(is_shared, |entry| entry.outcome != outcome) {
                let words = decision(matter, &outcome, merged.get(&matter), known).map(|decision| decision.to_string());
                said.push(words.unwrap_or("something is no longer forgotten".into()));
                self.document.put(
                    ROOT,
                    serde_json::to_string(&matter)?,
                    serde_json::to_string(&Entry { outcome, device: device.into() })?,
                )?;
            }
        }
        self.before = self.entries();
        // An alias that came before its names is tried again.
        self.before.retain(|matter, _| decided.contains(matter));
        Ok(said)
    }

    pub(crate) fn merge(&mut self, theirs: &[u8]) -> Result<()> {
        Ok(self.document.merge(&mut AutoCommit::load(theirs)?).map(drop)?)
    }

    /// Whether it has anything that a saved replica lacks.
    pub(crate) fn is_ahead_of(&mut self, saved: &[u8]) -> bool {
        let heads = |document: &mut AutoCommit| document.get_heads().into_iter().collect::<BTreeSet<_>>();
        AutoCommit::load(saved).map_or(true, |mut saved| heads(&mut saved) != heads(&mut self.document))
    }

    /// What merging has changed since [`Self::offer`], as the ledger is to record it.
    pub(crate) fn merged(&mut self, catalog: &Catalog, known: &KnownToOthers) -> Merge {
        let mut merge = Merge { made: Vec::new(), retracted: Vec::new(), replica: self.document.save() };
        for (matter, Entry { outcome, device }) in self.entries() {
            let before = self.before.get(&matter);
            if before.map_or(&Outcome::Open, |entry| &entry.outcome) == &outcome {
                continue;
            }
            // Another device can't undo a purge.
            let is_undone = |own: &UserDecision| matches!(own, UserDecision::Forget { id, purged: false, .. } if matter == Matter::Forget(*id));
            merge.retracted.extend(
                catalog
                    .decisions
                    .iter()
                    .zip(&catalog.decision_events)
                    .filter(|(own, _)| is_undone(own))
                    .map(|(_, event)| *event),
            );
            merge.made.extend(
                decision(matter, &outcome, before, known)
                    .map(|decision| (format!("@{}", super::branch::plain_name(&device)), decision)),
            );
        }
        merge
    }

    /// What can't be read is passed over.
    fn entries(&self) -> BTreeMap<Matter, Entry> {
        let entry = |key: String| {
            let mut values: Vec<String> = self
                .document
                .get_all(ROOT, &key)
                .ok()?
                .into_iter()
                .filter_map(|(value, _)| value.into_string().ok())
                .collect();
            values.sort();
            let mut entries = values.iter().filter_map(|json| serde_json::from_str::<Entry>(json).ok());
            let mut first = entries.next()?;
            let agree = |a: &Outcome, b: &Outcome| {
                matches!((a, b), (Outcome::PairRuling(a), Outcome::PairRuling(b)) if a.verdict == b.verdict) || a == b
            };
            let matter = serde_json::from_str(&key).ok()?;
            if !entries.all(|other| agree(&first.outcome, &other.outcome)) {
                first.outcome =
                    if matches!(matter, Matter::Alias(..)) { Outcome::Joined(false, true) } else { Outcome::Open };
            }
            Some((matter, first))
        };
        self.document.keys(ROOT).filter_map(entry).collect()
    }
}

fn decision(matter: Matter, outcome: &Outcome, before: Option<&Entry>, known: &KnownToOthers) -> Option<UserDecision> {
    Some(match (matter, outcome) {
        (Matter::Clash(a, b), _) => {
            let ruled = |outcome: &Outcome| if let Outcome::PairRuling(ruled) = outcome { Some(*ruled) } else { None };
            let PairRuling { on, conflict, .. } = ruled(outcome).or_else(|| ruled(&before?.outcome))?;
            let (kept, dropped) = match ruled(outcome).map(|ruled| ruled.verdict) {
                Some(Verdict::First) => (vec![a], vec![b]),
                Some(Verdict::Second) => (vec![b], vec![a]),
                Some(Verdict::Both) => (vec![a, b], Vec::new()),
                None => (Vec::new(), vec![a, b]),
            };
            UserDecision::Resolve {
                subject: known.facts.get(&a).or(known.facts.get(&b)).copied().unwrap_or_default().into(),
                conflict,
                kept,
                dropped,
                on,
            }
        }
        (Matter::Forget(id), Outcome::Forgotten(shared)) => {
            UserDecision::Forget { id, label: None, traces: Traces::default(), shared: shared.clone(), purged: false }
        }
        (Matter::Alias(a, b), &Outcome::Joined(are_one, by_first)) => {
            let [name, alias] = if by_first { [a, b] } else { [b, a] }
                .map(|key| known.knowledge.spelling(key).map(crate::model::UserText::from));
            if are_one {
                UserDecision::Alias { name: name?, alias: alias? }
            } else {
                UserDecision::Unalias { name: name?, alias: alias? }
            }
        }
        _ => return None,
    })
}
