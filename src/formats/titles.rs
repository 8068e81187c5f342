//! The names that a document has from its path.

use std::borrow::Cow;

use percent_encoding::percent_decode_str;

use crate::model::DocPath;

/// A note with one of these names is about its folder.
const FOLDER_NOTES: [&str; 3] = ["index", "_index", "readme"];
/// Notion ends each name that it exports with a space and this many hexadecimal digits.
const NOTION_ID_DIGITS: usize = 32;

/// Returns the title that a document has from its file's name, or from its folder if it is that folder's own note.
pub(crate) fn title_of(path: &DocPath) -> String {
    if path.is_history() {
        return "git history".into();
    }
    // A page within an export is named `Title (hash).md`.
    if path.is_member()
        && path.extension() == "md"
        && let Some((title, _)) = path.stem().rsplit_once(" (")
    {
        return title.to_owned();
    }
    let file = path.file();
    folder_described_by(&file).unwrap_or_else(|| readable(file.stem()))
}

/// For `Projects/Wren/index.md`, this is `Wren`. The inbox is about nothing.
pub(crate) fn folder_described_by(path: &DocPath) -> Option<String> {
    let is_folder_note = FOLDER_NOTES.iter().any(|name| name.eq_ignore_ascii_case(path.stem()));
    let folder = path.parent().filter(|folder| is_folder_note && folder.as_str() != "inbox")?;
    Some(readable(folder.name()))
}

/// The names of the folders that a document is in within its source, outermost first. Those without a letter, such as
/// years, say nothing of what it is about.
pub(crate) fn folders_of(path: &DocPath) -> Vec<String> {
    let Some((folders, _)) = path.relative().rsplit_once('/') else { return Vec::new() };
    folders.split('/').map(readable).filter(|name| name.contains(char::is_alphabetic)).collect()
}

/// `Wren 3f2a…` is `Wren`.
pub(super) fn without_notion_id(name: &str) -> &str {
    match name.rsplit_once(' ') {
        Some((title, id)) if id.len() == NOTION_ID_DIGITS && id.bytes().all(|byte| byte.is_ascii_hexdigit()) => title,
        _ => name,
    }
}

/// Logseq spells the slash of a page's name as `___`, and other reserved characters with `%`.
fn readable(name: &str) -> String {
    let decoded = percent_decode_str(name).decode_utf8().unwrap_or(Cow::Borrowed(name));
    without_notion_id(&decoded).replace("___", "/")
}
