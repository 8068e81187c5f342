//! Hands a file to the reader of its format.

use std::{
    fs::File,
    io::{BufRead, BufReader, Cursor, Read, Seek, SeekFrom},
    os::unix::fs::FileExt,
};

use anyhow::Result;
use flate2::read::DeflateDecoder;
use zip::{CompressionMethod, ZipArchive};

use super::isolated::Isolated;
use crate::{
    formats::{
        self, DocumentStream, Extracted, FileDocument, Format, MAX_FILE_BYTES, PLAIN_TEXT, Reader, SkipReason,
        chats::{Bookmark, Export, Log, ProjectOf},
        documents::mail::Mailbox,
    },
    model::Tombstone,
};

const BUFFER_BYTES: usize = 256 << 10;
const MOST_UNZIPPED: u64 = 4 << 30;
/// Conversations shrink about tenfold. What shrinks this much is padding.
const MOST_SHRINKAGE: u64 = 500;

type Input = Box<dyn BufRead + Send>;

/// A log is read on from `bookmark`, if there is one.
pub(super) fn pieces(
    format: &Format,
    mut file: File,
    size: u64,
    bookmark: Option<Bookmark>,
    project_of: ProjectOf,
) -> Result<Box<dyn DocumentStream>, SkipReason> {
    Ok(match format.reader {
        Reader::Text(extract) => Box::new(Whole::new(extract(&whole(file, size)?)?)),
        Reader::Isolated(_) => Box::new(Isolated::start(format.name, file)?),
        Reader::Json if Export::starts(&start_of(&file, size.min(BUFFER_BYTES as u64))?) => {
            Box::new(Export::new(vec![buffered(file)]))
        }
        Reader::Json => return pieces(&PLAIN_TEXT, file, size, None, project_of),
        Reader::Zip => Box::new(Export::new(zipped_exports(&file)?)),
        Reader::Mailbox => Box::new(Mailbox::new(buffered(file))),
        // UTF-16 is decoded whole, so it has no place to read on from.
        Reader::Log(dialect) if encoding_rs::Encoding::for_bom(&start_of(&file, size.min(2))?).is_some() => {
            let text = formats::decode(&whole(file, size)?, &mut Vec::new())?.into_owned();
            Box::new(Log::new(Box::new(Cursor::new(text)), dialect, Bookmark::default(), project_of))
        }
        Reader::Log(dialect) => {
            let from = bookmark.unwrap_or_default();
            file.seek(SeekFrom::Start(from.offset))?;
            Box::new(Log::new(buffered(file.take(size - from.offset)), dialect, from, project_of))
        }
    })
}

fn buffered(input: impl Read + Send + 'static) -> Input {
    Box::new(BufReader::with_capacity(BUFFER_BYTES, input))
}

fn whole(file: File, size: u64) -> Result<Vec<u8>, SkipReason> {
    if size > MAX_FILE_BYTES {
        return Err(SkipReason::TooLarge(MAX_FILE_BYTES >> 20));
    }
    let mut bytes = Vec::with_capacity(size as usize + 1);
    file.take(MAX_FILE_BYTES).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn start_of(file: &File, length: u64) -> Result<Vec<u8>, SkipReason> {
    let mut bytes = Vec::new();
    Stretch { file: file.try_clone()?, at: 0 }.take(length).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The zip library lends out one entry at a time, so it only finds them, and each is inflated from where it lies.
fn zipped_exports(file: &File) -> Result<Vec<Input>, SkipReason> {
    let mut archive = ZipArchive::new(file).map_err(SkipReason::damaged)?;
    let (mut inputs, mut unzipped) = (Vec::new(), 0_u64);
    for at in 0..archive.len() {
        let entry = archive.by_index_raw(at).map_err(SkipReason::damaged)?;
        let is_export = entry.name().is_ok_and(|path| {
            path.rsplit('/').next().is_some_and(|name| name.starts_with("conversations") && name.ends_with(".json"))
        });
        if !is_export {
            continue;
        }
        unzipped = unzipped.saturating_add(entry.size());
        let limit = MOST_UNZIPPED.min(MAX_FILE_BYTES.max(MOST_SHRINKAGE * file.metadata()?.len()));
        let stored = Stretch { file: file.try_clone()?, at: entry.data_start().unwrap_or_default() }
            .take(entry.compressed_size());
        inputs.push(match entry.compression() {
            _ if entry.encrypted() => return Err(SkipReason::Locked),
            _ if unzipped > limit => return Err(SkipReason::UnzipsTooLarge(limit >> 20)),
            CompressionMethod::Stored => buffered(stored),
            _ => buffered(DeflateDecoder::new(stored).take(entry.size())),
        });
    }
    if inputs.is_empty() { Err(SkipReason::NoExport) } else { Ok(inputs) }
}

/// Reads a file from a place of its own, whatever other readers of it do.
pub(super) struct Stretch {
    pub file: File,
    pub at: u64,
}

impl Read for Stretch {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        self.file.read_at(buffer, self.at).inspect(|&length| self.at += length as u64)
    }
}

/// A file that is one document, and has been read.
struct Whole {
    piece: Option<FileDocument>,
    warnings: Vec<String>,
    private: Vec<Tombstone>,
}

impl Whole {
    fn new(Extracted { content, warnings, private }: Extracted) -> Self {
        Self { piece: Some(FileDocument { member: None, content }), warnings, private }
    }
}

impl DocumentStream for Whole {
    fn next(&mut self) -> Result<Option<FileDocument>, SkipReason> {
        Ok(self.piece.take())
    }

    fn take_private(&mut self) -> Vec<Tombstone> {
        std::mem::take(&mut self.private)
    }

    fn warnings(&self) -> Vec<String> {
        self.warnings.clone()
    }
}
