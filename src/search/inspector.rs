//! Looks closely at single passages: what their statements say of a query, and how each would be shown.
//!
//! None of this needs the query's vector, so the likely hits are inspected while the query is embedded.

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::{Compiled, Index, compiled::Stated, excerpt, lexical::Lexical, scored::Scored};
use crate::{
    extract::Matter,
    model::{HitLayout, Passage, Period},
};

/// More guesses are seldom right, and would take a core from other queries.
const GUESSES_FOR_EACH_HIT: usize = 2;

pub(super) struct Inspector<'a> {
    index: &'a Index,
    compiled: Option<Compiled<'a>>,
    period: Option<Period>,
    pub lexical: Lexical,
    /// These two hold what was worked out ahead, by slot.
    stated: FxHashMap<usize, Stated>,
    shown: FxHashMap<usize, Shown<'a>>,
}

/// A passage with all that a page needs of it, apart from its measures.
pub(super) struct Shown<'a> {
    pub passage: Passage,
    pub statements: Vec<&'a Matter>,
    pub layout: HitLayout,
}

impl<'a> Inspector<'a> {
    pub(super) fn new(
        index: &'a Index,
        compiled: Option<Compiled<'a>>,
        period: Option<Period>,
        lexical: Lexical,
    ) -> Self {
        Self { index, compiled, period, lexical, stated: FxHashMap::default(), shown: FxHashMap::default() }
    }

    /// Inspects `candidates` for as long as `has_time` is true. `limit` is the number of hits that the query wants.
    pub(super) fn work_ahead(&mut self, candidates: &[usize], limit: usize, has_time: impl Fn() -> bool) -> Result<()> {
        for &slot in candidates.iter().take_while(|_| has_time()) {
            let stated = self.stated(slot);
            self.stated.insert(slot, stated);
        }
        let Lexical { bm25, matched_weight, .. } = &self.lexical;
        let mut likely: Vec<Scored> =
            self.stated.keys().map(|&slot| Scored { score: bm25[slot] + matched_weight[slot], slot }).collect();
        likely.sort_unstable_by(|a, b| b.score.total_cmp(&a.score));
        for Scored { slot, .. } in likely.into_iter().take(GUESSES_FOR_EACH_HIT * limit).take_while(|_| has_time()) {
            let shown = self.shown(slot)?;
            self.shown.insert(slot, shown);
        }
        Ok(())
    }

    pub(super) fn stated(&self, slot: usize) -> Stated {
        let work_out = || Some(self.compiled?.stated(self.index, &self.lexical, self.period, slot));
        self.stated.get(&slot).copied().or_else(work_out).unwrap_or_default()
    }

    pub(super) fn shown(&mut self, slot: usize) -> Result<Shown<'a>> {
        if let Some(shown) = self.shown.remove(&slot) {
            return Ok(shown);
        }
        let path = &self.index.entry_at(slot).path;
        let passage = self.index.keywords.passage(slot)?;
        let matters = self.compiled.into_iter().flat_map(|compiled| compiled.knowledge.matters_in(path, passage.lines));
        let statements: Vec<&Matter> =
            matters.map(|(_, matter)| &**matter).filter(|matter| !matter.is_doubtful).collect();
        let layout = excerpt::layout(self.index, &self.lexical, slot, &passage, &statements)?;
        Ok(Shown { passage, statements, layout })
    }
}
