//! `skc service`.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context as _, Result, ensure};
use serde_json::Value;

use crate::{
    daemon::{Client, Settings},
    error::Error,
    frontends::cli::context::Cli,
    mount::point::{self, State},
    store::replace_file,
};

const UNIT: &str = "skc.service";
const FIRST_LINE: &str = "# Written by `skc service install`.";
/// The service gets each of these variables that is set when it is installed.
#[rustfmt::skip]
const KEPT_VARIABLES: [&str; 15] = [
    "SKC_OFFLINE", "SKC_NOW", "ORT_DYLIB_PATH", "HF_ENDPOINT", "TZ", "SSL_CERT_FILE", "SSL_CERT_DIR",
    "HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy", "ALL_PROXY", "all_proxy", "NO_PROXY", "no_proxy",
];

/// Mount at every login, as a systemd user service
#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Write the unit, enable it and start it
    Install {
        /// Where to mount [default: ~/memory]
        dir: Option<PathBuf>,
    },
    /// Stop the service and delete its unit
    Uninstall,
}

pub(crate) fn run(args: Args, cli: &mut Cli) -> Result<()> {
    let units = dirs::config_dir().context("there is no home folder")?.join("systemd/user");
    let file = units.join(UNIT);
    let is_own = !file.exists() || fs::read_to_string(&file).is_ok_and(|unit| unit.starts_with(FIRST_LINE));
    ensure!(
        is_own,
        Error::invalid(
            format!("{} was not written by skc", file.display()),
            "move it aside, or manage it with systemctl"
        )
    );
    match args.action {
        Action::Install { dir } => install(&units, dir, cli),
        Action::Uninstall => uninstall(&file, cli),
    }
}

fn install(units: &Path, dir: Option<PathBuf>, cli: &mut Cli) -> Result<()> {
    let settings = cli.settings()?;
    let dir = dir.or_else(|| Some(dirs::home_dir()?.join("memory"))).context("there is no home folder")?;
    let folder = point::resolve(&dir)?;
    if point::state(&folder) == State::Bare {
        point::prepare(&folder, settings.layout.root())?;
    }
    let file = units.join(UNIT);
    fs::create_dir_all(units)?;
    replace_file(&file, unit(&settings, &folder)?.as_bytes())?;
    cli.say(format!("Wrote {}.", file.display()))?;

    if let Err(why) = systemctl(&["daemon-reload"]) {
        return cli
            .say(format!("systemd could not be reached ({why}). Once it can: systemctl --user enable --now {UNIT}"));
    }
    Client::stop(&settings.layout)?;
    for action in ["enable", "restart"] {
        systemctl(&[action, UNIT])
            .map_err(|why| Error::failed(why, format!("`journalctl --user -u {UNIT}` says more")))?;
    }
    cli.say(format!("skc is mounted on {} at every login.", folder.display()))
}

fn uninstall(file: &Path, cli: &mut Cli) -> Result<()> {
    ensure!(file.exists(), Error::invalid("the service is not installed", "`skc service install` installs it"));
    // The unit is to go even if systemd can't be reached.
    systemctl(&["disable", "--now", UNIT]).ok();
    fs::remove_file(file)?;
    cli.say(format!("Removed {}.", file.display()))
}

fn unit(settings: &Settings, mount_point: &Path) -> Result<String> {
    let program = argument(&env::current_exe()?)?;
    let store = argument(settings.layout.root())?;
    let mount_point = argument(mount_point)?;
    let environment = environment(settings)?.join("\n");
    Ok(format!(
        "{FIRST_LINE}
[Unit]
Description=skc memory

[Service]
{environment}
ExecStart={program} --store {store} mount --foreground {mount_point}
Restart=on-failure
RestartSec=2

[Install]
WantedBy=default.target
"
    ))
}

/// The lines of the unit that set its environment.
fn environment(settings: &Settings) -> Result<Vec<String>> {
    let line = |name: &str, value: &str| format!("Environment={}", quoted(&format!("{name}={value}")));
    let cache = settings.models.cache.parent().unwrap_or(&settings.models.cache);
    let mut lines = vec![line("XDG_CACHE_HOME", &cache.to_string_lossy())];
    for name in KEPT_VARIABLES {
        let mut value = env::var(name).unwrap_or_default();
        // The service starts in another folder.
        if name == "ORT_DYLIB_PATH" && value.contains('/') {
            value = std::path::absolute(&value)?.display().to_string();
        }
        if !value.is_empty() {
            lines.push(line(name, &value));
        }
    }
    // A key is not written into the unit. systemd hands it on if its own environment has it.
    if let Some(key) = settings.models.config.llm.as_ref().and_then(|llm| llm.api_key_variable.as_deref()) {
        lines.push(format!("PassEnvironment={}", quoted(key)));
    }
    Ok(lines)
}

/// systemd understands JSON's escapes, and also gives a meaning to `%`.
fn quoted(text: &str) -> String {
    Value::from(text).to_string().replace('%', "%%")
}

/// In a command, `$` has a meaning too.
fn argument(path: &Path) -> Result<String> {
    let text = path.to_str().with_context(|| format!("{} is not UTF-8", path.display()))?;
    Ok(quoted(text).replace('$', "$$"))
}

/// The error is what systemctl said.
fn systemctl(arguments: &[&str]) -> Result<(), String> {
    let output = Command::new("systemctl")
        .arg("--user")
        .args(arguments)
        .output()
        .map_err(|error| format!("systemctl: {error}"))?;
    if output.status.success() { Ok(()) } else { Err(String::from_utf8_lossy(&output.stderr).trim().to_owned()) }
}
