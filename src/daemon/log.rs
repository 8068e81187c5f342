//! The daemon's log. It goes to standard error, which is `daemon.log` unless the daemon runs in the foreground.

use std::{env, io};

use tracing::Level;
use tracing_subscriber::{filter::Targets, layer::SubscriberExt, util::SubscriberInitExt};

pub(super) fn start() {
    // The scripts that fit weights read the trace.
    let level = if env::var_os("SKC_TRACE").is_some() { Level::TRACE } else { Level::INFO };
    // Other crates are left out, because they could log the user's text.
    let own_events = Targets::new().with_target(env!("CARGO_CRATE_NAME"), level);
    let lines = tracing_subscriber::fmt::layer()
        .with_writer(io::stderr)
        .with_target(false)
        .with_thread_names(true)
        // Reporting a failed write would panic when the disk is full, which is when there is most to say.
        .log_internal_errors(false);
    // It fails only if the log has been started already.
    tracing_subscriber::registry().with(lines).with(own_events).try_init().ok();
}
