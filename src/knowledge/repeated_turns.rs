//! Tells a turn that is in two documents from one that was said twice.

use rustc_hash::FxHashMap;

use crate::{
    extract::Quote,
    model::{DocPath, FactId, TurnKey},
};

/// The statements that have been seen, by what they state and the words of their turn.
#[derive(Default)]
pub(super) struct SeenTurns(FxHashMap<(FactId, u32), Vec<(TurnKey, DocPath)>>);

impl SeenTurns {
    /// A turn that is said more often than this is compared with its latest occurrences alone.
    const MOST_COMPARED: usize = 64;

    /// Whether another document has shown this statement of `id` in the same turn already. If none has, the
    /// statement is recorded.
    pub(crate) fn is_copy(&mut self, id: FactId, quote: &Quote, path: &DocPath) -> bool {
        let Some(turn) = quote.turn else { return false };
        let seen = self.0.entry((id, turn.words)).or_default();
        let is_copy = seen
            .iter()
            .rev()
            .take(Self::MOST_COMPARED)
            .any(|(seen_turn, seen_path)| seen_turn.is_same(turn) && seen_path != path);
        if !is_copy {
            seen.push((turn, path.clone()));
        }
        is_copy
    }
}
