//! What the user's decisions keep out of sight, out of the ledger, and on this machine.

use std::{borrow::Cow, collections::BTreeMap, fs, io};

use rustc_hash::FxHashSet;

use super::{Layout, replace_file};
use crate::{
    formats,
    model::{
        Content, DocPath, Fingerprint, ForgetId, Hash, Reach, Sharing, SourceName, Tombstone, Traces, UserDecision,
    },
    privacy::{Fingerprints, Tombstones},
};

#[derive(Default, PartialEq)]
pub struct Visibility {
    pub sharing: BTreeMap<SourceName, Sharing>,
    /// The most that each source has ever been shared. Other devices keep that in their history.
    pub ever_shared: BTreeMap<SourceName, Sharing>,
    /// What was forgotten on this device.
    pub own: ForgetFilter,
    /// What was forgotten on any device. It applies only to documents that are shared.
    of_shared: ForgetFilter,
    /// What was purged on this device, and so must stay out of the ledger.
    pub purged: ForgetFilter,
}

/// Finds what some forgets hide, in paths and in texts.
#[derive(Default, PartialEq)]
pub struct ForgetFilter {
    pub phrases: Tombstones,
    pub fingerprints: Fingerprints,
    /// The hashes of forgotten paths and of forgotten whole texts.
    documents: FxHashSet<Hash>,
}

impl Visibility {
    pub(super) fn new<'a>(decisions: impl Iterator<Item = &'a UserDecision>) -> Self {
        let mut visibility = Self::default();
        for decision in decisions {
            match decision {
                UserDecision::Share { source, sharing: Some(sharing) } => {
                    visibility.sharing.insert(source.clone(), *sharing);
                    if visibility.ever_shared.get(source) != Some(&Sharing::Text) {
                        visibility.ever_shared.insert(source.clone(), *sharing);
                    }
                }
                UserDecision::Share { source, sharing: None } => {
                    visibility.sharing.remove(source);
                }
                UserDecision::Forget { id, traces, shared, purged, .. } => {
                    visibility.own.add(*id, traces);
                    visibility.of_shared.add(*id, traces);
                    visibility.of_shared.add(*id, shared);
                    if *purged {
                        visibility.purged.add(*id, traces);
                    }
                }
                _ => {}
            }
        }
        visibility
    }

    /// Whether other devices know of a document.
    pub fn is_shared(&self, path: &DocPath) -> bool {
        path.is_remote() || self.sharing.contains_key(path.source())
    }

    /// The filter that applies to a document.
    pub fn of(&self, path: &DocPath) -> &ForgetFilter {
        self.filter_for(self.is_shared(path))
    }

    pub fn filter_for(&self, is_shared: bool) -> &ForgetFilter {
        if is_shared { &self.of_shared } else { &self.own }
    }
}

impl ForgetFilter {
    pub fn of(id: ForgetId, traces: &Traces) -> Self {
        let mut forgotten = Self::default();
        forgotten.add(id, traces);
        forgotten
    }

    /// All that is forgotten on any device, by these decisions.
    pub fn of_all<'a>(decisions: impl Iterator<Item = &'a UserDecision>) -> Self {
        Visibility::new(decisions).of_shared
    }

    pub fn add(&mut self, id: ForgetId, traces: &Traces) {
        self.phrases.add(&traces.phrases);
        self.documents.extend(&traces.documents);
        self.fingerprints.add(id, &traces.fingerprints);
        for fingerprint in &traces.fingerprints {
            // Words that are forgotten in one document alone are hidden at each path that it has had.
            for &place in &fingerprint.places {
                let limit_to_place = |phrase: &Tombstone| Tombstone { reach: Reach::WordsIn(place), ..*phrase };
                let phrases: Vec<Tombstone> = fingerprint.part.iter().map(limit_to_place).collect();
                self.phrases.add(&phrases);
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.documents.is_empty() && !self.takes_words_out()
    }

    /// Whether [`Self::redacted`] can change any text.
    pub fn takes_words_out(&self) -> bool {
        !self.phrases.is_empty() || !self.fingerprints.is_empty()
    }

    pub(super) fn takes_out_the_same_as(&self, other: &Self) -> bool {
        self.phrases == other.phrases && self.fingerprints.sentences() == other.fingerprints.sentences()
    }

    /// Whether the path has forgotten words in it.
    pub fn is_in_name(&self, path: &DocPath) -> bool {
        if self.phrases.is_empty() {
            return false;
        }
        let without_extension = path.relative().strip_suffix(&format!(".{}", path.extension()));
        let names = without_extension.unwrap_or(path.relative());
        self.phrases.names(names) || names.split('/').any(|name| self.phrases.redact(name, None) != name)
    }

    /// Whether anything at this path is forgotten, whatever it says.
    pub fn covers_path(&self, path: &DocPath) -> bool {
        self.is_in_forgotten_folder(path) || self.is_in_name(path)
    }

    fn is_in_forgotten_folder(&self, path: &DocPath) -> bool {
        !self.documents.is_empty() && path.lineage().any(|path| self.documents.contains(&path.hash()))
    }

    /// Whether what was last read at this path is forgotten.
    pub fn covers_last_at(&self, path: &DocPath) -> bool {
        self.covers_path(path) || self.fingerprints.last_at(path).next().is_some()
    }

    /// Whether a recorded version is forgotten whole.
    pub fn covers(&self, path: &DocPath, text: Hash) -> bool {
        self.covers_by_hash(path, text) || self.is_in_name(path)
    }

    /// The part of [`Self::covers`] that is quick, since it reads no words.
    pub fn covers_by_hash(&self, path: &DocPath, text: Hash) -> bool {
        self.documents.contains(&text) || self.is_in_forgotten_folder(path) || self.fingerprints.covers(path, text)
    }

    /// Whether a text is one of a document that is forgotten whole, whatever its path is.
    pub fn knows(&self, path: &DocPath, content: &Content) -> bool {
        let sample = formats::sample(content);
        let matching = self.fingerprints.matching(path, &sample, true);
        // A document that was only written into a forgotten folder has neither own nor common sentences.
        let was_forgotten =
            |known: &Fingerprint| known.is_of_whole() && !(known.own.is_empty() && known.common.is_empty());
        self.documents.contains(&sample.text) || matching.iter().any(|(_, known)| was_forgotten(known))
    }

    /// A text of the document at `path`, without what is forgotten. Line numbers are kept.
    pub fn redact<'t>(&self, text: &'t str, path: &DocPath) -> Cow<'t, str> {
        match self.fingerprints.redact(text, path) {
            Cow::Borrowed(text) => self.phrases.redact(text, Some(path)),
            Cow::Owned(text) => self.phrases.redact(&text, Some(path)).into_owned().into(),
        }
    }

    /// Whether a text that belongs to no document, such as a query, has anything forgotten in it.
    pub fn is_in(&self, text: &str) -> bool {
        self.phrases.is_in(text) || self.fingerprints.redact(text, &DocPath::least()) != text
    }

    /// The content without what is forgotten, or `None` if nothing in it is.
    pub fn redacted(&self, path: &DocPath, content: &Content) -> Option<Content> {
        if !self.takes_words_out() {
            return None;
        }
        let redacted = formats::rewrite(content, |text| self.redact(text, path));
        (redacted != *content).then_some(redacted)
    }

    /// Like [`Self::redacted`], but the sentences of forgotten documents stay. Returns `None` if there are no such
    /// documents, or if nothing is taken out.
    pub fn without_phrases(&self, path: &DocPath, content: &Content) -> Option<Content> {
        if self.phrases.is_empty() || self.fingerprints.is_empty() {
            return None;
        }
        let redacted = formats::rewrite(content, |text| self.phrases.redact(text, Some(path)));
        (redacted != *content).then_some(redacted)
    }

    /// Writes the hashes of what is purged beside the ledger, for `skc hook`, which runs without the daemon.
    pub fn save_purged<'a>(layout: &Layout, decisions: impl Iterator<Item = &'a UserDecision>) -> io::Result<()> {
        let purged: Vec<(&ForgetId, &Traces)> = decisions
            .filter_map(|decision| match decision {
                UserDecision::Forget { id, traces, purged: true, .. } => Some((id, traces)),
                _ => None,
            })
            .collect();
        let bytes = serde_json::to_vec(&purged)?;
        match fs::read(layout.purged()) {
            Ok(saved) if saved == bytes => Ok(()),
            Err(_) if purged.is_empty() => Ok(()),
            _ => replace_file(&layout.purged(), &bytes),
        }
    }

    /// Makes a filter of what [`Self::save_purged`] wrote.
    pub fn load_purged(layout: &Layout) -> io::Result<Self> {
        let mut purged = Self::default();
        for (id, traces) in Self::saved_purges(layout)? {
            purged.add(id, &traces);
        }
        Ok(purged)
    }

    pub fn saved_purges(layout: &Layout) -> io::Result<Vec<(ForgetId, Traces)>> {
        match fs::read(layout.purged()) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
            bytes => Ok(serde_json::from_slice(&bytes?)?),
        }
    }
}
