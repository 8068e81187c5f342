//! What an operation is, and how one is run.

use anyhow::{Context as _, Result};
use serde::{Serialize, de::DeserializeOwned};

use crate::engine::Engine;

pub(crate) trait Operation {
    type Reply;

    const WAITS_FOR: WaitsFor;

    /// Takes from the engine the handles that it needs, and may block. Call it through [`run`], which does the waiting.
    fn perform(self, engine: &Engine) -> Result<Self::Reply>;
}

/// How much of the work on earlier writes must be done before an operation starts.
pub(crate) enum WaitsFor {
    Nothing,
    /// Every change made so far, through a mount or not, is in the catalog and the index. If that takes too long, the
    /// operation starts anyway, on the latest snapshot.
    Files,
    /// Those changes are in the knowledge too, unless they are behind a long import.
    Knowledge,
}

pub(crate) fn run<O: Operation>(engine: &Engine, operation: O) -> Result<O::Reply> {
    match O::WAITS_FOR {
        WaitsFor::Nothing => {}
        WaitsFor::Files => {
            engine.ingest.catch_up_with_watcher();
            engine.barrier();
        }
        WaitsFor::Knowledge => {
            engine.ingest.catch_up_with_watcher();
            engine.compiler.wait_for_writes();
        }
    }
    operation.perform(engine)
}

/// An operation that has a route in the daemon. Only `routes!` implements this.
pub(crate) trait Routed: Operation + Serialize {
    const ROUTE: &str;
}

/// Gives each operation its route, and defines `run_route`, which serves them all.
macro_rules! routes {
    ($($route:literal => $operation:ty,)*) => {
        $(impl Routed for $operation {
            const ROUTE: &str = $route;
        })*

        /// Runs the operation with this route, from JSON to JSON. It gives `None` if there is no such route.
        pub(crate) fn run_route(engine: &crate::engine::Engine, route: &str, request: &[u8]) -> Option<anyhow::Result<Vec<u8>>> {
            match route {
                $($route => Some(operation::run_json::<$operation>(engine, request)),)*
                _ => None,
            }
        }
    };
}
pub(super) use routes;

pub(super) fn run_json<O: Operation<Reply: Serialize> + DeserializeOwned>(
    engine: &Engine,
    request: &[u8],
) -> Result<Vec<u8>> {
    let operation: O = serde_json::from_slice(request).context("the call can't be read")?;
    Ok(serde_json::to_vec(&run(engine, operation)?)?)
}
