//! What `MEMORY.md` and the brief of a project have in common.

use std::sync::Arc;

use super::provenance::imported_label;
use crate::{
    extract::Quote,
    knowledge::{ConversationSummary, Origin},
    pages::{builder::PageBuilder, markdown::speaker_prefix},
};

/// The room for the sections of a brief. With its first and last lines, a brief is then under the 10,000 characters
/// that Claude Code takes from a hook.
pub(crate) const BRIEF_BYTES: usize = 8_400;

/// The user's last words in a conversation, with where to read the answer.
pub(crate) fn last_words(page: &PageBuilder, conversation: &ConversationSummary) -> String {
    users_words(page, conversation.origin, conversation.last)
}

/// The opening sentences of a turn, with its source and date.
pub(crate) fn users_words(page: &PageBuilder, origin: &Origin, turn: &[Arc<Quote>]) -> String {
    let start = &turn[0];
    let speaker = speaker_prefix(start.by.as_deref());
    let sentences: Vec<String> = turn.iter().map(|quote| page.all_words(&quote.text)).collect();
    let source = page.source(origin, start);
    format!("{speaker}“{}” {source}, {}{}", sentences.join(" "), start.when(), imported_label(origin))
}
