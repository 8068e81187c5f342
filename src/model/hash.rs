//! The hash that identifies texts, paths and ids.

use std::array;

use serde::{Deserialize, Serialize};

/// The first 128 bits of a BLAKE3 hash.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Hash(pub [u8; 16]);

impl Hash {
    /// The first four bytes, for where many hashes are held and a rare collision does no harm.
    pub(crate) fn as_u32(self) -> u32 {
        u32::from_le_bytes(self.prefix())
    }

    pub fn of(bytes: impl AsRef<[u8]>) -> Self {
        blake3::hash(bytes.as_ref()).into()
    }

    /// Returns a number that is never zero and fits a signed 32-bit integer, as the version of an SQLite file must.
    pub fn as_number(self) -> u32 {
        let [a, b, c, d, ..] = self.0;
        u32::from_be_bytes([a >> 1, b, c, d | 1])
    }

    /// Returns eight hex digits, which are enough to tell two file names apart.
    pub fn short(self) -> String {
        hex::encode(&self.0[..4])
    }

    /// Returns the first `N` bytes, for an id that is shorter than a hash.
    pub(super) fn prefix<const N: usize>(self) -> [u8; N] {
        array::from_fn(|at| self.0[at])
    }
}

impl From<blake3::Hash> for Hash {
    fn from(full: blake3::Hash) -> Self {
        Self(array::from_fn(|at| full.as_bytes()[at]))
    }
}
