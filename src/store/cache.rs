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
        let key = Hash::of([step.0, Hash::of(input).0].as_flattened()).0;
        if let Some(found) = self.db.as_ref().and_then(|db| db.get(key).ok().flatten()) {
            return Ok(found.to_vec());
        }
        let output = compute()?;
        if let Some(db) = &self.db {
            db.insert(key, output.as_slice()).ok();
        }
        Ok(output)
    }

    pub fn flush(&self) {
        if let Some(db) = &self.db {
            db.flush().ok();
        }
    }
}
