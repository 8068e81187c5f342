//! Records changes, and waits until the pages show them.

use anyhow::Result;

use crate::{
    engine::{Compiler, CurrentUser, Ingest, Snapshot},
    model::{Authorship, DocPath, UserDecision, Version},
    store::{Change, FileNote},
};

pub(crate) fn record(ingest: &Ingest, compiler: &Compiler, changes: Vec<Change>) -> Result<()> {
    ingest.record(changes)?;
    compiler.wait_for_writes();
    compiler.wait_for_scopes();
    ingest.barrier();
    Ok(())
}

pub(crate) fn decide(ingest: &Ingest, compiler: &Compiler, decisions: Vec<UserDecision>) -> Result<()> {
    record(ingest, compiler, vec![Change::Decide(decisions)])
}

/// Has the wanted files of repositories read again, because who counts as the user there may have changed.
pub(crate) fn ask_git_again(
    ingest: &Ingest,
    compiler: &Compiler,
    user: &CurrentUser,
    snapshot: &Snapshot,
    is_wanted: impl Fn(&DocPath) -> bool,
) -> Result<()> {
    if user.ask_git_again(&snapshot.catalog) {
        compiler.start_over();
    }
    let is_tracked = |path: &DocPath, version: &Version| {
        let Some(source) = snapshot.source(path.source()) else { return false };
        version.authorship == Authorship::Others
            || source.repository.is_some()
            || ingest.repositories.last_authorship(&source.on_disk(path)).is_some()
    };
    // A file with no stamp is read again at the next scan.
    let clear_stamps: Vec<Change> = snapshot
        .catalog
        .documents()
        .filter(|(path, version)| !path.is_member() && is_wanted(path) && is_tracked(path, version))
        .map(|(path, _)| Change::Note(path.clone(), FileNote::default()))
        .collect();
    ingest.repositories.clear();
    if !clear_stamps.is_empty() {
        record(ingest, compiler, clear_stamps)?;
        ingest.rescan_everything();
    }
    Ok(())
}
