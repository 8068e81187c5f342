//! Vectors by slot, in blocks that snapshots share, and the search for the nearest.

use std::sync::Arc;

use multiversion::multiversion;

use crate::inference::Vector;

const BLOCK: usize = 256;

#[derive(Clone, Default)]
pub(super) struct Vectors {
    blocks: Vec<Option<Arc<Block>>>,
}

#[derive(Clone)]
struct Block {
    components: Vec<i8>,
    /// The sign of each component, which is an eighth as much to scan: the first 64 of every vector, then the next 64.
    signs: Vec<[u64; BLOCK]>,
    /// Zero where there is no vector.
    scales: [f32; BLOCK],
}

impl Vectors {
    pub(crate) fn get(&self, slot: usize) -> Option<(&[i8], f32)> {
        let block = self.blocks.get(slot / BLOCK)?.as_ref()?;
        let (at, width) = (slot % BLOCK, block.components.len() / BLOCK);
        (block.scales[at] > 0.0).then(|| (&block.components[at * width..][..width], block.scales[at]))
    }

    pub(crate) fn set(&mut self, slot: usize, components: &[i8], scale: f32) {
        let (at, width, signs) = (slot % BLOCK, components.len(), signs(components));
        self.blocks.resize(self.blocks.len().max(slot / BLOCK + 1), None);
        let empty =
            || Block { components: vec![0; BLOCK * width], signs: vec![[0; BLOCK]; signs.len()], scales: [0.0; BLOCK] };
        let block = Arc::make_mut(self.blocks[slot / BLOCK].get_or_insert_with(|| Arc::new(empty())));
        block.components[at * width..][..width].copy_from_slice(components);
        block.signs.iter_mut().zip(signs).for_each(|(of_all, own)| of_all[at] = own);
        block.scales[at] = scale;
    }

    pub(crate) fn cosine(&self, query: &Vector, slot: usize) -> Option<f32> {
        self.get(slot).map(|(components, scale)| Vector::dot(&query.components, components) * scale * query.scale)
    }

    /// About `count` of the `allowed` slots that are nearest to `query`, with their cosines, in no order.
    ///
    /// Signs choose them, so the very nearest are all but sure to be there if `count` is many times the number wanted.
    /// All at one distance are in or out together, so the choice does not depend on the order of slots.
    pub(crate) fn shortlist(&self, query: &Vector, count: usize, allowed: &[bool]) -> Vec<(f32, usize)> {
        let wanted = signs(&query.components);
        let mut histogram = vec![0; wanted.len() * 64 + 1];
        let (mut kept, mut farthest, mut within) = (Vec::new(), wanted.len() * 64, 0);
        for (number, (block, allowed)) in self.blocks.iter().zip(allowed.chunks(BLOCK)).enumerate() {
            let Some(block) = block else { continue };
            for (at, (distance, &allowed)) in distances(&block.signs, &wanted).into_iter().zip(allowed).enumerate() {
                let distance = distance as usize;

                if distance <= farthest && allowed && block.scales[at] > 0.0 {
                    kept.push((distance, number * BLOCK + at));
                    histogram[distance] += 1;
                    within += 1;
                    while within - histogram[farthest] >= count {
                        within -= histogram[farthest];
                        farthest -= 1;
                    }
                }
            }
        }
        kept.retain(|&(distance, _)| distance <= farthest);
        kept.into_iter().filter_map(|(_, slot)| Some((self.cosine(query, slot)?, slot))).collect()
    }
}

fn signs(components: &[i8]) -> Vec<u64> {
    components
        .chunks(64)
        .map(|some| some.iter().fold(0, |bits, &component| bits << 1 | u64::from(component > 0)))
        .collect()
}

/// In how many signs each vector of a block differs from `wanted`. One call a vector would cost more than the counting.
#[multiversion(targets("x86_64+avx2+popcnt", "x86_64+popcnt"))]
fn distances(signs: &[[u64; BLOCK]], wanted: &[u64]) -> [u64; BLOCK] {
    let mut distances = [0; BLOCK];
    for (of_all, wanted) in signs.iter().zip(wanted) {
        for (distance, own) in distances.iter_mut().zip(of_all) {
            *distance += u64::from((own ^ wanted).count_ones());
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
        let (centre, mut vectors) = (noise(), Vectors::default());
        for slot in 0..3000 {
            let pull = if slot % 300 == 0 { 0.5 } else { 0.0 };
            let vector = Vector::quantise(
                &noise().iter().zip(&centre).map(|(own, centre)| own + pull * centre).collect::<Vec<_>>(),
            );
            vectors.set(slot, &vector.components, vector.scale);
        }
        let allowed: Vec<bool> = (0..3000).map(|slot| slot != 600).collect();
        let mut found = vectors.shortlist(&Vector::quantise(&centre), 50, &allowed);
        assert!((50..100).contains(&found.len()));
        found.retain(|&(cosine, _)| cosine > 0.3);
        assert!(found.iter().map(|&(_, slot)| slot).eq((0..3000).step_by(300).filter(|&slot| slot != 600)));
    }
}
