//! A set of offsets in a text.

use std::{borrow::Cow, ops::Range};

/// In order, and none touches another.
#[derive(Default)]
pub(super) struct Ranges(Vec<Range<usize>>);

impl Ranges {
    pub(crate) fn new(mut ranges: Vec<Range<usize>>) -> Self {
        ranges.retain(|range| !range.is_empty());
        ranges.sort_by_key(|range| range.start);
        ranges.dedup_by(|next, kept| {
            let touches = next.start <= kept.end;
            if touches {
                kept.end = kept.end.max(next.end);
            }
            touches
        });
        Self(ranges)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = Range<usize>> {
        self.0.iter().cloned()
    }

    pub(crate) fn contains(&self, offset: usize) -> bool {
        self.overlaps(&(offset..offset + 1))
    }

    pub(crate) fn overlaps(&self, range: &Range<usize>) -> bool {
        let next = self.0.partition_point(|own| own.end <= range.start);
        self.0.get(next).is_some_and(|own| own.start < range.end)
    }

    /// The text with spaces in these ranges. Its lines and offsets are kept.
    pub(crate) fn blank<'t>(&self, text: &'t str) -> Cow<'t, str> {
        if self.0.is_empty() {
            return Cow::Borrowed(text);
        }
        let mut blanked = String::with_capacity(text.len());
        for range in &self.0 {
            blanked.push_str(&text[blanked.len()..range.start]);
            blanked.extend(text[range.clone()].bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }));
        }
        blanked.push_str(&text[blanked.len()..]);
        Cow::Owned(blanked)
    }
}
