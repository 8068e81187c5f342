//! The latest questions that found no good match. They are masked, stay in the store, and are never compiled.

use std::{collections::VecDeque, fs, path::PathBuf, time::SystemTime};

use anyhow::Result;
use jiff::civil::Date;
use parking_lot::Mutex;

use super::Engine;
use crate::{
    compile::View,
    model::{Hash, Match},
    pages, privacy,
    search::Query,
};

/// Each is searched for again when the page is read.
const KEPT: usize = 20;
const LONGEST: usize = 500;

pub(super) struct Questions {
    path: PathBuf,
    /// The latest first, and whether they have changed since they were saved.
    asked: Mutex<(VecDeque<(String, Date)>, bool)>,
    /// The page, and a hash of all that it was made from.
    page: Mutex<Option<(Hash, String)>>,
}

impl Questions {
    pub fn open(path: PathBuf) -> Self {
        let asked = fs::read(&path).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default();
        Self { path, asked: Mutex::new((asked, false)), page: Mutex::default() }
    }

    pub fn note(&self, text: &str, today: Date) {
        // People search for a password to check that it is not there, and alone it can't be known for one.
        let words =
            text.split_whitespace().filter(|word| word.chars().all(|c| c.is_alphabetic() || "'\"?,.-".contains(c)));
        if text.len() > LONGEST || (words.count() < 2 && !text.contains(|c: char| c >= '\u{2e80}')) {
            return;
        }
        let question = (privacy::mask_alone(text), today);
        let (asked, is_changed) = &mut *self.asked.lock();
        if !asked.contains(&question) {
            asked.retain(|(earlier, _)| *earlier != question.0);
            asked.push_front(question);
            asked.truncate(KEPT);
            *is_changed = true;
        }
    }

    pub fn remove(&self, is_unwanted: impl Fn(&str) -> bool) {
        let mut asked = self.asked.lock();
        asked.0.retain(|(question, _)| !is_unwanted(question));
        asked.1 = true;
        drop(asked);
        self.save();
    }

    /// Losing them costs little, so a failure is not reported.
    pub fn save(&self) {
        let mut asked = self.asked.lock();
        let bytes = std::mem::take(&mut asked.1).then(|| serde_json::to_vec(&asked.0).ok()).flatten();
        drop(asked);
        bytes.into_iter().for_each(|bytes| drop(fs::write(&self.path, bytes)));
    }
}

impl Engine {
    /// The text of `gaps.md`, and when it last changed.
    pub fn gaps(&self) -> Result<(String, SystemTime)> {
        self.await_knowledge();
        let (shared, snapshot, edition) = (&self.shared, self.snapshot(), self.edition());
        let (asked, today) = (shared.questions.asked.lock().0.clone(), shared.clock.today());
        let inputs = Hash::of(format!("{asked:?} {} {} {today}", snapshot.generation, edition.number));
        let mut kept = shared.questions.page.lock();
        let text = match &*kept {
            Some((known, text)) if *known == inputs => text.clone(),
            _ => {
                let mut open = Vec::new();
                for (text, day) in asked {
                    let ranking = crate::search::search(
                        &snapshot.index,
                        &Query::parse(&text, day),
                        snapshot.meaning().map(AsRef::as_ref),
                        false,
                    )?;
                    open.extend((ranking.quality != Match::Good).then_some((text, day)));
                }
                kept.insert((inputs, pages::gaps::page(&View::new(&edition.knowledge, shared.clock), &open))).1.clone()
            }
        };
        let modified = shared.library.times.lock().of("gaps.md", Hash::of(&text), SystemTime::now());
        Ok((text, modified))
    }
}
