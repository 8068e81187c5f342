//! Reads a file without moving the position that all clones of its descriptor share.

use std::{
    fs::File,
    io::{self, Read},
    os::unix::fs::FileExt,
};

/// Reads on from an offset of its own, whatever other readers of the file do.
pub(super) struct OffsetReader {
    file: File,
    offset: u64,
}

impl OffsetReader {
    pub(super) fn new(file: &File, offset: u64) -> io::Result<Self> {
        Ok(Self { file: file.try_clone()?, offset })
    }
}

impl Read for OffsetReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.file.read_at(buffer, self.offset)?;
        self.offset += length as u64;
        Ok(length)
    }
}
