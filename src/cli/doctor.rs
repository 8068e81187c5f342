//! `skc doctor`: each check, and for each that fails, the cure.

use std::process::ExitCode;

use anyhow::{Result, bail, ensure};

use super::{ERROR, progress, say};
use crate::platform::skc_mounts;
use crate::{
    daemon::{Client, Settings, calls},
    model::{Advice, Severity},
    mount::point::{self, State},
    pages::count,
};

/// What skc can work without is a warning, and leaves the exit code alone.
#[derive(Clone, Copy, PartialEq)]
enum Need {
    Optional,
    Required,
}

#[derive(Default)]
struct Report {
    lines: Vec<String>,
    failed: bool,
}

impl Report {
    fn check<T>(
        &mut self,
        what: &str,
        need: Need,
        outcome: Result<T>,
        describe: impl FnOnce(&T) -> String,
    ) -> Option<T> {
        match &outcome {
            Ok(found) => self.lines.push(format!("ok    {what}: {}", describe(found))),
            Err(error) => {
                let Advice { error, hint } = error.into();
                self.failed |= need == Need::Required;
                self.lines.push(format!("{}  {what}: {error}", if need == Need::Required { "FAIL" } else { "warn" }));
                self.lines.push(format!("      cure: {hint}"));
            }
        }
        outcome.ok()
    }
}

pub fn run(settings: Result<Settings>, verify: bool) -> Result<ExitCode> {
    let mut report = Report::default();
    report.check("FUSE", Need::Optional, point::check_fuse().map_err(Into::into), |()| "available".into());
    for mount in skc_mounts() {
        let dead = Advice::new(
            format!("{} is dead: its daemon is gone", mount.display()),
            "`skc mount` it again, or `skc unmount` it",
        );
        let outcome = if point::state(&mount) == State::Dead { Err(dead.into()) } else { Ok(()) };
        report.check("mount", Need::Optional, outcome, |()| mount.display().to_string());
    }
    if let Some(settings) =
        report.check("store", Need::Required, settings, |settings| settings.layout.root().display().to_string())
    {
        report.check("embedder", Need::Optional, settings.models.load_embedder(), |embedder| embedder.name.clone());
        report.check("disk", Need::Required, free_space(&settings), |free| format!("{} MiB free", free >> 20));
        if let Some(mut client) =
            report.check("daemon", Need::Required, Client::connect(&settings.layout), |_| "running".into())
        {
            check_store(&mut report, &mut client, &settings)?;
            if verify {
                let verified = progress::while_doing("Comparing with a clean build", || client.call(&calls::Verify {}));
                report.check("pages", Need::Required, verified, |&pages| {
                    format!("{} the same as in a clean build", count(pages, "page"))
                });
            }
        }
    }
    report.lines.iter().try_for_each(say)?;
    Ok(if report.failed { ERROR.into() } else { ExitCode::SUCCESS })
}

fn check_store(report: &mut Report, client: &mut Client, settings: &Settings) -> Result<()> {
    report.check("ledger", Need::Required, client.call(&calls::CheckLedger {}), |()| "whole".into());
    client.call(&calls::Recheck {})?;
    let status = client.call(&calls::Status {})?;
    let compiling = || match &status.progress.failure {
        Some(failure) => bail!(Advice::new(failure, "free some space or mend the disk; skc carries on by itself")),
        None => Ok(()),
    };
    report.check("compiling", Need::Required, compiling(), |()| {
        format!("{}, {} skipped", count(status.documents, "document"), status.skipped)
    });
    for offline in status.problems.iter().filter(|problem| problem.state == Severity::Offline) {
        let advice = Advice::new(
            format!("{} is {}", offline.origin, offline.reason),
            "bring it back, or `skc remove` its source",
        );
        report.check("source", Need::Optional, Err(advice.into()), |()| String::new());
    }
    let differences = settings.differences(client);
    let same = || {
        ensure!(
            differences.is_empty(),
            Advice::new(format!("the daemon differs in {}", differences.join(", ")), "`skc stop`, then mount again")
        );
        Ok(())
    };
    report.check("settings", Need::Optional, same(), |()| "the daemon's are the same".into());
    Ok(())
}

fn free_space(settings: &Settings) -> Result<u64> {
    let disk = rustix::fs::statvfs(settings.layout.root())?;
    let free = disk.f_bavail * disk.f_frsize;
    ensure!(
        free >= 16 << 20,
        Advice::new(format!("only {} KiB is free", free >> 10), "free some space on the store's disk")
    );
    Ok(free)
}
