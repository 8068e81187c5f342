//! The nouns that every other layer speaks in. Nothing here touches a file.

mod assertions;
mod clock;
mod decision;
mod document;
mod file;
mod forgetting;
mod history;
mod ids;
mod knowledge;
pub(crate) mod packed_date;
mod project;
mod results;
mod shared;
pub(crate) mod speakers;
mod status;
mod user_text;
mod voice;

pub(crate) use assertions::{AssertedFact, Assertions, FoundName, LlmReading, NameKind, QuotedSentence};
pub(crate) use clock::{Clock, Period};
pub(crate) use decision::{PairRuling, UserDecision, Verdict};
pub use document::{Content, ContentKind};
pub(crate) use document::{Document, Heading, Lines, Metadata, Passage, Turn, TurnKey};
pub(crate) use file::{FileRecord, FileState, Source, Stamp, Trust, Version};
pub(crate) use forgetting::{Fingerprint, Reach, SentenceKey, Sharing, Tombstone, Traces};
pub(crate) use history::{Action, Event, Selection};
pub(crate) use ids::SourceName;
pub use ids::{DocPath, EventId, Hash};
pub use knowledge::NameKey;
pub(crate) use knowledge::{
    Citation, ConflictId, FactId, FactLine, FactStatus, ForgetId, GENERATED_FIELD, generated_at,
};
pub(crate) use project::ProjectFolder;
pub(crate) use results::{Explanation, Hit, HitLayout, Match, Results, SignalScore};
pub(crate) use shared::{SharedDocument, SharedFact};
pub(crate) use status::{Problem, Progress, Severity, SourceStatus, Status};
pub(crate) use user_text::UserText;
pub(crate) use voice::{Authorship, Identity, Voice};
