//! Reads and edits the optional `config.toml`.

use std::{
    collections::BTreeMap,
    fs, io,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Result};
use encoding_rs::UTF_8;
use jiff::{Span, SpanRelativeTo};
use serde::Deserialize;
use toml_edit::DocumentMut;

use super::{Layout, Scope, ScopeDefinition, ScopeName, ScopeWords, replace_file};
use crate::{
    error::Error,
    formats::{Format, Reader},
    inference::{EmbedderConfig, LlmConfig, ModelConfig, ReaderConfig, Role},
    model::DocPath,
};

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Config {
    #[serde(default)]
    embedder: EmbedderConfig,
    #[serde(default)]
    reader: ReaderConfig,
    #[serde(default)]
    models: BTreeMap<Role, String>,
    llm: Option<LlmConfig>,
    #[serde(default)]
    pub sync: SyncConfig,
    #[serde(default)]
    pub limits: Limits,
    /// How often each folder is exported and committed.
    #[serde(default)]
    pub exports: BTreeMap<PathBuf, ScheduledExport>,
    #[serde(default)]
    pub scopes: BTreeMap<ScopeName, ScopeDefinition>,
    /// The command that reads each kind of file. Nothing but this file can name one.
    #[serde(default)]
    pub converters: BTreeMap<Extension, ConverterCommand>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct SyncConfig {
    /// What other devices call this one.
    pub device: Option<String>,
}

/// How much of the disk the trash and the embedding cache may take, in MiB.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Limits {
    pub trash_mib: u32,
    pub embedding_cache_mib: u32,
}

impl Default for Limits {
    fn default() -> Self {
        Self { trash_mib: 1024, embedding_cache_mib: 256 }
    }
}

/// It is written as an interval alone, or as a table that has the interval under `every`, and a scope.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "toml::Value")]
pub(crate) struct ScheduledExport {
    pub every: Interval,
    pub scope: Option<Scope>,
}

impl ScheduledExport {
    /// What [`Config::set`] is to write.
    pub(crate) fn as_toml(every: &str, scope: Option<Scope>) -> toml_edit::Value {
        let Some(ScopeWords { only, rules }) = scope.map(ScopeWords::from) else { return every.into() };
        let only = toml_edit::Value::from_iter(only);
        toml_edit::Value::from_iter([("every", every.into()), ("only", only), ("rules", rules.into())])
    }
}

impl TryFrom<toml::Value> for ScheduledExport {
    type Error = toml::de::Error;

    fn try_from(value: toml::Value) -> Result<Self, Self::Error> {
        let toml::Value::Table(mut table) = value else { return Ok(Self { every: value.try_into()?, scope: None }) };
        let every = table.remove("every").ok_or_else(|| serde::de::Error::missing_field("every"))?;
        Ok(Self { every: every.try_into()?, scope: Some(table.try_into()?) })
    }
}

/// A length of time of at least a second, written like `30m` or `1d`.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Interval(pub Duration);

impl TryFrom<String> for Interval {
    type Error = Error;

    fn try_from(text: String) -> Result<Self, Error> {
        let length = text.parse::<Span>().and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()));
        match length {
            Ok(length) if length.as_secs() >= 1 => Ok(Self(length.unsigned_abs())),
            _ => Err(Error::invalid(format!("{text:?} is no interval"), "write it as 30m, 6h or 1d")),
        }
    }
}

/// The extension of the files that a converter reads, in lower case and with no dot.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Extension(String);

impl Extension {
    pub(crate) fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for Extension {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let extension = text.strip_prefix('.').unwrap_or(&text).to_ascii_lowercase();
        let is_plain = extension.starts_with(char::is_alphanumeric)
            && extension.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '-' | '+'));
        if !is_plain {
            return Err(format!("{text:?} is no extension: write only what follows the last dot, such as rtf"));
        }
        // A converter would lose a note's `private: true`, and the turns that a followed log keeps.
        let format = Format::of(&DocPath::new(&format!("inbox/file.{extension}")));
        if format.is_ok_and(|format| format.name == "markdown" || matches!(format.reader, Reader::Log(_))) {
            return Err(format!("skc reads .{extension} files itself, so they can't have a converter"));
        }
        Ok(Self(extension))
    }
}

/// A command, which is split into words as a shell would split it. No shell runs it.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct ConverterCommand {
    /// A name to look for in `PATH`, or an absolute path.
    pub program: PathBuf,
    pub arguments: Vec<String>,
}

impl ConverterCommand {
    /// In an argument, this stands for the file.
    pub(crate) const FILE: &str = "{}";
}

impl TryFrom<String> for ConverterCommand {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let words = shlex::split(&text).ok_or("the command has a quote that is never closed")?;
        let (program, arguments) = words.split_first().ok_or("the command is empty")?;
        if program.is_empty() || program.contains(Self::FILE) {
            return Err("the command must start with a program, as in \"unrtf --text {}\"");
        }
        if text.split_whitespace().any(is_shell_operator) && arguments.iter().any(|word| is_shell_operator(word)) {
            return Err("no shell runs the command: for a pipe or a redirection, write \"sh -c '...'\"");
        }
        let program = expand_home(Path::new(program));
        if program.is_relative() && program.components().count() > 1 {
            return Err("the program must be a name in PATH, or a path that starts with / or ~/");
        }
        Ok(Self { program, arguments: arguments.to_vec() })
    }
}

fn is_shell_operator(word: &str) -> bool {
    matches!(word, "|" | "||" | "&&" | ";" | "<" | ">") || word.starts_with("2>")
}

impl Config {
    pub(crate) fn load(layout: &Layout) -> Result<Self> {
        let path = layout.config();
        let invalid = |why: String| {
            Error::invalid(
                format!("{}: {}", path.display(), why.trim_end()),
                "correct the file, or delete it for the defaults",
            )
        };
        let bytes = match fs::read(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Self::default()),
            other => other.map_err(|error| invalid(error.to_string()))?,
        };
        let mut config: Self = toml::from_str(&UTF_8.decode(&bytes).0).map_err(|error| invalid(error.to_string()))?;
        config.embedder.path = config.embedder.path.map(|folder| resolve_path(layout, &folder));
        Ok(config)
    }

    pub(crate) fn models(&self) -> ModelConfig {
        ModelConfig {
            reader: self.reader.clone(),
            embedder: self.embedder.clone(),
            chosen: self.models.clone(),
            llm: self.llm.clone(),
        }
    }

    /// `None` for a name that the file does not have.
    pub(crate) fn definition_of(&self, scope: &Scope) -> Option<ScopeDefinition> {
        match scope {
            Scope::Named(name) => self.scopes.get(name).cloned(),
            Scope::Given(definition) => Some(definition.clone()),
        }
    }

    /// Sets a key of a table, or with no value removes it. The user's comments and order stay.
    pub(crate) fn set(
        layout: &Layout,
        table: &str,
        key: &str,
        value: Option<impl Into<toml_edit::Value>>,
    ) -> Result<()> {
        // A file that is invalid is reported, and left as it is.
        Self::load(layout)?;
        let bytes = fs::read(layout.config()).unwrap_or_default();
        let mut document: DocumentMut = UTF_8.decode(&bytes).0.parse()?;
        let table =
            document.entry(table).or_insert(toml_edit::table()).as_table_like_mut().context("a table is not one")?;
        match value {
            Some(value) => table.insert(key, toml_edit::value(value)),
            None => table.remove(key),
        };
        Ok(replace_file(&layout.config(), document.to_string().as_bytes())?)
    }
}

/// A path that starts with `~` is in the home folder, and any other relative path is in the store.
fn resolve_path(layout: &Layout, path: &Path) -> PathBuf {
    layout.root().join(expand_home(path))
}

fn expand_home(path: &Path) -> PathBuf {
    match (path.strip_prefix("~"), dirs::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path.to_owned(),
    }
}
