//! Lists the events of the ledger, newest first.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{
    UserPath,
    operation::{Operation, WaitsFor},
};
use crate::{
    engine::{Engine, Snapshot},
    error::Error,
    formats::moments,
    model::{Clock, Event, EventId, Selection},
};

#[derive(Serialize, Deserialize)]
pub(crate) struct Log {
    pub filter: EventFilter,
    pub limit: usize,
}

/// Which events are meant, as the user put it. Every condition that is given must hold.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct EventFilter {
    pub ids: Vec<EventId>,
    pub path: Option<UserPath>,
    pub author: Option<String>,
    pub since: Option<String>,
    pub until: Option<String>,
}

impl Operation for Log {
    type Reply = Vec<Event>;

    const WAITS_FOR: WaitsFor = WaitsFor::Files;

    fn perform(self, Engine { store, snapshots, .. }: &Engine) -> Result<Vec<Event>> {
        let snapshot = snapshots.latest();
        store.ledger.events(&snapshot.catalog, &self.filter.resolve(&snapshot, store.clock)?, self.limit)
    }
}

impl EventFilter {
    pub(super) fn resolve(self, snapshot: &Snapshot, clock: Clock) -> Result<Selection> {
        let mut selection = Selection { ids: self.ids, author: self.author, ..Selection::default() };
        if let Some(path) = self.path {
            let outside = || {
                Error::invalid(
                    format!("no source holds {}", path.in_tree.display()),
                    "give a path such as inbox/a.md or sources/Vault",
                )
            };
            selection.path = Some(path.logged_document(snapshot).ok_or_else(outside)?);
        }
        if let Some(since) = self.since {
            let (first, _) = moments::parse(&since, clock)?;
            selection.since = Some(first);
        }
        if let Some(until) = self.until {
            let (_, last) = moments::parse(&until, clock)?;
            selection.until = Some(last);
        }
        Ok(selection)
    }
}
