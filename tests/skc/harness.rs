//! A store and a mount of one test's own.

#[path = "../common/mod.rs"]
mod common;

pub use self::common::*;

use std::{
    env, fs,
    io::Write,
    path::{Path, PathBuf},
    process::{Command, Output, Stdio},
    sync::OnceLock,
};

use tempfile::TempDir;

/// Lets a copy of the tests run from a place that a normal user can reach.
pub const BINARY_OVERRIDE: &str = "SKC_TEST_BINARY";

pub struct Memory {
    folder: TempDir,
    pub environment: Vec<(&'static str, String)>,
}

pub fn binary() -> PathBuf {
    env::var_os(BINARY_OVERRIDE).map_or_else(|| env!("CARGO_BIN_EXE_skc").into(), PathBuf::from)
}

/// Names a copy of ONNX Runtime, for a user who may not be able to reach the shared cache.
pub const RUNTIME_OVERRIDE: &str = "SKC_TEST_RUNTIME";

/// A cache in which `skc setup` has run. It is kept between runs.
pub fn shared_cache() -> &'static Path {
    static CACHE: OnceLock<PathBuf> = OnceLock::new();
    CACHE.get_or_init(|| {
        let cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache");
        let mut memory = Memory::without_runtime();
        memory.set("XDG_CACHE_HOME", cache.display());
        memory.set("SKC_OFFLINE", "");
        memory.skc(&["setup"]);
        cache
    })
}

pub fn runtime() -> PathBuf {
    if let Some(copy) = std::env::var_os(RUNTIME_OVERRIDE) {
        return copy.into();
    }
    let folders = fs::read_dir(shared_cache().join("skc")).unwrap();
    folders.map(|folder| folder.unwrap().path().join("libonnxruntime.so")).find(|library| library.exists()).unwrap()
}

impl Memory {
    /// With the reader and no embedder, so search is by keywords.
    pub fn unmounted() -> Self {
        let mut memory = Self::without_runtime();
        memory.set("ORT_DYLIB_PATH", runtime().display());
        memory
    }

    /// As on a machine where `skc setup` has never run.
    pub fn without_runtime() -> Self {
        let mut memory = Self { folder: tempfile::tempdir().unwrap(), environment: Vec::new() };
        memory.set("SKC_STORE", memory.store().display());
        memory.set("XDG_CACHE_HOME", memory.outside("cache").display());
        memory.set("SKC_OFFLINE", 1);
        memory.set("SKC_NOW", NOW);
        // Whoever runs the tests is not the user of their stores.
        memory.set("GIT_CONFIG_GLOBAL", memory.outside("gitconfig").display());
        memory
    }

    pub fn mounted() -> Self {
        let memory = Self::unmounted();
        memory.mount();
        memory
    }

    pub fn with_embedder() -> Self {
        let mut memory = Self::without_runtime();
        memory.set("XDG_CACHE_HOME", shared_cache().display());
        memory.mount();
        memory.skc(&["wait"]);
        memory
    }

    pub fn set(&mut self, name: &'static str, value: impl ToString) {
        self.environment.push((name, value.to_string()));
    }

    pub fn mount(&self) {
        self.skc(&["mount", self.path("").to_str().unwrap()]);
    }

    /// A path in the mount.
    pub fn path(&self, path: &str) -> PathBuf {
        self.outside("my memory").join(path)
    }

    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_remove("ORT_DYLIB_PATH").envs(self.environment.iter().cloned()).current_dir(self.folder.path());
        command
    }

    /// Runs the real binary, with `input` on its standard input.
    fn run(&self, arguments: &[&str], input: &str) -> Output {
        let mut command = self.command(binary());
        command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        child.wait_with_output().unwrap()
    }

    pub fn exists(&self, path: impl AsRef<Path>) -> bool {
        self.path("").join(path).exists()
    }

    /// Starts the daemon again at another time, mounted.
    pub fn travel_to(&mut self, now: &str) {
        self.skc(&["stop"]);
        self.set("SKC_NOW", now);
        self.mount();
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
    }

    pub fn list(&self, path: &str) -> Vec<String> {
        let mut names: Vec<_> = fs::read_dir(self.path(path))
            .unwrap()
            .map(|entry| entry.unwrap().file_name().into_string().unwrap())
            .collect();
        names.sort();
        names
    }

    pub fn pid(&self) -> i32 {
        self.status()["pid"].as_i64().unwrap() as i32
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        self.try_skc(&["stop"]);
        // The mount of a daemon that was killed is still there.
        self.try_skc(&["unmount", self.path("").to_str().unwrap()]);
    }
}

pub fn signal(pid: i32, signal: rustix::process::Signal) {
    rustix::process::kill_process(rustix::process::Pid::from_raw(pid).unwrap(), signal).unwrap();
}
