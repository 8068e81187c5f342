//! From a file on disk to the change that the ledger should record.

use std::{
    fs::{File, Metadata},
    io::{self, Read},
    os::unix::fs::{MetadataExt, OpenOptionsExt},
};

use jiff::Timestamp;

use super::{Sighting, scan::is_absence};
use crate::{
    formats::{self, MAX_FILE_BYTES, PARSER_VERSION},
    model::{Clock, DocPath, Hash, Source, Stamp},
    store::{Cause, Change, PreparedText},
};

/// `None` for a file changed so recently that another change could leave the same times.
pub fn stamp(metadata: &Metadata) -> Option<Stamp> {
    let tick_millis = if metadata.ctime_nsec() == 0 { 2000 } else { 20 };
    let age_millis = Timestamp::now().as_millisecond() - (metadata.ctime() * 1000 + metadata.ctime_nsec() / 1_000_000);
    // A release that reads files differently must read them all again.
    let parts = [
        PARSER_VERSION.into(),
        metadata.size().cast_signed(),
        metadata.ino().cast_signed(),
        metadata.mtime(),
        metadata.mtime_nsec(),
        metadata.ctime(),
        metadata.ctime_nsec(),
    ];
    (age_millis.abs() > tick_millis).then(|| Stamp(Hash::of(parts.map(i64::to_le_bytes).as_flattened())))
}

/// `None` if the file has gone. Whether it is deleted or its whole source is offline is for another scan to say.
pub fn read(source: &Source, sighting: &Sighting) -> Option<Change> {
    let path = sighting.path.clone();
    if let Some(reason) = sighting.refusal {
        return Some(Change::Skip { path, stamp: sighting.stamp, cause: Cause::Skipped, reason: reason.into() });
    }
    match read_file(source, &path) {
        Ok(change) => Some(change),
        Err(error) if is_absence(&error) => None,
        Err(error) => Some(Change::Unreadable { path, reason: format!("it can't be read: {error}") }),
    }
}

fn read_file(source: &Source, path: &DocPath) -> io::Result<Change> {
    // It may have become a link or a pipe since it was seen.
    let file =
        File::options().read(true).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK).open(source.on_disk(path))?;
    let metadata = file.metadata()?;
    let (path, stamp) = (path.clone(), stamp(&metadata));
    let extracted = match formats::recognise(&path, metadata.len()) {
        Ok(kind) => {
            let mut bytes = Vec::with_capacity(metadata.len() as usize + 1);
            file.take(MAX_FILE_BYTES).read_to_end(&mut bytes)?;
            formats::extract(kind, &bytes)
        }
        Err(refusal) => Err(refusal),
    };
    Ok(match extracted {
        Ok(formats::Extracted { content, warnings }) => Change::Put {
            path,
            stamp,
            text: PreparedText::new(content),
            modified: Clock::local_date(Timestamp::from_second(metadata.mtime()).unwrap_or_default()),
            warning: (!warnings.is_empty()).then(|| warnings.join("; ")),
        },
        Err(refusal) => {
            let cause = if refusal == formats::Refusal::Private { Cause::Private } else { Cause::Skipped };
            Change::Skip { path, stamp, cause, reason: refusal.to_string() }
        }
    })
}
