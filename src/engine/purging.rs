//! Removes what is purged from all that the store keeps beside the ledger and the index.
//!
//! A mark is on the disk from before the ledger changes until all of this is done, so a crash only delays it.

use std::{
    collections::BTreeSet,
    fs, io,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use anyhow::Result;

use super::Shared;
use crate::{
    formats::{self, Format},
    model::{ContentKind, DocPath, Source},
    privacy,
    store::{Catalog, Change, Cleaning, Forgotten, Layout, replace_file},
};

const FIRST_RETRY: Duration = Duration::from_secs(1);
const LONGEST_RETRY: Duration = Duration::from_secs(60);

pub(super) struct Purge {
    pub changes: Vec<Change>,
    pub cleaning: Cleaning,
    /// The files and folders of which the trash is to keep no version.
    pub trashed: BTreeSet<DocPath>,
}

/// A purge that is in the ledger, and whose bytes may still be on the disk.
pub(super) struct Unfinished {
    /// Only the ledger's journal is left to empty, which costs little to try.
    pub is_compacted: bool,
    pub due: Instant,
    pause: Duration,
}

impl Unfinished {
    pub fn new() -> Self {
        Self { is_compacted: false, due: Instant::now(), pause: FIRST_RETRY }
    }

    pub fn back_off(&mut self) {
        self.due = Instant::now() + self.pause;
        self.pause = LONGEST_RETRY.min(2 * self.pause);
    }
}

/// Sets the mark, which lists what is to leave the trash.
pub(super) fn begin(layout: &Layout, trashed: &BTreeSet<DocPath>) -> Result<()> {
    let all: BTreeSet<DocPath> = marked_for_trash(layout).union(trashed).cloned().collect();
    Ok(replace_file(&layout.purge_mark(), &serde_json::to_vec(&all)?)?)
}

fn marked_for_trash(layout: &Layout) -> BTreeSet<DocPath> {
    fs::read(layout.purge_mark()).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default()
}

/// After a crash, it is not known how far the derived data was scrubbed, so all of it goes.
pub(super) fn drop_derived_if_unfinished(layout: &Layout) -> io::Result<()> {
    if layout.purge_mark().exists() {
        fs::remove_dir_all(layout.derived())?;
        fs::create_dir(layout.derived())?;
    }
    Ok(())
}

pub(super) fn scrub_files(shared: &Shared, catalog: &Catalog) -> Result<()> {
    let (layout, purged) = (&shared.layout, &catalog.discretion.purged);
    let trashed = marked_for_trash(layout);
    for entry in shared.trash.entries()? {
        if trashed_as(&entry.path).lineage().any(|path| trashed.contains(&path)) {
            shared.trash.remove(entry.id)?;
        }
    }
    // Later files at those paths are other work.
    replace_file(&layout.purge_mark(), &[])?;
    scrub_trash(shared, purged, 0)?;

    // A hook holds this lock while it appends.
    let hooks = fs::File::open(layout.hooks())?;
    hooks.lock()?;
    for source in
        shared.snapshot().sources().filter(|source| source.root.starts_with(layout.hooks()) || source.url.is_some())
    {
        scrub_own_copies(source, purged)?;
    }
    shared.questions.remove(|_| true);
    shared.projects.remove(|name| purged.is_in(name));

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

/// Captured hooks and fetched pages are skc's own copies, though they are read as sources are.
fn scrub_own_copies(source: &Source, purged: &Forgotten) -> Result<()> {
    let entries = fs::read_dir(&source.root).into_iter().flatten().flatten();
    for entry in entries.filter(|entry| !entry.file_name().to_string_lossy().starts_with('.')) {
        let path = source.name.root().join(&entry.file_name().to_string_lossy());
        if purged.covers_last_at(&path) {
            fs::remove_file(entry.path())?;
            continue;
        }
        let clean = |text: &str| privacy::mask(&purged.redact(text, &path)).text;
        let Some(old) = text_of(&entry.path()) else { continue };
        let new = match source.url {
            Some(_) => clean(&old),
            None => old.lines().filter_map(|line| clean_turn(line, clean)).collect(),
        };
        if new != old {
            replace_file(&entry.path(), new.as_bytes())?;
        }
    }
    Ok(())
}

/// Of the entries after `since`, a text loses the purged words and keeps the rest. A text of a purged document goes, and so
/// does any other file that has purged words or was a purged document.
pub(super) fn scrub_trash(shared: &Shared, purged: &Forgotten, since: i64) -> Result<()> {
    if purged.is_empty() {
        return Ok(());
    }
    for entry in shared.trash.entries()?.into_iter().filter(|entry| entry.id > since) {
        let (path, file) = (trashed_as(&entry.path), shared.trash.file(entry.id));
        let text = text_of(&file).unwrap_or_default();
        let clean = purged.redact(&text, &path);
        let recorded = formats::extract_text(ContentKind::Text, text.as_bytes())
            .ok()
            .filter(|read| !read.content.text.trim().is_empty());
        let is_purged = match recorded.filter(|_| is_plain(&path)) {
            Some(recorded) => purged.knows(&path, &recorded.content),
            None => clean != text || (!is_plain(&path) && purged.fingerprints.last_at(&path).next().is_some()),
        };
        if is_purged || purged.is_in_name(&path) {
            shared.trash.remove(entry.id)?;
        } else if clean != text {
            replace_file(&file, clean.as_bytes())?;
        }
    }
    Ok(())
}

/// An editor's backup of a note is that note.
fn trashed_as(path: &Path) -> DocPath {
    DocPath::new(path.to_string_lossy().trim_end_matches('~'))
}

/// Whether words can be taken out of such a file without damaging it.
pub(super) fn is_plain(file: &DocPath) -> bool {
    matches!(formats::recognise(file, 1), Ok(Format::Text(_) | Format::Table))
}

/// The user's files in the store that have purged words, whether or not they are compiled.
pub(super) fn own_files_with(layout: &Layout, purged: &Forgotten) -> Vec<PathBuf> {
    let folders =
        [layout.inbox(), layout.scratch(), layout.dot_names()].into_iter().filter(|_| purged.takes_words_out());
    let files = folders.flat_map(|folder| ignore::WalkBuilder::new(folder).standard_filters(false).build()).flatten();
    let has_it = |file: &PathBuf| text_of(file).is_some_and(|text| purged.redact(&text, &DocPath::least()) != text);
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
    for key in ["project", "project_folder"] {
        let names = turn
            .get(key)
            .map(|value| format!("{} {} {}", value.as_str().unwrap_or_default(), value["name"], value["parent"]));
        if names.is_some_and(|names| clean(&names) != names) {
            turn.remove(key);
        }
    }
    Some(serde_json::to_string(&turn).ok()? + "\n")
}

fn remove(folder: &Path) -> io::Result<()> {
    if folder.exists() { fs::remove_dir_all(folder) } else { Ok(()) }
}
