//! Who wrote or said a text, which decides how far it is trusted.

use serde::{Deserialize, Serialize};

use super::NameKey;

/// Who a span of text comes from, from the most trusted to the least. Agents are told to obey only the user.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Voice {
    User,
    /// Another named speaker or author.
    Person,
    /// A tracked file or a commit that others wrote.
    Repository,
    /// A file of a kind that is usually received, such as a PDF.
    Document,
    /// It may be the user's, or may have been pasted. Its rules wait in `review.md`.
    Unsure,
    Assistant,
    /// A quotation, a paste, a tool's output, mail, a clipping or the web. This is assumed until more is known.
    #[default]
    Foreign,
}

impl Voice {
    /// Whether its facts are only shown beside the user's own, and can't unsettle them.
    pub fn is_foreign(self) -> bool {
        self >= Self::Unsure
    }

    /// Whether the span is known not to be a person's own words. An unsure span may still be theirs.
    pub fn is_surely_foreign(self) -> bool {
        self >= Self::Assistant
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::User => "user",
            Self::Person => "person",
            Self::Repository => "repository",
            Self::Document => "document",
            Self::Unsure => "unsure",
            Self::Assistant => "assistant",
            Self::Foreign => "foreign",
        }
    }
}

/// What a file's location and history tell of who wrote it. It is found out when the file is read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Authorship {
    /// Format 1 did not record it.
    #[default]
    Unrecorded,
    /// Nothing says that anyone but the user wrote it.
    Own,
    /// Someone else has committed to it, git could not say who has, or it is part of a program that has no history.
    Others,
    /// An agent keeps it beside its logs.
    Agent,
}

/// The names and mail addresses that the user goes by.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Identity {
    pub names: Vec<String>,
}

impl Identity {
    /// Whether a whole name or address is the user's. A handle is the same with or without its `@`.
    pub fn is(&self, name: &str) -> bool {
        if self.names.is_empty() {
            return false;
        }
        let key = |name: &str| NameKey::of(name.trim().trim_start_matches('@'));
        let wanted = key(name);
        self.names.iter().any(|known| key(known) == wanted)
    }

    /// Returns the user's full name that starts with `first_name`, if there is one.
    pub fn full_name_of(&self, first_name: &str) -> Option<&str> {
        let starts_with_it = |name: &&String| {
            name.split_once(' ').is_some_and(|(first, _)| NameKey::of(first) == NameKey::of(first_name))
        };
        self.names.iter().find(starts_with_it).map(String::as_str)
    }
}
