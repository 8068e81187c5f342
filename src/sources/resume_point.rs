//! Remembers how far a log was read, so that a log which has only grown is not read again from its start.

use std::{
    fs::{File, Metadata},
    io::Read,
    os::unix::fs::MetadataExt,
};

use serde::{Deserialize, Serialize};

use super::{offset_reader::OffsetReader, stamp::reader_version};
use crate::{formats::chats::Bookmark, model::Hash};

/// If this many bytes are unchanged at the start of a log and before its bookmark, it is taken to be the same log.
const WITNESS_BYTES: u64 = 4096;

/// The ledger keeps this as JSON.
#[derive(Serialize, Deserialize)]
struct ResumePoint {
    bookmark: Bookmark,
    witness: Hash,
    size: u64,
    /// The seconds and the nanoseconds.
    mtime: (i64, i64),
}

/// Makes the text that the ledger keeps for a log that was read as far as `bookmark`.
pub(super) fn encode(bookmark: Bookmark, file: &File, metadata: &Metadata) -> Option<Box<str>> {
    let resume_point = ResumePoint {
        witness: witness(file, metadata, bookmark.offset)?,
        bookmark,
        size: metadata.len(),
        mtime: mtime(metadata),
    };
    serde_json::to_string(&resume_point).ok().map(Into::into)
}

/// Returns where to read on from, if the file is the one that `encoded` describes and has at most grown.
pub(super) fn valid_bookmark(encoded: &str, file: &File, metadata: &Metadata) -> Option<Bookmark> {
    let known: ResumePoint = serde_json::from_str(encoded).ok()?;
    let has_grown = metadata.len() > known.size;
    let is_untouched = metadata.len() == known.size && mtime(metadata) == known.mtime;
    if !has_grown && !is_untouched {
        return None;
    }
    let is_same_log = witness(file, metadata, known.bookmark.offset)? == known.witness;
    is_same_log.then_some(known.bookmark)
}

fn mtime(metadata: &Metadata) -> (i64, i64) {
    (metadata.mtime(), metadata.mtime_nsec())
}

/// Hashes the inode, the version of the reading code, the first bytes of the file and the bytes before `offset`.
fn witness(file: &File, metadata: &Metadata, offset: u64) -> Option<Hash> {
    let mut bytes = [metadata.ino(), reader_version().cast_unsigned()].map(u64::to_le_bytes).concat();
    for start in [0, offset.saturating_sub(WITNESS_BYTES)] {
        let reader = OffsetReader::new(file, start).ok()?;
        reader.take(WITNESS_BYTES.min(offset)).read_to_end(&mut bytes).ok()?;
    }
    Some(Hash::of(bytes))
}
