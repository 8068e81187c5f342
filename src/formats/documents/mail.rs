//! One message, or an mbox of them. Attachments are named, and not read.

use std::{collections::HashSet, io::BufRead};

use mail_parser::{Address, MessageParser, MimeHeaders, mailbox::mbox::MessageIterator};

use super::Draft;
use crate::{
    formats::{DocumentStream, Extracted, FileDocument, SkipReason, inert},
    model::{ContentKind, Hash},
    privacy,
};

pub(crate) fn extract(bytes: &[u8]) -> Result<Extracted, SkipReason> {
    draft(bytes)?.finish(ContentKind::Foreign)
}

fn draft(bytes: &[u8]) -> Result<Draft, SkipReason> {
    let message = MessageParser::default()
        .parse(bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes))
        .ok_or_else(|| SkipReason::damaged("it has no header"))?;
    let mut draft = Draft::default();
    let sender = message.from().and_then(Address::first);
    draft.field("title", message.subject().unwrap_or_default());
    draft.field(
        "author",
        &sender.and_then(|sender| sender.name().or(sender.address())).unwrap_or_default().replace(',', ""),
    );
    draft.field(
        "date",
        message.date().filter(|date| date.is_valid()).map(|date| date.to_rfc3339()).as_deref().unwrap_or_default(),
    );
    let people = |role: &str, addresses: Option<&Address>| {
        let spelled = addresses?
            .iter()
            .map(|one| [one.name(), one.address()].into_iter().flatten().collect::<Vec<_>>().join(" "));
        Some(format!("{role} {}", spelled.collect::<Vec<_>>().join(", ")))
    };
    let envelope = [people("From", message.from()), people("to", message.to()), people("with copies to", message.cc())];
    draft.paragraph(&envelope.into_iter().flatten().collect::<Vec<_>>().join("; "));
    (0..message.text_body_count()).filter_map(|at| message.body_text(at)).for_each(|text| draft.paragraphs(&text));
    for attachment in message.attachments() {
        match attachment.message() {
            Some(forwarded) => draft.paragraphs(&forwarded.body_text(0).unwrap_or_default()),
            None => draft
                .paragraph(&attachment.attachment_name().map(|name| format!("[attached: {name}]")).unwrap_or_default()),
        }
    }
    if draft.body.is_empty() {
        draft.paragraph(message.subject().unwrap_or_default());
    }
    Ok(draft)
}

pub(crate) struct Mailbox {
    messages: MessageIterator<Box<dyn BufRead + Send>>,
    names: HashSet<String>,
    unreadable: usize,
}

impl Mailbox {
    pub(crate) fn new(input: Box<dyn BufRead + Send>) -> Self {
        Self { messages: MessageIterator::new(input), names: HashSet::new(), unreadable: 0 }
    }
}

impl DocumentStream for Mailbox {
    fn next(&mut self) -> Result<Option<FileDocument>, SkipReason> {
        while let Some(message) = self.messages.next().transpose()? {
            let named = draft(message.contents()).and_then(|draft| {
                let field = |key: &str| draft.fields.iter().find(|(own, _)| *own == key).map_or("", |(_, value)| value);
                let subject = privacy::mask(field("title")).text.replace(['/', ':', '?', '"'], "");
                let name = format!(
                    "{} {}",
                    field("date").get(..10).unwrap_or_default(),
                    &subject[..subject.floor_char_boundary(100)]
                );
                Ok((inert::file_stem(name.trim()), draft.finish(ContentKind::Foreign)?.content))
            });
            let Ok((name, content)) = named else {
                self.unreadable += 1;
                continue;
            };
            let name = format!("{name} ({})", Hash::of(&content.text).short()).trim().to_owned();
            if self.names.insert(name.clone()) {
                return Ok(Some(FileDocument { member: Some(name), content }));
            }
        }
        Ok(None)
    }

    fn warnings(&self) -> Vec<String> {
        (self.unreadable > 0)
            .then(|| format!("{} of its messages have no text, or can't be read", self.unreadable))
            .into_iter()
            .collect()
    }
}
