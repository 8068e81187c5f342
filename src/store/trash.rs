//! The raw bytes of inbox files that were overwritten or deleted, and of files left in `scratch/`.
//!
//! `trash/<id>` is the file, where the id is when it was put there, and the symlink `<id>.from` spells its path in
//! the tree. The link is made first, so no file is ever there without its name.

use std::{
    ffi::OsStr,
    fs, io,
    os::unix::{
        ffi::OsStrExt,
        fs::{DirEntryExt, MetadataExt, symlink},
    },
    path::{Path, PathBuf},
};

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::Layout;
use super::layout::create_parents;
use crate::model::Clock;
use std::os::unix::fs::PermissionsExt;

const KEPT_FOR: SignedDuration = SignedDuration::from_hours(30 * 24);

const SCRATCH_KEPT_FOR: SignedDuration = SignedDuration::from_hours(7 * 24);

pub struct Trash {
    folder: PathBuf,
    store: PathBuf,
    clock: Clock,
    last: parking_lot::Mutex<i64>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TrashEntry {
    pub id: i64,
    /// Such as `inbox/notes.md`.
    #[serde(with = "lossy")]
    pub path: PathBuf,
    pub time: Timestamp,
    pub bytes: u64,
}

impl Trash {
    pub fn open(layout: &Layout, clock: Clock) -> io::Result<Self> {
        let trash = Self { folder: layout.trash(), store: layout.root().to_owned(), clock, last: 0.into() };
        *trash.last.lock() = trash.ids()?.into_iter().max().unwrap_or_default();
        Ok(trash)
    }

    /// Keeps a file whose name is about to be removed or taken by another. This copies nothing.
    pub fn keep_unlinked(&self, file: &Path) -> io::Result<()> {
        self.keep(
            file,
            |links, kept| if links == 1 && fs::hard_link(file, kept).is_ok() { Ok(()) } else { copy(file, kept) },
        )
    }

    /// Keeps a file that is about to be changed in place.
    pub fn keep_copy(&self, file: &Path) -> io::Result<()> {
        self.keep(file, |_, kept| copy(file, kept))
    }

    fn keep(&self, file: &Path, save: impl FnOnce(u64, &Path) -> io::Result<()>) -> io::Result<()> {
        let (Some(name), Ok(metadata)) = (self.name_to_keep(file), fs::symlink_metadata(file)) else { return Ok(()) };
        if !metadata.is_file() || metadata.len() == 0 {
            return Ok(());
        }
        save(metadata.nlink(), &self.place_for(name)?)
    }

    fn place_for(&self, name: &Path) -> io::Result<PathBuf> {
        let id = {
            let mut last = self.last.lock();
            *last = self.clock.now().as_microsecond().max(*last + 1);
            *last
        };
        symlink(name, self.label(id)).map(|()| self.file(id))
    }

    /// Takes in each entry at the top of `scratch/` in which nothing has been written or moved for long. A folder goes whole
    /// or not at all, since half of a checkout is of no use.
    pub fn sweep_scratch(&self) -> io::Result<()> {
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
        }) {
            for (metadata, folder) in entries.iter().filter(|(metadata, _)| metadata.is_dir()) {
                fs::set_permissions(folder, fs::Permissions::from_mode(metadata.mode() | 0o700))?;
            }
            for (metadata, path) in entries.iter().rev() {
                if metadata.is_dir() {
                    fs::remove_dir(path)?
                } else {
                    fs::rename(path, self.place_for(path.strip_prefix(&self.store).unwrap_or(path))?)?
                }
            }
        }
        Ok(())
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
    pub fn detach(&self, open: &fs::Metadata) -> io::Result<()> {
        if open.nlink() == 0 {
            return Ok(());
        }
        let mut shared = fs::read_dir(&self.folder)?.flatten().filter(|entry| entry.ino() == open.ino());
        shared.try_for_each(|entry| copy(&entry.path(), &entry.path()))
    }

    /// Newest first.
    pub fn entries(&self) -> io::Result<Vec<TrashEntry>> {
        let entry = |id| {
            let (path, time) = (fs::read_link(self.label(id)).ok()?, Timestamp::from_microsecond(id).ok()?);
            Some(TrashEntry { id, path, time, bytes: fs::metadata(self.file(id)).ok()?.len() })
        };
        let mut entries: Vec<_> = self.ids()?.into_iter().filter_map(entry).collect();
        entries.sort_by_key(|entry| std::cmp::Reverse(entry.id));
        Ok(entries)
    }

    /// Puts a copy of `entry` at its path. What was there goes to the trash in turn.
    pub fn restore(&self, entry: &TrashEntry) -> io::Result<()> {
        let target = self.store.join(&entry.path);
        if target.exists() && !entry.path.starts_with("inbox") {
            return Err(io::ErrorKind::AlreadyExists.into());
        }
        create_parents(&self.store, &entry.path)?;
        self.keep_unlinked(&target)?;
        copy_via(&self.folder, &self.file(entry.id), &target)
    }

    pub fn remove(&self, id: i64) -> io::Result<()> {
        // A crash can leave a label with no file.
        if self.file(id).exists() {
            fs::remove_file(self.file(id))?;
        }
        fs::remove_file(self.label(id))
    }

    pub fn expire(&self) -> io::Result<()> {
        // A clock that was set ahead must not destroy anything.
        let oldest = (self.clock.now().min(Timestamp::now()) - KEPT_FOR).as_microsecond();
        self.ids()?.into_iter().filter(|&id| id < oldest).try_for_each(|id| self.remove(id))
    }

    fn ids(&self) -> io::Result<Vec<i64>> {
        let names = fs::read_dir(&self.folder)?.flatten().map(|entry| entry.file_name());
        Ok(names.filter_map(|name| name.to_str()?.strip_suffix(".from")?.parse().ok()).collect())
    }

    /// The id of the latest entry.
    pub fn latest(&self) -> i64 {
        *self.last.lock()
    }

    pub fn file(&self, id: i64) -> PathBuf {
        self.folder.join(id.to_string())
    }

    fn label(&self, id: i64) -> PathBuf {
        self.folder.join(format!("{id}.from"))
    }
}

fn copy(from: &Path, to: &Path) -> io::Result<()> {
    copy_via(to.parent().unwrap_or(to), from, to)
}

/// Goes through a temporary file in `folder`, so that `to` is never seen half written.
fn copy_via(folder: &Path, from: &Path, to: &Path) -> io::Result<()> {
    let temporary = tempfile::NamedTempFile::new_in(folder)?;
    fs::copy(from, temporary.path())?;
    // The time is the date of a note that states none.
    temporary.as_file().set_modified(fs::metadata(from)?.modified()?)?;
    temporary.persist(to)?;
    Ok(())
}

/// A name that isn't UTF-8 must not stop the rest from being listed.
mod lossy {
    use std::path::{Path, PathBuf};

    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&path.to_string_lossy())
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<PathBuf, D::Error> {
        PathBuf::deserialize(deserializer)
    }
}
