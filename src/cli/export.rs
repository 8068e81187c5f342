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
use crate::platform::skc_mounts;
use crate::{
    daemon::{Client, calls},
    model::{Advice, Hash},
    mount::point,
    pages::{compiled, count},
    sources::EXPORT_MARK,
    store::{Config, Interval, Layout, copies, replace_file},
};
use std::process::Command;

/// The hash of each file, as it was written.
type Written = BTreeMap<PathBuf, String>;

pub fn run(client: &mut Client, layout: &Layout, dir: &Path, commits: bool, every: Option<String>) -> Result<()> {
    let dir = point::resolve(dir)?;
    ensure!(
        !dir.starts_with(layout.root()),
        Advice::new("an export can't be kept in the store", "export to a folder outside it")
    );
    if every.as_deref() == Some("never") {
        Config::set(layout, "exports", &dir.to_string_lossy(), None)?;
        return say(format!("{} is no longer exported to.", dir.display()));
    }
    every.clone().map(Interval::try_from).transpose()?;
    // One that the daemon has started may be under way.
    let lock = fs::File::create(layout.derived().join("export.lock"))?;
    lock.lock()?;
    let mut written = open(&dir)?;
    let before: Vec<PathBuf> = written.keys().cloned().collect();
    copies::note(
        layout,
        format!("the export {}{}", dir.display(), if commits { ", and its git history" } else { "" }),
    )?;
    progress::wait(client, progress::Stage::Pages)?;
    let mut paths: Vec<PathBuf> = ["README.md", "status.md", "status.json"].map(PathBuf::from).into();
    // The status differs from one run to the next.
    paths.truncate(if commits { 1 } else { 3 });
    for top in ["sources/"].iter().chain(&compiled::TOP) {
        if top.ends_with('/') { collect(client, Path::new(top), &mut paths)? } else { paths.push(top.into()) }
    }
    paths.sort();

    let outcome = update(client, &dir, &paths, &mut written);
    replace_file(&dir.join(EXPORT_MARK), serde_json::to_string_pretty(&written)?.as_bytes())?;
    let foreign = outcome?;
    for path in &foreign {
        say(format!("Left {} as it is: skc did not write it that way.", path.display()))?;
    }
    say(format!("Exported {} to {}.", count(paths.len(), "file"), dir.display()))?;
    if commits {
        let gone = before.iter().filter(|path| !dir.join(path).exists());
        say(commit(&dir, written.keys().filter(|path| !foreign.contains(path)).chain(gone))?)?;
    }
    every.iter().try_for_each(|every| {
        Config::set(layout, "exports", &dir.to_string_lossy(), Some(every))?;
        say(format!("The daemon does so again every {every}."))
    })
}

/// Commits `paths` alone. An index of its own keeps out whatever else the user has changed or staged.
fn commit<'a>(dir: &Path, paths: impl Iterator<Item = &'a PathBuf>) -> Result<&'static str> {
    let names: Vec<u8> = paths
        .map(PathBuf::as_path)
        .chain([Path::new(EXPORT_MARK)])
        .flat_map(|path| path.as_os_str().as_encoded_bytes().iter().copied().chain([0]))
        .collect();
    let git = |index: Option<&Path>, arguments: &[&str], input: &[u8]| {
        let mut git = Command::new("git");
        git.current_dir(dir)
            .env("GIT_DIR", dir.join(".git"))
            .env("GIT_WORK_TREE", dir)
            .env("GIT_INDEX_FILE", index.unwrap_or(&dir.join(".git/index")));
        crate::sync::run(git.args(arguments), input)
    };
    if !dir.join(".git").exists() {
        git(None, &["init", "--quiet"], &[])?;
    }
    let (folder, stage) = (tempfile::tempdir()?, ["update-index", "--add", "--remove", "--replace", "-z", "--stdin"]);
    let own = folder.path().join("index");
    git(None, &stage, &names)?;
    git(Some(&own), &["read-tree", "HEAD"], &[]).ok();
    git(Some(&own), &stage, &names)?;
    if git(Some(&own), &["diff", "--cached", "--name-only"], &[])?.is_empty() {
        return Ok("Nothing has changed since the last commit.");
    }
    let has_identity = git(None, &["var", "GIT_COMMITTER_IDENT"], &[]).is_ok();
    let identity: &[&str] = if has_identity { &[] } else { &["-c", "user.name=skc", "-c", "user.email=skc@localhost"] };
    git(Some(&own), &[identity, &["commit", "--quiet", "--message", "Export memory"]].concat(), &[])
        .map(|_| "Committed.")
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
            // A link that the user has made could lead anywhere.
            _ if path.ancestors().any(|own| dir.join(own).is_symlink() && own != Path::new("")) => {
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
