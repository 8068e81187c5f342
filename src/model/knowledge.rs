//! The identities of what is compiled, facts as users get them, and what users decide about them.

use std::{fmt, str::FromStr};

use jiff::civil::Date;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};
use unicode_normalization::UnicodeNormalization;

use super::{EventId, Hash, Identity, Lines, Sharing, SourceName, Traces, Voice};
use std::collections::BTreeMap;

/// In the front matter of each generated page. A copy of one is not compiled into facts.
pub const GENERATED_MARK: &str = "generated_by: skc";

/// Where a page of skc's starts in `text`, if one was copied into it.
pub fn generated_at(text: &str) -> Option<usize> {
    let mut above = text.match_indices(GENERATED_MARK).map(|(at, _)| &text[..at]);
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

/// What the user has ruled. The ledger keeps each as JSON.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "decision", rename_all = "snake_case")]
pub enum Decision {
    /// `alias` is another name for `name`.
    Alias { name: String, alias: String },
    /// It is not, whatever a note says.
    Unalias { name: String, alias: String },
    /// The `kept` facts all hold, and each supersedes the `dropped` ones. With none kept, the dispute is open again.
    Resolve { subject: String, conflict: ConflictId, kept: Vec<FactId>, dropped: Vec<FactId>, on: Date },
    /// `id` is a fact of `subject`'s, or with no subject a decision, a lesson or a task.
    Pin { subject: String, id: FactId, pinned: bool },
    Feedback {
        subject: String,
        id: FactId,
        useful: bool,
        on: Date,
        /// The documents that stated it then. An edit of one of them is not a new statement of it.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        stated_in: Vec<Hash>,
    },
    /// Who the user is. With no names, git's identity holds again.
    Me { identity: Identity },
    /// `traces` hold everywhere. `shared` are those that other devices know of already: they travel, and hold for what
    /// is shared. A purge has no `label`.
    Forget { id: ForgetId, label: Option<String>, traces: Traces, shared: Traces, purged: bool },
    /// With no `sharing`, the source is private again.
    Share { source: SourceName, sharing: Option<Sharing> },
}

/// What the user has said of two facts that clash.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    First,
    Second,
    Both,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Ruled {
    pub verdict: Verdict,
    pub on: Date,
    pub conflict: ConflictId,
}

impl Ruled {
    /// The last word on each pair of facts, the lesser id first.
    pub fn all<'a>(decisions: impl Iterator<Item = &'a Decision>) -> BTreeMap<(FactId, FactId), Self> {
        let mut ruled = BTreeMap::new();
        for decision in decisions {
            let Decision::Resolve { kept, dropped, on, conflict, .. } = decision else { continue };
            let all = || kept.iter().chain(dropped).copied();
            for pair in all().flat_map(|a| all().map(move |b| (a, b))).filter(|(a, b)| a < b) {
                let verdict = match (kept.contains(&pair.0), kept.contains(&pair.1)) {
                    (true, true) => Verdict::Both,
                    (true, false) => Verdict::First,
                    (false, true) => Verdict::Second,
                    (false, false) => {
                        ruled.remove(&pair);
                        continue;
                    }
                };
                ruled.insert(pair, Self { verdict, on: *on, conflict: *conflict });
            }
        }
        ruled
    }
}

impl Decision {
    /// Each with its subject.
    pub fn forgotten_facts(&self) -> impl Iterator<Item = (NameKey, FactId)> {
        let both = if let Self::Forget { traces, shared, .. } = self { Some([traces, shared]) } else { None };
        both.into_iter().flatten().flat_map(|traces| traces.facts.iter().copied())
    }

    /// The id of a purge that another device made. It has arrived as a forget, and its bytes are still here.
    pub fn waiting_purge(&self) -> Option<ForgetId> {
        match self {
            Self::Forget { id, label: None, traces, shared, purged: false } if shared.is_purge && traces.is_empty() => {
                Some(*id)
            }
            _ => None,
        }
    }

    /// The name of the entity that it is about.
    pub fn subject(&self) -> &str {
        match self {
            Self::Alias { name, .. }
            | Self::Unalias { name, .. }
            | Self::Resolve { subject: name, .. }
            | Self::Pin { subject: name, .. }
            | Self::Feedback { subject: name, .. } => name,
            Self::Forget { .. } | Self::Share { .. } | Self::Me { .. } => "",
        }
    }
}

impl fmt::Display for Decision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Alias { name, alias } => write!(f, "{alias} is another name for {name}"),
            Self::Pin { id, pinned, .. } => {
                write!(f, "{id:.14} is {}", if *pinned { "pinned" } else { "no longer pinned" })
            }
            Self::Feedback { id, useful, .. } => {
                write!(f, "{id:.14} was {}", if *useful { "useful" } else { "wrong" })
            }
            Self::Unalias { name, alias } => write!(f, "{alias} is not {name}"),
            Self::Forget { id, purged: true, .. } => write!(f, "{id}: something is purged"),
            Self::Me { identity } if identity.names.is_empty() => write!(f, "the user is whoever git says"),
            Self::Me { identity } => write!(f, "the user is {}", identity.names.join(", ")),
            Self::Forget { id, .. } if self.waiting_purge().is_some() => {
                write!(f, "{id}: something was purged on another device, and is hidden here")
            }
            Self::Forget { id, label, .. } => {
                write!(f, "{id}: {} is forgotten", label.as_deref().unwrap_or("something"))
            }
            Self::Share { source, sharing: None } => write!(f, "{source} is not shared"),
            Self::Share { source, sharing: Some(Sharing::Facts) } => {
                write!(f, "the facts of {source} are shared, with their quotes")
            }
            Self::Share { source, sharing: Some(Sharing::Text) } => {
                write!(f, "{source} is shared, with its whole masked text")
            }
            Self::Resolve { subject, conflict, kept, dropped, .. } => match (kept.first(), dropped.is_empty()) {
                (None, _) => write!(f, "{conflict}, about {subject}, is open again"),
                (Some(_), true) => write!(f, "all sides of {conflict}, about {subject}, hold"),
                (Some(fact), false) => write!(f, "{fact:.14} settles {conflict}, about {subject}"),
            },
        }
    }
}
