//! The index of a scope. It shares the words and the vectors of the whole index, and only its own documents are live in it.
//!
//! Ranking counts live passages alone, so it goes as it would in a store that had no other documents.

use std::{mem, ops::Range};

use super::{AnalysedDocument, Index, column::Column};
use crate::model::{DocPath, EventId};

#[derive(Default)]
pub(crate) struct Subset {
    index: Index,
    /// The live slots that have no vector yet.
    unembedded: Vec<usize>,
}

impl Subset {
    /// Whether it can follow `whole`. If not, a new one must be made.
    pub(crate) fn fits(&self, whole: &Index) -> bool {
        self.index.members.is_some() && self.index.numbering == whole.numbering
    }

    /// The documents that `whole` has gained since the last update.
    pub(crate) fn unseen<'w>(&self, whole: &'w Index) -> impl Iterator<Item = &'w DocPath> + use<'w> {
        whole.documents.range(self.index.next_document..).map(|(_, entry)| &entry.path)
    }

    /// Moves on to a later state of the whole index, with fewer and more of its documents.
    pub(crate) fn update(&mut self, whole: &Index, removed: &[EventId], added: &[EventId]) {
        let mut members = self.index.members.take().unwrap_or_default();
        for &event in removed {
            set_membership(&mut self.index, &mut members, event, false);
        }
        let Index { mut live, live_sittings, speaker_terms, live_passages, live_words, .. } =
            mem::take(&mut self.index);
        live.pad(whole.rows.len(), &false);
        members.pad(whole.next_document as usize, &false);
        let mut index = Index { live, live_sittings, speaker_terms, live_passages, live_words, ..whole.clone() };

        self.unembedded.retain(|&slot| index.live[slot]);
        for &event in added {
            self.unembedded.extend(set_membership(&mut index, &mut members, event, true));
        }
        self.unembedded.retain(|&slot| index.vectors.get(slot).is_none());
        index.embedded_passages = index.live_passages - self.unembedded.len();
        index.members = Some(members);
        self.index = index;
    }

    /// `extra` is a document that the whole index does not have. It is found by its words alone.
    pub(crate) fn index(&self, extra: Option<(DocPath, EventId, AnalysedDocument)>) -> Index {
        let mut index = self.index.clone();
        if let Some((path, event, AnalysedDocument { summary, passages })) = extra {
            index.members.iter_mut().for_each(|members| members.push(true));
            index.embedded_passages += passages.len();
            let first_slot = index.insert(path, event, summary);
            index.keywords.append(first_slot, passages);
        }
        index
    }
}

/// Gives the slots that have changed.
fn set_membership(index: &mut Index, members: &mut Column<bool>, event: EventId, is_member: bool) -> Range<usize> {
    let Some(&document) = index.by_event.get(&event) else { return 0..0 };
    if members[document as usize] == is_member {
        return 0..0;
    }
    members[document as usize] = is_member;
    let entry = index.documents[&document].clone();
    if is_member {
        index.count_in(&entry);
    } else {
        index.count_out(&entry);
    }
    entry.slots.clone()
}
