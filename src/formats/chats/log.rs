//! Cuts a file that grows by lines into parts. The file may hold plain turns, an agent's log or a shell's history.

use std::{
    io::{self, BufRead, Read},
    mem,
};

use super::{
    claude_code::ClaudeCodeParser,
    codex::CodexParser,
    gemini::GeminiParser,
    plain, record,
    recorder::{ProjectOf, Recorder},
    shell::{self, HistoryParser},
    transcript::PART_BYTES,
};
use crate::{
    formats::{
        DocumentStream, FileDocument, SkipReason,
        extracted::{Bookmark, LineCount},
        text::NOT_UTF8,
    },
    model::{ContentKind, Tombstone},
};

/// A part also ends after this much of the file, so that reading it again is quick.
const PART_RAW_BYTES: u64 = 8 << 20;
/// A part with this much text ends even if there is no good place to end it.
const MAX_PART_BYTES: usize = 2 * PART_BYTES;
/// A line of this length is skipped. The limit is high because some logs have pictures inline.
const MAX_LINE_BYTES: u64 = 64 << 20;

pub(crate) struct Log {
    input: Box<dyn BufRead + Send>,
    dialect: Dialect,
    recorder: Recorder,
    claude_code: ClaudeCodeParser,
    codex: CodexParser,
    gemini: GeminiParser,
    history: HistoryParser,
    /// Where the part that was returned last began.
    last_part: Bookmark,
    /// Whether any line so far was not blank.
    has_text: bool,
    /// The fault of a compressed file. It is returned after the turns that came before it.
    fault: Option<SkipReason>,
}

/// What the lines of a log are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Dialect {
    /// Each line is a JSON object, whose fields show whether it is an agent's record or a plain turn.
    Json,
    /// The lines are the history of bash, zsh or fish.
    Shell,
    /// Each line is a commit of a repository, as a serialized [`Turn`](crate::model::Turn).
    Commits,
}

impl Log {
    /// `input` must already be at the offset of `from`.
    pub(crate) fn new(input: Box<dyn BufRead + Send>, dialect: Dialect, from: Bookmark, project_of: ProjectOf) -> Self {
        Self {
            input,
            dialect,
            last_part: from.clone(),
            recorder: Recorder::new(from, project_of),
            claude_code: ClaudeCodeParser::default(),
            codex: CodexParser::default(),
            gemini: GeminiParser::default(),
            history: HistoryParser::default(),
            has_text: false,
            fault: None,
        }
    }

    /// Reads lines into the transcript until the part that began at `start_offset` is full, or the file ends.
    fn read_part(&mut self, start_offset: u64) -> Result<(), SkipReason> {
        let mut line = Vec::new();
        while self.read_line_until_fault(&mut line)? {
            let size = self.recorder.transcript.turns.len();
            let raw_size = self.recorder.position.offset - start_offset;
            let is_full = size >= PART_BYTES || (size > 0 && raw_size >= PART_RAW_BYTES);
            let is_between_turns = || !self.has_pending_state() && line.ends_with(b"\n");
            if is_full && (is_between_turns() || size >= MAX_PART_BYTES) {
                break;
            }
        }
        self.recorder.end_part();
        self.claude_code.end_part(&mut self.recorder);
        self.gemini = GeminiParser::default();
        self.history.finish_command(&mut self.recorder);
        Ok(())
    }

    /// Whether a parser is waiting for a later line. A bookmark can't hold that state, so a part should not end here.
    fn has_pending_state(&self) -> bool {
        self.recorder.has_pending_calls()
            || self.history.is_in_command()
            || self.codex.awaits_duplicate()
            || self.claude_code.awaits_queued_prompt()
            || self.gemini.awaits_update()
    }

    /// As [`Self::read_line`], but the file ends where it is damaged or too large.
    fn read_line_until_fault(&mut self, bytes: &mut Vec<u8>) -> Result<bool, SkipReason> {
        match self.read_line(bytes) {
            Err(reason @ (SkipReason::Damaged(_) | SkipReason::UnzipsTooLarge(_))) => {
                self.fault = Some(reason);
                Ok(false)
            }
            other => other,
        }
    }

    /// Reads up to the next line feed into `bytes`, and parses it. Returns false at the end of the file.
    fn read_line(&mut self, bytes: &mut Vec<u8>) -> Result<bool, SkipReason> {
        bytes.clear();
        let mut length = (&mut self.input).take(MAX_LINE_BYTES).read_until(b'\n', bytes).map_err(reason_of)? as u64;
        if length == 0 {
            return Ok(false);
        }
        if length == MAX_LINE_BYTES && !bytes.ends_with(b"\n") {
            length += self.input.skip_until(b'\n').map_err(reason_of)? as u64;
            // One byte is kept, so that a log of JSON counts the line among those that are not turns.
            bytes.truncate(usize::from(self.dialect != Dialect::Shell));
        }
        self.recorder.position.offset += length;

        if self.dialect == Dialect::Shell {
            shell::unmetafy(bytes);
        }
        let (text, is_malformed) = encoding_rs::UTF_8.decode_with_bom_removal(bytes);
        if self.recorder.position.line == 0 && text.contains('\0') {
            return Err(SkipReason::Binary);
        }
        // A line with no line feed may still be being written, and so may end in half a character.
        let warnings = &mut self.recorder.transcript.warnings;
        if is_malformed && bytes.ends_with(b"\n") && !warnings.iter().any(|warning| warning == NOT_UTF8) {
            warnings.push(NOT_UTF8.into());
        }

        // A carriage return alone also ends a line.
        for line in text.trim_end_matches(['\r', '\n']).split('\r') {
            self.parse_line(line);
        }
        Ok(true)
    }

    fn parse_line(&mut self, line: &str) {
        let is_blank = line.trim().is_empty();
        self.recorder.position.line += 1;
        self.has_text |= !is_blank;
        if self.dialect == Dialect::Shell {
            self.history.read(&mut self.recorder, line);
        } else if !is_blank && !self.parse_json(line) {
            self.recorder.position.faults.add(self.recorder.position.line);
        }
    }

    /// Returns false if the line is not understood.
    fn parse_json(&mut self, line: &str) -> bool {
        let recorder = &mut self.recorder;
        if self.dialect == Dialect::Commits {
            let Ok(commit) = serde_json::from_str(line) else { return false };
            recorder.transcript.push(commit);
            return true;
        }
        let Some(record) = record::parse(line) else { return false };
        self.claude_code.read(recorder, &record)
            || self.codex.read(recorder, &record)
            || plain::read(recorder, &record)
            || self.gemini.read(recorder, &record)
    }

    /// Explains why a whole file gave no turn.
    fn skip_reason(&self) -> SkipReason {
        if !self.has_text {
            SkipReason::Empty
        } else if let Some(warning) = unknown_warning(self.recorder.position.unknown) {
            SkipReason::Damaged(warning)
        } else if self.recorder.position.is_agents {
            SkipReason::NothingSaid
        } else {
            SkipReason::NoTurns
        }
    }
}

impl DocumentStream for Log {
    fn next(&mut self) -> Result<Option<FileDocument>, SkipReason> {
        if let Some(fault) = self.fault.take() {
            return Err(fault);
        }
        let start = self.recorder.bookmark();
        self.read_part(start.offset)?;

        let position = &mut self.recorder.position;
        let kind = if position.is_agents { ContentKind::Session } else { ContentKind::Conversation };
        let Some(content) = self.recorder.transcript.take_part(kind) else {
            return match self.fault.take() {
                Some(fault) => Err(fault),
                None if position.part == 0 => Err(self.skip_reason()),
                None => Ok(None),
            };
        };
        position.part += 1;
        self.last_part = start;
        // The first part stands for the file itself, so it has no name of its own.
        let member = (position.part > 1).then(|| format!("part {:03}", position.part));
        Ok(Some(FileDocument { member, content }))
    }

    fn warnings(&self) -> Vec<String> {
        let mut warnings = self.recorder.transcript.warnings.clone();
        match self.recorder.position.faults {
            LineCount(0, _) => {}
            LineCount(1, line) => warnings.push(format!("line {line} is not a whole turn, and was left out")),
            LineCount(count, first) => warnings
                .push(format!("{count} lines are not whole turns, and were left out; the first is line {first}")),
        }
        warnings.extend(unknown_warning(self.recorder.position.unknown));
        warnings
    }

    fn take_private(&mut self) -> Vec<Tombstone> {
        mem::take(&mut self.recorder.transcript.private)
    }

    fn bookmark(&self) -> Option<Bookmark> {
        (self.last_part.part > 0).then(|| self.last_part.clone())
    }
}

fn unknown_warning(unknown: LineCount) -> Option<String> {
    match unknown {
        LineCount(0, _) => None,
        LineCount(1, line) => Some(format!("line {line} has text in a record of unknown shape, which was left out")),
        LineCount(count, first) => {
            Some(format!("{count} records of unknown shape have text, and were left out; the first is on line {first}"))
        }
    }
}

/// An input that unpacks a file gives its reason inside the error.
fn reason_of(error: io::Error) -> SkipReason {
    error.downcast().unwrap_or_else(SkipReason::from)
}
