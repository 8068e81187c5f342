//! Works out how forgotten text is recognised again, here and on other devices.

mod fingerprints;
pub(crate) mod traces_to_sync;

pub(crate) use fingerprints::{Fingerprinted, Fingerprinter};
