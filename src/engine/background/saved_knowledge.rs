//! Knowledge on disk, with all that the compiler needs to carry on from it. Without it a start only takes longer.

use std::{collections::BTreeSet, fs, path::Path};

use jiff::civil::Date;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{
    code_version,
    engine::{document_digests::DigestSettings, knowledge_and_pages::SavedPage},
    knowledge::Knowledge,
    model::{DocPath, EventId, Hash, UserDecision},
    paged::{Checkpoint, PagedMap},
    store::{Catalog, Layout, LedgerMark},
};

/// Blocks take up about three times their size once they are loaded.
const BUDGET_KIB: u64 = 24 << 10;
const BUDGET_OF_A_SCOPE_KIB: u64 = 512;

#[derive(Serialize, Deserialize)]
pub(super) struct SavedKnowledge {
    /// What [`maker`] gave.
    pub made_by: Hash,
    pub knowledge: Knowledge,
    pub compiled: Compiled,
    /// The documents that were yet to be compiled.
    pub queued: Vec<DocPath>,
    /// The state of the ledger that it was compiled from.
    pub mark: LedgerMark,
    /// They are in JSON, as the ledger has them.
    pub decisions: String,
    /// The briefs that were current, and the day that they are for.
    pub briefs: Vec<SavedPage>,
    pub today: Date,
}

/// What each document's digest was made from.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Compiled {
    made_from: PagedMap<DocPath, MadeFrom>,
    unfinished: PagedMap<DocPath, Unfinished>,
}

/// Why a document has to be compiled again after a start.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) enum Unfinished {
    /// A model has yet to read some of its sentences.
    Unread,
    Failed,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
struct MadeFrom {
    version: EventId,
    last_llm_reading: EventId,
}

/// The checkpoint is loaded as long as its types are the same, whatever code has made it.
pub(super) fn checkpoint(layout: &Layout, folder_of_scope: Option<&Path>) -> Checkpoint {
    for file in layout.former_digests() {
        fs::remove_file(file).ok();
    }
    let version = Hash::of(code_version::KNOWLEDGE_TYPES);
    match folder_of_scope {
        Some(folder) => Checkpoint::new(folder.to_owned(), version, BUDGET_OF_A_SCOPE_KIB),
        None => Checkpoint::new(layout.saved_knowledge(), version, BUDGET_KIB),
    }
}

/// Stands for this code with these settings.
pub(super) fn maker(settings: &DigestSettings) -> Hash {
    Hash::of(json!([code_version::KNOWLEDGE, settings]).to_string())
}

impl SavedKnowledge {
    pub(super) fn decisions(&self) -> Option<Vec<UserDecision>> {
        serde_json::from_str(&self.decisions).ok()
    }

    /// The documents in which it differs from `catalog`. Unless the ledger has changed since it was saved, none is looked at.
    pub(super) fn outdated(&self, catalog: &Catalog) -> BTreeSet<DocPath> {
        let mut outdated: BTreeSet<DocPath> = self.queued.iter().cloned().collect();
        outdated.extend(self.compiled.unfinished(Unfinished::Failed).cloned());
        if self.mark == catalog.mark() {
            return outdated;
        }
        let made_from = &self.compiled.made_from;
        let gone = made_from.keys().filter(|path| catalog.version(path).is_none());
        let live = catalog.documents().map(|(path, _)| path);
        for path in live.filter(|path| made_from.get(path).copied() != MadeFrom::now(catalog, path)).chain(gone) {
            outdated.insert(path.clone());
            outdated.extend(catalog.rivals_for_name(path));
        }
        outdated
    }
}

impl Compiled {
    /// Notes that a document was compiled as `catalog` has it, or was removed because it has none.
    pub(super) fn note(&mut self, catalog: &Catalog, path: &DocPath, unfinished: Option<Unfinished>) {
        match MadeFrom::now(catalog, path) {
            Some(made_from) => self.made_from.insert(path.clone(), made_from),
            None => self.made_from.remove(path),
        };
        match unfinished {
            Some(why) => self.unfinished.insert(path.clone(), why),
            None => self.unfinished.remove(path),
        };
    }

    pub(super) fn unfinished(&self, why: Unfinished) -> impl Iterator<Item = &DocPath> {
        self.unfinished.iter().filter(move |(_, own)| **own == why).map(|(path, _)| path)
    }
}

impl MadeFrom {
    fn now(catalog: &Catalog, path: &DocPath) -> Option<Self> {
        let last_llm_reading = catalog.llm_readings(path).map(|readings| readings.last).unwrap_or_default();
        Some(Self { version: catalog.version(path)?.event, last_llm_reading })
    }
}
