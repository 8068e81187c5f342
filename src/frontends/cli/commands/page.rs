//! `skc page`.

use std::path::PathBuf;

use anyhow::Result;

use crate::{
    frontends::{
        cli::{context::Cli, paths::user_path},
        wording,
    },
    model::UserDecision,
    ops::page::{ListPageSettings, PageChange, SetPage},
};

/// Hide, retype or split a page of the wiki, or list what has been set
#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List what has been set
    List,
    /// Take away an entity's page and every link to it. Its sources stay searchable
    Hide { name: String },
    /// Bring back a hidden page
    Show { name: String },
    /// Set an entity's type
    Type {
        name: String,
        /// Such as person, project or service
        #[arg(value_name = "TYPE", required_unless_present = "remove")]
        kind: Option<String>,
        /// Infer its type again
        #[arg(long, conflicts_with = "kind")]
        remove: bool,
    },
    /// Say that a name means another thing in some documents
    Split {
        name: String,
        /// The name of the other thing's page
        new_name: String,
        /// The files and folders in which it means that, such as inbox/trips
        #[arg(value_name = "PATH", required_unless_present = "remove")]
        paths: Vec<PathBuf>,
        /// Join the two pages again
        #[arg(long, conflicts_with = "paths")]
        remove: bool,
    },
}

pub(crate) fn run(args: Args, cli: &mut Cli) -> Result<()> {
    let (name, change) = match args.action.unwrap_or(Action::List) {
        Action::List => return list(cli),
        Action::Hide { name } => (name, PageChange::Hide),
        Action::Show { name } => (name, PageChange::Show),
        Action::Type { name, kind: Some(kind), .. } => (name, PageChange::Retype { kind }),
        Action::Type { name, kind: None, .. } => (name, PageChange::InferType),
        Action::Split { name, new_name, remove: true, .. } => (name, PageChange::Unsplit { new_name }),
        Action::Split { name, new_name, paths, remove: false } => {
            (name, PageChange::Split { new_name, paths: paths.into_iter().map(|path| user_path(path, cli)).collect() })
        }
    };
    let decision = cli.call(SetPage { name, change })?;
    cli.say(wording::recorded(&decision))
}

fn list(cli: &mut Cli) -> Result<()> {
    let settings = cli.call(ListPageSettings {})?;
    if settings.is_empty() {
        cli.warn("No page is hidden, retyped or split.");
    }
    cli.say_each(settings.iter().map(UserDecision::to_string))
}
