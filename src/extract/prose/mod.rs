//! Reads English sentences with a grammar and word lists.

pub(crate) mod clauses;
pub(crate) mod lexicon;
pub(crate) mod marks;
pub(crate) mod names;
pub(crate) mod objects;
pub(crate) mod search_terms;
pub(crate) mod slots;
pub(crate) mod statement;
pub(crate) mod tokens;
pub(crate) mod verbs;
