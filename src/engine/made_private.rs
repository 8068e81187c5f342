//! Finds the text that was on record before the user marked it as private, so that it can leave history too.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, HashSet},
};

use anyhow::Result;

use super::{Shared, compile::Compiled, fingerprinting::Fingerprinter, travelling};
use crate::{
    formats,
    model::{Authorship, Content, Decision, DocPath, EventId, FileState, ForgetId, Reach, Tombstone, Traces, Version},
    privacy::{self, Tombstones},
    store::{Catalog, Cause, Change, MadePrivate},
};

/// What each path must lose of its history, because of the files that were just read. `catalog` is from before that.
pub(super) fn find(shared: &Shared, catalog: &Catalog, files: &[Compiled]) -> Result<BTreeMap<DocPath, MadePrivate>> {
    let changes = || files.iter().flat_map(|file| &file.changes);
    let deleted: Vec<&DocPath> =
        changes().filter_map(|change| if let Change::Delete(path, _) = change { Some(path) } else { None }).collect();

    let mut found = BTreeMap::new();
    for change in changes() {
        if let Change::Skip { path, cause: Cause::Private, .. } = change
            && !shared.ledger.versions_of(path)?.is_empty()
        {
            found.insert(path.clone(), MadePrivate::Whole);
        }
    }
    for file in files.iter().filter(|file| !file.private.is_empty()) {
        let texts: Vec<(&DocPath, &Content)> = file
            .changes
            .iter()
            .filter_map(
                |change| if let Change::Put { path, text, .. } = change { Some((path, &text.content)) } else { None },
            )
            .collect();
        // Words that also stand outside the private spans are not private.
        let still_there: HashSet<Tombstone> =
            texts.iter().flat_map(|(_, content)| found_in(&file.private, content)).collect();
        let private: Vec<Tombstone> =
            file.private.iter().filter(|sentence| !still_there.contains(sentence)).copied().collect();

        // A new file may be one that was renamed and edited at once.
        let is_new = |path: &DocPath| catalog.file(&path.file()).is_none();
        let renamed = deleted.iter().copied().filter(|_| texts.iter().any(|(path, _)| is_new(path))).take(64);
        let own = texts.iter().map(|(path, _)| *path);
        for path in own.clone().chain(renamed) {
            if has_had(shared, catalog, path, &private)? {
                found.extend(
                    own.clone().chain([path]).map(|path| (path.clone(), MadePrivate::Sentences(private.clone()))),
                );
            }
        }
    }
    if found.is_empty() {
        return Ok(found);
    }

    let versions = shared.ledger.all_versions()?;
    let fingerprinter = Fingerprinter::new(shared, catalog, &versions);
    let former = found.iter().flat_map(|(path, private)| {
        fingerprinter.former_paths(path).into_iter().map(|path| (path.clone(), private.clone()))
    });
    let former: Vec<_> = former.collect();
    found.extend(former);
    Ok(found)
}

/// Whether a recent text of a document had any of `sentences`. All its texts are looked at if the last has a warning, as
/// for a tag that was not closed yet, or if it is of format 1, which did not clean history.
fn has_had(shared: &Shared, catalog: &Catalog, path: &DocPath, sentences: &[Tombstone]) -> Result<bool> {
    const RECENT: usize = 4;
    let mut versions = shared.ledger.versions_of(path)?;
    if let Some(FileState::Compiled { version, warning: None }) = catalog.file(path).map(|record| &record.state)
        && version.authorship != Authorship::Unrecorded
    {
        versions.sort_by_key(|version| Reverse(version.event));
        versions.truncate(RECENT);
        versions.push(*version);
    }
    let has_any =
        |version: &Version| shared.ledger.whole(version).is_ok_and(|old| !found_in(sentences, &old).is_empty());
    Ok(versions.iter().any(has_any))
}

fn found_in(sentences: &[Tombstone], content: &Content) -> Vec<Tombstone> {
    let all = Tombstones::of(sentences);
    formats::texts(content).iter().flat_map(|text| all.found_in(text)).collect()
}

/// The forget that takes what is now private out of the history of other devices, if they were sent any of it.
pub(super) fn for_other_devices(
    shared: &Shared,
    catalog: &Catalog,
    found: &BTreeMap<DocPath, MadePrivate>,
) -> Result<Option<Change>> {
    let mut phrases = Vec::new();
    for (path, private) in found.iter().filter(|(path, _)| catalog.discretion.ever_shared.contains_key(path.source())) {
        let reach = Reach::WordsIn(travelling::sent_path(catalog, path).home_elsewhere());
        for version in shared.ledger.versions_of(path)? {
            let sent = travelling::sent_text(shared, catalog, path, &version)?.unwrap_or_default();
            let sentences = match private {
                MadePrivate::Whole => privacy::sentence_tombstones(&sent, Reach::Words),
                MadePrivate::Sentences(sentences) => Tombstones::of(sentences).found_in(&sent),
            };
            phrases.extend(sentences.into_iter().map(|sentence| Tombstone { reach, ..sentence }));
        }
    }
    phrases.sort_by_key(|phrase| phrase.hash);
    phrases.dedup();
    let shared = Traces { phrases, is_purge: true, ..Traces::default() };
    Ok((!shared.is_empty()).then(|| {
        let id = ForgetId::of(&shared, EventId::default().next());
        let label = Some("on other devices, some text that was made private".into());
        Change::Decide(vec![Decision::Forget { id, label, traces: Traces::default(), shared, purged: false }])
    }))
}
