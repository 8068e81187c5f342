//! `skc serve` and `skc token`.

use std::net::SocketAddr;

use anyhow::Result;

use super::{args::TokenAction, say};
use crate::{
    serve::{self, Tokens},
    store::Layout,
};

pub fn serve(layout: Layout, address: SocketAddr) -> Result<()> {
    serve::run(layout.clone(), address, |address| {
        // Only the very first time: a user who has revoked every token means it.
        if !layout.tokens().exists() {
            say(format!("Token \"default\", shown only now: {}", Tokens::create(&layout, "default", false)?))?;
        }
        if !address.ip().is_loopback() {
            eprintln!("This is plain HTTP: whoever can watch that network can read the tokens and the memory.");
        }
        say(format!("Serving on http://{address}"))
    })
}

pub fn token(layout: &Layout, action: Option<TokenAction>) -> Result<()> {
    match action {
        Some(TokenAction::Create { name, read_only }) => say(Tokens::create(layout, &name, read_only)?),
        Some(TokenAction::Revoke { name }) => Tokens::revoke(layout, &name),
        None => Tokens::load(layout)?
            .0
            .iter()
            .try_for_each(|(name, grant)| say(format!("{name}{}", if grant.read_only { " (read-only)" } else { "" }))),
    }
}
