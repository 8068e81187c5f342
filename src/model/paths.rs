//! The paths of documents, and the names of the sources that they start with.

use std::{
    borrow::{Borrow, Cow},
    fmt, iter,
    ops::Range,
    sync::Arc,
};

use jiff::{civil::DateTime, fmt::strtime::BrokenDownTime};
use serde::{Deserialize, Serialize};

use super::{Hash, SCOPED_FOLDER, ScopedPart, speakers};
use crate::error::Error;

/// Identifies a document or a folder of documents. It has the form `<source>/<path within the source>`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct DocPath(Arc<str>);

impl DocPath {
    /// Some files, such as a chat export, hold many documents, which are their members. The file's path with this
    /// character after it is the folder of those members. No real file name may hold it.
    pub const MEMBERS: char = '\u{1f}';

    /// The folder of the notes that are remembered through an API.
    pub const REMEMBERED: &str = "inbox/remembered";
    /// The name of a remembered note starts with its time, in this format.
    pub const TIME_IN_NAME: &str = "%Y-%m-%d %H%M%S";

    pub fn new(path: &str) -> Self {
        Self(path.into())
    }

    /// Returns the empty path, which sorts before every other.
    pub fn least() -> Self {
        Self(Arc::default())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Returns the folder of this file's members.
    pub fn members(&self) -> Self {
        Self::new(&format!("{self}{}", Self::MEMBERS))
    }

    /// Tells who wrote the document. A remembered note is filed as `inbox/remembered/<author>/<name>`.
    pub fn author(&self) -> &str {
        if let Some(rest) = self.0.strip_prefix(Self::REMEMBERED)
            && let Some(rest) = rest.strip_prefix('/')
            && let Some((author, _)) = rest.split_once('/')
        {
            return author;
        }
        if self.is_remote() || self.source() == SourceName::HOOKS {
            return self.source();
        }
        match self.scoped_part() {
            Some(ScopedPart { writer: Cow::Borrowed(writer), .. }) => writer,
            _ => speakers::USER,
        }
    }

    /// The part of the inbox that the document is in, here or on another device, if a scoped writer has written it.
    pub fn scoped_part(&self) -> Option<ScopedPart<'_>> {
        ScopedPart::holding(if self.is_remote() { self.relative() } else { self.as_str() })
    }

    /// The folder that holds the parts of all scoped writers.
    pub fn scoped_parts() -> Self {
        SourceName::inbox().root().join(SCOPED_FOLDER)
    }

    /// Whether the document was shared by another device.
    pub fn is_remote(&self) -> bool {
        self.0.starts_with('@')
    }

    /// Lists this path, then each folder above it, and last the path of its file.
    pub fn lineage(&self) -> impl Iterator<Item = Self> {
        iter::successors(Some(self.clone()), Self::parent).chain([self.file()])
    }

    pub fn hash(&self) -> Hash {
        Hash::of(self.as_str())
    }

    /// Returns one hash for a file, its members, its copy on another device, and its path under `sources/`.
    pub fn home(&self) -> Hash {
        let file = self.file();
        let path = if file.is_remote() { file.relative() } else { file.as_str() };
        Hash::of(format!("home:{}", path.trim_end_matches(".txt").trim_end_matches(".md")))
    }

    /// Returns a hash like [`Self::home`] that stands only for the copies on other devices.
    pub fn home_elsewhere(&self) -> Hash {
        Hash::of([b"elsewhere:", &self.home().0[..]].concat())
    }

    /// Returns the hash that format 1 had in place of [`Self::home`]. Files of one name in different folders share it.
    pub fn name_hash(&self) -> Hash {
        Hash::of(self.file().name().split('.').next().unwrap_or_default())
    }

    /// Whether it is one of several documents in a file. See [`Self::MEMBERS`].
    pub fn is_member(&self) -> bool {
        self.0.contains(Self::MEMBERS)
    }

    /// Returns the file on disk that the document comes from.
    pub fn file(&self) -> Self {
        match self.0.split_once(Self::MEMBERS) {
            Some((file, _)) => Self::new(file),
            None => self.clone(),
        }
    }

    /// Whether it holds the commits of a source that is a git repository.
    pub fn is_history(&self) -> bool {
        self.relative().split(Self::MEMBERS).next() == Some(".git")
    }

    pub fn source(&self) -> &str {
        self.0.split_once('/').map_or(&self.0, |(source, _)| source)
    }

    /// Returns the path within the source, which is empty for the source's root.
    pub fn relative(&self) -> &str {
        self.0.split_once('/').map_or("", |(_, rest)| rest)
    }

    pub fn name(&self) -> &str {
        self.0.rsplit_once('/').map_or(&self.0, |(_, name)| name)
    }

    /// Returns the time that the name starts with, if it starts with one.
    pub fn stated_time(&self) -> Option<DateTime> {
        let (time, _) = BrokenDownTime::parse_prefix(Self::TIME_IN_NAME, self.name()).ok()?;
        time.to_datetime().ok()
    }

    /// Returns the name without its last extension.
    pub fn stem(&self) -> &str {
        self.name().rsplit_once('.').map_or(self.name(), |(stem, _)| stem)
    }

    /// Returns the last extension in lower case, or an empty string if there is none.
    pub fn extension(&self) -> String {
        self.name().rsplit_once('.').map_or_else(String::new, |(_, extension)| extension.to_ascii_lowercase())
    }

    pub fn parent(&self) -> Option<Self> {
        self.0.rsplit_once('/').map(|(parent, _)| Self::new(parent))
    }

    pub fn join(&self, name: &str) -> Self {
        Self(format!("{}/{name}", self.0).into())
    }

    /// Returns the range that holds all the paths below this folder.
    pub fn descendants(&self) -> Range<Self> {
        // `0` is the character after `/`.
        self.join("")..Self::new(&format!("{self}0"))
    }

    /// Whether this is `place`, lies below it, or is one of its members.
    pub fn is_at_or_under(&self, place: &Self) -> bool {
        self.0
            .strip_prefix(place.as_str())
            .is_some_and(|rest| rest.is_empty() || rest.starts_with(['/', Self::MEMBERS]))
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

/// The name of a folder directly under `sources/`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct SourceName(String);

impl SourceName {
    const INBOX: &str = "inbox";
    const HOOKS: &str = "hooks";
    const MAX_BYTES: usize = 100;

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
        let is_usable = (1..=Self::MAX_BYTES).contains(&name.len())
            && !name.starts_with(['.', '@'])
            && !name.contains(|c: char| c == '/' || c.is_control());
        if is_usable {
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
