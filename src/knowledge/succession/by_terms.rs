//! Compares two statements by their terms and the sorts of their values.

use super::bearing::Bearing;
use crate::{
    extract::{Matter, Value},
    model::{ClauseKind, NameKey, speakers},
};

/// `has_order` tells that `new` is known to be the later.
pub(super) fn by_terms(new: &Matter, old: &Matter, has_order: bool) -> Option<Bearing> {
    match (new.kind, old.kind) {
        (ClauseKind::Done | ClauseKind::Event, ClauseKind::Task) => on_task(new, old),
        (ClauseKind::Done | ClauseKind::Task | ClauseKind::Lesson, _) | (_, ClauseKind::Done | ClauseKind::Lesson) => {
            None
        }
        (_, ClauseKind::Task) => on_old_value(new, old),
        // What has happened stays so. Only the date of a plan can change.
        (_, ClauseKind::Event) if old.value != Value::Time || !new.is_change => None,
        _ if new.is_change => on_old_value(new, old).or_else(|| on_role(new, old)).or_else(|| of_change(new, old)),
        _ if has_order && new.kind != ClauseKind::Event => without_cue(new, old),
        _ => None,
    }
}

/// Whether the words leave no doubt of `bearing`, whatever the vectors say.
pub(super) fn is_plain_from_words(new: &Matter, old: &Matter, bearing: Bearing) -> bool {
    let has_same_subject = !new.subject_terms.is_empty()
        && !old.subject_terms.is_empty()
        && (is_subset(&new.subject_terms, &old.subject_terms) || is_subset(&old.subject_terms, &new.subject_terms));
    let has_most_of_both = 3 * count_shared(&new.terms, &old.terms) >= 2 * new.terms.len().max(old.terms.len());
    let is_whole_value = !old.value_terms.is_empty() && is_subset(&old.value_terms, &new.old_terms);
    let is_choice = matches!(old.kind, ClauseKind::Decision | ClauseKind::Rule) && !old.is_of_meeting;
    let names_it = bearing == Bearing::NamesIt && (has_same_subject || is_whole_value || is_choice);
    let is_denial = new.negated != old.negated
        && !old.terms.is_empty()
        && is_subset(&old.terms, &new.terms)
        && is_subset(&new.value_terms, &old.value_terms);
    let has_new_value = has_same_subject && old.value != Value::Other && new.value != Value::Other && new.is_change;
    names_it
        || (has_most_of_both && (new.is_change || !new.is_of_meeting || has_same_subject))
        || has_new_value
        || (is_denial && is_choice && new.is_change)
        || (new.is_change && on_role(new, old).is_some())
}

fn on_task(done: &Matter, task: &Matter) -> Option<Bearing> {
    let shared = count_shared(&done.terms, &task.terms);
    // The object of a task matters more than its verb: `book the van` is done by `the van is sorted`.
    let shared_object = count_shared(&done.terms, &task.value_terms);
    let has_most = 2 * shared > task.terms.len() || (shared >= 2 && 2 * shared_object >= task.value_terms.len());
    let is_narrower = shared >= 2 && 2 * shared > core_size(done) && covers_task(done, task);
    let is_same_work = match done.kind {
        ClauseKind::Done => has_most || is_narrower,
        _ => has_most && shared >= 2,
    };
    match is_same_work && !are_different_jobs(done, task, shared) {
        _ if done.negated => None,
        true => Some(Bearing::Ends(shared)),
        false => (shared >= 2 && !done.is_doubtful || is_same_work).then_some(Bearing::Perhaps(shared)),
    }
}

/// One item of a long list does not finish it.
pub(super) fn covers_task(done: &Matter, task: &Matter) -> bool {
    3 * count_shared(&done.terms, &task.value_terms) >= task.value_terms.len()
}

/// This is true of `the invoice to Acme` and `the invoice to Globex`, and of `PR 41` and `PR 42`. Other words of their own
/// tell two jobs apart only if they have little in common.
pub(super) fn are_different_jobs(one: &Matter, other: &Matter, shared: usize) -> bool {
    let has_own_word = |one: &Matter, other: &Matter| {
        let is_own = |term: &&u32| !other.terms.contains(term) && !other.value_terms.contains(term);
        let is_name_or_figure = |term: &u32| one.name_terms.contains(term) || !one.terms.contains(term);
        one.value_terms.iter().filter(is_own).any(|term| shared < 3 || is_name_or_figure(term))
    };
    has_own_word(one, other) && has_own_word(other, one)
}

/// `switched from Jest to Vitest` ends `we chose Jest`, and `from 100 to 250` ends the 100 of the same matter.
fn on_old_value(new: &Matter, old: &Matter) -> Option<Bearing> {
    let in_value = count_shared(&new.old_terms, &old.value_terms);
    let in_subject = count_shared(&new.old_terms, &old.subject_terms);
    let shared = count_shared(&new.terms, &old.terms);
    let is_whole_value =
        2 * in_value >= old.value_terms.len() && old.value == Value::Other && old.kind != ClauseKind::Task;
    let names_value =
        2 * in_value > new.old_terms.len() && (is_whole_value || shared > 0) && !are_of_different_things(new, old);
    // `Priya takes over billing from Marcus` ends `Marcus leads billing`.
    let names_holder = 2 * in_subject > new.old_terms.len() && count_shared(&new.value_terms, &old.value_terms) > 0;
    // One that already says the new thing, or is against the old one, stands.
    let agrees = old.negated || (!new.value_terms.is_empty() && is_subset(&new.value_terms, &old.value_terms));
    let ends_it = (names_value && !agrees && !is_of_another_name(new, old)) || (names_holder && !old.negated);
    (ends_it && !denies_change(new)).then_some(Bearing::NamesIt)
}

/// Whether `new` names an old value, but not as one that has ended for `old`.
pub(super) fn leaves_old_value_alone(new: &Matter, old: &Matter) -> bool {
    denies_change(new) || (is_of_another_name(new, old) && count_shared(&new.old_terms, &old.subject_terms) == 0)
}

/// `We moved from Berlin` does not say that Priya has.
fn is_of_another_name(new: &Matter, old: &Matter) -> bool {
    old.named_subject.is_some_and(|name| Some(name) != new.filed_under && name != NameKey::of(speakers::USER))
        && count_shared(&old.subject_terms, &new.terms) == 0
}

/// This is true of `We are not switching from Postgres to MySQL`.
fn denies_change(new: &Matter) -> bool {
    new.negated && !new.value_terms.is_empty()
}

/// `Ffion is our first aider now` ends `Our first aider is Gethin`.
fn on_role(new: &Matter, old: &Matter) -> Option<Bearing> {
    let role = |matter: &Matter| -> Vec<u32> {
        let parts = matter.subject_terms.iter().chain(&matter.value_terms);
        parts.filter(|term| !matter.name_terms.contains(term)).copied().collect()
    };
    let is_within = |role: &[u32], other: &Matter| !role.is_empty() && is_subset(role, &other.terms);
    let has_own_name = |one: &Matter, other: &Matter| !is_subset(&one.name_terms, &other.name_terms);
    let is_same_role = is_within(&role(old), new) || is_within(&role(new), old);
    let is_new_holder = has_own_name(new, old) && has_own_name(old, new) && !new.negated && !old.negated;
    let shared = count_shared(&new.terms, &old.terms);
    // `the owner of Harbor` is not `the owner of Relay`.
    let has_one_name =
        |one: &Matter, other: &Matter| one.name_count <= 1 || count_shared(&one.name_terms, &other.name_terms) > 0;
    let is_of_same_thing = has_one_name(new, old) && has_one_name(old, new);
    ((new.gives_role || old.gives_role) && is_same_role && is_new_holder && is_of_same_thing)
        .then_some(Bearing::Ends(shared))
}

fn of_change(new: &Matter, old: &Matter) -> Option<Bearing> {
    let shared = count_shared(&new.terms, &old.terms);
    let is_reversal = new.negated != old.negated;
    if shared == 0 || (is_subset(&old.value_terms, &new.value_terms) && !old.value_terms.is_empty() && !is_reversal) {
        return None;
    }
    let has_most = shared >= 2 && 2 * shared >= core_size(old).min(core_size(new));
    let is_same_matter = match (&new.value, &old.value) {
        _ if is_reversal => has_most || (is_subset(&new.value_terms, &old.value_terms) && !new.value_terms.is_empty()),
        (Value::Quantity { units, .. }, Value::Quantity { units: old_units, .. }) => {
            let are_comparable = count_shared(units, old_units) > 0 || units.is_empty() || old_units.is_empty();
            (are_comparable || has_most) && measure_same_thing(new, old)
        }
        (Value::Time, Value::Time) => measure_same_thing(new, old),
        // `Harbor now uses Nix` does not say that it has stopped using Redis.
        _ if new.named_subject.is_some() && new.named_subject == old.named_subject => {
            count_shared(&new.value_terms, &old.value_terms) > 0 && has_most
        }
        _ => has_most,
    };
    match (is_same_matter, are_of_different_things(new, old)) {
        (true, false) => Some(Bearing::Ends(shared)),
        _ => (shared >= 2 && 3 * shared >= old.terms.len()).then_some(Bearing::Perhaps(shared)),
    }
}

/// With no word to say that something has changed, the subjects must be the same, and so must the sort of value.
fn without_cue(new: &Matter, old: &Matter) -> Option<Bearing> {
    let shared = count_shared(&new.terms, &old.terms);
    let has_most = 2 * shared > core_size(old).min(core_size(new));
    if are_of_different_things(new, old) || shared == 0 {
        return None;
    }
    if new.negated != old.negated {
        let is_same_thing = shared >= 2 && 3 * shared >= 2 * old.terms.len().max(new.terms.len());
        return is_same_thing.then_some(Bearing::Ends(shared));
    }
    let are_comparable = match (&new.value, &old.value) {
        (Value::Quantity { units, .. }, Value::Quantity { units: old_units, .. }) => {
            count_shared(units, old_units) > 0 || units == old_units
        }
        (Value::Time, Value::Time) => true,
        _ => false,
    };
    if !are_comparable || is_subset(&new.value_terms, &old.value_terms) || is_subset(&old.value_terms, &new.value_terms)
    {
        return None;
    }
    let is_same_subject = if new.subject_terms.is_empty() || old.subject_terms.is_empty() {
        // `we keep backups for 14 days` has no subject to compare, so its unit and what it counts must both agree.
        new.value != Value::Time && shared >= 2 && new.named_subject == old.named_subject
    } else {
        is_subset(&new.subject_terms, &old.terms) || is_subset(&old.subject_terms, &new.terms)
    };
    match is_same_subject && measure_same_thing(new, old) && has_most {
        true => Some(Bearing::Ends(shared)),
        false => (shared >= 2 && has_most).then_some(Bearing::Perhaps(shared)),
    }
}

/// Whether two numbers or times are of one thing. A name has many attributes and a unit many uses, so more must agree.
fn measure_same_thing(new: &Matter, old: &Matter) -> bool {
    let is_telling = |term: &&u32| {
        let is_name_of = |matter: &Matter| {
            matter.named_subject.is_some() && matter.name_terms.contains(term) && matter.subject_terms.contains(term)
        };
        let is_measure = matches!(&old.value, Value::Quantity { units, is_measure: true } if units.contains(term));
        !is_name_of(new) && !is_name_of(old) && !is_measure
    };
    let telling: Vec<u32> = old.terms.iter().filter(is_telling).copied().collect();
    let shared = count_shared(&telling, &new.terms);
    let has_subject = |matter: &Matter| !matter.subject_terms.is_empty();
    let shares_subject = shares_subject(new, old);
    let counts_same = match (&new.value, &old.value) {
        (Value::Quantity { units, .. }, Value::Quantity { units: old_units, .. }) => count_shared(units, old_units) > 0,
        _ => false,
    };
    match shared {
        // `Standup is at 9:30` says nothing more of its subject.
        0 => {
            telling.is_empty()
                && shares_subject
                && new.value_terms.iter().all(|term| old.terms.contains(term) || !new.terms.contains(term))
        }
        1 => shares_subject || (counts_same && !(has_subject(new) && has_subject(old))),
        _ => true,
    }
}

fn shares_subject(one: &Matter, other: &Matter) -> bool {
    count_shared(&one.subject_terms, &other.terms) + count_shared(&other.subject_terms, &one.terms) > 0
}

/// This is true of `Harbor` and `Relay`, and of siblings.
pub(super) fn are_of_different_things(one: &Matter, other: &Matter) -> bool {
    let have_other_names = one.named_subject.zip(other.named_subject).is_some_and(|(one, other)| one != other);
    let have_same_noun = count_shared(&one.subject_terms, &other.subject_terms) > 0;
    are_siblings(one, other) || (have_other_names && !have_same_noun)
}

/// This is true of `the staging port` and `the production port`, and of the subjects of two notes.
pub(super) fn are_siblings(one: &Matter, other: &Matter) -> bool {
    let has_own_word = |one: &Matter, other: &Matter| {
        one.subject_terms.iter().any(|term| !other.terms.contains(term) && !other.subject_terms.contains(term))
    };
    let have_same_noun = count_shared(&one.subject_terms, &other.subject_terms) > 0;
    let are_of_other_notes =
        one.has_supplied_subject && other.has_supplied_subject && one.filed_under != other.filed_under;
    are_of_other_notes || (have_same_noun && has_own_word(one, other) && has_own_word(other, one))
}

/// The number of terms in the subject, the verb and the value. A clause may go on with a reason or a joke.
fn core_size(matter: &Matter) -> usize {
    matter.terms.len().min(matter.subject_terms.len() + count_shared(&matter.value_terms, &matter.terms) + 1)
}

pub(super) fn count_shared(terms: &[u32], others: &[u32]) -> usize {
    terms.iter().filter(|term| others.binary_search(term).is_ok()).count()
}

pub(super) fn is_subset(terms: &[u32], others: &[u32]) -> bool {
    count_shared(terms, others) == terms.len()
}
