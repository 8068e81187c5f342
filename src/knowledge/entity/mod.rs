//! Builds an entity from all that documents say about its names.

mod kind;
mod notability;

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use jiff::civil::Date;
use unicode_normalization::UnicodeNormalization;

use serde::{Deserialize, Serialize};

use super::{
    aliases::Aliases,
    facts::{self, Conflict, Evidence, Fact, Rulings, Statement},
    origin::{Origin, Use},
    replaced_ids::ReplacedIds,
    succession::{Later, Succession},
};
use crate::{
    extract::{self, Class, Mark, MarkKind, Word},
    formats::inert,
    model::{NameKey, PageSettings, Voice, speakers},
};

/// A person, a project or another thing that has a page in the wiki.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Entity {
    pub key: NameKey,
    pub name: String,
    /// The name of its files under `wiki/` and `facts/`, without the extension.
    pub stem: String,
    /// What sort of thing it is, where the user or a source says.
    pub kind: Option<String>,
    pub aliases: Vec<String>,
    pub tags: Vec<String>,
    /// How many documents name it.
    pub documents: usize,
    /// The last day on which a document named it.
    pub last: Date,
    /// Whether it has a note of its own, or any fact.
    pub is_described: bool,
    /// The user has hidden it, so it has no page and nothing lists it. Its facts are still shared, and can be forgotten.
    pub is_hidden: bool,
    /// This is false if it is only what some meetings or notes are headed. A field then belongs to its own note.
    pub(super) has_lasting_labels: bool,
    /// Its facts, in order of date.
    pub facts: Vec<Fact>,
    pub conflicts: Vec<Conflict>,
    /// The decisions, lessons and tasks that name it, the latest first.
    pub marks: Vec<EntityMark>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct EntityMark {
    pub origin: Arc<Origin>,
    pub mark: Arc<Mark>,
    /// It is a task of this entity's own.
    pub is_own_task: bool,
    pub later: Option<Later>,
}

impl Entity {
    /// Returns `None` where there is too little to show that this is an entity, or nothing to say about it.
    pub(super) fn new(
        key: NameKey,
        uses: &[Use],
        aliases: &Aliases,
        succession: &Succession,
        replaced_ids: &ReplacedIds,
        rulings: &Rulings,
        settings: &PageSettings,
    ) -> Option<Self> {
        // If documents use only its aliases, it is spelled as the alias declaration spells it.
        let (first_origin, first_usage) = uses.first()?;
        let name = best_spelling(key, uses).or_else(|| aliases.root_name(&first_origin.path, first_usage.key))?;
        if !notability::deserves_page(name, uses) && aliases.split_from(key).is_empty() {
            return None;
        }
        let has_lasting_labels = notability::is_more_than_a_heading(uses);
        let naming: Vec<_> =
            uses.iter().flat_map(|(origin, usage)| usage.marks.iter().map(|mark| (&origin.path, &**mark))).collect();
        let (facts, conflicts) = facts::settle(
            key,
            statements(key, uses, has_lasting_labels),
            &naming,
            aliases,
            succession,
            replaced_ids,
            rulings,
        );
        let name: String = name.nfc().collect();
        Some(Self {
            key,
            stem: inert::file_stem(&name),
            name,
            kind: settings.kind(key).map(str::to_owned).or_else(|| kind::kind_of(uses, &facts)),
            aliases: alias_spellings(key, uses, aliases),
            tags: tags(uses),
            documents: count_documents(uses),
            last: uses.iter().map(|(_, usage)| usage.last).max()?,
            is_described: !facts.is_empty() || notability::has_opening(uses),
            is_hidden: settings.is_hidden(key),
            marks: marks(uses, succession, replaced_ids),
            has_lasting_labels,
            facts,
            conflicts,
        })
    }

    pub fn is_person(&self) -> bool {
        self.kind.as_deref() == Some(kind::PERSON)
    }
}

/// The commonest spelling of `key` among those with the most authority, so that a passing mention never renames a page.
fn best_spelling<'a>(key: NameKey, uses: &[Use<'a>]) -> Option<&'a str> {
    let mut counts: BTreeMap<_, usize> = BTreeMap::new();
    for &(_, usage) in uses.iter().filter(|(_, usage)| usage.key == key) {
        let authority = extract::authority(&usage.spelling, usage.standing);
        *counts.entry((authority, &*usage.spelling)).or_default() += 1;
    }
    // `max_by_key` takes the last of equals, so in reverse a tie goes to the spelling that sorts first.
    let ((_, spelling), _) = counts.into_iter().rev().max_by_key(|&((authority, _), count)| (authority, count))?;
    Some(spelling)
}

fn statements(key: NameKey, uses: &[Use], has_lasting_labels: bool) -> Vec<Statement> {
    let is_user = key == NameKey::of(speakers::USER);
    let mut statements = Vec::new();
    for &(origin, usage) in uses {
        for claim in &usage.claims {
            // Only the user states facts about the user. An alias may have made another speaker's name the user's.
            let may_state = !is_user
                || claim.quote.voice == Voice::User
                || claim.quote.by.as_deref().map(NameKey::of) == Some(usage.key);
            if may_state {
                let mut evidence = Evidence { origin: origin.clone(), claim: claim.clone() };
                if claim.is_label && !has_lasting_labels && (claim.quote.is_dated() || usage.home.is_some()) {
                    Arc::make_mut(&mut evidence.claim).slot = None;
                }
                statements.push(Statement { name: usage.key, evidence });
            }
        }
    }
    statements
}

/// An alias that means something else in another document is left out.
fn alias_spellings(key: NameKey, uses: &[Use], aliases: &Aliases) -> Vec<String> {
    let spelling_of = |alias| best_spelling(alias, uses).or(aliases.spelling(alias));
    let mut spellings: Vec<String> = aliases.group(key).skip(1).filter_map(spelling_of).map(str::to_owned).collect();
    spellings.sort();
    spellings
}

fn marks(uses: &[Use], succession: &Succession, replaced_ids: &ReplacedIds) -> Vec<EntityMark> {
    let all_marks = uses.iter().flat_map(|(origin, usage)| usage.marks.iter().map(|mark| (&origin.path, mark)));
    let mut marks = Vec::new();
    for &(origin, usage) in uses {
        for mark in usage.marks.iter().filter(|mark| !mark.quote.voice.is_foreign()) {
            let statements = all_marks.clone().filter(|(_, other)| other.id == mark.id);
            let replacement = replaced_ids.ending(mark.id, statements.map(|(path, other)| (path, &*other.quote)));
            let later = succession
                .later_than(&origin.path, mark.matter)
                .filter(|later| !replaced_ids.is_replaced_mark(later, all_marks.clone(), &origin.path));
            marks.push(EntityMark {
                origin: origin.clone(),
                mark: mark.clone(),
                is_own_task: mark.kind == MarkKind::Task && mark.owner().map(NameKey::of) == Some(usage.key),
                later: replacement.or(later).cloned(),
            });
        }
    }
    marks.sort_by_key(|filed| Reverse((filed.mark.quote.when().stated(), filed.mark.quote.lines)));
    let mut seen = BTreeSet::new();
    marks.retain(|filed| seen.insert(filed.mark.id));
    marks
}

/// The tags of the notes that are about the entity.
fn tags(uses: &[Use]) -> Vec<String> {
    let homes = uses.iter().flat_map(|(_, usage)| &usage.home);
    let mut tags: Vec<String> = homes.flat_map(|home| home.tags.clone()).collect();
    // `#go` and `#pull` say what to do with what follows them, and name no topic.
    tags.retain(|tag| {
        let word = Word::of(tag);
        !word.is_verb() || word.is(Class::Common)
    });
    tags.sort();
    tags.dedup();
    tags
}

/// A document that uses two of the entity's names counts once.
fn count_documents(uses: &[Use]) -> usize {
    let mut paths: Vec<_> = uses.iter().map(|(origin, _)| &origin.path).collect();
    paths.sort();
    paths.dedup();
    paths.len()
}
