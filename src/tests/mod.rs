//! Tests of the whole product's logic, in one process: no mount, no daemon's process and no model.
//!
//! They run commands and read the tree just as the tests in `tests/skc` do. Those cover what needs the kernel, another
//! process or a model.

mod answers;
mod briefs;
mod conversations;
mod corrections;
mod current_project;
mod dates;
mod documents;
mod encodings;
mod engine;
mod facts;
mod files;
mod forgetting;
mod fuzz;
pub(crate) mod harness;
mod history;
mod incremental;
mod layers;
mod llm;
mod logs;
mod notes;
mod page_settings;
mod pages;
mod recall;
mod records;
mod remembering;
mod search;
mod voice;
mod writing;
