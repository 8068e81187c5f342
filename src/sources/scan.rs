//! Lists the files at and below one path of a source.

use std::{
    ffi::OsString,
    fs::{self, FileType},
    io,
    path::{Path, PathBuf},
};

use rayon::prelude::*;

use super::{
    git,
    own_folders::OwnFolders,
    rules::{EXPORT_MANIFEST, Rules, is_key_file},
    stamp::stamp,
};
use crate::{
    model::{DocPath, Source, Stamp},
    platform::skc_mounts,
};

/// Below this many files in a folder, waking another thread costs more than it saves.
const FILES_WORTH_SHARING: usize = 64;

pub(crate) struct Scanner<'a> {
    source: &'a Source,
    own_folders: &'a OwnFolders,
    /// Every skc mount that the kernel lists, whichever daemon serves it.
    mounts: Vec<PathBuf>,
    /// The last folder that a scan started in, with its rules or the reason that it is ignored.
    last_folder: Option<(DocPath, Result<Rules, String>)>,
}

/// What a scan found.
#[derive(Default)]
pub(crate) struct Scan {
    pub files: Vec<ScannedFile>,
    /// The folders that could not be listed, each with the error. What is known below them must be kept.
    pub unreadable: Vec<(DocPath, String)>,
}

pub(crate) struct ScannedFile {
    pub path: DocPath,
    pub stamp: Option<Stamp>,
    pub bytes: u64,
    /// Why the file is refused without being read, if it is.
    pub refusal: Option<&'static str>,
}

impl<'a> Scanner<'a> {
    pub(crate) fn new(source: &'a Source, own_folders: &'a OwnFolders) -> Self {
        Self { source, own_folders, mounts: skc_mounts(), last_folder: None }
    }

    /// `enter` is called for each folder before it is listed, so that a watch set there misses nothing.
    pub(crate) fn scan(&mut self, path: &DocPath, enter: &mut dyn FnMut(&Path)) -> Scan {
        let mut scan = Scan::default();
        let Some(parent) = path.parent() else {
            if let Some(only) = &self.source.only {
                enter(&self.source.root);
                return self.scan(&path.join(only), enter);
            }
            self.scan_folder(path, &self.outer_rules(), enter, &mut scan);
            return scan;
        };
        let Ok(rules) = self.rules_in(&parent) else { return scan };
        match self.kind_of(path) {
            Ok(Some(kind)) => self.visit(path.clone(), kind, &rules, enter, &mut scan),
            Ok(None) => {}
            Err(error) => scan.unreadable.push((path.clone(), error.to_string())),
        }
        scan
    }

    /// Returns why a path that exists is ignored, if it is.
    pub(crate) fn explain(&mut self, path: &DocPath) -> Option<String> {
        let rules = match self.rules_in(&path.parent()?) {
            Ok(rules) => rules,
            Err(reason) => return Some(reason),
        };
        let is_folder = match self.kind_of(path) {
            Ok(Some(kind)) => kind.is_dir(),
            // skc's own folders have no kind, since they may not be touched.
            Ok(None) | Err(_) => true,
        };
        self.reason_to_ignore(path, is_folder, &rules)
    }

    fn visit(&self, path: DocPath, kind: FileType, rules: &Rules, enter: &mut dyn FnMut(&Path), scan: &mut Scan) {
        if path.is_history() && !self.source.name.is_built_in() && self.source.only.is_none() {
            if let Some(stamp) = git::history_stamp(&self.source.root) {
                scan.files.push(ScannedFile { path, stamp, bytes: 0, refusal: None });
            }
        } else if !kind.is_dir() {
            scan.files.extend(self.scan_file(path, kind, rules));
        } else if self.reason_to_ignore(&path, true, rules).is_none() {
            self.scan_folder(&path, rules, enter, scan);
        }
    }

    /// Looks at anything but a folder. Returns `None` if it is ignored, or has gone.
    fn scan_file(&self, path: DocPath, kind: FileType, rules: &Rules) -> Option<ScannedFile> {
        if self.reason_to_ignore(&path, false, rules).is_some() {
            return None;
        }
        let refusal = refusal(&path, kind);
        match fs::symlink_metadata(self.source.on_disk(&path)) {
            Ok(metadata) => Some(ScannedFile { path, stamp: stamp(&metadata), bytes: metadata.len(), refusal }),
            Err(error) if is_absence(&error) => None,
            Err(_) => Some(ScannedFile { path, stamp: None, bytes: 0, refusal }),
        }
    }

    fn scan_folder(&self, folder: &DocPath, outer: &Rules, enter: &mut dyn FnMut(&Path), scan: &mut Scan) {
        let on_disk = self.source.on_disk(folder);
        enter(&on_disk);
        let rules = outer.entering(&on_disk);
        let entries = match read_entries(&on_disk) {
            Ok(entries) => entries,
            // A missing subfolder was deleted, but a missing root may only be offline.
            Err(error) if is_absence(&error) && folder.parent().is_some() => return,
            Err(error) => {
                scan.unreadable.push((folder.clone(), error.to_string()));
                return;
            }
        };

        let mut files = Vec::new();
        for (name, kind) in entries {
            let path = folder.join(&name.to_string_lossy().replace(DocPath::MEMBERS, "\u{fffd}"));
            let has_bad_name = name.to_str().is_none_or(|name| name.contains(DocPath::MEMBERS));
            if has_bad_name {
                if self.reason_to_ignore(&path, kind.is_dir(), &rules).is_none() {
                    let refusal = Some("its name is not UTF-8 text: rename it");
                    scan.files.push(ScannedFile { path, stamp: None, bytes: 0, refusal });
                }
            } else if kind.is_dir() || path.is_history() {
                self.visit(path, kind, &rules, enter, scan);
            } else {
                files.push((path, kind));
            }
        }
        let files = files.into_par_iter().with_min_len(FILES_WORTH_SHARING);
        scan.files.par_extend(files.filter_map(|(path, kind)| self.scan_file(path, kind, &rules)));
    }

    fn reason_to_ignore(&self, path: &DocPath, is_folder: bool, rules: &Rules) -> Option<String> {
        if let Some(only) = &self.source.only {
            if path.relative() == only && !is_folder {
                return None;
            }
            return Some(format!("only {only} is followed there"));
        }
        let on_disk = self.source.on_disk(path);
        if is_folder && self.is_own_folder(&on_disk) {
            return Some("it is skc's own".into());
        }
        if let Some(reason) = rules.reason_to_ignore(&on_disk, path.name(), is_folder) {
            return Some(reason);
        }
        if is_folder && on_disk.join(EXPORT_MANIFEST).exists() {
            return Some("it is an export of skc's".into());
        }
        None
    }

    /// Whether `path` is the store or an skc mount.
    fn is_own_folder(&self, path: &Path) -> bool {
        path == self.own_folders.store
            || self.mounts.iter().any(|mount| mount == path)
            || self.own_folders.has_mount(path)
    }

    /// Returns `None` if nothing is there, or if it is one of skc's own folders, which may not be touched.
    fn kind_of(&self, path: &DocPath) -> io::Result<Option<FileType>> {
        let on_disk = self.source.on_disk(path);
        if self.is_own_folder(&on_disk) {
            return Ok(None);
        }
        match fs::symlink_metadata(on_disk) {
            Ok(metadata) => Ok(Some(metadata.file_type())),
            Err(error) if is_absence(&error) => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// Returns the rules in force inside `folder`, or the reason that it is not entered.
    fn rules_in(&mut self, folder: &DocPath) -> Result<Rules, String> {
        if let Some((last, rules)) = &self.last_folder
            && last == folder
        {
            return rules.clone();
        }
        let rules = self.rules_around(folder).map(|outer| outer.entering(&self.source.on_disk(folder)));
        self.last_folder = Some((folder.clone(), rules.clone()));
        rules
    }

    /// Returns the rules in force just outside `folder`, or the reason that it is not entered.
    fn rules_around(&mut self, folder: &DocPath) -> Result<Rules, String> {
        let Some(parent) = folder.parent() else { return Ok(self.outer_rules()) };
        let rules = self.rules_in(&parent)?;
        if let Some(reason) = self.reason_to_ignore(folder, true, &rules) {
            return Err(format!("the folder {} is passed over: {reason}", folder.name()));
        }
        if let Ok(kind) = self.kind_of(folder)
            && kind.is_none_or(|kind| !kind.is_dir())
        {
            return Err(format!("{} is not a folder", folder.name()));
        }
        Ok(rules)
    }

    /// Returns the rules that come from above the source's root.
    fn outer_rules(&self) -> Rules {
        // The inbox lies in the store, and what a repository of dotfiles says about that place is not about the notes.
        if self.source.root.starts_with(&self.own_folders.store) {
            Rules::default()
        } else {
            Rules::above(&self.source.root)
        }
    }
}

fn read_entries(folder: &Path) -> io::Result<Vec<(OsString, FileType)>> {
    let mut entries = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        entries.push((entry.file_name(), entry.file_type()?));
    }
    Ok(entries)
}

/// Returns why a file is refused without being read, if it is.
fn refusal(path: &DocPath, kind: FileType) -> Option<&'static str> {
    if kind.is_symlink() {
        Some("symbolic links are not followed")
    } else if !kind.is_file() {
        Some("it is not a regular file")
    } else if is_key_file(path.name()) {
        Some("it is named like a file of keys or credentials")
    } else {
        None
    }
}

/// Whether an error means that nothing is at the path.
pub(super) fn is_absence(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}
