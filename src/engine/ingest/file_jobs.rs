//! Turns changed paths into a job for each file, by comparing what is on the disk with the catalog.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
    ffi::OsStr,
    iter,
    path::{Path, PathBuf},
    time::Duration,
};

use super::{
    Ingest,
    changed_paths::Changes,
    child_jobs::ChildJobs,
    source_presence::{Presence, presence},
};
use crate::{
    engine::snapshot::Snapshot,
    model::{Authorship, DocPath, Source, SourceName, Stamp},
    sources::{Converters, Effort, FileReader, Scan, ScannedFile, Scanner, git, is_rules_file},
    store::Catalog,
};

/// More changes than this in a followed folder are an import, which the barrier does not wait for.
const MOST_URGENT_FILES: usize = 64;
/// So are more documents than this that each need a child process, in any folder.
const MOST_URGENT_CHILDREN: usize = 4;
/// A file that takes longer than this to read stops being urgent.
const LONGEST_URGENT: Duration = Duration::from_millis(1500);
/// When all is scanned, as at a start, the barrier waits for followed sources of this many files. The others are compared behind.
const MOST_COMPARED_AT_ONCE: usize = 10_000;
/// A batch is small, so that a write which comes meanwhile does not wait long.
const BATCH_FILES: usize = 2048;
const BATCH_BYTES: u64 = 2 << 20;

pub(super) enum Job {
    Read(ScannedFile),
    /// The next step of a large file that is being read.
    ReadOn(Box<FileReader>),
    Delete,
}

impl Job {
    /// How much of a batch it takes up, in bytes.
    fn cost(&self) -> u64 {
        match self {
            Self::Read(file) => file.bytes,
            Self::ReadOn(_) => BATCH_BYTES / 2,
            Self::Delete => 0,
        }
    }
}

#[derive(Default)]
pub(super) struct FileJobs {
    /// The jobs that the barrier waits for.
    urgent: BTreeMap<DocPath, Job>,
    backlog: BTreeMap<DocPath, Job>,
    /// The part of the backlog that needs child processes.
    children: ChildJobs,
    /// The sources that are yet to be compared with the disk.
    uncompared: BTreeSet<SourceName>,
    /// How each source was when it was last scanned.
    presence: HashMap<SourceName, Presence>,
    /// The git histories that were tried again after they could not be read. Without this, git would be run each second.
    retried_histories: HashSet<Option<Stamp>>,
}

impl FileJobs {
    /// How many jobs there are, apart from the images that are read in the background.
    pub(crate) fn len(&self) -> usize {
        self.urgent.len() + self.backlog.len() + self.children.len() - self.background_images() + self.uncompared()
    }

    pub(crate) fn uncompared(&self) -> usize {
        self.uncompared.len()
    }

    pub(crate) fn background_images(&self) -> usize {
        self.children.background_images()
    }

    pub(crate) fn has_children(&self) -> bool {
        self.children.len() > 0
    }

    /// Whether there is a job that would do more than wait for a child process.
    pub(crate) fn has_work(&mut self) -> bool {
        self.has_urgent() || !self.backlog.is_empty() || !self.uncompared.is_empty() || self.children.has_work()
    }

    pub(crate) fn has_urgent(&self) -> bool {
        !self.urgent.is_empty()
    }

    /// The sources that have jobs which the barrier does not wait for, each with how many.
    pub(crate) fn backlog_by_source<'a>(
        &self,
        sources: impl Iterator<Item = &'a Source>,
    ) -> impl Iterator<Item = (SourceName, usize)> {
        sources.filter_map(|source| {
            let root = source.name.root();
            let files = self.backlog.range(root.descendants()).count() + self.children.count_below(&root);
            (files > 0).then(|| (source.name.clone(), files))
        })
    }

    pub(crate) fn next_batch(&mut self) -> Vec<(DocPath, Job)> {
        let mut batch = Vec::new();
        if !self.has_urgent() {
            batch.extend(self.children.take_finished().into_iter().map(|(path, reader)| (path, Job::ReadOn(reader))));
            batch.extend(self.children.take_startable().into_iter().map(|(path, file)| (path, Job::Read(file))));
        }
        let jobs = if self.has_urgent() { &mut self.urgent } else { &mut self.backlog };
        let mut cost = 0;
        while batch.len() < BATCH_FILES && cost < BATCH_BYTES {
            let Some((path, job)) = jobs.pop_first() else { break };
            cost += job.cost();
            batch.push((path, job));
        }
        batch
    }

    /// Queues the next step of a large file.
    pub(crate) fn read_on(&mut self, mut reader: FileReader, was_urgent: bool) {
        let is_urgent = was_urgent && reader.started.elapsed() < LONGEST_URGENT;
        if !is_urgent && reader.awaits_child() {
            self.children.keep_running(Box::new(reader));
            return;
        }
        let jobs = if is_urgent { &mut self.urgent } else { &mut self.backlog };
        jobs.insert(reader.path.clone(), Job::ReadOn(Box::new(reader)));
    }

    /// Drops the jobs and the offline folders at and below `path`, which is about to be scanned again or unfollowed.
    pub(crate) fn drop_within(&mut self, path: &DocPath, state: &mut Snapshot) {
        self.children.remove_within(path);
        for jobs in [&mut self.urgent, &mut self.backlog] {
            jobs.remove(path);
            jobs.extract_if(path.descendants(), |_, _| true).for_each(drop);
        }
        let offline: Vec<DocPath> = state.offline.keys().filter(|folder| folder.is_within(path)).cloned().collect();
        for folder in offline {
            state.offline.remove(&folder);
        }
    }

    /// The paths to scan because a source came, went or was replaced, or because a repository has a new commit.
    pub(crate) fn unwatched_changes(&mut self, catalog: &Catalog) -> Vec<PathBuf> {
        let mut paths = Vec::new();
        let uncompared = self.uncompared.clone();
        for source in
            catalog.sources.values().filter(|source| source.url.is_none() && !uncompared.contains(&source.name))
        {
            if self.presence.get(&source.name) != Some(&presence(source, catalog)) {
                paths.push(source.root.clone());
            } else if self.len() == 0 && self.has_new_history(source, catalog) {
                paths.push(source.root.join(".git"));
            }
        }
        paths
    }

    fn has_new_history(&mut self, source: &Source, catalog: &Catalog) -> bool {
        if source.repository.is_none() || source.only.is_some() {
            return false;
        }
        let Some(stamp) = git::history_stamp(&source.root) else { return false };
        match catalog.file(&source.name.root().join(".git")).map(|record| record.stamp) {
            Some(known) if known == stamp => false,
            // It could not be read the last time.
            Some(None) => self.retried_histories.insert(stamp),
            _ => true,
        }
    }

    /// Scans what has changed, and adds a job for each file that differs from the catalog.
    pub(crate) fn add(&mut self, changes: &Changes, ingest: &Ingest, state: &mut Snapshot) {
        let sources: Vec<Source> = state.sources().cloned().collect();
        let mut room = MOST_COMPARED_AT_ONCE;
        for source in &sources {
            let root = source.name.root();
            let mut paths = paths_to_scan(source, &changes.paths);
            if changes.everything {
                let size = if source.name.is_built_in() { 0 } else { state.catalog.counts(&root).records };
                if size <= room {
                    room -= size;
                    paths = BTreeSet::from([root]);
                } else {
                    self.uncompared.insert(source.name.clone());
                }
            }
            if !paths.is_empty() && !self.uncompared.contains(&source.name) {
                self.scan_source(source, paths, ingest, state);
            }
        }
    }

    /// Scans one of the sources that were left for later, unless more urgent work is waiting.
    pub(crate) fn compare_next_source(&mut self, ingest: &Ingest, state: &mut Snapshot) {
        if self.has_urgent() {
            return;
        }
        if let Some(source) = self.uncompared.pop_first().and_then(|name| state.source(name.as_str()).cloned()) {
            self.scan_source(&source, BTreeSet::from([source.name.root()]), ingest, state);
        }
    }

    fn scan_source(&mut self, source: &Source, mut paths: BTreeSet<DocPath>, ingest: &Ingest, state: &mut Snapshot) {
        let root = source.name.root();
        let now = presence(source, &state.catalog);
        let before = self.presence.insert(source.name.clone(), now.clone());
        if before.as_ref() != Some(&now) {
            paths = BTreeSet::from([root.clone()]);
        }
        if let Presence::Offline(reason) = now {
            self.drop_within(&root, state);
            state.offline.insert(root, reason);
            return;
        }
        if paths.contains(&root) {
            state.unwatched.remove(&source.name);
        }

        let mut scanner = Scanner::new(source, &ingest.own_folders);
        let converters = ingest.converters();
        let mut jobs = Vec::new();
        let is_below_another =
            |path: &DocPath| iter::successors(path.parent(), DocPath::parent).any(|folder| paths.contains(&folder));
        for path in paths.iter().filter(|path| !is_below_another(path)) {
            let running = self.children.remove_within(path);
            self.drop_within(path, state);
            let mut scan = scanner.scan(path, &mut |folder| {
                if let Err(error) = ingest.watcher.watch(folder) {
                    state.unwatched.insert(source.name.clone(), error.to_string());
                }
            });
            for (folder, error) in &scan.unreadable {
                state.offline.insert(folder.clone(), format!("it can't be listed: {error}"));
            }
            jobs.extend(deleted_files(source, path, &scan, &state.catalog).into_iter().map(|path| (path, Job::Delete)));
            for file in &mut scan.files {
                file.stamp = converters.stamp(&file.path, file.stamp);
            }
            self.resume_unchanged(running, &mut scan.files);
            let changed = scan.files.into_iter().filter(|file| has_changed(source, file, ingest, &state.catalog));
            jobs.extend(changed.map(|file| (file.path.clone(), Job::Read(file))));
        }
        self.queue(source, jobs, &converters, &state.catalog);
    }

    /// Lets each child go on whose file is as it was, and takes that file out of `files`. Otherwise a long scan in a
    /// folder that is polled would never be finished.
    fn resume_unchanged(&mut self, mut running: HashMap<DocPath, Box<FileReader>>, files: &mut Vec<ScannedFile>) {
        files.retain(|file| match running.remove(&file.path) {
            Some(reader) if file.stamp.is_some() && reader.stamp == file.stamp => {
                self.children.keep_running(reader);
                false
            }
            _ => true,
        });
    }

    fn queue(&mut self, source: &Source, jobs: Vec<(DocPath, Job)>, converters: &Converters, catalog: &Catalog) {
        let is_urgent = source.name.is_built_in() || is_small(&jobs, catalog);
        let documents = jobs.iter().filter(|(path, _)| converters.effort(path) == Effort::InChild).count();
        let are_documents_urgent = is_urgent && documents <= MOST_URGENT_CHILDREN && !self.children.is_overfull();
        for (path, job) in jobs {
            let effort = converters.effort(&path);
            let must_queue = effort == Effort::Image || (effort == Effort::InChild && !are_documents_urgent);
            match job {
                Job::Read(file) if must_queue => self.children.queue(file, effort),
                _ if is_urgent => self.urgent.extend([(path, job)]),
                _ => self.backlog.extend([(path, job)]),
            }
        }
    }
}

/// What must be scanned in `source` because of changes at `changed`.
fn paths_to_scan(source: &Source, changed: &BTreeSet<PathBuf>) -> BTreeSet<DocPath> {
    let inside = changed.range(source.root.clone()..).map_while(|path| path.strip_prefix(&source.root).ok());
    let to_scan = |relative: &Path| {
        // A name that is not UTF-8 is found by listing its folder, and an ignore file bears on all of its folder.
        relative
            .iter()
            .map_while(OsStr::to_str)
            .take_while(|name| !is_rules_file(name) && !name.contains(DocPath::MEMBERS))
            .fold(source.name.root(), |path, name| path.join(name))
    };
    inside.map(to_scan).collect()
}

fn is_small(jobs: &[(DocPath, Job)], catalog: &Catalog) -> bool {
    // A log that has grown is read from its last part, however long it is.
    let is_resumed = |path: &DocPath| catalog.file(path).is_some_and(|known| known.resume_point.is_some());
    let costs = jobs.iter().filter(|(path, _)| !is_resumed(path)).map(|(_, job)| job.cost());
    jobs.len() <= MOST_URGENT_FILES && costs.sum::<u64>() <= BATCH_BYTES
}

/// The files at and below `path` that the catalog has and the scan did not find.
fn deleted_files(source: &Source, path: &DocPath, scan: &Scan, catalog: &Catalog) -> Vec<DocPath> {
    let seen: HashSet<&DocPath> = scan.files.iter().map(|file| &file.path).collect();
    // Agents delete their logs after a time, and skc keeps them. One that is still there and was not seen is ignored on purpose.
    let is_archived = |known: &DocPath| {
        catalog.is_followed_log(known)
            && catalog.documents_of(known).next().is_some()
            && !source.on_disk(known).exists()
    };
    let is_unreadable = |known: &DocPath| scan.unreadable.iter().any(|(folder, _)| known.is_within(folder));

    let itself = catalog.file(path).is_some().then_some(path);
    let below = catalog.within(path).map(|(known, _)| known);
    itself
        .into_iter()
        .chain(below)
        .filter(|known| !seen.contains(known) && !known.is_member() && !is_archived(known) && !is_unreadable(known))
        .cloned()
        .collect()
}

fn has_changed(source: &Source, file: &ScannedFile, ingest: &Ingest, catalog: &Catalog) -> bool {
    let has_same_stamp =
        file.stamp.is_some() && catalog.file(&file.path).is_some_and(|known| known.stamp == file.stamp);
    if !has_same_stamp {
        return true;
    }
    // A commit can change who has written a file without touching the file.
    let Some(version) = catalog.version(&file.path) else { return false };
    if version.authorship == Authorship::Agent || file.path.is_history() {
        return false;
    }
    ingest.repositories.last_authorship(&source.on_disk(&file.path)).is_some_and(|now| now != version.authorship)
}
