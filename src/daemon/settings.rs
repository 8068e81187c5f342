//! What the environment and `config.toml` ask of a daemon.

use std::{collections::BTreeMap, env, path::PathBuf};

use anyhow::{Context, Result};

use super::Client;
use crate::{
    infer::Models,
    model::{Advice, Clock, Hash},
    store::{Config, Layout},
};

#[derive(Clone)]
pub struct Settings {
    pub layout: Layout,
    pub clock: Clock,
    pub models: Models,
}

impl Settings {
    /// Creates the store if need be.
    pub fn load(store: Option<PathBuf>) -> Result<Self> {
        let (clock, layout) = (Self::clock()?, Self::layout(store)?);
        let models = Models {
            cache: dirs::cache_dir().with_context(homeless)?.join("skc"),
            offline: variable("SKC_OFFLINE").is_some_and(|value| value != "0" && value != "false"),
            config: Config::load(&layout)?.models(),
        };
        Ok(Self { layout, clock, models })
    }

    pub fn clock() -> Result<Clock> {
        let unreadable = |error| {
            Advice::new(format!("SKC_NOW can't be read: {error}"), "write it in RFC 3339, such as 2026-03-14T09:30:00Z")
        };
        Ok(Clock { fixed: variable("SKC_NOW").map(|now| now.parse()).transpose().map_err(unreadable)? })
    }

    /// The store alone, for what must work even when the other settings can't be read.
    pub fn layout(store: Option<PathBuf>) -> Result<Layout> {
        Layout::create(&Self::store(store)?)
    }

    /// Where the store is, or would be.
    pub fn store(store: Option<PathBuf>) -> Result<PathBuf> {
        store.or_else(|| Some(dirs::data_dir()?.join("skc"))).with_context(homeless)
    }

    /// A digest of each setting that a running daemon would not take up, as `name=digest` with commas between.
    pub(super) fn fingerprint(&self) -> String {
        let settings = BTreeMap::from([
            ("SKC_NOW", format!("{:?}", self.clock.fixed)),
            ("SKC_OFFLINE", self.models.offline.to_string()),
            ("cache folder", self.models.cache.display().to_string()),
            ("version of skc", env!("CARGO_PKG_VERSION").to_owned()),
        ]);
        settings.iter().map(|(name, value)| format!("{name}={}", Hash::of(value).short())).collect::<Vec<_>>().join(",")
    }

    /// The names of the settings that differ from those of the daemon that `client` has called.
    pub fn differences(&self, client: &Client) -> Vec<String> {
        let own = self.fingerprint();
        let differs = |setting: &&str| client.daemon_settings.as_ref().is_some_and(|theirs| !theirs.contains(setting));
        own.split(',').filter(differs).filter_map(|setting| Some(setting.split_once('=')?.0.to_owned())).collect()
    }
}

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

fn homeless() -> Advice {
    Advice::new("there is no home folder", "set HOME, or XDG_DATA_HOME and XDG_CACHE_HOME")
}
