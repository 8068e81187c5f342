//! What the user can ask of the store: follow, drop, rebuild, restore.

use std::{
    collections::HashSet,
    fs,
    os::unix::fs::MetadataExt,
    path::Path,
    sync::mpsc::{self, Sender},
};

use anyhow::{Context, Result, bail, ensure};

use super::{Engine, mailbox::Command};
use crate::platform::skc_mounts;
use crate::{
    model::{Advice, ProjectFolder, Source, SourceName, Trust},
    sources::{EXPORT_MARK, git},
    store::{Change, TrashEntry},
};

impl Engine {
    /// Follows `path`, which has no symbolic link in it. Asking again for what is followed changes only its `trust`,
    /// if that is stated.
    pub fn follow(&self, path: &Path, name: Option<SourceName>, trust: Trust) -> Result<SourceName> {
        let _one_at_a_time = self.managing.lock();
        let shown = path.display();
        let is_own = path.starts_with(self.layout().root()) || skc_mounts().iter().any(|mount| path.starts_with(mount));
        ensure!(
            !is_own && !path.ancestors().any(|folder| folder.join(EXPORT_MARK).exists()),
            Advice::new(
                format!("{shown} is skc's own, and skc does not read itself"),
                "inbox/ is compiled already; add a folder outside the mount and the store"
            )
        );
        let snapshot = self.snapshot();
        let overlapping = snapshot
            .catalog
            .sources
            .values()
            .find(|other| path.starts_with(other.location()) || other.location().starts_with(path));
        match overlapping {
            Some(same) if same.location() == path && name.as_ref().is_none_or(|name| *name == same.name) => {
                if trust != Trust::Unstated && trust != same.trust() {
                    self.ask(|reply| Command::Record(vec![Change::Follow(same.clone().with_trust(trust))], reply))?;
                }
                self.ask_git_again(|path| path.source() == same.name.as_str())?;
                self.shared.mailbox.mark(same.root.clone());
                return Ok(same.name.clone());
            }
            Some(other) => bail!(Advice::new(
                format!("{shown} overlaps the source {} ({})", other.name, other.location().display()),
                format!("a file can be in one source only; `skc remove {:?}` drops that one", other.name.as_str()),
            )),
            None => {}
        }
        let (mut source, project) = describe(path, name)?;
        self.check_free(&source.name)?;
        source.project = project.map(|folder| self.shared.projects.claim(&folder));
        let source = source.with_trust(trust);
        let name = source.name.clone();
        self.ask(|reply| Command::Record(vec![Change::Follow(source)], reply))?;
        Ok(name)
    }

    pub(super) fn check_free(&self, name: &SourceName) -> Result<()> {
        let taken = Advice::new(format!("there is a source named {name} already"), "choose another name with `--name`");
        ensure!(self.snapshot().source(name.as_str()).is_none(), taken);
        Ok(())
    }

    pub fn unfollow(&self, name: &SourceName) -> Result<()> {
        let _one_at_a_time = self.managing.lock();
        let snapshot = self.snapshot();
        let source = snapshot
            .source(name.as_str())
            .ok_or_else(|| Advice::new(format!("there is no source named {name}"), "`skc sources` lists them"))?;
        ensure!(
            !name.is_built_in(),
            Advice::new(
                format!("the {name} can't be removed"),
                format!("delete the files in {} instead", source.root.display())
            )
        );
        self.ask(|reply| Command::Record(vec![Change::Unfollow(name.clone())], reply))?;
        if source.url.is_some() {
            fs::remove_dir_all(&source.root)?;
        }
        Ok(())
    }

    /// Notices now, and not within the second, a source that has gone or come back.
    pub fn check_roots(&self) -> Result<()> {
        self.ask(Command::CheckRoots)
    }

    /// Builds the index again from the ledger.
    pub fn rebuild(&self) -> Result<()> {
        self.ask(Command::Rebuild)
    }

    /// Brings back a file of `inbox/` or `scratch/`: version `id`, or else the last one. For a folder, each file that is missing.
    pub fn restore(&self, path: &Path, id: Option<i64>, to: Option<&Path>) -> Result<Vec<TrashEntry>> {
        let (store, mut seen) = (self.layout().root(), HashSet::new());
        let mut entries = self.trash().entries()?;
        entries.retain(|entry| {
            let is_wanted = entry.path == path
                || (entry.path.starts_with(path) && (to.is_some() || !store.join(&entry.path).exists()));
            is_wanted && id.is_none_or(|id| id == entry.id) && seen.insert(entry.path.clone())
        });
        ensure!(
            !entries.is_empty(),
            Advice::new(
                format!(
                    "the trash has {} to restore at {}",
                    id.map_or("nothing".into(), |id| format!("no version {id}")),
                    path.display()
                ),
                "`skc restore` lists what it holds, by the path that each file had at the time"
            )
        );
        for entry in &mut entries {
            if let Some(to) = to {
                entry.path = to.iter().chain(entry.path.strip_prefix(path)?).collect();
            }
            self.trash().restore(entry).with_context(|| format!("restoring {}", entry.path.display()))?;
            self.touched(&store.join(&entry.path));
        }
        Ok(entries)
    }

    /// Deletes for good what the trash holds at or below `path`, and gives that.
    pub fn empty_trash(&self, path: &Path) -> Result<Vec<TrashEntry>> {
        let mut entries = self.trash().entries()?;
        entries.retain(|entry| entry.path.starts_with(path));
        entries.iter().try_for_each(|entry| self.trash().remove(entry.id))?;
        Ok(entries)
    }

    /// Returns once the pages show them.
    pub(super) fn record(&self, changes: Vec<Change>) -> Result<()> {
        self.ask(|reply| Command::Record(changes, reply))?;
        self.await_knowledge();
        self.barrier();
        Ok(())
    }

    pub(super) fn ask(&self, command: impl FnOnce(Sender<Result<()>>) -> Command) -> Result<()> {
        let (reply, answer) = mpsc::channel();
        self.shared.mailbox.send(command(reply));
        answer.recv().context("the daemon is stopping")??;
        self.barrier();
        Ok(())
    }
}

/// The source, and the folder of its project if it is in one.
fn describe(path: &Path, name: Option<SourceName>) -> Result<(Source, Option<ProjectFolder>)> {
    let unreadable = |why: String| {
        Advice::new(format!("{} can't be followed: {why}", path.display()), "give a folder or a file that you can read")
    };
    let metadata = fs::metadata(path).map_err(|error| unreadable(error.to_string()))?;
    let text = |name: Option<&std::ffi::OsStr>| name.unwrap_or_default().to_string_lossy().into_owned();
    let (root, only, natural_name) = if metadata.is_dir() {
        fs::read_dir(path).map_err(|error| unreadable(error.to_string()))?;
        (path, None, text(path.file_name()))
    } else {
        ensure!(metadata.is_file(), unreadable("it is not a regular file".into()));
        (path.parent().unwrap_or(path), Some(text(path.file_name())), text(path.file_stem()))
    };
    let name = name.map_or_else(|| natural_name.trim_start_matches(['.', '@']).to_owned().try_into(), Ok)?;
    let repository = git::repository_at(root);
    // A vault that is kept in git is about everything, and is no project.
    let is_vault = root
        .ancestors()
        .any(|folder| [".obsidian", "logseq/config.edn", ".foam"].iter().any(|mark| folder.join(mark).exists()));
    let project = repository.clone().filter(|_| !is_vault);
    let repository = repository.map(|folder| folder.name);
    Ok((Source { only, device: metadata.dev(), repository, ..Source::new(name, root.to_owned()) }, project))
}
