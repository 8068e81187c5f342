//! Turns marked paths into jobs, by comparing what is on disk with the catalog.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
    path::{Path, PathBuf},
};

use super::{
    Shared, Snapshot,
    following::{Presence, presence},
    mailbox::Marks,
};
use crate::{
    model::{DocPath, Source, SourceName},
    sources::{Scan, Scanner, Sighting, is_rules_file},
};

/// More changes than this in a followed folder are an import, which queries don't wait for.
const FEW: usize = 64;
const BATCH_FILES: usize = 2048;
const BATCH_BYTES: u64 = 2 << 20;

pub(super) enum Job {
    Read(Sighting),
    Delete(DocPath),
}

impl Job {
    fn bytes(&self) -> u64 {
        match self {
            Self::Read(sighting) => sighting.bytes,
            Self::Delete(_) => 0,
        }
    }
}

#[derive(Default)]
pub(super) struct Survey {
    /// What the barrier waits for.
    urgent: BTreeMap<DocPath, Job>,
    backlog: BTreeMap<DocPath, Job>,
    presence: HashMap<SourceName, Presence>,
}

impl Survey {
    pub fn len(&self) -> usize {
        self.urgent.len() + self.backlog.len()
    }

    pub fn has_urgent(&self) -> bool {
        !self.urgent.is_empty()
    }

    /// A batch is small enough that a write which comes meanwhile does not wait long.
    pub fn next_batch(&mut self) -> Vec<Job> {
        let queue = if self.has_urgent() { &mut self.urgent } else { &mut self.backlog };
        let (mut batch, mut bytes) = (Vec::new(), 0);
        while batch.len() < BATCH_FILES && bytes < BATCH_BYTES {
            let Some((_, job)) = queue.pop_first() else { break };
            bytes += job.bytes();
            batch.push(job);
        }
        batch
    }

    /// The roots that came, went or were replaced. No watch tells of that.
    pub fn changed_roots<'a>(&'a self, state: &'a Snapshot) -> impl Iterator<Item = PathBuf> + 'a {
        let has_changed = |source: &&Source| self.presence.get(&source.name) != Some(&presence(source, &state.catalog));
        state.catalog.sources.values().filter(has_changed).map(|source| source.root.clone())
    }

    /// Forgets the jobs and faults at and below `path`, which is about to be looked at again or dropped.
    pub fn forget(&mut self, path: &DocPath, state: &mut Snapshot) {
        for queue in [&mut self.urgent, &mut self.backlog] {
            queue.remove(path);
            queue.extract_if(path.descendants(), |_, _| true).for_each(drop);
        }
        let faults: Vec<DocPath> = state.offline.keys().filter(|fault| fault.is_within(path)).cloned().collect();
        faults.iter().for_each(|fault| drop(state.offline.remove(fault)));
    }

    pub fn examine(&mut self, marks: &Marks, shared: &Shared, state: &mut Snapshot) {
        for source in state.sources().cloned().collect::<Vec<_>>() {
            let root = source.name.root();
            let mut paths =
                if marks.everything { BTreeSet::from([root.clone()]) } else { marked_in(&source, &marks.paths) };
            if paths.is_empty() {
                continue;
            }
            let now = presence(&source, &state.catalog);
            if self.presence.insert(source.name.clone(), now.clone()).as_ref() != Some(&now) {
                paths = BTreeSet::from([root.clone()]);
            }
            if let Presence::Offline(reason) = now {
                self.forget(&root, state);
                state.offline.insert(root, reason);
                continue;
            }
            if paths.contains(&root) {
                state.unwatched.remove(&source.name);
            }
            let (mut scanner, mut jobs) = (Scanner::new(&source, &shared.fence), Vec::new());
            let is_covered = |path: &DocPath| {
                std::iter::successors(path.parent(), DocPath::parent).any(|folder| paths.contains(&folder))
            };
            for path in paths.iter().filter(|path| !is_covered(path)) {
                self.forget(path, state);
                let scan = scanner.scan(path, &mut |folder| {
                    if let Err(error) = shared.watcher.watch(folder) {
                        state.unwatched.insert(source.name.clone(), error.to_string());
                    }
                });
                jobs.extend(compare(path, scan, state));
            }
            let is_small = jobs.len() <= FEW && jobs.iter().map(|(_, job)| job.bytes()).sum::<u64>() <= BATCH_BYTES;
            if source.name.is_inbox() || is_small { self.urgent.extend(jobs) } else { self.backlog.extend(jobs) }
        }
    }
}

/// What must be looked at in `source` because of changes at `paths`.
fn marked_in(source: &Source, paths: &BTreeSet<PathBuf>) -> BTreeSet<DocPath> {
    let inside = paths.range(source.root.clone()..).map_while(|path| path.strip_prefix(&source.root).ok());
    let to_scan = |relative: &Path| {
        // A name that isn't UTF-8 is found by listing its folder, and an ignore file bears on all of its folder.
        let names = relative.iter().map_while(|name| name.to_str()).take_while(|name| !is_rules_file(name));
        names.fold(source.name.root(), |path, name| path.join(name))
    };
    inside.map(to_scan).collect()
}

fn compare(path: &DocPath, scan: Scan, state: &mut Snapshot) -> Vec<(DocPath, Job)> {
    let catalog = &state.catalog;
    let seen: HashSet<&DocPath> = scan.files.iter().map(|sighting| &sighting.path).collect();
    let known = catalog.file(path).map(|_| path).into_iter().chain(catalog.within(path).map(|(known, _)| known));
    let gone = known
        .filter(|known| !seen.contains(known) && !scan.unreadable.iter().any(|(folder, _)| known.is_within(folder)));
    let mut jobs: Vec<_> = gone.map(|path| (path.clone(), Job::Delete(path.clone()))).collect();
    let is_unchanged = |file: &Sighting| {
        file.stamp.is_some() && catalog.file(&file.path).is_some_and(|known| known.stamp == file.stamp)
    };
    jobs.extend(
        scan.files.into_iter().filter(|file| !is_unchanged(file)).map(|file| (file.path.clone(), Job::Read(file))),
    );
    state
        .offline
        .extend(scan.unreadable.into_iter().map(|(folder, error)| (folder, format!("it can't be listed: {error}"))));
    jobs
}
