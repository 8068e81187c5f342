//! Compares each page with that of a clean build from the ledger, and fails if one differs.

use std::collections::VecDeque;

use anyhow::{Result, bail, ensure};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::operation::{Operation, WaitsFor};
use crate::{
    engine::Engine,
    error::Error,
    knowledge::{Knowledge, KnowledgeBuilder, View},
    model::{Clock, DocPath},
    pages::{count, render, root_names},
};

#[derive(Serialize, Deserialize)]
pub(crate) struct Verify {}

impl Operation for Verify {
    /// How many pages were compared.
    type Reply = usize;

    const WAITS_FOR: WaitsFor = WaitsFor::Knowledge;

    fn perform(self, Engine { store, pages, digests, sentence_pass, .. }: &Engine) -> Result<usize> {
        let current = sentence_pass.complete_knowledge();
        let documents: Vec<DocPath> = current.catalog.documents().map(|(path, _)| path.clone()).collect();
        let clean = digests.build(&current.catalog, KnowledgeBuilder::default(), &documents)?;

        let text = |knowledge: &Knowledge, path: &str| render(&View::new(knowledge, store.clock), path);
        let differs = |path: &&String| {
            let cached = pages.cached(path).map(|page| page.text.to_string());
            cached.or_else(|| text(&current.knowledge, path)) != text(&clean, path)
        };
        let paths = all_paths(&clean, store.clock);
        let wrong: Vec<&String> = paths.par_iter().filter(differs).collect();
        let Some(example) = wrong.first() else {
            return Ok(paths.iter().filter(|path| !path.ends_with('/')).count());
        };
        ensure!(
            pages.knowledge().generation == current.generation,
            Error::failed("the store changed while it was checked", "run it again when nothing is being written")
        );
        let verb = if wrong.len() == 1 { "differs" } else { "differ" };
        bail!(Error::failed(
            format!("{} {verb} from a clean build, such as {example}", count(wrong.len(), "page")),
            "`skc rebuild`; and please report it, since it is a bug"
        ))
    }
}

/// The path of every page and every folder. That of a folder ends with `/`.
fn all_paths(knowledge: &Knowledge, clock: Clock) -> Vec<String> {
    let mut unvisited: VecDeque<String> = root_names().map(str::to_owned).collect();
    let mut paths = Vec::new();
    while let Some(path) = unvisited.pop_front() {
        if path.ends_with('/') {
            let listing = render(&View::new(knowledge, clock), &path).unwrap_or_default();
            unvisited.extend(listing.lines().map(|name| format!("{path}{name}")));
        }
        paths.push(path);
    }
    paths
}
