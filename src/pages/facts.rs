//! `facts/<Entity>.jsonl` has the facts of an entity, one JSON object on each line.

use crate::knowledge::View;

pub(super) fn page(view: &View, path: &str) -> Option<String> {
    let stem = path.strip_prefix("facts/")?.strip_suffix(".jsonl")?;
    let entity = view.entity(stem)?;
    if entity.facts.is_empty() {
        return None;
    }
    let line = |fact| serde_json::to_string(&view.line(entity, fact)).expect("a fact is strings and numbers") + "\n";
    Some(entity.facts.iter().map(line).collect())
}

pub(super) fn list(view: &View, folder: &str) -> Option<Vec<String>> {
    if folder != "facts" {
        return None;
    }
    let entities = view.entities().filter(|entity| !entity.facts.is_empty());
    Some(entities.map(|entity| format!("{}.jsonl", entity.stem)).collect())
}
