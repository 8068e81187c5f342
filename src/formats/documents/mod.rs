//! Converts documents that are not plain text to Markdown. Only their words and structure are kept, so the result has
//! no link, image or HTML.

pub(crate) mod converted;
pub(crate) mod csv;
pub(crate) mod docx;
mod draft;
pub(crate) mod epub;
pub(crate) mod html;
pub(crate) mod mail;
mod mbox;
pub(crate) mod notebook;
pub(crate) mod odt;
mod package;
pub(crate) mod pdf;
pub(crate) mod pptx;
pub(crate) mod recognised;
pub(crate) mod records;
mod runs;
pub(crate) mod spreadsheet;
mod tables;
mod xml;
