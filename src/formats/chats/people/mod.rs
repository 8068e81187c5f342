//! Conversations among people: exports of messengers, and transcripts of meetings.
//!
//! No speaker here is a role such as `user`. A turn is the user's only if it bears a name that is known to be theirs.

pub(crate) mod captions;
mod chat;
pub(crate) mod slack;
mod stamps;
pub(crate) mod whatsapp;
