//! Keeps the results of expensive steps by their input, so that a rename, a copy or a rebuild computes nothing twice.
//!
//! sled gives no space back, so a cache with a limit has two generations. When the newer is half the limit, the older
//! is deleted and a new one is begun. An entry that is used is copied to the newer, so it survives. A cache with no limit
//! has a second generation only while it is swept.

use std::{
    fs, panic,
    path::{Path, PathBuf},
    sync::atomic::{AtomicU64, AtomicUsize, Ordering},
};

use parking_lot::RwLock;

use crate::model::Hash;

/// The size on disk is checked once in this many insertions.
const CHECK_EVERY: usize = 128;
/// sled counts what it caches by its size on disk, and holds several times this in memory.
const SLED_CACHE_BYTES: u64 = 2 << 20;

/// It holds nothing irreplaceable, so a failure here is only a miss.
pub(crate) struct BuildCache {
    folder: PathBuf,
    max_bytes: AtomicU64,
    /// The newest generation is the last.
    generations: RwLock<Vec<Generation>>,
    insertions: AtomicUsize,
}

impl BuildCache {
    pub(crate) fn open(folder: &Path, max_bytes: u64) -> Self {
        let mut numbers = Vec::new();
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            match entry.file_name().to_str().and_then(|name| name.parse::<u64>().ok()) {
                Some(number) => numbers.push(number),
                None => remove_stray_entry(&entry.path()),
            }
        }
        numbers.sort_unstable();
        if numbers.is_empty() {
            numbers.push(0);
        }
        let generations = numbers.into_iter().filter_map(|number| Generation::open(folder, number)).collect();
        let generations = RwLock::new(generations);
        Self { folder: folder.to_owned(), max_bytes: max_bytes.into(), generations, insertions: 0.into() }
    }

    pub(crate) fn set_limit(&self, max_bytes: u64) {
        self.max_bytes.store(max_bytes, Ordering::Relaxed);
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
            generations.iter().rev().enumerate().find_map(|(age, generation)| Some((age, generation.get(key)?)))?
        };
        if age > 0 {
            self.insert(key, &found);
        }
        Some(found)
    }

    /// Returns `None` if the output could not be kept.
    pub(crate) fn put(&self, step: Hash, input: &str, output: &[u8]) -> Option<()> {
        self.insert(key(step, input), output);
        self.get(step, input).map(drop)
    }

    pub(crate) fn flush(&self) {
        if let Some(newest) = self.generations.read().last() {
            newest.db.flush().ok();
        }
    }

    pub(crate) fn bytes_on_disk(&self) -> u64 {
        self.generations.read().iter().map(Generation::bytes_on_disk).sum()
    }

    /// Drops every entry that is not used while `use_entries` runs, and tells whether it did. If that returns false, all entries
    /// stay, and those that were used count as used in the next call too.
    pub(crate) fn keep_only_used(&self, use_entries: impl FnOnce() -> bool) -> bool {
        let mut generations = self.generations.write();
        if let [only] = &generations[..] {
            let next = Generation::open(&self.folder, only.number + 1);
            generations.extend(next);
        }
        let has_begun = generations.len() > 1;
        drop(generations);
        if !has_begun || !use_entries() {
            return false;
        }
        self.flush();
        self.drop_all_but_newest(&mut self.generations.write(), 1);
        true
    }

    fn insert(&self, key: [u8; 16], output: &[u8]) {
        if let Some(newest) = self.generations.read().last() {
            newest.db.insert(key, output).ok();
        }
        if self.insertions.fetch_add(1, Ordering::Relaxed).is_multiple_of(CHECK_EVERY) {
            self.keep_within_limit();
        }
    }

    fn keep_within_limit(&self) {
        let max_bytes = self.max_bytes.load(Ordering::Relaxed);
        let mut generations = self.generations.write();
        let Some(newest) = generations.last() else { return };
        if newest.bytes_on_disk() < max_bytes / 2 {
            return;
        }
        newest.db.flush().ok();
        // A generation that is over the whole limit was made under a higher one, and goes too.
        let kept = if newest.bytes_on_disk() < max_bytes { 1 } else { 0 };
        let next_number = newest.number + 1;
        self.drop_all_but_newest(&mut generations, kept);
        if let Some(next) = Generation::open(&self.folder, next_number) {
            generations.push(next);
        }
    }

    fn drop_all_but_newest(&self, generations: &mut Vec<Generation>, kept: usize) {
        let dropped = generations.len() - kept;
        for Generation { number, db } in generations.drain(..dropped) {
            drop(db);
            fs::remove_dir_all(self.folder.join(number.to_string())).ok();
        }
    }
}

struct Generation {
    /// This is also the name of its folder.
    number: u64,
    db: sled::Db,
}

impl Generation {
    /// A generation that is damaged starts again empty.
    fn open(cache_folder: &Path, number: u64) -> Option<Self> {
        let folder = cache_folder.join(number.to_string());
        if let Some(db) = open_sled(&folder) {
            return Some(Self { number, db });
        }
        fs::remove_dir_all(&folder).ok()?;
        Some(Self { number, db: open_sled(&folder)? })
    }

    fn get(&self, key: [u8; 16]) -> Option<Vec<u8>> {
        let value = self.db.get(key).ok().flatten()?;
        Some(value.to_vec())
    }

    fn bytes_on_disk(&self) -> u64 {
        self.db.size_on_disk().unwrap_or_default()
    }
}

/// A panic in sled counts as a failure to open.
fn open_sled(folder: &Path) -> Option<sled::Db> {
    let open = || sled::Config::new().path(folder).cache_capacity(SLED_CACHE_BYTES).flush_every_ms(None).open().ok();
    panic::catch_unwind(open).ok().flatten()
}

/// Removes a file or folder that is no generation.
fn remove_stray_entry(path: &Path) {
    if fs::remove_file(path).is_err() {
        fs::remove_dir_all(path).ok();
    }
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

    #[test]
    fn a_sweep_that_is_cut_short_drops_nothing_and_the_next_carries_it_on() {
        let folder = tempfile::tempdir().unwrap();
        let (cache, step) = (BuildCache::open(folder.path(), u64::MAX), Hash::of("step"));
        for input in ["early", "late", "unused"] {
            cache.put(step, input, b"output").unwrap();
        }
        assert!(!cache.keep_only_used(|| cache.get(step, "early").is_none()));
        assert!(cache.keep_only_used(|| cache.get(step, "late").is_some()));
        assert_eq!(["early", "late", "unused"].map(|input| cache.get(step, input).is_some()), [true, true, false]);
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}
