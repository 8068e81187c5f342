//! Decides whether a later statement takes the place of an earlier one, though the two share no wording but a few terms.

use std::cmp::Ordering;

use super::Stated;
use crate::{
    extract::{Matter, Value},
    model::{ClauseKind, NameKey, Voice, speakers},
};

/// By their vectors, one statement ends another from this chance on, in percent. Less will do if a word says that something
/// has changed, and it takes more where the words give little support.
const LEAST_PERCENT: u8 = 60;
const LEAST_PERCENT_WITH_CUE: u8 = 40;
const NEAR_CERTAIN_PERCENT: u8 = 85;
/// From this chance on, the later is shown beside the earlier.
const LEAST_PERCENT_OF_DOUBT: u8 = 25;
/// Where several earlier statements fit, this much chance counts as one more shared term.
const PERCENT_A_TERM: usize = 25;

/// How a later statement bears on an earlier one. The greater is the closer.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Bearing {
    /// It may have changed or closed it. The number tells how close the two are, and is mostly that of their shared terms.
    Perhaps(usize),
    /// It is about the same matter, and gives another value or reports the work done.
    Ends(usize),
    /// It names the earlier value as the one that it replaces.
    NamesIt,
}

impl Bearing {
    fn doubted(self) -> Self {
        match self {
            Self::Perhaps(closeness) | Self::Ends(closeness) => Self::Perhaps(closeness),
            Self::NamesIt => Self::Perhaps(usize::from(u8::MAX)),
        }
    }

    fn closer_by(self, more: usize) -> Self {
        match self {
            Self::Perhaps(closeness) => Self::Perhaps(closeness + more),
            Self::Ends(closeness) => Self::Ends(closeness + more),
            Self::NamesIt => self,
        }
    }
}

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
    let percent = vector.percent_to_end(old_vector);
    let by_terms = match by_terms {
        Some(_) if new.is_doubtful && percent < LEAST_PERCENT_OF_DOUBT => None,
        Some(bearing) if new.is_doubtful && percent < LEAST_PERCENT => Some(bearing.doubted()),
        other => other,
    };
    by_terms.max(by_vector(new, old, percent)).map(|bearing| bearing.closer_by(usize::from(percent) / PERCENT_A_TERM))
}

/// The reader's vectors find a change in other words, but alone they are too often wrong. So the later statement must also
/// have a word of the earlier one's subject or value.
fn by_vector(new: &Matter, old: &Matter, percent: u8) -> Option<Bearing> {
    let is_task = old.kind == ClauseKind::Task;
    let kinds_fit = match (new.kind, old.kind) {
        (ClauseKind::Task, _) | (_, ClauseKind::Done | ClauseKind::Lesson) => false,
        (_, ClauseKind::Task) => !new.negated,
        (ClauseKind::Done, _) => false,
        // What has happened stays so. Only a plan can change.
        (_, ClauseKind::Event) => old.value == Value::Time || new.is_change,
        _ => true,
    };
    let is_core = |term: &&u32| {
        let is_in_subject = old.subject_terms.contains(term);
        let is_its_name = is_in_subject && old.named_subject.is_some() && old.name_terms.contains(term);
        let is_unit = matches!(&old.value, Value::Quantity { units, is_measure: true } if units.contains(term));
        (is_in_subject || old.value_terms.contains(term)) && !is_its_name && !is_unit
    };
    let shared = count_shared(&new.terms, &old.terms);
    let is_near_certain = percent >= NEAR_CERTAIN_PERCENT;
    let has_core_word = new.terms.iter().any(|term| is_core(&term)) || (is_near_certain && shared >= 2);
    let sorts_fit = is_task || is_near_certain || old.value == Value::Other || new.value != Value::Other;
    if !kinds_fit || !sorts_fit || !has_core_word || percent < LEAST_PERCENT_OF_DOUBT {
        return None;
    }

    let have_other_names = new.named_subject.zip(old.named_subject).is_some_and(|(new, old)| new != old);
    let has_same_value = new.negated == old.negated
        && (is_subset(&new.value_terms, &old.value_terms) || is_subset(&old.value_terms, &new.value_terms));
    let has_cue = new.is_change && !new.is_doubtful;
    // Sentences that follow one pattern have like vectors, whatever their subjects.
    let has_own_subject = |one: &Matter, other: &Matter| {
        !one.subject_terms.is_empty() && count_shared(&one.subject_terms, &other.terms) == 0
    };
    let have_other_subjects = have_other_names || (has_own_subject(new, old) && has_own_subject(old, new));
    // A role may pass to another. A bare name is no role, since any number of people may live in Oslo.
    let may_pass = (new.gives_role || old.gives_role || has_cue)
        && !are_different_jobs(new, old, shared)
        && !is_subset(&old.value_terms, &old.name_terms);
    let least_percent = match () {
        () if is_task && !covers_task(new, old) => u8::MAX,
        () if is_task && are_different_jobs(new, old, shared) => NEAR_CERTAIN_PERCENT,
        () if is_task => LEAST_PERCENT,
        () if have_other_subjects && may_pass => NEAR_CERTAIN_PERCENT,
        () if have_other_subjects || has_same_value || are_of_different_things(new, old) => return None,
        () if has_cue => LEAST_PERCENT_WITH_CUE,
        () => LEAST_PERCENT,
    };
    if percent >= least_percent {
        return Some(Bearing::Ends(shared));
    }
    (is_task || has_cue).then_some(Bearing::Perhaps(shared))
}

fn by_terms(new: &Matter, old: &Matter, has_order: bool) -> Option<Bearing> {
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
fn covers_task(done: &Matter, task: &Matter) -> bool {
    3 * count_shared(&done.terms, &task.value_terms) >= task.value_terms.len()
}

/// This is true of `the invoice to Acme` and `the invoice to Globex`, and of `PR 41` and `PR 42`. Other words of their own
/// tell two jobs apart only if they have little in common.
fn are_different_jobs(one: &Matter, other: &Matter, shared: usize) -> bool {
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
    // `We moved from Berlin` does not say that Priya has.
    let is_of_another =
        old.named_subject.is_some_and(|name| Some(name) != new.filed_under && name != NameKey::of(speakers::USER))
            && count_shared(&old.subject_terms, &new.terms) == 0;
    let is_denied = new.negated && !new.value_terms.is_empty();
    let ends_it = (names_value && !agrees && !is_of_another) || (names_holder && !old.negated);
    (ends_it && !is_denied).then_some(Bearing::NamesIt)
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
    let shares_subject =
        count_shared(&new.subject_terms, &old.terms) + count_shared(&old.subject_terms, &new.terms) > 0;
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

/// This is true of `Harbor` and `Relay`, and of `the staging port` and `the production port`.
fn are_of_different_things(one: &Matter, other: &Matter) -> bool {
    let has_own_word = |one: &Matter, other: &Matter| {
        one.subject_terms.iter().any(|term| !other.terms.contains(term) && !other.subject_terms.contains(term))
    };
    let have_other_names = one.named_subject.zip(other.named_subject).is_some_and(|(one, other)| one != other);
    let have_same_noun = count_shared(&one.subject_terms, &other.subject_terms) > 0;
    let each_has_own_word = has_own_word(one, other) && has_own_word(other, one);
    let are_of_other_notes =
        one.has_supplied_subject && other.has_supplied_subject && one.filed_under != other.filed_under;
    are_of_other_notes || if have_same_noun { each_has_own_word } else { have_other_names }
}

/// The number of terms in the subject, the verb and the value. A clause may go on with a reason or a joke.
fn core_size(matter: &Matter) -> usize {
    matter.terms.len().min(matter.subject_terms.len() + count_shared(&matter.value_terms, &matter.terms) + 1)
}

fn count_shared(terms: &[u32], others: &[u32]) -> usize {
    terms.iter().filter(|term| others.binary_search(term).is_ok()).count()
}

fn is_subset(terms: &[u32], others: &[u32]) -> bool {
    count_shared(terms, others) == terms.len()
}
