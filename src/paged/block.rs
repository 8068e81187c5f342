//! A run of bytes in a checkpoint's file.

use std::{
    cell::RefCell,
    fs,
    path::PathBuf,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU64, Ordering},
    },
};

use memmap2::Mmap;
use serde::{Deserialize, Serialize};
use zstd::bulk::Decompressor;

#[derive(Clone)]
pub(crate) struct Block {
    pub(super) file: Arc<MappedFile>,
    pub(super) place: Place,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Place {
    pub offset: u64,
    pub size: u32,
    /// The size of its bytes once they are decompressed. It is zero if they are not compressed.
    pub full_size: u32,
    pub checksum: u32,
}

/// The file of blocks, as long as it was at one checkpoint.
pub(super) struct MappedFile {
    /// It is the same for each mapping of one file.
    pub id: u64,
    pub bytes: Mmap,
    /// The file that lists the blocks.
    pub root: PathBuf,
    /// How many bytes have been decompressed from it.
    pub loaded: AtomicU64,
    pub is_damaged: Arc<AtomicBool>,
}

impl Block {
    /// The bytes as they are stored. They are not checked, so that a reader may touch only a few of them.
    pub(crate) fn bytes(&self) -> &[u8] {
        &self.file.bytes[self.place.offset as usize..][..self.place.size as usize]
    }

    pub(super) fn is_same(&self, other: &Self) -> bool {
        self.file.id == other.file.id && self.place.offset == other.place.offset
    }

    /// Checks, decompresses and decodes the block. It gives `None` if any of those fails.
    pub(super) fn try_load<T>(&self, decode: impl FnOnce(&[u8]) -> Option<T>) -> Option<T> {
        thread_local! {
            static DECOMPRESSOR: RefCell<Decompressor<'static>> = RefCell::default();
        }
        if crc32fast::hash(self.bytes()) != self.place.checksum {
            return None;
        }
        let size = self.place.full_size as usize;
        decode(&DECOMPRESSOR.with_borrow_mut(|decompressor| decompressor.decompress(self.bytes(), size)).ok()?)
    }

    /// Like [`Self::read`], for a value that stays in memory.
    pub(super) fn load<T>(&self, decode: impl FnOnce(&[u8]) -> Option<T>) -> T {
        self.file.loaded.fetch_add(self.place.full_size.into(), Ordering::Relaxed);
        self.read(decode)
    }

    /// A lookup has no way to fail, so damage is a panic. The checkpoint is given up, and its owner makes it again.
    pub(super) fn read<T>(&self, decode: impl FnOnce(&[u8]) -> Option<T>) -> T {
        self.try_load(decode).unwrap_or_else(|| {
            self.file.give_up();
            panic!("the data of {} is damaged, and is being made again", self.file.root.display())
        })
    }
}

impl MappedFile {
    pub(super) fn give_up(&self) {
        if !self.is_damaged.swap(true, Ordering::SeqCst) {
            fs::remove_file(&self.root).ok();
        }
    }
}
