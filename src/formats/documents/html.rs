//! Converts the main content of a web page.

use std::mem;

use dom_query::{Document, NodeRef, Selection};
use dom_smoothie::Readability;

use super::draft::Draft;
use crate::{
    formats::{self, Extracted, SkipReason, dates},
    model::ContentKind,
    privacy,
};

/// A page whose elements nest deeper than this is skipped.
const MAX_DEPTH: usize = 400;
/// With less text than this, an article can't be told from its surroundings, so the whole page is used.
const MIN_ARTICLE_LENGTH: usize = 500;

pub(crate) fn extract(bytes: &[u8]) -> Result<Extracted, SkipReason> {
    let mut draft = Draft::default();
    // Private spans are removed first. A parser of HTML knows no `<private>`, and a tag within one could end it early.
    let html = privacy::without_private(&formats::decode(bytes, &mut draft.warnings)?).into_owned();
    if nests_too_deeply(&html) {
        return Err(SkipReason::TooDeep(MAX_DEPTH));
    }

    let article = Readability::new(html.as_str(), None, None).and_then(|mut page| page.parse()).ok();
    let page = match &article {
        Some(article) if article.length >= MIN_ARTICLE_LENGTH => Document::from(article.content.clone()),
        _ => Document::from(html.as_str()),
    };
    match &article {
        Some(article) => draft.field("title", &article.title),
        None => draft.field("title", &page.select("title").text()),
    }
    if let Some(published) = article.and_then(|article| article.published_time)
        && let Ok(date) = dates::parse(&published)
    {
        draft.field("date", &date.to_string());
    }

    Converter::convert(&page, is_boilerplate, &mut draft)?;
    draft.finish(ContentKind::Foreign)
}

/// Adds the whole of a book's chapter. Its asides and footers hold notes, where a web page's hold clutter.
pub(super) fn add_chapter(html: &str, draft: &mut Draft) -> Result<(), SkipReason> {
    let html = privacy::without_private(html);
    if nests_too_deeply(&html) {
        return Err(SkipReason::TooDeep(MAX_DEPTH));
    }
    let is_left_out = |name: &str| is_boilerplate(name) && !matches!(name, "aside" | "footer");
    Converter::convert(&Document::from(&*html), is_left_out, draft)
}

/// Building a tree takes time in the square of its depth. So `div` tags, the usual way to nest, are counted first.
fn nests_too_deeply(html: &str) -> bool {
    let mut depth = 0_isize;
    for (at, _) in html.match_indices("div") {
        let before = &html[..at];
        if before.ends_with('<') {
            depth += 1;
        } else if before.ends_with("</") {
            depth -= 1;
        }
        if depth > MAX_DEPTH as isize {
            return true;
        }
    }
    false
}

/// Walks the tree of a page, and writes its blocks to a draft.
struct Converter<'a> {
    draft: &'a mut Draft,
    /// Tells by an element's name whether it is left out.
    is_left_out: fn(&str) -> bool,
    /// The text so far of the block that is open.
    block_text: String,
    /// How many lists the current node is inside.
    list_depth: usize,
}

impl Converter<'_> {
    fn convert(page: &Document, is_left_out: fn(&str) -> bool, draft: &mut Draft) -> Result<(), SkipReason> {
        let mut converter = Converter { draft, is_left_out, block_text: String::new(), list_depth: 0 };
        converter.visit(&page.root(), 0)?;
        converter.end_block();
        Ok(())
    }

    fn visit(&mut self, node: &NodeRef, depth: usize) -> Result<(), SkipReason> {
        if depth > MAX_DEPTH {
            return Err(SkipReason::TooDeep(MAX_DEPTH));
        }
        if node.is_text() {
            self.block_text += &node.text().replace('\n', " ");
            return Ok(());
        }
        let name = node.node_name().unwrap_or_default();
        if is_block(&name) {
            self.end_block();
        }
        if node.attr("hidden").is_some() || (self.is_left_out)(&name) {
            return Ok(());
        }

        match &*name {
            "br" => self.block_text.push('\n'),
            "pre" => self.draft.code(&preformatted_text(node)),
            "table" if is_data_table(node) => self.draft.table(select(node, "tr").nodes().iter().map(cells)),
            name if is_heading(name) => {
                let level = name[1..].parse().unwrap_or(2);
                // Many sites end a heading with a symbol that links to it.
                self.draft.heading(level, node.text().trim().trim_end_matches(['#', '¶', '\u{200b}']));
            }
            name => self.visit_children(node, name, depth)?,
        }
        Ok(())
    }

    fn visit_children(&mut self, node: &NodeRef, name: &str, depth: usize) -> Result<(), SkipReason> {
        let outer_list_depth = self.list_depth;
        if is_list(name) {
            self.list_depth += 1;
        }
        for child in node.children_it(false) {
            self.visit(&child, depth + 1)?;
        }
        if is_block(name) {
            self.end_block();
        }
        self.list_depth = outer_list_depth;
        Ok(())
    }

    /// Writes the open block as a list item or a paragraph.
    fn end_block(&mut self) {
        let text = mem::take(&mut self.block_text);
        if self.list_depth > 0 {
            self.draft.item(self.list_depth - 1, &text);
        } else {
            self.draft.paragraph(&text);
        }
    }
}

fn is_list(name: &str) -> bool {
    matches!(name, "ul" | "ol")
}

fn is_heading(name: &str) -> bool {
    matches!(name, "h1" | "h2" | "h3" | "h4" | "h5" | "h6")
}

/// Whether an element is set apart from the text before and after it.
fn is_block(name: &str) -> bool {
    is_list(name)
        || is_heading(name)
        || matches!(name, "p" | "pre" | "blockquote" | "figcaption" | "hr")
        || matches!(
            name,
            "div" | "section" | "article" | "main" | "header" | "footer" | "aside" | "details" | "summary"
        )
        || matches!(name, "li" | "dt" | "dd" | "table" | "tr" | "td")
}

/// Whether an element holds code, navigation or controls, and so none of the page's content.
fn is_boilerplate(name: &str) -> bool {
    matches!(name, "head" | "script" | "style" | "noscript" | "template" | "svg" | "iframe")
        || matches!(name, "nav" | "footer" | "aside" | "select" | "button")
}

/// A table with blocks in it lays out the page, and holds no data. Neither does a table of one row.
fn is_data_table(table: &NodeRef) -> bool {
    !select(table, "table, h1, h2, h3, ul, pre").exists() && select(table, "tr").length() > 1
}

fn cells(row: &NodeRef) -> Vec<String> {
    row.element_children().iter().map(|cell| cell.text().to_string()).collect()
}

fn preformatted_text(pre: &NodeRef) -> String {
    let mut text = String::new();
    for node in pre.descendants_it() {
        if node.is_text() {
            text += &node.text();
        } else if node.node_name().as_deref() == Some("br") {
            text.push('\n');
        }
    }
    text
}

fn select<'a>(node: &NodeRef<'a>, selector: &str) -> Selection<'a> {
    Selection::from(*node).select(selector)
}
