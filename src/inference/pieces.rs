//! Splits text into word pieces, and gives the token ids that a model reads.

use std::path::Path;

use anyhow::{Result, anyhow};
use tokenizers::{DecodeOptions, EncodeOptions, Override, Tokenizer};

/// Only this many of a tokenizer's first tokens are offered as its vocabulary.
const MAX_VOCABULARY: u32 = 60_000;

/// A model's tokenizer.
pub(super) struct Pieces {
    tokenizer: Tokenizer,
    /// The special tokens that go before a text, such as `[CLS]`.
    pub prefix: Vec<u32>,
    /// The special tokens that go after a text, such as `[SEP]`.
    pub suffix: Vec<u32>,
}

#[derive(Clone, Copy, PartialEq)]
enum SpecialTokens {
    Add,
    Omit,
}

impl Pieces {
    pub(crate) fn load(file: &Path) -> Result<Self> {
        let tokenizer = tokenizers::from_file(file).map_err(|error| anyhow!("{}: {error}", file.display()))?;
        Self::new(tokenizer)
    }

    pub(super) fn from_bytes(json: &[u8]) -> Result<Self> {
        Self::new(tokenizers::from_bytes(json).map_err(|error| anyhow!("the tokenizer can't be loaded: {error}"))?)
    }

    fn new(tokenizer: Tokenizer) -> Result<Self> {
        // The special tokens are found by encoding one word with and without them.
        let bare = encode(&tokenizer, "a", SpecialTokens::Omit)?;
        let framed = encode(&tokenizer, "a", SpecialTokens::Add)?;
        let start = (0..framed.len()).find(|&start| framed[start..].starts_with(&bare)).unwrap_or_default();
        let end = (start + bare.len()).min(framed.len());
        Ok(Self { tokenizer, prefix: framed[..start].to_vec(), suffix: framed[end..].to_vec() })
    }

    /// Returns the token ids of a text, with no special tokens around them.
    pub(crate) fn encode(&self, text: &str) -> Result<Vec<u32>> {
        encode(&self.tokenizer, text, SpecialTokens::Omit)
    }

    pub(crate) fn with_special_tokens(&self, ids: &[u32]) -> Vec<u32> {
        [&self.prefix, ids, &self.suffix].concat()
    }

    /// Lists the words that are one token each, in the tokenizer's order.
    pub(crate) fn vocabulary(&self) -> impl Iterator<Item = String> {
        let count = MAX_VOCABULARY.min(self.tokenizer.get_vocab_size(false) as u32);
        (0..count).filter_map(|id| {
            let word = self.tokenizer.decode(&[id], &DecodeOptions::default()).ok()?.trim().to_owned();
            let is_whole_word = self.encode(&word).ok()? == [id];
            is_whole_word.then_some(word)
        })
    }
}

/// A `tokenizer.json` may ask for padding, which is slow, and for truncation, which drops the tail. It gets neither.
fn encode(tokenizer: &Tokenizer, text: &str, special_tokens: SpecialTokens) -> Result<Vec<u32>> {
    let mut options = EncodeOptions::default();
    options.add_special_tokens = special_tokens == SpecialTokens::Add;
    options.encode_special_tokens = true;
    options.padding = Override::Off;
    options.truncation = Override::Off;
    let encodings = tokenizer.encode(text, &options).wait().map_err(|error| anyhow!("tokenising failed: {error}"))?;
    Ok(encodings.first().map(|encoding| encoding.ids().to_vec()).unwrap_or_default())
}
