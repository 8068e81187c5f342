//! Parses a plain conversation, in which each line is a turn such as `{"speaker": "Ana", "text": "Hello."}`.

use serde::Deserialize;
use serde_json::Value;

use super::{
    message::text_of,
    recorder::{Recorder, Workplace},
};
use crate::{formats::dates, model::ProjectFolder};

/// The turns of these roles are instructions to a model, and are left out.
const INSTRUCTION_ROLES: [&str; 2] = ["system", "developer"];

/// Records one turn. Returns false if the record has no speaker or no text.
pub(super) fn read(recorder: &mut Recorder, record: &Value) -> bool {
    let Some(speaker) = field(record, &["speaker", "role"]) else { return false };
    let Some(text) = field(record, &["text", "content"]) else { return false };
    read_time(recorder, record);

    let folder = record.get("project_folder").and_then(|folder| ProjectFolder::deserialize(folder).ok());
    let project = recorder.look_up_project(folder.map(Workplace::Known)).or_else(|| field(record, &["project"]));
    recorder.fill_heading(project.as_deref(), None, field(record, &["session"]).as_deref());

    let speaker = speaker.trim();
    if !INSTRUCTION_ROLES.iter().any(|role| speaker.eq_ignore_ascii_case(role)) {
        recorder.add_turn(speaker, field(record, &["id"]).as_deref(), &text);
    }
    true
}

/// A plain turn does not inherit the time of the turn before it. Only the first unreadable time gives a warning.
fn read_time(recorder: &mut Recorder, record: &Value) {
    recorder.position.time = field(record, &["time", "timestamp"]).filter(|time| !time.trim().is_empty());
    let warnings = &mut recorder.transcript.warnings;
    if let Some(time) = &recorder.position.time
        && let Err(why) = dates::parse(time)
        && !warnings.iter().any(|warning| warning.starts_with("the time"))
    {
        warnings.push(format!("the time on line {} {why}", recorder.position.line));
    }
}

/// Returns the text under the first of `names` that has any. The case of a key does not matter.
fn field(record: &Value, names: &[&str]) -> Option<String> {
    let fields = record.as_object()?;
    names.iter().find_map(|name| {
        let (_, value) = fields.iter().find(|(key, _)| key.eq_ignore_ascii_case(name))?;
        text_of(value)
    })
}
