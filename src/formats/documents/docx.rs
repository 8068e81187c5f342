//! Word's DOCX: the body, then notes, comments, headers and footers.

use std::{
    collections::HashMap,
    io::{Cursor, Read},
};

use roxmltree::{Document, Node};
use zip::ZipArchive;

use super::Draft;
use crate::{
    formats::{Extracted, MAX_FILE_BYTES, SkipReason},
    model::ContentKind,
};

/// How an Office file starts when it has a password: it is then no zip.
const COMPOUND_FILE: &[u8] = b"\xd0\xcf\x11\xe0";
const EXTRAS: [(&str, &str); 5] = [
    ("footnotes", "Footnotes"),
    ("endnotes", "Endnotes"),
    ("comments", "Comments"),
    ("header", "Header"),
    ("footer", "Footer"),
];

pub(crate) fn extract(bytes: &[u8]) -> Result<Extracted, SkipReason> {
    if bytes.starts_with(COMPOUND_FILE) {
        return Err(SkipReason::Locked);
    }
    let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(SkipReason::damaged)?;
    let mut names: Vec<String> =
        (0..archive.len()).filter_map(|at| Some(archive.by_index_raw(at).ok()?.name().ok()?.to_string())).collect();
    names.sort();
    let mut room = MAX_FILE_BYTES;
    let mut read = |name: &str| {
        let entry = archive.by_name(name).map_err(SkipReason::damaged)?;
        room = room.checked_sub(entry.size()).ok_or(SkipReason::UnzipsTooLarge(MAX_FILE_BYTES >> 20))?;
        let (size, mut bytes) = (entry.size(), Vec::new());
        entry.take(size).read_to_end(&mut bytes).map_err(SkipReason::damaged)?;
        Ok::<_, SkipReason>(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
    };
    let body = read("word/document.xml")?;
    let levels = heading_levels(&read("word/styles.xml").unwrap_or_default());
    let mut draft = Draft::default();
    blocks(Document::parse(&body).map_err(SkipReason::damaged)?.root(), &levels, &mut draft);
    for (prefix, heading) in EXTRAS {
        let mut extra = Draft::default();
        for name in names.iter().filter(|name| name.starts_with(&format!("word/{prefix}")) && name.ends_with(".xml")) {
            blocks(Document::parse(&read(name)?).map_err(SkipReason::damaged)?.root(), &levels, &mut extra);
        }
        if !extra.body.is_empty() {
            draft.heading(2, heading);
            // Comments are reviewers' words, whoever wrote the document.
            let mark = if prefix == "comments" { "> " } else { "" };
            draft.block(
                &extra.body.trim_end().lines().map(|line| format!("{mark}{line}")).collect::<Vec<_>>().join("\n"),
            );
        }
    }
    draft.finish(ContentKind::Document)
}

/// By a style's id, which is in the author's language where its name is not.
fn heading_levels(styles: &str) -> HashMap<String, usize> {
    let Ok(styles) = Document::parse(styles) else { return HashMap::new() };
    let level = |style: Node| Some((attribute(style, "styleId")?.to_owned(), level_of(value(style, "name")?)?));
    styles.descendants().filter(|node| node.has_tag_name("style")).filter_map(level).collect()
}

fn level_of(style: &str) -> Option<usize> {
    let style = style.to_lowercase();
    if style == "title" { Some(1) } else { style.strip_prefix("heading")?.trim().parse().ok() }
}

fn blocks(parent: Node, levels: &HashMap<String, usize>, draft: &mut Draft) {
    for node in parent.children() {
        match node.tag_name().name() {
            "p" => {
                let style = value(node, "pStyle").unwrap_or_default();
                match (levels.get(style).copied().or_else(|| level_of(style)), value(node, "ilvl")) {
                    (Some(level), _) => draft.heading(level, &text(node)),
                    (_, Some(depth)) => draft.item(depth.parse().unwrap_or_default(), &text(node)),
                    _ => draft.paragraph(&text(node)),
                }
            }
            "tbl" => {
                let rows = node.children().filter(|row| row.has_tag_name("tr"));
                draft.table(rows.map(|row| {
                    row.children().filter(|cell| matches!(cell.tag_name().name(), "tc" | "sdt")).map(text).collect()
                }));
            }
            _ => blocks(node, levels, draft),
        }
    }
}

/// Text that was deleted or moved away under tracked changes is left out, and so is the second copy of a text box.
fn text(node: Node) -> String {
    match node.tag_name().name() {
        "t" => node.text().unwrap_or_default().into(),
        "br" | "cr" => "\n".into(),
        "tab" => " ".into(),
        "noBreakHyphen" => "-".into(),
        "Fallback" | "moveFrom" | "del" | "pPr" => String::new(),
        "p" => node.children().map(text).collect::<String>().replace("~~~~", "") + "\n",
        "r" if is_unasserted(node) => {
            let run: String = node.children().map(text).collect();
            let struck = |line: &str| match line.trim() {
                "" => line.to_owned(),
                words => line.replacen(words, &format!("~~{words}~~"), 1),
            };
            run.split('\n').map(struck).collect::<Vec<_>>().join("\n")
        }
        _ => node.children().map(text).collect(),
    }
}

/// Whether a run is struck out or hidden. Its words are kept for search, and are marked as struck out.
fn is_unasserted(run: Node) -> bool {
    let mut properties = run.children().filter(|child| child.has_tag_name("rPr")).flat_map(|all| all.children());
    properties.any(|property| {
        matches!(property.tag_name().name(), "strike" | "dstrike" | "vanish")
            && !matches!(attribute(property, "val"), Some("0" | "false" | "off"))
    })
}

fn value<'a>(node: Node<'a, '_>, property: &str) -> Option<&'a str> {
    attribute(node.descendants().find(|inner| inner.has_tag_name(property))?, "val")
}

fn attribute<'a>(node: Node<'a, '_>, name: &str) -> Option<&'a str> {
    node.attributes().find(|attribute| attribute.name() == name).map(|attribute| attribute.value())
}
