//! From a file on disk to the changes that the ledger should record.
//!
//! A large file is read in steps, so that it takes little memory and holds up no other.

use std::{
    collections::HashSet,
    fs::{File, Metadata},
    io::{Cursor, Read},
    os::unix::fs::{MetadataExt, OpenOptionsExt},
    time::Instant,
};

use jiff::{Timestamp, civil::Date};
use serde::{Deserialize, Serialize};

use super::{
    Sighting,
    git::{self, CommitDates},
    open::{self, Stretch},
    scan::is_absence,
};
use crate::{
    formats::{
        self, PARSER_VERSION, Piece, Pieces, Refusal,
        chats::{Bookmark, Dialect, Log},
    },
    model::{Clock, DocPath, Hash, Source, Stamp},
    store::{Catalog, Cause, Change, FileNote, PreparedText},
};

/// A step ends once it has this much text.
const STEP_BYTES: usize = 2 << 20;
/// So much of a log, at its start and before its bookmark, shows that it is still the same log.
const WITNESS_BYTES: u64 = 4096;

/// `None` for a file changed so recently that another change could leave the same times.
pub fn stamp(metadata: &Metadata) -> Option<Stamp> {
    let tick_millis = if metadata.ctime_nsec() == 0 { 2000 } else { 20 };
    let age_millis = Timestamp::now().as_millisecond() - (metadata.ctime() * 1000 + metadata.ctime_nsec() / 1_000_000);
    // A release that reads files differently must read them all again.
    let parts = [
        PARSER_VERSION.into(),
        metadata.size().cast_signed(),
        metadata.ino().cast_signed(),
        metadata.mtime(),
        metadata.mtime_nsec(),
        metadata.ctime(),
        metadata.ctime_nsec(),
    ];
    (age_millis.abs() > tick_millis).then(|| Stamp(Hash::of(parts.map(i64::to_le_bytes).as_flattened())))
}

pub struct Reading {
    pub path: DocPath,
    pub started: Instant,
    stamp: Option<Stamp>,
    modified: Date,
    pieces: Box<dyn Pieces>,
    file: Option<(File, Metadata)>,
    /// Its documents so far. `None` where it did not start from the top, and so can't tell which are gone.
    seen: Option<HashSet<DocPath>>,
}

/// How far a log was read, as the ledger keeps it.
#[derive(Serialize, Deserialize)]
struct Place {
    bookmark: Bookmark,
    witness: Hash,
    size: u64,
    mtime: (i64, i64),
}

/// What came of a step.
pub struct Step {
    pub changes: Vec<Change>,
    /// Set where there is more to read.
    pub rest: Option<Reading>,
}

impl Reading {
    /// The first step. `None` if the file has gone: whether it is deleted or offline is for another scan to say.
    pub fn start(source: &Source, sighting: &Sighting, catalog: &Catalog, dates: &CommitDates) -> Option<Step> {
        let path = sighting.path.clone();
        let only = |change| Some(Step { changes: vec![change], rest: None });
        if let Some(reason) = sighting.refusal {
            return only(Change::Skip { path, stamp: sighting.stamp, cause: Cause::Skipped, reason: reason.into() });
        }
        let reading = |stamp, modified, pieces, file, is_whole: bool| Self {
            path: path.clone(),
            started: Instant::now(),
            stamp,
            modified,
            pieces,
            file,
            seen: is_whole.then(HashSet::new),
        };
        if path.is_history() {
            return match git::commits(&source.root) {
                Ok(lines) => {
                    let log =
                        Log::new(Box::new(Cursor::new(lines)), Dialect::Json, Bookmark::default(), git::project_at);
                    Some(reading(sighting.stamp, Date::default(), Box::new(log), None, true).step(catalog))
                }
                Err(error) => only(refused(path, None, &error.into())),
            };
        }
        // It may have become a link or a pipe since it was seen.
        let opened =
            File::options().read(true).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK).open(source.on_disk(&path));
        let (metadata, file) = match opened.and_then(|file| Ok((file.metadata()?, file))) {
            Ok(opened) => opened,
            Err(error) if is_absence(&error) => return None,
            Err(error) => return only(refused(path, None, &error.into())),
        };
        let (stamp, bookmark) = (
            stamp(&metadata),
            catalog.file(&path).and_then(|known| resumed(known.place.as_deref()?, &file, &metadata)),
        );
        let is_whole = bookmark.is_none();
        match formats::recognise(&path, metadata.len())
            .and_then(|format| open::pieces(format, file.try_clone()?, metadata.len(), bookmark))
        {
            Ok(pieces) => {
                let saved = Timestamp::new(metadata.mtime(), metadata.mtime_nsec() as i32).unwrap_or_default();
                let modified = dates.of(source, &path, saved).unwrap_or_else(|| Clock::local_date(saved));
                Some(reading(stamp, modified, pieces, Some((file, metadata)), is_whole).step(catalog))
            }
            Err(refusal) => only(refused(path, stamp, &refusal)),
        }
    }

    pub fn step(mut self, catalog: &Catalog) -> Step {
        let (mut changes, mut bytes) = (Vec::new(), 0);
        let end = loop {
            if bytes >= STEP_BYTES || !self.pieces.is_ready() {
                break None;
            }
            match self.pieces.next() {
                Ok(Some(Piece { member, content })) => {
                    let path = member.map_or_else(|| self.path.clone(), |member| self.path.members().join(&member));
                    self.seen.iter_mut().for_each(|seen| seen.extend([path.clone()]));
                    bytes += content.text.len();
                    changes.push(Change::Put {
                        path,
                        text: PreparedText::new(content),
                        modified: self.modified,
                        note: FileNote::default(),
                    });
                }
                Ok(None) => break Some(Ok(())),
                Err(refusal) => break Some(Err(refusal)),
            }
        };
        let mut warnings = self.pieces.warnings();
        match (&end, &self.seen) {
            (None, _) if changes.is_empty() => return Step { changes, rest: Some(self) },
            (Some(end), Some(seen)) if seen.is_empty() => {
                let refusal = end.as_ref().err().unwrap_or(&Refusal::NoText);
                return Step { changes: vec![refused(self.path, self.stamp, refusal)], rest: None };
            }
            // What lies beyond the fault may still be there, so nothing is taken for gone.
            (Some(Err(refusal)), _) => warnings.push(format!("{refusal}; what came before that is compiled")),
            (Some(Ok(())), Some(seen)) => {
                // A followed export is an archive: a newer one may lack a conversation that its service has dropped.
                let is_export = matches!(self.path.extension().as_str(), "json" | "zip")
                    && catalog.sources.contains_key(self.path.source());
                let gone = catalog
                    .documents_of(&self.path)
                    .filter(|known| !(seen.contains(known) || is_export && known.is_member()));
                changes.extend(gone.map(|known| Change::Retire(known.clone())));
            }
            _ => {}
        }
        let note = FileNote {
            stamp: self.stamp.filter(|_| !matches!(end, None | Some(Err(Refusal::Unreadable(_))))),
            warning: (!warnings.is_empty()).then(|| warnings.join("; ")),
            place: self.place(),
        };
        match &mut changes[..] {
            [Change::Put { path, note: own, .. }] if *path == self.path => *own = note,
            _ => changes.push(Change::Note(self.path.clone(), note)),
        }
        Step { changes, rest: end.is_none().then_some(self) }
    }

    fn place(&self) -> Option<Box<str>> {
        let (bookmark, (file, metadata)) = self.pieces.bookmark().zip(self.file.as_ref())?;
        let place = Place {
            witness: witness(file, metadata, bookmark.offset)?,
            bookmark,
            size: metadata.len(),
            mtime: (metadata.mtime(), metadata.mtime_nsec()),
        };
        serde_json::to_string(&place).ok().map(Into::into)
    }
}

fn refused(path: DocPath, stamp: Option<Stamp>, refusal: &Refusal) -> Change {
    let reason = refusal.to_string();
    match refusal {
        Refusal::Unreadable(_) => Change::Unreadable { path, reason },
        Refusal::Private => Change::Skip { path, stamp, cause: Cause::Private, reason },
        _ => Change::Skip { path, stamp, cause: Cause::Skipped, reason },
    }
}

/// Where to read on from, if the file is the same one and has at most grown.
fn resumed(place: &str, file: &File, metadata: &Metadata) -> Option<Bookmark> {
    let Place { bookmark, witness: known, size, mtime } = serde_json::from_str(place).ok()?;
    let has_only_grown =
        metadata.len() > size || (metadata.len() == size && (metadata.mtime(), metadata.mtime_nsec()) == mtime);
    Some(bookmark).filter(|bookmark| has_only_grown && witness(file, metadata, bookmark.offset) == Some(known))
}

fn witness(file: &File, metadata: &Metadata, offset: u64) -> Option<Hash> {
    let mut bytes = [metadata.ino(), PARSER_VERSION.into()].map(u64::to_le_bytes).concat();
    for at in [0, offset.saturating_sub(WITNESS_BYTES)] {
        Stretch { file: file.try_clone().ok()?, at }.take(WITNESS_BYTES.min(offset)).read_to_end(&mut bytes).ok()?;
    }
    Some(Hash::of(bytes))
}
