//! Decides whether a later statement takes the place of an earlier one, though the two share no wording but a few terms.

use std::cmp::Ordering;

use super::{Stated, bearing::Bearing, by_terms::by_terms, by_vectors::with_vectors};
use crate::{
    extract::{Matter, Value},
    model::{ClauseKind, NameKey, Voice},
};

/// Whether a statement could end any other.
pub(super) fn may_end_another(matter: &Matter) -> bool {
    matter.is_change
        || matter.vector.is_some()
        || matter.value != Value::Other
        || matches!(matter.kind, ClauseKind::Done | ClauseKind::Event | ClauseKind::Rule | ClauseKind::Decision)
}

pub(super) fn bearing(later: &Stated, earlier: &Stated) -> Option<Bearing> {
    let new = &*later.matter;
    let old = &*earlier.matter;
    if old.is_doubtful || !may_overrule(later, earlier) {
        return None;
    }
    let has_order = match order(later, earlier) {
        Some(Ordering::Greater) => true,
        None if (new.is_change || new.kind == ClauseKind::Done) && !old.is_change => false,
        _ => return None,
    };
    let by_terms = by_terms(new, old, has_order);
    let Some((vector, old_vector)) = new.vector.as_ref().zip(old.vector.as_ref()) else {
        return by_terms.map(|bearing| if new.is_doubtful { bearing.doubted() } else { bearing });
    };
    with_vectors(new, old, by_terms, vector.percent_to_end(old_vector))
}

/// People change their own statements, and the user anyone's. What is said in one project leaves the others alone, and so
/// also the rules that hold in all of them.
fn may_overrule(later: &Stated, earlier: &Stated) -> bool {
    let new = &later.matter.quote;
    let old = &earlier.matter.quote;
    let is_same_speaker = new.voice == old.voice && new.by == old.by && !new.voice.is_foreign();
    let is_in_reach = match (later.origin.project.as_deref(), earlier.origin.project.as_deref()) {
        (Some(one), Some(other)) => NameKey::of(one) == NameKey::of(other),
        (Some(_), None) => earlier.matter.kind != ClauseKind::Rule,
        (None, _) => true,
    };
    (is_same_speaker || new.voice == Voice::User) && is_in_reach && new.text != old.text
}

/// It is `None` where only an mtime could tell. The lines of one note are in the order of time only if the later says so.
fn order(later: &Stated, earlier: &Stated) -> Option<Ordering> {
    let new = &later.matter;
    let old = &earlier.matter;
    let by_moment = new.moment.zip(old.moment).map(|(new, old)| new.cmp(&old)).filter(|order| order.is_ne());
    let is_told_in_order = new.is_change || new.kind == ClauseKind::Done || new.quote.turn.is_some();
    let by_line =
        (later.origin.path == earlier.origin.path && is_told_in_order).then(|| later.index.cmp(&earlier.index));
    new.quote.when().order(old.quote.when()).or(by_moment).or(by_line)
}
