//! What the benchmarks in `scripts/bench` and the tests in `tests` need from inside the crate. This is not an API, and it may
//! change in any release.

pub use crate::{
    daemon::Settings,
    extract::{DocumentContext, FindNames, digest, name_spans},
    formats::parse,
    inference::{ModelConfig, Models, NameFinder, Reranker, Role, Vector},
    knowledge::KnowledgeBuilder,
    model::{Content, ContentKind, DocPath, EventId, Hash, NameKey},
    privacy::mask,
    search::{AnalysedDocument, IndexWriter, Query, SemanticModel, search},
    store::Catalog,
    sync::shard_of,
};
