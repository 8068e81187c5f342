//! Sums up a file's metadata, so that a scan can tell whether the file has changed without reading it.

use std::{fs::Metadata, os::unix::fs::MetadataExt, sync::LazyLock};

use jiff::Timestamp;

use crate::{
    code_version,
    model::{Hash, Stamp},
};

/// The resolution of file times on a filesystem that keeps no fractions of a second, such as FAT.
const COARSE_TICK_MILLIS: i64 = 2000;
/// The resolution of file times elsewhere.
const FINE_TICK_MILLIS: i64 = 20;

/// Returns `None` for a file that changed so recently that another change could leave the same times.
pub(super) fn stamp(metadata: &Metadata) -> Option<Stamp> {
    let tick_millis = if metadata.ctime_nsec() == 0 { COARSE_TICK_MILLIS } else { FINE_TICK_MILLIS };
    let changed_millis = metadata.ctime() * 1000 + metadata.ctime_nsec() / 1_000_000;
    let age_millis = Timestamp::now().as_millisecond() - changed_millis;
    if age_millis.abs() <= tick_millis {
        return None;
    }
    let parts = [
        // A release that reads files differently must read them all again.
        reader_version(),
        metadata.size().cast_signed(),
        metadata.ino().cast_signed(),
        metadata.mtime(),
        metadata.mtime_nsec(),
        metadata.ctime(),
        metadata.ctime_nsec(),
    ];
    Some(Stamp(Hash::of(parts.map(i64::to_le_bytes).as_flattened())))
}

/// A number that changes with the code of the formats and of the masking rules.
pub(super) fn reader_version() -> i64 {
    static VERSION: LazyLock<u32> = LazyLock::new(|| Hash::of(code_version::READING).as_number());
    i64::from(*VERSION)
}
