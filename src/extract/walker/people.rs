//! Records who was at a meeting, the other names that they go by, and what each of them said.

use std::sync::Arc;

use super::{LONGEST_QUOTE, Walker};
use crate::{
    extract::{
        digest::{Quote, Standing},
        prose::{
            lexicon::{Class, Word, is_ordinary},
            tokens::{Kind, Token},
        },
        voice::{self, Person},
    },
    formats::prose::Part,
};

/// A sentence with fewer words of its own than this, such as "Sounds good", is not worth quoting on a person's page.
const LEAST_WORDS_SAID: usize = 4;

impl Walker<'_> {
    pub(super) fn note_attendees(&mut self, part: &Part) {
        let attendees = self.voices.attendees.clone();
        let is_other_person = |person: &Person| {
            let is_user = person.is_writer || self.user.is(&person.name);
            !is_user && (voice::is_name(&person.name) || is_full_name(&person.name))
        };
        let is_listed: Vec<bool> = attendees.people.iter().map(is_other_person).collect();

        for entry in attendees.entries.iter().filter(|entry| is_listed[entry.person]) {
            let end = part.text.floor_char_boundary(entry.range.end.min(entry.range.start + LONGEST_QUOTE));
            let quote = self.quote(part, entry.range.start..end, &[], false);
            self.usages.date = quote.date;
            self.usages.note(&attendees.people[entry.person].name, Standing::Speaker).meetings.push(quote);
        }
        for (person, _) in attendees.people.iter().zip(is_listed).filter(|(_, is_listed)| *is_listed) {
            for contact in &person.contacts {
                self.usages.alias(contact, &person.name);
            }
            self.note_first_name(&person.name);
        }
    }

    /// Lets a first name stand for a full one. A word of the language, such as `Rich`, stands for nobody.
    pub(super) fn note_first_name(&mut self, full_name: &str) {
        let Some((first_name, _)) = full_name.split_once(' ') else { return };
        let lower = first_name.to_lowercase();
        if is_full_name(full_name) && !is_ordinary(&lower) && !Word::of(&lower).is(Class::Product) {
            self.usages.first_name(first_name, full_name);
        }
    }

    /// Whether a speaker's words start on this line. The lines below it may be the note-taker's again.
    pub(super) fn opens_speech(&self, part: &Part, line: &[Token]) -> bool {
        let number = part.lines(&line[0].range).0;
        let speech = self.speeches.get(self.speeches.partition_point(|(lines, _)| lines.1 < number));
        let is_nested = part.text[..line[0].range.start].ends_with(' ');
        speech.is_some_and(|(lines, _)| lines.0 == number || (lines.0 < number && is_nested))
    }

    /// Keeps a sentence as something that its speaker said, if it has a speaker and is worth it.
    pub(super) fn note_said(&mut self, quote: &Arc<Quote>, content_words: usize) {
        if let Some(speaker) = &quote.by
            && content_words >= LEAST_WORDS_SAID
            && !self.is_history
            && voice::is_name(speaker)
            // A bot is marked in brackets.
            && !speaker.contains('(')
        {
            // A label such as `fs:` may pass for a speaker. An alias can still lead from a doubtful one to a person.
            let attendees = &self.voices.attendees;
            let is_expected = attendees.people.is_empty() || !attendees.called(speaker).is_empty();
            let is_sure = quote.turn.is_some() || (is_expected && speaker.starts_with(char::is_uppercase));
            self.usages.said(speaker, if is_sure { Standing::Speaker } else { Standing::Passing }, quote);
        }
    }

    /// A handle or a mail address has no page, but an alias may lead from it to one.
    pub(super) fn mention_contacts(&mut self, sentence: &[Token], quote: &Arc<Quote>) {
        let is_contact = |token: &&Token| matches!(token.kind, Kind::Code | Kind::Word) && token.text.contains('@');
        for token in sentence.iter().filter(is_contact).filter(|token| !token.text.contains([' ', '/'])) {
            self.usages.mention(token.text, Standing::Passing, Some(quote));
        }
    }
}

/// Whether it has several words, of which the first and the last are capitalised.
fn is_full_name(name: &str) -> bool {
    let Some((first, last)) = name.split(' ').next().zip(name.rsplit_once(' ')) else { return false };
    first.starts_with(char::is_uppercase) && last.1.starts_with(char::is_uppercase)
}
