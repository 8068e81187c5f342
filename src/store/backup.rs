//! Writes a store to one `.tar.gz`, without what can be rebuilt, and restores it.
//!
//! The ledger is copied first, in one transaction, and the files after it. The files are then never older than the
//! ledger, which is how a daemon finds them at any start.

use std::{
    fs::{self, File, Metadata, Permissions},
    io::{self, BufReader, Seek, Write},
    os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt},
    path::Path,
};

use anyhow::{Context, Result, ensure};
use flate2::{Compression, GzBuilder, bufread::GzDecoder};
use ignore::{DirEntry, WalkBuilder};
use rusqlite::{Connection, OpenFlags};
use tempfile::{NamedTempFile, SpooledTempFile};

use super::{Config, Layout, Ledger};
use crate::{error::Error, model::Clock, platform};

/// The comment in the gzip header, by which a backup is recognised.
const GZIP_COMMENT: &[u8] = b"skc backup";
/// An entry at the top of the store is not copied as a file if its name starts with one of these.
const EXCLUDED_PREFIXES: [&str; 5] = ["derived", "ledger.db", "daemon.", "lost+found", "."];
/// A file that changes while it is read is read again, up to this many times in all.
const MAX_READS: usize = 20;
/// The copy of a larger file is kept on the disk until it goes into the archive.
const MAX_BYTES_IN_MEMORY: usize = 8 << 20;

/// Writes a backup to `target`, and returns how many files it holds. The daemon may be running.
pub(crate) fn create(layout: &Layout, target: &Path) -> Result<usize> {
    ensure!(
        !target.exists() || open(target).is_ok(),
        Error::invalid(format!("{} is there already, and is no backup", target.display()), "give a new file's name")
    );
    let output = NamedTempFile::new_in(target.parent().unwrap_or(target))
        .with_context(|| format!("writing {}", target.display()))?;
    let compressed = GzBuilder::new().comment(GZIP_COMMENT).write(output.as_file(), Compression::fast());
    let mut archive = tar::Builder::new(compressed);
    archive.follow_symlinks(false);

    let ledger_copy = NamedTempFile::new_in(layout.derived())?;
    Connection::open_with_flags(layout.ledger(), OpenFlags::SQLITE_OPEN_READ_ONLY)?
        .execute("VACUUM INTO ?", [ledger_copy.path().to_string_lossy()])?;
    archive.append_path_with_name(ledger_copy.path(), "ledger.db")?;
    let other_files = add_store_files(&mut archive, layout)?;

    archive.into_inner()?.finish()?.sync_all()?;
    output.persist(target)?;
    Ok(1 + other_files)
}

/// Adds all but the ledger, and returns how many regular files that was.
fn add_store_files(archive: &mut tar::Builder<impl Write>, layout: &Layout) -> io::Result<usize> {
    let mut files = 0;
    let walk = WalkBuilder::new(layout.root()).standard_filters(false).filter_entry(is_included).build();
    // The first entry is the root itself.
    for entry in walk.skip(1) {
        let outcome = match entry {
            Ok(entry) => add_entry(archive, layout, &entry),
            Err(error) => Err(io::Error::new(error.io_error().map_or(io::ErrorKind::Other, io::Error::kind), error)),
        };
        match outcome {
            Ok(added) => files += added,
            // What was deleted meanwhile is no longer part of the store.
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            Err(error) => return Err(error),
        }
    }
    Ok(files)
}

fn is_included(entry: &DirEntry) -> bool {
    if entry.depth() > 1 {
        return true;
    }
    let name = entry.file_name().to_string_lossy();
    !EXCLUDED_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
}

/// Adds a file, an empty folder or a link. Returns how many regular files it added, which is one or none.
fn add_entry(archive: &mut tar::Builder<impl Write>, layout: &Layout, entry: &DirEntry) -> io::Result<usize> {
    let path = entry.path();
    let name = path.strip_prefix(layout.root()).unwrap_or(path);
    let with_name = |error: io::Error| io::Error::new(error.kind(), format!("{}: {error}", name.display()));
    let Some(kind) = entry.file_type() else { return Ok(0) };
    if kind.is_file() {
        add_file(archive, path, name, &layout.derived()).map_err(with_name)?;
        return Ok(1);
    }
    if kind.is_dir() || kind.is_symlink() {
        archive.append_path_with_name(path, name).map_err(with_name)?;
    }
    Ok(0)
}

/// Copies the file first, in the hope of a moment when nobody is writing to it.
fn add_file(archive: &mut tar::Builder<impl Write>, path: &Path, name: &Path, temp_folder: &Path) -> io::Result<()> {
    let mut copy = SpooledTempFile::new_in(MAX_BYTES_IN_MEMORY, temp_folder);
    let mut header = tar::Header::new_gnu();
    for _ in 0..MAX_READS {
        let mut file = File::options().read(true).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK).open(path)?;
        let before = file.metadata()?;
        copy.rewind()?;
        copy.set_len(0)?;
        header.set_metadata(&before);
        header.set_size(io::copy(&mut file, &mut copy)?);
        if is_unchanged(&before, &file.metadata()?) {
            break;
        }
    }
    copy.rewind()?;
    archive.append_data(&mut header, name, copy)
}

fn is_unchanged(before: &Metadata, after: &Metadata) -> bool {
    before.len() == after.len() && before.ctime() == after.ctime() && before.ctime_nsec() == after.ctime_nsec()
}

/// Makes a new store at `store`. Unless it is the `same_device`, it syncs as a new one and leaves the scheduled
/// exports to the original, so that both can be in use.
pub(crate) fn restore(backup: &Path, store: &Path, same_device: bool) -> Result<()> {
    let is_new = fs::read_dir(store).map_or(!store.exists(), |mut entries| entries.next().is_none());
    ensure!(
        is_new,
        Error::invalid(
            format!("{} is not empty, and a restore replaces nothing", store.display()),
            "give `--store` a new folder, or move that one aside"
        )
    );
    let parent = store.parent().context("the store has no folder above it")?;
    fs::create_dir_all(parent)?;
    let staged = tempfile::Builder::new().permissions(Permissions::from_mode(0o700)).tempdir_in(parent)?;
    unpack(backup, staged.path()).map_err(|error| {
        Error::invalid(
            format!("{} can't be restored: {error:#}", backup.display()),
            "give a whole file that `skc backup create` wrote",
        )
    })?;

    let (mut ledger, catalog) = Ledger::open(&staged.path().join("ledger.db"), Clock::default())?;
    if !same_device {
        ledger.become_new_device(&catalog)?;
        remove_scheduled_exports(&Layout::create(staged.path())?)?;
    }
    drop(ledger);
    platform::sync_filesystem(staged.path())?;
    Ok(fs::rename(staged.path(), store)?)
}

fn unpack(backup: &Path, folder: &Path) -> Result<()> {
    let mut archive = tar::Archive::new(open(backup)?);
    archive.unpack(folder)?;
    // The checksum is at the very end.
    io::copy(&mut archive.into_inner(), &mut io::sink())?;
    ensure!(folder.join("ledger.db").is_file(), "it has no ledger");
    Ok(())
}

fn remove_scheduled_exports(layout: &Layout) -> Result<()> {
    for folder in Config::load(layout).unwrap_or_default().exports.keys() {
        Config::set(layout, "exports", &folder.to_string_lossy(), None::<&str>)?;
    }
    Ok(())
}

fn open(backup: &Path) -> Result<GzDecoder<BufReader<File>>> {
    let input = GzDecoder::new(BufReader::new(File::open(backup)?));
    let comment = input.header().and_then(|header| header.comment());
    ensure!(comment == Some(GZIP_COMMENT), "it is not a backup of skc's");
    Ok(input)
}
