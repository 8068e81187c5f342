//! Reads what the layout of a document states: fields, tables, decision records and the steps of a procedure.

pub(crate) mod fields;
pub(crate) mod records;
pub(crate) mod skills;
pub(super) mod tables;
