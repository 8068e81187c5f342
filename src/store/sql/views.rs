//! The views that `skc sql` offers, and the rows of each. `docs/knowledge.md` describes them.

use anyhow::Result;
use rusqlite::{Connection, Statement, params};

use crate::knowledge::{Item, Knowledge, Listing};

const ITEM_COLUMNS: &str = "id, kind, text, project, date, stands, path, first_line, voice, by";

pub(super) const VIEWS: [View; 10] = [
    View { name: "entities", columns: "name, type, page, documents", insert_rows: insert_entities },
    View { name: "aliases", columns: "entity, alias", insert_rows: insert_aliases },
    View {
        name: "facts",
        columns: "id PRIMARY KEY, subject, predicate, object, negated, status, since, until, project, conflict, \
                  extractor",
        insert_rows: insert_facts,
    },
    View {
        name: "evidence",
        columns: "fact, path, first_line, last_line, quote, by, date, is_foreign, voice",
        insert_rows: insert_evidence,
    },
    View { name: "conflicts", columns: "id, subject, predicate, fact", insert_rows: insert_conflicts },
    View {
        name: "mentions",
        columns: "entity, path, first_line, last_line, quote, date",
        insert_rows: insert_mentions,
    },
    View { name: "documents", columns: "path, title, project, is_foreign, voice", insert_rows: insert_documents },
    View { name: "items", columns: ITEM_COLUMNS, insert_rows: insert_listed_items },
    View { name: "review", columns: ITEM_COLUMNS, insert_rows: insert_items_for_review },
    View { name: "faq", columns: "question, answer, path, first_line", insert_rows: insert_answers },
];

/// To SQLite, a view is a plain table that is filled for one statement.
pub(super) struct View {
    pub name: &'static str,
    /// The columns, as `CREATE TABLE` takes them.
    columns: &'static str,
    /// Runs the given `INSERT` for each row, with the values in the order of `columns`.
    insert_rows: fn(&Knowledge, &mut Statement) -> Result<()>,
}

impl View {
    pub(super) fn create(&self, db: &Connection) -> Result<()> {
        Ok(db.execute_batch(&format!("CREATE TABLE {} ({})", self.name, self.columns))?)
    }

    pub(super) fn fill(&self, db: &Connection, knowledge: &Knowledge) -> Result<()> {
        let more_values = ", ?".repeat(self.columns.matches(',').count());
        let mut insert = db.prepare(&format!("INSERT INTO {} VALUES (?{more_values})", self.name))?;
        (self.insert_rows)(knowledge, &mut insert)
    }

    /// How a hint names the view, such as `aliases(entity, alias)`.
    pub(super) fn signature(&self) -> String {
        format!("{}({})", self.name, self.columns.replace(" PRIMARY KEY", ""))
    }
}

fn insert_entities(knowledge: &Knowledge, insert: &mut Statement) -> Result<()> {
    for entity in knowledge.entities() {
        let page = format!("wiki/{}.md", entity.stem);
        insert.execute(params![entity.name, entity.kind, page, entity.documents as i64])?;
    }
    Ok(())
}

fn insert_aliases(knowledge: &Knowledge, insert: &mut Statement) -> Result<()> {
    for entity in knowledge.entities() {
        for alias in &entity.aliases {
            insert.execute(params![entity.name, alias])?;
        }
    }
    Ok(())
}

fn insert_facts(knowledge: &Knowledge, insert: &mut Statement) -> Result<()> {
    for entity in knowledge.entities() {
        for fact in &entity.facts {
            let line = knowledge.line(entity, fact);
            insert.execute(params![
                line.id.to_string(),
                line.subject,
                line.predicate,
                line.object,
                line.negated,
                line.status.as_str(),
                line.since.map(|since| since.to_string()),
                line.until.map(|until| until.to_string()),
                line.project,
                line.conflict.map(|conflict| conflict.to_string()),
                line.extractor,
            ])?;
        }
    }
    Ok(())
}

fn insert_evidence(knowledge: &Knowledge, insert: &mut Statement) -> Result<()> {
    for entity in knowledge.entities() {
        for fact in &entity.facts {
            let line = knowledge.line(entity, fact);
            for citation in &line.evidence {
                insert.execute(params![
                    line.id.to_string(),
                    citation.path,
                    citation.lines.0,
                    citation.lines.1,
                    citation.quote,
                    citation.by,
                    citation.date.map(|date| date.to_string()),
                    citation.foreign,
                    citation.voice.as_str(),
                ])?;
            }
        }
    }
    Ok(())
}

fn insert_conflicts(knowledge: &Knowledge, insert: &mut Statement) -> Result<()> {
    for entity in knowledge.entities() {
        for conflict in &entity.conflicts {
            for &side in &conflict.sides {
                let fact = &entity.facts[side];
                let row = params![conflict.id.to_string(), entity.name, fact.claim().predicate, fact.id.to_string()];
                insert.execute(row)?;
            }
        }
    }
    Ok(())
}

fn insert_mentions(knowledge: &Knowledge, insert: &mut Statement) -> Result<()> {
    for entity in knowledge.entities() {
        for (origin, usage) in knowledge.uses(entity.key) {
            for quote in &usage.mentions {
                insert.execute(params![
                    entity.name,
                    origin.mount_path,
                    quote.lines.0,
                    quote.lines.1,
                    quote.text,
                    quote.when().stated().map(|date| date.to_string()),
                ])?;
            }
        }
    }
    Ok(())
}

fn insert_documents(knowledge: &Knowledge, insert: &mut Statement) -> Result<()> {
    for (origin, _) in knowledge.documents() {
        let voice = &origin.voice;
        insert.execute(params![origin.mount_path, origin.title, origin.project, voice.is_foreign(), voice.as_str()])?;
    }
    Ok(())
}

fn insert_listed_items(knowledge: &Knowledge, insert: &mut Statement) -> Result<()> {
    for item in knowledge.items() {
        match item.listing {
            Listing::Own | Listing::OfPerson | Listing::OfRepository => insert_item(knowledge, item, insert)?,
            Listing::ForReview | Listing::Unlisted => {}
        }
    }
    Ok(())
}

fn insert_items_for_review(knowledge: &Knowledge, insert: &mut Statement) -> Result<()> {
    for item in knowledge.items() {
        if item.listing == Listing::ForReview {
            insert_item(knowledge, item, insert)?;
        }
    }
    Ok(())
}

fn insert_item(knowledge: &Knowledge, item: &Item, insert: &mut Statement) -> Result<()> {
    let mark = &item.mark;
    let project = item.project.and_then(|key| knowledge.project(key)).map(|project| project.name);
    insert.execute(params![
        mark.id.to_string(),
        mark.kind.as_str(),
        mark.quote.text,
        project,
        item.when().stated().map(|date| date.to_string()),
        item.stands(),
        item.origin.mount_path,
        mark.quote.lines.0,
        mark.quote.voice.as_str(),
        mark.owner(),
    ])?;
    Ok(())
}

fn insert_answers(knowledge: &Knowledge, insert: &mut Statement) -> Result<()> {
    for (origin, digest) in knowledge.documents() {
        for [question, answer] in &digest.answers {
            let wording = question.rewording().unwrap_or(&question.text);
            insert.execute(params![wording, answer.text, origin.mount_path, question.lines.0])?;
        }
    }
    Ok(())
}
