//! Translates between the user's decisions and the form in which devices share them: a matter and its outcome.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use crate::{
    knowledge::Knowledge,
    model::{FactId, ForgetId, NameKey, PairRuling, Traces, UserDecision, UserText, Verdict},
    store::Catalog,
};

/// A question that the user can decide. In a pair, the lesser id comes first, so that all devices use the same key.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Matter {
    /// Which of two conflicting facts holds?
    Clash(FactId, FactId),
    /// Is this thing forgotten?
    Forget(ForgetId),
    /// Are these two names one entity?
    Alias(NameKey, NameKey),
    /// Is this entity hidden?
    Hidden(NameKey),
    /// Which type has the user given this entity?
    Kind(NameKey),
}

/// The answer to a [`Matter`].
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Outcome {
    /// The matter is undecided, because a decision was undone or because devices disagree.
    Open,
    PairRuling(PairRuling),
    Forgotten(Traces),
    /// The first value is whether the two names are one entity. The second is whether it goes by the first name.
    Joined(bool, bool),
    Hidden(bool),
    /// The key of one of [`SHARED_KINDS`], or `None` if the entity has not been given one of those.
    Kind(Option<NameKey>),
}

/// The types that reach other devices. Devices exchange only hashes, so each has to know the words already.
const SHARED_KINDS: [&str; 11] = [
    "person",
    "organisation",
    "organization",
    "company",
    "team",
    "place",
    "project",
    "product",
    "service",
    "tool",
    "event",
];

/// The facts and names that other devices know of. Only decisions about these may be sent to them.
pub(crate) struct KnownToOthers<'k> {
    pub knowledge: &'k Knowledge,
    /// Each fact has the name of its entity.
    pub facts: FxHashMap<FactId, &'k str>,
    pub names: FxHashSet<NameKey>,
}

impl Matter {
    pub(super) fn may_be_shared(self, known: &KnownToOthers) -> bool {
        match self {
            Self::Clash(a, b) => known.facts.contains_key(&a) && known.facts.contains_key(&b),
            Self::Alias(a, b) => known.names.contains(&a) && known.names.contains(&b),
            Self::Hidden(name) | Self::Kind(name) => known.names.contains(&name),
            Self::Forget(_) => true,
        }
    }

    /// Whether a device can take in the outcome only once it knows the names.
    pub(super) fn needs_names(self) -> bool {
        matches!(self, Self::Alias(..) | Self::Hidden(_) | Self::Kind(_))
    }

    /// Returns the outcome that holds while devices disagree. Two names stay apart, a page is as it was compiled, and any
    /// other matter is open.
    pub(super) fn disputed_outcome(self) -> Outcome {
        match self {
            Self::Alias(..) => Outcome::Joined(false, true),
            Self::Hidden(_) => Outcome::Hidden(false),
            Self::Kind(_) => Outcome::Kind(None),
            Self::Clash(..) | Self::Forget(_) => Outcome::Open,
        }
    }

    /// Returns the decision that gives this matter `outcome`, where it had `previous` before.
    ///
    /// Returns `None` if no decision does that, as when something is no longer forgotten, or a name is not known here.
    pub(super) fn to_decision(
        self,
        outcome: &Outcome,
        previous: Option<&Outcome>,
        known: &KnownToOthers,
    ) -> Option<UserDecision> {
        match (self, outcome) {
            (Self::Clash(a, b), _) => resolution(a, b, outcome, previous, known),
            (Self::Forget(id), Outcome::Forgotten(shared)) => Some(UserDecision::Forget {
                id,
                label: None,
                traces: Traces::default(),
                shared: shared.clone(),
                purged: false,
            }),
            (Self::Alias(a, b), &Outcome::Joined(are_one, goes_by_first)) => {
                let (name, alias) = if goes_by_first { (a, b) } else { (b, a) };
                let name = UserText::from(known.knowledge.spelling(name)?);
                let alias = UserText::from(known.knowledge.spelling(alias)?);
                Some(if are_one { UserDecision::Alias { name, alias } } else { UserDecision::Unalias { name, alias } })
            }
            (Self::Hidden(name), &Outcome::Hidden(hidden)) => {
                Some(UserDecision::Hide { name: known.knowledge.spelling(name)?.into(), hidden })
            }
            (Self::Kind(name), &Outcome::Kind(kind)) => {
                let kind = kind.and_then(shared_kind).map(UserText::from);
                Some(UserDecision::Retype { name: known.knowledge.spelling(name)?.into(), kind })
            }
            _ => None,
        }
    }
}

impl Outcome {
    /// Two rulings agree if they have the same verdict, even if they were made on different days.
    pub(super) fn agrees_with(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::PairRuling(a), Self::PairRuling(b)) => a.verdict == b.verdict,
            _ => self == other,
        }
    }

    fn ruling(&self) -> Option<PairRuling> {
        match self {
            Self::PairRuling(ruling) => Some(*ruling),
            _ => None,
        }
    }
}

/// Returns the last outcome of each matter that this device's ledger has a decision on.
pub(super) fn local_outcomes(catalog: &Catalog) -> BTreeMap<Matter, Outcome> {
    let mut outcomes = BTreeMap::new();
    for ((a, b), ruling) in PairRuling::all(catalog.decisions.iter()) {
        outcomes.insert(Matter::Clash(a, b), Outcome::PairRuling(ruling));
    }
    for decision in &catalog.decisions {
        match decision {
            UserDecision::Forget { id, shared, .. } if !shared.is_empty() => {
                outcomes.insert(Matter::Forget(*id), Outcome::Forgotten(shared.clone()));
            }
            UserDecision::Alias { name, alias } | UserDecision::Unalias { name, alias } => {
                let name = NameKey::of(name);
                let alias = NameKey::of(alias);
                let are_one = matches!(decision, UserDecision::Alias { .. });
                outcomes
                    .insert(Matter::Alias(name.min(alias), name.max(alias)), Outcome::Joined(are_one, name < alias));
            }
            UserDecision::Hide { name, hidden } => {
                outcomes.insert(Matter::Hidden(NameKey::of(name)), Outcome::Hidden(*hidden));
            }
            UserDecision::Retype { name, kind } => {
                let kind = kind.as_deref().map(NameKey::of).filter(|&key| shared_kind(key).is_some());
                outcomes.insert(Matter::Kind(NameKey::of(name)), Outcome::Kind(kind));
            }
            _ => {}
        }
    }
    outcomes
}

fn shared_kind(key: NameKey) -> Option<&'static str> {
    SHARED_KINDS.into_iter().find(|kind| NameKey::of(kind) == key)
}

/// Returns the decision that settles the clash of `a` and `b`, or that opens it again by keeping neither.
fn resolution(
    a: FactId,
    b: FactId,
    outcome: &Outcome,
    previous: Option<&Outcome>,
    known: &KnownToOthers,
) -> Option<UserDecision> {
    let ruling = outcome.ruling();
    // A clash that is opened again takes its date and its conflict from the ruling that it had.
    let PairRuling { on, conflict, .. } = ruling.or_else(|| previous?.ruling())?;
    let (kept, dropped) = match ruling.map(|ruling| ruling.verdict) {
        Some(Verdict::First) => (vec![a], vec![b]),
        Some(Verdict::Second) => (vec![b], vec![a]),
        Some(Verdict::Both) => (vec![a, b], Vec::new()),
        None => (Vec::new(), vec![a, b]),
    };
    let subject = known.facts.get(&a).or(known.facts.get(&b)).copied().unwrap_or_default();
    Some(UserDecision::Resolve { subject: subject.into(), conflict, kept, dropped, on })
}
