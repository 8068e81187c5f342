//! What is kept of something that was forgotten: enough to know it again, and too little to read it.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{DocPath, FactId, Hash, NameKey};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Traces {
    /// Each with its subject.
    pub facts: Vec<(NameKey, FactId)>,
    pub phrases: Vec<Tombstone>,
    /// Hashes of the paths of folders and exports, below which everything is forgotten. A forget of format 1 also has
    /// the path of a single file here, and the hashes of its texts.
    pub documents: Vec<Hash>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub fingerprints: Vec<Fingerprint>,
    /// In traces that travel: the device that made them removed the bytes too.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_purge: bool,
}

impl Traces {
    pub fn is_empty(&self) -> bool {
        self.facts.is_empty() && self.phrases.is_empty() && self.documents.is_empty() && self.fingerprints.is_empty()
    }
}

/// Knows a document again by what it says, after an edit or under another name.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Fingerprint {
    /// The words that are forgotten in this document alone. With none, the whole document is forgotten.
    pub part: Vec<Tombstone>,
    /// Every path that it has had, as [`Self::place`] hashes them.
    pub places: BTreeSet<Hash>,
    /// Those of them where nothing else has been written since.
    pub present: BTreeSet<Hash>,
    /// The names of its files.
    pub names: BTreeSet<Hash>,
    /// Every whole text that it has had.
    pub texts: BTreeSet<Hash>,
    /// The words of its latest text, however they are wrapped.
    pub wording: Option<Hash>,
    /// The sentences that it alone had when it was forgotten. These are taken out of any other document too.
    pub own: BTreeSet<SentenceKey>,
    /// Those that were written into it afterwards. They only help to know it again.
    pub later: BTreeSet<SentenceKey>,
    /// Those that other documents had too, such as a template's. They say nothing of which document this is.
    pub common: BTreeSet<SentenceKey>,
    /// How much its latest text says, without the common sentences.
    pub weight: usize,
    /// For a short text, a MinHash of its pairs of words, which outlasts an edit of every sentence.
    pub sketch: Vec<u8>,
}

impl Fingerprint {
    pub fn is_of_whole(&self) -> bool {
        self.part.is_empty()
    }

    pub fn place(&self, path: &DocPath) -> Hash {
        if self.is_of_whole() { path.hash() } else { path.home() }
    }
}

/// A sentence, whatever its case, spacing and punctuation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct SentenceKey(pub u64);

/// A run of words, whatever the spacing and punctuation between them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Tombstone {
    pub hash: Hash,
    /// The sum of the first word's bytes, the number of words, and their length. These rule out most places cheaply.
    pub cue: u8,
    pub words: usize,
    pub bytes: usize,
    pub reach: Reach,
    /// Set where the words are forgotten under one heading only, because they say something else under another.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub heading: Option<Hash>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reach {
    /// The words, in any letter case.
    Words,
    /// The words, in the file with this [`DocPath::home`]. `Owner: Imani` says something else in another note. In format
    /// 1 it is the hash of the file's name.
    WordsIn(Hash),
    /// Each sentence that has the words, and each document that is named with them.
    Name,
    /// The same, for a name that is an ordinary word without its capital.
    CasedName,
}

/// How much of a source other devices get.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Sharing {
    Facts,
    Text,
}
