//! Where in its part a block stands, and whether a sentence there says what is the case.

use std::sync::Arc;

use super::{MarkKind, Name, Quote};
use crate::extract::prose::{
    lexicon::{Class, Word},
    tokens::{Token, spell},
};
use crate::extract::structure::tables::Table;

/// Three words and a colon.
const LONGEST_LABEL: usize = 4;

#[derive(Default)]
pub(super) struct Place {
    /// The headings above it, but for the title.
    pub headings: Vec<(u8, String)>,
    /// By depth: the name that the list item above consists of, if it does.
    pub items: Vec<Option<Name>>,
    pub table: Table,
    pub top_blocks: usize,
    /// A question that the next block may answer, and the least depth at which it would.
    pub question: Option<(Arc<Quote>, usize)>,
    pub is_hypothetical: bool,
    lists_fixes: bool,
    /// The depth of a line such as `Options:`, while its list lasts.
    disclaimer: Option<usize>,

    /// What a line such as `Next steps:` makes of the list below it, and that line's depth.
    pub list_kind: Option<((MarkKind, bool), usize)>,
}

impl Place {
    pub(crate) fn enter_heading(&mut self, level: u8, text: String) {
        self.headings.retain(|(above, _)| *above < level);
        if level > 1 || self.top_blocks > 0 {
            self.headings.push((level, text));
        }
        self.is_hypothetical = self.headings.iter().any(|(_, heading)| is_hypothetical(heading));
        self.lists_fixes = self.headings.iter().any(|(_, heading)| lists_fixes(heading));
    }

    pub(crate) fn enter_block(&mut self, depth: usize) {
        self.disclaimer.take_if(|above| depth <= *above);
    }

    /// A short last line does the work of a heading for the list below it, as in an outline.
    pub(crate) fn leave_block(&mut self, depth: usize, last_line: &[Token]) {
        let label = (last_line.len() <= LONGEST_LABEL).then(|| spell(last_line));
        if label.is_some_and(|label| is_hypothetical(&label) || lists_fixes(&label)) {
            self.disclaimer.get_or_insert(depth);
        }
    }

    pub(crate) fn asserts(&self) -> bool {
        !self.is_hypothetical && !self.lists_fixes && self.disclaimer.is_none()
    }
}

/// `Considered options`, `Ideas`.
fn is_hypothetical(label: &str) -> bool {
    words(label).iter().any(|word| Word::of(word).is(Class::Hypothetical))
}

/// Under `Fixed`, a changelog words each fault as if it were still there.
fn lists_fixes(label: &str) -> bool {
    matches!(&*words(label).join(" "), "fixed" | "fixed issues" | "fixed bugs" | "bug fixes" | "bugfixes")
}

fn words(label: &str) -> Vec<String> {
    label.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}
