//! `skc serve`.

use std::net::SocketAddr;

use anyhow::Result;

use crate::frontends::{
    cli::context::Cli,
    http::{self, Tokens},
};

/// Serve read, search and remember over HTTP, to those with a token
#[derive(clap::Args)]
pub(crate) struct Args {
    #[arg(long, default_value = "127.0.0.1:7421", value_name = "ADDRESS")]
    listen: SocketAddr,
}

pub(crate) fn run(args: Args, cli: &mut Cli) -> Result<()> {
    let layout = cli.settings()?.layout;
    http::run(layout.clone(), args.listen, |address| {
        // A token is made only the very first time. A user who has revoked every token means it.
        if !layout.tokens().exists() {
            let token = Tokens::create(&layout, "default", false, None)?;
            cli.say(format!("Token \"default\", shown only now: {token}"))?;
        }
        if !address.ip().is_loopback() {
            cli.warn("This is plain HTTP: whoever can watch that network can read the tokens and the memory.");
        }
        cli.say(format!("Serving on http://{address}"))
    })
}
