//! Where the writable folders of the tree are kept. A scoped writer is shown only its own part of each.

use std::{
    io,
    path::{Path, PathBuf},
};

use crate::{engine::Engine, model::SCOPED_FOLDER, store::create_parents};

#[derive(Clone, Copy)]
pub(crate) enum Writable {
    Inbox,
    Scratch,
    /// What editors keep at the root of the mount.
    DotNames,
}

impl Writable {
    /// The folder in the store. A scoped writer's may not exist yet.
    pub(crate) fn folder(self, engine: &Engine) -> PathBuf {
        let layout = &engine.store.layout;
        let (whole, dot) = match self {
            Self::Inbox => (layout.inbox(), ""),
            Self::Scratch => (layout.scratch(), ""),
            Self::DotNames => (layout.dot_names(), "."),
        };
        match &engine.scope {
            Some(scope) => whole.join(format!("{dot}{SCOPED_FOLDER}")).join(scope.part.folder()),
            None => whole,
        }
    }

    /// The folder in the store, which is made if need be.
    pub(crate) fn made(self, engine: &Engine) -> io::Result<PathBuf> {
        let folder = self.folder(engine);
        if let Some(scope) = &engine.scope {
            if !matches!(self, Self::DotNames) && !scope.may_write() {
                return Err(io::Error::from_raw_os_error(libc::EACCES));
            }
            let store = engine.store.layout.root();
            create_parents(store, &folder.strip_prefix(store).unwrap_or(Path::new("")).join("file"))?;
        }
        Ok(folder)
    }
}
