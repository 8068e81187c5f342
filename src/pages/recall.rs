//! What a hook puts into an agent's context: a fix that worked before, or what the user has said that bears on a prompt.
//!
//! It starts with the front matter of a page, so it is never read back as memory.

use super::{
    common::fix_lines::cure,
    markdown::{front_matter, shorten},
};
use crate::{
    extract::Quote,
    formats::{inert, prose},
    knowledge::{KnownFix, Origin, Recalled},
};

const RECALL_BYTES: usize = 1000;
const MAX_STATEMENTS: usize = 3;
const PATH_BYTES: usize = 200;

/// Returns the text, and those of the `fixes` that it has room for. The text is empty if it has none.
pub(crate) fn of_fixes<'k>(fixes: impl Iterator<Item = KnownFix<'k>>) -> (String, Vec<KnownFix<'k>>) {
    let mut text =
        format!("{}This error was fixed here before, by an assistant's unverified account.\n", front_matter(&[]));
    let mut given = Vec::new();
    for known in fixes {
        let source = source(known.origin, &known.fix.error);
        let room = RECALL_BYTES.saturating_sub(text.len() + source.len() + "- … \n".len());
        let cure = cure(known.fix);
        // Only the first may be cut short. Several errors of one command may have had one cure.
        if text.contains(&cure) {
            given.push(known);
        } else if given.is_empty() || cure.len() <= room {
            text += &format!("- {} {source}\n", shorten(&cure, room));
            given.push(known);
        }
    }
    (if given.is_empty() { String::new() } else { text }, given)
}

/// Returns the text, and those of the `statements` that it has room for. The text is empty if it has none.
pub(crate) fn of_statements<'k>(statements: impl Iterator<Item = Recalled<'k>>) -> (String, Vec<Recalled<'k>>) {
    let mut text = format!("{}The user has said this before, and it may bear on the request.\n", front_matter(&[]));
    let mut given = Vec::new();
    for statement in statements {
        let (origin, quote, later) = match statement {
            Recalled::Item(item) => (&item.origin, &item.mark.quote, &item.later),
            Recalled::Fact(_, fact) => (&fact.evidence[0].origin, &fact.claim().quote, &fact.later),
        };
        let subject = match statement {
            Recalled::Fact(entity, _) if !quote.text.contains(&entity.name) => {
                format!("Of {}: ", inert::inline(&entity.name))
            }
            _ => String::new(),
        };
        let words = prose::reworded(&quote.text, inert::inline, |_, _| None);
        let line = format!("- {subject}“{words}” {}\n", source(origin, quote));
        // What a later sentence may have changed is not sure enough.
        if later.is_none() && given.len() < MAX_STATEMENTS && text.len() + line.len() <= RECALL_BYTES {
            text += &line;
            given.push(statement);
        }
    }
    (if given.is_empty() { String::new() } else { text }, given)
}

/// For example, `(sources/inbox/ops.md:4, 2026-06-02)`.
fn source(origin: &Origin, quote: &Quote) -> String {
    let path = inert::plain(&origin.mount_path);
    format!("({}:{}{})", shorten(&path, PATH_BYTES), quote.lines.0, quote.when().after(", "))
}
