//! The files that child processes read. Only a few run at once, beside the other jobs and never ahead of them.

use std::collections::{BTreeMap, HashMap};

use crate::{
    engine::worker::cores_up_to,
    formats::{self, Reader},
    model::DocPath,
    sources::{Effort, FileReader, ScannedFile},
};

/// A child is started for each core, up to this many.
const MOST_CHILDREN: usize = 4;
/// More images than this take so long that they are read in the background, where no command waits for them unasked.
const MOST_AWAITED_IMAGES: usize = 16;

pub(super) struct ChildJobs {
    /// The files whose child is at work.
    running: BTreeMap<DocPath, Box<FileReader>>,
    documents: BTreeMap<DocPath, ScannedFile>,
    /// These take the longest and hold the least, so they come last.
    images: BTreeMap<DocPath, ScannedFile>,
    most_running: usize,
    /// Whether there have been many images since there were last none.
    has_image_import: bool,
}

impl Default for ChildJobs {
    fn default() -> Self {
        Self {
            running: BTreeMap::new(),
            documents: BTreeMap::new(),
            images: BTreeMap::new(),
            most_running: cores_up_to(MOST_CHILDREN),
            has_image_import: false,
        }
    }
}

impl ChildJobs {
    pub(crate) fn len(&self) -> usize {
        self.running.len() + self.documents.len() + self.images.len()
    }

    pub(crate) fn count_below(&self, folder: &DocPath) -> usize {
        self.running.range(folder.descendants()).count()
            + self.documents.range(folder.descendants()).count()
            + self.images.range(folder.descendants()).count()
    }

    /// How many images are left to read in the background.
    pub(crate) fn background_images(&self) -> usize {
        if self.has_image_import { self.images.len() + self.running_images() } else { 0 }
    }

    fn running_images(&self) -> usize {
        self.running.keys().filter(|path| matches!(formats::reader_of(path), Some(Reader::Image))).count()
    }

    /// Whether urgent files have started more children than there should be.
    pub(crate) fn is_overfull(&self) -> bool {
        self.running.len() > self.most_running
    }

    pub(crate) fn queue(&mut self, file: ScannedFile, effort: Effort) {
        if effort != Effort::Image {
            self.documents.insert(file.path.clone(), file);
            return;
        }
        self.has_image_import = self.background_images() > 0 || self.images.len() >= MOST_AWAITED_IMAGES;
        self.images.insert(file.path.clone(), file);
    }

    pub(crate) fn keep_running(&mut self, reader: Box<FileReader>) {
        self.running.insert(reader.path.clone(), reader);
    }

    /// Whether a child has finished, or another can start.
    pub(crate) fn has_work(&mut self) -> bool {
        let can_start = self.running.len() < self.most_running && self.len() > self.running.len();
        can_start || self.running.values_mut().any(|reader| !reader.awaits_child())
    }

    pub(crate) fn take_finished(&mut self) -> Vec<(DocPath, Box<FileReader>)> {
        self.running.extract_if(.., |_, reader| !reader.awaits_child()).collect()
    }

    /// Takes as many files as there is room to start a child for.
    pub(crate) fn take_startable(&mut self) -> Vec<(DocPath, ScannedFile)> {
        let room = self.most_running.saturating_sub(self.running.len());
        (0..room).map_while(|_| self.documents.pop_first().or_else(|| self.images.pop_first())).collect()
    }

    /// Drops the jobs at and below `path`. It returns the readers that were running, whose children end with them.
    pub(crate) fn remove_within(&mut self, path: &DocPath) -> HashMap<DocPath, Box<FileReader>> {
        for files in [&mut self.documents, &mut self.images] {
            files.remove(path);
            files.extract_if(path.descendants(), |_, _| true).for_each(drop);
        }
        self.running.extract_if(.., |running, _| running.is_within(path)).collect()
    }
}
