//! The wording that more than one front end uses.

use jiff::Timestamp;

use crate::{model::UserDecision, pages::count};

pub(crate) fn feedback(items: usize, useful: bool) -> String {
    format!("Marked {} as {}.", count(items, "item"), if useful { "useful" } else { "wrong" })
}

/// A name on each line.
pub(crate) fn listing(names: &[String]) -> String {
    names.iter().map(|name| format!("{name}\n")).collect()
}

pub(crate) fn recorded(decision: &UserDecision) -> String {
    format!("Recorded: {decision}.")
}

pub(crate) fn local_time(time: Timestamp) -> String {
    jiff::tz::TimeZone::system().to_datetime(time).strftime("%Y-%m-%d %H:%M:%S").to_string()
}
