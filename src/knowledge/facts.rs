//! Which of an entity's facts hold: current, superseded or disputed.

use std::{
    cmp::Ordering,
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use jiff::civil::Date;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{aliases::Aliases, origin::Origin, repeated_turns::Copies};
use crate::{
    extract::{self, Claim, Form, Shape, Word, value_of},
    model::{ConflictId, FactId, FactStatus, NameKey, PairRuling, UserDecision, Verdict, Voice},
};

/// Where there are more facts of one kind than this, or more statements of one fact, each is compared only with so many
/// of its nearest. Comparing all with all would take time in the square of their number.
const MOST_COMPARED: usize = 24;

#[derive(Debug, PartialEq)]
pub struct Fact {
    pub id: FactId,
    pub status: FactStatus,
    pub since: Date,
    pub until: Option<Date>,
    /// The first dispute that it is a side of.
    pub conflict: Option<ConflictId>,
    /// The user's own first, then by date. Never empty.
    pub evidence: Vec<Evidence>,
    /// The claim's value, or that of the entity that its object is an alias of.
    alias_value: Option<Box<str>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Evidence {
    pub origin: Arc<Origin>,
    pub claim: Arc<Claim>,
}

/// Facts of one entity that can't all hold.
#[derive(Debug, PartialEq)]
pub struct Conflict {
    pub id: ConflictId,
    /// Indexes into the entity's facts.
    pub sides: Vec<usize>,
}

/// What the user has said of disputes, by pairs of facts.
#[derive(Default)]
pub(super) struct Rulings {
    /// Winner and loser, with the day of the ruling.
    wins: FxHashMap<(FactId, FactId), Date>,
    both_hold: FxHashSet<(FactId, FactId)>,
    winners: FxHashSet<FactId>,
    pub forgotten: Arc<FxHashSet<FactId>>,
}

impl Rulings {
    pub(crate) fn new(decisions: &[UserDecision]) -> Self {
        let mut rulings = Self::default();
        for ((a, b), PairRuling { verdict, on, .. }) in PairRuling::all(decisions.iter()) {
            match verdict {
                Verdict::First => rulings.wins.extend([((a, b), on)]),
                Verdict::Second => rulings.wins.extend([((b, a), on)]),
                Verdict::Both => rulings.both_hold.extend([(a, b), (b, a)]),
            }
        }
        rulings.winners = rulings.wins.keys().map(|(winner, _)| *winner).collect();
        rulings.forgotten =
            Arc::new(decisions.iter().flat_map(UserDecision::forgotten_facts).map(|(_, id)| id).collect());
        rulings
    }
}

impl Evidence {
    fn rank(&self) -> (Voice, bool) {
        (self.claim.quote.voice, self.claim.quote.model().is_some())
    }
}

impl Fact {
    /// The statement that speaks for it.
    pub fn claim(&self) -> &Claim {
        &self.evidence[0].claim
    }

    pub fn project(&self) -> Option<&str> {
        self.evidence[0].origin.project.as_deref()
    }

    /// The most trusted voice that states it.
    pub fn voice(&self) -> Voice {
        self.claim().quote.voice
    }

    pub fn is_foreign(&self) -> bool {
        self.voice().is_foreign()
    }

    /// Its first and its latest statements, which is all of them unless it is said very often.
    fn sample(&self) -> impl Iterator<Item = &Evidence> {
        let (first, rest) = self.evidence.split_at(self.evidence.len().min(MOST_COMPARED));
        let counting = &rest[..rest.partition_point(|evidence| evidence.rank() == self.evidence[0].rank())];
        first.iter().chain(&counting[counting.len().saturating_sub(MOST_COMPARED)..])
    }

    /// Its id, and those that it would have without aliases, so that a ruling outlasts a change of them.
    pub fn ids(&self) -> impl Iterator<Item = FactId> {
        [self.id].into_iter().chain(self.sample().map(|evidence| evidence.claim.id).filter(|id| *id != self.id))
    }

    /// Whether it tells of something that happened, and not of how things are.
    pub fn is_event(&self) -> bool {
        let (claim, verb) = (self.claim(), self.verb());
        let is_past = matches!(verb, "was" | "had" | "did")
            || (Word::of(verb).has_form(Form::Past) && !Word::of(verb).has_form(Form::Third));
        claim.shape == Shape::Verb && is_past && claim.slot.is_none() && claim.kind.is_none()
    }

    /// Whether it says that a later decision record has taken its subject's place.
    pub fn is_succession(&self) -> bool {
        &*self.claim().predicate == "is superseded by" && !self.claim().negated && !self.is_foreign()
    }

    /// The predicate with its negation, as a sentence would have it.
    pub fn phrase(&self) -> String {
        let (claim, verb) = (self.claim(), self.verb());
        let rest = &claim.predicate[verb.len()..];
        match verb {
            _ if !claim.negated => claim.predicate.to_string(),
            _ if claim.shape == Shape::Attribute => format!("{} is not", claim.predicate),
            "has" if rest.is_empty() => "does not have".into(),
            "is" | "was" | "has" | "had" | "did" => format!("{verb} not{rest}"),
            _ if Word::of(verb).has_form(Form::Third) => format!("does not {}{rest}", Word::of(verb).base),
            _ => format!("never {verb}{rest}"),
        }
    }

    fn verb(&self) -> &str {
        self.claim().predicate.split(' ').next().unwrap_or_default()
    }

    fn value(&self) -> &str {
        self.alias_value.as_deref().unwrap_or(&self.claim().value)
    }

    fn slot(&self) -> Option<NameKey> {
        self.sample().find_map(|evidence| evidence.claim.slot)
    }

    /// The statements that count: the user's own if there are any, and of those the ones that no model chose.
    fn statements(&self) -> impl Iterator<Item = &Evidence> {
        self.sample().filter(|evidence| evidence.rank() == self.evidence[0].rank())
    }

    fn replaces(&self, other: &Self) -> bool {
        let (own, theirs) = (self.claim(), other.claim());
        let is_move = (own.predicate.ends_with(" to") || extract::is_leaving(&own.predicate)) && !other.is_event();
        let names_it = |evidence: &Evidence| {
            evidence.claim.replaces.as_deref().is_some_and(|old| old == other.value() || *old == *theirs.value)
        };
        (own.predicate == theirs.predicate || is_move) && !theirs.negated && self.sample().any(names_it)
    }

    pub(super) fn clashes_with(&self, other: &Self) -> bool {
        let (own, theirs) = (self.claim(), other.claim());
        let shares_slot = self.slot().is_some() && self.slot() == other.slot();
        // `Lisbon` and `Lisbon, Portugal` agree, and `30` and `300` don't.
        let extends = |long: &str, short: &str| {
            long.strip_prefix(short).is_some_and(|rest| rest.is_empty() || rest.starts_with(' '))
        };
        if own.negated != theirs.negated {
            return self.value() == other.value() && (shares_slot || own.predicate == theirs.predicate);
        }
        let differs = !extends(self.value(), other.value()) && !extends(other.value(), self.value());
        !own.negated
            && self.id != other.id
            && ((shares_slot && differs) || self.replaces(other) || other.replaces(self))
    }

    /// The day from which it takes the place of `other`, if one of its statements marks a change that `other` doesn't
    /// outlast.
    fn supersedes(&self, other: &Self, subject: NameKey) -> Option<Date> {
        let outdates = |change: &&Evidence| {
            other.statements().all(|earlier| match order(change, earlier) {
                Ordering::Greater => true,
                Ordering::Equal => !earlier.claim.is_change,
                Ordering::Less => false,
            })
        };
        let change = self.statements().filter(|evidence| evidence.claim.is_change).find(outdates)?;
        let earliest = if other.claim().quote.is_dated { other.since } else { Date::MIN };
        // Nobody overrules the user, except about themselves.
        let is_of_speaker =
            change.claim.quote.by.as_deref().map(NameKey::of) == Some(subject) && self.voice() == Voice::Person;
        let may_overrule = match other.voice() {
            Voice::User => self.voice() == Voice::User || is_of_speaker,
            _ => !self.is_foreign() || other.is_foreign(),
        };
        may_overrule.then(|| change.claim.since().max(earliest))
    }
}

/// Which statement is the later. `Equal` where only an mtime could tell.
fn order(a: &Evidence, b: &Evidence) -> Ordering {
    let date = |claim: &Claim| claim.quote.is_dated.then(|| claim.since());
    let by_date = date(&a.claim).zip(date(&b.claim)).map_or(Ordering::Equal, |(a, b)| a.cmp(&b));
    by_date.then_with(|| {
        let (own, theirs) = (&a.origin.path, &b.origin.path);
        if own == theirs {
            return a.claim.quote.lines.cmp(&b.claim.quote.lines);
        }
        own.stated_time().zip(theirs.stated_time()).map_or(Ordering::Equal, |(own, theirs)| own.cmp(&theirs))
    })
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum About<'a> {
    Slot(NameKey),
    Value(&'a str),
}

/// `statements` are in order of path.
pub(super) fn settle(
    subject: NameKey,
    statements: Vec<(NameKey, Evidence)>,
    aliases: &Aliases,
    rulings: &Rulings,
) -> (Vec<Fact>, Vec<Conflict>) {
    let mut facts = merge(subject, statements, aliases);
    facts.retain(|fact| !fact.ids().any(|id| rulings.forgotten.contains(&id)));
    let projects: BTreeSet<&str> = facts.iter().filter_map(Fact::project).collect();
    // Only facts with the same slot or the same value can clash, so each is compared within those groups alone.
    let mut groups: BTreeMap<(Option<&str>, About), Vec<usize>> = BTreeMap::new();
    for (at, fact) in facts.iter().enumerate() {
        let replaced = fact.evidence.iter().filter_map(|evidence| evidence.claim.replaces.as_deref());
        let negated = fact.claim().negated.then(|| fact.value());
        // A correction that names no project is meant for whichever has the mistake.
        let corrects_all = fact.project().is_none() && fact.statements().any(|evidence| evidence.claim.is_change);
        for group in fact.slot().map(About::Slot).into_iter().chain(replaced.chain(negated).map(About::Value)) {
            for project in [fact.project()]
                .into_iter()
                .chain(projects.iter().filter(|_| corrects_all).map(|project| Some(*project)))
            {
                groups.entry((project, group)).or_default().push(at);
            }
        }
    }
    for (at, fact) in facts.iter().enumerate().filter(|(_, fact)| !fact.claim().negated) {
        groups.get_mut(&(fact.project(), About::Value(fact.value()))).into_iter().for_each(|group| group.push(at));
    }
    groups.retain(|_, group| group.len() > 1);
    for group in groups.values_mut() {
        let place =
            |at: usize| (facts[at].since, &facts[at].evidence[0].origin.path, facts[at].claim().quote.lines, at);
        group.sort_by_key(|&at| place(at));
        group.dedup();
    }

    let has_rulings = !rulings.wins.is_empty() || !rulings.both_hold.is_empty();
    let pairs = |a: usize, b: usize| {
        let own = facts[a].ids().take_while(|_| has_rulings);
        own.flat_map(|own| facts[b].ids().map(move |theirs| (own, theirs))).collect::<Vec<_>>()
    };
    let clash = |a: usize, b: usize| {
        facts[a].clashes_with(&facts[b]) && !pairs(a, b).iter().any(|pair| rulings.both_hold.contains(pair))
    };
    let ruled = |a: usize, b: usize| pairs(a, b).iter().find_map(|pair| rulings.wins.get(pair).copied());
    let mut until: Vec<Option<Date>> = vec![None; facts.len()];
    for group in groups.values() {
        let may_win = |&&at: &&usize| {
            facts[at].statements().any(|evidence| evidence.claim.is_change)
                || facts[at].ids().any(|id| rulings.winners.contains(&id))
        };
        let positions = || group.iter().enumerate().filter(|(_, at)| may_win(at));
        let (own, others): (Vec<_>, Vec<_>) = positions().partition(|(_, at)| facts[**at].voice() == Voice::User);
        let chosen: Vec<usize> =
            group.iter().copied().filter(|&at| facts[at].ids().any(|id| rulings.winners.contains(&id))).collect();
        for (position, &loser) in group.iter().enumerate() {
            let changes = [&own, &others].into_iter().flat_map(|winners| {
                let next = winners.partition_point(|(own, _)| *own <= position);
                nearest(winners, next).map(|(_, at)| **at)
            });
            for winner in changes.chain(chosen.iter().copied()).filter(|&winner| clash(winner, loser)) {
                // A ruling settles what the statements leave open, so a later correction still counts.
                let by_ruling = || {
                    let is_corrected = facts[loser].supersedes(&facts[winner], subject).is_some();
                    ruled(winner, loser).filter(|_| ruled(loser, winner).is_none() && !is_corrected)
                };
                let day = facts[winner].supersedes(&facts[loser], subject).or_else(by_ruling);
                until[loser] = until[loser].into_iter().chain(day).min();
            }
        }
    }

    let mut conflicts: Vec<Conflict> = Vec::new();
    let mut first_conflict: Vec<Option<usize>> = vec![None; facts.len()];
    let mut disputed = vec![false; facts.len()];
    for ((project, about), group) in &groups {
        let live: Vec<usize> = group
            .iter()
            .copied()
            .filter(|&at| until[at].is_none() && facts[at].claim().quote.model().is_none())
            .collect();
        let has_rival = |position: &usize| nearest(&live, *position).any(|&other| clash(live[*position], other));
        let mut sides: Vec<usize> = (0..live.len()).filter(has_rival).map(|position| live[position]).collect();
        sides.sort_unstable();
        let Some(&first) = sides.first() else { continue };
        let is_within = |known: usize| sides.iter().all(|side| conflicts[known].sides.binary_search(side).is_ok());
        if !first_conflict[first].is_some_and(is_within) {
            // What is foreign is shown beside the user's own fact, and does not unsettle it.
            let trusted: Vec<usize> = sides.iter().copied().filter(|&side| !facts[side].is_foreign()).collect();
            for &own in &sides {
                let rivals = if facts[own].is_foreign() { &sides } else { &trusted };
                disputed[own] |=
                    nearest(rivals, rivals.partition_point(|&other| other < own)).any(|&other| clash(own, other));
                first_conflict[own].get_or_insert(conflicts.len());
            }
            let about = match *about {
                About::Slot(slot) => slot,
                About::Value(value) => NameKey::of(value),
            };
            conflicts.push(Conflict { id: ConflictId::of(subject, about, *project), sides });
        }
    }
    for (((fact, until), is_disputed), conflict) in facts.iter_mut().zip(until).zip(disputed).zip(first_conflict) {
        fact.until = until;
        fact.conflict = conflict.map(|at| conflicts[at].id);
        fact.status = match (until, is_disputed) {
            (Some(_), _) => FactStatus::Superseded,
            (None, true) => FactStatus::Disputed,
            (None, false) => FactStatus::Current,
        };
    }
    (facts, conflicts)
}

/// The items on either side of `position`, and the last ones. In a short list, that is all of them.
fn nearest<T>(items: &[T], position: usize) -> impl Iterator<Item = &T> {
    let end = items.len().min(position + MOST_COMPARED);
    let last = items.len().saturating_sub(MOST_COMPARED / 4).max(end);
    items[position.saturating_sub(MOST_COMPARED)..end].iter().chain(&items[last..])
}

/// One fact for each thing that is said, however often, by date.
fn merge(subject: NameKey, statements: Vec<(NameKey, Evidence)>, aliases: &Aliases) -> Vec<Fact> {
    let (mut facts, mut places) = (Vec::<Fact>::new(), FxHashMap::default());
    let mut copies = Copies::default();
    for (spelled, evidence) in statements {
        let claim = &evidence.claim;
        let alias_value = claim.object_name.and_then(|name| aliases.root_name(name)).map(value_of);
        let id = match &alias_value {
            None if spelled == subject => claim.id,
            value => FactId::of(
                subject,
                &claim.predicate,
                value.as_deref().unwrap_or(&claim.value),
                claim.negated,
                evidence.origin.project.as_deref(),
            ),
        };
        let at = *places.entry(id).or_insert_with(|| {
            facts.push(Fact {
                id,
                status: FactStatus::Current,
                since: claim.since(),
                until: None,
                conflict: None,
                evidence: Vec::with_capacity(1),
                alias_value: alias_value.map(Into::into),
            });
            facts.len() - 1
        });
        if !copies.is_copy(id, &claim.quote, &evidence.origin.path) {
            facts[at].evidence.push(evidence);
        }
    }
    for fact in &mut facts {
        fact.evidence.sort_by_key(|evidence| (evidence.rank(), evidence.claim.since()));
        fact.since = fact.claim().since();
    }
    facts.sort_by_key(|fact| fact.since);
    facts.shrink_to_fit();
    facts
}
