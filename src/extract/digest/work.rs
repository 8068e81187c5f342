//! The part of a digest that tells what an agent did.

use std::{fmt, sync::Arc};

use serde::{Deserialize, Serialize};

use super::Quote;
use crate::model::Hash;

/// What an agent did in one conversation.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Work {
    pub fixes: Vec<Fix>,
    pub handoff: Handoff,
}

/// An error that went away, and what had been done by then.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fix {
    pub signature: Signature,
    /// The first line of the output that has a signature. A tool wrote it, so it is foreign.
    pub error: Arc<Quote>,
    pub command: Box<str>,
    /// The commands in between that may have changed something.
    pub steps: Vec<Box<str>>,
    pub files: Vec<Box<str>>,
    /// The code that was added, where one small edit is known to be the cure.
    pub added_code: Option<Box<str>>,
    /// That code names the linter's rule, so it is surely the cure.
    pub names_rule: bool,
    /// The command that passed, if it is not the one that failed.
    pub passed_as: Option<Box<str>>,
    /// The assistant's own words on it.
    pub explanation: Option<Box<str>>,
}

/// A hash of the words of one line of an error, without its paths, numbers and times.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Signature(u32);

impl Signature {
    pub(crate) fn of(words: &str) -> Self {
        Self(Hash::of(words).as_u32())
    }
}

impl fmt::Display for Signature {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{:08x}", self.0)
    }
}

/// Where an agent left its work.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Handoff {
    pub branch: Option<String>,
    /// The files that were edited, the latest last.
    pub files: Vec<Box<str>>,
    /// The last command that failed, if it has not passed since.
    pub failing_command: Option<Arc<Quote>>,
    /// The items of the assistant's own list that it has not ticked.
    pub to_dos: Vec<Arc<Quote>>,
    /// How the assistant's last report opens and ends.
    pub report: Option<Arc<Quote>>,
}
