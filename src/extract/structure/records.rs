//! Decision records, as Michael Nygard and MADR lay them out.

use std::ops::Range;

use crate::{
    extract::{
        digest::{Shape, Standing},
        prose::{
            names::Name,
            statement::{Object, Statement, Subject},
            tokens::{self, Kind, Token, spell},
        },
    },
    formats::prose::{Block, Part, Role},
};

const LONGEST_DECISION: usize = 500;
/// A decision shorter than this is completed by what follows it.
const SHORTEST_DECISION: usize = 40;

pub(crate) struct Record {
    /// Its title. Two records may differ by their number alone.
    pub name: String,
    pub statements: Vec<(Statement, Range<usize>)>,
}

impl Record {
    /// `None` if the note is not one: it needs a decision, and its context or status.
    pub(crate) fn read(part: &Part, title: &str, file_name: &str) -> Option<Self> {
        let section = |is_wanted: &dyn Fn(&str) -> bool| {
            let heading = |block: &Block| {
                matches!(block.role, Role::Heading(_))
                    && is_wanted(spell(&tokens::tokenise(part.text, block)).to_lowercase().trim_end_matches(':'))
            };
            let at = part.blocks.iter().position(heading)?;
            let rest = &part.blocks[at + 1..];
            let ends = |block: &Block| matches!((block.role, part.blocks[at].role), (Role::Heading(own), Role::Heading(above)) if own <= above);
            Some((part.blocks[at].range.clone(), &rest[..rest.iter().position(ends).unwrap_or(rest.len())]))
        };
        let (heading, decision) =
            section(&|heading| matches!(heading, "decision" | "decision outcome" | "the decision"))
                .or_else(|| section(&|heading| heading == "proposal"))?;
        let status = section(&|heading| heading == "status").and_then(|(_, blocks)| blocks.first());
        let has_status = status.is_some() || part.fields.iter().any(|field| field.key == "status");
        let is_proposal = part.text[heading.clone()].eq_ignore_ascii_case("proposal");
        if !has_status && (is_proposal || section(&|heading| heading.starts_with("context")).is_none()) {
            return None;
        }
        let attribute = |key: &str, value: String| {
            Statement::new(Subject::Topic, key.into(), Object::text(value), Shape::Attribute)
        };
        // A record that was copied from another may still have that one's number in its heading.
        let number = file_name
            .split(|c: char| !c.is_ascii_digit())
            .next()
            .filter(|digits| digits.starts_with('0'))
            .and_then(|digits| digits.parse::<u16>().ok());
        let title = number
            .filter(|_| without_number(title) != title)
            .map_or(title.to_owned(), |number| format!("{number}. {}", without_number(title)));
        let (mut statements, name) = (Vec::new(), title[..title.floor_char_boundary(120)].trim_end().to_owned());
        statements.extend(
            decided(part, decision)
                .map(|(text, range)| (Statement { slot: None, ..attribute("decision", text) }, range)),
        );
        if let Some(block) = status {
            let tokens = tokens::tokenise(part.text, block);
            let words =
                tokens.iter().take_while(|token| token.kind == Kind::Word && token.has_content()).count().min(3);
            statements.extend(
                (words > 0).then(|| (attribute("status", spell(&tokens[..words]).to_lowercase()), block.range.clone())),
            );
        }
        for block in part.blocks.iter().filter(|block| part.text[block.range.clone()].contains("upersede")) {
            let tokens = tokens::tokenise(part.text, block);
            let found = tokens::sentences(&tokens).filter_map(|sentence| {
                succession(sentence, &name, status.is_some_and(|status| status.range == block.range))
            });
            statements.extend(found.flatten().map(|statement| (statement, block.range.clone())));
        }
        Some(Self { name, statements })
    }

    pub(crate) fn decision(&self) -> Option<Range<usize>> {
        self.statements.iter().find(|(statement, _)| statement.predicate == "decision").map(|(_, range)| range.clone())
    }

    pub(crate) fn status(&self, part: &Part) -> Option<String> {
        let in_section = self
            .statements
            .iter()
            .find(|(statement, _)| statement.predicate == "status")
            .map(|(statement, _)| &statement.object.text);
        let in_header = || part.fields.iter().find(|field| field.key == "status")?.values.first();
        let in_line = || {
            part.text
                .lines()
                .take(12)
                .find_map(|line| line.trim_start_matches(['*', '-', ' ']).strip_prefix("Status:"))
                .map(|rest| rest.trim_matches(['*', ' ']))
        };
        in_section
            .or_else(in_header)
            .map(String::as_str)
            .or_else(in_line)
            .map(|status| status[..status.floor_char_boundary(60)].to_lowercase())
    }
}

/// `ADR-003` in `ADR-003: Use RabbitMQ`.
pub(crate) fn id_of(title: &str) -> Option<&str> {
    title
        .split([':', ' '])
        .next()
        .filter(|id| id.strip_prefix("ADR").is_some_and(|number| number.ends_with(|c: char| c.is_ascii_digit())))
}

pub(crate) fn without_number(title: &str) -> &str {
    title.strip_prefix("ADR").unwrap_or(title).trim_start_matches(|c: char| c.is_ascii_digit() || " .:-–#".contains(c))
}

/// The section's first sentences, with the list that they introduce.
fn decided(part: &Part, section: &[Block]) -> Option<(String, Range<usize>)> {
    let (mut text, mut range) = (String::new(), None::<Range<usize>>);
    // Some records go over the options before they say which was taken.
    let decides = |block: &Block| {
        ["We will ", "we will ", "decided ", "Chosen ", " chose "]
            .iter()
            .any(|cue| part.text[block.range.clone()].contains(cue))
    };
    let starts_with_options = section.first().is_some_and(|first| part.text[first.range.clone()].contains("options"));
    let start = section.iter().position(decides).filter(|_| starts_with_options).unwrap_or_default();
    for block in section[start..].iter().filter(|block| !matches!(block.role, Role::Heading(_))) {
        let tokens = tokens::tokenise(part.text, block);
        let is_complete =
            text.len() >= SHORTEST_DECISION && !text.ends_with(':') && (block.depth == 0 || text.ends_with('.'));
        if is_complete {
            break;
        }
        for (number, sentence) in tokens::sentences(&tokens).enumerate() {
            let spelled = spell(sentence);
            if !text.is_empty() && text.len() + spelled.len() > LONGEST_DECISION {
                return range.map(|range| (text, range));
            }
            let joint = if text.is_empty() {
                ""
            } else if number == 0 && !text.ends_with(['.', ':', ',', ';']) && !text.ends_with("because") {
                "; "
            } else {
                " "
            };
            text = text + joint + spelled.trim();
            range = Some(range.map_or(block.range.start, |range| range.start)..block.range.end);
        }
    }
    range.map(|range| (text, range))
}

/// `Superseded by <link>` and `This supersedes <link>`, each with the same fact as the other record sees it.
fn succession(sentence: &[Token], own: &str, is_status: bool) -> Option<[Statement; 2]> {
    let at = sentence.iter().position(|token| token.is_any(&["superseded", "supersedes"]))?;
    let target = sentence[at..].iter().find_map(|token| match token.kind {
        Kind::Link { target } => Some(target),
        _ if id_of(token.text) == Some(token.text) => Some(token.text),
        _ => None,
    })?;
    let says = |words: &[&str]| sentence[..at].iter().any(|token| token.is_any(words));
    // "These ranges are superseded" speaks of a part.
    let is_whole = (is_status || at == 0 || says(&["this"])) && !says(&["part", "partly", "partially"]);
    let partly = if is_whole { "" } else { "partly " };
    let name = |spelling: &str| Name {
        tokens: 0..0,
        spelling: spelling.into(),
        standing: Standing::Linked,
        is_ordinary: false,
    };
    let (old, new) = if sentence[at].lower == "superseded" { (own, target) } else { (target, own) };
    let statement = |subject, predicate, object: &str| {
        Statement::new(
            Subject::Named(name(subject), true),
            predicate,
            Object { name: Some(name(object)), ..Object::text(object) },
            Shape::Verb,
        )
    };
    (!says(&["not"])).then(|| {
        [statement(old, format!("is {partly}superseded by"), new), statement(new, format!("{partly}supersedes"), old)]
    })
}
