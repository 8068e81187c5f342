//! Cuts source code into passages at its definitions, and JSON, YAML and TOML between their top-level entries.
//!
//! Definitions are known by the keywords that most languages share, so no grammar is needed for any one.

use std::{iter, sync::LazyLock};

use jiff::civil::Date;
use regex::Regex;

use super::split::{self, BlockStart, LineIndex, Section};
use crate::model::Passage;

#[rustfmt::skip]
const CODE_EXTENSIONS: [&str; 31] = [
    "rs", "py", "pyi", "js", "jsx", "mjs", "ts", "tsx", "go", "java", "kt", "scala", "swift", "c", "h", "cc", "cpp",
    "hpp", "cs", "rb", "php", "lua", "pl", "sh", "bash", "zsh", "ex", "exs", "zig", "dart", "clj",
];
const DATA_EXTENSIONS: [&str; 5] = ["json", "jsonc", "yaml", "yml", "toml"];

/// A definition that is indented this far, such as a method, starts a section. A deeper one is local to another.
const MAX_DEFINITION_INDENT: usize = 4;
/// Only this much of a line is searched for a definition.
const MAX_DEFINITION_BYTES: usize = 300;

pub(super) fn is_code(extension: &str) -> bool {
    CODE_EXTENSIONS.contains(&extension)
}

/// Returns `None` for a file that is neither source code nor data.
pub(super) fn passages(extension: &str, text: &str, date: Date) -> Option<Vec<Passage>> {
    let sections = if DATA_EXTENSIONS.contains(&extension) {
        vec![Section { range: 0..text.len(), headings: Vec::new() }]
    } else if is_code(extension) {
        definition_sections(text)
    } else {
        return None;
    };
    let blocks = block_starts(extension, text);
    Some(split::passages(text, sections, &blocks, &LineIndex::new(text), date))
}

/// Cuts code into sections that each start at a definition, or at the comments and attributes just above it.
/// A section's headings name the definition, such as `["Pool", "connect"]` for a method.
fn definition_sections(text: &str) -> Vec<Section> {
    let mut sections = Vec::new();
    let mut current = Section { range: 0..text.len(), headings: Vec::new() };
    let mut top_level_name = None;
    // This is where the comments and attributes start that lead up to the current line.
    let mut preamble_start = None;
    for (offset, line) in lines_with_offsets(text) {
        let Some(name) = defined_name(line) else {
            let is_preamble = line.trim_start().starts_with(['/', '#', '@', '*', ';']);
            preamble_start = if is_preamble { preamble_start.or(Some(offset)) } else { None };
            continue;
        };

        let mut headings = Vec::new();
        if indent(line) == 0 {
            top_level_name = Some(name);
        } else if let Some(parent) = top_level_name {
            headings.push(parent.to_owned());
        }
        headings.push(name.to_owned());

        let start = preamble_start.take().unwrap_or(offset);
        current.range.end = start;
        sections.push(current);
        current = Section { range: start..text.len(), headings };
    }
    sections.push(current);
    sections
}

/// Finds the lines before which a long section may be cut: all but blank ones and those that close a bracket.
fn block_starts(extension: &str, text: &str) -> Vec<BlockStart> {
    let mut blocks = Vec::new();
    for (offset, line) in lines_with_offsets(text) {
        if line.trim().is_empty() || line.trim_start().starts_with(['}', ']', ')']) {
            continue;
        }
        // TOML is not indented. Its keys are one level below the `[table]` that they follow.
        let depth = if extension == "toml" { usize::from(!line.starts_with('[')) } else { indent(line) };
        blocks.push(BlockStart { offset, depth });
    }
    blocks
}

fn lines_with_offsets(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let after_newlines = memchr::memchr_iter(b'\n', text.as_bytes()).map(|newline| newline + 1);
    iter::once(0).chain(after_newlines).zip(text.split('\n'))
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

/// Returns the name that a line defines, unless the definition is nested too deeply to start a section.
fn defined_name(line: &str) -> Option<&str> {
    static DEFINITION: LazyLock<Regex> = LazyLock::new(definition_pattern);
    if indent(line) > MAX_DEFINITION_INDENT {
        return None;
    }
    let captures = DEFINITION.captures(&line[..line.floor_char_boundary(MAX_DEFINITION_BYTES)])?;
    // Each form has one group, so the name is in the only group that matched.
    let name = captures.iter().skip(1).flatten().next()?.as_str();
    // A statement such as `else if (ready) {` has the shape of a C function.
    if matches!(name, "if" | "for" | "while" | "switch" | "import") { None } else { Some(name) }
}

fn definition_pattern() -> Regex {
    let modifiers = r"(?:(?:pub(?:\([a-z]+\))?|export|default|async|unsafe|const|local|abstract|final|data|open|sealed|override|static|public|private|protected|internal) +)*";
    let keyword = r"(?:fn|def|defp|defmodule|fun|func|function\*?|sub|class|struct|enum|trait|interface|object|module|impl(?:<[^>]*>)?|\(defn) +(?:\([^)]*\) *)?";
    let name = r"([A-Za-z_$][A-Za-z0-9_$]*)";
    let forms = [
        // Most languages: `pub async fn connect`.
        format!(r"\s*{modifiers}{keyword}{name}"),
        // JavaScript: `const connect = async (`.
        format!(r"(?:export +)?(?:const|let) +{name}[^=]*= *(?:async *)?(?:\(|function)"),
        // Go and TypeScript: `type Pool`.
        format!(r"type +{name}"),
        // C and Java: `static int connect(`.
        format!(
            r"(?:\s*(?:public|private|protected) +|[A-Za-z_][A-Za-z0-9_:<>]*[ *&]+)(?:[A-Za-z0-9_:<>\[\],]+[ *&]+)*{name} *\([^;]*$"
        ),
        // Shell: `connect() {`.
        format!(r"{name} *\(\) *\{{"),
    ];
    Regex::new(&format!("^(?:{})", forms.join("|"))).expect("a constant pattern")
}
