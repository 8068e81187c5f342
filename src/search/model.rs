//! An embedder, and what it says about single words.
//!
//! Each word of the model's vocabulary is embedded once for all stores. Its nearest words then stand in for it in
//! keyword search, so `puppy` finds `dog` with no inference, even while vectors are pending.

use std::collections::BTreeMap;

use anyhow::Result;
use rayon::prelude::*;

use super::vectors::Vectors;
use crate::{
    code_version,
    formats::terms::{self, Kind},
    inference::{Embedder, Models, Vector},
};

const MOST_WORDS: usize = 16_000;
const MOST_RELATED: usize = 24;
/// Below this cosine two words have little to do with each other, and from the second on they are as good as one.
const LIKENESS: (f32, f32) = (0.25, 0.85);
const LEAST_CREDIT: f32 = 0.1;

pub struct SemanticModel {
    pub embedder: Embedder,
    /// Stems, in order.
    terms: Vec<String>,
    /// For each term, indexes of others with their credit in 255ths.
    related: Vec<Vec<(u16, u8)>>,
}

impl SemanticModel {
    /// The first use of a model takes some seconds, to build its table.
    pub fn load(models: &Models) -> Result<Self> {
        let embedder = models.load_embedder()?;
        let name = format!("related-{:.8}-{}", code_version::RELATED_WORDS, hex::encode(embedder.identity.0));
        let table = models.computed_once(&name, || Ok(postcard::to_stdvec(&build_table(&embedder)?)?))?;
        let (terms, related) = postcard::from_bytes(&table)?;
        Ok(Self { embedder, terms, related })
    }

    /// Terms that mean nearly the same as `term`, each with the share of a match that it earns.
    pub fn related(&self, term: &str) -> impl Iterator<Item = (&str, f32)> {
        let related =
            self.terms.binary_search_by(|known| known.as_str().cmp(term)).map_or(&[][..], |at| &self.related[at]);
        related.iter().map(|&(other, credit)| (self.terms[usize::from(other)].as_str(), f32::from(credit) / 255.0))
    }
}

type Table = (Vec<String>, Vec<Vec<(u16, u8)>>);

fn build_table(embedder: &Embedder) -> Result<Table> {
    // A vocabulary lists common words first, so each stem is spoken for by its commonest form.
    let mut words = BTreeMap::new();
    for word in embedder.vocabulary().filter(|word| word.len() > 2 && word.chars().all(char::is_lowercase)) {
        terms::each(&word, |term, kind| {
            if kind == Kind::Word && words.len() < MOST_WORDS {
                words.entry(term.to_owned()).or_insert_with(|| word.clone());
            }
        });
    }
    let (terms, words): (Vec<String>, Vec<String>) = words.into_iter().unzip();
    // On threads of its own, so that it holds up no import.
    rayon::ThreadPoolBuilder::new().build()?.install(|| {
        let raw: Vec<Vector> = words.par_iter().map(|word| embedder.query(word)).collect::<Result<_>>()?;
        // Single words all lie close together. What tells them apart is how each differs from their mean.
        let mean = Vector::sum(raw.iter().map(|vector| (&vector.components[..], vector.scale / raw.len() as f32)));
        let centred = raw.iter().map(|vector| {
            Vector::quantise(
                &vector
                    .components
                    .iter()
                    .zip(&mean)
                    .map(|(&own, mean)| f32::from(own) * vector.scale - mean)
                    .collect::<Vec<_>>(),
            )
        });
        let (centred, mut vectors, all): (Vec<_>, _, _) =
            (centred.collect(), Vectors::default(), vec![true; terms.len()]);
        centred.iter().enumerate().for_each(|(at, vector)| vectors.set(at, &vector.components, vector.scale));
        let related = centred.par_iter().enumerate().map(|(at, vector)| {
            let mut nearest = vectors.shortlist(vector, 12 * MOST_RELATED, &all);
            nearest.sort_by(|a, b| b.0.total_cmp(&a.0));
            let credits =
                nearest.into_iter().map(|(cosine, other)| (other, (cosine - LIKENESS.0) / (LIKENESS.1 - LIKENESS.0)));
            let worthy = credits.filter(|&(other, credit)| other != at && credit >= LEAST_CREDIT).take(MOST_RELATED);
            worthy.map(|(other, credit)| (other as u16, (credit * 255.0) as u8)).collect()
        });
        Ok((terms, related.collect()))
    })
}
