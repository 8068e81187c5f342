//! Sends the outcome of an operation to the kernel.

use std::io;

use fuser::{Errno, Generation, ReplyAttr, ReplyEmpty, ReplyEntry};

use super::entry::Entry;
use crate::error::Error;

pub(super) fn send_entry(reply: ReplyEntry, outcome: io::Result<Entry>) {
    match outcome {
        Ok(entry) => reply.entry_with_ttls(&entry.attributes_ttl, &entry.name_ttl, &entry.attributes, Generation(0)),
        Err(error) => reply.error(errno(&error)),
    }
}

pub(super) fn send_attributes(reply: ReplyAttr, outcome: io::Result<Entry>) {
    match outcome {
        Ok(entry) => reply.attr(&entry.attributes_ttl, &entry.attributes),
        Err(error) => reply.error(errno(&error)),
    }
}

pub(super) fn send_empty(reply: ReplyEmpty, outcome: io::Result<()>) {
    match outcome {
        Ok(()) => reply.ok(),
        Err(error) => reply.error(errno(&error)),
    }
}

pub(super) fn errno(error: &io::Error) -> Errno {
    if let Some(cause) = error.get_ref().and_then(|cause| cause.downcast_ref::<Error>()) {
        return Errno::from_i32(cause.kind.errno());
    }
    if let Some(code) = error.raw_os_error() {
        return Errno::from_i32(code);
    }
    match error.kind() {
        io::ErrorKind::NotFound => Errno::ENOENT,
        io::ErrorKind::InvalidInput => Errno::EINVAL,
        io::ErrorKind::StorageFull => Errno::ENOSPC,
        _ => Errno::EIO,
    }
}
