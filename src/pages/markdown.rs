//! Small pieces of Markdown and JSON that many pages use.

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use serde::Serialize;

use crate::{
    formats::inert,
    model::{GENERATED_FIELD, Voice},
};

/// The most that a generated Markdown page may hold: about 4,000 tokens.
pub(super) const PAGE_BYTES: usize = 16_000;

/// The text of a JSON page, which is indented and ends with a newline.
pub(crate) fn json(value: &impl Serialize) -> String {
    serde_json::to_string_pretty(value).expect("pages hold only strings, numbers and lists") + "\n"
}

/// Front matter that says that skc made the page. Values are written as JSON, which is YAML that can't break out.
pub(super) fn front_matter(fields: &[(&str, serde_json::Value)]) -> String {
    let fields: String = fields.iter().map(|(key, value)| format!("{key}: {value}\n")).collect();
    format!("---\n{GENERATED_FIELD}\n{fields}---\n")
}

/// A link to `path`, which is relative to the root, from a page `depth` folders down.
pub(super) fn link(label: &str, path: &str, depth: usize) -> String {
    const RESERVED: &AsciiSet = &CONTROLS
        .add(b' ')
        .add(b'"')
        .add(b'#')
        .add(b'%')
        .add(b'&')
        .add(b'(')
        .add(b')')
        .add(b'<')
        .add(b'>')
        .add(b'?')
        .add(b'[')
        .add(b'\\')
        .add(b']')
        .add(b'^')
        .add(b'`')
        .add(b'|');
    format!("[{label}]({}{})", "../".repeat(depth), utf8_percent_encode(path, RESERVED))
}

/// What follows the source of a quote that is not simply the user's or its speaker's word.
pub(super) fn voice_label(voice: Voice) -> &'static str {
    match voice {
        Voice::User | Voice::Person => "",
        Voice::Repository => ", the repository's",
        Voice::Document => ", a document's",
        Voice::Unsure => ", perhaps pasted",
        Voice::Assistant | Voice::Foreign => ", foreign",
    }
}

/// The label on whatever an LLM had a part in.
pub(super) fn by_model(model: Option<&str>) -> String {
    model.map(|model| format!(" (by {})", inert::inline(model))).unwrap_or_default()
}

/// The label on words that an LLM picked out, and did not write.
pub(super) fn chosen_by_model(model: Option<&str>) -> String {
    model.map(|model| format!(" (chosen by {})", inert::inline(model))).unwrap_or_default()
}

/// Gives `Ana: ` to put before what Ana said, or nothing if the speaker is not known.
pub(super) fn speaker_prefix(speaker: Option<&str>) -> String {
    speaker.map(|speaker| format!("{}: ", inert::inline(speaker))).unwrap_or_default()
}

/// Gives `In Harbor: ` to start a line that holds only in that project, or nothing if there is no project.
pub(super) fn project_prefix(project: Option<&str>) -> String {
    project.map(|project| format!("In {}: ", inert::inline(project))).unwrap_or_default()
}

/// Gives `, in Harbor` to follow a fact that holds only in that project, or nothing if there is no project.
pub(super) fn project_suffix(project: Option<&str>) -> String {
    project.map(|project| format!(", in {}", inert::inline(project))).unwrap_or_default()
}

/// The path at which `text` is searched for.
pub(super) fn query_path(text: &str) -> String {
    let text = text.replace('%', "%25").replace('/', "%2F");
    // A space makes no difference to the query, and keeps it from being a name that `query/` reserves.
    let may_be_reserved = (text.contains('.') && !text.contains(' ')) || text == "HEAD";
    let space = if may_be_reserved { "%20" } else { "" };
    format!("query/{text}{space}/results.md")
}

/// At most `bytes` of `text`, with an ellipsis where it was cut.
pub(super) fn shorten(text: &str, bytes: usize) -> String {
    if text.len() <= bytes {
        return text.to_owned();
    }
    format!("{}…", &text[..text.floor_char_boundary(bytes)])
}

/// A number with its noun, such as `1 file` or `2 files`.
pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
