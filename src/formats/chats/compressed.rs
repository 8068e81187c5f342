//! Unpacks a log that is compressed with zstd, as Codex keeps its older rollouts.

use std::io::{self, BufReader, Read};

use crate::formats::SkipReason;

/// The unpacked bytes of a log. A fault of the file is an I/O error that holds its [`SkipReason`].
pub(crate) struct Unpacked<R> {
    decoder: zstd::Decoder<'static, BufReader<R>>,
    bytes_read: u64,
    limit: u64,
}

impl<R: Read> Unpacked<R> {
    /// Reading fails after `limit` bytes.
    pub(crate) fn new(input: R, limit: u64) -> io::Result<Self> {
        Ok(Self { decoder: zstd::Decoder::new(input)?, bytes_read: 0, limit })
    }
}

impl<R: Read> Read for Unpacked<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.bytes_read > self.limit {
            return Err(io::Error::other(SkipReason::UnzipsTooLarge(self.limit >> 20)));
        }
        match self.decoder.read(buffer) {
            Ok(length) => {
                self.bytes_read += length as u64;
                Ok(length)
            }
            Err(error) if error.raw_os_error().is_some() => Err(error),
            Err(error) => Err(io::Error::other(SkipReason::damaged(error))),
        }
    }
}
