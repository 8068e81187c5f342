//! What is kept of something that was forgotten: enough to know it again, and too little to read it.

use std::{collections::BTreeSet, ops::Not};

use serde::{Deserialize, Serialize};

use super::{DocPath, EventId, FactId, ForgetId, Hash, NameKey};

/// The hashes by which the things that one `skc forget` covers are recognised.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Traces {
    /// Each forgotten fact is listed with the key of its subject.
    pub facts: Vec<(NameKey, FactId)>,
    pub phrases: Vec<Tombstone>,
    /// Hashes of the paths of folders and exports, below which everything is forgotten. A forget of format 1 also has
    /// the path of a single file here, and the hashes of its texts.
    pub documents: Vec<Hash>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub fingerprints: Vec<Fingerprint>,
    /// In traces that are sent to other devices, this says that the device that made them removed the bytes too.
    #[serde(skip_serializing_if = "Not::not")]
    pub is_purge: bool,
}

impl Traces {
    pub fn is_empty(&self) -> bool {
        self.facts.is_empty() && self.phrases.is_empty() && self.documents.is_empty() && self.fingerprints.is_empty()
    }
}

impl ForgetId {
    pub fn of(traces: &Traces, now: EventId) -> Self {
        Self::from_parts((traces, now))
    }
}

/// Recognises a document by what it says, after an edit or under another name.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Fingerprint {
    /// The words that are forgotten in this document alone. With none, the whole document is forgotten.
    pub part: Vec<Tombstone>,
    /// Every path that it has had, as [`Self::place`] hashes them.
    pub places: BTreeSet<Hash>,
    /// The places where nothing else has been written since.
    pub present: BTreeSet<Hash>,
    /// Hashes of the names of its files.
    pub names: BTreeSet<Hash>,
    /// A hash of every whole text that it has had.
    pub texts: BTreeSet<Hash>,
    /// A hash of the words of its latest text, however they are wrapped.
    pub wording: Option<Hash>,
    /// The sentences that it alone had when it was forgotten. These are taken out of any other document too.
    pub own: BTreeSet<SentenceKey>,
    /// The sentences that were written into it afterwards. They only help to recognise it.
    pub later: BTreeSet<SentenceKey>,
    /// The sentences that other documents had too, such as a template's. They say nothing of which document this is.
    pub common: BTreeSet<SentenceKey>,
    /// How much its latest text says, without the common sentences.
    pub weight: usize,
    /// For a short text, a MinHash of its pairs of words, which outlasts an edit of every sentence.
    pub sketch: Vec<u8>,
}

impl Fingerprint {
    /// Whether the whole document is forgotten, and not only some of its words.
    pub fn is_of_whole(&self) -> bool {
        self.part.is_empty()
    }

    /// Hashes a path in the way that `places` and `present` hold it.
    pub fn place(&self, path: &DocPath) -> Hash {
        if self.is_of_whole() { path.hash() } else { path.home() }
    }
}

/// A hash of a sentence that is the same whatever its case, spacing and punctuation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct SentenceKey(pub u64);

/// Recognises a forgotten run of words, whatever the spacing and punctuation between them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Tombstone {
    pub hash: Hash,
    /// The sum of the first word's bytes. With `words` and `bytes`, it rules out most places cheaply.
    pub cue: u8,
    /// The number of words.
    pub words: usize,
    /// The length of the words.
    pub bytes: usize,
    pub reach: Reach,
    /// This is set if the words are forgotten under one heading only, because they say something else under another.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub heading: Option<Hash>,
}

/// What a [`Tombstone`] hides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reach {
    /// It hides the words, in any letter case.
    Words,
    /// It hides the words only in the file with this [`DocPath::home`], because `Owner: Imani` says something else in
    /// another note. In format 1, the hash is that of the file's name.
    WordsIn(Hash),
    /// It hides each sentence that has the words, and each document that is named with them.
    Name,
    /// This is like `Name`, for a name that is an ordinary word without its capital, such as `Will`.
    CasedName,
}
