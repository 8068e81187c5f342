//! Saves a value with paged collections in a folder, and opens it again.
//!
//! The folder has two files. `ID.blocks` only grows, until more than half of it is unused and it is written afresh under a new
//! id. `root` has the rest of the value and says how long that file is. It is replaced last, so a crash leaves the checkpoint before.

use std::{
    fs::{self, File},
    io::{self, Seek, SeekFrom, Write},
    os::unix::fs::FileExt,
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Instant,
};

use anyhow::{Context as _, Result, ensure};
use memmap2::MmapOptions;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::{
    block::MappedFile,
    schedule::{Activity, MANY_CHANGES, Schedule},
    session::{Kept, Loading, Saving},
};
use crate::model::Hash;

const ROOT: &str = "root";
/// This much that is unused is never worth writing the file afresh.
const TOLERATED_WASTE: u64 = 1 << 20;
/// The file is checked for damage in steps of this size. The first is taken when it is opened.
const CHECKED_AT_ONCE: u64 = 16 << 20;
const READ_BYTES: usize = 1 << 18;

pub(crate) struct Checkpoint {
    folder: PathBuf,
    version: Hash,
    /// A save is due once this many bytes of blocks have been loaded.
    budget: u64,
    current: Option<Current>,
    schedule: Schedule,
}

/// The start of the root file. The value follows, and then the checksum of both.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Header {
    version: Hash,
    id: u64,
    length: u64,
    live_bytes: u64,
    checksum: u32,
}

struct Current {
    header: Header,
    mapped: Arc<MappedFile>,
    /// It is `None` once all that was there at the start has been checked.
    check: Option<Check>,
}

struct Check {
    file: File,
    position: u64,
    checksum: crc32fast::Hasher,
    expected: Header,
}

impl Checkpoint {
    /// `version` is a hash of the code and the settings that make the value. `budget_kib` bounds the blocks in memory, by their
    /// size when they are decompressed.
    pub(crate) fn new(folder: PathBuf, version: Hash, budget_kib: u64) -> Self {
        Self { folder, version, budget: budget_kib << 10, current: None, schedule: Schedule::new() }
    }

    /// Gives the value that was saved, unless there is none, it is damaged, or it is of another version.
    pub(crate) fn load<T: DeserializeOwned>(&mut self) -> Option<T> {
        let root = fs::read(self.folder.join(ROOT)).ok()?;
        let loaded = self.open(&root);
        if let Err(error) = &loaded {
            tracing::info!("making {} again: {error:#}", self.folder.display());
            self.delete().ok();
        }
        loaded.ok()
    }

    fn open<T: DeserializeOwned>(&mut self, root: &[u8]) -> Result<T> {
        let (root, checksum) = root.split_last_chunk().context("its root is empty")?;
        ensure!(crc32fast::hash(root) == u32::from_le_bytes(*checksum), "its root is damaged");
        let (header, value): (Header, _) = postcard::take_from_bytes(root)?;
        ensure!(header.version == self.version, "it was made by other code, or with other settings");
        let file = File::open(self.blocks(header.id))?;
        ensure!(file.metadata()?.len() >= header.length, "its blocks are cut short");
        let mapped = self.map(&file, header, Arc::default())?;
        let check = Check { file, position: 0, checksum: crc32fast::Hasher::new(), expected: header };
        self.current = Some(Current { header, mapped: mapped.clone(), check: Some(check) });
        ensure!(!self.finds_damage(), "its blocks are damaged");
        Ok(Loading { file: mapped, kept: Kept::default() }.run(|| postcard::from_bytes(value))?)
    }

    /// Checks some more of the file, and tells whether any damage is known. The value must then be made from nothing.
    pub(crate) fn finds_damage(&mut self) -> bool {
        let Some(Current { mapped, check, .. }) = &mut self.current else { return false };
        match check.as_mut().map(Check::step) {
            Some(Ok(true)) => *check = None,
            Some(Err(_)) => mapped.give_up(),
            Some(Ok(false)) | None => {}
        }
        mapped.is_damaged.load(Ordering::SeqCst)
    }

    pub(crate) fn note_changes(&mut self, count: usize) {
        self.schedule.changes += count;
    }

    /// All of the value is to be saved as soon as things are quiet.
    pub(crate) fn note_rewrite(&mut self) {
        self.note_changes(MANY_CHANGES);
    }

    pub(crate) fn has_many_changes(&self) -> bool {
        self.schedule.changes >= MANY_CHANGES
    }

    pub(crate) fn has_changes(&self) -> bool {
        self.schedule.changes > 0
    }

    /// Whether the value has changed or been loaded enough to be worth saving now.
    pub(crate) fn is_due(&self, activity: Activity) -> bool {
        let loaded = self.current.as_ref().map_or(0, |current| current.mapped.loaded.load(Ordering::Relaxed));
        self.schedule.is_due(activity, loaded > self.budget)
    }

    /// Saves `value`, and gives it back with its blocks unloaded.
    pub(crate) fn save<T: Serialize + DeserializeOwned>(&mut self, value: &T) -> Result<T> {
        let is_lean = |header: &Header| header.length <= 2 * header.live_bytes + TOLERATED_WASTE;
        self.write(value, self.current.as_ref().map(|current| current.header).filter(is_lean))
    }

    /// Like [`Self::save`], but leaves no byte on the disk that `value` no longer has.
    pub(crate) fn save_afresh<T: Serialize + DeserializeOwned>(&mut self, value: &T) -> Result<T> {
        self.write(value, None)
    }

    /// Values that were loaded from it stay readable.
    pub(crate) fn delete(&mut self) -> io::Result<()> {
        self.current = None;
        if self.folder.exists() { fs::remove_dir_all(&self.folder) } else { Ok(()) }
    }

    /// Appends to the file of `before`, or with `None` begins a new one.
    fn write<T: Serialize + DeserializeOwned>(&mut self, value: &T, before: Option<Header>) -> Result<T> {
        let started = Instant::now();
        let written = self.try_write(value, before);
        self.schedule.note_save(started, written.is_ok());
        // This also takes away what a failure has left, which may be what fills the disk.
        let tidied = self.remove_other_files();
        if let Some(Header { id, length, .. }) = before.filter(|_| written.is_err()) {
            File::options().write(true).open(self.blocks(id))?.set_len(self.length().max(length))?;
        }
        let value = written.with_context(|| format!("saving {}", self.folder.display()))?;
        tidied?;
        Ok(value)
    }

    fn try_write<T: Serialize + DeserializeOwned>(&mut self, value: &T, before: Option<Header>) -> Result<T> {
        // A copy would give damaged blocks a sound checksum.
        while before.is_none() && self.current.as_ref().is_some_and(|current| current.check.is_some()) {
            ensure!(!self.finds_damage(), "it is damaged");
        }
        let Header { id, length, checksum, .. } = match before {
            Some(header) => header,
            None => Header { version: self.version, id: getrandom::u64()?, length: 0, live_bytes: 0, checksum: 0 },
        };
        fs::create_dir_all(&self.folder)?;
        let mut file = File::options().read(true).write(true).create_new(before.is_none()).open(self.blocks(id))?;
        file.set_len(length)?;
        file.seek(SeekFrom::End(0))?;

        let (value, saving) = Saving::new(id, file, length, checksum)?.run(|| postcard::to_stdvec(value));
        let Saving { file, length, checksum, live_bytes, kept, failure, .. } = saving;
        failure.map_or(Ok(()), Err)?;
        let value = value?;
        let file = file.into_inner().map_err(io::IntoInnerError::into_error)?;
        file.sync_data()?;
        let header = Header { version: self.version, id, length, live_bytes, checksum: checksum.finalize() };
        let same_file = self.current.as_ref().filter(|_| before.is_some());
        let is_damaged = same_file.map(|current| current.mapped.is_damaged.clone()).unwrap_or_default();
        ensure!(!is_damaged.load(Ordering::SeqCst), "it is damaged");
        let mapped = self.map(&file, header, is_damaged)?;
        self.write_root(header, &value)?;

        let check = self.current.take().and_then(|current| current.check);
        self.current = Some(Current { header, mapped: mapped.clone(), check });
        Ok(Loading { file: mapped, kept }.run(|| postcard::from_bytes(&value))?)
    }

    fn write_root(&self, header: Header, value: &[u8]) -> Result<()> {
        let mut root = postcard::to_stdvec(&header)?;
        root.extend(value);
        root.extend(crc32fast::hash(&root).to_le_bytes());
        let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
        file.write_all(&root)?;
        file.persist(self.folder.join(ROOT))?;
        Ok(())
    }

    fn map(&self, file: &File, header: Header, is_damaged: Arc<AtomicBool>) -> Result<Arc<MappedFile>> {
        // SAFETY: Only this checkpoint writes the file, and it never changes or cuts off what a root has listed.
        let bytes = unsafe { MmapOptions::new().len(usize::try_from(header.length)?).map(file)? };
        Ok(Arc::new(MappedFile { id: header.id, bytes, root: self.folder.join(ROOT), loaded: 0.into(), is_damaged }))
    }

    fn length(&self) -> u64 {
        self.current.as_ref().map_or(0, |current| current.header.length)
    }

    fn blocks(&self, id: u64) -> PathBuf {
        self.folder.join(format!("{id:016x}.blocks"))
    }

    fn remove_other_files(&self) -> io::Result<()> {
        let own = self.current.as_ref().map(|current| self.blocks(current.header.id));
        let is_own = |path: &Path| path.ends_with(ROOT) || own.as_deref() == Some(path);
        let paths = fs::read_dir(&self.folder)?.flatten().map(|entry| entry.path());
        paths.filter(|path| !is_own(path)).try_for_each(fs::remove_file)
    }
}

impl Check {
    /// Tells whether it has reached the end. It reads the file and not its mapping, which would then count as memory in use.
    fn step(&mut self) -> Result<bool> {
        let end = self.expected.length.min(self.position + CHECKED_AT_ONCE);
        let mut buffer = vec![0; READ_BYTES];
        while self.position < end {
            let bytes = &mut buffer[..READ_BYTES.min((end - self.position) as usize)];
            self.file.read_exact_at(bytes, self.position)?;
            self.checksum.update(bytes);
            self.position += bytes.len() as u64;
        }
        let is_done = self.position == self.expected.length;
        ensure!(!is_done || self.checksum.clone().finalize() == self.expected.checksum, "the checksum differs");
        Ok(is_done)
    }
}
