//! Local models: fetching them, loading ONNX Runtime, running them, and asking an LLM.

mod bert;
mod classifiers;
mod download;
mod embedder;
mod library;
mod llm;
mod manifest;
mod models;
mod on_demand;
mod onnx;
mod pieces;
pub(crate) mod schema;
mod session;
mod vector;

pub use classifiers::{NameFinder, Reranker};
pub(crate) use download::{Download, agent_config};
pub(crate) use embedder::Embedder;
pub(crate) use llm::{Llm, LlmConfig, LlmError};
pub(crate) use manifest::{EmbedderConfig, Pooling};
pub use manifest::{ModelConfig, Role};
pub use models::Models;
pub(crate) use on_demand::OnDemand;
pub use vector::Vector;

/// ONNX Runtime's official builds report usage unless this variable is `1` when the library loads.
/// Its own switch for that comes too late for the first event.
pub const DISABLE_TELEMETRY: &str = "ORT_DISABLE_TELEMETRY";
