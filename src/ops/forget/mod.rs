//! Hides a fact, an entity, a document or some words. A purge also removes their bytes from the store.

mod remaining_copies;
mod traces;

use std::collections::BTreeSet;

use anyhow::{Result, bail, ensure};
use serde::{Deserialize, Serialize};

use self::traces::{Traced, Tracer};
use super::{
    UserPath,
    common::{earlier_forget::EarlierForget, recording},
    operation::{Operation, WaitsFor},
};
use crate::{
    engine::{Engine, Purge, Snapshot, forgetting::traces_to_sync, is_plain_text},
    error::Error,
    formats,
    model::{Content, DocPath, EventId, ForgetId, Traces, UserDecision, Version},
    privacy::Sieve,
    store::{Catalog, Change, Cleanup, ForgetFilter, History, LedgerReader, Survey, Trash},
};

pub(crate) use self::{remaining_copies::RemainingCopy, traces::Subject};

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Forget {
    pub target: ForgetTarget,
    pub purge: bool,
    pub dry_run: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum ForgetTarget {
    /// The id of a fact or an item, an entity or its page, a path, or something that is forgotten already.
    Named(UserPath),
    Words(String),
    /// Whatever today's rules would mask.
    Secrets,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct ForgetReport {
    pub subject: Subject,
    /// The files that have any of it, now or in their history.
    pub files: BTreeSet<DocPath>,
    /// The id by which it is undone. It is `None` for a dry run, and where nothing has to be kept out afterwards.
    pub id: Option<ForgetId>,
    /// The documents that say much the same as a forgotten one, and are left as they are.
    pub lookalikes: BTreeSet<DocPath>,
    /// After a purge, the copies that skc can't remove.
    pub remaining_copies: BTreeSet<RemainingCopy>,
}

impl Operation for Forget {
    type Reply = ForgetReport;

    const WAITS_FOR: WaitsFor = WaitsFor::Knowledge;

    fn perform(
        self,
        Engine { store, snapshots, digests, ingest, compiler, sentence_pass, .. }: &Engine,
    ) -> Result<ForgetReport> {
        let _exclusive = ingest.exclusive();
        let knowledge = &sentence_pass.complete_knowledge().knowledge;
        let snapshot = snapshots.latest();
        let history = store.ledger.history()?;
        let document = self.document(&snapshot);
        let earlier = self.earlier_forget(&snapshot.catalog, document.as_ref());

        let traced = match &earlier {
            Some(earlier) => Traced::from_earlier(earlier),
            None => self.trace(
                &Tracer { store, digests, knowledge, snapshot: &snapshot, versions: &history.versions },
                document.as_ref(),
            )?,
        };
        let id = earlier
            .as_ref()
            .map_or_else(|| ForgetId::of(&traced.traces, EventId::default().next()), |earlier| earlier.id);
        let filter = ForgetFilter::of(id, &traced.traces);
        let (affected, mut survey) = self.survey(&store.ledger, &snapshot.catalog, &history, id, &traced)?;
        let mut report = ForgetReport {
            subject: traced.subject,
            files: affected.iter().map(|(path, _)| path.file()).collect(),
            id: None,
            lookalikes: traced.lookalikes,
            remaining_copies: BTreeSet::new(),
        };
        if self.dry_run {
            return Ok(report);
        }
        ensure!(
            self.purge || earlier.is_none(),
            Error::invalid(format!("that is forgotten already, as {id}"), "add `--undo` or `--purge`")
        );

        let mut shared = match &earlier {
            Some(earlier) => earlier.shared.clone(),
            None => {
                let shared =
                    traces_to_sync::choose(&store.ledger, digests, &snapshot.catalog, &traced.traces, &affected)?;
                Traces { facts: traced.shared_facts, ..shared }
            }
        };
        // What another device has forgotten stays that device's decision.
        let is_other_devices = earlier.as_ref().is_some_and(|earlier| earlier.traces.is_empty());
        shared.is_purge |= self.purge && !shared.is_empty() && !is_other_devices;

        // What is sent to other devices is in other words, which were not looked for.
        if !shared.is_empty() {
            let paths = history.versions.iter().map(|(path, _)| path);
            survey.paths.extend(paths.filter(|path| snapshot.catalog.visibility.is_shared(path)).cloned());
        }

        let mut changes = vec![Change::Surveyed(survey)];
        changes.extend(earlier.iter().map(|earlier| Change::Retract(earlier.event)));
        if !traced.traces.is_empty() {
            let label = if self.purge { None } else { Some(traced.label) };
            let decision = UserDecision::Forget { id, label, traces: traced.traces, shared, purged: self.purge };
            changes.push(Change::Decide(vec![decision]));
            report.id = Some(id);
        }

        if !self.purge {
            recording::record(ingest, compiler, changes)?;
            store.questions.remove(|question| filter.is_in(question));
            return Ok(report);
        }
        let trashed = self.files_to_leave_trash(&affected, &filter).chain(document).collect();
        let cleanup = Cleanup { remask: self.remasks(), ..Cleanup::default() };
        ingest.purge(Purge { changes, cleanup, trashed })?;
        compiler.complete_knowledge();
        ingest.barrier();
        report.remaining_copies = remaining_copies::find(&report.files, &snapshots.latest(), &store.layout);
        Ok(report)
    }
}

impl Forget {
    fn remasks(&self) -> bool {
        matches!(self.target, ForgetTarget::Secrets)
    }

    fn document(&self, snapshot: &Snapshot) -> Option<DocPath> {
        let ForgetTarget::Named(path) = &self.target else { return None };
        path.document_to_forget(snapshot)
    }

    fn earlier_forget<'c>(&self, catalog: &'c Catalog, document: Option<&DocPath>) -> Option<EarlierForget<'c>> {
        let ForgetTarget::Named(path) = &self.target else { return None };
        // Other work may have taken the name of a forgotten document.
        if document.is_some_and(|document| catalog.version(document).is_some()) {
            return None;
        }
        EarlierForget::find(catalog, &path.in_tree.to_string_lossy(), document)
    }

    fn trace(&self, tracer: &Tracer, document: Option<&DocPath>) -> Result<Traced> {
        let name = match &self.target {
            ForgetTarget::Secrets => return Ok(Traced::new(Subject::Secrets, "")),
            ForgetTarget::Words(words) => return tracer.words(words),
            ForgetTarget::Named(path) => path.in_tree.to_string_lossy(),
        };
        if let Some(document) = document
            && let Some(traced) = tracer.document(document)?
        {
            return Ok(traced);
        }
        if let Some(traced) = tracer.named(&name, document.is_none())? {
            return Ok(traced);
        }
        // A file that was never compiled, such as one of keys, can still be in the trash.
        if let Some(document) = document
            && self.purge
            && is_in_trash(&tracer.store.trash, document)
        {
            return Ok(Traced::new(Subject::Document(document.clone()), ""));
        }
        bail!(Error::invalid(
            format!("no fact, entity or document is known as {name}"),
            "give an id from facts/, a name from wiki/, a path such as inbox/a.md, or `--text WORDS`"
        ))
    }

    /// The recorded versions that have any of what is to be forgotten, and the documents that the writer must look at.
    ///
    /// Those are more, because the words that an earlier forget leaves of a text may make up the new phrase.
    fn survey(
        &self,
        ledger: &LedgerReader,
        catalog: &Catalog,
        history: &History,
        id: ForgetId,
        Traced { traces, wordings, .. }: &Traced,
    ) -> Result<(Vec<(DocPath, Version)>, Survey)> {
        let changes = |filter: &ForgetFilter, path: &DocPath, content: &Content| {
            filter.redacted(path, content).is_some() || (self.remasks() && formats::masked(content) != *content)
        };
        let mut all = ForgetFilter::of_all(catalog.decisions.iter());
        all.add(id, traces);
        let sieve = wordings.as_ref().map(Sieve::new).transpose()?;
        let passes = |text: &str| sieve.as_ref().is_none_or(|sieve| sieve.passes(text));
        let is_covered = |path: &DocPath, version: &Version| {
            all.covers_by_hash(path, version.hash) || (passes(path.as_str()) && all.is_in_name(path))
        };
        let is_changed = |path: &DocPath, content: &Content| passes(&content.text) && changes(&all, path, content);
        let found = ledger.versions_where(&history.versions, is_covered, is_changed)?;

        let new = ForgetFilter::of(id, traces);
        let mut affected = Vec::new();
        for (path, version) in &found {
            if new.covers(path, version.hash) || changes(&new, path, &ledger.unfiltered_content(version)?) {
                affected.push((path.clone(), *version));
            }
        }
        Ok((affected, history.survey(found)))
    }

    /// The trash loses every version of a purged document, and of a file that words can't be taken out of.
    fn files_to_leave_trash(
        &self,
        affected: &[(DocPath, Version)],
        filter: &ForgetFilter,
    ) -> impl Iterator<Item = DocPath> {
        let must_leave = |(path, version): &&(DocPath, Version)| {
            filter.covers(path, version.hash) || (!self.remasks() && !is_plain_text(&path.file()))
        };
        affected.iter().filter(must_leave).map(|(path, _)| path.file())
    }
}

fn is_in_trash(trash: &Trash, document: &DocPath) -> bool {
    trash.entries().is_ok_and(|entries| entries.iter().any(|entry| entry.path.starts_with(document.as_str())))
}
