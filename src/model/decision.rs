//! What the user has decided about their memory: aliases, pages, resolutions, pins, feedback, forgets and sharing.

use std::fmt;

use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use super::{ConflictId, DocPath, FactId, ForgetId, Hash, Identity, NameKey, Sharing, SourceName, Traces, UserText};

/// One decision of the user's. The ledger keeps each as JSON.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "decision", rename_all = "snake_case")]
pub enum UserDecision {
    /// `alias` is another name for `name`.
    Alias { name: UserText, alias: UserText },
    /// `alias` is not another name for `name`, whatever a note says.
    Unalias { name: UserText, alias: UserText },
    /// The entity `name` has no page while it is `hidden`.
    Hide { name: UserText, hidden: bool },
    /// The entity `name` has the type `kind`. With none, its type is inferred again.
    Retype { name: UserText, kind: Option<UserText> },
    /// In the documents at or under `paths`, `name` means `new_name`. Each path is the text of a [`DocPath`].
    Split { name: UserText, new_name: UserText, paths: Vec<UserText> },
    /// Every earlier split of `new_name` from `name` is undone.
    Unsplit { name: UserText, new_name: UserText },
    /// The `kept` facts all hold, and each supersedes the `dropped` ones. With none kept, the dispute is open again.
    Resolve { subject: UserText, conflict: ConflictId, kept: Vec<FactId>, dropped: Vec<FactId>, on: Date },
    /// `id` is a fact about `subject`. If the subject is empty, it is a decision, a lesson or a task.
    Pin { subject: UserText, id: FactId, pinned: bool },
    /// The user found the item with this `id` useful, or wrong.
    Feedback {
        subject: UserText,
        id: FactId,
        useful: bool,
        on: Date,
        /// The documents that stated it then. An edit of one of them is not a new statement of it.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        stated_in: Vec<Hash>,
    },
    /// This says who the user is. With no names, git's identity holds again.
    Me { identity: Identity },
    /// `traces` apply everywhere on this device. `shared` are the traces of what other devices already know: they are
    /// sent to those devices, and apply to what is shared. A purge has no `label`.
    Forget { id: ForgetId, label: Option<UserText>, traces: Traces, shared: Traces, purged: bool },
    /// This says how much of a source other devices get. With no `sharing`, the source is private again.
    Share { source: SourceName, sharing: Option<Sharing> },
}

impl UserDecision {
    /// Lists the facts that this decision forgets, each with the key of its subject.
    pub fn forgotten_facts(&self) -> impl Iterator<Item = (NameKey, FactId)> {
        let all_traces = match self {
            Self::Forget { traces, shared, .. } => Some([traces, shared]),
            _ => None,
        };
        all_traces.into_iter().flatten().flat_map(|traces| traces.facts.iter().copied())
    }

    /// Returns the id if this is a purge that another device made. Such a purge arrives as a forget, and the bytes are
    /// still on this device.
    pub fn waiting_purge(&self) -> Option<ForgetId> {
        match self {
            Self::Forget { id, label: None, traces, shared, purged: false } if shared.is_purge && traces.is_empty() => {
                Some(*id)
            }
            _ => None,
        }
    }

    /// Returns the name of the entity that the decision is about, or an empty string if there is none.
    pub fn subject(&self) -> &str {
        match self {
            Self::Alias { name, .. }
            | Self::Unalias { name, .. }
            | Self::Hide { name, .. }
            | Self::Retype { name, .. }
            | Self::Split { name, .. }
            | Self::Unsplit { name, .. }
            | Self::Resolve { subject: name, .. }
            | Self::Pin { subject: name, .. }
            | Self::Feedback { subject: name, .. } => name,
            Self::Forget { .. } | Self::Share { .. } | Self::Me { .. } => "",
        }
    }
}

/// A fact's id is shown as `f-` and its first twelve digits.
const SHORT_ID: usize = 14;

impl fmt::Display for UserDecision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Alias { name, alias } => write!(f, "{alias} is another name for {name}"),
            Self::Pin { id, pinned: true, .. } => write!(f, "{id:.SHORT_ID$} is pinned"),
            Self::Pin { id, pinned: false, .. } => write!(f, "{id:.SHORT_ID$} is no longer pinned"),
            Self::Feedback { id, useful: true, .. } => write!(f, "{id:.SHORT_ID$} was useful"),
            Self::Feedback { id, useful: false, .. } => write!(f, "{id:.SHORT_ID$} was wrong"),
            Self::Unalias { name, alias } => write!(f, "{alias} is not {name}"),
            Self::Hide { name, hidden: true } => write!(f, "{name} is hidden"),
            Self::Hide { name, hidden: false } => write!(f, "{name} is no longer hidden"),
            Self::Retype { name, kind: Some(kind) } => write!(f, "{name} has the type {kind}"),
            Self::Retype { name, kind: None } => write!(f, "the type of {name} is inferred"),
            Self::Split { name, new_name, paths } => {
                let paths: Vec<String> = paths.iter().map(|path| path.replace(DocPath::MEMBERS, "")).collect();
                write!(f, "{name} means {new_name} in {}", paths.join(", "))
            }
            Self::Unsplit { name, new_name } => write!(f, "{new_name} is no longer split from {name}"),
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
            Self::Resolve { subject, conflict, kept, dropped, .. } => match kept.first() {
                None => write!(f, "{conflict}, about {subject}, is open again"),
                Some(_) if dropped.is_empty() => write!(f, "all sides of {conflict}, about {subject}, hold"),
                Some(fact) => write!(f, "{fact:.SHORT_ID$} settles {conflict}, about {subject}"),
            },
        }
    }
}
