//! `skc forget`, with and without `--purge`.

use std::collections::BTreeSet;

use anyhow::{Result, bail, ensure};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{
    Edition, Engine,
    mailbox::Command,
    purging::{self, Purge},
    tracing::{Traced, Tracer},
    travelling,
};
use crate::{
    formats,
    model::{Advice, Decision, DocPath, EventId, ForgetId, NameKey, Traces, Version},
    pages::count,
    store::{Catalog, Change, Cleaning, Forgotten, copies},
};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Target {
    /// A fact's id, an entity or its page, a path, or the id of something that is forgotten already.
    Named(String, Option<DocPath>),
    Words(String),
    /// Whatever today's rules would mask.
    Secrets,
}

/// A forget that was made before.
struct Earlier {
    event: EventId,
    id: ForgetId,
    label: Option<String>,
    traces: Traces,
    shared: Traces,
}

impl Engine {
    /// Gives what was done, or would be, a line each.
    pub fn forget(&self, target: &Target, purge: bool, dry_run: bool) -> Result<Vec<String>> {
        let _one_at_a_time = self.managing.lock();
        let edition = self.settled();
        let catalog = self.snapshot().catalog.clone();
        let versions = self.ledger().all_versions()?;
        let remask = matches!(target, Target::Secrets);
        let document = if let Target::Named(_, document) = target { document.as_ref() } else { None };

        // Other work may have taken the name of a forgotten document.
        let earlier = match target {
            Target::Named(name, _) if document.is_none_or(|path| catalog.version(path).is_none()) => {
                find_earlier(&catalog, name, document)
            }
            _ => None,
        };
        let traced = match &earlier {
            Some(earlier) => earlier.traced(),
            None => self.trace(&edition, &versions, target, purge)?,
        };
        let id = earlier
            .as_ref()
            .map_or_else(|| ForgetId::of(&traced.traces, EventId::default().next()), |earlier| earlier.id);
        let forgotten = Forgotten::of(id, &traced.traces);
        let affected = self.affected(&versions, &forgotten, remask)?;
        let files: BTreeSet<DocPath> = affected.iter().map(|(path, _)| path.file()).collect();
        let scope = format!("{}, in {}", traced.description, count(files.len(), "file"));
        if dry_run {
            let head = format!("This would {} {scope}:", if purge { "purge" } else { "forget" });
            return Ok([head].into_iter().chain(files.iter().map(|file| format!("  {file}"))).collect());
        }
        ensure!(
            purge || earlier.is_none(),
            Advice::new(format!("that is forgotten already, as {id}"), "add `--undo` or `--purge`")
        );

        let mut shared = match &earlier {
            Some(earlier) => earlier.shared.clone(),
            None => Traces {
                facts: traced.shared_facts,
                ..travelling::traces(&self.shared, &catalog, &traced.traces, &affected)?
            },
        };
        // What another device has forgotten stays that device's decision.
        shared.is_purge |=
            purge && !shared.is_empty() && earlier.as_ref().is_none_or(|earlier| !earlier.traces.is_empty());
        let mut changes: Vec<Change> = earlier.iter().map(|earlier| Change::Retract(earlier.event)).collect();
        let leaves_tombstone = !traced.traces.is_empty();
        if leaves_tombstone {
            let label = (!purge).then_some(traced.label);
            changes.push(Change::Decide(vec![Decision::Forget {
                id,
                label,
                traces: traced.traces,
                shared,
                purged: purge,
            }]));
        }
        let lookalikes =
            traced.lookalikes.iter().map(|path| format!("{path} says much the same, and was left as it is."));
        if !purge {
            self.record(changes)?;
            self.shared.questions.remove(|question| forgotten.is_in(question));
            let done = format!("Forgot {scope}. Your files were not touched. `skc forget --undo {id}` brings it back.");
            return Ok([done].into_iter().chain(lookalikes).collect());
        }

        // The trash loses every version of a purged document, and of a file that it can't take words out of.
        let is_lost = |(path, version): &&(DocPath, Version)| {
            forgotten.covers(path, version.hash) || (!remask && !purging::is_plain(&path.file()))
        };
        let trashed = affected.iter().filter(is_lost).map(|(path, _)| path.file()).chain(document.cloned()).collect();
        let cleaning = Cleaning { remask, ..Cleaning::default() };
        self.ask(|reply| Command::Purge(Purge { changes, cleaning, trashed }, reply))?;
        self.settled();
        self.barrier();

        let mut receipt = vec![format!(
            "Purged {scope}, from the ledger and its journal, the indexes, the caches, captured hooks and pages, and the trash."
        )];
        if leaves_tombstone {
            receipt.push(format!("Its tombstone, {id}, has only hashes, and keeps it from being read in again."));
        }
        receipt.extend(lookalikes);
        receipt.push("skc can't remove these copies:".into());
        receipt.extend(self.copies_left(&files).iter().map(|copy| format!("  {copy}")));
        receipt.push("  the disk's own snapshots and free blocks".into());
        Ok(receipt)
    }

    pub fn remember_again(&self, target: &str, document: Option<&DocPath>) -> Result<String> {
        let unknown = || Advice::new(format!("nothing is forgotten as {target}"), "`skc forget --list` shows what is");
        let Earlier { event, id, .. } = find_earlier(&self.settled().catalog, target, document).ok_or_else(unknown)?;
        self.record(vec![Change::Retract(event)])?;
        self.shared.mailbox.mark_everything();
        self.settled();
        Ok(format!("{id} is no longer forgotten."))
    }

    /// Fails if `text` has anything purged in it, since skc must not write that again.
    pub(super) fn check_not_purged(&self, text: &str) -> Result<()> {
        let purged = &self.snapshot().catalog.discretion.clone().purged;
        ensure!(
            purged.redact(text, &DocPath::least()) == text,
            Advice::new(
                "that has words in it that were purged",
                "leave them out, or lift the purge with `skc forget --undo`"
            )
        );
        Ok(())
    }

    fn trace(
        &self,
        edition: &Edition,
        versions: &[(DocPath, Version)],
        target: &Target,
        purge: bool,
    ) -> Result<Traced> {
        let tracer = Tracer { shared: &self.shared, edition, versions };
        let (name, document) = match target {
            Target::Secrets => {
                return Ok(Traced { description: "what today's rules mask".into(), ..Traced::default() });
            }
            Target::Words(words) => return tracer.words(words),
            Target::Named(name, document) => (name, document.as_ref()),
        };
        if let Some(traced) = document.map(|document| tracer.document(document)).transpose()?.flatten() {
            return Ok(traced);
        }
        if let Some(traced) = tracer.named(name, document.is_none())? {
            return Ok(traced);
        }
        // A file that was never compiled, such as one of keys, can still be in the trash.
        let is_trashed = |document: &&DocPath| {
            self.trash()
                .entries()
                .is_ok_and(|entries| entries.iter().any(|entry| entry.path.starts_with(document.as_str())))
        };
        match document.filter(|_| purge).filter(is_trashed) {
            Some(document) => Ok(Traced { description: document.to_string(), ..Traced::default() }),
            None => bail!(Advice::new(
                format!("no fact, entity or document is known as {name}"),
                "give an id from facts/, a name from wiki/, a path such as inbox/a.md, or `--text WORDS`"
            )),
        }
    }

    /// The recorded versions that have any of it.
    fn affected(
        &self,
        versions: &[(DocPath, Version)],
        forgotten: &Forgotten,
        remask: bool,
    ) -> Result<Vec<(DocPath, Version)>> {
        let is_affected = |path: &DocPath, version: &Version| {
            if forgotten.covers(path, version.hash) {
                return Ok(true);
            }
            let content = self.ledger().whole(version)?;
            Ok(forgotten.redacted(path, &content).is_some() || (remask && formats::masked(&content) != content))
        };
        let found = versions
            .par_iter()
            .map(|(path, version)| is_affected(path, version).map(|is| is.then(|| (path.clone(), *version))));
        found.filter_map(Result::transpose).collect()
    }

    /// Where what was purged from `files` still is.
    fn copies_left(&self, files: &BTreeSet<DocPath>) -> BTreeSet<String> {
        let snapshot = self.snapshot();
        let own_file = |path: std::path::PathBuf| format!("your own file {}", path.display());
        let original = |file: &DocPath| match snapshot.source(file.source()) {
            _ if file.is_remote() => Some(format!("the device {}", file.source())),
            Some(source) if source.url.is_none() => {
                Some(source.on_disk(file)).filter(|path| path.exists()).map(own_file)
            }
            _ => Some(format!("the original of {file}")),
        };
        let originals = files.iter().filter(|file| file.source() != "hooks").filter_map(original);
        let in_store = purging::own_files_with(self.layout(), &snapshot.catalog.discretion.purged);
        originals.chain(in_store.into_iter().map(own_file)).chain(copies::list(self.layout())).collect()
    }
}

impl Earlier {
    fn traced(&self) -> Traced {
        Traced {
            description: self.label.clone().unwrap_or(self.id.to_string()),
            traces: if self.traces.is_empty() { &self.shared } else { &self.traces }.clone(),
            ..Traced::default()
        }
    }
}

/// The latest forget that has this id or label, or that hides this fact or document.
fn find_earlier(catalog: &Catalog, target: &str, document: Option<&DocPath>) -> Option<Earlier> {
    let is_id = target.len() >= 4 && ["x-", "f-"].iter().any(|prefix| target.starts_with(prefix));
    let is_meant = |label: &str| {
        NameKey::of(label) == NameKey::of(target)
            || (is_id && label.starts_with(target))
            || document.is_some_and(|path| path.as_str() == label)
    };
    catalog.decisions.iter().zip(&catalog.decided).rev().find_map(|(decision, event)| {
        let Decision::Forget { id, label, traces, shared, .. } = decision else { return None };
        let own = if traces.is_empty() { shared } else { traces };
        let hides_document = |path: &DocPath| {
            own.documents.contains(&path.hash())
                || own.fingerprints.iter().any(|known| known.places.contains(&path.hash()))
        };
        let is_found = is_meant(&id.to_string())
            || label.as_deref().is_some_and(is_meant)
            || (!own.facts.is_empty() && own.facts.iter().all(|(_, fact)| is_meant(&fact.to_string())))
            || document.is_some_and(hides_document);
        is_found.then(|| Earlier {
            event: *event,
            id: *id,
            label: label.clone(),
            traces: traces.clone(),
            shared: shared.clone(),
        })
    })
}
