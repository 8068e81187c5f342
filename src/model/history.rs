//! Events, as `skc log` shows them and `skc revert` chooses them.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{DocPath, EventId};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Event {
    pub id: EventId,
    pub time: Timestamp,
    pub author: String,
    pub action: Action,
    /// The document or the source that the event concerns. A decision has none.
    pub path: Option<DocPath>,
    pub detail: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Action {
    Added,
    Changed,
    Deleted,
    Followed,
    Unfollowed,
    Decided,
    Retracted,
}

impl Action {
    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::Added => "added",
            Self::Changed => "changed",
            Self::Deleted => "deleted",
            Self::Followed => "followed",
            Self::Unfollowed => "unfollowed",
            Self::Decided => "decided",
            Self::Retracted => "retracted",
        }
    }
}

/// Chooses events. Every condition that is given must hold.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Selection {
    pub ids: Vec<EventId>,
    /// A document, a folder or a source.
    pub path: Option<DocPath>,
    pub author: Option<String>,
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
}
