//! Writes a new note into the inbox, in the folder of its author, and tells what was compiled from it.
//!
//! All that the request says goes into the note's text, so deleting or reverting the note undoes all of it.

mod note;
mod reply;
mod statement;

use std::{io, path::Path, time::Duration};

use anyhow::{Context as _, Result, bail, ensure};
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};

use self::statement::Statement;
pub(crate) use self::{
    note::NoteKind,
    reply::{Compiled, Remembered},
};
use super::{
    common::checks,
    operation::{Operation, WaitsFor},
};
use crate::{
    engine::Engine,
    error::{Error, ErrorKind},
    formats::inert,
    model::{CurrentProject, DocPath, Hash, NameKey, ScopeKey, ShortId},
    store::create_parents,
};

pub(crate) const LONGEST_NOTE: usize = 1 << 20;
/// How long after the start of an import the reply still waits for the note to be compiled.
const PATIENCE: Duration = Duration::from_secs(4);

#[derive(Serialize, Deserialize)]
pub(crate) struct Remember {
    pub text: String,
    pub author: String,
    pub kind: Option<NoteKind>,
    /// The id of a fact or an item, or the start of one.
    pub replaces: Option<String>,
    pub project: Option<String>,
    /// Without `project`, the note is given none.
    pub all_projects: bool,
    /// The project of the caller's working folder. It is the default, and it tells which of several namesakes is meant.
    pub here: Option<CurrentProject>,
}

impl Operation for Remember {
    type Reply = Remembered;

    /// Only some requests need knowledge before they write, and those wait by themselves.
    const WAITS_FOR: WaitsFor = WaitsFor::Nothing;

    fn perform(
        self,
        engine @ Engine { store, snapshots, pages, ingest, compiler, scope, .. }: &Engine,
    ) -> Result<Remembered> {
        check_text(&self.text)?;
        checks::is_not_purged(&self.text, &snapshots.latest().catalog)?;
        if self.replaces.is_some() {
            wait_for_knowledge(engine);
        }
        let before = pages.knowledge();
        let replaced = self.replaces.as_deref().map(|id| Statement::find(&before.knowledge, id)).transpose()?;
        let replaced_id = replaced.map(|old| ShortId::of(old.id()));

        let project = match (&self.project, &self.here, replaced) {
            _ if let Some(scope) = scope => {
                self.project_within(&scope.part.key, replaced.and_then(|old| old.project(&before.knowledge)), engine)?
            }
            (Some(name), Some(here), _) if here.folder.is_named(name) => Some(store.projects.claim(&here.folder)),
            (Some(name), ..) => Some(name.clone()),
            _ if self.all_projects || note::states_project(&self.text) => None,
            // The new statement holds wherever the old one did.
            (None, _, Some(old)) => old.project(&before.knowledge).map(str::to_owned),
            (None, here, None) => here.as_ref().and_then(|here| default_project(engine, here)),
        };
        let text = match (self.kind, replaced.and_then(Statement::lasting_kind)) {
            (Some(kind), _) => note::labelled(&self.text, kind),
            (None, Some(kind)) if !note::has_label(&self.text) => note::labelled(&self.text, kind),
            (None, _) => self.text,
        };
        let note = note::with_fields(&text, project.as_deref(), replaced_id.as_ref());

        let now = TimeZone::system().to_datetime(store.clock.now());
        let name = format!("{} {}.md", now.strftime(DocPath::TIME_IN_NAME), Hash::of(&note).short());
        let path = match scope {
            Some(scope) => scope.inbox().join(&name),
            None => DocPath::new(DocPath::REMEMBERED).join(&inert::file_stem(&self.author)).join(&name),
        };
        let on_disk = store.layout.inbox().join(path.relative());
        create_parents(store.layout.root(), Path::new(path.as_str()))
            .and_then(|()| write_new(&on_disk, &note))
            .context("writing the note")?;
        ingest.note_write(&on_disk);

        engine.barrier();
        compiler.wait_for_published(PATIENCE);
        let written = snapshots.latest().as_written(&path);
        Ok(Remembered {
            path: written,
            ..Remembered::of(&pages.knowledge().knowledge, path, project, replaced_id.as_ref())
        })
    }
}

impl Remember {
    /// The project of a scoped writer's note, which must be one of the scope's if that names any.
    fn project_within(&self, scope: &ScopeKey, of_replaced: Option<&str>, engine: &Engine) -> Result<Option<String>> {
        let own: Vec<_> = scope.projects().collect();
        if let Some(name) = self.project.as_ref().filter(|name| !own.is_empty() && !scope.has_project(name)) {
            let hint = format!("leave the project out, or give one of: {}", own.join(", "));
            bail!(Error::new(ErrorKind::Forbidden, format!("the project {name} is outside this scope"), hint));
        }
        let here = self
            .here
            .as_ref()
            .filter(|here| here.is_repository)
            .map(|here| engine.store.projects.name_of(&here.folder));
        let may_default = !self.all_projects && !note::states_project(&self.text);
        let defaults = [of_replaced.map(str::to_owned), here].into_iter().flatten().filter(|_| may_default);
        Ok(self.project.clone().into_iter().chain(defaults).find(|name| own.is_empty() || scope.has_project(name)))
    }
}

fn wait_for_knowledge(Engine { ingest, compiler, .. }: &Engine) {
    ingest.catch_up_with_watcher();
    compiler.wait_for_writes();
}

/// A repository is a project from its first note on. Any other folder, such as `~/Downloads`, must be known as one.
fn default_project(engine @ Engine { store, snapshots, pages, .. }: &Engine, here: &CurrentProject) -> Option<String> {
    let name = store.projects.name_of(&here.folder);
    checks::is_not_purged(&name, &snapshots.latest().catalog).ok()?;
    if here.is_repository {
        return Some(store.projects.claim(&here.folder));
    }
    wait_for_knowledge(engine);
    Some(pages.knowledge().knowledge.project(NameKey::of(&name))?.name.to_owned())
}

fn check_text(text: &str) -> Result<()> {
    ensure!(!text.trim().is_empty(), Error::invalid("there is nothing to remember", "give some text"));
    ensure!(
        text.len() <= LONGEST_NOTE,
        Error::invalid(
            format!("the text is longer than {} MiB", LONGEST_NOTE >> 20),
            "write a file into inbox/ instead"
        )
    );
    ensure!(!text.contains('\0'), Error::invalid("the text holds a NUL", "give plain text"));
    Ok(())
}

/// The file appears whole or not at all.
fn write_new(path: &Path, note: &str) -> io::Result<()> {
    use std::io::Write;
    let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    writeln!(file, "{}", note.trim_end())?;
    match file.persist_noclobber(path) {
        // The name has the time and a hash of the text, so a file of that name comes from an earlier try.
        Err(failure) if failure.error.kind() != io::ErrorKind::AlreadyExists => Err(failure.error),
        _ => Ok(()),
    }
}
