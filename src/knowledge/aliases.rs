//! Which names are one entity. Only an alias joins two, so taking it away parts them again.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::model::{NameKey, UserDecision};

#[derive(Default)]
pub(super) struct Aliases {
    /// For each alias, the entity's own name.
    roots: FxHashMap<NameKey, (NameKey, Box<str>)>,
    members: FxHashMap<NameKey, Vec<NameKey>>,
    /// How the user spelled an alias that no document may have.
    spellings: FxHashMap<NameKey, String>,
}

impl Aliases {
    /// `declared` are the documents' pairs of alias and name, in order. The user's decisions overrule them.
    pub(crate) fn new<'a>(
        declared: impl Iterator<Item = (NameKey, &'a str)>,
        decisions: impl Iterator<Item = &'a UserDecision>,
    ) -> Self {
        let mut targets: BTreeMap<NameKey, Option<&str>> = BTreeMap::new();
        for (alias, name) in declared {
            // An alias that two entities go by tells nothing.
            let target = targets.entry(alias).or_insert(Some(name));
            *target = target.filter(|earlier| NameKey::of(earlier) == NameKey::of(name));
        }
        let mut aliases = Self::default();
        for decision in decisions {
            let (UserDecision::Alias { name, alias } | UserDecision::Unalias { name, alias }) = decision else {
                continue;
            };
            for (from, to) in [(name, alias), (alias, name)] {
                targets.retain(|key, target| {
                    *key != NameKey::of(from) || target.is_some_and(|target| NameKey::of(target) != NameKey::of(to))
                });
            }
            if matches!(decision, UserDecision::Alias { .. }) {
                targets.insert(NameKey::of(alias), Some(name));
                aliases.spellings.insert(NameKey::of(alias), alias.to_string());
            }
        }
        for &alias in targets.keys() {
            let mut chain: Vec<(NameKey, &str)> = Vec::new();
            let mut root = None;
            while let Some(&Some(name)) = targets.get(&chain.last().map_or(alias, |(key, _)| *key)) {
                let link = (NameKey::of(name), name);
                // Notes that name each other go by the same one of them, wherever the walk starts.
                if let Some(at) = chain.iter().position(|(key, _)| *key == link.0) {
                    root = chain[at..].iter().min().copied();
                    break;
                }
                chain.push(link);
            }
            if let Some((key, name)) = root.or(chain.last().copied()).filter(|(key, _)| *key != alias) {
                aliases.roots.insert(alias, (key, name.into()));
                aliases.members.entry(key).or_default().push(alias);
            }
        }
        aliases
    }

    pub(crate) fn root(&self, key: NameKey) -> NameKey {
        self.roots.get(&key).map_or(key, |(root, _)| *root)
    }

    /// `None` unless `key` is an alias.
    pub(crate) fn root_name(&self, key: NameKey) -> Option<&str> {
        self.roots.get(&key).map(|(_, name)| &**name)
    }

    pub(crate) fn spelling(&self, key: NameKey) -> Option<&str> {
        self.spellings.get(&key).map(String::as_str)
    }

    /// `root`, and then its aliases.
    pub(crate) fn group(&self, root: NameKey) -> impl Iterator<Item = NameKey> {
        [root].into_iter().chain(self.members.get(&root).into_iter().flatten().copied())
    }

    /// The names that lead elsewhere here than in `other`.
    pub(crate) fn differences<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = NameKey> + 'a {
        self.roots.keys().chain(other.roots.keys()).copied().filter(|key| self.roots.get(key) != other.roots.get(key))
    }
}
