//! `skc integrate`.

use std::{
    env, fs, io,
    path::{Path, PathBuf},
};

use anyhow::{Context as _, Result, bail};
use serde_json::{Value, json};
use toml_edit::{Array, DocumentMut, Item, Table, TableLike};

use crate::{
    daemon::{Client, calls::Mounts},
    error::Error,
    frontends::cli::context::Cli,
    pages,
    store::{Layout, replace_file},
};

const START: &str = "<!-- skc: start -->";
const END: &str = "<!-- skc: end -->";
const HOOK_EVENTS: [&str; 5] = ["SessionStart", "UserPromptSubmit", "PostToolUse", "PostToolUseFailure", "Stop"];

/// Print the instructions, hooks, MCP and sandbox settings that connect an agent
#[derive(clap::Args)]
pub(crate) struct Args {
    agent: Agent,
    /// Merge them into the agent's own files
    #[arg(long)]
    write: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Agent {
    Claude,
    Codex,
    Cursor,
}

/// How an agent reaches this store.
struct Connection {
    program: String,
    store: String,
    mount: Option<String>,
}

/// What goes into one of the agent's files. It is merged with what is there, so running the command again changes nothing.
enum Addition {
    Instructions,
    Json(Value),
    CodexConfig,
}

pub(crate) fn run(args: Args, cli: &mut Cli) -> Result<()> {
    let connection = Connection::find(&cli.layout()?)?;
    let additions = additions(args.agent, &connection)?;
    if !args.write {
        for (path, addition) in &additions {
            cli.print(format!("==> {} <==\n{}\n", path.display(), merged(addition, "", path, &connection)?))?;
        }
        return cli.say("Nothing was written. `--write` merges these into the files, and keeps what they hold.");
    }

    // Nothing is written unless all can be.
    let mut new_texts = Vec::new();
    for (path, addition) in &additions {
        let unreadable = |error: anyhow::Error| {
            let hint = "nothing was written; mend it, or add by hand what this prints without `--write`";
            Error::invalid(format!("{} can't be read: {error:#}", path.display()), hint)
        };
        new_texts.push((path, new_text(path, addition, &connection).map_err(unreadable)?));
    }
    for (path, text) in new_texts {
        let Some(text) = text else {
            cli.say(format!("Already in {}", path.display()))?;
            continue;
        };
        fs::create_dir_all(path.parent().unwrap_or(path))?;
        replace_file(path, text.as_bytes()).with_context(|| format!("writing {}", path.display()))?;
        cli.say(format!("Wrote {}", path.display()))?;
    }
    Ok(())
}

fn additions(agent: Agent, connection: &Connection) -> Result<Vec<(PathBuf, Addition)>> {
    let home = dirs::home_dir().context("there is no home folder")?;
    let folder =
        |variable: &str, default: &str| env::var_os(variable).map_or_else(|| home.join(default), PathBuf::from);
    let server = json!({"type": "stdio", "command": connection.program, "args": connection.mcp_arguments()});
    let mcp_servers = Addition::Json(json!({"mcpServers": {"skc": server}}));
    Ok(match agent {
        Agent::Claude => vec![
            (folder("CLAUDE_CONFIG_DIR", ".claude").join("CLAUDE.md"), Addition::Instructions),
            (
                folder("CLAUDE_CONFIG_DIR", ".claude").join("settings.json"),
                Addition::Json(connection.claude_settings()),
            ),
            (folder("CLAUDE_CONFIG_DIR", "").join(".claude.json"), mcp_servers),
        ],
        Agent::Codex => vec![
            (folder("CODEX_HOME", ".codex").join("AGENTS.md"), Addition::Instructions),
            (folder("CODEX_HOME", ".codex").join("config.toml"), Addition::CodexConfig),
        ],
        // Cursor has no file for rules that hold everywhere.
        Agent::Cursor => vec![
            (env::current_dir()?.join(".cursor/rules/skc.mdc"), Addition::Instructions),
            (home.join(".cursor/mcp.json"), mcp_servers),
        ],
    })
}

impl Connection {
    fn find(layout: &Layout) -> Result<Self> {
        let mounts = match Client::if_running(layout) {
            Some(mut client) => client.call(Mounts {})?,
            None => Vec::new(),
        };
        let text = |path: &Path| path.to_string_lossy().into_owned();
        Ok(Self {
            program: text(&env::current_exe()?),
            store: text(layout.root()),
            mount: mounts.first().map(|mount| text(mount)),
        })
    }

    fn mcp_arguments(&self) -> [&str; 3] {
        ["--store", &self.store, "mcp"]
    }

    /// The folders of the mount that the agent may write to.
    fn writable_folders(&self) -> Vec<String> {
        self.mount.iter().flat_map(|mount| [format!("{mount}/inbox"), format!("{mount}/scratch")]).collect()
    }

    fn instructions(&self) -> String {
        let ways = match &self.mount {
            Some(mount) => format!(
                "- At the start of a task, read `{mount}/MEMORY.md`, unless a brief is already in your context.\n\
                 - To recall, read `{mount}/query/<your question>/results.md`, or use skc's `search` tool.\n\
                 - To remember, write a short note into `{mount}/inbox/`, or use skc's `remember` tool.\n"
            ),
            None => "- At the start of a task, read `MEMORY.md` with skc's `read` tool, unless a brief is already in your context.\n\
                     - To recall, use skc's `search` tool. To remember, use its `remember` tool.\n"
                .into(),
        };
        let labels = "- Start lines with `Decision:`, `Lesson:`, `Blocker:` or `Next:`, and give the project if they hold only there.";
        format!("{START}\n## Memory\n{ways}{labels}\n{END}")
    }

    /// The daemon's socket is not opened to the sandbox, because through it an agent could follow any folder or page.
    fn claude_settings(&self) -> Value {
        let quoted = |word: &str| format!("'{}'", word.replace('\'', r"'\''"));
        let command = format!("{} --store {} hook", quoted(&self.program), quoted(&self.store));
        let mut settings = json!({});
        for event in HOOK_EVENTS {
            settings["hooks"][event] = json!([{"hooks": [{"type": "command", "command": command}]}]);
        }
        if let Some(mount) = &self.mount {
            settings["permissions"] = json!({"additionalDirectories": [mount]});
            settings["sandbox"] = json!({"filesystem": {"allowWrite": self.writable_folders()}});
        }
        settings
    }
}

/// `None` if the file has the addition already.
fn new_text(path: &Path, addition: &Addition, connection: &Connection) -> Result<Option<String>> {
    let old = match fs::read_to_string(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => String::new(),
        read => read?,
    };
    let new = merged(addition, old.trim_start_matches('\u{feff}'), path, connection)?;
    Ok((new != old).then_some(new))
}

fn merged(addition: &Addition, old: &str, path: &Path, connection: &Connection) -> Result<String> {
    match addition {
        Addition::Instructions => with_instructions(old, &connection.instructions(), path),
        Addition::Json(new) => with_json(old, new),
        Addition::CodexConfig => with_codex_settings(old, connection),
    }
}

/// Replaces skc's own block, or adds it at the end.
fn with_instructions(old: &str, block: &str, path: &Path) -> Result<String> {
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

fn with_json(old: &str, new: &Value) -> Result<String> {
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
        (old, _) => bail!("it has {old} where a list or a table belongs"),
    }
    Ok(())
}

fn is_own_hook(entry: &Value) -> bool {
    let command = entry["hooks"][0]["command"].as_str().unwrap_or_default();
    entry["hooks"][1].is_null() && command.contains("skc' --store '") && command.ends_with("' hook")
}

/// The user's comments and order stay.
fn with_codex_settings(old: &str, connection: &Connection) -> Result<String> {
    let mut config: DocumentMut = old.parse()?;
    let server = table_in(table_in(config.as_table_mut(), "mcp_servers")?, "skc")?;
    server.insert("command", toml_edit::value(&connection.program));
    server.insert("args", toml_edit::value(Array::from_iter(connection.mcp_arguments())));
    for folder in connection.writable_folders() {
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
