//! Puts memory back to what it was before some events. No file of the user's is touched.

use std::{
    collections::{BTreeMap, BTreeSet},
    mem,
};

use anyhow::{Result, bail, ensure};
use serde::{Deserialize, Serialize};

use super::{
    common::recording,
    log::EventFilter,
    operation::{Operation, WaitsFor},
};
use crate::{
    engine::{Engine, Snapshot},
    error::Error,
    model::{Action, DocPath, Event, EventId, FileRecord, NameKey, Selection, UserDecision},
    store::{Change, LedgerReader, Restored},
};

/// Events of one source with no longer pause between them, in microseconds, are one import.
const IMPORT_PAUSE: i64 = 2_000_000;

#[derive(Serialize, Deserialize)]
pub(crate) struct Revert {
    pub filter: EventFilter,
    /// Each event stands for the whole import that it was a part of.
    pub whole_import: bool,
    pub dry_run: bool,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct RevertReport {
    pub steps: Vec<RevertStep>,
    /// False if every step leaves things as they are.
    pub has_changes: bool,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum RevertStep {
    TakeBack(UserDecision),
    /// A purge is lifted only by its own id, and never along with the events around it.
    KeepPurge(UserDecision),
    StopFollowing(DocPath),
    TakeOut(DocPath),
    PutBack {
        path: DocPath,
        as_of: EventId,
    },
    /// A later event, which is not being reverted, has changed it since.
    LeaveChanged {
        path: DocPath,
        by: EventId,
    },
    /// A source that was removed has to be added again by the user.
    LeaveUnfollowed {
        path: DocPath,
        address: String,
    },
}

impl Operation for Revert {
    type Reply = RevertReport;

    const WAITS_FOR: WaitsFor = WaitsFor::Knowledge;

    fn perform(self, Engine { store, snapshots, ingest, compiler, .. }: &Engine) -> Result<RevertReport> {
        let _exclusive = ingest.exclusive();
        let snapshot = snapshots.latest();
        let selection = self.filter.resolve(&snapshot, store.clock)?;
        let mut plan = Plan { ledger: &store.ledger, snapshot: &snapshot, steps: Vec::new(), changes: Vec::new() };

        let events = plan.select(&selection, self.whole_import)?;
        let selected: BTreeSet<EventId> = events.iter().map(|event| event.id).collect();
        plan.revert_decisions(&selected, &selection.ids);
        plan.revert_paths(&events, &selected)?;

        let has_changes = !plan.changes.is_empty();
        if has_changes && !self.dry_run {
            recording::record(ingest, compiler, plan.changes)?;
        }
        Ok(RevertReport { steps: plan.steps, has_changes })
    }
}

struct Plan<'a> {
    ledger: &'a LedgerReader,
    snapshot: &'a Snapshot,
    steps: Vec<RevertStep>,
    changes: Vec<Change>,
}

impl Plan<'_> {
    /// Newest first.
    fn events(&self, selection: &Selection) -> Result<Vec<Event>> {
        self.ledger.events(&self.snapshot.catalog, selection, usize::MAX)
    }

    fn select(&self, selection: &Selection, whole_import: bool) -> Result<Vec<Event>> {
        let events = self.events(selection)?;
        if let Some(missing) = selection.ids.iter().find(|id| events.iter().all(|event| event.id != **id)) {
            bail!(Error::invalid(format!("there is no event {}", missing.0), "`skc log` lists them"));
        }
        ensure!(!events.is_empty(), Error::invalid("no event is selected", "`skc log` lists them"));
        if !whole_import {
            return Ok(events);
        }
        Ok(events.iter().map(|event| self.import_of(event)).collect::<Result<Vec<_>>>()?.concat())
    }

    /// The run of events by one author in one source that `event` is in.
    fn import_of(&self, event: &Event) -> Result<Vec<Event>> {
        let Some(path) = &event.path else { return Ok(vec![event.clone()]) };
        let of_source = Selection {
            path: Some(DocPath::new(path.source())),
            author: Some(event.author.clone()),
            ..Selection::default()
        };
        let events = self.events(&of_source)?;
        let mut imports = events
            .chunk_by(|later, earlier| later.id.0 - earlier.id.0 <= IMPORT_PAUSE && later.action != Action::Followed);
        Ok(imports.find(|import| import.iter().any(|own| own.id == event.id)).unwrap_or_default().to_vec())
    }

    /// `named` are the events that the user gave by id.
    fn revert_decisions(&mut self, selected: &BTreeSet<EventId>, named: &[EventId]) {
        let catalog = &self.snapshot.catalog;
        for (decision, event) in
            catalog.decisions.iter().zip(&catalog.decision_events).filter(|(_, event)| selected.contains(event))
        {
            if matches!(decision, UserDecision::Forget { purged: true, .. }) && !named.contains(event) {
                self.steps.push(RevertStep::KeepPurge(decision.clone()));
                continue;
            }
            self.changes.push(Change::Retract(*event));
            // Other devices have to hear that it no longer holds.
            if let UserDecision::Alias { name, alias } = decision.clone() {
                self.changes.push(Change::Decide(vec![UserDecision::Unalias { name, alias }]));
            }
            if let Some(undoing) = self.page_reset(decision, selected) {
                self.changes.push(Change::Decide(vec![undoing]));
            }
            self.steps.push(RevertStep::TakeBack(decision.clone()));
        }
    }

    /// The decision that tells other devices that a page is no longer hidden or retyped. None is needed if another
    /// decision on the same matter stays.
    fn page_reset(&self, reverted: &UserDecision, selected: &BTreeSet<EventId>) -> Option<UserDecision> {
        let reset = match reverted {
            UserDecision::Hide { name, hidden: true } => UserDecision::Hide { name: name.clone(), hidden: false },
            UserDecision::Retype { name, kind: Some(_) } => UserDecision::Retype { name: name.clone(), kind: None },
            _ => return None,
        };
        let matter = |decision: &UserDecision| (mem::discriminant(decision), NameKey::of(decision.subject()));
        let catalog = &self.snapshot.catalog;
        let mut decisions = catalog.decisions.iter().zip(&catalog.decision_events);
        let is_still_decided =
            decisions.any(|(other, event)| !selected.contains(event) && matter(other) == matter(reverted));
        (!is_still_decided).then_some(reset)
    }

    fn revert_paths(&mut self, events: &[Event], selected: &BTreeSet<EventId>) -> Result<()> {
        // Of several entries for one path, a map keeps the one that comes last.
        let first_selected: BTreeMap<&DocPath, &Event> =
            events.iter().filter_map(|event| Some((event.path.as_ref()?, event))).collect();
        let all = self.events(&Selection::default())?;
        let others = all.iter().rev().filter(|event| !selected.contains(&event.id));
        let last_other: BTreeMap<&DocPath, EventId> =
            others.filter_map(|event| Some((event.path.as_ref()?, event.id))).collect();

        let mut unfollowed = BTreeSet::new();
        for (path, first) in first_selected {
            if unfollowed.contains(path.source()) {
                continue;
            }
            if let Some(&by) = last_other.get(path)
                && by > first.id
            {
                self.steps.push(RevertStep::LeaveChanged { path: path.clone(), by });
            } else if !matches!(first.action, Action::Followed | Action::Unfollowed) {
                self.revert_document(path, first.id)?;
            } else if self.revert_source(path, first.id)? {
                unfollowed.insert(path.source());
            }
        }
        Ok(())
    }

    /// Tells whether the source will no longer be followed.
    fn revert_source(&mut self, root: &DocPath, first: EventId) -> Result<bool> {
        match (self.ledger.source_before(root, first)?, self.snapshot.catalog.sources.get(root.as_str())) {
            (None, Some(now)) => {
                self.changes.push(Change::Unfollow(now.name.clone()));
                self.steps.push(RevertStep::StopFollowing(root.clone()));
                return Ok(true);
            }
            (Some(before), None) => {
                self.steps.push(RevertStep::LeaveUnfollowed { path: root.clone(), address: before.address() })
            }
            _ => {}
        }
        Ok(false)
    }

    fn revert_document(&mut self, path: &DocPath, first: EventId) -> Result<()> {
        if !path.is_remote() && self.snapshot.source(path.source()).is_none() {
            return Ok(());
        }
        let before = self.ledger.version_before(path, first)?;
        let now = self.snapshot.catalog.file(path).and_then(FileRecord::recorded);
        if before.map(|version| version.hash) == now.map(|version| version.hash) {
            return Ok(());
        }
        let (step, restored) = match before {
            Some(version) => {
                (RevertStep::PutBack { path: path.clone(), as_of: version.event }, Restored::Text(version))
            }
            None => (RevertStep::TakeOut(path.clone()), Restored::Absence),
        };
        self.steps.push(step);
        self.changes.push(Change::Revert(path.clone(), restored));
        Ok(())
    }
}
