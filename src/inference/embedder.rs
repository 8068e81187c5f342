//! Turns queries and passages into vectors.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::{
    config::{Pooling, Usage},
    pieces::Pieces,
    session::Encoder,
    vector::Vector,
};
use crate::{code_version, model::Hash};

const MIN_WINDOW_TOKENS: usize = 16;
const HIGHEST_FLOOR: f32 = 0.99;

/// Each pair is a query and a passage that has nothing to do with it.
const UNRELATED: [(&str, &str); 4] = [
    ("when is the dentist appointment", "Compilers turn source code into machine instructions."),
    ("how do glaciers move", "She paid the rent a week late."),
    ("which port does the server use", "Knead the dough and leave it to rise."),
    ("who won the match", "The contract ends in two years unless renewed."),
];

pub struct Embedder {
    pub name: String,
    /// A hash of the weights, the tokenizer and the usage. Only vectors with the same identity may be compared.
    pub identity: Hash,
    /// The usual cosine of unrelated texts, which is near 0 for some models and 0.7 for others.
    pub floor: f32,
    encoder: Encoder,
    pieces: Pieces,
    usage: Usage,
}

/// All that is needed to load an embedder.
pub(super) struct EmbedderFiles {
    pub name: String,
    pub model: PathBuf,
    pub tokenizer: PathBuf,
    /// The SHA-256 of the model, and then that of the tokenizer.
    pub checksums: [String; 2],
    pub usage: Usage,
}

impl Embedder {
    pub(super) fn load(runtime: &Path, files: EmbedderFiles) -> Result<Self> {
        let EmbedderFiles { name, model, tokenizer, checksums, usage } = files;
        ensure!(usage.max_tokens >= MIN_WINDOW_TOKENS, "max_tokens must be at least {MIN_WINDOW_TOKENS}");

        let mut embedder = Self {
            name,
            floor: 0.0,
            identity: Hash::of(serde_json::to_vec(&(checksums, &usage, code_version::INFERENCE))?),
            encoder: Encoder::load(runtime, &model)?,
            pieces: Pieces::load(&tokenizer)?,
            usage,
        };
        embedder.floor = embedder.measure_floor()?;
        Ok(embedder)
    }

    /// Averages the cosines of the unrelated texts. This also proves that the model runs.
    fn measure_floor(&self) -> Result<f32> {
        let cosines = UNRELATED.iter().map(|(query, passage)| {
            let query = self.query(query)?;
            let passage = self.passage(passage)?;
            Ok(Vector::dot(&query.components, &passage.components) * query.scale * passage.scale)
        });
        let mean = cosines.sum::<Result<f32>>()? / UNRELATED.len() as f32;
        Ok(mean.clamp(0.0, HIGHEST_FLOOR))
    }

    /// Lists the words that the model reads as one token each.
    pub fn vocabulary(&self) -> impl Iterator<Item = String> {
        self.pieces.vocabulary()
    }

    pub fn query(&self, text: &str) -> Result<Vector> {
        self.embed(&self.usage.query_prefix, text)
    }

    pub fn passage(&self, text: &str) -> Result<Vector> {
        self.embed(&self.usage.passage_prefix, text)
    }

    /// A text longer than the model reads is embedded in equal windows and averaged, so its tail counts too.
    fn embed(&self, prefix: &str, text: &str) -> Result<Vector> {
        let ids = self.pieces.encode(&format!("{prefix}{text}"))?;
        let special_tokens = self.pieces.prefix.len() + self.pieces.suffix.len();
        let windows = ids.len().div_ceil(self.usage.max_tokens - special_tokens).max(1);

        // Quantising keeps only the direction, so the sum serves as the average.
        let mut sum = Vec::new();
        for window in 0..windows {
            let start = window * ids.len() / windows;
            let end = (window + 1) * ids.len() / windows;
            let input = self.pieces.with_special_tokens(&ids[start..end]);
            self.encoder.run(&input, &[], |rows, width| self.add_pooled(&mut sum, rows, width))?;
        }
        Ok(Vector::quantise(&sum))
    }

    /// Adds to `sum` those rows of the model's output that its pooling uses.
    fn add_pooled(&self, sum: &mut Vec<f32>, rows: &[f32], width: usize) {
        let pooled = match self.usage.pooling {
            Pooling::Mean => rows,
            Pooling::Cls => &rows[..width],
        };
        sum.resize(width, 0.0);
        for row in pooled.chunks_exact(width) {
            for (total, value) in sum.iter_mut().zip(row) {
                *total += value;
            }
        }
    }
}
