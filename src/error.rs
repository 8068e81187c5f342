//! The one error that reaches users: what kind of failure it is, what went wrong, and what to do about it.
//!
//! Functions return `anyhow::Result`, so that they can add context on the way up. A front end turns that chain into an
//! [`Error`] with `Error::from`, and the kind then gives the errno, the HTTP status or the exit code.

use std::io;

use serde::{Deserialize, Serialize};

const GENERAL_HINT: &str = "`skc doctor` checks the store and this machine";

/// As JSON it is `{"error": ..., "hint": ...}`. Over HTTP, the status carries the kind.
#[derive(Clone, Debug, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    #[serde(skip)]
    pub kind: ErrorKind,
    #[serde(rename = "error")]
    pub message: String,
    pub hint: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ErrorKind {
    /// The request or a setting is wrong, and would fail the same way again.
    Invalid,
    /// The path leads nowhere.
    NotFound,
    /// The caller has no valid token.
    Unauthorized,
    /// The caller's token does not allow this.
    Forbidden,
    /// The call was made with the wrong HTTP method.
    WrongMethod,
    /// The body of the request is over its limit.
    TooLarge,
    DiskFull,
    /// Whoever was reading the output has stopped, as `head` does.
    OutputClosed,
    /// The request was sound, but skc, the disk or another program failed.
    #[default]
    Failed,
}

impl Error {
    pub fn new(kind: ErrorKind, message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { kind, message: message.into(), hint: hint.into() }
    }

    pub fn invalid(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::new(ErrorKind::Invalid, message, hint)
    }

    pub fn failed(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::new(ErrorKind::Failed, message, hint)
    }

    /// The message and the hint on one line, for a note in the status or in results.
    pub fn with_hint(&self) -> String {
        format!("{}; {}", self.message, self.hint)
    }
}

impl From<&anyhow::Error> for Error {
    /// The message is the whole chain of causes. The kind and the hint come from the cause that has them.
    fn from(chain: &anyhow::Error) -> Self {
        let message = format!("{chain:#}");
        if let Some(cause) = chain.downcast_ref::<Self>() {
            return Self::new(cause.kind, message, &cause.hint);
        }
        let kind = match chain.downcast_ref::<io::Error>().map(io::Error::kind) {
            Some(io::ErrorKind::BrokenPipe) => ErrorKind::OutputClosed,
            Some(io::ErrorKind::StorageFull) => ErrorKind::DiskFull,
            _ => ErrorKind::Failed,
        };
        Self::new(kind, message, GENERAL_HINT)
    }
}

impl ErrorKind {
    /// What a program gets from the mount.
    #[cfg(feature = "linux")]
    pub fn errno(self) -> i32 {
        match self {
            Self::Invalid | Self::WrongMethod => libc::EINVAL,
            Self::NotFound => libc::ENOENT,
            Self::Unauthorized | Self::Forbidden => libc::EACCES,
            Self::TooLarge => libc::EFBIG,
            Self::DiskFull => libc::ENOSPC,
            Self::OutputClosed | Self::Failed => libc::EIO,
        }
    }

    pub fn http_status(self) -> u16 {
        match self {
            Self::Invalid => 400,
            Self::Unauthorized => 401,
            Self::Forbidden => 403,
            Self::NotFound => 404,
            Self::WrongMethod => 405,
            Self::TooLarge => 413,
            Self::DiskFull | Self::OutputClosed | Self::Failed => 500,
        }
    }

    /// The kind that a status from the daemon stands for.
    pub fn of_http_status(status: u16) -> Self {
        let faults_of_the_caller =
            [Self::Invalid, Self::Unauthorized, Self::Forbidden, Self::NotFound, Self::WrongMethod, Self::TooLarge];
        faults_of_the_caller.into_iter().find(|kind| kind.http_status() == status).unwrap_or(Self::Failed)
    }

    /// The codes are those of grep, which keeps 1 for a search that finds nothing.
    pub fn exit_code(self) -> u8 {
        match self {
            Self::OutputClosed => 0,
            _ => 2,
        }
    }
}

#[cfg(test)]
mod tests {
    use anyhow::Context;

    use super::*;

    #[test]
    fn context_is_added_to_the_message_and_keeps_the_kind_and_the_hint() {
        let cause: Result<(), Error> = Err(Error::new(ErrorKind::NotFound, "no such page", "list the folder"));
        let error = Error::from(&cause.context("reading a.md").unwrap_err());
        assert_eq!(error.with_hint(), "reading a.md: no such page; list the folder");
        assert_eq!(ErrorKind::of_http_status(error.kind.http_status()), ErrorKind::NotFound);
    }

    #[test]
    fn an_unforeseen_failure_is_not_the_callers_fault_and_a_closed_pipe_is_no_failure() {
        let kind = |cause: io::ErrorKind| Error::from(&anyhow::Error::from(io::Error::from(cause))).kind;
        assert_eq!(kind(io::ErrorKind::NotFound).http_status(), 500);
        assert_eq!(kind(io::ErrorKind::NotFound).exit_code(), 2);
        assert_eq!(kind(io::ErrorKind::BrokenPipe).exit_code(), 0);
    }
}
