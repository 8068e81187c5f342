//! What the user has decided about their memory: aliases, resolutions, pins, feedback, forgets and sharing.

use super::{ConflictId, FactId, ForgetId, Hash, Identity, NameKey, Sharing, SourceName, Traces, UserText};
use jiff::civil::Date;
use serde::{Deserialize, Serialize};
use std::{collections::BTreeMap, fmt};

/// What the user has ruled. The ledger keeps each as JSON.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "decision", rename_all = "snake_case")]
pub enum UserDecision {
    /// `alias` is another name for `name`.
    Alias { name: UserText, alias: UserText },
    /// It is not, whatever a note says.
    Unalias { name: UserText, alias: UserText },
    /// The `kept` facts all hold, and each supersedes the `dropped` ones. With none kept, the dispute is open again.
    Resolve { subject: UserText, conflict: ConflictId, kept: Vec<FactId>, dropped: Vec<FactId>, on: Date },
    /// `id` is a fact of `subject`'s, or with no subject a decision, a lesson or a task.
    Pin { subject: UserText, id: FactId, pinned: bool },
    Feedback {
        subject: UserText,
        id: FactId,
        useful: bool,
        on: Date,
        /// The documents that stated it then. An edit of one of them is not a new statement of it.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        stated_in: Vec<Hash>,
    },
    /// Who the user is. With no names, git's identity holds again.
    Me { identity: Identity },
    /// `traces` hold everywhere. `shared` are those that other devices know of already: they travel, and hold for what
    /// is shared. A purge has no `label`.
    Forget { id: ForgetId, label: Option<UserText>, traces: Traces, shared: Traces, purged: bool },
    /// With no `sharing`, the source is private again.
    Share { source: SourceName, sharing: Option<Sharing> },
}

/// What the user has said of two facts that clash.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Verdict {
    First,
    Second,
    Both,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct PairRuling {
    pub verdict: Verdict,
    pub on: Date,
    pub conflict: ConflictId,
}

impl PairRuling {
    /// The last word on each pair of facts, the lesser id first.
    pub(crate) fn all<'a>(decisions: impl Iterator<Item = &'a UserDecision>) -> BTreeMap<(FactId, FactId), Self> {
        let mut ruled = BTreeMap::new();
        for decision in decisions {
            let UserDecision::Resolve { kept, dropped, on, conflict, .. } = decision else { continue };
            let all = || kept.iter().chain(dropped).copied();
            for pair in all().flat_map(|a| all().map(move |b| (a, b))).filter(|(a, b)| a < b) {
                let verdict = match (kept.contains(&pair.0), kept.contains(&pair.1)) {
                    (true, true) => Verdict::Both,
                    (true, false) => Verdict::First,
                    (false, true) => Verdict::Second,
                    (false, false) => {
                        ruled.remove(&pair);
                        continue;
                    }
                };
                ruled.insert(pair, Self { verdict, on: *on, conflict: *conflict });
            }
        }
        ruled
    }
}

impl UserDecision {
    /// Each with its subject.
    pub fn forgotten_facts(&self) -> impl Iterator<Item = (NameKey, FactId)> {
        let both = if let Self::Forget { traces, shared, .. } = self { Some([traces, shared]) } else { None };
        both.into_iter().flatten().flat_map(|traces| traces.facts.iter().copied())
    }

    /// The id of a purge that another device made. It has arrived as a forget, and its bytes are still here.
    pub fn waiting_purge(&self) -> Option<ForgetId> {
        match self {
            Self::Forget { id, label: None, traces, shared, purged: false } if shared.is_purge && traces.is_empty() => {
                Some(*id)
            }
            _ => None,
        }
    }

    /// The name of the entity that it is about.
    pub fn subject(&self) -> &str {
        match self {
            Self::Alias { name, .. }
            | Self::Unalias { name, .. }
            | Self::Resolve { subject: name, .. }
            | Self::Pin { subject: name, .. }
            | Self::Feedback { subject: name, .. } => name,
            Self::Forget { .. } | Self::Share { .. } | Self::Me { .. } => "",
        }
    }
}

impl fmt::Display for UserDecision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Alias { name, alias } => write!(f, "{alias} is another name for {name}"),
            Self::Pin { id, pinned, .. } => {
                write!(f, "{id:.14} is {}", if *pinned { "pinned" } else { "no longer pinned" })
            }
            Self::Feedback { id, useful, .. } => {
                write!(f, "{id:.14} was {}", if *useful { "useful" } else { "wrong" })
            }
            Self::Unalias { name, alias } => write!(f, "{alias} is not {name}"),
            Self::Forget { id, purged: true, .. } => write!(f, "{id}: something is purged"),
            Self::Me { identity } if identity.names.is_empty() => write!(f, "the user is whoever git says"),
            Self::Me { identity } => write!(f, "the user is {}", identity.names.join(", ")),
            Self::Forget { id, .. } if self.waiting_purge().is_some() => {
                write!(f, "{id}: something was purged on another device, and is hidden here")
            }
            Self::Forget { id, label, .. } => {
                write!(f, "{id}: {} is forgotten", label.as_deref().unwrap_or("something"))
            }
            Self::Share { source, sharing: None } => write!(f, "{source} is not shared"),
            Self::Share { source, sharing: Some(Sharing::Facts) } => {
                write!(f, "the facts of {source} are shared, with their quotes")
            }
            Self::Share { source, sharing: Some(Sharing::Text) } => {
                write!(f, "{source} is shared, with its whole masked text")
            }
            Self::Resolve { subject, conflict, kept, dropped, .. } => match (kept.first(), dropped.is_empty()) {
                (None, _) => write!(f, "{conflict}, about {subject}, is open again"),
                (Some(_), true) => write!(f, "all sides of {conflict}, about {subject}, hold"),
                (Some(fact), false) => write!(f, "{fact:.14} settles {conflict}, about {subject}"),
            },
        }
    }
}
