//! A store as one `.tar.gz`, without what can be rebuilt.
//!
//! The ledger is copied first, in one transaction, and the files after it. The files are then never older than the
//! ledger, which is how a daemon finds them at any start.

use std::{
    fs::{self, File},
    io::{self, BufReader, Seek},
    os::unix::fs::{MetadataExt, OpenOptionsExt},
    path::Path,
};

use anyhow::{Context, Result, ensure};
use flate2::{Compression, GzBuilder, bufread::GzDecoder};
use rusqlite::{Connection, OpenFlags};

use super::{Config, Layout, Ledger};
use crate::{error::Error, model::Clock};

const MARK: &[u8] = b"skc backup";
/// A file that is being written is read again so often, for a moment when it stands still.
const TRIES: usize = 20;

/// Gives how many files it holds. The daemon may be running.
pub(crate) fn create(layout: &Layout, target: &Path) -> Result<usize> {
    ensure!(
        !target.exists() || open(target).is_ok(),
        Error::invalid(format!("{} is there already, and is no backup", target.display()), "give a new file's name")
    );
    let output = tempfile::NamedTempFile::new_in(target.parent().unwrap_or(target))
        .with_context(|| format!("writing {}", target.display()))?;
    let mut archive = tar::Builder::new(GzBuilder::new().comment(MARK).write(output.as_file(), Compression::fast()));
    archive.follow_symlinks(false);
    let copy = tempfile::NamedTempFile::new_in(layout.derived())?;
    Connection::open_with_flags(layout.ledger(), OpenFlags::SQLITE_OPEN_READ_ONLY)?
        .execute("VACUUM INTO ?", [copy.path().to_string_lossy()])?;
    archive.append_path_with_name(copy.path(), "ledger.db")?;

    let (root, mut files) = (layout.root(), 1);
    let is_kept = |entry: &ignore::DirEntry| {
        entry.depth() > 1
            || !["derived", "ledger.db", "daemon.", "lost+found", "."]
                .iter()
                .any(|own| entry.file_name().to_string_lossy().starts_with(own))
    };
    for entry in ignore::WalkBuilder::new(root).standard_filters(false).filter_entry(is_kept).build().skip(1) {
        let added = entry
            .map_err(|error| error.io_error().map_or(io::ErrorKind::Other, io::Error::kind).into())
            .and_then(|entry| {
                let (path, name) = (entry.path(), entry.path().strip_prefix(root).unwrap_or(entry.path()));
                match entry.file_type() {
                    Some(kind) if kind.is_file() => {
                        add_file(&mut archive, path, name, &layout.derived()).map(|()| files += 1)
                    }
                    Some(kind) if kind.is_dir() || kind.is_symlink() => archive.append_path_with_name(path, name),
                    _ => Ok(()),
                }
                .map_err(|error| io::Error::new(error.kind(), format!("{}: {error}", name.display())))
            });
        // What was deleted meanwhile belongs to no later moment.
        added.or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })?;
    }
    archive.into_inner()?.finish()?.sync_all()?;
    output.persist(target)?;
    Ok(files)
}

fn add_file(archive: &mut tar::Builder<impl io::Write>, path: &Path, name: &Path, spare: &Path) -> io::Result<()> {
    let mut copy = tempfile::SpooledTempFile::new_in(8 << 20, spare);
    let mut header = tar::Header::new_gnu();
    for _ in 0..TRIES {
        let mut file = File::options().read(true).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK).open(path)?;
        let before = file.metadata()?;
        copy.rewind()?;
        copy.set_len(0)?;
        header.set_metadata(&before);
        header.set_size(io::copy(&mut file, &mut copy)?);
        let after = file.metadata()?;
        if (before.len(), before.ctime(), before.ctime_nsec()) == (after.len(), after.ctime(), after.ctime_nsec()) {
            break;
        }
    }
    copy.rewind()?;
    archive.append_data(&mut header, name, copy)
}

/// Makes a new store at `store`. Unless it is the `same_device`, it syncs as a new one and leaves the scheduled
/// exports to the old one, so that both can be in use.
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
    let staged =
        tempfile::Builder::new().permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700)).tempdir_in(parent)?;
    let unpack = || {
        let mut archive = tar::Archive::new(open(backup)?);
        archive.unpack(staged.path())?;
        // The checksum is at the very end.
        io::copy(&mut archive.into_inner(), &mut io::sink())?;
        ensure!(staged.path().join("ledger.db").is_file(), "it has no ledger");
        Ok(())
    };
    unpack().map_err(|error: anyhow::Error| {
        Error::invalid(
            format!("{} can't be restored: {error:#}", backup.display()),
            "give a whole file that `skc backup create` wrote",
        )
    })?;
    let (mut ledger, catalog) = Ledger::open(&staged.path().join("ledger.db"), Clock::default())?;
    if !same_device {
        ledger.become_new_device(&catalog)?;
        let layout = Layout::create(staged.path())?;
        for folder in Config::load(&layout).unwrap_or_default().exports.keys() {
            Config::set(&layout, "exports", &folder.to_string_lossy(), None)?;
        }
    }
    drop(ledger);
    crate::platform::sync_filesystem(staged.path())?;
    Ok(fs::rename(staged.path(), store)?)
}

fn open(backup: &Path) -> Result<GzDecoder<BufReader<File>>> {
    let input = GzDecoder::new(BufReader::new(File::open(backup)?));
    ensure!(input.header().and_then(|header| header.comment()) == Some(MARK), "it is not a backup of skc's");
    Ok(input)
}
