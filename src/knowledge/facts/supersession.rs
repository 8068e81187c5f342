//! Finds the day on which a stated change, or a ruling of the user's, took the place of a fact.

use std::cmp::Ordering;

use super::{
    fact::{Evidence, Fact},
    groups::{Groups, nearest},
    rulings::Rulings,
};
use crate::{
    extract::Mark,
    knowledge::{replaced_ids::ReplacedIds, succession::Succession},
    model::{DocPath, NameKey, Voice, When},
};

/// Returns the earliest day on which each of `facts` was superseded, or `None` for one that was not.
pub(super) fn end_dates(
    subject: NameKey,
    facts: &[Fact],
    groups: &Groups,
    replaced_ids: &ReplacedIds,
    rulings: &Rulings,
) -> Vec<Option<When>> {
    let by_later_sentence =
        |fact: &Fact| fact.until.or(fact.later.as_ref().filter(|later| later.is_sure).map(|later| later.quote.when()));
    let mut end_dates: Vec<Option<When>> = facts.iter().map(by_later_sentence).collect();
    for group in groups.values() {
        let challengers = Challengers::new(group, facts, rulings);
        for (position, &index) in group.iter().enumerate() {
            let loser = &facts[index];
            for winner in challengers.near(position).map(|challenger| &facts[group[challenger]]) {
                if !rulings.are_rivals(winner, loser) || has_replaced(loser, winner, replaced_ids) {
                    continue;
                }
                let date = date_of_change(winner, loser, subject)
                    .or_else(|| date_of_ruling(winner, loser, subject, rulings))
                    .or_else(|| date_of_restatement(winner, loser).filter(|_| !rulings.has_ruled_on(loser)));
                if let Some(date) = date {
                    end_dates[index] = Some(end_dates[index].map_or(date, |known| known.min(date)));
                }
            }
        }
    }
    end_dates
}

/// Ends each fact whose id a note names, or whose sentence is one of the `marks` that a note names. It also keeps that
/// fact's sentence from ending what the note states.
pub(super) fn apply_replacements(facts: &mut [Fact], marks: &[(&DocPath, &Mark)], replaced_ids: &ReplacedIds) {
    if replaced_ids.is_empty() {
        return;
    }
    for index in 0..facts.len() {
        let fact = &facts[index];
        let statements = fact.evidence.iter().map(|evidence| (&evidence.origin.path, &*evidence.claim.quote));
        let is_its_sentence = |(path, mark): &&(&DocPath, &Mark)| {
            fact.evidence
                .iter()
                .any(|said| said.origin.path == **path && mark.quote.text.contains(&*said.claim.quote.text))
        };
        let mut ids = fact.ids().chain(marks.iter().filter(is_its_sentence).map(|(_, mark)| mark.id));
        let replacement = ids.find_map(|id| replaced_ids.ending(id, statements.clone()));
        let later = fact.later.as_ref().filter(|later| {
            let is_later = |old: &Evidence| old.claim.quote.lines == later.quote.lines && old.origin == later.origin;
            !facts.iter().any(|old| old.evidence.iter().any(is_later) && has_replaced(fact, old, replaced_ids))
        });
        drop(ids);
        let until = fact.until.filter(|_| later.is_some() == fact.later.is_some());
        facts[index].later = replacement.or(later).cloned();
        facts[index].until = until;
    }
}

/// Whether the note that last states `new` names the id of `old`.
fn has_replaced(new: &Fact, old: &Fact, replaced_ids: &ReplacedIds) -> bool {
    let names_old = |latest: &Evidence| old.ids().any(|id| replaced_ids.is_named_in(id, &latest.origin.path));
    !replaced_ids.is_empty() && new.best_evidence().last().is_some_and(names_old)
}

/// The facts of a group that may supersede another, because they state a change, have a date or have won a ruling. Each is given by
/// its position in the group.
#[derive(Default)]
struct Challengers {
    /// The user's are kept apart, so that any number in other voices can't crowd them out.
    by_user: Vec<usize>,
    by_others: Vec<usize>,
    /// Those that have won a ruling are compared with every fact of the group, however far away it is.
    ruling_winners: Vec<usize>,
}

impl Challengers {
    fn new(group: &[usize], facts: &[Fact], rulings: &Rulings) -> Self {
        let mut challengers = Self::default();
        for (position, &index) in group.iter().enumerate() {
            let fact = &facts[index];
            if rulings.is_winner(fact) {
                challengers.ruling_winners.push(position);
            } else if !fact.states_change() && !fact.since.is_stated() {
                continue;
            }
            if fact.voice() == Voice::User {
                challengers.by_user.push(position);
            } else {
                challengers.by_others.push(position);
            }
        }
        challengers
    }

    /// The challengers that the fact at `position` is compared with.
    fn near(&self, position: usize) -> impl Iterator<Item = usize> {
        let nearby = [&self.by_user, &self.by_others].into_iter().flat_map(move |positions| {
            let next = positions.partition_point(|&other| other <= position);
            nearest(positions, next)
        });
        nearby.chain(&self.ruling_winners).copied()
    }
}

/// The day from which `winner` takes the place of `loser`, if it states a change that `loser` doesn't outlast.
fn date_of_change(winner: &Fact, loser: &Fact, subject: NameKey) -> Option<When> {
    let change = winner.best_evidence().find(|evidence| evidence.claim.is_change && outdates(evidence, loser))?;

    // Nobody overrules the user, except about themselves.
    let may_overrule = if loser.voice() == Voice::User {
        let is_about_speaker =
            change.claim.quote.by.as_deref().map(NameKey::of) == Some(subject) && winner.voice() == Voice::Person;
        winner.voice() == Voice::User || is_about_speaker
    } else {
        !winner.is_foreign() || loser.is_foreign()
    };
    if !may_overrule || !loser.evidence.iter().all(|said| change.origin.may_end(&said.origin)) {
        return None;
    }
    let changed = change.claim.since();
    Some(if changed.order(loser.since) == Some(Ordering::Less) { loser.since } else { changed })
}

/// The same person, later, wins: a new value takes the place of the old one, even with no word to say so. A denial of
/// something that has happened stays a dispute.
fn date_of_restatement(winner: &Fact, loser: &Fact) -> Option<When> {
    let is_after_all = |new: &&Evidence| {
        loser.best_evidence().all(|old| {
            let is_same_speaker =
                new.claim.quote.by == old.claim.quote.by && new.claim.quote.voice == old.claim.quote.voice;
            let is_one_note = new.origin.path == old.origin.path && new.claim.quote.turn.is_none();
            let is_ordered = !is_one_note || new.claim.quote.when().order(old.claim.quote.when()).is_some();
            is_same_speaker && is_ordered && order_in_time(new, old) == Ordering::Greater
        })
    };
    let may_win = winner.voice() <= Voice::Person && !loser.is_event() && winner.claim().quote.model().is_none();
    winner.best_evidence().filter(|_| may_win).find(is_after_all).map(|new| new.claim.since())
}

/// Notes the sentence that has changed a fact, or may have. The fact has ended if all that was said of it on its last day has.
pub(super) fn apply_succession(fact: &mut Fact, succession: &Succession) {
    let last_day = fact.best_evidence().map(|evidence| evidence.claim.quote.date).max();
    let latest = || fact.best_evidence().filter(|evidence| Some(evidence.claim.quote.date) == last_day);
    let ends: Option<Vec<When>> = latest().map(|said| succession.end_of(&said.origin.path, &said.claim)).collect();
    let until = ends.and_then(|ends| ends.into_iter().max());
    let mut laters = latest().filter_map(|said| succession.later_than(&said.origin.path, said.claim.matter));
    let later = laters.find(|later| later.is_sure == until.is_some()).cloned();
    drop(laters);
    fact.until = until;
    fact.later = later;
}

/// The day on which the user chose `winner` over `loser`. A ruling settles only what the statements leave open, so a
/// later correction still counts.
fn date_of_ruling(winner: &Fact, loser: &Fact, subject: NameKey, rulings: &Rulings) -> Option<When> {
    let date = rulings.win_date(winner, loser)?;
    let is_reversed = rulings.win_date(loser, winner).is_some();
    let is_corrected = date_of_change(loser, winner, subject).is_some();
    if is_reversed || is_corrected { None } else { Some(When::day(date)) }
}

/// Whether `change` comes after every statement of `fact` that counts. It wins a tie unless that is a change too.
fn outdates(change: &Evidence, fact: &Fact) -> bool {
    fact.best_evidence().all(|statement| match order_in_time(change, statement) {
        Ordering::Greater => true,
        Ordering::Equal => !statement.claim.is_change,
        Ordering::Less => false,
    })
}

/// Tells which statement is the later. The result is `Equal` where only an mtime could tell.
fn order_in_time(a: &Evidence, b: &Evidence) -> Ordering {
    if let Some(order) = a.claim.since().order(b.claim.since()) {
        return order;
    }
    if a.origin.path == b.origin.path {
        return a.claim.quote.lines.cmp(&b.claim.quote.lines);
    }
    match (a.origin.path.stated_time(), b.origin.path.stated_time()) {
        (Some(a_time), Some(b_time)) => a_time.cmp(&b_time),
        _ => Ordering::Equal,
    }
}
