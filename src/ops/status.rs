//! Says what state the store is in: its counts, its sources, its models and its problems.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::PathBuf,
};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{
    operation::{Operation, WaitsFor},
    progress, queued_links,
};
use crate::{
    engine::{ActiveModels, Caches, Engine, Ingest, LlmPass, Snapshot},
    inference::{ModelConfig, Role},
    model::{DocPath, FileRecord, FileState, Problem, Severity, Source, SourceStatus, Status},
    pages::count,
    search::Index,
    store::LAST_TEXT_KEPT,
};

/// So many passages, taken from all over, tell what language the text is in.
const LANGUAGE_SAMPLE: usize = 60;
const BYTES_TO_DETECT: usize = 300;

#[derive(Serialize, Deserialize)]
pub(crate) struct GetStatus {}

impl Operation for GetStatus {
    type Reply = Status;

    const WAITS_FOR: WaitsFor = WaitsFor::Files;

    fn perform(self, engine: &Engine) -> Result<Status> {
        Ok(now(engine))
    }
}

/// The status at this moment, with no waiting.
pub(crate) fn now(
    engine @ Engine { store, pages, ingest, compiler, models, llm_pass, caches, scope, .. }: &Engine,
) -> Status {
    let mut status = Status {
        pid: std::process::id(),
        store: store.layout.root().to_owned(),
        progress: progress::now(engine),
        models: describe_models(models, scope.is_none().then_some(llm_pass)),
        ..Status::default()
    };
    let snapshot = engine.snapshot();
    if needs_multilingual_model(&snapshot.index, &models.current().config, caches) {
        let note = "Much of the text is not in English. `skc models add multilingual` searches it by meaning too.";
        status.progress.notes.push(note.into());
    }

    for source in snapshot.listed_sources() {
        let source = source_status(source, &snapshot, &mut status.problems);
        status.documents += source.documents;
        status.skipped += source.skipped;
        status.sources.push(source);
    }
    status.files = status.documents + status.skipped;
    for device in snapshot.catalog.devices() {
        status.devices.insert(device.to_string(), snapshot.catalog.counts(&device).records);
    }
    let knowledge = &pages.knowledge().knowledge;
    status.entities = knowledge.entity_count();
    status.facts = knowledge.fact_count();
    status.conflicts = knowledge.conflict_count();

    status.problems.extend(problems_of_folders(&snapshot, ingest));
    for (origin, reason) in compiler.failures() {
        status.problems.push(Problem { state: Severity::Warning, origin, reason });
    }
    status.problems.sort();
    status
}

fn problem(state: Severity, path: &DocPath, reason: String, snapshot: &Snapshot) -> Problem {
    Problem { state, origin: snapshot.origin(path), reason }
}

/// Counts the files of a source, and adds their problems to `problems`.
fn source_status(source: &Source, snapshot: &Snapshot, problems: &mut Vec<Problem>) -> SourceStatus {
    let root = source.name.root();
    let counts = snapshot.catalog.counts(&root);
    let mut status = SourceStatus {
        name: source.name.clone(),
        path: source.url.as_ref().map_or_else(|| source.location(), PathBuf::from),
        url: source.url.clone(),
        foreign: source.is_reference,
        own: source.is_own,
        shared: snapshot.catalog.visibility.sharing.get(&source.name).copied(),
        stale: snapshot.backlog_by_source.get(&source.name).copied().unwrap_or_default(),
        offline: snapshot.offline.get(&root).cloned(),
        documents: counts.compiled,
        skipped: counts.skipped,
    };
    let mut paths: BTreeSet<&DocPath> = snapshot.catalog.with_problems(&root).collect();
    paths.extend(snapshot.index.notable_entries(&root).map(|entry| &entry.path));
    for (path, record) in paths.into_iter().filter_map(|path| Some((path, snapshot.catalog.file(path)?))) {
        if let FileState::Skipped { reason } = &record.state {
            problems.push(problem(Severity::Skipped, path, reason.clone(), snapshot));
        } else if !record.is_forgotten {
            status.stale += usize::from(warnings(snapshot, record).any(|warning| warning.ends_with(LAST_TEXT_KEPT)));
            problems.extend(
                warnings(snapshot, record).map(|warning| problem(Severity::Warning, path, warning.clone(), snapshot)),
            );
        }
    }
    status
}

/// The warnings from reading a file, and then those from parsing it.
pub(super) fn warnings<'a>(snapshot: &'a Snapshot, record: &'a FileRecord) -> impl Iterator<Item = &'a String> {
    let (from_reading, entry) = match &record.state {
        FileState::Compiled { version, warning } => (warning.as_ref(), snapshot.index.entry(version.event)),
        FileState::Unpacked { warning } => (warning.as_ref(), None),
        FileState::Skipped { .. } => (None, None),
    };
    from_reading.into_iter().chain(entry.into_iter().flat_map(|entry| &entry.warnings))
}

/// The folders that are offline, the repositories that git fails on, and the links that wait for approval.
fn problems_of_folders(snapshot: &Snapshot, ingest: &Ingest) -> Vec<Problem> {
    let mut problems = Vec::new();
    for (path, why) in &snapshot.offline {
        problems.push(problem(
            Severity::Offline,
            path,
            format!("offline, and what was known of it is kept: {why}"),
            snapshot,
        ));
    }
    for (folder, why) in ingest.repositories.failures() {
        // A source that is a single file does not hold its own folder.
        let as_root = || snapshot.sources().find(|source| source.root == folder).map(|source| source.name.root());
        // git's message may name any file of the repository, so a scope is not given it.
        let why = if snapshot.own_part.is_some() { "git fails here".into() } else { why };
        let is_shown = |path: &DocPath| snapshot.own_part.is_none() || snapshot.catalog.within(path).next().is_some();
        if let Some(path) = snapshot.locate(&folder).or_else(as_root).filter(is_shown) {
            let reason = format!("{why}; until it says who wrote them, its files are not taken for yours");
            problems.push(problem(Severity::Warning, &path, reason, snapshot));
        }
    }
    for link in queued_links::find(snapshot) {
        let reason = format!("the link {} is queued, and is not fetched until `skc crawl approve`", link.url);
        problems.push(problem(Severity::Warning, &link.file, reason, snapshot));
    }
    problems
}

/// A line for each optional model in use, which says what it is doing. A scope is not told what the LLM has read.
fn describe_models(active: &ActiveModels, llm_pass: Option<&LlmPass>) -> Vec<String> {
    let config = &active.current().config;
    let mut lines = Vec::new();
    for (role, is_loaded) in [(Role::Ner, active.name_finder.is_loaded()), (Role::Rerank, active.reranker.is_loaded())]
    {
        if let Some(name) = config.chosen(role) {
            lines.push(format!("{name} ({})", if is_loaded { "loaded" } else { "not loaded" }));
        }
    }
    if let Some(llm) = &config.llm {
        let Some(tally) = llm_pass.map(LlmPass::tally) else { return [lines, vec![llm.model.clone()]].concat() };
        let mut reasons = BTreeMap::<&str, usize>::new();
        for why in tally.unusable.values() {
            *reasons.entry(why).or_default() += 1;
        }
        let unusable: String =
            reasons.iter().map(|(why, times)| format!(", for {} {why}", count(*times, "passage"))).collect();
        let read = count(tally.passages, "passage");
        let accepted = count(tally.accepted, "item");
        lines.push(format!(
            "{} (since the start: {read} read, {accepted} accepted, {} refused{unusable})",
            llm.model, tally.refused
        ));
    }
    lines
}

/// Whether the embedder knows only English, and much of the text is in other languages.
fn needs_multilingual_model(index: &Index, config: &ModelConfig, caches: &Caches) -> bool {
    let is_english_only =
        config.embedder.path.is_none() && config.chosen(Role::Embedder).is_none_or(|name| name == "e5");
    if !is_english_only {
        return false;
    }
    let (sampled_at, is_needed) = &mut *caches.language.lock();
    // The sample is taken again when the number of passages has changed by an eighth.
    if sampled_at.abs_diff(index.passage_count()) * 8 > *sampled_at {
        *sampled_at = index.passage_count();
        *is_needed = is_a_quarter_not_english(index);
    }
    *is_needed
}

fn is_a_quarter_not_english(index: &Index) -> bool {
    let size = index.passage_count();
    let languages: Vec<whatlang::Lang> = index
        .sample(LANGUAGE_SAMPLE)
        .filter_map(|passage| whatlang::detect(&passage.text[..passage.text.floor_char_boundary(BYTES_TO_DETECT)]))
        .filter(whatlang::Info::is_reliable)
        .map(|guess| guess.lang())
        .collect();
    let others = languages.iter().filter(|language| **language != whatlang::Lang::Eng).count();
    // A few reliable guesses among much code or data are too little to go by.
    let out_of = languages.len().max(size.min(LANGUAGE_SAMPLE) / 2);
    4 * others > out_of
}
