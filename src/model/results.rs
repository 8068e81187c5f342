//! The answer to a query. These field names are those of `results.json`.

use std::{collections::BTreeMap, ops::Range};

use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use super::{FactLine, Hash, Lines, Passage, Precision, Voice, When};

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Results {
    pub query: String,
    /// Whether every earlier write to the inbox was searched.
    pub fresh: bool,
    /// This is false while files or vectors are pending or the embedder is off. `notes` says which.
    pub complete: bool,
    pub notes: Vec<String>,
    #[serde(rename = "match")]
    pub quality: Match,
    pub facts: Vec<FactLine>,
    pub hits: Vec<Hit>,
    /// The next best passages, of which a page shows a line each if it has room.
    #[serde(skip)]
    pub further: Vec<Hit>,
    /// The sentences that stand for a period, if the query asks for nothing but what happened in it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub period: Vec<CitedSentence>,
    /// The query asks for a list or a count.
    #[serde(skip)]
    pub asks_for_list: bool,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct CitedSentence {
    pub text: String,
    pub path: String,
    pub lines: Lines,
    pub date: Date,
    pub speaker: Option<String>,
    pub voice: Voice,
}

/// A later sentence that has taken the place of something in a hit, or may have.
#[derive(Clone, Debug, Serialize)]
pub struct Correction {
    /// The sentence of the hit that it corrects. It is `None` where that is the whole hit.
    pub earlier: Option<String>,
    pub text: String,
    pub path: String,
    pub lines: Lines,
    #[serde(serialize_with = "When::as_text")]
    pub date: Option<When>,
    pub sure: bool,
    /// The query asks about a time before it, when what it corrects still held.
    #[serde(skip)]
    pub is_after_period: bool,
}

impl Correction {
    /// Whether it answers the query in place of what it corrects.
    pub fn prevails(&self) -> bool {
        self.sure && !self.is_after_period
    }
}

/// A sentence of a hit that may answer a question.
#[derive(Clone, Debug)]
pub(crate) struct AnswerLine {
    /// The index of its hit.
    pub hit: usize,
    pub text: String,
    pub is_outdated: bool,
    pub explanation: Explanation,
}

/// How well the best hits answer the query, by absolute evidence rather than by rank.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Match {
    None,
    Weak,
    Good,
}

/// A passage that was found.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Hit {
    /// The path is relative to the root of the mount.
    pub path: String,
    pub lines: Lines,
    pub origin: String,
    pub title: String,
    pub headings: Vec<String>,
    pub date: Date,
    /// How much of the date the source states.
    pub precision: Precision,
    pub speaker: Option<String>,
    pub turn: Option<String>,
    /// Whether it comes from an assistant, a web page, a mail or a reference, and not from the user.
    pub foreign: bool,
    /// The voice of most of the text.
    pub voice: Voice,
    /// Whether a lesser part of the text is quoted, pasted or an assistant's.
    pub partly_foreign: bool,
    pub text: String,
    /// The sentences in it that the user has said are wrong.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub wrong: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub corrections: Vec<Correction>,
    /// What made the command pass, if the hit is a failure that was fixed. It is Markdown.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fix: Option<String>,
    #[serde(skip)]
    pub layout: HitLayout,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub explanation: Option<Explanation>,
}

impl Hit {
    pub(crate) fn when(&self) -> When {
        When { date: self.date, precision: self.precision }
    }
}

/// What a page needs in order to show a hit well.
#[derive(Clone, Debug)]
pub struct HitLayout {
    /// These ranges cover the whole text. Each comes with how much it bears on the query.
    pub sentences: Vec<(Range<usize>, f32)>,
    /// This hash is the same for two hits that differ only in case, punctuation, word endings and articles.
    pub gist: Hash,
    /// The turns before and after the hit are given if it makes little sense without them.
    pub before: Option<Passage>,
    pub after: Option<Passage>,
    /// The sentences in which the reader has found a statement, each with its voice.
    pub statements: Vec<(Box<str>, Voice)>,
    pub measures: HitMeasures,
}

/// How well a hit fits its query.
#[derive(Clone, Copy, Debug, Default)]
pub struct HitMeasures {
    pub score: f32,
    /// It is of another project than the current one, and so comes last.
    pub is_set_aside: bool,
    /// It is listed as the reply to another hit, and has the measures of that.
    pub is_reply: bool,
    /// The likeness of its vector to the query's, and the share of the query that it or its neighbours hold.
    pub meaning: f32,
    pub related: f32,
    /// The weight of the terms that an answer needs, and the share of the query that no passage of the store holds.
    pub query_weight: f32,
    pub absent: f32,
    /// The query has a name or a number that is neither in the hit nor near it.
    pub lacks_name: bool,
    /// It is from the days that the query names, or tells of them.
    pub is_of_period: bool,
    /// The query has a name or a number that the store has nowhere.
    pub asks_of_stranger: bool,
    /// The query names a speaker, and another is speaking.
    pub is_of_other_speaker: bool,
}

/// Why a hit ranks where it does.
#[derive(Clone, Debug, Serialize)]
pub struct Explanation {
    pub score: f32,
    /// The signals that are not zero, by name.
    pub signals: BTreeMap<&'static str, SignalScore>,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct SignalScore {
    pub value: f32,
    /// The value times the signal's weight, which is its part of the score.
    pub points: f32,
}
