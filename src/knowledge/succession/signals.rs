//! The signals that tell whether a later statement ends an earlier one, where the reader has given both a vector.
//!
//! Their weighted sum is the log of the odds that it does. `scripts/bench/changes.py --fit` writes the weights.

use std::sync::LazyLock;

use super::{
    bearing::Bearing,
    by_terms::{are_different_jobs, are_of_different_things, count_shared, is_subset},
};
use crate::{
    extract::{Matter, Value},
    model::{ClauseKind, ClauseVector, signals},
};

/// What is said this long after another statement has had time to meet it by chance.
const MOST_DAYS_APART: i32 = 60;

signals! {
    /// It is 1 for every pair, so its weight sets how readily anything is ended.
    bias,
    /// How nearly the two vectors point the same way.
    cosine,
    /// How readily the later ends a statement, by its vector.
    as_later,
    /// How readily the earlier is ended, by its vector.
    as_earlier,
    /// The log of the number of shared terms.
    shared,
    /// The same, where a term counts for less the more of the other candidates have it.
    rare,
    /// The log of the number of candidates. The more there are, the more of them look alike by chance.
    crowd,
    /// The log of the number of the earlier's terms.
    size,
    /// The share of the earlier's subject that the later has.
    has_old_subject,
    /// The share of the later's subject that the earlier has.
    has_new_subject,
    /// Each has a subject that the other does not name.
    other_subjects,
    /// They are of different things of one sort, such as the staging port and the production port.
    siblings,
    /// All that they share is in names.
    only_names,
    /// Each has a name that the other lacks.
    other_names,
    /// One says who holds a role.
    role,
    /// The later has a word or a form that says something has changed.
    cue,
    /// The share of what the later says it replaces that is in the earlier.
    names_old,
    /// One is denied and the other is not.
    reversal,
    /// The reader is not sure that the later states anything.
    doubtful,
    /// Both values are numbers.
    numbers,
    /// They have a unit in common too.
    units,
    /// Both values are times.
    times,
    /// The earlier is a number or a time, and the later is neither.
    loses_value,
    /// The share of the earlier's value that the later repeats. It is 0 for a task.
    repeats_value,
    /// By its terms alone, the later may have changed the earlier.
    perhaps_by_terms,
    /// By its terms alone, it ends it.
    ends_by_terms,
    /// The earlier is a task.
    task,
    /// The later reports something as done, or as having happened, and the earlier is a task.
    done,
    /// The share of the task's object that the later has.
    covers_task,
    /// The two name different jobs, such as invoices to two firms.
    other_job,
    /// The later tells of an event, and the earlier is no task.
    event,
    /// The earlier is a plan.
    plan,
    /// The earlier is a rule or a decision.
    choice,
    /// The earlier is itself a change.
    old_change,
    /// They are of one day, and the later has no cue.
    same_day,
    /// They are months apart.
    long_after,
    /// Both are in minutes, where one meeting is put in much the same words as the next.
    meetings,
}

static WEIGHTS: LazyLock<Signals> =
    LazyLock::new(|| toml::from_str(include_str!("weights.toml")).expect("the weights are tested"));

/// Two statements, and what is known of them from outside.
pub(super) struct Pair<'a> {
    pub new: &'a Matter,
    pub old: &'a Matter,
    pub vectors: [&'a ClauseVector; 2],
    pub by_terms: Option<Bearing>,
    /// All the earlier statements that `new` is compared with.
    pub candidates: usize,
    /// For each term that the two share, one divided by the number of candidates that have it, summed.
    pub rarity: f32,
}

impl Signals {
    pub(super) fn of(Pair { new, old, vectors: [later, earlier], by_terms, candidates, rarity }: Pair) -> Self {
        let shared = count_shared(&new.terms, &old.terms);
        let is_task = old.kind == ClauseKind::Task;
        let lacks_subject = |one: &Matter, other: &Matter| {
            !one.subject_terms.is_empty() && share(&one.subject_terms, &other.terms) == 0.0
        };
        let lacks_name = |one: &Matter, other: &Matter| !is_subset(&one.name_terms, &other.terms);
        let is_in_name = |term: &u32| new.name_terms.contains(term) || old.name_terms.contains(term);
        let units = match (&new.value, &old.value) {
            (Value::Quantity { units, .. }, Value::Quantity { units: others, .. }) => Some(count_shared(units, others)),
            _ => None,
        };
        let repeated = share(&old.value_terms, &new.terms).max(share(&old.value_terms, &new.value_terms));
        let days_apart = new.day().zip(old.day()).map(|(new, old)| (new - old).get_days());
        let is_told = matches!(new.kind, ClauseKind::Done | ClauseKind::Event);
        Self {
            bias: 1.0,
            cosine: later.cosine(earlier),
            as_later: later.bias_as_later(),
            as_earlier: earlier.bias_as_earlier(),
            shared: (shared as f32).ln_1p(),
            rare: rarity.ln_1p(),
            crowd: (candidates as f32).ln(),
            size: (old.terms.len() as f32).ln_1p(),
            has_old_subject: share(&old.subject_terms, &new.terms),
            has_new_subject: share(&new.subject_terms, &old.terms),
            other_subjects: f32::from(lacks_subject(new, old) && lacks_subject(old, new)),
            siblings: f32::from(are_of_different_things(new, old)),
            only_names: f32::from(new.terms.iter().filter(|term| old.terms.contains(term)).all(is_in_name)),
            other_names: f32::from(!is_task && lacks_name(new, old) && lacks_name(old, new)),
            role: f32::from(new.gives_role || old.gives_role),
            cue: f32::from(new.is_change),
            names_old: share(&new.old_terms, &old.value_terms).max(share(&new.old_terms, &old.subject_terms)),
            reversal: f32::from(new.negated != old.negated),
            doubtful: f32::from(new.is_doubtful),
            numbers: f32::from(units.is_some()),
            units: f32::from(units > Some(0)),
            times: f32::from(new.value == Value::Time && old.value == Value::Time),
            loses_value: f32::from(!is_task && old.value != Value::Other && new.value == Value::Other),
            repeats_value: if is_task { 0.0 } else { repeated },
            perhaps_by_terms: f32::from(matches!(by_terms, Some(Bearing::Perhaps(_)))),
            ends_by_terms: f32::from(by_terms >= Some(Bearing::Ends(0))),
            task: f32::from(is_task),
            done: f32::from(is_task && is_told),
            covers_task: if is_task { repeated } else { 0.0 },
            other_job: f32::from(is_task && are_different_jobs(new, old, shared)),
            event: f32::from(!is_task && is_told),
            plan: f32::from(old.kind == ClauseKind::Event),
            choice: f32::from(matches!(old.kind, ClauseKind::Rule | ClauseKind::Decision)),
            old_change: f32::from(old.is_change),
            same_day: f32::from(days_apart == Some(0) && !new.is_change),
            long_after: f32::from(days_apart > Some(MOST_DAYS_APART)),
            meetings: f32::from(new.is_of_meeting && old.is_of_meeting),
        }
    }

    /// The chance that the later ends the earlier, in percent.
    pub(super) fn percent(&self) -> usize {
        (100.0 / (1.0 + (-self.score(&WEIGHTS)).exp())) as usize
    }

    pub(super) fn to_json(self) -> String {
        serde_json::json!(self.explain(&WEIGHTS)).to_string()
    }
}

/// The share of `terms` that are among `others`. It is 0 if there are none.
fn share(terms: &[u32], others: &[u32]) -> f32 {
    count_shared(terms, others) as f32 / terms.len().max(1) as f32
}
