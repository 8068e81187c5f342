//! Joins the digests of all documents into entities, facts, disputes and items. There is no I/O here.
//!
//! A [`KnowledgeBuilder`] keeps the [`Knowledge`] up to date. The result depends only on the live documents and on the
//! user's decisions, and never on the order in which they came. Pages read it through a [`View`], which records what
//! they depend on.

mod aliases;
mod boilerplate;
mod builder;
mod contents;
mod corrections;
mod decay;
mod document;
mod entity;
mod facts;
mod fixes;
mod former_ids;
mod gather_items;
mod item;
mod likely_aliases;
mod lookup;
mod meanings;
mod origin;
mod other_projects;
mod query;
mod recall;
mod repeated_turns;
mod replaced_ids;
mod replacement;
mod sharing;
mod splits;
mod succession;
mod view;
mod withdrawal;

pub use builder::KnowledgeBuilder;
pub(crate) use contents::{Knowledge, Project};
pub(crate) use corrections::Successor;
pub(crate) use entity::{Entity, EntityMark};
pub(crate) use facts::{Conflict, Fact};
pub(crate) use fixes::KnownFix;
pub(crate) use item::{Item, Listing};
pub(crate) use likely_aliases::{LikelyAlias, Reason};
pub(crate) use lookup::{facts_for_query, places_of_facts};
pub(crate) use origin::{Origin, Use};
pub(crate) use other_projects::OtherProjects;
pub(crate) use recall::{Prompt, Recalled};
pub(crate) use succession::Later;
pub(crate) use view::{Cited, ConversationSummary, Input, View};

#[cfg(test)]
mod tests;
