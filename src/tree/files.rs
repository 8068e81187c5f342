//! The writable part of the tree. Each operation goes straight to the real file, so what was acknowledged is there.
//!
//! Around that, it saves to the trash what is about to be lost, and tells the engine what changed.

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

use lru::LruCache;
use parking_lot::Mutex;
use rustix::fs::{AtFlags, CWD, FileType, Mode, Timespec, Timestamps};

use super::{Kind, Listed};
use crate::{
    engine::{Engine, Ingest},
    platform,
    store::Store,
};

/// Writes into the middle of a file that come this close together are one edit, and share one copy in the trash.
const ONE_EDIT: Duration = Duration::from_secs(5);
/// A write at the start of a file up to this size is a new edit, however soon it comes.
const SMALL_FILE: u64 = 32 << 10;

pub(crate) struct Files {
    store: Arc<Store>,
    ingest: Arc<Ingest>,
    /// When each file, by inode, was last written over.
    overwritten: Mutex<LruCache<u64, Instant>>,
}

/// How to reach a real file.
#[derive(Clone)]
pub(crate) enum Backing {
    Named(PathBuf),
    /// It has no name left, but some program may still have it open.
    Held(Arc<OwnedFd>),
}

/// The attributes to change.
#[derive(Default)]
pub(crate) struct Attributes {
    pub mode: Option<u32>,
    pub owner: (Option<u32>, Option<u32>),
    pub size: Option<u64>,
    pub accessed: Option<Time>,
    pub modified: Option<Time>,
}

#[derive(Clone, Copy)]
pub(crate) enum Time {
    Now,
    At(SystemTime),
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

    /// The kernel checked the caller's right when it opened the file, and the mode may have changed since: git, tar and
    /// `cp -r` write to files that they created read-only. The owner's bits are then lent for the moment of opening.
    fn open(&self, options: &mut OpenOptions) -> io::Result<File> {
        static LENDING: Mutex<()> = Mutex::new(());
        let path = self.path();
        options.custom_flags(if matches!(self, Self::Named(_)) { libc::O_NOFOLLOW | libc::O_NONBLOCK } else { 0 });
        match options.open(&path) {
            Err(error) if error.kind() == ErrorKind::PermissionDenied => {
                let _one_at_a_time = LENDING.lock();
                let own = self.metadata()?.permissions();
                fs::set_permissions(&path, Permissions::from_mode(own.mode() | 0o600)).map_err(|_| error)?;
                let opened = options.open(&path);
                fs::set_permissions(&path, own)?;
                opened
            }
            other => other,
        }
    }

    pub(crate) fn read(&self, offset: u64, length: u64) -> io::Result<Vec<u8>> {
        let mut file = self.open_to_read()?;
        file.seek(SeekFrom::Start(offset))?;
        let mut bytes = Vec::with_capacity(length.min(1 << 20) as usize);
        file.take(length).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    pub(crate) fn open_to_read(&self) -> io::Result<File> {
        self.open(File::options().read(true))
    }
}

impl Files {
    pub(super) fn new(engine: &Engine) -> Self {
        Self {
            store: engine.store.clone(),
            ingest: engine.ingest.clone(),
            overwritten: Mutex::new(LruCache::new(NonZeroUsize::new(256).expect("not zero"))),
        }
    }

    pub(crate) fn list(folder: &Path) -> io::Result<Vec<Listed>> {
        let listed = |entry: fs::DirEntry| {
            let kind = match entry.file_type()? {
                kind if kind.is_dir() => Kind::Folder,
                kind if kind.is_file() => Kind::File,
                other => Kind::Other(other),
            };
            Ok(Listed { name: entry.file_name(), kind })
        };
        fs::read_dir(folder)?.map(|entry| listed(entry?)).collect()
    }

    /// With no `offset`, appends.
    pub(crate) fn write(&self, file: &Backing, offset: Option<u64>, bytes: &[u8]) -> io::Result<()> {
        let opened = self.open_to_change(file, offset.is_none())?;
        if let Some(offset) = offset {
            let before = opened.metadata()?;
            if offset < before.len() {
                let last = self.overwritten.lock().put(before.ino(), Instant::now());
                if (offset == 0 && before.len() <= SMALL_FILE) || last.is_none_or(|last| last.elapsed() > ONE_EDIT) {
                    self.store.trash.keep_copy(&file.path())?;
                }
            }
        }
        // On a file opened for appending, Linux takes no notice of the offset.
        self.change(&file.path(), |_| {
            let mut done = 0;
            while done < bytes.len() {
                let write = || opened.write_at(&bytes[done..], offset.unwrap_or_default() + done as u64);
                match self.store.trash.with_room(bytes.len() as u64, write)? {
                    0 => return Err(ErrorKind::WriteZero.into()),
                    written => done += written,
                }
            }
            Ok(())
        })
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
            match (wanted.owner, file) {
                ((None, None), _) => {}
                ((user, group), Backing::Named(_)) => unix::lchown(path, user, group)?,
                ((user, group), Backing::Held(_)) => unix::chown(path, user, group)?,
            }
            wanted.mode.map_or(Ok(()), |mode| set_mode(path, mode))?;
            if wanted.accessed.is_some() || wanted.modified.is_some() {
                let times = Timestamps {
                    last_access: timespec(wanted.accessed)?,
                    last_modification: timespec(wanted.modified)?,
                };
                let flags =
                    if matches!(file, Backing::Named(_)) { AtFlags::SYMLINK_NOFOLLOW } else { AtFlags::empty() };
                rustix::fs::utimensat(CWD, path, &times, flags)?;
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
                    let create = || Ok(rustix::fs::mknodat(CWD, path, kind, Mode::from_raw_mode(0o600), 0)?);
                    self.store.trash.with_room(0, create)?
                }
            }
            // The caller's umask is in `mode` already, and the daemon's must not add to it.
            set_mode(path, mode)
        })
    }

    pub(crate) fn symlink(&self, path: &Path, target: &Path) -> io::Result<()> {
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
        if to.as_os_str().as_encoded_bytes().strip_suffix(b"~") == Some(from.as_os_str().as_encoded_bytes()) {
            self.store.trash.keep_copy(from)?;
        }
        self.change(to, |to| platform::rename(from, to, flags))?;
        self.ingest.note_write(from);
        Ok(())
    }

    /// For the other names of a file that was changed through one of them.
    pub(crate) fn touched(&self, path: &Path) {
        self.ingest.note_write(path);
    }

    /// Even an operation that failed may have done a part of its work.
    fn change(&self, path: &Path, operation: impl FnOnce(&Path) -> io::Result<()>) -> io::Result<()> {
        let outcome = operation(path);
        self.ingest.note_write(path);
        outcome
    }
}

fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    fs::set_permissions(path, Permissions::from_mode(mode & 0o7777))
}

fn timespec(time: Option<Time>) -> io::Result<Timespec> {
    Ok(match time {
        None => Timespec { tv_sec: 0, tv_nsec: rustix::fs::UTIME_OMIT },
        Some(Time::Now) => Timespec { tv_sec: 0, tv_nsec: rustix::fs::UTIME_NOW },
        Some(Time::At(time)) => {
            let nanos = jiff::Timestamp::try_from(time).map_err(|_| ErrorKind::InvalidInput)?.as_nanosecond();
            Timespec { tv_sec: nanos.div_euclid(1_000_000_000) as i64, tv_nsec: nanos.rem_euclid(1_000_000_000) as i64 }
        }
    })
}
