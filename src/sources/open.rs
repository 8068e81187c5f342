//! Hands a file to the reader of its format.

use std::{
    fs::File,
    io::{BufRead, BufReader, Cursor, Read, Seek, SeekFrom},
    mem,
};

use encoding_rs::Encoding;

use super::{converters::Converter, isolated::Isolated, ocr, offset_reader::OffsetReader, read_ahead, zipped};
use crate::{
    formats::{
        self, DocumentStream, Extracted, FileDocument, Format, MAX_FILE_BYTES, PLAIN_TEXT, Reader, SkipReason,
        bundle::Bundle,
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
        Reader::Parts(extract) => Box::new(Bundle::of(extract(&read_whole(file, size)?)?)),
        Reader::Isolated(_) => Box::new(Isolated::start(format.name, file)?),
        Reader::Json if gemini::starts_session(&read_start(&file, SESSION_HEADER_BYTES)?) => {
            let mut warnings = Vec::new();
            let lines = Cursor::new(gemini::session_as_lines(&read_whole(file, size)?, &mut warnings)?);
            Box::new(Log::new(Box::new(lines), Dialect::Json, Bookmark::with_warnings(warnings), project_of))
        }
        Reader::Image => Box::new(start_ocr(format, file)?),
        Reader::Json if is_chat_export(&file, size)? => read_ahead::if_large(Export::new(vec![buffered(file)]), size)?,
        Reader::Json => return documents(&PLAIN_TEXT, file, size, None, project_of),
        Reader::Zip => read_ahead::if_large(Export::new(zipped_exports(&file)?), size)?,
        Reader::Mailbox => Box::new(Mailbox::new(buffered(file))),
        // A compressed log has no offset to read on from.
        Reader::Log(dialect) if read_start(&file, ZSTD_MAGIC.len() as u64)? == ZSTD_MAGIC => {
            let input = buffered(Unpacked::new(file, zipped::limit(size))?);
            read_ahead::if_large(Log::new(input, dialect, Bookmark::default(), project_of), size)?
        }
        // UTF-16 is decoded whole, so there is no offset to read on from.
        Reader::Log(dialect) if is_utf16(&file, size)? => {
            let text = formats::decode(&read_whole(file, size)?, &mut Vec::new())?.into_owned();
            Box::new(Log::new(Box::new(Cursor::new(text)), dialect, Bookmark::default(), project_of))
        }
        Reader::Log(dialect) => {
            let from = bookmark.unwrap_or_default();
            file.seek(SeekFrom::Start(from.offset))?;
            let rest = size - from.offset;
            read_ahead::if_large(Log::new(buffered(file.take(rest)), dialect, from, project_of), rest)?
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

pub(super) fn read_whole(file: File, size: u64) -> Result<Vec<u8>, SkipReason> {
    if size > MAX_FILE_BYTES {
        return Err(SkipReason::TooLarge(MAX_FILE_BYTES >> 20));
    }
    let mut bytes = Vec::with_capacity(size as usize + 1);
    file.take(MAX_FILE_BYTES).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Reads the first `length` bytes, and leaves the file's position where it is.
pub(super) fn read_start(file: &File, length: u64) -> Result<Vec<u8>, SkipReason> {
    let mut bytes = Vec::new();
    OffsetReader::new(file, 0)?.take(length).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Opens each export of conversations in a zip file.
fn zipped_exports(file: &File) -> Result<Vec<Input>, SkipReason> {
    let mut entries = zipped::entries(file)?;
    entries.retain(|entry| is_named_like_export(&entry.path));
    if entries.is_empty() {
        return Err(SkipReason::NoExport);
    }
    zipped::check(&entries, file.metadata()?.len())?;
    entries.iter().map(|entry| Ok(buffered(entry.open()?))).collect()
}

pub(super) fn is_named_like_export(path: &str) -> bool {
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
