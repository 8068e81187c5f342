//! Calendars and address books, which share one syntax of lines such as `SUMMARY:Kickoff`.

pub(crate) mod calendar;
pub(crate) mod contacts;
mod entries;
mod recurrence;
mod times;
