//! A growing array whose clones share their chunks: nearly as quick to scan as a `Vec`, and cheap to snapshot.

use std::{
    ops::{Index, IndexMut},
    sync::Arc,
};

/// The number of values in a chunk. A write to a chunk that a snapshot shares copies only that chunk.
const CHUNK: usize = 1024;

#[derive(Clone)]
pub(super) struct Column<T> {
    chunks: Vec<Arc<Vec<T>>>,
    len: usize,
}

impl<T> Default for Column<T> {
    fn default() -> Self {
        Self { chunks: Vec::new(), len: 0 }
    }
}

impl<T: Clone> Column<T> {
    pub(crate) fn len(&self) -> usize {
        self.len
    }

    pub(crate) fn push(&mut self, value: T) {
        if self.len.is_multiple_of(CHUNK) {
            self.chunks.push(Arc::default());
        }
        Arc::make_mut(&mut self.chunks[self.len / CHUNK]).push(value);
        self.len += 1;
    }

    pub(crate) fn to_vec(&self) -> Vec<T> {
        let slices: Vec<&[T]> = self.chunks.iter().map(|chunk| chunk.as_slice()).collect();
        slices.concat()
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &T> {
        self.chunks.iter().flat_map(|chunk| chunk.iter())
    }
}

impl<T> Index<usize> for Column<T> {
    type Output = T;

    fn index(&self, at: usize) -> &T {
        &self.chunks[at / CHUNK][at % CHUNK]
    }
}

impl<T: Clone> IndexMut<usize> for Column<T> {
    fn index_mut(&mut self, at: usize) -> &mut T {
        &mut Arc::make_mut(&mut self.chunks[at / CHUNK])[at % CHUNK]
    }
}
