//! Measures the signals of a query's candidates.

use std::collections::HashMap;

use jiff::civil::Date;

use super::{
    Index, Query, cues,
    entry::Row,
    inspector::Inspector,
    lexical::Lexical,
    scored::Scored,
    semantic::Semantic,
    signals::Signals,
    turns::{MOST_SPEAKER_CHANGES, Neighbour},
};
use crate::{
    formats::terms::{self, Kind},
    model::{Period, speakers},
};

/// How much a word counts in a neighbouring turn, by the changes of speaker on the way there, from -2 to 2.
const TURN_CREDIT: [f32; 5] = [0.5, 0.45, 0.65, 0.35, 0.3];
/// How much a word counts in a question that was just put to the speaker.
const QUESTION_CREDIT: f32 = 0.8;
/// How much a word counts in the next or the previous passage of a note.
const PASSAGE_CREDIT: f32 = 0.5;
/// The words of up to this many passages each way count for a turn.
const REACH: usize = 8;
/// The `date` signal falls by a factor of e for each this many days after the period.
const DATE_DECAY_DAYS: f32 = 7.0;
/// A day before the period counts as this many days after it. Things are told some days after they happen, and seldom
/// before.
const EARLY_DAY_COST: i32 = 3;
/// A turn with this many words loses nothing for its length.
const FULL_TURN_WORDS: u16 = 50;
/// The `feedback` signal compares each note with the centre of this many of the best.
const FEEDBACK_NOTES: usize = 5;
/// With fewer notes than this there is no feedback, because the best few would be most of them.
const LEAST_NOTES_FOR_FEEDBACK: usize = 4 * FEEDBACK_NOTES;
/// Feedback is measured against the mean gain of this many of the best notes, so that they stay on a level with turns.
const BASELINE_NOTES: usize = 2 * FEEDBACK_NOTES;

/// The signals of each of `slots`, in the same order.
pub(super) fn measure(
    index: &Index,
    query: &Query,
    inspector: &Inspector,
    semantic: &Semantic,
    slots: &[usize],
) -> Vec<Signals> {
    let mut measurer = Measurer::new(index, query, &inspector.lexical, semantic, slots);
    let mut signals: Vec<Signals> = slots.iter().map(|&slot| measurer.signals_of(slot)).collect();
    add_feedback(index, semantic, slots, &mut signals);
    for (signals, &slot) in signals.iter_mut().zip(slots) {
        let stated = inspector.stated(slot);
        signals.statement = stated.share;
        signals.date = signals.date.max(f32::from(stated.tells_of_period));
    }
    signals
}

/// What the candidates of one query have in common, so that it is worked out once.
struct Measurer<'a> {
    index: &'a Index,
    lexical: &'a Lexical,
    semantic: &'a Semantic<'a>,
    period: Option<Period>,
    asks_of_assistant: bool,
    /// The highest BM25 score of any candidate, and of any candidate's sitting. Neither is zero.
    best_bm25: f32,
    best_sitting_bm25: f32,
    /// The highest likeness among the candidates of each sitting.
    best_likeness_by_sitting: HashMap<u32, f32>,
    /// Whether the query names each speaker met so far.
    is_speaker_named: HashMap<&'a str, bool>,
    /// This buffer is used again for each candidate, to save an allocation.
    neighbours: Vec<Neighbour>,
}

impl<'a> Measurer<'a> {
    fn new(index: &'a Index, query: &Query, lexical: &'a Lexical, semantic: &'a Semantic<'a>, slots: &[usize]) -> Self {
        let bm25 = slots.iter().map(|&slot| lexical.bm25[slot]);
        let sitting_bm25 = slots.iter().map(|&slot| lexical.sitting_bm25[index.rows[slot].sitting as usize]);
        let mut best_likeness_by_sitting = HashMap::new();
        for &slot in slots {
            let best = best_likeness_by_sitting.entry(index.rows[slot].sitting).or_insert(f32::MIN);
            *best = best.max(semantic.likeness_or_estimate(slot, lexical));
        }
        Self {
            index,
            lexical,
            semantic,
            period: query.period,
            asks_of_assistant: cues::asks_of_assistant(&query.text),
            best_bm25: bm25.fold(f32::MIN_POSITIVE, f32::max),
            best_sitting_bm25: sitting_bm25.fold(f32::MIN_POSITIVE, f32::max),
            best_likeness_by_sitting,
            is_speaker_named: HashMap::new(),
            neighbours: Vec::new(),
        }
    }

    /// Measures every signal but `feedback`, which depends on the signals of the other candidates.
    fn signals_of(&mut self, slot: usize) -> Signals {
        let Self { index, lexical, semantic, .. } = *self;
        let row = &index.rows[slot];
        let entry = index.entry_at(slot);
        let meaning = semantic.likeness_or_estimate(slot, lexical);
        let title = lexical.title_matches.get(&slot).copied().unwrap_or_default();
        let share_of_title = (f32::from(title.words) / f32::from(entry.title_words.max(1))).min(1.0);
        let mut signals = Signals {
            words: lexical.bm25[slot] / self.best_bm25,
            exact: lexical.share(|term| f32::from(term.kind == Kind::Compound && term.is_in(slot))),
            title: title.weight / lexical.total_weight * share_of_title,
            related: self.related_signal(slot, row),
            meaning,
            context: semantic.likeness_in_context(slot).map_or(0.0, |in_context| in_context - meaning),
            whole_words: lexical.sitting_bm25[row.sitting as usize] / self.best_sitting_bm25,
            whole_meaning: self.best_likeness_by_sitting[&row.sitting],
            date: self.period.map_or(0.0, |period| date_signal(period, row.traits.date)),
            ..Signals::default()
        };
        if let Some(speaker) = row.traits.speaker {
            let speaker = entry.speakers[usize::from(speaker)].as_str();
            let is_named = *self.is_speaker_named.entry(speaker).or_insert_with(|| names_speaker(lexical, speaker));
            signals.speaker = f32::from(is_named);
            signals.assistant = f32::from(speakers::is_assistant(speaker) && !self.asks_of_assistant);
            signals.personal = f32::from(row.traits.manner.personal) / 100.0;
            signals.opening = f32::from(row.is_opening);
            signals.length = length_signal(row.traits.words);
        }
        signals
    }

    /// Each term counts where it earns most: in the passage itself, or at a discount in one of its neighbours.
    fn related_signal(&mut self, slot: usize, row: &Row) -> f32 {
        self.neighbours.clear();
        self.neighbours.extend(self.index.neighbours(slot, REACH));
        self.lexical.share(|term| {
            let mut best = term.credit(slot);
            for &neighbour in &self.neighbours {
                best = best.max(term.credit(neighbour.slot) * neighbour_credit(self.index, row, neighbour));
            }
            best
        })
    }
}

/// How much a word of `neighbour` counts for the passage of `row`.
#[inline]
fn neighbour_credit(index: &Index, row: &Row, neighbour: Neighbour) -> f32 {
    if row.traits.speaker.is_none() {
        PASSAGE_CREDIT
    } else if neighbour.speaker_changes == -1 && index.rows[neighbour.slot].traits.manner.asks {
        QUESTION_CREDIT
    } else {
        TURN_CREDIT[(neighbour.speaker_changes + MOST_SPEAKER_CHANGES) as usize]
    }
}

/// This is 1 within the period, and falls towards 0 on either side of it.
fn date_signal(period: Period, date: Date) -> f32 {
    let days_early = (period.first - date).get_days();
    let days_late = (date - period.last).get_days();
    let distance = (EARLY_DAY_COST * days_early).max(days_late).max(0);
    (-(distance as f32) / DATE_DECAY_DAYS).exp()
}

fn length_signal(words: u16) -> f32 {
    f32::from(words.clamp(1, FULL_TURN_WORDS)).ln() / f32::from(FULL_TURN_WORDS).ln() - 1.0
}

/// Whether the query has a word of the speaker's name. A role, such as "assistant", is not a name.
fn names_speaker(lexical: &Lexical, speaker: &str) -> bool {
    let mut is_named = false;
    terms::each(speaker, |part, _| is_named |= lexical.terms.iter().any(|term| term.text == part));
    is_named && !speakers::is_role(speaker)
}

/// Sets the `feedback` signal of the candidates that are from notes. It helps because notes on a subject resemble each
/// other more than they resemble a question about it.
fn add_feedback(index: &Index, semantic: &Semantic, slots: &[usize], signals: &mut [Signals]) {
    // Each note has a rough score, and its position in `slots` and `signals`.
    let mut notes: Vec<(Scored, usize)> = Vec::new();
    for (position, &slot) in slots.iter().enumerate() {
        if index.rows[slot].traits.speaker.is_none() && index.vectors.get(slot).is_some() {
            let Signals { whole_words, words, meaning, .. } = signals[position];
            notes.push((Scored { score: whole_words + words / 3.0 + 2.0 * meaning, slot }, position));
        }
    }
    if notes.len() < LEAST_NOTES_FOR_FEEDBACK {
        return;
    }
    notes.sort_by(|&(a, _), &(b, _)| index.best_first(a, b));

    let best_slots = notes.iter().take(FEEDBACK_NOTES).map(|(note, _)| note.slot);
    let Some(centre) = semantic.centre_of(best_slots) else { return };
    let gains: Vec<f32> = notes
        .iter()
        .map(|&(note, position)| centre.likeness(note.slot).unwrap_or_default() - signals[position].meaning)
        .collect();
    let baseline = gains[..BASELINE_NOTES].iter().sum::<f32>() / BASELINE_NOTES as f32;
    for (&(_, position), gain) in notes.iter().zip(gains) {
        signals[position].feedback = gain - baseline;
    }
}
