//! Looks at one path of a source, and at all below it.

use std::{
    collections::HashSet,
    fs::{self, FileType},
    io,
    path::{Path, PathBuf},
    sync::Arc,
};

use parking_lot::Mutex;
use rayon::prelude::*;

use super::{
    git,
    rules::{EXPORT_MANIFEST, Rules, is_key_file},
    stamp,
};
use crate::{
    model::{DocPath, Source, Stamp},
    platform::skc_mounts,
};

/// Below this many files in a folder, waking another thread costs more than it saves.
const FILES_WORTH_SHARING: usize = 64;

/// The folders that are never entered: the store, and every skc mount.
#[derive(Clone)]
pub(crate) struct OwnFolders {
    store: PathBuf,
    /// This daemon's mount points, known here before the kernel lists them.
    own_mounts: Arc<Mutex<HashSet<PathBuf>>>,
}

impl OwnFolders {
    pub(crate) fn new(store: &Path) -> Self {
        Self { store: store.to_owned(), own_mounts: Arc::default() }
    }

    pub(crate) fn add_mount(&self, point: &Path) {
        self.own_mounts.lock().insert(point.to_owned());
    }

    pub(crate) fn remove_mount(&self, point: &Path) {
        self.own_mounts.lock().remove(point);
    }
}

/// What was found.
#[derive(Default)]
pub(crate) struct Scan {
    pub files: Vec<ScannedFile>,
    /// Folders that could not be listed. What is known below them must be kept.
    pub unreadable: Vec<(DocPath, String)>,
}

pub(crate) struct ScannedFile {
    pub path: DocPath,
    pub stamp: Option<Stamp>,
    pub bytes: u64,
    /// Set where the file is refused without being read.
    pub refusal: Option<&'static str>,
}

pub(crate) struct Scanner<'a> {
    source: &'a Source,
    own_folders: &'a OwnFolders,
    mounts: Vec<PathBuf>,
    /// The last folder that a scan started in, with its rules or why it is passed over.
    last_folder: Option<(DocPath, Result<Rules, String>)>,
}

impl<'a> Scanner<'a> {
    pub(crate) fn new(source: &'a Source, own_folders: &'a OwnFolders) -> Self {
        Self { source, own_folders, mounts: skc_mounts(), last_folder: None }
    }

    /// `enter` is called for each folder before it is listed, so that a watch set there misses nothing.
    pub(crate) fn scan(&mut self, path: &DocPath, enter: &mut dyn FnMut(&Path)) -> Scan {
        let mut scan = Scan::default();
        match (path.parent(), &self.source.only) {
            (None, Some(only)) => {
                enter(&self.source.root);
                return self.scan(&path.join(only), enter);
            }
            (None, None) => self.list(path, &self.outer_rules(), enter, &mut scan),
            (Some(parent), _) => match self.rules_in(&parent).ok().map(|rules| (self.kind_of(path), rules)) {
                Some((Ok(Some(kind)), rules)) => self.visit(path.clone(), kind, &rules, enter, &mut scan),
                Some((Err(error), _)) => scan.unreadable.push((path.clone(), error.to_string())),
                Some((Ok(None), _)) | None => {}
            },
        }
        scan
    }

    /// Why a path that exists is passed over, if it is.
    pub(crate) fn explain(&mut self, path: &DocPath) -> Option<String> {
        let rules = match self.rules_in(&path.parent()?) {
            Ok(rules) => rules,
            Err(reason) => return Some(reason),
        };
        self.passes_over(path, !matches!(self.kind_of(path), Ok(Some(kind)) if !kind.is_dir()), &rules)
    }

    fn visit(&self, path: DocPath, kind: FileType, rules: &Rules, enter: &mut dyn FnMut(&Path), scan: &mut Scan) {
        if path.is_history() && !self.source.name.is_built_in() && self.source.only.is_none() {
            let history = git::history_stamp(&self.source.root);
            scan.files.extend(history.map(|stamp| ScannedFile { path, stamp, bytes: 0, refusal: None }));
        } else if !kind.is_dir() {
            scan.files.extend(self.sight(path, kind, rules));
        } else if self.passes_over(&path, true, rules).is_none() {
            self.list(&path, rules, enter, scan);
        }
    }

    /// Of anything but a folder. `None` if it is passed over, or has gone.
    fn sight(&self, path: DocPath, kind: FileType, rules: &Rules) -> Option<ScannedFile> {
        if self.passes_over(&path, false, rules).is_some() {
            return None;
        }
        let refusal = match kind {
            _ if kind.is_symlink() => Some("symbolic links are not followed"),
            _ if !kind.is_file() => Some("it is not a regular file"),
            _ if is_key_file(path.name()) => Some("it is named like a file of keys or credentials"),
            _ => None,
        };
        match fs::symlink_metadata(self.source.on_disk(&path)) {
            Err(error) if is_absence(&error) => None,
            found => {
                let (stamp, bytes) = found.map_or((None, 0), |metadata| (stamp(&metadata), metadata.len()));
                Some(ScannedFile { path, stamp, bytes, refusal })
            }
        }
    }

    fn list(&self, folder: &DocPath, outer: &Rules, enter: &mut dyn FnMut(&Path), scan: &mut Scan) {
        let on_disk = self.source.on_disk(folder);
        enter(&on_disk);
        let rules = outer.entering(&on_disk);
        let entries = fs::read_dir(&on_disk).and_then(|entries| {
            entries
                .map(|entry| entry.and_then(|entry| Ok((entry.file_name(), entry.file_type()?))))
                .collect::<io::Result<Vec<_>>>()
        });
        match entries {
            Err(error) if is_absence(&error) && folder.parent().is_some() => {}
            Err(error) => scan.unreadable.push((folder.clone(), error.to_string())),
            Ok(entries) => {
                let mut files = Vec::new();
                for (name, kind) in entries {
                    let path = folder.join(&name.to_string_lossy().replace(DocPath::MEMBERS, "\u{fffd}"));
                    if name.to_str().is_none_or(|name| name.contains(DocPath::MEMBERS)) {
                        let refusal = Some("its name is not UTF-8 text: rename it");
                        let is_wanted = self.passes_over(&path, kind.is_dir(), &rules).is_none();
                        scan.files.extend(is_wanted.then_some(ScannedFile { path, stamp: None, bytes: 0, refusal }));
                    } else if kind.is_dir() || path.is_history() {
                        self.visit(path, kind, &rules, enter, scan);
                    } else {
                        files.push((path, kind));
                    }
                }
                let files = files.into_par_iter().with_min_len(FILES_WORTH_SHARING);
                scan.files.par_extend(files.filter_map(|(path, kind)| self.sight(path, kind, &rules)));
            }
        }
    }

    fn passes_over(&self, path: &DocPath, is_folder: bool, rules: &Rules) -> Option<String> {
        if let Some(only) = &self.source.only {
            return (path.relative() != only || is_folder).then(|| format!("only {only} is followed there"));
        }
        let on_disk = self.source.on_disk(path);
        if is_folder && self.is_fenced(&on_disk) {
            return Some("it is skc's own".into());
        }
        let is_export =
            || (is_folder && on_disk.join(EXPORT_MANIFEST).exists()).then(|| "it is an export of skc's".into());
        rules.passes_over(&on_disk, path.name(), is_folder).or_else(is_export)
    }

    fn is_fenced(&self, path: &Path) -> bool {
        path == self.own_folders.store
            || self.mounts.iter().any(|mount| mount == path)
            || self.own_folders.own_mounts.lock().contains(path)
    }

    /// `None` if nothing is there, or nothing that may be touched.
    fn kind_of(&self, path: &DocPath) -> io::Result<Option<FileType>> {
        let on_disk = self.source.on_disk(path);
        match (!self.is_fenced(&on_disk)).then(|| fs::symlink_metadata(on_disk)).transpose() {
            Err(error) if is_absence(&error) => Ok(None),
            other => Ok(other?.map(|metadata| metadata.file_type())),
        }
    }

    fn rules_in(&mut self, folder: &DocPath) -> Result<Rules, String> {
        if let Some((_, known)) = self.last_folder.as_ref().filter(|(last, _)| last == folder) {
            return known.clone();
        }
        let outer = match folder.parent() {
            None => Ok(self.outer_rules()),
            Some(parent) => self.rules_in(&parent).and_then(|rules| match self.passes_over(folder, true, &rules) {
                Some(reason) => Err(format!("the folder {} is passed over: {reason}", folder.name())),
                None if self.kind_of(folder).is_ok_and(|kind| !kind.is_some_and(|kind| kind.is_dir())) => {
                    Err(format!("{} is not a folder", folder.name()))
                }
                None => Ok(rules),
            }),
        };
        let rules = outer.map(|outer| outer.entering(&self.source.on_disk(folder)));
        self.last_folder = Some((folder.clone(), rules.clone()));
        rules
    }

    /// The inbox lies in the store, and what a repository of dotfiles says about that place is not about the notes.
    fn outer_rules(&self) -> Rules {
        if self.source.root.starts_with(&self.own_folders.store) {
            Rules::default()
        } else {
            Rules::above(&self.source.root)
        }
    }
}

pub(super) fn is_absence(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}
