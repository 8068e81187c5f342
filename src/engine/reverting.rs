//! `skc revert`: memory goes back to what it was before some events. No file of the user's is touched.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, ensure};

use super::Engine;
use crate::{
    model::{Action, Advice, DocPath, Event, EventId, Selection},
    store::{Change, Restored},
};

/// Events of one source with no longer pause between them, in microseconds, are one import.
const IMPORT_PAUSE: i64 = 2_000_000;

impl Engine {
    pub fn log(&self, selection: &Selection, limit: usize) -> Result<Vec<Event>> {
        self.ledger().events(&self.snapshot().catalog, selection, limit)
    }

    /// With `whole_import`, each event stands for the import that it was a part of. Gives what was done, a line each.
    pub fn revert(&self, selection: &Selection, whole_import: bool, dry_run: bool) -> Result<Vec<String>> {
        let (_one_at_a_time, catalog) = (self.managing.lock(), self.snapshot().catalog.clone());
        let mut events = self.log(selection, usize::MAX)?;
        let missing = selection.ids.iter().find(|id| events.iter().all(|event| event.id != **id));
        ensure!(
            !events.is_empty() && missing.is_none(),
            Advice::new(
                missing.map_or("no event is selected".into(), |id| format!("there is no event {}", id.0)),
                "`skc log` lists them"
            )
        );
        if whole_import {
            events = events.iter().map(|event| self.import_of(event)).collect::<Result<Vec<_>>>()?.concat();
        }
        let selected: BTreeSet<EventId> = events.iter().map(|event| event.id).collect();
        // The earliest for each path, since the events are newest first.
        let firsts: BTreeMap<&DocPath, &Event> =
            events.iter().filter_map(|event| Some((event.path.as_ref()?, event))).collect();
        let (mut changes, mut said, mut dropped) = (Vec::new(), Vec::new(), BTreeSet::new());
        for (decision, event) in
            catalog.decisions.iter().zip(&catalog.decided).filter(|(_, event)| selected.contains(event))
        {
            // A purge is lifted only by name, never along with the events around it.
            if matches!(decision, crate::model::Decision::Forget { purged: true, .. }) && !selection.ids.contains(event)
            {
                said.push(format!("keep: {decision}"));
                continue;
            }
            changes.push(Change::Retract(*event));
            // Other devices have to hear that it no longer holds.
            if let crate::model::Decision::Alias { name, alias } = decision.clone() {
                changes.push(Change::Decide(vec![crate::model::Decision::Unalias { name, alias }]));
            }
            said.push(format!("take back: {decision}"));
        }
        let later = self.log(&Selection::default(), usize::MAX)?;
        let last_others: BTreeMap<&DocPath, EventId> = later
            .iter()
            .rev()
            .filter(|event| !selected.contains(&event.id))
            .filter_map(|event| Some((event.path.as_ref()?, event.id)))
            .collect();
        for (path, first) in firsts {
            if dropped.contains(path.source()) {
                continue;
            }
            if let Some(other) = last_others.get(path).filter(|other| **other > first.id) {
                said.push(format!("leave {path}: event {} has changed it since, so revert that too", other.0));
            } else if matches!(first.action, Action::Followed | Action::Unfollowed) {
                match (self.ledger().source_before(path, first.id)?, catalog.sources.get(path.as_str())) {
                    (None, Some(source)) => {
                        changes.push(Change::Unfollow(source.name.clone()));
                        dropped.insert(path.source());
                        said.push(format!("stop following {path}"));
                    }
                    (Some(source), None) => said.push(format!(
                        "leave {path}: `skc add` follows {} again",
                        source.url.clone().unwrap_or(source.location().display().to_string())
                    )),
                    _ => {}
                }
            } else if path.is_remote() || self.snapshot().source(path.source()).is_some() {
                let before = self.ledger().version_before(path, first.id)?;
                if before.map(|version| version.hash)
                    == catalog.file(path).and_then(|record| record.recorded()).map(|version| version.hash)
                {
                    continue;
                }
                said.push(before.map_or_else(
                    || format!("take out {path}"),
                    |version| format!("put back {path} as of event {}", version.event.0),
                ));
                changes.push(Change::Revert(path.clone(), before.map_or(Restored::Absence, Restored::Text)));
            }
        }
        ensure!(
            !changes.is_empty(),
            Advice::new(
                said.iter().fold("nothing can be reverted".to_owned(), |text, line| text + "\n" + line),
                "`skc log PATH` shows what has happened since"
            )
        );
        if !dry_run {
            self.record(changes)?;
        }
        Ok(said)
    }

    fn import_of(&self, event: &Event) -> Result<Vec<Event>> {
        let Some(source) = event.path.as_ref().map(|path| DocPath::new(path.source())) else {
            return Ok(vec![event.clone()]);
        };
        let all = self.log(
            &Selection { path: Some(source), author: Some(event.author.clone()), ..Selection::default() },
            usize::MAX,
        )?;
        let mut bursts = all
            .chunk_by(|later, earlier| later.id.0 - earlier.id.0 <= IMPORT_PAUSE && later.action != Action::Followed);
        Ok(bursts.find(|burst| burst.iter().any(|own| own.id == event.id)).unwrap_or_default().to_vec())
    }
}
