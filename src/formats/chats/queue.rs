//! Follows the prompts that were queued while Claude Code worked, so that each becomes one turn.
//!
//! A queued prompt may come again as a message or an attachment, which also says who sent it. So it is held until the
//! agent has replied, and is recorded from the queue only if it has not come again by then.

use std::{collections::VecDeque, mem};

use super::{message::spoken_text, recorder::Recorder};
use crate::model::speakers::{ASSISTANT, USER};

/// No more prompts than this are held. One more has the oldest recorded.
const MOST_HELD: usize = 64;

#[derive(Default)]
pub(super) struct Queue {
    /// The oldest is first.
    prompts: VecDeque<Prompt>,
}

struct Prompt {
    id: String,
    speaker: &'static str,
    time: Option<String>,
    text: String,
    state: State,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Waiting,
    /// The user took it back into the editor.
    Withdrawn,
    Sent,
    Recorded,
}

impl Queue {
    /// Applies an operation. `content` is empty if the record names no prompt. Returns false for an unknown operation.
    pub(super) fn apply(&mut self, recorder: &mut Recorder, operation: &str, content: &str) -> bool {
        match operation {
            "enqueue" => self.enqueue(recorder, content),
            "dequeue" | "remove" => self.mark_first_waiting(content, State::Sent),
            "popAll" | "popOne" => self.mark_first_waiting(content, State::Withdrawn),
            _ => return false,
        }
        true
    }

    fn enqueue(&mut self, recorder: &mut Recorder, content: &str) {
        let text = queued_text(content);
        self.replace_withdrawn(&text);
        // The harness queues its own notices too, and each opens with a tag.
        let speaker = if content.trim_start().starts_with('<') { ASSISTANT } else { USER };
        let id = recorder.position.line.to_string();
        let time = recorder.position.time.clone();
        self.prompts.push_back(Prompt { id, speaker, time, text, state: State::Waiting });
        if self.prompts.len() > MOST_HELD
            && let Some(mut oldest) = self.prompts.pop_front()
        {
            oldest.record(recorder);
        }
    }

    fn mark_first_waiting(&mut self, content: &str, state: State) {
        let text = queued_text(content);
        let is_meant = |prompt: &Prompt| prompt.state == State::Waiting && (content.is_empty() || prompt.text == text);
        if let Some(prompt) = self.prompts.iter_mut().find(|prompt| is_meant(prompt)) {
            prompt.state = state;
        }
    }

    /// A withdrawn prompt gives way to the next text if that extends it. Otherwise it stands as it was typed.
    fn replace_withdrawn(&mut self, text: &str) {
        self.prompts.retain(|prompt| prompt.state != State::Withdrawn || !text.contains(&prompt.text));
        for prompt in self.prompts.iter_mut().filter(|prompt| prompt.state == State::Withdrawn) {
            prompt.state = State::Sent;
        }
    }

    /// Adds the turn of a prompt that the log shows to have reached the agent, unless the queue has recorded it.
    pub(super) fn deliver(&mut self, recorder: &mut Recorder, speaker: &str, id: Option<&str>, text: &str) {
        if self.prompts.is_empty() {
            recorder.add_turn(speaker, id, text);
            return;
        }
        let spoken = queued_text(text);
        match self.take(&spoken) {
            Some(prompt) if prompt.state == State::Recorded => {}
            // It keeps its id, so it is the same turn as when the log ended with it still in the queue.
            Some(prompt) => recorder.add_turn(speaker, Some(&prompt.id), text),
            None => {
                self.replace_withdrawn(&spoken);
                self.drop_joined(&spoken);
                self.record_sent(recorder);
                recorder.add_turn(speaker, id, text);
            }
        }
    }

    /// Drops a prompt that the log shows to be the harness's own.
    pub(super) fn discard(&mut self, text: &str) {
        let text = queued_text(text);
        if self.take(&text).is_none() {
            // The harness may have put words of its own around it.
            self.prompts.retain(|prompt| prompt.state != State::Sent || !text.contains(&prompt.text));
        }
    }

    fn take(&mut self, text: &str) -> Option<Prompt> {
        let index = self.prompts.iter().position(|prompt| !text.is_empty() && prompt.text == text)?;
        self.prompts.remove(index)
    }

    /// Several prompts may be sent as the lines of one message. It also ends the wait for those that are recorded.
    fn drop_joined(&mut self, message: &str) {
        let lines = format!("\n{message}\n");
        let is_within = |prompt: &Prompt| !prompt.text.is_empty() && lines.contains(&format!("\n{}\n", prompt.text));
        self.prompts.retain(|prompt| prompt.state != State::Recorded && !is_within(prompt));
    }

    /// Records the prompts that have left the queue, and that the log has not shown again.
    pub(super) fn record_sent(&mut self, recorder: &mut Recorder) {
        for prompt in self.prompts.iter_mut().filter(|prompt| prompt.state == State::Sent) {
            prompt.record(recorder);
        }
    }

    /// Records every prompt that is still held, and forgets them all.
    pub(super) fn flush(&mut self, recorder: &mut Recorder) {
        for mut prompt in mem::take(&mut self.prompts) {
            prompt.record(recorder);
        }
    }

    pub(super) fn holds_unrecorded(&self) -> bool {
        self.prompts.iter().any(|prompt| prompt.state != State::Recorded && !prompt.text.is_empty())
    }
}

impl Prompt {
    fn record(&mut self, recorder: &mut Recorder) {
        if mem::replace(&mut self.state, State::Recorded) != State::Recorded {
            recorder.add_turn_at(self.time.clone(), self.speaker, Some(&self.id), &self.text);
        }
    }
}

/// Returns what was said in a queued prompt. A slash command with no arguments says nothing.
fn queued_text(content: &str) -> String {
    let spoken = spoken_text(content);
    let text = spoken.trim();
    let is_bare_command = text.strip_prefix('/').is_some_and(|name| !name.contains([' ', '\n', '/']));
    if is_bare_command { String::new() } else { text.to_owned() }
}
