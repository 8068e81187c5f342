//! `skc integrate`: the instructions, hooks, MCP server and sandbox settings that connect an agent.
//!
//! Each is merged into the agent's own file, so what is there stays, and running it again changes nothing.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, anyhow};
use serde_json::{Value, json};
use toml_edit::{Array, DocumentMut, Item, Table};

use super::{args::Agent, print, say};
use crate::model::Advice;

const START: &str = "<!-- skc: start -->";
const END: &str = "<!-- skc: end -->";

enum Setting {
    Instructions(String),
    Json(Value),
    Codex,
}

/// How an agent reaches this store.
struct Reach {
    program: String,
    store: String,
    /// The folders of the mount that it may write to.
    writable: Vec<String>,
}

pub fn run(agent: Agent, store: &Path, mount: Option<&Path>, write: bool) -> Result<()> {
    let home = dirs::home_dir().context("there is no home folder")?;
    let folder = |variable: &str, name: &str| std::env::var_os(variable).map_or_else(|| home.join(name), PathBuf::from);
    let text = |path: &Path| path.to_string_lossy().into_owned();
    let writable = mount.iter().flat_map(|mount| ["inbox", "scratch"].map(|name| text(&mount.join(name)))).collect();
    let reach = Reach { program: text(&std::env::current_exe()?), store: text(store), writable };
    let instructions = Setting::Instructions(instructions(mount));
    let server = Setting::Json(
        json!({"mcpServers": {"skc": {"type": "stdio", "command": reach.program, "args": ["--store", reach.store, "mcp"]}}}),
    );
    let settings = match agent {
        Agent::Claude => {
            let claude = folder("CLAUDE_CONFIG_DIR", ".claude");
            let state = folder("CLAUDE_CONFIG_DIR", "").join(".claude.json");
            vec![
                (claude.join("CLAUDE.md"), instructions),
                (claude.join("settings.json"), Setting::Json(claude_settings(&reach, mount))),
                (state, server),
            ]
        }
        Agent::Codex => vec![
            (folder("CODEX_HOME", ".codex").join("AGENTS.md"), instructions),
            (folder("CODEX_HOME", ".codex").join("config.toml"), Setting::Codex),
        ],
        // Cursor has no file for rules that hold everywhere.
        Agent::Cursor => vec![
            (std::env::current_dir()?.join(".cursor/rules/skc.mdc"), instructions),
            (home.join(".cursor/mcp.json"), server),
        ],
    };
    if !write {
        for (path, setting) in &settings {
            print(format!("==> {} <==\n{}\n", path.display(), merged(setting, "", path, &reach)?))?;
        }
        return say("Nothing was written. `--write` merges these into the files, and keeps what they hold.");
    }
    // Nothing is written unless all can be.
    let mut changes = Vec::new();
    for (path, setting) in &settings {
        let old = fs::read_to_string(path)
            .or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(String::new()) } else { Err(error) });
        let both = old
            .map_err(Into::into)
            .and_then(|old| Ok((merged(setting, old.trim_start_matches('\u{feff}'), path, &reach)?, old)));
        changes.push((
            path,
            both.map_err(|error: anyhow::Error| {
                Advice::new(
                    format!("{} can't be read: {error:#}", path.display()),
                    "nothing was written; mend it, or add by hand what this prints without `--write`",
                )
            })?,
        ));
    }
    for (path, (new, old)) in changes {
        if new != old {
            path.parent().map_or(Ok(()), fs::create_dir_all)?;
            crate::store::replace_file(path, new.as_bytes()).with_context(|| format!("writing {}", path.display()))?;
        }
        say(format!("{} {}", if new == old { "Already in" } else { "Wrote" }, path.display()))?;
    }
    Ok(())
}

fn instructions(mount: Option<&Path>) -> String {
    let ways = match mount.map(Path::display) {
        Some(mount) => format!(
            "- At the start of a task, read `{mount}/MEMORY.md`, unless a brief is already in your context.\n\
             - To recall, read `{mount}/query/<your question>/results.md`, or use skc's `search` tool.\n\
             - To remember, write a short note into `{mount}/inbox/`, or use skc's `remember` tool.\n"
        ),
        None => "- At the start of a task, read `MEMORY.md` with skc's `read` tool, unless a brief is already in your context.\n\
                 - To recall, use skc's `search` tool. To remember, use its `remember` tool.\n"
            .into(),
    };
    format!(
        "{START}\n## Memory\n{ways}- Start lines with `Decision:`, `Lesson:`, `Blocker:` or `Next:`, and give the project if they hold only there.\n{END}"
    )
}

/// The daemon's socket is not opened to the sandbox: through it, an agent could follow any folder or page.
fn claude_settings(reach: &Reach, mount: Option<&Path>) -> Value {
    let quoted = |word: &str| format!("'{}'", word.replace('\'', r"'\''"));
    let hook = json!([{"hooks": [{"type": "command", "command": format!("{} --store {} hook", quoted(&reach.program), quoted(&reach.store))}]}]);
    let events: serde_json::Map<_, _> =
        ["SessionStart", "UserPromptSubmit", "PostToolUse", "PostToolUseFailure", "Stop"]
            .map(|event| (event.into(), hook.clone()))
            .into_iter()
            .collect();
    match mount {
        Some(mount) => {
            json!({"hooks": events, "permissions": {"additionalDirectories": [mount.to_string_lossy()]}, "sandbox": {"filesystem": {"allowWrite": reach.writable}}})
        }
        None => json!({"hooks": events}),
    }
}

fn merged(setting: &Setting, old: &str, path: &Path, reach: &Reach) -> Result<String> {
    Ok(match setting {
        Setting::Instructions(block) => {
            let marks = (old.matches(START).count(), old.matches(END).count());
            anyhow::ensure!(
                marks == (0, 0) || (marks == (1, 1) && old.find(START) < old.find(END)),
                "`{START}` and `{END}` are not one pair"
            );
            match old.split_once(START).and_then(|(before, rest)| Some((before, rest.split_once(END)?.1))) {
                Some((before, after)) => format!("{before}{block}{after}"),
                None if old.is_empty() && path.extension().is_some_and(|end| end == "mdc") => {
                    format!("---\nalwaysApply: true\n---\n{block}\n")
                }
                None => format!(
                    "{old}{}{block}\n",
                    if old.is_empty() {
                        ""
                    } else if old.ends_with('\n') {
                        "\n"
                    } else {
                        "\n\n"
                    }
                ),
            }
        }
        Setting::Json(new) => {
            let before: Value = if old.trim().is_empty() { json!({}) } else { serde_json::from_str(old)? };
            let mut after = before.clone();
            merge(&mut after, new)?;
            if after == before { old.to_owned() } else { crate::pages::json(&after) }
        }
        Setting::Codex => {
            let mut config: DocumentMut = old.parse()?;
            let implicit = || {
                Item::Table({
                    let mut table = Table::new();
                    table.set_implicit(true);
                    table
                })
            };
            let not_table = || anyhow!("a setting that should be a table is not one");
            let servers =
                config.entry("mcp_servers").or_insert_with(implicit).as_table_like_mut().ok_or_else(not_table)?;
            let server = servers.entry("skc").or_insert_with(implicit).as_table_like_mut().ok_or_else(not_table)?;
            server.insert("command", toml_edit::value(&reach.program));
            server.insert("args", toml_edit::value(Array::from_iter(["--store", &reach.store, "mcp"])));
            for folder in &reach.writable {
                let sandbox = config
                    .entry("sandbox_workspace_write")
                    .or_insert_with(implicit)
                    .as_table_like_mut()
                    .ok_or_else(not_table)?;
                let roots = sandbox
                    .entry("writable_roots")
                    .or_insert(toml_edit::value(Array::new()))
                    .as_array_mut()
                    .context("writable_roots is not a list")?;
                if !roots.iter().any(|root| root.as_str() == Some(folder)) {
                    roots.push(folder);
                }
            }
            config.to_string()
        }
    })
}

/// Lists gain what they lack. skc's own entries from an earlier run are replaced.
fn merge(old: &mut Value, new: &Value) -> Result<()> {
    let is_own_hook = |entry: &Value| {
        let command = entry["hooks"][0]["command"].as_str().filter(|_| entry["hooks"][1].is_null());
        command.is_some_and(|command| command.contains("skc' --store '") && command.ends_with("' hook"))
    };
    match (old, new) {
        (old @ Value::Null, _) => *old = new.clone(),
        (Value::Object(old), Value::Object(new)) if new.contains_key("command") => old.extend(new.clone()),
        (Value::Object(old), Value::Object(new)) => {
            new.iter().try_for_each(|(key, value)| merge(old.entry(key).or_insert(Value::Null), value))?
        }
        (Value::Array(old), Value::Array(new)) => {
            old.retain(|entry| !is_own_hook(entry) || new.contains(entry));
            let lacking: Vec<Value> = new.iter().filter(|entry| !old.contains(entry)).cloned().collect();
            old.extend(lacking);
        }
        (old, _) => return Err(anyhow!("it has {old} where a list or a table belongs")),
    }
    Ok(())
}
