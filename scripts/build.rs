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

fn main() -> io::Result<()> {
    for (variable, paths) in VERSIONS {
        let mut hasher = blake3::Hasher::new();
        for path in paths {
            println!("cargo::rerun-if-changed={path}");
            // A path that was moved must fail the build. Otherwise its code could change unnoticed.
            hash_code(Path::new(path), &mut hasher).map_err(|error| io::Error::other(format!("{path}: {error}")))?;
        }
        if variable == "SKC_INFERENCE_CODE" {
            hash_locked_version("tokenizers", &mut hasher)?;
        }
        println!("cargo::rustc-env={variable}={}", hasher.finalize());
    }
    Ok(())
}

/// Vectors take long to make again, so they depend on this one crate and not on the whole lock file.
fn hash_locked_version(name: &str, hasher: &mut blake3::Hasher) -> io::Result<()> {
    let lock = fs::read_to_string("Cargo.lock")?;
    let name_line = format!("name = \"{name}\"");
    let version = lock.lines().skip_while(|line| *line != name_line).nth(1);
    hasher.update(version.ok_or_else(|| io::Error::other(format!("Cargo.lock has no {name}")))?.as_bytes());
    Ok(())
}

fn hash_code(path: &Path, hasher: &mut blake3::Hasher) -> io::Result<()> {
    if path.is_dir() {
        let entries = fs::read_dir(path)?.map(|entry| Ok(entry?.path()));
        let mut entries = entries.collect::<io::Result<Vec<PathBuf>>>()?;
        entries.retain(|entry| is_code(entry));
        entries.sort();
        return entries.iter().try_for_each(|entry| hash_code(entry, hasher));
    }
    if path.extension().is_some_and(|extension| extension == "zst") {
        hasher.update(&fs::read(path)?);
        return Ok(());
    }
    let text = fs::read_to_string(path)?;
    let without_tests = text.split("\n#[cfg(test)]\nmod tests {").next().unwrap_or_default();
    for line in without_tests.lines().map(str::trim) {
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
