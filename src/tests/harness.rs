//! A store of one test's own, with its engine in the test's process.

#[path = "../../tests/common/mod.rs"]
mod common;

use std::{
    cell::RefCell,
    env,
    ffi::{OsStr, OsString},
    io::{self, Cursor, Write},
    iter,
    os::unix::process::ExitStatusExt,
    path::{Path, PathBuf},
    process::{Command, ExitStatus, Output},
    rc::Rc,
    sync::{Arc, OnceLock},
};

use tempfile::TempDir;
use tokio::runtime::Runtime;

pub(super) use self::common::*;
use crate::{
    daemon::{Client, Daemon, Settings, calls},
    engine::Engine,
    frontends::cli::{self, Cli, Terminal},
    inference::{ModelConfig, Models},
    model::{Clock, Identity},
    store::{Config, Layout},
};

pub(super) struct Memory {
    /// It is started when it is first needed, as a daemon is.
    running: RefCell<Option<Running>>,
    clock: Clock,
    runtime: Runtime,
    folder: TempDir,
}

#[derive(Clone)]
struct Running {
    settings: Settings,
    engine: Arc<Engine>,
    daemon: Arc<Daemon>,
}

/// A cache that has ONNX Runtime and no embedder, so prose is read and search is by keywords. It is kept between runs.
pub(crate) fn cache_with_runtime() -> &'static Path {
    static CACHE: OnceLock<PathBuf> = OnceLock::new();
    CACHE.get_or_init(|| {
        let cache = env::current_exe().unwrap().with_file_name("runtime-cache");
        Models { cache: cache.clone(), offline: false, config: ModelConfig::default() }.setup_runtime(&|_| {}).unwrap();
        cache
    })
}

impl Memory {
    pub(super) fn new() -> Self {
        let memory = Self {
            running: RefCell::default(),
            clock: Clock { fixed: Some(NOW.parse().unwrap()) },
            runtime: tokio::runtime::Builder::new_current_thread().build().unwrap(),
            folder: tempfile::tempdir().unwrap(),
        };
        memory.start();
        memory
    }

    /// Only fields, tables and labels are compiled.
    pub(super) fn without_reader() -> Self {
        let memory = Self::new();
        memory.stop();
        write(&memory.path("config.toml"), "[reader]\nenabled = false\n");
        memory.start();
        memory
    }

    pub(super) fn start(&self) {
        self.running();
    }

    pub(super) fn stop(&self) {
        self.running.take();
    }

    /// Starts the engine again at another time.
    pub(super) fn travel_to(&mut self, now: &str) {
        self.stop();
        self.clock.fixed = Some(now.parse().unwrap());
        self.start();
    }

    pub(super) fn engine(&self) -> Arc<Engine> {
        self.running().engine
    }

    fn running(&self) -> Running {
        let start = || {
            let layout = Layout::create(&self.store()).unwrap();
            let models = Models {
                cache: cache_with_runtime().to_owned(),
                offline: true,
                config: Config::load(&layout).unwrap().models(),
            };
            // Whoever runs the tests is not the user of their stores.
            let engine =
                Arc::new(Engine::start(layout.clone(), self.clock, models.clone(), Identity::default).unwrap());
            let settings = Settings { layout, clock: self.clock, models };
            let daemon = Daemon::new(settings.clone(), engine.clone(), self.runtime.handle().clone(), false);
            Running { settings, engine, daemon }
        };
        self.running.borrow_mut().get_or_insert_with(start).clone()
    }

    fn client(&self) -> Client {
        Client::in_process(self.running().daemon)
    }

    /// Runs a command of `skc`. The path that is given to `add` is relative to the test's folder.
    fn run(&self, arguments: &[&str], input: &str) -> Output {
        self.run_from("", arguments, input)
    }

    /// Runs a command from a working folder, which is relative to the test's folder.
    pub(super) fn run_from(&self, folder: &str, arguments: &[&str], input: &str) -> Output {
        let mut line: Vec<OsString> = iter::once(&"skc").chain(arguments).map(OsString::from).collect();
        if let ["add", .., path] = arguments {
            line[arguments.len()] = self.outside(path).into();
        }
        let output = Captured::default();
        let messages = Captured::default();
        let terminal = Terminal {
            input: Box::new(Cursor::new(input.to_owned())),
            output: Box::new(output.clone()),
            messages: Box::new(messages.clone()),
        };
        let mut cli = Cli::connected(self.running().settings, self.client(), terminal);
        cli.working_folder = Some(self.outside(folder));
        let code = cli::run_in(&mut cli, &line);
        // A wait status has the exit code in its second byte.
        Output {
            status: ExitStatus::from_raw(i32::from(code) << 8),
            stdout: output.0.take(),
            stderr: messages.0.take(),
        }
    }

    /// A path in the store. Only `inbox/` and `scratch/` are there as they would be in a mount.
    pub(super) fn path(&self, path: &str) -> PathBuf {
        self.store().join(path)
    }

    fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env("GIT_CONFIG_GLOBAL", self.outside("gitconfig")).current_dir(self.folder.path());
        command
    }

    pub(super) fn read(&self, path: &str) -> String {
        // A query waits only a moment for knowledge, which is too short on a busy machine.
        if path.starts_with("query/") {
            self.engine().barrier();
            self.engine().compiler.complete_knowledge();
        }
        let bytes = self.client().call(calls::Read { path: path.into() }).unwrap();
        String::from_utf8(bytes.0).unwrap()
    }

    pub(super) fn list(&self, path: &str) -> Vec<String> {
        let names = self.client().call(calls::List { path: path.into() }).unwrap();
        let mut names: Vec<String> = names.iter().map(|name| name.trim_end_matches('/').to_owned()).collect();
        names.sort();
        names
    }

    /// Whether the tree has this path. It may have `..` in it, as a link in a page does.
    pub(super) fn exists(&self, path: impl AsRef<Path>) -> bool {
        let mut plain = PathBuf::new();
        for name in path.as_ref() {
            if name != ".." {
                plain.push(name);
            } else if !plain.pop() {
                return false;
            }
        }
        self.client().call(calls::List { path: plain }).is_ok()
    }
}

/// What a command has printed.
#[derive(Clone, Default)]
struct Captured(Rc<RefCell<Vec<u8>>>);

impl Write for Captured {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.borrow_mut().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
