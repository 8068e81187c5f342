//! Cuts a file that grows by lines into parts. The file may hold plain turns, an agent's log or a shell's history.

use std::{
    io::{BufRead, Read},
    mem,
};

use serde_json::Value;

use super::{
    claude_code,
    codex::CodexParser,
    plain,
    recorder::{ProjectOf, Recorder},
    shell::{self, HistoryParser},
    transcript::PART_BYTES,
};
use crate::{
    formats::{DocumentStream, FileDocument, SkipReason, extracted::Bookmark, text::NOT_UTF8},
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
    codex: CodexParser,
    history: HistoryParser,
    /// Where the part that was returned last began.
    last_part: Bookmark,
    /// Whether any line so far was not blank.
    has_text: bool,
}

/// What the lines of a log are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Dialect {
    /// Each line is a JSON object, whose fields show whether it is Claude Code's, Codex's or a plain turn.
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
            codex: CodexParser::default(),
            history: HistoryParser::default(),
            has_text: false,
        }
    }

    /// Reads lines into the transcript until the part that began at `start_offset` is full, or the file ends.
    fn read_part(&mut self, start_offset: u64) -> Result<(), SkipReason> {
        let mut line = Vec::new();
        while self.read_line(&mut line)? {
            let size = self.recorder.transcript.turns.len();
            let raw_size = self.recorder.position.offset - start_offset;
            let is_full = size >= PART_BYTES || (size > 0 && raw_size >= PART_RAW_BYTES);
            let is_between_turns = !self.has_pending_state() && line.ends_with(b"\n");
            if is_full && (is_between_turns || size >= MAX_PART_BYTES) {
                break;
            }
        }
        self.recorder.flush_calls();
        self.history.finish_command(&mut self.recorder);
        Ok(())
    }

    /// Whether a parser is waiting for a later line. A bookmark can't hold that state, so a part should not end here.
    fn has_pending_state(&self) -> bool {
        self.recorder.has_pending_calls() || self.history.is_in_command() || self.codex.awaits_duplicate()
    }

    /// Reads up to the next line feed into `bytes`, and parses it. Returns false at the end of the file.
    fn read_line(&mut self, bytes: &mut Vec<u8>) -> Result<bool, SkipReason> {
        bytes.clear();
        let mut length = (&mut self.input).take(MAX_LINE_BYTES).read_until(b'\n', bytes)? as u64;
        if length == 0 {
            return Ok(false);
        }
        if length == MAX_LINE_BYTES && !bytes.ends_with(b"\n") {
            length += self.input.skip_until(b'\n')? as u64;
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
            self.count_faulty_line();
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
        let Ok(record @ Value::Object(_)) = serde_json::from_str(line) else { return false };
        claude_code::read(recorder, &record) || self.codex.read(recorder, &record) || plain::read(recorder, &record)
    }

    fn count_faulty_line(&mut self) {
        let position = &mut self.recorder.position;
        let (count, first_line) = &mut position.faults;
        if *count == 0 {
            *first_line = position.line;
        }
        *count += 1;
    }

    /// Explains why a whole file gave no turn.
    fn skip_reason(&self) -> SkipReason {
        if !self.has_text {
            SkipReason::Empty
        } else if self.recorder.position.is_agents {
            SkipReason::NothingSaid
        } else {
            SkipReason::NoTurns
        }
    }
}

impl DocumentStream for Log {
    fn next(&mut self) -> Result<Option<FileDocument>, SkipReason> {
        let start = self.recorder.bookmark();
        self.read_part(start.offset)?;

        let position = &mut self.recorder.position;
        let kind = if position.is_agents { ContentKind::Session } else { ContentKind::Conversation };
        let Some(content) = self.recorder.transcript.take_part(kind) else {
            return if position.part == 0 { Err(self.skip_reason()) } else { Ok(None) };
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
            (0, _) => {}
            (1, line) => warnings.push(format!("line {line} is not a whole turn, and was left out")),
            (count, first) => warnings
                .push(format!("{count} lines are not whole turns, and were left out; the first is line {first}")),
        }
        warnings
    }

    fn take_private(&mut self) -> Vec<Tombstone> {
        mem::take(&mut self.recorder.transcript.private)
    }

    fn bookmark(&self) -> Option<Bookmark> {
        (self.last_part.part > 0).then(|| self.last_part.clone())
    }
}
