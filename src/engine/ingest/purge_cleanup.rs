//! Removes what is purged from all that the store keeps beside the ledger and the index.
//!
//! The file `daemon.purging` exists from before the ledger changes until all of this is done, so a crash only delays it.

use std::{
    collections::BTreeSet,
    fs::{self, File},
    io,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use anyhow::Result;
use serde_json::Value;

use super::writer_messages::Reply;
use crate::{
    engine::{snapshot::Snapshot, worker::Backoff},
    formats::{self, Reader},
    model::{ContentKind, DocPath, Source},
    privacy,
    store::{ForgetFilter, Layout, Store, replace_file},
};

const FIRST_RETRY: Duration = Duration::from_secs(1);
const LONGEST_RETRY: Duration = Duration::from_secs(60);

/// A purge that is in the ledger, and whose bytes may still be on the disk.
pub(super) struct UnfinishedPurge {
    pub stage: Stage,
    due: Instant,
    backoff: Backoff,
    /// Those who are waiting for it to end or to fail.
    pub replies: Vec<Reply>,
}

/// What is to be done next. The writer takes up other work between one stage and another.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stage {
    Begin,
    Index,
    OtherFiles,
    Ledger,
    Journal,
    Done,
}

impl UnfinishedPurge {
    pub(crate) fn new(stage: Stage, replies: Vec<Reply>) -> Self {
        Self { stage, due: Instant::now(), backoff: Backoff::new(FIRST_RETRY, LONGEST_RETRY), replies }
    }

    pub(crate) fn due(&self) -> Instant {
        self.due
    }

    pub(crate) fn put_off(&mut self) {
        self.due = Instant::now() + self.backoff.next_pause();
    }
}

/// Writes `daemon.purging`, which lists the paths that are to leave the trash.
pub(crate) fn note_unfinished_purge(layout: &Layout, trashed: &BTreeSet<DocPath>) -> Result<()> {
    let mut all = paths_to_leave_trash(layout);
    all.extend(trashed.iter().cloned());
    Ok(replace_file(&layout.unfinished_purge(), &serde_json::to_vec(&all)?)?)
}

fn paths_to_leave_trash(layout: &Layout) -> BTreeSet<DocPath> {
    let bytes = fs::read(layout.unfinished_purge()).unwrap_or_default();
    serde_json::from_slice(&bytes).unwrap_or_default()
}

/// After a crash during a purge, it is not known how far the derived data was cleaned, so all of it goes.
pub(crate) fn drop_derived_after_unfinished_purge(layout: &Layout) -> io::Result<()> {
    if layout.unfinished_purge().exists() {
        fs::remove_dir_all(layout.derived())?;
        fs::create_dir(layout.derived())?;
    }
    Ok(())
}

pub(super) fn clean_files(store: &Store, state: &Snapshot) -> Result<()> {
    let layout = &store.layout;
    let purged = &state.catalog.visibility.purged;
    let unwanted = paths_to_leave_trash(layout);
    for entry in store.trash.entries()? {
        if document_of_trashed(&entry.path).lineage().any(|path| unwanted.contains(&path)) {
            store.trash.remove(entry.id)?;
        }
    }
    // Later files at those paths are other work, so the list must not be used again.
    replace_file(&layout.unfinished_purge(), &[])?;
    clean_trash(store, purged, 0)?;

    // A hook holds this lock while it appends.
    let hooks_lock = File::open(layout.hooks())?;
    hooks_lock.lock()?;
    for source in state.sources().filter(|source| source.root.starts_with(layout.hooks()) || source.url.is_some()) {
        clean_own_copies(source, purged)?;
    }

    store.questions.remove(|_| true);
    store.projects.remove(|name| purged.is_in(name));
    if layout.remotes().exists() {
        fs::remove_dir_all(layout.remotes())?;
    }
    // A backup that was killed leaves its copy of the ledger.
    for entry in fs::read_dir(layout.derived())?.flatten() {
        if entry.file_name().to_string_lossy().starts_with(".tmp") {
            fs::remove_file(entry.path())?;
        }
    }
    if let Ok(log) = File::options().write(true).open(layout.daemon_log()) {
        log.set_len(0)?;
    }
    Ok(())
}

/// Captured hooks and fetched pages are skc's own copies, though they are read as sources are.
fn clean_own_copies(source: &Source, purged: &ForgetFilter) -> Result<()> {
    // The conversations of scoped writers are in folders of their own.
    let entries = ignore::WalkBuilder::new(&source.root).standard_filters(false).hidden(true).build().flatten();
    for entry in entries.filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file())) {
        let path = source.name.root().join(&entry.path().strip_prefix(&source.root)?.to_string_lossy());
        if purged.covers_last_at(&path) {
            fs::remove_file(entry.path())?;
            continue;
        }
        let Some(old) = text_of(entry.path()) else { continue };
        let clean = |text: &str| privacy::mask(&purged.redact(text, &path)).text;
        let new = match source.url {
            Some(_) => clean(&old),
            None => old.lines().filter_map(|line| clean_turn(line, clean)).collect(),
        };
        if new != old {
            replace_file(entry.path(), new.as_bytes())?;
        }
    }
    Ok(())
}

/// Cleans one line of a captured hook. A line that can't be read is dropped.
fn clean_turn(line: &str, clean: impl Fn(&str) -> String) -> Option<String> {
    let mut turn: serde_json::Map<String, Value> = serde_json::from_str(line).ok()?;
    let text = clean(turn.get("text")?.as_str()?);
    turn.insert("text".into(), text.into());
    for key in ["project", "project_folder"] {
        let Some(project) = turn.get(key) else { continue };
        let names = format!("{} {} {}", project.as_str().unwrap_or_default(), project["name"], project["parent"]);
        if clean(&names) != names {
            turn.remove(key);
        }
    }
    Some(serde_json::to_string(&turn).ok()? + "\n")
}

/// Cleans the entries whose id is above `after`. A text file loses the purged words and keeps the rest. A version of a purged
/// document is removed, and so is any other kind of file that has purged words.
pub(super) fn clean_trash(store: &Store, purged: &ForgetFilter, after: i64) -> Result<()> {
    if purged.is_empty() {
        return Ok(());
    }
    for entry in store.trash.entries()?.into_iter().filter(|entry| entry.id > after) {
        let path = document_of_trashed(&entry.path);
        let file = store.trash.file(entry.id);
        let text = text_of(&file).unwrap_or_default();
        let clean = purged.redact(&text, &path);
        let has_purged_words = clean != text;

        let must_go = if is_plain_text(&path) {
            match formats::extract_text(ContentKind::Text, text.as_bytes()) {
                Ok(read) if !read.content.text.trim().is_empty() => purged.knows(&path, &read.content),
                _ => has_purged_words,
            }
        } else {
            has_purged_words || purged.fingerprints.last_at(&path).next().is_some()
        };
        if must_go || purged.is_in_name(&path) {
            store.trash.remove(entry.id)?;
        } else if has_purged_words {
            replace_file(&file, clean.as_bytes())?;
        }
    }
    Ok(())
}

/// An editor's backup of a note, `a.md~`, counts as that note.
fn document_of_trashed(path: &Path) -> DocPath {
    DocPath::new(path.to_string_lossy().trim_end_matches('~'))
}

/// Whether words can be taken out of such a file without damaging it.
pub(crate) fn is_plain_text(file: &DocPath) -> bool {
    matches!(formats::reader_of(file), Some(Reader::Text(_)))
}

/// The user's files in the store that have purged words, whether or not they are compiled.
pub(crate) fn own_files_with(layout: &Layout, purged: &ForgetFilter) -> Vec<PathBuf> {
    if !purged.takes_words_out() {
        return Vec::new();
    }
    let has_purged_words = |text: String| purged.redact(&text, &DocPath::least()) != text;
    [layout.inbox(), layout.scratch(), layout.dot_names()]
        .into_iter()
        .flat_map(|folder| ignore::WalkBuilder::new(folder).standard_filters(false).build())
        .flatten()
        .filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file()))
        .map(ignore::DirEntry::into_path)
        .filter(|file| text_of(file).is_some_and(has_purged_words))
        .collect()
}

/// `None` if the file can't be read, or is too large to be read whole.
fn text_of(file: &Path) -> Option<String> {
    if fs::metadata(file).ok()?.len() > formats::MAX_FILE_BYTES {
        return None;
    }
    let bytes = fs::read(file).ok()?;
    // Even a binary file may have purged words in it.
    let text = formats::decode(&bytes, &mut Vec::new()).unwrap_or_else(|_| String::from_utf8_lossy(&bytes));
    Some(text.into_owned())
}
