//! Builds the Markdown of a converted document block by block, and masks it at the end.

use serde_json::Value;

use crate::{
    formats::{Extracted, SkipReason, inert, text},
    model::{Content, ContentKind},
};

/// A table starts again after this much, so that each passage of it has its heading row.
const TABLE_BYTES: usize = 800;
/// A table with a long heading row may grow to this many times the size of that row before it starts again.
const TABLE_HEADER_MULTIPLE: usize = 3;
const RULE_CELL: &str = "---|";
const MAX_HEADING_LEVEL: usize = 6;
const MAX_LIST_DEPTH: usize = 6;

#[derive(Default)]
pub(super) struct Draft {
    /// The keys and values of the front matter.
    fields: Vec<(&'static str, String)>,
    pub body: String,
    /// Whether the body ends with a list item, which the next item follows with no blank line.
    is_in_list: bool,
    has_damaged_part: bool,
    pub warnings: Vec<String>,
}

impl Draft {
    /// Adds a field to the front matter, unless its value is blank.
    pub(super) fn field(&mut self, key: &'static str, value: &str) {
        let value = one_line(value);
        if !value.is_empty() {
            self.fields.push((key, value));
        }
    }

    /// Returns the value of a field, which is not masked yet. It is empty if there is no such field.
    pub(super) fn value_of(&self, key: &str) -> &str {
        self.fields.iter().find(|(name, _)| *name == key).map_or("", |(_, value)| value)
    }

    /// Adds Markdown as it is, after a blank line.
    pub(super) fn block(&mut self, markdown: &str) {
        if !self.body.is_empty() {
            self.body.push('\n');
        }
        self.push_line(markdown);
        self.is_in_list = false;
    }

    pub(super) fn heading(&mut self, level: usize, text: &str) {
        if !text.trim().is_empty() {
            self.block(&format!("{} {}", "#".repeat(level.clamp(1, MAX_HEADING_LEVEL)), one_line(text)));
        }
    }

    /// Adds one paragraph. Its line breaks are kept, and its blank lines are dropped.
    pub(super) fn paragraph(&mut self, text: &str) {
        let lines: Vec<String> = text
            .lines()
            .map(one_line)
            .filter(|line| !line.is_empty())
            .map(|line| inert::at_line_start(&line))
            .collect();
        if !lines.is_empty() {
            self.block(&lines.join("\n"));
        }
    }

    /// Adds text in which blank lines separate the paragraphs.
    pub(super) fn paragraphs(&mut self, text: &str) {
        let text = text::clean(text);
        let lines: Vec<&str> = text.lines().collect();
        for paragraph in lines.split(|line| line.trim().is_empty()) {
            self.paragraph(&paragraph.join("\n"));
        }
    }

    /// Adds a list item. `depth` is 0 in a list that is not nested.
    pub(super) fn item(&mut self, depth: usize, text: &str) {
        if text.trim().is_empty() {
            return;
        }
        let line = format!("{}- {}", "  ".repeat(depth.min(MAX_LIST_DEPTH)), inert::at_line_start(&one_line(text)));
        if self.is_in_list {
            self.push_line(&line);
        } else {
            // An indented first item could be read as a block of code.
            self.block(line.trim_start());
        }
        self.is_in_list = true;
    }

    /// Adds a fenced block of code. A fence within the code is broken up, so that it can't end the block.
    pub(super) fn code(&mut self, text: &str) {
        let code = text::clean(text).trim_matches('\n').replace("~~~", "~ ~ ~");
        self.block(&format!("~~~\n{code}\n~~~"));
    }

    /// Adds a table whose first row is its heading row. Blank rows are left out.
    pub(super) fn table(&mut self, rows: impl IntoIterator<Item = Vec<String>>) {
        let mut rows = rows.into_iter().filter(|row| row.iter().any(|cell| !cell.trim().is_empty()));
        if let Some(headings) = rows.next() {
            self.headed_table(headings, rows);
        }
    }

    /// Adds a table under these headings. With none, its heading row is empty.
    pub(super) fn headed_table(&mut self, headings: Vec<String>, rows: impl IntoIterator<Item = Vec<String>>) {
        let header = table_row(&headings);
        let header_bytes = header.len() + RULE_CELL.len() * headings.len();
        let max_bytes = TABLE_BYTES.max(TABLE_HEADER_MULTIPLE * header_bytes) - header_bytes;
        let mut body = String::new();
        let mut width = headings.len();
        for cells in rows {
            let row = table_row(&cells);
            if !body.is_empty() && body.len() + row.len() > max_bytes {
                self.table_block(&header, headings.len(), width, &body);
                body.clear();
                width = headings.len();
            }
            width = width.max(cells.len());
            body.push('\n');
            body.push_str(&row);
        }
        self.table_block(&header, headings.len(), width, &body);
    }

    /// Markdown drops the cells that have no heading, so the heading row is made as wide as the widest row.
    fn table_block(&mut self, header: &str, headings: usize, width: usize, body: &str) {
        self.block(&format!("{header}{}\n|{}{body}", "  |".repeat(width - headings), RULE_CELL.repeat(width)));
    }

    /// Adds text that is kept outside a document's body, such as its footnotes, as a section after it.
    pub(super) fn appendix(&mut self, heading: &str, line_prefix: &str, section: &Self) {
        if !section.body.is_empty() {
            let lines: Vec<_> = section.body.trim_end().lines().map(|line| format!("{line_prefix}{line}")).collect();
            self.heading(2, heading);
            self.block(&lines.join("\n"));
        }
    }

    /// Turns the damage of one slide, sheet or chapter into a warning, so that the others are still read.
    pub(super) fn warn_if_damaged(&mut self, part: &str, outcome: Result<(), SkipReason>) -> Result<(), SkipReason> {
        let Err(SkipReason::Damaged(_)) = outcome else { return outcome };
        self.warnings.push(format!("{part} is damaged, and was not read in full"));
        self.has_damaged_part = true;
        Ok(())
    }

    /// Masks the document and returns it. It fails if the body is blank.
    pub(super) fn finish(mut self, kind: ContentKind) -> Result<Extracted, SkipReason> {
        if self.body.trim().is_empty() {
            let damage = SkipReason::damaged("no part of it that has text can be read");
            return Err(if self.has_damaged_part { damage } else { SkipReason::NoText });
        }
        let mut text = self.front_matter();
        let body = text::mask(&self.body, &mut self.warnings);
        for line in body.text.lines() {
            text.push_str(&inert::within_quote(line));
            text.push('\n');
        }
        Ok(Extracted { content: Content { kind, text }, warnings: self.warnings, private: body.private })
    }

    /// Each value is masked and quoted as a JSON string, which is also valid YAML.
    fn front_matter(&self) -> String {
        if self.fields.is_empty() {
            return String::new();
        }
        let mut lines = String::new();
        for (key, value) in &self.fields {
            let masked = text::mask(value, &mut Vec::new()).text.replace('<', "‹");
            lines += &format!("{key}: {}\n", Value::from(masked));
        }
        format!("---\n{lines}---\n")
    }

    fn push_line(&mut self, line: &str) {
        self.body.push_str(line);
        self.body.push('\n');
    }
}

/// A `|` within a cell would end the cell, so it is replaced with a character that looks like it.
fn table_row(cells: &[String]) -> String {
    let mut row = "|".to_owned();
    for cell in cells {
        row += &format!(" {} |", one_line(cell).replace('|', "¦"));
    }
    row
}

fn one_line(text: &str) -> String {
    text::clean(text).split_whitespace().collect::<Vec<_>>().join(" ")
}
