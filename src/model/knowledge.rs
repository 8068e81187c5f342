//! The identities of what is compiled, and facts as users get them.

use std::{fmt, str::FromStr};

use jiff::civil::Date;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error as _};
use unicode_normalization::UnicodeNormalization;

use super::{EventId, Hash, Lines, Traces, Voice};

/// In the front matter of each generated page. A copy of one is not compiled into facts.
pub(crate) const GENERATED_FIELD: &str = "generated_by: skc";

/// Where a page of skc's starts in `text`, if one was copied into it.
pub(crate) fn generated_at(text: &str) -> Option<usize> {
    let mut above = text.match_indices(GENERATED_FIELD).map(|(at, _)| &text[..at]);
    // A tool that reads a file may number or quote its lines.
    above.find_map(|above| {
        Some(above.trim_end_matches(|c: char| c.is_ascii_digit() || " \t>→|:".contains(c)).strip_suffix("---\n")?.len())
    })
}

/// A name, whatever its case, spacing or Unicode composition.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct NameKey(u64);

impl NameKey {
    pub fn of(name: &str) -> Self {
        let lower = if name.is_ascii() {
            name.to_ascii_lowercase()
        } else {
            name.to_lowercase().replace('’', "'").nfc().collect()
        };
        let hash = Hash::of(lower.split_whitespace().collect::<Vec<_>>().join(" "));
        Self(u64::from_le_bytes(std::array::from_fn(|at| hash.0[at])))
    }
}

/// An id that is a hash, and is written as a letter, a hyphen and hex digits.
macro_rules! hashed_id {
    ($(#[$doc:meta])* $name:ident, $prefix:literal, $bytes:literal) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name([u8; $bytes]);

        impl $name {
            fn from_parts(parts: impl Serialize) -> Self {
                let hash = Hash::of(postcard::to_stdvec(&parts).expect("the parts are numbers and text"));
                Self(std::array::from_fn(|at| hash.0[at]))
            }

            /// Whether the user could mean it by `prefix`.
            pub fn starts_with(self, prefix: &str) -> bool {
                hex::encode(self.0).starts_with(prefix.strip_prefix($prefix).unwrap_or(prefix))
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(&format!("{}{}", $prefix, hex::encode(self.0)))
            }
        }

        impl FromStr for $name {
            type Err = hex::FromHexError;

            fn from_str(text: &str) -> Result<Self, Self::Err> {
                hex::FromHex::from_hex(text.strip_prefix($prefix).unwrap_or_default()).map(Self)
            }
        }

        impl Serialize for $name {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                if serializer.is_human_readable() { serializer.collect_str(self) } else { self.0.serialize(serializer) }
            }
        }

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                if deserializer.is_human_readable() {
                    String::deserialize(deserializer)?.parse().map_err(D::Error::custom)
                } else {
                    Deserialize::deserialize(deserializer).map(Self)
                }
            }
        }
    };
}

hashed_id!(
    /// The same on every machine for the same fact. The ledger holds these, so how they are made can't change.
    FactId, "f-", 16
);
hashed_id!(
    /// The same for as long as the dispute is about the same thing, whoever joins it.
    ConflictId, "c-", 6
);

hashed_id!(
/// Of one `skc forget`.
ForgetId, "x-", 6 );

impl ForgetId {
    pub fn of(traces: &Traces, now: EventId) -> Self {
        Self::from_parts((traces, now))
    }
}

impl FactId {
    pub fn of(subject: NameKey, predicate: &str, value: &str, negated: bool, project: Option<&str>) -> Self {
        Self::from_parts((subject, predicate, value, negated, project.map(NameKey::of)))
    }
}

impl ConflictId {
    pub fn of(subject: NameKey, about: NameKey, project: Option<&str>) -> Self {
        Self::from_parts((subject, about, project.map(NameKey::of)))
    }
}

/// In the order in which a reader should meet them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum FactStatus {
    Disputed,
    Current,
    Superseded,
}

impl FactStatus {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Disputed => "disputed",
            Self::Current => "current",
            Self::Superseded => "superseded",
        }
    }
}

/// A line of `facts/<Entity>.jsonl`, with its field names.
#[derive(Clone, Debug, Serialize)]
pub struct FactLine {
    pub id: FactId,
    pub subject: String,
    pub predicate: String,
    pub object: String,
    pub negated: bool,
    pub status: FactStatus,
    pub since: Date,
    pub until: Option<Date>,
    pub project: Option<String>,
    pub conflict: Option<ConflictId>,
    /// `rules`, or `llm:` and the name of a model.
    pub extractor: String,
    pub evidence: Vec<Citation>,
    /// The predicate with its negation.
    #[serde(skip)]
    pub phrase: String,
    /// The subject's page.
    #[serde(skip)]
    pub page: String,
}

#[derive(Clone, Debug, Serialize)]
pub struct Citation {
    pub path: String,
    pub lines: Lines,
    pub quote: String,
    pub by: String,
    pub date: Date,
    pub foreign: bool,
    pub voice: Voice,
}
