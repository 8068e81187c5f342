//! Brings a store that an earlier release wrote up to today's rules, before anything in it is served.

use std::fs;

use anyhow::{Context, Result};

use super::purging;
use crate::{
    model::{Clock, Decision, Source},
    sources::git,
    store::{Change, Cleaning, Forgotten, Layout, Ledger, Projects},
};

pub(super) fn run(layout: &Layout, clock: Clock, projects: &Projects) -> Result<()> {
    if !layout.ledger().exists() {
        return carry_over_purges(layout, clock);
    }
    if Ledger::is_masked_by_todays_rules(&layout.ledger()) {
        return Ok(());
    }
    let (mut ledger, catalog) = Ledger::open(&layout.ledger(), clock)?;

    // Format 1 gave repositories of one name one project.
    let renamed = |source: &Source| {
        let project = projects.claim(&source.project.as_ref().and(git::repository_at(&source.root))?);
        (source.project.as_ref() != Some(&project))
            .then(|| Change::Follow(Source { project: Some(project), ..source.clone() }))
    };
    let changes: Vec<Change> = catalog.sources.values().filter_map(renamed).collect();

    let was_purging = layout.purge_mark().exists();
    if !was_purging {
        purging::begin(layout, &Default::default())?;
    }
    let cleaning = Cleaning { remask: true, ..Cleaning::default() };
    let (_, affected) = ledger.purge(&catalog, &changes, &cleaning).context("masking history by today's rules")?;
    if affected.is_empty() && !was_purging {
        fs::remove_file(layout.purge_mark())?;
    }
    Ok(())
}

/// A ledger that starts afresh, because the last one was lost, must not read what was purged back in.
fn carry_over_purges(layout: &Layout, clock: Clock) -> Result<()> {
    let decision =
        |(id, traces)| Decision::Forget { id, label: None, traces, shared: Default::default(), purged: true };
    let purges: Vec<Decision> = Forgotten::saved_purges(layout)?.into_iter().map(decision).collect();
    if !purges.is_empty() {
        let (mut ledger, catalog) = Ledger::open(&layout.ledger(), clock)?;
        ledger.record(&catalog, &[Change::Decide(purges)])?;
    }
    Ok(())
}
