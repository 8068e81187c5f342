//! A client of an OpenAI-compatible endpoint, such as Ollama's, that holds the reply to a JSON schema.

use std::{env, time::Duration};

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};
use url::{Host, Url};

use super::http::agent_config;
use crate::{error::Error, privacy};

const OLLAMA_URL: &str = "http://127.0.0.1:11434";
const MAX_REPLY_BYTES: u64 = 1 << 20;
const MAX_REPLY_TOKENS: u32 = 1024;
const MAX_ERROR_CHARS: usize = 200;
/// These HTTP statuses blame the request itself, so sending it again would not help.
const REFUSED_STATUSES: [u16; 3] = [400, 413, 422];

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
    /// The model's own reply is of no use, and would be the same again.
    #[error("{0}")]
    Unusable(&'static str),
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
        schema: &Value,
        timeout: Duration,
    ) -> Result<T, LlmError> {
        let request = json!({
            "model": self.model,
            "messages": [{"role": "system", "content": task}, {"role": "user", "content": text}],
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": "reply", "strict": true, "schema": schema},
            },
            "temperature": 0,
            "max_tokens": MAX_REPLY_TOKENS,
        });
        // Any failure that is not already an `LlmError` is the endpoint's.
        let choice =
            self.post(&request, timeout).map_err(|error| error.downcast().unwrap_or_else(LlmError::Unavailable))?;
        if choice["finish_reason"] == "length" {
            return Err(LlmError::Unusable("its reply was cut off"));
        }
        serde_json::from_str(choice["message"]["content"].as_str().unwrap_or_default())
            .map_err(|_| LlmError::Unusable("its reply does not follow the schema"))
    }

    /// Returns the first choice of the chat completion.
    fn post(&self, request: &Value, timeout: Duration) -> Result<Value> {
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

        let mut response = post.content_type("application/json").send(request.to_string())?;
        let body = response.body_mut().with_config().limit(MAX_REPLY_BYTES).read_to_vec()?;
        let mut reply: Value = serde_json::from_slice(&body).unwrap_or_default();

        let status = response.status();
        ensure!(!REFUSED_STATUSES.contains(&status.as_u16()), LlmError::Unusable("it refused the request"));
        if !status.is_success() {
            let message = reply["error"]["message"].as_str().unwrap_or_default();
            let message: String = message.chars().take(MAX_ERROR_CHARS).collect();
            bail!("it answered {status}. {}", privacy::mask_alone(&message));
        }
        reply.pointer_mut("/choices/0").map(Value::take).context("its answer is not a chat completion")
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
