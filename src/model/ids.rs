//! Names and identifiers.

use std::{
    borrow::Borrow,
    fmt,
    ops::Range,
    sync::Arc,
    time::{Duration, SystemTime},
};

use serde::{Deserialize, Serialize};

use super::speakers;
use crate::error::Error;

/// 128 bits of BLAKE3.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Hash(pub [u8; 16]);

impl Hash {
    pub fn of(bytes: impl AsRef<[u8]>) -> Self {
        blake3::hash(bytes.as_ref()).into()
    }

    /// A number that is never zero and fits a signed 32-bit integer, as the version of an SQLite file must.
    pub fn as_number(self) -> u32 {
        let [a, b, c, d, ..] = self.0;
        u32::from_be_bytes([a >> 1, b, c, d | 1])
    }

    /// Eight hex digits, to tell two file names apart.
    pub fn short(self) -> String {
        hex::encode(&self.0[..4])
    }
}

impl From<blake3::Hash> for Hash {
    fn from(full: blake3::Hash) -> Self {
        Self(std::array::from_fn(|at| full.as_bytes()[at]))
    }
}

/// An event's place in the ledger: the real time of writing in microseconds, raised where needed to stay unique.
///
/// A counter would be handed out twice if a power cut took the ledger's last commits but spared `derived/`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct EventId(pub i64);

impl EventId {
    pub fn next(self) -> Self {
        Self(jiff::Timestamp::now().as_microsecond().max(self.0 + 1))
    }

    pub fn time(self) -> SystemTime {
        SystemTime::UNIX_EPOCH + Duration::from_micros(self.0.unsigned_abs())
    }
}

/// The name of a folder directly under `sources/`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct SourceName(String);

impl SourceName {
    const INBOX: &str = "inbox";

    const HOOKS: &str = "hooks";

    pub fn hooks() -> Self {
        Self(Self::HOOKS.into())
    }

    /// Whether it is one of the store's own folders, which are always there.
    pub fn is_built_in(&self) -> bool {
        self.is_inbox() || self.0 == Self::HOOKS
    }

    pub fn inbox() -> Self {
        Self(Self::INBOX.into())
    }

    pub fn is_inbox(&self) -> bool {
        self.0 == Self::INBOX
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn root(&self) -> DocPath {
        DocPath::new(&self.0)
    }
}

impl TryFrom<String> for SourceName {
    type Error = Error;

    fn try_from(name: String) -> Result<Self, Error> {
        // Searching tools skip dot-names, and `@` is kept for other devices.
        let usable = (1..=100).contains(&name.len())
            && !name.starts_with(['.', '@'])
            && !name.contains(|c: char| c == '/' || c.is_control());
        if usable {
            return Ok(Self(name));
        }
        Err(Error::invalid(
            format!("{name:?} can't name a source"),
            "give `--name` up to 100 bytes with no slash, not starting with `.` or `@`",
        ))
    }
}

impl Borrow<str> for SourceName {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for SourceName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// `<source>/<path within it>`: the identity of a document, or of a folder of them.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct DocPath(Arc<str>);

impl DocPath {
    /// After a file's name, it makes the folder of the documents in that file. No real name may hold it.
    pub const MEMBERS: char = '\u{1f}';

    pub const REMEMBERED: &str = "inbox/remembered";
    /// How the name of such a note starts.
    pub const TIME_IN_NAME: &str = "%Y-%m-%d %H%M%S";

    pub fn members(&self) -> Self {
        Self::new(&format!("{self}{}", Self::MEMBERS))
    }

    /// Who wrote it: what is remembered through an API is filed by its author.
    pub fn author(&self) -> &str {
        let filed = self.0.strip_prefix(Self::REMEMBERED).and_then(|rest| rest.strip_prefix('/')?.split_once('/'));
        filed.map_or(
            if self.is_remote() || self.source() == SourceName::HOOKS { self.source() } else { speakers::USER },
            |(author, _)| author,
        )
    }

    /// Whether it is another device's.
    pub fn is_remote(&self) -> bool {
        self.0.starts_with('@')
    }

    /// Its own path, its file's, and those of the folders above.
    pub fn lineage(&self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self.clone()), Self::parent).chain([self.file()])
    }

    pub fn hash(&self) -> Hash {
        Hash::of(self.as_str())
    }

    /// A hash that is the same for a file, its members, its copy on another device, and its path under `sources/`.
    pub fn home(&self) -> Hash {
        let file = self.file();
        let path = if file.is_remote() { file.relative() } else { file.as_str() };
        Hash::of(format!("home:{}", path.trim_end_matches(".txt").trim_end_matches(".md")))
    }

    /// Like [`Self::home`], for the copies on other devices alone.
    pub fn home_elsewhere(&self) -> Hash {
        Hash::of([b"elsewhere:", &self.home().0[..]].concat())
    }

    /// What format 1 had in place of [`Self::home`]. Files of one name in different folders share it.
    pub fn name_hash(&self) -> Hash {
        Hash::of(self.file().name().split('.').next().unwrap_or_default())
    }

    pub fn is_member(&self) -> bool {
        self.0.contains(Self::MEMBERS)
    }

    /// The file on disk that the document comes from.
    pub fn file(&self) -> Self {
        self.0.split_once(Self::MEMBERS).map_or_else(|| self.clone(), |(file, _)| Self::new(file))
    }

    /// Whether it holds the commits of a source that is a git repository.
    pub fn is_history(&self) -> bool {
        self.relative().split(Self::MEMBERS).next() == Some(".git")
    }

    pub fn new(path: &str) -> Self {
        Self(path.into())
    }

    /// It sorts before every other.
    pub fn least() -> Self {
        Self(Arc::default())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn source(&self) -> &str {
        self.0.split_once('/').map_or(&self.0, |(source, _)| source)
    }

    /// The path within the source; empty for its root.
    pub fn relative(&self) -> &str {
        self.0.split_once('/').map_or("", |(_, rest)| rest)
    }

    pub fn name(&self) -> &str {
        self.0.rsplit_once('/').map_or(&self.0, |(_, name)| name)
    }

    /// The time that its name starts with, if it does.
    pub fn stated_time(&self) -> Option<jiff::civil::DateTime> {
        jiff::fmt::strtime::BrokenDownTime::parse_prefix(Self::TIME_IN_NAME, self.name()).ok()?.0.to_datetime().ok()
    }

    /// The name without its last extension.
    pub fn stem(&self) -> &str {
        self.name().rsplit_once('.').map_or(self.name(), |(stem, _)| stem)
    }

    pub fn extension(&self) -> String {
        self.name().rsplit_once('.').map_or_else(String::new, |(_, extension)| extension.to_ascii_lowercase())
    }

    pub fn parent(&self) -> Option<Self> {
        self.0.rsplit_once('/').map(|(parent, _)| Self::new(parent))
    }

    pub fn join(&self, name: &str) -> Self {
        Self(format!("{}/{name}", self.0).into())
    }

    /// The paths below this folder, as a range.
    pub fn descendants(&self) -> Range<Self> {
        // `0` is the character after `/`.
        self.join("")..Self::new(&format!("{self}0"))
    }

    /// Whether this is `folder` or lies below it.
    pub fn is_within(&self, folder: &Self) -> bool {
        self.0.strip_prefix(folder.as_str()).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    }
}

impl fmt::Display for DocPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
