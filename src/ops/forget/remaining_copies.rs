//! Finds where purged text still is, in places that are not skc's to change.

use std::{collections::BTreeSet, path::PathBuf};

use serde::{Deserialize, Serialize};

use crate::{
    engine::{Snapshot, own_files_with},
    model::{DocPath, SourceName},
    store::{Layout, copies},
};

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum RemainingCopy {
    /// A backup, an export or a remote, in the words in which it was noted when it was made.
    Noted(String),
    Device(String),
    /// What a web page or a source that is no longer followed was read from.
    OriginalOf(DocPath),
    OwnFile(String),
}

/// `files` are those that had any of the purged text.
pub(super) fn find(files: &BTreeSet<DocPath>, snapshot: &Snapshot, layout: &Layout) -> BTreeSet<RemainingCopy> {
    let own_file = |path: PathBuf| RemainingCopy::OwnFile(path.display().to_string());
    let original = |file: &DocPath| match snapshot.source(file.source()) {
        _ if file.is_remote() => Some(RemainingCopy::Device(file.source().into())),
        // Captured hooks are skc's own copies, and have been cleaned.
        Some(source) if source.name == SourceName::hooks() => None,
        Some(source) if source.url.is_none() => Some(source.on_disk(file)).filter(|path| path.exists()).map(own_file),
        _ => Some(RemainingCopy::OriginalOf(file.clone())),
    };
    let mut found: BTreeSet<RemainingCopy> = files.iter().filter_map(original).collect();
    found.extend(own_files_with(layout, &snapshot.catalog.visibility.purged).into_iter().map(own_file));
    found.extend(copies::list(layout).into_iter().map(RemainingCopy::Noted));
    found
}
