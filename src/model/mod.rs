//! The types that every other layer uses. Nothing here touches a file.
//!
//! Many of them are serialized into the ledger or hashed into ids, so their fields can't be renamed or reordered.

mod assertions;
mod clause_vector;
mod clock;
mod decision;
mod document;
mod fact;
mod file;
mod generated;
mod hash;
mod history;
mod ids;
mod name_key;
pub(crate) mod packed_date;
mod page_settings;
mod paths;
mod project;
mod reading;
mod results;
mod ruling;
mod scoped_part;
mod shared;
mod signals;
pub(crate) mod speakers;
mod status;
mod traces;
mod turn;
mod user_text;
mod voice;
mod when;

pub(crate) use assertions::{AssertedFact, Assertions, FoundName, LlmReading, NameKind, QuotedSentence};
pub(crate) use clause_vector::ClauseVector;
pub(crate) use clock::{Clock, Period};
pub(crate) use decision::UserDecision;
pub use document::{Content, ContentKind};
pub(crate) use document::{Document, Lines, Metadata, Passage};
pub(crate) use fact::{Citation, FactLine, FactStatus};
pub(crate) use file::{FileRecord, FileState, Source, Stamp, Trust, Version};
pub(crate) use generated::{GENERATED_FIELD, generated_at};
pub use hash::Hash;
pub(crate) use history::{Action, Event, Selection};
pub use ids::EventId;
pub(crate) use ids::{ConflictId, FactId, ForgetId, ShortId};
pub use name_key::NameKey;
pub(crate) use page_settings::{PageSettings, PageSplit};
pub use paths::DocPath;
pub(crate) use paths::SourceName;
pub(crate) use project::{CurrentProject, ProjectFolder, folder_name_of};
pub(crate) use reading::{ClauseKind, Reading, Tag, TaggedSpan};
pub(crate) use results::{
    AnswerLine, CitedSentence, Correction, Explanation, Hit, HitLayout, HitMeasures, Match, Results, SignalScore,
};
pub(crate) use ruling::{PairRuling, Verdict};
pub(crate) use scoped_part::{SCOPED_FOLDER, ScopeKey, ScopedPart};
pub(crate) use shared::{SharedDocument, SharedFact, Sharing};
pub(crate) use signals::signals;
pub(crate) use status::{Problem, Progress, Severity, SourceStatus, Status};
pub(crate) use traces::{Fingerprint, Reach, SentenceKey, Tombstone, Traces};
pub(crate) use turn::{Heading, Turn, TurnKey};
pub(crate) use user_text::UserText;
pub(crate) use voice::{Authorship, Identity, Voice};
pub(crate) use when::{Precision, When};
