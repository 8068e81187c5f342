//! Takes a forget back. After a purge, the text returns only if the user's files still have it.

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use super::{
    UserPath,
    common::{earlier_forget::EarlierForget, recording},
    operation::{Operation, WaitsFor},
};
use crate::{engine::Engine, error::Error, model::ForgetId, store::Change};

#[derive(Serialize, Deserialize)]
pub(crate) struct UndoForget {
    /// The id or the label of the forget, or the fact or the path that it hides.
    pub target: UserPath,
}

impl Operation for UndoForget {
    type Reply = ForgetId;

    const WAITS_FOR: WaitsFor = WaitsFor::Files;

    fn perform(self, Engine { store, snapshots, ingest, compiler, .. }: &Engine) -> Result<ForgetId> {
        let _exclusive = ingest.exclusive();
        let name = self.target.in_tree.to_string_lossy();
        let snapshot = snapshots.latest();
        let document = self.target.document_to_forget(&snapshot);
        let Some(forget) = EarlierForget::find(&snapshot.catalog, &name, document.as_ref()) else {
            bail!(Error::invalid(format!("nothing is forgotten as {name}"), "`skc forget --list` shows what is"));
        };
        let history = store.ledger.history()?;
        let survey =
            history.survey(store.ledger.versions_under(&history, snapshot.catalog.visibility.filter_for(true))?);
        recording::record(ingest, compiler, vec![Change::Surveyed(survey), Change::Retract(forget.event)])?;
        ingest.rescan_everything();
        compiler.complete_knowledge();
        Ok(forget.id)
    }
}
