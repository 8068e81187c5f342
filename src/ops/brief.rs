//! Gives the brief of a project, or that of all memory if nothing is known of the project.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::operation::{Operation, WaitsFor};
use crate::{
    engine::Engine,
    knowledge::View,
    model::{NameKey, ProjectFolder},
    pages::projects,
};

#[derive(Serialize, Deserialize)]
pub(crate) struct Brief {
    pub project: Option<String>,
    /// The project of the caller's working folder. It is the default, and it tells which of several namesakes is meant.
    pub here: Option<ProjectFolder>,
    /// A project of which nothing is known gets only what holds for all, and not `MEMORY.md`, which tells of the others.
    #[serde(default)]
    pub keeps_to_project: bool,
}

impl Operation for Brief {
    /// The text of the page.
    type Reply = String;

    const WAITS_FOR: WaitsFor = WaitsFor::Knowledge;

    fn perform(self, Engine { store, pages, .. }: &Engine) -> Result<String> {
        let knowledge = &pages.knowledge().knowledge;
        let name = match (&self.here, self.project) {
            (Some(here), Some(name)) if here.is_named(&name) => Some(store.projects.name_of(here)),
            (Some(here), None) => Some(store.projects.name_of(here)),
            (_, name) => name,
        };
        let mut path = "MEMORY.md".to_owned();
        if let Some(name) = name {
            if let Some(known) = knowledge.project(NameKey::of(&name)) {
                path = projects::path_of(known);
            } else if self.keeps_to_project || self.here.is_some_and(|here| here.name != name) {
                // `MEMORY.md` has the rules of this project's namesake, which would be mistaken for its own.
                return Ok(projects::brief_of_unknown(&View::new(knowledge, store.clock), &name));
            }
        }
        Ok(pages.page(&path)?.map(|page| page.text.to_string()).unwrap_or_default())
    }
}
