//! Which of an entity's facts hold: current, superseded or disputed.

use std::{
    cmp::Ordering,
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use jiff::civil::Date;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    aliases::Aliases,
    digest::{Claim, Shape},
    knowledge::Origin,
    lexicon::{Form, Word},
    statement::value_of,
    verbs,
};
use crate::model::{ConflictId, Decision, FactId, FactStatus, NameKey, Ruled, Verdict};

#[derive(Debug, PartialEq)]
pub struct Fact {
    pub id: FactId,
    pub status: FactStatus,
    pub since: Date,
    pub until: Option<Date>,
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
    pub fn new(decisions: &[Decision]) -> Self {
        let mut rulings = Self::default();
        for ((a, b), Ruled { verdict, on, .. }) in Ruled::all(decisions.iter()) {
            match verdict {
                Verdict::First => rulings.wins.extend([((a, b), on)]),
                Verdict::Second => rulings.wins.extend([((b, a), on)]),
                Verdict::Both => rulings.both_hold.extend([(a, b), (b, a)]),
            }
        }
        rulings.winners = rulings.wins.keys().map(|(winner, _)| *winner).collect();
        rulings.forgotten = Arc::new(decisions.iter().flat_map(Decision::forgotten_facts).map(|(_, id)| id).collect());
        rulings
    }
}

impl Evidence {
    fn rank(&self) -> (bool, bool) {
        (self.origin.is_foreign, self.claim.quote.model().is_some())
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

    /// Whether nothing of the user's own says it.
    pub fn is_foreign(&self) -> bool {
        self.evidence[0].origin.is_foreign
    }

    /// Its id, and those that it would have without aliases, so that a ruling outlasts a change of them.
    pub fn ids(&self) -> impl Iterator<Item = FactId> {
        [self.id].into_iter().chain(self.evidence.iter().map(|evidence| evidence.claim.id).filter(|id| *id != self.id))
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
        self.evidence.iter().find_map(|evidence| evidence.claim.slot)
    }

    /// The statements that count: the user's own if there are any, and of those the ones that no model chose.
    fn statements(&self) -> impl Iterator<Item = &Evidence> {
        self.evidence.iter().filter(|evidence| evidence.rank() == self.evidence[0].rank())
    }

    fn replaces(&self, other: &Self) -> bool {
        let (own, theirs) = (self.claim(), other.claim());
        let is_move = (own.predicate.ends_with(" to") || verbs::is_leaving(&own.predicate)) && !other.is_event();
        let names_it = |evidence: &Evidence| {
            evidence.claim.replaces.as_deref().is_some_and(|old| old == other.value() || *old == *theirs.value)
        };
        (own.predicate == theirs.predicate || is_move) && !theirs.negated && self.evidence.iter().any(names_it)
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
    fn supersedes(&self, other: &Self) -> Option<Date> {
        let outdates = |change: &&Evidence| {
            other.statements().all(|earlier| match order(change, earlier) {
                Ordering::Greater => true,
                Ordering::Equal => !earlier.claim.is_change,
                Ordering::Less => false,
            })
        };
        let change = self.statements().filter(|evidence| evidence.claim.is_change).find(outdates)?;
        let earliest = if other.claim().quote.is_dated { other.since } else { Date::MIN };
        (!self.is_foreign() || other.is_foreign()).then(|| change.claim.since().max(earliest))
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

    let pairs = |a: usize, b: usize| {
        facts[a].ids().flat_map(|own| facts[b].ids().map(move |theirs| (own, theirs))).collect::<Vec<_>>()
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
        for &winner in group.iter().filter(may_win) {
            for &loser in group.iter().filter(|&&loser| clash(winner, loser)) {
                // A ruling settles what the statements leave open, so a later correction still counts.
                let by_ruling = || {
                    ruled(winner, loser)
                        .filter(|_| ruled(loser, winner).is_none() && facts[loser].supersedes(&facts[winner]).is_none())
                };
                let day = facts[winner].supersedes(&facts[loser]).or_else(by_ruling);
                until[loser] = until[loser].into_iter().chain(day).min();
            }
        }
    }
    let mut conflicts: Vec<Conflict> = Vec::new();
    let mut disputed = vec![false; facts.len()];
    for ((project, about), group) in &groups {
        let live: Vec<usize> = group
            .iter()
            .copied()
            .filter(|&at| until[at].is_none() && facts[at].claim().quote.model().is_none())
            .collect();
        let mut sides: Vec<usize> =
            live.iter().copied().filter(|&own| live.iter().any(|&other| clash(own, other))).collect();
        sides.sort_unstable();
        sides.dedup();
        if !sides.is_empty()
            && !conflicts.iter().any(|known| sides.iter().all(|side| known.sides.binary_search(side).is_ok()))
        {
            // What is foreign is shown beside the user's own fact, and does not unsettle it.
            let unsettles =
                |other: usize, own: usize| (facts[own].is_foreign() || !facts[other].is_foreign()) && clash(own, other);
            sides.iter().for_each(|&own| disputed[own] |= sides.iter().any(|&other| unsettles(other, own)));
            let about = match *about {
                About::Slot(slot) => slot,
                About::Value(value) => NameKey::of(value),
            };
            conflicts.push(Conflict { id: ConflictId::of(subject, about, *project), sides });
        }
    }
    for ((fact, until), is_disputed) in facts.iter_mut().zip(until).zip(disputed) {
        fact.until = until;
        fact.status = match (until, is_disputed) {
            (Some(_), _) => FactStatus::Superseded,
            (None, true) => FactStatus::Disputed,
            (None, false) => FactStatus::Current,
        };
    }
    (facts, conflicts)
}

/// One fact for each thing that is said, however often, by date.
fn merge(subject: NameKey, statements: Vec<(NameKey, Evidence)>, aliases: &Aliases) -> Vec<Fact> {
    let (mut facts, mut places) = (Vec::<Fact>::new(), FxHashMap::default());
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
                evidence: Vec::with_capacity(1),
                alias_value: alias_value.map(Into::into),
            });
            facts.len() - 1
        });
        let is_copy =
            |known: &Evidence| known.claim.quote.repeats(&claim.quote) && known.origin.path != evidence.origin.path;
        if claim.quote.turn.is_none() || !facts[at].evidence.iter().any(is_copy) {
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
