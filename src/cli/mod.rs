//! The command line: a client of the daemon.

mod args;
mod doctor;
mod export;
mod history;
mod hook;
mod integrate;
mod models;
mod mounting;
mod progress;
mod service;
mod serving;
mod sources;
mod syncing;
mod trash;

use std::{
    io::{self, IsTerminal, Read, Write},
    path::PathBuf,
    process::ExitCode,
};

use anyhow::{Result, ensure};
use clap::CommandFactory;
use serde_json::Value;

use self::{
    args::{Args, Command},
    progress::Stage,
};
use crate::platform::skc_mounts;
use crate::{
    daemon::{Client, Pool, Settings, calls},
    engine::{LONGEST_NOTE, Ruling},
    formats::inert::{self, plain},
    mcp,
    model::{Advice, Match, Sharing, Trust, speakers},
    mount::point,
    pages::{self, count},
    search::Query,
    sources::{git, isolated},
    store::sql::Rows,
};

const NO_MATCH: u8 = 1;
const ERROR: u8 = 2;

pub fn main() -> ExitCode {
    match run(Args::read()) {
        Ok(code) => code,
        // Whoever was reading has seen enough.
        Err(error)
            if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) =>
        {
            ExitCode::SUCCESS
        }
        Err(error) => {
            let Advice { error, hint } = (&error).into();
            eprintln!("skc: {}\nhint: {}", error.lines().map(plain).collect::<Vec<_>>().join("\n"), plain(&hint));
            ERROR.into()
        }
    }
}

fn run(Args { store, command }: Args) -> Result<ExitCode> {
    let settings = || Settings::load(store.clone());
    match command {
        Command::Mount { dir, foreground, read_only } => mounting::mount(settings()?, &dir, foreground, read_only)?,
        Command::Unmount { dir } => mounting::unmount(&dir)?,
        Command::Daemon => mounting::daemon(settings())?,
        Command::Stop => {
            say(if Client::stop(&Settings::layout(store)?)? { "Stopped." } else { "No daemon was running." })?
        }
        Command::Models { action } => models::run(settings()?, action)?,
        Command::Backup { action } => history::backup(store, action)?,
        Command::Service { action } => service::run(&settings()?, action)?,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Args::command(), "skc", &mut script);
            print(script)?
        }
        Command::Man { dir: Some(dir) } => {
            std::fs::create_dir_all(&dir).and_then(|()| clap_mangen::generate_to(Args::command(), &dir)).map_err(
                |error| Advice::new(format!("{}: {error}", dir.display()), "give a folder that you can write to"),
            )?
        }
        Command::Man { dir: None } => clap_mangen::Man::new(Args::command()).render(&mut io::stdout())?,
        Command::Hook => hook::run(store),
        Command::Mcp { author, read_only } => mcp::run(Pool::new(settings()?.layout), author, read_only)?,
        Command::Serve { listen } => serving::serve(settings()?.layout, listen)?,
        Command::Token { action } => serving::token(&Settings::layout(store)?, action)?,
        Command::Integrate { agent, write } => {
            let layout = Settings::layout(store)?;
            let mounts = Client::if_running(&layout)
                .map(|mut client| client.call(&calls::Mounts {}))
                .transpose()?
                .unwrap_or_default();
            integrate::run(agent, layout.root(), mounts.first().map(PathBuf::as_path), write)?
        }
        Command::Convert { format } => isolated::convert(format)?,
        Command::Setup => progress::setup(&settings()?)?,
        Command::Doctor { verify } => return doctor::run(settings(), verify),
        command => {
            let settings = settings()?;
            return with_daemon(&settings, |client| ask(client, &settings.layout, command));
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn with_daemon<T>(settings: &Settings, work: impl FnOnce(&mut Client) -> Result<T>) -> Result<T> {
    let mut client = match Client::if_running(&settings.layout) {
        Some(client) => client,
        None => progress::while_doing("Starting", || Client::connect(&settings.layout))?,
    };
    let outcome = work(&mut client);
    let differences = settings.differences(&client);
    if !differences.is_empty() {
        eprintln!(
            "skc: the running daemon differs in {}, and its settings hold until `skc stop`",
            differences.join(", ")
        );
    }
    outcome
}

fn ask(client: &mut Client, layout: &crate::store::Layout, command: Command) -> Result<ExitCode> {
    match command {
        Command::Search { json, deep, explain, text } => {
            return search(
                client,
                calls::Search { explain, ..calls::Search::new(query_text(&text)?, deep, json) },
                Match::Weak,
            );
        }
        Command::Ask { text } => {
            return search(
                client,
                calls::Search { text: query_text(&text)?, file: "answer.md".into(), explain: false },
                Match::Good,
            );
        }
        Command::Add { path, name, reference, own } => {
            let trust = match (reference, own) {
                (true, _) => Trust::Reference,
                (false, true) => Trust::Own,
                (false, false) => Trust::Unstated,
            };
            sources::add(client, &path, name, trust)?
        }
        Command::Me { names, clear } => sources::me(client, (clear || !names.is_empty()).then_some(names))?,
        Command::Brief { project } => {
            if let Some(name) = &project {
                let known = client.call(&calls::List { path: "projects".into() })?;
                let file = format!("{}.md", inert::file_stem(name)).to_lowercase();
                ensure!(
                    known.iter().any(|own| own.to_lowercase() == file),
                    Advice::new(format!("nothing is known of a project {name}"), "`skc ls projects` lists them")
                );
            }
            print(client.call(&calls::Brief { project, here: git::project_here() })?.0)?
        }
        Command::Remember { project, text } => {
            let text = words_or_input(&text, LONGEST_NOTE)?;
            say(client.call(&calls::Remember {
                text,
                author: speakers::USER.into(),
                project,
                here: git::project_here(),
            })?)?
        }
        Command::Pin { target, remove } => say(client.call(&calls::Pin { target, pinned: !remove })?)?,
        Command::Feedback { target, wrong } => say(client.call(&calls::Feedback { target, useful: !wrong })?)?,
        Command::Patterns { when } => print(client.call(&calls::Patterns { when: when.join(" ") })?.0)?,
        Command::Crawl { action } => sources::crawl(client, action)?,
        Command::Alias { name, alias, remove } => say(client.call(&calls::Alias { name, alias, remove })?)?,
        Command::Resolve { id, fact, all, undo } => {
            let ruling = if undo {
                Ruling::Undo
            } else if all {
                Ruling::KeepAll
            } else {
                Ruling::Keep(fact)
            };
            say(client.call(&calls::Resolve { id, ruling })?)?
        }
        Command::Sql { statement, json } => print(table(client.call(&calls::Sql { statement })?, json))?,
        Command::Graph { format } => print(client.call(&calls::Graph { format })?.0)?,
        Command::Why { path } => client.call(&calls::Why { path: in_tree(path) })?.into_iter().try_for_each(say)?,
        Command::Remove { name } => sources::remove(client, &name)?,
        Command::Sources { json } => {
            let sources = client.call(&calls::Status {})?.sources;
            if json {
                print(pages::json(&sources))?
            } else {
                sources.iter().try_for_each(|source| say(pages::status::source_line(source)))?
            }
        }
        Command::Wait { keywords } => progress::wait(client, if keywords { Stage::Keywords } else { Stage::Vectors })?,
        Command::Ls { path } => {
            client.call(&calls::List { path: in_tree(path.unwrap_or_default()) })?.into_iter().try_for_each(say)?
        }
        Command::Cat { paths } => {
            paths.into_iter().try_for_each(|path| print(client.call(&calls::Read { path: in_tree(path) })?.0))?
        }
        Command::Export { dir, git, every } => export::run(client, layout, &dir, git, every)?,
        Command::Log { path, filter, limit, json } => {
            history::log(client, history::events(Vec::new(), path, filter), limit, json)?
        }
        Command::Revert { ids, import, path, filter, dry_run } => history::revert(
            client,
            calls::Revert { events: history::events(ids, path, filter), whole_import: import, dry_run },
        )?,
        Command::Forget(forget) => history::forget(client, forget)?,
        Command::Share { source, with_text } => {
            syncing::share(client, source, Some(if with_text { Sharing::Text } else { Sharing::Facts }))?
        }
        Command::Unshare { source } => syncing::share(client, Some(source), None)?,
        Command::Sync { remote, dry_run } => syncing::sync(client, layout, &remote, dry_run)?,
        Command::Status { path: Some(path), .. } => {
            say(format!("{}: {}", path.display(), client.call(&calls::Explain(place(path.clone())))?))?;
        }
        Command::Status { path: None, json } => {
            let status = client.call(&calls::Status {})?;
            print(if json { pages::json(&status) } else { pages::status::page(&status) })?;
        }
        Command::Rebuild => {
            progress::while_doing("Compiling the ledger", || client.call(&calls::Rebuild {}))?;
            progress::wait(client, Stage::Pages)?;
            say(format!("Rebuilt {}.", count(client.call(&calls::Status {})?.documents, "document")))?;
        }
        Command::Restore { path: Some(path), list: false, id, to } => {
            for entry in client.call(&calls::Restore { path: in_tree(path), id, to: to.map(in_tree) })? {
                say(format!("Restored {} as it was until {}.", entry.path.display(), local_time(entry.time)))?;
            }
        }
        Command::Restore { path, .. } | Command::Trash { path, empty: false, .. } => trash::list(client, path)?,
        Command::Trash { path, empty: true, yes } => trash::empty(client, path, yes)?,
        _ => unreachable!("`run` handles the commands that need no running daemon"),
    }
    Ok(ExitCode::SUCCESS)
}

fn search(client: &mut Client, call: calls::Search, least: Match) -> Result<ExitCode> {
    let found = client.call(&call)?;
    print(found.page)?;
    Ok(if found.quality < least { NO_MATCH.into() } else { ExitCode::SUCCESS })
}

/// `-` stands for standard input, of which a little more than `limit` is read, so that the daemon can refuse it.
fn words_or_input(words: &[String], limit: usize) -> Result<String> {
    if words != ["-"] {
        return Ok(words.join(" "));
    }
    let mut bytes = Vec::new();
    io::stdin().take(limit as u64 + 1024).read_to_end(&mut bytes)?;
    Ok(encoding_rs::UTF_8.decode(&bytes).0.trim_end_matches(['\r', '\n']).to_owned())
}

fn query_text(words: &[String]) -> Result<String> {
    let text = words_or_input(words, Query::MAX_BYTES)?;
    ensure!(!text.trim().is_empty(), Advice::new("the query is empty", "try `skc search who fixed the boiler`"));
    Ok(text)
}

fn place(path: PathBuf) -> calls::Place {
    let on_disk = point::resolve_parent(&path).ok().filter(|_| path.is_absolute() || path.symlink_metadata().is_ok());
    calls::Place { on_disk, in_tree: in_tree(path) }
}

/// A path that leads into a mount, as the tree spells it. Any other is taken to start at the tree's root.
fn in_tree(path: PathBuf) -> PathBuf {
    let absolute = point::resolve_parent(&path).unwrap_or_default();
    let inside = skc_mounts().into_iter().find_map(|mount| Some(absolute.strip_prefix(mount).ok()?.to_owned()));
    // From a shell inside the mount, `inbox/a.md` still means what it does everywhere else.
    let starts_at_root =
        ["at", "inbox", "sources", "query", "wiki", "facts", "conflicts", "episodes", "projects", "skills"]
            .iter()
            .any(|top| path.starts_with(top));
    inside.filter(|_| !starts_at_root).unwrap_or(path)
}

fn table(Rows { columns, rows }: Rows, as_json: bool) -> String {
    if as_json {
        let object = |row: Vec<Value>| columns.iter().cloned().zip(row).collect::<serde_json::Map<_, _>>();
        return pages::json(&rows.into_iter().map(object).collect::<Vec<_>>());
    }
    let cell = |cell: &Value| {
        if cell.is_null() { String::new() } else { cell.as_str().map_or_else(|| cell.to_string(), as_text) }
    };
    let head = columns.into_iter().map(Value::from).collect();
    [head].iter().chain(&rows).map(|row| row.iter().map(cell).collect::<Vec<_>>().join("\t") + "\n").collect()
}

/// A spreadsheet takes a cell that starts with one of four signs for a formula, unless an apostrophe comes first.
fn as_text(cell: &str) -> String {
    let cell = plain(cell);
    let is_formula =
        cell.trim_start_matches([' ', '"']).starts_with(['=', '+', '-', '@']) && cell.parse::<f64>().is_err();
    if is_formula { format!("'{cell}") } else { cell }
}

/// Fails unless the user answers yes.
fn confirm_deletion(undone: &str) -> Result<()> {
    eprint!("Its bytes will be removed for good. Go on? [y/N] ");
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    if !io::stdin().is_terminal() {
        eprintln!();
    }
    ensure!(
        matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"),
        Advice::new(undone, "answer y, or add `--yes`")
    );
    Ok(())
}

fn local_time(time: jiff::Timestamp) -> String {
    jiff::tz::TimeZone::system().to_datetime(time).strftime("%Y-%m-%d %H:%M:%S").to_string()
}

fn print(bytes: impl AsRef<[u8]>) -> Result<()> {
    let mut out = io::stdout().lock();
    Ok(out.write_all(bytes.as_ref()).and_then(|()| out.flush())?)
}

/// Prints one line. File names are among what it shows, so control codes are taken out.
fn say(line: impl AsRef<str>) -> Result<()> {
    print(plain(line.as_ref()) + "\n")
}
