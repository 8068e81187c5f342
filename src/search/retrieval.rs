//! Searches by words and by meaning, side by side.

use std::sync::{
    LazyLock,
    atomic::{AtomicBool, Ordering},
};

use anyhow::Result;
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::{
    Compiled, Index, Query, SemanticModel, candidates, inspector::Inspector, lexical::Lexical, semantic::Semantic,
};

/// The threads that search by words. They are not rayon's global ones, behind whose imports a query would wait. They outlive
/// a query, and so keep their caches of stems. If they can't be started, the caller's thread does both searches.
static WORD_THREADS: LazyLock<Option<ThreadPool>> =
    LazyLock::new(|| ThreadPoolBuilder::new().thread_name(|_| "words".into()).build().ok());

/// What the search by words and the search by meaning give together.
pub(super) struct Retrieved<'a> {
    /// The slots of the candidates, sorted and once each.
    pub slots: Vec<usize>,
    pub inspector: Inspector<'a>,
    pub semantic: Semantic<'a>,
}

/// With a model, the words are looked up on another thread while this one embeds. That thread is usually done first, and
/// inspects its candidates until this one is done too.
pub(super) fn retrieve<'a>(
    index: &'a Index,
    compiled: Option<Compiled<'a>>,
    query: &Query,
    model: Option<&SemanticModel>,
    allowed: &[bool],
) -> Result<Retrieved<'a>> {
    let is_meaning_done = AtomicBool::new(false);
    let search_by_words = || -> Result<_> {
        let lexical = Lexical::new(index, query, model)?;
        let mut slots = candidates::by_words(index, query, &lexical, allowed)?;
        if let Some(compiled) = compiled.filter(|_| !query.has_phrase()) {
            slots.extend(compiled.keyed_slots(index, query, allowed));
        }
        let mut inspector = Inspector::new(index, compiled, query.period, lexical);
        inspector.work_ahead(&slots, query.limit, || !is_meaning_done.load(Ordering::Relaxed))?;
        Ok((slots, inspector))
    };
    let search_by_meaning = || {
        let found = Semantic::new(index, query, model)
            .map(|semantic| (candidates::by_meaning(index, query, &semantic, allowed), semantic));
        is_meaning_done.store(true, Ordering::Relaxed);
        found
    };

    let mut by_words = None;
    let by_meaning = match model.and_then(|_| WORD_THREADS.as_ref()) {
        Some(threads) => threads.in_place_scope(|scope| {
            scope.spawn(|_| by_words = Some(search_by_words()));
            search_by_meaning()
        }),
        None => search_by_meaning(),
    };
    let (mut slots, inspector) = by_words.unwrap_or_else(search_by_words)?;
    let (slots_by_meaning, semantic) = by_meaning?;
    slots.extend(slots_by_meaning);
    slots.sort_unstable();
    slots.dedup();
    Ok(Retrieved { slots, inspector, semantic })
}
