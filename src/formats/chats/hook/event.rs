//! What an agent tells a hook, in a form that is the same for every agent.

use serde_json::Value;

use crate::formats::chats::{
    message::spoken_text,
    recorded_calls,
    tool_calls::{self, Outcome},
};

pub(crate) struct Event<'a> {
    /// The agent's own name for it, which an answer may have to repeat.
    pub name: &'a str,
    pub session: Option<&'a str>,
    /// Where the agent is working.
    pub folder: Option<&'a str>,
    pub moment: Moment<'a>,
}

/// Its texts are not masked yet.
pub(crate) enum Moment<'a> {
    /// A conversation starts, or goes on after it was compacted.
    Start,
    Prompt {
        id: Option<&'a str>,
        /// It is without what a harness or a hook has added, and so may be empty.
        text: String,
        /// A subagent's prompt was written by the agent that started it.
        is_users: bool,
    },
    Call(Call<'a>),
    Reply(String),
    /// The agent has finished its turn.
    Stop {
        reply: String,
        /// It is false if the turn was cut short, or if a hook has prolonged it already.
        may_go_on: bool,
    },
}

/// A tool call that has ended.
pub(crate) struct Call<'a> {
    pub(super) id: Option<String>,
    pub(super) tool: &'a str,
    pub(super) input: Value,
    pub(super) outcome: Outcome,
}

impl<'a> Event<'a> {
    /// Takes the fields that most agents name as Claude Code does.
    pub(super) fn new(input: &'a Value, moment: Moment<'a>) -> Option<Self> {
        let name = input["hook_event_name"].as_str()?;
        Some(Self { name, session: input["session_id"].as_str(), folder: input["cwd"].as_str(), moment })
    }

    pub(crate) fn is_users_prompt(&self) -> bool {
        matches!(&self.moment, Moment::Prompt { text, is_users: true, .. } if !text.trim().is_empty())
    }
}

impl<'a> Moment<'a> {
    pub(super) fn prompt(id: Option<&'a str>, text: &str, is_users: bool) -> Self {
        Self::Prompt { id, text: spoken_text(text), is_users }
    }

    /// All agents that have `stop_hook_active` mean the same by it.
    pub(super) fn stop(input: &Value, reply: &str) -> Self {
        Self::Stop { reply: spoken_text(reply), may_go_on: input["stop_hook_active"] != true }
    }
}

impl<'a> Call<'a> {
    /// Takes the fields that most agents name as Claude Code does.
    pub(super) fn new(input: &'a Value, outcome: Outcome) -> Option<Self> {
        let id = input["tool_use_id"].as_str().map(str::to_owned);
        Some(Self { id, tool: input["tool_name"].as_str()?, input: input["tool_input"].clone(), outcome })
    }

    pub(crate) fn is_command(&self) -> bool {
        recorded_calls::is_shell(self.tool)
    }

    pub(crate) fn is_edit(&self) -> bool {
        recorded_calls::is_editor(self.tool)
    }

    pub(crate) fn has_failed(&self) -> bool {
        matches!(self.outcome, Outcome::Failed { .. })
    }

    /// Whether it has saved a note: with skc's tool, with `skc remember`, or by writing into `inbox/`.
    pub(crate) fn has_remembered(&self) -> bool {
        let subject = tool_calls::subject_of(&self.input);
        let is_tool = tool_calls::is_skcs(self.tool) && self.tool.ends_with("remember");
        let is_note = |path: &str| path.contains("/inbox/") && path.trim_end_matches(['"', '\'']).ends_with(".md");
        let is_edited = self.is_edit() && subject.split(", ").any(is_note);
        let mut targets = subject.split('>').skip(1).filter_map(|rest| rest.split_whitespace().next());
        let is_run = self.is_command() && (subject.contains("skc remember") || targets.any(is_note));
        (is_tool || is_edited || is_run) && !self.has_failed()
    }
}
