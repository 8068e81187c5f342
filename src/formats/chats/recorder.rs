//! Records what the parsers of a log find: turns, tool calls, times, and where the agent was working.

use std::mem;

use serde_json::Value;

use super::{
    message::spoken_text,
    tool_calls::{self, Outcome},
    transcript::{Transcript, id_label},
};
use crate::{
    formats::extracted::Bookmark,
    model::{ProjectFolder, Turn, speakers},
};

pub(super) struct Recorder {
    /// How far the log has been read. Its heading and warnings are not kept up to date, since `transcript` has them.
    pub position: Bookmark,
    pub transcript: Transcript,
    project_of: ProjectOf,
    /// The tool calls that await their outcome, oldest first.
    pending_calls: Vec<PendingCall>,
}

/// Where an agent was working.
pub(crate) enum Workplace<'a> {
    /// The log names a working folder, and perhaps the address of its repository.
    Path { folder: &'a str, remote: Option<&'a str> },
    /// A hook identified the project while its folder was sure to exist.
    Known(ProjectFolder),
}

/// Gives the name of the project that a workplace belongs to.
pub(crate) type ProjectOf = Box<dyn Fn(Workplace) -> Option<String> + Send>;

struct PendingCall {
    id: String,
    summary: String,
}

impl Recorder {
    pub(super) fn new(from: Bookmark, project_of: ProjectOf) -> Self {
        let transcript =
            Transcript { heading: from.heading.clone(), warnings: from.warnings.clone(), ..Transcript::default() };
        Self { position: from, transcript, project_of, pending_calls: Vec::new() }
    }

    /// Returns a bookmark for reading on from the current position.
    pub(super) fn bookmark(&self) -> Bookmark {
        Bookmark {
            heading: self.transcript.heading.clone(),
            warnings: self.transcript.warnings.clone(),
            ..self.position.clone()
        }
    }

    /// Adds a turn at the last time that the log stated. A turn with no id takes its line number as one.
    pub(super) fn add_turn(&mut self, speaker: &str, id: Option<&str>, text: &str) {
        let id = id.map_or_else(|| self.position.line.to_string(), str::to_owned);
        let text = if speakers::is_role(speaker) { spoken_text(text) } else { text.to_owned() };
        let is_agents_prompt = self.position.is_delegated && speaker == speakers::USER;
        let speaker = if is_agents_prompt { speakers::ASSISTANT } else { speaker };
        let time = self.position.time.clone();
        self.transcript.push(Turn { id, speaker: speaker.into(), time, text, is_own: false });
    }

    /// Notes that, from here on, the turns that the log gives to the user were written by another agent.
    pub(super) fn set_delegated(&mut self) {
        self.position.is_delegated = true;
    }

    /// Sets the time of the turns that follow. With `None`, the last time still holds.
    pub(super) fn update_time(&mut self, time: Option<&str>) {
        if let Some(time) = time {
            self.position.time = Some(time.to_owned());
        }
    }

    /// Notes that the log is an agent's session, and where the agent was working.
    pub(super) fn note_session(&mut self, workplace: Option<Workplace>, branch: Option<&str>, session: Option<&str>) {
        self.position.is_agents = true;
        let project = self.look_up_project(workplace);
        let branch = branch.filter(|branch| *branch != "HEAD");
        self.fill_heading(project.as_deref(), branch, session);
    }

    /// Finds the project of a workplace. Once the log has a project, it looks nothing up and returns `None`.
    pub(super) fn look_up_project(&self, workplace: Option<Workplace>) -> Option<String> {
        if self.transcript.heading.project.is_some() {
            return None;
        }
        (self.project_of)(workplace?)
    }

    /// Sets the fields of the heading that are still empty, so the first value of each holds for the whole log.
    pub(super) fn fill_heading(&mut self, project: Option<&str>, branch: Option<&str>, session: Option<&str>) {
        let transcript = &mut self.transcript;
        if transcript.heading.project.is_none() {
            transcript.heading.project = project.and_then(id_label);
        }
        if transcript.heading.branch.is_none() {
            transcript.heading.branch = branch.and_then(|branch| transcript.label(branch));
        }
        if transcript.heading.session.is_none() {
            transcript.heading.session = session.and_then(id_label);
        }
    }

    /// Notes a tool call, which becomes a turn when its outcome is known.
    pub(super) fn start_call(&mut self, id: &str, tool: &str, input: &Value) {
        if let Some(summary) = tool_calls::summarize(tool, input) {
            self.pending_calls.push(PendingCall { id: id.to_owned(), summary });
        }
    }

    pub(super) fn finish_call(&mut self, id: &str, outcome: Outcome) {
        if let Some(index) = self.pending_calls.iter().position(|call| call.id == id) {
            let call = self.pending_calls.remove(index);
            self.add_call(&call, outcome);
        }
    }

    /// Adds the calls that were never answered, so that they come before what the user says next.
    pub(super) fn flush_calls(&mut self) {
        for call in mem::take(&mut self.pending_calls) {
            self.add_call(&call, Outcome::Unknown);
        }
    }

    pub(super) fn has_pending_calls(&self) -> bool {
        !self.pending_calls.is_empty()
    }

    fn add_call(&mut self, call: &PendingCall, outcome: Outcome) {
        let id = if call.id.is_empty() { None } else { Some(call.id.as_str()) };
        self.add_turn(speakers::TOOL, id, &outcome.appended_to(&call.summary));
    }
}
