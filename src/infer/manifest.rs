//! The manifests of `ort-models/`, and the settings that choose another embedder.

use std::{
    collections::HashMap,
    fs::File,
    io::{self, Read},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use sha2::{Digest, Sha256};

/// The `[embedder]` table of `config.toml`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct EmbedderConfig {
    pub enabled: Option<bool>,
    /// A folder with an ONNX model and its `tokenizer.json`, in place of the default embedder.
    pub path: Option<PathBuf>,
    pub pooling: Option<Pooling>,
    pub max_tokens: Option<usize>,
    pub query_prefix: Option<String>,
    pub passage_prefix: Option<String>,
}

/// How a model's token vectors become one.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Pooling {
    Mean,
    Cls,
}

/// How a model expects to be used.
#[derive(Clone, Debug, Deserialize)]
pub(super) struct Usage {
    pub pooling: Pooling,
    pub max_tokens: usize,
    pub query_prefix: String,
    pub passage_prefix: String,
}

#[derive(Deserialize)]
pub(super) struct ModelManifest {
    pub name: String,
    pub repository: String,
    pub revision: String,
    pub usage: Usage,
    pub model: PinnedFile,
    pub tokenizer: PinnedFile,
}

impl ModelManifest {
    pub fn default_embedder() -> Self {
        toml::from_str(include_str!("../../ort-models/all-MiniLM-L6-v2.toml")).expect("the manifest is tested")
    }
}

#[derive(Deserialize)]
pub(super) struct RuntimeManifest {
    pub version: String,
    pub python: String,
    /// By processor architecture.
    builds: HashMap<String, RuntimeBuild>,
}

#[derive(Deserialize)]
pub(super) struct RuntimeBuild {
    pub platform: String,
    pub library: PinnedFile,
}

impl RuntimeManifest {
    pub fn pinned() -> Self {
        toml::from_str(include_str!("../../ort-models/onnxruntime.toml")).expect("the manifest is tested")
    }

    pub fn build(&self) -> Result<&RuntimeBuild> {
        let machine = std::env::consts::ARCH;
        self.builds
            .get(machine)
            .with_context(|| format!("no ONNX Runtime is known for {machine}: set ORT_DYLIB_PATH to one"))
    }
}

#[derive(Deserialize)]
pub(super) struct PinnedFile {
    pub path: String,
    pub bytes: u64,
    pub sha256: String,
}

impl PinnedFile {
    pub fn verify(&self, file: &Path) -> Result<()> {
        let found = sha256(file).with_context(|| format!("{} can't be read", file.display()))?;
        ensure!(found == self.sha256, "{} is cut short or changed: its checksum is wrong", file.display());
        Ok(())
    }
}

pub(super) fn sha256(path: &Path) -> io::Result<String> {
    let (mut file, mut digest, mut buffer) = (File::open(path)?, Sha256::new(), vec![0; 1 << 16]);
    loop {
        match file.read(&mut buffer)? {
            0 => return Ok(hex::encode(digest.finalize())),
            length => digest.update(&buffer[..length]),
        }
    }
}
