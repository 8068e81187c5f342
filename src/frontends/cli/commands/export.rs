//! `skc export`.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    io,
    os::unix::fs::DirBuilderExt,
    path::{Component, Path, PathBuf},
    process::Command,
};

use anyhow::{Context as _, Result, bail, ensure};

use super::wait::{self, Stage};
use crate::{
    daemon::calls,
    error::Error,
    frontends::cli::{context::Cli, only::Only, progress},
    model::Hash,
    mount::point,
    ops::progress::GetProgress,
    pages::{self, count},
    platform,
    sources::EXPORT_MANIFEST,
    store::{Access, Config, Interval, ScheduledExport, Scope, copies, replace_file},
};

/// The manifest has the scope under this key, which is the path of no exported file.
const SCOPE_KEY: &str = "/scope";

/// Write the generated part of the tree to a folder, as plain files
#[derive(clap::Args)]
pub(crate) struct Args {
    dir: PathBuf,
    /// Commit them, in a repository that is made if need be
    #[arg(long)]
    git: bool,
    /// Do so again this often while the daemon runs, such as 1h; `never` ends that
    #[arg(long, requires = "git", value_name = "INTERVAL")]
    every: Option<String>,
    #[command(flatten)]
    only: Only,
}

pub(crate) fn run(args: Args, cli: &mut Cli) -> Result<()> {
    let layout = cli.settings()?.layout;
    // A daemon that is starting may delete `derived/`, where the lock is.
    cli.client()?;
    let dir = point::resolve(&args.dir)?;
    ensure!(
        !dir.starts_with(layout.root()),
        Error::invalid("an export can't be kept in the store", "export to a folder outside it")
    );
    let schedule = |export: Option<toml_edit::Value>| Config::set(&layout, "exports", &dir.to_string_lossy(), export);
    if let Some(every) = &args.every {
        if every == "never" {
            schedule(None)?;
            return cli.say(format!("{} is no longer exported to.", dir.display()));
        }
        Interval::try_from(every.clone())?;
    }

    let scope = args.only.checked_scope(cli)?;

    // An export that the daemon has started may be under way.
    let lock = File::create(layout.derived().join("export.lock"))?;
    lock.lock()?;
    let mut export = Export::open(&dir, scope.clone())?;
    let earlier_files: Vec<PathBuf> = export.written.keys().cloned().collect();
    let with_history = if args.git { ", and its git history" } else { "" };
    copies::note(&layout, format!("the export {}{with_history}", dir.display()))?;

    if let Some(scope) = &scope {
        // This opens the scope, so that the wait covers it.
        cli.client()?.call_within(Some(&Access::for_reading(scope.clone())), GetProgress { awaits_models: false })?;
    }
    wait::until(Stage::Pages, cli)?;
    cli.access = scope.clone().map(Access::for_reading);
    let paths = paths_to_export(args.git, cli)?;
    let updated = export.update(&paths, cli);
    // What was written before a failure must still be known as skc's own.
    export.save_manifest()?;
    let left_alone = updated?;
    for path in &left_alone {
        cli.say(format!("Left {} as it is: skc did not write it that way.", path.display()))?;
    }
    cli.say(format!("Exported {} to {}.", count(paths.len(), "file"), dir.display()))?;

    if args.git {
        let own = export.written.keys().filter(|path| !left_alone.contains(path));
        let removed = earlier_files.iter().filter(|path| !dir.join(path).exists());
        let has_committed = commit(&dir, own.chain(removed))?;
        cli.say(if has_committed { "Committed." } else { "Nothing has changed since the last commit." })?;
    }
    if let Some(every) = &args.every {
        schedule(Some(ScheduledExport::as_toml(every, scope)))?;
        cli.say(format!("The daemon does so again every {every}."))?;
    }
    Ok(())
}

/// In order. `inbox/` and `scratch/` are left out, because they are not masked, and `sources/inbox/` has the notes.
fn paths_to_export(is_committed: bool, cli: &mut Cli) -> Result<Vec<PathBuf>> {
    let mut unvisited: Vec<String> =
        ["README.md", "sources/"].into_iter().chain(pages::root_names()).map(str::to_owned).collect();
    // The status differs from one run to the next, and would make a commit each time.
    if !is_committed {
        unvisited.extend(["status.md".into(), "status.json".into()]);
    }
    let mut paths = Vec::new();
    while let Some(path) = unvisited.pop() {
        if path.ends_with('/') {
            let names = cli.call(calls::List { path: path.clone().into() })?;
            unvisited.extend(names.iter().map(|name| format!("{path}{name}")));
        } else {
            paths.push(PathBuf::from(path));
        }
    }
    paths.sort();
    Ok(paths)
}

/// A folder of exported files. It keeps a manifest of them, and only those files, unchanged, are ever replaced or removed.
struct Export<'a> {
    dir: &'a Path,
    /// The hash of each file, as it was written.
    written: BTreeMap<PathBuf, String>,
    scope: Option<Scope>,
}

impl<'a> Export<'a> {
    /// A folder keeps the scope of its first export, since whoever was given the folder was meant to see just that.
    fn open(dir: &'a Path, scope: Option<Scope>) -> Result<Self> {
        let refusal = |why: &str| {
            Error::invalid(
                format!("{} {why}", dir.display()),
                "export to a new or empty folder, or to an earlier export",
            )
        };
        ensure!(!platform::skc_mounts().iter().any(|mount| dir.starts_with(mount)), refusal("is inside a mount"));
        let created = fs::DirBuilder::new().recursive(true).mode(0o700).create(dir);
        created.map_err(|error| refusal(&format!("can't be created: {error}")))?;

        let Ok(manifest) = fs::read(dir.join(EXPORT_MANIFEST)) else {
            ensure!(
                fs::read_dir(dir)?.flatten().all(|entry| entry.file_name() == ".git"),
                refusal("holds other files")
            );
            // The manifest is written first, so that a source which holds this folder never reads the export back.
            let export = Self { dir, written: BTreeMap::new(), scope };
            export.save_manifest()?;
            return Ok(export);
        };
        let mut written: BTreeMap<PathBuf, String> =
            serde_json::from_slice(&manifest).map_err(|_| refusal("has a damaged list of exported files"))?;
        if written.remove(Path::new(SCOPE_KEY)) != scope.as_ref().map(scope_in_manifest) {
            let hint = "give `--only` as it was given for that export, or export to a new folder";
            bail!(Error::invalid(format!("{} holds an export of another part of memory", dir.display()), hint));
        }
        written.retain(|path, _| path.components().all(|part| matches!(part, Component::Normal(_))));
        Ok(Self { dir, written, scope })
    }

    fn save_manifest(&self) -> Result<()> {
        let mut manifest = self.written.clone();
        manifest.extend(self.scope.as_ref().map(|scope| (SCOPE_KEY.into(), scope_in_manifest(scope))));
        Ok(replace_file(&self.dir.join(EXPORT_MANIFEST), serde_json::to_string_pretty(&manifest)?.as_bytes())?)
    }

    /// Makes the folder hold `paths`, which are in order. It gives the files that were somebody else's, and were left alone.
    fn update(&mut self, paths: &[PathBuf], cli: &mut Cli) -> Result<Vec<PathBuf>> {
        self.remove_all_but(paths)?;
        let bar = progress::counter().with_message("Exporting");
        bar.set_length(paths.len() as u64);
        let mut left_alone = Vec::new();
        for path in bar.wrap_iter(paths.iter()) {
            let bytes = cli.call(calls::Read { path: path.clone() })?.0;
            if !self.write(path, &bytes).with_context(|| format!("writing {}", self.dir.join(path).display()))? {
                left_alone.push(path.clone());
            }
        }
        Ok(left_alone)
    }

    fn remove_all_but(&mut self, paths: &[PathBuf]) -> Result<()> {
        for (path, hash) in self.written.extract_if(.., |path, _| paths.binary_search(path).is_err()) {
            if hash_on_disk(&self.dir.join(&path)) != Some(hash) {
                continue;
            }
            fs::remove_file(self.dir.join(&path))?;
            for folder in path.ancestors().skip(1) {
                // This fails at the first folder that is not empty.
                if fs::remove_dir(self.dir.join(folder)).is_err() {
                    break;
                }
            }
        }
        Ok(())
    }

    /// It gives false, and writes nothing, if what is there is not as skc wrote it.
    fn write(&mut self, path: &Path, bytes: &[u8]) -> io::Result<bool> {
        let target = self.dir.join(path);
        let hash = hash_of(bytes);
        let found = hash_on_disk(&target);
        if found.as_ref() != Some(&hash) {
            let is_edited = found.is_some() && found.as_ref() != self.written.get(path);
            // A link that the user has made could lead anywhere.
            let is_linked = path.ancestors().any(|own| own != Path::new("") && self.dir.join(own).is_symlink());
            if is_edited || is_linked {
                return Ok(false);
            }
            fs::create_dir_all(target.parent().unwrap_or(self.dir))?;
            fs::write(&target, bytes)?;
        }
        self.written.insert(path.to_owned(), hash);
        Ok(true)
    }
}

fn scope_in_manifest(scope: &Scope) -> String {
    scope.arguments().join(" ")
}

fn hash_of(bytes: &[u8]) -> String {
    hex::encode(Hash::of(bytes).0)
}

/// `None` if there is no such file. A file that can't be read has an empty hash, which matches nothing.
fn hash_on_disk(file: &Path) -> Option<String> {
    match fs::read(file) {
        Ok(bytes) => Some(hash_of(&bytes)),
        Err(error) if error.kind() == io::ErrorKind::NotFound => None,
        Err(_) => Some(String::new()),
    }
}

/// Commits `paths` alone, and tells whether any had changed. An index of its own keeps out whatever the user has staged.
fn commit<'a>(dir: &Path, paths: impl Iterator<Item = &'a PathBuf>) -> Result<bool> {
    let mut names = Vec::new();
    for path in paths.map(PathBuf::as_path).chain([Path::new(EXPORT_MANIFEST)]) {
        names.extend(path.as_os_str().as_encoded_bytes());
        names.push(0);
    }
    let git = |index: &Path, arguments: &[&str], input: &[u8]| {
        let mut git = Command::new("git");
        git.current_dir(dir).env("GIT_DIR", dir.join(".git")).env("GIT_WORK_TREE", dir).env("GIT_INDEX_FILE", index);
        crate::sync::run(git.args(arguments), input)
    };
    let users_index = dir.join(".git/index");
    if !dir.join(".git").exists() {
        git(&users_index, &["init", "--quiet"], &[])?;
    }
    let scratch = tempfile::tempdir()?;
    let own_index = scratch.path().join("index");
    // This fails before the first commit, and the index is then empty, as it should be.
    git(&own_index, &["read-tree", "HEAD"], &[]).ok();
    for index in [&users_index, &own_index] {
        git(index, &["update-index", "--add", "--remove", "--replace", "-z", "--stdin"], &names)?;
    }
    if git(&own_index, &["diff", "--cached", "--name-only"], &[])?.is_empty() {
        return Ok(false);
    }
    let has_identity = git(&users_index, &["var", "GIT_COMMITTER_IDENT"], &[]).is_ok();
    let identity: &[&str] = if has_identity { &[] } else { &["-c", "user.name=skc", "-c", "user.email=skc@localhost"] };
    git(&own_index, &[identity, &["commit", "--quiet", "--message", "Export memory"]].concat(), &[])?;
    Ok(true)
}
