//! Text to vectors.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::{Pooling, Vector, manifest::Usage, pieces::Pieces, session::Encoder};
use crate::{code_version, model::Hash};

pub struct Embedder {
    pub name: String,
    /// Covers the weights, the tokenizer and the usage. Only vectors with the same identity may be compared.
    pub identity: Hash,
    /// The usual cosine of unrelated texts, which is near 0 for some models and 0.7 for others.
    pub floor: f32,
    encoder: Encoder,
    pieces: Pieces,
    usage: Usage,
}

pub(super) struct ModelFiles {
    pub name: String,
    pub model: PathBuf,
    pub tokenizer: PathBuf,
    pub checksums: [String; 2],
    pub usage: Usage,
}

impl Embedder {
    pub(super) fn load(runtime: &Path, files: ModelFiles) -> Result<Self> {
        let ModelFiles { name, model, tokenizer, checksums, usage } = files;
        ensure!(usage.max_tokens >= 16, "max_tokens must be at least 16");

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

    /// This also proves that the model runs.
    fn measure_floor(&self) -> Result<f32> {
        const UNRELATED: [(&str, &str); 4] = [
            ("when is the dentist appointment", "Compilers turn source code into machine instructions."),
            ("how do glaciers move", "She paid the rent a week late."),
            ("which port does the server use", "Knead the dough and leave it to rise."),
            ("who won the match", "The contract ends in two years unless renewed."),
        ];
        let cosines = UNRELATED.iter().map(|(query, passage)| {
            let (query, passage) = (self.query(query)?, self.passage(passage)?);
            Ok(Vector::dot(&query.components, &passage.components) * query.scale * passage.scale)
        });
        Ok((cosines.sum::<Result<f32>>()? / UNRELATED.len() as f32).clamp(0.0, 0.99))
    }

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
        let ids = self.pieces.of(&format!("{prefix}{text}"))?;
        let windows = ids.len().div_ceil(self.usage.max_tokens - self.pieces.framed(&[]).len()).max(1);
        let mut sum = Vec::new();
        for window in 0..windows {
            let ids = &ids[window * ids.len() / windows..(window + 1) * ids.len() / windows];
            self.encoder.run(&self.pieces.framed(ids), &[], |rows, width| {
                let pooled = match self.usage.pooling {
                    Pooling::Mean => rows,
                    Pooling::Cls => &rows[..width],
                };
                sum.resize(width, 0.0);
                for row in pooled.chunks_exact(width) {
                    sum.iter_mut().zip(row).for_each(|(total, value)| *total += value);
                }
            })?;
        }
        Ok(Vector::quantise(&sum))
    }
}
