//! Hands a file to the reader of its format.

use std::{
    fs::File,
    io::{BufRead, BufReader, Cursor, Read, Seek, SeekFrom},
    mem,
};

use encoding_rs::Encoding;
use flate2::read::DeflateDecoder;
use zip::{CompressionMethod, ZipArchive};

use super::{converters::Converter, isolated::Isolated, ocr, offset_reader::OffsetReader};
use crate::{
    formats::{
        self, DocumentStream, Extracted, FileDocument, Format, MAX_FILE_BYTES, PLAIN_TEXT, Reader, SkipReason,
        chats::{Bookmark, Dialect, Export, Log, ProjectOf, Unpacked, gemini},
        documents::mail::Mailbox,
    },
    model::Tombstone,
};

const BUFFER_BYTES: usize = 256 << 10;
const UTF16_BOM_BYTES: u64 = 2;
const ZSTD_MAGIC: [u8; 4] = [0x28, 0xb5, 0x2f, 0xfd];
/// The header of a session of Gemini CLI's is within this much of its start.
const SESSION_HEADER_BYTES: u64 = 2048;
const MOST_UNZIPPED_BYTES: u64 = 4 << 30;
/// Conversations shrink about tenfold in a zip file. What shrinks by this factor is padding.
const MOST_SHRINKAGE: u64 = 500;

type Input = Box<dyn BufRead + Send>;

/// Opens the stream of the documents in `file`. A log is read on from `bookmark`, if there is one.
pub(super) fn documents(
    format: &Format,
    mut file: File,
    size: u64,
    bookmark: Option<Bookmark>,
    project_of: ProjectOf,
) -> Result<Box<dyn DocumentStream>, SkipReason> {
    Ok(match format.reader {
        Reader::Text(extract) => Box::new(SingleDocument::new(extract(&read_whole(file, size)?)?)),
        Reader::Isolated(_) => Box::new(Isolated::start(format.name, file)?),
        Reader::Json if gemini::starts_session(&read_start(&file, SESSION_HEADER_BYTES)?) => {
            let mut warnings = Vec::new();
            let lines = Cursor::new(gemini::session_as_lines(&read_whole(file, size)?, &mut warnings)?);
            Box::new(Log::new(Box::new(lines), Dialect::Json, Bookmark::with_warnings(warnings), project_of))
        }
        Reader::Image => Box::new(start_ocr(format, file)?),
        Reader::Json if is_chat_export(&file, size)? => Box::new(Export::new(vec![buffered(file)])),
        Reader::Json => return documents(&PLAIN_TEXT, file, size, None, project_of),
        Reader::Zip => Box::new(Export::new(zipped_exports(&file)?)),
        Reader::Mailbox => Box::new(Mailbox::new(buffered(file))),
        // A compressed log has no offset to read on from.
        Reader::Log(dialect) if read_start(&file, ZSTD_MAGIC.len() as u64)? == ZSTD_MAGIC => {
            let input = buffered(Unpacked::new(file, unzipped_limit(size))?);
            Box::new(Log::new(input, dialect, Bookmark::default(), project_of))
        }
        // UTF-16 is decoded whole, so there is no offset to read on from.
        Reader::Log(dialect) if is_utf16(&file, size)? => {
            let text = formats::decode(&read_whole(file, size)?, &mut Vec::new())?.into_owned();
            Box::new(Log::new(Box::new(Cursor::new(text)), dialect, Bookmark::default(), project_of))
        }
        Reader::Log(dialect) => {
            let from = bookmark.unwrap_or_default();
            file.seek(SeekFrom::Start(from.offset))?;
            Box::new(Log::new(buffered(file.take(size - from.offset)), dialect, from, project_of))
        }
    })
}

/// Opens the stream of the one document that the user's converter makes of `file`.
pub(super) fn converted(
    converter: &Converter,
    extension: &str,
    file: File,
    size: u64,
) -> Result<Box<dyn DocumentStream>, SkipReason> {
    PLAIN_TEXT.check_size(size)?;
    Ok(Box::new(Isolated::start_converter(converter, extension, file)?))
}

fn start_ocr(format: &Format, file: File) -> Result<Isolated, SkipReason> {
    if !ocr::is_image(&read_start(&file, ocr::SIGNATURE_BYTES)?) {
        return Err(SkipReason::NoImage);
    }
    if !ocr::has_tesseract() {
        return Err(SkipReason::NeedsOcr);
    }
    Ok(Isolated::start(format.name, file)?)
}

fn is_chat_export(file: &File, size: u64) -> Result<bool, SkipReason> {
    let start = read_start(file, size.min(BUFFER_BYTES as u64))?;
    Ok(Export::starts(&start))
}

fn is_utf16(file: &File, size: u64) -> Result<bool, SkipReason> {
    let start = read_start(file, size.min(UTF16_BOM_BYTES))?;
    Ok(Encoding::for_bom(&start).is_some())
}

fn buffered(input: impl Read + Send + 'static) -> Input {
    Box::new(BufReader::with_capacity(BUFFER_BYTES, input))
}

fn read_whole(file: File, size: u64) -> Result<Vec<u8>, SkipReason> {
    if size > MAX_FILE_BYTES {
        return Err(SkipReason::TooLarge(MAX_FILE_BYTES >> 20));
    }
    let mut bytes = Vec::with_capacity(size as usize + 1);
    file.take(MAX_FILE_BYTES).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Reads the first `length` bytes, and leaves the file's position where it is.
fn read_start(file: &File, length: u64) -> Result<Vec<u8>, SkipReason> {
    let mut bytes = Vec::new();
    OffsetReader::new(file, 0)?.take(length).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Opens each export of conversations in a zip file.
///
/// The zip library lends out one entry at a time, so it only finds the entries, and each is inflated from its offset.
fn zipped_exports(file: &File) -> Result<Vec<Input>, SkipReason> {
    let mut archive = ZipArchive::new(file).map_err(SkipReason::damaged)?;
    let mut inputs = Vec::new();
    let mut unzipped_bytes = 0_u64;
    for index in 0..archive.len() {
        let entry = archive.by_index_raw(index).map_err(SkipReason::damaged)?;
        if !entry.name().is_ok_and(|path| is_named_like_export(&path)) {
            continue;
        }
        unzipped_bytes = unzipped_bytes.saturating_add(entry.size());
        let limit = unzipped_limit(file.metadata()?.len());
        let stored = OffsetReader::new(file, entry.data_start().unwrap_or_default())?.take(entry.compressed_size());
        if entry.encrypted() {
            return Err(SkipReason::Locked);
        }
        if unzipped_bytes > limit {
            return Err(SkipReason::UnzipsTooLarge(limit >> 20));
        }
        inputs.push(match entry.compression() {
            CompressionMethod::Stored => buffered(stored),
            _ => buffered(DeflateDecoder::new(stored).take(entry.size())),
        });
    }
    if inputs.is_empty() {
        return Err(SkipReason::NoExport);
    }
    Ok(inputs)
}

/// The most that a compressed file of this size may hold.
fn unzipped_limit(size: u64) -> u64 {
    MOST_UNZIPPED_BYTES.min(MAX_FILE_BYTES.max(MOST_SHRINKAGE * size))
}

fn is_named_like_export(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    name.starts_with("conversations") && name.ends_with(".json")
}

/// The stream of a file that is one document, which has been read already.
struct SingleDocument {
    document: Option<FileDocument>,
    warnings: Vec<String>,
    private: Vec<Tombstone>,
}

impl SingleDocument {
    fn new(Extracted { content, warnings, private }: Extracted) -> Self {
        Self { document: Some(FileDocument { member: None, content }), warnings, private }
    }
}

impl DocumentStream for SingleDocument {
    fn next(&mut self) -> Result<Option<FileDocument>, SkipReason> {
        Ok(self.document.take())
    }

    fn take_private(&mut self) -> Vec<Tombstone> {
        mem::take(&mut self.private)
    }

    fn warnings(&self) -> Vec<String> {
        self.warnings.clone()
    }
}
