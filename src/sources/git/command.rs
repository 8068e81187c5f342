//! Builds a git command that is safe to run in a repository which someone else has configured.

use std::{env, io, path::Path, process::Command, time::Duration};

use super::process::run;

/// A git that has printed nothing for this long is taken to hang.
pub(super) const IDLE_TIMEOUT: Duration = Duration::from_secs(10);

/// These override the repository's settings, which could otherwise start a program or change what git prints.
const SETTINGS: [&str; 6] = [
    "core.fsmonitor=false",
    "log.showSignature=false",
    "log.showRoot=true",
    "core.hooksPath=/dev/null",
    "protocol.allow=never",
    "i18n.logOutputEncoding=UTF-8",
];
/// These variables say where the user's settings are, so git inherits them.
const INHERITED_VARIABLES: [&str; 3] = ["GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM"];

/// Runs git in `folder`, and returns what it prints.
pub(super) fn git(folder: &Path, arguments: &[&str], idle_timeout: Duration) -> io::Result<String> {
    let mut command = Command::new("git");
    for setting in SETTINGS {
        command.args(["-c", setting]);
    }
    command.args(["--no-pager", "--no-optional-locks", "-C"]).arg(folder).args(arguments);
    // The daemon may have been started from a git hook, whose variables name the hook's own repository.
    for (name, _) in env::vars_os() {
        if name.as_encoded_bytes().starts_with(b"GIT_") && !INHERITED_VARIABLES.iter().any(|kept| name == *kept) {
            command.env_remove(name);
        }
    }
    command.env("GIT_NO_LAZY_FETCH", "1").env("GIT_FLUSH", "1");
    let output = run(&mut command, &[], idle_timeout)?;
    Ok(String::from_utf8_lossy(&output).into_owned())
}
