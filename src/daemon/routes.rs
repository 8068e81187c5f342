//! Joins each call to its route. A call is `POST /v1/<route>` with its fields as JSON.
//!
//! The client and the server both go by the same two lists: that of operations in `ops/mod.rs`, and the one here. So a call
//! that has no route does not compile.

use std::sync::Arc;

use anyhow::{Context as _, Result, ensure};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::Value;

use super::{
    calls::{self, Bytes, DaemonCall},
    state::Daemon,
};
use crate::{
    error::{Error, ErrorKind},
    ops::{self, Routed},
    store::Access,
    tree::Tree,
};

/// What a client can send.
pub(crate) trait Call: Serialize {
    const ROUTE: &str;
    type Reply: Body;
}

impl<O: Routed<Reply: Body>> Call for O {
    const ROUTE: &str = <O as Routed>::ROUTE;
    type Reply = O::Reply;
}

macro_rules! daemon_routes {
    ($($route:literal => $call:ty,)*) => {
        $(impl Call for $call {
            const ROUTE: &str = $route;
            type Reply = <$call as DaemonCall>::Reply;
        })*

        fn answer_in(daemon: &Arc<Daemon>, tree: &Tree, route: &str, request: &[u8]) -> Result<Vec<u8>> {
            match route {
                $($route => answer_call::<$call>(daemon, tree, request),)*
                _ => ops::run_route(tree.engine(), route, request).ok_or_else(|| unknown_route(route))?,
            }
        }
    };
}

daemon_routes! {
    "list" => calls::List,
    "list-masked" => calls::ListMasked,
    "mount" => calls::Mount,
    "mounts" => calls::Mounts,
    "read" => calls::Read,
    "read-masked" => calls::ReadMasked,
    "search" => calls::Search,
    "stop" => calls::Stop,
    "viewers" => calls::ListViewers,
}

/// The route of a [`ScopedCall`]. A daemon of a release without scopes refuses it, and so never answers with all of memory.
pub(super) const SCOPED: &str = "scoped";
/// The calls that can be made within a scope. Every other one reads or changes the whole store.
const ALLOWED_IN_A_SCOPE: [&str; 12] = [
    "brief",
    "list",
    "list-masked",
    "mount",
    "preview-scope",
    "progress",
    "read",
    "read-masked",
    "recall",
    "remember",
    "search",
    "status",
];

#[derive(Serialize, Deserialize)]
pub(super) struct ScopedCall<R> {
    pub access: Access,
    pub route: String,
    pub request: R,
}

/// Answers a call, from the body of its request to the body of its reply.
pub(super) fn answer(daemon: &Arc<Daemon>, route: &str, request: &[u8]) -> Result<Vec<u8>> {
    if route != SCOPED {
        return answer_in(daemon, &daemon.tree, route, request);
    }
    let call: ScopedCall<Value> = serde_json::from_slice(request).context("the call can't be read")?;
    ensure!(
        ALLOWED_IN_A_SCOPE.contains(&call.route.as_str()),
        Error::new(
            ErrorKind::Forbidden,
            format!("{} can't be done within a scope", call.route),
            "ask the user to do it"
        )
    );
    answer_in(daemon, &*daemon.tree_for(Some(&call.access))?, &call.route, &serde_json::to_vec(&call.request)?)
}

fn answer_call<C: DaemonCall<Reply: Body> + DeserializeOwned>(
    daemon: &Arc<Daemon>,
    tree: &Tree,
    request: &[u8],
) -> Result<Vec<u8>> {
    let call: C = serde_json::from_slice(request).context("the call can't be read")?;
    call.answer(daemon, tree)?.into_bytes()
}

fn unknown_route(route: &str) -> Error {
    Error::failed(format!("the daemon does not know the call {route}"), "if skc was upgraded, run `skc stop`")
}

/// The body of a reply, which is JSON or the bytes of a file.
pub(crate) trait Body: Sized {
    fn into_bytes(self) -> Result<Vec<u8>>;
    fn from_bytes(bytes: Vec<u8>) -> Result<Self>;
}

impl<T: Serialize + DeserializeOwned> Body for T {
    fn into_bytes(self) -> Result<Vec<u8>> {
        Ok(serde_json::to_vec(&self)?)
    }

    fn from_bytes(bytes: Vec<u8>) -> Result<Self> {
        let unreadable = |error| {
            Error::failed(format!("the daemon's reply can't be read: {error}"), "if skc was upgraded, run `skc stop`")
        };
        Ok(serde_json::from_slice(&bytes).map_err(unreadable)?)
    }
}

impl Body for Bytes {
    fn into_bytes(self) -> Result<Vec<u8>> {
        Ok(self.0)
    }

    fn from_bytes(bytes: Vec<u8>) -> Result<Self> {
        Ok(Self(bytes))
    }
}
