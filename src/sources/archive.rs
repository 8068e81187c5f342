//! Keeps the turns that a followed log no longer has.
//!
//! Shells trim their histories, and programs rotate their logs. The turns that leave a log's file are kept in documents
//! of their own beside its parts, named `earlier 001` and so on.

use std::mem;

use rustc_hash::FxHashMap;

use super::context::ReadContext;
use crate::{
    formats::{self, chats::PART_BYTES},
    model::{Authorship, Content, ContentKind, DocPath, Hash, Tombstone, Turn, Version},
    privacy::Tombstones,
    store::{Change, FileNote, PreparedText, Provenance},
};

const NAME_PREFIX: &str = "earlier";

/// Compares the parts of a log, as they are read in order, with those on record.
#[derive(Default)]
pub(super) struct Archive {
    /// Counts the turns that have been read and that no recorded turn accounts for yet.
    unmatched: FxHashMap<Hash, usize>,
    lost: Vec<LostTurns>,
}

/// The turns that have left one part of a log.
struct LostTurns {
    /// The recorded version of the part that had them.
    version: Version,
    content: Content,
}

/// Whether a document holds turns that have left its file.
pub(super) fn is_archived(path: &DocPath) -> bool {
    path.is_member() && path.name().starts_with(NAME_PREFIX)
}

impl Archive {
    /// Notes the turns that the part at `path` has lost. `new` is what it says now, or `None` if the part is gone.
    pub(crate) fn compare(&mut self, path: &DocPath, new: Option<&Content>, context: &ReadContext) {
        let catalog = context.catalog;
        // The text on record has lost its purged words, so the new text must lose them too before they are compared.
        let redacted = new.and_then(|new| catalog.visibility.purged.redacted(path, new));
        let new_text = redacted.as_ref().or(new).map_or("", |new| &new.text);
        let Some(version) = catalog.version(path) else { return };
        if version.hash == Hash::of(new_text) {
            return;
        }
        // Format 1 kept some of what an agent's harness wrote, which is rightly missing now.
        if version.authorship == Authorship::Unrecorded && version.kind == ContentKind::Session {
            return;
        }
        let Ok(old) = context.ledger.unfiltered_content(version) else { return };

        let appended = new_text.strip_prefix(&old.text);
        let added: Vec<Turn> = formats::turns(appended.unwrap_or(new_text)).collect();
        for turn in &added {
            *self.unmatched.entry(fingerprint(turn)).or_default() += 1;
        }
        if appended.is_some() {
            return;
        }
        let text = self.lost_lines(&old.text, &added);
        if has_turn(&text) {
            self.lost.push(LostTurns { version: *version, content: Content { kind: old.kind, text } });
        }
    }

    /// Returns `old_text` without the turns that the file still has. A line that is not a turn stays.
    fn lost_lines(&mut self, old_text: &str, added: &[Turn]) -> String {
        let added_by_id: FxHashMap<&str, &Turn> = added.iter().map(|turn| (turn.id.as_str(), turn)).collect();
        // A turn can grow: a tool call gains its outcome, and a command gains its next line.
        let has_grown =
            |old: &Turn| added_by_id.get(old.id.as_str()).is_some_and(|new| new.text.starts_with(&old.text));
        let mut lost = String::new();
        for line in old_text.split_inclusive('\n') {
            let turn = formats::turns(line).next();
            let is_still_in_file = turn.is_some_and(|turn| self.take_match(&turn) || has_grown(&turn));
            if !is_still_in_file {
                lost.push_str(line);
            }
        }
        lost
    }

    /// Pairs a recorded turn with an equal one that has been read. Returns whether there was one left.
    fn take_match(&mut self, recorded: &Turn) -> bool {
        match self.unmatched.get_mut(&fingerprint(recorded)) {
            Some(count) if *count > 0 => {
                *count -= 1;
                true
            }
            _ => false,
        }
    }

    /// Returns the changes that record the turns found lost since the last call. They join the last archived document
    /// of `file` while that has room.
    pub(crate) fn take_changes(&mut self, file: &DocPath, private: &[Tombstone], context: &ReadContext) -> Vec<Change> {
        self.drop_private_turns(private);
        if self.lost.is_empty() {
            return Vec::new();
        }
        let catalog = context.catalog;
        let mut number = catalog.documents_of(file).filter_map(archive_number).max().unwrap_or(0);
        let last_version = catalog.version(&archive_path(file, number));
        let mut last = last_version.and_then(|version| context.ledger.unfiltered_content(version).ok());

        let mut changes = Vec::new();
        for LostTurns { version, content: lost } in mem::take(&mut self.lost) {
            let (heading, turns) = split_heading(&lost.text);
            let content = match last {
                Some(last) if last.text.len() < PART_BYTES && split_heading(&last.text).0 == heading => {
                    Content { kind: last.kind, text: last.text + turns }
                }
                _ => {
                    number += 1;
                    lost
                }
            };
            last = Some(content.clone());
            changes.push(Change::Put {
                path: archive_path(file, number),
                text: PreparedText::new(content),
                provenance: Provenance {
                    modified: version.modified,
                    authorship: version.authorship,
                    is_in_repository: false,
                },
                note: FileNote::default(),
            });
        }
        changes
    }

    /// A turn with any of the `private` sentences is missing because the user made it private, so it is not archived.
    fn drop_private_turns(&mut self, private: &[Tombstone]) {
        if private.is_empty() {
            return;
        }
        let private = Tombstones::of(private);
        let is_private = |line: &str| formats::turns(line).any(|turn| !private.found_in(&turn.text).is_empty());
        for LostTurns { content, .. } in &mut self.lost {
            content.text = content.text.split_inclusive('\n').filter(|line| !is_private(line)).collect();
        }
        self.lost.retain(|lost| has_turn(&lost.content.text));
    }
}

fn archive_path(file: &DocPath, number: usize) -> DocPath {
    file.members().join(&format!("{NAME_PREFIX} {number:03}"))
}

/// For example, the number of `earlier 002` is 2.
fn archive_number(path: &DocPath) -> Option<usize> {
    path.name().strip_prefix(NAME_PREFIX)?.trim().parse().ok()
}

/// A turn is the same wherever it moves to in the file, so its id, which may be its line number, does not count.
fn fingerprint(turn: &Turn) -> Hash {
    Hash::of(format!("{}\n{}\n{}", turn.speaker, turn.time.as_deref().unwrap_or_default(), turn.text.trim()))
}

fn has_turn(text: &str) -> bool {
    formats::turns(text).next().is_some()
}

/// Splits a part into the line that describes the conversation, which may be missing, and the turns.
fn split_heading(text: &str) -> (&str, &str) {
    let first_line = text.split_inclusive('\n').next().unwrap_or_default();
    if has_turn(first_line) { ("", text) } else { text.split_at(first_line.len()) }
}
