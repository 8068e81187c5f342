//! A web page, by its main content.

use dom_query::{Document, NodeRef};
use dom_smoothie::Readability;

use super::Draft;
use crate::{
    formats::{self, Extracted, SkipReason, dates},
    model::ContentKind,
};

const DEEPEST: usize = 400;
/// With less text than this there is no article to tell from its surroundings.
const LEAST_ARTICLE: usize = 500;

pub(crate) fn extract(bytes: &[u8]) -> Result<Extracted, SkipReason> {
    let mut draft = Draft::default();
    // A `<private>` span is no element to a parser of HTML, and a tag in it could end it early.
    let html = crate::privacy::without_private(&formats::decode(bytes, &mut draft.warnings)?).into_owned();
    if nests_too_deeply(&html) {
        return Err(SkipReason::TooDeep(DEEPEST));
    }
    let article = Readability::new(html.as_str(), None, None).and_then(|mut page| page.parse()).ok();
    let page = match &article {
        Some(article) if article.length >= LEAST_ARTICLE => Document::from(article.content.clone()),
        _ => Document::from(html.as_str()),
    };
    draft.field(
        "title",
        &article.as_ref().map_or_else(|| page.select("title").text().to_string(), |article| article.title.clone()),
    );
    let published = article.and_then(|article| dates::parse(&article.published_time?).ok());
    draft.field("date", &published.map(|date| date.to_string()).unwrap_or_default());
    let mut walk = Walk { draft, run: String::new(), lists: 0 };
    walk.visit(&page.root(), 0)?;
    walk.flush();
    walk.draft.finish(ContentKind::Foreign)
}

/// Building a tree takes time in the square of its depth, so the usual way to nest is counted first.
fn nests_too_deeply(html: &str) -> bool {
    let steps = html
        .match_indices("div")
        .filter_map(|(at, _)| html[..at].strip_suffix('<').map(|_| 1).or(html[..at].strip_suffix("</").map(|_| -1)));
    steps
        .scan(0_isize, |depth, step| {
            *depth += step;
            Some(*depth)
        })
        .any(|depth| depth > DEEPEST as isize)
}

struct Walk {
    draft: Draft,
    /// The text of the block that is open.
    run: String,
    lists: usize,
}

impl Walk {
    fn flush(&mut self) {
        let text = std::mem::take(&mut self.run);
        if self.lists > 0 { self.draft.item(self.lists - 1, &text) } else { self.draft.paragraph(&text) }
    }

    fn visit(&mut self, node: &NodeRef, depth: usize) -> Result<(), SkipReason> {
        if depth > DEEPEST {
            return Err(SkipReason::TooDeep(DEEPEST));
        }
        let name = node.node_name().unwrap_or_default();
        let is_list = matches!(&*name, "ul" | "ol");
        let is_block = is_list
            || matches!(
                &*name,
                "p" | "div"
                    | "li"
                    | "dt"
                    | "dd"
                    | "section"
                    | "article"
                    | "main"
                    | "blockquote"
                    | "figcaption"
                    | "tr"
                    | "td"
                    | "hr"
                    | "header"
                    | "details"
                    | "summary"
                    | "pre"
                    | "table"
                    | "h1"
                    | "h2"
                    | "h3"
                    | "h4"
                    | "h5"
                    | "h6"
            );
        if is_block {
            self.flush();
        }
        let selected = |selector: &str| dom_query::Selection::from(*node).select(selector);
        match &*name {
            _ if node.is_text() => self.run += &node.text().replace('\n', " "),
            _ if node.attr("hidden").is_some() => {}
            "head" | "script" | "style" | "noscript" | "template" | "svg" | "nav" | "footer" | "aside" | "select"
            | "button" | "iframe" => {}
            "br" => self.run.push('\n'),
            "pre" => {
                let spelled = |inner: NodeRef| {
                    if inner.is_text() {
                        inner.text().to_string()
                    } else if inner.node_name().as_deref() == Some("br") {
                        "\n".into()
                    } else {
                        String::new()
                    }
                };
                self.draft.code(&node.descendants_it().map(spelled).collect::<String>())
            }
            "h1" | "h2" | "h3" | "h4" | "h5" | "h6" => self
                .draft
                .heading(name[1..].parse().unwrap_or(2), node.text().trim().trim_end_matches(['#', '¶', '\u{200b}'])),
            // A table with blocks in it lays out the page, and holds no data.
            "table" if !selected("table, h1, h2, h3, ul, pre").exists() && selected("tr").length() > 1 => {
                let cells = |row: &NodeRef| row.element_children().iter().map(|cell| cell.text().to_string()).collect();
                self.draft.table(selected("tr").nodes().iter().map(cells));
            }
            _ => {
                self.lists += usize::from(is_list);
                node.children_it(false).try_for_each(|child| self.visit(&child, depth + 1))?;
                if is_block {
                    self.flush();
                }
                self.lists -= usize::from(is_list);
            }
        }
        Ok(())
    }
}
