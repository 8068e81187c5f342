//! Fetches one page, within limits, and never lets a public one lead to a private address.

use std::{
    io::Cursor,
    net::{IpAddr, SocketAddr},
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use ureq::{
    config::Config,
    http::Uri,
    unversioned::{
        resolver::{DefaultResolver, ResolvedSocketAddrs, Resolver},
        transport::{DefaultConnector, NextTimeout},
    },
};
use url::Url;

use super::isolated::Isolated;
use crate::{
    formats::{self, Extracted, documents::csv},
    inference::agent_config,
    model::ContentKind,
};

const MOST_BYTES: u64 = 32 << 20;
const MOST_REDIRECTS: usize = 5;
const LONGEST: Duration = Duration::from_secs(30);

/// Which addresses a page may be fetched from. It is settled when the page is added, so a name can't be turned later.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Network {
    Public,
    /// The user named a host of this machine or its network.
    Private,
}

/// What the server said of the copy that is kept.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Validators {
    etag: Option<String>,
    last_modified: Option<String>,
}

impl Network {
    pub(crate) fn of(url: &Url) -> Self {
        // Behind a proxy, a public name may not resolve here at all.
        let addresses = url.socket_addrs(|| None).unwrap_or_default();
        if !addresses.is_empty() && !addresses.iter().any(|address| is_public(address.ip())) {
            Self::Private
        } else {
            Self::Public
        }
    }

    /// A cloud machine's credentials are served at a link-local address, which no page has a reason to be at.
    fn allows(self, address: IpAddr) -> bool {
        let is_link_local = match address.to_canonical() {
            IpAddr::V4(address) => address.is_link_local(),
            IpAddr::V6(address) => address.is_unicast_link_local(),
        };
        is_public(address) || (self == Self::Private && !is_link_local)
    }

    fn check(self, addresses: &[SocketAddr]) -> Result<(), std::io::Error> {
        match addresses.iter().find(|address| !self.allows(address.ip())) {
            Some(address) => {
                Err(std::io::Error::other(format!("it leads to {}, which is not a public address", address.ip())))
            }
            None => Ok(()),
        }
    }
}

fn is_public(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(address) => {
            let [first, second, ..] = address.octets();
            let is_shared = first == 100 && (64..128).contains(&second);
            !(address.is_private()
                || address.is_loopback()
                || address.is_link_local()
                || is_shared
                || first == 0
                || first >= 224)
        }
        // All global addresses are in 2000::/3. Those in 2002::/16 wrap an IPv4 one.
        IpAddr::V6(address) => address.segments()[0] & 0xe000 == 0x2000 && address.segments()[0] != 0x2002,
    }
}

/// Checks the addresses that are really connected to, since a name may resolve differently each time.
#[derive(Debug)]
struct Guard(Network, String);

impl Resolver for Guard {
    fn resolve(&self, uri: &Uri, config: &Config, timeout: NextTimeout) -> Result<ResolvedSocketAddrs, ureq::Error> {
        let addresses = DefaultResolver::default().resolve(uri, config, timeout)?;
        // Any other host is the user's own proxy.
        if uri.host() == Some(&self.1) {
            self.0.check(&addresses)?;
        }
        Ok(addresses)
    }
}

/// The masked text of the page, or `None` if it has not changed. `offline` keeps to private addresses.
pub(crate) fn fetch(
    url: &Url,
    mut reach: Network,
    known: &Validators,
    offline: bool,
) -> Result<Option<(Extracted, Validators)>> {
    let (mut url, deadline) = (url.clone(), Instant::now() + LONGEST);
    for _ in 0..=MOST_REDIRECTS {
        ensure!(matches!(url.scheme(), "http" | "https"), "it leads to a {} address", url.scheme());
        ensure!(!offline || reach == Network::Private, "SKC_OFFLINE forbids the internet");
        reach.check(&url.socket_addrs(|| None).unwrap_or_default())?;
        let config = agent_config()
            .max_redirects(0)
            .http_status_as_error(false)
            .timeout_global(Some(deadline.saturating_duration_since(Instant::now())));
        let config = if reach == Network::Private { config.proxy(None) } else { config };
        let guard = Guard(reach, url.host_str().unwrap_or_default().to_owned());
        let mut request = ureq::Agent::with_parts(
            config.user_agent(concat!("skc/", env!("CARGO_PKG_VERSION"))).build(),
            DefaultConnector::default(),
            guard,
        )
        .get(url.as_str());
        for (name, value) in [("If-None-Match", &known.etag), ("If-Modified-Since", &known.last_modified)] {
            request = value.iter().fold(request, |request, value| request.header(name, value));
        }
        let mut response = request.call()?;
        let header = |name: &str| Some(response.headers().get(name)?.to_str().ok()?.to_owned());
        match (response.status().as_u16(), header("location")) {
            (304, _) => return Ok(None),
            (300..400, Some(location)) => {
                url = url.join(&location).context("it redirects to an address that can't be read")?;
                // Once a page is public, all that it leads to must be.
                reach = if Network::of(&url) == Network::Public { Network::Public } else { reach };
            }
            (200..300, _) => {
                let validators = Validators { etag: header("etag"), last_modified: header("last-modified") };
                let too_large = || format!("it is larger than the limit of {} MiB", MOST_BYTES >> 20);
                ensure!(response.body().content_length().is_none_or(|length| length <= MOST_BYTES), too_large());
                let mut bytes = Vec::new();
                std::io::Read::read_to_end(
                    &mut std::io::Read::take(response.body_mut().as_reader(), MOST_BYTES + 1),
                    &mut bytes,
                )?;
                ensure!(bytes.len() as u64 <= MOST_BYTES, too_large());
                return Ok(Some((extract(response.body(), bytes)?, validators)));
            }
            _ => bail!("the server answered {}", response.status()),
        }
    }
    bail!("it redirects more than {MOST_REDIRECTS} times")
}

fn extract(body: &ureq::Body, bytes: Vec<u8>) -> Result<Extracted> {
    let encoding = body
        .charset()
        .and_then(|label| encoding_rs::Encoding::for_label(label.trim_matches('"').as_bytes()))
        .unwrap_or(encoding_rs::UTF_8);
    let text = || encoding.decode(&bytes).0.into_owned().into_bytes();
    Ok(match &*body.mime_type().unwrap_or("text/html").to_lowercase() {
        "text/html" | "application/xhtml+xml" => Isolated::start("html", Cursor::new(text()))?.finish()?,
        "application/pdf" => Isolated::start("pdf", Cursor::new(bytes))?.finish()?,
        "text/csv" => csv::extract(&text())?,
        plain if plain.starts_with("text/") || plain == "application/json" => {
            formats::extract_text(ContentKind::Text, &text())?
        }
        other => bail!("skc does not read {other}"),
    })
}

/// The address of a page. A fragment names a place within the page, and is left out.
pub(crate) fn parse_address(address: &str) -> Result<Url, url::ParseError> {
    let mut url = Url::parse(address)?;
    url.set_fragment(None);
    Ok(url)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_public_page_can_lead_to_no_private_address() {
        let private = [
            "127.0.0.1",
            "10.1.2.3",
            "192.168.0.1",
            "172.16.0.9",
            "100.64.0.1",
            "0.0.0.0",
            "::1",
            "fd00::1",
            "::ffff:10.0.0.1",
        ];
        for address in private.map(|address| address.parse().unwrap()) {
            assert!(!Network::Public.allows(address) && Network::Private.allows(address), "{address}");
        }
        for address in ["169.254.0.9", "fe80::1"].map(|address| address.parse().unwrap()) {
            assert!(!Network::Public.allows(address) && !Network::Private.allows(address), "{address}");
        }
        assert!(["203.0.113.7", "2001:db8::1"].iter().all(|address| Network::Public.allows(address.parse().unwrap())));
    }

    #[test]
    fn a_name_that_turns_private_is_not_connected_to() {
        let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        server.set_nonblocking(true).unwrap();
        let url = format!("http://localhost:{}/", server.local_addr().unwrap().port()).parse().unwrap();
        let error = fetch(&url, Network::Public, &Validators::default(), false).err().unwrap();
        assert!(error.to_string().contains("not a public address") && server.accept().is_err());
    }
}
