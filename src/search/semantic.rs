//! What the vector of a query says about passages.
//!
//! A *likeness* is a cosine that is scaled to be 0 for unrelated texts and 1 for the same text, whatever the model.

use anyhow::Result;

use super::{Index, Query, SemanticModel, lexical::Lexical, scored::Scored};
use crate::{
    formats::terms::{self, Kind},
    inference::Vector,
};

/// A shortlist is approximate, so it holds this many passages for each one that is wanted.
const OVERSAMPLING: usize = 12;
/// The passages that make up a context, by their offset from its main passage, with the share of each.
const CONTEXT: [(isize, f32); 4] = [(-2, 0.3), (-1, 0.6), (0, 1.0), (1, 0.3)];
/// The usual likeness of a passage that has none of the query's words, and what having all of them adds to it.
const ESTIMATE_BASE: f32 = 0.1;
const ESTIMATE_GAIN: f32 = 0.5;

pub(super) struct Semantic<'a> {
    index: &'a Index,
    /// This is `None` without an embedder, or with nothing to embed.
    vector: Option<Vector>,
    /// The cosine of unrelated texts under this model.
    floor: f32,
}

impl<'a> Semantic<'a> {
    pub(crate) fn new(index: &'a Index, query: &Query, model: Option<&SemanticModel>) -> Result<Self> {
        match model {
            Some(SemanticModel { embedder, .. }) if !query.text.is_empty() => {
                let vector = match query.vector.get() {
                    Some(known) => known.clone(),
                    None => embedder.query(&without_speakers(index, &query.text))?,
                };
                query.vector.get_or_init(|| vector.clone());
                Ok(Self { index, vector: Some(vector), floor: embedder.floor })
            }
            _ => Ok(Self { index, vector: None, floor: 0.0 }),
        }
    }

    /// The likeness of a passage to the query, if both have a vector.
    pub(crate) fn likeness(&self, slot: usize) -> Option<f32> {
        let cosine = self.index.vectors.cosine(self.vector.as_ref()?, slot)?;
        Some(self.calibrated(cosine))
    }

    /// Where a vector is missing, this gives what is usual for a passage with so much of the query in it.
    pub(crate) fn likeness_or_estimate(&self, slot: usize, lexical: &Lexical) -> f32 {
        self.likeness(slot).unwrap_or_else(|| estimate(lexical.matched_weight[slot] / lexical.total_weight))
    }

    /// The likeness of the passage and its neighbours as one text, which is the sum of their vectors, with longer
    /// passages counting more. It is `None` if the passage has no neighbours, or if a vector is missing.
    pub(crate) fn likeness_in_context(&self, slot: usize) -> Option<f32> {
        let query = self.vector.as_ref()?;
        let rows = &self.index.rows;
        let mut parts = Vec::with_capacity(CONTEXT.len());
        for (offset, share) in CONTEXT {
            let Some(other) = self.index.slot_at_offset(slot, offset) else { continue };
            if rows[other].sitting != rows[slot].sitting {
                continue;
            }
            let (components, scale) = self.index.vectors.get(other)?;
            let factor = scale * share * (f32::from(rows[other].traits.words) + 1.0).sqrt();
            parts.push((components, factor));
        }
        if parts.len() == 1 {
            return None;
        }
        // The sum is never built. Its dot product with a vector is the sum of its parts' dot products with that vector.
        let dot_with_sum =
            |vector: &[i8]| parts.iter().map(|(part, factor)| Vector::dot(part, vector) * factor).sum::<f32>();
        let length = parts.iter().map(|(part, factor)| dot_with_sum(part) * factor).sum::<f32>().sqrt();
        let cosine = dot_with_sum(&query.components) * query.scale / length.max(f32::MIN_POSITIVE);
        Some(self.calibrated(cosine))
    }

    /// The `count` nearest of the `allowed` slots and some more, in no order, each scored by its likeness.
    pub(crate) fn nearest(&self, count: usize, allowed: &[bool]) -> Vec<Scored> {
        let Some(vector) = &self.vector else { return Vec::new() };
        let mut shortlist = self.index.vectors.shortlist(vector, count * OVERSAMPLING, allowed);
        for near in &mut shortlist {
            near.score = self.calibrated(near.score);
        }
        shortlist
    }

    /// Puts the middle of some passages in the place of the query. The first counts 1/2, the second 1/3, and so on.
    /// It is `None` if the query has no vector.
    pub(crate) fn centre_of(&self, slots: impl Iterator<Item = usize>) -> Option<Self> {
        self.vector.as_ref()?;
        let vectors = slots.filter_map(|slot| self.index.vectors.get(slot)).zip(2_u8..);
        let sum = Vector::sum(vectors.map(|((components, scale), divisor)| (components, scale / f32::from(divisor))));
        Some(Self { vector: Some(Vector::quantise(&sum)), ..*self })
    }

    /// Turns a cosine into a likeness.
    fn calibrated(&self, cosine: f32) -> f32 {
        (cosine - self.floor) / (1.0 - self.floor)
    }
}

/// The usual likeness of a text that holds this share of the query's words.
pub(super) fn estimate(share: f32) -> f32 {
    ESTIMATE_BASE + ESTIMATE_GAIN * share
}

/// Puts "you" in the place of speakers' names, so "where did Imani park her car" becomes "where did you park your car".
///
/// People don't name themselves when they speak, so a speaker's name would draw a vector to greetings. With "you", the
/// query reads like the question that the speaker was answering. A query that has only names is left as it is.
fn without_speakers(index: &Index, text: &str) -> String {
    let mut has_name = false;
    let mut has_topic = false;
    let mut words: Vec<&str> = text.split(' ').collect();
    for word in &mut words {
        let mut is_name = false;
        let mut is_content_word = false;
        terms::each(word, |term, kind| {
            is_name |= index.speaker_terms.contains_key(term);
            is_content_word |= kind == Kind::Word;
        });
        has_name |= is_name;
        has_topic |= is_content_word && !is_name;
        *word = match *word {
            name if is_name && name.contains(['\'', '’']) => "your",
            _ if is_name => "you",
            "he" | "she" if has_name => "you",
            "his" | "her" if has_name => "your",
            other => other,
        };
    }
    // A first name and a last name become one "you".
    words.dedup();
    if has_topic { words.join(" ") } else { text.to_owned() }
}
