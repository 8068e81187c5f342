//! Reads and edits the optional `config.toml`.

use std::{
    collections::BTreeMap,
    fs, io,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Result};
use encoding_rs::UTF_8;
use jiff::{Span, SpanRelativeTo};
use serde::Deserialize;
use toml_edit::DocumentMut;

use super::{Layout, replace_file};
use crate::{
    error::Error,
    inference::{EmbedderConfig, LlmConfig, ModelConfig, Role},
};

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Config {
    #[serde(default)]
    embedder: EmbedderConfig,
    #[serde(default)]
    models: BTreeMap<Role, String>,
    llm: Option<LlmConfig>,
    #[serde(default)]
    pub sync: SyncConfig,
    #[serde(default)]
    pub limits: Limits,
    /// How often each folder is exported and committed.
    #[serde(default)]
    pub exports: BTreeMap<PathBuf, Interval>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct SyncConfig {
    /// What other devices call this one.
    pub device: Option<String>,
}

/// How much of the disk the trash and the embedding cache may take, in MiB.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Limits {
    pub trash_mib: u32,
    pub embedding_cache_mib: u32,
}

impl Default for Limits {
    fn default() -> Self {
        Self { trash_mib: 1024, embedding_cache_mib: 256 }
    }
}

/// A length of time of at least a second, written like `30m` or `1d`.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Interval(pub Duration);

impl TryFrom<String> for Interval {
    type Error = Error;

    fn try_from(text: String) -> Result<Self, Error> {
        let length = text.parse::<Span>().and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()));
        match length {
            Ok(length) if length.as_secs() >= 1 => Ok(Self(length.unsigned_abs())),
            _ => Err(Error::invalid(format!("{text:?} is no interval"), "write it as 30m, 6h or 1d")),
        }
    }
}

impl Config {
    pub(crate) fn load(layout: &Layout) -> Result<Self> {
        let path = layout.config();
        let invalid = |why: String| {
            Error::invalid(
                format!("{}: {}", path.display(), why.trim_end()),
                "correct the file, or delete it for the defaults",
            )
        };
        let bytes = match fs::read(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Self::default()),
            other => other.map_err(|error| invalid(error.to_string()))?,
        };
        let mut config: Self = toml::from_str(&UTF_8.decode(&bytes).0).map_err(|error| invalid(error.to_string()))?;
        config.embedder.path = config.embedder.path.map(|folder| resolve_path(layout, &folder));
        Ok(config)
    }

    pub(crate) fn models(&self) -> ModelConfig {
        ModelConfig { embedder: self.embedder.clone(), chosen: self.models.clone(), llm: self.llm.clone() }
    }

    /// Sets a key of a table, or with no value removes it. The user's comments and order stay.
    pub(crate) fn set(layout: &Layout, table: &str, key: &str, value: Option<&str>) -> Result<()> {
        // A file that is invalid is reported, and left as it is.
        Self::load(layout)?;
        let bytes = fs::read(layout.config()).unwrap_or_default();
        let mut document: DocumentMut = UTF_8.decode(&bytes).0.parse()?;
        let table =
            document.entry(table).or_insert(toml_edit::table()).as_table_like_mut().context("a table is not one")?;
        match value {
            Some(value) => table.insert(key, toml_edit::value(value)),
            None => table.remove(key),
        };
        Ok(replace_file(&layout.config(), document.to_string().as_bytes())?)
    }
}

/// A path that starts with `~` is in the home folder, and any other relative path is in the store.
fn resolve_path(layout: &Layout, path: &Path) -> PathBuf {
    match (path.strip_prefix("~"), dirs::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => layout.root().join(path),
    }
}
