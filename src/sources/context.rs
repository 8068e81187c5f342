//! Holds what is needed to read a file, apart from the file itself.

use std::{collections::HashMap, path::PathBuf, sync::Arc};

use parking_lot::Mutex;

use super::{
    converters::Converters,
    folder::{Folder, is_agents_folder},
    git::{self, Lookup, Repositories},
};
use crate::{
    formats::chats::{ProjectOf, Workplace},
    model::{DocPath, Identity, ProjectFolder, Source},
    store::{Catalog, LedgerReader, Projects},
};

/// A context is made for one batch of files, and looks at each of their folders once.
pub(crate) struct ReadContext<'a> {
    pub catalog: &'a Catalog,
    pub ledger: &'a LedgerReader,
    pub(super) converters: &'a Converters,
    repositories: &'a Arc<Repositories>,
    projects: &'a Arc<Projects>,
    user: Identity,
    /// The results of [`Self::folder_of`] so far, by the folder's path on disk.
    folders: Mutex<HashMap<PathBuf, Option<Folder>>>,
}

impl<'a> ReadContext<'a> {
    pub(crate) fn new(
        catalog: &'a Catalog,
        ledger: &'a LedgerReader,
        converters: &'a Converters,
        repositories: &'a Arc<Repositories>,
        projects: &'a Arc<Projects>,
    ) -> Self {
        let user = catalog.identity().cloned().unwrap_or_default();
        Self { catalog, ledger, converters, repositories, projects, user, folders: Mutex::default() }
    }

    /// Returns the folder that a file is in, or `None` while git has yet to answer about it.
    pub(super) fn folder_of(&self, source: &Source, path: &DocPath) -> Option<Folder> {
        let on_disk = source.on_disk(&path.parent()?);
        if let Some(known) = self.folders.lock().get(&on_disk) {
            return known.clone();
        }
        let is_agents = is_agents_folder(source, &on_disk);
        let folder = match self.repositories.look_up(source, &on_disk, &self.user) {
            Lookup::NoRepository => Some(Folder::outside_repository(source, &on_disk, is_agents)),
            Lookup::Answered(answer) => Some(Folder::in_repository(answer, is_agents)),
            Lookup::Pending => None,
        };
        self.folders.lock().insert(on_disk, folder.clone());
        folder
    }

    /// Returns a function that names the project which a log's turns were typed in.
    pub(super) fn project_of(&self) -> ProjectOf {
        let projects = self.projects.clone();
        Box::new(move |workplace| {
            let folder = project_folder(workplace)?;
            Some(projects.claim(&folder))
        })
    }
}

fn project_folder(workplace: Workplace) -> Option<ProjectFolder> {
    match workplace {
        Workplace::Known(folder) => Some(folder),
        Workplace::Path { folder, remote } => {
            let mut project = git::project_at(folder)?;
            if let Some(remote) = remote {
                project.add_remote(remote);
            }
            Some(project)
        }
    }
}
