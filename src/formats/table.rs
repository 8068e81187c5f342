//! The table of file formats: which names each has, and how it is read. To add a format, add a row to [`FORMATS`].

use anyhow::Result;

use super::{
    bundle::Batch,
    chats::{Dialect, people::captions},
    documents::{csv, docx, epub, html, mail, notebook, odt, pdf, pptx, records, spreadsheet},
    extracted::{Extracted, SkipReason},
    org, text,
};
use crate::model::DocPath;

/// A file that is read whole is refused, unread, past this size.
pub(crate) const MAX_FILE_BYTES: u64 = 128 << 20;
/// A file that is read as a stream is refused past this size.
const MAX_STREAM_BYTES: u64 = 16 << 30;

pub(crate) struct Format {
    /// Tells a child process which format to read.
    pub name: &'static str,
    /// In lower case.
    extensions: &'static [&'static str],
    pub reader: Reader,
}

/// Turns the bytes of a whole file into masked text.
pub(crate) type Extract = fn(&[u8]) -> Result<Extracted, SkipReason>;

#[derive(Clone, Copy)]
pub(crate) enum Reader {
    /// The file is plain text, so a purge can cut words out of its copy in the trash.
    Text(Extract),
    /// The parser could hang or run out of stack on a bad file, so it runs in a process of its own.
    Isolated(Extract),
    /// The file is read whole, and gives a conversation in one or more parts.
    Parts(fn(&[u8]) -> Result<Batch, SkipReason>),
    /// The file is read line by line, and from where it was left when it has grown.
    Log(Dialect),
    /// The file is an export of conversations, or else it is text.
    Json,
    /// The file is a zip that holds an export of conversations.
    Zip,
    Mailbox,
    /// The file is a picture, which another program reads if it is installed.
    Image,
}

const FORMATS: &[Format] = &[
    Format {
        name: "markdown",
        extensions: &["md", "markdown", "mdown", "mkd", "mdx"],
        reader: Reader::Text(text::markdown),
    },
    Format { name: "table", extensions: &["csv", "tsv"], reader: Reader::Text(csv::extract) },
    Format { name: "org", extensions: &["org", "org_archive"], reader: Reader::Text(org::extract) },
    Format { name: "captions", extensions: &["vtt", "srt"], reader: Reader::Parts(captions::extract) },
    Format { name: "calendar", extensions: &["ics", "ical"], reader: Reader::Isolated(records::calendar::extract) },
    Format { name: "contacts", extensions: &["vcf", "vcard"], reader: Reader::Isolated(records::contacts::extract) },
    Format { name: "log", extensions: &["jsonl", "ndjson"], reader: Reader::Log(Dialect::Json) },
    Format { name: "json", extensions: &["json"], reader: Reader::Json },
    Format { name: "zip", extensions: &["zip"], reader: Reader::Zip },
    Format { name: "mailbox", extensions: &["mbox"], reader: Reader::Mailbox },
    Format {
        name: "image",
        extensions: &["png", "jpg", "jpeg", "tif", "tiff", "webp", "gif", "bmp"],
        reader: Reader::Image,
    },
    Format { name: "pdf", extensions: &["pdf"], reader: Reader::Isolated(pdf::extract) },
    Format { name: "docx", extensions: &["docx"], reader: Reader::Isolated(docx::extract) },
    Format { name: "odt", extensions: &["odt"], reader: Reader::Isolated(odt::extract) },
    Format { name: "pptx", extensions: &["pptx", "pptm", "ppsx"], reader: Reader::Isolated(pptx::extract) },
    Format {
        name: "spreadsheet",
        extensions: &["xlsx", "xlsm", "xlsb", "xls", "ods"],
        reader: Reader::Isolated(spreadsheet::extract),
    },
    Format { name: "epub", extensions: &["epub"], reader: Reader::Isolated(epub::extract) },
    Format { name: "notebook", extensions: &["ipynb"], reader: Reader::Isolated(notebook::extract) },
    Format { name: "html", extensions: &["html", "htm", "xhtml"], reader: Reader::Isolated(html::extract) },
    Format { name: "mail", extensions: &["eml"], reader: Reader::Isolated(mail::extract) },
];

/// The format of a file whose extension is in no list.
pub(crate) const PLAIN_TEXT: Format = Format { name: "text", extensions: &[], reader: Reader::Text(text::plain) };

/// It is known by the whole name of its file.
const SHELL_HISTORY: Format = Format { name: "shell", extensions: &[], reader: Reader::Log(Dialect::Shell) };
const SHELL_HISTORY_NAMES: [&str; 5] = ["bash_history", "zsh_history", "zhistory", "histfile", "fish_history"];

/// Some of these are text, but as plain text they are mostly markup or base64, which can hide a credential. A row in
/// [`FORMATS`] takes precedence.
const UNSUPPORTED: &[&str] = &[
    "doc",
    "rtf",
    "ppt",
    "odp",
    "svg",
    "excalidraw",
    "heic",
    "mp3",
    "m4a",
    "wav",
    "mp4",
    "mov",
    "mkv",
    "gz",
    "xz",
    "zst",
    "tar",
];

impl Format {
    /// The format of a file, by its name.
    pub(crate) fn of(path: &DocPath) -> Result<&'static Self, SkipReason> {
        let name = path.name().trim_start_matches('.').to_ascii_lowercase();
        if SHELL_HISTORY_NAMES.contains(&name.as_str()) {
            return Ok(&SHELL_HISTORY);
        }
        let extension = if name.ends_with(".jsonl.zst") { "jsonl".to_owned() } else { path.extension() };
        match FORMATS.iter().find(|format| format.extensions.contains(&extension.as_str())) {
            Some(format) => Ok(format),
            None if UNSUPPORTED.contains(&extension.as_str()) => Err(SkipReason::Unsupported(extension)),
            None => Ok(&PLAIN_TEXT),
        }
    }

    pub(crate) fn named(name: &str) -> Option<&'static Self> {
        FORMATS.iter().find(|format| format.name == name)
    }

    /// Refuses a file that is empty, or is too large for this format.
    pub(crate) fn check_size(&self, bytes: u64) -> Result<(), SkipReason> {
        let limit = match self.reader {
            Reader::Text(_) | Reader::Isolated(_) | Reader::Parts(_) | Reader::Image => MAX_FILE_BYTES,
            Reader::Log(_) | Reader::Json | Reader::Zip | Reader::Mailbox => MAX_STREAM_BYTES,
        };
        if bytes == 0 {
            return Err(SkipReason::Empty);
        }
        if bytes > limit {
            return Err(SkipReason::TooLarge(limit >> 20));
        }
        Ok(())
    }
}

/// How a file of this name is read. `None` if it is not read at all.
pub(crate) fn reader_of(path: &DocPath) -> Option<Reader> {
    Format::of(path).ok().map(|format| format.reader)
}
