//! An ordered map whose entries are loaded from a checkpoint when they are first read. A clone is a cheap snapshot.

use std::{
    io, mem,
    ops::{Bound, Index, RangeBounds},
    ptr,
    sync::{Arc, OnceLock},
};

use imbl::{OrdMap, ordmap::DiffItem};
use rayon::prelude::*;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::DeserializeOwned};

use super::{
    block::{Block, Place},
    session::{Saving, saving},
};

/// A change copies its leaf if a snapshot shares that, so a leaf in memory is split when it has more entries than this.
const MOST_CHANGED_ENTRIES: usize = 64;

/// The entries are in *leaves*, each of which is saved as a block of about `LEAF_BYTES`.
#[derive(Clone)]
pub(crate) struct PagedMap<K, V, const LEAF_BYTES: usize = 16_384> {
    /// No leaf is empty, and each is listed under its first key.
    leaves: OrdMap<K, Arc<Leaf<K, V>>>,
    len: usize,
}

#[derive(Clone)]
struct Leaf<K, V> {
    entries: OnceLock<Vec<(K, V)>>,
    /// It is `None` if the entries have changed since they were saved.
    block: Option<Block>,
}

/// What a key or a value must be able to do.
pub(crate) trait Storable: Clone + Serialize + DeserializeOwned {}
impl<T: Clone + Serialize + DeserializeOwned> Storable for T {}

impl<K: Storable + Ord, V: Storable, const LEAF_BYTES: usize> PagedMap<K, V, LEAF_BYTES> {
    pub(crate) fn len(&self) -> usize {
        self.len
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub(crate) fn get(&self, key: &K) -> Option<&V> {
        let (_, leaf) = self.leaves.get_prev(key)?;
        let (_, value) = &leaf.entries()[leaf.position(key).ok()?];
        Some(value)
    }

    pub(crate) fn range(&self, range: impl RangeBounds<K>) -> impl DoubleEndedIterator<Item = (&K, &V)> {
        let bounds = (range.start_bound().cloned(), range.end_bound().cloned());
        let first_leaf = match &bounds.0 {
            Bound::Included(key) | Bound::Excluded(key) => self.leaves.get_prev(key).map(|(first, _)| first.clone()),
            Bound::Unbounded => None,
        };
        let leaves = self.leaves.range((first_leaf.map_or(Bound::Unbounded, Bound::Included), bounds.1.clone()));
        leaves.flat_map(move |(_, leaf)| leaf.within(&bounds)).map(|(key, value)| (key, value))
    }

    pub(crate) fn iter(&self) -> impl DoubleEndedIterator<Item = (&K, &V)> {
        self.leaves.values().flat_map(|leaf| leaf.entries()).map(|(key, value)| (key, value))
    }

    pub(crate) fn keys(&self) -> impl DoubleEndedIterator<Item = &K> {
        self.iter().map(|(key, _)| key)
    }

    pub(crate) fn values(&self) -> impl DoubleEndedIterator<Item = &V> {
        self.iter().map(|(_, value)| value)
    }

    /// Looks at every entry, on all cores. The leaves that it has to load for that are not kept in memory.
    pub(crate) fn keys_where(&self, is_wanted: impl Fn(&K, &V) -> bool + Sync) -> Vec<K>
    where
        K: Send + Sync,
        V: Send + Sync,
    {
        let wanted_keys = |entries: &[(K, V)]| -> Vec<K> {
            entries.iter().filter(|(key, value)| is_wanted(key, value)).map(|(key, _)| key.clone()).collect()
        };
        let leaves: Vec<&Arc<Leaf<K, V>>> = self.leaves.values().collect();
        let in_leaf = |leaf: &Arc<Leaf<K, V>>| match (leaf.entries.get(), &leaf.block) {
            (None, Some(block)) => wanted_keys(&block.read(decode)),
            _ => wanted_keys(leaf.entries()),
        };
        leaves.into_par_iter().flat_map_iter(in_leaf).collect()
    }

    pub(crate) fn insert(&mut self, key: K, value: V) -> Option<V> {
        if self.leaves.get_prev(&key).is_none() {
            // The key comes before all others, so the first leaf is listed under it from now on.
            let first = self.leaves.get_min().map(|(first, _)| first.clone());
            let leaf = first.and_then(|first| self.leaves.remove(&first));
            self.leaves.insert(key.clone(), leaf.unwrap_or_else(|| Leaf::of(Vec::new())));
        }
        let (_, leaf) = self.leaves.get_prev_mut(&key)?;
        let position = leaf.position(&key);
        let entries = Arc::make_mut(leaf).entries_mut();
        let at = match position {
            Ok(at) => return Some(mem::replace(&mut entries[at].1, value)),
            Err(at) => at,
        };
        entries.insert(at, (key, value));
        self.len += 1;
        if entries.len() > MOST_CHANGED_ENTRIES {
            let later = entries.split_off(entries.len() / 2);
            entries.shrink_to_fit();
            self.leaves.insert(later[0].0.clone(), Leaf::of(later));
        }
        None
    }

    /// Inserts or removes, and tells whether that changes anything. A leaf that does not change is not saved again.
    pub(crate) fn set(&mut self, key: K, value: Option<V>) -> bool
    where
        V: PartialEq,
    {
        if self.get(&key) == value.as_ref() {
            return false;
        }
        match value {
            Some(value) => self.insert(key, value),
            None => self.remove(&key),
        };
        true
    }

    pub(crate) fn remove(&mut self, key: &K) -> Option<V> {
        let at = self.leaves.get_prev(key)?.1.position(key).ok()?;
        let (_, leaf) = self.leaves.get_prev_mut(key)?;
        let (_, value) = Arc::make_mut(leaf).entries_mut().remove(at);
        self.len -= 1;
        if at == 0
            && let Some(leaf) = self.leaves.remove(key)
            && let Some((first, _)) = leaf.entries().first()
        {
            self.leaves.insert(first.clone(), leaf);
        }
        Some(value)
    }

    /// The keys that the two maps differ on, in order. The leaves that they share are not loaded.
    pub(crate) fn differing<'a>(&'a self, other: &'a Self) -> Vec<&'a K>
    where
        V: PartialEq,
    {
        let mut entries: Vec<&(K, V)> = Vec::new();
        for difference in self.leaves.diff(&other.leaves) {
            match difference {
                DiffItem::Add(_, leaf) | DiffItem::Remove(_, leaf) => entries.extend(leaf.entries()),
                DiffItem::Update { old: (_, old), new: (_, new) } => {
                    entries.extend(old.entries().iter().chain(new.entries()));
                }
            }
        }
        entries.sort_by(|(one, _), (other, _)| one.cmp(other));
        let by_key = entries.chunk_by(|(one, _), (other, _)| one == other);
        by_key.filter(|same| !matches!(same, [(_, one), (_, other)] if one == other)).map(|same| &same[0].0).collect()
    }

    /// Writes the leaves that have changed, and lists all blocks. Changed leaves that are neighbours are cut anew.
    fn save(&self, saving: &mut Saving) -> io::Result<Vec<(&K, Place)>> {
        let mut listing = Vec::with_capacity(self.leaves.len());
        let mut leaves = self.leaves.iter().peekable();
        while let Some((first, leaf)) = leaves.peek() {
            if let Some(block) = &leaf.block {
                listing.push((*first, saving.place_of(block)?));
                leaves.next();
                continue;
            }
            let changed = std::iter::from_fn(|| leaves.next_if(|(_, leaf)| leaf.block.is_none()));
            Self::write_entries(changed.flat_map(|(_, leaf)| leaf.entries()), saving, &mut listing)?;
        }
        Ok(listing)
    }

    /// A full block is held back until the next is half full, so that the last of them is not tiny.
    fn write_entries<'a>(
        entries: impl Iterator<Item = &'a (K, V)>,
        saving: &mut Saving,
        listing: &mut Vec<(&'a K, Place)>,
    ) -> io::Result<()>
    where
        V: 'a,
    {
        let mut bytes = Vec::new();
        let mut first = None;
        let mut next_block: Option<(&K, usize)> = None;
        for entry @ (key, _) in entries {
            let start = bytes.len();
            bytes = postcard::to_extend(entry, bytes).map_err(io::Error::other)?;
            let first = first.get_or_insert(key);
            if start > 0 && bytes.len() > LEAF_BYTES {
                next_block.get_or_insert((key, start));
            }
            if let Some((key, start)) = next_block.take_if(|(_, start)| bytes.len() - *start > LEAF_BYTES / 2) {
                listing.push((mem::replace(first, key), saving.compress(&bytes[..start])?));
                bytes.drain(..start);
            }
        }
        if let Some(first) = first {
            listing.push((first, saving.compress(&bytes)?));
        }
        Ok(())
    }
}

impl<K: Storable + Ord, V: Storable> Leaf<K, V> {
    fn of(entries: Vec<(K, V)>) -> Arc<Self> {
        Arc::new(Self { entries: entries.into(), block: None })
    }

    fn entries(&self) -> &[(K, V)] {
        self.entries.get_or_init(|| self.block.as_ref().map(|block| block.load(decode)).unwrap_or_default())
    }

    fn entries_mut(&mut self) -> &mut Vec<(K, V)> {
        self.entries();
        self.block = None;
        self.entries.get_mut().expect("they were loaded above")
    }

    fn position(&self, key: &K) -> Result<usize, usize> {
        self.entries().binary_search_by(|(other, _)| other.cmp(key))
    }

    fn within(&self, (start, end): &(Bound<K>, Bound<K>)) -> &[(K, V)] {
        let entries = self.entries();
        let from = entries.partition_point(|(key, _)| !(start.as_ref(), Bound::Unbounded).contains(&key));
        let entries = &entries[from..];
        &entries[..entries.partition_point(|(key, _)| (Bound::Unbounded, end.as_ref()).contains(&key))]
    }
}

fn decode<T: DeserializeOwned>(mut bytes: &[u8]) -> Option<Vec<T>> {
    let mut entries = Vec::new();
    while !bytes.is_empty() {
        let entry;
        (entry, bytes) = postcard::take_from_bytes(bytes).ok()?;
        entries.push(entry);
    }
    entries.shrink_to_fit();
    Some(entries)
}

/// Two leaves are equal if they are known to be, without a look at their entries.
impl<K, V> PartialEq for Leaf<K, V> {
    fn eq(&self, other: &Self) -> bool {
        ptr::eq(self, other) || self.block.as_ref().zip(other.block.as_ref()).is_some_and(|(a, b)| a.is_same(b))
    }
}

impl<K, V, const LEAF_BYTES: usize> Default for PagedMap<K, V, LEAF_BYTES> {
    fn default() -> Self {
        Self { leaves: OrdMap::new(), len: 0 }
    }
}

impl<K: Storable + Ord, V: Storable, const LEAF_BYTES: usize> Index<&K> for PagedMap<K, V, LEAF_BYTES> {
    type Output = V;

    fn index(&self, key: &K) -> &V {
        self.get(key).expect("the key is in the map")
    }
}

impl<K: Storable + Ord, V: Storable, const LEAF_BYTES: usize> Serialize for PagedMap<K, V, LEAF_BYTES> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (self.len, saving(|saving| self.save(saving))?).serialize(serializer)
    }
}

impl<'de, K: Storable + Ord, V: Storable, const LEAF_BYTES: usize> Deserialize<'de> for PagedMap<K, V, LEAF_BYTES> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (len, listing): (usize, Vec<(K, Block)>) = Deserialize::deserialize(deserializer)?;
        let unloaded = |(first, block)| (first, Arc::new(Leaf { entries: OnceLock::new(), block: Some(block) }));
        Ok(Self { leaves: listing.into_iter().map(unloaded).collect(), len })
    }
}
