//! Converts the files that a BERT is published as into the two that skc runs: an ONNX graph and a tokenizer.

use std::{
    fs::{self, File},
    io,
    path::Path,
};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Map, Value, json};

use super::{
    bert,
    config::{Pooling, Role, Usage},
    manifest::{ModelManifest, sha256},
};

pub(super) const MODEL_FILE: &str = "model.onnx";
pub(super) const TOKENIZER_FILE: &str = "tokenizer.json";

/// Describes a model that has been converted.
#[derive(Serialize, Deserialize)]
pub(super) struct Card {
    pub role: Role,
    /// The SHA-256 of the graph, and then that of the tokenizer.
    pub checksums: [String; 2],
    pub usage: Usage,
    /// The names of a classifier's outputs.
    pub labels: Vec<String>,
}

/// Reads the publisher's files in `originals`, and writes the graph and the tokenizer into `folder`. With no `usage`,
/// the model is used as the default embedder is, but with its own pooling.
pub(super) fn convert(originals: &Path, folder: &Path, usage: Option<Usage>) -> Result<Card> {
    let config = read_config(originals)?;
    let tokenizer_json = fs::read(originals.join(TOKENIZER_FILE)).or_else(|_| tokenizer_from_vocabulary(originals))?;
    let graph = bert::build(&config, &fs::read(originals.join("model.safetensors"))?)?;

    let model = folder.join(MODEL_FILE);
    let tokenizer = folder.join(TOKENIZER_FILE);
    write_durably(&model, &graph)?;
    write_durably(&tokenizer, &tokenizer_json)?;

    let usage = usage
        .unwrap_or_else(|| Usage { pooling: Pooling::in_folder(originals), ..ModelManifest::default_embedder().usage });
    Ok(Card {
        role: config.role()?,
        checksums: [sha256(&model)?, sha256(&tokenizer)?],
        usage,
        labels: config.id2label.into_values().collect(),
    })
}

pub(super) fn read_config(originals: &Path) -> Result<bert::Config> {
    read_json(&originals.join("config.json"))
}

/// Makes a `tokenizer.json` from the `vocab.txt` of a model that is older than that format.
fn tokenizer_from_vocabulary(originals: &Path) -> Result<Vec<u8>> {
    let vocabulary: Map<String, Value> = fs::read_to_string(originals.join("vocab.txt"))?
        .lines()
        .zip(0..)
        .map(|(piece, id)| (piece.to_owned(), json!(id)))
        .collect();
    let settings: Value = read_json(&originals.join("tokenizer_config.json"))?;
    let lowercase = settings["do_lower_case"] != false;
    let special_token = |name: &str| -> Result<Value> {
        let id = vocabulary.get(name).with_context(|| format!("vocab.txt lacks {name}"))?;
        Ok(json!([name, id]))
    };
    let tokenizer = json!({
        "version": "1.0",
        "added_tokens": [],
        "normalizer": {
            "type": "BertNormalizer",
            "clean_text": true,
            "handle_chinese_chars": true,
            "strip_accents": null,
            "lowercase": lowercase,
        },
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "post_processor": {"type": "BertProcessing", "cls": special_token("[CLS]")?, "sep": special_token("[SEP]")?},
        "decoder": {"type": "WordPiece", "prefix": "##", "cleanup": true},
        "model": {
            "type": "WordPiece",
            "unk_token": "[UNK]",
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100,
            "vocab": vocabulary,
        },
    });
    Ok(serde_json::to_vec(&tokenizer)?)
}

fn write_durably(file: &Path, bytes: &[u8]) -> io::Result<()> {
    fs::write(file, bytes)?;
    File::open(file)?.sync_all()
}

fn read_json<T: DeserializeOwned>(file: &Path) -> Result<T> {
    serde_json::from_slice(&fs::read(file)?).with_context(|| format!("reading {}", file.display()))
}
