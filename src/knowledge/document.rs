//! A document as knowledge keeps it, and the parts of it that briefs read without loading the rest.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::origin::Origin;
use crate::{
    extract::{ConversationEnds, Digest, Fix, Handoff, Mark, Quote, Skill},
    model::Precision,
};

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Document {
    pub origin: Arc<Origin>,
    /// What the document says, without its boilerplate and the statements that are withdrawn.
    pub digest: Arc<Digest>,
    /// The digest with nothing left out, if that is another. What is left out depends on more than the document.
    full_digest: Option<Arc<Digest>>,
    /// The numbers of the lines that the notes around it have too, in ascending order.
    pub boilerplate: Arc<[u32]>,
}

impl Document {
    pub(super) fn new(origin: Arc<Origin>, digest: Arc<Digest>, full: Arc<Digest>, boilerplate: Arc<[u32]>) -> Self {
        let full_digest = (!Arc::ptr_eq(&digest, &full)).then_some(full);
        Self { origin, digest, full_digest, boilerplate }
    }

    pub(super) fn full_digest(&self) -> &Arc<Digest> {
        self.full_digest.as_ref().unwrap_or(&self.digest)
    }
}

/// Among the documents of a day, the user's own come first, and then those that state the date.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct RankInDay {
    is_foreign: bool,
    is_undated: bool,
}

impl RankInDay {
    /// `first` is the first of the document's sentences of that day.
    pub(super) fn of(origin: &Origin, first: &Quote) -> Self {
        Self { is_foreign: origin.voice.is_foreign(), is_undated: first.precision != Precision::Day }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct MarksOfDocument {
    pub origin: Arc<Origin>,
    pub marks: Vec<Arc<Mark>>,
    pub skills: Vec<Skill>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct FixesOfDocument {
    pub origin: Arc<Origin>,
    pub fixes: Vec<Fix>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Conversation {
    pub origin: Arc<Origin>,
    pub ends: ConversationEnds,
    pub handoff: Option<Handoff>,
}
