//! Takes the messages from a conversation of Claude.ai's.

use serde_json::Value;

use super::conversation::{Conversation, Message};
use crate::{
    formats::chats::{
        message::{blocks_of_type, join_text_blocks},
        tool_calls,
    },
    model::speakers::{ASSISTANT, TOOL, USER},
};

/// The tool calls of each message come before its text, as messages of their own.
pub(super) fn messages(conversation: &Conversation) -> Vec<Message> {
    let mut messages = Vec::new();
    for message in &conversation.chat_messages {
        let id = message["uuid"].as_str().unwrap_or_default();
        let time = message["created_at"].as_str().map(str::to_owned);
        let calls = blocks_of_type(&message["content"], "tool_use")
            .filter_map(|block| tool_calls::summarize(block["name"].as_str()?, &block["input"]));
        for (text, number) in calls.zip(1..) {
            messages.push(Message { speaker: TOOL, id: format!("{id}.{number}"), time: time.clone(), text });
        }
        let speaker = if message["sender"] == "human" { USER } else { ASSISTANT };
        messages.push(Message { speaker, id: id.to_owned(), time, text: text_with_attachments(message) });
    }
    messages
}

/// Returns the text of a message, followed by a line that names each attachment.
fn text_with_attachments(message: &Value) -> String {
    let content = &message["content"];
    let mut text = join_text_blocks(content);
    // The `text` field is not used if the message has thinking, which that field may repeat.
    if text.is_empty() && blocks_of_type(content, "thinking").next().is_none() {
        text = message["text"].as_str().unwrap_or_default().to_owned();
    }
    for attachment in message["attachments"].as_array().into_iter().flatten() {
        if let Some(name) = attachment["file_name"].as_str()
            && !name.is_empty()
        {
            text += &format!("\n[attached: {name}]");
        }
    }
    text
}
