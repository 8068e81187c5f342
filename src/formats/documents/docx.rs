//! Converts Word's DOCX. The body comes first, and then the notes, comments, headers and footers.

use std::{
    collections::HashMap,
    io::{Cursor, Read},
};

use roxmltree::{Document, Node};
use zip::ZipArchive;

use super::draft::Draft;
use crate::{
    formats::{Extracted, MAX_FILE_BYTES, SkipReason},
    model::ContentKind,
};

/// An Office file that has a password is not a zip, and starts with these bytes.
const COMPOUND_FILE_MAGIC: &[u8] = b"\xd0\xcf\x11\xe0";

const APPENDICES: [Appendix; 5] = [
    Appendix { path_prefix: "word/footnotes", heading: "Footnotes", line_prefix: "" },
    Appendix { path_prefix: "word/endnotes", heading: "Endnotes", line_prefix: "" },
    // Comments are quoted because they are reviewers' words, whoever wrote the document.
    Appendix { path_prefix: "word/comments", heading: "Comments", line_prefix: "> " },
    Appendix { path_prefix: "word/header", heading: "Header", line_prefix: "" },
    Appendix { path_prefix: "word/footer", heading: "Footer", line_prefix: "" },
];

/// Text that Word keeps outside the body, and that becomes a section after it.
struct Appendix {
    /// The text is in the XML files whose paths start with this.
    path_prefix: &'static str,
    heading: &'static str,
    line_prefix: &'static str,
}

/// The level of each heading style, by the style's id.
type HeadingLevels = HashMap<String, usize>;

pub(crate) fn extract(bytes: &[u8]) -> Result<Extracted, SkipReason> {
    if bytes.starts_with(COMPOUND_FILE_MAGIC) {
        return Err(SkipReason::Locked);
    }
    let mut package = Package::open(bytes)?;
    let paths = package.sorted_paths();
    let body = package.read("word/document.xml")?;
    let levels = heading_levels(&package.read("word/styles.xml").unwrap_or_default());

    let mut draft = Draft::default();
    add_xml(&body, &levels, &mut draft)?;
    for Appendix { path_prefix, heading, line_prefix } in APPENDICES {
        let mut section = Draft::default();
        for path in paths.iter().filter(|path| path.starts_with(path_prefix) && path.ends_with(".xml")) {
            add_xml(&package.read(path)?, &levels, &mut section)?;
        }
        if !section.body.is_empty() {
            let lines: Vec<_> = section.body.trim_end().lines().map(|line| format!("{line_prefix}{line}")).collect();
            draft.heading(2, heading);
            draft.block(&lines.join("\n"));
        }
    }
    draft.finish(ContentKind::Document)
}

/// The zip of XML files that a DOCX is.
struct Package<'a> {
    archive: ZipArchive<Cursor<&'a [u8]>>,
    /// How much more may be unzipped, so that a small file can't fill the memory.
    remaining_bytes: u64,
}

impl<'a> Package<'a> {
    fn open(bytes: &'a [u8]) -> Result<Self, SkipReason> {
        let archive = ZipArchive::new(Cursor::new(bytes)).map_err(SkipReason::damaged)?;
        Ok(Self { archive, remaining_bytes: MAX_FILE_BYTES })
    }

    fn sorted_paths(&mut self) -> Vec<String> {
        let mut paths = Vec::new();
        for index in 0..self.archive.len() {
            if let Ok(entry) = self.archive.by_index_raw(index)
                && let Ok(path) = entry.name()
            {
                paths.push(path.to_string());
            }
        }
        paths.sort();
        paths
    }

    fn read(&mut self, path: &str) -> Result<String, SkipReason> {
        let entry = self.archive.by_name(path).map_err(SkipReason::damaged)?;
        let size = entry.size();
        if size > self.remaining_bytes {
            return Err(SkipReason::UnzipsTooLarge(MAX_FILE_BYTES >> 20));
        }
        self.remaining_bytes -= size;
        let mut bytes = Vec::new();
        entry.take(size).read_to_end(&mut bytes).map_err(SkipReason::damaged)?;
        let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
        Ok(text.into_owned())
    }
}

/// A paragraph gives the id of its style, which is in the author's language. The style's name is always in English, so
/// the level is taken from that.
fn heading_levels(styles: &str) -> HeadingLevels {
    let mut levels = HeadingLevels::new();
    let Ok(styles) = Document::parse(styles) else { return levels };
    for style in styles.descendants().filter(|node| node.has_tag_name("style")) {
        if let Some(id) = attribute(style, "styleId")
            && let Some(level) = property(style, "name").and_then(heading_level)
        {
            levels.insert(id.to_owned(), level);
        }
    }
    levels
}

/// For example, `Title` gives 1 and `heading 2` gives 2.
fn heading_level(style: &str) -> Option<usize> {
    let style = style.to_lowercase();
    if style == "title" { Some(1) } else { style.strip_prefix("heading")?.trim().parse().ok() }
}

fn add_xml(xml: &str, levels: &HeadingLevels, draft: &mut Draft) -> Result<(), SkipReason> {
    let document = Document::parse(xml).map_err(SkipReason::damaged)?;
    add_blocks(document.root(), levels, draft);
    Ok(())
}

fn add_blocks(parent: Node, levels: &HeadingLevels, draft: &mut Draft) {
    for node in parent.children() {
        match node.tag_name().name() {
            "p" => add_paragraph(node, levels, draft),
            "tbl" => draft.table(node.children().filter(|row| row.has_tag_name("tr")).map(cells)),
            _ => add_blocks(node, levels, draft),
        }
    }
}

fn add_paragraph(paragraph: Node, levels: &HeadingLevels, draft: &mut Draft) {
    let style = property(paragraph, "pStyle").unwrap_or_default();
    let text = text_of(paragraph);
    if let Some(level) = levels.get(style).copied().or_else(|| heading_level(style)) {
        draft.heading(level, &text);
    } else if let Some(list_depth) = property(paragraph, "ilvl") {
        draft.item(list_depth.parse().unwrap_or_default(), &text);
    } else {
        draft.paragraph(&text);
    }
}

/// A cell is a `tc`, or a content control (`sdt`) that wraps one.
fn cells(row: Node) -> Vec<String> {
    row.children().filter(|cell| matches!(cell.tag_name().name(), "tc" | "sdt")).map(text_of).collect()
}

/// Text that was deleted or moved away under tracked changes is left out, and so is the second copy of a text box.
fn text_of(node: Node) -> String {
    match node.tag_name().name() {
        "t" => node.text().unwrap_or_default().into(),
        "br" | "cr" => "\n".into(),
        "tab" => " ".into(),
        "noBreakHyphen" => "-".into(),
        "Fallback" | "moveFrom" | "del" | "pPr" => String::new(),
        // Struck runs that touch are joined, so `~~a~~~~b~~` becomes `~~ab~~`.
        "p" => text_of_children(node).replace("~~~~", "") + "\n",
        "r" if is_struck_or_hidden(node) => {
            text_of_children(node).split('\n').map(strike_out).collect::<Vec<_>>().join("\n")
        }
        _ => text_of_children(node),
    }
}

fn text_of_children(node: Node) -> String {
    node.children().map(text_of).collect()
}

/// Puts `~~` around the words of a line, and leaves the spaces at its ends outside.
fn strike_out(line: &str) -> String {
    match line.trim() {
        "" => line.to_owned(),
        words => line.replacen(words, &format!("~~{words}~~"), 1),
    }
}

/// The words of such a run are kept for search, but are written as struck out since the author does not assert them.
fn is_struck_or_hidden(run: Node) -> bool {
    let mut properties = run.children().filter(|child| child.has_tag_name("rPr")).flat_map(|list| list.children());
    properties.any(|property| {
        matches!(property.tag_name().name(), "strike" | "dstrike" | "vanish")
            && !matches!(attribute(property, "val"), Some("0" | "false" | "off"))
    })
}

/// Returns the `val` attribute of the first element named `name` within `node`.
fn property<'a>(node: Node<'a, '_>, name: &str) -> Option<&'a str> {
    let element = node.descendants().find(|inner| inner.has_tag_name(name))?;
    attribute(element, "val")
}

/// Finds an attribute by its name, in any namespace.
fn attribute<'a>(node: Node<'a, '_>, name: &str) -> Option<&'a str> {
    node.attributes().find(|attribute| attribute.name() == name).map(|attribute| attribute.value())
}
