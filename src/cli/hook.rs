//! `skc hook`: one event of an agent's, appended to a file in the store. It needs no daemon, and never fails the agent.
//!
//! The start of a session is answered with the brief.

use std::{
    fs::File,
    io::{self, Read, Write},
    path::PathBuf,
    thread,
    time::Duration,
};

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::Value;

use crate::{
    daemon::{Client, Settings, calls},
    formats::{MAX_FILE_BYTES, chats::hook, inert},
    model::SourceName,
    sources::git,
    store::Forgotten,
};

/// Whatever it is waiting for, the agent gets control back after this.
const LONGEST: Duration = Duration::from_secs(3);

pub fn run(store: Option<PathBuf>) {
    thread::spawn(|| {
        thread::sleep(LONGEST);
        std::process::exit(0)
    });
    if let Ok(Err(error)) = std::panic::catch_unwind(|| capture(store)) {
        eprintln!("skc: this event was not captured: {}", inert::plain(&format!("{error:#}")));
    }
}

fn capture(store: Option<PathBuf>) -> Result<()> {
    // One value is read, so it does not matter whether the pipe is ever closed.
    let input = io::BufReader::new(io::stdin().take(MAX_FILE_BYTES));
    let event =
        Value::deserialize(&mut serde_json::Deserializer::from_reader(input)).context("standard input is not JSON")?;
    let project = event["cwd"].as_str().and_then(git::project_at);
    if event["hook_event_name"] == "SessionStart" {
        // What a start hook prints is put in the agent's context.
        return super::print(
            Client::connect(&Settings::layout(store)?)?.call(&calls::Brief { project: None, here: project })?.0,
        );
    }
    let layout = Settings::layout(store)?;
    // A purge holds this lock while it rewrites the files.
    let lock = File::open(layout.hooks())?;
    lock.lock_shared()?;
    let name = format!("{}.jsonl", inert::file_stem(event["session_id"].as_str().unwrap_or("session")));
    let purged = Forgotten::load_purged(&layout).context("purged.json can't be read")?;
    let redact = |text: &str| purged.redact(text, &SourceName::hooks().root().join(&name)).into_owned();
    let Some(line) = hook::line(&event, Settings::clock()?.now(), project.as_ref(), redact) else { return Ok(()) };
    let path = layout.hooks().join(&name);
    // One write to a file opened for appending is never mixed with another hook's.
    Ok(File::options().create(true).append(true).open(path)?.write_all(line.as_bytes())?)
}
