//! Finds the files of the embedder that `config.toml` chooses, and loads it.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};

use super::{
    config::{Pooling, Role, Usage},
    embedder::{Embedder, EmbedderFiles},
    manifest::{ModelManifest, sha256},
    models::Models,
};
use crate::error::Error;

impl Models {
    /// Loads the embedder that `[models]` names, or else the one at the `path` of `[embedder]`, or else the default.
    pub fn load_embedder(&self) -> Result<Embedder> {
        ensure!(self.is_enabled(), Error::invalid("config.toml switches it off", "remove `enabled = false` there"));
        let (files, hint) = if let Some(name) = self.config.chosen(Role::Embedder) {
            (self.installed_embedder(name), "run `skc setup`")
        } else if let Some(folder) = &self.config.embedder.path {
            (self.embedder_in_folder(folder), "check `[embedder]` in config.toml, then run `skc setup`")
        } else {
            (self.default_embedder(), "run `skc setup`")
        };
        let with_hint = |error: anyhow::Error| Error::invalid(format!("{error:#}"), hint);
        let files = files.map_err(with_hint)?;
        let runtime = self.checked_runtime()?;
        Ok(Embedder::load(&runtime, files).map_err(with_hint)?)
    }

    fn default_embedder(&self) -> Result<EmbedderFiles> {
        let manifest = ModelManifest::default_embedder();
        let folder = self.download_folder(&manifest);
        let model = folder.join(&manifest.model.path);
        let tokenizer = folder.join(&manifest.tokenizer.path);
        ensure!(model.exists(), "its model is not installed");
        manifest.model.verify(&model)?;
        manifest.tokenizer.verify(&tokenizer)?;
        Ok(EmbedderFiles {
            name: manifest.name,
            model,
            tokenizer,
            checksums: [manifest.model.sha256, manifest.tokenizer.sha256],
            usage: self.configured_usage(manifest.usage),
        })
    }

    fn installed_embedder(&self, name: &str) -> Result<EmbedderFiles> {
        let installed = self.verified(name)?;
        ensure!(installed.card.role == Role::Embedder, "{name} is no embedder");
        Ok(EmbedderFiles {
            name: name.to_owned(),
            model: installed.model,
            tokenizer: installed.tokenizer,
            checksums: installed.card.checksums,
            usage: self.configured_usage(installed.card.usage),
        })
    }

    /// The folder may be laid out as on Hugging Face, or hold only the graph and `tokenizer.json`.
    fn embedder_in_folder(&self, folder: &Path) -> Result<EmbedderFiles> {
        let Some(model) = find_graph(folder) else { bail!("{} holds no .onnx file", folder.display()) };
        let tokenizer = folder.join("tokenizer.json");
        let checksum = |file: &Path| sha256(file).with_context(|| format!("{} can't be read", file.display()));
        let checksums = [checksum(&model)?, checksum(&tokenizer)?];
        let usage = Usage { pooling: Pooling::in_folder(folder), ..ModelManifest::default_embedder().usage };
        Ok(EmbedderFiles {
            name: folder.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            model,
            tokenizer,
            checksums,
            usage: self.configured_usage(usage),
        })
    }

    /// Lets the settings of `[embedder]` override those that the model comes with.
    fn configured_usage(&self, default: Usage) -> Usage {
        let config = self.config.embedder.clone();
        Usage {
            pooling: config.pooling.unwrap_or(default.pooling),
            max_tokens: config.max_tokens.unwrap_or(default.max_tokens),
            query_prefix: config.query_prefix.unwrap_or(default.query_prefix),
            passage_prefix: config.passage_prefix.unwrap_or(default.passage_prefix),
        }
    }
}

/// Looks in `folder` and its `onnx/` for `model.onnx`, or else for the `.onnx` file whose path sorts first.
fn find_graph(folder: &Path) -> Option<PathBuf> {
    let mut graphs = Vec::new();
    for folder in [folder.to_owned(), folder.join("onnx")] {
        let Ok(entries) = fs::read_dir(folder) else { continue };
        let paths = entries.flatten().map(|entry| entry.path());
        graphs.extend(paths.filter(|path| path.extension().is_some_and(|extension| extension == "onnx")));
    }
    graphs.into_iter().min_by_key(|path| (!path.ends_with("model.onnx"), path.clone()))
}
