//! Converts Word's DOCX. The body comes first, and then the notes, comments, headers and footers.

use std::{collections::HashMap, iter};

use roxmltree::Node;

use super::{
    draft::Draft,
    package::{self, Package},
    runs::Runs,
    xml::{self, attribute},
};
use crate::{
    formats::{Extracted, SkipReason},
    model::ContentKind,
};

/// A table of Word's has no more columns than this.
const MAX_COLUMNS: usize = 63;

const APPENDICES: [Appendix; 5] = [
    Appendix { name_prefix: "footnotes", heading: "Footnotes", line_prefix: "" },
    Appendix { name_prefix: "endnotes", heading: "Endnotes", line_prefix: "" },
    // Comments are quoted because they are reviewers' words, whoever wrote the document.
    Appendix { name_prefix: "comments", heading: "Comments", line_prefix: "> " },
    Appendix { name_prefix: "header", heading: "Header", line_prefix: "" },
    Appendix { name_prefix: "footer", heading: "Footer", line_prefix: "" },
];

/// Text that Word keeps outside the body, and that becomes a section after it.
struct Appendix {
    /// The text is in the XML files beside the body whose names start with this.
    name_prefix: &'static str,
    heading: &'static str,
    line_prefix: &'static str,
}

/// The level of each heading style, by the style's id.
type HeadingLevels = HashMap<String, usize>;

pub(crate) fn extract(bytes: &[u8]) -> Result<Extracted, SkipReason> {
    let mut package = Package::open(bytes)?;
    let main = package.main_part("word/document.xml")?.to_lowercase();
    let body = package.read(&main)?;
    let paths = package.paths();
    let parts_named = |name_prefix: &str| {
        let prefix = format!("{}{name_prefix}", package::folder_of(&main));
        paths.iter().filter(move |path| path.starts_with(&prefix) && path.ends_with(".xml"))
    };
    let mut levels = HeadingLevels::new();
    for path in parts_named("styles") {
        levels.extend(heading_levels(&package.read(path).unwrap_or_default()));
    }

    let mut draft = Draft::default();
    add_xml(&body, &levels, &mut draft)?;
    for Appendix { name_prefix, heading, line_prefix } in APPENDICES {
        let mut section = Draft::default();
        for path in parts_named(name_prefix) {
            add_xml(&package.read(path)?, &levels, &mut section)?;
        }
        draft.appendix(heading, line_prefix, &section);
    }
    draft.finish(ContentKind::Document)
}

/// A paragraph gives the id of its style, which is in the author's language. The style's name is always in English, so
/// the level is taken from that.
fn heading_levels(styles: &str) -> HeadingLevels {
    let mut levels = HeadingLevels::new();
    let Ok(styles) = xml::parse(styles) else { return levels };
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

fn add_xml(text: &str, levels: &HeadingLevels, draft: &mut Draft) -> Result<(), SkipReason> {
    let document = xml::parse(text)?;
    add_blocks(document.root(), levels, draft);
    Ok(())
}

fn add_blocks(parent: Node, levels: &HeadingLevels, draft: &mut Draft) {
    for node in parent.children() {
        match node.tag_name().name() {
            "p" => add_paragraph(node, levels, draft),
            "tbl" => draft.table(xml::outermost(node, &["tr"]).into_iter().map(cells)),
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

/// Content controls (`sdt`) may wrap rows and cells. A cell that spans columns is followed by empty ones.
fn cells(row: Node) -> Vec<String> {
    let mut cells = Vec::new();
    for cell in xml::outermost(row, &["tc"]) {
        let span = xml::child(cell, "tcPr").and_then(|properties| property(properties, "gridSpan")?.parse().ok());
        cells.push(text_of(cell));
        cells.extend(iter::repeat_n(String::new(), span.unwrap_or(1_usize).clamp(1, MAX_COLUMNS) - 1));
    }
    cells
}

fn text_of(node: Node) -> String {
    let mut runs = Runs::default();
    add_runs(node, false, &mut runs);
    runs.finish()
}

/// Text that was deleted or moved away under tracked changes is left out, and so is the second copy of a text box.
fn add_runs(parent: Node, is_struck: bool, runs: &mut Runs) {
    for node in parent.children() {
        match node.tag_name().name() {
            "t" => runs.push(node.text().unwrap_or_default(), is_struck),
            "br" | "cr" => runs.push("\n", is_struck),
            "tab" => runs.push(" ", is_struck),
            "noBreakHyphen" => runs.push("-", is_struck),
            "Fallback" | "moveFrom" | "del" | "pPr" => {}
            "p" => {
                add_runs(node, is_struck, runs);
                runs.push("\n", false);
            }
            "r" => add_runs(node, is_struck || is_struck_or_hidden(node), runs),
            _ => add_runs(node, is_struck, runs),
        }
    }
}

fn is_struck_or_hidden(run: Node) -> bool {
    let mut properties = run.children().filter(|child| child.has_tag_name("rPr")).flat_map(|list| list.children());
    properties.any(|property| {
        matches!(property.tag_name().name(), "strike" | "dstrike" | "vanish")
            && !matches!(attribute(property, "val"), Some("0" | "false" | "off"))
    })
}

/// Returns the `val` attribute of the first element named `name` within `node`.
fn property<'a>(node: Node<'a, '_>, name: &str) -> Option<&'a str> {
    attribute(xml::first(node, name)?, "val")
}
