//! Gives each line that has a speaker's name to that speaker, in any text.
//!
//! `Ulla: …` may be a speaker and `Harbor: …` a topic. A name is a speaker's if its line has a chat's time stamp, if it is
//! listed as present, if it says `I`, or if it takes turns with one that does. Any other label only casts doubt on the
//! rules that follow it.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::{
    Findings,
    attendees::{self, Attendees, Person},
    lead_ins::{ASSISTANTS, LeadIn, words_of},
    lines::{Line, end_of_block},
    speaker_lines::{self, Form, Label},
};
use crate::{
    extract::prose::{
        lexicon::{Class, Word, is_ordinary},
        marks, names,
    },
    model::{Identity, NameKey, Voice, speakers},
};

/// What one speaker says at a time.
pub(super) struct Speech {
    /// From the start of the line with the name.
    pub range: Range<usize>,
    pub words_start: usize,
    pub voice: Voice,
    /// `None` for the user and for an assistant.
    pub name: Option<Box<str>>,
}

/// What all the labels of a text show of who speaks in it.
struct Cast<'a> {
    /// `None` where no label can make a line the user's, as in what was pasted.
    user: Option<&'a Identity>,
    topics: &'a [&'a str],
    attendees: &'a Attendees,
    /// The names that say `I`.
    narrators: FxHashSet<NameKey>,
    /// Some line is labelled as the user's side of a chat.
    is_saved_chat: bool,
    has_speaker: bool,
}

pub(super) fn find(
    lines: &[Line],
    attendees: &Attendees,
    user: Option<&Identity>,
    topics: &[&str],
    found: &mut Findings,
) {
    let labels: Vec<Option<Label>> = lines.iter().map(speaker_lines::label).collect();
    let cast = Cast::of(attendees, &labels, user, topics);
    let voices: Vec<Option<Voice>> = labels.iter().map(|label| cast.voice_of(label.as_ref()?)).collect();

    let mut is_in_own_list = false;
    let mut doubted_until = 0;
    let mut at = 0;
    while let Some(line) = lines.get(at) {
        if line.heading.is_some() || !line.is_item {
            is_in_own_list = marks::kind_named(line.words).is_some()
                || (is_in_own_list && line.heading.is_none() && !line.words.ends_with(':'));
        }
        match (&labels[at], voices[at]) {
            (Some(label), Some(voice)) => {
                let end = cast.end_of_speech(lines, &labels, &voices, at, found);
                let full_name = match attendees.called(label.name)[..] {
                    [only] => only.name.as_str(),
                    _ => label.name,
                };
                let name = (voice == Voice::Person).then(|| full_name.into());
                let range = line.range.start..lines[end - 1].next_start;
                found.speeches.push(Speech { range, words_start: line.range.end - label.said.len(), voice, name });
                at = end;
                continue;
            }
            (Some(label), None) if at >= doubted_until => {
                if let Some(end) = cast.end_of_doubt(lines, at, label, is_in_own_list) {
                    found.labelled.push(line.range.end - label.said.len()..lines[end - 1].next_start);
                    doubted_until = end;
                }
            }
            _ => {}
        }
        at += 1;
    }
}

impl<'a> Cast<'a> {
    fn of(
        attendees: &'a Attendees,
        labels: &[Option<Label>],
        user: Option<&'a Identity>,
        topics: &'a [&'a str],
    ) -> Self {
        let mut cast =
            Self { user, topics, attendees, narrators: FxHashSet::default(), is_saved_chat: false, has_speaker: false };
        let says_i = |said: &str| {
            words_of(said).take(40).any(|word| matches!(&*word, "i" | "i'm" | "i've" | "i'll" | "i'd" | "my"))
        };
        for label in labels.iter().flatten() {
            let is_turn = label.form == Form::Heading || label.said.is_empty() || label.said.contains(' ');
            cast.is_saved_chat |=
                is_user_role(label.name) && is_turn && !matches!(label.form, Form::Dash | Form::Comma);
            if label.form == Form::Colon
                && may_be_person(label.name)
                && cast.may_be_speaker(label.name)
                && says_i(label.said)
            {
                cast.narrators.insert(NameKey::of(label.name));
            }
        }
        cast.has_speaker = !cast.narrators.is_empty() || cast.is_saved_chat;
        cast
    }

    /// False for the label of a remark, and for what the note is about.
    fn may_be_speaker(&self, name: &str) -> bool {
        LeadIn::of(name) != LeadIn::Own
            && !attendees::introduces_people(name)
            && !self.topics.iter().any(|topic| topic.eq_ignore_ascii_case(name))
    }

    /// `None` if the label is not known to be a speaker's.
    fn voice_of(&self, label: &Label) -> Option<Voice> {
        let (name, form) = (label.name, label.form);
        let is_joined = matches!(form, Form::Dash | Form::Comma);
        if !is_joined && let Some(voice) = self.voice_of_role(label) {
            return Some(voice);
        }
        let key = NameKey::of(name);
        let is_present = !self.attendees.called(name).is_empty();
        let is_speaker = match form {
            Form::Heading => is_present,
            Form::Stamped => {
                marks::kind_named(name).is_none()
                    && (self.may_be_speaker(name) || may_be_person(name) || name.len() <= 4)
            }
            Form::Timed => is_present || (name.contains(' ') && is_name(name) && self.may_be_speaker(name)),
            Form::Dash | Form::Comma => is_present && label.said.contains(' '),
            Form::Colon => {
                let takes_turns = self.has_speaker
                    && is_name(name)
                    && self.may_be_speaker(name)
                    && label.said.split(' ').count() != 1;
                is_present
                    || self.narrators.contains(&key)
                    || takes_turns
                    || self.user.is_some_and(|user| user.is(name))
            }
        };
        is_speaker.then(|| self.voice_of_name(name))
    }

    fn voice_of_role(&self, label: &Label) -> Option<Voice> {
        if is_user_role(label.name) {
            return self.is_saved_chat.then_some(if self.user.is_some() { Voice::User } else { Voice::Unsure });
        }
        let lower = label.name.to_lowercase();
        let first_word = lower.split([' ', '-']).next().unwrap_or_default();
        let is_labelled_so =
            ASSISTANTS.contains(&lower.as_str()) && (label.form != Form::Heading || lower == "assistant");
        let is_other_side =
            lower.split([' ', '-']).any(|word| ASSISTANTS.contains(&word) && label.form != Form::Heading)
                || (speakers::is_assistant(first_word) && lower.len() <= 20)
                || matches!(&*lower, "response" | "agent" | "cursor" | "grok" | "perplexity" | "deepseek");
        (is_labelled_so || (self.is_saved_chat && is_other_side)).then_some(Voice::Assistant)
    }

    /// A first name is the user's only where the list of those present says so.
    fn voice_of_name(&self, name: &str) -> Voice {
        let Some(user) = self.user else { return Voice::Person };
        let is_user = |person: &Person| {
            person.is_writer || user.is(&person.name) || person.contacts.iter().any(|contact| user.is(contact))
        };
        match self.attendees.called(name)[..] {
            [only] if is_user(only) => Voice::User,
            [] | [_] if user.is(name) => Voice::User,
            [] if user.full_name_of(name).is_some() => Voice::Unsure,
            [only] if !only.name.contains(' ') && user.full_name_of(name).is_some() => Voice::Unsure,
            _ => Voice::Person,
        }
    }

    /// The index after the last line of the speech that starts at `at`. What may still be a part of it is doubted.
    fn end_of_speech(
        &self,
        lines: &[Line],
        labels: &[Option<Label>],
        voices: &[Option<Voice>],
        at: usize,
        found: &mut Findings,
    ) -> usize {
        let form_at = |at: usize| labels[at].as_ref().map(|label| label.form);
        let until =
            |ends: &dyn Fn(usize) -> bool| (at + 1..lines.len()).find(|&next| ends(next)).unwrap_or(lines.len());
        let is_role_at = |next: usize| labels[next].as_ref().is_some_and(|label| self.voice_of_role(label).is_some());
        // An assistant writes anything, with headings and with other people's names.
        if voices[at] == Some(Voice::Assistant) {
            return until(&|next| voices[next].is_some() && is_role_at(next) || voices[next] == Some(Voice::User));
        }
        // So does someone in a chat, whose next message is known by its stamp. In a note, a heading ends the chat.
        let is_in_note = lines[0].heading.is_some();
        if matches!(form_at(at), Some(Form::Stamped | Form::Timed)) && !lines[at].is_item {
            return until(&|next| {
                (voices[next].is_some() && matches!(form_at(next), Some(Form::Stamped | Form::Timed)))
                    || (is_in_note && lines[next].heading.is_some())
            });
        }
        let next_speech =
            until(&|next| voices[next].is_some() || (!self.is_saved_chat && lines[next].heading.is_some()));
        if self.is_saved_chat {
            return next_speech;
        }

        // In minutes, a line such as `Decision:` below a speaker's is the note-taker's, or else still the speaker's.
        let is_remark = |next: usize| {
            let is_title = lines[next].follows_gap && marks::kind_named(lines[next].words).is_some();
            is_title || labels[next].as_ref().is_some_and(|label| marks::kind_named(label.name).is_some())
        };
        let said_nothing = labels[at].as_ref().is_some_and(|label| label.said.is_empty());
        let opens_with_line = lines.get(at + 1).is_some_and(|next| !next.is_item) && at + 1 < next_speech;
        let first = if said_nothing && opens_with_line && !lines[at].is_item { at + 1 } else { at };
        let block_end = end_of_block(&lines[..next_speech], first);
        let end = (first + 1..block_end).find(|&next| is_remark(next)).unwrap_or(block_end);
        let doubt_end = if lines[at].is_item {
            block_end
        } else {
            (block_end..next_speech).find(|&next| is_remark(next)).unwrap_or(next_speech)
        };
        if doubt_end > end && voices[at] != Some(Voice::User) {
            found.labelled.push(lines[end].range.start..lines[doubt_end - 1].next_start);
        }
        end
    }

    /// The index after the last line on which a label casts doubt. `None` if it casts none.
    fn end_of_doubt(&self, lines: &[Line], at: usize, label: &Label, is_in_own_list: bool) -> Option<usize> {
        let is_person = may_be_person(label.name);
        let is_step = lines[at].is_item && names::is_action(label.name);
        if !self.may_be_speaker(label.name) || is_step || Word::of(&label.name.to_lowercase()).is(Class::Product) {
            return None;
        }
        match label.form {
            Form::Heading | Form::Comma => None,
            Form::Dash | Form::Timed if !is_person => None,
            _ if !is_person && (is_in_own_list || label.said.is_empty()) => None,
            _ if label.said.is_empty()
                && !lines[at].is_item
                && lines.get(at + 1).is_some_and(|next| next.heading.is_none()) =>
            {
                Some(end_of_block(lines, at + 1))
            }
            _ if is_person && (label.said.is_empty() || label.said.split(' ').count() > 2) => {
                Some(end_of_block(lines, at))
            }
            _ => Some(at + 1),
        }
    }
}

fn is_user_role(name: &str) -> bool {
    speakers::is_user(name) || ["you", "prompt"].iter().any(|role| role.eq_ignore_ascii_case(name))
}

/// Written as a name or a handle is, and no word of the language.
pub(crate) fn is_name(label: &str) -> bool {
    let lower = label.to_lowercase();
    let is_word = |word: &str| is_ordinary(word) || Word::of(word).is(Class::Product);
    let is_capitalised =
        label.split(' ').all(|word| !word.starts_with(char::is_lowercase) || names::PARTICLES.contains(&word));
    (is_capitalised || !label.contains(' ')) && label.contains(char::is_alphabetic) && !lower.split(' ').all(is_word)
}

/// A name, or a word for a person: `Sister`, `Interviewer`, `Speaker 2`.
fn may_be_person(label: &str) -> bool {
    let lower = label.to_lowercase();
    let noun = lower.trim_end_matches(|c: char| c.is_ascii_digit() || c == ' ').rsplit(' ').next().unwrap_or_default();
    let is_agent_noun =
        noun.len() > 5 && ["er", "or", "ist", "ant", "ient"].iter().any(|ending| noun.ends_with(ending));
    is_name(label) || Word::of(noun).is(Class::Relation) && !Word::of(noun).is(Class::Label) || is_agent_noun
}
