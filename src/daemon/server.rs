//! Serves the calls over HTTP.

use std::{sync::Arc, time::Instant};

use anyhow::Context;
use axum::{
    Router,
    body::Bytes,
    extract::{DefaultBodyLimit, State},
    http::StatusCode,
    response::{IntoResponse, Response},
    routing::post,
};

use super::{
    Daemon,
    calls::{self, Call, Reply},
};
use crate::model::Advice;

/// Carries the daemon's settings, so that a client can tell when its own differ.
pub(super) const SETTINGS_HEADER: &str = "skc-settings";

/// JSON may spell one byte of a note in six.
const LARGEST_BODY: usize = 8 * crate::engine::LONGEST_NOTE;

pub(super) fn router(daemon: Arc<Daemon>) -> Router {
    let routes = [
        route::<calls::Search>,
        route::<calls::List>,
        route::<calls::Read>,
        route::<calls::Status>,
        route::<calls::Progress>,
        route::<calls::Explain>,
        route::<calls::Add>,
        route::<calls::Treatment>,
        route::<calls::Me>,
        route::<calls::Remove>,
        route::<calls::Recheck>,
        route::<calls::Rebuild>,
        route::<calls::CheckLedger>,
        route::<calls::Trash>,
        route::<calls::Restore>,
        route::<calls::Mount>,
        route::<calls::Mounts>,
        route::<calls::Stop>,
        route::<calls::Alias>,
        route::<calls::Resolve>,
        route::<calls::Sql>,
        route::<calls::Graph>,
        route::<calls::Why>,
        route::<calls::Verify>,
        route::<calls::AddPage>,
        route::<calls::QueuedLinks>,
        route::<calls::Brief>,
        route::<calls::Masked>,
        route::<calls::Remember>,
        route::<calls::Pin>,
        route::<calls::Feedback>,
        route::<calls::Patterns>,
        route::<calls::Log>,
        route::<calls::Revert>,
        route::<calls::Forget>,
        route::<calls::Share>,
        route::<calls::Sync>,
    ];
    routes
        .iter()
        .fold(Router::new(), |router, add| add(router))
        .layer(DefaultBodyLimit::max(LARGEST_BODY))
        .with_state(daemon)
}

fn route<C: Call>(router: Router<Arc<Daemon>>) -> Router<Arc<Daemon>> {
    router.route(&format!("/v1/{}", C::NAME), post(serve::<C>))
}

async fn serve<C: Call>(State(daemon): State<Arc<Daemon>>, body: Bytes) -> Response {
    let settings = [(SETTINGS_HEADER, daemon.settings.fingerprint())];
    *daemon.last_call.lock() = Instant::now();
    let work = move || serde_json::from_slice::<C>(&body).context("the call can't be read")?.run(&daemon)?.into_body();
    match tokio::task::spawn_blocking(work).await.context("the call failed").flatten() {
        Ok(body) => (settings, body).into_response(),
        Err(error) => (StatusCode::BAD_REQUEST, settings, axum::Json(Advice::from(&error))).into_response(),
    }
}
