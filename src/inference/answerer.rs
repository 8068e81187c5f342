//! The answerer, a small model that tells whether a sentence answers a question. It is built into the program.

use anyhow::Result;

use super::{models::Models, pieces::Pieces, reader::TOKENIZER, session::Encoder};

static MODEL: &[u8] = include_bytes!("../../ort-models/answerer/model.onnx.zst");

// The limits and the divider are those of its training, in `scripts/reader/answerer.py`.
const QUESTION_PIECES: usize = 32;
const CONTEXT_PIECES: usize = 28;
const SENTENCE_PIECES: usize = 64;
const DIVIDER: &str = "|";

pub(crate) struct Answerer {
    encoder: Encoder,
    pieces: Pieces,
}

impl Answerer {
    pub(crate) fn load(models: &Models) -> Result<Self> {
        Ok(Self {
            encoder: Encoder::from_bytes(&models.checked_runtime()?, &zstd::decode_all(MODEL)?)?,
            pieces: Pieces::from_bytes(&zstd::decode_all(TOKENIZER)?)?,
        })
    }

    /// The log odds that `sentence` answers. `context` is what stands before it, such as its heading or its speaker.
    pub(crate) fn log_odds(&self, question: &str, context: &str, sentence: &str) -> Result<f32> {
        let mut question = self.pieces.encode(question)?;
        question.truncate(QUESTION_PIECES);
        let mut second = self.pieces.encode(context)?;
        second.drain(..second.len().saturating_sub(CONTEXT_PIECES));
        second.extend(self.pieces.encode(DIVIDER)?);
        second.extend(self.pieces.encode(sentence)?.into_iter().take(SENTENCE_PIECES));
        second.extend(&self.pieces.suffix);
        self.encoder.run(&self.pieces.with_special_tokens(&question), &second, |scores, _| scores[0])
    }
}
