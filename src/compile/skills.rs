//! How-to notes and runbooks, as procedures that an agent can follow.

use serde::{Deserialize, Serialize};

use super::tokens::{self, spell};
use crate::{
    formats::prose::{Block, Part, Role},
    model::{DocPath, Lines, Metadata},
};

/// With its heading and its source, a skill then fits a page.
const LONGEST: usize = 12_000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Skill {
    pub title: String,
    /// What its note says that it is for.
    pub purpose: Option<String>,
    /// Markdown, as the note has it. It ends at the end of a paragraph.
    pub steps: String,
    pub lines: Lines,
    pub is_cut: bool,
}

/// The whole note if its title, tag, type or folder says that it is a procedure. Otherwise each section whose heading does.
pub(super) fn in_note(part: &Part, path: &DocPath, metadata: &Metadata) -> Vec<Skill> {
    let is_kind = |word: &str| {
        matches!(
            word.to_lowercase().replace(['-', '_', ' '], "").trim_end_matches('s'),
            "runbook" | "howto" | "playbook" | "procedure" | "skill"
        )
    };
    let field = |key: &str| part.fields.iter().find(|field| field.key == key).and_then(|field| field.values.first());
    let mut folders = path.relative().split('/').rev().skip(1);
    let is_whole = names_procedure(&metadata.title)
        || metadata.tags.iter().chain(field("type")).any(|label| is_kind(label))
        || folders.any(is_kind)
        || path.name() == "SKILL.md";
    let heading = |block: &Block| match block.role {
        Role::Heading(level) => Some((level, spell(&tokens::tokenise(part.text, block)))),
        _ => None,
    };
    let line_start = |block: &Block| part.text[..block.range.start].rfind('\n').map_or(0, |newline| newline + 1);
    let line_end = |block: &Block| {
        part.text[block.range.end..].find('\n').map_or(part.text.len(), |newline| block.range.end + newline)
    };
    if is_whole {
        let has_title = part.blocks.first().and_then(heading).is_some_and(|(level, _)| level == 1);
        let start = part.blocks.first().filter(|_| has_title).map_or(part.body, line_end);
        let title = field("name").filter(|_| path.name() == "SKILL.md").unwrap_or(&metadata.title);
        return skill(
            part,
            title,
            field("description"),
            start..part.text.len(),
            &part.blocks[usize::from(has_title)..],
        )
        .into_iter()
        .collect();
    }
    let section = |(at, block): (usize, &Block)| {
        let (level, title) = heading(block).filter(|(_, title)| names_procedure(title))?;
        let rest = &part.blocks[at + 1..];
        let length = rest.iter().position(|block| matches!(block.role, Role::Heading(own) if own <= level));
        let end = length.map_or(part.text.len(), |length| line_start(&rest[length]));
        // "How to use it" means nothing away from its note.
        let title = if title.split(' ').count() < 4 || title.split(' ').any(|word| matches!(word, "it" | "this")) {
            format!("{}: {title}", metadata.title)
        } else {
            title
        };
        skill(part, &title, None, line_end(block).min(end)..end, &rest[..length.unwrap_or(rest.len())])
    };
    part.blocks.iter().enumerate().filter_map(section).collect()
}

fn names_procedure(title: &str) -> bool {
    let title = title.to_lowercase().replace(['-', '_'], " ");
    title.starts_with("how to ")
        || title.starts_with("howto")
        || title.split([' ', ':']).any(|word| matches!(word, "runbook" | "playbook" | "checklist" | "procedure"))
}

/// `None` where there are no steps: a list of two or more that are more than links, or code.
fn skill(
    part: &Part,
    title: &str,
    purpose: Option<&String>,
    range: std::ops::Range<usize>,
    blocks: &[Block],
) -> Option<Skill> {
    let text = part.text[range.clone()].trim_start_matches('\n').trim_end();
    let start = range.end - part.text[range].trim_start_matches('\n').len();
    let is_step = |block: &&Block| {
        let words = tokens::tokenise(part.text, block);
        let is_order = words.first().is_some_and(|first| first.word.is_verb() || first.is_any(&["step"]));
        (block.depth > 0 && words.iter().filter(|token| token.kind == tokens::Kind::Word).count() >= 2)
            || (is_order && (block.depth > 0 || matches!(block.role, Role::Heading(_))))
    };
    if blocks.iter().filter(is_step).count() < 2 && !text.contains("```") {
        return None;
    }
    let end = if text.len() <= LONGEST {
        text.len()
    } else {
        ["\n\n", "\n"].iter().find_map(|gap| text[..text.floor_char_boundary(LONGEST)].rfind(gap))?
    };
    let opening = blocks
        .first()
        .filter(|block| block.depth == 0 && block.role == Role::Text)
        .map(|block| tokens::tokenise(part.text, block));
    let opening = opening
        .and_then(|tokens| tokens::sentences(&tokens).next().map(spell))
        .filter(|sentence| sentence.ends_with('.'));
    Some(Skill {
        title: title.to_owned(),
        purpose: purpose.cloned().or(opening),
        steps: text[..end].to_owned(),
        lines: part.lines(&(start..start + end)),
        is_cut: end < text.len(),
    })
}
