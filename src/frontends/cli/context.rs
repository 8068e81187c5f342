//! What a command works with: its settings, its connection to the daemon, and its terminal.

use std::{
    env, fmt,
    io::{self, BufRead, BufReader, IsTerminal, Read, Write},
    path::PathBuf,
};

use anyhow::{Result, ensure};

use super::progress;
use crate::{
    daemon::{Call, Client, Settings},
    error::Error,
    formats::inert,
    model::CurrentProject,
    sources::git,
    store::{Access, Layout},
};

/// So much more than a limit is read, so that the daemon sees that the limit is passed.
const MARGIN_BYTES: u64 = 1024;

pub(crate) struct Cli {
    /// The store that was asked for. `None` stands for the default one.
    pub store: Option<PathBuf>,
    /// What the process exits with if the command gives no error.
    pub exit_code: u8,
    pub working_folder: Option<PathBuf>,
    /// While this is set, every call sees only that scope.
    pub access: Option<Access>,
    terminal: Terminal,
    /// These are loaded when they are first needed.
    settings: Option<Settings>,
    client: Option<Client>,
}

pub(crate) struct Terminal {
    pub input: Box<dyn BufRead>,
    pub output: Box<dyn Write>,
    /// Standard error.
    pub messages: Box<dyn Write>,
}

impl Terminal {
    pub(super) fn of_process() -> Self {
        Self {
            input: Box::new(BufReader::new(io::stdin())),
            output: Box::new(io::stdout()),
            messages: Box::new(io::stderr()),
        }
    }
}

impl Cli {
    pub(super) fn new(store: Option<PathBuf>, terminal: Terminal) -> Self {
        Self {
            store,
            exit_code: 0,
            working_folder: env::current_dir().ok(),
            access: None,
            terminal,
            settings: None,
            client: None,
        }
    }

    #[cfg(test)]
    pub(crate) fn connected(settings: Settings, client: Client, terminal: Terminal) -> Self {
        let store = Some(settings.layout.root().to_owned());
        Self { settings: Some(settings), client: Some(client), ..Self::new(store, terminal) }
    }

    pub(crate) fn settings(&mut self) -> Result<Settings> {
        let settings = match self.settings.take() {
            Some(settings) => settings,
            None => Settings::load(self.store.clone())?,
        };
        Ok(self.settings.insert(settings).clone())
    }

    /// The store alone, for a command that must work even when the other settings can't be read.
    pub(crate) fn layout(&self) -> Result<Layout> {
        Settings::layout(self.store.clone())
    }

    pub(crate) fn current_project(&self) -> Option<CurrentProject> {
        git::current_project(self.working_folder.as_deref()?)
    }

    /// The connection to the daemon, which is started if it is not running.
    pub(crate) fn client(&mut self) -> Result<&mut Client> {
        let client = match self.client.take() {
            Some(client) => client,
            None => {
                let layout = self.settings()?.layout;
                match Client::if_running(&layout) {
                    Some(client) => client,
                    None => progress::while_doing("Starting", || Client::connect(&layout))?,
                }
            }
        };
        Ok(self.client.insert(client))
    }

    pub(crate) fn call<C: Call>(&mut self, call: C) -> Result<C::Reply> {
        let access = self.access.clone();
        self.client()?.call_within(access.as_ref(), call)
    }

    /// Makes a call that may take long, with a spinner that says `what` is being done.
    pub(crate) fn call_showing<C: Call>(&mut self, what: &'static str, call: C) -> Result<C::Reply> {
        let access = self.access.clone();
        let client = self.client()?;
        progress::while_doing(what, || client.call_within(access.as_ref(), call))
    }

    pub(super) fn warn_of_differing_settings(&mut self) {
        let (Some(settings), Some(client)) = (&self.settings, self.client.take()) else { return };
        let differences = client.differing_settings(settings);
        if !differences.is_empty() {
            self.warn(format!(
                "skc: the running daemon differs in {}, and its settings hold until `skc stop`",
                differences.join(", ")
            ));
        }
    }

    /// Prints bytes as they are.
    pub(crate) fn print(&mut self, bytes: impl AsRef<[u8]>) -> Result<()> {
        self.terminal.output.write_all(bytes.as_ref())?;
        Ok(self.terminal.output.flush()?)
    }

    /// Prints one line. It may hold the user's file names, so control codes are taken out.
    pub(crate) fn say(&mut self, line: impl AsRef<str>) -> Result<()> {
        self.print(inert::plain(line.as_ref()) + "\n")
    }

    pub(crate) fn say_each(&mut self, lines: impl IntoIterator<Item: AsRef<str>>) -> Result<()> {
        lines.into_iter().try_for_each(|line| self.say(line))
    }

    /// Prints a message on standard error. A failure to do so does not fail the command.
    pub(crate) fn warn(&mut self, message: impl fmt::Display) {
        writeln!(self.terminal.messages, "{message}").ok();
    }

    /// The words with spaces between them. A single `-` stands for standard input, of which about `limit` bytes are read.
    pub(crate) fn text_or_input(&mut self, words: &[String], limit: usize) -> Result<String> {
        if words != ["-"] {
            return Ok(words.join(" "));
        }
        let mut bytes = Vec::new();
        self.terminal.input.by_ref().take(limit as u64 + MARGIN_BYTES).read_to_end(&mut bytes)?;
        let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
        Ok(text.trim_end_matches(['\r', '\n']).to_owned())
    }

    /// Asks before something is deleted for good, and fails with `if_refused` unless the answer is yes.
    pub(crate) fn confirm_deletion(&mut self, if_refused: &str) -> Result<()> {
        write!(self.terminal.messages, "Its bytes will be removed for good. Go on? [y/N] ")?;
        let mut answer = String::new();
        self.terminal.input.read_line(&mut answer)?;
        // Only a terminal echoes the end of the answer's line.
        if !io::stdin().is_terminal() {
            self.warn("");
        }
        let is_yes = matches!(answer.trim().to_lowercase().as_str(), "y" | "yes");
        ensure!(is_yes, Error::invalid(if_refused, "answer y, or add `--yes`"));
        Ok(())
    }
}
