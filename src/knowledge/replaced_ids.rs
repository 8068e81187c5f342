//! Finds the note that has taken the place of a fact or an item by naming its id.

use std::{cmp::Ordering, sync::Arc};

use serde::{Deserialize, Serialize};

use super::{origin::Origin, succession::Later};
use crate::{
    extract::{Digest, Mark, Quote},
    model::{DocPath, FactId, ShortId, Voice},
    paged::PagedMap,
};

/// The notes with `replaces:` in their front matter, by the head of each id that they name.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct ReplacedIds(PagedMap<(u32, DocPath), (ShortId, Later)>);

impl ReplacedIds {
    pub(super) fn add(&mut self, origin: &Arc<Origin>, digest: &Digest) {
        let Some(replaces) = &digest.replaces else { return };
        for id in &replaces.ids {
            let note = Later { origin: origin.clone(), quote: replaces.quote.clone(), is_sure: true };
            self.0.insert((id.head(), origin.path.clone()), (id.clone(), note));
        }
    }

    pub(super) fn remove(&mut self, path: &DocPath, digest: &Digest) {
        for id in digest.replaces.iter().flat_map(|replaces| &replaces.ids) {
            self.0.remove(&(id.head(), path.clone()));
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The first note that names `id`, and after which the user has made none of its `statements`.
    pub(super) fn ending<'a>(
        &self,
        id: FactId,
        statements: impl Iterator<Item = (&'a DocPath, &'a Quote)> + Clone,
    ) -> Option<&Later> {
        let holds = |note: &&Later| !statements.clone().any(|(path, quote)| is_restated(path, quote, note));
        self.notes_naming(id).filter(holds).min_by_key(|note| note.quote.when())
    }

    /// Whether the note at `path` names `id`. What a note replaces can't end that note, whatever its wording.
    pub(super) fn is_named_in(&self, id: FactId, path: &DocPath) -> bool {
        self.notes_naming(id).any(|note| note.origin.path == *path)
    }

    /// Whether `later` is one of `marks` that the note at `path` replaces.
    pub(super) fn is_replaced_mark<'a>(
        &self,
        later: &Later,
        mut marks: impl Iterator<Item = (&'a DocPath, &'a Arc<Mark>)>,
        path: &DocPath,
    ) -> bool {
        let is_it = |place: &DocPath, mark: &Mark| mark.quote.lines == later.quote.lines && *place == later.origin.path;
        !self.is_empty() && marks.any(|(place, mark)| is_it(place, mark) && self.is_named_in(mark.id, path))
    }

    fn notes_naming(&self, id: FactId) -> impl Iterator<Item = &Later> {
        // Making a key allocates, and most stores have no such note.
        let from = (!self.is_empty()).then(|| self.0.range((id.head(), DocPath::least())..));
        let with_head = from.into_iter().flatten().take_while(move |((head, _), _)| *head == id.head());
        with_head.filter(move |(_, (named, _))| named.matches(id)).map(|(_, (_, note))| note)
    }
}

/// Whether the user has made a statement in `note` itself or after it. Within a day, the times in the names of files tell.
fn is_restated(path: &DocPath, quote: &Quote, note: &Later) -> bool {
    let by_time_in_name = || Some(path.stated_time()?.cmp(&note.origin.path.stated_time()?));
    let order = quote.when().order(note.quote.when()).or_else(by_time_in_name);
    quote.voice == Voice::User && (*path == note.origin.path || order == Some(Ordering::Greater))
}
