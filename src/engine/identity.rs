//! Who the user is, and so whose word each source is.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::{Engine, Shared};
use crate::{
    compile::voice::{self, Placement},
    model::{Advice, Authorship, Decision, DocPath, Identity, SourceName, Voice, speakers},
    privacy,
    sources::git,
    store::{Catalog, Change, FileNote},
};

const LONGEST_NAME: usize = 120;

#[derive(Serialize, Deserialize)]
pub struct Me {
    pub identity: Identity,
    /// The user has not said who they are, so it is who git says.
    pub is_from_git: bool,
}

/// How the documents of a source are read, by their places and kinds.
#[derive(Default, Serialize, Deserialize)]
pub struct Treatment {
    /// How many files have each voice, beside the conversations.
    pub files: BTreeMap<Voice, usize>,
    /// How many hold conversations, whose turns each have their own.
    pub conversations: usize,
}

impl Shared {
    pub(super) fn identity(&self, catalog: &Catalog) -> Identity {
        match catalog.identity() {
            Some(stated) => stated.clone(),
            None => self.git_identity.lock().get_or_insert_with(git::global_identity).clone(),
        }
    }
}

impl Engine {
    pub fn me(&self) -> Me {
        let catalog = &self.snapshot().catalog;
        Me { identity: self.shared.identity(catalog), is_from_git: catalog.identity().is_none() }
    }

    /// With no names, git's identity holds again.
    pub fn set_me(&self, names: &[String]) -> Result<Me> {
        let _one_at_a_time = self.managing.lock();
        let names: Vec<String> = names.iter().map(|name| name.trim().to_owned()).collect();
        for name in &names {
            let is_name = (1..=LONGEST_NAME).contains(&name.len())
                && !name.contains(char::is_control)
                && privacy::mask(name).text == *name;
            ensure!(
                is_name,
                Advice::new(
                    "that can't be a name or an address",
                    format!("give one line of up to {LONGEST_NAME} bytes")
                )
            );
            ensure!(
                !speakers::is_assistant(name),
                Advice::new(format!("{name} names an assistant"), "give your full name")
            );
            self.check_not_purged(name)?;
        }
        self.record(vec![Change::Decide(vec![Decision::Me { identity: Identity { names } }])])?;
        self.ask_git_again(|_| true)?;
        self.settled();
        Ok(self.me())
    }

    /// Has the files of repositories read again, since who counts as the user there may have changed.
    pub(super) fn ask_git_again(&self, is_wanted: impl Fn(&DocPath) -> bool) -> Result<()> {
        let (shared, snapshot) = (&self.shared, self.snapshot());
        let before = shared.git_identity.lock().take();
        if before
            .is_some_and(|before| snapshot.catalog.identity().is_none() && before != shared.identity(&snapshot.catalog))
        {
            shared.pace.rebuild();
        }
        let is_tracked = |path: &DocPath, authorship| {
            let Some(source) = snapshot.source(path.source()) else { return false };
            authorship == Authorship::Others
                || source.repository.is_some()
                || shared.repositories.last_authorship(&source.on_disk(path)).is_some()
        };
        let documents = snapshot.catalog.documents().filter(|(path, _)| !path.is_member() && is_wanted(path));
        let tracked = documents.filter(|(path, version)| is_tracked(path, version.authorship));
        let changes: Vec<Change> = tracked.map(|(path, _)| Change::Note(path.clone(), FileNote::default())).collect();
        shared.repositories.clear();
        if !changes.is_empty() {
            self.record(changes)?;
            shared.mailbox.mark_everything();
        }
        Ok(())
    }

    pub fn treatment(&self, name: &SourceName) -> Treatment {
        let catalog = &self.snapshot().catalog;
        let mut treatment = Treatment::default();
        let mut last_file = DocPath::least();
        for (path, version) in catalog.within(&name.root()).filter_map(|(path, record)| Some((path, record.version()?)))
        {
            if path.is_history() || std::mem::replace(&mut last_file, path.file()) == path.file() {
                continue;
            }
            match voice::of_file(path, version.kind, Placement::new(catalog.sources.get(name), version)) {
                Voice::User if version.kind.has_turns() => treatment.conversations += 1,
                voice => *treatment.files.entry(voice).or_default() += 1,
            }
        }
        treatment
    }
}
