//! The manifests of `ort-models/`, and the settings that choose another embedder.

use std::{
    collections::{BTreeMap, HashMap},
    fmt,
    fs::File,
    io::{self, Read},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

/// What `config.toml` says of models.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ModelConfig {
    pub embedder: EmbedderConfig,
    pub chosen: BTreeMap<Role, String>,
    pub llm: Option<super::LlmConfig>,
}

impl ModelConfig {
    pub fn chosen(&self, role: Role) -> Option<&str> {
        self.chosen.get(&role).map(String::as_str)
    }
}

/// What an optional model is for. These are the keys of `[models]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Embedder,
    Ner,
    Rerank,
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Embedder => "embedder",
            Self::Ner => "ner",
            Self::Rerank => "rerank",
        })
    }
}

/// The `[embedder]` table of `config.toml`.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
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
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Pooling {
    Mean,
    Cls,
}

impl Pooling {
    /// As the files of a sentence-transformers model say.
    pub(super) fn in_folder(folder: &Path) -> Self {
        let config = std::fs::read(folder.join("1_Pooling/config.json"))
            .ok()
            .and_then(|bytes| serde_json::from_slice(&bytes).ok());
        if config.is_some_and(|config: serde_json::Value| config["pooling_mode_cls_token"] == true) {
            Self::Cls
        } else {
            Self::Mean
        }
    }
}

/// How a model expects to be used.
#[derive(Clone, Debug, Serialize, Deserialize)]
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
    pub(crate) fn default_embedder() -> Self {
        toml::from_str(include_str!("../../ort-models/all-MiniLM-L6-v2.toml")).expect("the manifest is tested")
    }
}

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
    pub(crate) fn pinned() -> Self {
        toml::from_str(include_str!("../../ort-models/onnxruntime.toml")).expect("the manifest is tested")
    }

    pub(crate) fn build(&self) -> Result<&RuntimeBuild> {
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
    pub(crate) fn verify(&self, file: &Path) -> Result<()> {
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
