//! Converts an EPUB book, with its chapters in the order of its spine.

use std::{
    collections::{HashMap, HashSet},
    sync::LazyLock,
};

use regex::{Captures, Regex};
use roxmltree::Node;

use super::{
    draft::Draft,
    html,
    package::{self, Package},
    xml,
};
use crate::{
    formats::{Extracted, SkipReason, dates},
    model::ContentKind,
};

const PACKAGE_TYPE: &str = "application/oebps-package+xml";
const ENCRYPTION: &str = "META-INF/encryption.xml";

pub(crate) fn extract(bytes: &[u8]) -> Result<Extracted, SkipReason> {
    let mut package = Package::open(bytes)?;
    let path = description_path(&mut package)?;
    let text = package.read(&path)?;
    let description = xml::parse(&text)?;
    let chapters = chapter_paths(description.root(), &path);
    // Free books encrypt their fonts too, so only an encrypted chapter means DRM.
    let encrypted = encrypted_paths(&mut package)?;
    if chapters.iter().any(|chapter| encrypted.contains(chapter)) {
        return Err(SkipReason::Drm);
    }

    let mut draft = Draft::default();
    add_metadata(description.root(), &mut draft);
    for (index, chapter) in chapters.iter().enumerate() {
        let outcome = package.read(chapter).and_then(|xhtml| html::add_chapter(&with_end_tags(&xhtml), &mut draft));
        draft.warn_if_damaged(&format!("chapter {}", index + 1), outcome)?;
    }
    draft.finish(ContentKind::Foreign)
}

/// Returns the path of the package document, which describes the book.
fn description_path(package: &mut Package) -> Result<String, SkipReason> {
    let text = package.read("META-INF/container.xml")?;
    let container = xml::parse(&text)?;
    // A container may also name the same book in other formats.
    let is_package = |file: &Node| xml::attribute(*file, "media-type").is_none_or(|kind| kind == PACKAGE_TYPE);
    let file = xml::outermost(container.root(), &["rootfile"]).into_iter().find(is_package);
    let path = file.and_then(|file| xml::attribute(file, "full-path"));
    path.map(|path| package::resolve("", path)).ok_or_else(|| SkipReason::damaged("it names no book"))
}

/// Pictures in the spine are left out. The path of a chapter that the manifest lacks is empty.
fn chapter_paths(description: Node, base: &str) -> Vec<String> {
    let value = |node, name| xml::attribute(node, name).unwrap_or_default();
    let items = xml::outermost(description, &["item"]);
    let items: HashMap<&str, Node> = items.into_iter().map(|item| (value(item, "id"), item)).collect();
    let mut paths = Vec::new();
    for reference in xml::outermost(description, &["itemref"]) {
        match items.get(value(reference, "idref")) {
            Some(&item) if value(item, "media-type").starts_with("image/") => {}
            Some(&item) => paths.push(package::resolve(base, value(item, "href"))),
            None => paths.push(String::new()),
        }
    }
    paths
}

fn encrypted_paths(package: &mut Package) -> Result<HashSet<String>, SkipReason> {
    if !package.has(ENCRYPTION) {
        return Ok(HashSet::new());
    }
    let text = package.read(ENCRYPTION)?;
    let list = xml::parse(&text)?;
    let references = xml::outermost(list.root(), &["CipherReference"]);
    let addresses = references.into_iter().filter_map(|reference| xml::attribute(reference, "URI"));
    Ok(addresses.map(|address| package::resolve("", address)).collect())
}

fn add_metadata(description: Node, draft: &mut Draft) {
    let value = |name| xml::first(description, name).and_then(|node| node.text()).unwrap_or_default();
    draft.field("title", value("title"));
    // A comma would separate two authors.
    draft.field("author", &value("creator").replace(',', ""));
    if let Ok(date) = dates::parse(value("date")) {
        draft.field("date", &date.to_string());
    }
}

/// A parser of HTML takes `<title/>` or `<script/>` as left open, which would hide the rest of the chapter.
fn with_end_tags(xhtml: &str) -> String {
    static EMPTY_ELEMENT: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"<([A-Za-z][\w:-]*)(\s[^<>]*)?/>").expect("a constant pattern"));
    let expand = |tag: &Captures| match &tag[1] {
        // In HTML, `</br>` is a second line break.
        "br" => "<br>".to_owned(),
        name => format!("<{name}></{name}>"),
    };
    EMPTY_ELEMENT.replace_all(xhtml, expand).into_owned()
}
