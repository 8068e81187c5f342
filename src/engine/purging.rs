//! Removes what is purged from all that the store keeps beside the ledger and the index.
//!
//! A mark is on the disk from before the ledger changes until all of this is done, so a crash only delays it.

use std::{collections::BTreeSet, fs, io, path::Path};

use anyhow::Result;

use super::Shared;
use crate::{
    formats,
    model::{ContentKind, DocPath, Hash},
    privacy,
    store::{Catalog, Change, Layout, replace_file},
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
    let files: BTreeSet<DocPath> = affected.iter().map(DocPath::file).collect();
    shared.trash.purge(|name, file| {
        // An editor's backup of a note is that note.
        let path = DocPath::new(name.to_string_lossy().trim_end_matches('~'));
        let text = fs::metadata(file)
            .ok()
            .filter(|found| found.len() <= formats::MAX_FILE_BYTES)
            .and_then(|_| fs::read(file).ok())
            .unwrap_or_default();
        let recorded = formats::extract_text(ContentKind::Text, &text).map(|read| Hash::of(read.content.text));
        let text = formats::decode(&text, &mut Vec::new()).unwrap_or_default();
        files.contains(&path)
            || purged.covers(&path, recorded.unwrap_or(Hash::of("")))
            || purged.phrases.redact(&text, path.name_hash()) != text
    })?;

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
            let old = fs::read_to_string(entry.path())?;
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
    if let Ok(log) = fs::File::options().write(true).open(layout.daemon_log()) {
        log.set_len(0)?;
    }
    Ok(())
}

fn clean_turn(line: &str, clean: impl Fn(&str) -> String) -> Option<String> {
    let mut turn: serde_json::Map<String, serde_json::Value> = serde_json::from_str(line).ok()?;
    turn.insert("text".into(), clean(turn.get("text")?.as_str()?).into());
    Some(serde_json::to_string(&turn).ok()? + "\n")
}

fn remove(folder: &Path) -> io::Result<()> {
    if folder.exists() { fs::remove_dir_all(folder) } else { Ok(()) }
}
