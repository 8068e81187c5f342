//! The sentences in `notes` of `status.json` and `results.json`, which say what is off or failing.

use crate::engine::{EmbedderState, Snapshot};

/// What keeps answers from being complete, other than work in hand.
pub(crate) fn on_completeness(snapshot: &Snapshot) -> Vec<String> {
    let mut notes = Vec::new();
    if let Some(why) = &snapshot.failure {
        notes.push(format!("Nothing new can be compiled: {why}. Your files are safe, and skc keeps trying."));
    }
    let embedder = match &snapshot.embedder {
        EmbedderState::On(_) => return notes,
        EmbedderState::Loading => "loading".to_owned(),
        EmbedderState::Downloading => "being downloaded".to_owned(),
        EmbedderState::Off(why) => format!("off: {why}"),
    };
    notes.push(format!("Search is by keywords only. The embedder is {embedder}."));
    notes
}

/// The purges whose bytes are still in the store.
pub(crate) fn on_purges(snapshot: &Snapshot) -> Vec<String> {
    let mut notes = Vec::new();
    if let Some(why) = &snapshot.purge_failure {
        notes.push(format!("A purge is unfinished, and skc keeps trying: {why}."));
    }
    for id in snapshot.catalog.waiting_purges() {
        notes.push(format!(
            "A purge is waiting: another device has purged something or made it private, which is hidden here. \
             `skc forget --purge {id}` removes its bytes."
        ));
    }
    notes
}
