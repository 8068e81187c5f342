//! The passages' vectors, by slot, in blocks that snapshots share.

use std::sync::Arc;

use crate::{infer::Vector, model::Hash};

const BLOCK: usize = 256;

#[derive(Clone, Default)]
pub(super) struct Vectors {
    /// The embedder that made all of them.
    pub model: Option<Hash>,
    blocks: Vec<Option<Arc<Block>>>,
}

#[derive(Clone)]
struct Block {
    components: Vec<i8>,
    /// Zero where there is no vector.
    scales: [f32; BLOCK],
}

impl Vectors {
    pub fn of(model: Option<Hash>) -> Self {
        Self { model, blocks: Vec::new() }
    }

    pub fn get(&self, slot: usize) -> Option<(&[i8], f32)> {
        let block = self.blocks.get(slot / BLOCK)?.as_ref()?;
        let (at, width) = (slot % BLOCK, block.components.len() / BLOCK);
        (block.scales[at] > 0.0).then(|| (&block.components[at * width..][..width], block.scales[at]))
    }

    pub fn set(&mut self, slot: usize, components: &[i8], scale: f32) {
        let (at, width) = (slot % BLOCK, components.len());
        self.blocks.resize(self.blocks.len().max(slot / BLOCK + 1), None);
        let empty = || Arc::new(Block { components: vec![0; BLOCK * width], scales: [0.0; BLOCK] });
        let block = Arc::make_mut(self.blocks[slot / BLOCK].get_or_insert_with(empty));
        block.components[at * width..][..width].copy_from_slice(components);
        block.scales[at] = scale;
    }

    /// The cosine of `query` with each of the first `slots` vectors; NaN where there is none.
    pub fn cosines(&self, query: &Vector, slots: usize) -> Vec<f32> {
        let query_scale = query.scale();
        let cosine = |(components, scale)| Vector::dot(&query.components, components) * scale * query_scale;
        (0..slots).map(|slot| self.get(slot).map_or(f32::NAN, cosine)).collect()
    }
}
