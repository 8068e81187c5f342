//! Sources, and what is known of each file in them.

use std::path::PathBuf;

use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use super::{Authorship, ContentKind, DocPath, EventId, Hash, SourceName, packed_date};

/// A folder, or one file, followed in place.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Source {
    pub name: SourceName,
    /// The folder that its documents' paths are relative to.
    pub root: PathBuf,
    /// If the source is a single file in `root`, this is its name.
    pub only: Option<String>,
    /// The filesystem that `root` was on when it was added.
    pub device: u64,
    /// Whether it was written by others, and is kept for reference.
    #[serde(default)]
    pub is_reference: bool,
    /// Whether the user wrote its documents and tracked files, whoever seems to have.
    #[serde(default)]
    pub is_own: bool,
    /// If `root` holds the text of a web page, this is its address.
    pub url: Option<String>,
    /// The name of the git repository that it is in.
    pub repository: Option<String>,
    /// The project of its documents, unless they state their own.
    pub project: Option<String>,
}

/// What the user has said of who wrote a source.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Trust {
    /// The user has said nothing, so each file is judged by its kind and its authors.
    #[default]
    Unstated,
    /// The user wrote it.
    Own,
    /// Others wrote it.
    Reference,
}

impl Source {
    pub fn new(name: SourceName, root: PathBuf) -> Self {
        Self {
            name,
            root,
            only: None,
            device: 0,
            is_reference: false,
            is_own: false,
            url: None,
            repository: None,
            project: None,
        }
    }

    pub fn trust(&self) -> Trust {
        if self.is_reference {
            Trust::Reference
        } else if self.is_own {
            Trust::Own
        } else {
            Trust::Unstated
        }
    }

    pub fn with_trust(self, trust: Trust) -> Self {
        Self { is_reference: trust == Trust::Reference, is_own: trust == Trust::Own, ..self }
    }

    /// Returns the folder or file that the user named.
    pub fn location(&self) -> PathBuf {
        self.only.as_ref().map_or_else(|| self.root.clone(), |file| self.root.join(file))
    }

    /// Returns what the user gave to `skc add`: the address of a page, or the path of a folder or a file.
    pub fn address(&self) -> String {
        self.url.clone().unwrap_or_else(|| self.location().display().to_string())
    }

    pub fn on_disk(&self, path: &DocPath) -> PathBuf {
        match path.relative() {
            "" => self.root.clone(),
            relative => self.root.join(relative),
        }
    }

    /// Tells where a person goes to edit the document.
    pub fn origin(&self, path: &DocPath) -> String {
        let path = &path.file();
        if let Some(url) = &self.url {
            url.clone()
        } else if self.name.is_built_in() {
            path.to_string()
        } else if self.only.is_some() {
            self.location().display().to_string()
        } else {
            self.on_disk(path).display().to_string()
        }
    }
}

/// What was last recorded about one file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileRecord {
    /// This is `None` if the file must be read again to know whether it changed.
    pub stamp: Option<Stamp>,
    pub state: FileState,
    /// For a log, this tells its reader where to carry on.
    pub resume_point: Option<Box<str>>,
    /// Whether the user has forgotten the file. If so, it has no version to show.
    pub is_forgotten: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum FileState {
    Compiled {
        version: Version,
        warning: Option<String>,
    },
    /// The file holds several documents, which are its members, and is not a document itself.
    Unpacked {
        warning: Option<String>,
    },
    Skipped {
        reason: String,
    },
}

impl FileRecord {
    pub fn new(stamp: Option<Stamp>, state: FileState) -> Self {
        Self { stamp, state, resume_point: None, is_forgotten: false }
    }

    /// Returns the version to show. A forgotten file has none.
    pub fn version(&self) -> Option<&Version> {
        if self.is_forgotten { None } else { self.recorded() }
    }

    /// Returns the version, even if the file is forgotten.
    pub fn recorded(&self) -> Option<&Version> {
        match &self.state {
            FileState::Compiled { version, .. } => Some(version),
            _ => None,
        }
    }
}

/// One recorded text of a document.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Version {
    pub event: EventId,
    /// The event that last changed the text, which is earlier than `event` if only the date has moved since.
    pub changed: EventId,
    pub kind: ContentKind,
    pub hash: Hash,
    /// The day the file was last modified. It is the document's date if the document states none.
    #[serde(with = "packed_date")]
    pub modified: Date,
    pub authorship: Authorship,
}

impl Version {
    /// Whether a file with this text and date brings nothing new.
    pub fn is_of(&self, hash: Hash, modified: Date) -> bool {
        self.hash == hash && self.modified == modified
    }
}

/// A digest of a file's size, times and inode. While it stays the same, the file is not read again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Stamp(pub Hash);
