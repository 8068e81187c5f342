//! The pages that the user has hidden, retyped or split.

use std::collections::BTreeMap;

use super::{DocPath, NameKey, UserDecision, UserText};

/// What is left of the user's decisions about pages, once later ones have overruled earlier ones.
#[derive(Default)]
pub(crate) struct PageSettings {
    hidden: BTreeMap<NameKey, UserText>,
    /// The name and the type of each entity that was given one.
    kinds: BTreeMap<NameKey, (UserText, UserText)>,
    /// The oldest comes first.
    pub splits: Vec<PageSplit>,
}

/// In the documents at or under `paths`, `name` means `new_name`.
pub(crate) struct PageSplit {
    pub name: UserText,
    pub new_name: UserText,
    pub paths: Vec<DocPath>,
}

impl PageSettings {
    pub(crate) fn new<'a>(decisions: impl IntoIterator<Item = &'a UserDecision>) -> Self {
        let mut settings = Self::default();
        for decision in decisions {
            match decision {
                UserDecision::Hide { name, hidden: true } => {
                    settings.hidden.insert(NameKey::of(name), name.clone());
                }
                UserDecision::Hide { name, hidden: false } => {
                    settings.hidden.remove(&NameKey::of(name));
                }
                UserDecision::Retype { name, kind: Some(kind) } => {
                    settings.kinds.insert(NameKey::of(name), (name.clone(), kind.clone()));
                }
                UserDecision::Retype { name, kind: None } => {
                    settings.kinds.remove(&NameKey::of(name));
                }
                UserDecision::Split { name, new_name, paths } => {
                    let paths = paths.iter().map(|path| DocPath::new(path)).collect();
                    settings.splits.push(PageSplit { name: name.clone(), new_name: new_name.clone(), paths });
                }
                UserDecision::Unsplit { name, new_name } => {
                    settings.splits.retain(|split| !split.is_of(name, new_name))
                }
                _ => {}
            }
        }
        settings
    }

    pub(crate) fn is_hidden(&self, name: NameKey) -> bool {
        self.hidden.contains_key(&name)
    }

    pub(crate) fn kind(&self, name: NameKey) -> Option<&str> {
        self.kinds.get(&name).map(|(_, kind)| &**kind)
    }

    /// The decisions that would set all of this again.
    pub(crate) fn into_decisions(self) -> Vec<UserDecision> {
        let mut decisions = Vec::new();
        decisions.extend(self.hidden.into_values().map(|name| UserDecision::Hide { name, hidden: true }));
        decisions.extend(self.kinds.into_values().map(|(name, kind)| UserDecision::Retype { name, kind: Some(kind) }));
        decisions.sort_by(|one, other| one.subject().cmp(other.subject()));
        decisions.extend(self.splits.into_iter().map(UserDecision::from));
        decisions
    }
}

impl PageSplit {
    pub(crate) fn is_of(&self, name: &str, new_name: &str) -> bool {
        NameKey::of(&self.name) == NameKey::of(name) && NameKey::of(&self.new_name) == NameKey::of(new_name)
    }
}

impl From<PageSplit> for UserDecision {
    fn from(PageSplit { name, new_name, paths }: PageSplit) -> Self {
        Self::Split { name, new_name, paths: paths.iter().map(|path| path.as_str().into()).collect() }
    }
}
