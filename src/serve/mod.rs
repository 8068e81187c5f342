//! `skc serve`: read, search and remember over TCP, for agents in containers. It is a client of the daemon.

mod tokens;

use std::{net::SocketAddr, sync::Arc};

use anyhow::{Context, Result};
use axum::{
    Extension, Json, Router,
    body::Bytes,
    extract::{DefaultBodyLimit, Query, Request, State, rejection::BytesRejection},
    http::{HeaderMap, StatusCode, header},
    middleware::{self, Next},
    response::{IntoResponse, Response},
    routing::{get, post},
    serve::ListenerExt,
};
use serde::Deserialize;
pub use tokens::Tokens;

use crate::{
    daemon::{Pool, calls},
    engine::LONGEST_NOTE,
    model::Advice,
    store::Layout,
};

const TEXT: &str = "text/plain; charset=utf-8";

struct Server {
    layout: Layout,
    pool: Pool,
}

#[derive(Clone)]
struct Caller {
    name: String,
    read_only: bool,
}

/// The fields of any request.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Fields {
    #[serde(alias = "query")]
    q: String,
    format: Option<String>,
    deep: bool,
    path: String,
    text: String,
    project: Option<String>,
}

/// Serves until the process is ended. `ready` is given the address, which has the port if 0 was asked for.
pub fn run(layout: Layout, address: SocketAddr, ready: impl FnOnce(SocketAddr) -> Result<()>) -> Result<()> {
    let server = Arc::new(Server { pool: Pool::new(layout.clone()), layout });
    let router = Router::new()
        .route("/v1/search", get(search))
        .route("/v1/read", get(async |server, Query(fields)| masked(server, fields, false).await))
        .route("/v1/list", get(async |server, Query(fields)| masked(server, fields, true).await))
        .route("/v1/brief", get(brief))
        .route("/v1/remember", post(remember))
        .fallback(async || {
            refusal(
                StatusCode::NOT_FOUND,
                "there is no such call",
                "the calls are /v1/search, read, list, brief and remember",
            )
        })
        .method_not_allowed_fallback(async || {
            refusal(StatusCode::METHOD_NOT_ALLOWED, "the call has another method", "POST to remember, and GET the rest")
        })
        .layer(DefaultBodyLimit::max(LONGEST_NOTE))
        .layer(middleware::from_fn_with_state(server.clone(), admit))
        .with_state(server);
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        let taken =
            |error| Advice::new(format!("{address} can't be listened on: {error}"), "choose another with `--listen`");
        let listener = tokio::net::TcpListener::bind(address).await.map_err(taken)?;
        ready(listener.local_addr()?)?;
        Ok(axum::serve(listener.tap_io(|stream| drop(stream.set_nodelay(true))), router).await?)
    })
}

/// Runs before any of the body is read.
async fn admit(State(server): State<Arc<Server>>, mut request: Request, next: Next) -> Response {
    let presented = request.headers().get(header::AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
    let token = presented.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).map(|(_, token)| token.trim());
    let Some((name, grant)) = token.and_then(|token| Tokens::load(&server.layout).ok()?.find(token)) else {
        let refusal = refusal(
            StatusCode::UNAUTHORIZED,
            "the token is missing or wrong",
            "send `Authorization: Bearer <token>`; `skc token create` makes one",
        );
        return ([(header::WWW_AUTHENTICATE, "Bearer")], refusal).into_response();
    };
    request.extensions_mut().insert(Caller { name, read_only: grant.read_only });
    next.run(request).await
}

async fn search(server: State<Arc<Server>>, Query(fields): Query<Fields>) -> Response {
    if fields.q.trim().is_empty() {
        return refusal(StatusCode::BAD_REQUEST, "the query is empty", "give it as ?q=");
    }
    let json = !matches!(fields.format.as_deref(), Some("md" | "markdown"));
    let call = calls::Search::new(fields.q, fields.deep, json);
    reply(server, if json { "application/json" } else { TEXT }, move |pool| Ok(pool.call(&call)?.page.into())).await
}

async fn masked(server: State<Arc<Server>>, fields: Fields, list: bool) -> Response {
    reply(server, TEXT, move |pool| Ok(pool.call(&calls::Masked { path: fields.path, list })?.0)).await
}

async fn brief(server: State<Arc<Server>>, Query(fields): Query<Fields>) -> Response {
    reply(server, TEXT, move |pool| Ok(pool.call(&calls::Brief { project: fields.project, here: None })?.0)).await
}

/// The body is the note itself, or JSON with `text` and `project`.
async fn remember(
    server: State<Arc<Server>>,
    Extension(caller): Extension<Caller>,
    Query(mut fields): Query<Fields>,
    headers: HeaderMap,
    body: Result<Bytes, BytesRejection>,
) -> Response {
    if caller.read_only {
        return refusal(
            StatusCode::FORBIDDEN,
            "this token is read-only",
            "`skc token create` makes one that can write",
        );
    }
    let body = match body {
        Ok(body) => body,
        Err(rejection) => {
            return refusal(
                rejection.status(),
                &rejection.body_text(),
                &format!("a note can have up to {} MiB", LONGEST_NOTE >> 20),
            );
        }
    };
    let is_json =
        headers.get(header::CONTENT_TYPE).is_some_and(|kind| kind.as_bytes().starts_with(b"application/json"));
    reply(server, "application/json", move |pool| {
        match is_json {
            true => {
                fields = serde_json::from_slice(&body).map_err(|error| {
                    Advice::new(format!("the body can't be read: {error}"), "send {\"text\": \"...\"}")
                })?
            }
            false => {
                fields.text =
                    String::from_utf8(body.into()).map_err(|_| Advice::new("the body is not UTF-8", "send text"))?
            }
        }
        let path = pool.call(&calls::Remember {
            text: fields.text,
            author: caller.name,
            project: fields.project,
            here: None,
        })?;
        Ok(serde_json::json!({ "path": path }).to_string().into())
    })
    .await
}

async fn reply(
    State(server): State<Arc<Server>>,
    kind: &'static str,
    work: impl FnOnce(&Pool) -> Result<Vec<u8>> + Send + 'static,
) -> Response {
    match tokio::task::spawn_blocking(move || work(&server.pool)).await.context("the call failed").flatten() {
        Ok(body) => ([(header::CONTENT_TYPE, kind), (header::X_CONTENT_TYPE_OPTIONS, "nosniff")], body).into_response(),
        Err(error) => {
            let advice = Advice::from(&error);
            let status =
                if advice.error.ends_with(calls::NOT_THERE) { StatusCode::NOT_FOUND } else { StatusCode::BAD_REQUEST };
            (status, Json(advice)).into_response()
        }
    }
}

fn refusal(status: StatusCode, error: &str, hint: &str) -> Response {
    (status, Json(Advice::new(error, hint))).into_response()
}
