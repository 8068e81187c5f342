//! The results of expensive steps, by what went into them. A rename, a copy or a rebuild computes nothing twice.

use std::{fs, path::Path};

use crate::model::Hash;

/// It holds nothing irreplaceable, so a failure here is only a miss.
pub struct BuildCache {
    db: Option<sled::Db>,
}

impl BuildCache {
    pub fn open(folder: &Path) -> Self {
        // sled counts what it caches by its size on disk, and holds several times that.
        let open = || sled::Config::new().path(folder).cache_capacity(2 << 20).flush_every_ms(None).open().ok();
        let guarded = || std::panic::catch_unwind(open).ok().flatten();
        Self { db: guarded().or_else(|| fs::remove_dir_all(folder).ok().and_then(|()| guarded())) }
    }

    /// `step` names the computation with its version or model.
    pub fn get_or_compute<E>(
        &self,
        step: Hash,
        input: &str,
        compute: impl FnOnce() -> Result<Vec<u8>, E>,
    ) -> Result<Vec<u8>, E> {
        if let Some(found) = self.get(step, input) {
            return Ok(found);
        }
        let output = compute()?;
        if let Some(db) = &self.db {
            db.insert(key(step, input), output.as_slice()).ok();
        }
        Ok(output)
    }

    pub fn get(&self, step: Hash, input: &str) -> Option<Vec<u8>> {
        Some(self.db.as_ref()?.get(key(step, input)).ok()??.to_vec())
    }

    pub fn flush(&self) {
        if let Some(db) = &self.db {
            db.flush().ok();
        }
    }
}

fn key(step: Hash, input: &str) -> [u8; 16] {
    Hash::of([step.0, Hash::of(input).0].as_flattened()).0
}
