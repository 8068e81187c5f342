//! Brings the user's rules for all projects into a scope, as one document that has their sentences and nothing else.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::membership::path_of_rules;
use crate::{
    extract::{self, MarkKind},
    formats,
    knowledge::{Item, Knowledge},
    model::{
        Authorship, ClauseKind, Content, ContentKind, DocPath, EventId, FactId, FileRecord, FileState, Hash, Version,
    },
    search::AnalysedDocument,
    store::{Catalog, LedgerReader},
};

/// A rule as the user is shown it. The scope is given only its words.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct SharedRule {
    pub words: String,
    pub id: FactId,
    /// The path of its document in the mount.
    pub source: String,
}

pub(super) struct SharedRules {
    pub listed: Vec<SharedRule>,
    pub text: Arc<str>,
    pub version: Version,
    analysed: AnalysedDocument,
}

impl SharedRules {
    /// The rules of the whole store that `narrowed` does not have by itself. `known` is given back if it is still right.
    pub(super) fn gather(
        whole: &Knowledge,
        narrowed: &Catalog,
        ledger: &LedgerReader,
        known: Option<Self>,
    ) -> Option<Self> {
        let is_general_rule =
            |item: &&Item| item.project.is_none() && item.is_own() && item.stands() && is_rule(whole, item);
        let is_outside = |item: &&Item| narrowed.version(&item.origin.path).is_none();
        let rules: Vec<&Item> = whole.items().iter().filter(is_general_rule).filter(is_outside).collect();
        let modified = rules.iter().map(|rule| rule.last).max()?;
        let mut text = "# The user's rules for all projects\n".to_owned();
        let as_listed = |rule: &Item| SharedRule {
            words: extract::without_label(&rule.mark.quote.text).replace('\n', " "),
            id: rule.mark.id,
            source: rule.origin.mount_path.clone(),
        };
        let listed: Vec<SharedRule> = rules.into_iter().map(as_listed).collect();
        text.extend(listed.iter().map(|rule| format!("\nRule: {}\n", rule.words)));
        let hash = Hash::of(&text);
        if let Some(known) = known.filter(|known| known.version.is_of(hash, modified)) {
            return Some(Self { listed, ..known });
        }

        // No event of the ledger is negative. Saved knowledge knows the document by this number, so it follows from the text.
        let event = EventId(-1 - i64::from(Hash::of(format!("{modified}{text}")).as_u32()));
        let kind = ContentKind::Markdown;
        let changed = EventId::default().next();
        let version = Version { event, changed, kind, hash, modified, authorship: Authorship::Own };
        let content = Content { kind, text };
        let analysed = AnalysedDocument::new(formats::parse(&path_of_rules(), &content, modified));
        Some(Self { listed, text: ledger.lend(&content.text), version, analysed })
    }

    pub(super) fn record(&self) -> FileRecord {
        FileRecord::new(None, FileState::Compiled { version: self.version, warning: None })
    }

    pub(super) fn for_index(&self) -> (DocPath, EventId, AnalysedDocument) {
        (path_of_rules(), self.version.event, self.analysed.clone())
    }
}

/// A rule such as `never push to main` is listed among the lessons, beside those that tell what happened.
fn is_rule(knowledge: &Knowledge, item: &Item) -> bool {
    match item.mark.kind {
        MarkKind::Preference => true,
        MarkKind::Lesson => knowledge.matter_of(item).is_some_and(|matter| matter.kind == ClauseKind::Rule),
        _ => false,
    }
}
