//! Converts documents that are not plain text to Markdown. Only their words and structure are kept, so the result has
//! no link, image or HTML.

pub(crate) mod csv;
pub(crate) mod docx;
mod draft;
pub(crate) mod html;
pub(crate) mod mail;
pub(crate) mod pdf;
pub(crate) mod records;
