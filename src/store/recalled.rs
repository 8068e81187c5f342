//! Notes what each conversation has been reminded of, so that it is told nothing twice. It holds only hashes.

use std::{
    fs::{self, File},
    io::Write,
    path::PathBuf,
    time::Duration,
};

use anyhow::Result;

use super::Layout;
use crate::model::Hash;

/// The list of a conversation that has been told nothing for this long is deleted.
const KEPT_FOR: Duration = Duration::from_secs(30 * 24 * 3600);

/// The list of one conversation, with a key on each line.
pub(crate) struct AlreadyRecalled {
    folder: PathBuf,
    file: PathBuf,
    keys: String,
}

impl AlreadyRecalled {
    pub(crate) fn open(layout: &Layout, session: &str) -> Self {
        let folder = layout.recalled();
        let file = folder.join(Hash::of(session).short());
        Self { keys: fs::read_to_string(&file).unwrap_or_default(), folder, file }
    }

    pub(crate) fn has(&self, key: &str) -> bool {
        self.keys.lines().any(|line| line == key)
    }

    pub(crate) fn add(&self, keys: impl Iterator<Item = String>) -> Result<()> {
        let lines: String = keys.map(|key| key + "\n").collect();
        if lines.is_empty() {
            return Ok(());
        }
        if self.keys.is_empty() {
            fs::create_dir_all(&self.folder)?;
            self.delete_old_lists()?;
        }
        Ok(File::options().create(true).append(true).open(&self.file)?.write_all(lines.as_bytes())?)
    }

    fn delete_old_lists(&self) -> Result<()> {
        for entry in fs::read_dir(&self.folder)?.flatten() {
            if entry.metadata()?.modified()?.elapsed().is_ok_and(|age| age > KEPT_FOR) {
                fs::remove_file(entry.path()).ok();
            }
        }
        Ok(())
    }
}
