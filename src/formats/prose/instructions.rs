//! Makes a user's instructions safe to put on a page, and keeps them fit for an agent to follow.

use pulldown_cmark::{Event, Parser, Tag, TagEnd};

use crate::formats::inert;

const MIN_FENCE_LENGTH: usize = 3;
/// The object replacement character stands in for a code span while the rest of its line is escaped.
const PLACEHOLDER: &str = "\u{fffc}";

/// Returns Markdown whose lists and code are kept, and in which no heading, link, image or HTML is live.
pub(crate) fn instructions(markdown: &str) -> String {
    let mut out = String::new();
    // The Markdown before this offset is already in `out`.
    let mut copied = 0;
    // The text of the open code block, and the start of the line that opens it.
    let mut code: Option<String> = None;
    let mut code_start = 0;
    for (event, range) in Parser::new(markdown).into_offset_iter() {
        match event {
            Event::Start(Tag::CodeBlock(_)) => {
                code = Some(String::new());
                code_start = markdown[..range.start].rfind('\n').map_or(0, |newline| newline + 1);
            }
            Event::Text(text) => {
                if let Some(code) = &mut code {
                    code.push_str(&text);
                }
            }
            Event::End(TagEnd::CodeBlock) => {
                out += &escape_prose(&markdown[copied..code_start.max(copied)]);
                out += &fenced(&code.take().unwrap_or_default());
                copied = range.end;
                // The new fence ends its own line, so the newline after the original fence is skipped.
                if markdown[copied..].starts_with('\n') && !markdown[..copied].ends_with('\n') {
                    copied += 1;
                }
            }
            _ => {}
        }
    }
    out + &escape_prose(&markdown[copied..])
}

/// Fences code afresh at the margin, where nothing before it can change its meaning.
fn fenced(code: &str) -> String {
    let fence = "`".repeat((inert::longest_backtick_run(code) + 1).max(MIN_FENCE_LENGTH));
    format!("{fence}\n{}\n{fence}\n", code.trim_end_matches('\n'))
}

/// Escapes the text between code blocks. A heading becomes a line in bold.
fn escape_prose(text: &str) -> String {
    let mut out = String::new();
    for line in text.lines() {
        let title = line.trim_start_matches('#');
        if line.starts_with('#') && title.starts_with(' ') {
            out += &format!("**{}**\n", inert::inline(title.trim()));
        } else {
            out += &escape_around_code(line);
        }
    }
    out
}

/// Escapes a line so that only its code spans are live, and a command reads as it was written.
fn escape_around_code(line: &str) -> String {
    let mut line = line.replace(PLACEHOLDER, "");
    // The indentation is left out of the parse, where it would make the line a code block.
    let indent = line.len() - line.trim_start().len();
    let mut code_spans = Vec::new();
    for (event, range) in Parser::new(&line[indent..]).into_offset_iter() {
        if let Event::Code(code) = event {
            code_spans.push((indent + range.start..indent + range.end, code.into_string()));
        }
    }
    for (range, _) in code_spans.iter().rev() {
        line.replace_range(range.clone(), PLACEHOLDER);
    }

    // Quoting does the escaping, and its `> ` is then taken off. An empty line has no quoted form.
    let quoted = inert::quote(&line.replace('`', "'"));
    let escaped = match quoted.strip_prefix('>') {
        Some(rest) => rest.strip_prefix(' ').unwrap_or(rest),
        None => "\n",
    };

    let mut out = String::new();
    for (index, piece) in escaped.split(PLACEHOLDER).enumerate() {
        out += piece;
        if let Some((_, code)) = code_spans.get(index) {
            inert::push_code(&mut out, code);
        }
    }
    out
}
