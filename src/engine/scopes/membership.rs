//! Decides which files are in a scope. No other code does.

use anyhow::Result;

use crate::{
    engine::snapshot::Snapshot,
    formats,
    model::{DocPath, FileRecord, FileState, Metadata, SCOPED_FOLDER, ScopedPart, SourceName},
    store::{Catalog, DocumentFilter, LedgerReader},
};

/// The name of the document that brings the user's rules along, in the folder that holds the scoped writers' parts.
const RULES: &str = "Rules for all projects.md";

pub(super) fn path_of_rules() -> DocPath {
    DocPath::scoped_parts().join(RULES)
}

#[derive(Clone, Copy)]
pub(super) struct Membership<'a> {
    /// With none, nothing is in the scope.
    pub filter: Option<&'a DocumentFilter>,
    pub own_part: &'a ScopedPart<'static>,
    /// False once the scope has lost a project that its part is named for.
    pub has_own_part: bool,
}

impl Membership<'_> {
    /// The record that the scope is to have of a file of `whole`. For a file that has members, `narrowed` must have those.
    pub(super) fn record_of(self, path: &DocPath, whole: &Snapshot, narrowed: &Catalog) -> Option<FileRecord> {
        let record = whole.catalog.file(path)?;
        if let Some(version) = record.version() {
            let entry = whole.index.entry(version.event)?;
            return self.admits(path, &entry.metadata).then(|| record.clone());
        }
        // A file that is skipped or forgotten has no project and no tag, so only its place can admit it.
        if self.admits(path, &Metadata::default()) {
            return Some(record.clone());
        }
        // Its warning may tell of the members that are outside.
        let has_member = narrowed.within(&path.members()).next().is_some();
        has_member.then(|| FileRecord::new(None, FileState::Unpacked { warning: None }))
    }

    fn admits(self, path: &DocPath, metadata: &Metadata) -> bool {
        let Some(filter) = self.filter.filter(|_| path.name() != RULES || *path != path_of_rules()) else {
            return false;
        };
        let Some(part) = path.scoped_part() else { return filter.admits(path, metadata) };
        let is_of_this_scope = self.has_own_part && self.own_part.key.covers(&part.key);
        if is_of_this_scope && part.writer == self.own_part.writer {
            return true;
        }
        // A writer in another scope may put what it knows from there into a note with any tag.
        let may_pass = is_of_this_scope || filter.names_place_of(path, &format!("{}/{SCOPED_FOLDER}", path.source()));
        may_pass && filter.admits(path, metadata)
    }

    /// Whether a source may have files that are in the scope.
    pub(super) fn may_reach(self, source: &SourceName) -> bool {
        source.is_built_in() || self.filter.is_some_and(|filter| filter.places.is_empty()) || self.names(source)
    }

    pub(super) fn names(self, source: &SourceName) -> bool {
        self.filter.is_some_and(|filter| filter.names_source(source.as_str()))
    }

    /// Takes all that is outside the scope out of `then`, which the ledger has worked back from the scope's catalog `now`.
    ///
    /// The past has only the documents that are in the scope now, since one that has gone may have been moved out of it. Of
    /// those it has only the versions that would have been admitted.
    pub(super) fn narrow_past(self, then: &mut Catalog, now: &Catalog, ledger: &LedgerReader) -> Result<()> {
        let rewound = then.clone();
        for path in now.differing(&rewound) {
            let Some(version) = rewound.file(path).and_then(FileRecord::recorded) else { continue };
            let was_admitted = || {
                let content = ledger.content(&rewound, path, version)?;
                let mut metadata = formats::parse(path, &content, version.modified).metadata;
                rewound.complete(path, &mut metadata);
                anyhow::Ok(self.admits(path, &metadata))
            };
            if now.version(path).is_none() || !was_admitted()? {
                then.copy_record(now, path, None);
            }
        }
        then.copy_record(now, &path_of_rules(), None);
        then.drop_decisions_from_outside();
        then.copy_sources(&rewound, |_| false);
        Ok(())
    }
}
