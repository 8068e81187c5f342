//! From the text of a query to its results: the facts that answer it, and the best passages.

use std::{sync::Arc, time::Duration};

use anyhow::{Result, bail, ensure};
use serde::Serialize;

use super::{
    common::{boilerplate_hits::search_without_boilerplate, notes, project_hits},
    operation::{Operation, WaitsFor},
};
use crate::{
    engine::{ActiveModels, Engine, KnowledgeSnapshot, Snapshot, catch_panic},
    error::Error,
    extract::voice,
    formats::terms,
    inference::{Reranker, Role},
    knowledge::{Knowledge, OtherProjects},
    model::{Clock, DocPath, FactLine, Hit, Identity, Lines, Match, NameKey, Passage, Results, Voice, speakers},
    pages,
    search::{self, Compiled, Query, RankedHit, Ranking},
    store::Catalog,
};

/// Every query waits this long for the vectors of a write just before it.
const BRIEF_WAIT: Duration = Duration::from_millis(8);
/// A query that keywords can't answer well has nothing better to do than to wait for them.
const LONG_WAIT: Duration = Duration::from_secs(1);
/// How long after the start of an import a query still waits for its facts.
const WAIT_FOR_FACTS: Duration = Duration::from_millis(300);
/// A page has room for a line from about this many passages beyond its hits. The answer to a question is often spread over many.
const FURTHER_HITS: usize = 20;
const FURTHER_HITS_WHEN_DEEP: usize = 70;
/// A phrase that is nowhere gives this many passages that are near it.
const NEAREST_TO_PHRASE: usize = 5;
/// From this credit on, a related word may stand in for a word of the query in a fact.
const LEAST_SYNONYM_CREDIT: f32 = 0.6;

#[derive(Clone, Copy, Serialize)]
pub(crate) struct Search<'a> {
    pub text: &'a str,
    pub depth: Depth,
    /// Whether each hit is to say what its score is made of.
    pub explain: bool,
    /// The project of the caller's working folder. Other projects rank below it, unless the query has a `project:` filter.
    pub here: Option<&'a str>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
pub(crate) enum Depth {
    Plain,
    Reranked,
}

/// How up to date the results are.
#[derive(Clone, Copy, Serialize)]
struct Freshness {
    /// Every earlier write to the inbox was searched.
    has_inbox: bool,
    has_facts: bool,
}

impl Operation for Search<'_> {
    type Reply = Arc<Results>;

    /// It passes the barrier by itself, because the results say whether that worked.
    const WAITS_FOR: WaitsFor = WaitsFor::Nothing;

    fn perform(self, engine @ Engine { store, embeddings, questions, .. }: &Engine) -> Result<Arc<Results>> {
        ensure!(
            self.text.len() <= Query::MAX_BYTES,
            Error::invalid(
                format!("the query is longer than {} bytes", Query::MAX_BYTES),
                "ask for one thing at a time"
            )
        );
        let passed_barrier = engine.barrier();
        let had_pending_vectors = embeddings.wait_for_edits(BRIEF_WAIT);
        let mut results = self.cached_or_new(engine, passed_barrier)?;
        if results.quality != Match::Good && had_pending_vectors {
            embeddings.wait_for_edits(LONG_WAIT);
            results = self.cached_or_new(engine, passed_barrier)?;
        }
        // People search for what they have forgotten, to check that it is gone. That must not be kept as a question.
        if results.quality != Match::Good && !engine.snapshot().catalog.visibility.filter_for(true).is_in(self.text) {
            questions.add(self.text, store.clock.today());
        }
        Ok(results)
    }
}

impl Search<'_> {
    fn cached_or_new(
        self,
        Engine { store, snapshots, pages, ingest, compiler, models, caches, .. }: &Engine,
        passed_barrier: bool,
    ) -> Result<Arc<Results>> {
        let has_facts = compiler.wait_for_published(WAIT_FOR_FACTS);
        let snapshot = snapshots.latest();
        let knowledge = pages.knowledge();
        let inbox_awaits_git =
            ingest.repositories.pending().iter().any(|folder| folder.starts_with(store.layout.inbox()));
        let has_inbox = passed_barrier && !inbox_awaits_git && !snapshot.backlog_by_source.contains_key("inbox");
        let freshness = Freshness { has_inbox, has_facts };
        let today = store.clock.today();
        let reranker = if self.depth == Depth::Reranked { models.identity(Role::Rerank) } else { None };

        let inputs = (self, snapshot.generation, knowledge.generation, freshness, reranker, today);
        if let Some((results, _)) = caches.results.get(&inputs) {
            return Ok(results);
        }
        let results = Arc::new(catch_panic(|| self.compute(&snapshot, &knowledge, models, freshness, store.clock))?);
        caches.results.put(&inputs, results.clone());
        Ok(results)
    }

    fn compute(
        self,
        snapshot: &Snapshot,
        KnowledgeSnapshot { knowledge, catalog: compiled_from, .. }: &KnowledgeSnapshot,
        models: &ActiveModels,
        freshness: Freshness,
        clock: Clock,
    ) -> Result<Results> {
        let mut query = Query::parse(self.text, clock.today());
        let limit = query.limit;
        query.limit = match self.depth {
            Depth::Reranked => (limit + FURTHER_HITS_WHEN_DEEP).max(search::RERANKED),
            Depth::Plain if query.is_open_question() => limit + FURTHER_HITS,
            Depth::Plain => limit,
        };
        query.keyed = crate::knowledge::places_of_facts(knowledge, &query.text);
        find_speakers(&mut query, knowledge);
        let model = snapshot.semantic_model().map(Arc::as_ref);
        let compiled = Compiled { knowledge, compiled_from, catalog: &snapshot.catalog };
        let search =
            |query: &Query| search::search_compiled(&snapshot.index, Some(compiled), query, model, self.explain);
        let search = |query: &mut Query| search_without_boilerplate(query, knowledge, search);
        let mut ranking = search(&mut query)?;
        let here = self.here.filter(|_| !query.has_project_filter());
        let others = here.and_then(|here| OtherProjects::new(knowledge, here, &query.text));
        let set_aside = match here.zip(others.as_ref()) {
            Some((here, others)) => {
                project_hits::set_others_aside(&mut ranking, &mut query, here, others, &snapshot.catalog, search)?
            }
            None => Vec::new(),
        };

        // These are the reasons why the results may be incomplete.
        let mut shortfalls = notes::on_completeness(snapshot);
        if self.depth == Depth::Reranked
            && !query.text.is_empty()
            && let Err(error) = rerank(snapshot, models, &query, &mut ranking)
        {
            shortfalls.push(format!("These are the plain results: {}.", Error::from(&error).with_hint()));
        }
        shortfalls.extend(pending_work(snapshot, freshness));
        let mut further = project_hits::append(&mut ranking.found, set_aside, limit);

        let facts = answering_facts(snapshot, knowledge, &query, &ranking, others.as_ref());
        let on_sources = notes_on_sources(snapshot, &query, &ranking);
        if ranking.found.is_empty() && query.has_phrase() {
            let phrases = query.loosen_phrases().join("” and “");
            query.limit = NEAREST_TO_PHRASE;
            further = search(&mut query)?.found;
            let note = format!("No passage has “{phrases}” in those very words.");
            ranking.notes.extend((!further.is_empty()).then_some(note));
        }
        let is_current = |path: &DocPath| compiled_from.agrees_on(&snapshot.catalog, path);
        let summary = |period| pages::summary_of_period(knowledge, clock, period, is_current);
        let period = query.bare_period().map(summary).unwrap_or_default();
        let as_hits = |found: Vec<RankedHit>| found.into_iter().map(|found| hit(snapshot, knowledge, found)).collect();
        Ok(Results {
            asks_for_list: query.asks_for_list(),
            query: self.text.to_owned(),
            fresh: freshness.has_inbox,
            complete: shortfalls.is_empty(),
            notes: [query.notes, on_sources, ranking.notes, shortfalls].concat(),
            quality: if period.is_empty() { ranking.quality } else { Match::Good },
            facts,
            hits: as_hits(ranking.found),
            further: as_hits(further),
            period,
        })
    }
}

/// Lets `by:` find people by their aliases, and in the lines of minutes, which only compiled knowledge tells.
fn find_speakers(query: &mut Query, knowledge: &Knowledge) {
    if query.speakers().is_empty() {
        return;
    }
    let spellings = query.speakers().iter().flat_map(|name| [name.clone(), format!("@{name}")]);
    let full_names: Vec<String> =
        spellings.filter_map(|name| Some(knowledge.entity(NameKey::of(&name))?.name.clone())).collect();
    let is_wanted =
        |speaker: &str| query.speakers().iter().chain(&full_names).any(|name| terms::contains_phrase(speaker, name));
    let speeches = knowledge.speeches(is_wanted);
    query.widen_speakers(full_names, speeches);
}

fn rerank(snapshot: &Snapshot, active: &ActiveModels, query: &Query, ranking: &mut Ranking) -> Result<()> {
    let models = active.current();
    let Some((name, identity)) = models.config.chosen(Role::Rerank).zip(active.identity(Role::Rerank)) else {
        bail!(Error::invalid("no reranker is installed", "run `skc models add rerank`"));
    };
    let reranker = active.reranker.get(identity, || Reranker::load(&models, name))?;
    search::rerank(&snapshot.index, &reranker, &query.text, &mut ranking.found)
}

fn pending_work(snapshot: &Snapshot, freshness: Freshness) -> Vec<String> {
    let mut notes = Vec::new();
    if !freshness.has_inbox {
        notes.push("The latest writes to inbox/ are still being compiled, and may be missing here.".into());
    } else if snapshot.uncompared > 0 {
        notes.push("Followed folders are still being compared with the disk, so their hits may be out of date.".into());
    } else if snapshot.backlog > 0 || !freshness.has_facts {
        notes.push("Some files are still being compiled.".into());
    }
    if snapshot.vectors_pending() > 0 {
        notes.push("Some vectors are pending, so those passages match by keywords only.".into());
    }
    notes
}

/// Notes on the sources that the query names and that do not exist, and on those of its hits that are offline.
fn notes_on_sources(snapshot: &Snapshot, query: &Query, ranking: &Ranking) -> Vec<String> {
    let mut notes = Vec::new();
    for wanted in query.places().filter(|name| !name.starts_with('@')) {
        if !snapshot.sources().any(|source| source.name.as_str().to_lowercase() == wanted.to_lowercase()) {
            let filters: Vec<String> =
                snapshot.listed_sources().map(|source| format!("in:{:?}", source.name.as_str())).collect();
            notes.push(format!("There is no source named {wanted}. Try {}.", filters.join(", ")));
        }
    }
    for folder in snapshot.offline.keys() {
        if ranking.found.iter().any(|found| found.entry.path.is_within(folder)) {
            notes.push(format!("sources/{folder} is offline, so its hits are as it was last seen."));
        }
    }
    notes
}

fn answering_facts(
    snapshot: &Snapshot,
    knowledge: &Knowledge,
    query: &Query,
    ranking: &Ranking,
    others: Option<&OtherProjects>,
) -> Vec<FactLine> {
    let synonyms = |term: &str| {
        let related = snapshot.semantic_model().into_iter().flat_map(|model| model.related(term));
        related.filter(|(_, credit)| *credit >= LEAST_SYNONYM_CREDIT).map(|(other, _)| terms::hash(other)).collect()
    };
    let hits: Vec<_> = ranking.found.iter().map(|found| (&found.entry.path, found.passage.lines)).collect();
    crate::knowledge::facts_for_query(knowledge, &query.text, &hits, query.is_narrowed(), others, synonyms)
}

fn hit(
    snapshot: &Snapshot,
    knowledge: &Knowledge,
    RankedHit { entry, passage, layout, corrections, explanation, .. }: RankedHit,
) -> Hit {
    let (voice, has_foreign) = voice_of(&snapshot.catalog, knowledge, &entry.path, &passage);
    let is_in_passage = |Lines(first, last): Lines| first <= passage.lines.1 && passage.lines.0 <= last;
    let wrong = knowledge.withdrawn_from(&entry.path).iter().filter(|wrong| is_in_passage(wrong.quote.lines));
    Hit {
        path: snapshot.catalog.mount_path(&entry.path),
        lines: passage.lines,
        origin: snapshot.origin(&entry.path),
        title: entry.metadata.title.clone(),
        wrong: wrong.map(|wrong| wrong.quote.text.to_string()).collect(),
        fix: knowledge.fix_at(&entry.path, passage.lines).map(pages::cure),
        corrections,
        headings: passage.headings,
        date: passage.date,
        precision: passage.precision,
        foreign: voice.is_surely_foreign(),
        voice,
        partly_foreign: has_foreign && !voice.is_surely_foreign(),
        speaker: passage.speaker,
        turn: passage.turn,
        text: passage.text,
        layout,
        explanation,
    }
}

/// The voice of most of a passage, and whether any of it is foreign.
fn voice_of(catalog: &Catalog, knowledge: &Knowledge, path: &DocPath, passage: &Passage) -> (Voice, bool) {
    let Some(version) = catalog.version(path) else { return (Voice::Foreign, true) };
    if let Some(digest) = knowledge.digest(path) {
        let (voice, has_foreign) = digest.voice_of(passage.lines);
        let is_assistants = passage.speaker.as_deref().is_some_and(speakers::is_assistant);
        return (if is_assistants { voice.max(Voice::Assistant) } else { voice }, has_foreign);
    }
    // Until its document is compiled, only its file and its speaker tell.
    let of_file = voice::of_file(path, version.kind, catalog.placement(path, version));
    match &passage.speaker {
        Some(speaker) => (voice::of_turn(path, of_file, speaker, false, &Identity::default()), false),
        None => (of_file, false),
    }
}
