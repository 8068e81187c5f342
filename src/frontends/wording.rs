//! The wording that more than one front end uses.

use jiff::Timestamp;

use crate::{
    formats::inert,
    model::UserDecision,
    ops::remember::{Compiled, Remembered},
    pages::count,
};

pub(crate) fn feedback(items: usize, useful: bool) -> String {
    format!("Marked {} as {}.", count(items, "item"), if useful { "useful" } else { "wrong" })
}

/// A name on each line.
pub(crate) fn listing(names: &[String]) -> String {
    names.iter().map(|name| format!("{name}\n")).collect()
}

/// The lines that tell what became of a note, apart from its path.
pub(crate) fn remembered(note: &Remembered) -> String {
    let mut lines = vec![match &note.project {
        Some(project) => format!("Project: {project}"),
        None => "Project: none".to_owned(),
    }];
    if note.pending {
        lines.push("It is saved, and is still being compiled.".into());
    } else if note.compiled.is_empty() {
        lines.push(
            "It is only searchable: no fact or item was found in it. A rule, decision, lesson or task needs its kind \
             and a short first line."
                .into(),
        );
    }
    for new in &note.compiled {
        let status = if new.is_current() { String::new() } else { format!(" ({})", new.status) };
        lines.push(format!("Compiled{status}: {}", statement(new)));
    }
    if note.more > 0 {
        lines.push(format!("And {} more.", note.more));
    }
    if let Some(old) = &note.replaced {
        let outcome = if old.is_superseded() { "Replaced" } else { "Not replaced" };
        lines.push(format!("{outcome}: {}", statement(old)));
    }
    lines.iter().map(|line| inert::plain(line)).collect::<Vec<_>>().join("\n")
}

fn statement(Compiled { id, kind, text, pages, .. }: &Compiled) -> String {
    let place = if pages.is_empty() { "only searchable".to_owned() } else { format!("in {}", pages.join(", ")) };
    format!("{kind} {id:.10} “{text}”, {place}")
}

pub(crate) fn recorded(decision: &UserDecision) -> String {
    format!("Recorded: {decision}.")
}

pub(crate) fn local_time(time: Timestamp) -> String {
    jiff::tz::TimeZone::system().to_datetime(time).strftime("%Y-%m-%d %H:%M:%S").to_string()
}
