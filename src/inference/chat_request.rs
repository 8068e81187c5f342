//! The body of a request for a chat completion, and the parameters in which endpoints differ.

use serde::Serialize;
use serde_json::{Value, json};

use super::schema::Schema;

const REPLY_TOKENS: u32 = 1024;
/// A model's thinking counts against the same limit as its reply.
const THINKING_AND_REPLY_TOKENS: u32 = 8192;

#[derive(Serialize)]
pub(super) struct ChatRequest<'a> {
    model: &'a str,
    messages: Value,
    response_format: ResponseFormat<'a>,
    #[serde(flatten)]
    pub parameters: Parameters,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "json_schema")]
struct ResponseFormat<'a> {
    json_schema: NamedSchema<'a>,
}

#[derive(Serialize)]
struct NamedSchema<'a> {
    name: &'static str,
    strict: bool,
    schema: &'a Schema,
}

/// They start as skc would have them, and give way one at a time to what the endpoint refuses.
#[derive(Clone, Copy, Serialize)]
pub(super) struct Parameters {
    #[serde(flatten)]
    limit: TokenLimit,
    #[serde(skip_serializing_if = "Option::is_none")]
    temperature: Option<u8>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reasoning_effort: Option<Effort>,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
enum TokenLimit {
    /// This name is tried first. OpenAI's reasoning models refuse it, whereas Ollama would ignore the other in silence.
    MaxTokens(u32),
    MaxCompletionTokens(u32),
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
enum Effort {
    None,
    Low,
}

impl<'a> ChatRequest<'a> {
    pub(super) fn new(model: &'a str, task: &str, text: &str, schema: &'a Schema, parameters: Parameters) -> Self {
        Self {
            model,
            messages: json!([{"role": "system", "content": task}, {"role": "user", "content": text}]),
            response_format: ResponseFormat { json_schema: NamedSchema { name: "reply", strict: true, schema } },
            parameters,
        }
    }
}

impl Default for Parameters {
    fn default() -> Self {
        Self { limit: TokenLimit::MaxTokens(REPLY_TOKENS), temperature: Some(0), reasoning_effort: Some(Effort::None) }
    }
}

impl Parameters {
    /// Changes the parameter that a refusal names. It gives false if nothing is left to change.
    pub(super) fn give_way_to(&mut self, refusal: &str) -> bool {
        let refusal = refusal.to_lowercase();
        if let TokenLimit::MaxTokens(tokens) = self.limit
            && refusal.contains("max_tokens")
        {
            self.limit = TokenLimit::MaxCompletionTokens(tokens);
            return true;
        }
        if refusal.contains("temperature") && self.temperature.take().is_some() {
            return true;
        }
        // Ollama's own word for reasoning is thinking.
        if !refusal.contains("reasoning") && !refusal.contains("think") {
            return false;
        }
        self.reasoning_effort = match self.reasoning_effort {
            Some(Effort::None) => Some(Effort::Low),
            Some(Effort::Low) => None,
            None => return false,
        };
        true
    }

    /// Raises the limit on tokens for a model that thinks regardless. It gives false if the limit is raised already.
    pub(super) fn make_room_to_think(&mut self) -> bool {
        let (TokenLimit::MaxTokens(tokens) | TokenLimit::MaxCompletionTokens(tokens)) = &mut self.limit;
        std::mem::replace(tokens, THINKING_AND_REPLY_TOKENS) < THINKING_AND_REPLY_TOKENS
    }
}
