//! How-to notes and runbooks, as procedures that an agent can follow.

use std::ops::Range;

use crate::{
    extract::{
        digest::Skill,
        prose::tokens::{self, spell},
    },
    formats::prose::{Block, Part, Role},
    model::{DocPath, Metadata},
};

/// With its heading and its source, a skill then fits a page.
const LONGEST: usize = 12_000;
const LEFT_OUT: &str = "(Words that may not be the user's are left out here. The source has them.)";

/// The whole note if its title, tag, type or folder says that it is a procedure. Otherwise each section whose heading does.
/// `not_own` are the spans that are not surely the user's, in order. They are left out.
pub(crate) fn in_note(part: &Part, path: &DocPath, metadata: &Metadata, not_own: &[Range<usize>]) -> Vec<Skill> {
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
        if has_title && !within(not_own, &part.blocks[0].range).is_empty() {
            return Vec::new();
        }
        let title = field("name").filter(|_| path.name() == "SKILL.md").unwrap_or(&metadata.title);
        return skill(
            part,
            title,
            field("description"),
            start..part.text.len(),
            &part.blocks[usize::from(has_title)..],
            not_own,
        )
        .into_iter()
        .collect();
    }
    let section = |(at, block): (usize, &Block)| {
        let (level, title) =
            heading(block).filter(|(_, title)| names_procedure(title) && within(not_own, &block.range).is_empty())?;
        let rest = &part.blocks[at + 1..];
        let length = rest.iter().position(|block| matches!(block.role, Role::Heading(own) if own <= level));
        let end = length.map_or(part.text.len(), |length| line_start(&rest[length]));
        // "How to use it" means nothing away from its note.
        let title = if title.split(' ').count() < 4 || title.split(' ').any(|word| matches!(word, "it" | "this")) {
            format!("{}: {title}", metadata.title)
        } else {
            title
        };
        skill(part, &title, None, line_end(block).min(end)..end, &rest[..length.unwrap_or(rest.len())], not_own)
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
    range: Range<usize>,
    blocks: &[Block],
    not_own: &[Range<usize>],
) -> Option<Skill> {
    let text = part.text[range.clone()].trim_start_matches('\n').trim_end();
    let start = range.end - part.text[range].trim_start_matches('\n').len();
    let is_step = |block: &&Block| {
        let words = tokens::tokenise(part.text, block);
        let is_order = words.first().is_some_and(|first| first.word.is_verb() || first.is_any(&["step"]));
        (block.depth > 0 && words.iter().filter(|token| token.kind == tokens::Kind::Word).count() >= 2)
            || (is_order && (block.depth > 0 || matches!(block.role, Role::Heading(_))))
    };
    let is_own = |block: &&Block| within(not_own, &(block.range.start..block.range.start + 1)).is_empty();
    let own_text = |end: usize| without(part.text, start..start + end, not_own);
    if blocks.iter().filter(is_own).filter(is_step).count() < 2 && !own_text(text.len()).contains("```") {
        return None;
    }
    let end = if text.len() <= LONGEST {
        text.len()
    } else {
        ["\n\n", "\n"].iter().find_map(|gap| text[..text.floor_char_boundary(LONGEST)].rfind(gap))?
    };
    let opening = blocks
        .first()
        .filter(|block| block.depth == 0 && block.role == Role::Text && within(not_own, &block.range).is_empty())
        .map(|block| tokens::tokenise(part.text, block));
    let opening = opening
        .and_then(|tokens| tokens::sentences(&tokens).next().map(spell))
        .filter(|sentence| sentence.ends_with('.'));
    Some(Skill {
        title: title.to_owned(),
        purpose: purpose.cloned().or(opening),
        steps: own_text(end),
        lines: part.lines(&(start..start + end)),
        is_cut: end < text.len(),
    })
}

/// Those of `spans`, which are in order, that overlap `range`.
fn within<'s>(spans: &'s [Range<usize>], range: &Range<usize>) -> &'s [Range<usize>] {
    let from = &spans[spans.partition_point(|span| span.end <= range.start)..];
    &from[..from.partition_point(|span| span.start < range.end)]
}

/// A range of the text, with a remark in place of each of `spans`, so that no step goes missing unnoticed.
fn without(text: &str, range: Range<usize>, spans: &[Range<usize>]) -> String {
    let (mut kept, mut done) = (String::new(), range.start);
    for span in within(spans, &range) {
        kept.push_str(&text[done..span.start.max(done)]);
        let left_out = &text[span.start.max(done)..span.end.min(range.end)];
        if !left_out.trim().is_empty() {
            kept.push_str(LEFT_OUT);
        }
        kept.push_str(&left_out[left_out.trim_end().len()..]);
        done = span.end.min(range.end);
    }
    kept + &text[done..range.end]
}
