//! Converts a Jupyter notebook of format 3 or 4: its Markdown, its code, and the start of each output that is text.

use std::sync::LazyLock;

use pulldown_cmark::{Event, Parser, TagEnd};
use regex::Regex;
use serde_json::Value;

use super::draft::Draft;
use crate::{
    formats::{self, Extracted, SkipReason, header, text},
    model::ContentKind,
    privacy,
};

/// The outputs of one cell are cut to this much.
const MAX_OUTPUT_BYTES: usize = 1000;

pub(crate) fn extract(bytes: &[u8]) -> Result<Extracted, SkipReason> {
    let mut draft = Draft::default();
    let json = formats::decode(bytes, &mut draft.warnings)?;
    let notebook: Value = serde_json::from_str(&json).map_err(SkipReason::damaged)?;
    let cells = cells(&notebook)?;
    if cells.first().is_some_and(|cell| privacy::declares_private(header::extent(&source(cell)))) {
        return Err(SkipReason::Private);
    }
    draft.field("title", notebook["metadata"]["title"].as_str().unwrap_or_default());
    for cell in cells {
        let source = source(cell);
        match cell["cell_type"].as_str() {
            Some("markdown") => add_markdown(&source, &mut draft),
            Some("heading") => draft.heading(cell["level"].as_u64().unwrap_or(1) as usize, &source),
            _ if source.trim().is_empty() => {}
            _ => draft.code(&source),
        }
        add_outputs(list(&cell["outputs"]), &mut draft);
    }
    draft.finish(ContentKind::Document)
}

/// Format 3 keeps its cells in worksheets.
fn cells(notebook: &Value) -> Result<Vec<&Value>, SkipReason> {
    match (&notebook["cells"], &notebook["worksheets"]) {
        (Value::Array(cells), _) => Ok(cells.iter().collect()),
        (_, Value::Array(sheets)) => Ok(sheets.iter().flat_map(|sheet| list(&sheet["cells"])).collect()),
        _ => Err(SkipReason::damaged("it has no list of cells")),
    }
}

fn source(cell: &Value) -> String {
    joined(cell.get("source").unwrap_or(&cell["input"]))
}

fn add_markdown(source: &str, draft: &mut Draft) {
    static IMAGE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"!\[([^\[\]]*)\]\([^()]*\)|<img\s[^<>]*>|data:[\w/+.-]+;base64,[\w+/=]*")
            .expect("a constant pattern")
    });
    let markdown = IMAGE.replace_all(source, "$1");
    if leaves_code_open(&markdown) {
        draft.paragraphs(&markdown);
    } else if !markdown.trim().is_empty() {
        draft.block(markdown.trim_matches('\n'));
    }
}

/// Jupyter ends a fence with its cell. Here it would take in the cells that follow.
fn leaves_code_open(markdown: &str) -> bool {
    let continued = format!("{markdown}\n\nmore");
    Parser::new(&continued).last() == Some(Event::End(TagEnd::CodeBlock))
}

/// An error is kept apart, so that it is not cut off with a long output before it.
fn add_outputs(outputs: &[Value], draft: &mut Draft) {
    let printed: String = outputs.iter().filter_map(printed_text).collect();
    add_output("Output", &printed, draft);
    for error in outputs.iter().filter(|output| output["ename"].is_string()) {
        add_output("Error", &format!("{}: {}", joined(&error["ename"]), joined(&error["evalue"])), draft);
    }
}

/// The text beside a picture or a widget, such as `<Figure size 640x480>`, only stands in for it.
fn printed_text(output: &Value) -> Option<String> {
    let text = joined(output.get("text").or(output["data"].get("text/plain"))?);
    if output["output_type"] == "stream" {
        return Some(text);
    }
    let is_stand_in = text.starts_with('<') && text.trim_end().ends_with('>');
    if is_stand_in { None } else { Some(text + "\n") }
}

fn add_output(label: &str, output: &str, draft: &mut Draft) {
    if output.trim().is_empty() {
        return;
    }
    if output.len() <= MAX_OUTPUT_BYTES {
        return draft.code(&format!("[{label}]\n{output}"));
    }
    // A secret that is cut in two is no longer recognised, so masking comes first.
    let masked = text::mask(output, &mut draft.warnings).text;
    let start = &masked[..masked.floor_char_boundary(MAX_OUTPUT_BYTES)];
    let whole_lines = start.rsplit_once('\n').map_or(start, |(lines, _)| lines);
    draft.code(&format!("[{label}, cut short]\n{whole_lines}"));
}

/// A notebook's text is a string, or a list of strings that hold their own line endings.
fn joined(value: &Value) -> String {
    let text = value.as_str().map_or_else(|| list(value).iter().filter_map(Value::as_str).collect(), str::to_owned);
    text::clean(&text).into_owned()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
