//! Keeps ONNX Runtime and the models in one cache, which all stores share.

use std::{
    env,
    fs::{self, File},
    path::PathBuf,
};

use anyhow::{Context, Result, ensure};

use super::{
    config::{ModelConfig, Role},
    download::{self, Download},
    manifest::{ModelManifest, RuntimeManifest},
};
use crate::{code_version, error::Error, model::Hash};

const RUNTIME_LIBRARY: &str = "libonnxruntime.so";

/// The cache of models, with one store's choice among them.
#[derive(Clone, Debug, PartialEq)]
pub struct Models {
    pub cache: PathBuf,
    /// While this is set, nothing may be downloaded.
    pub offline: bool,
    pub config: ModelConfig,
}

impl Models {
    /// Whether the embedder is switched on, as it is by default.
    pub fn is_enabled(&self) -> bool {
        self.config.embedder.enabled != Some(false)
    }

    /// Whether the reader is switched on, as it is by default.
    pub fn is_reader_enabled(&self) -> bool {
        self.config.reader.enabled != Some(false)
    }

    /// The identity of the reader, if it is switched on and has its runtime.
    pub fn reader_identity(&self) -> Option<Hash> {
        (self.is_reader_enabled() && self.find_runtime().is_some()).then(|| Hash::of(code_version::READER))
    }

    /// Whether ONNX Runtime or the default embedder is wanted and absent. What is present may still be damaged.
    pub fn needs_setup(&self) -> bool {
        let manifest = ModelManifest::default_embedder();
        let folder = self.download_folder(&manifest);
        let lacks_default = [&manifest.model, &manifest.tokenizer].iter().any(|file| !folder.join(&file.path).exists());
        let uses_default = self.config.embedder.path.is_none() && self.config.chosen(Role::Embedder).is_none();
        self.is_enabled() && (self.find_runtime().is_none() || (uses_default && lacks_default))
    }

    /// Fetches ONNX Runtime and the embedder if they are absent or damaged. Several processes may call it at once.
    pub fn setup(&self, report: &dyn Fn(Download)) -> Result<()> {
        self.setup_runtime(report)?;
        if let Some(name) = self.config.chosen(Role::Embedder) {
            self.install(name, report)?;
            return Ok(());
        }
        let _lock = self.lock()?;
        if self.config.embedder.path.is_some() {
            return Ok(());
        }

        let manifest = ModelManifest::default_embedder();
        for file in [&manifest.tokenizer, &manifest.model] {
            let target = self.download_folder(&manifest).join(&file.path);
            if file.verify(&target).is_err() {
                self.ensure_may_download(&manifest.name)?;
                let url = download::hub_url(&manifest.repository, &manifest.revision, &file.path);
                download::fetch_pinned(&url, file, &target, report)?;
            }
        }
        Ok(())
    }

    /// Fetches ONNX Runtime, unless the user has supplied one or the cached one is intact.
    pub fn setup_runtime(&self, report: &dyn Fn(Download)) -> Result<()> {
        let _lock = self.lock()?;
        let manifest = RuntimeManifest::pinned();
        let cached = self.cached_runtime();
        let uses_cached = self.find_runtime().is_none_or(|found| found == cached);
        if uses_cached && manifest.build()?.library.verify(&cached).is_err() {
            self.ensure_may_download("ONNX Runtime")?;
            download::fetch_runtime(&manifest, &cached, report)?;
        }
        Ok(())
    }

    /// Keeps what is computed from a model beside it, for all stores. A cache that can't be written only costs time.
    pub fn computed_once(&self, name: &str, compute: impl FnOnce() -> Result<Vec<u8>>) -> Result<Vec<u8>> {
        let folder = self.cache.join("computed");
        let file = folder.join(name);

        // The file starts with a hash of the rest, which shows whether it was written in full.
        let saved = fs::read(&file).unwrap_or_default();
        if let Some((hash, bytes)) = saved.split_first_chunk()
            && Hash(*hash) == Hash::of(bytes)
        {
            return Ok(bytes.to_vec());
        }

        let bytes = compute()?;
        if fs::create_dir_all(folder).is_ok() {
            fs::write(file, [&Hash::of(&bytes).0[..], &bytes].concat()).ok();
        }
        Ok(bytes)
    }

    /// Waits until no other process is changing the cache. A cache that can't be written has no lock, and gives
    /// `None`, so that its files can still be checked.
    pub(super) fn lock(&self) -> Result<Option<File>> {
        fs::create_dir_all(&self.cache).with_context(|| format!("creating {}", self.cache.display()))?;
        let Ok(file) = File::create(self.cache.join("setup.lock")) else { return Ok(None) };
        file.lock()?;
        Ok(Some(file))
    }

    pub(super) fn ensure_may_download(&self, what: &str) -> Result<()> {
        ensure!(
            !self.offline,
            Error::invalid(
                format!("{what} is needed, and SKC_OFFLINE forbids downloads"),
                "unset SKC_OFFLINE and try again"
            )
        );
        Ok(())
    }

    /// Returns the path to load ONNX Runtime from. The cached library is verified first.
    pub(super) fn checked_runtime(&self) -> Result<PathBuf> {
        // A bare file name leaves the search to the system's loader.
        let runtime = self.find_runtime().unwrap_or_else(|| RUNTIME_LIBRARY.into());
        if runtime == self.cached_runtime() {
            // Loading a library that was cut short would kill the process.
            let manifest = RuntimeManifest::pinned();
            let library = &manifest.build()?.library;
            library.verify(&runtime).map_err(|error| Error::invalid(format!("{error:#}"), "run `skc setup`"))?;
        }
        Ok(runtime)
    }

    pub(super) fn download_folder(&self, manifest: &ModelManifest) -> PathBuf {
        self.cache.join("models").join(&manifest.name)
    }

    /// Looks for ONNX Runtime in `ORT_DYLIB_PATH`, then beside the program, and then in the cache.
    fn find_runtime(&self) -> Option<PathBuf> {
        if let Some(chosen) = env::var_os("ORT_DYLIB_PATH")
            && !chosen.is_empty()
        {
            return Some(chosen.into());
        }
        let beside_binary = env::current_exe().ok().map(|binary| binary.with_file_name(RUNTIME_LIBRARY));
        [beside_binary, Some(self.cached_runtime())].into_iter().flatten().find(|path| path.exists())
    }

    fn cached_runtime(&self) -> PathBuf {
        self.cache.join(format!("onnxruntime-{}", RuntimeManifest::pinned().version)).join(RUNTIME_LIBRARY)
    }
}
