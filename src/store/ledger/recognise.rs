//! Follows forgotten documents through edits and moves, as their new texts are recorded.

use std::collections::BTreeSet;

use crate::{
    formats,
    model::{Content, DocPath, Fingerprint, ForgetId, Hash, Traces, UserDecision},
    privacy::Sample,
    store::Catalog,
};

/// What the texts of one transaction have shown. Each forget is written again once, and not for each text.
#[derive(Default)]
pub(super) struct Recogniser {
    lessons: Vec<Lesson>,
    /// The files in which a purged document was found.
    pub purged_files: BTreeSet<DocPath>,
}

struct Lesson {
    path: DocPath,
    sample: Sample,
    /// The fingerprints that the text is a version of. One with no position is yet to be made.
    known_to: Vec<(ForgetId, Option<usize>)>,
    /// Those whose document has given way to other work at this path.
    replaced: Vec<(ForgetId, usize)>,
}

/// What a new text is.
#[derive(Default)]
pub(super) struct Recognition {
    pub is_purged: bool,
    /// It is a document with forgotten words, under a new name. Those words are found only once that is learned.
    pub has_moved: bool,
}

impl Recogniser {
    pub(crate) fn recognise(&mut self, catalog: &Catalog, path: &DocPath, content: &Content) -> Recognition {
        let forgotten = &catalog.visibility.own;
        if forgotten.is_empty()
            || (forgotten.fingerprints.is_empty() && !forgotten.covers(path, Hash::of(&content.text)))
        {
            return Recognition::default();
        }
        let sample = formats::sample(content);
        let matching = forgotten.fingerprints.matching(path, &sample, catalog.version(path).is_none());
        let has_moved = matching.iter().any(|(_, own)| !own.is_of_whole() && !own.places.contains(&path.home()));
        let (whole, parts): (Vec<_>, Vec<_>) = matching.into_iter().partition(|(_, own)| own.is_of_whole());
        let mut wholes: Vec<(ForgetId, Option<usize>)> = whole.iter().map(|((id, at), _)| (*id, Some(*at))).collect();

        // A log that has grown into another part is still the same log.
        if path.is_member() && content.kind.has_turns() && wholes.is_empty() {
            let file = path.file();
            let forgets: Vec<ForgetId> = match self.lessons.iter().rfind(|lesson| lesson.path == file) {
                Some(lesson) => {
                    lesson.known_to.iter().map(|(id, _)| *id).filter(|id| hides_documents(catalog, *id)).collect()
                }
                None => forgotten.fingerprints.last_at(&file).map(|(id, _)| id).collect(),
            };
            wholes.extend(forgets.into_iter().map(|id| (id, None)));
        }
        // What is forgotten by its path alone gets a fingerprint, so that it stays forgotten when it is moved.
        if wholes.is_empty() {
            let hashes: Vec<Hash> = path.lineage().map(|above| above.hash()).chain([sample.text]).collect();
            let covering =
                forgets(catalog).filter(|(_, traces, _)| hashes.iter().any(|hash| traces.documents.contains(hash)));
            wholes.extend(covering.map(|(id, ..)| (id, None)));
        }

        let is_purged = forgets(catalog).any(|(id, _, is_purge)| is_purge && wholes.iter().any(|(own, _)| *own == id));
        if is_purged {
            self.purged_files.insert(path.file());
        }
        let replaced: Vec<_> =
            forgotten.fingerprints.last_at(path).filter(|(id, at)| !wholes.contains(&(*id, Some(*at)))).collect();
        let known_to: Vec<_> = wholes.into_iter().chain(parts.iter().map(|((id, at), _)| (*id, Some(*at)))).collect();
        if !known_to.is_empty() || !replaced.is_empty() {
            self.lessons.push(Lesson { path: path.clone(), sample, known_to, replaced });
        }
        Recognition { is_purged, has_moved }
    }

    /// The forgets that have learned something, each with its position among the decisions.
    pub(crate) fn revised(&mut self, catalog: &Catalog) -> Vec<(usize, UserDecision)> {
        let lessons = std::mem::take(&mut self.lessons);
        if lessons.is_empty() {
            return Vec::new();
        }
        let mut revised = Vec::new();
        for (position, decision) in catalog.decisions.iter().enumerate() {
            let mut taught = decision.clone();
            if let UserDecision::Forget { id, traces, .. } = &mut taught {
                lessons.iter().for_each(|lesson| lesson.teach(*id, &mut traces.fingerprints));
            }
            if taught != *decision {
                revised.push((position, taught));
            }
        }
        revised
    }
}

impl Lesson {
    fn teach(&self, forget: ForgetId, fingerprints: &mut Vec<Fingerprint>) {
        for (_, at) in self.known_to.iter().filter(|(id, _)| *id == forget) {
            let at = at.unwrap_or_else(|| {
                fingerprints.push(Fingerprint::default());
                fingerprints.len() - 1
            });
            self.sample.teach(&mut fingerprints[at], &self.path);
        }
        for (_, at) in self.replaced.iter().filter(|(id, _)| *id == forget) {
            fingerprints[*at].present.remove(&self.path.hash());
        }
    }
}

/// Each forget of this device's, with whether it is a purge.
fn forgets(catalog: &Catalog) -> impl Iterator<Item = (ForgetId, &Traces, bool)> {
    catalog.decisions.iter().filter_map(|decision| match decision {
        UserDecision::Forget { id, traces, purged, .. } if !traces.is_empty() => Some((*id, traces, *purged)),
        _ => None,
    })
}

fn hides_documents(catalog: &Catalog, forget: ForgetId) -> bool {
    forgets(catalog).any(|(id, traces, _)| id == forget && traces.fingerprints.iter().any(Fingerprint::is_of_whole))
}
