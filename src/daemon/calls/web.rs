//! The calls about web pages.

use std::sync::Arc;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{Call, Daemon};
use crate::{engine::Queued, model::SourceName};

#[derive(Serialize, Deserialize)]
pub struct AddPage {
    pub url: String,
    pub name: Option<SourceName>,
}

impl Call for AddPage {
    const NAME: &str = "add-page";
    type Reply = SourceName;

    fn run(self, daemon: &Arc<Daemon>) -> Result<SourceName> {
        daemon.engine().follow_page(&self.url, self.name)
    }
}

#[derive(Serialize, Deserialize)]
pub struct QueuedLinks {}

impl Call for QueuedLinks {
    const NAME: &str = "queued-links";
    type Reply = Vec<Queued>;

    fn run(self, daemon: &Arc<Daemon>) -> Result<Vec<Queued>> {
        daemon.refresh();
        Ok(daemon.engine().queued_links())
    }
}
