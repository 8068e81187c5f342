//! What the wording of a turn or a question gives away. These rules are for English, and say nothing of other text.

use serde::{Deserialize, Serialize};

use crate::formats::dates::month_number;

/// How a turn is worded.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Manner {
    /// It has a question in it, which the next speaker may answer.
    pub asks: bool,
    /// It says when something happened.
    pub tells_time: bool,
    /// From -100, all about the listener, to 100, all about the speaker.
    pub personal: i8,
}

impl Manner {
    pub fn of(text: &str) -> Self {
        let (mut own, mut other, mut tells_time) = (0, 0, false);
        for word in words(&text.to_ascii_lowercase()) {
            own += i32::from(matches!(word, "i" | "my" | "me" | "we" | "our"));
            other += i32::from(matches!(word, "you" | "your"));
            tells_time = tells_time || is_time_word(word);
        }
        Self {
            asks: text.contains(['?', '？']), tells_time, personal: (100 * (own - other) / (own + other + 1)) as i8
        }
    }
}

/// What a question is after.
pub(super) struct Intent {
    pub wants_time: bool,
    /// It asks what the assistant said, as in "what did you recommend".
    pub wants_assistant: bool,
}

impl Intent {
    pub fn of(question: &str) -> Self {
        let question = question.to_ascii_lowercase();
        let words: Vec<&str> = words(&question).collect();
        let is_unit = |word: &str| matches!(word.trim_end_matches('s'), "date" | "day" | "week" | "month" | "year");
        let asks_span = |run: &[&str]| {
            matches!(run, ["how", "long", ..])
                || matches!(run, ["what" | "which", unit, ..] | ["how", "many", unit] if is_unit(unit))
        };
        let is_telling = |word: &str| {
            matches!(
                word,
                "say"
                    | "said"
                    | "tell"
                    | "told"
                    | "give"
                    | "gave"
                    | "wrote"
                    | "write"
                    | "listed"
                    | "provided"
                    | "mention"
                    | "mentioned"
                    | "recommended"
                    | "suggested"
                    | "explained"
            )
        };
        let reports_speech = |run: &[&str]| match run {
            ["did", "you" | "assistant", ..] | ["you", "remind", "me"] => true,
            [before, "you" | "assistant", verb] => is_telling(verb) && !matches!(*before, "can" | "could" | "would"),
            _ => false,
        };
        let padded = [&[""], &words[..], &[""]].concat();
        Self {
            wants_time: words.first() == Some(&"when") || padded.windows(3).any(asks_span),
            wants_assistant: padded.windows(3).any(reports_speech),
        }
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty())
}

fn is_time_word(word: &str) -> bool {
    let is_year = word.len() == 4 && word.parse().is_ok_and(|year: u16| (1950..2100).contains(&year));
    matches!(
        word,
        "tonight"
            | "tomorrow"
            | "ago"
            | "last"
            | "next"
            | "recently"
            | "since"
            | "weekend"
            | "week"
            | "weeks"
            | "month"
            | "months"
            | "year"
            | "years"
    ) || (word.ends_with("day") && word.len() > 4)
        || is_year
        || (word.len() > 3 && month_number(word).is_some())
}
