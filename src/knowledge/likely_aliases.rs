//! Finds pages that may be about one thing. They are only offered, since a wrong merge is worse than two pages.

use std::collections::BTreeMap;

use super::entity::Entity;
use crate::formats::terms;

/// Two entities that the user may want to join with `skc alias`.
pub(crate) struct LikelyAlias<'k> {
    pub entity: &'k Entity,
    pub alias: &'k Entity,
    pub reason: Reason,
}

#[derive(Clone, Copy)]
pub(crate) enum Reason {
    /// They differ only in spaces, punctuation or accents.
    Spelling,
    /// The alias is the first name of one person only.
    FirstName,
    /// The alias is one letter away from the first name of one person only.
    Typo,
}

/// A shorter name is one letter away from too many others.
const SHORTEST_TYPO: usize = 6;

/// Returns the pairs, those with the most documents first. It reads only what the roster of entities covers.
pub(super) fn among<'k>(entities: impl Iterator<Item = &'k Entity>) -> Vec<LikelyAlias<'k>> {
    let mut by_letters: BTreeMap<String, Vec<&Entity>> = BTreeMap::new();
    let mut by_first_name: BTreeMap<String, Vec<&Entity>> = BTreeMap::new();
    for entity in entities {
        by_letters.entry(letters(&entity.name)).or_default().push(entity);
        if let Some((first_name, _)) = entity.name.split_once(' ').filter(|_| entity.is_person()) {
            by_first_name.entry(letters(first_name)).or_default().push(entity);
        }
    }

    let mut pairs = Vec::new();
    for alike in by_letters.values_mut() {
        alike.sort_by_key(|entity| entity.documents);
        if let Some((&entity, others)) = alike.split_last() {
            pairs.extend(others.iter().map(|&alias| LikelyAlias { entity, alias, reason: Reason::Spelling }));
        }
    }
    for (first_name, people) in &by_first_name {
        let [entity] = people[..] else { continue };
        let shortened = one_letter_fewer(first_name).map(|name| (name, Reason::Typo));
        for (name, reason) in [(first_name.clone(), Reason::FirstName)].into_iter().chain(shortened) {
            let single_words = by_letters.get(&name).into_iter().flatten().filter(|alias| !alias.name.contains(' '));
            pairs.extend(single_words.map(|&alias| LikelyAlias { entity, alias, reason }));
        }
    }
    pairs.sort_by_key(|pair| (usize::MAX - pair.alias.documents, &pair.alias.name, &pair.entity.name));
    pairs.dedup_by_key(|pair| (pair.entity.key, pair.alias.key));
    pairs
}

/// `C`, `C++` and `C#` stay apart, and so do `1.10` and `11.0`.
fn letters(name: &str) -> String {
    let has_digit = name.contains(|c: char| c.is_ascii_digit());
    terms::comparable(name).replace(|c: char| !c.is_alphanumeric() && !"+#".contains(c) && (c != '.' || !has_digit), "")
}

fn one_letter_fewer(name: &str) -> impl Iterator<Item = String> {
    let letters = name.char_indices().skip(1).filter(|_| name.chars().count() > SHORTEST_TYPO);
    letters.map(|(at, letter)| [&name[..at], &name[at + letter.len_utf8()..]].concat())
}
