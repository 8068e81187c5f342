//! Decides whose word each span of a document is. No other code does.
//!
//! It works in three steps, each of which can only lower the trust that the one before it gave:
//!
//! 1. [`of_document`] goes by where the file is, what kind it is, and who wrote it.
//! 2. [`of_turn`] goes by the speaker of a turn.
//! 3. [`Voices::of_part`] finds what is someone else's within a note or a turn: wrappers, quotations, mail, other speakers'
//!    lines, and pastes.
//!
//! A prompt is the user's only as far as it has a shape that people type. What may be either is [`Voice::Unsure`].

mod attendees;
mod bylines;
mod document;
mod lead_ins;
mod lines;
mod mail;
mod markup;
mod prompt;
mod ranges;
mod speaker_lines;
mod speakers;

use std::{ops::Range, rc::Rc};

use self::{attendees::Attendees, ranges::Ranges, speakers::Speech};
use crate::{
    formats::prose::Part,
    model::{Identity, Voice},
};

pub(super) use attendees::Person;
pub(crate) use document::{Placement, of_document, of_file, of_turn};
pub(super) use speakers::is_name;

/// What kind of writing a part is.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Genre {
    /// Its author composed it, as a note or a commit message.
    Note,
    /// It was typed or pasted into a chat.
    Message,
}

/// The voices within one note or one turn.
#[derive(Default)]
pub(super) struct Voices {
    pub attendees: Rc<Attendees>,
    base: Voice,
    /// In order, and none overlaps another.
    speeches: Vec<Speech>,
    foreign: Ranges,
    /// Between quotation marks. A sentence that starts outside them is its writer's own, whatever it quotes.
    quoted: Ranges,
    /// It may have been pasted.
    pasted: Ranges,
    /// It goes with a byline, or a label that may be a speaker's name. That leaves its facts alone, but not its rules or its `I`.
    labelled: Ranges,
}

/// What the steps find, in any order.
#[derive(Default)]
struct Findings {
    speeches: Vec<Speech>,
    foreign: Vec<Range<usize>>,
    pasted: Vec<Range<usize>>,
    labelled: Vec<Range<usize>>,
}

/// Whose word one sentence is.
#[derive(Clone, Copy)]
pub(super) struct Attribution<'v> {
    /// The voice of what it says about named things.
    pub of_facts: Voice,
    /// The voice of its rules, and of what it says with `I`.
    pub of_rules: Voice,
    /// The speaker that its line names, unless that is the user.
    pub speaker: Option<&'v str>,
    /// False for a quotation or an assistant's words within a text. The writer of the text does not state those.
    pub is_stated: bool,
}

/// A stretch of a line with one writer.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Stretch {
    is_foreign: bool,
    speech: Option<usize>,
    /// It is the speaker's name and time, and none of their words.
    pub is_label: bool,
}

impl Voices {
    /// `topics` are names that are known to be no speaker's, such as the note's project and its tags.
    pub(crate) fn of_part(part: &Part, base: Voice, genre: Genre, user: &Identity, topics: &[&str]) -> Self {
        let mut found = Findings { foreign: markup::wrapped(part.text, genre), ..Findings::default() };
        let callouts = Ranges::new(if genre == Genre::Note { markup::callouts(part.text) } else { Vec::new() });
        let quotations = part.blocks.iter().filter(|block| block.is_quoted && !callouts.overlaps(&block.range));
        found.foreign.extend(quotations.map(|block| block.range.clone()));

        // What is known to be foreign is blanked out, so that nothing in it can pass for a label.
        let text = Ranges::new(found.foreign.clone()).blank(part.text);
        let lines = lines::from(&text, part.body);
        mail::find(&lines, &mut found);
        let may_name_user = base == Voice::User && genre == Genre::Note;
        let attendees = Attendees::read(&part.fields, &lines);
        speakers::find(&lines, &attendees, may_name_user.then_some(user), topics, &mut found);
        lead_ins::find(&lines, part.text, &mut found);
        bylines::find(&lines, user, &mut found);

        let own_speeches = found.speeches.iter().filter(|speech| speech.voice == Voice::User);
        let mut typed: Vec<Range<usize>> = own_speeches.map(|speech| speech.words_start..speech.range.end).collect();
        typed.extend((base == Voice::User && genre == Genre::Message).then_some(0..text.len()));
        typed.into_iter().for_each(|message| prompt::find(&text, message, &mut found));

        Self {
            attendees: Rc::new(attendees),
            base,
            speeches: found.speeches,
            foreign: Ranges::new(found.foreign),
            quoted: Ranges::new(markup::quoted(&text)),
            pasted: Ranges::new(found.pasted),
            labelled: Ranges::new(found.labelled),
        }
    }

    /// A line is read in stretches, so that no sentence runs from one writer into another.
    pub(crate) fn stretch_at(&self, offset: usize) -> Stretch {
        let speech = self.speech_at(offset);
        Stretch {
            is_foreign: self.foreign.contains(offset),
            speech,
            is_label: speech.is_some_and(|at| offset < self.speeches[at].words_start),
        }
    }

    /// Of a sentence, a row or a block.
    pub(crate) fn of(&self, range: &Range<usize>) -> Attribution<'_> {
        let speech = self.speech_at(range.end.saturating_sub(1).max(range.start)).map(|at| &self.speeches[at]);
        let mut within = speech.map_or(Voice::User, |speech| speech.voice);
        if self.foreign.overlaps(range) || self.quoted.contains(range.start) {
            within = Voice::Foreign;
        } else if self.pasted.overlaps(range) && within == Voice::User {
            within = Voice::Unsure;
        }
        let of_facts = self.base.max(within);
        let may_be_another_speakers = of_facts == Voice::User && self.labelled.overlaps(range);
        Attribution {
            of_facts,
            of_rules: if may_be_another_speakers { Voice::Unsure } else { of_facts },
            speaker: speech.and_then(|speech| speech.name.as_deref()),
            is_stated: !within.is_surely_foreign(),
        }
    }

    /// The spans that are not in the voice of the part as a whole. They may overlap.
    pub(crate) fn others(&self) -> impl Iterator<Item = (Range<usize>, Voice)> {
        let speeches = self.speeches.iter().map(|speech| (speech.range.clone(), speech.voice));
        let foreign = self.foreign.iter().map(|range| (range, Voice::Foreign));
        let pasted = self.pasted.iter().map(|range| (range, Voice::Unsure));
        speeches.chain(foreign).chain(pasted).filter(|(_, voice)| *voice > self.base)
    }

    /// What each named speaker other than the user says.
    pub(crate) fn speeches(&self) -> impl Iterator<Item = (Range<usize>, &str)> {
        self.speeches.iter().filter_map(|speech| Some((speech.range.clone(), speech.name.as_deref()?)))
    }

    /// All that is not surely the user's own, in order. A procedure must not have any of it.
    pub(crate) fn not_own(&self) -> Vec<Range<usize>> {
        let doubted = self.others().map(|(range, _)| range).chain(self.labelled.iter());
        Ranges::new(doubted.collect()).iter().collect()
    }

    /// What stands between quotation marks.
    pub(crate) fn quotations(&self) -> impl Iterator<Item = Range<usize>> {
        self.quoted.iter()
    }

    /// Whether the text at `offset` has a speaker's name, which may be the user's.
    pub(crate) fn is_spoken(&self, offset: usize) -> bool {
        self.speech_at(offset).is_some()
    }

    fn speech_at(&self, offset: usize) -> Option<usize> {
        let at = self.speeches.partition_point(|speech| speech.range.end <= offset);
        self.speeches.get(at).is_some_and(|speech| speech.range.start <= offset).then_some(at)
    }
}
