//! What the place of a file tells of it: who wrote it, and when.

use std::{
    collections::HashMap,
    fs::{self, File},
    io::Read,
    path::{Path, PathBuf},
    sync::Arc,
};

use jiff::Timestamp;
use parking_lot::Mutex;

use super::git::{self, Answer, Lookup, Repositories};
use crate::{
    formats::chats::{ProjectOf, Workplace},
    model::{Authorship, Clock, DocPath, Identity, Source},
    store::{Catalog, LedgerReader, Projects, Provenance},
};

/// What reading a file needs beside the file. It is made for one batch of files, and looks at each folder once.
pub(crate) struct ReadContext<'a> {
    pub catalog: &'a Catalog,
    pub ledger: &'a LedgerReader,
    repositories: &'a Arc<Repositories>,
    projects: &'a Arc<Projects>,
    user: Identity,
    folders: Mutex<HashMap<PathBuf, Option<Folder>>>,
}

#[derive(Clone)]
pub(super) struct Folder {
    pub repository: Option<Arc<Answer>>,
    is_agents: bool,
    /// It is in a tree with a licence and a build file, as a repository is that was downloaded without its history.
    is_published: bool,
}

impl<'a> ReadContext<'a> {
    pub(crate) fn new(
        catalog: &'a Catalog,
        ledger: &'a LedgerReader,
        repositories: &'a Arc<Repositories>,
        projects: &'a Arc<Projects>,
    ) -> Self {
        let user = catalog.identity().cloned().unwrap_or_default();
        Self { catalog, ledger, repositories, projects, user, folders: Mutex::default() }
    }

    /// The folder that a file is in. `None` while git has yet to answer about it.
    pub(super) fn folder_of(&self, source: &Source, path: &DocPath) -> Option<Folder> {
        let folder = source.on_disk(&path.parent()?);
        if let Some(known) = self.folders.lock().get(&folder) {
            return known.clone();
        }
        let is_agents = is_agents_folder(source, &folder);
        let found = match self.repositories.look_up(source, &folder, &self.user) {
            Lookup::NoRepository => {
                Some(Folder { repository: None, is_agents, is_published: is_published(source, &folder) })
            }
            Lookup::Answered(answer) => Some(Folder { repository: Some(answer), is_agents, is_published: false }),
            Lookup::Pending => None,
        };
        self.folders.lock().insert(folder, found.clone());
        found
    }

    /// Names the projects that a log's turns were typed in.
    pub(super) fn project_of(&self) -> ProjectOf {
        let projects = self.projects.clone();
        Box::new(move |workplace| {
            let folder = match workplace {
                Workplace::Known(folder) => folder,
                Workplace::Path { folder, remote } => {
                    let mut project = git::project_at(folder)?;
                    remote.into_iter().for_each(|remote| project.add_remote(remote));
                    project
                }
            };
            Some(projects.claim(&folder))
        })
    }
}

impl Folder {
    /// `saved` is the file's mtime.
    pub(super) fn provenance(&self, file: &Path, saved: Timestamp) -> Provenance {
        let repository = self.repository.as_ref();
        Provenance {
            modified: repository.and_then(|git| git.date(file, saved)).unwrap_or_else(|| Clock::local_date(saved)),
            authorship: match repository {
                _ if self.is_agents => Authorship::Agent,
                Some(git) => git.authorship(file),
                None if self.is_published => Authorship::Others,
                None => Authorship::Own,
            },
            is_in_repository: repository.is_some(),
        }
    }
}

fn is_published(source: &Source, folder: &Path) -> bool {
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
    let has_any = |above: &Path, names: &[&str]| names.iter().any(|name| above.join(name).is_file());
    let mut within = folder.ancestors().take_while(|above| above.starts_with(&source.root));
    within.any(|above| has_any(above, &LICENCES) && has_any(above, &BUILD_FILES))
}

/// Whether `folder` is one that Claude Code keeps beside its logs, wherever those were copied to: its `memory`, or the
/// folder that is named after a session.
fn is_agents_folder(source: &Source, folder: &Path) -> bool {
    let is_session_log = |file: &Path| {
        let mut start = Vec::new();
        file.extension().is_some_and(|extension| extension == "jsonl")
            && file.is_file()
            && File::open(file).and_then(|file| file.take(64 << 10).read_to_end(&mut start)).is_ok()
            && memchr::memmem::find(&start, b"\"sessionId\"").is_some()
    };
    let has_log =
        |above: &Path| fs::read_dir(above).into_iter().flatten().flatten().any(|entry| is_session_log(&entry.path()));
    let mut within = folder.ancestors().take_while(|above| above.starts_with(&source.root));
    within.any(|above| {
        (above.ends_with("memory") && above.parent().is_some_and(has_log))
            || is_session_log(&above.with_added_extension("jsonl"))
    })
}
