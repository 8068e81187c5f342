//! `skc remove`.

use std::path::Path;

use anyhow::{Result, bail};

use crate::{
    error::Error,
    frontends::cli::context::Cli,
    mount::point,
    ops::{remove_source::RemoveSource, status::GetStatus},
};

/// Stop following a source. Its files are not touched
#[derive(clap::Args)]
pub(crate) struct Args {
    name: String,
}

/// The source may be given by its name, its path or its address.
pub(crate) fn run(args: Args, cli: &mut Cli) -> Result<()> {
    let wanted = args.name;
    let absolute = point::resolve(Path::new(&wanted))?;
    let sources = cli.call(GetStatus {})?.sources;
    let by_name = sources.iter().find(|source| source.name.as_str() == wanted);
    let by_path = sources.iter().find(|source| source.path == absolute || source.path == Path::new(&wanted));
    let Some(source) = by_name.or(by_path) else {
        bail!(Error::invalid(format!("there is no source {wanted}"), "`skc sources` lists them"));
    };
    cli.call(RemoveSource { name: source.name.clone() })?;
    cli.say(format!("No longer following {}. Its files were not touched.", source.name))
}
