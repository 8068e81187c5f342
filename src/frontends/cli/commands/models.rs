//! `skc models`.

use anyhow::{Result, ensure};

use crate::{
    daemon::{Client, Settings},
    error::Error,
    frontends::cli::{context::Cli, progress},
    inference::{Models, Role},
    ops::recheck::Recheck,
    search::SemanticModel,
    store::{Config, Layout},
};

/// List the optional models, or add or remove one
#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Show each model, and whether this store uses it
    List,
    /// Fetch and build a model if need be, and use it in this store
    Add {
        /// ner, rerank, multilingual, e5, or a BERT on Hugging Face as owner/name
        name: String,
    },
    /// Stop using a model, and delete it from the cache
    Remove { name: String },
}

/// The files of models are shared by all stores, and each store's `config.toml` says which it uses.
pub(crate) fn run(args: Args, cli: &mut Cli) -> Result<()> {
    let Settings { layout, models, .. } = cli.settings()?;
    match args.action.unwrap_or(Action::List) {
        Action::List => return list(&models, cli),
        Action::Add { name } => add(&name, models, &layout, cli)?,
        Action::Remove { name } => remove(&name, &models, &layout, cli)?,
    }
    match Client::if_running(&layout) {
        Some(mut client) => client.call(Recheck {}),
        None => Ok(()),
    }
}

fn list(models: &Models, cli: &mut Cli) -> Result<()> {
    for model in models.list() {
        let is_chosen = models.config.chosen(model.role) == Some(&model.name);
        let state = match (is_chosen, model.is_installed) {
            (true, true) => "in use".into(),
            (true, false) => "missing".into(),
            (false, true) => "installed".into(),
            (false, false) => format!("{} MB to fetch", model.bytes.unwrap_or_default() / 1_000_000),
        };
        cli.say(format!("{:<13} {:<9} {state:<16} {}", model.name, model.role, model.repository))?;
    }
    Ok(())
}

fn add(name: &str, mut models: Models, layout: &Layout, cli: &mut Cli) -> Result<()> {
    let role = progress::while_fetching(|report| {
        let role = models.install(name, report)?;
        models.setup_runtime(report)?;
        anyhow::Ok(role)
    })?;
    models.config.chosen.insert(role, name.to_owned());
    if role == Role::Embedder {
        progress::while_doing("Finding related words", || SemanticModel::load(&models))?;
    }
    Config::set(layout, "models", &role.to_string(), Some(name))?;
    cli.say(match role {
        Role::Embedder => {
            format!("Using {name}. Passages are embedded again behind: `skc wait` shows how far that is.")
        }
        Role::Ner => format!("Using {name}. Names are found at idle time: `skc wait` shows how far that is."),
        Role::Rerank => format!("Using {name} for query/<text>/deep.md and `skc search --deep`."),
    })
}

fn remove(name: &str, models: &Models, layout: &Layout, cli: &mut Cli) -> Result<()> {
    let role = models.config.chosen.iter().find(|(_, chosen)| *chosen == name).map(|(role, _)| role);
    if let Some(role) = role {
        Config::set(layout, "models", &role.to_string(), None::<&str>)?;
    }
    let was_installed = models.uninstall(name)?;
    ensure!(
        was_installed || role.is_some(),
        Error::invalid(format!("the model {name} is not installed"), "`skc models list` shows those that are")
    );
    cli.say(format!("Removed {name}. Any other store that uses it needs `skc models add` again."))
}
