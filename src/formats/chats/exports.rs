//! The `conversations.json` of ChatGPT and Claude.ai: a list that is read one conversation at a time.

use std::{
    collections::{HashMap, HashSet, VecDeque},
    io::{BufRead, Read},
};

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;

use super::{PART_BYTES, Transcript, agents, text_of};
use crate::{
    formats::{DocumentStream, FileDocument, MAX_FILE_BYTES, SkipReason, dates, inert},
    model::{
        ContentKind, Hash, Tombstone, Turn,
        speakers::{ASSISTANT, TOOL, USER},
    },
};

const CHUNK_BYTES: u64 = 1 << 20;

pub(crate) struct Export {
    /// A large export comes as several lists.
    inputs: VecDeque<Box<dyn BufRead + Send>>,
    /// Parsing from memory is several times as fast as from a reader.
    buffer: Vec<u8>,
    taken: usize,
    ready: VecDeque<FileDocument>,
    names: HashSet<String>,
    transcript: Transcript,
}

/// Both vendors' fields. What is not named here is passed over unread.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Conversation {
    id: Option<String>,
    conversation_id: Option<String>,
    uuid: Option<String>,
    title: Option<String>,
    name: Option<String>,
    create_time: Option<f64>,
    current_node: Option<String>,
    mapping: HashMap<String, Node>,
    chat_messages: Vec<Value>,
}

#[derive(Deserialize)]
struct Node {
    #[serde(default)]
    message: Value,
    parent: Option<String>,
}

struct Said {
    speaker: &'static str,
    id: String,
    time: Option<String>,
    text: String,
}

impl Export {
    /// Whether a JSON file that starts so is an export.
    pub(crate) fn starts(start: &[u8]) -> bool {
        let has = |key: &str| memchr::memmem::find(start, key.as_bytes()).is_some();
        has("\"chat_messages\"") && has("\"uuid\"")
            || has("\"mapping\"") && has("\"message\"") && (has("\"create_time\"") || has("\"author\""))
    }

    pub(crate) fn new(inputs: Vec<Box<dyn BufRead + Send>>) -> Self {
        Self {
            inputs: inputs.into(),
            buffer: Vec::new(),
            taken: 0,
            ready: VecDeque::new(),
            names: HashSet::new(),
            transcript: Transcript::default(),
        }
    }

    fn read_conversation(&mut self) -> Result<Option<Conversation>, SkipReason> {
        while let Some(input) = self.inputs.front_mut() {
            // Between conversations there is only the list's own punctuation, and perhaps a byte-order mark.
            let is_between = |byte: &&u8| byte.is_ascii_whitespace() || b"[,]\xef\xbb\xbf".contains(byte);
            self.taken += self.buffer[self.taken..].iter().take_while(is_between).count();
            let mut values = serde_json::Deserializer::from_slice(&self.buffer[self.taken..]).into_iter();
            let fault = match values.next() {
                Some(Ok(conversation)) => {
                    self.taken += values.byte_offset();
                    return Ok(Some(conversation));
                }
                other => other.and_then(Result::err),
            };
            self.buffer.drain(..std::mem::take(&mut self.taken));
            let (held, wants_more) = (self.buffer.len() as u64, fault.as_ref().is_none_or(|fault| fault.is_eof()));
            if wants_more
                && held < MAX_FILE_BYTES
                && input.take(held.max(CHUNK_BYTES)).read_to_end(&mut self.buffer)? > 0
            {
                continue;
            }
            if let Some(fault) = fault {
                return Err(SkipReason::Damaged(format!(
                    "conversation {} can't be read: {fault}",
                    self.names.len() + 1
                )));
            }
            self.inputs.pop_front();
        }
        Ok(None)
    }

    fn take_in(&mut self, conversation: &Conversation) {
        let turns = if conversation.mapping.is_empty() {
            conversation.chat_messages.iter().flat_map(claude).collect()
        } else {
            chatgpt(conversation)
        };
        let title =
            conversation.title.as_ref().or(conversation.name.as_ref()).and_then(|title| self.transcript.label(title));
        let id = [&conversation.conversation_id, &conversation.id, &conversation.uuid]
            .into_iter()
            .find_map(Option::as_deref);
        let date = turns
            .iter()
            .find_map(|turn| dates::parse(turn.time.as_deref()?).ok())
            .map(|date| format!("{date} "))
            .unwrap_or_default();
        let shown = title.as_deref().unwrap_or("Untitled").replace(['/', ':', '?', '"'], " ");
        let plain = inert::file_stem(&format!("{date}{}", shown[..shown.floor_char_boundary(100)].trim()));
        let marked =
            |copy: usize| format!("{plain} ({})", Hash::of(format!("{}{copy}", id.unwrap_or_default())).short());
        let name = (0..).map(marked).find(|name| self.names.insert(name.clone())).unwrap_or_default();
        self.transcript.heading.title = title;
        let mut parts = Vec::new();
        for Said { speaker, id, time, text } in turns {
            self.transcript.push(Turn {
                id,
                speaker: speaker.into(),
                time,
                text: agents::own_words(&text),
                is_own: false,
            });
            parts.extend(
                (self.transcript.turns.len() >= PART_BYTES)
                    .then(|| self.transcript.take(ContentKind::Conversation))
                    .flatten(),
            );
        }
        parts.extend(self.transcript.take(ContentKind::Conversation));
        let member = |part: usize| Some(if part == 1 { name.clone() } else { format!("{name} part {part:03}") });
        self.ready
            .extend(parts.into_iter().zip(1..).map(|(content, part)| FileDocument { member: member(part), content }));
    }
}

impl DocumentStream for Export {
    fn next(&mut self) -> Result<Option<FileDocument>, SkipReason> {
        while self.ready.is_empty() {
            let Some(conversation) = self.read_conversation()? else { break };
            self.take_in(&conversation);
        }
        Ok(self.ready.pop_front())
    }

    fn take_private(&mut self) -> Vec<Tombstone> {
        std::mem::take(&mut self.transcript.private)
    }

    fn warnings(&self) -> Vec<String> {
        self.transcript.warnings.clone()
    }
}

/// The messages are a tree, with a branch for each edit and retry. The conversation is the branch that was left showing.
fn chatgpt(conversation: &Conversation) -> Vec<Said> {
    let nodes = &conversation.mapping;
    let depth =
        |id: &String| std::iter::successors(Some(id), |id| nodes.get(*id)?.parent.as_ref()).take(nodes.len()).count();
    let last = conversation
        .current_node
        .as_ref()
        .filter(|id| nodes.contains_key(*id))
        .or_else(|| nodes.keys().max_by_key(|id| (depth(id), *id)));
    let branch: Vec<&String> =
        std::iter::successors(last, |id| nodes.get(*id)?.parent.as_ref()).take(nodes.len()).collect();
    let said = |id: &String| {
        let message = &nodes.get(id)?.message;
        let speaker = [USER, ASSISTANT].into_iter().find(|role| message["author"]["role"] == *role)?;
        let seconds = message["create_time"].as_f64().or(conversation.create_time);
        let time = seconds.and_then(|seconds| Timestamp::from_second(seconds as i64).ok()).map(|time| time.to_string());
        let text = text_of(&message["content"]["parts"]).or_else(|| text_of(&message["content"]["text"]))?;
        // Citations are spelled between two private-use characters.
        let text: String =
            text.split('\u{e200}').map(|part| part.split_once('\u{e201}').map_or(part, |(_, after)| after)).collect();
        let (speaker, text) = match message["recipient"].as_str().filter(|recipient| *recipient != "all") {
            Some(tool) => (TOOL, agents::call(tool, &text.into())?),
            None => (speaker, text),
        };
        (message["metadata"]["is_visually_hidden_from_conversation"] != true).then(|| Said {
            speaker,
            id: id.clone(),
            time,
            text,
        })
    };
    branch.into_iter().rev().filter_map(said).collect()
}

fn claude(message: &Value) -> Vec<Said> {
    let field = |name: &str| message[name].as_str().map(str::to_owned);
    let blocks = |kind: &'static str| {
        message["content"].as_array().into_iter().flatten().filter(move |block| block["type"] == kind)
    };
    let mut text = blocks("text").filter_map(text_of).collect::<Vec<_>>().join("\n");
    if text.is_empty() && blocks("thinking").next().is_none() {
        text = field("text").unwrap_or_default();
    }
    let attached =
        message["attachments"].as_array().into_iter().flatten().filter_map(|file| file["file_name"].as_str());
    text.extend(attached.filter(|name| !name.is_empty()).map(|name| format!("\n[attached: {name}]")));
    let (id, time) = (field("uuid").unwrap_or_default(), field("created_at"));
    let calls = blocks("tool_use").filter_map(|block| agents::call(block["name"].as_str()?, &block["input"])).zip(1..);
    let mut all: Vec<Said> = calls
        .map(|(text, number)| Said { speaker: TOOL, id: format!("{id}.{number}"), time: time.clone(), text })
        .collect();
    all.push(Said { speaker: if message["sender"] == "human" { USER } else { ASSISTANT }, id, time, text });
    all
}
