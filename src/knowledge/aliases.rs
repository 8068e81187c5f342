//! Which names are one entity. Only an alias joins two, so taking it away parts them again.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::{
    meanings::Meanings,
    splits::{Root, Splits},
};
use crate::{
    model::{DocPath, NameKey, PageSplit, UserDecision},
    paged::{PagedMap, Resident},
};

/// The name that each alias points to directly.
type Targets<'a> = BTreeMap<NameKey, &'a str>;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Aliases {
    general: Resident<General>,
    /// The root of each alias that holds only in some documents, in each of those.
    local_roots: PagedMap<(NameKey, DocPath), Root, 4096>,
    /// The same entries, as the root, the alias and the document.
    local_members: PagedMap<(NameKey, NameKey, DocPath), (), 4096>,
}

/// What holds in every document. It is small, and is made again whole.
#[derive(Default, Serialize, Deserialize)]
struct General {
    roots: FxHashMap<NameKey, Root>,
    /// The aliases of each root.
    members: FxHashMap<NameKey, Vec<NameKey>>,
    /// Every name that points to another, even in a circle. No document can give it a meaning of its own.
    pointing: FxHashSet<NameKey>,
    /// How the user spelled an alias that no document may have.
    spellings: FxHashMap<NameKey, String>,
    /// The pairs that the user has said are not one. Each is here in both orders.
    parted: FxHashSet<(NameKey, NameKey)>,
    /// These overrule every alias.
    splits: Splits,
}

impl General {
    /// The user's decisions overrule what documents say.
    fn new<'a>(meanings: &'a Meanings, decisions: &'a [UserDecision], splits: &[PageSplit]) -> Self {
        let mut targets: Targets = meanings.everywhere.iter().map(|(&alias, name)| (alias, &**name)).collect();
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
        aliases.pointing = targets.into_keys().collect();
        aliases.splits = Splits::new(splits, |name| aliases.root_of(name));
        aliases
    }

    fn root_of(&self, name: &str) -> Root {
        let key = NameKey::of(name);
        self.roots.get(&key).cloned().unwrap_or_else(|| (key, name.into()))
    }
}

impl Aliases {
    /// Takes in the meanings, of which those of `changed` are new, and the decisions. It gives the names that now lead elsewhere.
    pub(super) fn update(
        &mut self,
        meanings: &Meanings,
        changed: &FxHashSet<NameKey>,
        decisions: &[UserDecision],
        splits: &[PageSplit],
    ) -> FxHashSet<NameKey> {
        let before = self.clone();
        self.general = Resident::new(General::new(meanings, decisions, splits));
        let (old, new) = (&*before.general, &*self.general);
        let rooted = old.roots.keys().chain(new.roots.keys()).copied();
        let mut differing: FxHashSet<NameKey> =
            rooted.filter(|name| old.roots.get(name) != new.roots.get(name)).collect();

        let mut stale = changed.clone();
        stale.extend(old.pointing.symmetric_difference(&new.pointing));
        stale.extend(old.parted.symmetric_difference(&new.parted).map(|(name, _)| name));
        // A local alias leads to the root of the name that it stands for, unless that root is the alias itself.
        for root in differing.iter().map(|&name| before.root(name)).collect::<FxHashSet<_>>() {
            stale.insert(root);
            stale.extend(before.local_members(root).map(|(alias, _)| alias));
        }
        differing.extend(stale.into_iter().filter(|&alias| self.update_local(alias, meanings)));

        if before.general.splits != self.general.splits {
            differing.extend(before.split_names().chain(self.split_names()));
        }
        differing
    }

    /// Works out again where one alias leads in each document, and tells whether that has changed.
    fn update_local(&mut self, alias: NameKey, meanings: &Meanings) -> bool {
        let names = meanings.in_documents.get(&alias).filter(|_| !self.general.pointing.contains(&alias));
        let names = names.into_iter().flatten().filter(|(_, name)| !self.are_parted(alias, NameKey::of(name)));
        let roots = names.map(|(path, name)| (path.clone(), self.general.root_of(name)));
        let new: BTreeSet<(DocPath, Root)> = roots.filter(|(_, (root, _))| *root != alias).collect();
        let old: BTreeSet<(DocPath, Root)> =
            self.local_roots_of(alias).map(|(path, root)| (path.clone(), root.clone())).collect();
        for (path, (root, _)) in old.difference(&new) {
            self.local_roots.remove(&(alias, path.clone()));
            self.local_members.remove(&(*root, alias, path.clone()));
        }
        for (path, root) in new.difference(&old) {
            self.local_roots.insert((alias, path.clone()), root.clone());
            self.local_members.insert((root.0, alias, path.clone()), ());
        }
        old != new
    }

    fn local_roots_of(&self, alias: NameKey) -> impl Iterator<Item = (&DocPath, &Root)> {
        let from = self.local_roots.range((alias, DocPath::least())..);
        from.take_while(move |((own, _), _)| *own == alias).map(|((_, path), root)| (path, root))
    }

    /// The entity's own name if `key` is an alias in this document, and otherwise `key` itself.
    pub(crate) fn root_in(&self, path: &DocPath, key: NameKey) -> NameKey {
        self.find(path, key).map_or(key, |(root, _)| *root)
    }

    /// `key` itself, and every entity that it may stand for in some document.
    pub(crate) fn all_roots(&self, key: NameKey) -> impl Iterator<Item = NameKey> {
        let names = self.local_roots_of(key).map(|(_, (root, _))| *root).chain([self.root(key), key]).collect();
        self.general.splits.with_targets(names).into_iter()
    }

    /// The aliases that stand for `root` only in some documents, with each of those documents.
    pub(crate) fn local_members(&self, root: NameKey) -> impl Iterator<Item = (NameKey, &DocPath)> {
        let from = self.local_members.range((root, NameKey::LEAST, DocPath::least())..);
        from.take_while(move |((own, ..), ())| *own == root).map(|((_, alias, path), ())| (*alias, path))
    }

    pub(crate) fn are_parted(&self, one: NameKey, other: NameKey) -> bool {
        self.general.parted.contains(&(one, other))
    }

    /// The names that the user has split `root` from.
    pub(crate) fn split_from(&self, root: NameKey) -> Vec<NameKey> {
        self.general.splits.sources(root)
    }

    /// The spelling of the entity's own name. It is `None` unless a split covers `key` in this document.
    pub(crate) fn split_name(&self, path: &DocPath, key: NameKey) -> Option<&str> {
        let root = self.find_alias(path, key).map_or(key, |(root, _)| *root);
        self.general.splits.target(path, key, root).map(|(_, name)| &**name)
    }

    fn find(&self, path: &DocPath, key: NameKey) -> Option<&Root> {
        let aliased = self.find_alias(path, key);
        let split = self.general.splits.target(path, key, aliased.map_or(key, |(root, _)| *root));
        split.or(aliased).filter(|(root, _)| *root != key)
    }

    fn find_alias(&self, path: &DocPath, key: NameKey) -> Option<&Root> {
        self.general.roots.get(&key).or_else(|| self.local_roots.get(&(key, path.clone())))
    }

    /// The entity's own name if `key` is an alias everywhere, and otherwise `key` itself.
    pub(crate) fn root(&self, key: NameKey) -> NameKey {
        self.general.roots.get(&key).map_or(key, |(root, _)| *root)
    }

    /// The spelling of the entity's own name. It is `None` unless `key` is an alias in this document.
    pub(crate) fn root_name(&self, path: &DocPath, key: NameKey) -> Option<&str> {
        self.find(path, key).map(|(_, name)| &**name)
    }

    pub(crate) fn spelling(&self, key: NameKey) -> Option<&str> {
        self.general.spellings.get(&key).map(String::as_str)
    }

    /// Yields `root`, and then its aliases that hold everywhere.
    pub(crate) fn group(&self, root: NameKey) -> impl Iterator<Item = NameKey> {
        [root].into_iter().chain(self.general.members.get(&root).into_iter().flatten().copied())
    }

    /// The names that are split, and all of their aliases.
    fn split_names(&self) -> impl Iterator<Item = NameKey> {
        self.general
            .splits
            .names()
            .flat_map(|name| self.group(name).chain(self.local_members(name).map(|(key, _)| key)))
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
