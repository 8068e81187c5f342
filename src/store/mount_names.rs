//! The names that documents go by under `sources/`.
//!
//! A name is kept unless it would mislead or can't be printed. For example, `chat.jsonl` is shown as Markdown, so it is
//! called `chat.jsonl.md`. A changed name that is too long, or that some other file really has, gains a hash, as in
//! `chat.jsonl~1a2b3c4d.md`. So no name depends on which file arrived first.

use std::{borrow::Cow, collections::BTreeSet, iter, path::Path};

use super::Catalog;
use crate::{
    formats::inert::{is_control_or_bidi, is_instruction_file},
    model::{ContentKind, DocPath, Hash, Version},
};

/// What may be added to a file's name.
const ADDED_SUFFIXES: [&str; 2] = [".md", ".txt"];
/// The same, after the case in which nothing is added.
const SUFFIXES: [&str; 3] = ["", ADDED_SUFFIXES[0], ADDED_SUFFIXES[1]];
/// The name under which the commits of a repository are shown.
const HISTORY: &str = "git history";
const MAX_NAME_BYTES: usize = 255;
/// The room that a hashed name keeps for the tilde, the hash and the suffix.
const HASH_AND_SUFFIX_BYTES: usize = 16;

/// An entry of a folder under `sources/`.
pub enum SourceEntry {
    Folder(DocPath),
    Document(Version),
}

impl Catalog {
    /// The path of a document from the root of the mount.
    pub fn mount_path(&self, path: &DocPath) -> String {
        let folder = match path.parent() {
            Some(parent) => self.mount_path(&parent),
            None => "sources".into(),
        };
        format!("{folder}/{}", self.shown_name(path))
    }

    /// The document or folder that a path of the mount stands for, whether or not it is compiled.
    pub fn document_at(&self, path: &Path) -> Option<DocPath> {
        let path = path.to_str()?.trim_matches('/');
        let Some(below_sources) = path.strip_prefix("sources/") else {
            return Some(DocPath::new(path)).filter(|path| path.source() == "inbox");
        };
        let mut names = below_sources.split('/');
        let mut document = DocPath::new(names.next()?);
        for name in names {
            document = match self.entry_named(&document, name) {
                Some((path, _)) => path,
                None => document.join(name),
            };
        }
        Some(document)
    }

    /// The documents that `newer` has in another version, under another name, or not at all, and those that it adds.
    pub fn changed_in_mount(&self, newer: &Self) -> BTreeSet<DocPath> {
        let mut changed = BTreeSet::new();
        for path in self.differing(newer) {
            if self.version(path) != newer.version(path) {
                changed.insert(path.clone());
            }
            changed.extend(newer.rivals_for_name(path));
        }
        changed
    }

    /// The documents whose names in the mount depend on whether `path` exists. `chat.jsonl` gives up the name
    /// `chat.jsonl.md` to a file or folder that really has that name.
    pub fn rivals_for_name(&self, path: &DocPath) -> Vec<DocPath> {
        let mut rivals = Vec::new();
        for ancestor in iter::successors(Some(path.clone()), DocPath::parent) {
            let stems = ADDED_SUFFIXES.iter().filter_map(|suffix| ancestor.as_str().strip_suffix(suffix));
            rivals.extend(stems.map(DocPath::new).filter(|rival| self.version(rival).is_some()));
        }
        rivals
    }

    /// The entries of `folder`, each with its shown name. A folder with no document below it is left out.
    pub fn entries_in(&self, folder: &DocPath) -> Vec<(String, SourceEntry)> {
        let mut entries = Vec::new();
        let mut unlisted = folder.descendants();
        let prefix_bytes = unlisted.start.as_str().len();
        let mut files = self.between(unlisted.clone());
        while let Some((path, record)) = files.next() {
            let Some(version) = record.version() else { continue };
            let Some((name, _)) = path.as_str()[prefix_bytes..].split_once('/') else {
                entries.push((self.shown_name(path).into_owned(), SourceEntry::Document(*version)));
                continue;
            };
            // One document is enough to show a subfolder, so the rest of it is skipped.
            let subfolder = folder.join(name);
            unlisted.start = subfolder.descendants().end;
            files = self.between(unlisted.clone());
            entries.push((self.shown_name(&subfolder).into_owned(), SourceEntry::Folder(subfolder)));
        }
        entries
    }

    /// The entry that `folder` shows as `name`, with its real path.
    pub fn entry_named(&self, folder: &DocPath, name: &str) -> Option<(DocPath, SourceEntry)> {
        for suffix in SUFFIXES {
            let Some(stem) = name.strip_suffix(suffix) else { continue };
            if let Some(found) = self.file_or_members_shown_as(folder.join(stem), name) {
                return Some(found);
            }
            if stem == HISTORY
                && let Some(found) = self.file_or_members_shown_as(folder.join(".git"), name)
            {
                return Some(found);
            }
        }

        // A hashed name can't be turned back into the real one, so each child is tried.
        if !name.contains('~') {
            return None;
        }
        let prefix_bytes = folder.as_str().len() + 1;
        self.within(folder)
            .filter_map(|(path, _)| path.as_str()[prefix_bytes..].split('/').next())
            .find_map(|child| self.entry_shown_as(folder.join(child), name))
    }

    /// Tries the entry at `path`, and then the folder of that file's members.
    fn file_or_members_shown_as(&self, path: DocPath, name: &str) -> Option<(DocPath, SourceEntry)> {
        self.entry_shown_as(path.clone(), name).or_else(|| self.entry_shown_as(path.members(), name))
    }

    /// The entry at `path`, if there is one and it is shown as `name`.
    fn entry_shown_as(&self, path: DocPath, name: &str) -> Option<(DocPath, SourceEntry)> {
        let entry = if let Some(version) = self.version(&path) {
            SourceEntry::Document(*version)
        } else if self.within(&path).any(|(_, record)| record.version().is_some()) {
            SourceEntry::Folder(path.clone())
        } else {
            return None;
        };
        (self.shown_name(&path) == name).then_some((path, entry))
    }

    fn shown_name<'a>(&self, path: &'a DocPath) -> Cow<'a, str> {
        let kind = self.version(path).map(|version| version.kind);
        let name = name_without_suffix(path);
        let suffix = added_suffix(name, kind);
        let is_printable = !name.contains(is_control_or_bidi);
        if is_printable && suffix.is_empty() && name == path.name() {
            return Cow::Borrowed(name);
        }

        let wanted = path.parent().unwrap_or_else(DocPath::least).join(&format!("{name}{suffix}"));
        let is_other_file = wanted != path.file() && self.file(&wanted).is_some();
        let is_taken = is_other_file || self.within(&wanted).next().is_some();
        if is_printable && !is_taken && wanted.name().len() <= MAX_NAME_BYTES {
            return Cow::Owned(wanted.name().to_owned());
        }

        // The hash comes after a Markdown file's own extension, so the extension is added again.
        let suffix = if suffix.is_empty() && kind == Some(ContentKind::Markdown) { ".md" } else { suffix };
        Cow::Owned(hashed_name(name, suffix))
    }
}

/// Every name that a file called `name` could go by, and that a sibling could have had to take because of it.
pub(crate) fn possible_names(name: &str) -> Vec<String> {
    let name = name.strip_suffix(DocPath::MEMBERS).unwrap_or(name);
    let name = if name == ".git" { HISTORY } else { name };
    let mut names = Vec::new();
    for suffix in SUFFIXES {
        names.push(format!("{name}{suffix}"));
        names.push(hashed_name(name, suffix));
    }
    for suffix in ADDED_SUFFIXES {
        if let Some(sibling) = name.strip_suffix(suffix) {
            names.push(hashed_name(sibling, suffix));
        }
    }
    names
}

fn name_without_suffix(path: &DocPath) -> &str {
    let name = path.name();
    let name = if path.is_history() && name.starts_with(".git") { HISTORY } else { name };
    // The folder of a file's members has the file's name, since the file itself is shown with `.md` or not at all.
    name.strip_suffix(DocPath::MEMBERS).unwrap_or(name)
}

/// `kind` is `None` for a folder.
fn added_suffix(name: &str, kind: Option<ContentKind>) -> &'static str {
    match kind {
        Some(ContentKind::Conversation | ContentKind::Session | ContentKind::Document | ContentKind::Foreign) => ".md",
        Some(_) if is_instruction_file(name) => ".txt",
        _ => "",
    }
}

fn hashed_name(name: &str, suffix: &str) -> String {
    let printable = name.replace(is_control_or_bidi, "_");
    let end = printable.floor_char_boundary(MAX_NAME_BYTES - HASH_AND_SUFFIX_BYTES);
    format!("{}~{}{suffix}", &printable[..end], Hash::of(name).short())
}
