//! Fetches one web page, within limits on its size, its redirects and the time that it takes.

mod network;

use std::{
    io::{Cursor, Read},
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail, ensure};
use encoding_rs::{Encoding, UTF_8};
use serde::{Deserialize, Serialize};
use ureq::{Agent, Body, http::Response, unversioned::transport::DefaultConnector};
use url::Url;

pub(crate) use self::network::Network;
use self::network::{CheckedResolver, addresses_of};
use super::isolated::Isolated;
use crate::{
    formats::{self, Extracted, documents::csv},
    inference::agent_config,
    model::ContentKind,
};

const MOST_BYTES: u64 = 32 << 20;
const MOST_REDIRECTS: usize = 5;
/// This is the time for a page and all of its redirects together.
const TIMEOUT: Duration = Duration::from_secs(30);

/// What the server said of the copy that is kept. With these it can answer that the page has not changed.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Validators {
    etag: Option<String>,
    last_modified: Option<String>,
}

/// Returns the masked text of the page, or `None` if it has not changed. With `offline`, only a private page is
/// fetched.
pub(crate) fn fetch(
    url: &Url,
    mut network: Network,
    known: &Validators,
    offline: bool,
) -> Result<Option<(Extracted, Validators)>> {
    let mut url = url.clone();
    let deadline = Instant::now() + TIMEOUT;
    for _ in 0..=MOST_REDIRECTS {
        ensure!(matches!(url.scheme(), "http" | "https"), "it leads to a {} address", url.scheme());
        ensure!(!offline || network == Network::Private, "SKC_OFFLINE forbids the internet");
        network.check(&addresses_of(&url))?;
        let mut response = get(&url, network, known, deadline)?;
        match (response.status().as_u16(), header(&response, "location")) {
            (304, _) => return Ok(None),
            (300..400, Some(location)) => {
                url = url.join(&location).context("it redirects to an address that can't be read")?;
                // Once a page is public, all that it leads to must be public too.
                if Network::of(&url) == Network::Public {
                    network = Network::Public;
                }
            }
            (200..300, _) => {
                let validators =
                    Validators { etag: header(&response, "etag"), last_modified: header(&response, "last-modified") };
                let bytes = read_body(response.body_mut())?;
                return Ok(Some((extract(response.body(), bytes)?, validators)));
            }
            _ => bail!("the server answered {}", response.status()),
        }
    }
    bail!("it redirects more than {MOST_REDIRECTS} times")
}

/// Parses the address of a page. A fragment names a place within the page, so it is left out.
pub(crate) fn parse_address(address: &str) -> Result<Url, url::ParseError> {
    let mut url = Url::parse(address)?;
    url.set_fragment(None);
    Ok(url)
}

/// Makes one request. It follows no redirect, since each address must be checked first.
fn get(url: &Url, network: Network, known: &Validators, deadline: Instant) -> Result<Response<Body>> {
    let mut config = agent_config()
        .max_redirects(0)
        .http_status_as_error(false)
        .timeout_global(Some(deadline.saturating_duration_since(Instant::now())))
        .user_agent(concat!("skc/", env!("CARGO_PKG_VERSION")));
    if network == Network::Private {
        config = config.proxy(None);
    }
    let resolver = CheckedResolver { network, host: url.host_str().unwrap_or_default().to_owned() };
    let agent = Agent::with_parts(config.build(), DefaultConnector::default(), resolver);

    let mut request = agent.get(url.as_str());
    if let Some(etag) = &known.etag {
        request = request.header("If-None-Match", etag);
    }
    if let Some(last_modified) = &known.last_modified {
        request = request.header("If-Modified-Since", last_modified);
    }
    Ok(request.call()?)
}

fn header(response: &Response<Body>, name: &str) -> Option<String> {
    let value = response.headers().get(name)?;
    value.to_str().ok().map(str::to_owned)
}

fn read_body(body: &mut Body) -> Result<Vec<u8>> {
    let too_large = || format!("it is larger than the limit of {} MiB", MOST_BYTES >> 20);
    ensure!(body.content_length().is_none_or(|length| length <= MOST_BYTES), too_large());
    let mut bytes = Vec::new();
    body.as_reader().take(MOST_BYTES + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= MOST_BYTES, too_large());
    Ok(bytes)
}

/// Hands `bytes` to the reader for the type that the server gave them.
fn extract(body: &Body, bytes: Vec<u8>) -> Result<Extracted> {
    let declared = body.charset().and_then(|label| Encoding::for_label(label.trim_matches('"').as_bytes()));
    let encoding = declared.unwrap_or(UTF_8);
    let as_utf8 = || {
        let (text, _, _) = encoding.decode(&bytes);
        text.into_owned().into_bytes()
    };
    let mime_type = body.mime_type().unwrap_or("text/html").to_lowercase();
    Ok(match mime_type.as_str() {
        "text/html" | "application/xhtml+xml" => Isolated::start("html", Cursor::new(as_utf8()))?.finish()?,
        "application/pdf" => Isolated::start("pdf", Cursor::new(bytes))?.finish()?,
        "text/csv" => csv::extract(&as_utf8())?,
        plain if plain.starts_with("text/") || plain == "application/json" => {
            formats::extract_text(ContentKind::Text, &as_utf8())?
        }
        other => bail!("skc does not read {other}"),
    })
}

#[cfg(test)]
mod tests {
    use std::net::TcpListener;

    use super::*;

    #[test]
    fn a_name_that_turns_private_is_not_connected_to() {
        let server = TcpListener::bind("127.0.0.1:0").unwrap();
        server.set_nonblocking(true).unwrap();
        let url = format!("http://localhost:{}/", server.local_addr().unwrap().port()).parse().unwrap();
        let error = fetch(&url, Network::Public, &Validators::default(), false).err().unwrap();
        assert!(error.to_string().contains("not a public address") && server.accept().is_err());
    }
}
