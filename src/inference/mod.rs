//! Installs local models, runs them with ONNX Runtime, and sends requests to an LLM.

mod answerer;
mod bert;
mod chat_reply;
mod chat_request;
mod classifiers;
mod config;
mod conversion;
mod download;
mod embedder;
mod embedder_files;
mod http;
mod installer;
mod llm;
mod manifest;
mod models;
mod on_demand;
mod onnx;
mod pieces;
mod reader;
pub(crate) mod schema;
mod session;
mod vector;

pub(crate) use answerer::Answerer;
pub use classifiers::{NameFinder, Reranker};
pub(crate) use config::{EmbedderConfig, ReaderConfig};
pub use config::{ModelConfig, Role};
pub(crate) use download::Download;
pub(crate) use embedder::Embedder;
pub(crate) use http::agent_config;
pub(crate) use llm::{Llm, LlmConfig, LlmError};
pub use models::Models;
pub(crate) use on_demand::OnDemand;
pub(crate) use reader::Reader;
pub use vector::Vector;

/// ONNX Runtime's official builds report usage unless this variable is `1` when the library loads.
/// Its own switch for that comes too late for the first event.
pub const DISABLE_TELEMETRY: &str = "ORT_DISABLE_TELEMETRY";
