//! Converts one email, or an mbox of them. Attachments are named, and not read.

use std::{collections::HashSet, io::BufRead};

use mail_parser::{Address, Message, MessageParser, MimeHeaders};

use super::{
    draft::Draft,
    mbox::{BYTE_ORDER_MARK, Messages},
};
use crate::{
    formats::{DocumentStream, Extracted, FileDocument, SkipReason, inert},
    model::{Content, ContentKind, Hash},
    privacy,
};

/// The name of a message in a mailbox has at most this much of its subject.
const MAX_SUBJECT_BYTES: usize = 100;
const DATE_BYTES: usize = "YYYY-MM-DD".len();

pub(crate) fn extract(bytes: &[u8]) -> Result<Extracted, SkipReason> {
    convert(bytes)?.finish(ContentKind::Foreign)
}

fn convert(bytes: &[u8]) -> Result<Draft, SkipReason> {
    let bytes = bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes);
    let message = MessageParser::default().parse(bytes).ok_or_else(|| SkipReason::damaged("it has no header"))?;
    let subject = message.subject().unwrap_or_default();
    let sender = message.from().and_then(Address::first);
    let author = sender.and_then(|sender| sender.name().or(sender.address())).unwrap_or_default();

    let mut draft = Draft::default();
    draft.field("title", subject);
    draft.field("author", &author.replace(',', ""));
    if let Some(date) = message.date()
        && date.is_valid()
    {
        draft.field("date", &date.to_rfc3339());
    }

    draft.paragraph(&envelope(&message));
    for index in 0..message.text_body_count() {
        if let Some(text) = message.body_text(index) {
            draft.paragraphs(&text);
        }
    }
    for attachment in message.attachments() {
        if let Some(forwarded) = attachment.message() {
            draft.paragraphs(&forwarded.body_text(0).unwrap_or_default());
        } else if let Some(name) = attachment.attachment_name() {
            draft.paragraph(&format!("[attached: {name}]"));
        }
    }
    if draft.body.is_empty() {
        draft.paragraph(subject);
    }
    Ok(draft)
}

/// Names the sender and the recipients, as in `From Ana ana@example.com; to Bo bo@example.com`.
fn envelope(message: &Message) -> String {
    let mut clauses = Vec::new();
    for (role, addresses) in [("From", message.from()), ("to", message.to()), ("with copies to", message.cc())] {
        let Some(addresses) = addresses else { continue };
        let mut people = Vec::new();
        for person in addresses.iter() {
            let name_and_address: Vec<&str> = [person.name(), person.address()].into_iter().flatten().collect();
            people.push(name_and_address.join(" "));
        }
        clauses.push(format!("{role} {}", people.join(", ")));
    }
    clauses.join("; ")
}

/// An mbox, in which each message is a document.
pub(crate) struct Mailbox {
    messages: Messages,
    /// The names so far. A name has a hash of the message's text, so a repeated name is a duplicate and is left out.
    names: HashSet<String>,
    /// How many messages had no text or could not be parsed.
    unreadable: usize,
}

impl Mailbox {
    pub(crate) fn new(input: Box<dyn BufRead + Send>) -> Self {
        Self { messages: Messages::new(input), names: HashSet::new(), unreadable: 0 }
    }
}

impl DocumentStream for Mailbox {
    fn next(&mut self) -> Result<Option<FileDocument>, SkipReason> {
        while let Some(message) = self.messages.next()? {
            let Ok((name, content)) = convert_with_name(&message) else {
                self.unreadable += 1;
                continue;
            };
            if self.names.insert(name.clone()) {
                return Ok(Some(FileDocument { member: Some(name), content }));
            }
        }
        Ok(None)
    }

    fn warnings(&self) -> Vec<String> {
        if self.unreadable == 0 {
            return Vec::new();
        }
        vec![format!("{} of its messages have no text, or can't be read", self.unreadable)]
    }
}

/// Converts a message of a mailbox, and names it by its date, its subject and a hash of its text.
fn convert_with_name(bytes: &[u8]) -> Result<(String, Content), SkipReason> {
    let draft = convert(bytes)?;
    let date = draft.value_of("date").get(..DATE_BYTES).unwrap_or_default();
    let subject = privacy::mask(draft.value_of("title")).text.replace(['/', ':', '?', '"'], "");
    let subject = &subject[..subject.floor_char_boundary(MAX_SUBJECT_BYTES)];
    let stem = inert::file_stem(format!("{date} {subject}").trim());

    let content = draft.finish(ContentKind::Foreign)?.content;
    let name = format!("{stem} ({})", Hash::of(&content.text).short()).trim().to_owned();
    Ok((name, content))
}
