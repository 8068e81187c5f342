//! The manifests of `ort-models/`, which pin each download to a size and a checksum.

use std::{
    collections::HashMap,
    env::consts::ARCH,
    fs::File,
    io::{self, Read},
    path::Path,
};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use sha2::{Digest, Sha256};

use super::config::{Role, Usage};

const BUFFER_BYTES: usize = 1 << 16;

/// Describes the default embedder, which is downloaded as a finished ONNX graph.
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
    pub(crate) fn default_embedder() -> Self {
        toml::from_str(include_str!("../../ort-models/all-MiniLM-L6-v2.toml")).expect("the manifest is tested")
    }
}

/// Describes an optional model, whose graph is built on this machine from its publisher's `files`.
#[derive(Deserialize)]
pub(super) struct OptionalManifest {
    pub name: String,
    pub role: Role,
    pub repository: String,
    pub revision: String,
    pub usage: Option<Usage>,
    pub files: Vec<PinnedFile>,
}

impl OptionalManifest {
    pub(crate) fn all() -> Vec<Self> {
        [
            include_str!("../../ort-models/ner.toml"),
            include_str!("../../ort-models/rerank.toml"),
            include_str!("../../ort-models/multilingual.toml"),
            include_str!("../../ort-models/e5.toml"),
        ]
        .iter()
        .map(|manifest| toml::from_str(manifest).expect("the manifest is tested"))
        .collect()
    }
}

/// Describes the Python wheels that ONNX Runtime's library is taken from.
#[derive(Deserialize)]
pub(super) struct RuntimeManifest {
    pub version: String,
    /// The version of Python whose wheel pip is asked for.
    pub python: String,
    /// The key is the processor architecture, such as `x86_64`.
    builds: HashMap<String, RuntimeBuild>,
}

#[derive(Deserialize)]
pub(super) struct RuntimeBuild {
    pub platform: String,
    pub library: PinnedFile,
}

impl RuntimeManifest {
    pub(crate) fn pinned() -> Self {
        toml::from_str(include_str!("../../ort-models/onnxruntime.toml")).expect("the manifest is tested")
    }

    /// Returns the build for this machine's processor.
    pub(crate) fn build(&self) -> Result<&RuntimeBuild> {
        self.builds.get(ARCH).with_context(|| format!("no ONNX Runtime is known for {ARCH}: set ORT_DYLIB_PATH to one"))
    }
}

/// A file in a repository or a wheel, with the size and the checksum that it must have.
#[derive(Deserialize)]
pub(super) struct PinnedFile {
    pub path: String,
    pub bytes: u64,
    pub sha256: String,
}

impl PinnedFile {
    pub(crate) fn verify(&self, file: &Path) -> Result<()> {
        let found = sha256(file).with_context(|| format!("{} can't be read", file.display()))?;
        ensure!(found == self.sha256, "{} is cut short or changed: its checksum is wrong", file.display());
        Ok(())
    }
}

pub(super) fn sha256(path: &Path) -> io::Result<String> {
    let mut file = File::open(path)?;
    let mut digest = Sha256::new();
    let mut buffer = vec![0; BUFFER_BYTES];
    loop {
        match file.read(&mut buffer)? {
            0 => return Ok(hex::encode(digest.finalize())),
            length => digest.update(&buffer[..length]),
        }
    }
}
