//! Serves read, search and remember over TCP, for agents in containers.

mod tokens;

use std::{net::SocketAddr, sync::Arc};

use anyhow::{Context as _, Result};
use axum::{
    Extension, Router,
    body::Bytes,
    extract::{DefaultBodyLimit, Query, Request, State, rejection::BytesRejection},
    http::{HeaderMap, StatusCode, header},
    middleware::{self, Next},
    response::{IntoResponse, Response},
    routing::{get, post},
    serve::ListenerExt,
};
use serde::Deserialize;

use super::wording;
use crate::{
    daemon::{Pool, calls},
    error::{Error, ErrorKind},
    ops::{
        brief::Brief,
        remember::{LONGEST_NOTE, Remember},
    },
    store::{Access, Layout},
    tree::ResultFile,
};

pub(crate) use tokens::Tokens;

const TEXT: &str = "text/plain; charset=utf-8";
const JSON: &str = "application/json";

struct Server {
    layout: Layout,
    pool: Pool,
}

type Shared = State<Arc<Server>>;

#[derive(Clone)]
struct Caller {
    name: String,
    read_only: bool,
    access: Option<Access>,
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
    kind: Option<String>,
    replaces: Option<String>,
}

/// Serves until the process is ended. `ready` is given the address, which has the real port if port 0 was asked for.
pub(crate) fn run(layout: Layout, address: SocketAddr, ready: impl FnOnce(SocketAddr) -> Result<()>) -> Result<()> {
    let router = router(Arc::new(Server { pool: Pool::new(layout.clone()), layout }));
    let taken =
        |error| Error::invalid(format!("{address} can't be listened on: {error}"), "choose another with `--listen`");
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    runtime.block_on(async {
        let listener = tokio::net::TcpListener::bind(address).await.map_err(taken)?;
        ready(listener.local_addr()?)?;
        let listener = listener.tap_io(|stream| {
            stream.set_nodelay(true).ok();
        });
        Ok(axum::serve(listener, router).await?)
    })
}

fn router(server: Arc<Server>) -> Router {
    let unknown = async || {
        Error::new(
            ErrorKind::NotFound,
            "there is no such call",
            "the calls are /v1/search, read, list, brief and remember",
        )
    };
    let wrong_method = async || {
        Error::new(ErrorKind::WrongMethod, "the call has another method", "POST to remember, and GET the rest")
    };
    Router::new()
        .route("/v1/search", get(search))
        .route("/v1/read", get(read))
        .route("/v1/list", get(list))
        .route("/v1/brief", get(brief))
        .route("/v1/remember", post(remember))
        .fallback(unknown)
        .method_not_allowed_fallback(wrong_method)
        .layer(DefaultBodyLimit::max(LONGEST_NOTE))
        .layer(middleware::from_fn_with_state(server.clone(), check_token))
        .with_state(server)
}

/// It runs before any of the body is read.
async fn check_token(State(server): Shared, mut request: Request, next: Next) -> Response {
    let known = bearer_token(request.headers()).and_then(|token| Tokens::load(&server.layout).ok()?.find(token));
    let Some((name, grant)) = known else {
        let hint = "send `Authorization: Bearer <token>`; `skc token create` makes one";
        let error = Error::new(ErrorKind::Unauthorized, "the token is missing or wrong", hint);
        return ([(header::WWW_AUTHENTICATE, "Bearer")], error).into_response();
    };
    // A client that is cut off while it sends may never see the reason.
    let length = request.headers().get(header::CONTENT_LENGTH).and_then(|length| length.to_str().ok()?.parse().ok());
    if length > Some(LONGEST_NOTE) {
        return Error::new(ErrorKind::TooLarge, "the request is too large", hint_on_size()).into_response();
    }
    let access = grant.scope.map(|scope| Access { scope, writer: name.clone() });
    request.extensions_mut().insert(Caller { name, read_only: grant.read_only, access });
    next.run(request).await
}

fn bearer_token(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}

async fn search(
    server: Shared,
    Extension(caller): Extension<Caller>,
    Query(fields): Query<Fields>,
) -> Result<Response, Error> {
    if fields.q.trim().is_empty() {
        return Err(Error::invalid("the query is empty", "give it as ?q="));
    }
    let is_json = !matches!(fields.format.as_deref(), Some("md" | "markdown"));
    let call =
        calls::Search { text: fields.q, file: ResultFile::of_search(fields.deep, is_json), explain: false, here: None };
    reply(server, if is_json { JSON } else { TEXT }, move |pool| {
        Ok(pool.call(caller.access.as_ref(), call)?.text.into())
    })
    .await
}

async fn read(
    server: Shared,
    Extension(caller): Extension<Caller>,
    Query(Fields { path, .. }): Query<Fields>,
) -> Result<Response, Error> {
    reply(server, TEXT, move |pool| Ok(pool.call(caller.access.as_ref(), calls::ReadMasked { path })?.0)).await
}

async fn list(
    server: Shared,
    Extension(caller): Extension<Caller>,
    Query(Fields { path, .. }): Query<Fields>,
) -> Result<Response, Error> {
    reply(server, TEXT, move |pool| {
        Ok(wording::listing(&pool.call(caller.access.as_ref(), calls::ListMasked { path })?).into())
    })
    .await
}

async fn brief(
    server: Shared,
    Extension(caller): Extension<Caller>,
    Query(Fields { project, .. }): Query<Fields>,
) -> Result<Response, Error> {
    reply(server, TEXT, move |pool| {
        Ok(pool.call(caller.access.as_ref(), Brief { project, here: None, keeps_to_project: false })?.into())
    })
    .await
}

/// The body is the note itself, or JSON with `text`, `project`, `kind` and `replaces`.
async fn remember(
    server: Shared,
    Extension(caller): Extension<Caller>,
    Query(fields): Query<Fields>,
    headers: HeaderMap,
    body: Result<Bytes, BytesRejection>,
) -> Result<Response, Error> {
    if caller.read_only {
        return Err(Error::new(
            ErrorKind::Forbidden,
            "this token is read-only",
            "`skc token create` makes one that can write",
        ));
    }
    let body = body.map_err(unreadable_body)?;
    let is_json = headers.get(header::CONTENT_TYPE).is_some_and(|kind| kind.as_bytes().starts_with(JSON.as_bytes()));
    let Fields { text, project, kind, replaces, .. } = if is_json {
        serde_json::from_slice(&body)
            .map_err(|error| Error::invalid(format!("the body can't be read: {error}"), "send {\"text\": \"...\"}"))?
    } else {
        let text = String::from_utf8(body.into()).map_err(|_| Error::invalid("the body is not UTF-8", "send text"))?;
        Fields { text, ..fields }
    };
    let kind = kind.as_deref().map(str::parse).transpose()?;
    let call = Remember { text, author: caller.name, kind, replaces, project, all_projects: false, here: None };
    reply(server, JSON, move |pool| Ok(serde_json::to_vec(&pool.call(caller.access.as_ref(), call)?)?)).await
}

fn unreadable_body(rejection: BytesRejection) -> Error {
    let kind =
        if rejection.status() == StatusCode::PAYLOAD_TOO_LARGE { ErrorKind::TooLarge } else { ErrorKind::Invalid };
    Error::new(kind, rejection.body_text(), hint_on_size())
}

fn hint_on_size() -> String {
    format!("a note can have up to {} MiB", LONGEST_NOTE >> 20)
}

/// Calls the daemon on a thread that may block, and sends the bytes that `work` gives.
async fn reply(
    State(server): Shared,
    content_type: &'static str,
    work: impl FnOnce(&Pool) -> Result<Vec<u8>> + Send + 'static,
) -> Result<Response, Error> {
    let answered = tokio::task::spawn_blocking(move || work(&server.pool)).await;
    let body = answered.context("the call failed").flatten().map_err(|cause| Error::from(&cause))?;
    let headers = [(header::CONTENT_TYPE, content_type), (header::X_CONTENT_TYPE_OPTIONS, "nosniff")];
    Ok((headers, body).into_response())
}
