//! Keeps the models in step with `config.toml`, and says how they are doing.

use std::{collections::BTreeMap, sync::Arc};

use super::{Engine, Shared, embedding};
use crate::{
    infer::{Models, Role},
    model::Advice,
    pages::count,
    search::Index,
    store::{Config, log},
};

/// So many passages, from all over, tell what language the text is in.
const SAMPLE: usize = 60;

impl Shared {
    pub(super) fn models(&self) -> Arc<Models> {
        self.models.lock().clone()
    }

    /// Takes up a change of `config.toml`. One that can't be read leaves things as they are, and every command reports it.
    pub(super) fn reconfigure(self: &Arc<Self>) {
        let Ok(config) = Config::load(&self.layout) else { return };
        self.trash
            .set_limit(config.limits.trash_mib)
            .unwrap_or_else(|error| log(format!("trimming the trash: {error}")));
        let config = config.models();
        let old = self.models();
        if old.config == config {
            return;
        }
        *self.models.lock() = Arc::new(Models { config: config.clone(), ..Models::clone(&old) });
        if (&old.config.embedder, old.config.chosen(Role::Embedder))
            != (&config.embedder, config.chosen(Role::Embedder))
        {
            embedding::load(self, false);
        }
        if old.config.llm != config.llm {
            *self.asserting.tally.lock() = Default::default();
            self.asserting.chores.add(self.snapshot().catalog.documents().map(|(path, _)| path.clone()), false);
            self.asserting.chores.retry();
        }
        self.pace.name_with(self.name_finder());
    }

    pub(super) fn unload_idle_models(&self) {
        if self.naming.finder.rest() | self.reranker.rest() {
            crate::platform::release_memory();
        }
    }

    pub(super) fn is_busy(&self) -> bool {
        let snapshot = self.snapshot();
        snapshot.backlog + self.pace.pending() > 0
            || (snapshot.meaning().is_some() && snapshot.index.vectors_missing() > 0)
    }

    /// Why a model that was asked for is not working.
    pub(super) fn model_notes(&self) -> Vec<String> {
        let models = self.models();
        let advice = |error: anyhow::Error| {
            let Advice { error, hint } = (&error).into();
            format!("{error}; {hint}")
        };
        let absent = |role| models.identity(models.config.chosen(role)?).err().map(advice);
        let failures = [
            ("The name finder", absent(Role::Ner).or_else(|| self.naming.chores.failure())),
            ("The reranker", absent(Role::Rerank)),
            ("The LLM", self.llm().and_then(|llm| llm.err().map(advice).or_else(|| self.asserting.chores.failure()))),
        ];
        failures
            .into_iter()
            .filter_map(|(model, why)| Some(format!("{model} is not working, and nothing waits for it: {}.", why?)))
            .collect()
    }
}

impl Engine {
    /// Takes up the configuration, and tries again whatever model is off. With `download`, fetches an absent embedder.
    pub fn recheck_models(&self, download: bool) {
        self.shared.reconfigure();
        self.shared.pace.name_with(self.shared.name_finder());
        embedding::load(&self.shared, download);
        self.shared.naming.chores.retry();
        self.shared.asserting.chores.retry();
    }

    pub(super) fn describe_models(&self) -> Vec<String> {
        let (shared, models) = (&self.shared, self.shared.models());
        let local = [(Role::Ner, shared.naming.finder.is_loaded()), (Role::Rerank, shared.reranker.is_loaded())];
        let local = local.into_iter().filter_map(|(role, is_loaded)| {
            Some(format!("{} ({})", models.config.chosen(role)?, if is_loaded { "loaded" } else { "not loaded" }))
        });
        let llm = models.config.llm.as_ref().map(|llm| {
            let tally = shared.asserting.tally.lock();
            let mut unusable = BTreeMap::<&str, usize>::new();
            tally.unusable.values().for_each(|why| *unusable.entry(why).or_default() += 1);
            let unusable: String =
                unusable.into_iter().map(|(why, times)| format!(", for {} {why}", count(times, "passage"))).collect();
            format!(
                "{} (since the start: {} read, {} accepted, {} refused{unusable})",
                llm.model,
                count(tally.passages, "passage"),
                count(tally.accepted, "item"),
                tally.refused
            )
        });
        local.chain(llm).collect()
    }

    /// Advice to use `multilingual`, if much of the text is not English. It is looked at again when the store has grown.
    pub(super) fn language_note(&self, index: &Index) -> Option<String> {
        let config = &self.shared.models().config;
        if config.chosen(Role::Embedder).is_some_and(|name| name != "e5") || config.embedder.path.is_some() {
            return None;
        }
        let (mut known, size) = (self.other_languages.lock(), index.passage_count());
        if known.0.abs_diff(size) * 8 > known.0 {
            let entries =
                index.entries().flat_map(|entry| (0..entry.passage_count()).map(move |ordinal| (entry, ordinal)));
            let sample = entries
                .step_by(size.div_ceil(SAMPLE).max(1))
                .filter_map(|(entry, ordinal)| index.passage(entry, ordinal).ok());
            let guesses = sample
                .filter_map(|passage| whatlang::detect(&passage.text[..passage.text.floor_char_boundary(300)]))
                .filter(whatlang::Info::is_reliable);
            let others: Vec<bool> = guesses.map(|guess| guess.lang() != whatlang::Lang::Eng).collect();
            *known = (
                size,
                4 * others.iter().filter(|is_other| **is_other).count() > others.len().max(size.min(SAMPLE) / 2),
            );
        }
        known.1.then(|| {
            "Much of the text is not in English. `skc models add multilingual` searches it by meaning too.".into()
        })
    }
}
