//! From documents to knowledge: entities, facts, disputes and episodes. No I/O.
//!
//! [`digest`] reads one document alone. A [`Compiler`] joins digests into [`Knowledge`], which depends only on the live
//! documents and the user's decisions, never on the order in which they came. Pages read it through a [`View`], which
//! notes what they depend on.

mod agenda;
mod aliases;
mod clauses;
mod compiler;
mod copies;
mod decay;
mod digest;
mod entity;
mod fields;
mod knowledge;
mod lexicon;
mod lookup;
mod marks;
mod names;
mod objects;
mod reader;
mod records;
mod replacement;
mod sharing;
mod skills;
mod slots;
mod statement;
mod summary;
pub mod support;
mod tokens;
mod truth;
mod usages;
mod verbs;
mod view;
pub mod voice;
mod withdrawal;

pub use agenda::{Item, Listing};
pub use compiler::Compiler;
pub use decay::Attention;
pub use digest::{Claim, Digest, Quote, Shape, Standing, Usage};
pub use entity::{Entity, Use};
pub use knowledge::{Knowledge, Origin};
pub use lexicon::is_ordinary;
pub use lookup::answering;
pub use marks::{Mark, MarkKind};
pub use reader::{FindNames, Setting, digest, is_prose, name_spans};
pub use skills::Skill;
pub use summary::representative;
pub use truth::{Conflict, Evidence, Fact};
pub use view::{Cited, Input, Project, Told, View};
pub use withdrawal::Withdrawn;

#[cfg(test)]
mod tests;
