//! Works out how forgotten text is recognised again, here and on other devices.

mod fingerprints;
pub(crate) mod shared_traces;

pub(crate) use fingerprints::{Fingerprinted, Fingerprinter};
