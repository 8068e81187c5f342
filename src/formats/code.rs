//! Source code, cut at its definitions, and JSON, YAML and TOML, cut between their top-level entries.
//!
//! Definitions are known by the keywords that most languages share, so no grammar is needed for any one.

use std::sync::LazyLock;

use jiff::civil::Date;
use regex::Regex;

use super::split::{self, Block, LineIndex};
use crate::model::Passage;

#[rustfmt::skip]
const CODE: [&str; 31] = [
    "rs", "py", "pyi", "js", "jsx", "mjs", "ts", "tsx", "go", "java", "kt", "scala", "swift", "c", "h", "cc", "cpp", "hpp", "cs",
    "rb", "php", "lua", "pl", "sh", "bash", "zsh", "ex", "exs", "zig", "dart", "clj",
];

/// `None` for a file that is neither.
pub(super) fn passages(extension: &str, text: &str, date: Date) -> Option<Vec<Passage>> {
    let starts = || {
        std::iter::once(0)
            .chain(memchr::memchr_iter(b'\n', text.as_bytes()).map(|newline| newline + 1))
            .zip(text.split('\n'))
    };
    let indent = |line: &str| line.len() - line.trim_start().len();
    let is_data = matches!(extension, "json" | "jsonc" | "yaml" | "yml" | "toml");
    if !is_data && !CODE.contains(&extension) {
        return None;
    }
    let depth = |line: &str| if extension == "toml" { usize::from(!line.starts_with('[')) } else { indent(line) };
    let opens = |line: &str| !line.trim().is_empty() && !line.trim_start().starts_with(['}', ']', ')']);
    let blocks: Vec<Block> =
        starts().filter(|(_, line)| opens(line)).map(|(start, line)| Block { start, depth: depth(line) }).collect();

    // Each stretch starts at a definition, or at the comments and attributes just above it.
    let (mut stretches, mut outer, mut preamble) = (vec![(0, Vec::new())], None, None);
    for (start, line) in starts().filter(|_| !is_data) {
        match defined_by(line).filter(|_| indent(line) <= 4) {
            Some(name) => {
                outer = if indent(line) == 0 { Some(name) } else { outer };
                let names = outer.filter(|_| indent(line) > 0).into_iter().chain([name]);
                stretches.push((preamble.take().unwrap_or(start), names.map(str::to_owned).collect()));
            }
            None if line.trim_start().starts_with(['/', '#', '@', '*', ';']) => preamble = preamble.or(Some(start)),
            None => preamble = None,
        }
    }
    let (lines, ends) = (LineIndex::new(text), stretches.iter().skip(1).map(|(start, _)| *start).chain([text.len()]));
    let cut = stretches.iter().zip(ends).flat_map(|((start, names), end)| {
        split::pieces(text, *start..end, &blocks).into_iter().map(move |range| (range, names))
    });
    Some(cut.map(|(range, names)| Passage { headings: names.clone(), ..lines.passage(range, date) }).collect())
}

fn defined_by(line: &str) -> Option<&str> {
    static DEFINITION: LazyLock<Regex> = LazyLock::new(|| {
        let modifiers = r"(?:(?:pub(?:\([a-z]+\))?|export|default|async|unsafe|const|local|abstract|final|data|open|sealed|override|static|public|private|protected|internal) +)*";
        let keyword = r"(?:fn|def|defp|defmodule|fun|func|function\*?|sub|class|struct|enum|trait|interface|object|module|impl(?:<[^>]*>)?|\(defn) +(?:\([^)]*\) *)?";
        let name = r"([A-Za-z_$][A-Za-z0-9_$]*)";
        let forms = [
            format!(r"\s*{modifiers}{keyword}{name}"),
            format!(r"(?:export +)?(?:const|let) +{name}[^=]*= *(?:async *)?(?:\(|function)"),
            format!(r"type +{name}"),
            format!(
                r"(?:\s*(?:public|private|protected) +|[A-Za-z_][A-Za-z0-9_:<>]*[ *&]+)(?:[A-Za-z0-9_:<>\[\],]+[ *&]+)*{name} *\([^;]*$"
            ),
            format!(r"{name} *\(\) *\{{"),
        ];
        Regex::new(&format!("^(?:{})", forms.join("|"))).expect("a constant pattern")
    });
    let line = &line[..line.floor_char_boundary(300)];
    DEFINITION
        .captures(line)?
        .iter()
        .skip(1)
        .flatten()
        .next()
        .map(|name| name.as_str())
        .filter(|name| !matches!(*name, "if" | "for" | "while" | "switch" | "import"))
}
