//! What the index needs of a document. Pure, so that it can be done on any thread.

use std::{collections::HashMap, sync::LazyLock};

use jiff::civil::Date;
use regex::Regex;
use serde::{Deserialize, Serialize};

use super::cues::Manner;
use crate::{
    formats::terms::{self, Kind},
    model::{Document, Metadata, Passage, TurnKey, packed_date},
};

/// Starts the second term that each word of a title gives.
pub(super) const TITLE_MARK: &str = "^";

/// A document, ready to be indexed.
pub struct Analysed {
    pub(super) summary: Summary,
    pub(super) passages: Vec<IndexedPassage>,
}

/// All that is kept in memory about a document.
#[derive(Serialize, Deserialize)]
pub(super) struct Summary {
    pub metadata: Metadata,
    pub size: u64,
    pub warnings: Vec<String>,
    pub speakers: Vec<String>,
    pub title_words: u8,
    pub traits: Vec<Traits>,
}

/// What filters and signals know of a passage without reading it.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Traits {
    #[serde(with = "packed_date")]
    pub date: Date,
    pub words: u16,
    /// An index into the document's speakers.
    pub speaker: Option<u16>,
    pub continues: bool,
    pub manner: Manner,
    pub turn: Option<TurnKey>,
}

pub(super) struct IndexedPassage {
    pub passage: Passage,
    /// Each term between spaces.
    pub terms: String,
}

impl Analysed {
    pub fn new(document: Document) -> Self {
        let Document { metadata, passages, size, warnings, .. } = document;
        let mut labels = vec![&metadata.title];
        labels.extend(
            [&metadata.aliases, &metadata.tags, &metadata.projects, &metadata.authors]
                .into_iter()
                .flat_map(|names| names.iter().take(20)),
        );
        let labels: Vec<&str> = labels.into_iter().map(String::as_str).collect();

        let (mut title, mut title_words) = (String::from(" "), 0_u8);
        terms::each(&metadata.title, |term, kind| {
            title.extend([TITLE_MARK, term, " "]);
            title_words = title_words.saturating_add(u8::from(kind == Kind::Word));
        });

        let mut speakers = Vec::new();
        let mut speaker_ids = HashMap::new();
        let (mut traits, mut indexed) = (Vec::new(), Vec::new());
        for passage in passages {
            let (mut terms, mut words) = (if passage.speaker.is_none() { title.clone() } else { " ".into() }, 0_u16);
            let headings = passage.headings.iter().filter(|heading| **heading != metadata.title).map(String::as_str);
            for text in labels.iter().copied().chain(headings).chain(passage.speaker.as_deref()).chain([&*passage.text])
            {
                terms::each(text, |term, kind| {
                    terms.extend([term, " "]);
                    words = words.saturating_add(u16::from(kind == Kind::Word));
                });
            }
            let speaker = passage.speaker.as_ref().and_then(|name| {
                let id = *speaker_ids.entry(name.clone()).or_insert_with(|| {
                    speakers.push(name.clone());
                    speakers.len() - 1
                });
                u16::try_from(id).ok()
            });
            let manner = speaker.map(|_| Manner::of(&passage.text)).unwrap_or_default();
            traits.push(Traits {
                date: passage.date,
                words,
                speaker,
                continues: passage.continues,
                manner,
                turn: passage.key,
            });
            indexed.push(IndexedPassage { passage, terms });
        }
        Self { summary: Summary { metadata, size, warnings, speakers, title_words, traits }, passages: indexed }
    }

    pub fn passage_count(&self) -> usize {
        self.passages.len()
    }
}

/// What the embedder reads of a passage: its headings and its words, without addresses and markup, which cost tokens
/// and carry no meaning. The file's name is left out, so that a rename embeds nothing again.
pub(crate) fn embedding_input(passage: &Passage) -> String {
    static NOISE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?m)(?:\]\([^()\s]*\)|https?://\S+|^\s*[-+] |[\[\]*#>|`~=_\s]|-{3,})+")
            .expect("a constant pattern")
    });
    let text = passage.headings.iter().fold(String::new(), |text, heading| text + heading + ". ") + &passage.text;
    match NOISE.replace_all(&text, " ").trim() {
        "" => text.clone(),
        words => words.to_owned(),
    }
}
