//! Reads a headline, such as `** TODO [#A] Ship it :work:`.

use std::collections::HashMap;

use super::inline;

const MAX_HEADING_LEVEL: usize = 6;

/// The words that make a headline a task, each with whether that task is done.
pub(super) struct Keywords<'a>(HashMap<&'a str, bool>);

impl<'a> Keywords<'a> {
    /// A file adds its own with a line such as `#+TODO: NEXT(n) WAIT | DONE`. With no bar, only the last means done.
    pub(super) fn of(lines: &[&'a str]) -> Self {
        let mut keywords = HashMap::from([("TODO", false), ("DONE", true)]);
        for (key, value) in lines.iter().filter_map(|line| inline::setting(line)) {
            if !matches!(key.as_str(), "todo" | "seq_todo" | "typ_todo") {
                continue;
            }
            let (open, done) = value.split_once('|').or_else(|| value.rsplit_once(' ')).unwrap_or(("", value));
            for (words, is_done) in [(open, false), (done, true)] {
                let names = words.split_whitespace().filter_map(|word| word.split('(').next());
                keywords.extend(names.map(|name| (name, is_done)));
            }
        }
        Self(keywords)
    }
}

pub(super) struct Headline<'a> {
    pub level: usize,
    /// Whether the task is done. It is `None` if the headline is no task.
    is_done: Option<bool>,
    title: &'a str,
    tags: Vec<&'a str>,
}

impl<'a> Headline<'a> {
    pub(super) fn parse(line: &'a str, keywords: &Keywords) -> Option<Self> {
        let rest = line.trim_start_matches('*');
        let level = line.len() - rest.len();
        if level == 0 || !rest.starts_with(char::is_whitespace) {
            return None;
        }
        let (title, tags) = match rest.trim_end().rsplit_once(char::is_whitespace) {
            Some((title, last)) if is_tag_list(last) => (title.trim(), tags_in(last).collect()),
            _ => (rest.trim(), Vec::new()),
        };
        let (first_word, after) = title.split_once(char::is_whitespace).unwrap_or((title, ""));
        let is_done = keywords.0.get(first_word).copied();
        // A keyword of the file's own, such as `WAIT`, says more than a box can, so it stays.
        let title = if matches!(first_word, "TODO" | "DONE") { after.trim() } else { title };
        Some(Self { level, is_done, title, tags })
    }

    pub(super) fn is_task(&self) -> bool {
        self.is_done.is_some()
    }

    pub(super) fn is_private(&self) -> bool {
        self.tags.iter().any(|tag| is_private_tag(tag))
    }

    pub(super) fn to_markdown(&self) -> String {
        let marker = match self.is_done {
            Some(true) => "- [x]".to_owned(),
            Some(false) => "- [ ]".to_owned(),
            None => "#".repeat(self.level.min(MAX_HEADING_LEVEL)),
        };
        let mut line = format!("{marker} {}", inline::to_markdown(self.title));
        // A private headline must match what was recorded before it got its tag, so that history loses it too.
        for tag in self.tags.iter().filter(|tag| !is_private_tag(tag)) {
            line += &format!(" #{}", tag.trim_start_matches('@'));
        }
        line
    }
}

pub(super) fn tags_in(list: &str) -> impl Iterator<Item = &str> {
    list.split(|c: char| c == ':' || c.is_whitespace()).filter(|tag| !tag.is_empty())
}

/// org-crypt encrypts what has the tag `crypt`, but a file may be saved while it is in the clear.
pub(super) fn is_private_tag(tag: &str) -> bool {
    tag.eq_ignore_ascii_case("private") || tag.eq_ignore_ascii_case("crypt")
}

fn is_tag_list(word: &str) -> bool {
    word.len() > 2 && word.starts_with(':') && word.ends_with(':')
}
