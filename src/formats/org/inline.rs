//! Reads the small pieces of org's syntax: settings, properties, links, timestamps and emphasis.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::formats::inert;

/// Splits `#+TITLE: Harbor` into its key, in lower case, and its value.
pub(super) fn setting(line: &str) -> Option<(String, &str)> {
    let (key, value) = line.trim().strip_prefix("#+")?.split_once(':')?;
    (!key.contains(char::is_whitespace)).then(|| (key.to_lowercase(), value.trim()))
}

/// Splits `:OWNER: Ana` likewise. The lines that open and close a drawer have an empty value.
pub(super) fn property(line: &str) -> Option<(String, &str)> {
    let (key, value) = line.trim().strip_prefix(':')?.split_once(':')?;
    let is_key = !key.is_empty() && key.chars().all(|c| c.is_alphanumeric() || "_-+".contains(c));
    (is_key && (value.is_empty() || value.starts_with(char::is_whitespace))).then(|| (key.to_lowercase(), value.trim()))
}

/// Returns the text of a line such as `# to be checked`.
pub(super) fn comment(line: &str) -> Option<&str> {
    let rest = line.trim().strip_prefix('#')?;
    (rest.is_empty() || rest.starts_with(' ')).then(|| rest.trim())
}

/// Converts the markup within a line. Bold and italics read well as they are.
pub(super) fn to_markdown(line: &str) -> String {
    static MARKUP: LazyLock<Regex> = LazyLock::new(|| {
        let link = r"\[\[(?<target>[^\[\]]+)\](?:\[(?<label>[^\[\]]+)\])?\]";
        let timestamp =
            r"[<\[](?<date>[0-9]{4}-[0-9]{2}-[0-9]{2})(?: [^\s0-9<>\[\]+-]+)?(?<time> [-+.:/0-9hdwmy ]+)?[>\]]";
        let between = |mark: &str| format!(r"{mark}[^\s{mark}](?:[^{mark}]*[^\s{mark}])?{mark}");
        let emphasis = format!(r"(?<before>^|[\s(])(?<marked>{}|{}|{})", between("="), between("~"), between(r"\+"));
        Regex::new(&format!("{link}|{timestamp}|{emphasis}")).expect("a constant")
    });
    let converted = MARKUP.replace_all(line, |found: &Captures| {
        let group = |name: &str| found.name(name).map(|group| group.as_str());
        if let Some(target) = group("target") {
            return link(target, group("label"));
        }
        if let Some(date) = group("date") {
            return format!("{date}{}", group("time").unwrap_or_default());
        }
        let is_within_word = line[found.get_match().end()..].starts_with(char::is_alphanumeric);
        if is_within_word { found[0].to_owned() } else { format!("{}{}", &found["before"], emphasis(&found["marked"])) }
    });
    converted.into_owned()
}

/// `=verbatim=` and `~code~` are code, and `+this+` is struck out.
fn emphasis(marked: &str) -> String {
    let words = &marked[1..marked.len() - 1];
    if marked.starts_with('+') { format!("~~{words}~~") } else { inert::code(words) }
}

/// A link to another note becomes a wikilink.
fn link(target: &str, label: Option<&str>) -> String {
    if target.starts_with("id:") {
        return label.map_or_else(|| target.to_owned(), |label| format!("[[{label}]]"));
    }
    if let Some(heading) = target.strip_prefix(['*', '#']) {
        return label.unwrap_or(heading).to_owned();
    }
    let file = target.trim_start_matches("file:").split("::").next().unwrap_or(target);
    let note = match file.strip_suffix(".org") {
        Some(path) if !file.contains(':') => path.rsplit('/').next(),
        _ if target.contains([':', '/']) => None,
        _ => Some(target),
    };
    match (note, label) {
        (Some(note), Some(label)) if note != label => format!("[[{note}|{label}]]"),
        (Some(note), _) => format!("[[{note}]]"),
        (None, Some(label)) => format!("[{label}]({})", target.replace(' ', "%20")),
        (None, None) => target.to_owned(),
    }
}

/// Whether a setting or a property only steers the editor or an export.
pub(super) fn is_for_emacs(key: &str) -> bool {
    const KEYS: [&str; 11] = [
        "id",
        "custom_id",
        "startup",
        "options",
        "property",
        "tags",
        "tblfm",
        "results",
        "setupfile",
        "columns",
        "macro",
    ];
    const FAMILIES: [&str; 6] = ["attr_", "html", "latex", "texinfo", "export_", "header"];
    KEYS.contains(&key) || key.ends_with("todo") || FAMILIES.iter().any(|family| key.starts_with(family))
}

/// Returns a comment of Markdown's. Emacs's own line, `-*- mode: org -*-`, gives nothing.
pub(super) fn hidden(comment: &str) -> String {
    if comment.is_empty() || comment.starts_with("-*-") {
        return String::new();
    }
    format!("<!-- {} -->", comment.replace("-->", "→"))
}
