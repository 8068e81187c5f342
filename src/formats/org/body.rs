//! Converts the lines under one headline: paragraphs, lists, tables, blocks and drawers.

use std::{mem, sync::LazyLock};

use regex::Regex;

use super::inline;
use crate::formats::inert;

const FENCE: &str = "```";
const MAX_LIST_DEPTH: usize = 8;

#[derive(Default)]
pub(super) struct Body {
    /// The name of the block of code that is open, such as `src`, and the indentation of its first line.
    code: Option<(String, usize)>,
    open_quotes: usize,
    /// The items that are open, from the outermost in.
    items: Vec<Item>,
    /// The rows of the current table so far, and how many cells its first has.
    table: (usize, usize),
    /// Whether the last line is a task or its dates, which Markdown would continue with the next line of text.
    follows_task: bool,
}

struct Item {
    /// Where its bullet is in the file.
    indent: usize,
    /// Where its text starts in Markdown.
    content: usize,
}

impl Body {
    pub(super) fn under(is_task: bool) -> Self {
        Self { follows_task: is_task, ..Self::default() }
    }

    /// Returns what must follow the last line. A headline ends a block that was never closed, at the cost of one line.
    pub(super) fn ending(&self) -> &'static str {
        if self.code.is_some() { "\n```" } else { "" }
    }

    pub(super) fn convert(&mut self, line: &str) -> String {
        let is_quoted = self.open_quotes > 0;
        let converted = self.code_line(line).or_else(|| self.block_mark(line)).unwrap_or_else(|| self.text_line(line));
        if is_quoted && self.open_quotes > 0 { format!("> {converted}") } else { converted }
    }

    fn code_line(&mut self, line: &str) -> Option<String> {
        let (name, indent) = self.code.as_ref()?;
        if line.trim().eq_ignore_ascii_case(&format!("#+end_{name}")) {
            self.code = None;
            return Some(FENCE.to_owned());
        }
        let code = &line[indent_of(line).min(*indent)..];
        // Org puts a comma before a line that would read as its own syntax.
        let code = code.strip_prefix(',').filter(|rest| rest.starts_with(['*', '#'])).unwrap_or(code);
        // A fence that is indented this far does not end the block.
        Some(if code.trim_start().starts_with(FENCE) { format!("    {code}") } else { code.to_owned() })
    }

    /// Converts a line such as `#+begin_src rust` or `#+end_quote`.
    fn block_mark(&mut self, line: &str) -> Option<String> {
        let mut words = line.trim().strip_prefix("#+")?.split_whitespace();
        let mark = words.next()?.to_lowercase();
        match mark.split_once('_')? {
            ("begin", name @ ("src" | "example" | "export" | "comment")) => {
                self.code = Some((name.to_owned(), indent_of(line)));
                self.items.clear();
                return Some(format!("{FENCE}{}", words.next().unwrap_or_default().replace('`', "")));
            }
            ("begin", "quote" | "verse") => self.open_quotes += 1,
            ("end", "quote" | "verse") => self.open_quotes = self.open_quotes.saturating_sub(1),
            ("begin" | "end", _) => {}
            _ => return None,
        }
        Some(String::new())
    }

    fn text_line(&mut self, line: &str) -> String {
        let text = line.trim();
        let follows_task = mem::take(&mut self.follows_task);
        if text.starts_with('|') {
            return self.table_row(text);
        }
        self.table = (0, 0);
        if text.is_empty() || text.starts_with("CLOCK: [") {
            return String::new();
        }
        if let Some((key, value)) = inline::setting(text).or_else(|| inline::property(text)) {
            return field(&key, value);
        }
        if let Some(comment) = inline::comment(text) {
            return inline::hidden(comment);
        }
        if let Some(item) = self.list_item(line) {
            return item;
        }
        let words = match text.strip_prefix(": ") {
            Some(fixed_width) => inert::code(fixed_width),
            None => paragraph_line(text),
        };
        if follows_task {
            self.follows_task = ["SCHEDULED:", "DEADLINE:", "CLOSED:"].iter().any(|mark| text.starts_with(mark));
            return format!("  - {words}");
        }
        format!("{}{words}", " ".repeat(self.close_items(indent_of(line))))
    }

    fn list_item(&mut self, line: &str) -> Option<String> {
        static ITEM: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"^\s*(?:[-+*]|([0-9]{1,9})[.)])\s+(.*)").expect("a constant"));
        let found = ITEM.captures(line)?;
        let bullet = found.get(1).map_or("- ".to_owned(), |number| format!("{}. ", number.as_str()));
        let indent = indent_of(line);
        let margin = self.close_items(indent);
        if self.items.len() < MAX_LIST_DEPTH {
            self.items.push(Item { indent, content: margin + bullet.len() });
        }
        let mut text = inline::to_markdown(found[2].trim_end()).replacen(" :: ", ": ", 1);
        // A box that is partly done is open.
        if text.starts_with("[-] ") {
            text.replace_range(1..2, " ");
        }
        Some(format!("{}{bullet}{text}", " ".repeat(margin)))
    }

    /// Closes the items that a line with this indentation is outside of, and returns its indentation in Markdown.
    fn close_items(&mut self, indent: usize) -> usize {
        self.items.retain(|item| item.indent < indent);
        self.items.last().map_or(0, |item| item.content)
    }

    /// Markdown has a rule only under the first row, so a later rule becomes an empty row.
    fn table_row(&mut self, row: &str) -> String {
        let (rows, width) = self.table;
        if !row.starts_with("|-") {
            let cells = row.trim_end_matches('|').matches('|').count();
            self.table = (rows + 1, if rows == 0 { cells } else { width });
            return row
                .split('|')
                .map(|cell| inline::to_markdown(cell).replace('|', "\\|"))
                .collect::<Vec<_>>()
                .join("|");
        }
        if rows == 0 {
            return String::new();
        }
        self.table.0 += 1;
        if rows == 1 { format!("|{}", "---|".repeat(width)) } else { "| |".to_owned() }
    }
}

/// A property or a setting becomes an item such as `- Owner: Ana`.
fn field(key: &str, value: &str) -> String {
    if value.is_empty() || inline::is_for_emacs(key) {
        return String::new();
    }
    let (initial, rest) = key.split_at(key.ceil_char_boundary(1));
    format!("- {}{rest}: {}", initial.to_uppercase(), inline::to_markdown(value))
}

/// Keeps a line from becoming a heading or a fence, and from making a heading of the line above it.
fn paragraph_line(text: &str) -> String {
    if text.chars().all(|c| c == '-' || c == '=') {
        return "***".to_owned();
    }
    inert::at_line_start(&inline::to_markdown(text))
}

fn indent_of(line: &str) -> usize {
    line.len() - line.trim_start_matches([' ', '\t']).len()
}
