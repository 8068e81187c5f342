//! The histories of bash, zsh and fish. Each command is a turn.

use jiff::Timestamp;

use super::Log;
use crate::model::speakers::SHELL;

const LONGEST_KEY: usize = 16 << 10;

pub(super) fn read(log: &mut Log, line: &str) {
    let set_time = |log: &mut Log, seconds: &str| {
        let time = seconds
            .trim()
            .parse()
            .ok()
            .filter(|seconds| *seconds > 100_000_000)
            .and_then(|seconds| Timestamp::from_second(seconds).ok());
        log.set_time(time.map(|time| time.to_string()).as_deref());
        time.is_some()
    };
    // fish gives the time after the command, so its command waits for the next line.
    if let Some(seconds) = line.strip_prefix("  when: ") {
        set_time(log, seconds);
        return finish(log);
    }
    if let Some(command) = line.strip_prefix("- cmd: ") {
        finish(log);
        log.command = command.split("\\\\").map(|part| part.replace("\\n", "\n")).collect::<Vec<_>>().join("\\");
        return;
    }
    let is_fish_detail = log.command.is_empty() && (line == "  paths:" || line.starts_with("    - "));
    if is_fish_detail || line.strip_prefix('#').is_some_and(|seconds| set_time(log, seconds)) {
        return;
    }
    let timed = line
        .strip_prefix(": ")
        .and_then(|rest| rest.split_once(';'))
        .filter(|(times, _)| set_time(log, times.split(':').next().unwrap_or_default()));
    log.command += timed.map_or(line, |(_, command)| command);
    // A key is known for one only when it is masked whole.
    let is_in_key =
        log.command.contains("-----BEGIN ") && !line.contains("-----END ") && log.command.len() < LONGEST_KEY;
    if log.command.ends_with('\\') || (is_in_key && log.command.contains("PRIVATE KEY")) {
        log.command.push('\n')
    } else {
        finish(log)
    }
}

pub(super) fn finish(log: &mut Log) {
    let command = std::mem::take(&mut log.command);
    log.say(SHELL, None, &command);
}

/// zsh writes some bytes as 0x83 and then the byte with bit 5 flipped, which is not UTF-8.
pub(super) fn unmetafy(line: &mut Vec<u8>) {
    if str::from_utf8(line).is_err() {
        let mut is_flipped = false;
        line.retain_mut(|byte| {
            *byte ^= if is_flipped { 0x20 } else { 0 };
            is_flipped = !is_flipped && *byte == 0x83;
            !is_flipped
        });
    }
}
