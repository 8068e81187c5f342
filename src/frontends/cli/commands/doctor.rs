//! `skc doctor`.

use std::path::Path;

use anyhow::{Result, bail, ensure};

use crate::{
    error::{Error, ErrorKind},
    frontends::cli::context::Cli,
    model::{Severity, Status},
    mount::point::{self, State},
    ops::{check_ledger::CheckLedger, recheck::Recheck, status::GetStatus, verify::Verify},
    pages::count,
    platform,
    store::Layout,
};

const LEAST_FREE_BYTES: u64 = 16 << 20;

/// Check this machine and the store, and say how to mend what is wrong
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Also compare every compiled page with a clean build
    #[arg(long)]
    verify: bool,
}

/// What skc can work without gives only a warning, and leaves the exit code alone.
#[derive(Clone, Copy, PartialEq)]
enum Need {
    Optional,
    Required,
}

#[derive(Default)]
struct Report {
    lines: Vec<String>,
    has_failed: bool,
}

impl Report {
    /// `outcome` has a few words on what was found. It tells whether the check has passed.
    fn add(&mut self, what: &str, need: Need, outcome: Result<String>) -> bool {
        let cause = match outcome {
            Ok(found) => {
                self.lines.push(format!("ok    {what}: {found}"));
                return true;
            }
            Err(cause) => Error::from(&cause),
        };
        let verdict = if need == Need::Required { "FAIL" } else { "warn" };
        self.has_failed |= need == Need::Required;
        self.lines.push(format!("{verdict}  {what}: {}", cause.message));
        self.lines.push(format!("      cure: {}", cause.hint));
        false
    }
}

pub(crate) fn run(args: Args, cli: &mut Cli) -> Result<()> {
    let mut report = Report::default();
    report.add("FUSE", Need::Optional, point::check_fuse().map(|()| "available".into()).map_err(Into::into));
    for mount in platform::skc_mounts() {
        report.add("mount", Need::Optional, check_mount(&mount));
    }
    let store = cli.settings().map(|settings| settings.layout.root().display().to_string());
    if report.add("store", Need::Required, store) {
        check_store(&mut report, args.verify, cli)?;
    }
    if report.has_failed {
        cli.exit_code = ErrorKind::Failed.exit_code();
    }
    cli.say_each(report.lines)
}

fn check_mount(mount: &Path) -> Result<String> {
    ensure!(
        point::state(mount) != State::Dead,
        Error::failed(
            format!("{} is dead: its daemon is gone", mount.display()),
            "`skc mount` it again, or `skc unmount` it"
        )
    );
    Ok(mount.display().to_string())
}

fn check_store(report: &mut Report, verify: bool, cli: &mut Cli) -> Result<()> {
    let settings = cli.settings()?;
    report.add("embedder", Need::Optional, settings.models.load_embedder().map(|embedder| embedder.name));
    report.add("disk", Need::Required, check_disk(&settings.layout));
    if !report.add("daemon", Need::Required, cli.client().map(|_| "running".into())) {
        return Ok(());
    }
    report.add("ledger", Need::Required, cli.call(CheckLedger {}).map(|()| "whole".into()));

    cli.call(Recheck {})?;
    let status = cli.call(GetStatus {})?;
    report.add("compiling", Need::Required, check_compiling(&status));
    for offline in status.problems.iter().filter(|problem| problem.state == Severity::Offline) {
        let error = Error::failed(
            format!("{} is {}", offline.origin, offline.reason),
            "bring it back, or `skc remove` its source",
        );
        report.add("source", Need::Optional, Err(error.into()));
    }
    report.add("settings", Need::Optional, check_settings(&cli.client()?.differing_settings(&settings)));
    if verify {
        let verified = cli.call_showing("Comparing with a clean build", Verify {});
        report.add(
            "pages",
            Need::Required,
            verified.map(|pages| format!("{} the same as in a clean build", count(pages, "page"))),
        );
    }
    Ok(())
}

fn check_disk(layout: &Layout) -> Result<String> {
    let disk = rustix::fs::statvfs(layout.root())?;
    let free = disk.f_bavail * disk.f_frsize;
    ensure!(
        free >= LEAST_FREE_BYTES,
        Error::failed(format!("only {} KiB is free", free >> 10), "free some space on the store's disk")
    );
    Ok(format!("{} MiB free", free >> 20))
}

fn check_compiling(status: &Status) -> Result<String> {
    if let Some(failure) = &status.progress.failure {
        bail!(Error::failed(failure, "free some space or mend the disk; skc carries on by itself"));
    }
    Ok(format!("{}, {} skipped", count(status.documents, "document"), status.skipped))
}

fn check_settings(differences: &[String]) -> Result<String> {
    ensure!(
        differences.is_empty(),
        Error::invalid(format!("the daemon differs in {}", differences.join(", ")), "`skc stop`, then mount again")
    );
    Ok("the daemon's are the same".into())
}
