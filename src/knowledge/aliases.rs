//! Which names are one entity. Only an alias joins two, so taking it away parts them again.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::{
    meanings::Meaning,
    splits::{Root, Splits},
};
use crate::model::{DocPath, NameKey, PageSplit, UserDecision};

/// The name that each alias points to directly.
type Targets<'a> = BTreeMap<NameKey, &'a str>;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Aliases {
    /// The root of each alias that holds in every document.
    roots: FxHashMap<NameKey, Root>,
    /// The roots of the other aliases, in each document in which they hold.
    local_roots: FxHashMap<NameKey, BTreeMap<DocPath, Root>>,
    /// The aliases of each root that hold everywhere.
    members: FxHashMap<NameKey, Vec<NameKey>>,
    /// The other aliases of each root, once for each document.
    local_members: FxHashMap<NameKey, Vec<(NameKey, DocPath)>>,
    /// How the user spelled an alias that no document may have.
    spellings: FxHashMap<NameKey, String>,
    /// The pairs that the user has said are not one. Each is here in both orders.
    parted: FxHashSet<(NameKey, NameKey)>,
    /// These overrule every alias.
    splits: Splits,
}

impl Aliases {
    /// `meanings` are what documents say, in order of key. The user's decisions overrule them, and hold everywhere.
    pub(crate) fn new<'a>(
        meanings: impl Iterator<Item = (&'a NameKey, &'a Meaning)> + Clone,
        decisions: impl Iterator<Item = &'a UserDecision>,
        splits: &[PageSplit],
    ) -> Self {
        let mut targets = Targets::new();
        for (&alias, meaning) in meanings.clone() {
            if let Meaning::Everywhere(name) = meaning {
                targets.insert(alias, name);
            }
        }

        let mut aliases = Self::default();
        for decision in decisions {
            let (UserDecision::Alias { name, alias } | UserDecision::Unalias { name, alias }) = decision else {
                continue;
            };
            unlink(&mut targets, name, alias);
            unlink(&mut targets, alias, name);
            if matches!(decision, UserDecision::Alias { .. }) {
                targets.insert(NameKey::of(alias), name);
                aliases.spellings.insert(NameKey::of(alias), alias.to_string());
            } else {
                let pair = (NameKey::of(name), NameKey::of(alias));
                aliases.parted.extend([pair, (pair.1, pair.0)]);
            }
        }

        for &alias in targets.keys() {
            let Some((root, root_name)) = find_root(&targets, alias) else { continue };
            if root != alias {
                aliases.roots.insert(alias, (root, root_name.into()));
                aliases.members.entry(root).or_default().push(alias);
            }
        }
        for (&alias, meaning) in meanings {
            if let Meaning::InDocuments(names) = meaning
                && !targets.contains_key(&alias)
            {
                aliases.add_local(alias, names);
            }
        }
        aliases.splits = Splits::new(splits, |name| aliases.root_of(name));
        aliases
    }

    fn root_of(&self, name: &str) -> Root {
        let key = NameKey::of(name);
        self.roots.get(&key).cloned().unwrap_or_else(|| (key, name.into()))
    }

    fn add_local(&mut self, alias: NameKey, names: &BTreeMap<DocPath, Box<str>>) {
        for (path, name) in names {
            let key = NameKey::of(name);
            let root = self.root_of(name);
            if root.0 == alias || self.are_parted(alias, key) {
                continue;
            }
            self.local_members.entry(root.0).or_default().push((alias, path.clone()));
            self.local_roots.entry(alias).or_default().insert(path.clone(), root);
        }
    }

    /// The entity's own name if `key` is an alias in this document, and otherwise `key` itself.
    pub(crate) fn root_in(&self, path: &DocPath, key: NameKey) -> NameKey {
        self.find(path, key).map_or(key, |(root, _)| *root)
    }

    /// `key` itself, and every entity that it may stand for in some document.
    pub(crate) fn all_roots(&self, key: NameKey) -> impl Iterator<Item = NameKey> {
        let local = self.local_roots.get(&key).into_iter().flat_map(BTreeMap::values);
        let names = local.map(|(root, _)| *root).chain([self.root(key), key]).collect();
        self.splits.with_targets(names).into_iter()
    }

    /// The aliases that stand for `root` only in some documents, with each of those documents.
    pub(crate) fn local_members(&self, root: NameKey) -> &[(NameKey, DocPath)] {
        self.local_members.get(&root).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn are_parted(&self, one: NameKey, other: NameKey) -> bool {
        self.parted.contains(&(one, other))
    }

    /// The names that the user has split `root` from.
    pub(crate) fn split_from(&self, root: NameKey) -> Vec<NameKey> {
        self.splits.sources(root)
    }

    /// The spelling of the entity's own name. It is `None` unless a split covers `key` in this document.
    pub(crate) fn split_name(&self, path: &DocPath, key: NameKey) -> Option<&str> {
        let root = self.find_alias(path, key).map_or(key, |(root, _)| *root);
        self.splits.target(path, key, root).map(|(_, name)| &**name)
    }

    fn find(&self, path: &DocPath, key: NameKey) -> Option<&Root> {
        let aliased = self.find_alias(path, key);
        let split = self.splits.target(path, key, aliased.map_or(key, |(root, _)| *root));
        split.or(aliased).filter(|(root, _)| *root != key)
    }

    fn find_alias(&self, path: &DocPath, key: NameKey) -> Option<&Root> {
        self.roots.get(&key).or_else(|| self.local_roots.get(&key)?.get(path))
    }

    /// The entity's own name if `key` is an alias everywhere, and otherwise `key` itself.
    pub(crate) fn root(&self, key: NameKey) -> NameKey {
        self.roots.get(&key).map_or(key, |(root, _)| *root)
    }

    /// The spelling of the entity's own name. It is `None` unless `key` is an alias in this document.
    pub(crate) fn root_name(&self, path: &DocPath, key: NameKey) -> Option<&str> {
        self.find(path, key).map(|(_, name)| &**name)
    }

    pub(crate) fn spelling(&self, key: NameKey) -> Option<&str> {
        self.spellings.get(&key).map(String::as_str)
    }

    /// Yields `root`, and then its aliases that hold everywhere.
    pub(crate) fn group(&self, root: NameKey) -> impl Iterator<Item = NameKey> {
        [root].into_iter().chain(self.members.get(&root).into_iter().flatten().copied())
    }

    /// The names that lead elsewhere here than in `other`.
    pub(crate) fn differences<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = NameKey> + 'a {
        let keys = [self, other].into_iter().flat_map(|aliases| aliases.roots.keys().chain(aliases.local_roots.keys()));
        let aliased = keys.copied().filter(|key| {
            self.roots.get(key) != other.roots.get(key) || self.local_roots.get(key) != other.local_roots.get(key)
        });
        let split = (self.splits != other.splits).then(|| self.split_names().chain(other.split_names()));
        aliased.chain(split.into_iter().flatten())
    }

    /// The names that are split, and all of their aliases.
    fn split_names(&self) -> impl Iterator<Item = NameKey> {
        self.splits
            .names()
            .flat_map(|name| self.group(name).chain(self.local_members(name).iter().map(|(key, _)| *key)))
    }
}

/// Removes the alias `from` if it points to `to`.
fn unlink(targets: &mut Targets, from: &str, to: &str) {
    let key = NameKey::of(from);
    if targets.get(&key).is_some_and(|target| NameKey::of(target) == NameKey::of(to)) {
        targets.remove(&key);
    }
}

/// Follows aliases of aliases to the end, and returns the key and the spelling of the name there.
fn find_root<'a>(targets: &Targets<'a>, alias: NameKey) -> Option<(NameKey, &'a str)> {
    let mut chain: Vec<(NameKey, &str)> = Vec::new();
    let mut current = alias;
    while let Some(&name) = targets.get(&current) {
        current = NameKey::of(name);
        // Notes that name each other go by the same one of them, wherever the walk starts.
        if let Some(cycle_start) = chain.iter().position(|(key, _)| *key == current) {
            return chain[cycle_start..].iter().min().copied();
        }
        chain.push((current, name));
    }
    chain.last().copied()
}
