//! The nouns that every other layer speaks in. Nothing here touches a file.

mod advice;
mod clock;
mod document;
mod file;
mod ids;
mod results;
mod status;

pub use advice::Advice;
pub use clock::{Clock, Period};
pub use document::{Content, ContentKind, Document, Lines, Metadata, Passage, Turn};
pub use file::{FileRecord, FileState, Source, Stamp, Version};
pub use ids::{DocPath, EventId, Hash, SourceName};
pub use results::{Explanation, Hit, Match, Reading, Results, Share};
pub use status::{Problem, Progress, Severity, SourceStatus, Status};
