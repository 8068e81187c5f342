//! What one document says, whatever any other does.

use std::sync::Arc;

use anyhow::Result;
use jiff::civil::Date;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use crate::model::{EventId, FactId, Lines, NameKey, NameKind, TurnKey, Voice, packed_date};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Digest {
    /// Of the document as a whole.
    pub voice: Voice,
    /// The lines that are in another voice. They may overlap, and the least trusted then holds.
    pub other_voices: Vec<(Lines, Voice)>,
    pub title: String,
    pub project: Option<String>,
    /// In order of key.
    pub names: Vec<Arc<Usage>>,
    /// For each day that it has something from, the sentences that stand for it, best first.
    pub days: Vec<Vec<Arc<Quote>>>,
    /// Questions that it asks, each with its answer.
    pub answers: Vec<[Arc<Quote>; 2]>,
    pub marks: Vec<Arc<Mark>>,
    pub skills: Vec<Skill>,
    /// The last day that any of it is from.
    #[serde(with = "packed_date")]
    pub last: Date,
    pub talk: Option<Box<ConversationEnds>>,
    /// The last event of an LLM's that it takes in.
    pub last_llm_reading: EventId,
}

/// How a conversation began and where it stopped, in the user's own words.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ConversationEnds {
    /// The opening sentences of its first two turns and its last two. None is empty.
    pub turns: Vec<Vec<Arc<Quote>>>,
    /// When the last was, in seconds since 1970.
    pub moment: i64,
}

/// A sentence, exactly as `sources/` shows it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Quote {
    pub text: Box<str>,
    pub lines: Lines,
    #[serde(with = "packed_date")]
    pub date: Date,
    /// False where the date is only the file's mtime, which decides nothing.
    pub is_dated: bool,
    pub states_fact: bool,
    /// The speaker, or the note's author. `None` is the user.
    pub by: Option<Box<str>>,
    pub voice: Voice,
    pub turn: Option<TurnKey>,
    pub names: Box<[NameKey]>,
    pub llm_wording: Option<Box<LlmWording>>,
}

/// A model's part in a quote: it chose it, and may have put it in words of its own.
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
    pub claims: Vec<Arc<Claim>>,
    /// The first few sentences that name it, and say something else too.
    pub mentions: Vec<Arc<Quote>>,
    /// Set where the document is about it.
    pub home: Option<Box<Home>>,
    /// An LLM's sentence on what it is.
    pub lead: Option<Arc<Quote>>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Home {
    /// Its first few sentences.
    pub opening: Vec<Arc<Quote>>,
    pub tags: Vec<String>,
    pub links: Vec<NameKey>,
}

/// How strongly a document shows that a name is a name, from the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Standing {
    /// Capitalised where any word would be, or spelled like an identifier.
    Passing,
    Proper,
    /// The subject or the whole object of a fact.
    Party,
    Linked,
    Speaker,
    Title,
}

/// One statement of a fact.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Claim {
    /// By the names as they are spelled here, before any alias.
    pub id: FactId,
    pub predicate: Box<str>,
    pub object: Box<str>,
    /// The object in a form that is the same however it is spelled.
    pub value: Box<str>,
    /// Set where the object is a name and nothing more.
    pub object_name: Option<NameKey>,
    pub shape: Shape,
    pub negated: bool,
    /// It says that something is different from before.
    pub is_change: bool,
    /// Set where the subject has one value at a time. Claims with the same slot compete.
    pub slot: Option<NameKey>,
    /// The value that it says it takes the place of.
    pub replaces: Option<Box<str>>,
    /// What sort of thing it says that the subject is.
    pub kind: Option<Box<str>>,
    /// The day that it speaks of, if it names one.
    pub when: Option<Date>,
    pub quote: Arc<Quote>,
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
    /// The voice of most of some lines, and whether any of them is in a foreign voice.
    pub fn voice_of(&self, Lines(first, last): Lines) -> (Voice, bool) {
        let mut voices = vec![None; (last.saturating_sub(first) + 1) as usize];
        for (lines, voice) in self.other_voices.iter().filter(|(lines, _)| lines.0 <= last && first <= lines.1) {
            let own = (lines.0.max(first) - first) as usize..=(lines.1.min(last) - first) as usize;
            voices[own].iter_mut().for_each(|known| *known = Some(*voice).max(*known));
        }
        let mut voices: Vec<Voice> = voices.into_iter().map(|voice| voice.unwrap_or(self.voice)).collect();
        voices.sort_unstable();
        (voices[voices.len() / 2], voices.last() >= Some(&Voice::Assistant))
    }

    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        Ok(postcard::to_stdvec(self)?)
    }

    /// A quote that was shared is stored once for each use, and is shared again here.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let mut digest: Self = postcard::from_bytes(bytes)?;
        let mut seen = FxHashSet::<Arc<Quote>>::default();
        let mut share = |quote: &mut Arc<Quote>| match seen.get(quote) {
            Some(first) => *quote = first.clone(),
            None => drop(seen.insert(quote.clone())),
        };
        for usage in digest.names.iter_mut().map(Arc::make_mut) {
            usage.claims.iter_mut().for_each(|claim| share(&mut Arc::make_mut(claim).quote));
            usage
                .mentions
                .iter_mut()
                .chain(usage.home.iter_mut().flat_map(|home| &mut home.opening))
                .for_each(&mut share);
        }
        digest.days.iter_mut().flatten().for_each(share);
        Ok(digest)
    }
}

impl Quote {
    /// The LLM that chose it, if one did.
    pub fn model(&self) -> Option<&str> {
        Some(&self.llm_wording.as_ref()?.model)
    }

    pub fn rewording(&self) -> Option<&str> {
        self.llm_wording.as_ref()?.sentence.as_deref()
    }

    /// Whether the two are one sentence of one turn, in two copies of a conversation.
    pub fn repeats(&self, other: &Self) -> bool {
        self.turn.zip(other.turn).is_some_and(|(own, theirs)| own.is_same(theirs)) && self.text == other.text
    }
}

impl Claim {
    pub fn since(&self) -> Date {
        self.when.unwrap_or(self.quote.date)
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

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mark {
    pub id: FactId,
    pub kind: MarkKind,
    pub quote: Arc<Quote>,
    /// It has a label, a checkbox or a heading, and was not only inferred from its wording.
    pub is_explicit: bool,
    /// A ticked task, a blocker that says there is none, or a record that no longer stands.
    pub is_closed: bool,
    /// It is in a turn long enough to be a pasted block of instructions.
    pub is_in_block: bool,
    /// The name and the status of a decision record.
    pub record: Option<(Box<str>, Option<Box<str>>)>,
    /// Hashes of the terms of what it is for, and of what it says that it replaces.
    pub terms: Box<[u32]>,
    pub replaces: Box<[u32]>,
    pub is_change: bool,
    /// What it may say that it is for: `harbor` in `In harbor, never...`, and then its headings.
    pub scopes: Box<[NameKey]>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Skill {
    pub title: String,
    /// What its note says that it is for.
    pub purpose: Option<String>,
    /// Markdown, as the note has it. It ends at the end of a paragraph.
    pub steps: String,
    pub lines: Lines,
    pub is_cut: bool,
}
