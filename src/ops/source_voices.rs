//! Counts whose word the files of a source are taken for, by their paths and their kinds.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::operation::{Operation, WaitsFor};
use crate::{
    engine::Engine,
    extract::voice,
    model::{DocPath, SourceName, Voice},
};

#[derive(Serialize, Deserialize)]
pub(crate) struct SourceVoices {
    pub name: SourceName,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct VoiceCounts {
    /// How many files have each voice, not counting the conversations.
    pub files: BTreeMap<Voice, usize>,
    /// How many files hold conversations, in which each turn has a voice of its own.
    pub conversations: usize,
}

impl Operation for SourceVoices {
    type Reply = VoiceCounts;

    const WAITS_FOR: WaitsFor = WaitsFor::Nothing;

    fn perform(self, Engine { snapshots, .. }: &Engine) -> Result<VoiceCounts> {
        let catalog = &snapshots.latest().catalog;
        let mut counts = VoiceCounts::default();
        let mut last_file = DocPath::least();
        for (path, record) in catalog.within(&self.name.root()) {
            let Some(version) = record.version() else { continue };
            // The documents of one file come one after another, and count once.
            if path.is_history() || path.file() == last_file {
                continue;
            }
            last_file = path.file();
            match voice::of_file(path, version.kind, catalog.placement(path, version)) {
                Voice::User if version.kind.has_turns() => counts.conversations += 1,
                voice => *counts.files.entry(voice).or_default() += 1,
            }
        }
        Ok(counts)
    }
}
