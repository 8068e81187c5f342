//! Collects what people say, and cuts it into parts.

use crate::{
    formats::{
        FileDocument,
        bundle::Batch,
        chats::transcript::{PART_BYTES, Transcript},
    },
    model::{Content, ContentKind, Turn, speakers},
    privacy,
};

/// The speaker of words that the file gives to nobody.
const UNNAMED: &str = "unnamed speaker";
/// The speaker of what the app itself says. It is a role, so it is taken for no person.
const APP: &str = "system";

#[derive(Default)]
pub(super) struct Chat {
    transcript: Transcript,
    parts: Vec<Content>,
}

#[derive(Clone, Copy)]
pub(super) enum Speaker<'a> {
    Named(&'a str),
    Unnamed,
    App,
}

impl Chat {
    pub(super) fn set_title(&mut self, title: &str) {
        self.transcript.heading.title = self.transcript.label(title);
    }

    pub(super) fn warnings(&mut self) -> &mut Vec<String> {
        &mut self.transcript.warnings
    }

    pub(super) fn add(&mut self, speaker: Speaker, id: String, time: Option<String>, text: String) {
        let speaker = match speaker {
            Speaker::Named(name) => self.participant(name),
            Speaker::Unnamed => UNNAMED.to_owned(),
            Speaker::App => APP.to_owned(),
        };
        self.transcript.push(Turn { id, speaker, time, text, is_own: false });
        if self.transcript.turns.len() >= PART_BYTES {
            self.end_part();
        }
    }

    /// With no `member`, the first part stands for the file itself.
    pub(super) fn finish(mut self, member: Option<&str>) -> Batch {
        self.end_part();
        let mut documents = Vec::new();
        for (content, part) in self.parts.into_iter().zip(1_usize..) {
            let member = match member {
                _ if part == 1 => member.map(str::to_owned),
                Some(name) => Some(format!("{name} part {part:03}")),
                None => Some(format!("part {part:03}")),
            };
            documents.push(FileDocument { member, content });
        }
        Batch { documents, warnings: self.transcript.warnings, private: self.transcript.private }
    }

    /// Anyone can call themselves `Me` or `Claude`, so a name that spells a role is set apart from it.
    fn participant(&mut self, name: &str) -> String {
        match self.transcript.label(name) {
            Some(name) if speakers::is_role(&name) => format!("{name} (participant)"),
            Some(name) => name,
            None => UNNAMED.to_owned(),
        }
    }

    fn end_part(&mut self) {
        self.parts.extend(self.transcript.take_part(ContentKind::Conversation));
    }
}

/// Whether the words before a colon are such as `password`. Taken for a speaker, they would leave the secret unmasked.
pub(super) fn labels_a_secret(label: &str) -> bool {
    const VALUE: &str = "tulip4Garden";
    !privacy::mask(&format!("{label}: {VALUE}")).text.ends_with(VALUE)
}
