//! The parts of an open store that any thread may use. Only the engine's writer changes the ledger.

use std::sync::Arc;

use anyhow::Result;

use super::{
    crashes::Crashes, layout::Layout, ledger::LedgerReader, projects::Projects, questions::Questions, trash::Trash,
};
use crate::model::Clock;

pub(crate) struct Store {
    pub layout: Layout,
    pub clock: Clock,
    pub ledger: LedgerReader,
    pub trash: Trash,
    pub projects: Arc<Projects>,
    pub questions: Arc<Questions>,
    pub crashes: Crashes,
}

impl Store {
    pub(crate) fn open(layout: Layout, clock: Clock) -> Result<Self> {
        Ok(Self {
            ledger: LedgerReader::new(layout.ledger()),
            trash: Trash::open(&layout, clock)?,
            projects: Arc::new(Projects::open(&layout)?),
            questions: Arc::new(Questions::open(layout.questions())),
            crashes: Crashes::open(&layout),
            layout,
            clock,
        })
    }
}
