//! What several operations share.

pub(crate) mod boilerplate_hits;
pub(crate) mod checks;
pub(crate) mod earlier_forget;
pub(crate) mod notes;
pub(crate) mod paths;
pub(crate) mod project_hits;
pub(crate) mod recording;
pub(crate) mod targets;
