//! Decides when a hook asks an agent to remember what it has learned, from a count of the work that no note covers.

use std::{
    fs::{self, File},
    io,
    os::unix::fs::FileExt,
};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::{
    formats::chats::hook::{Call, Event, Moment},
    model::{GENERATED_FIELD, Hash},
    store::Layout,
};

/// A turn that stops is worth a note after this many edits and failed commands,
const FEWEST_CHANGES: u32 = 5;
/// or after this many edits and commands of any kind. Some agents run a command to read each file.
const FEWEST_STEPS: u32 = 20;
/// No agent lets a hook speak to the model just before it compacts, so a long stretch of work is interrupted in good time.
const MOST_STEPS: u32 = 60;

const REQUEST: &str = "If this work has taught you something that a later conversation will need, such as a cause, \
    a decision or a next step, save it now in a few lines with skc's `remember` tool. \
    Leave out what the code or the memory already says.";

/// The work of one conversation since it last remembered, or was asked to.
#[derive(Default, Serialize, Deserialize)]
struct Tally {
    steps: u32,
    changes: u32,
    /// The agent was made to go on. Nothing counts until the user writes again, so no request can lead to another.
    awaits_user: bool,
}

/// Counts the event, and returns the request if one is due.
pub(super) fn request_at(event: &Event, session: &str, layout: &Layout) -> Result<Option<String>> {
    // The lists of what was recalled are in this folder too, and the old files of both kinds are deleted together.
    fs::create_dir_all(layout.recalled())?;
    let path = layout.recalled().join(Hash::of(session).short()).with_extension("work");
    let file = File::options().create(true).truncate(false).read(true).write(true).open(path)?;
    // Calls that run side by side end at the same time.
    file.lock()?;
    let mut tally: Tally = serde_json::from_str(&io::read_to_string(&file)?).unwrap_or_default();
    let ending = tally.add(event);

    // The request is made only once it is sure not to be made again.
    file.set_len(0)?;
    file.write_all_at(&serde_json::to_vec(&tally)?, 0)?;
    // It starts as a page does, so it is not taken for the user's words where an agent logs it as a prompt.
    Ok(ending.map(|ending| format!("---\n{GENERATED_FIELD}\n---\n{REQUEST} {ending}\n")))
}

impl Tally {
    /// If a request is due, returns its last sentence.
    fn add(&mut self, event: &Event) -> Option<&'static str> {
        match &event.moment {
            _ if event.is_users_prompt() => self.awaits_user = false,
            _ if self.awaits_user => {}
            Moment::Call(call) if call.has_remembered() => *self = Self::default(),
            Moment::Call(call) => {
                self.add_call(call);
                if self.steps >= MOST_STEPS {
                    *self = Self::default();
                    return Some("Then go on with the task.");
                }
            }
            Moment::Stop { may_go_on: true, .. } if self.changes >= FEWEST_CHANGES || self.steps >= FEWEST_STEPS => {
                *self = Self { awaits_user: true, ..Self::default() };
                // A longer answer would take the place of the agent's report in the handoff.
                return Some("Then answer only \"Saved.\" or \"Nothing to save.\"");
            }
            _ => {}
        }
        None
    }

    fn add_call(&mut self, call: &Call) {
        let has_edited = call.is_edit() && !call.has_failed();
        self.steps += u32::from(has_edited || call.is_command());
        self.changes += u32::from(has_edited || (call.is_command() && call.has_failed()));
    }
}
