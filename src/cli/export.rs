//! `skc export`: the generated part of the tree as plain files.
//!
//! `inbox/` and `scratch/` are left out: they are not masked, and `sources/inbox/` has the notes. The folder keeps a
//! list of what was written, and only those files, unchanged, are ever replaced or removed.

use std::{
    collections::BTreeMap,
    fs::{self, DirBuilder},
    io,
    os::unix::fs::DirBuilderExt,
    path::{Component, Path, PathBuf},
};

use anyhow::{Context, Result, ensure};

use super::{progress, say};
use crate::{
    daemon::{Client, calls},
    model::{Advice, Hash},
    mount::point,
    pages::{compiled, count},
    sources::{EXPORT_MARK, skc_mounts},
};

/// The hash of each file, as it was written.
type Written = BTreeMap<PathBuf, String>;

pub fn run(client: &mut Client, dir: &Path) -> Result<()> {
    let dir = point::resolve(dir)?;
    let mut written = open(&dir)?;
    progress::wait(client, progress::Stage::Pages)?;
    let mut paths: Vec<PathBuf> = ["README.md", "status.md", "status.json"].map(PathBuf::from).into();
    for top in ["sources/"].iter().chain(&compiled::TOP) {
        if top.ends_with('/') { collect(client, Path::new(top), &mut paths)? } else { paths.push(top.into()) }
    }
    paths.sort();

    let outcome = update(client, &dir, &paths, &mut written);
    fs::write(dir.join(EXPORT_MARK), serde_json::to_string_pretty(&written)?)?;
    for path in outcome? {
        say(format!("Left {} as it is: skc did not write it that way.", path.display()))?;
    }
    say(format!("Exported {} to {}.", count(paths.len(), "file"), dir.display()))
}

fn open(dir: &Path) -> Result<Written> {
    let refuse = |why: &str| {
        Advice::new(format!("{} {why}", dir.display()), "export to a new or empty folder, or to an earlier export")
    };
    ensure!(!skc_mounts().iter().any(|mount| dir.starts_with(mount)), refuse("is inside a mount"));
    DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(dir)
        .map_err(|error| refuse(&format!("can't be created: {error}")))?;
    let Ok(list) = fs::read(dir.join(EXPORT_MARK)) else {
        ensure!(fs::read_dir(dir)?.flatten().all(|entry| entry.file_name() == ".git"), refuse("holds other files"));
        // The mark goes first, so that a source that follows this place never reads the export back.
        fs::write(dir.join(EXPORT_MARK), "{}")?;
        return Ok(Written::new());
    };
    let mut written: Written =
        serde_json::from_slice(&list).map_err(|_| refuse("has a damaged list of exported files"))?;
    written.retain(|path, _| path.components().all(|part| matches!(part, Component::Normal(_))));
    Ok(written)
}

fn collect(client: &mut Client, folder: &Path, paths: &mut Vec<PathBuf>) -> Result<()> {
    for name in client.call(&calls::List { path: folder.to_owned() })? {
        if name.ends_with('/') { collect(client, &folder.join(name), paths)? } else { paths.push(folder.join(name)) }
    }
    Ok(())
}

/// Makes `dir` hold `paths`, which are in order. Gives the files that were somebody else's, and so were left alone.
fn update(client: &mut Client, dir: &Path, paths: &[PathBuf], written: &mut Written) -> Result<Vec<PathBuf>> {
    let digest = |bytes: &[u8]| hex::encode(Hash::of(bytes).0);
    let on_disk = |path: &Path| match fs::read(dir.join(path)) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => None,
        found => Some(found.map(|bytes| digest(&bytes)).unwrap_or_default()),
    };
    for (path, hash) in written.extract_if(.., |path, _| paths.binary_search(path).is_err()) {
        if on_disk(&path) == Some(hash) {
            fs::remove_file(dir.join(&path))?;
            path.ancestors().skip(1).take_while(|folder| fs::remove_dir(dir.join(folder)).is_ok()).for_each(drop);
        }
    }
    let (bar, mut foreign) = (progress::bar("{human_pos}/{human_len}").with_message("Exporting"), Vec::new());
    bar.set_length(paths.len() as u64);
    for path in bar.wrap_iter(paths.iter()) {
        let (bytes, target) = (client.call(&calls::Read { path: path.clone() })?.0, dir.join(path));
        match on_disk(path) {
            Some(found) if found == digest(&bytes) => {}
            Some(found) if written.get(path) != Some(&found) => {
                foreign.push(path.clone());
                continue;
            }
            _ => {
                let write =
                    || fs::create_dir_all(target.parent().unwrap_or(dir)).and_then(|()| fs::write(&target, &bytes));
                write().with_context(|| format!("writing {}", target.display()))?;
            }
        }
        written.insert(path.clone(), digest(&bytes));
    }
    Ok(foreign)
}
