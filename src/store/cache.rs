//! The results of expensive steps, by what went into them. A rename, a copy or a rebuild computes nothing twice.
//!
//! sled gives no space back, so a cache with a limit has two generations. When the newer is half the limit, the older is
//! deleted and a new one is begun. What is used is copied forward, and so outlasts that.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::atomic::{AtomicUsize, Ordering},
};

use parking_lot::RwLock;

use crate::model::Hash;

/// The size on disk is looked at after so many insertions.
const CHECK_EVERY: usize = 128;

/// It holds nothing irreplaceable, so a failure here is only a miss.
pub(crate) struct BuildCache {
    folder: PathBuf,
    most_bytes: u64,
    /// Each with its number, the newest last.
    generations: RwLock<Vec<(u64, sled::Db)>>,
    insertions: AtomicUsize,
}

impl BuildCache {
    pub(crate) fn open(folder: &Path, most_bytes: u64) -> Self {
        let mut numbers = Vec::new();
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            match entry.file_name().to_str().and_then(|name| name.parse::<u64>().ok()) {
                Some(number) => numbers.push(number),
                None => drop(fs::remove_file(entry.path()).or_else(|_| fs::remove_dir_all(entry.path()))),
            }
        }
        numbers.sort_unstable();
        if numbers.is_empty() {
            numbers.push(0);
        }
        let generations = numbers.into_iter().filter_map(|number| open_generation(folder, number)).collect();
        Self { folder: folder.to_owned(), most_bytes, generations: RwLock::new(generations), insertions: 0.into() }
    }

    /// `step` names the computation with its version or model.
    pub(crate) fn get_or_compute<E>(
        &self,
        step: Hash,
        input: &str,
        compute: impl FnOnce() -> Result<Vec<u8>, E>,
    ) -> Result<Vec<u8>, E> {
        if let Some(found) = self.get(step, input) {
            return Ok(found);
        }
        let output = compute()?;
        self.insert(key(step, input), &output);
        Ok(output)
    }

    pub(crate) fn get(&self, step: Hash, input: &str) -> Option<Vec<u8>> {
        let key = key(step, input);
        let (age, found) = {
            let generations = self.generations.read();
            generations.iter().rev().enumerate().find_map(|(age, (_, db))| Some((age, db.get(key).ok()??.to_vec())))?
        };
        if age > 0 {
            self.insert(key, &found);
        }
        Some(found)
    }

    pub(crate) fn flush(&self) {
        if let Some((_, newest)) = self.generations.read().last() {
            newest.flush().ok();
        }
    }

    fn insert(&self, key: [u8; 16], output: &[u8]) {
        if let Some((_, newest)) = self.generations.read().last() {
            newest.insert(key, output).ok();
        }
        if self.insertions.fetch_add(1, Ordering::Relaxed).is_multiple_of(CHECK_EVERY) {
            self.keep_within_limit();
        }
    }

    fn keep_within_limit(&self) {
        let mut generations = self.generations.write();
        let size = |db: &sled::Db| db.size_on_disk().unwrap_or_default();
        let Some((number, newest)) = generations.last().filter(|(_, newest)| size(newest) >= self.most_bytes / 2)
        else {
            return;
        };
        newest.flush().ok();
        // One that is far too large was made under a higher limit.
        let kept = usize::from(size(newest) < self.most_bytes);
        let (next, dropped) = (number + 1, generations.len() - kept);
        for (number, db) in generations.drain(..dropped) {
            drop(db);
            fs::remove_dir_all(self.folder.join(number.to_string())).ok();
        }
        generations.extend(open_generation(&self.folder, next));
    }
}

/// One that is damaged starts again empty.
fn open_generation(folder: &Path, number: u64) -> Option<(u64, sled::Db)> {
    let folder = folder.join(number.to_string());
    // sled counts what it caches by its size on disk, and holds several times that.
    let open = || sled::Config::new().path(&folder).cache_capacity(2 << 20).flush_every_ms(None).open().ok();
    let guarded = || std::panic::catch_unwind(open).ok().flatten();
    let db = guarded().or_else(|| fs::remove_dir_all(&folder).ok().and_then(|()| guarded()))?;
    Some((number, db))
}

fn key(step: Hash, input: &str) -> [u8; 16] {
    Hash::of([step.0, Hash::of(input).0].as_flattened()).0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cache_keeps_to_its_limit_and_keeps_what_is_used() {
        const LIMIT: u64 = 8 << 20;
        let folder = tempfile::tempdir().unwrap();
        let (cache, step) = (BuildCache::open(folder.path(), LIMIT), Hash::of("step"));
        for number in 0..40_000 {
            cache.get_or_compute(step, &number.to_string(), || anyhow::Ok(vec![7; 400])).unwrap();
            assert!(cache.get(step, "0").is_some());
        }
        cache.flush();
        let files = ignore::Walk::new(folder.path()).map(|entry| entry.unwrap().metadata().unwrap().len());
        assert!(files.sum::<u64>() <= LIMIT + LIMIT / 8);
        assert!(cache.get(step, "1").is_none() && cache.get(step, "39999").is_some());
    }
}
