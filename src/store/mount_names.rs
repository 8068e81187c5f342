//! The names that documents go by under `sources/`.
//!
//! A name is kept unless it would mislead or can't be printed. A changed name that is too long, or is some other
//! file's own, gains a hash, so no name depends on what arrived first.

use std::{borrow::Cow, collections::BTreeSet};

use super::Catalog;
use crate::{
    formats::inert::{is_instruction_file, is_steering},
    model::{ContentKind, DocPath, Hash, Version},
};

const SUFFIXES: [&str; 3] = ["", ".md", ".txt"];
const HISTORY: &str = "git history";
const NAME_BYTES: usize = 255;

/// An entry of a folder under `sources/`.
pub enum SourceEntry {
    Folder(DocPath),
    Document(Version),
}

impl Catalog {
    /// The path of a document from the root of the mount.
    pub fn mount_path(&self, path: &DocPath) -> String {
        let above = path.parent().map_or_else(|| "sources".into(), |parent| self.mount_path(&parent));
        format!("{above}/{}", self.shown_name(path))
    }

    /// The document or folder that a path of the mount stands for, whether or not it is compiled.
    pub fn document_at(&self, path: &std::path::Path) -> Option<DocPath> {
        let path = path.to_str()?.trim_matches('/');
        let Some(below_sources) = path.strip_prefix("sources/") else {
            return Some(DocPath::new(path)).filter(|path| path.source() == "inbox");
        };
        let mut names = below_sources.split('/');
        let root = DocPath::new(names.next()?);
        Some(names.fold(root, |folder, name| match self.entry_named(&folder, name) {
            Some((path, _)) => path,
            None => folder.join(name),
        }))
    }

    /// The documents that `newer` has in another version, under another name, or not at all, and those that it adds.
    pub fn changed_in_mount(&self, newer: &Self) -> BTreeSet<DocPath> {
        let mut paths = BTreeSet::new();
        for path in self.differing(newer) {
            paths.extend((self.version(path) != newer.version(path)).then(|| path.clone()));
            // `chat.jsonl` gives up the name `chat.jsonl.md` to a file or folder that has it by right.
            for name in std::iter::successors(Some(path.clone()), DocPath::parent) {
                let rivals =
                    SUFFIXES[1..].iter().filter_map(|suffix| name.as_str().strip_suffix(suffix)).map(DocPath::new);
                paths.extend(rivals.filter(|rival| newer.version(rival).is_some()));
            }
        }
        paths
    }

    /// What `folder` shows, by name. A folder with no document below it is left out.
    pub fn entries_in(&self, folder: &DocPath) -> Vec<(String, SourceEntry)> {
        let (mut entries, mut rest) = (Vec::new(), folder.descendants());
        let prefix = rest.start.as_str().len();
        'resume: loop {
            for (path, version) in
                self.between(rest.clone()).filter_map(|(path, record)| Some((path, record.version()?)))
            {
                if let Some((name, _)) = path.as_str()[prefix..].split_once('/') {
                    let inner = folder.join(name);
                    rest.start = inner.descendants().end;
                    entries.push((self.shown_name(&inner).into_owned(), SourceEntry::Folder(inner)));
                    continue 'resume;
                }
                entries.push((self.shown_name(path).into_owned(), SourceEntry::Document(*version)));
            }
            return entries;
        }
    }

    /// What `folder` shows as `name`, with its own path.
    pub fn entry_named(&self, folder: &DocPath, name: &str) -> Option<(DocPath, SourceEntry)> {
        let found = |path: DocPath| {
            let shown = match self.version(&path) {
                Some(version) => SourceEntry::Document(*version),
                None => self
                    .within(&path)
                    .find(|(_, record)| record.version().is_some())
                    .map(|_| SourceEntry::Folder(path.clone()))?,
            };
            (self.shown_name(&path) == name).then_some((path, shown))
        };
        let stems = SUFFIXES.iter().filter_map(|suffix| name.strip_suffix(suffix));
        let mut likely = stems
            .flat_map(|own| [own].into_iter().chain((own == HISTORY).then_some(".git")))
            .map(|own| folder.join(own));
        likely.find_map(|own| found(own.clone()).or_else(|| found(own.members()))).or_else(|| {
            let prefix = folder.as_str().len() + 1;
            let children = self.within(folder).filter_map(|(path, _)| path.as_str()[prefix..].split('/').next());
            name.contains('~').then(|| children.map(|child| folder.join(child)).find_map(found))?
        })
    }

    fn shown_name<'a>(&self, path: &'a DocPath) -> Cow<'a, str> {
        let (name, kind) = (path.name(), self.version(path).map(|version| version.kind));
        let name = if path.is_history() && name.starts_with(".git") { HISTORY } else { name };
        // The folder of a file's members has the file's name, since the file itself is shown with `.md` or not at all.
        let name = name.strip_suffix(DocPath::MEMBERS).unwrap_or(name);
        let suffix = match kind {
            Some(ContentKind::Conversation | ContentKind::Session | ContentKind::Document | ContentKind::Foreign) => {
                ".md"
            }
            Some(_) if is_instruction_file(name) => ".txt",
            _ => "",
        };
        let is_printable = !name.contains(is_steering);
        if is_printable && suffix.is_empty() && name == path.name() {
            return Cow::Borrowed(name);
        }
        let plain = path.parent().unwrap_or_else(DocPath::least).join(&format!("{name}{suffix}"));
        let is_free = (plain == path.file() || self.file(&plain).is_none()) && self.within(&plain).next().is_none();
        if is_printable && is_free && plain.name().len() <= NAME_BYTES {
            return Cow::Owned(plain.name().to_owned());
        }
        Cow::Owned(hashed(name, if suffix.is_empty() && kind == Some(ContentKind::Markdown) { ".md" } else { suffix }))
    }
}

/// Every name that a file called `name` could go by, and that a sibling could have had to take because of it.
pub(crate) fn possible_names(name: &str) -> Vec<String> {
    let name = name.strip_suffix(DocPath::MEMBERS).unwrap_or(name);
    let name = if name == ".git" { HISTORY } else { name };
    let own = SUFFIXES.iter().flat_map(|suffix| [format!("{name}{suffix}"), hashed(name, suffix)]);
    own.chain(SUFFIXES[1..].iter().filter_map(|suffix| Some(hashed(name.strip_suffix(suffix)?, suffix)))).collect()
}

fn hashed(name: &str, suffix: &str) -> String {
    let safe = name.replace(is_steering, "_");
    format!("{}~{}{suffix}", &safe[..safe.floor_char_boundary(NAME_BYTES - 16)], Hash::of(name).short())
}
