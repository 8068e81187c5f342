//! The key by which names are compared.

use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

use super::Hash;

/// A hash of a name that is the same whatever its case, spacing or Unicode composition.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct NameKey(u64);

impl NameKey {
    /// It sorts before every other key.
    pub const LEAST: Self = Self(0);

    pub fn of(name: &str) -> Self {
        let lower = if name.is_ascii() {
            name.to_ascii_lowercase()
        } else {
            name.to_lowercase().replace('’', "'").nfc().collect()
        };
        let hash = Hash::of(lower.split_whitespace().collect::<Vec<_>>().join(" "));
        Self(u64::from_le_bytes(hash.prefix()))
    }
}
