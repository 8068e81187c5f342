//! Parses the histories of bash, zsh and fish. Each command is a turn.
//!
//! ```text
//! bash          zsh                  fish
//! #1700000000   : 1700000000:0;ls    - cmd: ls
//! ls                                   when: 1700000000
//! ```

use std::mem;

use jiff::Timestamp;

use super::recorder::Recorder;
use crate::model::speakers::SHELL;

/// A private key that has not ended after this much is no longer waited for.
const MAX_KEY_BYTES: usize = 16 << 10;
/// Only a number above this one, which is in 1973, is taken for a Unix time. So `#1` is an ordinary comment.
const EARLIEST_SECONDS: i64 = 100_000_000;
/// zsh writes some bytes as this one, followed by the real byte with [`ZSH_FLIPPED_BIT`] flipped.
const ZSH_META: u8 = 0x83;
const ZSH_FLIPPED_BIT: u8 = 0x20;

#[derive(Default)]
pub(super) struct HistoryParser {
    /// The lines so far of a command that is not finished.
    command: String,
}

impl HistoryParser {
    pub(super) fn read(&mut self, recorder: &mut Recorder, line: &str) {
        if self.read_fish(recorder, line) {
            return;
        }
        if let Some(time) = line.strip_prefix('#').and_then(parse_time) {
            set_time(recorder, time);
            return;
        }

        if let Some((time, command)) = split_zsh_entry(line) {
            set_time(recorder, time);
            self.command += command;
        } else {
            self.command += line;
        }
        if self.continues_after(line) {
            self.command.push('\n');
        } else {
            self.finish_command(recorder);
        }
    }

    /// Records the command that has been read so far, if there is one.
    pub(super) fn finish_command(&mut self, recorder: &mut Recorder) {
        let command = mem::take(&mut self.command);
        recorder.add_turn(SHELL, None, &command);
    }

    pub(super) fn is_in_command(&self) -> bool {
        !self.command.is_empty()
    }

    /// Returns false if the line is not one of fish's.
    fn read_fish(&mut self, recorder: &mut Recorder, line: &str) -> bool {
        // fish gives the time after the command, so its command waits for the next line.
        if let Some(command) = line.strip_prefix("- cmd: ") {
            self.finish_command(recorder);
            self.command = unescape_fish(command);
            return true;
        }
        if let Some(seconds) = line.strip_prefix("  when: ") {
            if let Some(time) = parse_time(seconds) {
                set_time(recorder, time);
            }
            self.finish_command(recorder);
            return true;
        }
        // The list of the paths that a command used is ignored.
        self.command.is_empty() && (line == "  paths:" || line.starts_with("    - "))
    }

    /// Whether the command goes on after `line`, which is its last line so far.
    fn continues_after(&self, line: &str) -> bool {
        // A pasted private key is kept in one turn, since masking recognizes only a whole one.
        let is_in_key = self.command.contains("-----BEGIN ")
            && !line.contains("-----END ")
            && self.command.len() < MAX_KEY_BYTES
            && self.command.contains("PRIVATE KEY");
        self.command.ends_with('\\') || is_in_key
    }
}

/// Splits `: 1700000000:0;ls` into its time and its command.
fn split_zsh_entry(line: &str) -> Option<(Timestamp, &str)> {
    let (times, command) = line.strip_prefix(": ")?.split_once(';')?;
    let started = parse_time(times.split(':').next()?)?;
    Some((started, command))
}

/// fish writes a backslash as `\\` and a line break as `\n`.
fn unescape_fish(command: &str) -> String {
    command.split("\\\\").map(|part| part.replace("\\n", "\n")).collect::<Vec<_>>().join("\\")
}

fn parse_time(seconds: &str) -> Option<Timestamp> {
    let seconds: i64 = seconds.trim().parse().ok()?;
    if seconds > EARLIEST_SECONDS { Timestamp::from_second(seconds).ok() } else { None }
}

fn set_time(recorder: &mut Recorder, time: Timestamp) {
    recorder.update_time(Some(&time.to_string()));
}

/// Undoes zsh's escaping of bytes, which it calls metafying. A line that is valid UTF-8 is left as it is.
pub(super) fn unmetafy(line: &mut Vec<u8>) {
    if str::from_utf8(line).is_ok() {
        return;
    }
    let mut follows_meta = false;
    line.retain_mut(|byte| {
        if follows_meta {
            *byte ^= ZSH_FLIPPED_BIT;
            follows_meta = false;
            return true;
        }
        follows_meta = *byte == ZSH_META;
        !follows_meta
    });
}
