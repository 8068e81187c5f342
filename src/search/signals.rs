//! The named signals that rank a candidate, and their weights.
//!
//! Each is on a scale of about 0 to 1 that does not depend on the model or on the size of the store, so one set of
//! weights serves notes and conversations side by side. `scripts/bench/retrieval.py --fit` writes them.

use std::{
    collections::{BTreeMap, HashMap},
    sync::LazyLock,
};

use super::{Index, Query, cues, lexical::Lexical, semantic::Semantic};
use crate::{
    formats::terms::{self, Kind},
    model::{Explanation, SignalScore, speakers},
};

macro_rules! signals {
    ($($(#[doc = $doc:literal])+ $name:ident,)*) => {
        #[derive(Clone, Copy, Default, serde::Deserialize)]
        #[serde(deny_unknown_fields)]
        pub(super) struct Signals {
            $($(#[doc = $doc])+ pub $name: f32,)*
        }

        impl Signals {
            fn named(&self) -> impl Iterator<Item = (&'static str, f32)> {
                [$((stringify!($name), self.$name)),*].into_iter()
            }
        }
    };
}

signals! {
    /// BM25, as a share of the best.
    words,
    /// The share of the query's identifiers that it spells exactly.
    exact,
    /// How nearly the query is its document's title.
    title,
    /// The share of the query that it or its neighbours hold, counting words of like meaning in part.
    related,
    /// The likeness of its vector to the query's.
    meaning,

    /// How much closer to the query it is when read with the passages around it.
    context,
    /// BM25 of its whole note, or of its day of the conversation, as a share of the best.
    whole_words,
    /// The likeness of the closest passage there.
    whole_meaning,
    /// For a note, how much closer it is to the best few notes than to the query.
    feedback,
    /// The query names its speaker.
    speaker,
    /// An assistant said it, and the query does not ask what the assistant said.
    assistant,
    /// It is from the days that the query names, or soon after.
    date,

    /// How long the turn is, from -1 for one word to 0 for fifty.
    length,

    /// The speaker talks about themselves.
    personal,
    /// The turn is among the first of its day, when news is told.
    opening,
}

static WEIGHTS: LazyLock<Signals> =
    LazyLock::new(|| toml::from_str(include_str!("weights.toml")).expect("the weights are tested"));

impl Signals {
    pub(crate) fn score(&self) -> f32 {
        self.named().zip(WEIGHTS.named()).map(|((_, value), (_, weight))| value * weight).sum()
    }

    pub(crate) fn explain(&self) -> Explanation {
        let shares = self.named().zip(WEIGHTS.named()).filter(|((_, value), _)| *value != 0.0);
        let signals: BTreeMap<_, _> =
            shares.map(|((name, value), (_, weight))| (name, SignalScore { value, points: value * weight })).collect();
        Explanation { score: self.score(), signals }
    }
}

/// How much a word counts in another run of messages by one speaker, by that run's distance: two before to two after.
const RUN_CREDIT: [f32; 5] = [0.5, 0.45, 0.65, 0.35, 0.3];
/// And in a question that was just put to the speaker.
const QUESTION_CREDIT: f32 = 0.8;
/// And in the next or the previous passage of a note.
const PASSAGE_CREDIT: f32 = 0.5;
/// Context reaches this many passages each way.
pub(super) const REACH: usize = 8;
const FEEDBACK_NOTES: usize = 5;

/// The signals of each of `slots`.
pub(super) fn measure(
    index: &Index,
    query: &Query,
    lexical: &Lexical,
    semantic: &Semantic,
    slots: &[usize],
) -> Vec<Signals> {
    let wants_assistant = cues::asks_of_assistant(&query.text);
    let likeness = |slot: usize| semantic.likeness(slot, lexical);
    let best = |scores: &mut dyn Iterator<Item = f32>| scores.fold(f32::MIN_POSITIVE, f32::max);
    let best_words = best(&mut slots.iter().map(|&slot| lexical.bm25[slot]));
    let best_sitting = best(&mut slots.iter().map(|&slot| lexical.sittings[index.rows[slot].sitting as usize]));
    let mut closest: HashMap<u32, f32> = HashMap::new();
    for &slot in slots {
        let known = closest.entry(index.rows[slot].sitting).or_insert(f32::MIN);
        *known = known.max(likeness(slot));
    }
    let mut is_named: HashMap<&str, bool> = HashMap::new();
    let mut neighbours = Vec::new();

    let mut all: Vec<Signals> = Vec::with_capacity(slots.len());
    for &slot in slots {
        let (row, entry, meaning) = (&index.rows[slot], index.entry_at(slot), likeness(slot));
        neighbours.clear();
        neighbours.extend(index.neighbours(slot, REACH));
        let is_question = |other: usize, run: i8| run == -1 && index.rows[other].traits.manner.asks;
        let credit_at = |other: usize, run: i8| match row.traits.speaker {
            None => PASSAGE_CREDIT,
            Some(_) if is_question(other, run) => QUESTION_CREDIT,
            Some(_) => RUN_CREDIT[(run + 2) as usize],
        };
        let (title_weight, title_words) = lexical.titles.get(&slot).copied().unwrap_or_default();
        let mut signals = Signals {
            words: lexical.bm25[slot] / best_words,
            exact: lexical.share(|term| f32::from(term.kind == Kind::Compound && term.is_in(slot))),
            title: title_weight / lexical.total
                * (f32::from(title_words) / f32::from(entry.title_words.max(1))).min(1.0),
            related: lexical.share(|term| {
                neighbours
                    .iter()
                    .fold(term.credit(slot), |most, &(other, run)| most.max(term.credit(other) * credit_at(other, run)))
            }),
            meaning,
            context: semantic.likeness_in_context(slot).map_or(0.0, |in_context| in_context - meaning),
            whole_words: lexical.sittings[row.sitting as usize] / best_sitting,
            whole_meaning: closest[&row.sitting],
            date: query.period.map_or(0.0, |period| {
                // Things are told some days after they happen, and seldom before.
                let (early, late) =
                    ((period.first - row.traits.date).get_days(), (row.traits.date - period.last).get_days());
                (-((3 * early).max(late).max(0) as f32) / 7.0).exp()
            }),
            ..Signals::default()
        };
        if let Some(speaker) = row.traits.speaker.map(|speaker| entry.speakers[usize::from(speaker)].as_str()) {
            signals.speaker = f32::from(*is_named.entry(speaker).or_insert_with(|| names(lexical, speaker)));
            signals.assistant = f32::from(speakers::is_assistant(speaker) && !wants_assistant);

            signals.personal = f32::from(row.traits.manner.personal) / 100.0;
            signals.opening = f32::from(row.opens);
            signals.length = (f32::from(row.traits.words.clamp(1, 50)).ln() / 50_f32.ln()) - 1.0;
        }
        all.push(signals);
    }
    add_feedback(index, semantic, slots, &mut all);
    all
}

/// Notes on a subject resemble each other more than they resemble a question about it.
fn add_feedback(index: &Index, semantic: &Semantic, slots: &[usize], all: &mut [Signals]) {
    let is_embedded_note =
        |&at: &usize| index.rows[slots[at]].traits.speaker.is_none() && index.vectors.get(slots[at]).is_some();
    let mut notes: Vec<(f32, usize)> = (0..slots.len())
        .filter(is_embedded_note)
        .map(|at| (all[at].whole_words + all[at].words / 3.0 + 2.0 * all[at].meaning, at))
        .collect();
    // In a handful of notes, the best few would be most of them.
    if notes.len() < 4 * FEEDBACK_NOTES {
        return;
    }
    notes.sort_by(|a, b| index.best_first((a.0, slots[a.1]), (b.0, slots[b.1])));
    let Some(centre) = semantic.centre_of(notes.iter().take(FEEDBACK_NOTES).map(|&(_, at)| slots[at])) else { return };
    let gains: Vec<f32> =
        notes.iter().map(|&(_, at)| centre.likeness_of(slots[at]).unwrap_or_default() - all[at].meaning).collect();
    // Against the gain of the best notes, so that they stay on a level with turns.
    let level = gains[..2 * FEEDBACK_NOTES].iter().sum::<f32>() / (2 * FEEDBACK_NOTES) as f32;
    notes.iter().zip(gains).for_each(|(&(_, at), gain)| all[at].feedback = gain - level);
}

fn names(lexical: &Lexical, speaker: &str) -> bool {
    let mut is_named = false;
    terms::each(speaker, |part, _| is_named |= lexical.terms.iter().any(|term| term.text == part));
    is_named && !speakers::is_role(speaker)
}
