//! Says who the user is taken to be, after changing that if new names are given.

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::{
    common::{checks, recording},
    operation::{Operation, WaitsFor},
};
use crate::{
    engine::Engine,
    error::Error,
    model::{Identity, UserDecision, speakers},
    store::Catalog,
};

#[derive(Serialize, Deserialize)]
pub(crate) struct Me {
    /// With an empty list, git's identity holds again.
    pub new_names: Option<Vec<String>>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct WhoTheUserIs {
    pub identity: Identity,
    /// The user has not said who they are, so it is who git says.
    pub is_from_git: bool,
}

impl Operation for Me {
    type Reply = WhoTheUserIs;

    const WAITS_FOR: WaitsFor = WaitsFor::Files;

    fn perform(self, Engine { snapshots, user, ingest, compiler, .. }: &Engine) -> Result<WhoTheUserIs> {
        if let Some(names) = self.new_names {
            let _exclusive = ingest.exclusive();
            let identity = checked_identity(&names, &snapshots.latest().catalog)?;
            recording::decide(ingest, compiler, vec![UserDecision::Me { identity }])?;
            recording::ask_git_again(ingest, compiler, user, &snapshots.latest(), |_| true)?;
            compiler.complete_knowledge();
        }
        let catalog = &snapshots.latest().catalog;
        Ok(WhoTheUserIs { identity: user.identity(catalog), is_from_git: catalog.identity().is_none() })
    }
}

fn checked_identity(names: &[String], catalog: &Catalog) -> Result<Identity> {
    let names: Vec<String> = names.iter().map(|name| name.trim().to_owned()).collect();
    for name in &names {
        checks::is_name(name, "a name or an address")?;
        ensure!(
            !speakers::is_assistant(name),
            Error::invalid(format!("{name} names an assistant"), "give your full name")
        );
        checks::is_not_purged(name, catalog)?;
    }
    Ok(Identity { names })
}
