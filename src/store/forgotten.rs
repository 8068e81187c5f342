//! What the user's decisions keep out of sight, out of the ledger, and on this machine.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use crate::{
    formats,
    model::{Content, Decision, DocPath, Hash, Sharing, SourceName, Traces},
    privacy::Tombstones,
};

#[derive(Default, PartialEq)]
pub struct Discretion {
    pub sharing: BTreeMap<SourceName, Sharing>,
    own: Forgotten,
    /// The same and what other devices have forgotten, which holds only for what is shared.
    of_shared: Forgotten,
    pub purged: Forgotten,
}

#[derive(Default, PartialEq)]
pub struct Forgotten {
    pub phrases: Tombstones,
    documents: FxHashSet<Hash>,
}

impl Discretion {
    pub(super) fn new<'a>(decisions: impl Iterator<Item = &'a Decision>) -> Self {
        let mut new = Self::default();
        for decision in decisions {
            match decision {
                Decision::Share { source, sharing: Some(sharing) } => new.sharing.extend([(source.clone(), *sharing)]),
                Decision::Share { source, sharing: None } => new.sharing.retain(|own, _| own != source),
                Decision::Forget { traces, shared, purged, .. } => {
                    new.own.add(traces);
                    new.of_shared.add(traces);
                    new.of_shared.add(shared);
                    if *purged {
                        new.purged.add(traces);
                    }
                }
                _ => {}
            }
        }
        new
    }

    /// Whether other devices know of a document.
    pub fn is_shared(&self, path: &DocPath) -> bool {
        path.is_remote() || self.sharing.contains_key(path.source())
    }

    pub fn of(&self, path: &DocPath) -> &Forgotten {
        self.of_any(self.is_shared(path))
    }

    pub(super) fn of_any(&self, is_shared: bool) -> &Forgotten {
        if is_shared { &self.of_shared } else { &self.own }
    }
}

impl Forgotten {
    pub fn add(&mut self, traces: &Traces) {
        self.phrases.add(&traces.phrases);
        self.documents.extend(&traces.documents);
    }

    pub(super) fn is_within(&self, other: &Self) -> bool {
        self.documents.is_subset(&other.documents)
            && self.phrases.iter().all(|own| other.phrases.iter().any(|theirs| own == theirs))
    }

    pub fn is_empty(&self) -> bool {
        self.documents.is_empty() && self.phrases.is_empty()
    }

    pub fn covers_path(&self, path: &DocPath) -> bool {
        let is_named = || {
            self.phrases
                .names(path.relative().strip_suffix(&format!(".{}", path.extension())).unwrap_or(path.relative()))
        };
        (!self.documents.is_empty() && path.lineage().any(|path| self.documents.contains(&Hash::of(path.as_str()))))
            || (!self.phrases.is_empty()
                && (is_named() || self.phrases.redact(path.stem(), Hash::of("")) != path.stem()))
    }

    pub fn covers(&self, path: &DocPath, text: Hash) -> bool {
        self.documents.contains(&text) || self.covers_path(path)
    }

    /// `None` if nothing in it is forgotten.
    pub fn redacted(&self, path: &DocPath, content: &Content) -> Option<Content> {
        let file = Some(path).filter(|_| !self.phrases.is_empty())?.name_hash();
        Some(formats::rewrite(content, |text| self.phrases.redact(text, file))).filter(|redacted| redacted != content)
    }
}
