//! The settings that choose models and say how to use them.

use std::{
    collections::BTreeMap,
    fmt, fs,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::llm::LlmConfig;

/// A sentence-transformers model states its pooling in this file.
pub(super) const POOLING_FILE: &str = "1_Pooling/config.json";

/// What `config.toml` says of models.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ModelConfig {
    pub embedder: EmbedderConfig,
    pub reader: ReaderConfig,
    /// The `[models]` table, which names the optional model to use in each role.
    pub chosen: BTreeMap<Role, String>,
    pub llm: Option<LlmConfig>,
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
    /// Named-entity recognition, which is the job of the name finder.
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

/// The `[reader]` table of `config.toml`.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ReaderConfig {
    pub enabled: Option<bool>,
}

/// How the vectors of a text's tokens become one vector.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Pooling {
    /// They are averaged.
    Mean,
    /// The vector of the first token, `[CLS]`, stands for the text.
    Cls,
}

impl Pooling {
    /// Reads the pooling from the folder of a sentence-transformers model. The default is the mean.
    pub(super) fn in_folder(folder: &Path) -> Self {
        let Ok(bytes) = fs::read(folder.join(POOLING_FILE)) else { return Self::Mean };
        let config: Value = serde_json::from_slice(&bytes).unwrap_or_default();
        if config["pooling_mode_cls_token"] == true { Self::Cls } else { Self::Mean }
    }
}

/// How an embedder expects to be used.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Usage {
    pub pooling: Pooling,
    pub max_tokens: usize,
    pub query_prefix: String,
    pub passage_prefix: String,
}
