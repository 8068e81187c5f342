//! Reads one document and says what it states, whatever any other document does. There is no I/O here.
//!
//! The result is a [`Digest`]. `voice` decides whose word each span is, `structure` reads fields, tables, records and
//! steps, and `prose` reads sentences. `reader` walks the document and calls the three.

mod digest;
pub(crate) mod llm_gate;
mod prose;
mod reader;
mod received;
mod repeatable_lines;
mod structure;
mod summary;
mod usages;
pub(crate) mod voice;

pub(crate) use digest::{Claim, Digest, HashedLine, Mark, MarkKind, Quote, Shape, Skill, Standing, Usage};
pub(crate) use prose::{
    lexicon::{Class, Form, Word, is_ordinary},
    names::{authority, is_action, looks_proper},
    search_terms::terms_of,
    statement::value_of,
    verbs::is_leaving,
};
pub(crate) use reader::is_prose;
pub use reader::{DocumentContext, FindNames, digest, name_spans};
pub(crate) use summary::representative;
