//! Where each part of a store lies.

use std::{
    fs::{self, DirBuilder, Permissions},
    io::{self, Write},
    os::unix::fs::{DirBuilderExt, PermissionsExt},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};

use crate::error::Error;

/// The name of each entry that skc makes at the top of a store starts with one of these.
const STORE_PREFIXES: [&str; 17] = [
    "mounts.json",
    "projects.json",
    "purged.json",
    "copies.json",
    "config.toml",
    "questions.json",
    "tokens.json",
    "inbox",
    "hooks",
    "web",
    "scratch",
    "dot",
    "trash",
    "derived",
    "daemon.",
    "ledger.db",
    "lost+found",
];

/// Only the owner may list, enter or change a folder with this mode.
const PRIVATE_FOLDER_MODE: u32 = 0o700;

#[derive(Clone, Debug)]
pub struct Layout {
    root: PathBuf,
}

impl Layout {
    /// Creates the store if need be, closed to other users.
    pub fn create(root: &Path) -> Result<Self> {
        create_private_folder(root)?;
        let layout = Self { root: root.canonicalize()? };
        if !layout.ledger().exists() {
            layout.claim()?;
        }
        for folder in
            [layout.inbox(), layout.hooks(), layout.scratch(), layout.dot_names(), layout.trash(), layout.derived()]
        {
            create_private_folder(&folder)?;
        }
        Ok(layout)
    }

    /// Takes the folder for a new store. It refuses one with other files, so that a mistyped `--store` does no harm.
    fn claim(&self) -> Result<()> {
        for entry in fs::read_dir(&self.root)? {
            let name = entry?.file_name().to_string_lossy().into_owned();
            ensure!(
                name.starts_with('.') || STORE_PREFIXES.iter().any(|prefix| name.starts_with(prefix)),
                Error::invalid(
                    format!("{} is not a store, and holds other files such as {name:?}", self.root.display()),
                    "give `--store` a new or empty folder; to search a folder of notes, use `skc add`",
                )
            );
        }
        fs::set_permissions(&self.root, Permissions::from_mode(PRIVATE_FOLDER_MODE))
            .context("closing the store to other users")
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn config(&self) -> PathBuf {
        self.root.join("config.toml")
    }

    pub fn inbox(&self) -> PathBuf {
        self.root.join("inbox")
    }

    pub fn scratch(&self) -> PathBuf {
        self.root.join("scratch")
    }

    /// What `skc hook` captured, masked.
    pub fn hooks(&self) -> PathBuf {
        self.root.join("hooks")
    }

    /// A folder for each followed page, with its masked text.
    pub fn web(&self) -> PathBuf {
        self.root.join("web")
    }

    /// What editors keep at the root of the mount.
    pub fn dot_names(&self) -> PathBuf {
        self.root.join("dot")
    }

    pub fn trash(&self) -> PathBuf {
        self.root.join("trash")
    }

    pub fn questions(&self) -> PathBuf {
        self.root.join("questions.json")
    }

    /// Which folders each project's name stands for.
    pub fn projects(&self) -> PathBuf {
        self.root.join("projects.json")
    }

    /// The hashes of what is purged, for `skc hook`. The ledger has them too.
    pub fn purged(&self) -> PathBuf {
        self.root.join("purged.json")
    }

    /// Which files the daemon is working on, so that the next one knows what this one crashed on.
    pub fn work_slots(&self) -> PathBuf {
        self.root.join("daemon.working")
    }

    /// How often the daemon has crashed on each file.
    pub fn crash_counts(&self) -> PathBuf {
        self.root.join("daemon.crashes")
    }

    pub fn tokens(&self) -> PathBuf {
        self.root.join("tokens.json")
    }

    pub fn scoped_mounts(&self) -> PathBuf {
        self.root.join("mounts.json")
    }

    pub fn ledger(&self) -> PathBuf {
        self.root.join("ledger.db")
    }

    pub fn derived(&self) -> PathBuf {
        self.root.join("derived")
    }

    /// The two halves of the index, which are rebuilt together.
    pub fn compiled(&self) -> PathBuf {
        self.derived().join("compiled")
    }

    pub fn saved_catalog(&self) -> PathBuf {
        self.derived().join("catalog")
    }

    pub fn saved_knowledge(&self) -> PathBuf {
        self.derived().join("knowledge")
    }

    /// A folder for each scoped view, with what is compiled for it.
    pub fn scoped_views(&self) -> PathBuf {
        self.derived().join("scopes")
    }

    /// Where release 0.1 kept the digests. They quote documents, so they must not outlive a purge.
    pub fn former_digests(&self) -> [PathBuf; 3] {
        ["digests.db", "digests.db-wal", "digests.db-shm"].map(|name| self.derived().join(name))
    }

    pub fn page_times(&self) -> PathBuf {
        self.derived().join("pages.db")
    }

    pub fn build_cache(&self) -> PathBuf {
        self.derived().join("cache")
    }

    /// What the reader and the name finder made of each sentence. It holds no text.
    pub fn sentence_cache(&self) -> PathBuf {
        self.derived().join("sentences")
    }

    /// What hooks have told each conversation.
    pub fn recalled(&self) -> PathBuf {
        self.derived().join("recalled")
    }

    pub fn copies(&self) -> PathBuf {
        self.root.join("copies.json")
    }

    /// A bare repository for each remote.
    pub fn remotes(&self) -> PathBuf {
        self.derived().join("remotes")
    }

    /// This file exists while a purge is unfinished.
    pub fn unfinished_purge(&self) -> PathBuf {
        self.root.join("daemon.purging")
    }

    pub fn daemon_lock(&self) -> PathBuf {
        self.root.join("daemon.lock")
    }

    pub fn daemon_log(&self) -> PathBuf {
        self.root.join("daemon.log")
    }
}

/// Makes the folders above `path`, which starts at `store`. The inbox may be written to by an agent that is not trusted
/// with the rest of the disk, so none may be a link.
pub(crate) fn create_parents(store: &Path, path: &Path) -> io::Result<()> {
    if let Some(link) = path.ancestors().skip(1).find(|folder| store.join(folder).is_symlink()) {
        return Err(io::Error::other(format!("{} is a symbolic link: make it a plain folder", link.display())));
    }
    fs::create_dir_all(store.join(path.parent().unwrap_or(path)))
}

/// Replaces a file atomically, so that neither a reader nor a crash finds it half written. A link stays a link, and the
/// file keeps its mode.
pub(crate) fn replace_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let path = path.canonicalize().unwrap_or(path.to_owned());
    let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
    file.write_all(bytes)?;
    if let Ok(old) = fs::metadata(&path) {
        file.as_file().set_permissions(old.permissions())?;
    }
    file.as_file().sync_all()?;
    file.persist(path)?;
    Ok(())
}

fn create_private_folder(folder: &Path) -> Result<(), Error> {
    DirBuilder::new().recursive(true).mode(PRIVATE_FOLDER_MODE).create(folder).map_err(|error| {
        Error::invalid(format!("can't create {}: {error}", folder.display()), "choose another store with `--store`")
    })
}
