//! Groups the facts of a long page by the words that they share.

use std::{cmp::Reverse, collections::BTreeMap};

use crate::{
    extract::{Shape, Word},
    formats::terms::{self, Kind},
    knowledge::{Entity, Fact},
};

/// A list of up to this many facts is read at a glance, and needs no headings.
const MOST_UNGROUPED: usize = 10;
const LEAST_IN_TOPIC: usize = 3;
const MOST_TOPICS: usize = 6;

pub(super) struct Topic<'k> {
    /// The first group has none.
    pub heading: Option<String>,
    pub facts: Vec<&'k Fact>,
}

/// `facts` are in order of importance, which each group keeps. What the entity is, and its role and relations, come first.
pub(super) fn by_topic<'k>(entity: &Entity, facts: &[&'k Fact]) -> Vec<Topic<'k>> {
    if facts.len() <= MOST_UNGROUPED {
        return vec![Topic { heading: None, facts: facts.to_vec() }];
    }
    let (foremost, mut rest): (Vec<&Fact>, Vec<&Fact>) = facts.iter().partition(|fact| is_foremost(fact));
    let mut topics = vec![Topic { heading: None, facts: foremost }];
    while topics.len() <= MOST_TOPICS
        && let Some((term, word)) = commonest_word(entity, &rest)
    {
        let (facts, others) = rest.iter().partition(|fact| fact.claim().terms.contains(&term));
        topics.push(Topic { heading: Some(word), facts });
        rest = others;
    }
    if !rest.is_empty() {
        topics.push(Topic { heading: (topics.len() > 1).then(|| "Other".to_owned()), facts: rest });
    }
    topics
}

fn is_foremost(fact: &Fact) -> bool {
    let claim = fact.claim();
    claim.kind.is_some() || claim.slot.is_some() || (claim.shape == Shape::Attribute && claim.object_name.is_some())
}

/// The word that the most objects have, with the hash of its term. It is `None` if too few share any.
fn commonest_word(entity: &Entity, facts: &[&Fact]) -> Option<(u32, String)> {
    let mut spellings: BTreeMap<u32, &str> = BTreeMap::new();
    for word in facts.iter().flat_map(|fact| fact.claim().object.split(|c: char| !c.is_alphabetic())) {
        if word.len() > 2 && !Word::of(&word.to_lowercase()).is_closed() && !entity.name.contains(word) {
            terms::each(word, |term, kind| {
                if kind == Kind::Word {
                    spellings.entry(terms::hash(term)).or_insert(word);
                }
            });
        }
    }
    let count = |term: u32| facts.iter().filter(|fact| fact.claim().terms.contains(&term)).count();
    let (term, word) = spellings.into_iter().max_by_key(|&(term, word)| (count(term), Reverse(word)))?;
    let mut letters = word.chars();
    let heading = letters.next()?.to_uppercase().chain(letters).collect();
    (count(term) >= LEAST_IN_TOPIC).then_some((term, heading))
}
