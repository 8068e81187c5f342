//! Blends a cross-encoder's score into a ranking. Used alone, it ranks conversations worse than the signals do.

use std::ops::Range;

use anyhow::Result;
use rayon::prelude::*;

use super::{Index, RankedHit};
use crate::{
    inference::Reranker,
    model::{HitLayout, SignalScore},
};

/// How many of the best hits the reranker reads. More gain nothing, since less of each would fit.
pub(crate) const RERANKED: usize = 12;
/// The tokens that all the passages together may cost, each with the query. This bounds the time.
const TOKEN_BUDGET: usize = 2200;
/// The limits on one passage's tokens that are tried, and the step between them.
const TOKEN_LIMITS: Range<usize> = 64..256;
const TOKEN_LIMIT_STEP: usize = 8;
/// A token is about this long.
const BYTES_PER_TOKEN: usize = 4;
/// The points that a hit gains for each point of the reranker's score.
const WEIGHT: f32 = 0.35;
/// A long passage is read from at most this far before the end of its best sentence.
const LEAD_IN_BYTES: usize = 360;
/// A turn is read after this much of the end of the turn before it.
const PREVIOUS_TURN_BYTES: usize = 120;

/// Reorders the first [`RERANKED`] of `found`.
pub(crate) fn rerank(index: &Index, reranker: &Reranker, query: &str, found: &mut [RankedHit]) -> Result<()> {
    let count = found.len().min(RERANKED);
    let best = &mut found[..count];
    let texts: Vec<String> = best.iter().map(|hit| reranker_input(index, hit)).collect::<Result<_>>()?;
    let limit = token_limit(query, &texts);
    let scores: Vec<f32> = texts.par_iter().map(|text| reranker.score(query, text, limit)).collect::<Result<_>>()?;
    for (hit, value) in best.iter_mut().zip(scores) {
        let points = WEIGHT * value;
        hit.score += points;
        if let Some(explanation) = &mut hit.explanation {
            explanation.score += points;
            explanation.signals.insert("rerank", SignalScore { value, points });
        }
    }
    best.sort_by(|a, b| b.score.total_cmp(&a.score));
    Ok(())
}

/// The highest limit on each text's tokens that keeps to the budget. Short texts leave their share to the long ones.
fn token_limit(query: &str, texts: &[String]) -> usize {
    let query_tokens = query.len() / BYTES_PER_TOKEN;
    let cost = |limit: usize| -> usize {
        texts.iter().map(|text| query_tokens + (text.len() / BYTES_PER_TOKEN).min(limit)).sum()
    };
    TOKEN_LIMITS.step_by(TOKEN_LIMIT_STEP).rfind(|&limit| cost(limit) <= TOKEN_BUDGET).unwrap_or(TOKEN_LIMITS.start)
}

/// A turn after its speaker and the end of the turn before, or a passage of a note after its title.
fn reranker_input(index: &Index, RankedHit { entry, passage, layout, slot, .. }: &RankedHit) -> Result<String> {
    let has_previous_turn = passage.speaker.is_some() && *slot > entry.slots.start;
    let previous = if has_previous_turn { index.keywords.passage(slot - 1)?.text } else { String::new() };
    let previous_end = &previous[previous.ceil_char_boundary(previous.len().saturating_sub(PREVIOUS_TURN_BYTES))..];
    let label = passage.speaker.as_ref().unwrap_or(&entry.metadata.title);
    let text = &passage.text[reading_start(layout)..];
    Ok(format!("{previous_end} {label}: {text}"))
}

/// The byte from which to read a passage, so that its best sentence is not cut off. This is the start of the first
/// sentence within the lead-in, or of the passage if the best sentence is itself longer than that.
fn reading_start(layout: &HitLayout) -> usize {
    // `max_by` gives the last of equals, so in reverse it gives the earliest sentence.
    let best = layout.sentences.iter().rev().max_by(|(_, a), (_, b)| a.total_cmp(b));
    let best_end = best.map_or(0, |(range, _)| range.end);
    let mut starts = layout.sentences.iter().map(|(range, _)| range.start);
    match starts.find(|start| start + LEAD_IN_BYTES >= best_end) {
        Some(start) if start < best_end => start,
        _ => 0,
    }
}
