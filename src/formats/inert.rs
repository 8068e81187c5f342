//! Puts users' text into Markdown so that it stays text: no heading, link, image, HTML or control code comes alive.
//!
//! Agents read these pages raw, so only what could act is escaped.

use crate::model::Hash;

/// A block quote with as many lines as `text`.
pub(crate) fn quote(text: &str) -> String {
    let mut quoted = String::with_capacity(text.len() + 16);
    for line in text.lines() {
        quoted.push_str(if line.is_empty() { ">" } else { "> " });
        // Inside bullets and quote marks, a line can still open a block.
        let body = line.trim_start_matches(|c: char| c.is_ascii_digit() || " \t>-+*.)".contains(c));
        let (markers, is_rule) = (&line[..line.len() - body.len()], is_underline(line));
        if is_rule {
            quoted.push_str(&line.replacen('-', "\\-", 1).replacen('=', "\\=", 1));
        } else {
            quoted.push_str(markers);
            if opens_block(body) {
                quoted.push('\\');
            }
            escape(body, &mut quoted);
        }
        quoted.push('\n');
    }
    quoted
}

/// Text for the middle of a line, or a cell of a table.
pub(crate) fn inline(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    escape(text, &mut escaped);
    // A backtick or a closing backslash could reach the markup around it.
    if escaped.ends_with('\\') {
        escaped.push(' ');
    }
    escaped.replace('`', "'").replace('|', "\\|")
}

/// A part of a line, as [`quote`] spells it.
pub(crate) fn within_quote(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    escape(text, &mut escaped);
    escaped
}

/// Markdown that is safe within a line, made safe at the start of one too.
pub(crate) fn within_line(markdown: &str) -> String {
    let body = markdown.trim_start_matches(|c: char| c.is_ascii_digit() || " >-+*.)".contains(c));
    if opens_block(body) {
        format!("{}\\{body}", &markdown[..markdown.len() - body.len()])
    } else {
        markdown.to_owned()
    }
}

/// Text for the label of a link.
pub(crate) fn label(text: &str) -> String {
    inline(&text.replace('[', "(").replace(']', ")"))
}

/// Agents obey files with these names wherever they find them.
pub(crate) fn is_instruction_file(name: &str) -> bool {
    ["claude.md", "claude.local.md", "agents.md", "agents.override.md", "agent.md", "gemini.md", "qwen.md"]
        .iter()
        .any(|file| file.eq_ignore_ascii_case(name))
}

/// A name as the stem of a file. One that had to change gains a hash, so two names that differ by more than their case
/// never share a file, and none depends on which came first.
pub(crate) fn file_stem(name: &str) -> String {
    let safe = name.replace(|c: char| is_steering(c) || "/\\:*?\"<>|~".contains(c), "_");
    let safe = safe[..safe.floor_char_boundary(200)].trim_start_matches(['.', '-']).trim_end_matches(' ');
    let is_taken = name.eq_ignore_ascii_case("index") || is_instruction_file(&format!("{name}.md"));
    if safe == name && !is_taken {
        name.to_owned()
    } else {
        format!("{safe}~{}", Hash::of(name.to_lowercase()).short())
    }
}

/// A code span, in which a path reads exactly as it is spelled.
pub(crate) fn code(text: &str) -> String {
    let text = plain(text);
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let (fence, pad) = ("`".repeat(longest_run + 1), if longest_run > 0 { " " } else { "" });
    format!("{fence}{pad}{text}{pad}{fence}")
}

/// Adds a code span to a line, apart from anything before it that could undo it.
pub(crate) fn push_code(line: &mut String, text: &str) {
    if line.ends_with(['`', '\\']) {
        line.push(' ');
    }
    line.push_str(&code(text));
}

/// One line that is safe on a terminal.
pub(crate) fn plain(text: &str) -> String {
    text.replace(is_steering, " ")
}

/// Control codes, and the marks that reorder or break the text around them.
pub(crate) fn is_steering(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn is_underline(line: &str) -> bool {
    let marks = line.trim_start_matches([' ', '\t', '>']).trim_end();
    !marks.is_empty() && (marks.bytes().all(|b| b == b'-') || marks.bytes().all(|b| b == b'='))
}

fn opens_block(body: &str) -> bool {
    let after_hashes = body.trim_start_matches('#');
    let is_heading = body.starts_with('#') && (after_hashes.is_empty() || after_hashes.starts_with([' ', '\t']));
    is_heading || body.starts_with("```") || body.starts_with("~~~")
}

fn escape(text: &str, out: &mut String) {
    let mut previous = ' ';
    for (at, c) in text.char_indices() {
        let rest = &text[at + c.len_utf8()..];
        let acts = match c {
            '<' => rest.starts_with(|next: char| next.is_ascii_alphabetic() || "/!?".contains(next)),
            '[' => previous == '!',
            '(' | ':' => previous == ']',
            // Left alone, it would cancel the escape that follows it.
            '\\' => rest.starts_with(['<', '\\', '|']),
            _ => false,
        };
        if acts {
            out.push('\\');
        }
        out.push(if is_steering(c) && c != '\t' { ' ' } else { c });
        previous = c;
    }
}
