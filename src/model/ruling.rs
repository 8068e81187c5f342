//! What the user has ruled on each pair of facts that clash.

use std::collections::BTreeMap;

use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use super::{ConflictId, FactId, UserDecision};

/// How the user settled a clash between two facts, on which day, and as part of which conflict.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct PairRuling {
    pub verdict: Verdict,
    pub on: Date,
    pub conflict: ConflictId,
}

/// Which of the two facts holds. The first is the one with the lesser id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Verdict {
    First,
    Second,
    Both,
}

impl PairRuling {
    /// Returns the latest ruling on each pair of facts. A pair has the lesser id first.
    pub(crate) fn all<'a>(decisions: impl Iterator<Item = &'a UserDecision>) -> BTreeMap<(FactId, FactId), Self> {
        let mut rulings = BTreeMap::new();
        for decision in decisions {
            let UserDecision::Resolve { kept, dropped, on, conflict, .. } = decision else { continue };
            let facts = || kept.iter().chain(dropped).copied();
            for first in facts() {
                for second in facts().filter(|&second| first < second) {
                    if let Some(verdict) = Verdict::between(first, second, kept) {
                        rulings.insert((first, second), Self { verdict, on: *on, conflict: *conflict });
                    } else {
                        rulings.remove(&(first, second));
                    }
                }
            }
        }
        rulings
    }
}

impl Verdict {
    /// Returns `None` if neither fact was kept, which leaves the clash between them unsettled.
    fn between(first: FactId, second: FactId, kept: &[FactId]) -> Option<Self> {
        match (kept.contains(&first), kept.contains(&second)) {
            (true, true) => Some(Self::Both),
            (true, false) => Some(Self::First),
            (false, true) => Some(Self::Second),
            (false, false) => None,
        }
    }
}
