//! Turns a query into its hits, in order, and judges how good they are.

use std::{collections::HashMap, sync::Arc};

use anyhow::Result;

use super::{
    Compiled, Entry, Index, Query, SemanticModel, candidates, cues,
    inspector::Shown,
    judge,
    lexical::Lexical,
    measure::measure,
    retrieval::{Retrieved, retrieve},
    scored::Scored,
    signals::{Signals, WEIGHTS},
};
use crate::model::{Correction, Explanation, HitLayout, HitMeasures, Match, Passage, Period, speakers};

/// A note's passage gives up this many points, times the square root of the number of that note's passages above it, so
/// that one note can't fill the page. The cost grows to twice that with the share of the note that is listed, since the
/// rest of a short note is seldom news.
const REPEAT_COST: f32 = 2.0;
/// The match is good if one of this many first hits is.
const JUDGED_HITS: usize = 5;
/// A question about a problem brings the replies to this many first hits.
const HITS_WITH_REPLIES: usize = 2;
const REPLY_REACH: usize = 40;
/// A query with only filters takes this many passages for each hit, since several passages may be of one turn.
const BROWSING_OVERSAMPLING: usize = 4;

pub struct Ranking {
    pub found: Vec<RankedHit>,
    pub quality: Match,
    pub notes: Vec<String>,
}

pub struct RankedHit {
    pub entry: Arc<Entry>,
    pub passage: Passage,
    pub(super) slot: usize,
    pub(super) score: f32,
    pub layout: HitLayout,
    pub corrections: Vec<Correction>,
    pub explanation: Option<Explanation>,
}

#[derive(Clone, Copy)]
struct Ranked {
    slot: usize,
    signals: Signals,
    score: f32,
    /// It is listed as the reply to another hit, whose signals and score it has.
    is_reply: bool,
}

/// Finds the hits of a query. Without a `model`, it goes by keywords alone.
pub fn search(index: &Index, query: &Query, model: Option<&SemanticModel>, explain: bool) -> Result<Ranking> {
    search_compiled(index, None, query, model, explain)
}

/// The same, with what has been compiled of the passages.
pub(crate) fn search_compiled(
    index: &Index,
    compiled: Option<Compiled>,
    query: &Query,
    model: Option<&SemanticModel>,
    explain: bool,
) -> Result<Ranking> {
    let mut allowed = query.filter.allowed_slots(index);
    if !query.left_out.is_empty() {
        for (is_allowed, row) in allowed.iter_mut().zip(index.rows.iter()) {
            *is_allowed &= !query.left_out.contains(&row.traits.text_hash);
        }
    }
    for entry in query.left_out_documents.iter().filter_map(|event| index.entry(*event)) {
        allowed[entry.slots.clone()].fill(false);
    }
    let Retrieved { slots, mut inspector, semantic } = retrieve(index, compiled, query, model, &allowed)?;

    // A query that has filters and no words lists the newest passages that pass them.
    let is_browsing = query.text.is_empty() && !query.filter.is_empty();
    let ranked = if is_browsing {
        let newest = candidates::newest(index, &allowed, BROWSING_OVERSAMPLING * query.limit);
        newest
            .into_iter()
            .map(|slot| Ranked { slot, signals: Signals::default(), score: 0.0, is_reply: false })
            .collect()
    } else {
        let signals = measure(index, query, &inspector, &semantic, &slots);
        rank(index, &slots, &signals)
    };
    let mut hits = one_for_each_turn(index, ranked, query.limit);

    let is_good = |hit: &Ranked| judge::is_good(&inspector.lexical, hit.slot, &hit.signals);
    let quality = if hits.is_empty() {
        Match::None
    } else if is_browsing || hits.iter().take(JUDGED_HITS).any(is_good) {
        Match::Good
    } else {
        Match::Weak
    };

    // A phrase or a list by date promises which passages are given, so nothing is added to those.
    let may_add = |slot: usize| allowed[slot] && !is_browsing && !query.has_phrase();
    if cues::is_question(&query.text) && cues::asks_for_fix(&query.text) {
        add_replies(index, &mut hits, &may_add);
    }
    let mut found = Vec::with_capacity(hits.len());
    let hits = with_corrections(index, compiled, &inspector.lexical, query.period, hits, &may_add);
    for (Ranked { slot, signals, score, is_reply }, corrections) in hits.into_iter().take(query.limit) {
        let entry = index.entry_at(slot).clone();
        let Shown { passage, statements, mut layout } = inspector.shown(slot)?;
        let measures = judge::measures(index, &inspector.lexical, slot, &statements, &signals, score);
        layout.measures = HitMeasures { is_reply, ..measures };
        let explanation = explain.then(|| signals.explain(&WEIGHTS));
        found.push(RankedHit { entry, passage, slot, score, layout, corrections, explanation });
    }

    let mut notes = Vec::new();
    if !query.filter.is_empty() && !allowed.contains(&true) {
        notes.push("No passage passes the filters.".to_owned());
    }
    Ok(Ranking { found, quality, notes })
}

/// Orders `slots` by the scores of their `signals`, less the cost of repeating a note.
fn rank(index: &Index, slots: &[usize], signals: &[Signals]) -> Vec<Ranked> {
    // Each score goes with its position in `slots` and `signals`, so that sorting does not move the signals.
    let mut scores: Vec<(f32, usize)> = signals.iter().map(|signals| signals.score(&WEIGHTS)).zip(0..).collect();
    let scored = |&(score, position): &(f32, usize)| Scored { score, slot: slots[position] };
    let best_first = |a: &(f32, usize), b: &(f32, usize)| index.best_first(scored(a), scored(b));
    scores.sort_by(best_first);

    let mut passages_above: HashMap<u32, f32> = HashMap::new();
    for (score, position) in &mut scores {
        let slot = slots[*position];
        let row = &index.rows[slot];
        if row.traits.speaker.is_none() {
            let above = passages_above.entry(row.document).or_default();
            let share_listed = *above / index.entry_at(slot).passage_count() as f32;
            *score -= REPEAT_COST * above.sqrt() * (1.0 + share_listed);
            *above += 1.0;
        }
    }
    scores.sort_by(best_first);

    let ranked = |(score, position): (f32, usize)| Ranked {
        slot: slots[position],
        signals: signals[position],
        score,
        is_reply: false,
    };
    scores.into_iter().map(ranked).collect()
}

/// The first `limit` of `ranked`, leaving out any passage whose turn is already listed.
fn one_for_each_turn(index: &Index, ranked: Vec<Ranked>, limit: usize) -> Vec<Ranked> {
    let mut hits: Vec<Ranked> = Vec::new();
    for candidate in ranked {
        if hits.len() < limit && !hits.iter().any(|hit| index.is_same_turn(hit.slot, candidate.slot)) {
            hits.push(candidate);
        }
    }
    hits
}

/// Puts the reply to each of the first hits after it. The reply that fixes a problem seldom repeats its words.
fn add_replies(index: &Index, hits: &mut Vec<Ranked>, may_add: &impl Fn(usize) -> bool) {
    for position in (0..hits.len().min(HITS_WITH_REPLIES)).rev() {
        let hit = hits[position];
        let is_said_by = |slot: usize, is_wanted: fn(&str) -> bool| index.speaker_at(slot).is_some_and(is_wanted);
        let is_agents = |speaker: &str| speakers::is_assistant(speaker) || speaker == speakers::TOOL;
        let end = index.entry_at(hit.slot).slots.end.min(hit.slot + REPLY_REACH);
        let after_own_turn = (hit.slot + 1..end).skip_while(|&slot| index.rows[slot].traits.continues);
        // An agent tells what it has found at the end of its work.
        let work = after_own_turn.take_while(|&slot| is_said_by(slot, is_agents));
        let reply = work.filter(|&slot| may_add(slot) && is_said_by(slot, speakers::is_assistant)).last();
        if let Some(slot) = reply.filter(|slot| hits[..position].iter().all(|earlier| earlier.slot != *slot)) {
            hits.retain(|other| other.slot != slot);
            hits.insert((position + 1).min(hits.len()), Ranked { slot, is_reply: true, ..hit });
        }
    }
}

/// Gives each hit its corrections, and puts the passage that makes a sure one just before it.
fn with_corrections(
    index: &Index,
    compiled: Option<Compiled>,
    lexical: &Lexical,
    period: Option<Period>,
    hits: Vec<Ranked>,
    may_add: &impl Fn(usize) -> bool,
) -> Vec<(Ranked, Vec<Correction>)> {
    let corrections_of =
        |slot| compiled.map(|compiled| compiled.corrections(index, lexical, period, slot)).unwrap_or_default();
    let mut ordered: Vec<(Ranked, Vec<Correction>)> = Vec::new();
    for hit in hits {
        let (corrections, slots): (Vec<Correction>, Vec<Option<usize>>) = corrections_of(hit.slot).into_iter().unzip();
        let sure_slots =
            corrections.iter().zip(slots).filter_map(|(correction, slot)| slot.filter(|_| correction.prevails()));
        for slot in sure_slots.filter(|&slot| may_add(slot) && slot != hit.slot) {
            if ordered.iter().all(|(known, _)| known.slot != slot) {
                let own = corrections_of(slot).into_iter().map(|(correction, _)| correction).collect();
                ordered.push((Ranked { slot, ..hit }, own));
            }
        }
        if ordered.iter().all(|(known, _)| known.slot != hit.slot) {
            ordered.push((hit, corrections));
        }
    }
    ordered
}
