//! Converts OpenDocument text. The body comes first, and then the notes, comments, headers and footers.

use std::{collections::HashSet, iter};

use roxmltree::Node;

use super::{draft::Draft, package::Package, runs::Runs, xml};
use crate::{
    formats::{Extracted, SkipReason},
    model::ContentKind,
};

/// A cell of a table in a text is repeated at most this often.
const MAX_REPEATS: usize = 64;

pub(crate) fn extract(bytes: &[u8]) -> Result<Extracted, SkipReason> {
    let mut package = Package::open(bytes)?;
    let content = package.open_document_content()?;
    let content = xml::parse(&content)?;
    let styles = package.read("styles.xml").unwrap_or_default();
    let styles = xml::parse(&styles).ok();
    let body = xml::first(content.root(), "body").ok_or_else(|| SkipReason::damaged("it has no body"))?;

    let mut converter = Converter::default();
    converter.learn_styles(content.root());
    // The automatic styles of `styles.xml` reuse the names of the content's, so only its named styles are learned.
    if let Some(named) = styles.as_ref().and_then(|styles| xml::child(styles.root_element(), "styles")) {
        converter.learn_styles(named);
    }
    let mut draft = Draft::default();
    converter.add_blocks(body, 0, &mut draft);
    draft.appendix("Footnotes", "", &converter.gather(body, &["note-body"]));
    // Comments are quoted because they are reviewers' words, whoever wrote the document.
    draft.appendix("Comments", "> ", &converter.gather(body, &["annotation"]));
    if let Some(styles) = &styles {
        let plain = Converter::default();
        draft.appendix("Header", "", &plain.gather(styles.root(), &["header", "header-first", "header-left"]));
        draft.appendix("Footer", "", &plain.gather(styles.root(), &["footer", "footer-first", "footer-left"]));
    }
    draft.finish(ContentKind::Document)
}

/// Returns the words of a spreadsheet's cell.
pub(super) fn plain_text(node: Node) -> String {
    Converter::default().text_of(node)
}

#[derive(Default)]
struct Converter {
    /// The names of the styles that strike out or hide their text.
    struck_styles: HashSet<String>,
}

impl Converter {
    fn learn_styles(&mut self, parent: Node) {
        for style in xml::outermost(parent, &["style"]) {
            let Some(properties) = xml::child(style, "text-properties") else { continue };
            let is_struck = xml::attribute(properties, "text-line-through-style").is_some_and(|line| line != "none");
            if is_struck || xml::attribute(properties, "display") == Some("none") {
                self.struck_styles.extend(xml::attribute(style, "name").map(str::to_owned));
            }
        }
    }

    /// Converts all the elements of these names within `parent`.
    fn gather(&self, parent: Node, names: &[&str]) -> Draft {
        let mut section = Draft::default();
        for node in xml::outermost(parent, names) {
            self.add_blocks(node, 0, &mut section);
        }
        section
    }

    /// `lists` is how many lists `parent` is inside.
    fn add_blocks(&self, parent: Node, lists: usize, draft: &mut Draft) {
        for node in parent.children() {
            match node.tag_name().name() {
                // Deleted text is kept under `tracked-changes`, and a table of contents repeats the headings.
                "tracked-changes" | "table-of-content" | "annotation" => {}
                "h" => draft.heading(xml::number(node, "outline-level").unwrap_or(1), &self.text_of(node)),
                "p" if xml::attribute(node, "style-name") == Some("Title") => draft.heading(1, &self.text_of(node)),
                "p" if lists > 0 => draft.item(lists - 1, &self.text_of(node)),
                "p" => draft.paragraph(&self.text_of(node)),
                "list" => self.add_blocks(node, lists + 1, draft),
                "table" => draft.table(xml::outermost(node, &["table-row"]).into_iter().map(|row| self.cells(row))),
                _ => self.add_blocks(node, lists, draft),
            }
        }
    }

    fn cells(&self, row: Node) -> Vec<String> {
        let mut cells = Vec::new();
        for cell in xml::outermost(row, &["table-cell", "covered-table-cell"]) {
            let repeats = xml::number(cell, "number-columns-repeated").unwrap_or(1);
            cells.extend(iter::repeat_n(self.text_of(cell), repeats.min(MAX_REPEATS)));
        }
        cells
    }

    fn text_of(&self, node: Node) -> String {
        let mut runs = Runs::default();
        self.add_runs(node, false, &mut runs);
        runs.finish()
    }

    fn add_runs(&self, parent: Node, is_within_struck: bool, runs: &mut Runs) {
        let style = xml::attribute(parent, "style-name");
        let is_struck = is_within_struck || style.is_some_and(|style| self.struck_styles.contains(style));
        for node in parent.children() {
            match node.tag_name().name() {
                _ if node.is_text() => runs.push(&node.text().unwrap_or_default().replace('\n', " "), is_struck),
                "s" | "tab" => runs.push(" ", is_struck),
                "line-break" => runs.push("\n", false),
                "note" | "annotation" | "binary-data" => {}
                "p" | "h" => {
                    runs.push("\n", false);
                    self.add_runs(node, is_struck, runs);
                    runs.push("\n", false);
                }
                _ => self.add_runs(node, is_struck, runs),
            }
        }
    }
}
