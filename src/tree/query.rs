//! `query/`: any name is a folder, and costs nothing until a result in it is looked up.

use std::{borrow::Cow, ffi::OsStr, io, sync::Arc};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{Folder, Kind, Listed, Node, Tree, failure};
use crate::{
    engine::Engine,
    formats::inert,
    model::{Hit, Match, Results},
    ops::{
        self,
        ask::Ask,
        search::{Depth, Search},
    },
    pages,
    search::Query,
};

/// Names that shells, version control, search tools, editors and agents try in any folder that they visit.
#[rustfmt::skip]
const PROBED: &[&str] = &[
    ".git", "HEAD", ".gitignore", ".gitattributes", ".gitmodules", ".hg", ".jj", ".svn", ".bzr", ".ignore", ".rgignore",
    ".fdignore", ".skcignore", ".skc-export", ".editorconfig", ".envrc", ".tool-versions", ".python-version", ".nvmrc", ".DS_Store",
    ".hidden", ".directory", ".Trash", ".obsidian", ".vscode", ".claude", ".codex", ".cursor", ".cursorrules", ".mcp.json",
    "CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", "AGENTS.override.md", "GEMINI.md",
];
/// The name of a hit's file has at most so many bytes of its document's name.
const LONGEST_HIT_NAME: usize = 100;

/// The files in the folder of a query.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) enum ResultFile {
    Results,
    ResultsJson,
    Deep,
    DeepJson,
    Answer,
    AnswerJson,
}

impl ResultFile {
    pub(crate) fn of_search(deep: bool, json: bool) -> Self {
        match (deep, json) {
            (false, false) => Self::Results,
            (false, true) => Self::ResultsJson,
            (true, false) => Self::Deep,
            (true, true) => Self::DeepJson,
        }
    }

    pub(crate) fn is_answer(self) -> bool {
        matches!(self, Self::Answer | Self::AnswerJson)
    }

    fn named(name: &OsStr) -> Option<Self> {
        Some(match name.to_str()? {
            "results.md" => Self::Results,
            "results.json" => Self::ResultsJson,
            "deep.md" => Self::Deep,
            "deep.json" => Self::DeepJson,
            "answer.md" => Self::Answer,
            "answer.json" => Self::AnswerJson,
            _ => return None,
        })
    }

    /// How good the match is, and the text of this file. `here` is the project to prefer.
    pub(crate) fn render(
        self,
        engine: &Engine,
        path: &QueryPath,
        explain: bool,
        here: Option<&str>,
    ) -> Result<(Match, String)> {
        let folders_down = path.names + 1;
        if self.is_answer() {
            let (results, answer) = ops::run(engine, Ask { question: &path.text, here })?;
            let text = match self {
                Self::AnswerJson => pages::answer::json(&results, &answer, explain),
                _ => pages::answer::page(&results, &answer, folders_down),
            };
            return Ok((results.quality, text));
        }
        let depth = if matches!(self, Self::Deep | Self::DeepJson) { Depth::Reranked } else { Depth::Plain };
        let results = ops::run(engine, Search { text: &path.text, depth, explain, here })?;
        let text = match self {
            Self::ResultsJson | Self::DeepJson => pages::json(&*results),
            Self::Deep => pages::results::deep_page(&results, folders_down),
            _ => pages::results::page(&results, folders_down),
        };
        Ok((results.quality, text))
    }
}

/// A folder at or below `query/`.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct QueryPath {
    text: String,
    /// How many folder names spell the text, which decides how far up a link must go.
    names: usize,
}

impl QueryPath {
    /// The folder whose query is `text`, as it stands.
    pub(crate) fn of(text: &str) -> Self {
        let names = text.split('/').filter(|name| !name.is_empty()).count();
        Self { text: text.to_owned(), names: names.max(1) }
    }

    /// Whether it is `query/` itself.
    pub(crate) fn is_top(&self) -> bool {
        self.names == 0
    }

    pub(super) fn result_file(&self, name: &OsStr) -> Option<ResultFile> {
        if self.is_top() { None } else { ResultFile::named(name) }
    }

    /// The costly files are left out, so that a tool which reads every file of a folder does not ask for them.
    pub(super) fn listing(&self) -> Vec<Listed> {
        if self.is_top() { Vec::new() } else { ["results.md", "results.json", "hits/"].map(Listed::parse).into() }
    }

    fn page(&self, tree: &Tree, name: &str, text: String) -> Node {
        Node::Page(tree.versions.generated(&format!("query {} {}/{name}", self.names, self.text), text))
    }
}

pub(super) fn lookup(tree: &Tree, path: &QueryPath, name: &OsStr) -> io::Result<Option<Node>> {
    if let Some(file) = path.result_file(name) {
        let (_, text) = file.render(&tree.engine, path, false, None).map_err(failure)?;
        return Ok(Some(path.page(tree, &name.to_string_lossy(), text)));
    }
    if PROBED.iter().any(|probed| name == *probed) || ResultFile::named(name).is_some() {
        return Ok(None);
    }
    if name == "hits" && !path.is_top() {
        return Ok(Some(Node::Folder(Folder::Hits(path.clone()))));
    }
    let name = name.to_string_lossy();
    // In `50%decrease` the escaped bytes make no text, so no escape was meant.
    let name = percent_encoding::percent_decode_str(&name).decode_utf8().unwrap_or(Cow::Borrowed(&name));
    let text = if path.is_top() { name.into_owned() } else { format!("{}/{name}", path.text) };
    if text.len() > Query::MAX_BYTES {
        return Err(io::Error::from_raw_os_error(libc::ENAMETOOLONG));
    }
    Ok(Some(Node::Folder(Folder::Query(QueryPath { text, names: path.names + 1 }))))
}

pub(super) fn hit(tree: &Tree, path: &QueryPath, name: &str) -> io::Result<Option<Node>> {
    let results = search(tree, path)?;
    let Some((_, hit)) = named_hits(&results).find(|(own, _)| own == name) else { return Ok(None) };
    Ok(Some(path.page(tree, name, pages::results::hit_page(hit, path.names + 2))))
}

pub(super) fn list_hits(tree: &Tree, path: &QueryPath) -> io::Result<Vec<Listed>> {
    let results = search(tree, path)?;
    Ok(named_hits(&results).map(|(name, _)| Listed::new(&name, Kind::File)).collect())
}

fn search(tree: &Tree, path: &QueryPath) -> io::Result<Arc<Results>> {
    ops::run(&tree.engine, Search { text: &path.text, depth: Depth::Plain, explain: false, here: None })
        .map_err(failure)
}

/// Names such as `01-house.md`, which sort by rank.
fn named_hits(results: &Results) -> impl Iterator<Item = (String, &Hit)> {
    let digits = results.hits.len().to_string().len().max(2);
    (1..).zip(&results.hits).map(move |(rank, hit)| {
        let name = inert::plain(hit.path.rsplit('/').next().unwrap_or_default());
        let stem = name.strip_suffix(".md").unwrap_or(&name);
        (format!("{rank:0digits$}-{}.md", &stem[..stem.floor_char_boundary(LONGEST_HIT_NAME)]), hit)
    })
}
