//! Takes the messages from a conversation of ChatGPT's.

use std::{collections::HashMap, iter};

use jiff::Timestamp;
use serde_json::Value;

use super::conversation::{Conversation, Message, Node};
use crate::{
    formats::chats::{message::text_of, tool_calls},
    model::speakers::{ASSISTANT, TOOL, USER},
};

/// ChatGPT writes a mark, such as a citation or an entity, between these two private-use characters.
const MARK_START: char = '\u{e200}';
const MARK_END: char = '\u{e201}';
/// This comes after the kind of a mark, and between its fields.
const MARK_SEPARATOR: char = '\u{e202}';

/// The messages are a tree, with a branch for each edit and retry. This returns the branch that was left showing, or
/// the longest one if the export does not say which that was.
pub(super) fn messages(conversation: &Conversation) -> Vec<Message> {
    let nodes = &conversation.mapping;
    let showing = conversation.current_node.as_ref().filter(|id| nodes.contains_key(*id));
    let deepest = || nodes.keys().max_by_key(|id| (path_to_root(nodes, id).count(), *id));
    let Some(last) = showing.or_else(deepest) else { return Vec::new() };
    let branch: Vec<&String> = path_to_root(nodes, last).collect();
    branch.into_iter().rev().filter_map(|id| message(conversation, id)).collect()
}

/// Iterates over `id` and its ancestors. The length is bounded, since a damaged export may have a cycle.
fn path_to_root<'a>(nodes: &'a HashMap<String, Node>, id: &'a String) -> impl Iterator<Item = &'a String> {
    iter::successors(Some(id), |id| nodes.get(*id)?.parent.as_ref()).take(nodes.len())
}

/// Returns `None` for a message that is hidden, has no text, or is neither the user's nor the assistant's.
fn message(conversation: &Conversation, id: &str) -> Option<Message> {
    let message = &conversation.mapping.get(id)?.message;
    if message["metadata"]["is_visually_hidden_from_conversation"] == true {
        return None;
    }
    let speaker = [USER, ASSISTANT].into_iter().find(|role| message["author"]["role"] == *role)?;
    let seconds = message["create_time"].as_f64().or(conversation.create_time);
    let time = seconds.and_then(|seconds| Timestamp::from_second(seconds as i64).ok()).map(|time| time.to_string());
    let text = text_of(&message["content"]["parts"]).or_else(|| text_of(&message["content"]["text"]))?;
    let text = without_marks(&text);

    // A message to anyone but "all" is a call of the tool with that name.
    let id = id.to_owned();
    match message["recipient"].as_str() {
        None | Some("all") => Some(Message { speaker, id, time, text }),
        Some(tool) => Some(Message { speaker: TOOL, id, time, text: tool_calls::summarize(tool, &text.into())? }),
    }
}

/// Replaces each mark with the words that it shows in its sentence.
fn without_marks(text: &str) -> String {
    let mut plain = String::new();
    for part in text.split(MARK_START) {
        match part.split_once(MARK_END) {
            Some((mark, after)) => {
                plain += &shown_words(mark).unwrap_or_default();
                plain += after;
            }
            None => plain += part,
        }
    }
    plain
}

/// An entity, such as `["people", "Ursula Le Guin"]`, shows its name, and a link its title. A citation shows no words.
fn shown_words(mark: &str) -> Option<String> {
    let mut fields = mark.split(MARK_SEPARATOR);
    let kind = fields.next()?;
    let first_field = fields.next()?;
    if kind.ends_with("entity") {
        let entity: Value = serde_json::from_str(first_field).ok()?;
        return text_of(&entity[1]);
    }
    (kind == "url").then(|| first_field.to_owned())
}
