//! A client of an OpenAI-compatible endpoint, such as Ollama's, that holds the reply to a JSON schema.

use std::{
    collections::BTreeMap,
    env,
    time::{Duration, Instant},
};

use anyhow::{Result, anyhow, bail, ensure};
use parking_lot::Mutex;
use serde::{Deserialize, de::DeserializeOwned};
use ureq::http::StatusCode;
use url::{Host, Url};

use super::{
    chat_reply::{self, Completion},
    chat_request::{ChatRequest, Parameters},
    http::agent_config,
    schema::Schema,
};
use crate::{error::Error, privacy};

const OLLAMA_URL: &str = "http://127.0.0.1:11434";
const MAX_REPLY_BYTES: u64 = 1 << 20;
const MAX_ERROR_CHARS: usize = 200;
/// These HTTP statuses blame the request itself, so sending it again unchanged would not help.
const REFUSED_STATUSES: [u16; 3] = [400, 413, 422];

/// The parameters that each endpoint last accepted for each model. They are kept here because a client lasts for one question.
static ACCEPTED: Mutex<BTreeMap<(Url, String), Parameters>> = Mutex::new(BTreeMap::new());

pub(crate) struct Llm {
    pub model: String,
    url: Url,
    key: Option<String>,
    is_local: bool,
}

/// The `[llm]` table of `config.toml`.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LlmConfig {
    pub model: String,
    #[serde(default = "default_url")]
    url: String,
    /// The name of the environment variable that holds the key, so that no key is in the store.
    pub api_key_variable: Option<String>,
    /// Whether the user agrees to masked text leaving this machine.
    #[serde(default)]
    allow_remote: bool,
    /// Whether passages are compiled with it. If not, it only answers questions.
    pub compile: Option<bool>,
}

fn default_url() -> String {
    OLLAMA_URL.into()
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum LlmError {
    /// The endpoint is at fault, and the same request is worth making later.
    #[error("{0:#}")]
    Unavailable(anyhow::Error),
    /// The request was refused, or the model's reply is of no use. It would be the same again.
    #[error("{0}")]
    Unusable(String),
}

impl Llm {
    pub(crate) fn new(config: &LlmConfig, offline: bool) -> Result<Self> {
        let url = completions_url(&config.url)?;
        let is_local = is_loopback(&url);
        // Ollama passes the requests for such a model on to its own servers.
        let is_cloud_model = config.model.ends_with("-cloud") || config.model.ends_with(":cloud");
        if !is_local || is_cloud_model {
            let remote = format!("{} at {} is not on this machine", config.model, url.host_str().unwrap_or_default());
            ensure!(
                config.allow_remote,
                Error::invalid(remote, "to send it your masked text, set `allow_remote = true` in [llm]")
            );
            ensure!(!offline, Error::invalid(remote, "unset SKC_OFFLINE"));
        }
        let key = config.api_key_variable.as_deref().map(read_key).transpose()?;
        Ok(Self { model: config.model.clone(), url, key, is_local })
    }

    /// Sends `task` as the system prompt and `text` as the user's message, and parses the reply.
    pub(crate) fn ask<T: DeserializeOwned>(
        &self,
        task: &str,
        text: &str,
        schema: &Schema,
        timeout: Duration,
    ) -> Result<T, LlmError> {
        let endpoint = (self.url.clone(), self.model.clone());
        let parameters = ACCEPTED.lock().get(&endpoint).copied().unwrap_or_default();
        let mut request = ChatRequest::new(&self.model, task, text, schema, parameters);
        let completion = self.complete(&mut request, Instant::now() + timeout)?;
        ACCEPTED.lock().insert(endpoint, request.parameters);

        if let Some(refusal) = &completion.refusal {
            return Err(LlmError::Unusable(self.with_reason("it declined to answer", refusal)));
        }
        if completion.is_cut_off {
            return Err(LlmError::Unusable("its reply was cut off".into()));
        }
        completion.value().ok_or_else(|| LlmError::Unusable("its reply does not follow the schema".into()))
    }

    /// Sends the request, and sends it again for as long as the answer shows a parameter to change.
    fn complete(&self, request: &mut ChatRequest, deadline: Instant) -> Result<Completion, LlmError> {
        loop {
            let timeout = deadline.saturating_duration_since(Instant::now());
            let (status, body) = self.post(request, timeout).map_err(LlmError::Unavailable)?;
            if status.is_success()
                && let Some(completion) = Completion::parse(&body)
            {
                if completion.needs_room_to_think() && request.parameters.make_room_to_think() {
                    continue;
                }
                return Ok(completion);
            }

            let message = chat_reply::error_message(&body);
            if !REFUSED_STATUSES.contains(&status.as_u16()) {
                let fault = if status.is_success() { " with no chat completion" } else { "" };
                let failure = self.with_reason(&format!("it answered {status}{fault}"), &message);
                return Err(LlmError::Unavailable(anyhow!(failure)));
            }
            // A model's name, such as `phi4-reasoning`, names no parameter.
            if !request.parameters.give_way_to(&message.replace(&self.model, "")) {
                return Err(LlmError::Unusable(self.with_reason("it refused the request", &message)));
            }
        }
    }

    /// Adds the server's own words to `failure`. They may echo the key or the text, so they are masked, and only then cut.
    fn with_reason(&self, failure: &str, reason: &str) -> String {
        let reason = match self.key.as_deref() {
            Some(key) if !key.is_empty() => reason.replace(key, "[the key]"),
            _ => reason.to_owned(),
        };
        let masked = privacy::mask(&reason).text;
        let is_gap = |c: char| c.is_whitespace() || c.is_control();
        let words: Vec<&str> = masked.split(is_gap).filter(|word| !word.is_empty()).collect();
        let line: String = privacy::mask_alone(&words.join(" ")).chars().take(MAX_ERROR_CHARS).collect();
        if line.is_empty() { failure.to_owned() } else { format!("{failure} ({line})") }
    }

    fn post(&self, request: &ChatRequest, timeout: Duration) -> Result<(StatusCode, Vec<u8>)> {
        // A redirect or a proxy would take the text somewhere that the user has not agreed to.
        let mut config = agent_config().timeout_global(Some(timeout)).max_redirects(0).http_status_as_error(false);
        if self.is_local {
            config = config.proxy(None);
        }
        let agent = config.build().new_agent();
        let mut post = agent.post(self.url.as_str());
        if let Some(key) = &self.key {
            post = post.header("Authorization", format!("Bearer {key}"));
        }

        let mut response = post.content_type("application/json").send(serde_json::to_string(request)?)?;
        let body = response.body_mut().with_config().limit(MAX_REPLY_BYTES).read_to_vec()?;
        Ok((response.status(), body))
    }
}

/// Completes the address that the user gave: `http://host` and `http://host/v1` both become
/// `http://host/v1/chat/completions`.
fn completions_url(address: &str) -> Result<Url> {
    let is_plain = |url: &Url| matches!(url.scheme(), "http" | "https") && url.password().is_none();
    let Some(mut url) = Url::parse(address).ok().filter(is_plain) else {
        bail!(Error::invalid(
            "`url` in [llm] is not a plain http or https address",
            format!("write it as {OLLAMA_URL}")
        ));
    };
    let base = url.path().trim_end_matches('/').trim_end_matches("/chat/completions");
    let base = if base.is_empty() { "/v1" } else { base };
    url.set_path(&format!("{base}/chat/completions"));
    Ok(url)
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        Some(Host::Domain(name)) => name == "localhost",
        None => false,
    }
}

fn read_key(variable: &str) -> Result<String, Error> {
    env::var(variable)
        .map_err(|_| Error::invalid(format!("the variable {variable} is not set"), "set it, then run `skc stop`"))
}
