//! Finds the facts that answer a query.

use std::{cmp::Reverse, sync::Arc};

use super::{
    contents::Knowledge,
    entity::Entity,
    facts::{Evidence, Fact},
    other_projects::OtherProjects,
    query::{Query, QueryWord},
};
use crate::{
    extract::terms_of,
    model::{DocPath, FactLine, FactStatus, Lines},
};

/// At most this many facts are chosen, and each brings at most this many rivals along.
const MOST_FACTS: usize = 8;
const MOST_FACTS_WITH_RIVALS: usize = 2 * MOST_FACTS;
const MOST_CITATIONS: usize = 5;
/// The facts in this many of the best hits are looked at, beside those of the entities that the query names.
const SEARCHED_HITS: usize = 3;
/// The share of the query's words that a fact must have.
const LEAST_COVERAGE: f32 = 0.66;
/// Less will do for a fact of one of the best hits, since a long question has many words that no answer repeats.
const LEAST_COVERAGE_IN_HIT: f32 = 0.3;
/// A query that names the user and has fewer words than this is only about the entities that it names.
const SHORT_QUERY_WORDS: usize = 3;

/// A passage that search found.
type Hit<'a> = (&'a DocPath, Lines);

/// Returns the facts that answer the query `text`, best first, with the facts that dispute or supersede them.
///
/// `hits` are the passages that search found, best first. If the search was narrowed by a filter or a phrase, only
/// facts in those count. `related` gives the terms that may stand in for a term. The facts of `others` come last.
pub(crate) fn facts_for_query(
    knowledge: &Knowledge,
    text: &str,
    hits: &[Hit],
    is_narrowed: bool,
    others: Option<&OtherProjects>,
    related: impl Fn(&str) -> Vec<u32>,
) -> Vec<FactLine> {
    let lookup = Lookup {
        knowledge,
        query: Query::parse(knowledge, text, related),
        hits,
        best_hits: &hits[..hits.len().min(SEARCHED_HITS)],
        is_narrowed,
        others,
    };
    let mut chosen = lookup.most_relevant_facts();
    lookup.sort(&mut chosen);
    chosen.truncate(MOST_FACTS);
    if chosen.iter().all(|fact| fact.fact().claim().object_name.is_some()) && !is_narrowed {
        chosen.extend(lookup.second_hops().into_iter().take(MOST_FACTS));
    }

    let rivals: Vec<FactRef> = chosen.iter().flat_map(|fact| fact.rivals().take(MOST_FACTS)).collect();
    chosen.extend(rivals);
    lookup.sort(&mut chosen);
    chosen.dedup_by_key(|chosen| chosen.fact().id);
    chosen.truncate(MOST_FACTS_WITH_RIVALS);

    let to_line = |chosen: FactRef| {
        let mut line = knowledge.line(chosen.entity, chosen.fact());
        line.evidence.truncate(MOST_CITATIONS);
        line
    };
    chosen.into_iter().map(to_line).collect()
}

/// Where the facts are stated that answer the query by its words alone. So `She lives in Oslo` is found by the name that
/// `She` stands for.
pub(crate) fn places_of_facts(knowledge: &Knowledge, text: &str) -> Vec<(DocPath, Lines)> {
    let query = Query::parse(knowledge, text, |_| Vec::new());
    let lookup = Lookup { knowledge, query, hits: &[], best_hits: &[], is_narrowed: false, others: None };
    let mut facts = lookup.most_relevant_facts();
    facts.extend(lookup.second_hops());
    let latest = facts.into_iter().rev().take(MOST_FACTS_WITH_RIVALS).map(|fact| &fact.fact().evidence[0]);
    latest.map(|said| (said.origin.path.clone(), said.claim.quote.lines)).collect()
}

struct Lookup<'a> {
    knowledge: &'a Knowledge,
    query: Query<'a>,
    hits: &'a [Hit<'a>],
    best_hits: &'a [Hit<'a>],
    is_narrowed: bool,
    others: Option<&'a OtherProjects<'a>>,
}

/// Why a fact is worth showing.
#[derive(Clone, Copy)]
enum Relevance {
    /// It answers the query. Only the answers with the best score are shown.
    Answer { score: usize },
    /// It is stated in one of the best hits, and whoever reads that should know that it is doubted or out of date.
    Caveat,
}

impl<'a> Lookup<'a> {
    /// The answers that share the best score, and all caveats.
    fn most_relevant_facts(&self) -> Vec<FactRef<'a>> {
        let mut candidates = Vec::new();
        let mut best_score = 0;
        for entity in self.subjects() {
            let is_named = self.query.names(entity);
            // `I` is no term, so nothing else would keep other people's facts out of `where do I live`.
            if !is_named && self.query.names_user() && self.query.words.len() < SHORT_QUERY_WORDS {
                continue;
            }
            let other_words = self.words_outside_names(entity);
            for (index, fact) in entity.facts.iter().enumerate() {
                let Some(relevance) = self.relevance(fact, &other_words, is_named) else { continue };
                if let Relevance::Answer { score } = relevance {
                    best_score = best_score.max(score);
                }
                candidates.push((FactRef { entity, index }, relevance));
            }
        }
        candidates.retain(|&(_, relevance)| match relevance {
            Relevance::Answer { score } => score == best_score,
            Relevance::Caveat => true,
        });
        candidates.into_iter().map(|(fact, _)| fact).collect()
    }

    /// The pairs of facts that answer the query between them. For `where does my sister live`, one says that the sister
    /// is Carla, and the other where Carla lives.
    fn second_hops(&self) -> Vec<FactRef<'a>> {
        let current = |entity: &'a Entity| {
            let all = (0..entity.facts.len()).map(move |index| FactRef { entity, index });
            all.filter(|fact| fact.fact().status == FactStatus::Current && !entity.is_hidden)
        };
        let mut found = Vec::new();
        for entity in self.subjects() {
            let words = self.words_outside_names(entity);
            for first in current(entity).filter(|_| words.len() > 1 && self.query.names(entity)) {
                let Evidence { origin, claim } = &first.fact().evidence[0];
                let Some(name) = claim.object_name else { continue };
                let (matched, left): (Vec<&QueryWord>, Vec<&QueryWord>) =
                    words.iter().partition(|word| word.matches_any(&claim.terms));
                let is_link = !matched.is_empty() && !left.is_empty();
                let Some(next) = self.knowledge.entity_in(&origin.path, name).filter(|_| is_link) else { continue };
                let has_the_rest =
                    |second: &FactRef| left.iter().all(|word| word.matches_any(&second.fact().claim().terms));
                found.extend(current(next).filter(has_the_rest).flat_map(|second| [second, first]));
            }
        }
        found
    }

    /// The entities that the query names, and those that the best hits state facts about.
    fn subjects(&self) -> Vec<&'a Arc<Entity>> {
        let mut entities = self.query.named.clone();
        for &(path, lines) in self.best_hits {
            let Some(digest) = self.knowledge.digest(path) else { continue };
            let usages =
                digest.names.iter().filter(|usage| usage.claims.iter().any(|claim| overlap(claim.quote.lines, lines)));
            entities.extend(usages.filter_map(|usage| self.knowledge.entity_in(path, usage.key)));
        }
        entities.retain(|entity| !entity.is_hidden && self.query.may_be_about(entity));
        entities.sort_by_key(|entity| entity.key);
        entities.dedup_by_key(|entity| entity.key);
        entities
    }

    /// The words of the query that are in none of the entity's names.
    fn words_outside_names(&self, entity: &Entity) -> Vec<&QueryWord> {
        let mut names = vec![entity.name.as_str()];
        names.extend(entity.aliases.iter().map(String::as_str));
        let name_terms = terms_of("", &names.join(" "));
        self.query.words.iter().filter(|word| !name_terms.contains(&word.term())).collect()
    }

    /// `other_words` are the words of the query that the names of the fact's subject do not account for. `is_named`
    /// tells whether the query names that subject.
    fn relevance(&self, fact: &Fact, other_words: &[&QueryWord], is_named: bool) -> Option<Relevance> {
        let word_count = self.query.words.len();
        let matched = other_words.iter().filter(|word| word.matches_any(&fact.claim().terms)).count();
        let covered = word_count - other_words.len() + matched;
        let is_only_name = is_named && other_words.is_empty() && word_count > 0;
        let is_found_by_search = matched >= 2 && is_stated_in(fact, self.best_hits);
        let least_coverage = if is_found_by_search { LEAST_COVERAGE_IN_HIT } else { LEAST_COVERAGE };
        let answers = (matched > 0 || is_only_name) && covered as f32 >= least_coverage * word_count as f32;

        if answers && (is_stated_in(fact, self.hits) || (is_named && !self.is_narrowed)) {
            // What is asked for is more often the predicate than a word of the object, so that breaks a tie.
            let predicate_terms = terms_of(&fact.claim().predicate, "");
            let matches_predicate = other_words.iter().any(|word| word.matches_any(&predicate_terms));
            return Some(Relevance::Answer { score: 2 * covered + usize::from(matches_predicate) });
        }
        let is_caveat = fact.status != FactStatus::Current
            && matched > 0
            && (is_named || !self.query.has_distinct_name)
            && is_stated_in(fact, self.best_hits);
        is_caveat.then_some(Relevance::Caveat)
    }

    /// Puts the facts in the order in which a reader should meet them.
    fn sort(&self, facts: &mut [FactRef]) {
        facts.sort_by_cached_key(|fact| {
            let fact = fact.fact();
            (
                self.others
                    .is_some_and(|others| fact.evidence.iter().all(|evidence| others.has(&evidence.origin.path))),
                fact.status,
                fact.is_foreign(),
                Reverse((fact.claim().slot.is_some(), fact.claim().kind.is_some())),
                !is_stated_in(fact, self.best_hits),
                Reverse(fact.evidence.len()),
                Reverse(fact.since),
                fact.id,
            )
        });
    }
}

/// A fact, by its place among the facts of its entity.
#[derive(Clone, Copy)]
struct FactRef<'a> {
    entity: &'a Entity,
    index: usize,
}

impl<'a> FactRef<'a> {
    fn fact(self) -> &'a Fact {
        &self.entity.facts[self.index]
    }

    /// The sides of its disputes, and the facts that have taken its place.
    fn rivals(self) -> impl Iterator<Item = Self> {
        let Self { entity, index } = self;
        let fact = self.fact();
        let conflicts = entity.conflicts.iter().filter(move |conflict| conflict.sides.contains(&index));
        let sides = conflicts.flat_map(|conflict| conflict.sides.iter().copied());
        let successors = (0..entity.facts.len()).filter(move |&other| entity.facts[other].succeeds(fact));
        sides.chain(successors).map(move |index| Self { entity, index })
    }
}

fn is_stated_in(fact: &Fact, hits: &[Hit]) -> bool {
    fact.evidence.iter().any(|evidence| {
        hits.iter().any(|&(path, lines)| overlap(evidence.claim.quote.lines, lines) && evidence.origin.path == *path)
    })
}

fn overlap(a: Lines, b: Lines) -> bool {
    a.0 <= b.1 && b.0 <= a.1
}
