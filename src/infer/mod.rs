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
mod session;
mod vector;

pub use classifiers::{NameFinder, Reranker};
pub use download::{Download, agent_config};
pub use embedder::Embedder;
pub use library::Listed;
pub use llm::{Llm, LlmConfig, LlmError};
pub use manifest::{EmbedderConfig, ModelConfig, Pooling, Role};
pub use models::Models;
pub use on_demand::OnDemand;
pub use vector::Vector;

/// ONNX Runtime's official builds report usage unless this variable is `1` when the library loads.
/// Its own switch for that comes too late for the first event.
pub const DISABLE_TELEMETRY: &str = "ORT_DISABLE_TELEMETRY";
