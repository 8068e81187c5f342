//! `skc models`. The files are shared by all stores, and each store's `config.toml` says which it uses.

use anyhow::{Result, ensure};

use super::{args::ModelAction, progress, say};
use crate::{
    daemon::{Client, Settings, calls},
    infer::Role,
    model::Advice,
    search::Meaning,
    store::Config,
};

pub fn run(Settings { layout, mut models, .. }: Settings, action: Option<ModelAction>) -> Result<()> {
    match action.unwrap_or(ModelAction::List) {
        ModelAction::List => {
            for model in models.list() {
                let state = match (models.config.chosen(model.role) == Some(&model.name), model.is_installed) {
                    (true, true) => "in use".into(),
                    (true, false) => "missing".into(),
                    (false, true) => "installed".into(),
                    (false, false) => format!("{} MB to fetch", model.bytes.unwrap_or_default() / 1_000_000),
                };
                say(format!("{:<13} {:<9} {state:<16} {}", model.name, model.role, model.repository))?;
            }
            return Ok(());
        }
        ModelAction::Add { name } => {
            let role = progress::fetching(|report| {
                models.install(&name, report).and_then(|role| models.setup_runtime(report).map(|()| role))
            })?;
            models.config.chosen.insert(role, name.clone());
            if role == Role::Embedder {
                progress::while_doing("Finding related words", || Meaning::load(&models))?;
            }
            Config::set(&layout, "models", &role.to_string(), Some(&name))?;
            say(match role {
                Role::Embedder => {
                    format!("Using {name}. Passages are embedded again behind: `skc wait` shows how far that is.")
                }
                Role::Ner => format!("Using {name}. Names are found at idle time: `skc wait` shows how far that is."),
                Role::Rerank => format!("Using {name} for query/<text>/deep.md and `skc search --deep`."),
            })?;
        }
        ModelAction::Remove { name } => {
            let role =
                models.config.chosen.iter().find(|(_, chosen)| **chosen == name).map(|(role, _)| role.to_string());
            role.iter().try_for_each(|role| Config::set(&layout, "models", role, None))?;
            ensure!(
                models.uninstall(&name)? || role.is_some(),
                Advice::new(format!("the model {name} is not installed"), "`skc models list` shows those that are")
            );
            say(format!("Removed {name}. Any other store that uses it needs `skc models add` again."))?;
        }
    }
    Client::if_running(&layout).map_or(Ok(()), |mut client| client.call(&calls::Recheck {}))
}
