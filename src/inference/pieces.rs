//! Text to the ids that a model reads.

use std::path::Path;

use anyhow::{Result, anyhow};
use tokenizers::{DecodeOptions, EncodeOptions, Override, Tokenizer};

pub(super) struct Pieces {
    tokenizer: Tokenizer,
    /// The special tokens that go before and after a text.
    pub before: Vec<u32>,
    pub after: Vec<u32>,
}

impl Pieces {
    pub(crate) fn load(file: &Path) -> Result<Self> {
        let tokenizer = tokenizers::from_file(file).map_err(|error| anyhow!("{}: {error}", file.display()))?;
        let (bare, framed) = (encode(&tokenizer, "a", false)?, encode(&tokenizer, "a", true)?);
        let start = (0..framed.len()).find(|&start| framed[start..].starts_with(&bare)).unwrap_or_default();
        Ok(Self {
            tokenizer,
            before: framed[..start].to_vec(),
            after: framed[(start + bare.len()).min(framed.len())..].to_vec(),
        })
    }

    pub(crate) fn of(&self, text: &str) -> Result<Vec<u32>> {
        encode(&self.tokenizer, text, false)
    }

    pub(crate) fn framed(&self, ids: &[u32]) -> Vec<u32> {
        [&self.before, ids, &self.after].concat()
    }

    /// The words that are one token each, in the tokenizer's order.
    pub(crate) fn vocabulary(&self) -> impl Iterator<Item = String> {
        const MOST_TOKENS: u32 = 60_000;
        (0..MOST_TOKENS.min(self.tokenizer.get_vocab_size(false) as u32)).filter_map(|id| {
            let word = self.tokenizer.decode(&[id], &DecodeOptions::default()).ok()?.trim().to_owned();
            (encode(&self.tokenizer, &word, false).ok()? == [id]).then_some(word)
        })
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
