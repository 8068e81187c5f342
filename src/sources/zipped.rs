//! Lists the entries of a zip file, and inflates them within limits.

use std::{
    fs::File,
    io::{self, Read},
    sync::Arc,
};

use flate2::read::DeflateDecoder;
use zip::{CompressionMethod, ZipArchive};

use super::offset_reader::OffsetReader;
use crate::formats::{MAX_FILE_BYTES, SkipReason, bundle::Packed};

const MOST_UNZIPPED_BYTES: u64 = 4 << 30;
/// Conversations shrink about tenfold in a zip file. What shrinks by this factor is padding.
const MOST_SHRINKAGE: u64 = 500;

/// The zip library lends out one entry at a time, so it only finds the entries, and each is inflated from its offset.
pub(super) struct Entry {
    pub path: String,
    file: Arc<File>,
    offset: u64,
    stored_bytes: u64,
    bytes: u64,
    is_deflated: bool,
    is_locked: bool,
}

/// Leaves out folders, and the copies of attributes that macOS adds.
pub(super) fn entries(file: &File) -> Result<Vec<Entry>, SkipReason> {
    let mut archive = ZipArchive::new(file).map_err(SkipReason::damaged)?;
    let file = Arc::new(file.try_clone()?);
    let mut entries = Vec::new();
    for index in 0..archive.len() {
        let entry = archive.by_index_raw(index).map_err(SkipReason::damaged)?;
        let Ok(path) = entry.name().map(|name| name.replace('\\', "/")) else { continue };
        if path.ends_with('/') || path.starts_with("__MACOSX/") {
            continue;
        }
        entries.push(Entry {
            path,
            file: file.clone(),
            offset: entry.data_start().unwrap_or_default(),
            stored_bytes: entry.compressed_size(),
            bytes: entry.size(),
            is_deflated: entry.compression() != CompressionMethod::Stored,
            is_locked: entry.encrypted(),
        });
    }
    Ok(entries)
}

/// Refuses the entries that are to be read if one is locked, or if they are too large for a zip of `zip_bytes`.
pub(super) fn check(entries: &[Entry], zip_bytes: u64) -> Result<(), SkipReason> {
    if entries.iter().any(|entry| entry.is_locked) {
        return Err(SkipReason::Locked);
    }
    let limit = limit(zip_bytes);
    if entries.iter().map(|entry| entry.bytes).fold(0, u64::saturating_add) > limit {
        return Err(SkipReason::UnzipsTooLarge(limit >> 20));
    }
    Ok(())
}

/// The most that a compressed file of this size may hold.
pub(super) fn limit(compressed_bytes: u64) -> u64 {
    MOST_UNZIPPED_BYTES.min(MAX_FILE_BYTES.max(MOST_SHRINKAGE * compressed_bytes))
}

impl Entry {
    /// The reader gives no more than the size that the zip states.
    pub(super) fn open(&self) -> io::Result<Box<dyn Read + Send>> {
        let stored = OffsetReader::new(&self.file, self.offset)?.take(self.stored_bytes);
        let inflated: Box<dyn Read + Send> =
            if self.is_deflated { Box::new(DeflateDecoder::new(stored)) } else { Box::new(stored) };
        Ok(Box::new(inflated.take(self.bytes)))
    }

    pub(super) fn read_whole(&self) -> Result<Vec<u8>, SkipReason> {
        if self.bytes > MAX_FILE_BYTES {
            return Err(SkipReason::UnzipsTooLarge(MAX_FILE_BYTES >> 20));
        }
        let mut bytes = Vec::new();
        self.open()?.read_to_end(&mut bytes).map_err(SkipReason::damaged)?;
        Ok(bytes)
    }

    /// Lists the entries of an entry that is a zip itself. It is inflated to a temporary file that has no name.
    pub(super) fn inner_entries(&self) -> Result<Vec<Self>, SkipReason> {
        let mut inner = tempfile::tempfile()?;
        io::copy(&mut self.open()?, &mut inner)?;
        entries(&inner)
    }

    pub(super) fn packed(self) -> Packed {
        Packed { path: self.path.clone(), read: Box::new(move || self.read_whole()) }
    }
}
