//! Documents that are not text, as Markdown. Only their words and structure are kept: no link, image or HTML.

pub(crate) mod csv;
pub(crate) mod docx;
pub(crate) mod html;
pub(crate) mod mail;
pub(crate) mod pdf;

use super::{
    Extracted, SkipReason, inert,
    text::{self, mask},
};
use crate::model::{Content, ContentKind};

/// A table starts again after this much, so that each passage of it has its heading row.
const TABLE_BYTES: usize = 800;

/// Markdown in the making.
#[derive(Default)]
struct Draft {
    fields: Vec<(&'static str, String)>,
    body: String,
    is_in_list: bool,
    warnings: Vec<String>,
}

fn one_line(text: &str) -> String {
    text::clean(text).split_whitespace().collect::<Vec<_>>().join(" ")
}

impl Draft {
    fn field(&mut self, key: &'static str, value: &str) {
        self.fields.extend(Some(one_line(value)).filter(|value| !value.is_empty()).map(|value| (key, value)));
    }

    fn block(&mut self, markdown: &str) {
        if !self.body.is_empty() {
            self.body.push('\n');
        }
        self.body.extend([markdown, "\n"]);
        self.is_in_list = false;
    }

    fn heading(&mut self, level: usize, text: &str) {
        if !text.trim().is_empty() {
            self.block(&format!("{} {}", "#".repeat(level.clamp(1, 6)), one_line(text)));
        }
    }

    /// Its lines stay lines.
    fn paragraph(&mut self, text: &str) {
        let lines: Vec<String> =
            text.lines().map(one_line).filter(|line| !line.is_empty()).map(|line| inert::within_line(&line)).collect();
        if !lines.is_empty() {
            self.block(&lines.join("\n"));
        }
    }

    fn paragraphs(&mut self, text: &str) {
        let text = text::clean(text);
        let lines: Vec<&str> = text.lines().collect();
        lines.split(|line| line.trim().is_empty()).for_each(|lines| self.paragraph(&lines.join("\n")));
    }

    fn item(&mut self, depth: usize, text: &str) {
        if !text.trim().is_empty() {
            let line = format!("{}- {}", "  ".repeat(depth.min(6)), inert::within_line(&one_line(text)));
            if self.is_in_list {
                self.body.extend([&line, "\n"])
            } else {
                self.block(line.trim_start())
            }
            self.is_in_list = true;
        }
    }

    fn code(&mut self, text: &str) {
        self.block(&format!("~~~\n{}\n~~~", text::clean(text).trim_matches('\n').replace("~~~", "~ ~ ~")));
    }

    /// The first row heads it.
    fn table(&mut self, rows: impl IntoIterator<Item = Vec<String>>) {
        let line = |cells: &[String]| {
            cells.iter().fold("|".to_owned(), |line, cell| format!("{line} {} |", one_line(cell).replace('|', "¦")))
        };
        let mut rows = rows.into_iter().filter(|row| row.iter().any(|cell| !cell.trim().is_empty())).peekable();
        let Some(mut head) = rows.next() else { return };
        // Markdown drops the cells that have no heading.
        head.resize(head.len().max(rows.peek().map_or(0, Vec::len)), String::new());
        let top = format!("{}\n|{}", line(&head), "---|".repeat(head.len()));
        let mut table = top.clone();
        for row in rows.map(|row| line(&row)) {
            if table.len() > top.len() && table.len() + row.len() > TABLE_BYTES.max(3 * top.len()) {
                self.block(&std::mem::replace(&mut table, top.clone()));
            }
            table.extend(["\n", &row]);
        }
        self.block(&table);
    }

    fn finish(mut self, kind: ContentKind) -> Result<Extracted, SkipReason> {
        if self.body.trim().is_empty() {
            return Err(SkipReason::NoText);
        }
        let field = |(key, value): &(&str, String)| {
            format!("{key}: {}\n", serde_json::Value::from(mask(value, &mut Vec::new()).text.replace('<', "‹")))
        };
        let mut text: String = self.fields.iter().map(field).collect();
        text = if text.is_empty() { text } else { format!("---\n{text}---\n") };
        let body = mask(&self.body, &mut self.warnings);
        text.extend(body.text.lines().map(|line| inert::within_quote(line) + "\n"));
        Ok(Extracted { content: Content { kind, text }, warnings: self.warnings, private: body.private })
    }
}
