//! Turns marked paths into jobs, by comparing what is on disk with the catalog.

use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
    path::{Path, PathBuf},
    time::Duration,
};

use super::{
    Shared, Snapshot,
    following::{Presence, presence},
    mailbox::Marks,
};
use crate::{
    formats::{Format, recognise},
    model::{Authorship, DocPath, Source, SourceName, Stamp},
    sources::{Reading, Scan, Scanner, Sighting, git, is_rules_file},
};

/// More changes than this in a followed folder are an import, which queries don't wait for.
const FEW: usize = 64;
const LONGEST_URGENT: Duration = Duration::from_millis(1500);
const BATCH_FILES: usize = 2048;
const BATCH_BYTES: u64 = 2 << 20;

pub(super) enum Job {
    Read(Sighting),
    /// The next step of a file that is being read.
    ReadOn(Box<Reading>),
    Delete,
}

impl Job {
    fn bytes(&self) -> u64 {
        match self {
            // Each of these is a process, so a batch starts only a few.
            Self::Read(file) if matches!(recognise(&file.path, file.bytes), Ok(Format::Risky(_))) => {
                file.bytes.max(BATCH_BYTES / 3)
            }
            Self::Read(file) => file.bytes,
            Self::ReadOn(_) => BATCH_BYTES / 2,
            Self::Delete => 0,
        }
    }
}

#[derive(Default)]
pub(super) struct Survey {
    /// What the barrier waits for.
    urgent: BTreeMap<DocPath, Job>,
    backlog: BTreeMap<DocPath, Job>,
    presence: HashMap<SourceName, Presence>,
    /// The histories that were tried again after they could not be read, so that git is not run each second.
    retried: RefCell<HashSet<Option<Stamp>>>,
}

impl Survey {
    pub fn len(&self) -> usize {
        self.urgent.len() + self.backlog.len()
    }

    pub fn has_urgent(&self) -> bool {
        !self.urgent.is_empty()
    }

    /// A batch is small enough that a write which comes meanwhile does not wait long.
    pub fn next_batch(&mut self) -> Vec<(DocPath, Job)> {
        let queue = if self.has_urgent() { &mut self.urgent } else { &mut self.backlog };
        let (mut batch, mut bytes) = (Vec::new(), 0);
        while batch.len() < BATCH_FILES && bytes < BATCH_BYTES {
            let Some((path, job)) = queue.pop_first() else { break };
            bytes += job.bytes();
            batch.push((path, job));
        }
        batch
    }

    /// A file that takes long stops holding up queries and other writes.
    pub fn carry_on(&mut self, reading: Reading, was_urgent: bool) {
        let queue =
            if was_urgent && reading.started.elapsed() < LONGEST_URGENT { &mut self.urgent } else { &mut self.backlog };
        queue.insert(reading.path.clone(), Job::ReadOn(Box::new(reading)));
    }

    /// How many files of a source are waiting, other than those that the barrier waits for.
    pub fn backlog_of(&self, source: &SourceName) -> usize {
        self.backlog.range(source.root().descendants()).count()
    }

    /// The roots that came, went or were replaced, and the repositories that have a new commit. No watch tells of those.
    pub fn changed_roots<'a>(&'a self, state: &'a Snapshot) -> impl Iterator<Item = PathBuf> + 'a {
        let changed = |source: &Source| {
            if self.presence.get(&source.name) != Some(&presence(source, &state.catalog)) {
                return Some(source.root.clone());
            }
            let known = state.catalog.file(&source.name.root().join(".git")).map(|record| record.stamp);
            let is_new = self.len() == 0
                && source.repository.is_some()
                && source.only.is_none()
                && git::history_stamp(&source.root).is_some_and(|stamp| {
                    known != Some(stamp) && (known != Some(None) || self.retried.borrow_mut().insert(stamp))
                });
            is_new.then(|| source.root.join(".git"))
        };
        state.catalog.sources.values().filter(|source| source.url.is_none()).filter_map(changed)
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
                jobs.extend(compare(&source, path, scan, shared, state));
            }
            // A log that has grown is read from its last part, however long it is.
            let cost = |(path, job): &(DocPath, Job)| {
                if state.catalog.file(path).is_some_and(|known| known.place.is_some()) { 0 } else { job.bytes() }
            };
            let is_small = jobs.len() <= FEW && jobs.iter().map(cost).sum::<u64>() <= BATCH_BYTES;
            if source.name.is_built_in() || is_small { self.urgent.extend(jobs) } else { self.backlog.extend(jobs) }
        }
    }
}

/// What must be looked at in `source` because of changes at `paths`.
fn marked_in(source: &Source, paths: &BTreeSet<PathBuf>) -> BTreeSet<DocPath> {
    let inside = paths.range(source.root.clone()..).map_while(|path| path.strip_prefix(&source.root).ok());
    let to_scan = |relative: &Path| {
        // A name that isn't UTF-8 is found by listing its folder, and an ignore file bears on all of its folder.
        let names = relative
            .iter()
            .map_while(|name| name.to_str())
            .take_while(|name| !is_rules_file(name) && !name.contains(DocPath::MEMBERS));
        names.fold(source.name.root(), |path, name| path.join(name))
    };
    inside.map(to_scan).collect()
}

fn compare(source: &Source, path: &DocPath, scan: Scan, shared: &Shared, state: &mut Snapshot) -> Vec<(DocPath, Job)> {
    let catalog = &state.catalog;
    let seen: HashSet<&DocPath> = scan.files.iter().map(|sighting| &sighting.path).collect();
    let known = catalog.file(path).map(|_| path).into_iter().chain(catalog.within(path).map(|(known, _)| known));
    // Agents delete their logs after a time. One that is still there and was not seen is being ignored on purpose.
    let is_archived = |known: &DocPath| {
        catalog.is_followed_log(known)
            && catalog.documents_of(known).next().is_some()
            && !source.on_disk(known).exists()
    };
    let is_kept = |known: &DocPath| {
        known.is_member() || is_archived(known) || scan.unreadable.iter().any(|(folder, _)| known.is_within(folder))
    };
    let gone = known.filter(|known| !seen.contains(known) && !is_kept(known));
    let mut jobs: Vec<_> = gone.map(|path| (path.clone(), Job::Delete)).collect();
    // A commit can change who has written a file without touching the file.
    let has_other_authors = |path: &DocPath| {
        let recorded = catalog
            .version(path)
            .map(|version| version.authorship)
            .filter(|own| *own != Authorship::Agent && !path.is_history());
        recorded.is_some_and(|recorded| {
            shared.repositories.last_authorship(&source.on_disk(path)).is_some_and(|now| now != recorded)
        })
    };
    let is_unchanged = |file: &Sighting| {
        file.stamp.is_some()
            && catalog.file(&file.path).is_some_and(|known| known.stamp == file.stamp)
            && !has_other_authors(&file.path)
    };
    jobs.extend(
        scan.files.into_iter().filter(|file| !is_unchanged(file)).map(|file| (file.path.clone(), Job::Read(file))),
    );
    state
        .offline
        .extend(scan.unreadable.into_iter().map(|(folder, error)| (folder, format!("it can't be listed: {error}"))));
    jobs
}
