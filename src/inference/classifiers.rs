//! The models that judge a text: the name finder and the reranker.

use std::ops::Range;

use anyhow::{Result, ensure};

use super::{Models, Role, pieces::Pieces, session::Encoder};
use crate::model::{FoundName, NameKind};

/// A BERT reads 512 tokens, and no sentence that is worth its time has so many.
const NAME_TOKENS: usize = 400;
const QUERY_TOKENS: usize = 48;

struct Classifier {
    encoder: Encoder,
    pieces: Pieces,
    labels: Vec<String>,
}

impl Classifier {
    fn load(models: &Models, name: &str, role: Role) -> Result<Self> {
        let (card, [model, tokenizer]) = models.verified(name)?;
        ensure!(card.role == role, "{name} is for {}, and not for {role}", card.role);
        Ok(Self {
            encoder: Encoder::load(&models.checked_runtime()?, &model)?,
            pieces: Pieces::load(&tokenizer)?,
            labels: card.labels,
        })
    }
}

pub struct NameFinder(Classifier);

impl NameFinder {
    pub fn load(models: &Models, name: &str) -> Result<Self> {
        Classifier::load(models, name, Role::Ner).map(Self)
    }

    /// The names among the words of one sentence. A word has the label of its first piece.
    pub fn find(&self, words: &[&str]) -> Result<Vec<FoundName>> {
        let (Classifier { encoder, pieces, labels }, mut ids, mut starts) = (&self.0, Vec::new(), Vec::new());
        for word in words {
            let own = pieces.of(word)?;
            if ids.len() + own.len() > NAME_TOKENS {
                break;
            }
            starts.push((!own.is_empty()).then_some(pieces.before.len() + ids.len()));
            ids.extend(own);
        }
        encoder.run(&pieces.framed(&ids), &[], |scores, width| {
            let mut names: Vec<FoundName> = Vec::new();
            for (word, start) in starts.iter().enumerate() {
                let best = start.and_then(|start| {
                    scores[start * width..][..width].iter().zip(labels).max_by(|a, b| a.0.total_cmp(b.0))
                });
                let Some((place, label)) = best.and_then(|(_, label)| label.split_once('-')) else { continue };
                match names.last_mut() {
                    Some(FoundName { words: Range { end, .. }, .. }) if *end == word && place == "I" => *end += 1,
                    _ => names.push(FoundName { words: word..word + 1, kind: NameKind::labelled(label) }),
                }
            }
            names
        })
    }
}

pub struct Reranker(Classifier);

impl Reranker {
    pub fn load(models: &Models, name: &str) -> Result<Self> {
        Classifier::load(models, name, Role::Rerank).map(Self)
    }

    /// How well the first `tokens` of a passage answer a query, from about -11 to 11.
    pub fn score(&self, query: &str, passage: &str, tokens: usize) -> Result<f32> {
        let Classifier { encoder, pieces, .. } = &self.0;
        let (mut query, mut passage) = (pieces.of(query)?, pieces.of(passage)?);
        query.truncate(QUERY_TOKENS);
        passage.truncate(tokens);
        passage.extend(&pieces.after);
        encoder.run(&pieces.framed(&query), &passage, |scores, _| scores[0])
    }
}
