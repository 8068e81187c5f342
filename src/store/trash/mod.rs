//! The raw bytes of inbox files that were overwritten or deleted, and of files left in `scratch/`.
//!
//! `trash/<id>` is the file, where the id is when it was put there, and the symlink `<id>.from` spells its path in
//! the tree. The link is made first, so no file is ever there without its name.

mod scratch;
mod usage;

use std::{
    cmp::Reverse,
    ffi::OsStr,
    fs, io,
    os::unix::{
        ffi::OsStrExt,
        fs::{DirEntryExt, MetadataExt, symlink},
    },
    path::{Path, PathBuf},
    sync::atomic::{AtomicU64, Ordering},
};

use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;
use rustix::fs::statvfs;
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

use self::usage::Usage;
use super::{Layout, layout::create_parents};
use crate::model::Clock;

/// The trash gives way until the disk has this much free, or its size divided by [`RESERVE_DIVISOR`] if that is less.
const RESERVE_BYTES: u64 = 64 << 20;
const RESERVE_DIVISOR: u64 = 20;
/// The trash also gives way until the disk has this many free inodes.
const RESERVE_INODES: u64 = 64;
const KEPT_FOR: SignedDuration = SignedDuration::from_hours(30 * 24);

pub(crate) struct Trash {
    folder: PathBuf,
    store: PathBuf,
    clock: Clock,
    last_id: Mutex<i64>,
    max_bytes: AtomicU64,
    /// The usage is counted when it is first needed.
    usage: Mutex<Option<Usage>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct TrashEntry {
    pub id: i64,
    /// Where the file was in the store, such as `inbox/notes.md`.
    #[serde(with = "lossy")]
    pub path: PathBuf,
    pub time: Timestamp,
    pub bytes: u64,
}

impl Trash {
    pub(crate) fn open(layout: &Layout, clock: Clock) -> io::Result<Self> {
        let trash = Self {
            folder: layout.trash(),
            store: layout.root().to_owned(),
            clock,
            last_id: 0.into(),
            max_bytes: u64::MAX.into(),
            usage: None.into(),
        };
        *trash.last_id.lock() = trash.ids()?.into_iter().max().unwrap_or_default();
        Ok(trash)
    }

    /// Drops at once whatever is over a new limit.
    pub(crate) fn set_limit(&self, mib: u32) -> io::Result<()> {
        let bytes = u64::from(mib) << 20;
        let previous = self.max_bytes.swap(bytes, Ordering::Relaxed);
        if previous == bytes { Ok(()) } else { self.trim() }
    }

    fn limit(&self) -> u64 {
        self.max_bytes.load(Ordering::Relaxed)
    }

    fn trim(&self) -> io::Result<()> {
        while let Some(id) = self.with_usage(|usage| usage.in_excess(self.limit()))? {
            self.remove(id)?;
        }
        Ok(())
    }

    fn with_usage<T>(&self, work: impl FnOnce(&mut Usage) -> T) -> io::Result<T> {
        let mut usage = self.usage.lock();
        if usage.is_none() {
            let mut counted = Usage::default();
            for entry in self.entries()?.into_iter().rev() {
                counted.add(entry.id, entry.path, entry.bytes);
            }
            *usage = Some(counted);
        }
        Ok(work(usage.get_or_insert_default()))
    }

    /// Drops entries until the disk has room for `wanted` more bytes and some to spare. Returns whether it dropped any.
    pub(crate) fn make_room(&self, wanted: u64) -> bool {
        // Nothing is dropped for a write that would not fit even with an empty trash.
        let free = statvfs(&self.folder).map_or(0, |disk| disk.f_bavail * disk.f_frsize);
        if self.with_usage(|usage| free + usage.bytes() < wanted).unwrap_or(true) {
            return false;
        }
        let mut dropped = 0;
        while self.is_disk_short_of(wanted)
            && let Ok(Some(id)) = self.with_usage(|usage| usage.least_needed())
            && self.remove(id).is_ok()
        {
            dropped += 1;
        }
        if dropped > 0 {
            tracing::warn!("the disk is nearly full, so the trash dropped {dropped} of its files");
        }
        dropped > 0
    }

    fn is_disk_short_of(&self, wanted: u64) -> bool {
        let Ok(disk) = statvfs(&self.folder) else { return false };
        let reserve = RESERVE_BYTES.min(disk.f_blocks * disk.f_frsize / RESERVE_DIVISOR);
        let lacks_bytes = disk.f_bavail * disk.f_frsize < wanted + reserve;
        // A filesystem with no fixed number of inodes reports that it has none.
        let lacks_inodes = disk.f_files > 0 && disk.f_favail < RESERVE_INODES;
        lacks_bytes || lacks_inodes
    }

    /// Does some work on the store's disk, and again if it fails for lack of room that the trash can make.
    pub(crate) fn with_room<T>(&self, wanted: u64, work: impl Fn() -> io::Result<T>) -> io::Result<T> {
        match work() {
            Err(error) if is_disk_full(&error) && self.make_room(wanted) => work(),
            outcome => outcome,
        }
    }

    /// Keeps a file whose name is about to be removed or taken by another. If that is its only name, a hard link does
    /// the job and nothing is copied.
    pub(crate) fn keep_unlinked(&self, file: &Path) -> io::Result<()> {
        self.keep(file, |link_count, kept| {
            if link_count == 1 && fs::hard_link(file, kept).is_ok() {
                return Ok(());
            }
            copy(file, kept)
        })
    }

    /// Keeps a file that is about to be changed in place.
    pub(crate) fn keep_copy(&self, file: &Path) -> io::Result<()> {
        self.keep(file, |_, kept| copy(file, kept))
    }

    /// `save` is given the file's number of hard links, and the path at which to put it.
    fn keep(&self, file: &Path, save: impl Fn(u64, &Path) -> io::Result<()>) -> io::Result<()> {
        let Some(name) = self.name_to_keep(file) else { return Ok(()) };
        let Ok(metadata) = fs::symlink_metadata(file) else { return Ok(()) };
        if !metadata.is_file() || metadata.len() == 0 {
            return Ok(());
        }
        if !Usage::fits(metadata.len(), self.limit()) {
            tracing::warn!("a file was larger than the whole trash may be, and was not kept");
            return Ok(());
        }
        let add_entry = || self.add_entry(name, metadata.len(), |kept| save(metadata.nlink(), kept));
        match self.with_room(metadata.len(), add_entry) {
            // On a full disk, files must still be able to shrink and go.
            Err(error) if is_disk_full(&error) => Ok(()),
            outcome => outcome,
        }
    }

    /// `save` puts the file at the path that it is given.
    fn add_entry(&self, name: &Path, bytes: u64, save: impl FnOnce(&Path) -> io::Result<()>) -> io::Result<()> {
        // The usage must be counted before the entry exists, or the entry would be counted twice.
        self.with_usage(|_| ())?;
        let id = self.next_id();
        symlink(name, self.label(id))?;
        if let Err(error) = save(&self.file(id)) {
            fs::remove_file(self.label(id)).ok();
            return Err(error);
        }
        self.with_usage(|usage| usage.add(id, name.to_owned(), bytes))?;
        self.trim()
    }

    /// An id is the time in microseconds, but ids rise even if the clock does not.
    fn next_id(&self) -> i64 {
        let mut last_id = self.last_id.lock();
        *last_id = self.clock.now().as_microsecond().max(*last_id + 1);
        *last_id
    }

    /// The path of a file from the root of the store, if it is worth keeping. Git's and editors' working files are not.
    /// An editor's backup, `a.md~`, is kept only when `a.md` is gone, since it is then the note's only copy.
    fn name_to_keep<'a>(&self, file: &'a Path) -> Option<&'a Path> {
        let path = file.strip_prefix(&self.store).ok().filter(|path| path.starts_with("inbox"))?;
        let is_swap = path.file_name()?.as_bytes().starts_with(b".")
            && path.extension().is_some_and(|end| end.as_bytes().starts_with(b"sw"));
        let is_backup = file
            .as_os_str()
            .as_bytes()
            .strip_suffix(b"~")
            .is_some_and(|note| Path::new(OsStr::from_bytes(note)).is_file());
        (!is_swap && !is_backup && !path.iter().any(|part| part == ".git")).then_some(path)
    }

    /// A deleted file that is still open is about to be changed. If the trash shares its bytes, it takes a copy.
    pub(crate) fn detach(&self, open: &fs::Metadata) -> io::Result<()> {
        if open.nlink() == 0 {
            return Ok(());
        }
        for entry in fs::read_dir(&self.folder)?.flatten() {
            if entry.ino() == open.ino() {
                // The copy takes the entry's name, and has an inode of its own.
                copy(&entry.path(), &entry.path())?;
            }
        }
        Ok(())
    }

    /// Lists the entries, newest first.
    pub(crate) fn entries(&self) -> io::Result<Vec<TrashEntry>> {
        let mut entries: Vec<_> = self.ids()?.into_iter().filter_map(|id| self.entry(id)).collect();
        entries.sort_by_key(|entry| Reverse(entry.id));
        Ok(entries)
    }

    fn entry(&self, id: i64) -> Option<TrashEntry> {
        let path = fs::read_link(self.label(id)).ok()?;
        let time = Timestamp::from_microsecond(id).ok()?;
        let bytes = fs::metadata(self.file(id)).ok()?.len();
        Some(TrashEntry { id, path, time, bytes })
    }

    /// Puts a copy of `entry` at its path. What was there goes to the trash in turn.
    pub(crate) fn restore(&self, entry: &TrashEntry) -> io::Result<()> {
        let target = self.store.join(&entry.path);
        if target.exists() && !entry.path.starts_with("inbox") {
            return Err(io::ErrorKind::AlreadyExists.into());
        }
        create_parents(&self.store, &entry.path)?;
        // The copy comes first, since making room for what it replaces could drop the entry.
        let restored = temporary_copy(&self.folder, &self.file(entry.id))?;
        self.keep_unlinked(&target)?;
        restored.persist(&target)?;
        Ok(())
    }

    pub(crate) fn remove(&self, id: i64) -> io::Result<()> {
        if let Some(usage) = &mut *self.usage.lock() {
            usage.remove(id);
        }
        // A crash can leave a label with no file, and another thread may have removed both.
        for path in [self.file(id), self.label(id)] {
            if let Err(error) = fs::remove_file(path)
                && error.kind() != io::ErrorKind::NotFound
            {
                return Err(error);
            }
        }
        Ok(())
    }

    /// Drops the entries that are older than [`KEPT_FOR`].
    pub(crate) fn expire(&self) -> io::Result<()> {
        // A clock that was set ahead must not destroy anything.
        let oldest = (self.clock.now().min(Timestamp::now()) - KEPT_FOR).as_microsecond();
        for id in self.ids()? {
            if id < oldest {
                self.remove(id)?;
            }
        }
        Ok(())
    }

    fn ids(&self) -> io::Result<Vec<i64>> {
        let names = fs::read_dir(&self.folder)?.flatten().map(|entry| entry.file_name());
        Ok(names.filter_map(|name| name.to_str()?.strip_suffix(".from")?.parse().ok()).collect())
    }

    /// The id of the latest entry.
    pub(crate) fn latest(&self) -> i64 {
        *self.last_id.lock()
    }

    pub(crate) fn file(&self, id: i64) -> PathBuf {
        self.folder.join(id.to_string())
    }

    /// The symlink that spells where an entry's file came from.
    fn label(&self, id: i64) -> PathBuf {
        self.folder.join(format!("{id}.from"))
    }
}

fn is_disk_full(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded)
}

/// Goes through a temporary file, so that `to` is never seen half written.
fn copy(from: &Path, to: &Path) -> io::Result<()> {
    temporary_copy(to.parent().unwrap_or(to), from)?.persist(to)?;
    Ok(())
}

fn temporary_copy(folder: &Path, from: &Path) -> io::Result<NamedTempFile> {
    let temporary = NamedTempFile::new_in(folder)?;
    fs::copy(from, temporary.path())?;
    // The mtime is kept, because it dates a note that states no date.
    temporary.as_file().set_modified(fs::metadata(from)?.modified()?)?;
    Ok(temporary)
}

/// A name that isn't UTF-8 must not stop the rest from being listed.
mod lossy {
    use std::path::{Path, PathBuf};

    use serde::{Deserialize, Deserializer, Serializer};

    pub(crate) fn serialize<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&path.to_string_lossy())
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<PathBuf, D::Error> {
        PathBuf::deserialize(deserializer)
    }
}
