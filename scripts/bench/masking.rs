//! Measures masking: what it takes out of ordinary text, and how many random keys with no label it finds.
//!
//! Usage: `cargo bench --bench masking -- FOLDER...`. Each changed line goes to standard error, to be judged.

use std::{env, fs, path::Path, time::Instant};

use anyhow::Result;
use serde_json::Value;
use skc::internals::mask;

const ALPHABETS: [(&str, &str); 5] = [
    ("Letters and digits", "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"),
    ("Base64", "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+/"),
    ("Base64 for addresses", "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_"),
    ("Small letters and digits", "abcdefghijklmnopqrstuvwxyz0123456789"),
    ("Base32", "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567"),
];
const LENGTHS: [usize; 5] = [16, 20, 24, 32, 40];
const KEYS: usize = 2000;

fn main() -> Result<()> {
    println!("| Folder | Lines | Lines changed | MB/s |\n|---|---|---|---|");
    for folder in env::args().skip(1).filter(|argument| !argument.starts_with('-')) {
        measure_folder(Path::new(&folder))?;
    }
    println!("\n| Keys found, by length | {} |", LENGTHS.map(|length| length.to_string()).join(" | "));
    println!("|---|{}", "---|".repeat(LENGTHS.len()));
    for (name, alphabet) in ALPHABETS {
        let shares = LENGTHS.map(|length| format!("{:.1}%", 100.0 * share_found(alphabet.as_bytes(), length)));
        println!("| {name} | {} |", shares.join(" | "));
    }
    Ok(())
}

fn measure_folder(folder: &Path) -> Result<()> {
    let texts = texts_in(folder)?;
    let start = Instant::now();
    let masked: Vec<String> = texts.iter().map(|text| mask(text).text).collect();
    let megabytes = texts.iter().map(String::len).sum::<usize>() as f64 / 1e6;
    let speed = megabytes / start.elapsed().as_secs_f64();

    let pairs = texts.iter().zip(&masked).flat_map(|(text, masked)| text.lines().zip(masked.lines()));
    let (mut lines, mut changed) = (0, 0);
    for (before, after) in pairs.filter(|(before, _)| !before.trim().is_empty()) {
        lines += 1;
        if before != after {
            changed += 1;
            eprintln!("{}", first_change(before, after));
        }
    }
    println!("| {} | {lines} | {changed} | {speed:.0} |", folder.file_name().unwrap_or_default().display());
    Ok(())
}

/// The notes of a folder, and what is said or run in its logs.
fn texts_in(folder: &Path) -> Result<Vec<String>> {
    let mut texts = Vec::new();
    for entry in ignore::Walk::new(folder) {
        let path = entry?.into_path();
        match path.extension().and_then(|extension| extension.to_str()) {
            Some("md" | "txt") => texts.push(String::from_utf8_lossy(&fs::read(&path)?).into_owned()),
            Some("jsonl") => {
                for line in fs::read_to_string(&path)?.lines() {
                    texts.extend(said_or_run(&serde_json::from_str(line).unwrap_or_default()));
                }
            }
            _ => {}
        }
    }
    Ok(texts)
}

fn said_or_run(line: &Value) -> Vec<String> {
    let content = &line["message"]["content"];
    let in_blocks =
        content.as_array().into_iter().flatten().flat_map(|block| [&block["text"], &block["input"]["command"]]);
    in_blocks.chain([content]).filter_map(Value::as_str).map(str::to_owned).collect()
}

/// The start of what was masked in a line, after the words before it.
fn first_change(before: &str, after: &str) -> String {
    let same = before.bytes().zip(after.bytes()).take_while(|(old, new)| old == new).count();
    let at = before.floor_char_boundary(same);
    let context = &before[before.floor_char_boundary(at.saturating_sub(40))..at];
    format!("{context}⟦{}", &before[at..before.floor_char_boundary(at + 60)])
}

fn share_found(alphabet: &[u8], length: usize) -> f64 {
    let mut random = fastrand::Rng::with_seed(1);
    let is_found = |_: &usize| {
        let key: String = (0..length).map(|_| char::from(alphabet[random.usize(..alphabet.len())])).collect();
        !mask(&format!("Try {key} there.")).text.contains(&key[length / 4..length - length / 4])
    };
    (0..KEYS).filter(is_found).count() as f64 / KEYS as f64
}
