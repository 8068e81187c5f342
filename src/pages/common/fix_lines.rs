//! Puts a fix into words.

use crate::{extract::Fix, formats::inert};

/// What was done about an error, in one line. It has nothing that a tool wrote.
pub(crate) fn cure(fix: &Fix) -> String {
    let listed = |items: &[Box<str>]| items.iter().map(|item| inert::code(item)).collect::<Vec<_>>().join(", ");
    let mut parts = Vec::new();
    if !fix.steps.is_empty() {
        parts.push(format!("running {}", listed(&fix.steps)));
    }
    if !fix.files.is_empty() {
        parts.push(match &fix.added_code {
            Some(code) => format!("writing {} in {}", inert::code(code), listed(&fix.files)),
            None => format!("editing {}", listed(&fix.files)),
        });
    }
    parts.extend(fix.passed_as.iter().map(|command| format!("changing the command to {}", inert::code(command))));
    let mut line = format!("{} passed after {}.", inert::code(&fix.command), parts.join(" and "));
    if let Some(explanation) = &fix.explanation {
        line += &format!(" The assistant said: “{}”", inert::inline(explanation));
    }
    line
}
