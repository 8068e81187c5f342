//! Keeps the turns that a followed log no longer has.
//!
//! Shells trim their histories, and programs rotate their logs. The turns that leave a log's file go on in documents of
//! their own beside its parts, named `earlier 001` and so on.

use rustc_hash::FxHashMap;

use super::ReadContext;
use crate::{
    formats::{self, chats::PART_BYTES},
    model::{Authorship, Content, ContentKind, DocPath, Hash, Tombstone, Turn, Version},
    privacy::Tombstones,
    store::{Change, FileNote, PreparedText, Provenance},
};

const NAME: &str = "earlier";

/// Compares the parts of a log, as they are read in order, with those on record.
#[derive(Default)]
pub(super) struct Archive {
    /// How often each turn has been read that no recorded turn accounts for yet.
    unmatched: FxHashMap<Hash, usize>,
    /// What has left each part, with the part's version.
    lost: Vec<(Version, Content)>,
}

/// Whether a document holds turns that have left its file.
pub(super) fn is_archived(path: &DocPath) -> bool {
    path.is_member() && path.name().starts_with(NAME)
}

impl Archive {
    /// `new` is what the part at `path` says now. It is `None` for a part that is gone.
    pub(crate) fn compare(&mut self, path: &DocPath, new: Option<&Content>, context: &ReadContext) {
        let catalog = context.catalog;
        // What is on record has lost its purged words.
        let redacted = new.and_then(|new| catalog.visibility.purged.redacted(path, new));
        let new = redacted.as_ref().or(new).map_or("", |new| &new.text);
        let Some(version) = catalog.version(path).filter(|old| old.hash != Hash::of(new)) else { return };
        // Format 1 kept some of what an agent's harness wrote, which is rightly missing now.
        if version.authorship == Authorship::Unrecorded && version.kind == ContentKind::Session {
            return;
        }
        let Ok(old) = context.ledger.unfiltered_content(version) else { return };

        let added: Vec<Turn> = formats::turns(new.strip_prefix(&old.text).unwrap_or(new)).collect();
        added.iter().for_each(|turn| *self.unmatched.entry(key(turn)).or_default() += 1);
        if new.starts_with(&old.text) {
            return;
        }
        // A tool call gains its outcome, and a command its next line.
        let by_id: FxHashMap<&str, &Turn> = added.iter().map(|turn| (turn.id.as_str(), turn)).collect();
        let has_grown = |old: &Turn| by_id.get(old.id.as_str()).is_some_and(|new| new.text.starts_with(&old.text));
        let mut is_lost = |turn: &Turn| match self.unmatched.get_mut(&key(turn)) {
            Some(count @ 1..) => {
                *count -= 1;
                false
            }
            _ => !has_grown(turn),
        };
        let lines = old.text.split_inclusive('\n');
        let kept = lines.filter(|line| formats::turns(line).next().is_none_or(|turn| is_lost(&turn)));
        let lost = Content { kind: old.kind, text: kept.collect() };
        if formats::turns(&lost.text).next().is_some() {
            self.lost.push((*version, lost));
        }
    }

    /// Records what was found lost since the last call. It joins the last archive of `file` while that has room. A turn with
    /// any of the `private` sentences was not lost, but marked.
    pub(crate) fn changes(&mut self, file: &DocPath, private: &[Tombstone], context: &ReadContext) -> Vec<Change> {
        if !private.is_empty() {
            let private = Tombstones::of(private);
            let is_marked = |line: &str| formats::turns(line).any(|turn| !private.found_in(&turn.text).is_empty());
            for (_, lost) in &mut self.lost {
                lost.text = lost.text.split_inclusive('\n').filter(|line| !is_marked(line)).collect();
            }
            self.lost.retain(|(_, lost)| formats::turns(&lost.text).next().is_some());
        }
        if self.lost.is_empty() {
            return Vec::new();
        }
        let catalog = context.catalog;
        let path_of = |number: usize| file.members().join(&format!("{NAME} {number:03}"));
        let numbers = catalog.documents_of(file).filter_map(|path| path.name().strip_prefix(NAME)?.trim().parse().ok());
        let mut number: usize = numbers.max().unwrap_or(0);
        let mut last =
            catalog.version(&path_of(number)).and_then(|version| context.ledger.unfiltered_content(version).ok());

        let mut changes = Vec::new();
        for (version, lost) in std::mem::take(&mut self.lost) {
            let (heading, turns) = split_heading(&lost.text);
            let content =
                match last.filter(|last| last.text.len() < PART_BYTES && split_heading(&last.text).0 == heading) {
                    Some(last) => Content { kind: last.kind, text: last.text + turns },
                    None => {
                        number += 1;
                        lost
                    }
                };
            last = Some(content.clone());
            changes.push(Change::Put {
                path: path_of(number),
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
}

/// A turn is the same wherever it moves to in the file, so its id, which may be its line, does not count.
fn key(turn: &Turn) -> Hash {
    Hash::of(format!("{}\n{:?}\n{}", turn.speaker, turn.time, turn.text.trim()))
}

/// The line that describes the conversation, if there is one, and the turns.
fn split_heading(text: &str) -> (&str, &str) {
    let first = text.split_inclusive('\n').next().unwrap_or_default();
    if formats::turns(first).next().is_some() { ("", text) } else { text.split_at(first.len()) }
}
