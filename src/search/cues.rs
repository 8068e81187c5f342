//! What the wording of a turn or a question gives away. These rules are for English, and say nothing of other text.

use serde::{Deserialize, Serialize};

pub(super) const QUESTION_MARKS: [char; 2] = ['?', '？'];

/// How a turn is worded.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Manner {
    /// Whether it has a question in it, which the next speaker may answer.
    pub asks: bool,
    /// This runs from -100 for a turn that is all about the listener to 100 for one that is all about the speaker.
    pub personal: i8,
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
        Self { asks: text.contains(QUESTION_MARKS), personal: personal as i8 }
    }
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
