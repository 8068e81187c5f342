//! Gives what an agent should be reminded of at this moment of a conversation, which is usually nothing.

use std::time::Duration;

use anyhow::Result;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::operation::{Operation, WaitsFor};
use crate::{
    engine::{Engine, KnowledgeSnapshot},
    extract::signatures_of,
    formats::terms::{self, Kind},
    knowledge::{Knowledge, Prompt},
    model::{DocPath, NameKey, ProjectFolder},
    pages,
    search::Index,
    store::AlreadyRecalled,
};

/// The rest of a longer prompt is most likely pasted, and shares some words with everything.
const PROMPT_BYTES: usize = 600;
/// A small store is treated as if it had this many passages, so that a word is not common for being in a few.
const ASSUMED_PASSAGES: f32 = 500.0;
/// A term that is in a greater share of the passages tells nothing.
const COMMON_SHARE: f32 = 0.1;
const LONGEST_NAME_WORDS: usize = 3;
const WAIT_FOR_A_SCOPE: Duration = Duration::from_millis(80);

/// The hooks of calls that fail at the same time must not both give one fix.
static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());

#[derive(Serialize, Deserialize)]
pub(crate) struct Recall {
    pub session: String,
    /// The project of the agent's working folder.
    pub here: Option<ProjectFolder>,
    pub cue: Cue,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Cue {
    /// What the user has typed.
    Prompt(String),
    /// The masked lines that tell why a call has failed, as they are recorded.
    Failure(String),
}

impl Operation for Recall {
    /// The text for the agent's context, or an empty one.
    type Reply = String;

    /// An agent is waiting, so the knowledge is taken as it is.
    const WAITS_FOR: WaitsFor = WaitsFor::Nothing;

    fn perform(self, Engine { store, pages, snapshots, compiler, scope, .. }: &Engine) -> Result<String> {
        // This call may be the one that has opened the scope.
        if scope.is_some() && pages.knowledge().generation == 0 {
            compiler.wait_for_published(WAIT_FOR_A_SCOPE);
        }
        let KnowledgeSnapshot { knowledge, catalog, .. } = &*pages.knowledge();
        let latest = snapshots.latest();
        // The knowledge may lag behind an edit or a forget.
        let may_give = |path: &DocPath| self.is_elsewhere(path) && catalog.agrees_on(&latest.catalog, path);
        let project = self.here.as_ref().map(|here| NameKey::of(&store.projects.name_of(here)));
        let _only_one = ONE_AT_A_TIME.lock();
        let already = AlreadyRecalled::open(&store.layout, &self.session);
        match &self.cue {
            Cue::Failure(lines) => fix(knowledge, lines, project, &already, may_give),
            Cue::Prompt(text) => {
                let text = &text[..text.floor_char_boundary(PROMPT_BYTES)];
                let index = &latest.index;
                let sentences = text.split(['\n', '?', '!']).flat_map(|line| line.split(". "));
                let sentences = sentences.map(|sentence| weights(index, sentence)).collect::<Result<_>>()?;
                let prompt = Prompt { sentences, names: possible_names(text), project, may_give: &may_give };
                let bearing = knowledge.bearing_on(&prompt).into_iter().filter(|next| !text.contains(next.words()));
                let (text, given) = pages::recall::of_statements(bearing.filter(|next| !already.has(&next.key())));
                already.add(given.iter().map(|statement| statement.key()))?;
                Ok(text)
            }
        }
    }
}

impl Recall {
    /// Agents and skc's own hook name a log after its session, and the agent still knows what is in that.
    fn is_elsewhere(&self, path: &DocPath) -> bool {
        let stem = path.file().stem().to_owned();
        stem != self.session && !stem.ends_with(&format!("-{}", self.session))
    }
}

fn fix(
    knowledge: &Knowledge,
    lines: &str,
    project: Option<NameKey>,
    already: &AlreadyRecalled,
    may_give: impl Fn(&DocPath) -> bool,
) -> Result<String> {
    let signatures = signatures_of(lines).into_iter().map(|(signature, _)| signature);
    let new = signatures.filter(|signature| !already.has(&signature.to_string()));
    let (text, given) =
        pages::recall::of_fixes(new.filter_map(|signature| knowledge.fix_for(signature, project, &may_give)));
    already.add(given.iter().map(|known| known.fix.signature.to_string()))?;
    Ok(text)
}

/// The rarer a term is in the store, the more it tells.
fn weights(index: &Index, text: &str) -> Result<FxHashMap<u32, f32>> {
    let mut words = Vec::new();
    terms::each(text, |term, kind| words.extend((kind == Kind::Word).then(|| term.to_owned())));
    words.sort_unstable();
    words.dedup();
    let passages = (index.passage_count() as f32).max(ASSUMED_PASSAGES);
    let weigh = |term: &String| {
        let share = index.passages_with(term)?.max(1) as f32 / passages;
        Ok((terms::hash(term), (COMMON_SHARE / share).ln().max(0.0)))
    };
    words.iter().map(weigh).collect()
}

fn possible_names(text: &str) -> Vec<NameKey> {
    let bare = |word: &'_ str| word.trim_matches(|c: char| !c.is_alphanumeric()).trim_end_matches("'s").to_owned();
    let words: Vec<String> = text.split_whitespace().map(bare).collect();
    let runs = (1..=LONGEST_NAME_WORDS).flat_map(|length| words.windows(length));
    let mut names: Vec<NameKey> = runs.map(|run| NameKey::of(&run.join(" "))).collect();
    names.sort_unstable();
    names.dedup();
    names
}
