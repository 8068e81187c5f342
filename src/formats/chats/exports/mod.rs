//! Reads the `conversations.json` of ChatGPT and Claude.ai. It is a list, and is read one conversation at a time.

mod chatgpt;
mod claude;
mod conversation;

use std::{
    collections::{HashSet, VecDeque},
    io::{BufRead, Read},
    mem,
};

use memchr::memmem;

use super::{
    message::spoken_text,
    transcript::{PART_BYTES, Transcript},
};
use crate::{
    formats::{DocumentStream, FileDocument, MAX_FILE_BYTES, SkipReason, dates, inert},
    model::{Content, ContentKind, Hash, Tombstone, Turn},
};
use conversation::{Conversation, Message};

/// At least this much is asked of the input at a time.
const CHUNK_BYTES: u64 = 1 << 20;
/// A document's name has at most this much of the conversation's title.
const MAX_TITLE_BYTES: usize = 100;

pub(crate) struct Export {
    /// The lists that are still to be read. A large export comes as several.
    inputs: VecDeque<Box<dyn BufRead + Send>>,
    /// The input is buffered here, since parsing from memory is several times as fast as parsing from a reader.
    buffer: Vec<u8>,
    /// How many bytes at the start of `buffer` have been parsed.
    consumed: usize,
    /// The parts of the last conversation that have not been returned yet.
    ready: VecDeque<FileDocument>,
    /// The name of each conversation so far.
    names: HashSet<String>,
    transcript: Transcript,
}

impl Export {
    /// Whether a JSON file that starts with these bytes is an export.
    pub(crate) fn starts(start: &[u8]) -> bool {
        let has = |key: &str| memmem::find(start, key.as_bytes()).is_some();
        let is_claude = || has("\"chat_messages\"") && has("\"uuid\"");
        let is_chatgpt = || has("\"mapping\"") && has("\"message\"") && (has("\"create_time\"") || has("\"author\""));
        is_claude() || is_chatgpt()
    }

    pub(crate) fn new(inputs: Vec<Box<dyn BufRead + Send>>) -> Self {
        Self {
            inputs: inputs.into(),
            buffer: Vec::new(),
            consumed: 0,
            ready: VecDeque::new(),
            names: HashSet::new(),
            transcript: Transcript::default(),
        }
    }

    /// Returns `None` when every input has ended.
    fn read_conversation(&mut self) -> Result<Option<Conversation>, SkipReason> {
        while let Some(input) = self.inputs.front_mut() {
            self.consumed += self.buffer[self.consumed..].iter().take_while(|byte| is_separator(**byte)).count();
            let mut values = serde_json::Deserializer::from_slice(&self.buffer[self.consumed..]).into_iter();
            let error = match values.next() {
                Some(Ok(conversation)) => {
                    self.consumed += values.byte_offset();
                    return Ok(Some(conversation));
                }
                Some(Err(error)) => Some(error),
                None => None,
            };

            // The buffer has no whole conversation. It is doubled, so that a long one is parsed only a few times.
            self.buffer.drain(..self.consumed);
            self.consumed = 0;
            let buffered = self.buffer.len() as u64;
            let needs_more = error.as_ref().is_none_or(|error| error.is_eof());
            if needs_more && buffered < MAX_FILE_BYTES {
                let added = input.take(buffered.max(CHUNK_BYTES)).read_to_end(&mut self.buffer)?;
                if added > 0 {
                    continue;
                }
            }

            if let Some(error) = error {
                let number = self.names.len() + 1;
                return Err(SkipReason::Damaged(format!("conversation {number} can't be read: {error}")));
            }
            self.inputs.pop_front();
        }
        Ok(None)
    }

    /// Turns a conversation into documents, and adds them to `ready`.
    fn queue_documents(&mut self, conversation: &Conversation) {
        let is_claude = conversation.mapping.is_empty();
        let messages = if is_claude { claude::messages(conversation) } else { chatgpt::messages(conversation) };
        let title = conversation.title().and_then(|title| self.transcript.label(title));
        let stem = dated_stem(title.as_deref(), &messages);
        let name = self.claim_name(&stem, conversation.id().unwrap_or_default());
        self.transcript.heading.title = title;

        for (content, part) in self.cut_into_parts(messages).into_iter().zip(1_usize..) {
            let member = if part == 1 { name.clone() } else { format!("{name} part {part:03}") };
            self.ready.push_back(FileDocument { member: Some(member), content });
        }
    }

    /// Returns `stem` with a hash of `id` after it. Another copy of the same conversation gets a different hash.
    fn claim_name(&mut self, stem: &str, id: &str) -> String {
        let mut copy = 0_usize;
        loop {
            let name = format!("{stem} ({})", Hash::of(format!("{id}{copy}")).short());
            if self.names.insert(name.clone()) {
                return name;
            }
            copy += 1;
        }
    }

    fn cut_into_parts(&mut self, messages: Vec<Message>) -> Vec<Content> {
        let mut parts = Vec::new();
        for Message { speaker, id, time, text } in messages {
            self.transcript.push(Turn { id, speaker: speaker.into(), time, text: spoken_text(&text), is_own: false });
            if self.transcript.turns.len() >= PART_BYTES {
                parts.extend(self.transcript.take_part(ContentKind::Conversation));
            }
        }
        parts.extend(self.transcript.take_part(ContentKind::Conversation));
        parts
    }
}

impl DocumentStream for Export {
    fn next(&mut self) -> Result<Option<FileDocument>, SkipReason> {
        while self.ready.is_empty() {
            let Some(conversation) = self.read_conversation()? else { break };
            self.queue_documents(&conversation);
        }
        Ok(self.ready.pop_front())
    }

    fn take_private(&mut self) -> Vec<Tombstone> {
        mem::take(&mut self.transcript.private)
    }

    fn warnings(&self) -> Vec<String> {
        self.transcript.warnings.clone()
    }
}

/// Between conversations there is only white space, the list's own punctuation, and perhaps a byte-order mark.
fn is_separator(byte: u8) -> bool {
    byte.is_ascii_whitespace() || b"[,]\xef\xbb\xbf".contains(&byte)
}

/// Makes the start of a file name from the first date and the title, such as `2026-03-01 Trip to Lisbon`.
fn dated_stem(title: Option<&str>, messages: &[Message]) -> String {
    let date = messages.iter().find_map(|message| dates::parse(message.time.as_deref()?).ok());
    let prefix = date.map(|date| format!("{date} ")).unwrap_or_default();
    let title = title.unwrap_or("Untitled").replace(['/', ':', '?', '"'], " ");
    let title = title[..title.floor_char_boundary(MAX_TITLE_BYTES)].trim();
    inert::file_stem(&format!("{prefix}{title}"))
}
