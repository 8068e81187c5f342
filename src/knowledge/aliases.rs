//! Which names are one entity. Only an alias joins two, so taking it away parts them again.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::model::{NameKey, UserDecision};

/// The name that each alias points to directly. It is `None` for an alias that two entities go by, which tells nothing.
type Targets<'a> = BTreeMap<NameKey, Option<&'a str>>;

#[derive(Default)]
pub(super) struct Aliases {
    /// For each alias, the key and the spelling of its root, which is the entity's own name.
    roots: FxHashMap<NameKey, (NameKey, Box<str>)>,
    /// The aliases of each root.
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
        let mut targets = Targets::new();
        for (alias, name) in declared {
            let target = targets.entry(alias).or_insert(Some(name));
            if target.is_some_and(|earlier| NameKey::of(earlier) != NameKey::of(name)) {
                *target = None;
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
                targets.insert(NameKey::of(alias), Some(name));
                aliases.spellings.insert(NameKey::of(alias), alias.to_string());
            }
        }

        for &alias in targets.keys() {
            let Some((root, root_name)) = find_root(&targets, alias) else { continue };
            if root != alias {
                aliases.roots.insert(alias, (root, root_name.into()));
                aliases.members.entry(root).or_default().push(alias);
            }
        }
        aliases
    }

    /// The entity's own name if `key` is an alias, and otherwise `key` itself.
    pub(crate) fn root(&self, key: NameKey) -> NameKey {
        self.roots.get(&key).map_or(key, |(root, _)| *root)
    }

    /// The spelling of the entity's own name. It is `None` unless `key` is an alias.
    pub(crate) fn root_name(&self, key: NameKey) -> Option<&str> {
        self.roots.get(&key).map(|(_, name)| &**name)
    }

    pub(crate) fn spelling(&self, key: NameKey) -> Option<&str> {
        self.spellings.get(&key).map(String::as_str)
    }

    /// Yields `root`, and then its aliases.
    pub(crate) fn group(&self, root: NameKey) -> impl Iterator<Item = NameKey> {
        [root].into_iter().chain(self.members.get(&root).into_iter().flatten().copied())
    }

    /// The names that lead elsewhere here than in `other`.
    pub(crate) fn differences<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = NameKey> + 'a {
        self.roots.keys().chain(other.roots.keys()).copied().filter(|key| self.roots.get(key) != other.roots.get(key))
    }
}

/// Removes the alias `from` if it points to `to`, or if it is ambiguous.
fn unlink(targets: &mut Targets, from: &str, to: &str) {
    let key = NameKey::of(from);
    let Some(target) = targets.get(&key) else { return };
    if target.is_none_or(|target| NameKey::of(target) == NameKey::of(to)) {
        targets.remove(&key);
    }
}

/// Follows aliases of aliases to the end, and returns the key and the spelling of the name there.
fn find_root<'a>(targets: &Targets<'a>, alias: NameKey) -> Option<(NameKey, &'a str)> {
    let mut chain: Vec<(NameKey, &str)> = Vec::new();
    let mut current = alias;
    while let Some(&Some(name)) = targets.get(&current) {
        current = NameKey::of(name);
        // Notes that name each other go by the same one of them, wherever the walk starts.
        if let Some(cycle_start) = chain.iter().position(|(key, _)| *key == current) {
            return chain[cycle_start..].iter().min().copied();
        }
        chain.push((current, name));
    }
    chain.last().copied()
}
