//! Cuts English into tokens and sentences, and makes clauses of what the reader tags in them.

pub(crate) mod clauses;
pub(crate) mod guards;
pub(crate) mod lexicon;
pub(crate) mod marks;
pub(crate) mod names;
pub(crate) mod objects;
pub(crate) mod predicates;
pub(crate) mod search_terms;
pub(crate) mod slots;
pub(crate) mod statement;
pub(crate) mod subjects;
pub(crate) mod tokens;
