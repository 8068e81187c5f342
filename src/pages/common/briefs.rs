//! What `MEMORY.md` and the brief of a project have in common.

use super::provenance::imported_label;
use crate::{
    knowledge::ConversationSummary,
    pages::{builder::PageBuilder, markdown::speaker_prefix},
};

/// The room for the sections of a brief. With its first and last lines, a brief is then under the 10,000 characters
/// that Claude Code takes from a hook.
pub(crate) const BRIEF_BYTES: usize = 8_400;

/// The user's last words in a conversation, with where to read the answer.
pub(crate) fn last_words(page: &PageBuilder, conversation: &ConversationSummary) -> String {
    let origin = conversation.origin;
    let start = &conversation.last[0];
    let speaker = speaker_prefix(start.by.as_deref());
    let sentences: Vec<String> = conversation.last.iter().map(|quote| page.all_words(&quote.text)).collect();
    let source = page.source(origin, start);
    format!("{speaker}“{}” {source}, {}{}", sentences.join(" "), start.when(), imported_label(origin))
}
