//! Finds out which file the daemon crashed on, so that one file can't stop it at every start.
//!
//! While a file is worked on, a hash of it is in a slot of `daemon.working`. What a start finds there was being worked
//! on when the last daemon died. That may be chance, so such a file is tried again, alone, before it is set aside.

use std::{
    fs::{self, File},
    os::unix::fs::FileExt,
    path::PathBuf,
};

use anyhow::{Result, bail};
use parking_lot::Mutex;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{Layout, replace_file};
use crate::model::{DocPath, Hash};

/// Work that was unfinished at this many crashes in a row is set aside.
const MAX_CRASHES: u8 = 3;
const FREE_SLOT: [u8; 16] = [0; 16];

/// One step of the work on one state of a file.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct WorkId(Hash);

impl WorkId {
    /// `state` changes when the file does, which gives it a fresh start.
    pub(crate) fn new(step: &str, path: &DocPath, state: &[u8]) -> Self {
        Self(Hash::of([step.as_bytes(), path.as_str().as_bytes(), state].join(&0)))
    }
}

/// A failure to write here only means that a crash goes unexplained, so none is reported.
pub(crate) struct Crashes {
    /// The file `daemon.working`.
    slots_file: Option<File>,
    /// Whether each slot of that file is taken.
    slots: Mutex<Vec<bool>>,
    /// How often each piece of work was unfinished at a crash.
    counts: Mutex<FxHashMap<WorkId, u8>>,
    counts_path: PathBuf,
}

impl Crashes {
    pub(crate) fn open(layout: &Layout) -> Self {
        let saved = fs::read(layout.crash_counts()).unwrap_or_default();
        let saved: Vec<(Hash, u8)> = serde_json::from_slice(&saved).unwrap_or_default();
        let mut counts: FxHashMap<WorkId, u8> = saved.into_iter().map(|(hash, count)| (WorkId(hash), count)).collect();
        let last_slots = fs::read(layout.work_slots()).unwrap_or_default();
        let unfinished: Vec<&[u8; 16]> = last_slots.as_chunks().0.iter().filter(|slot| **slot != FREE_SLOT).collect();
        for slot in &unfinished {
            let count = counts.entry(WorkId(Hash(**slot))).or_default();
            *count = count.saturating_add(1);
        }
        let crashes = Self {
            slots_file: File::create(layout.work_slots()).ok(),
            slots: Mutex::default(),
            counts: Mutex::new(counts),
            counts_path: layout.crash_counts(),
        };
        if !unfinished.is_empty() {
            crashes.save(&crashes.counts.lock());
        }
        crashes
    }

    /// Does the work of each item on all cores, and returns the outcomes in order. An item that is set aside gives
    /// an error.
    pub(crate) fn map<T: Send, R: Send>(
        &self,
        items: Vec<(WorkId, T)>,
        work: impl Fn(T) -> R + Sync,
    ) -> Vec<Result<R>> {
        let attempt = |(id, item)| self.attempt(id, || work(item));
        let has_suspect = {
            let counts = self.counts.lock();
            items.iter().any(|(id, _)| counts.get(id).is_some_and(|&count| count < MAX_CRASHES))
        };
        // A suspect runs alone, so that another crash is its own. So does a single item, because waking the pool takes
        // longer than one note does.
        if has_suspect || items.len() == 1 {
            items.into_iter().map(attempt).collect()
        } else {
            items.into_par_iter().map(attempt).collect()
        }
    }

    fn attempt<R>(&self, id: WorkId, work: impl FnOnce() -> R) -> Result<R> {
        if self.is_set_aside(id) {
            bail!(
                "it is set aside, because the daemon crashed on it {MAX_CRASHES} times, perhaps for lack of memory; \
                 a change to it, or `skc rebuild`, tries it again"
            );
        }
        let slot = self.take_slot(id);
        let outcome = work();
        drop(slot);
        let mut counts = self.counts.lock();
        if counts.remove(&id).is_some() {
            self.save(&counts);
        }
        Ok(outcome)
    }

    /// Whether any work was unfinished at a crash, and is yet to be tried again.
    pub(crate) fn has_suspects(&self) -> bool {
        self.counts.lock().values().any(|&count| count < MAX_CRASHES)
    }

    pub(crate) fn is_set_aside(&self, id: WorkId) -> bool {
        self.counts.lock().get(&id).is_some_and(|&count| count >= MAX_CRASHES)
    }

    pub(crate) fn is_suspect(&self, id: WorkId) -> bool {
        self.counts.lock().contains_key(&id)
    }

    /// Gives every file a fresh start.
    pub(crate) fn clear(&self) {
        self.counts.lock().clear();
        fs::remove_file(&self.counts_path).ok();
    }

    fn take_slot(&self, id: WorkId) -> Slot<'_> {
        let mut slots = self.slots.lock();
        let number = slots.iter().position(|is_taken| !is_taken).unwrap_or_else(|| {
            slots.push(false);
            slots.len() - 1
        });
        slots[number] = true;
        drop(slots);
        self.write_slot(number, id.0.0);
        Slot { crashes: self, number }
    }

    fn write_slot(&self, number: usize, bytes: [u8; 16]) {
        if let Some(file) = &self.slots_file {
            file.write_all_at(&bytes, (number * bytes.len()) as u64).ok();
        }
    }

    fn save(&self, counts: &FxHashMap<WorkId, u8>) {
        let counts: Vec<(Hash, u8)> = counts.iter().map(|(id, count)| (id.0, *count)).collect();
        replace_file(&self.counts_path, &serde_json::to_vec(&counts).unwrap_or_default()).ok();
    }
}

/// A slot is freed when the work ends, even by a panic, which the daemon survives.
struct Slot<'a> {
    crashes: &'a Crashes,
    number: usize,
}

impl Drop for Slot<'_> {
    fn drop(&mut self) {
        self.crashes.write_slot(self.number, FREE_SLOT);
        self.crashes.slots.lock()[self.number] = false;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_work_that_is_unfinished_three_times_in_a_row_is_set_aside() {
        let folder = tempfile::tempdir().unwrap();
        let layout = Layout::create(folder.path()).unwrap();
        let [bad, unlucky] = ["bad", "unlucky"].map(|name| WorkId::new("read", &DocPath::new(name), &[]));
        let crash_on = |all: &[WorkId]| {
            let crashes = Crashes::open(&layout);
            for work in all {
                std::mem::forget(crashes.take_slot(*work));
            }
        };
        let succeeds = |work| Crashes::open(&layout).map(vec![(work, ())], |()| ())[0].is_ok();

        crash_on(&[bad, unlucky]);
        crash_on(&[bad, unlucky]);
        assert!(succeeds(unlucky));
        crash_on(&[bad, unlucky]);
        assert!(succeeds(unlucky) && !succeeds(bad));
        Crashes::open(&layout).clear();
        assert!(succeeds(bad));
    }
}
