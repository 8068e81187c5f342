//! A client of an OpenAI-compatible endpoint, such as Ollama's, that holds the reply to a JSON schema.

use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};
use url::{Host, Url};

use super::agent_config;
use crate::error::Error;

const LONGEST_REPLY: u64 = 1 << 20;
const MOST_TOKENS: u32 = 1024;

/// The `[llm]` table of `config.toml`.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LlmConfig {
    pub model: String,
    #[serde(default = "ollama")]
    url: String,
    /// The name of the variable that holds the key, so that no key is in the store.
    pub api_key_variable: Option<String>,
    #[serde(default)]
    allow_remote: bool,
    /// Whether passages are compiled with it. If not, it only answers questions.
    pub compile: Option<bool>,
}

fn ollama() -> String {
    "http://127.0.0.1:11434".into()
}

pub(crate) struct Llm {
    pub model: String,
    url: Url,
    key: Option<String>,
    is_local: bool,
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
        let mut url = Url::parse(&config.url)
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https") && url.password().is_none())
            .ok_or_else(|| {
                Error::invalid(
                    "`url` in [llm] is not a plain http or https address",
                    format!("write it as {}", ollama()),
                )
            })?;
        let base = Some(url.path().trim_end_matches('/').trim_end_matches("/chat/completions"))
            .filter(|base| !base.is_empty())
            .unwrap_or("/v1");
        url.set_path(&format!("{base}/chat/completions"));
        let is_local = match url.host() {
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            other => other == Some(Host::Domain("localhost")),
        };
        // Ollama passes the requests for such a model on to its own servers.
        if !is_local || config.model.ends_with("-cloud") || config.model.ends_with(":cloud") {
            let remote = format!("{} at {} is not on this machine", config.model, url.host_str().unwrap_or_default());
            ensure!(
                config.allow_remote,
                Error::invalid(remote, "to send it your masked text, set `allow_remote = true` in [llm]")
            );
            ensure!(!offline, Error::invalid(remote, "unset SKC_OFFLINE"));
        }
        let unset = |name| Error::invalid(format!("the variable {name} is not set"), "set it, then run `skc stop`");
        let key =
            config.api_key_variable.as_ref().map(|name| std::env::var(name).map_err(|_| unset(name))).transpose()?;
        Ok(Self { model: config.model.clone(), url, key, is_local })
    }

    pub(crate) fn ask<T: DeserializeOwned>(
        &self,
        task: &str,
        text: &str,
        schema: &Value,
        patience: Duration,
    ) -> Result<T, LlmError> {
        let request = json!({
            "model": self.model,
            "messages": [{"role": "system", "content": task}, {"role": "user", "content": text}],
            "response_format": {"type": "json_schema", "json_schema": {"name": "reply", "strict": true, "schema": schema}},
            "temperature": 0,
            "max_tokens": MOST_TOKENS,
        });
        let choice =
            &self.post(&request, patience).map_err(|error| error.downcast().unwrap_or_else(LlmError::Unavailable))?;
        if choice["finish_reason"] == "length" {
            return Err(LlmError::Unusable("its reply was cut off"));
        }
        serde_json::from_str(choice["message"]["content"].as_str().unwrap_or_default())
            .map_err(|_| LlmError::Unusable("its reply does not follow the schema"))
    }

    fn post(&self, request: &Value, patience: Duration) -> Result<Value> {
        // A redirect or a proxy would take the text somewhere that the user has not agreed to.
        let config = agent_config().timeout_global(Some(patience)).max_redirects(0).http_status_as_error(false);
        let agent = if self.is_local { config.proxy(None) } else { config }.build().new_agent();
        let post = self
            .key
            .iter()
            .fold(agent.post(self.url.as_str()), |post, key| post.header("Authorization", format!("Bearer {key}")));
        let mut response = post.content_type("application/json").send(request.to_string())?;
        let body = response.body_mut().with_config().limit(LONGEST_REPLY).read_to_vec()?;
        let mut reply: Value = serde_json::from_slice(&body).unwrap_or_default();
        let why: String = reply["error"]["message"].as_str().unwrap_or_default().chars().take(200).collect();
        ensure!(![400, 413, 422].contains(&response.status().as_u16()), LlmError::Unusable("it refused the request"));
        ensure!(
            response.status().is_success(),
            anyhow!("it answered {}. {}", response.status(), crate::privacy::mask_alone(&why))
        );
        reply.pointer_mut("/choices/0").map(Value::take).context("its answer is not a chat completion")
    }
}
