//! One fact with its evidence, and how it compares with another.

use std::{iter, sync::Arc};

use serde::{Deserialize, Serialize};

use crate::{
    extract::{self, Claim, Form, Shape, Word},
    knowledge::{origin::Origin, succession::Later},
    model::{ConflictId, FactId, FactStatus, NameKey, Voice, When},
};

/// Where there are more facts of one kind than this, or more statements of one fact, each is compared only with this
/// many of its nearest. Comparing all with all would take time in the square of their number.
pub(super) const MOST_COMPARED: usize = 24;

/// One thing that is said about an entity, however many documents say it.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Fact {
    pub id: FactId,
    pub status: FactStatus,
    pub since: When,
    pub until: Option<When>,
    /// The first dispute that it is a side of.
    pub conflict: Option<ConflictId>,
    /// A later sentence in other words that has, or may have, changed it.
    pub later: Option<Later>,
    /// Its statements, the most trusted first and then by date. There is at least one.
    pub evidence: Vec<Evidence>,
    /// If its object is an alias, this is the value of the entity that the alias leads to.
    pub(super) alias_value: Option<Box<str>>,
}

/// A claim, with the document that makes it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Evidence {
    pub origin: Arc<Origin>,
    pub claim: Arc<Claim>,
}

impl Evidence {
    /// A lower rank is more trusted. Within one voice, what an LLM chose comes last.
    pub(super) fn rank(&self) -> (Voice, bool) {
        (self.claim.quote.voice, self.claim.quote.model().is_some())
    }
}

impl Fact {
    /// The claim that represents the fact, which is the earliest of the most trusted.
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

    /// Its id, and those that it would have without aliases, so that a ruling outlasts a change of aliases.
    pub fn ids(&self) -> impl Iterator<Item = FactId> {
        let claim_ids = self.sampled_evidence().map(|evidence| evidence.claim.id);
        iter::once(self.id).chain(claim_ids.filter(|id| *id != self.id))
    }

    /// Whether it tells of something that happened, and not of how things are.
    pub fn is_event(&self) -> bool {
        let claim = self.claim();
        let verb = self.verb();
        let is_past = matches!(verb, "was" | "had" | "did")
            || (Word::of(verb).has_form(Form::Past) && !Word::of(verb).has_form(Form::Third))
            || (!Word::of(verb).is_verb() && verb.ends_with("ed"));
        claim.shape == Shape::Verb && is_past && claim.slot.is_none() && claim.kind.is_none()
    }

    /// Whether it says that a later decision record has taken its subject's place.
    pub fn is_succession(&self) -> bool {
        &*self.claim().predicate == "is superseded by" && !self.claim().negated && !self.is_foreign()
    }

    /// The predicate with its negation, as a sentence would have it. A negated `uses` gives `does not use`.
    pub fn phrase(&self) -> String {
        let claim = self.claim();
        if !claim.negated {
            return claim.predicate.to_string();
        }
        if claim.shape == Shape::Attribute {
            return format!("{} is not", claim.predicate);
        }
        let verb = self.verb();
        let rest = &claim.predicate[verb.len()..];
        match verb {
            "has" if rest.is_empty() => "does not have".into(),
            "is" | "was" | "has" | "had" | "did" => format!("{verb} not{rest}"),
            _ if Word::of(verb).has_form(Form::Third) => format!("does not {}{rest}", Word::of(verb).base),
            _ if Word::of(verb).has_form(Form::Past) => format!("never {verb}{rest}"),
            _ => format!("not: {verb}{rest}"),
        }
    }

    /// Whether it has taken the place of the other, and still holds.
    pub(in crate::knowledge) fn succeeds(&self, other: &Self) -> bool {
        other.until.is_some() && self.until.is_none() && self.project() == other.project() && self.clashes_with(other)
    }

    /// Whether the two facts can't both hold at once.
    pub(in crate::knowledge) fn clashes_with(&self, other: &Self) -> bool {
        let claim = self.claim();
        let other_claim = other.claim();
        // Two readers, as on two devices, may have cut one sentence differently.
        if claim.quote.text == other_claim.quote.text
            && self.evidence[0].origin.path != other.evidence[0].origin.path
            && !claim.is_label
        {
            return false;
        }
        let shares_slot = self.slot().is_some() && self.slot() == other.slot();
        if claim.negated != other_claim.negated {
            return self.value() == other.value() && (shares_slot || claim.predicate == other_claim.predicate);
        }
        if claim.negated || self.id == other.id {
            return false;
        }
        (shares_slot && !values_agree(self.value(), other.value())) || self.replaces(other) || other.replaces(self)
    }

    pub(super) fn value(&self) -> &str {
        self.alias_value.as_deref().unwrap_or(&self.claim().value)
    }

    pub(super) fn slot(&self) -> Option<NameKey> {
        self.sampled_evidence().find_map(|evidence| evidence.claim.slot)
    }

    /// The statements that count: the user's own if there are any, and of those the ones that no model chose.
    pub(super) fn best_evidence(&self) -> impl Iterator<Item = &Evidence> {
        self.sampled_evidence().filter(|evidence| self.has_best_rank(evidence))
    }

    /// Whether a statement that counts says that something is different from before.
    pub(super) fn states_change(&self) -> bool {
        self.best_evidence().any(|evidence| evidence.claim.is_change)
    }

    /// Its first statements and its latest trusted ones. That is all of them unless the fact is stated very often.
    fn sampled_evidence(&self) -> impl Iterator<Item = &Evidence> {
        let (first, rest) = self.evidence.split_at(self.evidence.len().min(MOST_COMPARED));
        let best = &rest[..rest.partition_point(|evidence| self.has_best_rank(evidence))];
        let latest = &best[best.len().saturating_sub(MOST_COMPARED)..];
        first.iter().chain(latest)
    }

    fn has_best_rank(&self, evidence: &Evidence) -> bool {
        evidence.rank() == self.evidence[0].rank()
    }

    fn verb(&self) -> &str {
        self.claim().predicate.split(' ').next().unwrap_or_default()
    }

    /// Whether it names the value of `other` as the one that it replaces, as `switched from Redis to Valkey` does.
    fn replaces(&self, other: &Self) -> bool {
        let claim = self.claim();
        let other_claim = other.claim();
        let is_move = (claim.predicate.ends_with(" to") || extract::is_leaving(&claim.predicate)) && !other.is_event();
        let names_other_value = |evidence: &Evidence| {
            evidence.claim.replaces.as_deref().is_some_and(|old| old == other.value() || *old == *other_claim.value)
        };
        (claim.predicate == other_claim.predicate || is_move)
            && !other_claim.negated
            && self.sampled_evidence().any(names_other_value)
    }
}

/// Two values agree if one only adds words to the other. `Lisbon` agrees with `Lisbon, Portugal`, but `30` does not
/// agree with `300`.
fn values_agree(a: &str, b: &str) -> bool {
    let extends =
        |long: &str, short: &str| long.strip_prefix(short).is_some_and(|rest| rest.is_empty() || rest.starts_with(' '));
    extends(a, b) || extends(b, a)
}
