//! Chooses the few rules, decisions and facts that bear on a prompt. It would rather give none than a doubtful one.

use rustc_hash::FxHashMap;

use super::{contents::Knowledge, entity::Entity, facts::Fact, item::Item};
use crate::{
    extract::MarkKind,
    model::{ClauseKind, DocPath, FactStatus, Hash, NameKey, Voice, speakers},
};

/// The terms that a statement shares with the prompt must together tell this much.
const LEAST_WEIGHT: f32 = 5.0;
/// Less will do for a rule whose whole object is in the prompt, as `pip` is of `don't use pip`.
const LEAST_WEIGHT_OF_OBJECT: f32 = 2.0;
/// The shared terms must be this share of the statement's.
const LEAST_SHARE: f32 = 0.5;
/// A hook has room for only a few, so the rest are not looked at.
const MOST_COMPARED: usize = 20;

/// A prompt, and where it was typed.
pub(crate) struct Prompt<'a> {
    /// For each sentence, the hash of each term with how much the term tells. A word that is everywhere tells nothing.
    pub sentences: Vec<FxHashMap<u32, f32>>,
    /// Each run of its words that may be a name.
    pub names: Vec<NameKey>,
    pub project: Option<NameKey>,
    /// Tells whether a document may be quoted. The prompt's own conversation may not.
    pub may_give: &'a dyn Fn(&DocPath) -> bool,
}

#[derive(Clone, Copy)]
pub(crate) enum Recalled<'k> {
    Item(&'k Item),
    Fact(&'k Entity, &'k Fact),
}

impl Recalled<'_> {
    /// It is the same for an item and a fact that come from one sentence.
    pub(crate) fn key(&self) -> String {
        Hash::of(self.words()).as_u32().to_string()
    }

    pub(crate) fn words(&self) -> &str {
        match self {
            Self::Item(item) => &item.mark.quote.text,
            Self::Fact(_, fact) => &fact.claim().quote.text,
        }
    }
}

impl Knowledge {
    /// Only the user's own word is given, and only what holds in the prompt's project or in all. The closest comes first.
    pub(crate) fn bearing_on(&self, prompt: &Prompt) -> Vec<Recalled<'_>> {
        let items =
            self.items().iter().filter_map(|item| Some((self.weight_of_item(item, prompt)?, Recalled::Item(item))));
        let mut found: Vec<(f32, Recalled)> = items.collect();
        let entities = prompt.names.iter().filter_map(|name| self.shown_entity(*name));
        for entity in entities.filter(|entity| entity.name != speakers::USER) {
            let is_project = Some(entity.key) == prompt.project;
            let weighed = |fact| Some((weight_of_fact(fact, prompt, is_project)?, Recalled::Fact(entity, fact)));
            found.extend(entity.facts.iter().filter_map(weighed));
        }
        found.sort_by(|(one, _), (other, _)| other.total_cmp(one));

        // One sentence may be both an item and a fact.
        let mut recalled: Vec<Recalled> = Vec::new();
        for (_, next) in found.into_iter().take(MOST_COMPARED) {
            if !recalled
                .iter()
                .any(|known| known.words().contains(next.words()) || next.words().contains(known.words()))
            {
                recalled.push(next);
            }
        }
        recalled
    }

    fn weight_of_item(&self, item: &Item, prompt: &Prompt) -> Option<f32> {
        let holds_here = item.project.is_none() || item.project == prompt.project;
        // A pin accepts what may have been pasted, but does not make another person's sentence the user's.
        let is_users = item.is_own() && matches!(item.mark.quote.voice, Voice::User | Voice::Unsure);
        if item.mark.kind > MarkKind::Decision || !holds_here || !is_users || !item.stands() {
            return None;
        }
        let (shared, weight) = prompt.shares(&item.mark.terms);
        if shared == 0 || !(prompt.may_give)(&item.origin.path) {
            return None;
        }
        let is_close =
            shared >= 2 && weight >= LEAST_WEIGHT && shared as f32 >= LEAST_SHARE * item.mark.terms.len() as f32;
        let names_object = || {
            let matter = self.matter_of(item)?;
            let (shared, weight) = prompt.shares(&matter.value_terms);
            let names: Vec<u32> =
                matter.value_terms.iter().copied().filter(|term| matter.name_terms.contains(term)).collect();
            let (shared_names, weight_of_names) = prompt.shares(&names);
            let is_whole = shared == matter.value_terms.len() && weight >= LEAST_WEIGHT_OF_OBJECT;
            let is_forbidden_name = matter.negated && shared_names > 0 && weight_of_names >= LEAST_WEIGHT_OF_OBJECT;
            Some(
                (matter.kind == ClauseKind::Rule || item.mark.is_explicit && item.mark.kind != MarkKind::Decision)
                    && (is_whole || is_forbidden_name),
            )
        };
        (is_close || names_object() == Some(true)).then_some(weight)
    }
}

/// The prompt has named the fact's subject already, and must also speak of its predicate or its object. All that is said in a
/// project is about it, so to name the project tells nothing, and more must agree.
fn weight_of_fact(fact: &Fact, prompt: &Prompt, is_of_project: bool) -> Option<f32> {
    let origin = &fact.evidence[0].origin;
    let project = fact.project().map(NameKey::of);
    let is_users = fact.claim().quote.voice == Voice::User && fact.claim().quote.model().is_none();
    let holds =
        fact.status == FactStatus::Current && !fact.is_event() && (project.is_none() || project == prompt.project);
    let terms = &fact.claim().terms;
    let (shared, weight) = prompt.shares(terms);
    let least_weight = if is_of_project { 2.0 * LEAST_WEIGHT } else { LEAST_WEIGHT_OF_OBJECT };
    let is_close = weight >= least_weight && shared as f32 >= LEAST_SHARE * terms.len() as f32;
    (is_users && holds && is_close && (prompt.may_give)(&origin.path)).then_some(weight)
}

impl Prompt<'_> {
    /// How many of these terms its closest sentence has, and how much they tell. A long text has a few of any terms.
    fn shares(&self, terms: &[u32]) -> (usize, f32) {
        let shared = |sentence: &FxHashMap<u32, f32>| {
            let weights = terms.iter().filter_map(|term| sentence.get(term));
            (weights.clone().count(), weights.sum::<f32>())
        };
        self.sentences.iter().map(shared).max_by(|(_, one), (_, other)| one.total_cmp(other)).unwrap_or_default()
    }
}
