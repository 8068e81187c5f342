//! `skc forget`: works out the traces by which a fact, an entity, a document or some words are known again.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, bail, ensure};
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::{Edition, Engine, mailbox::Command, purging::Purge};
use crate::{
    compile::{self, Entity, Evidence, Fact, Quote, Setting},
    formats::terms,
    model::{Advice, Decision, DocPath, EventId, ForgetId, Hash, NameKey, Reach, Tombstone, Traces, Version, speakers},
    pages::count,
    privacy::tombstone,
    store::{Change, Forgotten, copies},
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

/// What a target stands for.
#[derive(Default)]
struct Traced {
    label: String,
    /// It is shown to the user, and never kept.
    description: String,
    traces: Traces,
    shared: Traces,
    /// The decision that has forgotten it already.
    earlier: Option<(EventId, ForgetId)>,
}

impl Engine {
    /// Gives what was done, or would be, a line each.
    pub fn forget(&self, target: &Target, purge: bool, dry_run: bool) -> Result<Vec<String>> {
        let (_one_at_a_time, edition) = (self.managing.lock(), self.settled());
        let Traced { label, description, traces, mut shared, earlier } = self.trace(&edition, target)?;
        let id = earlier.map_or_else(|| ForgetId::of(&traces, EventId::default().next()), |(_, id)| id);
        let affected = self.affected(&traces, matches!(target, Target::Secrets))?;
        if traces.facts.is_empty() && shared.is_empty() && affected.iter().any(DocPath::is_remote) {
            shared.phrases.clone_from(&traces.phrases);
        }
        let files: BTreeSet<DocPath> = affected.iter().map(DocPath::file).collect();
        let scope = format!("{description}, in {}", count(files.len(), "file"));
        if dry_run {
            return Ok([format!("This would {} {scope}:", if purge { "purge" } else { "forget" })]
                .into_iter()
                .chain(files.iter().map(|file| format!("  {file}")))
                .collect());
        }
        ensure!(
            purge || earlier.is_none(),
            Advice::new(format!("that is forgotten already, as {id}"), "add `--undo` or `--purge`")
        );
        let decision = (!traces.is_empty()).then(|| Decision::Forget {
            id,
            label: (!purge).then_some(label),
            traces,
            shared,
            purged: purge,
        });
        let changes = earlier
            .map(|(event, _)| Change::Retract(event))
            .into_iter()
            .chain([Change::Decide(decision.into_iter().collect())])
            .collect();
        if !purge {
            self.record(changes)?;
            return Ok(vec![format!(
                "Forgot {scope}. Your files were not touched. `skc forget --undo {id}` brings it back."
            )]);
        }
        self.ask(|reply| Command::Purge(Purge { changes, remask: matches!(target, Target::Secrets) }, reply))?;
        self.settled();
        self.barrier();
        let snapshot = self.snapshot();
        let own = files.iter().filter(|file| file.source() != "hooks").filter_map(|file| {
            match snapshot.source(file.source()) {
                _ if file.is_remote() => Some(format!("the device {}", file.source())),
                Some(source) if source.url.is_none() => Some(source.on_disk(file))
                    .filter(|path| path.exists())
                    .map(|path| format!("your own file {}", path.display())),
                _ => Some(format!("the original of {file}")),
            }
        });
        let raw = super::purging::own_files_with(self.layout(), &snapshot.catalog.discretion.purged)
            .into_iter()
            .map(|path| format!("your own file {}", path.display()));
        let left: BTreeSet<String> = own.chain(raw).chain(copies::list(self.layout())).collect();
        let mut receipt = vec![format!(
            "Purged {scope}, from the ledger and its journal, the indexes, the caches, captured hooks and pages, and the trash."
        )];
        if !matches!(target, Target::Secrets) {
            receipt.push(format!("Its tombstone, {id}, has only hashes, and keeps it from being read in again."));
        }
        receipt.push("skc can't remove these copies:".into());
        receipt.extend(
            left.into_iter().chain(["the disk's own snapshots and free blocks".into()]).map(|copy| format!("  {copy}")),
        );
        Ok(receipt)
    }

    pub fn remember_again(&self, target: &str, document: Option<&DocPath>) -> Result<String> {
        let unknown = || Advice::new(format!("nothing is forgotten as {target}"), "`skc forget --list` shows what is");
        let (event, id) =
            earlier(&self.settled(), target, document).and_then(|traced| traced.earlier).ok_or_else(unknown)?;
        self.record(vec![Change::Retract(event)])?;
        self.shared.mailbox.mark_everything();
        self.settled();
        Ok(format!("{id} is no longer forgotten."))
    }

    fn trace(&self, edition: &Edition, target: &Target) -> Result<Traced> {
        let (name, document) = match target {
            Target::Named(name, document) => (name.as_str(), document.as_ref()),
            Target::Secrets => {
                return Ok(Traced { description: "what today's rules mask".into(), ..Traced::default() });
            }
            Target::Words(words) => {
                let phrase = tombstone(words, Reach::Words).filter(|phrase| phrase.bytes >= 4).ok_or_else(|| {
                    Advice::new("that is too little to be known again", "give at least four letters or digits")
                })?;
                return Ok(Traced {
                    label: format!("some text, on {},", self.shared.clock.today()),
                    description: "those words".into(),
                    traces: Traces { phrases: [vec![phrase], self.longer_words(words)?].concat(), ..Traces::default() },
                    ..Traced::default()
                });
            }
        };
        if let Some(traced) = earlier(edition, name, document) {
            return Ok(traced);
        }
        let versions = self.ledger().all_versions()?;
        if let Some(traced) = document.and_then(|document| trace_document(document, &versions, edition)) {
            return Ok(traced);
        }
        let knowledge = &edition.knowledge;
        let stem = ["wiki/", "facts/"]
            .iter()
            .find_map(|folder| name.strip_prefix(folder)?.rsplit_once('.'))
            .map(|(stem, _)| stem);
        if let Some(entity) = knowledge
            .entity(NameKey::of(name))
            .or_else(|| knowledge.entities().find(|entity| Some(&*entity.stem) == stem))
        {
            return Ok(trace_entity(entity, edition));
        }
        let facts = knowledge.entities().flat_map(|entity| entity.facts.iter().map(move |fact| (entity, fact)));
        let is_id = name.len() >= 4 && document.is_none();
        let mut items = knowledge.items().iter().filter(|item| is_id && item.mark.id.starts_with(name));
        match (
            &facts.filter(|(_, fact)| is_id && fact.id.starts_with(name)).collect::<Vec<_>>()[..],
            items.next(),
            items.next(),
        ) {
            ([(entity, fact)], None, _) => {
                let description = format!("\"{} {} {}\"", entity.name, fact.phrase(), fact.claim().object);
                let mut traced = Traced { label: fact.id.to_string(), description, ..Traced::default() };
                trace_fact(&mut traced, entity, fact, edition);
                traced.traces.phrases.extend(self.earlier_wordings(entity, fact, &versions, edition)?);
                Ok(traced)
            }
            ([], Some(item), None) => {
                let phrases = tombstone(&item.mark.quote.text, Reach::Words).into_iter().collect();
                Ok(Traced {
                    label: item.mark.id.to_string(),
                    description: format!("\"{}\"", item.mark.quote.text),
                    traces: Traces { phrases, ..Traces::default() },
                    ..Traced::default()
                })
            }
            ([], None, _) => bail!(Advice::new(
                format!("no fact, entity or document is known as {name}"),
                "give an id from facts/, a name from wiki/, a path such as inbox/a.md, or `--text WORDS`"
            )),
            _ => bail!(Advice::new(format!("{name} could be several facts"), "give more of the id")),
        }
    }

    /// A secret may be a part of a longer word, which a hash of it would not find.
    fn longer_words(&self, word: &str) -> Result<Vec<Tombstone>> {
        let word = word.trim().to_lowercase();
        if !word.chars().all(char::is_alphanumeric) || (word.len() < 8 && word.chars().all(char::is_alphabetic)) {
            return Ok(Vec::new());
        }
        let found = self.ledger().all_versions()?.into_par_iter().map(|(_, version)| {
            let text = crate::formats::render(self.ledger().whole(&version)?).to_lowercase();
            let longer =
                text.split(|c: char| !c.is_alphanumeric()).filter(|own| own.len() > word.len() && own.contains(&word));
            Ok(longer.filter_map(|own| tombstone(own, Reach::Words)).collect::<Vec<_>>())
        });
        Ok(found.collect::<Result<Vec<_>>>()?.concat().into_iter().collect::<FxHashSet<_>>().into_iter().collect())
    }

    /// How the versions that are now history put a fact.
    fn earlier_wordings(
        &self,
        entity: &Entity,
        fact: &Fact,
        versions: &[(DocPath, Version)],
        edition: &Edition,
    ) -> Result<Vec<Tombstone>> {
        let past = versions
            .par_iter()
            .filter(|(path, version)| edition.catalog.version(path).is_none_or(|now| now.hash != version.hash));
        let wordings = past.map(|(path, version)| {
            let content = self.ledger().whole(version)?;
            let is_likely =
                terms::contains_phrase(&content.text, fact.claim().object.split(' ').next_back().unwrap_or_default());
            let digest = if is_likely {
                compile::digest(path, &content, Setting { project: fact.project(), ..Setting::default() })
            } else {
                Default::default()
            };
            let claims =
                digest.names.iter().flat_map(|usage| &usage.claims).filter(|claim| fact.ids().any(|id| id == claim.id));
            Ok(claims.filter_map(|claim| quoted(entity, &claim.quote, path)).collect::<Vec<_>>())
        });
        Ok(wordings.collect::<Result<Vec<_>>>()?.concat().into_iter().collect::<FxHashSet<_>>().into_iter().collect())
    }

    /// The documents that have or had any of it.
    fn affected(&self, traces: &Traces, remask: bool) -> Result<BTreeSet<DocPath>> {
        let mut forgotten = Forgotten::default();
        forgotten.add(traces);
        let is_affected = |path: &DocPath, version: &Version| {
            anyhow::Ok(
                forgotten.covers(path, version.hash)
                    || ((remask || !traces.phrases.is_empty()) && {
                        let content = self.ledger().whole(version)?;
                        forgotten.redacted(path, &content).is_some()
                            || (remask && crate::formats::masked(&content) != content)
                    }),
            )
        };
        self.ledger()
            .all_versions()?
            .into_par_iter()
            .filter_map(|(path, version)| is_affected(&path, &version).map(|is| is.then_some(path)).transpose())
            .collect()
    }
}

fn earlier(edition: &Edition, target: &str, document: Option<&DocPath>) -> Option<Traced> {
    let is_id = target.len() >= 4 && ["x-", "f-"].iter().any(|prefix| target.starts_with(prefix));
    let is_meant = |label: &str| {
        NameKey::of(label) == NameKey::of(target)
            || (is_id && label.starts_with(target))
            || document.is_some_and(|path| path.as_str() == label)
    };
    edition.catalog.decisions.iter().zip(&edition.catalog.decided).rev().find_map(|(decision, event)| {
        let Decision::Forget { id, label, traces, shared, .. } = decision else { return None };
        let traces = if traces.is_empty() { shared } else { traces }.clone();
        let is_found = is_meant(&id.to_string())
            || label.as_deref().is_some_and(is_meant)
            || traces.facts.iter().all(|(_, fact)| is_meant(&fact.to_string())) && !traces.facts.is_empty()
            || document.is_some_and(|path| traces.documents.contains(&Hash::of(path.as_str())));
        is_found.then(|| Traced {
            label: String::new(),
            description: label.clone().unwrap_or(id.to_string()),
            traces,
            shared: shared.clone(),
            earlier: Some((*event, *id)),
        })
    })
}

/// Its path, and the texts that it alone has had, there or under a name that it was renamed from. A text that another
/// document has had too is a template's, or that other's own.
fn trace_document(document: &DocPath, versions: &[(DocPath, Version)], edition: &Edition) -> Option<Traced> {
    let mut by_path: BTreeMap<&DocPath, Vec<&Version>> = BTreeMap::new();
    versions.iter().for_each(|(path, version)| by_path.entry(path).or_default().push(version));
    by_path.values_mut().for_each(|versions| versions.sort_by_key(|version| version.event));
    let (mut own, mut others): (Vec<_>, Vec<_>) =
        by_path.into_iter().partition(|(path, _)| path.lineage().any(|above| above == *document));
    let mut at = 0;
    while let Some(first) = own.get(at).map(|(_, versions)| *versions[0]) {
        let is_former = |(path, versions): &mut (&DocPath, Vec<&Version>)| {
            versions.last().is_some_and(|last| last.hash == first.hash && last.event < first.event)
                && edition.catalog.file(path).is_none()
        };
        own.extend(others.extract_if(.., is_former));
        at += 1;
    }
    let texts = |all: &[(&DocPath, Vec<&Version>)]| {
        all.iter().flat_map(|(_, versions)| versions).map(|version| version.hash).collect::<FxHashSet<_>>()
    };
    let documents = [Hash::of(document.as_str())].into_iter().chain(&texts(&own) - &texts(&others)).collect();
    let description = format!("{document}{}", if document.is_remote() { ", on this device only" } else { "" });
    (!own.is_empty()).then(|| Traced {
        label: document.to_string(),
        description,
        traces: Traces { documents, ..Traces::default() },
        ..Traced::default()
    })
}

fn trace_entity(entity: &Entity, edition: &Edition) -> Traced {
    let description = format!("{} and every sentence that names it", entity.name);
    let mut traced = Traced { label: entity.name.clone(), description, ..Traced::default() };
    entity.facts.iter().for_each(|fact| trace_fact(&mut traced, entity, fact, edition));
    let told: Vec<&Evidence> = edition
        .knowledge
        .entities()
        .flat_map(|other| &other.facts)
        .flat_map(|fact| &fact.evidence)
        .filter(|evidence| edition.catalog.discretion.is_shared(&evidence.origin.path))
        .collect();
    // The user's own page is made of what `I` says, and `user` is a word like any other.
    for name in [&entity.name].into_iter().chain(&entity.aliases).filter(|name| *name != speakers::USER) {
        let is_word = !name.contains(' ') && (name.len() < 3 || compile::is_ordinary(&name.to_lowercase()));
        let phrase = tombstone(name, if is_word { Reach::CasedName } else { Reach::Name });
        traced.traces.phrases.extend(phrase);
        traced
            .shared
            .phrases
            .extend(phrase.filter(|_| told.iter().any(|evidence| evidence.claim.quote.text.contains(name.as_str()))));
    }
    traced
}

fn trace_fact(traced: &mut Traced, entity: &Entity, fact: &Fact, edition: &Edition) {
    for evidence in &fact.evidence {
        let is_shared = edition.catalog.discretion.is_shared(&evidence.origin.path);
        for traces in [Some(&mut traced.traces), is_shared.then_some(&mut traced.shared)].into_iter().flatten() {
            for id in [fact.id, evidence.claim.id] {
                traces.facts.extend(Some((entity.key, id)).filter(|own| !traces.facts.contains(own)));
            }
            traces.phrases.extend(
                quoted(entity, &evidence.claim.quote, &evidence.origin.path)
                    .filter(|own| !traces.phrases.contains(own)),
            );
        }
    }
}

/// A quote that does not name its subject says the same thing only in the same file.
fn quoted(entity: &Entity, quote: &Quote, path: &DocPath) -> Option<Tombstone> {
    let is_named =
        [&entity.name].into_iter().chain(&entity.aliases).any(|name| terms::contains_phrase(&quote.text, name));
    let is_spoken = quote.turn.is_some() || entity.name == speakers::USER;
    tombstone(&quote.text, if is_named || is_spoken { Reach::Words } else { Reach::WordsIn(path.name_hash()) })
}
