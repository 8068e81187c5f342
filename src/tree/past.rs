//! `at/<date or time>/`: the sources and the pages as they were. Like a query, it is there by name only.

use std::{ffi::OsStr, io};

use jiff::Timestamp;

use super::{Folder, Node, Tree, failure};
use crate::{
    engine::Past,
    formats::{self, moments},
    model::DocPath,
    store::Shown,
};

const TOP: [&str; 4] = ["sources/", "facts/", "wiki/", "conflicts/"];

#[derive(Clone, Debug, PartialEq)]
pub struct PastPath {
    time: Timestamp,
    /// As at the root of the tree. It is empty, or ends with `/`.
    folder: String,
}

impl Tree {
    /// A date stands for the end of that day.
    pub(super) fn enter_past(&self, name: &str) -> Option<Node> {
        let (_, time) = moments::parse(name, self.engine.clock()).ok()?;
        Some(Node::Folder(Folder::Past(PastPath { time, folder: String::new() })))
    }

    pub(super) fn in_past(&self, at: &PastPath, name: &OsStr) -> io::Result<Option<Node>> {
        let (past, Some(name)) = (self.engine.past(at.time).map_err(failure)?, name.to_str()) else { return Ok(None) };
        let (path, inner) = (format!("{}{name}", at.folder), format!("{}{name}/", at.folder));
        let text = match source_folder(&past, &at.folder).and_then(|folder| past.catalog.shown_as(&folder, name)) {
            Some((path, Shown::Document(version))) => {
                Some(formats::render(self.engine.ledger().content(&past.catalog, &path, &version).map_err(failure)?))
            }
            _ => past.text(&path).map_err(failure)?,
        };
        Ok(match text {
            Some(text) => Some(Node::Page(self.pages.generated(format!("at/{}/{path}", at.time).as_bytes(), text))),
            None => {
                exists(&past, &inner)?.then_some(Node::Folder(Folder::Past(PastPath { time: at.time, folder: inner })))
            }
        })
    }

    /// With `/` after the names of folders.
    pub(super) fn list_past(&self, at: &PastPath) -> io::Result<Vec<String>> {
        let past = self.engine.past(at.time).map_err(failure)?;
        Ok(match (at.folder.as_str(), source_folder(&past, &at.folder)) {
            ("", _) => TOP.map(str::to_owned).into(),
            ("sources/", _) => past
                .catalog
                .roots()
                .map(|root| format!("{root}/"))
                .filter(|name| exists(&past, &format!("sources/{name}")).unwrap_or_default())
                .collect(),
            (_, Some(folder)) => past
                .catalog
                .shown_in(&folder)
                .into_iter()
                .map(|(name, shown)| if matches!(shown, Shown::Folder(_)) { name + "/" } else { name })
                .collect(),
            (folder, None) => {
                past.text(folder).map_err(failure)?.unwrap_or_default().lines().map(str::to_owned).collect()
            }
        })
    }
}

fn exists(past: &Past, folder: &str) -> io::Result<bool> {
    Ok(TOP.contains(&folder) || source_folder(past, folder).is_some() || past.text(folder).map_err(failure)?.is_some())
}

fn source_folder(past: &Past, folder: &str) -> Option<DocPath> {
    let mut names = folder.strip_prefix("sources/")?.strip_suffix('/')?.split('/');
    let root = Some(DocPath::new(names.next()?))
        .filter(|root| past.catalog.within(root).any(|(_, record)| record.version().is_some()))?;
    names.try_fold(root, |above, name| match past.catalog.shown_as(&above, name)?.1 {
        Shown::Folder(path) => Some(path),
        Shown::Document(_) => None,
    })
}
