//! Keeps the vector of each slot, in blocks that snapshots share, and searches for the nearest.

use std::sync::Arc;

use multiversion::multiversion;
use serde::{Deserialize, Serialize};

use super::{
    scored::Scored,
    vector_block::{BLOCK, SIGNS_PER_WORD, VectorBlock, pack_signs},
};
use crate::inference::Vector;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Vectors {
    blocks: Vec<Option<Arc<VectorBlock>>>,
}

impl Vectors {
    /// The components and the scale of a slot's vector.
    pub(crate) fn get(&self, slot: usize) -> Option<(&[i8], f32)> {
        self.blocks.get(slot / BLOCK)?.as_ref()?.get(slot % BLOCK)
    }

    pub(crate) fn set(&mut self, slot: usize, components: &[i8], scale: f32) {
        let block_number = slot / BLOCK;
        if self.blocks.len() <= block_number {
            self.blocks.resize(block_number + 1, None);
        }
        let shared = self.blocks[block_number].get_or_insert_with(|| Arc::new(VectorBlock::empty(components.len())));
        Arc::make_mut(shared).set(slot % BLOCK, components, scale);
    }

    pub(crate) fn cosine(&self, query: &Vector, slot: usize) -> Option<f32> {
        self.get(slot).map(|(components, scale)| Vector::dot(&query.components, components) * scale * query.scale)
    }

    /// About `count` of the `allowed` slots that are nearest to `query`, scored by their cosines, in no order.
    ///
    /// They are chosen by their *distance*, which is the number of signs in which they differ from the query. So the
    /// very nearest are all but sure to be there if `count` is many times the number wanted. All the slots at one
    /// distance are in or out together, so the choice does not depend on the order of slots.
    pub(crate) fn shortlist(&self, query: &Vector, count: usize, allowed: &[bool]) -> Vec<Scored> {
        let query_signs = pack_signs(&query.components);
        // The cutoff is the greatest distance that is kept. It falls whenever `count` slots are nearer than it.
        let mut cutoff = query_signs.len() * SIGNS_PER_WORD;
        let mut count_at_distance = vec![0; cutoff + 1];
        let mut count_within_cutoff = 0;
        let mut kept = Vec::new();
        for (block_number, (block, allowed)) in self.blocks.iter().zip(allowed.chunks(BLOCK)).enumerate() {
            let Some(block) = block else { continue };
            let distances = distances(block.signs(), &query_signs);
            for (offset, (distance, &allowed)) in distances.into_iter().zip(allowed).enumerate() {
                let distance = distance as usize;
                if distance <= cutoff && allowed && block.get(offset).is_some() {
                    kept.push((distance, block_number * BLOCK + offset));
                    count_at_distance[distance] += 1;
                    count_within_cutoff += 1;
                    while count_within_cutoff - count_at_distance[cutoff] >= count {
                        count_within_cutoff -= count_at_distance[cutoff];
                        cutoff -= 1;
                    }
                }
            }
        }
        kept.retain(|&(distance, _)| distance <= cutoff);
        kept.into_iter().filter_map(|(_, slot)| Some(Scored { score: self.cosine(query, slot)?, slot })).collect()
    }
}

/// Counts the signs in which each vector of a block differs from the query. It takes a whole block, because a call for
/// each vector would cost more than the counting.
#[multiversion(targets("x86_64+avx512f+avx512vpopcntdq", "x86_64+avx2+popcnt", "x86_64+popcnt"))]
fn distances(block_signs: &[[[u8; 8]; BLOCK]], query_signs: &[u64]) -> [u64; BLOCK] {
    let mut distances = [0; BLOCK];
    for (block_words, query_word) in block_signs.iter().zip(query_signs) {
        for (distance, word) in distances.iter_mut().zip(block_words) {
            *distance += u64::from((u64::from_le_bytes(*word) ^ query_word).count_ones());
        }
    }
    distances
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_shortlist_has_the_nearest_allowed_vectors() {
        let mut random = fastrand::Rng::with_seed(3);
        let mut noise = || (0..384).map(|_| random.f32() - 0.5).collect::<Vec<_>>();
        let centre = noise();
        let mut vectors = Vectors::default();
        for slot in 0..3000 {
            let pull = if slot % 300 == 0 { 0.5 } else { 0.0 };
            let values: Vec<f32> = noise().iter().zip(&centre).map(|(noise, centre)| noise + pull * centre).collect();
            let vector = Vector::quantise(&values);
            vectors.set(slot, &vector.components, vector.scale);
        }
        let allowed: Vec<bool> = (0..3000).map(|slot| slot != 600).collect();
        let mut found = vectors.shortlist(&Vector::quantise(&centre), 50, &allowed);
        assert!((50..100).contains(&found.len()));
        found.retain(|near| near.score > 0.3);
        assert!(found.iter().map(|near| near.slot).eq((0..3000).step_by(300).filter(|&slot| slot != 600)));
    }
}
