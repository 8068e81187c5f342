//! The optional models: each is built once from its publisher's weights, into a folder of the shared cache.

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{
    Download, Models, bert, download,
    manifest::{ModelManifest, OptionalManifest, Pooling, Role, Usage, sha256},
};
use crate::{code_version, error::Error, model::Hash};

const CARD: &str = "card.json";
const FILES: [&str; 2] = ["model.onnx", "tokenizer.json"];

/// What was built. It is written last, so a folder that has one is whole.
#[derive(Serialize, Deserialize)]
pub(super) struct Card {
    pub role: Role,
    pub checksums: [String; 2],
    pub usage: Usage,
    /// The names of a classifier's outputs.
    pub labels: Vec<String>,
}

pub struct Listed {
    pub name: String,
    pub role: Role,
    pub repository: String,
    /// Of the download, where it is known beforehand.
    pub bytes: Option<u64>,
    pub is_installed: bool,
}

impl Models {
    /// Those with a manifest, and then any other that the configuration names.
    pub fn list(&self) -> Vec<Listed> {
        let listed = |name: &str, role, repository: &str, bytes| Listed {
            name: name.into(),
            role,
            repository: repository.into(),
            bytes,
            is_installed: self.card(name).is_ok(),
        };
        let mut all: Vec<Listed> = OptionalManifest::all()
            .iter()
            .map(|known| {
                listed(
                    &known.name,
                    known.role,
                    &known.repository,
                    Some(known.files.iter().map(|file| file.bytes).sum()),
                )
            })
            .collect();
        for role in [Role::Embedder, Role::Ner, Role::Rerank] {
            let other = self.config.chosen(role).filter(|name| all.iter().all(|known| known.name != *name));
            all.extend(other.map(|name| listed(name, role, name, None)));
        }
        all
    }

    /// `name` is that of a manifest, or `owner/repository` on Hugging Face. One that is whole is left as it is.
    pub fn install(&self, name: &str, report: &dyn Fn(Download)) -> Result<Role> {
        let manifest = OptionalManifest::all().into_iter().find(|known| known.name == name);
        let is_repository = name.split('/').count() == 2
            && name.split('/').all(|part| {
                part.starts_with(char::is_alphanumeric)
                    && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
            });
        ensure!(
            manifest.is_some() || is_repository,
            Error::invalid(
                format!("there is no model named {name}"),
                "give one from `skc models list`, or a BERT on Hugging Face as owner/name"
            )
        );
        let _lock = self.lock()?;
        if let Ok((card, _)) = self.verified(name) {
            return Ok(card.role);
        }
        self.permit(name)?;
        let (folder, originals) = (self.folder_of(name), self.folder_of(name).join("originals"));
        match &manifest {
            Some(known) => {
                known.files.iter().filter(|file| file.verify(&originals.join(&file.path)).is_err()).try_for_each(
                    |file| {
                        download::over_http(
                            &download::address(&known.repository, &known.revision, &file.path),
                            file,
                            &originals.join(&file.path),
                            report,
                        )
                    },
                )?
            }
            None => fetch_unpinned(name, &originals, report).map_err(|error| {
                Error::invalid(
                    format!("{name} can't be fetched: {error:#}"),
                    "name a BERT with config.json and model.safetensors",
                )
            })?,
        }
        let card = build(&originals, &folder, manifest.and_then(|known| known.usage));
        fs::remove_dir_all(originals)?;
        let card = card.map_err(|error| {
            Error::invalid(format!("{name} can't be built: {error:#}"), "`skc models list` has models that can")
        })?;
        fs::write(folder.join(CARD), serde_json::to_vec(&card)?)?;
        Ok(card.role)
    }

    /// Whether there was anything to delete.
    pub fn uninstall(&self, name: &str) -> Result<bool> {
        let (_lock, folder) = (self.lock()?, self.folder_of(name));
        Ok(folder.exists().then(|| fs::remove_dir_all(folder)).transpose()?.is_some())
    }

    /// The same for two models only if their outputs are.
    pub fn identity(&self, name: &str) -> Result<Hash> {
        Ok(Hash::of(self.card(name)?.checksums.concat() + code_version::INFERENCE))
    }

    /// With the graph and the tokenizer, which are as they were built.
    pub(super) fn verified(&self, name: &str) -> Result<(Card, [PathBuf; 2])> {
        let (card, files) = (self.card(name)?, FILES.map(|file| self.folder_of(name).join(file)));
        let is_whole = files
            .iter()
            .zip(&card.checksums)
            .all(|(file, checksum)| sha256(file).is_ok_and(|found| found == *checksum));
        ensure!(
            is_whole,
            Error::invalid(format!("the model {name} is cut short or changed"), format!("run `skc models add {name}`"))
        );
        Ok((card, files))
    }

    fn card(&self, name: &str) -> Result<Card> {
        let card = fs::read(self.folder_of(name).join(CARD)).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
        Ok(card.ok_or_else(|| {
            Error::invalid(format!("the model {name} is not installed"), format!("run `skc models add {name}`"))
        })?)
    }

    fn folder_of(&self, name: &str) -> PathBuf {
        self.cache.join("built").join(crate::formats::inert::file_stem(name))
    }
}

fn fetch_unpinned(repository: &str, folder: &Path, report: &dyn Fn(Download)) -> Result<()> {
    let fetch =
        |file: &str| download::unpinned(&download::address(repository, "main", file), &folder.join(file), report);
    fetch("config.json")?;
    read_json::<bert::Config>(&folder.join("config.json"))?.role()?;
    fetch("tokenizer.json").or_else(|_| fetch("vocab.txt").and_then(|()| fetch("tokenizer_config.json")))?;
    // Only some embedders have one.
    fetch("1_Pooling/config.json").ok();
    fetch("model.safetensors")
}

fn build(originals: &Path, folder: &Path, usage: Option<Usage>) -> Result<Card> {
    let (config, [model, tokenizer]) =
        (read_json::<bert::Config>(&originals.join("config.json"))?, FILES.map(|file| folder.join(file)));
    let described = fs::read(originals.join(FILES[1])).or_else(|_| word_pieces(originals))?;
    for (file, bytes) in
        [(&model, bert::build(&config, &fs::read(originals.join("model.safetensors"))?)?), (&tokenizer, described)]
    {
        fs::write(file, bytes)?;
        File::open(file)?.sync_all()?;
    }
    let usage = usage
        .unwrap_or_else(|| Usage { pooling: Pooling::in_folder(originals), ..ModelManifest::default_embedder().usage });
    Ok(Card {
        role: config.role()?,
        checksums: [sha256(&model)?, sha256(&tokenizer)?],
        usage,
        labels: config.id2label.into_values().collect(),
    })
}

/// The `tokenizer.json` of a model that is older than that format.
fn word_pieces(originals: &Path) -> Result<Vec<u8>> {
    let vocabulary: serde_json::Map<String, Value> = fs::read_to_string(originals.join("vocab.txt"))?
        .lines()
        .zip(0..)
        .map(|(piece, id)| (piece.to_owned(), json!(id)))
        .collect();
    let lowercase = read_json::<Value>(&originals.join("tokenizer_config.json"))?["do_lower_case"] != false;
    let special = |name: &str| {
        anyhow::Ok(json!([name, vocabulary.get(name).with_context(|| format!("vocab.txt lacks {name}"))?]))
    };
    Ok(serde_json::to_vec(&json!({
    "version": "1.0",
    "added_tokens": [],
    "normalizer": {"type": "BertNormalizer", "clean_text": true, "handle_chinese_chars": true, "strip_accents": null, "lowercase": lowercase},
    "pre_tokenizer": {"type": "BertPreTokenizer"},
    "post_processor": {"type": "BertProcessing", "cls": special("[CLS]")?, "sep": special("[SEP]")?},
    "decoder": {"type": "WordPiece", "prefix": "##", "cleanup": true},
    "model": {
        "type": "WordPiece", "unk_token": "[UNK]", "continuing_subword_prefix": "##",
        "max_input_chars_per_word": 100, "vocab": vocabulary,
    },
    }))?)
}

fn read_json<T: serde::de::DeserializeOwned>(file: &Path) -> Result<T> {
    serde_json::from_slice(&fs::read(file)?).with_context(|| format!("reading {}", file.display()))
}
