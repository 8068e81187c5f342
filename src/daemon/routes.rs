//! Joins each call to its route. A call is `POST /v1/<route>` with its fields as JSON.
//!
//! The client and the server both go by the same two lists: that of operations in `ops/mod.rs`, and the one here. So a call
//! that has no route does not compile.

use std::sync::Arc;

use anyhow::{Context as _, Result};
use serde::{Serialize, de::DeserializeOwned};

use super::{
    calls::{self, Bytes, DaemonCall},
    state::Daemon,
};
use crate::{
    error::Error,
    ops::{self, Routed},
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

        /// Answers a call, from the body of its request to the body of its reply.
        pub(super) fn answer(daemon: &Arc<Daemon>, route: &str, request: &[u8]) -> Result<Vec<u8>> {
            match route {
                $($route => answer_call::<$call>(daemon, request),)*
                _ => ops::run_route(daemon.engine(), route, request).ok_or_else(|| unknown_route(route))?,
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
}

fn answer_call<C: DaemonCall<Reply: Body> + DeserializeOwned>(daemon: &Arc<Daemon>, request: &[u8]) -> Result<Vec<u8>> {
    let call: C = serde_json::from_slice(request).context("the call can't be read")?;
    call.answer(daemon)?.into_bytes()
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
