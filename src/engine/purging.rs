//! Removes what is purged from all that the store keeps beside the ledger and the index.
//!
//! A mark is on the disk from before the ledger changes until all of this is done, so a crash only delays it.

use std::{
    collections::BTreeSet,
    fs, io,
    path::{Path, PathBuf},
};

use anyhow::Result;

use super::Shared;
use crate::{
    formats::{self, Format},
    model::{ContentKind, DocPath, Hash},
    privacy,
    store::{Catalog, Change, Forgotten, Layout, replace_file},
};

pub(super) struct Purge {
    pub changes: Vec<Change>,
    pub remask: bool,
}

/// After a crash, it is not known how far the derived data was scrubbed, so all of it goes.
pub(super) fn drop_derived_if_unfinished(layout: &Layout) -> io::Result<()> {
    if layout.purge_mark().exists() {
        fs::remove_dir_all(layout.derived())?;
        fs::create_dir(layout.derived())?;
    }
    Ok(())
}

/// `affected` are the documents whose recorded text had any of it.
pub(super) fn scrub_files(shared: &Shared, catalog: &Catalog, affected: &BTreeSet<DocPath>) -> Result<()> {
    let (layout, purged) = (&shared.layout, &catalog.discretion.purged);
    scrub_trash(shared, purged, affected, 0)?;
    // A hook holds this lock while it appends.
    let hooks = fs::File::open(layout.hooks())?;
    hooks.lock()?;

    // These two folders are skc's own copies, though they are read as sources are.
    for source in
        shared.snapshot().sources().filter(|source| source.root.starts_with(layout.hooks()) || source.url.is_some())
    {
        for entry in fs::read_dir(&source.root)
            .into_iter()
            .flatten()
            .flatten()
            .filter(|entry| !entry.file_name().to_string_lossy().starts_with('.'))
        {
            let path = source.name.root().join(&entry.file_name().to_string_lossy());
            if purged.covers_path(&path) {
                fs::remove_file(entry.path())?;
                continue;
            }
            let clean = |text: &str| privacy::mask(&purged.phrases.redact(text, path.name_hash())).text;
            let Some(old) = text_of(&entry.path()) else { continue };
            let new = if source.url.is_some() {
                clean(&old)
            } else {
                old.lines().filter_map(|line| clean_turn(line, clean)).collect()
            };
            if new != old {
                replace_file(&entry.path(), new.as_bytes())?;
            }
        }
    }

    shared.questions.clear();
    let mut cache = shared.lanes.cache.lock();
    *cache = None;
    [layout.build_cache(), layout.remotes()].iter().try_for_each(|folder| remove(folder))?;
    // A backup that was killed leaves its copy of the ledger.
    fs::read_dir(layout.derived())?
        .flatten()
        .filter(|entry| entry.file_name().to_string_lossy().starts_with(".tmp"))
        .try_for_each(|entry| fs::remove_file(entry.path()))?;
    if let Ok(log) = fs::File::options().write(true).open(layout.daemon_log()) {
        log.set_len(0)?;
    }
    Ok(())
}

/// Of the entries after `since`, a text loses the purged words and keeps the rest. A purged document goes, and so does a
/// file of an `affected` one that can't be searched.
pub(super) fn scrub_trash(shared: &Shared, purged: &Forgotten, affected: &BTreeSet<DocPath>, since: i64) -> Result<()> {
    for entry in shared.trash.entries()?.into_iter().filter(|entry| entry.id > since) {
        // An editor's backup of a note is that note.
        let (path, file) =
            (DocPath::new(entry.path.to_string_lossy().trim_end_matches('~')), shared.trash.file(entry.id));
        let is_plain = matches!(formats::recognise(&path, entry.bytes), Ok(Format::Text(_) | Format::Table));
        let text = text_of(&file).unwrap_or_default();
        let recorded = formats::extract_text(ContentKind::Text, text.as_bytes())
            .map_or(Hash::of(""), |read| Hash::of(read.content.text));
        let clean = purged.phrases.redact(&text, path.name_hash());
        if purged.covers(&path, recorded)
            || (!is_plain && (clean != text || affected.iter().any(|own| own.file() == path)))
        {
            shared.trash.remove(entry.id)?;
        } else if clean != text {
            replace_file(&file, clean.as_bytes())?;
        }
    }
    Ok(())
}

/// The user's files in the store that have purged words, whether or not they are compiled.
pub(super) fn own_files_with(layout: &Layout, purged: &Forgotten) -> Vec<PathBuf> {
    let folders =
        [layout.inbox(), layout.scratch(), layout.dot_names()].into_iter().filter(|_| !purged.phrases.is_empty());
    let files = folders.flat_map(|folder| ignore::WalkBuilder::new(folder).standard_filters(false).build()).flatten();
    let has_it = |file: &PathBuf| text_of(file).is_some_and(|text| purged.phrases.redact(&text, Hash::of("")) != text);
    files
        .filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file()))
        .map(ignore::DirEntry::into_path)
        .filter(has_it)
        .collect()
}

fn text_of(file: &Path) -> Option<String> {
    let bytes = fs::metadata(file)
        .ok()
        .filter(|found| found.len() <= formats::MAX_FILE_BYTES)
        .and_then(|_| fs::read(file).ok())?;
    Some(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

fn clean_turn(line: &str, clean: impl Fn(&str) -> String) -> Option<String> {
    let mut turn: serde_json::Map<String, serde_json::Value> = serde_json::from_str(line).ok()?;
    turn.insert("text".into(), clean(turn.get("text")?.as_str()?).into());
    Some(serde_json::to_string(&turn).ok()? + "\n")
}

fn remove(folder: &Path) -> io::Result<()> {
    if folder.exists() { fs::remove_dir_all(folder) } else { Ok(()) }
}
