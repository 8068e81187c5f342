//! Tells a turn that is in two documents from one that was said twice.

use rustc_hash::FxHashMap;

use crate::{
    extract::Quote,
    model::{DocPath, FactId, TurnKey},
};

/// The statements that have been seen, by what they state and the words of their turn.
#[derive(Default)]
pub(super) struct Copies(FxHashMap<(FactId, u32), Vec<(TurnKey, DocPath)>>);

impl Copies {
    /// A turn that is said more often than this is compared with its latest sayings alone.
    const MOST_COMPARED: usize = 64;

    /// Whether another document has shown this statement of `id` in the same turn already.
    pub(crate) fn is_copy(&mut self, id: FactId, quote: &Quote, path: &DocPath) -> bool {
        let Some(turn) = quote.turn else { return false };
        let seen = self.0.entry((id, turn.words)).or_default();
        let is_copy =
            seen.iter().rev().take(Self::MOST_COMPARED).any(|(own, other)| own.is_same(turn) && other != path);
        if !is_copy {
            seen.push((turn, path.clone()));
        }
        is_copy
    }
}
