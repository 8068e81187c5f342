//! Merges skc's entries into the text of an agent's files. What the user has put there stays.

use std::path::Path;

use anyhow::{Context as _, Result, bail};
use serde_json::{Value, json};
use toml_edit::{Array, DocumentMut, Item, Table, TableLike};

use crate::pages;

/// skc's instructions lie between these two lines.
pub(super) const START: &str = "<!-- skc: start -->";
pub(super) const END: &str = "<!-- skc: end -->";

const CODEX_SANDBOX: &str = "sandbox_workspace_write";
const CODEX_PROFILE: &str = "skc-scoped";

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
        (Value::Bool(old), Value::Bool(new)) => *old = *new,
        (old, _) => bail!("it has {old} where a list or a table belongs"),
    }
    Ok(())
}

/// Whether a file of settings runs skc's hook with a scope.
pub(super) fn has_scoped_hook(text: &str) -> bool {
    text.lines().any(|line| line.split_once("' hook").is_some_and(|(_, options)| options.contains(" '--only=")))
}

/// An entry is a group of hooks, or in Cursor's file a single one. A command that the user has added to is theirs.
fn is_own_hook(entry: &Value) -> bool {
    let command = entry["hooks"][0]["command"].as_str().or(entry["command"].as_str()).unwrap_or_default();
    let Some((start, options)) = command.rsplit_once("' hook") else { return false };
    let is_plain = |word: &String| word.chars().all(|c| c.is_ascii_lowercase() || c == '-');
    let is_option = |word: &String| is_plain(word) || word.starts_with("--only=") || word.starts_with("--author=");
    let has_only_options = shlex::split(options).is_some_and(|words| words.iter().all(is_option));
    entry["hooks"][1].is_null() && start.contains("skc' --store '") && has_only_options
}

/// The user's comments and order stay. `denied` are the folders that a scoped agent must not open.
pub(super) fn with_codex_settings(
    old: &str,
    program: &str,
    arguments: &[String],
    writable: &[String],
    denied: &[String],
) -> Result<String> {
    let mut config: DocumentMut = old.parse()?;
    let server = table_in(table_in(config.as_table_mut(), "mcp_servers")?, "skc")?;
    server.insert("command", toml_edit::value(program));
    server.insert("args", toml_edit::value(Array::from_iter(arguments)));
    if denied.is_empty() {
        add_writable_roots(&mut config, writable)?;
    } else {
        add_permissions(&mut config, writable, denied)?;
    }
    Ok(config.to_string())
}

fn add_writable_roots(config: &mut DocumentMut, writable: &[String]) -> Result<()> {
    for folder in writable {
        let sandbox = table_in(config.as_table_mut(), CODEX_SANDBOX)?;
        let roots = sandbox.entry("writable_roots").or_insert(toml_edit::value(Array::new()));
        let roots = roots.as_array_mut().context("writable_roots is not a list")?;
        if !roots.iter().any(|root| root.as_str() == Some(folder)) {
            roots.push(folder);
        }
    }
    Ok(())
}

/// Only a permission profile can deny a read, and Codex ignores profiles while it has any of the older sandbox settings.
fn add_permissions(config: &mut DocumentMut, writable: &[String], denied: &[String]) -> Result<()> {
    if let Some(older) = ["sandbox_mode", CODEX_SANDBOX].into_iter().find(|key| config.contains_key(key)) {
        bail!("with `{older}` in it, Codex would ignore the settings that keep it out of the store");
    }
    let chosen = config.entry("default_permissions").or_insert(toml_edit::value(CODEX_PROFILE));
    let chosen = chosen.as_str().context("default_permissions is not a name")?.to_owned();
    // A profile of the user's gains the entries. A built-in one can't, so skc's own extends it.
    let name = if chosen.starts_with(':') { CODEX_PROFILE } else { &chosen };
    config["default_permissions"] = toml_edit::value(name);
    let profile = table_in(table_in(config.as_table_mut(), "permissions")?, name)?;
    if name == CODEX_PROFILE {
        let base = if chosen == ":read-only" { ":read-only" } else { ":workspace" };
        profile.entry("extends").or_insert(toml_edit::value(base));
    }
    let filesystem = table_in(profile, "filesystem")?;
    for (folders, access) in [(writable, "write"), (denied, "deny")] {
        for folder in folders {
            filesystem.insert(folder, toml_edit::value(access));
        }
    }
    Ok(())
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
