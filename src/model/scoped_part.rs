//! The part of the inbox that one scoped writer has: `inbox/scoped/<key of the scope>/<writer>/`. The conversations
//! that its hooks capture are in the same place under `hooks/`.
//!
//! The path alone says which scope a note was written in, and which projects it may belong to. A writer can't choose its
//! path, so nothing that a note says can take it out of its scope.

use std::borrow::Cow;

use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};

use super::NameKey;

/// The folder that holds the parts, in `inbox/`, `hooks/` and `scratch/`.
pub(crate) const SCOPED_FOLDER: &str = "scoped";
const BEFORE_PROJECT: &str = ",project=";
const ESCAPED: &AsciiSet = &CONTROLS.add(b'%').add(b',').add(b'/');

/// Names a scope's folder. It is a label, and then each project of the scope, as in `acme,project=harbor`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ScopeKey<'a>(Cow<'a, str>);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ScopedPart<'a> {
    pub key: ScopeKey<'a>,
    pub writer: Cow<'a, str>,
}

impl ScopeKey<'_> {
    pub(crate) fn new(label: &str, projects: &[String]) -> Self {
        let escaped = |name: &str| utf8_percent_encode(name, ESCAPED).to_string();
        let names: Vec<String> = [label].into_iter().chain(projects.iter().map(String::as_str)).map(escaped).collect();
        Self(names.join(BEFORE_PROJECT).into())
    }

    pub(crate) fn as_str(&self) -> &str {
        &self.0
    }

    fn label(&self) -> &str {
        self.0.split(BEFORE_PROJECT).next().unwrap_or_default()
    }

    pub(crate) fn projects(&self) -> impl Iterator<Item = Cow<'_, str>> {
        self.0.split(BEFORE_PROJECT).skip(1).map(|name| percent_decode_str(name).decode_utf8_lossy())
    }

    pub(crate) fn names_projects(&self) -> bool {
        self.projects().next().is_some()
    }

    pub(crate) fn has_project(&self, name: &str) -> bool {
        self.projects().any(|own| NameKey::of(&own) == NameKey::of(name))
    }

    /// Whether `other` is this scope, as it is now or as it was before it gained a project.
    pub(crate) fn covers(&self, other: &ScopeKey) -> bool {
        self.label() == other.label() && other.projects().all(|project| self.has_project(&project))
    }

    /// Keeps those of a note's projects that the scope has. If none is left, the note belongs to the scope's first.
    pub(crate) fn confine(&self, projects: &mut Vec<String>) {
        projects.retain(|project| self.has_project(project));
        if projects.is_empty() {
            projects.extend(self.projects().next().map(Cow::into_owned));
        }
    }
}

impl<'a> ScopedPart<'a> {
    /// The part that holds what is at `path`, which starts with the name of a source.
    pub(super) fn holding(path: &'a str) -> Option<Self> {
        let in_source = path.strip_prefix("inbox/").or_else(|| path.strip_prefix("hooks/"))?;
        let below = in_source.strip_prefix(SCOPED_FOLDER)?.strip_prefix('/')?;
        let (key, below) = below.split_once('/')?;
        let (writer, _) = below.split_once('/')?;
        Some(Self { key: ScopeKey(key.into()), writer: writer.into() })
    }

    /// Its path below the folder that holds the parts.
    pub(crate) fn folder(&self) -> String {
        format!("{}/{}", self.key.as_str(), self.writer)
    }
}
