//! Lets a pin, a ruling, feedback or a forget find its fact again after the reader has changed.
//!
//! An id is a hash of a fact's wording, and another reader may cut the same sentence a word earlier or later. So where a
//! decision names an id that a claim does not have, the nearby wordings of its sentence are tried. If one has that id, the
//! claim takes it. An item's id has its kind in it, so for an item the other kinds are tried.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::{
    extract::{Claim, Digest, Mark, MarkKind, Word, value_of},
    model::{FactId, NameKey, UserDecision},
};

/// An object may have had up to this many more words at its end.
const MOST_WORDS_ADDED: usize = 12;

/// The ids that the user's decisions name, by the subjects of their facts.
#[derive(Default, PartialEq)]
pub(super) struct DecidedIds(FxHashMap<NameKey, FxHashSet<FactId>>);

impl DecidedIds {
    pub(super) fn new(decisions: &[UserDecision]) -> Self {
        let mut ids: FxHashMap<NameKey, FxHashSet<FactId>> = FxHashMap::default();
        for decision in decisions {
            let named = match decision {
                UserDecision::Pin { id, .. } | UserDecision::Feedback { id, .. } => vec![*id],
                UserDecision::Resolve { kept, dropped, .. } => [&kept[..], dropped].concat(),
                _ => Vec::new(),
            };
            let subject = NameKey::of(decision.subject());
            for (subject, id) in named.into_iter().map(|id| (subject, id)).chain(decision.forgotten_facts()) {
                ids.entry(subject).or_default().insert(id);
            }
        }
        Self(ids)
    }

    /// The subjects for which the two differ. The subject of every item is the empty name.
    pub(super) fn differing_subjects(&self, other: &Self) -> FxHashSet<NameKey> {
        self.0
            .keys()
            .chain(other.0.keys())
            .copied()
            .filter(|subject| self.0.get(subject) != other.0.get(subject))
            .collect()
    }

    /// Whether the two differ for any subject of this digest.
    pub(super) fn differ_for(&self, other: &Self, digest: &Digest) -> bool {
        let subjects = digest.names.iter().filter(|usage| !usage.claims.is_empty()).map(|usage| usage.key);
        let of_items = digest.marks.iter().any(|mark| !mark.is_explicit).then(|| NameKey::of(""));
        subjects
            .chain(of_items)
            .chain([NameKey::of(&digest.title)])
            .any(|subject| self.0.get(&subject) != other.0.get(&subject))
    }

    /// Returns the digest with the former ids of its claims, or `None` if no claim has one that is decided.
    pub(super) fn restored(&self, digest: &Digest) -> Option<Digest> {
        if self.0.is_empty() {
            return None;
        }
        let mut restored: Option<Digest> = None;
        for (usage_index, usage) in digest.names.iter().enumerate() {
            // A note's subject may have been its whole title.
            let title = usage.home.as_ref().map(|_| NameKey::of(&digest.title));
            for subject in [usage.key].into_iter().chain(title) {
                let Some(decided) = self.0.get(&subject) else { continue };
                for (index, claim) in usage.claims.iter().enumerate().filter(|(_, claim)| !decided.contains(&claim.id))
                {
                    let is_free =
                        |id: &FactId| decided.contains(id) && usage.claims.iter().all(|other| other.id != *id);
                    if let Some(id) = nearby_ids(subject, claim, digest.project.as_deref()).into_iter().find(is_free) {
                        let usage =
                            Arc::make_mut(&mut restored.get_or_insert_with(|| digest.clone()).names[usage_index]);
                        Arc::make_mut(&mut usage.claims[index]).id = id;
                    }
                }
            }
        }
        self.restore_marks(digest, &mut restored);
        restored
    }

    fn restore_marks(&self, digest: &Digest, restored: &mut Option<Digest>) {
        let Some(decided) = self.0.get(&NameKey::of("")) else { return };
        let mut former = FxHashMap::default();
        for mark in digest.marks.iter().filter(|mark| !mark.is_explicit && !decided.contains(&mark.id)) {
            let text = mark.quote.text.replace(['*', '`'], "").replace("[[", "").replace("]]", "");
            let kinds = [MarkKind::Preference, MarkKind::Lesson, MarkKind::Decision, MarkKind::Task];
            let ids = kinds.map(|kind| Mark::id_of(kind, &text, digest.project.as_deref()));
            former.extend(ids.into_iter().find(|id| decided.contains(id)).map(|id| (mark.id, id)));
        }
        if former.is_empty() {
            return;
        }
        let Digest { marks, names, .. } = restored.get_or_insert_with(|| digest.clone());
        let filed = names.iter_mut().flat_map(|usage| &mut Arc::make_mut(usage).marks);
        for mark in marks.iter_mut().chain(filed) {
            if let Some(id) = former.get(&mark.id) {
                Arc::make_mut(mark).id = *id;
            }
        }
    }
}

/// The ids that the claim would have if its predicate had ended at another word, or its object at another phrase.
/// `Acme Robotics` is never cut to `Acme`, which would be another fact.
fn nearby_ids(subject: NameKey, claim: &Claim, project: Option<&str>) -> Vec<FactId> {
    let rest = claim.quote.text.split_once(&*claim.object).map_or("", |(_, rest)| rest);
    let mut words: Vec<&str> = claim.predicate.split(' ').collect();
    let predicate_words = words.len();
    words.extend(claim.object.split(' ').chain(rest.split_whitespace().take(MOST_WORDS_ADDED)));

    let ends_phrase = |end: &usize| {
        let starts_another =
            |next: &&str| Word::of(&next.to_lowercase()).is_closed() || !next.starts_with(char::is_alphanumeric);
        words.get(*end).is_none_or(starts_another) || !words[end - 1].ends_with(char::is_alphanumeric)
    };

    let mut ids = vec![FactId::of(subject, &claim.predicate, &claim.value, claim.negated, project)];
    for cut in predicate_words.saturating_sub(2).max(1)..words.len().min(predicate_words + 3) {
        let predicate = words[..cut].join(" ").to_lowercase();
        let values = (cut + 1..=words.len()).filter(ends_phrase).map(|end| value_of(&words[cut..end].join(" ")));
        ids.extend(values.map(|value| FactId::of(subject, &predicate, &value, claim.negated, project)));
    }
    ids
}
