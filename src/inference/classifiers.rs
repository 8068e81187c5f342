//! The models that judge a text: the name finder and the reranker.

use anyhow::{Result, ensure};

use super::{config::Role, models::Models, pieces::Pieces, session::Encoder};
use crate::model::{FoundName, NameKind};

/// The name finder reads this many tokens of a sentence. A BERT can read 512, but no useful sentence has so many.
const MAX_SENTENCE_TOKENS: usize = 400;
const MAX_QUERY_TOKENS: usize = 48;

/// Finds the names of people, organisations and places in a sentence.
pub struct NameFinder(Classifier);

impl NameFinder {
    pub fn load(models: &Models, name: &str) -> Result<Self> {
        Classifier::load(models, name, Role::Ner).map(Self)
    }

    /// Finds the names among the words of one sentence. A word has the label of its first piece.
    pub fn find(&self, words: &[&str]) -> Result<Vec<FoundName>> {
        let Classifier { encoder, pieces, .. } = &self.0;
        let mut ids = Vec::new();
        let mut first_pieces = Vec::new();
        for word in words {
            let word_ids = pieces.encode(word)?;
            if ids.len() + word_ids.len() > MAX_SENTENCE_TOKENS {
                break;
            }
            let position = pieces.prefix.len() + ids.len();
            first_pieces.push(if word_ids.is_empty() { None } else { Some(position) });
            ids.extend(word_ids);
        }
        let input = pieces.with_special_tokens(&ids);
        encoder.run(&input, &[], |scores, width| self.decode(&first_pieces, scores, width))
    }

    /// Turns the model's scores, which have a row of `width` for each piece, into names. `first_pieces` has the row of
    /// each word's first piece, or `None` for a word with no pieces.
    ///
    /// A label such as `B-PER` begins a name, `I-PER` continues one, and `O` is outside any.
    fn decode(&self, first_pieces: &[Option<usize>], scores: &[f32], width: usize) -> Vec<FoundName> {
        let mut names: Vec<FoundName> = Vec::new();
        for (word, first_piece) in first_pieces.iter().enumerate() {
            let Some(row) = first_piece else { continue };
            let Some(label) = self.0.best_label(&scores[row * width..][..width]) else { continue };
            let Some((tag, kind)) = label.split_once('-') else { continue };
            match names.last_mut() {
                Some(last) if last.words.end == word && tag == "I" => last.words.end += 1,
                _ => names.push(FoundName { words: word..word + 1, kind: NameKind::labelled(kind) }),
            }
        }
        names
    }
}

/// Reads a query and a passage together, and judges how well they fit.
pub struct Reranker(Classifier);

impl Reranker {
    pub fn load(models: &Models, name: &str) -> Result<Self> {
        Classifier::load(models, name, Role::Rerank).map(Self)
    }

    /// Scores how well the first `tokens` of a passage answer a query, from about -11 to 11.
    pub fn score(&self, query: &str, passage: &str, tokens: usize) -> Result<f32> {
        let Classifier { encoder, pieces, .. } = &self.0;
        let mut query = pieces.encode(query)?;
        query.truncate(MAX_QUERY_TOKENS);
        let mut passage = pieces.encode(passage)?;
        passage.truncate(tokens);

        // The model reads `[CLS] query [SEP] passage [SEP]`.
        passage.extend(&pieces.suffix);
        encoder.run(&pieces.with_special_tokens(&query), &passage, |scores, _| scores[0])
    }
}

struct Classifier {
    encoder: Encoder,
    pieces: Pieces,
    labels: Vec<String>,
}

impl Classifier {
    fn load(models: &Models, name: &str, role: Role) -> Result<Self> {
        let installed = models.verified(name)?;
        let card = installed.card;
        ensure!(card.role == role, "{name} is for {}, and not for {role}", card.role);
        Ok(Self {
            encoder: Encoder::load(&models.checked_runtime()?, &installed.model)?,
            pieces: Pieces::load(&installed.tokenizer)?,
            labels: card.labels,
        })
    }

    fn best_label(&self, scores: &[f32]) -> Option<&str> {
        let (_, label) = scores.iter().zip(&self.labels).max_by(|(a, _), (b, _)| a.total_cmp(b))?;
        Some(label)
    }
}
