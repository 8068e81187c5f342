//! Tells what skc saw being written from what it found in files that were already there.

use crate::knowledge::Origin;

/// The label that ends a line, unless its document was written into the inbox or caught by a hook.
pub(crate) fn imported_label(origin: &Origin) -> &'static str {
    if matches!(origin.path.source(), "inbox" | "hooks") { "" } else { ", imported" }
}
