//! The ids of events, facts, conflicts and forgets.

use std::{
    fmt,
    str::FromStr,
    time::{Duration, SystemTime},
};

use jiff::Timestamp;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error as _};

use super::{Hash, NameKey};

/// An event's place in the ledger: the real time of writing in microseconds, raised where needed to stay unique.
///
/// A counter would be handed out twice if a power cut took the ledger's last commits but spared `derived/`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct EventId(pub i64);

impl EventId {
    /// Returns the id for an event that is written now, after this one.
    pub fn next(self) -> Self {
        Self(Timestamp::now().as_microsecond().max(self.0 + 1))
    }

    pub fn time(self) -> SystemTime {
        SystemTime::UNIX_EPOCH + Duration::from_micros(self.0.unsigned_abs())
    }
}

/// Defines an id that is a hash, and is written as a letter, a hyphen and hex digits, such as `c-17ab04e9c2d1`.
macro_rules! hashed_id {
    ($(#[$doc:meta])* $name:ident, $prefix:literal, $bytes:literal) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name([u8; $bytes]);

        impl $name {
            /// Hashes the serialized parts. A change to the shape of their types would change the id.
            pub(super) fn from_parts(parts: impl Serialize) -> Self {
                let hash = Hash::of(postcard::to_stdvec(&parts).expect("the parts are numbers and text"));
                Self(hash.prefix())
            }

            /// Whether `prefix` is the start of this id, with or without its letter and hyphen.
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
    /// A fact has the same id on every machine. The ledger holds these ids, so how they are made can't change.
    FactId, "f-", 16
);
hashed_id!(
    /// A conflict keeps its id for as long as it is about the same thing, whichever facts join it.
    ConflictId, "c-", 6
);
hashed_id!(
    /// Identifies one run of `skc forget`.
    ForgetId, "x-", 6
);

impl FactId {
    pub fn of(subject: NameKey, predicate: &str, value: &str, negated: bool, project: Option<&str>) -> Self {
        Self::from_parts((subject, predicate, value, negated, project.map(NameKey::of)))
    }

    /// Its first eight digits, which every [`ShortId`] of it has too.
    pub fn head(self) -> u32 {
        u32::from_be_bytes([self.0[0], self.0[1], self.0[2], self.0[3]])
    }
}

/// The start of a [`FactId`], as a note names one. A whole id looks like a key, and would be masked there.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ShortId {
    head: u32,
    text: Box<str>,
}

impl ShortId {
    pub fn of(id: FactId) -> Self {
        Self { head: id.head(), text: format!("{id:.14}").into() }
    }

    /// Takes `f-` and at least the eight digits that pages show.
    pub fn parse(text: &str) -> Option<Self> {
        let digits = text.strip_prefix("f-").filter(|digits| digits.bytes().all(|byte| byte.is_ascii_hexdigit()))?;
        Some(Self { head: u32::from_str_radix(digits.get(..8)?, 16).ok()?, text: text.to_lowercase().into() })
    }

    pub fn head(&self) -> u32 {
        self.head
    }

    pub fn matches(&self, id: FactId) -> bool {
        self.head == id.head() && id.starts_with(&self.text)
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }
}

impl ConflictId {
    pub fn of(subject: NameKey, about: NameKey, project: Option<&str>) -> Self {
        Self::from_parts((subject, about, project.map(NameKey::of)))
    }
}
