//! The optional `config.toml`.

use std::{fs, io};

use anyhow::Result;
use serde::Deserialize;

use super::Layout;
use crate::{infer::EmbedderConfig, model::Advice};

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Config {
    #[serde(default)]
    pub embedder: EmbedderConfig,
}

impl Config {
    pub fn load(layout: &Layout) -> Result<Self> {
        let path = layout.config();
        let invalid = |why: String| {
            Advice::new(
                format!("{}: {}", path.display(), why.trim_end()),
                "correct the file, or delete it for the defaults",
            )
        };
        let bytes = match fs::read(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Self::default()),
            other => other.map_err(|error| invalid(error.to_string()))?,
        };
        let mut config: Self =
            toml::from_str(&encoding_rs::UTF_8.decode(&bytes).0).map_err(|error| invalid(error.to_string()))?;
        config.embedder.path = config.embedder.path.map(|folder| match (folder.strip_prefix("~"), dirs::home_dir()) {
            (Ok(rest), Some(home)) => home.join(rest),
            _ => layout.root().join(folder),
        });
        Ok(config)
    }
}
