//! Decides whether a later statement takes the place of an earlier one, though the two share no wording but a few terms.

use std::{cmp::Ordering, mem};

use rustc_hash::FxHashMap;

use super::{
    Stated,
    bearing::Bearing,
    by_terms::{
        are_different_jobs, are_siblings, by_terms, count_shared, covers_task, is_plain_from_words, is_subset,
        leaves_old_value_alone,
    },
    signals::{Pair, Signals},
};
use crate::{
    extract::{Matter, Value},
    model::{ClauseKind, NameKey, Voice},
};

/// From this chance on, in percent, the later ends the earlier. From the second it is shown beside it.
const LEAST_PERCENT: usize = 40;
const LEAST_PERCENT_OF_DOUBT: usize = 20;

/// Whether a statement could end any other.
pub(super) fn may_end_another(matter: &Matter) -> bool {
    matter.is_change
        || matter.vector.is_some()
        || matter.value != Value::Other
        || matches!(matter.kind, ClauseKind::Done | ClauseKind::Event | ClauseKind::Rule | ClauseKind::Decision)
}

/// How `later` bears on each of the candidates that it has any bearing on, in their order.
pub(super) fn bearings<'a>(later: &Stated, candidates: impl Iterator<Item = &'a Stated>) -> Vec<(Bearing, &'a Stated)> {
    let candidates: Vec<(&Stated, bool)> = candidates
        .filter(|earlier| !earlier.matter.is_doubtful && may_overrule(later, earlier))
        .filter_map(|earlier| Some((earlier, is_known_to_follow(later, earlier)?)))
        .collect();
    let mut holders: FxHashMap<u32, usize> = later.terms().map(|term| (term, 0)).collect();
    for term in candidates.iter().flat_map(|(earlier, _)| earlier.terms()) {
        holders.entry(term).and_modify(|count| *count += 1);
    }
    let bearing = |earlier: &Stated, has_order: bool| {
        let (new, old) = (&*later.matter, &*earlier.matter);
        let by_terms = by_terms(new, old, has_order);
        let Some(vectors) = new.vector.as_ref().zip(old.vector.as_ref()) else {
            return by_terms.map(|bearing| if new.is_doubtful { bearing.doubted() } else { bearing });
        };
        let is_plain = !new.is_doubtful && by_terms.is_some_and(|bearing| is_plain_from_words(new, old, bearing));
        if !is_plain && !kinds_fit(new, old) {
            return None;
        }
        let rarity = earlier.terms().filter_map(|term| holders.get(&term)).map(|&count| 1.0 / count as f32).sum();
        let signals =
            Signals::of(Pair { new, old, vectors: vectors.into(), by_terms, candidates: candidates.len(), rarity });
        tracing::trace!("pair\t{}\t{}\t{is_plain}\t{}", later.place(), earlier.place(), signals.to_json());
        weighed(new, old, by_terms.filter(|_| is_plain), signals.percent())
    };
    candidates.iter().filter_map(|&(earlier, has_order)| Some((bearing(earlier, has_order)?, earlier))).collect()
}

/// `plain` is the bearing by their terms, if those leave no doubt.
fn weighed(new: &Matter, old: &Matter, plain: Option<Bearing>, percent: usize) -> Option<Bearing> {
    let is_partly_done = old.kind == ClauseKind::Task && !covers_task(new, old) && old.value_terms.len() > 3;
    let may_end = !is_partly_done && !is_surely_of_another(new, old) && !may_be_another_attribute(new, old);
    match plain {
        Some(Bearing::NamesIt) => plain,
        Some(Bearing::Ends(_)) => Some(Bearing::Ends(percent.max(LEAST_PERCENT))),
        _ if may_end && percent >= LEAST_PERCENT => Some(Bearing::Ends(percent)),
        _ => (percent >= LEAST_PERCENT_OF_DOUBT).then_some(Bearing::Perhaps(percent)),
    }
}

/// Words that rule an ending out, however alike the two are.
fn is_surely_of_another(new: &Matter, old: &Matter) -> bool {
    let has_own_name = |one: &Matter, other: &Matter| !is_subset(&one.name_terms, &other.terms);
    let has_own_figure =
        |one: &Matter, other: &Matter| one.value != Value::Other && !is_subset(&one.value_terms, &other.value_terms);
    let are_apart = |differs: &dyn Fn(&Matter, &Matter) -> bool| differs(new, old) && differs(old, new);
    let is_another_job = old.kind == ClauseKind::Task
        && are_different_jobs(new, old, count_shared(&new.terms, &old.terms))
        && (are_apart(&has_own_name) || are_apart(&has_own_figure));
    // `Marcus now leads billing` may end `Priya leads billing`, but where he lives is nothing to her.
    let is_of_another_name = new.named_subject.zip(old.named_subject).is_some_and(|(one, other)| one != other)
        && new.old_terms.is_empty()
        && count_shared(&old.value_terms, &new.terms) + count_shared(&old.subject_terms, &new.terms) == 0;
    is_of_another_name
        || are_siblings(new, old)
        || is_another_job
        || (!new.old_terms.is_empty() && leaves_old_value_alone(new, old))
}

/// A named thing has many attributes. So `Harbor moved to Fly` does not end `Harbor moved to Postgres 16`, whose value is of
/// another sort, and `Priya swims on Fridays` does not end `Priya's birthday is in March`, with which it shares only the name.
fn may_be_another_attribute(new: &Matter, old: &Matter) -> bool {
    let is_in_name = |term: &&u32| new.name_terms.contains(term) || old.name_terms.contains(term);
    let shares_more = new.terms.iter().filter(|term| !is_in_name(term)).any(|term| old.terms.contains(term));
    let is_of_one_sort = mem::discriminant(&new.value) == mem::discriminant(&old.value);
    let is_of_one_name = new.named_subject.is_some() && new.named_subject == old.named_subject;
    is_of_one_name && old.kind != ClauseKind::Task && new.old_terms.is_empty() && !(shares_more && is_of_one_sort)
}

/// A task ends nothing, and nor does saying a thing again. What has happened stays so, and only a plan can change.
fn kinds_fit(new: &Matter, old: &Matter) -> bool {
    let has_same_value = new.negated == old.negated
        && new.old_terms.is_empty()
        && !new.value_terms.is_empty()
        && is_subset(&new.value_terms, &old.value_terms)
        && is_subset(&new.name_terms, &old.terms);
    // `Lisbon, Portugal` only says more than `Lisbon`.
    let says_more = new.negated == old.negated
        && !new.is_change
        && new.value == Value::Other
        && !old.value_terms.is_empty()
        && is_subset(&old.value_terms, &new.value_terms);
    match (new.kind, old.kind) {
        (ClauseKind::Task, _) | (_, ClauseKind::Done | ClauseKind::Lesson) => false,
        (_, ClauseKind::Task) => !new.negated,
        (_, ClauseKind::Event) if old.is_past => false,
        _ => !has_same_value && !says_more,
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
    let is_same_sentence =
        new.text.starts_with(&*old.text) || old.text.starts_with(&*new.text) && new.lines == old.lines;
    (is_same_speaker || new.voice == Voice::User) && is_in_reach && !is_same_sentence
}

/// It is false where only the words of `later` show that it is the later, and `None` where nothing does.
fn is_known_to_follow(later: &Stated, earlier: &Stated) -> Option<bool> {
    let (new, old) = (&later.matter, &earlier.matter);
    match order(later, earlier) {
        Some(Ordering::Greater) => Some(true),
        None if (new.is_change || new.kind == ClauseKind::Done) && !old.is_change => Some(false),
        _ => None,
    }
}

/// It is `None` where only an mtime could tell. The lines of one note are in the order of time only if the later says so.
fn order(later: &Stated, earlier: &Stated) -> Option<Ordering> {
    let new = &later.matter;
    let old = &earlier.matter;
    // A guessed year may be too late, but not too early. So only a stated day, or a guess for the same note, can follow it.
    let is_one_note = later.origin.path == earlier.origin.path;
    let day = new.day().filter(|_| is_one_note || new.quote.is_dated());
    let by_guess = day.zip(old.guessed_day).map(|(new, old)| new.cmp(&old.date)).filter(|order| order.is_ne());
    let by_moment = new.moment.zip(old.moment).map(|(new, old)| new.cmp(&old)).filter(|order| order.is_ne());
    let is_told_in_order = new.is_change || new.kind == ClauseKind::Done || new.quote.turn.is_some();
    let by_line = (is_one_note && is_told_in_order).then(|| later.index.cmp(&earlier.index));
    new.quote.when().order(old.quote.when()).or(by_guess).or(by_moment).or(by_line)
}
