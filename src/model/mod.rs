//! The nouns that every other layer speaks in. Nothing here touches a file.

mod advice;
mod assertions;
mod clock;
mod document;
mod file;
mod forgetting;
mod history;
mod ids;
mod knowledge;
pub mod packed_date;
mod project;
mod results;
mod shared;
pub mod speakers;
mod status;
mod voice;

pub use advice::Advice;
pub use assertions::{Asked, AssertedFact, Assertions, FoundName, NameKind, Written};
pub use clock::{Clock, Period};
pub use document::{Content, ContentKind, Document, Heading, Lines, Metadata, Passage, Turn, TurnKey};
pub use file::{FileRecord, FileState, Source, Stamp, Trust, Version};
pub use forgetting::{Fingerprint, Reach, SentenceKey, Sharing, Tombstone, Traces};
pub use history::{Action, Event, Selection};
pub use ids::{DocPath, EventId, Hash, SourceName};
pub use knowledge::{
    Citation, ConflictId, Decision, FactId, FactLine, FactStatus, ForgetId, GENERATED_MARK, NameKey, Ruled, Verdict,
    generated_at,
};
pub use project::ProjectFolder;
pub use results::{Explanation, Hit, Match, Reading, Results, Share};
pub use shared::{SharedDocument, SharedFact};
pub use status::{Problem, Progress, Severity, SourceStatus, Status};
pub use voice::{Authorship, Identity, Voice};
