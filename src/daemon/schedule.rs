//! The exports that `config.toml` asks for. Each is a run of `skc export`, since no thread of the daemon may write
//! where a mount could be.

use std::{
    collections::BTreeMap,
    path::PathBuf,
    process::{Child, Command, Stdio},
    time::Instant,
};

use crate::store::{Config, Layout, log};

/// When each was last started, and its process.
#[derive(Default)]
pub(super) struct Schedule(BTreeMap<PathBuf, (Instant, Option<Child>)>);

impl Schedule {
    /// Starts those that are due, as each is when the daemon starts. False if there are none at all.
    pub fn run(&mut self, layout: &Layout) -> bool {
        self.0.values_mut().for_each(|(_, child)| drop(child.take_if(|child| !matches!(child.try_wait(), Ok(None)))));
        let exports = Config::load(layout).map(|config| config.exports).unwrap_or_default();
        for (folder, every) in &exports {
            if self.0.get(folder).is_none_or(|(started, child)| child.is_none() && started.elapsed() >= every.0) {
                let mut export = Command::new(crate::platform::own_program());
                export
                    .arg("--store")
                    .arg(layout.root())
                    .args(["export", "--git", "--"])
                    .arg(folder)
                    .stdin(Stdio::null())
                    .stdout(Stdio::null());
                self.0.insert(folder.clone(), (Instant::now(), export.spawn().map_err(log).ok()));
            }
        }
        !exports.is_empty()
    }
}

impl Drop for Schedule {
    fn drop(&mut self) {
        self.0
            .values_mut()
            .filter_map(|(_, child)| child.as_mut())
            .for_each(|child| drop(child.kill().and_then(|()| child.wait())));
    }
}
