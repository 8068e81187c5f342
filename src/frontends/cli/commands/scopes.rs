//! `skc scopes`.

use anyhow::Result;

use crate::{
    daemon::{Client, calls::ListViewers},
    frontends::{cli::context::Cli, http::Tokens},
    ops::{
        check_scope::CheckScope,
        preview_scope::{PreviewScope, ScopePreview},
    },
    pages::count,
    store::{Access, Config, Scope, ScopeWords},
};

const BOUNDARY: &str =
    "Whatever can open the store or its socket sees all of memory, as `skc` and `skc mcp` do without `--only`.";

/// List who can see what, or preview what a scope holds
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Filters such as in:SOURCE, project:NAME and tag:TAG, or a scope of config.toml
    #[arg(value_name = "FILTER")]
    filters: Vec<String>,
    /// The same, as other commands take it
    #[arg(long, num_args = 1.., value_name = "FILTER", hide = true)]
    only: Vec<String>,
    /// Preview it with the user's rules for all projects
    #[arg(long)]
    with_rules: bool,
    /// Preview it with this writer's own notes
    #[arg(long)]
    author: Option<String>,
}

pub(crate) fn run(args: Args, cli: &mut Cli) -> Result<()> {
    let only = [args.filters, args.only].concat();
    if only.is_empty() && !args.with_rules && args.author.is_none() {
        return list(cli);
    }
    let scope = Scope::try_from(ScopeWords { only, rules: args.with_rules })?;
    cli.call(CheckScope { scope: scope.clone() })?;
    cli.access = Some(match args.author {
        Some(writer) => Access { scope, writer },
        None => Access::for_reading(scope),
    });
    let ScopePreview { documents, rules } = cli.call_showing("Compiling the scope", PreviewScope {})?;
    cli.say(format!("This scope holds {}:", count(documents.len(), "document")))?;
    cli.say_each(documents.iter().map(|path| format!("  {path}")))?;
    if !rules.is_empty() {
        cli.say("These rules come along from outside it, without their sources:")?;
    }
    cli.say_each(rules.iter().map(|rule| format!("  {} ({}, {:.10})", rule.words, rule.source, rule.id)))
}

fn list(cli: &mut Cli) -> Result<()> {
    let layout = cli.layout()?;
    let config = Config::load(&layout)?;
    let viewers =
        Client::if_running(&layout).map(|mut client| client.call(ListViewers {})).transpose()?.unwrap_or_default();
    let sight = |scope: Option<&Scope>| match scope {
        None => "all of memory".to_owned(),
        Some(scope) if config.definition_of(scope).is_none() => format!("nothing, since {scope} is not in config.toml"),
        Some(scope) => format!("only {scope}"),
    };
    let writing = |read_only: bool, writer: Option<&str>| match writer {
        _ if read_only => ", read-only".to_owned(),
        Some(writer) => format!(", and writes as {writer}"),
        None => String::new(),
    };

    let mut lines = Vec::new();
    for (name, definition) in &config.scopes {
        let mistake = cli.call(CheckScope { scope: Scope::Named(name.clone()) }).err();
        lines.push(format!(
            "The scope {name} is {definition}{}.",
            mistake.map(|why| format!(", but {why}")).unwrap_or_default()
        ));
    }
    for (point, mode) in &viewers.mounts {
        let sees = sight(mode.access.as_ref().map(|access| &access.scope));
        let writes = writing(mode.read_only, mode.access.as_ref().map(|access| access.writer.as_str()));
        lines.push(format!("The mount {} shows {sees}{writes}.", point.display()));
    }
    let Tokens(grants) = Tokens::load(&layout)?;
    for (name, grant) in &grants {
        lines.push(format!(
            "The token {name} sees {}{}.",
            sight(grant.scope.as_ref()),
            writing(grant.read_only, Some(name))
        ));
    }
    for (folder, export) in &config.exports {
        lines.push(format!("The export {} gets {}.", folder.display(), sight(export.scope.as_ref())));
    }
    let is_listed = |access: &Access| {
        *access == Access::for_reading(access.scope.clone())
            || grants.contains_key(&access.writer)
            || viewers.mounts.values().any(|mode| mode.access.as_ref() == Some(access))
    };
    for Access { scope, writer } in viewers.in_use.iter().filter(|access| !is_listed(access)) {
        lines.push(format!("The agent {writer} has lately been served {}.", sight(Some(scope))));
    }
    cli.say_each(lines)?;
    cli.say(BOUNDARY)
}
