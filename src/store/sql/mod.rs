//! Runs the statement of `skc sql` on a copy of the knowledge in memory, from which it can reach no file.

mod views;

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use rusqlite::{Connection, limits::Limit, types::ValueRef};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use self::views::{VIEWS, View};
use crate::{error::Error, knowledge::Knowledge};

const TIME_LIMIT: Duration = Duration::from_secs(10);
/// The limit on the size of one value, and on that of the whole result.
const MAX_BYTES: usize = 64 << 20;
/// The time limit is checked each time SQLite's virtual machine has run this many instructions.
const INSTRUCTIONS_PER_CHECK: i32 = 10_000;

#[derive(Serialize, Deserialize)]
pub(crate) struct Rows {
    pub columns: Vec<String>,
    pub rows: Vec<Vec<Value>>,
}

pub(crate) fn select(knowledge: &Knowledge, sql: &str) -> Result<Rows> {
    let mut db = Connection::open_in_memory()?;
    db.execute_batch("BEGIN")?;
    for view in &VIEWS {
        view.create(&db)?;
        // A view that the statement does not name can stay empty.
        if sql.to_lowercase().contains(view.name) {
            view.fill(&db, knowledge)?;
        }
    }
    db.execute_batch("COMMIT; PRAGMA query_only = ON; PRAGMA temp_store = FILE")?;
    db.set_limit(Limit::SQLITE_LIMIT_ATTACHED, 0)?;
    db.set_limit(Limit::SQLITE_LIMIT_LENGTH, MAX_BYTES as i32)?;
    let deadline = Instant::now() + TIME_LIMIT;
    db.progress_handler(INSTRUCTIONS_PER_CHECK, Some(move || Instant::now() > deadline))?;
    run(&db, sql).map_err(|error| explain_failure(&error, deadline).into())
}

fn run(db: &Connection, sql: &str) -> Result<Rows> {
    let mut statement = db.prepare(sql)?;
    let columns: Vec<String> = statement.column_names().map(str::to_owned).collect();
    let is_pragma = sql.trim_start().to_lowercase().starts_with("pragma");
    ensure!(statement.readonly() && !columns.is_empty() && !is_pragma, "the views are read-only");

    let mut found = statement.query([])?;
    let mut rows = Vec::new();
    let mut bytes = 0;
    while let Some(row) = found.next()? {
        let cells: Vec<Value> = (0..columns.len()).map(|column| to_json(row.get_ref_unwrap(column))).collect();
        bytes += cells.iter().map(size_in_memory).sum::<usize>();
        ensure!(bytes <= MAX_BYTES, "the result is over {} MiB: add a LIMIT", MAX_BYTES >> 20);
        rows.push(cells);
    }
    Ok(Rows { columns, rows })
}

fn to_json(cell: ValueRef) -> Value {
    match cell {
        ValueRef::Null => Value::Null,
        ValueRef::Integer(number) => number.into(),
        ValueRef::Real(number) => number.into(),
        ValueRef::Text(text) | ValueRef::Blob(text) => String::from_utf8_lossy(text).into(),
    }
}

fn size_in_memory(cell: &Value) -> usize {
    size_of::<Value>() + cell.as_str().map_or(0, str::len)
}

fn explain_failure(error: &anyhow::Error, deadline: Instant) -> Error {
    let message = if Instant::now() > deadline {
        format!("the statement ran for over {} s", TIME_LIMIT.as_secs())
    } else {
        error.to_string()
    };
    let views: Vec<String> = VIEWS.iter().map(View::signature).collect();
    Error::invalid(message, format!("give one SELECT over {}", views.join(", ")))
}
