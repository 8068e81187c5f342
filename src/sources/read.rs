//! Turns a file on disk into the changes that the ledger should record.
//!
//! A large file is read in steps, so that it takes little memory and holds up no other file.

use std::{
    collections::HashSet,
    fs::{File, Metadata},
    io::{self, Cursor},
    os::unix::fs::{MetadataExt, OpenOptionsExt},
    path::Path,
    time::Instant,
};

use jiff::Timestamp;

use super::{
    app_exports,
    archive::{Archive, is_archived},
    context::ReadContext,
    folder::Folder,
    open, resume_point,
    scan::{ScannedFile, is_absence},
    stamp::stamp,
};
use crate::{
    formats::{
        DocumentStream, FileDocument, Format, SkipReason,
        chats::{Bookmark, Dialect, Log},
    },
    model::{Authorship, DocPath, Source, Stamp, Tombstone},
    store::{Catalog, Cause, Change, FileNote, PreparedText, Provenance},
};

/// A step ends once it has this much text.
const STEP_BYTES: usize = 2 << 20;

/// A file that is being read.
pub(crate) struct FileReader {
    pub path: DocPath,
    pub started: Instant,
    pub stamp: Option<Stamp>,
    provenance: Provenance,
    /// Only a followed log has an archive.
    archive: Option<Archive>,
    documents: Box<dyn DocumentStream>,
    /// It is `None` for a git history, which is not read from a file.
    opened: Option<OpenFile>,
    /// The file's documents so far. It is `None` if reading did not start from the top, and so can't tell which
    /// documents are gone.
    seen: Option<HashSet<DocPath>>,
}

/// The outcome of one step.
#[derive(Default)]
pub(crate) struct Step {
    pub changes: Vec<Change>,
    /// The sentences that were in private spans.
    pub private: Vec<Tombstone>,
    /// The reader for the next step, if there is more to read.
    pub rest: Option<FileReader>,
}

impl Step {
    pub(crate) fn only(change: Change) -> Self {
        Self { changes: vec![change], ..Self::default() }
    }
}

/// Why a step stopped reading.
enum Stop {
    /// The step has enough text, or the next document is not ready.
    Paused,
    EndOfFile,
    Failed(SkipReason),
}

struct OpenFile {
    file: File,
    /// The metadata as it was when the file was opened.
    metadata: Metadata,
}

impl OpenFile {
    fn open(path: &Path) -> io::Result<Self> {
        // The file may have become a link or a pipe since the scan saw it.
        let file = File::options().read(true).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK).open(path)?;
        let metadata = file.metadata()?;
        Ok(Self { file, metadata })
    }
}

impl FileReader {
    /// Takes the first step. The step is empty while git has yet to say who wrote the file.
    ///
    /// Returns `None` if the file has gone. Whether it is deleted or offline is for another scan to say.
    pub(crate) fn start(source: &Source, scanned: &ScannedFile, context: &ReadContext) -> Option<Step> {
        let path = scanned.path.clone();
        if let Some(reason) = scanned.refusal {
            return Some(Step::only(skipped(path, scanned.stamp, reason.into(), context.catalog)));
        }
        let Some(folder) = context.folder_of(source, &path) else { return Some(Step::default()) };
        if path.is_history() {
            return Some(Self::start_history(path, scanned.stamp, &folder, context));
        }
        Self::start_file(source, path, &folder, context)
    }

    fn start_file(source: &Source, path: DocPath, folder: &Folder, context: &ReadContext) -> Option<Step> {
        let on_disk = source.on_disk(&path);
        let opened = match OpenFile::open(&on_disk) {
            Ok(opened) => opened,
            Err(error) if is_absence(&error) => return None,
            Err(error) => return Some(refused(path, None, &error.into(), context)),
        };
        let OpenFile { file, metadata } = &opened;
        let stamp = context.converters.stamp(&path, stamp(metadata));
        let resume_point = context.catalog.file(&path).and_then(|known| known.resume_point.as_deref());
        let bookmark = resume_point.and_then(|encoded| resume_point::valid_bookmark(encoded, file, metadata));
        let seen = bookmark.is_none().then(HashSet::new);
        let documents = file.try_clone().map_err(SkipReason::from).and_then(|file| {
            if let Some(converter) = context.converters.of(&path) {
                return open::converted(converter, &path.extension(), file, metadata.len());
            }
            let format = Format::of(&path)?;
            format.check_size(metadata.len())?;
            if let Some(export) = app_exports::open(&path, &on_disk, &file, metadata.len())? {
                return Ok(Box::new(export) as Box<dyn DocumentStream>);
            }
            open::documents(format, file, metadata.len(), bookmark, context.project_of())
        });
        let documents = match documents {
            Ok(documents) => documents,
            Err(reason) => return Some(refused(path, stamp, &reason, context)),
        };
        let mtime = Timestamp::new(metadata.mtime(), metadata.mtime_nsec() as i32).unwrap_or_default();
        let reader = Self {
            archive: context.catalog.is_followed_log(&path).then(Archive::default),
            path,
            started: Instant::now(),
            stamp,
            provenance: folder.provenance(&on_disk, mtime),
            documents,
            opened: Some(opened),
            seen,
        };
        Some(reader.step(context))
    }

    /// Reads the commits of the repository at `folder` as a log.
    fn start_history(path: DocPath, stamp: Option<Stamp>, folder: &Folder, context: &ReadContext) -> Step {
        let commits = match folder.commits() {
            Ok(commits) => Cursor::new(commits.to_owned()),
            Err(failure) => return refused(path, None, &io::Error::other(failure).into(), context),
        };
        let reader = Self {
            path,
            started: Instant::now(),
            stamp,
            provenance: Provenance { authorship: Authorship::Others, ..Provenance::default() },
            archive: None,
            documents: Box::new(Log::new(Box::new(commits), Dialect::Commits, Bookmark::default(), Box::new(|_| None))),
            opened: None,
            seen: Some(HashSet::new()),
        };
        reader.step(context)
    }

    /// Whether another step would only wait for a child process.
    pub(crate) fn awaits_child(&mut self) -> bool {
        self.documents.awaits_child()
    }

    pub(crate) fn step(mut self, context: &ReadContext) -> Step {
        let mut changes = Vec::new();
        let stop = self.read_documents(&mut changes, context);

        let mut warnings = self.documents.warnings();
        let has_no_documents = self.seen.as_ref().is_some_and(HashSet::is_empty);
        match &stop {
            Stop::Paused if changes.is_empty() => return Step { rest: Some(self), ..Step::default() },
            Stop::EndOfFile if has_no_documents => return refused(self.path, self.stamp, &SkipReason::NoText, context),
            Stop::Failed(reason) if has_no_documents => return refused(self.path, self.stamp, reason, context),
            // What lies beyond the fault may still be there, so no document is retired.
            Stop::Failed(reason) => warnings.push(format!("{reason}; what came before that is compiled")),
            Stop::EndOfFile => changes.extend(self.retire_unseen(context)),
            Stop::Paused => {}
        }
        let private = self.documents.take_private();
        if let Some(archive) = &mut self.archive {
            changes.extend(archive.take_changes(&self.path, &private, context));
        }

        let file_note = self.file_note(&stop, &warnings);
        match &mut changes[..] {
            // A file that is a single document needs no separate change for its note.
            [Change::Put { path, note, .. }] if *path == self.path => *note = file_note,
            _ => changes.push(Change::Note(self.path.clone(), file_note)),
        }
        let rest = matches!(stop, Stop::Paused).then_some(self);
        Step { changes, private, rest }
    }

    /// Adds a change for each document that fits in this step.
    fn read_documents(&mut self, changes: &mut Vec<Change>, context: &ReadContext) -> Stop {
        let mut bytes = 0;
        while bytes < STEP_BYTES && self.documents.is_ready() {
            let FileDocument { member, content } = match self.documents.next() {
                Ok(Some(document)) => document,
                Ok(None) => return Stop::EndOfFile,
                Err(reason) => return Stop::Failed(reason),
            };
            let path = match member {
                Some(member) => self.path.members().join(&member),
                None => self.path.clone(),
            };
            if let Some(seen) = &mut self.seen {
                seen.insert(path.clone());
            }
            if let Some(archive) = &mut self.archive {
                archive.compare(&path, Some(&content), context);
            }
            bytes += content.text.len();
            let text = PreparedText::new(content);
            changes.push(Change::Put { path, text, provenance: self.provenance, note: FileNote::default() });
        }
        Stop::Paused
    }

    /// Retires the documents that the file no longer holds. It is called once the end of the file is reached.
    fn retire_unseen(&mut self, context: &ReadContext) -> Vec<Change> {
        let Some(seen) = &self.seen else { return Vec::new() };
        let catalog = context.catalog;
        // A followed export is an archive: a newer one may lack a conversation that its service has dropped.
        let is_export = matches!(self.path.extension().as_str(), "json" | "zip")
            && catalog.sources.contains_key(self.path.source());
        let mut changes = Vec::new();
        for known in catalog.documents_of(&self.path) {
            let is_conversation = catalog.version(known).is_some_and(|version| version.kind.has_turns());
            let is_kept =
                (is_export && known.is_member() && is_conversation) || (self.archive.is_some() && is_archived(known));
            if is_kept || seen.contains(known) {
                continue;
            }
            if let Some(archive) = &mut self.archive {
                archive.compare(known, None, context);
            }
            changes.push(Change::Retire(known.clone()));
        }
        changes
    }

    fn file_note(&self, stop: &Stop, warnings: &[String]) -> FileNote {
        let stamp = match stop {
            // Without a stamp, the next scan has the file read again.
            Stop::Paused | Stop::Failed(SkipReason::Unreadable(_)) => None,
            Stop::EndOfFile | Stop::Failed(_) => self.stamp,
        };
        let warning = (!warnings.is_empty()).then(|| warnings.join("; "));
        FileNote { stamp, warning, resume_point: self.resume_point() }
    }

    fn resume_point(&self) -> Option<Box<str>> {
        let bookmark = self.documents.bookmark()?;
        let OpenFile { file, metadata } = self.opened.as_ref()?;
        resume_point::encode(bookmark, file, metadata)
    }
}

/// The only step for a file that yields no document.
fn refused(path: DocPath, stamp: Option<Stamp>, refusal: &SkipReason, context: &ReadContext) -> Step {
    let catalog = context.catalog;
    let reason = refusal.to_string();
    Step::only(match refusal {
        SkipReason::Unreadable(_) => Change::Unreadable { path, reason },
        SkipReason::Private => Change::Skip { path, stamp, cause: Cause::Private, reason },
        SkipReason::Empty if has_turns(&path, catalog) => Change::Note(path, FileNote { stamp, ..FileNote::default() }),
        _ => skipped(path, stamp, reason, catalog),
    })
}

/// A file that can't be compiled as it is now leaves memory, unless it is a followed log, which keeps its turns.
pub(crate) fn skipped(path: DocPath, stamp: Option<Stamp>, reason: String, catalog: &Catalog) -> Change {
    if !has_turns(&path, catalog) {
        return Change::Skip { path, stamp, cause: Cause::Skipped, reason };
    }
    let warning = Some(format!("{reason}; its earlier turns are kept"));
    Change::Note(path, FileNote { stamp, warning, resume_point: None })
}

/// Whether `file` is a followed log that has turns on record.
fn has_turns(file: &DocPath, catalog: &Catalog) -> bool {
    catalog.is_followed_log(file) && catalog.documents_of(file).next().is_some()
}
