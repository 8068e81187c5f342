//! Installs the optional models. Each is built once from its publisher's weights, into a folder of the shared cache.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Result, ensure};

use super::{
    config::{POOLING_FILE, Role},
    conversion::{self, Card, MODEL_FILE, TOKENIZER_FILE},
    download::{self, Download},
    manifest::{OptionalManifest, sha256},
    models::Models,
};
use crate::{code_version, error::Error, formats::inert, model::Hash};

/// The card is written last, so a folder that has one holds a complete model.
const CARD_FILE: &str = "card.json";

/// A line of `skc models list`.
pub struct ListedModel {
    pub name: String,
    pub role: Role,
    pub repository: String,
    /// The size of the download, if it is known beforehand.
    pub bytes: Option<u64>,
    pub is_installed: bool,
}

/// An installed model whose files match the checksums on its card.
pub(super) struct VerifiedModel {
    pub card: Card,
    pub model: PathBuf,
    pub tokenizer: PathBuf,
}

impl Models {
    /// Downloads and builds a model, unless it is already installed and intact. `name` is that of a manifest, or
    /// `owner/repository` on Hugging Face.
    pub fn install(&self, name: &str, report: &dyn Fn(Download)) -> Result<Role> {
        let manifest = OptionalManifest::all().into_iter().find(|manifest| manifest.name == name);
        ensure!(
            manifest.is_some() || is_repository_name(name),
            Error::invalid(
                format!("there is no model named {name}"),
                "give one from `skc models list`, or a BERT on Hugging Face as owner/name"
            )
        );
        let _lock = self.lock()?;
        if let Ok(installed) = self.verified(name) {
            return Ok(installed.card.role);
        }

        self.ensure_may_download(name)?;
        let folder = self.install_folder(name);
        let originals = folder.join("originals");
        match &manifest {
            Some(manifest) => fetch_from_manifest(manifest, &originals, report)?,
            None => fetch_from_repository(name, &originals, report).map_err(|error| {
                Error::invalid(
                    format!("{name} can't be fetched: {error:#}"),
                    "name a BERT with config.json and model.safetensors",
                )
            })?,
        }

        // The originals are removed even if they can't be converted.
        let converted = conversion::convert(&originals, &folder, manifest.and_then(|manifest| manifest.usage));
        fs::remove_dir_all(originals)?;
        let card = converted.map_err(|error| {
            Error::invalid(format!("{name} can't be built: {error:#}"), "`skc models list` has models that can")
        })?;
        fs::write(folder.join(CARD_FILE), serde_json::to_vec(&card)?)?;
        Ok(card.role)
    }

    /// Deletes a model, and returns whether there was anything to delete.
    pub fn uninstall(&self, name: &str) -> Result<bool> {
        let _lock = self.lock()?;
        let folder = self.install_folder(name);
        if !folder.exists() {
            return Ok(false);
        }
        fs::remove_dir_all(folder)?;
        Ok(true)
    }

    /// Lists the models that have a manifest, and then any other that the configuration names.
    pub fn list(&self) -> Vec<ListedModel> {
        let mut models = Vec::new();
        for manifest in OptionalManifest::all() {
            models.push(ListedModel {
                is_installed: self.card(&manifest.name).is_ok(),
                name: manifest.name,
                role: manifest.role,
                repository: manifest.repository,
                bytes: Some(manifest.files.iter().map(|file| file.bytes).sum()),
            });
        }
        for role in [Role::Embedder, Role::Ner, Role::Rerank] {
            let Some(name) = self.config.chosen(role) else { continue };
            if models.iter().all(|model| model.name != name) {
                let is_installed = self.card(name).is_ok();
                models.push(ListedModel {
                    name: name.into(),
                    role,
                    repository: name.into(),
                    bytes: None,
                    is_installed,
                });
            }
        }
        models
    }

    /// Returns a hash that two installed models share only if their outputs are the same.
    pub fn identity(&self, name: &str) -> Result<Hash> {
        Ok(Hash::of(self.card(name)?.checksums.concat() + code_version::INFERENCE))
    }

    /// Finds an installed model, and checks that its graph and its tokenizer are still as they were built.
    pub(super) fn verified(&self, name: &str) -> Result<VerifiedModel> {
        let card = self.card(name)?;
        let folder = self.install_folder(name);
        let model = folder.join(MODEL_FILE);
        let tokenizer = folder.join(TOKENIZER_FILE);

        let [model_checksum, tokenizer_checksum] = &card.checksums;
        ensure!(
            has_checksum(&model, model_checksum) && has_checksum(&tokenizer, tokenizer_checksum),
            Error::invalid(format!("the model {name} is cut short or changed"), format!("run `skc models add {name}`"))
        );
        Ok(VerifiedModel { card, model, tokenizer })
    }

    fn card(&self, name: &str) -> Result<Card> {
        let bytes = fs::read(self.install_folder(name).join(CARD_FILE)).ok();
        let card = bytes.and_then(|bytes| serde_json::from_slice(&bytes).ok());
        Ok(card.ok_or_else(|| {
            Error::invalid(format!("the model {name} is not installed"), format!("run `skc models add {name}`"))
        })?)
    }

    fn install_folder(&self, name: &str) -> PathBuf {
        self.cache.join("built").join(inert::file_stem(name))
    }
}

/// Whether the name has the form `owner/repository`.
fn is_repository_name(name: &str) -> bool {
    let is_valid = |part: &str| {
        part.starts_with(char::is_alphanumeric) && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    name.split_once('/').is_some_and(|(owner, repository)| is_valid(owner) && is_valid(repository))
}

fn has_checksum(file: &Path, checksum: &str) -> bool {
    sha256(file).is_ok_and(|found| found == checksum)
}

fn fetch_from_manifest(manifest: &OptionalManifest, folder: &Path, report: &dyn Fn(Download)) -> Result<()> {
    for file in &manifest.files {
        let target = folder.join(&file.path);
        if file.verify(&target).is_err() {
            let url = download::hub_url(&manifest.repository, &manifest.revision, &file.path);
            download::fetch_pinned(&url, file, &target, report)?;
        }
    }
    Ok(())
}

fn fetch_from_repository(repository: &str, folder: &Path, report: &dyn Fn(Download)) -> Result<()> {
    let fetch = |file: &str| {
        let url = download::hub_url(repository, "main", file);
        download::fetch_unpinned(&url, &folder.join(file), report)
    };
    // A model that can't be built is refused before its weights are downloaded.
    fetch("config.json")?;
    conversion::read_config(folder)?.role()?;

    if fetch(TOKENIZER_FILE).is_err() {
        fetch("vocab.txt")?;
        fetch("tokenizer_config.json")?;
    }
    // Only some embedders have this file.
    fetch(POOLING_FILE).ok();
    fetch("model.safetensors")
}
