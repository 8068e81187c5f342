//! Blends a cross-encoder's score into a ranking. Used alone, it ranks conversations worse than the signals do.

use anyhow::Result;
use rayon::prelude::*;

use super::{Found, Index};
use crate::{inference::Reranker, model::SignalScore};

/// How many of the best hits it reads. More gain nothing, since less of each would fit.
pub(crate) const RERANKED: usize = 12;
/// What all the passages together may cost, each with the query, which bounds the time.
const TOKENS: usize = 2200;
const WEIGHT: f32 = 0.35;

pub(crate) fn rerank(index: &Index, reranker: &Reranker, query: &str, found: &mut [Found]) -> Result<()> {
    let length = found.len().min(RERANKED);
    let best = &mut found[..length];
    let texts: Vec<String> = best.iter().map(|found| text(index, found)).collect::<Result<_>>()?;
    // Short passages leave their share to the long ones. A token is about four bytes.
    let cost = |cap: usize| texts.iter().map(|text| query.len() / 4 + (text.len() / 4).min(cap)).sum::<usize>();
    let cap = (64..256).step_by(8).rfind(|&cap| cost(cap) <= TOKENS).unwrap_or(64);
    let scores: Vec<f32> = texts.par_iter().map(|text| reranker.score(query, text, cap)).collect::<Result<_>>()?;
    for (found, value) in best.iter_mut().zip(scores) {
        found.score += WEIGHT * value;
        if let Some(explanation) = &mut found.explanation {
            explanation.score += WEIGHT * value;
            explanation.signals.insert("rerank", SignalScore { value, points: WEIGHT * value });
        }
    }
    best.sort_by(|a, b| b.score.total_cmp(&a.score));
    Ok(())
}

/// A turn with its speaker and the end of the turn before, or a passage with its title. A long one starts near its best sentence.
fn text(index: &Index, Found { entry, passage, layout, slot, .. }: &Found) -> Result<String> {
    let best = layout.sentences.iter().rev().max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(range, _)| range.end);
    let start = layout
        .sentences
        .iter()
        .map(|(range, _)| range.start)
        .find(|start| start + 360 >= best)
        .filter(|start| *start < best)
        .unwrap_or_default();
    let before = (passage.speaker.is_some() && *slot > entry.slots.start)
        .then(|| index.keywords.passage(slot - 1))
        .transpose()?;
    let before =
        before.as_ref().map(|turn| &turn.text[turn.text.ceil_char_boundary(turn.text.len().saturating_sub(120))..]);
    Ok(format!(
        "{} {}: {}",
        before.unwrap_or_default(),
        passage.speaker.as_ref().unwrap_or(&entry.metadata.title),
        &passage.text[start..]
    ))
}
