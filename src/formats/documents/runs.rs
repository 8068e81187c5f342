//! Joins the runs of text of a word processor's paragraph, and marks those that are struck out.

/// Struck and hidden words are kept for search, but are written as `~~words~~` since the author does not assert them.
#[derive(Default)]
pub(super) struct Runs {
    text: String,
    /// The struck runs since the last plain one. They are marked as a whole, because a word may be cut between them.
    struck: String,
}

impl Runs {
    pub(super) fn push(&mut self, text: &str, is_struck: bool) {
        if is_struck {
            self.struck.push_str(text);
        } else if !text.is_empty() {
            self.end_struck();
            self.text.push_str(text);
        }
    }

    pub(super) fn finish(mut self) -> String {
        self.end_struck();
        self.text
    }

    /// The spaces at the ends of each line stay outside the marks.
    fn end_struck(&mut self) {
        for line in self.struck.split_inclusive('\n') {
            match line.trim() {
                "" => self.text.push_str(line),
                words => self.text.push_str(&line.replacen(words, &format!("~~{words}~~"), 1)),
            }
        }
        self.struck.clear();
    }
}
