//! Cuts an mbox into messages. Not every program quotes a body's lines that start with `From `, so a separator is known
//! by its whole form and by the header that follows it.

use std::{
    io::{self, BufRead, Read},
    mem,
    sync::LazyLock,
};

use regex::bytes::Regex;

use crate::formats::MAX_FILE_BYTES;

pub(super) const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

/// RFC 4155 gives `From ana@example.com Tue Mar  3 10:00:00 2026`. Some programs order the date otherwise, or omit it.
static SEPARATOR: LazyLock<Regex> = LazyLock::new(|| {
    let dated = r".*\s\w{3},?\s+(?:\w{3}\s+\d{1,2}|\d{1,2}\s+\w{3}\s+\d{4})\s+\d{1,2}:\d\d[\w\s:+()-]*";
    Regex::new(&format!(r"(?-u)^From (?:{dated}|(?:\S+@\S+|-|MAILER-DAEMON)?\s*)$")).expect("a constant pattern")
});
static HEADER_FIELD: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?-u)^(?:[!-9;-~]+:|>From )").expect("a constant pattern"));

pub(super) struct Messages {
    input: Box<dyn BufRead + Send>,
    /// The line after the one that is being judged. It is empty at the end of the file.
    next_line: Vec<u8>,
    has_started: bool,
}

impl Messages {
    pub(super) fn new(input: Box<dyn BufRead + Send>) -> Self {
        Self { input, next_line: Vec::new(), has_started: false }
    }

    /// Returns the next message. One that is larger than a file may be is returned empty.
    pub(super) fn next(&mut self) -> io::Result<Option<Vec<u8>>> {
        if !mem::replace(&mut self.has_started, true) {
            self.skip_first_separator()?;
        }
        if self.next_line.is_empty() {
            return Ok(None);
        }
        let mut message = Vec::new();
        let mut size = 0;
        while !self.next_line.is_empty() {
            let line = self.take_line()?;
            if line.starts_with(b"From ") && SEPARATOR.is_match(&line) && HEADER_FIELD.is_match(&self.next_line) {
                break;
            }
            size += line.len() as u64;
            if size > MAX_FILE_BYTES {
                message.clear();
            } else {
                message.extend_from_slice(unquoted(&line));
            }
        }
        Ok(Some(message))
    }

    fn skip_first_separator(&mut self) -> io::Result<()> {
        self.take_line()?;
        if self.next_line.starts_with(BYTE_ORDER_MARK) {
            self.next_line.drain(..BYTE_ORDER_MARK.len());
        }
        while !self.next_line.is_empty() && self.next_line.trim_ascii().is_empty() {
            self.take_line()?;
        }
        if self.next_line.starts_with(b"From ") {
            self.take_line()?;
        }
        Ok(())
    }

    fn take_line(&mut self) -> io::Result<Vec<u8>> {
        let line = mem::take(&mut self.next_line);
        self.input.by_ref().take(MAX_FILE_BYTES).read_until(b'\n', &mut self.next_line)?;
        Ok(line)
    }
}

/// Takes off the `>` that was put before `From `, or before `>From `, when the message was saved.
fn unquoted(line: &[u8]) -> &[u8] {
    let quotes = line.iter().take_while(|&&byte| byte == b'>').count();
    if quotes > 0 && line[quotes..].starts_with(b"From ") { &line[1..] } else { line }
}
