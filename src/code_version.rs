//! The versions of the code that makes derived data. Each is a hash of source files, which `scripts/build.rs` lists.
//!
//! Derived data is stored with the version that made it, and is made again when that differs. Nobody has to remember to
//! raise a number.

use std::env;

/// The rules that mask credentials. When they change, all of the ledger is masked again.
pub(crate) const MASKING: &str = env!("SKC_MASKING_CODE");

/// From a file to its recorded text. When this changes, every file is read again.
pub(crate) const READING: &str = env!("SKC_READING_CODE");

/// From a recorded text to the search index.
pub(crate) const INDEX: &str = env!("SKC_INDEX_CODE");

/// From the ledger to the catalog.
pub(crate) const CATALOG: &str = env!("SKC_CATALOG_CODE");

/// From the recorded texts to knowledge and its pages.
pub(crate) const KNOWLEDGE: &str = env!("SKC_KNOWLEDGE_CODE");

/// The types that knowledge is saved as. While these stay the same, what other code has saved can be read.
pub(crate) const KNOWLEDGE_TYPES: &str = env!("SKC_KNOWLEDGE_TYPES");

/// From a text to the output of a local model.
pub(crate) const INFERENCE: &str = env!("SKC_INFERENCE_CODE");

/// From a sentence to what the reader finds in it.
pub(crate) const READER: &str = env!("SKC_READER_CODE");

/// From an embedder to its table of related words.
pub(crate) const RELATED_WORDS: &str = env!("SKC_RELATED_WORDS_CODE");
