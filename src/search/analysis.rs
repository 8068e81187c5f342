//! Works out what the index needs of a document. This is pure, so it can be done on any thread.

use std::{collections::HashMap, sync::LazyLock};

use jiff::civil::Date;
use regex::Regex;
use serde::{Deserialize, Serialize};

use super::cues::Manner;
use crate::{
    formats::terms::{self, Kind},
    model::{Document, Hash, Lines, Metadata, Passage, Precision, TurnKey, packed_date},
};

/// Each term of a title is also indexed with this before it, so that a match in the title can be told apart.
pub(super) const TITLE_PREFIX: &str = "^";
/// Only this many of a document's aliases are indexed. The same goes for its tags, its projects and its authors.
const MOST_LABELS_OF_A_KIND: usize = 20;

/// A document, ready to be indexed.
#[derive(Clone)]
pub struct AnalysedDocument {
    pub(super) summary: Summary,
    pub(super) passages: Vec<IndexedPassage>,
}

/// All that is kept about a document, apart from its terms and its text.
#[derive(Clone)]
pub(super) struct Summary {
    pub metadata: Metadata,
    pub size: u64,
    pub warnings: Vec<String>,
    pub speakers: Vec<String>,
    /// The number of words in its title.
    pub title_words: u8,
    /// The traits of each passage, in order.
    pub traits: Vec<Traits>,
}

/// What filters and signals know of a passage without reading it.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Traits {
    #[serde(with = "packed_date")]
    pub date: Date,
    pub precision: Precision,
    pub lines: Lines,
    /// A short hash of its text, which its copies share.
    pub text_hash: u32,
    /// The number of words that are indexed for it, which includes its labels and headings.
    pub words: u16,
    /// An index into the document's speakers.
    pub speaker: Option<u16>,
    /// Whether it carries on the turn that the passage before it began.
    pub continues: bool,
    pub manner: Manner,
    pub turn: Option<TurnKey>,
}

#[derive(Clone)]
pub(super) struct IndexedPassage {
    pub passage: Passage,
    /// Its terms, with a space before and after each, as in `" ^harbor harbor invoic "`.
    pub terms: String,
}

impl AnalysedDocument {
    pub fn new(document: Document) -> Self {
        let Document { metadata, passages, size, warnings, .. } = document;
        let labels = labels(&metadata);
        let (title_terms, title_words) = title_terms(&metadata.title);

        let mut speakers = Speakers::default();
        let mut traits = Vec::new();
        let mut indexed = Vec::new();
        for passage in passages {
            // Only the passages of a note can match by title.
            let mut terms = if passage.speaker.is_none() { title_terms.clone() } else { " ".into() };
            let mut words = 0_u16;
            let headings = passage.headings.iter().filter(|heading| **heading != metadata.title).map(String::as_str);
            let context = labels.iter().copied().chain(headings).chain(passage.speaker.as_deref());
            for text in context.chain([passage.text.as_str()]) {
                terms::each(text, |term, kind| {
                    terms.extend([term, " "]);
                    words = words.saturating_add(u16::from(kind == Kind::Word));
                });
            }
            let speaker = passage.speaker.as_deref().and_then(|name| speakers.id_of(name));
            traits.push(Traits {
                date: passage.date,
                precision: passage.precision,
                lines: passage.lines,
                text_hash: Hash::of(&passage.text).as_u32(),
                words,
                speaker,
                continues: passage.continues,
                manner: if speaker.is_some() { Manner::of(&passage.text) } else { Manner::default() },
                turn: passage.key,
            });
            indexed.push(IndexedPassage { passage, terms });
        }
        let summary = Summary { metadata, size, warnings, speakers: speakers.names, title_words, traits };
        Self { summary, passages: indexed }
    }

    pub fn passage_count(&self) -> usize {
        self.passages.len()
    }
}

/// The speakers of a document, numbered in the order in which they first speak.
#[derive(Default)]
struct Speakers {
    names: Vec<String>,
    ids: HashMap<String, usize>,
}

impl Speakers {
    /// Gives `None` if the speaker's number does not fit in [`Traits`].
    fn id_of(&mut self, name: &str) -> Option<u16> {
        let id = *self.ids.entry(name.to_owned()).or_insert_with(|| {
            self.names.push(name.to_owned());
            self.names.len() - 1
        });
        u16::try_from(id).ok()
    }
}

/// The names by which a document is known. They are indexed with every one of its passages.
fn labels(metadata: &Metadata) -> Vec<&str> {
    let mut labels = vec![metadata.title.as_str()];
    for names in [&metadata.aliases, &metadata.tags, &metadata.projects, &metadata.authors, &metadata.folders] {
        labels.extend(names.iter().take(MOST_LABELS_OF_A_KIND).map(String::as_str));
    }
    labels
}

/// The terms of a title, each with [`TITLE_PREFIX`] and between spaces, and how many of them are words.
fn title_terms(title: &str) -> (String, u8) {
    let mut prefixed = String::from(" ");
    let mut words = 0_u8;
    terms::each(title, |term, kind| {
        prefixed.extend([TITLE_PREFIX, term, " "]);
        words = words.saturating_add(u8::from(kind == Kind::Word));
    });
    (prefixed, words)
}

/// What the embedder reads of a passage: its headings and its words, without addresses and markup, which cost tokens
/// and carry no meaning. The file's name is left out, so that a rename embeds nothing again.
pub(crate) fn embedding_input(passage: &Passage) -> String {
    static NOISE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?m)(?:\]\([^()\s]*\)|https?://\S+|^\s*[-+] |[\[\]*#>|`~=_\s]|-{3,})+")
            .expect("a constant pattern")
    });
    let mut text = String::new();
    for heading in &passage.headings {
        text.push_str(heading);
        text.push_str(". ");
    }
    text.push_str(&passage.text);
    match NOISE.replace_all(&text, " ").trim() {
        "" => text.clone(),
        words => words.to_owned(),
    }
}
