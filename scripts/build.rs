//! Hashes the code that makes each kind of derived data, for `src/code_version.rs`.
//!
//! Comments, indentation and tests are left out of a hash, so that changing them makes no store do its work again.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

/// Each variable that is set, with the files and folders whose code it stands for.
const VERSIONS: [(&str, &[&str]); 8] = [
    ("SKC_MASKING_CODE", &["src/privacy", "src/formats/rewrite.rs"]),
    ("SKC_READING_CODE", &["Cargo.lock", "src/model", "src/privacy", "src/formats", "src/sources"]),
    ("SKC_CATALOG_CODE", &["Cargo.lock", "src/model", "src/paged", "src/privacy", "src/store"]),
    (
        "SKC_INDEX_CODE",
        &[
            "Cargo.lock",
            "src/model",
            "src/paged",
            "src/privacy",
            "src/formats",
            "src/store/visibility.rs",
            "src/store/catalog.rs",
            "src/store/document_filter.rs",
            "src/search",
            "src/engine/ingest/read_files.rs",
        ],
    ),
    (
        "SKC_KNOWLEDGE_CODE",
        &[
            "Cargo.lock",
            "src/model",
            "src/paged",
            "src/privacy",
            "src/formats",
            "src/store/visibility.rs",
            "src/store/catalog.rs",
            "src/store/mount_names.rs",
            "src/extract",
            "src/knowledge",
            "src/pages",
            "src/engine/background/saved_knowledge.rs",
            "src/engine/document_digests.rs",
        ],
    ),
    (
        "SKC_INFERENCE_CODE",
        &[
            "src/inference/classifiers.rs",
            "src/inference/embedder.rs",
            "src/inference/pieces.rs",
            "src/inference/session.rs",
            "src/inference/vector.rs",
        ],
    ),
    ("SKC_READER_CODE", &["ort-models/reader/model.onnx.zst", "src/inference/reader.rs", "src/model/reading.rs"]),
    ("SKC_RELATED_WORDS_CODE", &["src/formats/terms.rs", "src/search/model.rs", "src/search/vectors.rs"]),
];

/// The files and folders that define the types which knowledge is saved as.
const KNOWLEDGE_TYPES: [&str; 6] = [
    "src/model",
    "src/paged",
    "src/extract",
    "src/knowledge",
    "src/engine/background/saved_knowledge.rs",
    "src/engine/knowledge_and_pages.rs",
];

/// Chooses the lines of a file that are hashed.
type Selection = fn(&str) -> Vec<&str>;

fn main() -> io::Result<()> {
    let mut hasher = hash_all(&KNOWLEDGE_TYPES, serialized_types)?;
    hash_locked_version("postcard", &mut hasher)?;
    println!("cargo::rustc-env=SKC_KNOWLEDGE_TYPES={}", hasher.finalize());

    for (variable, paths) in VERSIONS {
        let mut hasher = hash_all(paths, |code| code.lines().collect())?;
        if variable == "SKC_INFERENCE_CODE" {
            hash_locked_version("tokenizers", &mut hasher)?;
        }
        println!("cargo::rustc-env={variable}={}", hasher.finalize());
    }
    Ok(())
}

fn hash_all(paths: &[&str], select: Selection) -> io::Result<blake3::Hasher> {
    let mut hasher = blake3::Hasher::new();
    for path in paths {
        println!("cargo::rerun-if-changed={path}");
        // A path that was moved must fail the build. Otherwise its code could change unnoticed.
        hash_code(Path::new(path), select, &mut hasher)
            .map_err(|error| io::Error::other(format!("{path}: {error}")))?;
    }
    Ok(hasher)
}

/// The lines of each item whose first line names `Serialize`, and of each type alias. An item ends at the first line that
/// is indented as far as it is, and ends with `}` or `;`.
fn serialized_types(code: &str) -> Vec<&str> {
    let indentation = |line: &str| line.len() - line.trim_start().len();
    let mut selected = Vec::new();
    let mut open_item = None;
    for line in code.lines() {
        let words = line.trim_start();
        let is_serialized =
            words.contains("erialize") && ["#[derive", "impl", "pub"].iter().any(|start| words.starts_with(start));
        if open_item.is_none() && (is_serialized || words.split(' ').take(2).any(|word| word == "type")) {
            open_item = Some(indentation(line));
        }
        selected.extend(open_item.map(|_| line));
        open_item.take_if(|depth| *depth == indentation(line) && line.ends_with(['}', ';']));
    }
    selected
}

/// Vectors take long to make again, so they depend on this one crate and not on the whole lock file.
fn hash_locked_version(name: &str, hasher: &mut blake3::Hasher) -> io::Result<()> {
    let lock = fs::read_to_string("Cargo.lock")?;
    let name_line = format!("name = \"{name}\"");
    let version = lock.lines().skip_while(|line| *line != name_line).nth(1);
    hasher.update(version.ok_or_else(|| io::Error::other(format!("Cargo.lock has no {name}")))?.as_bytes());
    Ok(())
}

fn hash_code(path: &Path, select: Selection, hasher: &mut blake3::Hasher) -> io::Result<()> {
    if path.is_dir() {
        let entries = fs::read_dir(path)?.map(|entry| Ok(entry?.path()));
        let mut entries = entries.collect::<io::Result<Vec<PathBuf>>>()?;
        entries.retain(|entry| is_code(entry));
        entries.sort();
        return entries.iter().try_for_each(|entry| hash_code(entry, select, hasher));
    }
    if path.extension().is_some_and(|extension| extension == "zst") {
        hasher.update(&fs::read(path)?);
        return Ok(());
    }
    let text = fs::read_to_string(path)?;
    let without_tests = text.split("\n#[cfg(test)]\nmod tests {").next().unwrap_or_default();
    for line in select(without_tests).into_iter().map(str::trim) {
        if !line.is_empty() && !line.starts_with("//") {
            hasher.update(line.as_bytes());
            hasher.update(b"\n");
        }
    }
    Ok(())
}

/// False for tests, and for the hidden files that editors leave.
fn is_code(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name != "tests.rs" && !name.starts_with('.')
}
