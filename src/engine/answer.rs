//! From the text of a query to its results.

use std::{num::NonZeroUsize, sync::Arc, time::Duration};

use anyhow::{Result, ensure};
use jiff::civil::Date;
use lru::LruCache;
use parking_lot::Mutex;

use super::{Engine, Snapshot, guarded, status::notes};
use crate::{
    compile::{
        self, Knowledge,
        voice::{self, Placement},
    },
    formats::terms,
    infer::{Reranker, Role},
    model::{Advice, DocPath, Hash, Hit, Identity, Lines, Match, Passage, Results, Voice, speakers},
    search::{self, Found, Query},
};

/// Every query waits this long for the vectors of a write just before it.
const BRIEFLY: Duration = Duration::from_millis(8);
/// A query that keywords can't answer well has nothing better to do than wait for them.
const PATIENTLY: Duration = Duration::from_secs(1);
/// A daemon that a query has just started is given until this age to load its embedder.
const WARM_UP: Duration = Duration::from_millis(400);

/// How long after the start of an import a query still waits for its facts.
const FOR_FACTS: Duration = Duration::from_millis(300);
/// The credit from which a related word may stand in for the query's in a fact.
const SYNONYM: f32 = 0.6;

#[derive(Clone, Copy, Default, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Depth {
    #[default]
    Plain,
    Reranked,
}

/// Recent results. One `rg` looks the same file up nine times.
pub(super) struct Memo(Mutex<LruCache<String, (Circumstances, Arc<Results>)>>);

/// All that results depend on, beside the query.
#[derive(Clone, Copy, PartialEq)]
struct Circumstances {
    generation: u64,
    edition: u64,
    /// Whether the facts are up to date.
    is_compiled: bool,
    fresh: bool,
    explain: bool,
    depth: Depth,
    /// Of the reranker, if it is wanted and installed.
    reranker: Option<Hash>,
    today: Date,
}

impl Default for Memo {
    fn default() -> Self {
        Self(Mutex::new(LruCache::new(NonZeroUsize::new(64).expect("not zero"))))
    }
}

impl Engine {
    pub fn search(&self, text: &str, depth: Depth, explain: bool) -> Result<Arc<Results>> {
        ensure!(
            text.len() <= Query::MAX_BYTES,
            Advice::new(format!("the query is longer than {} bytes", Query::MAX_BYTES), "ask for one thing at a time")
        );
        let (shared, fresh) = (&*self.shared, self.barrier());
        let was_busy = shared.lanes.await_recent(shared, WARM_UP.saturating_sub(shared.started.elapsed()).max(BRIEFLY));
        let mut results = self.answer(text, fresh, depth, explain)?;
        if results.quality != Match::Good && was_busy {
            shared.lanes.await_recent(shared, PATIENTLY);
            results = self.answer(text, fresh, depth, explain)?;
        }
        // People search for what they have forgotten, to check that it is gone.
        if results.quality != Match::Good && !self.snapshot().catalog.discretion.of_any(true).is_in(text) {
            shared.questions.note(text, shared.clock.today());
        }
        Ok(results)
    }

    fn answer(&self, text: &str, fresh: bool, depth: Depth, explain: bool) -> Result<Arc<Results>> {
        let is_compiled = self.shared.pace.wait(FOR_FACTS);
        let (snapshot, edition) = (self.snapshot(), self.edition());
        let awaits_git =
            self.shared.repositories.pending().iter().any(|folder| folder.starts_with(self.layout().inbox()));
        let fresh = fresh && !snapshot.waiting.contains_key("inbox") && !awaits_git;
        let models = self.shared.models();
        let chosen = models.config.chosen(Role::Rerank).filter(|_| depth == Depth::Reranked);
        let now = Circumstances {
            depth,
            reranker: chosen.and_then(|name| models.identity(name).ok()),
            generation: snapshot.generation,
            edition: edition.number,
            is_compiled,
            fresh,
            explain,
            today: self.shared.clock.today(),
        };
        if let Some((_, results)) = self.memo.0.lock().get(text).filter(|(then, _)| *then == now) {
            return Ok(results.clone());
        }
        let reranker = (depth == Depth::Reranked).then(|| {
            let absent = || Advice::new("no reranker is installed", "run `skc models add rerank`");
            let (name, identity) = chosen.zip(now.reranker).ok_or_else(absent)?;
            self.shared.reranker.get(identity, || Reranker::load(&models, name))
        });
        let results = Arc::new(guarded(|| compute(&snapshot, &edition.knowledge, text, reranker, now))?);
        self.memo.0.lock().put(text.to_owned(), (now, results.clone()));
        Ok(results)
    }
}

fn compute(
    snapshot: &Snapshot,
    knowledge: &Knowledge,
    text: &str,
    reranker: Option<Result<Arc<Reranker>>>,
    now: Circumstances,
) -> Result<Results> {
    let mut query = Query::parse(text, now.today);
    let meaning = snapshot.meaning().map(Arc::as_ref);
    let limit = query.limit;
    query.limit = limit.max(if reranker.is_some() { search::RERANKED } else { 0 });
    let (mut ranking, mut gaps) = (search::search(&snapshot.index, &query, meaning, now.explain)?, notes(snapshot));
    let reranked = reranker
        .filter(|_| !query.text.is_empty())
        .map(|reranker| search::rerank(&snapshot.index, &*reranker?, &query.text, &mut ranking.found));
    if let Some(Err(error)) = reranked {
        let Advice { error, hint } = (&error).into();
        gaps.push(format!("These are the plain results: {error}; {hint}."));
    }
    ranking.found.truncate(limit);
    if !now.fresh {
        gaps.push("The latest writes to inbox/ are still being compiled, and may be missing here.".into());
    } else if snapshot.backlog > 0 || !now.is_compiled {
        gaps.push("Some files are still being compiled.".into());
    }
    if meaning.is_some() && snapshot.index.vectors_missing() > 0 {
        gaps.push("Some vectors are pending, so those passages match by keywords only.".into());
    }
    let unknown_places = query
        .places()
        .filter(|place| !place.starts_with('@'))
        .filter(|place| !snapshot.sources().any(|source| source.name.as_str().to_lowercase() == place.to_lowercase()));
    let mut remarks: Vec<String> = unknown_places
        .map(|place| {
            let names: Vec<String> =
                snapshot.listed_sources().map(|source| format!("in:{:?}", source.name.as_str())).collect();
            format!("There is no source named {place}. Try {}.", names.join(", "))
        })
        .collect();
    let offline =
        snapshot.offline.keys().filter(|folder| ranking.found.iter().any(|found| found.entry.path.is_within(folder)));
    remarks.extend(offline.map(|folder| format!("sources/{folder} is offline, so its hits are as it was last seen.")));
    let places: Vec<_> = ranking.found.iter().map(|found| (&found.entry.path, found.passage.lines)).collect();
    let related = |term: &str| {
        let close =
            meaning.into_iter().flat_map(|meaning| meaning.related(term)).filter(|(_, credit)| *credit >= SYNONYM);
        close.map(|(other, _)| terms::hash(other)).collect()
    };
    let facts = compile::answering(knowledge, &query.text, &places, query.is_narrowed(), related);
    let hit = |Found { entry, passage, reading, explanation, .. }| {
        let (voice, has_foreign) = voice_of(snapshot, knowledge, &entry.path, &passage);
        let is_within = |lines: Lines| lines.0 <= passage.lines.1 && passage.lines.0 <= lines.1;
        let wrong = knowledge.withdrawn_from(&entry.path).iter().filter(|wrong| is_within(wrong.quote.lines));
        Hit {
            path: snapshot.catalog.shown_path(&entry.path),
            lines: passage.lines,
            origin: snapshot.origin(&entry.path),
            title: entry.metadata.title.clone(),
            headings: passage.headings,
            date: passage.date,
            foreign: voice.is_surely_foreign(),
            voice,
            partly_foreign: has_foreign && !voice.is_surely_foreign(),
            wrong: wrong.map(|wrong| wrong.quote.text.to_string()).collect(),
            speaker: passage.speaker,
            turn: passage.turn,
            text: passage.text,
            reading,
            explanation,
        }
    };
    Ok(Results {
        query: text.to_owned(),
        fresh: now.fresh,
        complete: gaps.is_empty(),
        notes: [query.notes, remarks, ranking.notes, gaps].concat(),
        quality: ranking.quality,
        facts,
        hits: ranking.found.into_iter().map(hit).collect(),
    })
}

/// The voice of most of a passage, and whether any of it is foreign. Until its document is compiled, only its file and its
/// speaker tell.
fn voice_of(snapshot: &Snapshot, knowledge: &Knowledge, path: &DocPath, passage: &Passage) -> (Voice, bool) {
    let catalog = &snapshot.catalog;
    let Some(version) = catalog.version(path) else { return (Voice::Foreign, true) };
    let of_file = voice::of_file(path, version.kind, Placement::new(catalog.sources.get(path.source()), version));
    match (knowledge.digest(path), &passage.speaker) {
        (Some(digest), speaker) => {
            let (voice, has_foreign) = digest.voice_of(passage.lines);
            let is_assistants = speaker.as_deref().is_some_and(speakers::is_assistant);
            (if is_assistants { voice.max(Voice::Assistant) } else { voice }, has_foreign)
        }
        (None, Some(speaker)) => (voice::of_turn(path, of_file, speaker, false, &Identity::default()), false),
        (None, None) => (of_file, false),
    }
}
