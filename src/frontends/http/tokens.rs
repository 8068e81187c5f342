//! Bearer tokens. Only their hashes are kept, and the file is read for each request, so a revoked one fails at once.

use std::{
    collections::BTreeMap,
    fs,
    io::{self, Write},
};

use anyhow::{Context, Result, anyhow, ensure};
use serde::{Deserialize, Serialize};

use crate::{error::Error, store::Layout};

#[derive(Serialize, Deserialize)]
pub(crate) struct Grant {
    hash: String,
    pub read_only: bool,
}

/// By name, which is also the author of what is written with it.
pub(crate) struct Tokens(pub BTreeMap<String, Grant>);

impl Tokens {
    pub(crate) fn load(layout: &Layout) -> Result<Self> {
        match fs::read(layout.tokens()) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Self(BTreeMap::new())),
            bytes => Ok(Self(
                serde_json::from_slice(&bytes?).with_context(|| format!("reading {}", layout.tokens().display()))?,
            )),
        }
    }

    /// Gives the token, which can't be shown again.
    pub(crate) fn create(layout: &Layout, name: &str, read_only: bool) -> Result<String> {
        let is_name = (1..=60).contains(&name.len()) && name.chars().all(|c| c.is_alphanumeric() || "-_".contains(c));
        ensure!(is_name, Error::invalid(format!("{name:?} can't name a token"), "use letters, digits, - and _"));
        let mut secret = [0; 32];
        getrandom::fill(&mut secret).map_err(|error| anyhow!("no random bytes: {error}"))?;
        let token = format!("skc_{}", hex::encode(secret));
        Self::change(layout, |tokens| {
            ensure!(
                !tokens.contains_key(name),
                Error::invalid(format!("there is a token named {name} already"), "`skc token revoke` it first")
            );
            tokens.insert(name.into(), Grant { hash: blake3::hash(token.as_bytes()).to_string(), read_only });
            Ok(())
        })?;
        Ok(token)
    }

    pub(crate) fn revoke(layout: &Layout, name: &str) -> Result<()> {
        Self::change(layout, |tokens| {
            Ok(tokens
                .remove(name)
                .map(drop)
                .ok_or_else(|| Error::invalid(format!("there is no token named {name}"), "`skc token` lists them"))?)
        })
    }

    /// Hashes are compared, in constant time.
    pub(crate) fn find(self, token: &str) -> Option<(String, Grant)> {
        let hash = blake3::hash(token.as_bytes());
        self.0.into_iter().find(|(_, grant)| grant.hash.parse::<blake3::Hash>().is_ok_and(|known| known == hash))
    }

    fn change(layout: &Layout, change: impl FnOnce(&mut BTreeMap<String, Grant>) -> Result<()>) -> Result<()> {
        // Held until the file is replaced, so that no other change brings a revoked token back.
        let store = fs::File::open(layout.root())?;
        store.lock()?;
        let mut tokens = Self::load(layout)?.0;
        change(&mut tokens)?;
        let mut file = tempfile::NamedTempFile::new_in(layout.root())?;
        file.write_all(&serde_json::to_vec_pretty(&tokens)?)?;
        Ok(file.persist(layout.tokens())?.sync_all()?)
    }
}
