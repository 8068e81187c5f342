//! A file that holds several documents, and is converted a piece at a time: a long chat, or the entries of a zip.

use std::{collections::VecDeque, iter, mem};

use super::extracted::{DocumentStream, Extracted, FileDocument, SkipReason};
use crate::{model::Tombstone, privacy};

/// Further warnings are only counted.
const MAX_WARNINGS: usize = 5;

/// What one piece of a file gives.
#[derive(Default)]
pub(crate) struct Batch {
    pub documents: Vec<FileDocument>,
    pub warnings: Vec<String>,
    /// The sentences that were in private spans.
    pub private: Vec<Tombstone>,
}

impl Batch {
    pub(super) fn of_member(name: String, Extracted { content, warnings, private }: Extracted) -> Self {
        Self { documents: vec![FileDocument { member: Some(name), content }], warnings, private }
    }

    /// An entry that can't be read gives a warning, and costs no other entry.
    pub(super) fn or_warning(read: Result<Self, SkipReason>, entry: &str) -> Self {
        read.unwrap_or_else(|reason| {
            let warning = format!("{:?} is left out, since {reason}", privacy::mask(entry).text);
            Self { warnings: vec![warning], ..Self::default() }
        })
    }
}

/// An entry of a zip, which is inflated only when it is read.
pub(crate) struct Packed {
    /// Its path within the zip.
    pub path: String,
    pub read: Box<dyn Fn() -> Result<Vec<u8>, SkipReason> + Send>,
}

pub(crate) struct Bundle {
    batches: Box<dyn Iterator<Item = Batch> + Send>,
    ready: VecDeque<FileDocument>,
    has_documents: bool,
    warnings: Vec<String>,
    unlisted_warnings: usize,
    private: Vec<Tombstone>,
}

impl Bundle {
    pub(crate) fn of(batch: Batch) -> Self {
        Self::new(iter::once(batch))
    }

    pub(super) fn new(batches: impl Iterator<Item = Batch> + Send + 'static) -> Self {
        let batches = Box::new(batches);
        Self {
            batches,
            ready: VecDeque::new(),
            has_documents: false,
            warnings: Vec::new(),
            unlisted_warnings: 0,
            private: Vec::new(),
        }
    }

    fn warn(&mut self, warning: String) {
        if self.warnings.contains(&warning) {
            return;
        }
        if self.warnings.len() < MAX_WARNINGS {
            self.warnings.push(warning);
        } else {
            self.unlisted_warnings += 1;
        }
    }
}

impl DocumentStream for Bundle {
    fn next(&mut self) -> Result<Option<FileDocument>, SkipReason> {
        while self.ready.is_empty() {
            let Some(batch) = self.batches.next() else { break };
            self.ready.extend(batch.documents);
            self.private.extend(batch.private);
            for warning in batch.warnings {
                self.warn(warning);
            }
            self.has_documents |= !self.ready.is_empty();
        }
        // A file with no document is listed without its warnings, so they become the reason.
        if !self.has_documents && !self.warnings.is_empty() {
            return Err(SkipReason::Damaged(self.warnings().join("; ")));
        }
        Ok(self.ready.pop_front())
    }

    fn take_private(&mut self) -> Vec<Tombstone> {
        mem::take(&mut self.private)
    }

    fn warnings(&self) -> Vec<String> {
        let mut warnings = self.warnings.clone();
        if self.unlisted_warnings > 0 {
            warnings.push(format!("and {} more warnings", self.unlisted_warnings));
        }
        warnings
    }
}
