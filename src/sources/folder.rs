//! Works out, from the folder that a file is in, who wrote the file and when.

use std::{
    fs::{self, File},
    io::Read,
    path::Path,
    sync::Arc,
};

use jiff::Timestamp;
use memchr::memmem;

use super::git::Answer;
use crate::{
    model::{Authorship, Clock, Source},
    store::Provenance,
};

const LICENCES: [&str; 6] = ["LICENSE", "LICENSE.md", "LICENSE.txt", "LICENSE-MIT", "LICENCE", "COPYING"];
const BUILD_FILES: [&str; 10] = [
    "package.json",
    "Cargo.toml",
    "pyproject.toml",
    "setup.py",
    "go.mod",
    "pom.xml",
    "build.gradle",
    "Gemfile",
    "CMakeLists.txt",
    "Makefile",
];
/// The log of a session names the session within this many bytes of its start.
const SESSION_ID_WITHIN_BYTES: u64 = 64 << 10;

#[derive(Clone)]
pub(super) struct Folder {
    /// What git says of the repository that the folder is in, if it is in one.
    repository: Option<Arc<Answer>>,
    is_agents: bool,
    /// It is in a tree with a licence and a build file, like a repository that was downloaded without its history.
    is_published: bool,
}

impl Folder {
    pub(super) fn in_repository(answer: Arc<Answer>, is_agents: bool) -> Self {
        Self { repository: Some(answer), is_agents, is_published: false }
    }

    pub(super) fn outside_repository(source: &Source, folder: &Path, is_agents: bool) -> Self {
        Self { repository: None, is_agents, is_published: is_published(source, folder) }
    }

    pub(super) fn provenance(&self, file: &Path, mtime: Timestamp) -> Provenance {
        let repository = self.repository.as_ref();
        let committed = repository.and_then(|answer| answer.date(file, mtime));
        Provenance {
            modified: committed.unwrap_or_else(|| Clock::local_date(mtime)),
            authorship: self.authorship(file),
            is_in_repository: repository.is_some(),
        }
    }

    fn authorship(&self, file: &Path) -> Authorship {
        if self.is_agents {
            return Authorship::Agent;
        }
        match &self.repository {
            Some(answer) => answer.authorship(file),
            None if self.is_published => Authorship::Others,
            None => Authorship::Own,
        }
    }

    /// Returns the repository's commits as JSON Lines, or why git could not list them.
    pub(super) fn commits(&self) -> Result<&str, &str> {
        match &self.repository {
            Some(answer) => answer.commits(),
            None => Ok(""),
        }
    }
}

fn is_published(source: &Source, folder: &Path) -> bool {
    let has_any = |above: &Path, names: &[&str]| names.iter().any(|name| above.join(name).is_file());
    ancestors_within(source, folder).any(|above| has_any(above, &LICENCES) && has_any(above, &BUILD_FILES))
}

/// Whether `folder` is within one that an agent keeps beside its logs, wherever those were copied to. Claude Code has
/// `memory` and a folder that is named after a session, and Gemini CLI has `tool-outputs`.
pub(super) fn is_agents_folder(source: &Source, folder: &Path) -> bool {
    ancestors_within(source, folder).any(|above| {
        let is_memory = above.ends_with("memory") && above.parent().is_some_and(has_session_log);
        is_memory || above.ends_with("tool-outputs") || is_session_log(&above.with_added_extension("jsonl"))
    })
}

/// Yields `folder` and each folder above it, as far as the root of `source`.
fn ancestors_within<'a>(source: &Source, folder: &'a Path) -> impl Iterator<Item = &'a Path> {
    folder.ancestors().take_while(|above| above.starts_with(&source.root))
}

fn has_session_log(folder: &Path) -> bool {
    let Ok(entries) = fs::read_dir(folder) else { return false };
    entries.flatten().any(|entry| is_session_log(&entry.path()))
}

fn is_session_log(path: &Path) -> bool {
    if path.extension().is_none_or(|extension| extension != "jsonl") || !path.is_file() {
        return false;
    }
    let mut start = Vec::new();
    let outcome = File::open(path).and_then(|file| file.take(SESSION_ID_WITHIN_BYTES).read_to_end(&mut start));
    outcome.is_ok() && memmem::find(&start, b"\"sessionId\"").is_some()
}
