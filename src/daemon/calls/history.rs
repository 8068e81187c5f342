//! The calls about history, forgetting and other devices.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::Call;
use crate::{
    daemon::Daemon,
    engine::{Synced, Target},
    formats::moments,
    model::{Advice, Decision, DocPath, Event, EventId, Hash, Selection, Sharing, SourceName},
};

/// A path as the user gave it: on the disk if a source holds that, and else in the tree.
#[derive(Serialize, Deserialize)]
pub struct Place {
    pub on_disk: Option<PathBuf>,
    pub in_tree: PathBuf,
}

impl Place {
    pub(super) fn document(&self, daemon: &Daemon) -> Option<DocPath> {
        let in_tree = || daemon.tree.identify(&super::below_root(&self.in_tree).ok()?);
        self.on_disk.as_ref().and_then(|path| daemon.engine().locate(path)).or_else(in_tree)
    }

    /// As [`Self::recorded`], but a single name is an entity's, even if a source has it too.
    fn to_forget(&self, daemon: &Daemon) -> Option<DocPath> {
        let is_below_source =
            self.in_tree.iter().count() > 1 && !self.in_tree.starts_with("wiki") && !self.in_tree.starts_with("facts");
        if is_below_source { self.recorded(daemon) } else { self.document(daemon) }
    }

    /// `Vault/a.md` will do too, since that is how the log names it.
    fn recorded(&self, daemon: &Daemon) -> Option<DocPath> {
        self.document(daemon)
            .or_else(|| daemon.tree.identify(&Path::new("sources").join(super::below_root(&self.in_tree).ok()?)))
    }
}

/// Which events are meant, as the user put it.
#[derive(Default, Serialize, Deserialize)]
pub struct Events {
    pub ids: Vec<EventId>,
    pub place: Option<Place>,
    pub author: Option<String>,
    pub since: Option<String>,
    pub until: Option<String>,
}

impl Events {
    fn selection(self, daemon: &Daemon) -> Result<Selection> {
        let [since, until] = [self.since, self.until]
            .map(|text| text.map(|text| moments::parse(&text, daemon.engine().clock())).transpose());
        let outside = |place: &Place| {
            Advice::new(
                format!("no source holds {}", place.in_tree.display()),
                "give a path such as inbox/a.md or sources/Vault",
            )
        };
        let path = self.place.map(|place| place.recorded(daemon).ok_or_else(|| outside(&place))).transpose()?;
        Ok(Selection {
            ids: self.ids,
            path,
            author: self.author,
            since: since?.map(|(first, _)| first),
            until: until?.map(|(_, last)| last),
        })
    }
}

#[derive(Serialize, Deserialize)]
pub struct Log {
    pub events: Events,
    pub limit: usize,
}

impl Call for Log {
    const NAME: &str = "log";
    type Reply = Vec<Event>;

    fn run(self, daemon: &Arc<Daemon>) -> Result<Vec<Event>> {
        daemon.refresh();
        daemon.engine().log(&self.events.selection(daemon)?, self.limit)
    }
}

#[derive(Serialize, Deserialize)]
pub struct Revert {
    pub events: Events,
    pub whole_import: bool,
    pub dry_run: bool,
}

impl Call for Revert {
    const NAME: &str = "revert";
    type Reply = Vec<String>;

    fn run(self, daemon: &Arc<Daemon>) -> Result<Vec<String>> {
        daemon.knowing().revert(&self.events.selection(daemon)?, self.whole_import, self.dry_run)
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Forget {
    List,
    Undo(Place),
    /// With neither a `place` nor `words`, it is what today's rules would mask.
    Do {
        place: Option<Place>,
        words: Option<String>,
        purge: bool,
        dry_run: bool,
    },
}

impl Call for Forget {
    const NAME: &str = "forget";
    type Reply = Vec<String>;

    fn run(self, daemon: &Arc<Daemon>) -> Result<Vec<String>> {
        let engine = daemon.knowing();
        match self {
            Self::List => Ok(engine
                .snapshot()
                .catalog
                .decisions
                .iter()
                .filter(|decision| matches!(decision, Decision::Forget { .. }))
                .map(Decision::to_string)
                .collect()),
            Self::Undo(place) => {
                Ok(vec![engine.remember_again(&place.in_tree.to_string_lossy(), place.to_forget(daemon).as_ref())?])
            }
            Self::Do { place, words, purge, dry_run } => {
                let named =
                    place.map(|place| Target::Named(place.in_tree.to_string_lossy().into(), place.to_forget(daemon)));
                engine.forget(&named.or(words.map(Target::Words)).unwrap_or(Target::Secrets), purge, dry_run)
            }
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct Share {
    pub source: SourceName,
    pub sharing: Option<Sharing>,
}

impl Call for Share {
    const NAME: &str = "share";
    type Reply = String;

    fn run(self, daemon: &Arc<Daemon>) -> Result<String> {
        daemon.engine().share(self.source, self.sharing)
    }
}

/// `remote` is the hash of its address.
#[derive(Serialize, Deserialize)]
pub struct Sync {
    pub remote: Hash,
    pub dry_run: bool,
}

impl Call for Sync {
    const NAME: &str = "sync";
    type Reply = Synced;

    fn run(self, daemon: &Arc<Daemon>) -> Result<Synced> {
        daemon.knowing().sync(self.remote, self.dry_run)
    }
}
