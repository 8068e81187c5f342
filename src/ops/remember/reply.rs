//! Tells what was compiled from a remembered note. These field names are those of `POST /v1/remember`.

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::statement::Statement;
use crate::{
    extract::{Digest, MarkKind},
    knowledge::Knowledge,
    model::{DocPath, FactId, FactStatus, ShortId},
    pages::places,
};

/// A long note may state thousands, which would fill an agent's context.
const MOST_LISTED: usize = 50;

#[derive(Serialize, Deserialize)]
pub(crate) struct Remembered {
    pub path: DocPath,
    pub project: Option<String>,
    /// The note is saved, but the compiler has yet to reach it. `compiled` and `replaced` are then empty.
    pub pending: bool,
    pub compiled: Vec<Compiled>,
    /// How many facts and items `compiled` leaves out.
    pub more: usize,
    /// What the note was to replace, as it is now.
    pub replaced: Option<Compiled>,
}

/// A fact or an item.
#[derive(Serialize, Deserialize)]
pub(crate) struct Compiled {
    pub id: FactId,
    pub kind: String,
    pub text: String,
    /// It is `current`, `disputed`, `superseded` or `closed`.
    pub status: String,
    /// With none, only a search finds it.
    pub pages: Vec<String>,
}

impl Remembered {
    pub(super) fn of(
        knowledge: &Knowledge,
        path: DocPath,
        project: Option<String>,
        replaces: Option<&ShortId>,
    ) -> Self {
        let Some(digest) = knowledge.digest(&path) else {
            return Self { path, project, pending: true, compiled: Vec::new(), more: 0, replaced: None };
        };
        let statements = statements_in(knowledge, &path, digest);
        let replaced = replaces.and_then(|id| Statement::find(knowledge, id.as_str()).ok());
        Self {
            path,
            project: digest.project.clone(),
            pending: false,
            compiled: statements.iter().take(MOST_LISTED).map(|new| Compiled::of(knowledge, *new)).collect(),
            more: statements.len().saturating_sub(MOST_LISTED),
            replaced: replaced.map(|old| Compiled::of(knowledge, old)),
        }
    }
}

/// The items of a note, and then its facts.
fn statements_in<'k>(knowledge: &'k Knowledge, path: &DocPath, digest: &Digest) -> Vec<Statement<'k>> {
    let mut statements = Vec::new();
    // Gathering the items takes time, which a note without any need not spend.
    if !digest.marks.is_empty() {
        let ids: FxHashSet<FactId> = digest.marks.iter().map(|mark| mark.id).collect();
        statements.extend(knowledge.items().iter().filter(|item| ids.contains(&item.mark.id)).map(Statement::Item));
    }
    let subjects = digest.names.iter().filter(|usage| !usage.claims.is_empty());
    let mut seen = FxHashSet::default();
    for entity in subjects.filter_map(|usage| knowledge.entity_in(path, usage.key)) {
        if seen.insert(entity.key) {
            let facts = entity.facts.iter().filter(|fact| fact.evidence.iter().any(|cited| cited.origin.path == *path));
            statements.extend(facts.map(|fact| Statement::Fact(entity, fact)));
        }
    }
    statements
}

impl Compiled {
    fn of(knowledge: &Knowledge, statement: Statement) -> Self {
        let (kind, text, status, pages) = match statement {
            Statement::Fact(entity, fact) => {
                let text = format!("{} {} {}", entity.name, fact.phrase(), fact.claim().object);
                ("fact", text, fact.status.as_str(), places::of_fact(entity, fact))
            }
            Statement::Item(item) => {
                let kind = match item.mark.kind {
                    MarkKind::Preference => "rule",
                    other => other.as_str(),
                };
                let status = match item.replaced {
                    Some(_) => FactStatus::Superseded.as_str(),
                    None if item.mark.is_closed => "closed",
                    None => FactStatus::Current.as_str(),
                };
                (kind, item.mark.quote.text.to_string(), status, places::of_item(knowledge, item))
            }
        };
        Self { id: statement.id(), kind: kind.into(), text, status: status.into(), pages }
    }

    pub(crate) fn is_current(&self) -> bool {
        self.status == FactStatus::Current.as_str()
    }

    pub(crate) fn is_superseded(&self) -> bool {
        self.status == FactStatus::Superseded.as_str()
    }
}
