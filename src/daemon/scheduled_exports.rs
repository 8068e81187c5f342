//! The exports that `config.toml` asks for.
//!
//! Each is a run of `skc export` in a process of its own, because no thread of the daemon may write where a mount could be.

use std::{
    collections::BTreeMap,
    io,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    time::Instant,
};

use crate::{
    platform,
    store::{Config, Layout, ScheduledExport, Scope},
};

/// The last run of each export, by its folder.
#[derive(Default)]
pub(super) struct ScheduledExports(BTreeMap<PathBuf, Run>);

struct Run {
    started: Instant,
    /// It is `None` once the process has ended.
    process: Option<Child>,
}

impl ScheduledExports {
    /// Starts those that are due, as each is when the daemon starts. It tells whether any is scheduled at all.
    pub(crate) fn start_those_due(&mut self, layout: &Layout) -> bool {
        for run in self.0.values_mut() {
            run.process.take_if(|process| !matches!(process.try_wait(), Ok(None)));
        }
        let exports = Config::load(layout).map(|config| config.exports).unwrap_or_default();
        for (folder, ScheduledExport { every, scope }) in &exports {
            let is_due = self.0.get(folder).is_none_or(|run| run.process.is_none() && run.started.elapsed() >= every.0);
            if is_due {
                let process = start(layout, folder, scope.as_ref())
                    .inspect_err(|error| tracing::error!("starting an export: {error}"));
                self.0.insert(folder.clone(), Run { started: Instant::now(), process: process.ok() });
            }
        }
        !exports.is_empty()
    }
}

fn start(layout: &Layout, folder: &Path, scope: Option<&Scope>) -> io::Result<Child> {
    let mut export = Command::new(platform::own_program());
    export.arg("--store").arg(layout.root()).args(["export", "--git"]);
    export.args(scope.into_iter().flat_map(Scope::arguments)).arg("--").arg(folder);
    export.stdin(Stdio::null()).stdout(Stdio::null()).spawn()
}

impl Drop for ScheduledExports {
    fn drop(&mut self) {
        for process in self.0.values_mut().filter_map(|run| run.process.as_mut()) {
            process.kill().and_then(|()| process.wait()).ok();
        }
    }
}
