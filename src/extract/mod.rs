//! Reads one document and says what it states, whatever any other document does. There is no I/O here.
//!
//! The result is a [`Digest`]. `voice` decides whose word each span is, `structure` reads fields, tables, records and
//! steps, and `prose` reads sentences. `walker` walks the document and calls the three.
//! `work` follows what an agent did.

mod digest;
pub(crate) mod llm_gate;
mod matters;
mod prose;
mod received;
mod repeatable_lines;
mod replaces;
mod structure;
mod summary;
mod usages;
pub(crate) mod voice;
mod walker;
mod work;

pub(crate) use digest::{
    Claim, ConversationEnds, Digest, Fix, Handoff, HashedLine, Mark, MarkKind, Matter, Quote, Shape, Signature, Skill,
    Standing, Usage, Value,
};
pub(crate) use prose::{
    clauses::ReadSentence,
    lexicon::{Class, Form, Word, is_ordinary},
    marks::without_label,
    names::{authority, is_action, looks_proper},
    predicates::is_leaving,
    search_terms::terms_of,
    statement::value_of,
};
pub(crate) use summary::representative;
pub(crate) use walker::is_prose;
pub use walker::{DocumentContext, FindNames, digest, name_spans};
pub(crate) use work::signatures_of;
