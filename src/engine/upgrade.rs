//! Brings a store that an earlier release wrote up to today's rules, before anything in it is served.

use std::{collections::BTreeSet, fs};

use anyhow::{Context as _, Result};

use super::ingest::note_unfinished_purge;
use crate::{
    model::{Source, Traces, UserDecision},
    sources::git,
    store::{Change, Cleanup, ForgetFilter, Ledger, Store},
};

pub(super) fn run(store: &Store) -> Result<()> {
    let layout = &store.layout;
    if !layout.ledger().exists() {
        return carry_over_purges(store);
    }
    if Ledger::is_masked_by_todays_rules(&layout.ledger()) {
        return Ok(());
    }
    let (mut ledger, catalog) = Ledger::open(&layout.ledger(), store.clock)?;
    let renamed = catalog.sources.values().filter_map(|source| with_own_project(store, source));
    let changes: Vec<Change> = renamed.map(Change::Follow).collect();

    let was_purging = layout.unfinished_purge().exists();
    if !was_purging {
        note_unfinished_purge(layout, &BTreeSet::new())?;
    }
    let cleanup = Cleanup { remask: true, ..Cleanup::default() };
    let (_, affected) = ledger.purge(&catalog, &changes, &cleanup).context("masking history by today's rules")?;
    if affected.is_empty() && !was_purging {
        fs::remove_file(layout.unfinished_purge())?;
    }
    Ok(())
}

/// Format 1 made one project of all repositories with the same name. This gives the source again if its project must change.
fn with_own_project(store: &Store, source: &Source) -> Option<Source> {
    let old_project = source.project.as_ref()?;
    let project = store.projects.claim(&git::repository_at(&source.root)?);
    (project != *old_project).then(|| Source { project: Some(project), ..source.clone() })
}

/// A ledger that starts afresh, because the last one was lost, must not read what was purged back in.
fn carry_over_purges(store: &Store) -> Result<()> {
    let as_decision =
        |(id, traces)| UserDecision::Forget { id, label: None, traces, shared: Traces::default(), purged: true };
    let purges: Vec<UserDecision> = ForgetFilter::saved_purges(&store.layout)?.into_iter().map(as_decision).collect();
    if !purges.is_empty() {
        let (mut ledger, catalog) = Ledger::open(&store.layout.ledger(), store.clock)?;
        ledger.record(&catalog, &[Change::Decide(purges)])?;
    }
    Ok(())
}
