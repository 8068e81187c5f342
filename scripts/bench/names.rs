//! How well names are found in WikiGold (Balasuriya et al. 2009), with and without the name finder.
//!
//! `skc models add ner`, then `cargo bench --bench names -- wikigold.conll.txt`.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::Range,
};

use anyhow::{Context, Result};
use rayon::prelude::*;
use skc::internals::{
    Content, ContentKind, DocPath, DocumentContext, FindNames, KnowledgeBuilder, ModelConfig, Models, NameFinder,
    NameKey, digest, name_spans,
};

/// Plain prose, with where its authors marked each name and as what.
#[derive(Default)]
struct Article {
    text: String,
    names: Vec<(Range<usize>, String)>,
}

fn articles(conll: &str) -> Vec<Article> {
    let article = |lines: &str| {
        let (mut article, mut previous) = (Article::default(), "O");
        for line in lines.lines().skip(1) {
            let (word, label) = line.split_once(' ').unwrap_or(("\n\n", "O"));
            let is_attached = [",", ".", ")", ";", ":", "'s", "\n\n"].contains(&word)
                || article.text.is_empty()
                || article.text.ends_with(['(', '\n']);
            article.text += if is_attached { "" } else { " " };
            let range = article.text.len()..article.text.len() + word.len();
            article.text += word;
            match article.names.last_mut() {
                _ if label == "O" => {}
                Some((name, _)) if label == previous => name.end = range.end,
                _ => article.names.push((range, label[2..].to_owned())),
            }
            previous = label;
        }
        article
    };
    format!("\n{conll}").split("-DOCSTART-").map(article).filter(|article| !article.text.trim().is_empty()).collect()
}

fn percent(part: usize, whole: usize) -> f64 {
    100.0 * part as f64 / whole as f64
}

fn measure(articles: &[Article], finder: Option<&NameFinder>) -> String {
    let read = |(number, article): (usize, &Article)| {
        let find = |words: &[&str]| finder?.find(words).ok();
        let (path, find_names) = (DocPath::new(&format!("wikigold/{number}.md")), finder.map(|_| &find as FindNames));
        let digest = digest(
            &path,
            &Content { kind: ContentKind::Markdown, text: article.text.clone() },
            DocumentContext { find_names, ..DocumentContext::default() },
        );
        (name_spans(&article.text, find_names), path, digest)
    };
    let (mut compiler, mut found, mut right) = (KnowledgeBuilder::default(), 0, 0);
    let mut labelled: BTreeMap<NameKey, Vec<&str>> = BTreeMap::new();
    for (article, (spans, path, digest)) in
        articles.iter().zip(articles.par_iter().enumerate().map(read).collect::<Vec<_>>())
    {
        found += spans.len();
        right += spans.iter().filter(|span| article.names.iter().any(|(name, _)| name == *span)).count();
        for (range, label) in &article.names {
            let name = &article.text[range.clone()];
            labelled.entry(NameKey::of(name.strip_prefix("The ").unwrap_or(name))).or_default().push(label);
        }
        compiler.put(path.clone(), path.to_string(), digest);
    }
    compiler.settle();
    let (knowledge, all) = (compiler.knowledge(), articles.iter().map(|article| article.names.len()).sum::<usize>());
    let pages: BTreeSet<NameKey> = knowledge.entities().map(|entity| entity.key).collect();
    let recurring: Vec<_> =
        labelled.iter().filter(|(_, labels)| labels.iter().filter(|label| **label != "MISC").count() > 1).collect();
    format!(
        "{:.1} | {:.1} | {:.1} | {} | {:.1} | {:.1}",
        percent(right, found),
        percent(right, all),
        percent(2 * right, found + all),
        pages.len(),
        percent(pages.iter().filter(|page| labelled.contains_key(page)).count(), pages.len()),
        percent(recurring.iter().filter(|(name, _)| knowledge.entity(**name).is_some()).count(), recurring.len())
    )
}

fn main() -> Result<()> {
    let file =
        std::env::args().nth(1).filter(|file| file != "--bench").context("give the path of wikigold.conll.txt")?;
    let articles = articles(&std::fs::read_to_string(file)?);
    let models = Models {
        cache: dirs::cache_dir().context("there is no home folder")?.join("skc"),
        offline: true,
        config: ModelConfig::default(),
    };
    println!(
        "| | Precision | Recall | F1 | Pages | That are names | Recurring names with a page |\n|---|---|---|---|---|---|---|"
    );
    println!("| Rules | {} |", measure(&articles, None));
    println!("| With `ner` | {} |", measure(&articles, Some(&NameFinder::load(&models, "ner")?)));
    Ok(())
}
