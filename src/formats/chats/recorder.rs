//! Records what the parsers of a log find: turns, tool calls, times, and where the agent was working.

use std::mem;

use serde_json::Value;

use super::{
    message::spoken_text,
    questions::{self, Exchange},
    record,
    todo_lists::{ListTool, TodoLists},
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
    lists: TodoLists,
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
    tool: String,
    /// It is `None` for a call that is left out.
    summary: Option<String>,
    /// It is kept only if it has a list or questions, and is null otherwise.
    input: Value,
}

impl Recorder {
    pub(super) fn new(from: Bookmark, project_of: ProjectOf) -> Self {
        let transcript =
            Transcript { heading: from.heading.clone(), warnings: from.warnings.clone(), ..Transcript::default() };
        Self { position: from, transcript, project_of, pending_calls: Vec::new(), lists: TodoLists::default() }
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
        self.add_turn_at(self.position.time.clone(), speaker, id, text);
    }

    pub(super) fn add_turn_at(&mut self, time: Option<String>, speaker: &str, id: Option<&str>, text: &str) {
        if text.is_empty() {
            return;
        }
        let id = id.map_or_else(|| self.position.line.to_string(), str::to_owned);
        let text = if speakers::is_role(speaker) { spoken_text(text) } else { text.to_owned() };
        let is_agents_prompt = self.position.is_delegated && speaker == speakers::USER;
        let speaker = if is_agents_prompt { speakers::ASSISTANT } else { speaker };
        self.transcript.push(Turn { id, speaker: speaker.into(), time, text, is_own: false });
    }

    /// Marks the place where the user took turns back. Those turns stay, since their commands did run.
    pub(super) fn add_rewind(&mut self, extent: &str) {
        self.add_turn(speakers::TOOL, None, &format!("Rewind: {extent}"));
    }

    /// Counts the current line for a warning, if this record of unknown shape on it holds text.
    pub(super) fn note_unknown(&mut self, record: &Value) {
        if record::holds_text(record) {
            self.position.unknown.add(self.position.line);
        }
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
        let is_input_needed = ListTool::named(tool).is_some() || questions::is_asked_by(tool);
        self.pending_calls.push(PendingCall {
            id: id.to_owned(),
            tool: tool.to_owned(),
            summary: tool_calls::summarize(tool, input),
            input: if is_input_needed { input.clone() } else { Value::Null },
        });
    }

    /// The tool of a call that awaits its outcome.
    pub(super) fn tool_of(&self, id: &str) -> Option<&str> {
        self.pending_calls.iter().find(|call| call.id == id).map(|call| call.tool.as_str())
    }

    /// `reply` is the result as data, where the log has that. It has the answers to questions, and the id of a new task.
    pub(super) fn finish_call(&mut self, id: &str, outcome: Outcome, reply: &Value) {
        if let Some(index) = self.pending_calls.iter().position(|call| call.id == id) {
            let call = self.pending_calls.remove(index);
            self.add_call(&call, &outcome, reply);
        }
    }

    /// Adds the calls that were never answered, so that they come before what the user says next.
    pub(super) fn flush_calls(&mut self) {
        for call in mem::take(&mut self.pending_calls) {
            self.add_call(&call, &Outcome::Unknown, &Value::Null);
        }
    }

    pub(super) fn has_pending_calls(&self) -> bool {
        !self.pending_calls.is_empty()
    }

    /// Adds what is pending, and forgets what a bookmark can't hold. So a part reads the same from its bookmark.
    pub(super) fn end_part(&mut self) {
        self.flush_calls();
        self.lists = TodoLists::default();
    }

    fn add_call(&mut self, call: &PendingCall, outcome: &Outcome, reply: &Value) {
        if let Some(summary) = &call.summary {
            let id = if call.id.is_empty() { None } else { Some(call.id.as_str()) };
            self.add_turn(speakers::TOOL, id, &outcome.appended_to(summary));
        }
        if let Some(tool) = ListTool::named(&call.tool) {
            self.add_list(call, tool, outcome, reply);
        }
        if questions::is_asked_by(&call.tool) {
            self.add_exchanges(call, reply);
        }
    }

    /// A call that failed changed no list. A plan that was refused is kept, since the user's reason is about it.
    fn add_list(&mut self, call: &PendingCall, tool: ListTool, outcome: &Outcome, reply: &Value) {
        if matches!(outcome, Outcome::Failed { .. }) && tool != ListTool::ProposePlan {
            return;
        }
        if let Some(text) = self.lists.apply(tool, &call.input, reply) {
            self.add_turn(speakers::ASSISTANT, Some(&format!("{}.list", call.id)), &text);
        }
    }

    fn add_exchanges(&mut self, call: &PendingCall, reply: &Value) {
        for (Exchange { question, answer }, number) in questions::exchanges(&call.input, reply).into_iter().zip(1..) {
            self.add_turn(speakers::ASSISTANT, Some(&format!("{}.question{number}", call.id)), &question);
            self.add_turn(speakers::USER, Some(&format!("{}.answer{number}", call.id)), &answer);
        }
    }
}
