//! Merges skc's entries into the text of an agent's files. What the user has put there stays.

use std::path::Path;

use anyhow::{Context as _, Result, bail};
use serde_json::{Value, json};
use toml_edit::{Array, DocumentMut, Item, Table, TableLike};

use crate::pages;

/// skc's instructions lie between these two lines.
pub(super) const START: &str = "<!-- skc: start -->";
pub(super) const END: &str = "<!-- skc: end -->";

/// Replaces skc's own block, or adds it at the end.
pub(super) fn with_instructions(old: &str, block: &str, path: &Path) -> Result<String> {
    match (old.split_once(START), old.matches(START).count(), old.matches(END).count()) {
        (None, _, 0) => {}
        (Some((before, rest)), 1, 1) if let Some((_, after)) = rest.split_once(END) => {
            return Ok(format!("{before}{block}{after}"));
        }
        _ => bail!("`{START}` and `{END}` are not one pair"),
    }
    let before = match old {
        "" if path.extension().is_some_and(|extension| extension == "mdc") => "---\nalwaysApply: true\n---\n",
        "" => "",
        _ if old.ends_with('\n') => "\n",
        _ => "\n\n",
    };
    Ok(format!("{old}{before}{block}\n"))
}

pub(super) fn with_json(old: &str, new: &Value) -> Result<String> {
    let before: Value = if old.trim().is_empty() { json!({}) } else { serde_json::from_str(old)? };
    let mut after = before.clone();
    merge_json(&mut after, new)?;
    Ok(if after == before { old.to_owned() } else { pages::json(&after) })
}

/// Lists gain what they lack. skc's own entries from an earlier run are replaced.
fn merge_json(old: &mut Value, new: &Value) -> Result<()> {
    match (old, new) {
        (old @ Value::Null, _) => *old = new.clone(),
        (Value::Object(old), Value::Object(new)) if new.contains_key("command") => old.extend(new.clone()),
        (Value::Object(old), Value::Object(new)) => {
            for (key, value) in new {
                merge_json(old.entry(key).or_insert(Value::Null), value)?;
            }
        }
        (Value::Array(old), Value::Array(new)) => {
            old.retain(|entry| !is_own_hook(entry) || new.contains(entry));
            for entry in new {
                if !old.contains(entry) {
                    old.push(entry.clone());
                }
            }
        }
        // The version of a file's format is the user's to raise.
        (Value::Number(_), Value::Number(_)) => {}
        (old, _) => bail!("it has {old} where a list or a table belongs"),
    }
    Ok(())
}

/// An entry is a group of hooks, or in Cursor's file a single one. A command that the user has added to is theirs.
fn is_own_hook(entry: &Value) -> bool {
    let command = entry["hooks"][0]["command"].as_str().or(entry["command"].as_str()).unwrap_or_default();
    let Some((start, options)) = command.rsplit_once("' hook") else { return false };
    let has_only_options = options.chars().all(|c| c.is_ascii_lowercase() || " -".contains(c));
    entry["hooks"][1].is_null() && start.contains("skc' --store '") && has_only_options
}

/// The user's comments and order stay.
pub(super) fn with_codex_settings(
    old: &str,
    program: &str,
    arguments: &[&str],
    writable_folders: Vec<String>,
) -> Result<String> {
    let mut config: DocumentMut = old.parse()?;
    let server = table_in(table_in(config.as_table_mut(), "mcp_servers")?, "skc")?;
    server.insert("command", toml_edit::value(program));
    server.insert("args", toml_edit::value(Array::from_iter(arguments.iter().copied())));
    for folder in writable_folders {
        let sandbox = table_in(config.as_table_mut(), "sandbox_workspace_write")?;
        let roots = sandbox.entry("writable_roots").or_insert(toml_edit::value(Array::new()));
        let roots = roots.as_array_mut().context("writable_roots is not a list")?;
        if !roots.iter().any(|root| root.as_str() == Some(&folder)) {
            roots.push(folder);
        }
    }
    Ok(config.to_string())
}

/// The table under `key`. One that has to be made gets no header of its own while it holds only tables.
fn table_in<'t>(parent: &'t mut dyn TableLike, key: &str) -> Result<&'t mut dyn TableLike> {
    let mut new = Table::new();
    new.set_implicit(true);
    parent
        .entry(key)
        .or_insert(Item::Table(new))
        .as_table_like_mut()
        .context("a setting that should be a table is not one")
}
