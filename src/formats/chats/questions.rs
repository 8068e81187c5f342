//! Pairs the questions that an agent asks through a tool with the answers that the user gave.

use serde_json::Value;

use super::message::{items_of, text_of};

/// Codex puts this before what the user typed in addition to a choice.
const NOTE_PREFIX: &str = "user_note: ";
/// This stands for the answer to a question that asked for a secret.
const HIDDEN_ANSWER: &str = "[masked-secret]";

pub(super) struct Exchange {
    /// The question and its options, which are the assistant's words.
    pub question: String,
    /// It is empty if the user gave none.
    pub answer: String,
}

pub(super) fn is_asked_by(tool: &str) -> bool {
    matches!(tool, "AskUserQuestion" | "request_user_input" | "ask_user")
}

/// `reply` is the call's structured result, which has the `answers`.
pub(super) fn exchanges(input: &Value, reply: &Value) -> Vec<Exchange> {
    let mut answers = reply["answers"].as_object().cloned().unwrap_or_default();
    // An answer that the agent put into its own call is not the user's.
    answers.retain(|key, answer| input["answers"][key] != *answer);

    let mut exchanges = Vec::new();
    for (index, question) in items_of(&input["questions"]).enumerate() {
        let words = question["question"].as_str().unwrap_or_default();
        // Claude Code files an answer under its question's words, Codex under its id, and Gemini CLI under its index.
        let keys = [words, question["id"].as_str().unwrap_or(words), &index.to_string()];
        let is_secret = question["isSecret"] == true || question["is_secret"] == true;
        let answer = match keys.iter().find_map(|key| answers.remove(*key)) {
            Some(_) if is_secret => HIDDEN_ANSWER.to_owned(),
            Some(answer) => answer_text(&answer),
            None => String::new(),
        };
        let notes = &reply["annotations"][words]["notes"];
        let are_users = !is_secret && *notes != input["annotations"][words]["notes"];
        let notes = notes.as_str().filter(|_| are_users).unwrap_or_default();
        let answer = format!("{answer}\n{notes}").trim().to_owned();
        exchanges.push(Exchange { question: with_options(words, &question["options"]), answer });
    }
    let unpaired = answers.values().map(|answer| Exchange { question: String::new(), answer: answer_text(answer) });
    exchanges.extend(unpaired);
    exchanges
}

fn answer_text(answer: &Value) -> String {
    let text = text_of(answer.get("answers").unwrap_or(answer)).unwrap_or_default();
    text.lines().map(|line| line.strip_prefix(NOTE_PREFIX).unwrap_or(line)).collect::<Vec<_>>().join("\n")
}

fn with_options(question: &str, options: &Value) -> String {
    let mut text = question.to_owned();
    for option in items_of(options) {
        let parts: Vec<&str> = ["label", "description"].iter().filter_map(|key| option[key].as_str()).collect();
        text += &format!("\n- {}", parts.join(": "));
    }
    text
}
