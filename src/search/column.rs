//! A growing array whose clones share their chunks: nearly as quick to scan as a `Vec`, and cheap to snapshot.

use std::ops::{Index, IndexMut};

use serde::{Deserialize, Serialize};

use crate::paged::Resident;

/// The number of values in a chunk. A write to a chunk that a snapshot shares copies only that chunk.
const CHUNK: usize = 2048;

#[derive(Clone, Serialize, Deserialize)]
#[serde(bound(deserialize = "T: serde::de::DeserializeOwned"))]
pub(super) struct Column<T: Send + Sync + 'static> {
    chunks: Vec<Resident<Vec<T>>>,
    len: usize,
}

impl<T: Send + Sync> Default for Column<T> {
    fn default() -> Self {
        Self { chunks: Vec::new(), len: 0 }
    }
}

impl<T: Clone + Send + Sync> Column<T> {
    pub(crate) fn len(&self) -> usize {
        self.len
    }

    pub(crate) fn push(&mut self, value: T) {
        if self.len.is_multiple_of(CHUNK) {
            self.chunks.push(Resident::default());
        }
        self.chunks[self.len / CHUNK].make_mut().push(value);
        self.len += 1;
    }

    /// Makes it at least this long.
    pub(crate) fn pad(&mut self, len: usize, value: &T) {
        (self.len..len).for_each(|_| self.push(value.clone()));
    }

    pub(crate) fn to_vec(&self) -> Vec<T> {
        let slices: Vec<&[T]> = self.chunks.iter().map(|chunk| chunk.as_slice()).collect();
        slices.concat()
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &T> {
        self.chunks.iter().flat_map(|chunk| chunk.iter())
    }
}

impl<T: Send + Sync> Index<usize> for Column<T> {
    type Output = T;

    fn index(&self, at: usize) -> &T {
        &self.chunks[at / CHUNK][at % CHUNK]
    }
}

impl<T: Clone + Send + Sync> IndexMut<usize> for Column<T> {
    fn index_mut(&mut self, at: usize) -> &mut T {
        &mut self.chunks[at / CHUNK].make_mut()[at % CHUNK]
    }
}
