//! Reads the text of a query: the words that it asks for, and the entities that it names.

use std::sync::Arc;

use super::{contents::Knowledge, entity::Entity};
use crate::{
    extract::{Word, is_ordinary, terms_of},
    formats::terms::{self, Kind},
    model::{NameKey, speakers},
};

/// Only this many words of a query are read.
const MOST_WORDS: usize = 32;
const MOST_WORDS_IN_NAME: usize = 5;
/// These characters are trimmed from a word before it is looked up as part of a name.
const PUNCTUATION: &str = "\"'“”()?!.,;:";

pub(super) struct Query<'k> {
    pub words: Vec<QueryWord>,
    pub named: Vec<&'k Arc<Entity>>,
    /// Whether it names an entity whose name is more than an ordinary word.
    pub has_distinct_name: bool,
}

impl<'k> Query<'k> {
    /// `related` gives the terms that may stand in for a term.
    pub(super) fn parse(knowledge: &'k Knowledge, text: &str, related: impl Fn(&str) -> Vec<u32>) -> Self {
        let words = query_words(text, related);
        let mut named = named_entities(knowledge, text);
        let has_distinct_name = named.iter().any(|entity| is_distinct_name(&entity.name));
        if has_distinct_name {
            named.retain(|entity| is_distinct_name(&entity.name));
        }
        Self { words, named, has_distinct_name }
    }

    /// Whether an entity may be the subject. A vault may have a note on any word, so an ordinary word gives way to a
    /// distinct name: in `where do I work`, the subject is not `work`.
    pub(super) fn may_be_about(&self, entity: &Entity) -> bool {
        !self.has_distinct_name || is_distinct_name(&entity.name)
    }

    pub(super) fn names(&self, entity: &Entity) -> bool {
        self.named.iter().any(|named| named.key == entity.key)
    }

    pub(super) fn names_user(&self) -> bool {
        self.named.iter().any(|named| named.name == speakers::USER)
    }
}

/// One word of a query, as the hashes of the terms that match it.
pub(super) struct QueryWord {
    /// The term as the query has it comes first, then those of its base form, and then related terms.
    forms: Vec<u32>,
}

impl QueryWord {
    pub(super) fn term(&self) -> u32 {
        self.forms[0]
    }

    pub(super) fn matches_any(&self, terms: &[u32]) -> bool {
        terms.iter().any(|term| self.forms.contains(term))
    }
}

fn query_words(text: &str, related: impl Fn(&str) -> Vec<u32>) -> Vec<QueryWord> {
    let mut words = Vec::new();
    for word in text.split_whitespace().take(MOST_WORDS) {
        terms::each(word, |term, kind| {
            if kind != Kind::Word {
                return;
            }
            let bare_word = word.trim_matches(|c: char| !c.is_alphanumeric()).to_lowercase();
            let mut forms = vec![terms::hash(term)];
            forms.extend(terms_of("", Word::of(&bare_word).base));
            forms.extend(related(term));
            words.push(QueryWord { forms });
        });
    }
    words
}

fn is_distinct_name(name: &str) -> bool {
    name == speakers::USER || !is_ordinary(&name.to_lowercase())
}

/// Finds names from left to right, taking the longest that starts at each word.
fn named_entities<'k>(knowledge: &'k Knowledge, text: &str) -> Vec<&'k Arc<Entity>> {
    let words: Vec<&str> = text
        .split_whitespace()
        .take(MOST_WORDS)
        .map(|word| word.trim_matches(|c: char| PUNCTUATION.contains(c)))
        .collect();
    let mut entities = Vec::new();
    let mut start = 0;
    while start < words.len() {
        let longest = (1..=MOST_WORDS_IN_NAME).rev().find_map(|length| {
            let entity = entity_called(knowledge, words.get(start..start + length)?)?;
            Some((entity, length))
        });
        match longest {
            Some((entity, length)) => {
                entities.push(entity);
                start += length;
            }
            None => start += 1,
        }
    }
    entities
}

/// The entity that these words name, perhaps as a possessive. `I`, `my` and `me` name the user.
fn entity_called<'k>(knowledge: &'k Knowledge, words: &[&str]) -> Option<&'k Arc<Entity>> {
    let name = words.join(" ");
    let name = name.strip_suffix("'s").or(name.strip_suffix("’s")).unwrap_or(&name);
    let name = if matches!(&*name.to_lowercase(), "i" | "my" | "me") { speakers::USER } else { name };
    knowledge.entity(NameKey::of(name))
}
