//! Reads the two ends of the log that a hook's event names, so that a long conversation costs no more than a short one.

use std::{
    fs::File,
    io::{BufRead, BufReader, Read, Seek, SeekFrom},
    path::Path,
};

use serde_json::Value;

use crate::formats::chats::hook::AgentLog;

/// One record may hold a megabyte of a command's output.
const END_BYTES: u64 = 2 << 20;

pub(super) struct LogFile<'a>(Option<&'a Path>);

impl<'a> LogFile<'a> {
    pub(super) fn named_in(event: &'a Value) -> Self {
        Self(event["transcript_path"].as_str().map(Path::new))
    }

    /// Opening anything but a plain file could block.
    fn open(&self) -> Option<File> {
        File::open(self.0.filter(|path| path.is_file())?).ok()
    }

    fn last_bytes(&self) -> Option<Vec<u8>> {
        let mut file = self.open()?;
        let length = file.metadata().ok()?.len();
        file.seek(SeekFrom::Start(length.saturating_sub(END_BYTES))).ok()?;
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).ok()?;
        Some(bytes)
    }
}

impl AgentLog for LogFile<'_> {
    fn first_line(&self) -> String {
        let first = self.open().and_then(|file| BufReader::new(file.take(END_BYTES)).lines().next()?.ok());
        first.unwrap_or_default()
    }

    fn end(&self) -> String {
        String::from_utf8_lossy(&self.last_bytes().unwrap_or_default()).into_owned()
    }
}
