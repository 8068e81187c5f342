//! What the reader finds in one sentence.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{ClauseVector, NameKind};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Reading {
    /// The tagged spans, in order. A name or a denial may lie within another span.
    pub spans: Vec<TaggedSpan>,
    /// The vector of each clause, after the byte offset at which it starts. A sentence with no clause has one for the whole.
    pub vectors: Vec<(usize, ClauseVector)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TaggedSpan {
    /// Byte offsets into the sentence.
    pub range: Range<usize>,
    pub tag: Tag,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Tag {
    Subject,
    Object,
    Time,
    /// The value that the clause replaces or takes back.
    Old,
    /// `percent` is how sure the reader is that the clause is worth keeping.
    Verb {
        kind: ClauseKind,
        percent: u8,
    },
    /// Other names, such as those of brands, have no kind.
    Name(Option<NameKind>),
    Denial,
}

/// What a clause does. `ort-models/reader/README.md` has an example of each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ClauseKind {
    Fact,
    Change,
    Event,
    Rule,
    Decision,
    Lesson,
    Task,
    Done,
}
