//! Carries out operations on the writable part of the tree.
//!
//! Each operation goes straight to the real file, so what was acknowledged is there. It first saves to the trash what
//! is about to be lost, and afterwards tells the engine what changed.

use std::{
    fs::{self, File, Metadata, OpenOptions, Permissions},
    io::{self, ErrorKind, Read, Seek, SeekFrom},
    num::NonZeroUsize,
    os::{
        fd::OwnedFd,
        unix::fs::{self as unix, FileExt, MetadataExt, OpenOptionsExt, PermissionsExt},
    },
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, Instant, SystemTime},
};

use jiff::Timestamp;
use lru::LruCache;
use parking_lot::Mutex;
use rustix::fs::{AtFlags, CWD, FileType, Mode, Timespec, Timestamps, UTIME_NOW, UTIME_OMIT, mknodat, utimensat};

use super::{Kind, Listed};
use crate::{
    engine::{Engine, Ingest},
    platform,
    store::Store,
};

/// Writes into the middle of a file that come this close together are one edit, and share one copy in the trash.
const ONE_EDIT: Duration = Duration::from_secs(5);
/// A write at the start of a file up to this size is a new edit, however soon it comes.
const SMALL_FILE_BYTES: u64 = 32 << 10;
/// The time of the last overwrite is kept for this many files.
const TRACKED_OVERWRITES: NonZeroUsize = NonZeroUsize::new(256).expect("not zero");
/// A read reserves no more memory than this in advance, however much it asks for.
const MOST_RESERVED_BYTES: u64 = 1 << 20;
const OWNER_READ_WRITE: u32 = 0o600;
/// The bits of a mode that do not give the type of the file.
const PERMISSION_BITS: u32 = 0o7777;
const NANOS_PER_SECOND: i128 = 1_000_000_000;

pub(crate) struct Files {
    store: Arc<Store>,
    ingest: Arc<Ingest>,
    /// A scoped writer can't make symbolic links, which a later reader of the store might follow.
    allows_links: bool,
    /// When each file, by inode, was last written over.
    overwritten: Mutex<LruCache<u64, Instant>>,
}

/// The attributes to change. One that is `None` stays as it is.
#[derive(Default)]
pub(crate) struct Attributes {
    pub mode: Option<u32>,
    pub user: Option<u32>,
    pub group: Option<u32>,
    pub size: Option<u64>,
    pub accessed: Option<Time>,
    pub modified: Option<Time>,
}

#[derive(Clone, Copy)]
pub(crate) enum Time {
    Now,
    At(SystemTime),
}

impl Files {
    pub(super) fn new(engine: &Engine) -> Self {
        Self {
            store: engine.store.clone(),
            ingest: engine.ingest.clone(),
            allows_links: engine.scope.is_none(),
            overwritten: Mutex::new(LruCache::new(TRACKED_OVERWRITES)),
        }
    }

    pub(crate) fn list(folder: &Path) -> io::Result<Vec<Listed>> {
        let mut entries = Vec::new();
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            let kind = match entry.file_type()? {
                kind if kind.is_dir() => Kind::Folder,
                kind if kind.is_file() => Kind::File,
                other => Kind::Other(other),
            };
            entries.push(Listed { name: entry.file_name(), kind });
        }
        Ok(entries)
    }

    /// With no `offset`, the bytes are appended.
    pub(crate) fn write(&self, file: &Backing, offset: Option<u64>, bytes: &[u8]) -> io::Result<()> {
        let opened = self.open_to_change(file, offset.is_none())?;
        if let Some(offset) = offset {
            self.keep_copy_before_write(file, &opened.metadata()?, offset)?;
        }
        // On a file opened for appending, Linux takes no notice of the offset.
        self.change(&file.path(), |_| self.write_all_at(&opened, offset.unwrap_or_default(), bytes))
    }

    /// Copies the file to the trash if a write at `offset` starts a new edit of the bytes that it has.
    fn keep_copy_before_write(&self, file: &Backing, before: &Metadata, offset: u64) -> io::Result<()> {
        if offset >= before.len() {
            return Ok(());
        }
        let last_overwrite = self.overwritten.lock().put(before.ino(), Instant::now());
        let rewrites_small_file = offset == 0 && before.len() <= SMALL_FILE_BYTES;
        if rewrites_small_file || last_overwrite.is_none_or(|last| last.elapsed() > ONE_EDIT) {
            self.store.trash.keep_copy(&file.path())?;
        }
        Ok(())
    }

    /// Writes all of `bytes`. If the disk is full, the trash makes room.
    fn write_all_at(&self, file: &File, offset: u64, bytes: &[u8]) -> io::Result<()> {
        let mut done = 0;
        while done < bytes.len() {
            let write = || file.write_at(&bytes[done..], offset + done as u64);
            let written = self.store.trash.with_room(bytes.len() as u64, write)?;
            if written == 0 {
                return Err(ErrorKind::WriteZero.into());
            }
            done += written;
        }
        Ok(())
    }

    fn open_to_change(&self, file: &Backing, append: bool) -> io::Result<File> {
        if matches!(file, Backing::Held(_)) {
            self.store.trash.detach(&file.metadata()?)?;
        }
        file.open(File::options().write(true).append(append))
    }

    pub(crate) fn set_attributes(&self, file: &Backing, wanted: &Attributes) -> io::Result<()> {
        self.change(&file.path(), |path| {
            if let Some(size) = wanted.size {
                let opened = self.open_to_change(file, false)?;
                if size < opened.metadata()?.len() {
                    self.store.trash.keep_copy(path)?;
                }
                opened.set_len(size)?;
            }
            if wanted.user.is_some() || wanted.group.is_some() {
                match file {
                    Backing::Named(_) => unix::lchown(path, wanted.user, wanted.group)?,
                    Backing::Held(_) => unix::chown(path, wanted.user, wanted.group)?,
                }
            }
            if let Some(mode) = wanted.mode {
                set_mode(path, mode)?;
            }
            if wanted.accessed.is_some() || wanted.modified.is_some() {
                set_times(file, path, wanted)?;
            }
            Ok(())
        })
    }

    /// Makes a file, a folder, a pipe or a socket, as the type bits of `mode` say.
    pub(crate) fn create(&self, path: &Path, mode: u32) -> io::Result<()> {
        self.change(path, |path| {
            match FileType::from_raw_mode(mode) {
                FileType::Directory => self.store.trash.with_room(0, || fs::create_dir(path))?,
                FileType::BlockDevice | FileType::CharacterDevice => {
                    return Err(io::Error::from_raw_os_error(libc::EPERM));
                }
                kind => {
                    let create = || Ok(mknodat(CWD, path, kind, Mode::from_raw_mode(OWNER_READ_WRITE), 0)?);
                    self.store.trash.with_room(0, create)?
                }
            }
            // The caller's umask is in `mode` already, and the daemon's must not add to it.
            set_mode(path, mode)
        })
    }

    pub(crate) fn symlink(&self, path: &Path, target: &Path) -> io::Result<()> {
        if !self.allows_links {
            return Err(io::Error::from_raw_os_error(libc::EPERM));
        }
        self.change(path, |path| unix::symlink(target, path))
    }

    pub(crate) fn link(&self, path: &Path, existing: &Path) -> io::Result<()> {
        self.change(path, |path| fs::hard_link(existing, path))
    }

    pub(crate) fn remove_file(&self, path: &Path) -> io::Result<()> {
        self.store.trash.keep_unlinked(path)?;
        self.change(path, |path| fs::remove_file(path))
    }

    pub(crate) fn remove_folder(&self, path: &Path) -> io::Result<()> {
        self.change(path, |path| fs::remove_dir(path))
    }

    /// `flags` are those of `renameat2`.
    pub(crate) fn rename(&self, from: &Path, to: &Path, flags: u32) -> io::Result<()> {
        if flags == 0 {
            self.store.trash.keep_unlinked(to)?;
        }
        // vim and Emacs save by renaming the note to its backup and writing a new one.
        if is_backup_of(to, from) {
            self.store.trash.keep_copy(from)?;
        }
        self.change(to, |to| platform::rename(from, to, flags))?;
        self.ingest.note_write(from);
        Ok(())
    }

    /// Tells the engine that the file at `path` was changed through another of its hard links.
    pub(crate) fn note_write(&self, path: &Path) {
        self.ingest.note_write(path);
    }

    /// Runs `operation` and then tells the engine, since even one that failed may have done a part of its work.
    fn change(&self, path: &Path, operation: impl FnOnce(&Path) -> io::Result<()>) -> io::Result<()> {
        let outcome = operation(path);
        self.ingest.note_write(path);
        outcome
    }
}

/// How to reach a real file.
#[derive(Clone)]
pub(crate) enum Backing {
    /// It is reached by its path in the store.
    Named(PathBuf),
    /// It has no name left, but some program may still have it open.
    Held(Arc<OwnedFd>),
}

impl Backing {
    /// Keeps the file at `path` reachable after its name is gone.
    pub(crate) fn hold(path: &Path) -> io::Result<Self> {
        Ok(Self::Held(Arc::new(platform::hold(path)?)))
    }

    pub(crate) fn path(&self) -> PathBuf {
        match self {
            Self::Named(path) => path.clone(),
            Self::Held(descriptor) => platform::path_of(descriptor),
        }
    }

    pub(crate) fn metadata(&self) -> io::Result<Metadata> {
        match self {
            Self::Named(path) => fs::symlink_metadata(path),
            Self::Held(_) => fs::metadata(self.path()),
        }
    }

    pub(crate) fn read(&self, offset: u64, length: u64) -> io::Result<Vec<u8>> {
        let mut file = self.open_to_read()?;
        file.seek(SeekFrom::Start(offset))?;
        let mut bytes = Vec::with_capacity(length.min(MOST_RESERVED_BYTES) as usize);
        file.take(length).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    pub(crate) fn open_to_read(&self) -> io::Result<File> {
        self.open(File::options().read(true))
    }

    /// Opens the file even if its mode forbids that, by giving its owner access for the moment of opening.
    ///
    /// The kernel checked the caller's right when the caller opened the file, and the mode may have changed since. For
    /// example git, tar and `cp -r` write to files that they created read-only.
    fn open(&self, options: &mut OpenOptions) -> io::Result<File> {
        static CHANGING_MODE: Mutex<()> = Mutex::new(());
        let path = self.path();
        let flags = match self {
            Self::Named(_) => libc::O_NOFOLLOW | libc::O_NONBLOCK,
            Self::Held(_) => 0,
        };
        options.custom_flags(flags);
        let denial = match options.open(&path) {
            Err(error) if error.kind() == ErrorKind::PermissionDenied => error,
            other => return other,
        };

        let _one_at_a_time = CHANGING_MODE.lock();
        let original = self.metadata()?.permissions();
        fs::set_permissions(&path, Permissions::from_mode(original.mode() | OWNER_READ_WRITE)).map_err(|_| denial)?;
        let opened = options.open(&path);
        fs::set_permissions(&path, original)?;
        opened
    }
}

/// For example, `note.md~` is the backup of `note.md`.
fn is_backup_of(backup: &Path, original: &Path) -> bool {
    backup.as_os_str().as_encoded_bytes().strip_suffix(b"~") == Some(original.as_os_str().as_encoded_bytes())
}

fn set_times(file: &Backing, path: &Path, wanted: &Attributes) -> io::Result<()> {
    let times = Timestamps { last_access: timespec(wanted.accessed)?, last_modification: timespec(wanted.modified)? };
    let flags = match file {
        Backing::Named(_) => AtFlags::SYMLINK_NOFOLLOW,
        // The path of a held file is itself a link to the file, so it must be followed.
        Backing::Held(_) => AtFlags::empty(),
    };
    Ok(utimensat(CWD, path, &times, flags)?)
}

fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    fs::set_permissions(path, Permissions::from_mode(mode & PERMISSION_BITS))
}

fn timespec(time: Option<Time>) -> io::Result<Timespec> {
    Ok(match time {
        None => Timespec { tv_sec: 0, tv_nsec: UTIME_OMIT },
        Some(Time::Now) => Timespec { tv_sec: 0, tv_nsec: UTIME_NOW },
        Some(Time::At(time)) => {
            let nanos = Timestamp::try_from(time).map_err(|_| ErrorKind::InvalidInput)?.as_nanosecond();
            Timespec {
                tv_sec: nanos.div_euclid(NANOS_PER_SECOND) as i64,
                tv_nsec: nanos.rem_euclid(NANOS_PER_SECOND) as i64,
            }
        }
    })
}
