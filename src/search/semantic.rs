//! What a vector says about passages.

use anyhow::Result;

use super::{Index, Query, SemanticModel, lexical::Lexical};
use crate::{
    formats::terms::{self, Kind},
    inference::Vector,
};

/// How many passages the signs put forward for each one that is wanted.
const OVERSAMPLING: usize = 12;

/// The passages that make up a context, by offset, with the share of each.
const CONTEXT: [(isize, f32); 4] = [(-2, 0.3), (-1, 0.6), (0, 1.0), (1, 0.3)];

pub(super) struct Semantic<'a> {
    index: &'a Index,
    /// `None` without an embedder, or with nothing to embed.
    vector: Option<Vector>,
    /// The cosine of unrelated texts under this model.
    floor: f32,
}

impl<'a> Semantic<'a> {
    pub(crate) fn new(index: &'a Index, query: &Query, meaning: Option<&SemanticModel>) -> Result<Self> {
        let embedder = meaning.map(|meaning| &meaning.embedder).filter(|_| !query.text.is_empty());
        let vector = embedder.map(|embedder| embedder.query(&without_speakers(index, &query.text))).transpose()?;
        Ok(Self { index, vector, floor: embedder.map_or(0.0, |embedder| embedder.floor) })
    }

    /// 0 for unrelated texts and 1 for the same, whatever the model.
    pub(crate) fn likeness_of(&self, slot: usize) -> Option<f32> {
        Some(self.calibrated(self.index.vectors.cosine(self.vector.as_ref()?, slot)?))
    }

    /// The likeness of the passage and its neighbours as one text: the sum of their vectors, with longer ones counting more.
    pub(crate) fn likeness_in_context(&self, slot: usize) -> Option<f32> {
        let (query, rows) = (self.vector.as_ref()?, &self.index.rows);
        let mut parts = Vec::with_capacity(CONTEXT.len());
        for (offset, share) in CONTEXT {
            let other = slot
                .checked_add_signed(offset)
                .filter(|&other| other < rows.len() && rows[other].sitting == rows[slot].sitting);
            let Some(other) = other else { continue };
            let (components, scale) = self.index.vectors.get(other)?;
            parts.push((components, scale * share * (f32::from(rows[other].traits.words) + 1.0).sqrt()));
        }
        if parts.len() == 1 {
            return None;
        }
        let along =
            |components: &[i8]| parts.iter().map(|(own, factor)| Vector::dot(own, components) * factor).sum::<f32>();
        let length = parts.iter().map(|(components, factor)| along(components) * factor).sum::<f32>().sqrt();
        Some(self.calibrated(along(&query.components) * query.scale / length.max(f32::MIN_POSITIVE)))
    }

    /// Where there is no vector, what is usual for a passage with so much of the query in it.
    pub(crate) fn likeness(&self, slot: usize, lexical: &Lexical) -> f32 {
        self.likeness_of(slot).unwrap_or_else(|| 0.1 + 0.5 * lexical.related[slot] / lexical.total)
    }

    /// Has the `count` nearest of the `allowed` slots, and more, in no order.
    pub(crate) fn nearest(&self, count: usize, allowed: &[bool]) -> Vec<(f32, usize)> {
        let shortlist =
            self.vector.as_ref().map(|vector| self.index.vectors.shortlist(vector, count * OVERSAMPLING, allowed));
        shortlist.into_iter().flatten().map(|(cosine, slot)| (self.calibrated(cosine), slot)).collect()
    }

    /// The middle of some passages, with the first counting most.
    pub(crate) fn centre_of(&self, slots: impl Iterator<Item = usize>) -> Option<Self> {
        self.vector.as_ref()?;
        let vectors = slots.filter_map(|slot| self.index.vectors.get(slot)).zip(2_u8..);
        let sum = Vector::sum(vectors.map(|((components, scale), rank)| (components, scale / f32::from(rank))));
        Some(Self { vector: Some(Vector::quantise(&sum)), ..*self })
    }

    fn calibrated(&self, cosine: f32) -> f32 {
        (cosine - self.floor) / (1.0 - self.floor)
    }
}

/// People don't name themselves when they speak, so a speaker's name would draw a vector to greetings. With `you` in its
/// place, the query reads like the question that the speaker was answering.
fn without_speakers(index: &Index, text: &str) -> String {
    let (mut has_name, mut has_subject) = (false, false);
    let mut words: Vec<&str> = text.split(' ').collect();
    for word in &mut words {
        let (mut is_name, mut is_subject) = (false, false);
        terms::each(word, |term, kind| {
            is_name |= index.speaker_terms.contains_key(term);
            is_subject |= kind == Kind::Word;
        });
        (has_name, has_subject) = (has_name || is_name, has_subject || (is_subject && !is_name));
        *word = match *word {
            name if is_name && name.contains(['\'', '’']) => "your",
            _ if is_name => "you",
            "he" | "she" if has_name => "you",
            "his" | "her" if has_name => "your",
            other => other,
        };
    }
    words.dedup();
    if has_subject { words.join(" ") } else { text.to_owned() }
}
