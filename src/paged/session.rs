//! Tells the collections within a value which file they are being saved to, or loaded from.
//!
//! serde has no place for such a context, so it is kept for the thread while a checkpoint runs.

use std::{
    any::Any,
    cell::RefCell,
    fs::File,
    io::{self, BufWriter, Write},
    sync::Arc,
};

use rustc_hash::FxHashMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};
use zstd::bulk::Compressor;

use super::block::{Block, MappedFile, Place};

const COMPRESSION_LEVEL: i32 = 1;

thread_local! {
    static SAVING: RefCell<Option<Saving>> = const { RefCell::new(None) };
    static LOADING: RefCell<Option<Loading>> = const { RefCell::new(None) };
}

/// The values that are in memory already, by the offsets of their blocks.
pub(super) type Kept = FxHashMap<u64, Arc<dyn Any + Send + Sync>>;

pub(super) struct Saving {
    pub id: u64,
    pub file: BufWriter<File>,
    pub length: u64,
    pub checksum: crc32fast::Hasher,
    /// The size of all the blocks that the value has.
    pub live_bytes: u64,
    pub kept: Kept,
    /// The first write that failed. serde would lose its cause.
    pub failure: Option<io::Error>,
    compressor: Compressor<'static>,
}

pub(super) struct Loading {
    pub file: Arc<MappedFile>,
    pub kept: Kept,
}

impl Saving {
    /// `file` stands at `length`, and `checksum` is that of all before.
    pub(super) fn new(id: u64, file: File, length: u64, checksum: u32) -> io::Result<Self> {
        Ok(Self {
            id,
            file: BufWriter::with_capacity(1 << 18, file),
            length,
            checksum: crc32fast::Hasher::new_with_initial(checksum),
            live_bytes: 0,
            kept: Kept::default(),
            failure: None,
            compressor: Compressor::new(COMPRESSION_LEVEL)?,
        })
    }

    pub(super) fn run<T>(self, work: impl FnOnce() -> T) -> (T, Self) {
        SAVING.set(Some(self));
        let outcome = work();
        (outcome, SAVING.take().expect("it was set above"))
    }

    pub(super) fn compress(&mut self, bytes: &[u8]) -> io::Result<Place> {
        let compressed = self.compressor.compress(bytes)?;
        self.append(&compressed, bytes.len(), crc32fast::hash(&compressed))
    }

    /// A block of another file is copied.
    pub(super) fn place_of(&mut self, block: &Block) -> io::Result<Place> {
        if block.file.id != self.id {
            return self.append(block.bytes(), block.place.full_size as usize, block.place.checksum);
        }
        self.live_bytes += u64::from(block.place.size);
        Ok(block.place)
    }

    fn append(&mut self, bytes: &[u8], full_size: usize, checksum: u32) -> io::Result<Place> {
        let as_size = |size: usize| u32::try_from(size).map_err(io::Error::other);
        let place =
            Place { offset: self.length, size: as_size(bytes.len())?, full_size: as_size(full_size)?, checksum };
        self.file.write_all(bytes)?;
        self.checksum.update(bytes);
        self.length += u64::from(place.size);
        self.live_bytes += u64::from(place.size);
        Ok(place)
    }
}

impl Loading {
    pub(super) fn run<T>(self, work: impl FnOnce() -> T) -> T {
        LOADING.set(Some(self));
        let outcome = work();
        LOADING.take();
        outcome
    }
}

pub(super) fn saving<T, E: ser::Error>(write: impl FnOnce(&mut Saving) -> io::Result<T>) -> Result<T, E> {
    SAVING.with_borrow_mut(|saving| {
        let saving = saving.as_mut().ok_or_else(|| E::custom("only a checkpoint can save blocks"))?;
        write(saving).map_err(|error| E::custom(saving.failure.insert(error)))
    })
}

pub(super) fn loading<T, E: de::Error>(read: impl FnOnce(&mut Loading) -> Option<T>) -> Result<T, E> {
    LOADING.with_borrow_mut(|loading| read(loading.as_mut()?)).ok_or_else(|| E::custom("a block can't be loaded"))
}

/// Serializes bytes as a [`Block`] that is not compressed, so that they can be read in place.
pub(crate) fn write_raw<S: Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
    saving(|saving| saving.append(bytes, 0, 0))?.serialize(serializer)
}

impl Serialize for Block {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        saving(|saving| saving.place_of(self))?.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Block {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let place = Place::deserialize(deserializer)?;
        loading(|loading| Some(Self { file: loading.file.clone(), place }))
    }
}
