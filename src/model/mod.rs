//! The nouns that every other layer speaks in. Nothing here touches a file.

mod advice;
mod assertions;
mod clock;
mod document;
mod file;
mod ids;
mod knowledge;
pub mod packed_date;
mod results;
pub mod speakers;
mod status;

pub use advice::Advice;
pub use assertions::{Asked, AssertedFact, Assertions, FoundName, NameKind, Written};
pub use clock::{Clock, Period};
pub use document::{Content, ContentKind, Document, Heading, Lines, Metadata, Passage, Turn, TurnKey};
pub use file::{FileRecord, FileState, Source, Stamp, Version};
pub use ids::{DocPath, EventId, Hash, SourceName};
pub use knowledge::{
    Citation, ConflictId, Decision, FactId, FactLine, FactStatus, GENERATED_MARK, NameKey, generated_at,
};
pub use results::{Explanation, Hit, Match, Reading, Results, Share};
pub use status::{Problem, Progress, Severity, SourceStatus, Status};
