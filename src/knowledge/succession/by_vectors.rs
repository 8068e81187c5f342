//! Compares two statements by the reader's vectors, and weighs that against what their terms say.

use super::{
    bearing::Bearing,
    by_terms::{
        are_different_jobs, are_of_different_things, count_shared, covers_task, is_subset, on_role, shares_subject,
    },
};
use crate::{
    extract::{Matter, Value},
    model::ClauseKind,
};

/// By their vectors, one statement ends another from this chance on, in percent. Less will do if a word says that something
/// has changed, and it takes more where the words give little support.
const LEAST_PERCENT: u8 = 60;
const LEAST_PERCENT_WITH_CUE: u8 = 40;
const NEAR_CERTAIN_PERCENT: u8 = 80;
/// From this chance on, the later is shown beside the earlier.
const LEAST_PERCENT_OF_DOUBT: u8 = 25;
/// What is said this long after another statement has had time to meet it by chance.
const MOST_DAYS_APART: i32 = 60;
/// Where several earlier statements fit, this much chance counts as one more shared term.
const PERCENT_A_TERM: usize = 25;

/// `percent` is the chance, by their vectors, that `new` ends `old`.
pub(super) fn with_vectors(new: &Matter, old: &Matter, by_terms: Option<Bearing>, percent: u8) -> Option<Bearing> {
    let bearing = by_terms.max(by_vector(new, old, percent))?;
    Some(weighed(bearing, new, old, percent)?.closer_by(usize::from(percent) / PERCENT_A_TERM))
}

/// The more a store holds, the more of its statements look alike by chance, and to end a true one is the worse mistake.
/// So unless the words leave no doubt, the vectors must agree, and the more so the less else speaks for it.
fn weighed(bearing: Bearing, new: &Matter, old: &Matter, percent: u8) -> Option<Bearing> {
    if is_plain_from_words(new, old, bearing) && !new.is_doubtful {
        return Some(bearing);
    }
    let shared = count_shared(&new.terms, &old.terms);
    let is_finished = new.kind == ClauseKind::Done && old.kind == ClauseKind::Task;
    let is_of_same_thing = shares_subject(new, old) || (is_finished && 2 * shared > old.value_terms.len());
    let has_enough =
        3 * shared >= new.terms.len().min(old.terms.len()) && 5 * shared >= new.terms.len().max(old.terms.len());
    let is_long_after = new
        .quote
        .when()
        .stated()
        .zip(old.quote.when().stated())
        .is_some_and(|(new, old)| (new.date - old.date).get_days() > MOST_DAYS_APART);
    let least_percent = match () {
        // One meeting is put in much the same words as the next.
        () if (is_long_after && !is_of_same_thing) || (new.is_of_meeting && old.is_of_meeting && !is_finished) => {
            u8::MAX
        }
        () if is_long_after || !is_of_same_thing => NEAR_CERTAIN_PERCENT,
        () if old.kind == ClauseKind::Task && !is_finished => NEAR_CERTAIN_PERCENT,
        () if new.is_doubtful => LEAST_PERCENT,
        () => LEAST_PERCENT_OF_DOUBT,
    };
    if percent >= least_percent {
        return Some(bearing);
    }
    let may_be = if is_of_same_thing { LEAST_PERCENT_OF_DOUBT } else { LEAST_PERCENT };
    (percent >= may_be && (has_enough || is_of_same_thing)).then(|| bearing.doubted())
}

fn is_plain_from_words(new: &Matter, old: &Matter, bearing: Bearing) -> bool {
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
        // Much is said of any one name.
        let is_its_name = old.name_terms.contains(term) && !is_task;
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
        () if shares_subject(new, old) => LEAST_PERCENT,
        // One person may prefer any number of things.
        () if old.value != Value::Other && new.value != Value::Other => NEAR_CERTAIN_PERCENT,
        () => return None,
    };
    if percent >= least_percent {
        return Some(Bearing::Ends(shared));
    }
    (is_task || has_cue).then_some(Bearing::Perhaps(shared))
}
