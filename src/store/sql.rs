//! `skc sql`: the user's statement runs on a copy in memory, which can reach no file. `docs/knowledge.md` has the views.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use rusqlite::{Connection, ToSql, limits::Limit, params, types::ValueRef};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    error::Error,
    knowledge::{Item, Knowledge, Listing},
};

const LONGEST: Duration = Duration::from_secs(10);
const MOST_BYTES: usize = 64 << 20;

const VIEWS: [(&str, &str); 10] = [
    ("entities", "name, type, page, documents"),
    ("aliases", "entity, alias"),
    (
        "facts",
        "id PRIMARY KEY, subject, predicate, object, negated, status, since, until, project, conflict, extractor",
    ),
    ("evidence", "fact, path, first_line, last_line, quote, by, date, is_foreign, voice"),
    ("conflicts", "id, subject, predicate, fact"),
    ("mentions", "entity, path, first_line, last_line, quote, date"),
    ("documents", "path, title, project, is_foreign, voice"),
    ("items", "id, kind, text, project, date, stands, path, first_line, voice, by"),
    ("review", "id, kind, text, project, date, stands, path, first_line, voice, by"),
    ("faq", "question, answer, path, first_line"),
];

#[derive(Serialize, Deserialize)]
pub(crate) struct Rows {
    pub columns: Vec<String>,
    pub rows: Vec<Vec<Value>>,
}

pub(crate) fn select(knowledge: &Knowledge, sql: &str) -> Result<Rows> {
    let mut db = Connection::open_in_memory()?;
    db.execute_batch("BEGIN")?;
    for (view, columns) in VIEWS {
        db.execute_batch(&format!("CREATE TABLE {view} ({columns})"))?;
        // One that the statement does not name can stay empty.
        if sql.to_lowercase().contains(view) {
            let mut insert =
                db.prepare(&format!("INSERT INTO {view} VALUES (?{})", ", ?".repeat(columns.matches(',').count())))?;
            fill(knowledge, view, &mut |row| Ok(insert.execute(row).map(drop)?))?;
        }
    }
    db.execute_batch("COMMIT; PRAGMA query_only = ON; PRAGMA temp_store = FILE")?;
    db.set_limit(Limit::SQLITE_LIMIT_ATTACHED, 0)?;
    db.set_limit(Limit::SQLITE_LIMIT_LENGTH, MOST_BYTES as i32)?;
    let deadline = Instant::now() + LONGEST;
    db.progress_handler(10_000, Some(move || Instant::now() > deadline))?;
    run(&db, sql).map_err(|error| {
        let error = if Instant::now() > deadline {
            format!("the statement ran for over {} s", LONGEST.as_secs())
        } else {
            error.to_string()
        };
        let views: Vec<String> =
            VIEWS.iter().map(|(view, columns)| format!("{view}({})", columns.replace(" PRIMARY KEY", ""))).collect();
        Error::invalid(error, format!("give one SELECT over {}", views.join(", "))).into()
    })
}

fn run(db: &Connection, sql: &str) -> Result<Rows> {
    let mut statement = db.prepare(sql)?;
    let columns: Vec<String> = statement.column_names().map(str::to_owned).collect();
    ensure!(
        statement.readonly() && !columns.is_empty() && !sql.trim_start().to_lowercase().starts_with("pragma"),
        "the views are read-only"
    );
    let (mut found, mut rows, mut bytes) = (statement.query([])?, Vec::new(), 0);
    while let Some(row) = found.next()? {
        let cell = |at| match row.get_ref_unwrap(at) {
            ValueRef::Null => Value::Null,
            ValueRef::Integer(number) => number.into(),
            ValueRef::Real(number) => number.into(),
            ValueRef::Text(text) | ValueRef::Blob(text) => String::from_utf8_lossy(text).into(),
        };
        let cells: Vec<Value> = (0..columns.len()).map(cell).collect();
        bytes += cells.iter().map(|cell| size_of::<Value>() + cell.as_str().map_or(0, str::len)).sum::<usize>();
        ensure!(bytes <= MOST_BYTES, "the result is over {} MiB: add a LIMIT", MOST_BYTES >> 20);
        rows.push(cells);
    }
    Ok(Rows { columns, rows })
}

fn fill(knowledge: &Knowledge, view: &str, add: &mut dyn FnMut(&[&dyn ToSql]) -> Result<()>) -> Result<()> {
    let is_in_view = |item: &&Item| match item.listing {
        Listing::Own | Listing::OfPerson | Listing::OfRepository => view == "items",
        Listing::ForReview => view == "review",
        Listing::Unlisted => false,
    };
    for item in if matches!(view, "items" | "review") { knowledge.items() } else { &[] }.iter().filter(is_in_view) {
        let (mark, project) =
            (&item.mark, item.project.and_then(|key| knowledge.project(key)).map(|project| project.name));
        let kind = mark.kind.as_str();
        add(params![
            mark.id.to_string(),
            kind,
            mark.quote.text,
            project,
            item.last.to_string(),
            item.stands(),
            item.origin.mount_path,
            mark.quote.lines.0,
            mark.quote.voice.as_str(),
            mark.quote.by
        ])?;
    }
    for (origin, digest) in knowledge.documents() {
        match view {
            "documents" => add(params![
                origin.mount_path,
                origin.title,
                origin.project,
                origin.voice.is_foreign(),
                origin.voice.as_str()
            ])?,
            "faq" => digest.answers.iter().try_for_each(|[asked, answer]| {
                add(params![asked.rewording().unwrap_or(&asked.text), answer.text, origin.mount_path, asked.lines.0])
            })?,
            _ => break,
        }
    }
    for entity in knowledge.entities() {
        let mut facts = entity.facts.iter().map(|fact| knowledge.line(entity, fact));
        match view {
            "entities" => {
                add(params![entity.name, entity.kind, format!("wiki/{}.md", entity.stem), entity.documents as i64])?
            }
            "aliases" => entity.aliases.iter().try_for_each(|alias| add(params![entity.name, alias]))?,
            "facts" => facts.try_for_each(|fact| {
                let (id, since, until) =
                    (fact.id.to_string(), fact.since.to_string(), fact.until.map(|until| until.to_string()));
                let conflict = fact.conflict.map(|conflict| conflict.to_string());
                add(params![
                    id,
                    fact.subject,
                    fact.predicate,
                    fact.object,
                    fact.negated,
                    fact.status.as_str(),
                    since,
                    until,
                    fact.project,
                    conflict,
                    fact.extractor
                ])
            })?,
            "evidence" => facts.try_for_each(|fact| {
                fact.evidence.iter().try_for_each(|cited| {
                    add(params![
                        fact.id.to_string(),
                        cited.path,
                        cited.lines.0,
                        cited.lines.1,
                        cited.quote,
                        cited.by,
                        cited.date.to_string(),
                        cited.foreign,
                        cited.voice.as_str()
                    ])
                })
            })?,
            "conflicts" => entity.conflicts.iter().try_for_each(|conflict| {
                let mut sides = conflict.sides.iter().map(|&side| &entity.facts[side]);
                sides.try_for_each(|fact| {
                    add(params![conflict.id.to_string(), entity.name, fact.claim().predicate, fact.id.to_string()])
                })
            })?,
            "mentions" => knowledge.uses(entity.key).into_iter().try_for_each(|(origin, usage)| {
                let mut quotes = usage.mentions.iter();
                quotes.try_for_each(|quote| {
                    add(params![
                        entity.name,
                        origin.mount_path,
                        quote.lines.0,
                        quote.lines.1,
                        quote.text,
                        quote.date.to_string()
                    ])
                })
            })?,
            _ => break,
        }
    }
    Ok(())
}
