//! From documents to knowledge: entities, facts, disputes and episodes. No I/O.
//!
//! [`digest`] reads one document alone. A [`Compiler`] joins digests into [`Knowledge`], which depends only on the live
//! documents and the user's decisions, never on the order in which they came. Pages read it through a [`View`], which
//! notes what they depend on.

mod aliases;
mod clauses;
mod compiler;
mod digest;
mod entity;
mod fields;
mod knowledge;
mod lexicon;
mod lookup;
mod names;
mod objects;
mod reader;
mod records;
mod statement;
mod summary;
mod tokens;
mod truth;
mod usages;
mod verbs;

pub use compiler::Compiler;
pub use digest::{Claim, Digest, Quote, Shape, Standing, Usage};
pub use entity::{Entity, Use};
pub use knowledge::{Cited, Input, Knowledge, Origin, View};
pub use lookup::answering;
pub use reader::{Setting, digest};
pub use summary::representative;
pub use truth::{Conflict, Evidence, Fact};

#[cfg(test)]
mod tests;
