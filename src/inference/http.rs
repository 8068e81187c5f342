//! The settings that all of skc's web requests share.

use ureq::{
    Agent,
    config::ConfigBuilder,
    tls::{RootCerts, TlsConfig},
    typestate::AgentScope,
};

/// Starts the settings of an HTTP client. It trusts the platform's root certificates, because bundled ones would not
/// know a company's proxy.
pub(crate) fn agent_config() -> ConfigBuilder<AgentScope> {
    Agent::config_builder().tls_config(TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build())
}
