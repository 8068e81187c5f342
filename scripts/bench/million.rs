//! Times queries over a million generated passages with generated vectors, and the real embedder for the queries.
//!
//! `cargo bench --bench million`, after `skc setup`. It calls the ranker as the daemon does, with no mount.

use std::time::{Duration, Instant};

use anyhow::Result;
use fastrand::Rng;
use jiff::civil::date;
use skc::internals::{
    AnalysedDocument, Catalog, Content, ContentKind, DocPath, EventId, IndexWriter, Query, SemanticModel, Settings,
    Vector, parse, search,
};

const DOCUMENTS: i64 = 100_000;
const SECTIONS: usize = 10;
const QUERIES: usize = 300;

fn main() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let meaning = SemanticModel::load(&Settings::load(Some(folder.path().join("store")))?.models)?;
    let is_word = |word: &String| word.len() > 1 && word.chars().all(|letter| letter.is_ascii_lowercase());
    let words: Vec<String> = meaning.embedder.vocabulary().filter(is_word).collect();
    let (mut random, today) = (Rng::with_seed(1), date(2026, 1, 1));
    let width = meaning.embedder.query("width")?.components.len();

    let mut writer = IndexWriter::open(&folder.path().join("index"), &Catalog::default())?;
    writer.use_model(meaning.embedder.identity);
    for event in (1..=DOCUMENTS).map(EventId) {
        let path = DocPath::new(&format!("notes/{}.md", event.0));
        let section = |_| format!("## {}\n{}\n", sentence(&words, &mut random, 2), sentence(&words, &mut random, 60));
        let content = Content { kind: ContentKind::Markdown, text: (0..SECTIONS).map(section).collect() };
        writer.add(path.clone(), event, AnalysedDocument::new(parse(&path, &content, today)))?;
        for ordinal in 0..SECTIONS {
            let vector = Vector::quantise(&(0..width).map(|_| random.f32() - 0.5).collect::<Vec<_>>());
            writer.set_vector(meaning.embedder.identity, event, ordinal, &vector);
        }
        if event.0 % 2000 == 0 {
            writer.commit()?;
        }
    }

    let time = |_| {
        let length = random.usize(3..=8);
        let (text, start) = (sentence(&words, &mut random, length), Instant::now());
        search(writer.index(), &Query::parse(&text, today), Some(&meaning), false).map(|_| start.elapsed())
    };
    let mut times: Vec<Duration> = (0..QUERIES).map(time).collect::<Result<_>>()?;
    times.sort();
    let passages = writer.index().passage_count();
    println!(
        "{passages} passages: median {:.1?}, 95th percentile {:.1?}",
        times[QUERIES / 2],
        times[QUERIES * 95 / 100]
    );
    Ok(())
}

/// Words are drawn by Zipf's law, from a vocabulary that lists common ones first.
fn sentence(words: &[String], random: &mut Rng, length: usize) -> String {
    let word = |_| words[(words.len() as f64).powf(random.f64()) as usize - 1].as_str();
    (0..length).map(word).collect::<Vec<_>>().join(" ")
}
