//! Asks git for the name and the address that the user commits with.

use std::{io, path::Path, time::Duration};

use super::command::git;
use crate::model::Identity;

/// Reading the configuration takes milliseconds, and pages wait for it.
const GLOBAL_IDENTITY_TIMEOUT: Duration = Duration::from_secs(1);

/// Returns the name and the address that git commits with outside any repository. It is empty if git can't say.
pub(crate) fn global_identity() -> Identity {
    identity_in(Path::new("/"), GLOBAL_IDENTITY_TIMEOUT).unwrap_or_default()
}

pub(super) fn identity_in(folder: &Path, idle_timeout: Duration) -> io::Result<Identity> {
    let settings = git(folder, &["config", "-z", "--list"], idle_timeout)?;
    // Each entry is a key, a newline and a value. Of several entries for one key, the last counts.
    let value_of = |key: &str| settings.rsplit('\0').find_map(|entry| entry.strip_prefix(key)?.strip_prefix('\n'));
    let names = ["user.name", "user.email"].into_iter().filter_map(value_of).filter(|name| !name.trim().is_empty());
    Ok(Identity { names: names.map(str::to_owned).collect() })
}
