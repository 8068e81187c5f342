//! Starting and stopping the engine, and what it does with derived data that other code has made.

use std::sync::Arc;

use rusqlite::Connection;

use super::harness::Memory;
use crate::{model::Hash, store::Tables};

#[test]
fn after_a_stop_no_thread_holds_the_store() {
    let memory = Memory::new();
    memory.write("inbox/a.md", "Harbor uses Nix.");
    memory.skc(&["wait"]);
    let store = Arc::downgrade(&memory.engine().store);
    memory.stop();
    // A thread that runs only on an idle core may be slow to see the stop on a busy machine.
    super::harness::eventually(|| store.strong_count() == 0);
}

#[test]
fn saved_digests_are_used_unless_other_code_has_made_them() {
    let memory = Memory::new();
    memory.write("inbox/a.md", "Harbor uses Nix.");
    memory.write("inbox/b.md", "Relay uses Kafka.");
    memory.skc(&["wait"]);
    memory.stop();

    // The two documents swap their digests, as if some other release had read them that way.
    let file = memory.store().join("derived/digests.db");

    let database = Connection::open(&file).unwrap();
    let (first, last): (i64, i64) =
        database.query_row("SELECT min(event), max(event) FROM documents", [], |row| row.try_into()).unwrap();
    for (from, to) in [(first, 0), (last, first), (0, last)] {
        database.execute("UPDATE documents SET event = ? WHERE event = ?", [to, from]).unwrap();
    }
    let cited = || memory.facts("Harbor")[0]["evidence"][0]["path"].clone();
    assert_eq!(cited(), "sources/inbox/b.md", "the same code takes its saved digests on trust");
    memory.stop();

    let other_code = Hash::of("other code");
    database.pragma_update(None, "user_version", other_code.as_number()).unwrap();
    drop(database);
    assert!(Tables::open(&file, other_code).is_ok());
    assert_eq!(cited(), "sources/inbox/a.md");
}
