//! The latest questions that found no good match, for `gaps.md`. They are masked, stay in the store, and are never compiled.

use std::{collections::VecDeque, fs, path::PathBuf};

use jiff::civil::Date;
use parking_lot::Mutex;

use crate::privacy;

/// Each of them is searched for again when `gaps.md` is read, so only a few are kept.
const MOST_QUESTIONS: usize = 20;
const LONGEST_QUESTION: usize = 500;
/// From this character on come the scripts that put no spaces between words.
const FIRST_CJK_CHARACTER: char = '\u{2e80}';

pub(crate) struct Questions {
    path: PathBuf,
    state: Mutex<State>,
}

struct State {
    /// The latest first, each with the day on which it was last asked.
    asked: VecDeque<(String, Date)>,
    is_saved: bool,
}

impl Questions {
    pub(crate) fn open(path: PathBuf) -> Self {
        let saved = fs::read(&path).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
        Self { path, state: Mutex::new(State { asked: saved.unwrap_or_default(), is_saved: true }) }
    }

    /// The latest first, each with the day on which it was last asked.
    pub(crate) fn all(&self) -> Vec<(String, Date)> {
        self.state.lock().asked.iter().cloned().collect()
    }

    pub(crate) fn add(&self, text: &str, today: Date) {
        if text.len() > LONGEST_QUESTION || could_be_a_password(text) {
            return;
        }
        let question = (privacy::mask_alone(text), today);
        let mut state = self.state.lock();
        if state.asked.contains(&question) {
            return;
        }
        state.asked.retain(|(earlier, _)| *earlier != question.0);
        state.asked.push_front(question);
        state.asked.truncate(MOST_QUESTIONS);
        state.is_saved = false;
    }

    /// Removes questions from the disk at once.
    pub(crate) fn remove(&self, is_unwanted: impl Fn(&str) -> bool) {
        let mut state = self.state.lock();
        state.asked.retain(|(question, _)| !is_unwanted(question));
        self.write(&mut state);
    }

    pub(crate) fn save(&self) {
        let mut state = self.state.lock();
        if !state.is_saved {
            self.write(&mut state);
        }
    }

    /// Losing the questions costs little, so a failure is not reported.
    fn write(&self, state: &mut State) {
        state.is_saved = true;
        if let Ok(bytes) = serde_json::to_vec(&state.asked) {
            fs::write(&self.path, bytes).ok();
        }
    }
}

/// People search for a password to check that it is not there, and no rule can tell a password when it stands alone.
fn could_be_a_password(text: &str) -> bool {
    let is_plain_word = |word: &&str| word.chars().all(|c| c.is_alphabetic() || "'\"?,.-".contains(c));
    let plain_words = text.split_whitespace().filter(is_plain_word).count();
    plain_words < 2 && !text.contains(|c: char| c >= FIRST_CJK_CHARACTER)
}
