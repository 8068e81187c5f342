//! Defines the digest, which holds what one document says without regard to any other.

mod work;

use std::sync::Arc;

use jiff::civil::Date;
use serde::{Deserialize, Serialize};

pub(crate) use self::work::{Fix, Handoff, Signature, Work};
use crate::model::{
    ClauseKind, ClauseVector, FactId, Lines, NameKey, NameKind, Precision, ShortId, TurnKey, Voice, When, packed_date,
};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Digest {
    /// The voice of the document as a whole.
    pub voice: Voice,
    /// The lines that are in another voice. They may overlap, and the least trusted then holds.
    pub other_voices: Vec<(Lines, Voice)>,
    /// The lines of a note that have a named speaker other than the user.
    pub speeches: Vec<(Lines, Box<str>)>,
    /// The lines that are boilerplate if other notes have them too, in order of hash.
    pub repeatable_lines: Box<[HashedLine]>,
    /// A short hash of the text of a note, which its copies share.
    pub text_hash: u32,
    pub title: String,
    pub project: Option<String>,
    pub replaces: Option<Box<Replaces>>,
    /// What it says about each name, in order of key.
    pub names: Vec<Arc<Usage>>,
    /// For each day that it has something from, the sentences that stand for it, best first.
    pub days: Vec<Vec<Arc<Quote>>>,
    /// Questions that it asks, each with its answer.
    pub answers: Vec<[Arc<Quote>; 2]>,
    pub marks: Vec<Arc<Mark>>,
    /// What its claims and marks are about, in the order of the text.
    pub matters: Vec<Arc<Matter>>,
    pub skills: Vec<Skill>,
    /// The last day that any of it is from.
    #[serde(with = "packed_date")]
    pub last: Date,
    pub talk: Option<Box<ConversationEnds>>,
    /// What an agent did, if the document is its conversation with the user.
    pub work: Option<Box<Work>>,
}

/// The facts and items that a note says it takes the place of.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Replaces {
    pub ids: Vec<ShortId>,
    /// The first line of the note's body, which stands for the note.
    pub quote: Arc<Quote>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct HashedLine {
    pub hash: u32,
    pub number: u32,
}

/// How a conversation began and where it stopped, in the user's own words.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ConversationEnds {
    /// The opening sentences of its first two turns and its last two. None is empty.
    pub turns: Vec<Vec<Arc<Quote>>>,
    /// The time of the last turn, in seconds since 1970.
    pub moment: i64,
}

/// A sentence, exactly as `sources/` shows it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Quote {
    pub text: Box<str>,
    pub lines: Lines,
    #[serde(with = "packed_date")]
    pub date: Date,
    pub precision: Precision,
    pub states_fact: bool,
    /// The speaker, or the note's author. `None` is the user.
    pub by: Option<Box<str>>,
    pub voice: Voice,
    pub turn: Option<TurnKey>,
    pub names: Box<[NameKey]>,
    pub llm_wording: Option<Box<LlmWording>>,
}

/// Records that an LLM chose a quote, with the LLM's own wording of it if there is one.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct LlmWording {
    pub model: String,
    pub sentence: Option<String>,
}

/// All that a document says about one name.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    pub key: NameKey,
    pub spelling: Box<str>,
    pub standing: Standing,
    #[serde(with = "packed_date")]
    pub last: Date,
    /// How often it is written as only a name is.
    pub times: u16,
    /// What the name finder takes it for.
    pub kind: Option<NameKind>,
    /// The name that the document says this is another name for.
    pub alias_of: Option<Box<str>>,
    /// It is an alias only as a person's first name. If several people have it, it is an alias of itself.
    pub is_first_name: bool,
    /// The lines that list the person as present.
    pub meetings: Vec<Arc<Quote>>,
    /// The decisions, lessons and tasks that name it, or that are its own.
    pub marks: Vec<Arc<Mark>>,
    /// A few of the person's own sentences from each day.
    pub said: Vec<Arc<Quote>>,
    pub claims: Vec<Arc<Claim>>,
    /// The first few sentences that name it, and say something else too.
    pub mentions: Vec<Arc<Quote>>,
    /// This is set where the name is the subject of the whole document.
    pub home: Option<Box<Home>>,
    /// An LLM's sentence on what it is.
    pub lead: Option<Arc<Quote>>,
}

/// What a document adds about the name that is its subject.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Home {
    /// The document's first few sentences.
    pub opening: Vec<Arc<Quote>>,
    /// The note is named for its subject, and is no record of one day.
    pub is_lasting: bool,
    pub tags: Vec<String>,
    pub links: Vec<NameKey>,
}

/// How strongly a document shows that a name is a name, from the weakest sign to the strongest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Standing {
    /// It is capitalised where any word would be, or spelled like an identifier.
    Passing,
    Proper,
    /// It is the subject or the whole object of a fact.
    Party,
    Linked,
    Speaker,
    Title,
}

/// One statement of a fact.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Claim {
    /// The id is made from the names as they are spelled here, before any alias is applied.
    pub id: FactId,
    pub predicate: Box<str>,
    pub object: Box<str>,
    /// The object in a form that is the same however it is spelled.
    pub value: Box<str>,
    /// This is set where the object is a name and nothing more.
    pub object_name: Option<NameKey>,
    pub shape: Shape,
    /// It is a field whose subject is only the title or the heading above it.
    pub is_label: bool,
    pub negated: bool,
    /// It says that something is different from before.
    pub is_change: bool,
    /// This is set where the subject has one value at a time. Claims with the same slot compete.
    pub slot: Option<NameKey>,
    /// The value that it says it takes the place of.
    pub replaces: Option<Box<str>>,
    /// What sort of thing it says that the subject is.
    pub kind: Option<Box<str>>,
    /// The time that it speaks of, if it names one.
    pub when: Option<When>,
    pub quote: Arc<Quote>,
    /// The index of its matter among those of the document.
    pub matter: Option<u32>,
    /// The day on which it was ended, by what another device has found.
    pub ended: Option<When>,
    /// Hashes of the search terms of its predicate and object.
    pub terms: Box<[u32]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Shape {
    /// The predicate is a verb phrase: `deploys with`.
    Verb,
    /// The predicate is a noun: `launch date`.
    Attribute,
}

impl Digest {
    /// Returns the voice of most of these lines, and whether any of them is surely foreign.
    pub fn voice_of(&self, Lines(first, last): Lines) -> (Voice, bool) {
        let line_count = (last.saturating_sub(first) + 1) as usize;
        let mut overrides: Vec<Option<Voice>> = vec![None; line_count];
        for (lines, voice) in self.other_voices.iter().filter(|(lines, _)| lines.0 <= last && first <= lines.1) {
            let start = (lines.0.max(first) - first) as usize;
            let end = (lines.1.min(last) - first) as usize;
            for line_voice in &mut overrides[start..=end] {
                *line_voice = Some(*voice).max(*line_voice);
            }
        }
        let mut voices: Vec<Voice> = overrides.into_iter().map(|voice| voice.unwrap_or(self.voice)).collect();
        voices.sort_unstable();
        let median = voices[line_count / 2];
        let least_trusted = voices[line_count - 1];
        (median, least_trusted.is_surely_foreign())
    }
}

impl Quote {
    pub fn when(&self) -> When {
        When { date: self.date, precision: self.precision }
    }

    /// This is false where the date is only the file's mtime, which decides nothing.
    pub fn is_dated(&self) -> bool {
        self.when().is_stated()
    }

    /// The LLM that chose it, if one did.
    pub fn model(&self) -> Option<&str> {
        Some(&self.llm_wording.as_ref()?.model)
    }

    pub fn rewording(&self) -> Option<&str> {
        self.llm_wording.as_ref()?.sentence.as_deref()
    }

    /// Whether the two are one sentence of one turn, in two copies of a conversation.
    pub fn repeats(&self, other: &Self) -> bool {
        self.turn.zip(other.turn).is_some_and(|(turn, other_turn)| turn.is_same(other_turn)) && self.text == other.text
    }
}

/// The predicate of a claim starts with this if it tells of something around its subject, such as `the boiler`.
pub(super) const SURROUNDINGS: &str = "the ";

impl Claim {
    pub fn is_of_surroundings(&self) -> bool {
        self.predicate.starts_with(SURROUNDINGS)
    }

    /// The day from which it holds: the one that it names, or else the date of its quote.
    pub fn since(&self) -> When {
        self.when.unwrap_or(self.quote.when())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum MarkKind {
    Preference,
    Lesson,
    Decision,
    Task,
    Blocker,
    NextStep,
    Milestone,
}

impl MarkKind {
    /// These words are hashed into the ids that ledgers hold, so they can never change.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Preference => "preference",
            Self::Lesson => "lesson",
            Self::Decision => "decision",
            Self::Task => "task",
            Self::Blocker => "blocker",
            Self::NextStep => "nextstep",
            Self::Milestone => "milestone",
        }
    }
}

/// A decision, a lesson or a task, as one document states it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mark {
    pub id: FactId,
    pub kind: MarkKind,
    pub quote: Arc<Quote>,
    /// It has a label, a checkbox or a heading, and was not only inferred from its wording.
    pub is_explicit: bool,
    /// It is a ticked task, a blocker that says there is none, or a record that no longer stands.
    pub is_closed: bool,
    /// It is in a turn long enough to be a pasted block of instructions.
    pub is_in_block: bool,
    /// The name and the status of a decision record.
    pub record: Option<(Box<str>, Option<Box<str>>)>,
    /// Hashes of the search terms of what it is for.
    pub terms: Box<[u32]>,
    /// A hash that marks share if they differ only in grammar and manners, as `no, don't use pip` and `never use pip` do.
    pub gist: u32,
    /// The index of its matter among those of the document.
    pub matter: Option<u32>,
    /// The person whose task it is, if that is not its writer.
    pub assignee: Option<Box<str>>,
    /// It says that it holds beyond the project in which it was said.
    pub is_for_all_projects: bool,
    pub is_change: bool,
    /// The names that may be its project: `harbor` in `In harbor, never...`, and then its headings.
    pub scopes: Box<[NameKey]>,
}

/// Hashes of search terms, in ascending order.
pub(crate) type Terms = Box<[u32]>;

impl Mark {
    /// The person whose word or task it is. It is `None` for the user's own.
    pub fn owner(&self) -> Option<&str> {
        self.assignee.as_deref().or(self.quote.by.as_deref())
    }
}

/// What a statement is about, so that a later one in other words can be matched with it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Matter {
    pub quote: Arc<Quote>,
    /// The time of its turn in seconds since 1970, if it has one.
    pub moment: Option<i64>,
    /// Its note gives the day but not the year, which is guessed from the file's mtime. This orders it, and is never shown.
    pub guessed_day: Option<When>,
    pub kind: ClauseKind,
    /// Its verb is in the past tense.
    pub is_past: bool,
    pub is_change: bool,
    pub negated: bool,
    /// The reader is not sure that it is stated at all.
    pub is_doubtful: bool,
    /// The name that its facts are filed under, if it states any.
    pub filed_under: Option<NameKey>,
    /// Its subject, if that is a name and nothing more.
    pub named_subject: Option<NameKey>,
    /// All its terms, apart from numbers, days and what it replaces.
    pub terms: Terms,
    pub subject_terms: Terms,
    /// Those of its terms that are in names.
    pub name_terms: Terms,
    pub value_terms: Terms,
    pub old_terms: Terms,
    pub value: Value,
    /// It is in the minutes of a meeting.
    pub is_of_meeting: bool,
    /// It says who is the one holder of a role, as `Ana is our treasurer` does.
    pub gives_role: bool,
    /// How many names its sentence has.
    pub name_count: u8,
    /// Fields have none, and nothing has while the reader is off.
    pub vector: Option<ClauseVector>,
    /// A pronoun or a heading has supplied its subject, which its vector knows nothing of.
    pub has_supplied_subject: bool,
}

impl Matter {
    /// The day that orders it among others, if it has one.
    pub fn day(&self) -> Option<Date> {
        Some(self.quote.when().stated().or(self.guessed_day)?.date)
    }
}

/// What sort of value a statement gives. Two values can be compared only if they are of one sort.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Value {
    /// The words after its numbers, such as `seconds` or `workers`, are its units.
    Quantity {
        units: Terms,
        /// A unit such as `days` says nothing of what is measured, whereas `workers` does.
        is_measure: bool,
    },
    /// A date, a weekday or a time of day.
    Time,
    Other,
}

/// A procedure that a note gives as steps.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Skill {
    pub title: String,
    /// What its note says that it is for.
    pub purpose: Option<String>,
    /// The steps in Markdown, as the note has them. The text ends at the end of a paragraph.
    pub steps: String,
    pub lines: Lines,
    /// Whether `steps` stops before the procedure does.
    pub is_cut: bool,
}
