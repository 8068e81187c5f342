//! Takes the messages from a conversation of Claude.ai's.

use std::{
    collections::{HashMap, HashSet},
    iter,
};

use serde_json::Value;

use super::conversation::{Conversation, Message};
use crate::{
    formats::chats::{
        message::{blocks_of_type, items_of, join_text_blocks},
        tool_calls,
    },
    model::speakers::{ASSISTANT, TOOL, USER},
};

/// The tool calls of each message come before its text, and its attachments after it, as messages of their own.
pub(super) fn messages(conversation: &Conversation) -> Vec<Message> {
    let mut messages = Vec::new();
    for message in showing(conversation) {
        let id = id_of(message);
        let time = message["created_at"].as_str().map(str::to_owned);
        let calls = blocks_of_type(&message["content"], "tool_use")
            .filter_map(|block| tool_calls::summarize(block["name"].as_str()?, &block["input"]));
        for (text, number) in calls.zip(1..) {
            messages.push(Message { speaker: TOOL, id: format!("{id}.{number}"), time: time.clone(), text });
        }
        let speaker = if message["sender"] == "human" { USER } else { ASSISTANT };
        messages.push(Message { speaker, id: id.to_owned(), time: time.clone(), text: text_with_attachments(message) });
        // Whoever attached a text did not write it, so it is a tool's.
        for (text, number) in items_of(&message["attachments"]).filter_map(attached_text).zip(1..) {
            messages.push(Message { speaker: TOOL, id: format!("{id}.attachment{number}"), time: time.clone(), text });
        }
    }
    messages
}

/// Returns the messages without those that an edit or a retry replaced, and without all that followed from those.
///
/// A message is left out only if the export shows what replaced it, so a missing link loses nothing.
fn showing(conversation: &Conversation) -> Vec<&Value> {
    let shown_children = shown_children(conversation);
    let mut replaced = HashSet::new();
    let mut kept = Vec::new();
    for message in &conversation.chat_messages {
        let id = id_of(message);
        let is_replaced = parent_of(message).is_some_and(|parent| {
            replaced.contains(parent) || shown_children.get(parent).is_some_and(|child| *child != id)
        });
        if is_replaced {
            replaced.insert(id);
        } else {
            kept.push(message);
        }
    }
    kept
}

/// Maps the id of each parent on the branch that was left showing to that of its child there. If the export does not
/// say which branch that was, it is the newest message's.
fn shown_children(conversation: &Conversation) -> HashMap<&str, &str> {
    let messages = &conversation.chat_messages;
    let by_id: HashMap<&str, &Value> = messages.iter().map(|message| (id_of(message), message)).collect();
    let named = conversation.current_leaf_message_uuid.as_deref().and_then(|id| by_id.get(id).copied());
    let last = named.or_else(|| messages.iter().max_by_key(|message| message["created_at"].as_str()));
    // The length is bounded, since a damaged export may have a cycle.
    let branch = iter::successors(last, |message| by_id.get(parent_of(message)?).copied()).take(messages.len());
    branch.filter_map(|message| Some((parent_of(message)?, id_of(message)))).collect()
}

fn id_of(message: &Value) -> &str {
    message["uuid"].as_str().unwrap_or_default()
}

fn parent_of(message: &Value) -> Option<&str> {
    message["parent_message_uuid"].as_str()
}

/// Returns the text of a file or a paste, after a line that names it.
fn attached_text(attachment: &Value) -> Option<String> {
    let content = attachment["extracted_content"].as_str().filter(|content| !content.trim().is_empty())?;
    let name = attachment["file_name"].as_str().filter(|name| !name.is_empty()).unwrap_or("pasted text");
    Some(format!("Attachment: {name}\n{content}"))
}

/// Returns the text of a message, followed by a line that names each attachment.
fn text_with_attachments(message: &Value) -> String {
    let content = &message["content"];
    let mut text = join_text_blocks(content);
    // The `text` field is not used if the message has thinking, which that field may repeat.
    if text.is_empty() && blocks_of_type(content, "thinking").next().is_none() {
        text = message["text"].as_str().unwrap_or_default().to_owned();
    }
    for attachment in items_of(&message["attachments"]) {
        if let Some(name) = attachment["file_name"].as_str()
            && !name.is_empty()
        {
            text += &format!("\n[attached: {name}]");
        }
    }
    text
}
