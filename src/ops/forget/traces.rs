//! Works out the traces by which a fact, an entity, a document or some words are recognised once they are forgotten.

use std::{
    collections::{BTreeMap, BTreeSet},
    iter,
    sync::Arc,
};

use anyhow::{Result, bail};
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use crate::{
    engine::Digests,
    engine::{
        Snapshot,
        forgetting::{Fingerprinted, Fingerprinter},
    },
    error::Error,
    extract::{self, Quote},
    formats::{self, terms},
    knowledge::{Entity, Fact, Item, Knowledge},
    model::{DocPath, EventId, FactId, ForgetId, NameKey, Reach, Tombstone, Traces, UserText, Version, speakers},
    ops::common::earlier_forget::EarlierForget,
    privacy::{Sieve, Wordings, narrowed_to_heading, tombstone},
    store::{ForgetFilter, Store},
};

/// An item of fewer words, such as `Pay rent`, could be a part of any sentence, and is forgotten only where it is an item.
const FEWEST_WORDS_ANYWHERE: usize = 6;
const FEWEST_BYTES: usize = 4;
const SHORTEST_ID: usize = 4;
/// A word of letters alone that is shorter than this is not looked for inside longer words.
const SHORTEST_PART_OF_A_WORD: usize = 8;

/// What is forgotten, for the user to check. It is never kept.
#[derive(Serialize, Deserialize)]
pub(crate) enum Subject {
    /// A fact or an item, in words.
    Statement(String),
    Entity(String),
    Document(DocPath),
    Words,
    Secrets,
    /// Something that was forgotten before, by its label or its id.
    Earlier(String),
}

/// What a target stands for.
pub(super) struct Traced {
    pub subject: Subject,
    /// What `skc forget --list` will call it.
    pub label: UserText,
    pub traces: Traces,
    /// The facts among the traces that other devices know of.
    pub shared_facts: Vec<(NameKey, FactId)>,
    pub lookalikes: BTreeSet<DocPath>,
    /// The words behind all the hashes of the traces, if they are known.
    pub wordings: Option<Wordings>,
}

impl Traced {
    pub(crate) fn new(subject: Subject, label: impl Into<UserText>) -> Self {
        Self {
            subject,
            label: label.into(),
            traces: Traces::default(),
            shared_facts: Vec::new(),
            lookalikes: BTreeSet::new(),
            wordings: None,
        }
    }

    pub(crate) fn from_earlier(earlier: &EarlierForget) -> Self {
        let name = earlier.label.map_or_else(|| earlier.id.to_string(), str::to_owned);
        Self { traces: earlier.effective_traces().clone(), ..Self::new(Subject::Earlier(name), "") }
    }
}

pub(super) struct Tracer<'a> {
    pub store: &'a Store,
    pub digests: &'a Digests,
    pub knowledge: &'a Knowledge,
    pub snapshot: &'a Snapshot,
    /// Every text on record.
    pub versions: &'a [(DocPath, Version)],
}

/// The phrases of a forget: those that hold anywhere, and those that hold in one document.
#[derive(Default)]
struct Phrases {
    anywhere: FxHashSet<Tombstone>,
    by_document: BTreeMap<DocPath, FxHashSet<Tombstone>>,
    wordings: Wordings,
}

impl Tracer<'_> {
    pub(crate) fn words(&self, words: &str) -> Result<Traced> {
        let Some(phrase) = tombstone(words, Reach::Words).filter(|phrase| phrase.bytes >= FEWEST_BYTES) else {
            bail!(Error::invalid("that is too little to be known again", "give at least four letters or digits"));
        };
        let mut traced = Traced::new(Subject::Words, format!("some text, on {},", self.store.clock.today()));
        traced.traces.phrases.push(phrase);
        // A sieve finds a word within a longer one too.
        let mut wordings = Wordings::default();
        wordings.add_phrase(words);
        traced.traces.phrases.extend(self.longer_words(words, &Sieve::new(&wordings)?)?);
        traced.wordings = Some(wordings);
        Ok(traced)
    }

    /// `name` is an entity or its page, or the start of an id. It gives `None` if nothing is known by that name.
    pub(crate) fn named(&self, name: &str, may_be_id: bool) -> Result<Option<Traced>> {
        if let Some(entity) = self.knowledge.entity(NameKey::of(name)).or_else(|| self.entity_of_page(name)) {
            return self.entity(entity).map(Some);
        }
        if !may_be_id || name.len() < SHORTEST_ID {
            return Ok(None);
        }
        let all_facts = self
            .knowledge
            .entities_with_hidden()
            .flat_map(|entity| entity.facts.iter().map(move |fact| (entity, fact)));
        let facts: Vec<_> = all_facts.filter(|(_, fact)| fact.id.starts_with(name)).collect();
        let items: Vec<&Item> = self.knowledge.items().iter().filter(|item| item.mark.id.starts_with(name)).collect();
        let wrong = self.knowledge.withdrawn().find(|(_, wrong)| wrong.id.starts_with(name));
        match (&facts[..], &items[..], wrong) {
            ([(entity, fact)], [], _) => self.fact(entity, fact).map(Some),
            ([], [item], _) => self.item(item.mark.id).map(Some),
            ([], [], Some((_, wrong))) => self.item(wrong.id).map(Some),
            ([], [], None) => Ok(None),
            _ => bail!(Error::invalid(format!("{name} could be several facts"), "give more of the id")),
        }
    }

    fn entity_of_page(&self, path: &str) -> Option<&Arc<Entity>> {
        let file = path.strip_prefix("wiki/").or_else(|| path.strip_prefix("facts/"))?;
        let (stem, _extension) = file.rsplit_once('.')?;
        self.knowledge.entities().find(|entity| entity.stem == stem)
    }

    /// A file or a folder. It gives `None` if nothing has ever been recorded there.
    pub(crate) fn document(&self, document: &DocPath) -> Result<Option<Traced>> {
        let is_within = |path: &&DocPath| path.lineage().any(|above| above == *document);
        let paths: BTreeSet<&DocPath> = self.versions.iter().map(|(path, _)| path).filter(is_within).collect();
        if paths.is_empty() {
            return Ok(None);
        }
        let mut traced = Traced::new(Subject::Document(document.clone()), document.as_str());
        // A folder or an export holds documents that are yet to come. A note or a log is known by its content alone.
        if !paths.contains(document) {
            traced.traces.documents.push(document.hash());
        }
        let Fingerprinted { fingerprints, lookalikes, wordings } =
            self.fingerprint(paths.into_iter().map(|path| (path, Vec::new())).collect())?;
        traced.traces.fingerprints = fingerprints;
        traced.lookalikes = lookalikes;
        traced.wordings = Some(wordings);
        Ok(Some(traced))
    }

    fn entity(&self, entity: &Entity) -> Result<Traced> {
        let mut traced = Traced::new(Subject::Entity(entity.name.clone()), entity.name.as_str());
        let mut phrases = Phrases::default();
        for fact in &entity.facts {
            self.add_fact(&mut traced, &mut phrases, entity, fact)?;
        }
        // The user's own page is made of what `I` says, and `user` is a word like any other.
        // A first name that was only inferred is other people's too.
        let uses = self.knowledge.uses(entity.key);
        let is_first_name = |name: &str| uses.iter().any(|(_, usage)| usage.is_first_name && *usage.spelling == *name);
        for name in names_of(entity).filter(|name| *name != speakers::USER && !is_first_name(name)) {
            let is_ordinary_word =
                !name.contains(' ') && (name.len() < 3 || extract::is_ordinary(&name.to_lowercase()));
            phrases.anywhere.extend(tombstone(name, if is_ordinary_word { Reach::CasedName } else { Reach::Name }));
            phrases.wordings.add_phrase(name);
        }
        self.finish(traced, phrases)
    }

    fn fact(&self, entity: &Entity, fact: &Fact) -> Result<Traced> {
        let statement = format!("{} {} {}", entity.name, fact.phrase(), fact.claim().object);
        let mut traced = Traced::new(Subject::Statement(statement), fact.id.to_string());
        let mut phrases = Phrases::default();
        self.add_fact(&mut traced, &mut phrases, entity, fact)?;
        for (path, quote) in self.earlier_wordings(fact)? {
            self.add_quote(&mut phrases, &path, &quote, holds_anywhere(entity, &quote))?;
        }
        self.finish(traced, phrases)
    }

    /// A rule, a decision or a task, or anything that is marked as wrong.
    fn item(&self, id: FactId) -> Result<Traced> {
        let mut quotes: Vec<(&DocPath, &Quote)> = Vec::new();
        for (origin, digest) in self.knowledge.documents() {
            quotes.extend(digest.marks.iter().filter(|mark| mark.id == id).map(|mark| (&origin.path, &*mark.quote)));
        }
        for (origin, wrong) in self.knowledge.withdrawn().filter(|(_, wrong)| wrong.id == id) {
            quotes.push((&origin.path, &wrong.quote));
        }
        let mut phrases = Phrases::default();
        for (path, quote) in &quotes {
            let holds_anywhere = quote.text.split(' ').count() >= FEWEST_WORDS_ANYWHERE || quote.turn.is_some();
            self.add_quote(&mut phrases, path, quote, holds_anywhere)?;
        }
        let statement = quotes.last().map(|(_, quote)| quote.text.to_string()).unwrap_or_default();
        self.finish(Traced::new(Subject::Statement(statement), id.to_string()), phrases)
    }

    fn add_fact(&self, traced: &mut Traced, phrases: &mut Phrases, entity: &Entity, fact: &Fact) -> Result<()> {
        for evidence in &fact.evidence {
            let path = &evidence.origin.path;
            let quote = &evidence.claim.quote;
            // A label in a note of the same title has the same id, and is about something else.
            let has_namesake = evidence.claim.is_label && entity.aliases.is_empty() && evidence.claim.id != fact.id;
            let ids = [(entity.key, fact.id), (entity.key, if has_namesake { fact.id } else { evidence.claim.id })];
            traced.traces.facts.extend(ids);
            if self.snapshot.catalog.visibility.is_shared(path) {
                traced.shared_facts.extend(ids);
            }
            self.add_quote(phrases, path, quote, holds_anywhere(entity, quote))?;
        }
        Ok(())
    }

    fn add_quote(&self, phrases: &mut Phrases, path: &DocPath, quote: &Quote, holds_anywhere: bool) -> Result<()> {
        let Some(mut phrase) = tombstone(&quote.text, Reach::Words) else { return Ok(()) };
        phrases.wordings.add_phrase(&quote.text);
        if holds_anywhere {
            phrases.anywhere.insert(phrase);
            return Ok(());
        }
        if let Some(version) = self.snapshot.catalog.version(path)
            && !version.kind.has_turns()
        {
            let text = formats::render(self.store.ledger.unfiltered_content(version)?);
            phrase = narrowed_to_heading(phrase, &text, quote.lines.0);
        }
        phrases.by_document.entry(path.clone()).or_default().insert(phrase);
        Ok(())
    }

    /// Adds the phrases, and a fingerprint of each document that has phrases of its own or is named with forgotten words.
    fn finish(&self, mut traced: Traced, mut phrases: Phrases) -> Result<Traced> {
        for ids in [&mut traced.traces.facts, &mut traced.shared_facts] {
            ids.sort_unstable();
            ids.dedup();
        }
        traced.traces.phrases = phrases.anywhere.into_iter().collect();
        let filter = ForgetFilter::of(ForgetId::of(&traced.traces, EventId::default()), &traced.traces);

        let sieve = Sieve::new(&phrases.wordings)?;
        let is_named = |path: &&DocPath| {
            sieve.passes(path.as_str()) && filter.is_in_name(path) && self.snapshot.catalog.version(path).is_some()
        };
        let named: BTreeSet<&DocPath> = self.versions.iter().map(|(path, _)| path).filter(is_named).collect();
        let mut documents: Vec<_> = named.into_iter().map(|path| (path, Vec::new())).collect();
        for (path, own_phrases) in phrases.by_document.iter().filter(|(path, _)| !filter.is_in_name(path)) {
            documents.push((path, own_phrases.iter().copied().collect()));
        }
        let Fingerprinted { fingerprints, wordings, .. } = self.fingerprint(documents)?;
        traced.traces.fingerprints = fingerprints;
        phrases.wordings.add_all(wordings);
        traced.wordings = Some(phrases.wordings);
        Ok(traced)
    }

    fn fingerprint(&self, documents: Vec<(&DocPath, Vec<Tombstone>)>) -> Result<Fingerprinted> {
        if documents.is_empty() {
            return Ok(Fingerprinted::default());
        }
        Fingerprinter::new(&self.store.ledger, self.snapshot, self.versions).fingerprint(documents)
    }

    /// The longer words on record that have `word` in them. A secret may be a part of one, where its own hash would not find it.
    fn longer_words(&self, word: &str, sieve: &Sieve) -> Result<FxHashSet<Tombstone>> {
        let word = word.trim().to_lowercase();
        let is_short_and_plain = word.len() < SHORTEST_PART_OF_A_WORD && word.chars().all(char::is_alphabetic);
        if is_short_and_plain || !word.chars().all(char::is_alphanumeric) {
            return Ok(FxHashSet::default());
        }
        let in_version = |(_, version): &(DocPath, Version)| {
            let text = formats::render(self.store.ledger.unfiltered_content(version)?).to_lowercase();
            let longer =
                text.split(|c: char| !c.is_alphanumeric()).filter(|own| own.len() > word.len() && own.contains(&word));
            Ok(longer.filter_map(|own| tombstone(own, Reach::Words)).collect())
        };
        let may_have_it =
            self.store.ledger.versions_where(self.versions, |_, _| false, |_, text| sieve.passes(&text.text))?;
        let found: Vec<Vec<Tombstone>> = may_have_it.into_par_iter().map(in_version).collect::<Result<_>>()?;
        Ok(found.into_iter().flatten().collect())
    }

    /// How the versions that are now history put a fact.
    fn earlier_wordings(&self, fact: &Fact) -> Result<Vec<(DocPath, Quote)>> {
        let is_past = |(path, version): &&(DocPath, Version)| {
            self.snapshot.catalog.version(path).is_none_or(|now| now.hash != version.hash)
        };
        let wordings =
            self.versions.par_iter().filter(is_past).map(|(path, version)| self.wordings_in(path, version, fact));
        Ok(wordings.collect::<Result<Vec<_>>>()?.concat())
    }

    fn wordings_in(&self, path: &DocPath, version: &Version, fact: &Fact) -> Result<Vec<(DocPath, Quote)>> {
        let content = self.store.ledger.unfiltered_content(version)?;
        // Most versions are ruled out without being compiled.
        let last_word = fact.claim().object.split(' ').next_back().unwrap_or_default();
        if !terms::contains_phrase(&content.text, last_word) {
            return Ok(Vec::new());
        }
        let is_current = |quote: &Quote| {
            fact.evidence.iter().any(|now| now.origin.path == *path && now.claim.quote.text == quote.text)
        };
        let digest = self.digests.of_text(&self.snapshot.catalog, path, &content, fact.project())?;
        let claims = digest.names.iter().flat_map(|usage| &usage.claims);
        let earlier = claims.filter(|claim| fact.ids().any(|id| id == claim.id) && !is_current(&claim.quote));
        Ok(earlier.map(|claim| (path.clone(), Quote::clone(&claim.quote))).collect())
    }
}

fn names_of(entity: &Entity) -> impl Iterator<Item = &String> {
    iter::once(&entity.name).chain(&entity.aliases)
}

/// A quote that does not name its subject means the same only in its own document. The user's `I` is the user's everywhere.
fn holds_anywhere(entity: &Entity, quote: &Quote) -> bool {
    entity.name == speakers::USER || names_of(entity).any(|name| terms::contains_phrase(&quote.text, name))
}
