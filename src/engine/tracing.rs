//! Works out the traces by which a fact, an entity, a document or some words are known again once they are forgotten.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, bail};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::{Edition, Shared, fingerprinting::Fingerprinter};
use crate::{
    compile::{self, Entity, Fact, Item, Quote, Setting},
    formats::{self, terms},
    model::{Advice, DocPath, FactId, Fingerprint, ForgetId, NameKey, Reach, Tombstone, Traces, Version, speakers},
    privacy::{narrowed_to_heading, tombstone},
    store::Forgotten,
};

/// An item of fewer words, such as `Pay rent`, could be a part of any sentence, and is forgotten only where it is an item.
const FEWEST_WORDS_ANYWHERE: usize = 6;

/// What a target stands for.
#[derive(Default)]
pub(super) struct Traced {
    pub label: String,
    /// It is shown to the user, and never kept.
    pub description: String,
    pub traces: Traces,
    /// The facts among them that other devices know of.
    pub shared_facts: Vec<(NameKey, FactId)>,
    /// The documents that say much the same as a forgotten one, and are left as they are.
    pub lookalikes: BTreeSet<DocPath>,
}

pub(super) struct Tracer<'a> {
    pub shared: &'a Shared,
    pub edition: &'a Edition,
    /// Every text on record.
    pub versions: &'a [(DocPath, Version)],
}

/// The phrases of a forget: those that hold anywhere, and those that hold in one document.
#[derive(Default)]
struct Phrases {
    anywhere: FxHashSet<Tombstone>,
    by_document: BTreeMap<DocPath, FxHashSet<Tombstone>>,
}

impl Tracer<'_> {
    pub fn words(&self, words: &str) -> Result<Traced> {
        let phrase = tombstone(words, Reach::Words).filter(|phrase| phrase.bytes >= 4).ok_or_else(|| {
            Advice::new("that is too little to be known again", "give at least four letters or digits")
        })?;
        Ok(Traced {
            label: format!("some text, on {},", self.shared.clock.today()),
            description: "those words".into(),
            traces: Traces { phrases: [vec![phrase], self.longer_words(words)?].concat(), ..Traces::default() },
            ..Traced::default()
        })
    }

    /// `name` is an entity or its page, or the start of an id. `None` if nothing is known by it.
    pub fn named(&self, name: &str, may_be_id: bool) -> Result<Option<Traced>> {
        let knowledge = &self.edition.knowledge;
        let stem = ["wiki/", "facts/"].iter().find_map(|folder| name.strip_prefix(folder)?.rsplit_once('.'));
        let by_page = || knowledge.entities().find(|entity| stem.is_some_and(|(stem, _)| entity.stem == stem));
        if let Some(entity) = knowledge.entity(NameKey::of(name)).or_else(by_page) {
            return self.entity(entity).map(Some);
        }

        let is_meant = |id: FactId| may_be_id && name.len() >= 4 && id.starts_with(name);
        let facts = knowledge.entities().flat_map(|entity| entity.facts.iter().map(move |fact| (entity, fact)));
        let facts: Vec<_> = facts.filter(|(_, fact)| is_meant(fact.id)).collect();
        let items: Vec<&Item> = knowledge.items().iter().filter(|item| is_meant(item.mark.id)).collect();
        let wrong = knowledge.withdrawn().find(|(_, wrong)| is_meant(wrong.id));
        match (&facts[..], &items[..], wrong) {
            ([(entity, fact)], [], _) => self.fact(entity, fact).map(Some),
            ([], [item], _) => self.item(item.mark.id).map(Some),
            ([], [], Some((_, wrong))) => self.item(wrong.id).map(Some),
            ([], [], None) => Ok(None),
            _ => bail!(Advice::new(format!("{name} could be several facts"), "give more of the id")),
        }
    }

    /// A file or a folder. `None` if nothing has ever been recorded there.
    pub fn document(&self, document: &DocPath) -> Result<Option<Traced>> {
        let is_within = |path: &&DocPath| path.lineage().any(|above| above == *document);
        let paths: BTreeSet<&DocPath> = self.versions.iter().map(|(path, _)| path).filter(is_within).collect();
        if paths.is_empty() {
            return Ok(None);
        }
        // A folder or an export holds documents that are yet to come. A note or a log is known by its content alone.
        let holds_others = !paths.contains(document);
        let (fingerprints, lookalikes) = self.fingerprinter().of(paths.into_iter().map(|path| (path, Vec::new())))?;
        Ok(Some(Traced {
            label: document.to_string(),
            description: format!("{document}{}", if document.is_remote() { ", on this device only" } else { "" }),
            traces: Traces {
                documents: holds_others.then(|| document.hash()).into_iter().collect(),
                fingerprints,
                ..Traces::default()
            },
            lookalikes,
            ..Traced::default()
        }))
    }

    fn entity(&self, entity: &Entity) -> Result<Traced> {
        let description = format!("{} and every sentence that names it", entity.name);
        let mut traced = Traced { label: entity.name.clone(), description, ..Traced::default() };
        let mut phrases = Phrases::default();
        for fact in &entity.facts {
            self.add_fact(&mut traced, &mut phrases, entity, fact)?;
        }
        // The user's own page is made of what `I` says, and `user` is a word like any other.
        for name in [&entity.name].into_iter().chain(&entity.aliases).filter(|name| *name != speakers::USER) {
            let is_word = !name.contains(' ') && (name.len() < 3 || compile::is_ordinary(&name.to_lowercase()));
            phrases.anywhere.extend(tombstone(name, if is_word { Reach::CasedName } else { Reach::Name }));
        }
        self.finish(traced, phrases)
    }

    fn fact(&self, entity: &Entity, fact: &Fact) -> Result<Traced> {
        let description = format!("\"{} {} {}\"", entity.name, fact.phrase(), fact.claim().object);
        let mut traced = Traced { label: fact.id.to_string(), description, ..Traced::default() };
        let mut phrases = Phrases::default();
        self.add_fact(&mut traced, &mut phrases, entity, fact)?;
        for (path, quote) in self.earlier_wordings(fact)? {
            self.add_quote(&mut phrases, &path, &quote, holds_anywhere(entity, &quote))?;
        }
        self.finish(traced, phrases)
    }

    /// A rule, a decision or a task, or anything that is marked as wrong.
    fn item(&self, id: FactId) -> Result<Traced> {
        let knowledge = &self.edition.knowledge;
        let marks = knowledge
            .documents()
            .flat_map(|(origin, digest)| digest.marks.iter().map(move |mark| (&origin.path, mark.id, &mark.quote)));
        let wrong = knowledge.withdrawn().map(|(origin, wrong)| (&origin.path, wrong.id, &wrong.quote));
        let mut traced = Traced { label: id.to_string(), ..Traced::default() };
        let mut phrases = Phrases::default();
        for (path, _, quote) in marks.chain(wrong).filter(|(_, own, _)| *own == id) {
            traced.description = format!("\"{}\"", quote.text);
            self.add_quote(
                &mut phrases,
                path,
                quote,
                quote.text.split(' ').count() >= FEWEST_WORDS_ANYWHERE || quote.turn.is_some(),
            )?;
        }
        self.finish(traced, phrases)
    }

    fn add_fact(&self, traced: &mut Traced, phrases: &mut Phrases, entity: &Entity, fact: &Fact) -> Result<()> {
        for evidence in &fact.evidence {
            let (path, quote) = (&evidence.origin.path, &evidence.claim.quote);
            let ids = [fact.id, evidence.claim.id].map(|id| (entity.key, id));
            traced.traces.facts.extend(ids);
            if self.edition.catalog.discretion.is_shared(path) {
                traced.shared_facts.extend(ids);
            }
            self.add_quote(phrases, path, quote, holds_anywhere(entity, quote))?;
        }
        Ok(())
    }

    fn add_quote(&self, phrases: &mut Phrases, path: &DocPath, quote: &Quote, holds_anywhere: bool) -> Result<()> {
        let Some(phrase) = tombstone(&quote.text, Reach::Words) else { return Ok(()) };
        if holds_anywhere {
            phrases.anywhere.insert(phrase);
            return Ok(());
        }
        let narrowed = match self.edition.catalog.version(path).filter(|version| !version.kind.has_turns()) {
            Some(version) => {
                let text = formats::render(self.shared.ledger.whole(version)?);
                narrowed_to_heading(phrase, &text, quote.lines.0)
            }
            None => phrase,
        };
        phrases.by_document.entry(path.clone()).or_default().insert(narrowed);
        Ok(())
    }

    /// Adds the phrases, and a fingerprint of each document that has some of its own or is named with forgotten words.
    fn finish(&self, mut traced: Traced, phrases: Phrases) -> Result<Traced> {
        for ids in [&mut traced.traces.facts, &mut traced.shared_facts] {
            ids.sort_unstable();
            ids.dedup();
        }
        traced.traces.phrases = phrases.anywhere.into_iter().collect();
        let forgotten = Forgotten::of(ForgetId::of(&traced.traces, Default::default()), &traced.traces);
        let named = self.edition.catalog.documents().map(|(path, _)| path).filter(|path| forgotten.is_in_name(path));
        let parts = phrases.by_document.iter().filter(|(path, _)| !forgotten.is_in_name(path));
        let parts = parts.map(|(path, phrases)| (path, phrases.iter().copied().collect()));
        let fingerprints: Vec<Fingerprint> =
            self.fingerprinter().of(named.map(|path| (path, Vec::new())).chain(parts))?.0;
        traced.traces.fingerprints = fingerprints;
        Ok(traced)
    }

    fn fingerprinter(&self) -> Fingerprinter<'_> {
        Fingerprinter::new(self.shared, &self.edition.catalog, self.versions)
    }

    /// A secret may be a part of a longer word, which a hash of it would not find.
    fn longer_words(&self, word: &str) -> Result<Vec<Tombstone>> {
        let word = word.trim().to_lowercase();
        if !word.chars().all(char::is_alphanumeric) || (word.len() < 8 && word.chars().all(char::is_alphabetic)) {
            return Ok(Vec::new());
        }
        let found = self.versions.par_iter().map(|(_, version)| {
            let text = formats::render(self.shared.ledger.whole(version)?).to_lowercase();
            let longer =
                text.split(|c: char| !c.is_alphanumeric()).filter(|own| own.len() > word.len() && own.contains(&word));
            Ok(longer.filter_map(|own| tombstone(own, Reach::Words)).collect::<Vec<_>>())
        });
        Ok(found.collect::<Result<Vec<_>>>()?.concat().into_iter().collect::<FxHashSet<_>>().into_iter().collect())
    }

    /// How the versions that are now history put a fact.
    fn earlier_wordings(&self, fact: &Fact) -> Result<Vec<(DocPath, Quote)>> {
        let catalog = &self.edition.catalog;
        let past = self
            .versions
            .par_iter()
            .filter(|(path, version)| catalog.version(path).is_none_or(|now| now.hash != version.hash));
        let wordings = past.map(|(path, version)| {
            let content = self.shared.ledger.whole(version)?;
            if !terms::contains_phrase(&content.text, fact.claim().object.split(' ').next_back().unwrap_or_default()) {
                return Ok(Vec::new());
            }
            let digest = compile::digest(path, &content, Setting { project: fact.project(), ..Setting::default() });
            let claims = digest.names.iter().flat_map(|usage| &usage.claims);
            let same = claims.filter(|claim| fact.ids().any(|id| id == claim.id));
            let is_current = |quote: &Quote| {
                fact.evidence.iter().any(|now| now.origin.path == *path && now.claim.quote.text == quote.text)
            };
            Ok(same
                .filter(|claim| !is_current(&claim.quote))
                .map(|claim| (path.clone(), Quote::clone(&claim.quote)))
                .collect())
        });
        Ok(wordings.collect::<Result<Vec<_>>>()?.concat())
    }
}

/// A quote that does not name its subject says the same thing only in the same document. The user's `I` is the user's in all.
fn holds_anywhere(entity: &Entity, quote: &Quote) -> bool {
    let mut names = [&entity.name].into_iter().chain(&entity.aliases);
    entity.name == speakers::USER || names.any(|name| terms::contains_phrase(&quote.text, name))
}
