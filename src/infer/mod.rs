//! Local models: fetching them, loading ONNX Runtime, and turning text into vectors.

mod download;
mod embedder;
mod manifest;
mod models;
mod session;
mod vector;

pub use download::Download;
pub use download::agent_config;
pub use embedder::Embedder;
pub use manifest::{EmbedderConfig, Pooling};
pub use models::Models;
pub use vector::Vector;

/// ONNX Runtime's official builds report usage unless this variable is `1` when the library loads.
/// Its own switch for that comes too late for the first event.
pub const DISABLE_TELEMETRY: &str = "ORT_DISABLE_TELEMETRY";
