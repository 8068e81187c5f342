//! The daemon's log, which is its standard error.

use std::{
    fmt::Display,
    io::{Write, stderr},
};

/// Unlike `eprintln!`, this does not panic when the disk is full, which is when there is most to say.
pub fn log(message: impl Display) {
    writeln!(stderr(), "{} {message:#}", jiff::Timestamp::now().strftime("%FT%TZ")).ok();
}
