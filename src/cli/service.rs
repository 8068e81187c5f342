//! `skc service`: a systemd user unit that keeps a mount.

use std::{fs, path::Path, process::Command};

use anyhow::{Context, Result, ensure};

use super::{args::ServiceAction, say};
use crate::{
    daemon::{Client, Settings},
    model::Advice,
    mount::point,
    store::replace_file,
};

const UNIT: &str = "skc.service";
const MARK: &str = "# Written by `skc service install`.";

pub fn run(settings: &Settings, action: ServiceAction) -> Result<()> {
    let folder = dirs::config_dir().context("there is no home folder")?.join("systemd/user");
    let file = folder.join(UNIT);
    let is_own = fs::read_to_string(&file).map_or(!file.exists(), |unit| unit.starts_with(MARK));
    ensure!(
        is_own,
        Advice::new(format!("{} was not written by skc", file.display()), "move it aside, or manage it with systemctl")
    );
    let ServiceAction::Install { dir } = action else {
        ensure!(file.exists(), Advice::new("the service is not installed", "`skc service install` installs it"));
        systemctl(&["disable", "--now", UNIT]).ok();
        fs::remove_file(&file)?;
        return say(format!("Removed {}.", file.display()));
    };
    let point =
        point::resolve(&dir.or_else(|| Some(dirs::home_dir()?.join("memory"))).context("there is no home folder")?)?;
    if point::state(&point) == point::State::Bare {
        point::prepare(&point, settings.layout.root())?;
    }
    fs::create_dir_all(&folder)?;
    replace_file(&file, unit(settings, &point)?.as_bytes())?;
    say(format!("Wrote {}.", file.display()))?;
    if let Err(why) = systemctl(&["daemon-reload"]) {
        return say(format!("systemd could not be reached ({why}). Once it can: systemctl --user enable --now {UNIT}"));
    }
    Client::stop(&settings.layout)?;
    systemctl(&["enable", UNIT])
        .and_then(|()| systemctl(&["restart", UNIT]))
        .map_err(|why| Advice::new(why, format!("`journalctl --user -u {UNIT}` says more")))?;
    say(format!("skc is mounted on {} at every login.", point.display()))
}

fn unit(settings: &Settings, point: &Path) -> Result<String> {
    // JSON's escapes are among systemd's, which also gives a meaning to `%`, and in a command to `$`.
    let quoted = |text: &str| serde_json::Value::from(text).to_string().replace('%', "%%");
    let word = |path: &Path| {
        path.to_str()
            .map(|text| quoted(text).replace('$', "$$"))
            .with_context(|| format!("{} is not UTF-8", path.display()))
    };
    let (program, store, point) = (word(&std::env::current_exe()?)?, word(settings.layout.root())?, word(point)?);
    let cache = quoted(&format!(
        "XDG_CACHE_HOME={}",
        settings.models.cache.parent().unwrap_or(&settings.models.cache).display()
    ));
    Ok(format!(
        "{MARK}
[Unit]
Description=skc memory

[Service]
Environment={cache}
ExecStart={program} --store {store} mount --foreground {point}
Restart=on-failure
RestartSec=2

[Install]
WantedBy=default.target
"
    ))
}

fn systemctl(arguments: &[&str]) -> Result<(), String> {
    let output = Command::new("systemctl")
        .arg("--user")
        .args(arguments)
        .output()
        .map_err(|error| format!("systemctl: {error}"))?;
    if output.status.success() { Ok(()) } else { Err(String::from_utf8_lossy(&output.stderr).trim().to_owned()) }
}
