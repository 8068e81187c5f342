//! Where the user has said that a name means another thing.
//!
//! A split is kept as its paths and not as a list of documents, so it also holds for those that arrive later.

use serde::{Deserialize, Serialize};

use crate::model::{DocPath, NameKey, PageSplit};

/// The key and the spelling of an entity's own name.
pub(super) type Root = (NameKey, Box<str>);

/// The oldest comes first. A later split overrules an earlier one, or splits its new page again.
#[derive(Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Splits(Vec<Split>);

#[derive(PartialEq, Serialize, Deserialize)]
struct Split {
    name: NameKey,
    target: Root,
    paths: Vec<DocPath>,
}

impl Splits {
    /// `root_of` gives the entity that a new name stands for, since that may be an alias.
    pub(super) fn new(splits: &[PageSplit], root_of: impl Fn(&str) -> Root) -> Self {
        let resolve = |split: &PageSplit| Split {
            name: NameKey::of(&split.name),
            target: root_of(&split.new_name),
            paths: split.paths.clone(),
        };
        Self(splits.iter().map(resolve).collect())
    }

    /// The entity that a split gives to `name` in this document, where it would otherwise stand for `root`.
    pub(super) fn target(&self, path: &DocPath, name: NameKey, root: NameKey) -> Option<&Root> {
        let mut target: Option<&Root> = None;
        for split in &self.0 {
            let is_meant = [name, root].contains(&split.name) || target.is_some_and(|(key, _)| *key == split.name);
            if is_meant && split.paths.iter().any(|place| path.is_at_or_under(place)) {
                target = Some(&split.target);
            }
        }
        target
    }

    /// Returns `names`, and then each entity that a split may give to one of them.
    pub(super) fn with_targets(&self, mut names: Vec<NameKey>) -> Vec<NameKey> {
        for split in &self.0 {
            if names.contains(&split.name) {
                names.push(split.target.0);
            }
        }
        names
    }

    /// The names that `target` is split from, directly or through other splits.
    pub(super) fn sources(&self, target: NameKey) -> Vec<NameKey> {
        let mut names = Vec::new();
        for split in self.0.iter().rev() {
            if (split.target.0 == target || names.contains(&split.target.0)) && !names.contains(&split.name) {
                names.push(split.name);
            }
        }
        names
    }

    /// Every name that is split.
    pub(super) fn names(&self) -> impl Iterator<Item = NameKey> {
        self.0.iter().map(|split| split.name)
    }
}
