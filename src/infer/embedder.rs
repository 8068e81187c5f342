//! Text to vectors.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use tokenizers::{DecodeOptions, EncodeOptions, Override, Tokenizer};

use super::{Pooling, Vector, manifest::Usage, session::Encoder};
use crate::model::Hash;

pub struct Embedder {
    pub name: String,
    /// Covers the weights, the tokenizer and the usage. Only vectors with the same identity may be compared.
    pub identity: Hash,
    /// The usual cosine of unrelated texts, which is near 0 for some models and 0.7 for others.
    pub floor: f32,
    encoder: Encoder,
    tokenizer: Tokenizer,
    /// The special tokens that go before and after a text.
    frame: (Vec<u32>, Vec<u32>),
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
        let tokenizer =
            tokenizers::from_file(&tokenizer).map_err(|error| anyhow!("{}: {error}", tokenizer.display()))?;
        let (bare, framed) = (encode(&tokenizer, "a", false)?, encode(&tokenizer, "a", true)?);
        let start = (0..framed.len()).find(|&start| framed[start..].starts_with(&bare)).unwrap_or_default();
        let mut embedder = Self {
            name,
            floor: 0.0,
            identity: Hash::of(format!("{checksums:?} {usage:?}")),
            encoder: Encoder::load(runtime, &model)?,
            frame: (framed[..start].to_vec(), framed[(start + bare.len()).min(framed.len())..].to_vec()),
            tokenizer,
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

    /// The words that are one token each, in the tokenizer's order.
    pub fn vocabulary(&self) -> impl Iterator<Item = String> {
        const MOST_TOKENS: u32 = 60_000;
        (0..MOST_TOKENS.min(self.tokenizer.get_vocab_size(false) as u32)).filter_map(|id| {
            let word = self.tokenizer.decode(&[id], &DecodeOptions::default()).ok()?.trim().to_owned();
            (encode(&self.tokenizer, &word, false).ok()? == [id]).then_some(word)
        })
    }

    pub fn query(&self, text: &str) -> Result<Vector> {
        self.embed(&self.usage.query_prefix, text)
    }

    pub fn passage(&self, text: &str) -> Result<Vector> {
        self.embed(&self.usage.passage_prefix, text)
    }

    /// A text longer than the model reads is embedded in equal windows and averaged, so its tail counts too.
    fn embed(&self, prefix: &str, text: &str) -> Result<Vector> {
        let ids = encode(&self.tokenizer, &format!("{prefix}{text}"), false)?;
        let (before, after) = &self.frame;
        let windows = ids.len().div_ceil(self.usage.max_tokens - before.len() - after.len()).max(1);
        let mut sum = Vec::new();
        for window in 0..windows {
            let ids = &ids[window * ids.len() / windows..(window + 1) * ids.len() / windows];
            self.encoder.run(&[before, ids, after].concat(), |rows, width| {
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

/// A `tokenizer.json` may ask for padding, which is slow, and for truncation, which drops the tail. It gets neither.
fn encode(tokenizer: &Tokenizer, text: &str, add_special_tokens: bool) -> Result<Vec<u32>> {
    let mut options = EncodeOptions::default();
    (options.add_special_tokens, options.encode_special_tokens) = (add_special_tokens, true);
    (options.padding, options.truncation) = (Override::Off, Override::Off);
    let encodings = tokenizer.encode(text, &options).wait().map_err(|error| anyhow!("tokenising failed: {error}"))?;
    Ok(encodings.first().map(|encoding| encoding.ids().to_vec()).unwrap_or_default())
}
