//! Hides, retypes or splits the page of an entity, and lists what has been set.

use anyhow::{Result, bail, ensure};
use serde::{Deserialize, Serialize};

use super::{
    common::{checks, paths::UserPath, recording},
    operation::{Operation, WaitsFor},
};
use crate::{
    engine::{Engine, Snapshot},
    error::Error,
    knowledge::{Entity, Knowledge},
    model::{DocPath, NameKey, PageSettings, PageSplit, UserDecision, UserText},
};

const SEE_LIST: &str = "`skc page list` shows what has been set";

#[derive(Serialize, Deserialize)]
pub(crate) struct SetPage {
    pub name: String,
    pub change: PageChange,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum PageChange {
    Hide,
    Show,
    Retype { kind: String },
    InferType,
    Split { new_name: String, paths: Vec<UserPath> },
    Unsplit { new_name: String },
}

impl Operation for SetPage {
    type Reply = UserDecision;

    const WAITS_FOR: WaitsFor = WaitsFor::Knowledge;

    fn perform(self, Engine { snapshots, pages, ingest, compiler, .. }: &Engine) -> Result<UserDecision> {
        let snapshot = snapshots.latest();
        let settings = PageSettings::new(&snapshot.catalog.decisions);
        let page = Page { name: self.name.trim(), knowledge: &pages.knowledge().knowledge, snapshot: &snapshot };
        let decision = match self.change {
            PageChange::Hide => UserDecision::Hide { name: page.entity()?.name.as_str().into(), hidden: true },
            PageChange::Show => {
                let name = page.name_that(|key| settings.is_hidden(key), "is not hidden")?;
                UserDecision::Hide { name, hidden: false }
            }
            PageChange::Retype { kind } => page.retype(kind.trim())?,
            PageChange::InferType => {
                let name = page.name_that(|key| settings.kind(key).is_some(), "has not been given a type")?;
                UserDecision::Retype { name, kind: None }
            }
            PageChange::Split { new_name, paths } => page.split(new_name.trim(), &paths)?,
            PageChange::Unsplit { new_name } => {
                let Some(split) = settings.splits.into_iter().find(|split| split.is_of(page.name, &new_name)) else {
                    bail!(Error::invalid(format!("{new_name} is not split from {}", page.name), SEE_LIST));
                };
                UserDecision::Unsplit { name: split.name, new_name: split.new_name }
            }
        };
        recording::decide(ingest, compiler, vec![decision.clone()])?;
        Ok(decision)
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct ListPageSettings {}

impl Operation for ListPageSettings {
    type Reply = Vec<UserDecision>;

    const WAITS_FOR: WaitsFor = WaitsFor::Files;

    fn perform(self, Engine { snapshots, .. }: &Engine) -> Result<Vec<UserDecision>> {
        Ok(PageSettings::new(&snapshots.latest().catalog.decisions).into_decisions())
    }
}

/// The page that the user has named, which may not exist.
struct Page<'a> {
    name: &'a str,
    knowledge: &'a Knowledge,
    snapshot: &'a Snapshot,
}

impl Page<'_> {
    fn entity(&self) -> Result<&Entity> {
        Ok(self.knowledge.entity(NameKey::of(self.name)).ok_or_else(|| self.unknown())?)
    }

    fn unknown(&self) -> Error {
        Error::invalid(format!("there is no page for {}", self.name), "`skc ls wiki` lists the entities")
    }

    /// The name under which a setting is recorded. A setting outlasts its entity, so the name as given will do too.
    fn name_that(&self, is_set: impl Fn(NameKey) -> bool, problem: &str) -> Result<UserText> {
        let own_name = self.entity().ok().map(|entity| entity.name.as_str());
        let found = own_name.into_iter().chain([self.name]).find(|name| is_set(NameKey::of(name)));
        Ok(found.ok_or_else(|| Error::invalid(format!("{} {problem}", self.name), SEE_LIST))?.into())
    }

    fn retype(&self, kind: &str) -> Result<UserDecision> {
        checks::is_name(kind, "a type")?;
        checks::is_not_purged(kind, &self.snapshot.catalog)?;
        Ok(UserDecision::Retype { name: self.entity()?.name.as_str().into(), kind: Some(kind.to_lowercase().into()) })
    }

    fn split(&self, new_name: &str, paths: &[UserPath]) -> Result<UserDecision> {
        checks::is_name(new_name, "a name")?;
        checks::is_not_purged(new_name, &self.snapshot.catalog)?;
        let key = NameKey::of(self.name);
        let entity = self.knowledge.entity(key);
        // An alias is split under its own name, so that the entity's other names stay where they are.
        let own_name = entity.filter(|entity| entity.key == key).map(|entity| entity.name.as_str());
        let name = own_name.or_else(|| self.knowledge.spelling(key)).ok_or_else(|| self.unknown())?;

        let new_key = NameKey::of(new_name);
        let are_one = entity.zip(self.knowledge.entity(new_key)).is_some_and(|(old, new)| old.key == new.key);
        ensure!(
            key != new_key && !are_one,
            Error::invalid(
                format!("{name} and {new_name} are one page"),
                "give the new page another name; `skc alias --remove` parts an alias"
            )
        );

        let mut paths: Vec<DocPath> = paths.iter().map(|path| self.place(path)).collect::<Result<_>>()?;
        paths.sort();
        paths.dedup();
        let mut uses = self.knowledge.uses_before_splits(key).chain(self.knowledge.uses(key));
        ensure!(
            uses.any(|(origin, _)| paths.iter().any(|place| origin.path.is_at_or_under(place))),
            Error::invalid(format!("no document there names {name}"), "`skc why` lists the documents behind a page")
        );
        Ok(PageSplit { name: name.into(), new_name: new_name.into(), paths }.into())
    }

    /// The file or folder that `path` stands for. It fails unless a document is there.
    fn place(&self, path: &UserPath) -> Result<DocPath> {
        let has_document =
            |place: &DocPath| self.snapshot.catalog.documents().any(|(document, _)| document.is_at_or_under(place));
        let Some(place) = path.logged_document(self.snapshot).filter(has_document) else {
            bail!(Error::invalid(
                format!("there is no document at or under {}", path.in_tree.display()),
                "give a file or folder such as inbox/trips or sources/notes/a.md"
            ));
        };
        Ok(place)
    }
}
