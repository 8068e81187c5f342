//! Finds the text that was on record before the user marked it as private, so that it can leave history too.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet, HashSet},
};

use anyhow::Result;

use super::read_files::FileOutcome;
use crate::{
    engine::{
        document_digests::Digests,
        forgetting::{Fingerprinter, traces_to_sync},
        snapshot::Snapshot,
    },
    formats,
    model::{
        Authorship, Content, DocPath, EventId, FileState, ForgetId, Reach, Tombstone, Traces, UserDecision, Version,
    },
    privacy::{self, Tombstones},
    store::{Catalog, Cause, Change, MadePrivate, Store},
};

/// A new file is compared with at most so many deleted ones, in case it is one of them under a new name.
const MOST_RENAMES: usize = 64;
/// A document's latest texts are enough to tell that a span has just been made private.
const RECENT_VERSIONS: usize = 4;

/// What each path must lose of its history, because of the files that were just read. `state` is from before they were.
pub(super) fn find(store: &Store, state: &Snapshot, files: &[FileOutcome]) -> Result<BTreeMap<DocPath, MadePrivate>> {
    let mut found = BTreeMap::new();
    let mut deleted = Vec::new();
    for change in files.iter().flat_map(|file| &file.changes) {
        match change {
            Change::Delete(path, _) => deleted.push(path),
            Change::Skip { path, cause: Cause::Private, .. } if !store.ledger.versions_of(path)?.is_empty() => {
                found.insert(path.clone(), MadePrivate::Whole);
            }
            _ => {}
        }
    }
    deleted.truncate(MOST_RENAMES);
    for file in files.iter().filter(|file| !file.private.is_empty()) {
        found.extend(find_in_file(store, &state.catalog, file, &deleted)?);
    }
    if found.is_empty() {
        return Ok(found);
    }

    let versions = store.ledger.history()?.versions;
    let fingerprinter = Fingerprinter::new(&store.ledger, state, &versions);
    let mut former = Vec::new();
    for (path, private) in &found {
        former.extend(fingerprinter.former_paths(path).into_iter().map(|path| (path.clone(), private.clone())));
    }
    found.extend(former);
    Ok(found)
}

/// The paths whose history has sentences that are now in private spans of `file`.
fn find_in_file(
    store: &Store,
    catalog: &Catalog,
    file: &FileOutcome,
    deleted: &[&DocPath],
) -> Result<Vec<(DocPath, MadePrivate)>> {
    let mut own_paths = Vec::new();
    let mut private = file.private.clone();
    for change in &file.changes {
        let Change::Put { path, text, .. } = change else { continue };
        own_paths.push(path);
        // Words that also stand outside the private spans are not private.
        let still_there: HashSet<Tombstone> = found_in(&file.private, &text.content).into_iter().collect();
        private.retain(|sentence| !still_there.contains(sentence));
    }
    // A new file may be one that was renamed and edited at once.
    let is_new = own_paths.iter().any(|path| catalog.file(&path.file()).is_none());
    let renamed = if is_new { deleted } else { &[] };

    let mut affected = BTreeSet::new();
    for &path in own_paths.iter().chain(renamed) {
        if has_had(store, catalog, path, &private)? {
            affected.insert(path);
        }
    }
    if !affected.is_empty() {
        affected.extend(own_paths);
    }
    Ok(affected.into_iter().map(|path| (path.clone(), MadePrivate::Sentences(private.clone()))).collect())
}

/// Whether a recent text of a document had any of `sentences`. All its texts are looked at if the last has a warning, as it
/// does for a tag that was not closed yet, or if it is of format 1, which did not clean history.
fn has_had(store: &Store, catalog: &Catalog, path: &DocPath, sentences: &[Tombstone]) -> Result<bool> {
    let mut versions = store.ledger.versions_of(path)?;
    if let Some(FileState::Compiled { version, warning: None }) = catalog.file(path).map(|record| &record.state)
        && version.authorship != Authorship::Unrecorded
    {
        versions.sort_by_key(|version| Reverse(version.event));
        versions.truncate(RECENT_VERSIONS);
        versions.push(*version);
    }
    let has_any = |version: &Version| {
        store.ledger.unfiltered_content(version).is_ok_and(|old| !found_in(sentences, &old).is_empty())
    };
    Ok(versions.iter().any(has_any))
}

fn found_in(sentences: &[Tombstone], content: &Content) -> Vec<Tombstone> {
    let sentences = Tombstones::of(sentences);
    formats::texts(content).iter().flat_map(|text| sentences.found_in(text)).collect()
}

/// The forget that takes what is now private out of the history of other devices. `None` if they were sent none of it.
pub(super) fn forget_for_other_devices(
    store: &Store,
    digests: &Digests,
    catalog: &Catalog,
    found: &BTreeMap<DocPath, MadePrivate>,
) -> Result<Option<Change>> {
    let mut phrases = Vec::new();
    for (path, private) in found.iter().filter(|(path, _)| catalog.visibility.ever_shared.contains_key(path.source())) {
        let reach = Reach::WordsIn(traces_to_sync::sent_path(catalog, path).home_elsewhere());
        for version in store.ledger.versions_of(path)? {
            let sent = traces_to_sync::sent_text(&store.ledger, digests, catalog, path, &version)?.unwrap_or_default();
            let sentences = match private {
                MadePrivate::Whole => privacy::sentence_tombstones(&sent, Reach::Words),
                MadePrivate::Sentences(sentences) => Tombstones::of(sentences).found_in(&sent),
            };
            phrases.extend(sentences.into_iter().map(|sentence| Tombstone { reach, ..sentence }));
        }
    }
    if phrases.is_empty() {
        return Ok(None);
    }
    phrases.sort_by_key(|phrase| phrase.hash);
    phrases.dedup();
    let shared = Traces { phrases, is_purge: true, ..Traces::default() };
    let forget = UserDecision::Forget {
        id: ForgetId::of(&shared, EventId::default().next()),
        label: Some("on other devices, some text that was made private".into()),
        traces: Traces::default(),
        shared,
        purged: false,
    };
    Ok(Some(Change::Decide(vec![forget])))
}
