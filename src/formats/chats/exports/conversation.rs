//! The shape of one conversation of an export, and of the messages that are taken from it.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::Value;

/// This has the fields of both vendors. A field that is not named here is skipped unread.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Conversation {
    id: Option<String>,
    conversation_id: Option<String>,
    uuid: Option<String>,
    title: Option<String>,
    name: Option<String>,
    pub create_time: Option<f64>,
    /// The id of the last message that ChatGPT was showing.
    pub current_node: Option<String>,
    /// ChatGPT's tree of messages, by id.
    pub mapping: HashMap<String, Node>,
    /// Claude.ai's list of messages.
    pub chat_messages: Vec<Value>,
    /// The id of the last message that Claude.ai was showing.
    pub current_leaf_message_uuid: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct Node {
    #[serde(default)]
    pub message: Value,
    pub parent: Option<String>,
}

/// A turn before it is cleaned and masked.
pub(super) struct Message {
    pub speaker: &'static str,
    pub id: String,
    pub time: Option<String>,
    pub text: String,
}

impl Conversation {
    pub(super) fn id(&self) -> Option<&str> {
        self.conversation_id.as_deref().or(self.id.as_deref()).or(self.uuid.as_deref())
    }

    pub(super) fn title(&self) -> Option<&str> {
        self.title.as_deref().or(self.name.as_deref())
    }
}
