//! Says how much work is pending. This is the part of the status that is cheap enough to poll.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{
    common::notes,
    operation::{Operation, WaitsFor},
};
use crate::{
    engine::{ActiveModels, Engine},
    error::Error,
    inference::Role,
    model::Progress,
};

#[derive(Serialize, Deserialize)]
pub(crate) struct GetProgress {
    /// Somebody is waiting for the vectors and the reader, so those are not to give way to other programs.
    pub awaits_models: bool,
}

impl Operation for GetProgress {
    type Reply = Progress;

    const WAITS_FOR: WaitsFor = WaitsFor::Files;

    fn perform(self, engine: &Engine) -> Result<Progress> {
        let progress = now(engine);
        if self.awaits_models && progress.keywords_pending == 0 {
            for threads in [engine.embeddings.threads(), engine.sentence_pass.threads()].concat() {
                threads.note_awaited();
            }
        }
        Ok(progress)
    }
}

/// The progress at this moment, with no waiting.
///
/// Work moves from one stage to another while they are counted. Each stage is therefore counted before the one that it hands
/// work to, and again afterwards if work can come back to it, so that none is missed.
pub(crate) fn now(
    Engine { snapshots, ingest, compiler, embeddings, sentence_pass, llm_pass, models, scope, .. }: &Engine,
) -> Progress {
    let asking_git = ingest.repositories.pending().len();
    let unscanned = ingest.pending() + asking_git;
    let embedder_starting = embeddings.is_loading();
    let snapshot = snapshots.latest();
    let unscanned = unscanned.max(ingest.repositories.pending().len());
    let compiling = compiler.pending();
    let models_pending = sentence_pass.pending() + llm_pass.pending();
    let compiling = compiling.max(compiler.pending());
    // These queues are shared, and their lengths would tell a scope of other documents.
    let most_told = if scope.is_some() { 1 } else { usize::MAX };
    let (unscanned, models_pending) = (unscanned.min(most_told), models_pending.min(most_told));

    let mut all_notes = notes::on_completeness(&snapshot);
    for (name, why) in &snapshot.unwatched {
        all_notes.push(format!(
            "{name} can't be watched ({why}), so it is scanned every ten seconds. Raise fs.inotify.max_user_watches."
        ));
    }
    if snapshot.background_images > 0 {
        let left = snapshot.background_images;
        all_notes.push(format!(
            "Images are being read in the background, with {left} left. `skc wait --images` waits for them."
        ));
    }
    if models.current().is_reader_enabled() && models.current().reader_identity().is_none() {
        all_notes.push("Prose is waiting to be read, since ONNX Runtime is not installed. Run `skc setup`.".into());
    }
    if scope.is_none() {
        all_notes.extend(notes::on_purges(&snapshot));
        all_notes.extend(failing_models(models, sentence_pass.failure(), llm_pass.failure()));
    }
    Progress {
        passages: snapshot.index.passage_count(),
        pending: unscanned + snapshot.backlog.max(compiling) + usize::from(snapshot.is_purging),
        keywords_pending: unscanned + snapshot.backlog,
        vectors_pending: snapshot.vectors_pending(),
        models_pending,
        images_pending: snapshot.background_images,
        embedder: snapshot.semantic_model().map(|model| model.embedder.name.clone()),
        embedder_starting,
        failure: snapshot.failure.clone(),
        notes: all_notes,
    }
}

/// A note for each optional model that the user has asked for, and that is not working.
fn failing_models(
    active: &ActiveModels,
    sentence_pass_failure: Option<String>,
    llm_pass_failure: Option<String>,
) -> Vec<String> {
    let models = active.current();
    let why_absent = |role| {
        let error = models.identity(models.config.chosen(role)?).err()?;
        Some(Error::from(&error).with_hint())
    };
    let llm_failure = match active.llm() {
        None => None,
        Some(Ok(_)) => llm_pass_failure,
        Some(Err(error)) => Some(Error::from(&error).with_hint()),
    };
    let failures = [
        ("The name finder", why_absent(Role::Ner)),
        (
            if models.config.chosen(Role::Ner).is_some() { "The name finder or the reader" } else { "The reader" },
            sentence_pass_failure,
        ),
        ("The reranker", why_absent(Role::Rerank)),
        ("The LLM", llm_failure),
    ];
    let note = |(model, why): (&str, Option<String>)| {
        Some(format!("{model} is not working, and nothing waits for it: {}.", why?))
    };
    failures.into_iter().filter_map(note).collect()
}
