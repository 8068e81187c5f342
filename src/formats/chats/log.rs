//! A file that grows by lines: plain turns, an agent's log, or a shell's history.

use std::io::{BufRead, Read};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{
    PART_BYTES, Transcript,
    agents::{self, Outcome},
    claude_code, codex, id_label, shell, text_of,
};
use crate::{
    formats::{DocumentStream, FileDocument, SkipReason, dates, text::NOT_UTF8},
    model::{ContentKind, Heading, ProjectFolder, Tombstone, Turn, speakers},
};

/// A part also ends after this much of the file, so that reading it again is quick.
const PART_RAW_BYTES: u64 = 8 << 20;
/// Pictures are inlined in some logs.
const LONGEST_LINE: u64 = 64 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Dialect {
    /// Each line says for itself whether it is Claude Code's, Codex's or plain.
    Json,
    Shell,
    /// The commits of a repository, each a [`Turn`].
    Commits,
}

/// The start of a part, with all that is needed to read on from there.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Bookmark {
    pub offset: u64,
    line: usize,
    part: u32,
    heading: Heading,
    is_agents: bool,
    /// Another agent started the session, so no person typed its prompts.
    #[serde(default)]
    is_delegated: bool,
    /// The last time that was stated.
    time: Option<String>,
    /// How many lines were not turns, and the first of them.
    faults: (usize, usize),
    warnings: Vec<String>,
}

/// Where an agent was working.
pub(crate) enum Workplace<'a> {
    /// Its working folder, with the address of its repository if the log has that.
    Path { folder: &'a str, remote: Option<&'a str> },
    /// What a hook found out while the folder was surely there.
    Known(ProjectFolder),
}

/// Gives the name of the project.
pub(crate) type ProjectOf = Box<dyn Fn(Workplace) -> Option<String> + Send>;

pub(crate) struct Log {
    input: Box<dyn BufRead + Send>,
    dialect: Dialect,
    project_of: ProjectOf,
    /// Where the reading is, and where the last part that was given began.
    at: Bookmark,
    last_part: Bookmark,
    transcript: Transcript,
    /// Tool calls that await their outcome, by id.
    calls: Vec<(String, String)>,
    /// The last message of a log that has each in two forms.
    pub(super) echo: Option<(bool, String)>,
    /// The lines so far of a command that goes on.
    pub(super) command: String,
    has_text: bool,
}

impl Log {
    /// `input` starts at `from`.
    pub(crate) fn new(input: Box<dyn BufRead + Send>, dialect: Dialect, from: Bookmark, project_of: ProjectOf) -> Self {
        let transcript =
            Transcript { heading: from.heading.clone(), warnings: from.warnings.clone(), ..Transcript::default() };
        Self {
            input,
            dialect,
            project_of,
            last_part: from.clone(),
            at: from,
            transcript,
            calls: Vec::new(),
            echo: None,
            command: String::new(),
            has_text: false,
        }
    }

    /// A turn at the last stated time. With no id, it goes by its line.
    pub(super) fn say(&mut self, speaker: &str, id: Option<&str>, text: &str) {
        let id = id.map_or_else(|| self.at.line.to_string(), str::to_owned);
        let text = if speakers::is_role(speaker) { agents::own_words(text) } else { text.to_owned() };
        let speaker = if self.at.is_delegated && speaker == speakers::USER { speakers::ASSISTANT } else { speaker };
        self.transcript.push(Turn { id, speaker: speaker.into(), time: self.at.time.clone(), text, is_own: false });
    }

    /// From here on, what the log calls the user's was written by another agent.
    pub(super) fn delegate(&mut self) {
        self.at.is_delegated = true;
    }

    pub(super) fn set_time(&mut self, time: Option<&str>) {
        self.at.time = time.map(str::to_owned).or(self.at.time.take());
    }

    /// Notes where an agent was working. The first that is known of each holds for the whole log.
    pub(super) fn place(&mut self, workplace: Option<Workplace>, branch: Option<&str>, session: Option<&str>) {
        self.at.is_agents = true;
        let project = self.project_at(workplace);
        self.describe(project.as_deref(), branch.filter(|branch| *branch != "HEAD"), session);
    }

    /// `None` once the log has a project.
    fn project_at(&self, workplace: Option<Workplace>) -> Option<String> {
        workplace.filter(|_| self.transcript.heading.project.is_none()).and_then(&self.project_of)
    }

    pub(super) fn describe(&mut self, project: Option<&str>, branch: Option<&str>, session: Option<&str>) {
        let mut heading = std::mem::take(&mut self.transcript.heading);
        heading.project = heading.project.or_else(|| id_label(project?));
        heading.branch = heading.branch.or_else(|| self.transcript.label(branch?));
        heading.session = heading.session.or_else(|| id_label(session?));
        self.transcript.heading = heading;
    }

    pub(super) fn call(&mut self, id: &str, tool: &str, input: &Value) {
        self.calls.extend(agents::call(tool, input).map(|line| (id.to_owned(), line)));
    }

    pub(super) fn outcome(&mut self, id: &str, outcome: Outcome) {
        if let Some(at) = self.calls.iter().position(|(own, _)| own == id) {
            let (_, line) = self.calls.remove(at);
            self.say(speakers::TOOL, Some(id).filter(|id| !id.is_empty()), &outcome.after(&line));
        }
    }

    /// Calls that were never answered stand before what the user says next.
    pub(super) fn give_up_calls(&mut self) {
        while let Some((id, _)) = self.calls.first().cloned() {
            self.outcome(&id, Outcome::Unknown);
        }
    }

    /// False if the line is not understood.
    fn read_json(&mut self, line: &str) -> bool {
        if self.dialect == Dialect::Commits {
            return serde_json::from_str(line).map(|commit| self.transcript.push(commit)).is_ok();
        }
        let Ok(record @ Value::Object(_)) = serde_json::from_str(line) else { return false };
        claude_code::read(self, &record) || codex::read(self, &record) || self.read_plain(&record).is_some()
    }

    fn read_plain(&mut self, record: &Value) -> Option<()> {
        let field = |names: &[&str]| {
            let named = |name: &&str| {
                record
                    .as_object()?
                    .iter()
                    .find(|(key, _)| key.eq_ignore_ascii_case(name))
                    .and_then(|(_, value)| text_of(value))
            };
            names.iter().find_map(named)
        };
        let (speaker, text) = (field(&["speaker", "role"])?, field(&["text", "content"])?);
        self.at.time = field(&["time", "timestamp"]).filter(|time| !time.trim().is_empty());
        if let Some(Err(why)) = self.at.time.as_deref().map(dates::parse)
            && !self.transcript.warnings.iter().any(|known| known.starts_with("the time"))
        {
            self.transcript.warnings.push(format!("the time on line {} {why}", self.at.line));
        }
        let folder = record.get("project_folder").and_then(|folder| ProjectFolder::deserialize(folder).ok());
        let project = self.project_at(folder.map(Workplace::Known)).or_else(|| field(&["project"]));
        self.describe(project.as_deref(), None, field(&["session"]).as_deref());
        if !["system", "developer"].iter().any(|role| speaker.trim().eq_ignore_ascii_case(role)) {
            self.say(speaker.trim(), field(&["id"]).as_deref(), &text);
        }
        Some(())
    }

    /// False at the end of the file.
    fn read_line(&mut self, bytes: &mut Vec<u8>) -> Result<bool, SkipReason> {
        bytes.clear();
        let mut length = (&mut self.input).take(LONGEST_LINE).read_until(b'\n', bytes)? as u64;
        if length == LONGEST_LINE {
            length += self.input.skip_until(b'\n')? as u64;
            bytes.truncate(1);
        }
        self.at.offset += length;
        if self.dialect == Dialect::Shell {
            shell::unmetafy(bytes);
        }
        let (text, malformed) = encoding_rs::UTF_8.decode_with_bom_removal(bytes);
        if self.at.line == 0 && text.contains('\0') {
            return Err(SkipReason::Binary);
        }
        if malformed && bytes.ends_with(b"\n") && !self.transcript.warnings.iter().any(|known| known == NOT_UTF8) {
            self.transcript.warnings.push(NOT_UTF8.into());
        }
        for line in text.trim_end_matches(['\r', '\n']).split('\r').filter(|_| length > 0) {
            self.at.line += 1;
            self.has_text |= !line.trim().is_empty();
            if self.dialect == Dialect::Shell {
                shell::read(self, line);
            } else if !line.trim().is_empty() && !self.read_json(line) {
                let (count, first) = self.at.faults;
                self.at.faults = (count + 1, if count == 0 { self.at.line } else { first });
            }
        }
        Ok(length > 0)
    }
}

impl DocumentStream for Log {
    fn next(&mut self) -> Result<Option<FileDocument>, SkipReason> {
        let start = Bookmark {
            heading: self.transcript.heading.clone(),
            warnings: self.transcript.warnings.clone(),
            ..self.at.clone()
        };
        let mut bytes = Vec::new();
        while self.read_line(&mut bytes)? {
            let size = self.transcript.turns.len();
            let is_full = size >= PART_BYTES || (size > 0 && self.at.offset - start.offset >= PART_RAW_BYTES);
            let is_between =
                self.calls.is_empty() && self.command.is_empty() && self.echo.is_none() && bytes.ends_with(b"\n");
            if is_full && (is_between || size >= 2 * PART_BYTES) {
                break;
            }
        }
        self.give_up_calls();
        shell::finish(self);
        let Some(content) =
            self.transcript.take(if self.at.is_agents { ContentKind::Session } else { ContentKind::Conversation })
        else {
            return match (self.at.part, self.has_text) {
                (0, false) => Err(SkipReason::Empty),
                (0, true) => Err(if self.at.is_agents { SkipReason::NothingSaid } else { SkipReason::NoTurns }),
                _ => Ok(None),
            };
        };
        (self.at.part, self.last_part) = (self.at.part + 1, start);
        Ok(Some(FileDocument { member: (self.at.part > 1).then(|| format!("part {:03}", self.at.part)), content }))
    }

    fn warnings(&self) -> Vec<String> {
        let faults = match self.at.faults {
            (0, _) => None,
            (1, line) => Some(format!("line {line} is not a whole turn, and was left out")),
            (count, first) => {
                Some(format!("{count} lines are not whole turns, and were left out; the first is line {first}"))
            }
        };
        self.transcript.warnings.iter().cloned().chain(faults).collect()
    }

    fn take_private(&mut self) -> Vec<Tombstone> {
        std::mem::take(&mut self.transcript.private)
    }

    fn bookmark(&self) -> Option<Bookmark> {
        Some(self.last_part.clone()).filter(|bookmark| bookmark.part > 0)
    }
}
