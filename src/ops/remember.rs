//! Writes a new note into the inbox, in the folder of its author.

use std::{io, path::Path};

use anyhow::{Context as _, Result, ensure};
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{
    common::checks,
    operation::{Operation, WaitsFor},
};
use crate::{
    engine::Engine,
    error::Error,
    formats::inert,
    model::{DocPath, Hash, ProjectFolder},
    store::create_parents,
};

pub(crate) const LONGEST_NOTE: usize = 1 << 20;

#[derive(Serialize, Deserialize)]
pub(crate) struct Remember {
    pub text: String,
    pub author: String,
    pub project: Option<String>,
    /// The project of the caller's working folder. It tells which of several namesakes `project` is.
    pub here: Option<ProjectFolder>,
}

impl Operation for Remember {
    /// The path of the new note.
    type Reply = DocPath;

    const WAITS_FOR: WaitsFor = WaitsFor::Nothing;

    fn perform(self, Engine { store, snapshots, ingest, .. }: &Engine) -> Result<DocPath> {
        check_text(&self.text)?;
        checks::is_not_purged(&self.text, &snapshots.latest().catalog)?;
        let note = match (self.project, self.here) {
            (Some(name), Some(here)) if here.is_named(&name) => with_project(&self.text, &store.projects.claim(&here)),
            (Some(name), _) => with_project(&self.text, &name),
            (None, _) => self.text,
        };

        let now = TimeZone::system().to_datetime(store.clock.now());
        let name = format!("{} {}.md", now.strftime(DocPath::TIME_IN_NAME), Hash::of(&note).short());
        let path = DocPath::new(DocPath::REMEMBERED).join(&inert::file_stem(&self.author)).join(&name);
        let on_disk = store.layout.inbox().join(path.relative());
        create_parents(store.layout.root(), Path::new(path.as_str()))
            .and_then(|()| write_new(&on_disk, &note))
            .context("writing the note")?;
        ingest.note_write(&on_disk);
        Ok(path)
    }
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

/// Adds the project to the note's front matter. It is written as JSON, which is YAML that can't break out of its field.
fn with_project(text: &str, project: &str) -> String {
    let field = format!("project: {}\n", Value::from(project));
    match text.strip_prefix("---\n") {
        Some(rest) => format!("---\n{field}{rest}"),
        None => format!("---\n{field}---\n{text}"),
    }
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
