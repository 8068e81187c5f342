//! Records that two names are one entity, or that they are not.

use std::sync::Arc;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::{
    common::{checks, recording},
    operation::{Operation, WaitsFor},
};
use crate::{
    engine::Engine,
    error::Error,
    knowledge::{Entity, LikelyAlias},
    model::{NameKey, UserDecision, UserText},
};

#[derive(Serialize, Deserialize)]
pub(crate) struct Alias {
    /// The name that the entity's page keeps.
    pub name: String,
    pub alias: String,
    /// Whether to part the two again.
    pub remove: bool,
}

impl Operation for Alias {
    type Reply = UserDecision;

    const WAITS_FOR: WaitsFor = WaitsFor::Knowledge;

    fn perform(self, Engine { snapshots, pages, ingest, compiler, .. }: &Engine) -> Result<UserDecision> {
        let alias = self.alias.trim();
        checks::is_name(alias, "a name")?;
        checks::is_not_purged(alias, &snapshots.latest().catalog)?;
        let name_key = NameKey::of(&self.name);
        let alias_key = NameKey::of(alias);
        ensure!(
            name_key != alias_key,
            Error::invalid("those are the same name", "case and spacing never tell two names apart")
        );

        let knowledge = &pages.knowledge().knowledge;
        let entity = knowledge.entity(name_key);
        ensure!(
            entity.is_some() || !knowledge.uses(name_key).is_empty(),
            Error::invalid(format!("nothing is known of {}", self.name), "`skc ls wiki` lists the entities")
        );
        // The entity's own spelling is used, unless the two names are being swapped.
        let name: UserText = match entity {
            Some(entity) if entity.key != alias_key => entity.name.as_str().into(),
            _ => self.name.into(),
        };
        let decision = if self.remove {
            let has_alias =
                |entity: &Arc<Entity>| knowledge.uses(entity.key).iter().any(|(_, usage)| usage.key == alias_key);
            let is_offered = |pair: &LikelyAlias| (pair.entity.key, pair.alias.key) == (name_key, alias_key);
            let are_one = entity.zip(knowledge.entity(alias_key)).is_some_and(|(a, b)| a.key == b.key)
                || entity.is_some_and(has_alias)
                || knowledge.likely_aliases().iter().any(is_offered);
            ensure!(
                are_one,
                Error::invalid(format!("{alias} is not an alias of {name}"), "a page lists its aliases at its top")
            );
            UserDecision::Unalias { name, alias: alias.into() }
        } else {
            UserDecision::Alias { name, alias: alias.into() }
        };
        recording::decide(ingest, compiler, vec![decision.clone()])?;
        Ok(decision)
    }
}
