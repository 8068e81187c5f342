//! The facts that answer a query.

use std::{cmp::Reverse, sync::Arc};

use super::{
    contents::Knowledge,
    entity::Entity,
    facts::{Evidence, Fact},
};
use crate::{
    extract::{Word, is_ordinary, terms_of},
    formats::terms::{self, Kind},
    model::{DocPath, FactLine, FactStatus, Lines, NameKey, speakers},
};

const MOST_FACTS: usize = 8;
const MOST_CITATIONS: usize = 5;
const LONGEST_NAME: usize = 5;
/// The facts in so many of the best hits are looked at, beside those of the entities that the query names.
const SEARCHED_HITS: usize = 3;
/// The share of the query's words that a fact must have.
const LEAST_COVERAGE: f32 = 0.66;

/// `hits` are the passages that search found, best first. If it was `narrowed` by a filter or a phrase, only facts in
/// those count. `related` gives the terms that may stand in for one.
pub(crate) fn answering(
    knowledge: &Knowledge,
    text: &str,
    hits: &[(&DocPath, Lines)],
    narrowed: bool,
    related: impl Fn(&str) -> Vec<u32>,
) -> Vec<FactLine> {
    let mut wanted: Vec<Vec<u32>> = Vec::new();
    for word in text.split_whitespace().take(32) {
        terms::each(word, |term, kind| {
            let base = Word::of(&word.trim_matches(|c: char| !c.is_alphanumeric()).to_lowercase()).base;
            wanted.extend(
                (kind == Kind::Word)
                    .then(|| [vec![terms::hash(term)], terms_of("", base).into(), related(term)].concat()),
            );
        });
    }
    let mut named = named_in(knowledge, text);
    // A vault may have a note on any word. In `where do I work`, the subject is not `work`.
    let is_word = |entity: &&Arc<Entity>| entity.name != speakers::USER && is_ordinary(&entity.name.to_lowercase());
    let has_name = !named.iter().all(is_word);
    named.retain(|entity| !has_name || !is_word(entity));
    let best_hits = &hits[..hits.len().min(SEARCHED_HITS)];
    let mut entities = named.clone();
    for (path, lines) in best_hits {
        let usages = knowledge.documents.get(*path).into_iter().flat_map(|(_, digest)| &digest.names);
        let subjects = usages.filter(|usage| usage.claims.iter().any(|claim| overlap(claim.quote.lines, *lines)));
        entities.extend(subjects.filter_map(|usage| knowledge.entity(usage.key)));
    }
    entities.retain(|entity| !has_name || !is_word(entity));
    entities.sort_by_key(|entity| entity.key);
    entities.dedup_by_key(|entity| entity.key);

    let is_among = |fact: &Fact, hits: &[(&DocPath, Lines)]| {
        let is_hit = |evidence: &Evidence| {
            hits.iter()
                .any(|(path, lines)| overlap(evidence.claim.quote.lines, *lines) && evidence.origin.path == **path)
        };
        fact.evidence.iter().any(is_hit)
    };
    let mut scored: Vec<(usize, &Arc<Entity>, usize)> = Vec::new();
    for entity in entities {
        let own = terms_of(
            "",
            &[&entity.name].into_iter().chain(&entity.aliases).map(String::as_str).collect::<Vec<_>>().join(" "),
        );
        let rest: Vec<&Vec<u32>> = wanted.iter().filter(|forms| !own.contains(&forms[0])).collect();
        let is_named = named.iter().any(|other| other.key == entity.key);
        // `I` is no term, so nothing else would keep other people's facts out of `where do I live`.
        if !is_named && named.iter().any(|other| other.name == speakers::USER) && wanted.len() < 3 {
            continue;
        }
        for (at, fact) in entity.facts.iter().enumerate() {
            let matched =
                rest.iter().filter(|forms| fact.claim().terms.iter().any(|term| forms.contains(term))).count();
            let covered = wanted.len() - rest.len() + matched;
            let answers = (matched > 0 || (is_named && rest.is_empty() && !wanted.is_empty()))
                && covered as f32 >= LEAST_COVERAGE * wanted.len() as f32;
            if answers && (is_among(fact, hits) || (is_named && !narrowed)) {
                // What is asked for is more often the predicate than a word of the object.
                let asked = terms_of(&fact.claim().predicate, "");
                let is_asked = rest.iter().any(|forms| asked.iter().any(|term| forms.contains(term)));
                scored.push((2 * covered + usize::from(is_asked), entity, at));
            } else if fact.status != FactStatus::Current
                && matched > 0
                && (is_named || !has_name)
                && is_among(fact, best_hits)
            {
                // Whoever reads a hit should know that it is doubted or out of date.
                scored.push((usize::MAX, entity, at));
            }
        }
    }
    let best =
        scored.iter().map(|(covered, ..)| *covered).filter(|&covered| covered != usize::MAX).max().unwrap_or_default();
    let mut chosen: Vec<(&Arc<Entity>, usize)> =
        scored.into_iter().filter(|(covered, ..)| *covered >= best).map(|(_, entity, at)| (entity, at)).collect();
    let rank = |&(entity, at): &(&Arc<Entity>, usize)| {
        let fact = &entity.facts[at];
        (
            fact.status,
            fact.is_foreign(),
            Reverse((fact.claim().slot.is_some(), fact.claim().kind.is_some())),
            !is_among(fact, best_hits),
            Reverse(fact.evidence.len()),
            Reverse(fact.since),
            fact.id,
        )
    };
    chosen.sort_by_cached_key(rank);
    chosen.truncate(MOST_FACTS);
    for (entity, at) in chosen.clone() {
        chosen.extend(rivals(entity, at).take(MOST_FACTS).map(|rival| (entity, rival)));
    }
    chosen.sort_by_cached_key(rank);
    chosen.dedup_by_key(|(entity, at)| entity.facts[*at].id);
    let line = |(entity, at): (&Arc<Entity>, usize)| {
        let mut line = knowledge.line(entity, &entity.facts[at]);
        line.evidence.truncate(MOST_CITATIONS);
        line
    };
    chosen.into_iter().take(2 * MOST_FACTS).map(line).collect()
}

/// The other sides of its dispute, or what has taken its place.
fn rivals(entity: &Entity, at: usize) -> impl Iterator<Item = usize> {
    let fact = &entity.facts[at];
    let sides = entity
        .conflicts
        .iter()
        .filter(move |conflict| conflict.sides.contains(&at))
        .flat_map(|conflict| conflict.sides.iter().copied());
    let successors = entity.facts.iter().enumerate().filter(move |(_, other)| {
        fact.until.is_some() && other.until.is_none() && other.project() == fact.project() && other.clashes_with(fact)
    });
    sides.chain(successors.map(|(other, _)| other))
}

fn overlap(a: Lines, b: Lines) -> bool {
    a.0 <= b.1 && b.0 <= a.1
}

/// The longest names first.
fn named_in<'k>(knowledge: &'k Knowledge, text: &str) -> Vec<&'k Arc<Entity>> {
    let words: Vec<&str> =
        text.split_whitespace().take(32).map(|word| word.trim_matches(|c: char| "\"'“”()?!.,;:".contains(c))).collect();
    let (mut found, mut at) = (Vec::new(), 0);
    while at < words.len() {
        let entity = |length: usize| {
            let name = words.get(at..at + length)?.join(" ");
            let name = name.strip_suffix("'s").or(name.strip_suffix("’s")).unwrap_or(&name);
            let name = if matches!(&*name.to_lowercase(), "i" | "my" | "me") { speakers::USER } else { name };
            Some((length, knowledge.entity(NameKey::of(name))?))
        };
        let longest = (1..=LONGEST_NAME).rev().find_map(entity);
        at += longest.map_or(1, |(length, _)| length);
        found.extend(longest.map(|(_, entity)| entity));
    }
    found
}
