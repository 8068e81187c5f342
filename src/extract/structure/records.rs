//! Reads decision records, as Michael Nygard and MADR lay them out.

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

const MAX_DECISION_BYTES: usize = 500;
/// A decision shorter than this is completed by what follows it.
const MIN_DECISION_BYTES: usize = 40;
const MAX_NAME_BYTES: usize = 120;
const MAX_STATUS_WORDS: usize = 3;
const MAX_STATUS_BYTES: usize = 60;
/// A `Status:` line is looked for in this many lines at the top of the note.
const STATUS_SEARCH_LINES: usize = 12;
/// A paragraph with one of these says which option was taken.
const DECISION_CUES: [&str; 5] = ["We will ", "we will ", "decided ", "Chosen ", " chose "];

/// A note that records one decision.
pub(crate) struct Record {
    /// The title, with its number, because two records may differ by their number alone.
    pub name: String,
    /// Each statement comes with the range of the text that states it.
    pub statements: Vec<(Statement, Range<usize>)>,
}

impl Record {
    /// Returns `None` if the note is not a record. A record has a decision with its context or its status, or a
    /// proposal with its status.
    pub(crate) fn read(part: &Part, title: &str, file_name: &str) -> Option<Self> {
        let decision =
            find_section(part, |heading| matches!(heading, "decision" | "decision outcome" | "the decision"))
                .or_else(|| find_section(part, |heading| heading == "proposal"))?;
        let status_block = find_section(part, |heading| heading == "status").and_then(|section| section.blocks.first());
        let has_status =
            status_block.is_some() || status_in_front_matter(part).is_some() || status_in_line(part).is_some();
        let is_proposal = text_of(part, decision.heading).eq_ignore_ascii_case("proposal");
        if !has_status && (is_proposal || find_section(part, |heading| heading.starts_with("context")).is_none()) {
            return None;
        }

        let mut record = Self { name: record_name(title, file_name), statements: Vec::new() };
        if let Some((text, range)) = decision_text(part, decision.blocks) {
            let statement = Statement { slot: None, ..attribute("decision", text) };
            record.statements.push((statement, range));
        }
        if let Some(block) = status_block
            && let Some(status) = status_in_block(part, block)
        {
            record.statements.push((attribute("status", status), block.range.clone()));
        }
        record.add_supersessions(part, status_block);
        Some(record)
    }

    /// Returns the range of the text that states the decision.
    pub(crate) fn decision(&self) -> Option<Range<usize>> {
        let (_, range) = self.statements.iter().find(|(statement, _)| statement.predicate == "decision")?;
        Some(range.clone())
    }

    /// Returns the status in lower case. It comes from the status section, or else from the front matter, or else from
    /// a `Status:` line.
    pub(crate) fn status(&self, part: &Part) -> Option<String> {
        let in_section = self.statements.iter().find(|(statement, _)| statement.predicate == "status");
        let status = match in_section {
            Some((statement, _)) => statement.object.text.as_str(),
            None => status_in_front_matter(part).or_else(|| status_in_line(part))?,
        };
        Some(status[..status.floor_char_boundary(MAX_STATUS_BYTES)].to_lowercase())
    }

    fn add_supersessions(&mut self, part: &Part, status_block: Option<&Block>) {
        for block in &part.blocks {
            // The first letter is left off, so that it may be in either case.
            if !text_of(part, block).contains("upersede") {
                continue;
            }
            let is_status = status_block.is_some_and(|status| status.range == block.range);
            let tokens = tokens::tokenise(part.text, block);
            for sentence in tokens::sentences(&tokens) {
                if let Some(statements) = supersession(sentence, &self.name, is_status) {
                    self.statements.extend(statements.map(|statement| (statement, block.range.clone())));
                }
            }
        }
    }
}

/// Whether a record with this status, in lower case, is in force. People invent many words for one that is not, such as
/// `draft`, `on hold` or `reverted`, so only the few that say that it is are listed.
pub(crate) fn stands(status: &str) -> bool {
    const IN_FORCE: [&str; 14] = [
        "accepted",
        "approved",
        "adopted",
        "agreed",
        "decided",
        "final",
        "active",
        "current",
        "implemented",
        "done",
        "complete",
        "amended",
        "partly",
        "partially",
    ];
    let status = status.trim_start_matches(|c: char| !c.is_alphabetic());
    let is_ended_later = ["superseded", "reverted", "deprecated"].iter().any(|word| status.contains(word));
    let is_in_force = IN_FORCE.iter().any(|word| status.starts_with(word));
    status.is_empty() || (is_in_force && (!is_ended_later || status.starts_with("part")))
}

/// Returns `ADR-003` for the title `ADR-003: Use RabbitMQ`.
pub(crate) fn id_of(title: &str) -> Option<&str> {
    let id = title.split([':', ' ']).next()?;
    let number = id.strip_prefix("ADR")?;
    number.ends_with(|c: char| c.is_ascii_digit()).then_some(id)
}

/// Returns `Use RabbitMQ` for the title `ADR-003: Use RabbitMQ` or `3. Use RabbitMQ`.
pub(crate) fn without_number(title: &str) -> &str {
    title.strip_prefix("ADR").unwrap_or(title).trim_start_matches(|c: char| c.is_ascii_digit() || " .:-–#".contains(c))
}

struct Section<'p> {
    heading: &'p Block,
    /// The blocks up to the next heading of the same level or a higher one.
    blocks: &'p [Block],
}

/// Finds the first section whose heading is wanted. The heading is given in lower case, without a final colon.
fn find_section<'p>(part: &'p Part, is_wanted: impl Fn(&str) -> bool) -> Option<Section<'p>> {
    for (at, heading) in part.blocks.iter().enumerate() {
        let Role::Heading(level) = heading.role else { continue };
        let title = spell(&tokens::tokenise(part.text, heading)).to_lowercase();
        if is_wanted(title.trim_end_matches(':')) {
            let rest = &part.blocks[at + 1..];
            let end = rest.iter().position(|block| matches!(block.role, Role::Heading(next) if next <= level));
            return Some(Section { heading, blocks: &rest[..end.unwrap_or(rest.len())] });
        }
    }
    None
}

fn text_of<'a>(part: &Part<'a>, block: &Block) -> &'a str {
    &part.text[block.range.clone()]
}

fn attribute(key: &str, value: String) -> Statement {
    Statement::new(Subject::Topic, key.into(), Object::text(value), Shape::Attribute)
}

/// A record that was copied from another may still have that one's number in its heading. So the number in a file name
/// such as `0007-use-nix.md` replaces the number in the title.
fn record_name(title: &str, file_name: &str) -> String {
    let digits = file_name.split(|c: char| !c.is_ascii_digit()).next().unwrap_or_default();
    let bare_title = without_number(title);
    let title = match digits.parse::<u16>() {
        Ok(number) if digits.starts_with('0') && bare_title != title => format!("{number}. {bare_title}"),
        _ => title.to_owned(),
    };
    title[..title.floor_char_boundary(MAX_NAME_BYTES)].trim_end().to_owned()
}

/// Returns the first words of the status section, such as `accepted`.
fn status_in_block(part: &Part, block: &Block) -> Option<String> {
    let tokens = tokens::tokenise(part.text, block);
    let words = tokens.iter().take_while(|token| token.kind == Kind::Word && token.has_content()).count();
    if words == 0 {
        return None;
    }
    Some(spell(&tokens[..words.min(MAX_STATUS_WORDS)]).to_lowercase())
}

fn status_in_front_matter<'p>(part: &'p Part) -> Option<&'p str> {
    let field = part.fields.iter().find(|field| field.key == "status")?;
    field.values.first().map(String::as_str)
}

fn status_in_line<'a>(part: &Part<'a>) -> Option<&'a str> {
    let mut lines = part.text.lines().take(STATUS_SEARCH_LINES);
    lines.find_map(|line| {
        let (key, status) = line.split_once(':')?;
        key.trim_matches(['*', '_', '-', ' '])
            .eq_ignore_ascii_case("status")
            .then(|| status.trim_matches(['*', '_', ' ']))
    })
}

/// Returns the first sentences of the decision section, with any list that they introduce, and the range of the blocks
/// that they are in.
fn decision_text(part: &Part, section: &[Block]) -> Option<(String, Range<usize>)> {
    let mut text = String::new();
    let mut range: Option<Range<usize>> = None;
    'blocks: for block in skip_options(part, section) {
        if matches!(block.role, Role::Heading(_)) {
            continue;
        }
        let is_complete =
            text.len() >= MIN_DECISION_BYTES && !text.ends_with(':') && (block.depth == 0 || text.ends_with('.'));
        if is_complete {
            break;
        }
        let tokens = tokens::tokenise(part.text, block);
        for (number, sentence) in tokens::sentences(&tokens).enumerate() {
            let spelled = spell(sentence);
            if !text.is_empty() {
                if text.len() + spelled.len() > MAX_DECISION_BYTES {
                    break 'blocks;
                }
                // The items of a list often end with no punctuation, and would run together.
                let needs_semicolon =
                    number == 0 && !text.ends_with(['.', ':', ',', ';']) && !text.ends_with("because");
                text.push_str(if needs_semicolon { "; " } else { " " });
            }
            text.push_str(spelled.trim());
            let start = range.map_or(block.range.start, |range| range.start);
            range = Some(start..block.range.end);
        }
    }
    Some((text, range?))
}

/// Some records go over the options before they say which was taken. This returns the blocks from that point on.
fn skip_options<'b>(part: &Part, section: &'b [Block]) -> &'b [Block] {
    let starts_with_options = section.first().is_some_and(|first| text_of(part, first).contains("options"));
    if !starts_with_options {
        return section;
    }
    let decides = |block: &Block| DECISION_CUES.iter().any(|cue| text_of(part, block).contains(cue));
    &section[section.iter().position(decides).unwrap_or_default()..]
}

/// Reads `Superseded by <link>` or `This supersedes <link>`. It states the fact twice, with each record as the subject.
fn supersession(sentence: &[Token], this_record: &str, is_status: bool) -> Option<[Statement; 2]> {
    let verb = sentence.iter().position(|token| token.is_any(&["superseded", "supersedes"]))?;
    let other_record = sentence[verb..].iter().find_map(|token| match token.kind {
        Kind::Link { target } => Some(target),
        _ if id_of(token.text) == Some(token.text) => Some(token.text),
        _ => None,
    })?;
    let has_before_verb = |words: &[&str]| sentence[..verb].iter().any(|token| token.is_any(words));
    if has_before_verb(&["not"]) {
        return None;
    }

    // A sentence such as "These ranges are superseded" speaks of only a part of the record.
    let is_about_record = is_status || verb == 0 || has_before_verb(&["this"]);
    let is_whole = is_about_record && !has_before_verb(&["part", "partly", "partially"]);
    let partly = if is_whole { "" } else { "partly " };
    let (older, newer) =
        if sentence[verb].lower == "superseded" { (this_record, other_record) } else { (other_record, this_record) };
    Some([
        relation(older, format!("is {partly}superseded by"), newer),
        relation(newer, format!("{partly}supersedes"), older),
    ])
}

/// Makes a statement whose subject and object are both the names of records.
fn relation(subject: &str, predicate: String, object: &str) -> Statement {
    let name = |spelling: &str| Name {
        tokens: 0..0,
        spelling: spelling.into(),
        standing: Standing::Linked,
        is_ordinary: false,
    };
    let object = Object { name: Some(name(object)), ..Object::text(object) };
    Statement::new(Subject::Named(name(subject), true), predicate, object, Shape::Verb)
}
