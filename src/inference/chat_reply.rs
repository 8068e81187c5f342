//! Reads an endpoint's answer: a chat completion, with any thinking left out, or the reason for an error.

use serde::de::DeserializeOwned;
use serde_json::Value;

const THINKING_STARTS: &str = "<think>";
const THINKING_ENDS: &str = "</think>";

/// The first choice of a chat completion.
pub(super) struct Completion {
    pub is_cut_off: bool,
    /// The model's own words, if it declined to answer.
    pub refusal: Option<String>,
    content: String,
    reasoning: String,
    reasoning_tokens: u64,
}

impl Completion {
    pub(super) fn parse(body: &[u8]) -> Option<Self> {
        let reply: Value = serde_json::from_slice(body).ok()?;
        let choice = reply.pointer("/choices/0")?;
        let text = |field: &str| {
            let text = choice["message"][field].as_str()?.trim();
            (!text.is_empty()).then(|| text.to_owned())
        };
        let is_filtered = choice["finish_reason"] == "content_filter";
        Some(Self {
            is_cut_off: choice["finish_reason"] == "length",
            refusal: text("refusal").or_else(|| is_filtered.then(|| "its content filter held the reply back".into())),
            content: text("content").unwrap_or_default(),
            reasoning: text("reasoning").or_else(|| text("reasoning_content")).unwrap_or_default(),
            reasoning_tokens: reply["usage"]["completion_tokens_details"]["reasoning_tokens"].as_u64().unwrap_or(0),
        })
    }

    /// Whether its tokens ran out, and thinking took some of them. Thinking that is hidden leaves the content empty.
    pub(super) fn needs_room_to_think(&self) -> bool {
        let shows_thinking = self.content.starts_with(THINKING_STARTS) || self.content.contains(THINKING_ENDS);
        let has_thought = shows_thinking || !self.reasoning.is_empty() || self.reasoning_tokens > 0;
        self.is_cut_off && (has_thought || !self.content.starts_with('{'))
    }

    /// Parses the reply proper. A draft within the thinking is never taken for it.
    pub(super) fn value<T: DeserializeOwned>(&self) -> Option<T> {
        // Some servers file the whole of a reply under reasoning when a schema keeps the model from thinking.
        let text = if self.content.is_empty() { &self.reasoning } else { &self.content };
        // The opening tag may have been part of the prompt, and the reply may quote the closing one.
        let after_thinking = || text.split_once(THINKING_ENDS).map(|(_, reply)| reply);
        parse_json(text).or_else(|| parse_json(after_thinking()?))
    }
}

/// Parses JSON that may be in a Markdown code fence.
fn parse_json<T: DeserializeOwned>(text: &str) -> Option<T> {
    let bare = text.trim().trim_matches('`').trim_start_matches("json");
    serde_json::from_str(bare).ok()
}

/// Finds the message in the body of an error. A body of an unknown shape is its own message.
pub(super) fn error_message(body: &[u8]) -> String {
    let reply: Value = serde_json::from_slice(body).unwrap_or_default();
    let known = ["/error/message", "/error", "/message"].into_iter().find_map(|path| reply.pointer(path)?.as_str());
    let message = known.map_or_else(|| String::from_utf8_lossy(body), Into::into);
    match reply["error"]["param"].as_str() {
        Some(parameter) if !message.contains(parameter) => format!("{parameter}: {message}"),
        _ => message.into_owned(),
    }
}
