//! A value that is always in memory, and that a checkpoint writes again only if it has changed.

use std::{io, ops::Deref, sync::Arc};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de::DeserializeOwned};

use super::{
    block::Block,
    session::{loading, saving},
};

/// Clones share the value until one of them changes it.
#[derive(Default)]
pub(crate) struct Resident<T> {
    value: Arc<T>,
    /// It is `None` if the value has changed since it was saved.
    block: Option<Arc<Block>>,
}

impl<T> Resident<T> {
    pub(crate) fn new(value: T) -> Self {
        Self { value: Arc::new(value), block: None }
    }

    pub(crate) fn make_mut(&mut self) -> &mut T
    where
        T: Clone,
    {
        self.block = None;
        Arc::make_mut(&mut self.value)
    }
}

impl<T> Clone for Resident<T> {
    fn clone(&self) -> Self {
        Self { value: self.value.clone(), block: self.block.clone() }
    }
}

impl<T> Deref for Resident<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T: Serialize + Send + Sync + 'static> Serialize for Resident<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let place = saving(|saving| {
            let place = match &self.block {
                Some(block) => saving.place_of(block)?,
                None => saving.compress(&postcard::to_stdvec(&*self.value).map_err(io::Error::other)?)?,
            };
            saving.kept.insert(place.offset, self.value.clone());
            Ok(place)
        })?;
        place.serialize(serializer)
    }
}

impl<'de, T: DeserializeOwned + Send + Sync + 'static> Deserialize<'de> for Resident<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let block = Block::deserialize(deserializer)?;
        let value = loading(|loading| match loading.kept.get(&block.place.offset) {
            Some(kept) => kept.clone().downcast().ok(),
            None => block.try_load(|bytes| postcard::from_bytes(bytes).ok()).map(Arc::new),
        })?;
        Ok(Self { value, block: Some(Arc::new(block)) })
    }
}
