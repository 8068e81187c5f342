//! Gives `gaps.md`. It is not in the table of pages, because it needs the search index as well as the knowledge.

use std::{sync::Arc, time::SystemTime};

use anyhow::Result;
use jiff::civil::Date;

use super::operation::{Operation, WaitsFor};
use crate::{
    engine::{Engine, Snapshot},
    knowledge::View,
    model::Match,
    search::{self, Query},
};

pub(crate) struct Gaps;

impl Operation for Gaps {
    /// The text of the page, and when it last changed.
    type Reply = (Arc<str>, SystemTime);

    const WAITS_FOR: WaitsFor = WaitsFor::Nothing;

    fn perform(
        self,
        Engine { store, snapshots, pages, compiler, caches, questions, .. }: &Engine,
    ) -> Result<Self::Reply> {
        compiler.wait_for_writes();
        let snapshot = snapshots.latest();
        let knowledge = pages.knowledge();
        let questions = questions.all();
        let inputs = (&questions, snapshot.generation, knowledge.generation, store.clock.today());
        let text = caches.gaps.get_or_compute(&inputs, || {
            let view = View::new(&knowledge.knowledge, store.clock);
            Ok(crate::pages::gaps::page(&view, &still_open(&questions, &snapshot)?).into())
        })?;
        let modified = pages.modified("gaps.md", &text, SystemTime::now());
        Ok((text, modified))
    }
}

/// The questions that still find no good match, and have nothing in them that was forgotten since they were asked.
fn still_open(questions: &[(String, Date)], snapshot: &Snapshot) -> Result<Vec<(String, Date)>> {
    let model = snapshot.semantic_model().map(Arc::as_ref);
    let forgotten = snapshot.catalog.visibility.filter_for(true);
    let mut open = Vec::new();
    for (text, day) in questions.iter().filter(|(text, _)| !forgotten.is_in(text)) {
        let ranking = search::search(&snapshot.index, &Query::parse(text, *day), model, false)?;
        if ranking.quality != Match::Good {
            open.push((text.clone(), *day));
        }
    }
    Ok(open)
}
