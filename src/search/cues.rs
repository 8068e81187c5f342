//! What the wording of a turn or a question gives away. These rules are for English, and say nothing of other text.

use serde::{Deserialize, Serialize};

use crate::{
    extract::{Class, Word, is_ordinary},
    formats::{
        dates, periods,
        terms::{self, Kind},
    },
};

pub(super) const QUESTION_MARKS: [char; 2] = ['?', '？'];

/// How a turn is worded.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Manner {
    /// Whether it has a question in it, which the next speaker may answer.
    pub asks: bool,
    /// This runs from -100 for a turn that is all about the listener to 100 for one that is all about the speaker.
    pub personal: i8,
    pub has_number: bool,
    /// It is no more than a correction of a number, such as `actually make that 5`.
    pub corrects_number: bool,
}

impl Manner {
    pub(crate) fn of(text: &str) -> Self {
        let mut first_person = 0;
        let mut second_person = 0;
        for word in words(&text.to_ascii_lowercase()) {
            first_person += i32::from(matches!(word, "i" | "my" | "me" | "we" | "our"));
            second_person += i32::from(matches!(word, "you" | "your"));
        }
        let personal = 100 * (first_person - second_person) / (first_person + second_person + 1);
        let has_number = text.contains(|c: char| c.is_ascii_digit());
        let corrects_number = has_number && is_bare_correction(text);
        Self { asks: text.contains(QUESTION_MARKS), personal: personal as i8, has_number, corrects_number }
    }
}

fn is_bare_correction(text: &str) -> bool {
    const MOST_BYTES: usize = 60;
    if text.len() > MOST_BYTES || text.contains(QUESTION_MARKS) {
        return false;
    }
    let text = text.to_ascii_lowercase();
    let words: Vec<&str> = words(&text).collect();
    let has_cue = matches!(words[..], ["actually" | "sorry" | "correction" | "oops" | "wait", ..] | ["no", "wait", ..])
        || words.windows(2).any(|pair| matches!(pair, ["make" | "scratch", "that"] | ["i", "meant"]));
    // It may have a unit after its number, and no other word of its own.
    let is_number = |word: &&str| word.starts_with(|c: char| c.is_ascii_digit());
    let is_frame = |word: &&str| {
        Word::of(word).is_closed() || matches!(*word, "correction" | "wait" | "make" | "scratch" | "meant" | "sorry")
    };
    let number = words.iter().position(is_number).unwrap_or_default();
    let after = words[number..].iter().filter(|word| !is_frame(word) && !is_number(word));
    has_cue && words[..number].iter().all(is_frame) && after.count() <= 1
}

/// The sort of thing that a question asks for, where its first words tell.
#[derive(Clone, Copy)]
pub(super) enum Wanted {
    Time,
    Number,
    Name,
}

impl Wanted {
    pub(super) fn by(question: &str) -> Option<Self> {
        let question = question.to_ascii_lowercase();
        match words(&question).take(2).collect::<Vec<_>>()[..] {
            ["when", ..] | ["what" | "which", "time" | "day" | "days" | "date" | "month" | "year"] => Some(Self::Time),
            ["how", "many" | "much" | "long" | "old" | "big" | "far"] => Some(Self::Number),
            ["who" | "whose", ..] => Some(Self::Name),
            _ => None,
        }
    }

    pub(super) fn is_in(self, sentence: &str) -> bool {
        let lower = sentence.to_ascii_lowercase();
        let is_number = |word: &str| word.contains(|c: char| c.is_ascii_digit()) || Word::of(word).is(Class::Number);
        match self {
            Self::Time => words(&lower).any(|word| is_number(word) || is_word_of_time(word)),
            Self::Number => words(&lower).any(is_number),
            Self::Name => words(&lower).any(|word| !is_ordinary(word) && !is_number(word)),
        }
    }
}

fn is_word_of_time(word: &str) -> bool {
    let word = word.trim_end_matches('s');
    let is_relative = matches!(word, "yesterday" | "today" | "tomorrow" | "ago" | "last" | "next" | "past");
    let is_unit = matches!(word, "day" | "night" | "week" | "weekend" | "month" | "year");
    is_relative || is_unit || dates::weekday(word).is_some() || dates::month_number(word).is_some()
}

/// Whether a term could be a part of a date.
pub(super) fn is_word_of_date(term: &str) -> bool {
    periods::day(term).is_some() || (term.len() == 4 && term.parse::<u16>().is_ok()) || is_word_of_time(term)
}

/// `who came on 6 May 2026` gives `who came`.
pub(super) fn without_date(question: &str) -> String {
    let mut kept: Vec<&str> = Vec::new();
    for word in question.split_whitespace() {
        let bare = word.trim_matches(|c: char| !c.is_alphanumeric()).to_lowercase();
        if is_word_of_date(&bare) {
            kept.pop_if(|before| Word::of(before).is(Class::Preposition));
        } else {
            kept.push(word);
        }
    }
    kept.join(" ")
}

/// The terms of the labels under which minutes list what a query's term asks for.
pub(super) fn labels_for(term: &str) -> &'static [&'static str] {
    if term == "attend" { &["present", "attende", "particip"] } else { &[] }
}

pub(super) fn is_question(text: &str) -> bool {
    let lower = text.to_ascii_lowercase();
    let opens_question = |word: &str| word.starts_with("wh") && Word::of(word).is_closed() || word == "how";
    // `can I mock the database` is a question, and `can opener` is none.
    let asks_yes_or_no =
        words(&lower).next().is_some_and(|word| Word::of(word).is(Class::Auxiliary)) && words(&lower).nth(3).is_some();
    text.trim_end().ends_with(QUESTION_MARKS)
        || asks_yes_or_no
        || words(&lower).next().is_some_and(|word| opens_question(word) || word == "list")
}

/// This is true of `how many`, of `list` and `all`, and of `what books` and `which cities`.
pub(super) fn asks_for_list(question: &str) -> bool {
    let question = question.to_ascii_lowercase();
    let is_plural =
        |word: &str| word.ends_with('s') && word.len() > 3 && !word.ends_with("ss") && !Word::of(word).is_closed();
    match words(&question).take(3).collect::<Vec<_>>()[..] {
        ["how", "many", ..] | ["list" | "all", ..] | ["what" | "who", "are" | "were", ..] => true,
        ["what" | "which", ref next @ ..] => {
            next.iter().take_while(|word| !Word::of(word).is_closed()).any(|word| is_plural(word))
        }
        _ => false,
    }
}

/// Whether the question has no topic but a time, as `what did I do last week` has none.
pub(super) fn asks_only_what_happened(question: &str) -> bool {
    let has_topic = |word: &str| {
        let mut is_content = false;
        terms::each(word, |_, kind| is_content |= kind == Kind::Word);
        let is_general = matches!(Word::of(word).base, "happen" | "do" | "go" | "work") || matches!(word, "new" | "up");
        is_content && !is_general && !is_word_of_date(word) && !Word::of(word).is(Class::Number)
    };
    !question.to_lowercase().split(|c: char| !c.is_alphanumeric()).any(has_topic)
}

/// Whether the question asks how a problem was solved, or what caused it.
pub(super) fn asks_for_fix(question: &str) -> bool {
    words(&question.to_ascii_lowercase()).any(|word| is_word_of_fix(word) || word == "why")
}

pub(super) fn is_word_of_fix(word: &str) -> bool {
    ["fix", "solv", "resolv", "caus"].iter().any(|stem| word.starts_with(stem))
}

/// Whether a question may ask what the assistant said, as in "what did you recommend".
pub(super) fn asks_of_assistant(question: &str) -> bool {
    #[rustfmt::skip]
    const SPEECH_VERBS: [&str; 15] = [
        "say", "said", "tell", "told", "give", "gave", "wrote", "write", "listed", "provided", "mention", "mentioned",
        "recommended", "suggested", "explained",
    ];
    let question = question.to_ascii_lowercase();
    // With an empty word at each end, a pair of words matches at the start and at the end of the question too.
    let padded: Vec<&str> = [""].into_iter().chain(words(&question)).chain([""]).collect();
    padded.windows(3).any(|window| match window {
        ["did", "you" | "assistant", ..]
        | [_, "we", "discussed" | "talked"]
        | ["our", "previous" | "last" | "earlier", "conversation" | "chat" | "discussion"] => true,
        // "Remind me to" asks for a reminder, and "can you tell" is a request. Neither looks back.
        ["remind", "me", next] => *next != "to",
        [before, "you" | "assistant", verb] => {
            SPEECH_VERBS.contains(verb) && !matches!(*before, "can" | "could" | "would")
        }
        _ => false,
    })
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn looking_back_at_a_talk_takes_in_the_assistant() {
        for question in ["What did you advise?", "Maybe you could remind me of its name", "the plan we discussed"] {
            assert!(asks_of_assistant(question), "{question}");
        }
        for question in ["Can you remind me to pay the rent?", "Could you tell me where I live?"] {
            assert!(!asks_of_assistant(question), "{question}");
        }
    }
}
