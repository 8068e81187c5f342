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
/// The service gets each of these that is set when it is installed.
const KEPT_SETTINGS: [&str; 15] = [
    "SKC_OFFLINE",
    "SKC_NOW",
    "ORT_DYLIB_PATH",
    "HF_ENDPOINT",
    "TZ",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "HTTPS_PROXY",
    "https_proxy",
    "HTTP_PROXY",
    "http_proxy",
    "ALL_PROXY",
    "all_proxy",
    "NO_PROXY",
    "no_proxy",
];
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
    let cache = settings.models.cache.parent().unwrap_or(&settings.models.cache);
    let mut environment = vec![format!("XDG_CACHE_HOME={}", cache.display())];
    for name in KEPT_SETTINGS {
        let Some(value) = std::env::var(name).ok().filter(|value| !value.is_empty()) else { continue };
        // The service starts in another folder.
        let is_relative_path = name == "ORT_DYLIB_PATH" && value.contains('/');
        let value = if is_relative_path { std::path::absolute(&value)?.display().to_string() } else { value };
        environment.push(format!("{name}={value}"));
    }
    let environment: Vec<String> =
        environment.iter().map(|setting| format!("Environment={}", quoted(setting))).collect();
    let mut environment = environment.join("\n");
    // A key is not written into the unit. systemd hands it on if its own environment has it.
    if let Some(key) = settings.models.config.llm.as_ref().and_then(|llm| llm.api_key_variable.as_deref()) {
        environment += &format!("\nPassEnvironment={}", quoted(key));
    }
    Ok(format!(
        "{MARK}
[Unit]
Description=skc memory

[Service]
{environment}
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
