//! Lists what a compiled page was built from.

use std::{collections::BTreeSet, path::PathBuf};

use anyhow::{Result, bail};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{
    below_root,
    operation::{Operation, WaitsFor},
};
use crate::{
    engine::{Engine, KnowledgeSnapshot},
    error::Error,
    knowledge::{Input, Knowledge, Origin},
    model::{NameKey, UserDecision},
};

#[derive(Serialize, Deserialize)]
pub(crate) struct Why {
    pub path: PathBuf,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct PageInputs {
    pub path: String,
    pub changed: Timestamp,
    pub built: Timestamp,
    /// By their paths in the mount.
    pub documents: BTreeSet<String>,
    pub decisions: Vec<UserDecision>,
    /// The inputs that stand for no particular document, such as today's date.
    pub general: Vec<Input>,
    /// The pages whose names it links to.
    pub linked: BTreeSet<String>,
}

impl Operation for Why {
    type Reply = PageInputs;

    const WAITS_FOR: WaitsFor = WaitsFor::Knowledge;

    fn perform(self, Engine { pages, .. }: &Engine) -> Result<PageInputs> {
        let path = below_root(&self.path)?.to_string_lossy().into_owned();
        let Some(page) = pages.page(&path)? else {
            bail!(Error::invalid(
                format!("{path} is not a compiled page"),
                "give one such as wiki/index.md; `skc status PATH` explains a source",
            ));
        };
        let KnowledgeSnapshot { knowledge, catalog, .. } = &*pages.knowledge();
        let is_about_the_page = |decision: &&UserDecision| {
            let is_input = |name: &str| {
                knowledge
                    .entity(NameKey::of(name))
                    .is_some_and(|entity| page.inputs.contains(&Input::Entity(entity.key)))
            };
            is_input(decision.subject())
                || matches!(decision, UserDecision::Split { new_name, .. } if is_input(new_name))
        };
        let mut inputs = PageInputs {
            path,
            changed: page.modified.try_into()?,
            built: page.built.try_into()?,
            documents: BTreeSet::new(),
            decisions: catalog.decisions.iter().filter(is_about_the_page).cloned().collect(),
            general: Vec::new(),
            linked: BTreeSet::new(),
        };
        for &input in &page.inputs {
            if let Input::Name(name) = input {
                inputs.linked.extend(knowledge.shown_entity(name).map(|entity| format!("wiki/{}.md", entity.stem)));
            } else if let Some(origins) = documents_behind(input, knowledge) {
                inputs.documents.extend(origins.into_iter().map(|origin| origin.mount_path.clone()));
            } else {
                inputs.general.push(input);
            }
        }
        Ok(inputs)
    }
}

/// `None` for an input that stands for no particular document.
fn documents_behind(input: Input, knowledge: &Knowledge) -> Option<Vec<&Origin>> {
    Some(match input {
        Input::Entity(key) => knowledge.uses(key).into_iter().map(|(origin, _)| &**origin).collect(),
        Input::Day(date) => knowledge.day(date).map(|(origin, _)| origin).collect(),
        Input::Answers => knowledge
            .documents()
            .filter(|(_, digest)| !digest.answers.is_empty())
            .map(|(origin, _)| &**origin)
            .collect(),
        Input::Marks => knowledge.items().iter().map(|item| &*item.origin).collect(),
        _ => return None,
    })
}
