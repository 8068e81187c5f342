//! The vectors of a run of slots, laid out so that they can be read in place from a checkpoint's file.
//!
//! The signs come first, since every query scans them. Then come the scales, and last the components, of which a query reads few.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::paged::{self, Block};

/// The number of slots in a block.
pub(super) const BLOCK: usize = 256;
/// The number of signs that are packed into one `u64`.
pub(super) const SIGNS_PER_WORD: usize = 64;
const WORD_BYTES: usize = size_of::<u64>();
const SCALE_BYTES: usize = size_of::<f32>();

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct VectorBlock {
    dimensions: usize,
    bytes: Bytes,
}

#[derive(Clone)]
enum Bytes {
    Changed(Vec<u8>),
    Saved(Block),
}

impl VectorBlock {
    pub(super) fn empty(dimensions: usize) -> Self {
        let bytes = vec![0; start_of_components(dimensions) + BLOCK * dimensions];
        Self { dimensions, bytes: Bytes::Changed(bytes) }
    }

    /// The components and the scale of one vector. A slot that has none has a scale of zero.
    pub(super) fn get(&self, offset: usize) -> Option<(&[i8], f32)> {
        let bytes = self.bytes.as_slice();
        let scale = f32::from_le_bytes(bytes[start_of_scales(self.dimensions)..].as_chunks().0[offset]);
        let components = &bytes[start_of_components(self.dimensions) + offset * self.dimensions..][..self.dimensions];
        (scale > 0.0).then(|| (bytemuck::cast_slice(components), scale))
    }

    /// The first array has the first 64 signs of every vector, the second has the next 64, and so on.
    pub(super) fn signs(&self) -> &[[[u8; WORD_BYTES]; BLOCK]] {
        self.bytes.as_slice()[..start_of_scales(self.dimensions)].as_chunks().0.as_chunks().0
    }

    pub(super) fn set(&mut self, offset: usize, components: &[i8], scale: f32) {
        let mut bytes = match &mut self.bytes {
            Bytes::Changed(bytes) => std::mem::take(bytes),
            Bytes::Saved(block) => block.bytes().to_vec(),
        };
        let mut write = |at: usize, value: &[u8]| bytes[at..][..value.len()].copy_from_slice(value);
        for (number, word) in pack_signs(components).into_iter().enumerate() {
            write((number * BLOCK + offset) * WORD_BYTES, &word.to_le_bytes());
        }
        write(start_of_scales(self.dimensions) + offset * SCALE_BYTES, &scale.to_le_bytes());
        write(start_of_components(self.dimensions) + offset * self.dimensions, bytemuck::cast_slice(components));
        self.bytes = Bytes::Changed(bytes);
    }
}

/// One bit for each component, which is set if the component is positive.
pub(super) fn pack_signs(components: &[i8]) -> Vec<u64> {
    components
        .chunks(SIGNS_PER_WORD)
        .map(|chunk| chunk.iter().fold(0, |bits, &component| bits << 1 | u64::from(component > 0)))
        .collect()
}

fn start_of_scales(dimensions: usize) -> usize {
    dimensions.div_ceil(SIGNS_PER_WORD) * BLOCK * WORD_BYTES
}

fn start_of_components(dimensions: usize) -> usize {
    start_of_scales(dimensions) + BLOCK * SCALE_BYTES
}

impl Bytes {
    fn as_slice(&self) -> &[u8] {
        match self {
            Self::Changed(bytes) => bytes,
            Self::Saved(block) => block.bytes(),
        }
    }
}

impl Serialize for Bytes {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Changed(bytes) => paged::write_raw(bytes, serializer),
            Self::Saved(block) => block.serialize(serializer),
        }
    }
}

impl<'de> Deserialize<'de> for Bytes {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Block::deserialize(deserializer).map(Self::Saved)
    }
}
