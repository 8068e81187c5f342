//! Where the runtime and the models are kept: one cache, shared by all stores.

use std::{
    env,
    fs::{self, File},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};

use super::{
    Embedder, ModelConfig, Pooling, Role,
    download::{self, Download},
    embedder::ModelFiles,
    manifest::{ModelManifest, RuntimeManifest, Usage, sha256},
};
use crate::{error::Error, model::Hash};

const LIBRARY: &str = "libonnxruntime.so";

#[derive(Clone, Debug, PartialEq)]
pub struct Models {
    pub cache: PathBuf,
    /// Forbids downloads.
    pub offline: bool,
    pub config: ModelConfig,
}

impl Models {
    pub fn is_enabled(&self) -> bool {
        self.config.embedder.enabled != Some(false)
    }

    /// Whether something that `setup` fetches is absent. What is present may still be damaged.
    pub fn needs_setup(&self) -> bool {
        let manifest = ModelManifest::default_embedder();
        let lacks_model =
            [&manifest.model, &manifest.tokenizer].iter().any(|file| !self.folder(&manifest).join(&file.path).exists());
        self.is_enabled()
            && (self.runtime().is_none()
                || (self.config.embedder.path.is_none() && self.config.chosen(Role::Embedder).is_none() && lacks_model))
    }

    /// Fetches whatever is absent or damaged. Several processes may call it at once.
    pub fn setup(&self, report: &dyn Fn(Download)) -> Result<()> {
        self.setup_runtime(report)?;
        if let Some(name) = self.config.chosen(Role::Embedder) {
            return self.install(name, report).map(drop);
        }
        let _lock = self.lock()?;
        if self.config.embedder.path.is_some() {
            return Ok(());
        }
        let manifest = ModelManifest::default_embedder();

        for file in [&manifest.tokenizer, &manifest.model] {
            let target = self.folder(&manifest).join(&file.path);
            if file.verify(&target).is_err() {
                self.permit(&manifest.name)?;
                let url = download::address(&manifest.repository, &manifest.revision, &file.path);
                download::over_http(&url, file, &target, report)?;
            }
        }
        Ok(())
    }

    pub fn setup_runtime(&self, report: &dyn Fn(Download)) -> Result<()> {
        let (_lock, runtime, cached) = (self.lock()?, RuntimeManifest::pinned(), self.cached_runtime());
        if self.runtime().is_none_or(|found| found == cached) && runtime.build()?.library.verify(&cached).is_err() {
            self.permit("ONNX Runtime")?;
            download::runtime(&runtime, &cached, report)?;
        }
        Ok(())
    }

    /// A cache that can't be written can still be checked, and has no lock.
    pub(super) fn lock(&self) -> Result<Option<File>> {
        fs::create_dir_all(&self.cache).with_context(|| format!("creating {}", self.cache.display()))?;
        let lock = File::create(self.cache.join("setup.lock")).ok();
        lock.iter().try_for_each(File::lock)?;
        Ok(lock)
    }

    pub(super) fn permit(&self, what: &str) -> Result<()> {
        ensure!(
            !self.offline,
            Error::invalid(
                format!("{what} is needed, and SKC_OFFLINE forbids downloads"),
                "unset SKC_OFFLINE and try again"
            )
        );
        Ok(())
    }

    pub(super) fn checked_runtime(&self) -> Result<PathBuf> {
        // With no path of our own, the system's loader is asked.
        let runtime = self.runtime().unwrap_or_else(|| LIBRARY.into());
        if runtime == self.cached_runtime() {
            // Loading a library that was cut short would kill the process.
            RuntimeManifest::pinned()
                .build()?
                .library
                .verify(&runtime)
                .map_err(|error| Error::invalid(format!("{error:#}"), "run `skc setup`"))?;
        }
        Ok(runtime)
    }

    pub fn load_embedder(&self) -> Result<Embedder> {
        ensure!(self.is_enabled(), Error::invalid("config.toml switches it off", "remove `enabled = false` there"));
        let cure = |error: anyhow::Error, hint| Error::invalid(format!("{error:#}"), hint);
        let (files, hint) = match &self.config.embedder.path {
            _ if let Some(name) = self.config.chosen(Role::Embedder) => (self.built_files(name), "run `skc setup`"),
            Some(folder) => (self.own_files(folder), "check `[embedder]` in config.toml, then run `skc setup`"),
            None => (self.default_files(), "run `skc setup`"),
        };
        let files = files.map_err(|error| cure(error, hint))?;
        Ok(Embedder::load(&self.checked_runtime()?, files).map_err(|error| cure(error, hint))?)
    }

    /// Keeps what is computed from a model beside it, for all stores. A cache that can't be written only costs time.
    pub fn computed_once(&self, name: &str, compute: impl FnOnce() -> Result<Vec<u8>>) -> Result<Vec<u8>> {
        let file = self.cache.join("computed").join(name);
        let saved = fs::read(&file).unwrap_or_default();
        if let Some((_, bytes)) = saved.split_first_chunk().filter(|(hash, bytes)| Hash(**hash) == Hash::of(bytes)) {
            return Ok(bytes.to_vec());
        }
        let bytes = compute()?;
        fs::create_dir_all(self.cache.join("computed"))
            .and_then(|()| fs::write(file, [&Hash::of(&bytes).0[..], &bytes].concat()))
            .ok();
        Ok(bytes)
    }

    fn default_files(&self) -> Result<ModelFiles> {
        let manifest = ModelManifest::default_embedder();
        let folder = self.folder(&manifest);
        let (model, tokenizer) = (folder.join(&manifest.model.path), folder.join(&manifest.tokenizer.path));
        ensure!(model.exists(), "its model is not installed");
        manifest.model.verify(&model)?;
        manifest.tokenizer.verify(&tokenizer)?;
        let checksums = [manifest.model.sha256, manifest.tokenizer.sha256];
        Ok(ModelFiles { name: manifest.name, model, tokenizer, checksums, usage: self.usage(manifest.usage) })
    }

    fn built_files(&self, name: &str) -> Result<ModelFiles> {
        let (card, [model, tokenizer]) = self.verified(name)?;
        ensure!(card.role == Role::Embedder, "{name} is no embedder");
        Ok(ModelFiles {
            name: name.to_owned(),
            model,
            tokenizer,
            checksums: card.checksums,
            usage: self.usage(card.usage),
        })
    }

    /// A folder laid out as on Hugging Face, or one with just the two files.
    fn own_files(&self, folder: &Path) -> Result<ModelFiles> {
        let mut models: Vec<PathBuf> = [folder.to_owned(), folder.join("onnx")]
            .iter()
            .flat_map(|folder| fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()))
            .filter(|path| path.extension().is_some_and(|extension| extension == "onnx"))
            .collect();
        models.sort_by_key(|path| (!path.ends_with("model.onnx"), path.clone()));
        let Some(model) = models.into_iter().next() else { bail!("{} holds no .onnx file", folder.display()) };
        let tokenizer = folder.join("tokenizer.json");
        let checksum = |file: &Path| sha256(file).with_context(|| format!("{} can't be read", file.display()));

        Ok(ModelFiles {
            name: folder.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            checksums: [checksum(&model)?, checksum(&tokenizer)?],
            model,
            tokenizer,
            usage: self.usage(Usage { pooling: Pooling::in_folder(folder), ..ModelManifest::default_embedder().usage }),
        })
    }

    fn usage(&self, default: Usage) -> Usage {
        let config = self.config.embedder.clone();
        Usage {
            pooling: config.pooling.unwrap_or(default.pooling),
            max_tokens: config.max_tokens.unwrap_or(default.max_tokens),
            query_prefix: config.query_prefix.unwrap_or(default.query_prefix),
            passage_prefix: config.passage_prefix.unwrap_or(default.passage_prefix),
        }
    }

    fn runtime(&self) -> Option<PathBuf> {
        let chosen = env::var_os("ORT_DYLIB_PATH").filter(|path| !path.is_empty()).map(PathBuf::from);
        let beside_binary = env::current_exe().ok().map(|binary| binary.with_file_name(LIBRARY));
        chosen.or_else(|| beside_binary.into_iter().chain([self.cached_runtime()]).find(|path| path.exists()))
    }

    fn cached_runtime(&self) -> PathBuf {
        self.cache.join(format!("onnxruntime-{}", RuntimeManifest::pinned().version)).join(LIBRARY)
    }

    fn folder(&self, manifest: &ModelManifest) -> PathBuf {
        self.cache.join("models").join(&manifest.name)
    }
}
