//! `skc sql`.

use std::iter;

use anyhow::Result;
use serde_json::Value;

use crate::{formats::inert, frontends::cli::context::Cli, ops::sql::Sql, pages, store::sql::Rows};

/// Run one SELECT over the entities, aliases, facts, evidence, conflicts, mentions, documents, items, review and faq
#[derive(clap::Args)]
pub(crate) struct Args {
    statement: String,
    /// Print a list of objects, and not tab-separated values
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: Args, cli: &mut Cli) -> Result<()> {
    let rows = cli.call(Sql { statement: args.statement })?;
    cli.print(if args.json { as_json(rows) } else { as_tab_separated(rows) })
}

fn as_json(Rows { columns, rows }: Rows) -> String {
    let object = |row: Vec<Value>| columns.iter().cloned().zip(row).collect::<serde_json::Map<_, _>>();
    pages::json(&rows.into_iter().map(object).collect::<Vec<_>>())
}

fn as_tab_separated(Rows { columns, rows }: Rows) -> String {
    let head: Vec<Value> = columns.into_iter().map(Value::from).collect();
    let line = |row: &Vec<Value>| row.iter().map(cell).collect::<Vec<_>>().join("\t") + "\n";
    iter::once(&head).chain(&rows).map(line).collect()
}

fn cell(value: &Value) -> String {
    let text = match value {
        Value::Null => return String::new(),
        Value::String(text) => inert::plain(text),
        other => return other.to_string(),
    };
    // A spreadsheet takes a cell that starts with one of these signs for a formula, unless an apostrophe comes first.
    let is_formula =
        text.trim_start_matches([' ', '"']).starts_with(['=', '+', '-', '@']) && text.parse::<f64>().is_err();
    if is_formula { format!("'{text}") } else { text }
}
