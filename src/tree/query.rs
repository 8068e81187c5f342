//! `query/`: any name is a folder, and costs nothing until a result in it is looked up.

use std::{borrow::Cow, ffi::OsStr, io, sync::Arc};

use super::{Folder, Kind, Page, Tree, failure};
use crate::{
    engine::Depth,
    formats::inert,
    model::Match,
    model::{Hit, Results},
    pages,
    search::Query,
};

const LISTING: [(&str, Kind); 3] = [("results.md", Kind::File), ("results.json", Kind::File), ("hits", Kind::Folder)];

/// Names that shells, version control, search tools, editors and agents try in any folder that they visit.
#[rustfmt::skip]
const PROBED: &[&str] = &[
    ".git", "HEAD", ".gitignore", ".gitattributes", ".gitmodules", ".hg", ".jj", ".svn", ".bzr", ".ignore", ".rgignore",
    ".fdignore", ".skcignore", ".skc-export", ".editorconfig", ".envrc", ".tool-versions", ".python-version", ".nvmrc", ".DS_Store",
    ".hidden", ".directory", ".Trash", ".obsidian", ".vscode", ".claude", ".codex", ".cursor", ".cursorrules", ".mcp.json",
    "CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", "AGENTS.override.md", "GEMINI.md",
];

/// The result files. The last three are costly, so they are never listed.
const RESERVED: [&str; 5] = ["results.md", "results.json", "deep.md", "deep.json", "answer.md"];

/// A folder at or below `query/`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct QueryPath {
    text: String,
    /// How many names spell the text, which decides how far up a link must go.
    names: usize,
}

impl QueryPath {
    /// The folder that has `text`, as it stands, for its query.
    pub fn of(text: &str) -> Self {
        Self { text: text.to_owned(), names: text.split('/').filter(|name| !name.is_empty()).count().max(1) }
    }

    pub fn is_top(&self) -> bool {
        self.names == 0
    }

    pub(super) fn has_result(&self, name: &OsStr) -> bool {
        !self.is_top() && RESERVED.iter().any(|file| name == *file)
    }

    pub(super) fn listing(&self) -> &'static [(&'static str, Kind)] {
        if self.is_top() { &[] } else { &LISTING }
    }

    pub(super) fn enter(&self, name: &OsStr) -> io::Result<Option<Folder>> {
        let name = name.to_string_lossy();
        if PROBED.contains(&&*name) || RESERVED.contains(&&*name) {
            return Ok(None);
        }
        if name == "hits" && !self.is_top() {
            return Ok(Some(Folder::Hits(self.clone())));
        }
        // In `50%decrease` the bytes make no text, so no escape was meant.
        let name = percent_encoding::percent_decode_str(&name).decode_utf8().unwrap_or(Cow::Borrowed(&name));
        let text = if self.is_top() { name.into_owned() } else { format!("{}/{name}", self.text) };
        if text.len() > Query::MAX_BYTES {
            return Err(io::Error::from_raw_os_error(libc::ENAMETOOLONG));
        }
        Ok(Some(Folder::Query(Self { text, names: self.names + 1 })))
    }
}

impl Tree {
    pub(super) fn result(&self, path: &QueryPath, name: &OsStr) -> io::Result<Page> {
        Ok(self.query_page(path, name, self.result_text(path, &name.to_string_lossy(), false).map_err(failure)?.1))
    }

    /// The text of the result file `name`, and how good the match was.
    pub fn result_text(&self, path: &QueryPath, name: &str, explain: bool) -> anyhow::Result<(Match, String)> {
        if name == "answer.md" {
            let (results, answer) = self.engine.answer_question(&path.text)?;
            return Ok((results.quality, pages::answer::page(&results, answer.as_deref(), path.names + 1)));
        }
        let results = self.engine.search(
            &path.text,
            if name.starts_with("deep") { Depth::Reranked } else { Depth::Plain },
            explain,
        )?;
        Ok((
            results.quality,
            if name.ends_with(".json") {
                pages::json(&*results)
            } else {
                pages::results::page(&results, path.names + 1)
            },
        ))
    }

    pub(super) fn hit(&self, path: &QueryPath, name: &OsStr) -> io::Result<Option<Page>> {
        let results = self.search(path)?;
        let found = named_hits(&results).find(|(own, _)| name == own.as_str());
        Ok(found.map(|(_, hit)| self.query_page(path, name, pages::results::hit_page(hit, path.names + 2))))
    }

    pub(super) fn hit_names(&self, path: &QueryPath) -> io::Result<Vec<String>> {
        Ok(named_hits(&*self.search(path)?).map(|(name, _)| name).collect())
    }

    fn search(&self, path: &QueryPath) -> io::Result<Arc<Results>> {
        self.engine.search(&path.text, Depth::Plain, false).map_err(failure)
    }

    fn query_page(&self, path: &QueryPath, name: &OsStr, text: String) -> Page {
        self.pages.generated(format!("{path:?}/{}", name.display()).as_bytes(), text)
    }
}

/// `01-house.md`: names that sort by rank.
fn named_hits(results: &Results) -> impl Iterator<Item = (String, &Hit)> {
    let digits = results.hits.len().to_string().len().max(2);
    (1..).zip(&results.hits).map(move |(rank, hit)| {
        let name = inert::plain(hit.path.rsplit('/').next().unwrap_or_default());
        let stem = name.strip_suffix(".md").unwrap_or(&name);
        (format!("{rank:0digits$}-{}.md", &stem[..stem.floor_char_boundary(100)]), hit)
    })
}
