//! What the environment and `config.toml` ask of a daemon.

use std::{env, path::PathBuf};

use anyhow::Result;

use crate::{
    error::Error,
    inference::Models,
    model::{Clock, Hash},
    store::{Config, Layout},
};

#[derive(Clone)]
pub struct Settings {
    pub layout: Layout,
    pub clock: Clock,
    pub models: Models,
}

impl Settings {
    /// Creates the store if need be. With no `store`, it is the default one.
    pub fn load(store: Option<PathBuf>) -> Result<Self> {
        let clock = Self::clock()?;
        let layout = Self::layout(store)?;
        let models = Models {
            cache: dirs::cache_dir().ok_or_else(no_home)?.join("skc"),
            offline: variable("SKC_OFFLINE").is_some_and(|value| value != "0" && value != "false"),
            config: Config::load(&layout)?.models(),
        };
        Ok(Self { layout, clock, models })
    }

    pub fn clock() -> Result<Clock> {
        let Some(now) = variable("SKC_NOW") else { return Ok(Clock::default()) };
        let unreadable = |error| {
            Error::invalid(
                format!("SKC_NOW can't be read: {error}"),
                "write it in RFC 3339, such as 2026-03-14T09:30:00Z",
            )
        };
        Ok(Clock { fixed: Some(now.parse().map_err(unreadable)?) })
    }

    /// The store alone, for what must work even when the other settings can't be read.
    pub fn layout(store: Option<PathBuf>) -> Result<Layout> {
        Layout::create(&Self::store_path(store)?)
    }

    /// Where the store is, or would be.
    pub fn store_path(store: Option<PathBuf>) -> Result<PathBuf> {
        match store {
            Some(store) => Ok(store),
            None => Ok(dirs::data_dir().ok_or_else(no_home)?.join("skc")),
        }
    }

    /// The settings that a running daemon would not take up, each as `name=hash`, with commas between them.
    pub(super) fn fingerprint(&self) -> String {
        self.hashed().map(|(name, hash)| format!("{name}={hash}")).join(",")
    }

    /// The names of the settings that are different in another `fingerprint`.
    pub(super) fn differences(&self, fingerprint: &str) -> Vec<String> {
        let differing =
            self.hashed().into_iter().filter(|(name, hash)| !fingerprint.contains(&format!("{name}={hash}")));
        differing.map(|(name, _)| name.to_owned()).collect()
    }

    fn hashed(&self) -> [(&'static str, String); 4] {
        let settings = [
            ("SKC_NOW", self.clock.fixed.map(|now| now.to_string()).unwrap_or_default()),
            ("SKC_OFFLINE", self.models.offline.to_string()),
            ("cache folder", self.models.cache.display().to_string()),
            ("version of skc", env!("CARGO_PKG_VERSION").to_owned()),
        ];
        settings.map(|(name, value)| (name, Hash::of(value).short()))
    }
}

/// An empty variable counts as unset.
fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

fn no_home() -> Error {
    Error::invalid("there is no home folder", "set HOME, or XDG_DATA_HOME and XDG_CACHE_HOME")
}
