//! Puts users' text into Markdown so that it stays text: no heading, link, image, HTML or control code comes alive.
//!
//! Agents read these pages raw, so only what could act is escaped.

use crate::model::Hash;

/// This leaves room for a hash and an extension in a file name of 255 bytes.
const MAX_STEM_BYTES: usize = 200;

/// Returns a block quote with as many lines as `text`.
pub(crate) fn quote(text: &str) -> String {
    let mut quoted = String::with_capacity(text.len() + 16);
    for line in text.lines() {
        quoted.push_str(if line.is_empty() { ">" } else { "> " });
        if is_underline(line) {
            quoted.push_str(&line.replacen('-', "\\-", 1).replacen('=', "\\=", 1));
        } else {
            // After bullets, numbers and `>`, a line can still open a block.
            let body = line.trim_start_matches(|c: char| c.is_ascii_digit() || " \t>-+*.)".contains(c));
            let markers = &line[..line.len() - body.len()];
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

/// Escapes text for the middle of a line, or a cell of a table.
pub(crate) fn inline(text: &str) -> String {
    let mut escaped = within_quote(text);
    // A backtick or a closing backslash could reach the markup around it.
    if escaped.ends_with('\\') {
        escaped.push(' ');
    }
    escaped.replace('`', "'").replace('|', "\\|")
}

/// Escapes a part of a line as [`quote`] spells it.
pub(crate) fn within_quote(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    escape(text, &mut escaped);
    escaped
}

/// Takes Markdown that is safe within a line, and makes it safe at the start of one too.
pub(crate) fn at_line_start(markdown: &str) -> String {
    let body = markdown.trim_start_matches(|c: char| c.is_ascii_digit() || " >-+*.)".contains(c));
    if opens_block(body) {
        format!("{}\\{body}", &markdown[..markdown.len() - body.len()])
    } else {
        markdown.to_owned()
    }
}

/// Escapes text for the label of a link.
pub(crate) fn label(text: &str) -> String {
    inline(&text.replace('[', "(").replace(']', ")"))
}

/// Agents obey files with these names wherever they find them.
pub(crate) fn is_instruction_file(name: &str) -> bool {
    ["claude.md", "claude.local.md", "agents.md", "agents.override.md", "agent.md", "gemini.md", "qwen.md"]
        .iter()
        .any(|file| file.eq_ignore_ascii_case(name))
}

/// Makes a name fit to be the stem of a file. A name that had to change gains a hash, so two names that differ by more
/// than their case never share a file, and no stem depends on which name came first.
pub(crate) fn file_stem(name: &str) -> String {
    safe_name(name, name.eq_ignore_ascii_case("index") || is_instruction_file(&format!("{name}.md")))
}

/// Like [`file_stem`], for a folder, which no tool takes for an index or for instructions.
pub(crate) fn folder_name(name: &str) -> String {
    safe_name(name, false)
}

fn safe_name(name: &str, is_reserved: bool) -> String {
    let safe = name.replace(|c: char| is_control_or_bidi(c) || "/\\:*?\"<>|~".contains(c), "_");
    let safe = safe[..safe.floor_char_boundary(MAX_STEM_BYTES)].trim_start_matches(['.', '-']).trim_end_matches(' ');
    if safe == name && !is_reserved {
        name.to_owned()
    } else {
        format!("{safe}~{}", Hash::of(name.to_lowercase()).short())
    }
}

/// Returns a code span, in which a path reads exactly as it is spelled.
pub(crate) fn code(text: &str) -> String {
    let text = plain(text);
    let longest_run = longest_backtick_run(&text);
    let fence = "`".repeat(longest_run + 1);
    let padding = if longest_run > 0 { " " } else { "" };
    format!("{fence}{padding}{text}{padding}{fence}")
}

/// The fence around some code must have more backticks than this.
pub(super) fn longest_backtick_run(code: &str) -> usize {
    code.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

/// Adds a code span to a line, apart from anything before it that could undo it.
pub(crate) fn push_code(line: &mut String, text: &str) {
    if line.ends_with(['`', '\\']) {
        line.push(' ');
    }
    line.push_str(&code(text));
}

/// Returns the text as one line that is safe on a terminal.
pub(crate) fn plain(text: &str) -> String {
    text.replace(is_control_or_bidi, " ")
}

/// Tells whether a character is a control code, or one that reorders or breaks the text around it.
pub(crate) fn is_control_or_bidi(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Tells whether a line is all `-` or all `=`, which would make a heading of the line above it.
fn is_underline(line: &str) -> bool {
    let content = line.trim_start_matches([' ', '\t', '>']).trim_end();
    !content.is_empty() && (content.bytes().all(|b| b == b'-') || content.bytes().all(|b| b == b'='))
}

/// Tells whether text at the start of a line would open a heading or a code block.
fn opens_block(body: &str) -> bool {
    let after_hashes = body.trim_start_matches('#');
    let is_heading = body.starts_with('#') && (after_hashes.is_empty() || after_hashes.starts_with([' ', '\t']));
    is_heading || body.starts_with("```") || body.starts_with("~~~")
}

/// Appends `text` to `out`, with a backslash before each character that would open HTML, an image or a link.
fn escape(text: &str, out: &mut String) {
    // Most lines have nothing to escape, and this check of them is far quicker than the loop.
    let is_plain = |byte: u8| matches!(byte, b' '..=b'~') && !matches!(byte, b'<' | b'!' | b']' | b'\\');
    if text.bytes().fold(true, |all, byte| all & is_plain(byte)) {
        return out.push_str(text);
    }
    let mut previous = ' ';
    for (at, c) in text.char_indices() {
        let rest = &text[at + c.len_utf8()..];
        let is_markup = match c {
            '<' => rest.starts_with(|next: char| next.is_ascii_alphabetic() || "/!?".contains(next)),
            '[' => previous == '!',
            '(' | ':' => previous == ']',
            // Left alone, it would cancel the escape that follows it.
            '\\' => rest.starts_with(['<', '\\', '|']),
            _ => false,
        };
        if is_markup {
            out.push('\\');
        }
        out.push(if is_control_or_bidi(c) && c != '\t' { ' ' } else { c });
        previous = c;
    }
}
