//! Follows forgotten documents through edits and moves, as their new texts are recorded.

use std::{collections::BTreeSet, mem};

use crate::{
    formats,
    model::{Content, DocPath, Fingerprint, ForgetId, Hash, Traces, UserDecision},
    privacy::Sample,
    store::Catalog,
};

/// Collects what the texts of one transaction show, so that each forget is rewritten once and not for each text.
#[derive(Default)]
pub(super) struct Recogniser {
    sightings: Vec<Sighting>,
    /// The files in which a purged document was found.
    pub purged_files: BTreeSet<DocPath>,
}

/// What a new text turned out to be.
#[derive(Default)]
pub(super) struct Recognition {
    pub is_purged: bool,
    /// It is a document with forgotten words, under a new name. Those words are found only once its fingerprint has
    /// that name.
    pub has_moved: bool,
}

/// A new text that bears on the fingerprints of forgotten documents.
struct Sighting {
    path: DocPath,
    sample: Sample,
    /// The fingerprints that the text is a version of.
    matches: Vec<Match>,
    /// The fingerprints whose document has given way to other work at this path, each as its forget and its position.
    replaced: Vec<(ForgetId, usize)>,
}

/// A fingerprint that a text belongs to.
#[derive(Clone, Copy, PartialEq)]
struct Match {
    forget: ForgetId,
    /// Its position among the fingerprints of the forget. `None` means that it is yet to be made.
    position: Option<usize>,
}

impl Recogniser {
    /// Compares a new text with the forgotten documents, and keeps what it finds for [`Self::take_updated_forgets`].
    pub(crate) fn recognise(&mut self, catalog: &Catalog, path: &DocPath, content: &Content) -> Recognition {
        let forgotten = &catalog.visibility.own;
        if forgotten.is_empty()
            || (forgotten.fingerprints.is_empty() && !forgotten.covers(path, Hash::of(&content.text)))
        {
            return Recognition::default();
        }

        let sample = formats::sample(content);
        let is_new_file = catalog.version(path).is_none();
        let mut whole_matches = Vec::new();
        let mut part_matches = Vec::new();
        let mut has_moved = false;
        for (&(forget, position), fingerprint) in forgotten.fingerprints.matching(path, &sample, is_new_file) {
            let found = Match { forget, position: Some(position) };
            if fingerprint.is_of_whole() {
                whole_matches.push(found);
            } else {
                part_matches.push(found);
                has_moved = has_moved || !fingerprint.places.contains(&path.home());
            }
        }
        if whole_matches.is_empty() && path.is_member() && content.kind.has_turns() {
            whole_matches = self.matches_by_log(catalog, &path.file());
        }
        if whole_matches.is_empty() {
            whole_matches = matches_by_hash(catalog, path, &sample);
        }

        let is_purged = local_forgets(catalog)
            .any(|forget| forget.is_purge && whole_matches.iter().any(|found| found.forget == forget.id));
        if is_purged {
            self.purged_files.insert(path.file());
        }

        let replaced: Vec<_> = forgotten
            .fingerprints
            .last_at(path)
            .filter(|&(forget, position)| !whole_matches.contains(&Match { forget, position: Some(position) }))
            .collect();
        let mut matches = whole_matches;
        matches.append(&mut part_matches);
        if !matches.is_empty() || !replaced.is_empty() {
            self.sightings.push(Sighting { path: path.clone(), sample, matches, replaced });
        }
        Recognition { is_purged, has_moved }
    }

    /// A log that has grown into another part is still the same log, so the forgets of its file hold for that part.
    fn matches_by_log(&self, catalog: &Catalog, file: &DocPath) -> Vec<Match> {
        match self.sightings.iter().rfind(|sighting| sighting.path == *file) {
            Some(sighting) => sighting
                .matches
                .iter()
                .filter(|found| hides_documents(catalog, found.forget))
                .map(|found| Match::new_in(found.forget))
                .collect(),
            None => {
                catalog.visibility.own.fingerprints.last_at(file).map(|(forget, _)| Match::new_in(forget)).collect()
            }
        }
    }

    /// The forgets whose fingerprints the texts so far have changed, each with its position among the decisions.
    pub(crate) fn take_updated_forgets(&mut self, catalog: &Catalog) -> Vec<(usize, UserDecision)> {
        let sightings = mem::take(&mut self.sightings);
        if sightings.is_empty() {
            return Vec::new();
        }
        let mut updated_forgets = Vec::new();
        for (position, decision) in catalog.decisions.iter().enumerate() {
            let mut updated = decision.clone();
            if let UserDecision::Forget { id, traces, .. } = &mut updated {
                for sighting in &sightings {
                    sighting.update(*id, &mut traces.fingerprints);
                }
            }
            if updated != *decision {
                updated_forgets.push((position, updated));
            }
        }
        updated_forgets
    }
}

impl Sighting {
    /// Brings the fingerprints of one forget up to date with this text.
    fn update(&self, forget: ForgetId, fingerprints: &mut Vec<Fingerprint>) {
        for found in self.matches.iter().filter(|found| found.forget == forget) {
            let position = match found.position {
                Some(position) => position,
                None => {
                    fingerprints.push(Fingerprint::default());
                    fingerprints.len() - 1
                }
            };
            self.sample.teach(&mut fingerprints[position], &self.path);
        }
        for &(id, position) in &self.replaced {
            if id == forget {
                fingerprints[position].present.remove(&self.path.hash());
            }
        }
    }
}

impl Match {
    /// Stands for a fingerprint that is to be added to `forget`.
    fn new_in(forget: ForgetId) -> Self {
        Self { forget, position: None }
    }
}

/// What is forgotten only by the hash of its path, of a folder above it or of its text gets a fingerprint, so that it
/// stays forgotten when it is moved.
fn matches_by_hash(catalog: &Catalog, path: &DocPath, sample: &Sample) -> Vec<Match> {
    let hashes: Vec<Hash> = path.lineage().map(|above| above.hash()).chain([sample.text]).collect();
    local_forgets(catalog)
        .filter(|forget| hashes.iter().any(|hash| forget.traces.documents.contains(hash)))
        .map(|forget| Match::new_in(forget.id))
        .collect()
}

/// A forget that was made on this device.
struct LocalForget<'a> {
    id: ForgetId,
    traces: &'a Traces,
    is_purge: bool,
}

fn local_forgets(catalog: &Catalog) -> impl Iterator<Item = LocalForget<'_>> {
    catalog.decisions.iter().filter_map(|decision| match decision {
        UserDecision::Forget { id, traces, purged, .. } if !traces.is_empty() => {
            Some(LocalForget { id: *id, traces, is_purge: *purged })
        }
        _ => None,
    })
}

/// Whether a forget hides whole documents, and not only words in them.
fn hides_documents(catalog: &Catalog, id: ForgetId) -> bool {
    local_forgets(catalog)
        .any(|forget| forget.id == id && forget.traces.fingerprints.iter().any(Fingerprint::is_of_whole))
}
