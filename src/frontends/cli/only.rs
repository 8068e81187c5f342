//! The options by which a command is given a scope.

use anyhow::Result;

use super::context::Cli;
use crate::{
    ops::check_scope::CheckScope,
    store::{Scope, ScopeWords},
};

#[derive(clap::Args)]
pub(super) struct Only {
    /// Show only this part of memory: filters such as in:SOURCE, project:NAME and tag:TAG, or a scope of config.toml
    #[arg(long, num_args = 1.., value_name = "FILTER")]
    only: Vec<String>,
    /// Also show the user's rules for all projects
    #[arg(long, requires = "only")]
    with_rules: bool,
}

impl Only {
    /// `None` if no scope was given.
    pub(super) fn scope(&self) -> Result<Option<Scope>> {
        let words = ScopeWords { only: self.only.clone(), rules: self.with_rules };
        Ok((!self.only.is_empty()).then(|| words.try_into()).transpose()?)
    }

    /// It also fails if a filter names nothing, which is most likely a mistake.
    pub(super) fn checked_scope(&self, cli: &mut Cli) -> Result<Option<Scope>> {
        let scope = self.scope()?;
        if let Some(scope) = &scope {
            cli.call(CheckScope { scope: scope.clone() })?;
        }
        Ok(scope)
    }
}
