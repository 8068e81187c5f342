//! Reads how-to notes and runbooks as skills, which are procedures that an agent can follow.

use std::ops::Range;

use crate::{
    extract::{
        digest::Skill,
        prose::{
            lexicon::{Class, Word},
            names,
            tokens::{self, Kind, spell},
        },
    },
    formats::prose::{Block, Part, Role},
    model::{DocPath, Metadata},
};

/// Longer steps are cut, so that a skill fits a page together with its heading and its source.
const MAX_STEPS_BYTES: usize = 12_000;
const MIN_STEPS: usize = 2;
/// Where only its title and its numbers show that a note is a procedure, it needs this many steps, and few other blocks.
const MIN_NUMBERED_STEPS: usize = 3;
const MOST_BLOCKS_A_STEP: usize = 3;
/// A list item with fewer words, such as a bare link, is a step only if it starts with a verb or with "step".
const MIN_STEP_WORDS: usize = 2;
/// A shorter heading needs the title of its note before it.
const MIN_TITLE_WORDS: usize = 4;
const SKILL_FILE: &str = "SKILL.md";
const LEFT_OUT: &str = "(Words that may not be the user's are left out here. The source has them.)";

/// Finds the skills in a note. The whole note is one if its title, tag, type or folder says that it is a procedure.
/// Otherwise each section whose heading says so is one.
///
/// `not_own` are the spans that may not be the user's words, in order. They are left out.
pub(crate) fn in_note(part: &Part, path: &DocPath, metadata: &Metadata, not_own: &[Range<usize>]) -> Vec<Skill> {
    let note = Note { part, path, metadata, untrusted: not_own };
    if note.is_procedure() {
        note.whole_skill().into_iter().collect()
    } else {
        (0..part.blocks.len()).filter_map(|at| note.section_skill(at)).collect()
    }
}

struct Note<'a> {
    part: &'a Part<'a>,
    path: &'a DocPath,
    metadata: &'a Metadata,
    /// The spans that may not be the user's words, in order.
    untrusted: &'a [Range<usize>],
}

impl Note<'_> {
    fn is_procedure(&self) -> bool {
        let mut folders = self.path.relative().split('/').rev().skip(1);
        is_procedure_title(&self.metadata.title)
            || self.metadata.tags.iter().chain(self.field("type")).any(|label| is_procedure_label(label))
            || folders.any(is_procedure_label)
            || self.path.name() == SKILL_FILE
            || self.is_action_with_numbered_steps()
    }

    /// This is true of a note such as `# Releasing ledgerd`, whose text has the steps `1.`, `2.` and `3.`.
    fn is_action_with_numbered_steps(&self) -> bool {
        let title = &self.metadata.title;
        let is_gerund = title.split_once(' ').is_some_and(|(first, _)| {
            let first = first.to_lowercase();
            first.ends_with("ing") && !names::is_generic(&first) && !Word::of(&first).is(Class::Common)
        });
        let is_numbered =
            |block: &&Block| self.part.text[self.line_start(block)..].starts_with(|c: char| c.is_ascii_digit());
        let numbered = || self.part.blocks.iter().filter(|block| block.depth == 1).filter(is_numbered);
        // A long essay with a numbered list somewhere is no procedure.
        let is_mostly_steps = || MOST_BLOCKS_A_STEP * numbered().count() >= self.part.blocks.len();
        (is_gerund || names::is_action(title)) && numbered().count() >= MIN_NUMBERED_STEPS && is_mostly_steps()
    }

    /// Reads all of the note below its title as one skill.
    fn whole_skill(&self) -> Option<Skill> {
        let (start, blocks) = match self.part.blocks.split_first() {
            Some((first, rest)) if first.role == Role::Heading(1) => {
                if !self.is_trusted(&first.range) {
                    return None;
                }
                (self.line_end(first), rest)
            }
            _ => (self.part.body, &self.part.blocks[..]),
        };
        let title = match self.field("name") {
            Some(name) if self.path.name() == SKILL_FILE => name,
            _ => &self.metadata.title,
        };
        self.skill(title, self.field("description"), start..self.part.text.len(), blocks)
    }

    /// Reads the section that starts with the block at this index, if that block is the heading of a procedure.
    fn section_skill(&self, at: usize) -> Option<Skill> {
        let heading = &self.part.blocks[at];
        let Role::Heading(level) = heading.role else { return None };
        let mut title = spell(&tokens::tokenise(self.part.text, heading));
        if !is_procedure_title(&title) || !self.is_trusted(&heading.range) {
            return None;
        }
        // A heading such as "How to use it" means nothing away from its note.
        if title.split(' ').count() < MIN_TITLE_WORDS || title.split(' ').any(|word| matches!(word, "it" | "this")) {
            title = format!("{}: {title}", self.metadata.title);
        }

        let rest = &self.part.blocks[at + 1..];
        let next_heading = rest.iter().position(|block| matches!(block.role, Role::Heading(next) if next <= level));
        let (blocks, end) = match next_heading {
            Some(next) => (&rest[..next], self.line_start(&rest[next])),
            None => (rest, self.part.text.len()),
        };
        let start = self.line_end(heading).min(end);
        self.skill(&title, None, start..end, blocks)
    }

    /// Makes a skill of a range of the text, whose blocks are `blocks`. It returns `None` unless the user's own words
    /// there have two steps or a block of code.
    fn skill(&self, title: &str, purpose: Option<&String>, range: Range<usize>, blocks: &[Block]) -> Option<Skill> {
        let text = self.part.text[range.clone()].trim_start_matches('\n');
        let start = range.end - text.len();
        let text = text.trim_end();

        let steps = blocks.iter().filter(|block| self.starts_trusted(block) && self.is_step(block)).count();
        if steps < MIN_STEPS && !self.trusted_text(start..start + text.len()).contains("```") {
            return None;
        }
        let length = length_that_fits(text)?;
        let kept = start..start + length;
        Some(Skill {
            title: title.to_owned(),
            purpose: purpose.cloned().or_else(|| self.opening_sentence(blocks)),
            steps: self.trusted_text(kept.clone()),
            lines: self.part.lines(&kept),
            is_cut: length < text.len(),
        })
    }

    /// A step is a list item with some words in it, or a list item or a heading that gives an order.
    fn is_step(&self, block: &Block) -> bool {
        let tokens = tokens::tokenise(self.part.text, block);
        let is_order = tokens.first().is_some_and(|first| first.word.is_verb() || first.is_any(&["step"]));
        if block.depth > 0 {
            is_order || tokens.iter().filter(|token| token.kind == Kind::Word).count() >= MIN_STEP_WORDS
        } else {
            is_order && matches!(block.role, Role::Heading(_))
        }
    }

    /// Returns the first sentence, if the blocks start with a paragraph of the user's and it ends with a full stop.
    fn opening_sentence(&self, blocks: &[Block]) -> Option<String> {
        let first = blocks.first()?;
        if first.depth > 0 || first.role != Role::Text || !self.is_trusted(&first.range) {
            return None;
        }
        let tokens = tokens::tokenise(self.part.text, first);
        let sentence = spell(tokens::sentences(&tokens).next()?);
        sentence.ends_with('.').then_some(sentence)
    }

    /// Copies a range of the text with a remark in place of each untrusted span, so that no step is lost unnoticed.
    fn trusted_text(&self, range: Range<usize>) -> String {
        let text = self.part.text;
        let mut kept = String::new();
        let mut position = range.start;
        for span in overlapping(self.untrusted, &range) {
            let start = span.start.max(position);
            let end = span.end.min(range.end);
            kept.push_str(&text[position..start]);

            let left_out = &text[start..end];
            if !left_out.trim().is_empty() {
                kept.push_str(LEFT_OUT);
            }
            let trailing_space = &left_out[left_out.trim_end().len()..];
            kept.push_str(trailing_space);
            position = end;
        }
        kept + &text[position..range.end]
    }

    fn is_trusted(&self, range: &Range<usize>) -> bool {
        overlapping(self.untrusted, range).is_empty()
    }

    fn starts_trusted(&self, block: &Block) -> bool {
        self.is_trusted(&(block.range.start..block.range.start + 1))
    }

    /// Returns the first value of an entry of the front matter.
    fn field(&self, key: &str) -> Option<&String> {
        self.part.fields.iter().find(|field| field.key == key)?.values.first()
    }

    fn line_start(&self, block: &Block) -> usize {
        self.part.text[..block.range.start].rfind('\n').map_or(0, |newline| newline + 1)
    }

    fn line_end(&self, block: &Block) -> usize {
        let text = self.part.text;
        text[block.range.end..].find('\n').map_or(text.len(), |newline| block.range.end + newline)
    }
}

fn is_procedure_title(title: &str) -> bool {
    let title = title.to_lowercase().replace(['-', '_'], " ");
    title.starts_with("how to ")
        || title.starts_with("howto")
        || title.split([' ', ':']).any(|word| matches!(word, "runbook" | "playbook" | "checklist" | "procedure"))
}

/// Whether a tag, a type or a folder's name is one such as `runbooks` or `how-to`.
fn is_procedure_label(label: &str) -> bool {
    let label = label.to_lowercase().replace(['-', '_', ' '], "");
    matches!(label.trim_end_matches('s'), "runbook" | "howto" | "playbook" | "procedure" | "skill")
}

/// Tells how much of the steps to keep. Long steps are cut at the end of a paragraph, or else at the end of a line.
/// It returns `None` if even the first line is too long.
fn length_that_fits(steps: &str) -> Option<usize> {
    if steps.len() <= MAX_STEPS_BYTES {
        return Some(steps.len());
    }
    let allowed = &steps[..steps.floor_char_boundary(MAX_STEPS_BYTES)];
    allowed.rfind("\n\n").or_else(|| allowed.rfind('\n'))
}

/// Returns the spans that overlap `range`. `spans` must be in order.
fn overlapping<'s>(spans: &'s [Range<usize>], range: &Range<usize>) -> &'s [Range<usize>] {
    let rest = &spans[spans.partition_point(|span| span.end <= range.start)..];
    &rest[..rest.partition_point(|span| span.start < range.end)]
}
