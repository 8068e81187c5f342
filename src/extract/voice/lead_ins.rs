//! Words before a colon, and whether what follows them is their writer's own: `Next steps:` or `The landlord wrote:`.

use super::{
    Findings,
    lines::{Line, end_of_block, end_of_section},
};
use crate::extract::prose::{
    lexicon::{Class, Word, is_ordinary},
    marks,
};

/// These name an assistant wherever they label a line. Others, such as `Model`, do so only in a saved chat.
pub(super) const ASSISTANTS: [&str; 6] = ["assistant", "chatgpt", "claude", "gemini", "copilot", "codex"];

/// Words that bring in what someone else has said.
const CITING: [&str; 27] = [
    "said",
    "says",
    "wrote",
    "writes",
    "sent",
    "asked",
    "asks",
    "replied",
    "told",
    "forwarded",
    "posted",
    "texted",
    "emailed",
    "suggested",
    "suggests",
    "recommends",
    "reads",
    "states",
    "per",
    "according",
    "quote",
    "quoting",
    "pasted",
    "copied",
    "received",
    "fwd",
    "verbatim",
];
/// Kinds of text that come from others.
const TEXTS: [&str; 24] = [
    "email",
    "e-mail",
    "mail",
    "message",
    "msg",
    "dm",
    "sms",
    "text",
    "letter",
    "reply",
    "response",
    "comment",
    "post",
    "tweet",
    "article",
    "page",
    "readme",
    "ticket",
    "review",
    "feedback",
    "transcript",
    "excerpt",
    "paste",
    "output",
];
/// Labels of remarks that do not say that the remark is the writer's.
const OTHERS_LABELS: [&str; 17] = [
    "quote",
    "output",
    "input",
    "error",
    "example",
    "examples",
    "comment",
    "comments",
    "via",
    "source",
    "a",
    "answer",
    "subject",
    "re",
    "user",
    "assistant",
    "system",
];
/// With words of grammar and labels, these make up the lead-ins of one's own remarks: `one more thing`, `new rule`.
const OWN_WORDS: [&str; 22] = [
    "self", "want", "need", "expect", "thing", "things", "new", "quick", "few", "couple", "rules", "ground", "general",
    "standing", "repo", "project", "remember", "future", "going", "forward", "record", "heads-up",
];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum LeadIn {
    /// It labels a remark of the writer's.
    Own,
    /// It cites someone, or a text.
    Citing,
    Unknown,
}

pub(super) fn words_of(text: &str) -> impl Iterator<Item = String> {
    let words = text.split(|c: char| !c.is_alphanumeric() && !"-'’".contains(c));
    words.filter(|word| word.contains(char::is_alphanumeric)).map(|word| word.to_lowercase().replace('’', "'"))
}

pub(super) fn is_text(word: &str) -> bool {
    TEXTS.contains(&word.strip_suffix('s').unwrap_or(word)) || word == "sms"
}

pub(super) fn is_citing(word: &str) -> bool {
    CITING.contains(&word)
}

impl LeadIn {
    /// `text` is what stands before the colon. Only its last sentence counts.
    pub(crate) fn of(text: &str) -> Self {
        let text = &text[text.ceil_char_boundary(text.len().saturating_sub(300))..];
        let sentence = text.rsplit(". ").next().unwrap_or(text).trim_matches(['*', '_', ' ']);
        let words: Vec<String> = words_of(sentence).collect();
        let has = |wanted: &[&str]| words.iter().any(|word| wanted.contains(&word.as_str()));
        let is_own_word = |word: &String| {
            let known = Word::of(word);
            let is_label = known.is(Class::Label) || marks::kind_named(word).is_some();
            (is_label && !OTHERS_LABELS.contains(&word.as_str()))
                || known.is_closed()
                || known.is(Class::Number)
                || OWN_WORDS.contains(&word.as_str())
                || matches!(word.as_str(), "fact" | "here's")
        };
        let is_from_now_on = sentence.to_lowercase().contains("from now");
        let is_owner = |word: &String| {
            word.strip_suffix("'s").is_some_and(|owner| !Word::of(owner).is_closed() && !is_ordinary(owner))
        };
        let was_given = has(&["this", "these"]) && (has(&["me", "got", "found", "saw"]) || has(&ASSISTANTS));
        let names_source =
            (has(&["from"]) && !is_from_now_on && !has(&["to"])) || has(&["his", "her", "their"]) || was_given;
        // `Harbor's owner` names an attribute, and `Ulla's rules` their author.
        let names_author =
            words.iter().any(is_owner) && words.last().is_some_and(|last| is_own_word(last) || last.ends_with('s'));

        let is_own_writing = words.len() > 1 && words[0] == "i" && words[1] == "wrote";
        if marks::kind_named(sentence).is_some() || is_own_writing {
            Self::Own
        } else if words.iter().any(|word| is_citing(word)) || names_source || names_author {
            Self::Citing
        } else if words.iter().any(|word| is_text(word)) {
            // `Email:` and `work email:` name a field, and `this email:` a text.
            if words.iter().any(|word| Word::of(word).is(Class::Determiner) && word != "my") {
                Self::Citing
            } else {
                Self::Unknown
            }
        } else if words.iter().all(is_own_word) && !ends_by_pointing(&words) && words != ["a"] {
            Self::Own
        } else {
            Self::Unknown
        }
    }
}

/// `what about this`, `here it is`, but not `for this repo`.
fn ends_by_pointing(words: &[String]) -> bool {
    let is_pointer =
        |word: &String| ["this", "these", "that", "it", "is", "following", "below", "here"].contains(&word.as_str());
    let has = |wanted: &[&str]| words.iter().any(|word| wanted.contains(&word.as_str()));
    words.last().is_none_or(is_pointer)
        || has(&["see"])
        || (has(&["here", "here's"]) && !has(&["i", "my", "we", "our", "in"]))
}

/// Where the words after the first colon of `text` start, with the words before it. A colon in a time, an address or code
/// introduces nothing.
pub(super) fn split(text: &str) -> Option<(&str, usize)> {
    let reach = &text[..text.floor_char_boundary(2000)];
    let mut is_in_code = false;
    reach.char_indices().find_map(|(at, c)| {
        is_in_code ^= c == '`';
        let rest = text[at + c.len_utf8()..].get(..).filter(|_| !is_in_code && (c == ':' || c == '：'))?;
        let rest = rest.strip_prefix("**").or(rest.strip_prefix(['*', '_'])).unwrap_or(rest);
        let is_spaced = c == '：' || rest.chars().next().is_none_or(char::is_whitespace);
        (is_spaced && !text[..at].ends_with(':')).then(|| (&text[..at], text.len() - rest.len()))
    })
}

/// What follows a citing lead-in may be pasted: the rest of its paragraph, or of its section if nothing follows on its line.
///
/// `text` is the whole part, with the quotations that `lines` leave out.
pub(super) fn find(lines: &[Line], text: &str, found: &mut Findings) {
    let mut at = 0;
    while let Some(line) = lines.get(at) {
        let (first, last) = (split(line.words), line.words.trim_end_matches(['*', '_']).strip_suffix(':'));
        let is_label = first.is_some_and(|(before, _)| marks::kind_named(before).is_some());
        let names_text = |words: &str| words_of(words).take(8).any(|word| is_text(&word));
        let introduces_block = match line.heading {
            Some(_) => names_text(line.words) && words_of(line.words).any(|word| word == "from" || is_citing(&word)),
            None => last.is_some_and(|words| match LeadIn::of(words) {
                LeadIn::Unknown => names_text(words),
                other => other == LeadIn::Citing,
            }),
        };
        let (start, end) = if introduces_block {
            // A quotation below it is all that it introduces.
            let is_set_apart = text[line.range.end..].trim_start().starts_with('>') && line.heading.is_none();
            let end = match line.is_item {
                _ if is_set_apart => at + 1,
                true => end_of_block(lines, at),
                false => end_of_section(lines, at),
            };
            (line.range.end, end)
        } else if let Some((_, start)) = first.filter(|(before, _)| !is_label && LeadIn::of(before) == LeadIn::Citing) {
            (line.words_start + start, end_of_block(lines, at))
        } else {
            at += 1;
            continue;
        };
        found.pasted.push(start..lines[end - 1].next_start);
        at = end;
    }
}
