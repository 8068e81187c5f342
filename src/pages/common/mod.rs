//! The lists and lines that several pages share. Nothing here imports a page.

pub(super) mod briefs;
pub(super) mod excerpts;
pub(super) mod fact_lines;
pub(super) mod fix_lines;
pub(super) mod hits;
pub(super) mod item_lines;
pub(super) mod items;
pub(super) mod project_links;
pub(super) mod project_state;
pub(super) mod provenance;
pub(super) mod skill_list;
pub(super) mod span;
