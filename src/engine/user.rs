//! Who the user is: the names that they gave to `skc me`, or else those in git's configuration.

use parking_lot::Mutex;

use crate::{model::Identity, store::Catalog};

pub(crate) struct CurrentUser {
    ask_git: fn() -> Identity,
    /// git is asked when its answer is first needed.
    gits_answer: Mutex<Option<Identity>>,
}

impl CurrentUser {
    pub(super) fn new(ask_git: fn() -> Identity) -> Self {
        Self { ask_git, gits_answer: Mutex::default() }
    }

    pub(crate) fn identity(&self, catalog: &Catalog) -> Identity {
        match catalog.identity() {
            Some(stated) => stated.clone(),
            None => self.gits_answer.lock().get_or_insert_with(self.ask_git).clone(),
        }
    }

    /// Drops git's last answer, and tells whether the user is someone else as a result.
    pub(crate) fn ask_git_again(&self, catalog: &Catalog) -> bool {
        let Some(before) = self.gits_answer.lock().take() else { return false };
        catalog.identity().is_none() && before != self.identity(catalog)
    }
}
