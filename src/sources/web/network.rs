//! Decides which addresses a page may be fetched from, so that a public page never leads to a private address.

use std::{
    io,
    net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr},
};

use serde::{Deserialize, Serialize};
use ureq::{
    config::Config,
    http::Uri,
    unversioned::{
        resolver::{DefaultResolver, ResolvedSocketAddrs, Resolver},
        transport::NextTimeout,
    },
};
use url::Url;

/// Which addresses a page may be fetched from. It is settled when the page is added, so that a public name can't be
/// pointed at a private address later.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Network {
    Public,
    /// The user named a host of this machine or its network.
    Private,
}

impl Network {
    pub(crate) fn of(url: &Url) -> Self {
        // Behind a proxy, a public name may not resolve here at all.
        let addresses = addresses_of(url);
        if addresses.is_empty() || addresses.iter().any(|address| is_public(address.ip())) {
            Self::Public
        } else {
            Self::Private
        }
    }

    /// Fails if any of the addresses is not allowed.
    pub(super) fn check(self, addresses: &[SocketAddr]) -> io::Result<()> {
        for address in addresses {
            let address = address.ip();
            if !self.allows(address) {
                return Err(io::Error::other(format!("it leads to {address}, which is not a public address")));
            }
        }
        Ok(())
    }

    fn allows(self, address: IpAddr) -> bool {
        // A cloud machine's credentials are served at a link-local address, which no page has a reason to be at.
        let is_link_local = match address.to_canonical() {
            IpAddr::V4(address) => address.is_link_local(),
            IpAddr::V6(address) => address.is_unicast_link_local(),
        };
        is_public(address) || (self == Self::Private && !is_link_local)
    }
}

/// Resolves the host of `url`. The list is empty if that fails.
pub(super) fn addresses_of(url: &Url) -> Vec<SocketAddr> {
    url.socket_addrs(|| None).unwrap_or_default()
}

fn is_public(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(address) => is_public_v4(address),
        IpAddr::V6(address) => is_public_v6(address),
    }
}

fn is_public_v4(address: Ipv4Addr) -> bool {
    let [first, second, third, _] = address.octets();
    // Carriers and VPNs share 100.64.0.0/10.
    let is_shared = first == 100 && (64..128).contains(&second);
    // 0.0.0.0/8 means this network, and all from 224.0.0.0 up is multicast or reserved.
    // 192.0.0.0/24 is kept for protocols, and 198.18.0.0/15 for testing networks.
    let is_special = [first, second, third] == [192, 0, 0] || (first == 198 && (18..20).contains(&second));
    let is_reserved = first == 0 || first >= 224 || is_special;
    !(address.is_private() || address.is_loopback() || address.is_link_local() || is_shared || is_reserved)
}

fn is_public_v6(address: Ipv6Addr) -> bool {
    // All global addresses are in 2000::/3. Those in 2002::/16 wrap an IPv4 address.
    let [first, ..] = address.segments();
    first & 0xe000 == 0x2000 && first != 0x2002
}

/// Checks the addresses that are really connected to, since a name may resolve differently each time.
#[derive(Debug)]
pub(super) struct CheckedResolver {
    pub network: Network,
    /// The host of the page.
    pub host: String,
}

impl Resolver for CheckedResolver {
    fn resolve(&self, uri: &Uri, config: &Config, timeout: NextTimeout) -> Result<ResolvedSocketAddrs, ureq::Error> {
        let addresses = DefaultResolver::default().resolve(uri, config, timeout)?;
        // Any other host is the user's own proxy.
        if uri.host() == Some(&self.host) {
            self.network.check(&addresses)?;
        }
        Ok(addresses)
    }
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
}
