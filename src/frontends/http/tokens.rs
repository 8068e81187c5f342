//! Creates, revokes and checks bearer tokens.
//!
//! Only their hashes are kept. The file is read for each request, so a revoked token fails at once.

use std::{
    collections::BTreeMap,
    fs,
    io::{self, Write},
};

use anyhow::{Context, Result, anyhow, ensure};
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

use crate::{
    error::Error,
    store::{Layout, Scope},
};

const MAX_NAME_BYTES: usize = 60;
const SECRET_BYTES: usize = 32;
/// A server of a release without scopes can't read such a hash, so it refuses the token and does not serve it everything.
const SCOPED: &str = "scoped:";

/// The grant of each token, by the token's name. That name is also the author of what is written with the token.
pub(crate) struct Tokens(pub BTreeMap<String, Grant>);

/// What is kept about one token.
#[derive(Serialize, Deserialize)]
pub(crate) struct Grant {
    /// The token's BLAKE3 hash, in hexadecimal. That of a scoped token has [`SCOPED`] before it.
    hash: String,
    pub read_only: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub scope: Option<Scope>,
}

impl Tokens {
    pub(crate) fn load(layout: &Layout) -> Result<Self> {
        let path = layout.tokens();
        let bytes = match fs::read(&path) {
            Ok(bytes) => bytes,
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Self(BTreeMap::new())),
            Err(error) => return Err(error.into()),
        };
        let grants = serde_json::from_slice(&bytes).with_context(|| format!("reading {}", path.display()))?;
        Ok(Self(grants))
    }

    /// Returns the new token, which can't be shown again.
    pub(crate) fn create(layout: &Layout, name: &str, read_only: bool, scope: Option<Scope>) -> Result<String> {
        ensure!(
            is_valid_name(name),
            Error::invalid(format!("{name:?} can't name a token"), "use letters, digits, - and _")
        );
        let mut secret = [0; SECRET_BYTES];
        getrandom::fill(&mut secret).map_err(|error| anyhow!("no random bytes: {error}"))?;
        let token = format!("skc_{}", hex::encode(secret));
        Self::edit(layout, |grants| {
            ensure!(
                !grants.contains_key(name),
                Error::invalid(format!("there is a token named {name} already"), "`skc token revoke` it first")
            );
            let hash = format!("{}{}", prefix_for(scope.as_ref()), blake3::hash(token.as_bytes()));
            grants.insert(name.into(), Grant { hash, read_only, scope });
            Ok(())
        })?;
        Ok(token)
    }

    pub(crate) fn revoke(layout: &Layout, name: &str) -> Result<()> {
        Self::edit(layout, |grants| {
            let removed = grants.remove(name);
            ensure!(
                removed.is_some(),
                Error::invalid(format!("there is no token named {name}"), "`skc token` lists them")
            );
            Ok(())
        })
    }

    /// Returns the name and the grant of a token. It compares values of `blake3::Hash`, which takes constant time.
    pub(crate) fn find(self, token: &str) -> Option<(String, Grant)> {
        let hash = blake3::hash(token.as_bytes());
        let hash_of =
            |grant: &Grant| grant.hash.strip_prefix(prefix_for(grant.scope.as_ref()))?.parse::<blake3::Hash>().ok();
        self.0.into_iter().find(|(_, grant)| hash_of(grant) == Some(hash))
    }

    /// Loads the grants, applies `change`, and replaces the file atomically.
    fn edit(layout: &Layout, change: impl FnOnce(&mut BTreeMap<String, Grant>) -> Result<()>) -> Result<()> {
        // The lock is held until the file is replaced, so that no other change brings a revoked token back.
        let store = fs::File::open(layout.root())?;
        store.lock()?;
        let Self(mut grants) = Self::load(layout)?;
        change(&mut grants)?;

        let mut file = NamedTempFile::new_in(layout.root())?;
        file.write_all(&serde_json::to_vec_pretty(&grants)?)?;
        file.persist(layout.tokens())?.sync_all()?;
        Ok(())
    }
}

fn prefix_for(scope: Option<&Scope>) -> &'static str {
    if scope.is_some() { SCOPED } else { "" }
}

fn is_valid_name(name: &str) -> bool {
    (1..=MAX_NAME_BYTES).contains(&name.len()) && name.chars().all(|c| c.is_alphanumeric() || "-_".contains(c))
}
