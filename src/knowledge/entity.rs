//! Whether a name is an entity's, from all its uses, and what that entity is.

use std::{collections::BTreeMap, sync::Arc};

use jiff::civil::Date;
use unicode_normalization::UnicodeNormalization;

use super::{
    aliases::Aliases,
    facts::{self, Conflict, Evidence, Fact, Rulings},
    origin::Origin,
};
use crate::{
    extract::{self, Claim, Class, Standing, Usage, Word, is_ordinary},
    formats::inert,
    model::{FactStatus, NameKey, Voice, speakers},
};

#[derive(Debug, PartialEq)]
pub struct Entity {
    pub key: NameKey,
    pub name: String,
    /// Of its files under `wiki/` and `facts/`.
    pub stem: String,
    /// What sort of thing it is, where a source says.
    pub kind: Option<String>,
    pub aliases: Vec<String>,
    pub tags: Vec<String>,
    /// How many documents name it.
    pub documents: usize,
    /// The last day on which one did.
    pub last: Date,
    /// Whether it has a note of its own, or any fact.
    pub is_described: bool,
    /// By date.
    pub facts: Vec<Fact>,
    pub conflicts: Vec<Conflict>,
}

/// What one document says about a name.
pub(crate) type Use<'a> = (&'a Arc<Origin>, &'a Arc<Usage>);

impl Entity {
    /// `None` where there is too little to show that this is an entity, or nothing to say about it.
    pub(super) fn new(key: NameKey, uses: &[Use], aliases: &Aliases, rulings: &Rulings) -> Option<Self> {
        let name = spelling(uses.iter().filter(|(_, usage)| usage.key == key))
            .or_else(|| aliases.root_name(uses.first()?.1.key))?;
        if !has_page(name, uses) {
            return None;
        }
        // An alias may have made another speaker's name the user's.
        let is_user = key == NameKey::of(speakers::USER);
        let may_state = |usage: &Usage, claim: &Claim| {
            !is_user
                || claim.quote.voice == Voice::User
                || claim.quote.by.as_deref().map(NameKey::of) == Some(usage.key)
        };
        let statements = uses.iter().flat_map(|(origin, usage)| {
            usage
                .claims
                .iter()
                .filter(|claim| may_state(usage, claim))
                .map(|claim| (usage.key, Evidence { origin: (*origin).clone(), claim: claim.clone() }))
        });
        let (facts, conflicts) = facts::settle(key, statements.collect(), aliases, rulings);
        let spelled = |alias| spelling(uses.iter().filter(|(_, usage)| usage.key == alias)).or(aliases.spelling(alias));
        let mut other_names: Vec<String> = aliases.group(key).skip(1).filter_map(spelled).map(str::to_owned).collect();
        other_names.sort();
        let mut tags: Vec<String> =
            uses.iter().flat_map(|(_, usage)| &usage.home).flat_map(|home| home.tags.clone()).collect();
        // `#go` and `#pull` say what to do with what follows them, and name no topic.
        tags.retain(|tag| {
            let word = Word::of(tag);
            !word.is_verb() || word.is(Class::Common)
        });
        tags.sort();
        tags.dedup();
        let mut paths: Vec<_> = uses.iter().map(|(origin, _)| &origin.path).collect();
        paths.sort();
        paths.dedup();
        let name: String = name.nfc().collect();
        Some(Self {
            key,
            stem: inert::file_stem(&name),
            name,
            kind: kind(uses, &facts),
            aliases: other_names,
            tags,
            documents: paths.len(),
            last: uses.iter().map(|(_, usage)| usage.last).max()?,
            is_described: !facts.is_empty()
                || uses.iter().any(|(_, usage)| usage.home.as_ref().is_some_and(|home| !home.opening.is_empty())),
            facts,
            conflicts,
        })
    }
}

/// The commonest of those with the most authority, so that a passing mention never renames a page.
fn spelling<'a>(uses: impl Iterator<Item = &'a Use<'a>>) -> Option<&'a str> {
    let mut counts: BTreeMap<((bool, Standing), &str), usize> = BTreeMap::new();
    uses.for_each(|(_, usage)| {
        *counts.entry((extract::authority(&usage.spelling, usage.standing), &usage.spelling)).or_default() += 1
    });
    counts
        .into_iter()
        .rev()
        .max_by_key(|&((authority, _), count)| (authority, count))
        .map(|((_, spelling), _)| spelling)
}

fn has_page(name: &str, uses: &[Use]) -> bool {
    let count = |holds: &dyn Fn(&Usage) -> bool| uses.iter().filter(|(_, usage)| holds(usage)).count();
    let has_facts = count(&|usage| !usage.claims.is_empty()) > 0;
    let spoken_of = |least: Standing| count(&|usage| usage.standing >= least && !usage.mentions.is_empty());
    let is_aliased = count(&|usage| usage.alias_of.is_some()) > 0;
    let has_opening = count(&|usage| usage.home.as_ref().is_some_and(|home| !home.opening.is_empty())) > 0;
    // People link plain words and phrases in passing, so those need more support than a name does.
    let (is_ordinary, has_words) = (name.to_lowercase().split(' ').all(is_ordinary), name.contains(' '));
    let written = || {
        uses.iter()
            .filter(|(_, usage)| matches!(usage.standing, Standing::Linked | Standing::Party | Standing::Proper))
            .map(|(_, usage)| extract::looks_proper(&usage.spelling))
    };
    let is_proper = written().any(|is_proper| is_proper) && (!is_ordinary || written().all(|is_proper| is_proper));
    let is_recurring = match (is_proper, is_ordinary) {
        (true, _) => spoken_of(Standing::Proper) >= 1,
        (false, false) => spoken_of(Standing::Linked) >= 2 + usize::from(has_words),
        (false, true) => has_opening && spoken_of(Standing::Linked) >= 2,
    };
    let is_named_elsewhere = count(&|usage| usage.home.is_none()) > 0
        && !is_ordinary
        && (!has_words || is_proper || spoken_of(Standing::Linked) > 0);
    match uses.iter().map(|(_, usage)| usage.standing).max() {
        Some(Standing::Title | Standing::Linked) if has_facts => true,
        Some(Standing::Title | Standing::Linked) if extract::is_action(name) && !is_proper => false,
        Some(Standing::Title) => is_recurring || (has_opening && is_named_elsewhere),
        Some(Standing::Speaker) => has_facts || spoken_of(Standing::Passing) > 0,
        Some(Standing::Linked) => is_recurring,
        Some(Standing::Party) => true,
        Some(Standing::Proper) => {
            has_facts
                || is_aliased
                || spoken_of(Standing::Proper) >= 2
                || count(&|usage| usage.times >= 3 - u16::from(usage.kind.is_some())) > 0
        }
        _ => has_facts && is_aliased,
    }
}

fn kind(uses: &[Use], facts: &[Fact]) -> Option<String> {
    if uses.iter().any(|(_, usage)| usage.standing == Standing::Speaker)
        && !uses.iter().any(|(_, usage)| usage.home.is_some() && *usage.spelling != *speakers::USER)
    {
        return Some("person".into());
    }
    let stated = facts.iter().filter(|fact| fact.status != FactStatus::Superseded).filter_map(|fact| {
        let (claim, is_at_home) = (fact.claim(), |origin: &Arc<Origin>| {
            uses.iter().any(|(own, usage)| usage.home.is_some() && own.path == origin.path)
        });
        // A `type` field, then the first line of its own note, then what is said most.
        let rank = (
            matches!(&*claim.predicate, "type" | "decision"),
            is_at_home(&fact.evidence[0].origin),
            fact.evidence.len(),
            std::cmp::Reverse(claim.quote.lines),
        );
        Some((rank, claim.kind.as_deref()?))
    });
    let by_verb = || {
        facts
            .iter()
            .any(|fact| {
                matches!(
                    &*fact.claim().predicate,
                    "works at" | "works for" | "is married to" | "was born in" | "reports to" | "leads"
                )
            })
            .then_some("person")
    };
    let mut found: Vec<_> = uses.iter().filter_map(|(_, usage)| usage.kind).collect();
    found.sort();
    let by_model = found.chunk_by(|a, b| a == b).max_by_key(|same| same.len()).map(|same| same[0].as_str());
    // The model knows three kinds, so what a note says that its own subject is comes first.
    let stated = stated.max().filter(|((is_field, is_at_home, ..), _)| *is_field || *is_at_home || by_model.is_none());
    stated.map(|(_, kind)| kind).or(by_model).or_else(by_verb).map(str::to_owned)
}
