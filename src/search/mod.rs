//! Finding passages: by keyword, by meaning, and by both.
//!
//! [`IndexWriter`] keeps the index and hands out [`Index`] snapshots. A ranking depends only on the live documents,
//! never on the order in which they came or on what was deleted.
//!
//! A search goes through these steps, which `rank` puts together:
//! 1. `query` reads the text, and `filter` says which passages may be returned.
//! 2. `lexical` and `semantic` score passages by words and by meaning, and `candidates` takes the best of each.
//!    `retrieval` runs the two side by side, and gives the time that is left to the `inspector`.
//! 3. `measure` gives each candidate its `signals`, whose weighted sum is its score.
//! 4. `compiled` puts each correction before what it corrects, `judge` says how good the match is, and `excerpt` lays out
//!    each hit.
//!
//! The caller may then `rerank` the first few hits, or choose `answers` from their sentences.

mod analysis;
pub(crate) mod answers;
mod candidates;
mod column;
mod compiled;
mod cues;
mod entry;
mod excerpt;
mod filter;
mod index;
mod inspector;
mod judge;
mod keyword_writer;
mod keywords;
mod lexical;
mod measure;
mod model;
mod query;
mod query_terms;
mod rank;
mod rerank;
mod retrieval;
mod scored;
mod semantic;
mod signals;
mod subset;
mod turns;
mod vector_block;
mod vectors;
mod writer;

pub use analysis::AnalysedDocument;
pub(crate) use analysis::embedding_input;
pub(crate) use compiled::Compiled;
pub(crate) use entry::Entry;
pub(crate) use index::Index;
pub use model::SemanticModel;
pub use query::Query;
pub use rank::search;
pub(crate) use rank::{RankedHit, Ranking, search_compiled};
pub(crate) use rerank::{RERANKED, rerank};
pub(crate) use subset::Subset;
pub use writer::IndexWriter;
