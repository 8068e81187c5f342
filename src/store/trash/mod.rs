//! The raw bytes of inbox files that were overwritten or deleted, and of files left in `scratch/`.
//!
//! `trash/<id>` is the file, where the id is when it was put there, and the symlink `<id>.from` spells its path in
//! the tree. The link is made first, so no file is ever there without its name.

mod usage;

use std::{
    ffi::OsStr,
    fs, io,
    os::unix::{
        ffi::OsStrExt,
        fs::{DirEntryExt, MetadataExt, PermissionsExt, symlink},
    },
    path::{Path, PathBuf},
    sync::atomic::{AtomicU64, Ordering},
};

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use self::usage::Usage;
use super::{Layout, layout::create_parents};
use crate::model::Clock;

/// The trash gives way until the disk has this much free, or a twentieth of its size if that is less.
const RESERVE_BYTES: u64 = 64 << 20;
const KEPT_FOR: SignedDuration = SignedDuration::from_hours(30 * 24);

const SCRATCH_KEPT_FOR: SignedDuration = SignedDuration::from_hours(7 * 24);

pub(crate) struct Trash {
    folder: PathBuf,
    store: PathBuf,
    clock: Clock,
    last: parking_lot::Mutex<i64>,
    most_bytes: AtomicU64,
    /// Counted when it is first needed.
    usage: parking_lot::Mutex<Option<Usage>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct TrashEntry {
    pub id: i64,
    /// Such as `inbox/notes.md`.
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
            last: 0.into(),
            most_bytes: u64::MAX.into(),
            usage: None.into(),
        };
        *trash.last.lock() = trash.ids()?.into_iter().max().unwrap_or_default();
        Ok(trash)
    }

    /// Drops at once whatever is over a new limit.
    pub(crate) fn set_limit(&self, mib: u32) -> io::Result<()> {
        let bytes = u64::from(mib) << 20;
        if self.most_bytes.swap(bytes, Ordering::Relaxed) == bytes { Ok(()) } else { self.trim() }
    }

    fn trim(&self) -> io::Result<()> {
        while let Some(id) = self.with_usage(|usage| usage.in_excess(self.most_bytes.load(Ordering::Relaxed)))? {
            self.remove(id)?;
        }
        Ok(())
    }

    fn with_usage<T>(&self, work: impl FnOnce(&mut Usage) -> T) -> io::Result<T> {
        let mut usage = self.usage.lock();
        if usage.is_none() {
            let mut counted = Usage::default();
            self.entries()?.into_iter().rev().for_each(|entry| counted.add(entry.id, entry.path, entry.bytes));
            *usage = Some(counted);
        }
        Ok(work(usage.get_or_insert_default()))
    }

    /// Drops entries until the disk has room for `wanted` more bytes and some to spare. True if any was dropped.
    pub(crate) fn make_room(&self, wanted: u64) -> bool {
        let is_short = || {
            rustix::fs::statvfs(&self.folder).is_ok_and(|disk| {
                let reserve = RESERVE_BYTES.min(disk.f_blocks * disk.f_frsize / 20);
                disk.f_bavail * disk.f_frsize < wanted + reserve || (disk.f_files > 0 && disk.f_favail < 64)
            })
        };
        // A write that the whole trash could not make room for costs it nothing.
        let free = rustix::fs::statvfs(&self.folder).map_or(0, |disk| disk.f_bavail * disk.f_frsize);
        if self.with_usage(|usage| free + usage.bytes() < wanted).unwrap_or(true) {
            return false;
        }
        let mut dropped = 0;
        while is_short()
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

    /// Does some work on the store's disk, and again if it fails for lack of room that the trash can make.
    pub(crate) fn with_room<T>(&self, wanted: u64, work: impl Fn() -> io::Result<T>) -> io::Result<T> {
        match work() {
            Err(error) if is_disk_full(&error) && self.make_room(wanted) => work(),
            outcome => outcome,
        }
    }

    /// Keeps a file whose name is about to be removed or taken by another. This copies nothing.
    pub(crate) fn keep_unlinked(&self, file: &Path) -> io::Result<()> {
        self.keep(
            file,
            |links, kept| if links == 1 && fs::hard_link(file, kept).is_ok() { Ok(()) } else { copy(file, kept) },
        )
    }

    /// Keeps a file that is about to be changed in place.
    pub(crate) fn keep_copy(&self, file: &Path) -> io::Result<()> {
        self.keep(file, |_, kept| copy(file, kept))
    }

    fn keep(&self, file: &Path, save: impl Fn(u64, &Path) -> io::Result<()>) -> io::Result<()> {
        let (Some(name), Ok(metadata)) = (self.name_to_keep(file), fs::symlink_metadata(file)) else { return Ok(()) };
        if !metadata.is_file() || metadata.len() == 0 {
            return Ok(());
        }
        if !Usage::fits(metadata.len(), self.most_bytes.load(Ordering::Relaxed)) {
            tracing::warn!("a file was larger than the whole trash may be, and was not kept");
            return Ok(());
        }
        match self.with_room(metadata.len(), || self.take_in(name, metadata.len(), |kept| save(metadata.nlink(), kept)))
        {
            // On a full disk, files must still be able to shrink and go.
            Err(error) if is_disk_full(&error) => Ok(()),
            outcome => outcome,
        }
    }

    /// `save` puts the file at the path that it is given.
    fn take_in(&self, name: &Path, bytes: u64, save: impl FnOnce(&Path) -> io::Result<()>) -> io::Result<()> {
        self.with_usage(|_| ())?;
        let id = {
            let mut last = self.last.lock();
            *last = self.clock.now().as_microsecond().max(*last + 1);
            *last
        };
        symlink(name, self.label(id))?;
        save(&self.file(id)).inspect_err(|_| drop(fs::remove_file(self.label(id))))?;
        self.with_usage(|usage| usage.add(id, name.to_owned(), bytes))?;
        self.trim()
    }

    /// Takes in each entry at the top of `scratch/` in which nothing has been written or moved for long. A folder goes whole
    /// or not at all, since half of a checkout is of no use.
    pub(crate) fn sweep_scratch(&self) -> io::Result<()> {
        let oldest = (self.clock.now() - SCRATCH_KEPT_FOR).as_second();
        let tops = fs::read_dir(self.store.join("scratch"))?;
        tops.map(|top| self.sweep(&top?.path(), oldest)).fold(Ok(()), Result::and)
    }

    fn sweep(&self, top: &Path, oldest: i64) -> io::Result<()> {
        let walk = ignore::WalkBuilder::new(top).standard_filters(false).follow_links(false).build();
        let entries: Vec<_> = walk
            .map(|entry| {
                let path = entry.map_err(io::Error::other)?.into_path();
                Ok((fs::symlink_metadata(&path)?, path))
            })
            .collect::<io::Result<_>>()?;
        if entries.iter().all(|(metadata, _)| {
            metadata.mtime().max(metadata.ctime()) < oldest && (metadata.is_file() || metadata.is_dir())
        }) && self.can_sweep(&entries)
        {
            for (metadata, folder) in entries.iter().filter(|(metadata, _)| metadata.is_dir()) {
                fs::set_permissions(folder, fs::Permissions::from_mode(metadata.mode() | 0o700))?;
            }
            for (metadata, path) in entries.iter().rev() {
                if metadata.is_dir() {
                    fs::remove_dir(path)?
                } else {
                    let name = path.strip_prefix(&self.store).unwrap_or(path);
                    self.take_in(name, metadata.len(), |kept| fs::rename(path, kept))?
                }
            }
        }
        Ok(())
    }

    /// Nobody has asked for a scratch entry to be deleted, so one that would crowd the trash stays where it is.
    fn can_sweep(&self, entries: &[(fs::Metadata, PathBuf)]) -> bool {
        let bytes: u64 = entries.iter().map(|(metadata, _)| metadata.len().next_multiple_of(4096) + 4096).sum();
        let limit = self.most_bytes.load(Ordering::Relaxed);
        self.with_usage(|usage| bytes <= limit / 2 && Usage::fits(usage.bytes() + bytes, limit)).unwrap_or(false)
    }

    /// Git's and editors' working files are not worth keeping. A note is kept when it becomes its own backup.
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
        let mut shared = fs::read_dir(&self.folder)?.flatten().filter(|entry| entry.ino() == open.ino());
        shared.try_for_each(|entry| copy(&entry.path(), &entry.path()))
    }

    /// Newest first.
    pub(crate) fn entries(&self) -> io::Result<Vec<TrashEntry>> {
        let entry = |id| {
            let (path, time) = (fs::read_link(self.label(id)).ok()?, Timestamp::from_microsecond(id).ok()?);
            Some(TrashEntry { id, path, time, bytes: fs::metadata(self.file(id)).ok()?.len() })
        };
        let mut entries: Vec<_> = self.ids()?.into_iter().filter_map(entry).collect();
        entries.sort_by_key(|entry| std::cmp::Reverse(entry.id));
        Ok(entries)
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
        Ok(restored.persist(&target).map(drop)?)
    }

    pub(crate) fn remove(&self, id: i64) -> io::Result<()> {
        if let Some(usage) = &mut *self.usage.lock() {
            usage.remove(id);
        }
        // A crash can leave a label with no file, and another thread may have removed both.
        [self.file(id), self.label(id)].iter().try_for_each(|path| match fs::remove_file(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            outcome => outcome,
        })
    }

    pub(crate) fn expire(&self) -> io::Result<()> {
        // A clock that was set ahead must not destroy anything.
        let oldest = (self.clock.now().min(Timestamp::now()) - KEPT_FOR).as_microsecond();
        self.ids()?.into_iter().filter(|&id| id < oldest).try_for_each(|id| self.remove(id))
    }

    fn ids(&self) -> io::Result<Vec<i64>> {
        let names = fs::read_dir(&self.folder)?.flatten().map(|entry| entry.file_name());
        Ok(names.filter_map(|name| name.to_str()?.strip_suffix(".from")?.parse().ok()).collect())
    }

    /// The id of the latest entry.
    pub(crate) fn latest(&self) -> i64 {
        *self.last.lock()
    }

    pub(crate) fn file(&self, id: i64) -> PathBuf {
        self.folder.join(id.to_string())
    }

    fn label(&self, id: i64) -> PathBuf {
        self.folder.join(format!("{id}.from"))
    }
}

fn is_disk_full(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded)
}

/// Goes through a temporary file, so that `to` is never seen half written.
fn copy(from: &Path, to: &Path) -> io::Result<()> {
    Ok(temporary_copy(to.parent().unwrap_or(to), from)?.persist(to).map(drop)?)
}

fn temporary_copy(folder: &Path, from: &Path) -> io::Result<tempfile::NamedTempFile> {
    let temporary = tempfile::NamedTempFile::new_in(folder)?;
    fs::copy(from, temporary.path())?;
    // The time is the date of a note that states none.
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
