//! From a file on disk to the changes that the ledger should record.
//!
//! A large file is read in steps, so that it takes little memory and holds up no other.

use std::{
    collections::HashSet,
    fs::{File, Metadata},
    io::{self, Cursor, Read},
    os::unix::fs::{MetadataExt, OpenOptionsExt},
    sync::LazyLock,
    time::Instant,
};

use anyhow::Result;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{
    ReadContext, ScannedFile,
    archive::{Archive, is_archived},
    open::{self, Stretch},
    scan::is_absence,
};
use crate::{
    code_version,
    formats::{
        DocumentStream, FileDocument, Format, SkipReason,
        chats::{Bookmark, Dialect, Log},
    },
    model::{Authorship, DocPath, Hash, Source, Stamp, Tombstone},
    store::{Catalog, Cause, Change, FileNote, PreparedText, Provenance},
};

/// A step ends once it has this much text.
const STEP_BYTES: usize = 2 << 20;
/// So much of a log, at its start and before its bookmark, shows that it is still the same log.
const WITNESS_BYTES: u64 = 4096;

/// `None` for a file changed so recently that another change could leave the same times.
pub(crate) fn stamp(metadata: &Metadata) -> Option<Stamp> {
    let tick_millis = if metadata.ctime_nsec() == 0 { 2000 } else { 20 };
    let age_millis = Timestamp::now().as_millisecond() - (metadata.ctime() * 1000 + metadata.ctime_nsec() / 1_000_000);
    // A release that reads files differently must read them all again.
    let parts = [
        reader_version(),
        metadata.size().cast_signed(),
        metadata.ino().cast_signed(),
        metadata.mtime(),
        metadata.mtime_nsec(),
        metadata.ctime(),
        metadata.ctime_nsec(),
    ];
    (age_millis.abs() > tick_millis).then(|| Stamp(Hash::of(parts.map(i64::to_le_bytes).as_flattened())))
}

/// Changes with the code of the formats and of the masking rules.
fn reader_version() -> i64 {
    static VERSION: LazyLock<u32> = LazyLock::new(|| Hash::of(code_version::READING).as_number());
    i64::from(*VERSION)
}

pub(crate) struct FileReader {
    pub path: DocPath,
    pub started: Instant,
    stamp: Option<Stamp>,
    provenance: Provenance,
    /// Set for a followed log.
    archive: Option<Archive>,
    pieces: Box<dyn DocumentStream>,
    file: Option<(File, Metadata)>,
    /// Its documents so far. `None` where it did not start from the top, and so can't tell which are gone.
    seen: Option<HashSet<DocPath>>,
}

/// How far a log was read, as the ledger keeps it.
#[derive(Serialize, Deserialize)]
struct ResumePoint {
    bookmark: Bookmark,
    witness: Hash,
    size: u64,
    mtime: (i64, i64),
}

/// What came of a step.
#[derive(Default)]
pub(crate) struct Step {
    pub changes: Vec<Change>,
    /// The sentences that were in private spans.
    pub private: Vec<Tombstone>,
    /// Set where there is more to read.
    pub rest: Option<FileReader>,
}

impl Step {
    pub(crate) fn only(change: Change) -> Self {
        Self { changes: vec![change], ..Self::default() }
    }
}

impl FileReader {
    /// The first step. `None` if the file has gone: whether it is deleted or offline is for another scan to say. The step
    /// is empty while git has yet to say who wrote the file.
    pub(crate) fn start(source: &Source, scanned: &ScannedFile, context: &ReadContext) -> Option<Step> {
        let path = scanned.path.clone();
        if let Some(reason) = scanned.refusal {
            return Some(Step::only(skipped(path, scanned.stamp, reason.into(), context.catalog)));
        }
        let Some(folder) = context.folder_of(source, &path) else { return Some(Step::default()) };
        if path.is_history() {
            let commits = folder.repository.as_ref().map_or(Ok(""), |git| git.commits());
            return Some(Self::start_history(scanned, commits, context));
        }

        // It may have become a link or a pipe since it was seen.
        let on_disk = source.on_disk(&path);
        let opened = File::options().read(true).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK).open(&on_disk);
        let (metadata, file) = match opened.and_then(|file| Ok((file.metadata()?, file))) {
            Ok(opened) => opened,
            Err(error) if is_absence(&error) => return None,
            Err(error) => return Some(refused(path, None, &error.into(), context)),
        };
        let stamp = stamp(&metadata);
        let known = context.catalog.file(&path);
        let bookmark = known.and_then(|known| resumed(known.resume_point.as_deref()?, &file, &metadata));
        let seen = bookmark.is_none().then(HashSet::new);
        let pieces = Format::of(&path).and_then(|format| {
            format.check_size(metadata.len())?;
            open::pieces(format, file.try_clone()?, metadata.len(), bookmark, context.project_of())
        });
        let pieces = match pieces {
            Ok(pieces) => pieces,
            Err(refusal) => return Some(refused(path, stamp, &refusal, context)),
        };
        let saved = Timestamp::new(metadata.mtime(), metadata.mtime_nsec() as i32).unwrap_or_default();
        let reading = Self {
            archive: context.catalog.is_followed_log(&path).then(Archive::default),
            path,
            started: Instant::now(),
            stamp,
            provenance: folder.provenance(&on_disk, saved),
            pieces,
            file: Some((file, metadata)),
            seen,
        };
        Some(reading.step(context))
    }

    fn start_history(scanned: &ScannedFile, commits: Result<&str, &str>, context: &ReadContext) -> Step {
        let path = scanned.path.clone();
        let commits = match commits {
            Ok(commits) => Cursor::new(commits.to_owned()),
            Err(why) => return refused(path, None, &io::Error::other(why).into(), context),
        };
        let reading = Self {
            path,
            started: Instant::now(),
            stamp: scanned.stamp,
            provenance: Provenance { authorship: Authorship::Others, ..Provenance::default() },
            archive: None,
            pieces: Box::new(Log::new(Box::new(commits), Dialect::Commits, Bookmark::default(), Box::new(|_| None))),
            file: None,
            seen: Some(HashSet::new()),
        };
        reading.step(context)
    }

    pub(crate) fn step(mut self, context: &ReadContext) -> Step {
        let (mut changes, mut bytes) = (Vec::new(), 0);
        let end = loop {
            if bytes >= STEP_BYTES || !self.pieces.is_ready() {
                break None;
            }
            match self.pieces.next() {
                Ok(Some(FileDocument { member, content })) => {
                    let path = member.map_or_else(|| self.path.clone(), |member| self.path.members().join(&member));
                    self.seen.iter_mut().for_each(|seen| seen.extend([path.clone()]));
                    self.archive.iter_mut().for_each(|archive| archive.compare(&path, Some(&content), context));
                    bytes += content.text.len();
                    let text = PreparedText::new(content);
                    changes.push(Change::Put { path, text, provenance: self.provenance, note: FileNote::default() });
                }
                Ok(None) => break Some(Ok(())),
                Err(refusal) => break Some(Err(refusal)),
            }
        };

        let mut warnings = self.pieces.warnings();
        match (&end, &self.seen) {
            (None, _) if changes.is_empty() => return Step { rest: Some(self), ..Step::default() },
            (Some(end), Some(seen)) if seen.is_empty() => {
                return refused(self.path, self.stamp, end.as_ref().err().unwrap_or(&SkipReason::NoText), context);
            }
            // What lies beyond the fault may still be there, so nothing is taken for gone.
            (Some(Err(refusal)), _) => warnings.push(format!("{refusal}; what came before that is compiled")),
            (Some(Ok(())), Some(_)) => changes.extend(self.retire_unseen(context)),
            _ => {}
        }
        let private = self.pieces.take_private();
        if let Some(archive) = &mut self.archive {
            changes.extend(archive.changes(&self.path, &private, context));
        }

        let note = FileNote {
            stamp: self.stamp.filter(|_| !matches!(end, None | Some(Err(SkipReason::Unreadable(_))))),
            warning: (!warnings.is_empty()).then(|| warnings.join("; ")),
            resume_point: self.resume_point(),
        };
        match &mut changes[..] {
            [Change::Put { path, note: own, .. }] if *path == self.path => *own = note,
            _ => changes.push(Change::Note(self.path.clone(), note)),
        }
        Step { changes, private, rest: end.is_none().then_some(self) }
    }

    /// The documents that the file held, and holds no longer now that all of it is read.
    fn retire_unseen(&mut self, context: &ReadContext) -> Vec<Change> {
        let catalog = context.catalog;
        // A followed export is an archive: a newer one may lack a conversation that its service has dropped.
        let is_export = matches!(self.path.extension().as_str(), "json" | "zip")
            && catalog.sources.contains_key(self.path.source());
        let mut changes = Vec::new();
        for known in catalog.documents_of(&self.path) {
            let is_kept = (is_export && known.is_member()) || (self.archive.is_some() && is_archived(known));
            if !is_kept && !self.seen.as_ref().is_some_and(|seen| seen.contains(known)) {
                self.archive.iter_mut().for_each(|archive| archive.compare(known, None, context));
                changes.push(Change::Retire(known.clone()));
            }
        }
        changes
    }

    fn resume_point(&self) -> Option<Box<str>> {
        let (bookmark, (file, metadata)) = self.pieces.bookmark().zip(self.file.as_ref())?;
        let resume_point = ResumePoint {
            witness: witness(file, metadata, bookmark.offset)?,
            bookmark,
            size: metadata.len(),
            mtime: (metadata.mtime(), metadata.mtime_nsec()),
        };
        serde_json::to_string(&resume_point).ok().map(Into::into)
    }
}

fn refused(path: DocPath, stamp: Option<Stamp>, refusal: &SkipReason, context: &ReadContext) -> Step {
    let (catalog, reason) = (context.catalog, refusal.to_string());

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
    Change::Note(
        path,
        FileNote { stamp, warning: Some(format!("{reason}; its earlier turns are kept")), resume_point: None },
    )
}

fn has_turns(file: &DocPath, catalog: &Catalog) -> bool {
    catalog.is_followed_log(file) && catalog.documents_of(file).next().is_some()
}

/// Where to read on from, if the file is the same one and has at most grown.
fn resumed(resume_point: &str, file: &File, metadata: &Metadata) -> Option<Bookmark> {
    let ResumePoint { bookmark, witness: known, size, mtime } = serde_json::from_str(resume_point).ok()?;
    let has_only_grown =
        metadata.len() > size || (metadata.len() == size && (metadata.mtime(), metadata.mtime_nsec()) == mtime);
    Some(bookmark).filter(|bookmark| has_only_grown && witness(file, metadata, bookmark.offset) == Some(known))
}

fn witness(file: &File, metadata: &Metadata, offset: u64) -> Option<Hash> {
    let mut bytes = [metadata.ino(), reader_version().cast_unsigned()].map(u64::to_le_bytes).concat();
    for at in [0, offset.saturating_sub(WITNESS_BYTES)] {
        Stretch { file: file.try_clone().ok()?, at }.take(WITNESS_BYTES.min(offset)).read_to_end(&mut bytes).ok()?;
    }
    Some(Hash::of(bytes))
}
