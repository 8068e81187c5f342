//! Finding passages: by keyword, by meaning, and by both.
//!
//! [`IndexWriter`] keeps the index and hands out [`Index`] snapshots. A ranking depends only on the live documents,
//! never on the order in which they came or on what was deleted.

mod analysis;
mod column;
mod cues;
mod excerpt;
mod filter;
mod index;
mod keywords;
mod lexical;
mod model;
mod pool;
mod query;
mod rank;
mod rerank;
mod semantic;
mod signals;
mod vectors;
mod writer;

pub use analysis::Analysed;
pub(crate) use analysis::embedding_input;
pub(crate) use index::{Entry, Index};
pub use model::SemanticModel;
pub use query::Query;
pub use rank::search;
pub(crate) use rank::{Found, Ranking};
pub(crate) use rerank::{RERANKED, rerank};
pub use writer::IndexWriter;
