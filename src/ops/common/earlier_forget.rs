//! Finds a forget that was made before, to undo it or to turn it into a purge.

use crate::{
    model::{DocPath, EventId, ForgetId, NameKey, Traces, UserDecision},
    store::Catalog,
};

/// With its prefix, this much of an id is enough.
const SHORTEST_ID: usize = 4;

pub(crate) struct EarlierForget<'c> {
    pub event: EventId,
    pub id: ForgetId,
    pub label: Option<&'c str>,
    /// They are empty for a forget that another device made.
    pub traces: &'c Traces,
    pub shared: &'c Traces,
}

impl<'c> EarlierForget<'c> {
    /// The latest forget that has `text` for its id or label, or that hides that fact or this `document`.
    pub(crate) fn find(catalog: &'c Catalog, text: &str, document: Option<&DocPath>) -> Option<Self> {
        let newest_first = catalog.decisions.iter().zip(&catalog.decision_events).rev();
        let mut forgets = newest_first.filter_map(|(decision, &event)| match decision {
            UserDecision::Forget { id, label, traces, shared, .. } => {
                Some(Self { event, id: *id, label: label.as_deref(), traces, shared })
            }
            _ => None,
        });
        forgets.find(|forget| forget.is_meant_by(text, document))
    }

    /// What it hides on this device.
    pub(crate) fn effective_traces(&self) -> &'c Traces {
        if self.traces.is_empty() { self.shared } else { self.traces }
    }

    fn is_meant_by(&self, text: &str, document: Option<&DocPath>) -> bool {
        let is_id = text.len() >= SHORTEST_ID && (text.starts_with("x-") || text.starts_with("f-"));
        let is_meant = |name: &str| {
            NameKey::of(name) == NameKey::of(text)
                || (is_id && name.starts_with(text))
                || document.is_some_and(|path| path.as_str() == name)
        };
        let traces = self.effective_traces();
        let hides_only_that_fact =
            !traces.facts.is_empty() && traces.facts.iter().all(|(_, fact)| is_meant(&fact.to_string()));
        let hides_document = document.map(DocPath::hash).is_some_and(|path| {
            traces.documents.contains(&path) || traces.fingerprints.iter().any(|known| known.places.contains(&path))
        });
        is_meant(&self.id.to_string()) || self.label.is_some_and(is_meant) || hides_only_that_fact || hides_document
    }
}
