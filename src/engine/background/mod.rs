//! The work that follows the writer. None of it ever delays a keyword or a read.

pub(crate) mod compiler_handle;
pub(crate) mod compiler_thread;
pub(crate) mod config_and_chores;
mod document_queue;
pub(crate) mod embeddings;
pub(crate) mod llm_pass;
mod saved_knowledge;
pub(crate) mod sentence_pass;
pub(crate) mod sentence_sweep;
pub(crate) mod web_pages;
