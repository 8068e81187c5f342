//! `at/<date or time>/`: the sources and the pages as they were. Like a query, such a folder is reached by its name only.

use std::{io, sync::Arc};

use jiff::Timestamp;

use super::{Folder, Kind, Listed, Node, Tree, failure};
use crate::{
    engine::{Past, catch_panic},
    formats::{self, moments},
    knowledge::View,
    model::DocPath,
    ops::{self, past::Rewind},
    pages,
    store::{Catalog, SourceEntry},
};

const TOP: [&str; 4] = ["sources/", "facts/", "wiki/", "conflicts/"];

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct PastPath {
    time: Timestamp,
    /// The path as it would be from the root of the tree. It is empty, or ends with `/`.
    folder: String,
}

/// A date stands for the end of that day.
pub(super) fn enter(tree: &Tree, name: &str) -> Option<Node> {
    let (_, time) = moments::parse(name, tree.engine.store.clock).ok()?;
    Some(Node::Folder(Folder::Past(PastPath { time, folder: String::new() })))
}

pub(super) fn lookup(tree: &Tree, at: &PastPath, name: &str) -> io::Result<Option<Node>> {
    let past = rewind(tree, at)?;
    let path = format!("{}{name}", at.folder);
    let source = source_folder(&past, &at.folder).and_then(|folder| past.catalog.entry_named(&folder, name));
    let text = match source {
        Some((document, SourceEntry::Document(version))) => {
            let content = tree.engine.store.ledger.content(&past.catalog, &document, &version).map_err(failure)?;
            Some(formats::render(content))
        }
        _ => render(&past, &path)?,
    };
    if let Some(text) = text {
        return Ok(Some(Node::Page(tree.versions.generated(&format!("at/{}/{path}", at.time), text))));
    }
    let folder = path + "/";
    let exists =
        TOP.contains(&folder.as_str()) || source_folder(&past, &folder).is_some() || render(&past, &folder)?.is_some();
    Ok(exists.then_some(Node::Folder(Folder::Past(PastPath { time: at.time, folder }))))
}

pub(super) fn list(tree: &Tree, at: &PastPath) -> io::Result<Vec<Listed>> {
    let past = rewind(tree, at)?;
    if let Some(folder) = source_folder(&past, &at.folder) {
        return Ok(Listed::sources_in(&past.catalog, &folder));
    }
    Ok(match at.folder.as_str() {
        "" => TOP.map(Listed::parse).into(),
        "sources/" => {
            let roots = past.catalog.roots().filter(|root| has_documents(&past.catalog, root));
            roots.map(|root| Listed::new(root.as_str(), Kind::Folder)).collect()
        }
        folder => render(&past, folder)?.unwrap_or_default().lines().map(Listed::parse).collect(),
    })
}

fn rewind(tree: &Tree, at: &PastPath) -> io::Result<Arc<Past>> {
    ops::run(&tree.engine, Rewind { to: at.time }).map_err(failure)
}

fn render(past: &Past, path: &str) -> io::Result<Option<String>> {
    catch_panic(|| Ok(pages::render(&View::new(&past.knowledge, past.clock), path))).map_err(failure)
}

/// The folder of documents that a path such as `sources/Vault/2026/` stood for.
fn source_folder(past: &Past, folder: &str) -> Option<DocPath> {
    let mut names = folder.strip_prefix("sources/")?.strip_suffix('/')?.split('/');
    let root = DocPath::new(names.next()?);
    if !has_documents(&past.catalog, &root) {
        return None;
    }
    names.try_fold(root, |above, name| match past.catalog.entry_named(&above, name)? {
        (_, SourceEntry::Folder(path)) => Some(path),
        (_, SourceEntry::Document(_)) => None,
    })
}

fn has_documents(catalog: &Catalog, root: &DocPath) -> bool {
    catalog.within(root).any(|(_, record)| record.version().is_some())
}
