//! Serves the calls over HTTP.

use std::{sync::Arc, time::Instant};

use anyhow::Context as _;
use axum::{
    Json, Router,
    body::Bytes,
    extract::{self, DefaultBodyLimit, State},
    http::StatusCode,
    response::{IntoResponse, Response},
    routing::post,
};

use super::{routes, state::Daemon};
use crate::{error::Error, ops::remember::LONGEST_NOTE};

/// It carries the daemon's settings, so that a client can tell when its own differ.
pub(super) const SETTINGS_HEADER: &str = "skc-settings";
/// JSON may spell one byte of a note in six.
const LARGEST_BODY: usize = 8 * LONGEST_NOTE;

pub(super) fn router(daemon: Arc<Daemon>) -> Router {
    Router::new().route("/v1/{route}", post(serve)).layer(DefaultBodyLimit::max(LARGEST_BODY)).with_state(daemon)
}

async fn serve(
    State(daemon): State<Arc<Daemon>>,
    extract::Path(route): extract::Path<String>,
    request: Bytes,
) -> Response {
    let settings = [(SETTINGS_HEADER, daemon.settings.fingerprint())];
    *daemon.last_call.lock() = Instant::now();
    let answered = tokio::task::spawn_blocking(move || routes::answer(&daemon, &route, &request)).await;
    match answered.context("the call failed").flatten() {
        Ok(reply) => (settings, reply).into_response(),
        Err(cause) => (settings, Error::from(&cause)).into_response(),
    }
}

impl IntoResponse for Error {
    fn into_response(self) -> Response {
        let status = StatusCode::from_u16(self.kind.http_status()).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        (status, Json(self)).into_response()
    }
}
