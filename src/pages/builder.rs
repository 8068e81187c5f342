//! Writes a page of compiled knowledge, and keeps it within its size.

use std::fmt::Write;

use super::markdown::{
    PAGE_BYTES, by_model, chosen_by_model, front_matter, link, shorten, speaker_prefix, voice_label,
};
use crate::{
    extract::Quote,
    formats::{inert, prose},
    knowledge::{Cited, Later, Origin, View},
    model::NameKey,
};

/// As a limit in bytes, this lets a list or some sections take all the room that is left on the page.
pub(super) const REST_OF_PAGE: usize = usize::MAX;

/// This much is kept free for the last lines, which say where the rest is.
const FOOTER_BYTES: usize = 1200;
/// This much is kept free in each section, for the markup of its heading and the line that says how many are left out.
const SECTION_OVERHEAD_BYTES: usize = 70;
/// No more lines than this could fit in a section, so further ones are only counted.
const MAX_SECTION_LINES: usize = 200;
const QUOTE_BYTES: usize = 420;
const FILE_NAME_BYTES: usize = 60;
const ZERO_WIDTH_SPACE: char = '\u{200b}';

/// A Markdown page that is being written from top to bottom.
pub(super) struct PageBuilder<'v, 'k> {
    pub view: &'v View<'k>,
    /// The page's folder, such as `wiki/`.
    folder: &'v str,
    text: String,
}

/// Lines under a heading, which compete with those of other sections for room.
pub(super) struct Section {
    pub heading: &'static str,
    /// The most important come first.
    lines: Vec<String>,
    /// How many lines it takes in each turn.
    weight: usize,
    /// How many lines it would have if there were room for all.
    total: usize,
    /// Where the reader can find the lines that don't fit.
    rest: String,
}

impl Section {
    pub(super) fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }
}

/// These methods lay the page out.
impl<'v, 'k> PageBuilder<'v, 'k> {
    /// Starts the page at `path` with its front matter, which holds `fields`, and its title.
    pub(super) fn new(view: &'v View<'k>, path: &'v str, fields: &[(&str, serde_json::Value)], title: &str) -> Self {
        let folder = path.rfind('/').map_or("", |slash| &path[..=slash]);
        let text = format!("{}# {}\n", front_matter(fields), inert::inline(title));
        Self { view, folder, text }
    }

    pub(super) fn write_paragraph(&mut self, text: &str) {
        let _ = writeln!(self.text, "\n{text}");
    }

    /// Writes a heading and as many of `items` as fit in `max_bytes`, a line each, and returns how many did.
    /// An empty heading is left out. If no item fits, nothing is written.
    pub(super) fn write_list<T>(
        &mut self,
        heading: &str,
        items: impl IntoIterator<Item = T>,
        max_bytes: usize,
        line: impl Fn(&Self, T) -> String,
    ) -> usize {
        let mut body = if heading.is_empty() { "\n".to_owned() } else { format!("\n## {heading}\n") };
        let mut shown = 0;
        for item in items {
            let line = line(self, item);
            if body.len() + line.len() >= max_bytes.min(self.room()) {
                break;
            }
            body += &line;
            body.push('\n');
            shown += 1;
        }
        if shown > 0 {
            self.text += &body;
        }
        shown
    }

    /// Prepares a section with a line for each item, for [`Self::write_sections`].
    /// `rest` tells the reader where to find the items that don't fit.
    pub(super) fn section<T>(
        &self,
        heading: &'static str,
        weight: usize,
        rest: &str,
        items: impl IntoIterator<Item = T>,
        line: impl Fn(T) -> String,
    ) -> Section {
        let mut items = items.into_iter();
        let lines: Vec<String> = items.by_ref().take(MAX_SECTION_LINES).map(line).collect();
        let total = lines.len() + items.count();
        Section { heading, lines, weight, total, rest: rest.to_owned() }
    }

    /// Writes sections that share `max_bytes` by their weights. A line is whole or absent.
    /// Empty sections are left out.
    pub(super) fn write_sections(&mut self, sections: &[Section], max_bytes: usize) {
        let sections: Vec<&Section> = sections.iter().filter(|section| !section.is_empty()).collect();
        let overhead: usize = sections.iter().map(|section| section.heading.len() + SECTION_OVERHEAD_BYTES).sum();
        let line_counts = share_room(&sections, max_bytes.min(self.room()).saturating_sub(overhead));
        for (section, shown) in sections.into_iter().zip(line_counts) {
            let _ = writeln!(self.text, "\n## {}", section.heading);
            for line in &section.lines[..shown] {
                let _ = writeln!(self.text, "{line}");
            }
            if section.total > shown {
                let _ = writeln!(self.text, "- {} more: {}", section.total - shown, section.rest);
            }
        }
    }

    /// How many more bytes may be written before the footer.
    pub(super) fn room(&self) -> usize {
        (PAGE_BYTES - FOOTER_BYTES).saturating_sub(self.text.len())
    }

    /// Ends the page with `footer`, which may be empty, and returns its text.
    pub(super) fn finish(mut self, footer: &str) -> String {
        if !footer.is_empty() {
            self.write_paragraph(footer);
        }
        self.text
    }
}

/// These methods make the pieces of a line. They write nothing, and their links are relative to the page's folder.
impl PageBuilder<'_, '_> {
    /// A link to `path`, which starts at the root. The label is escaped, so it may be the user's text.
    pub(super) fn link(&self, label: &str, path: &str) -> String {
        match path.strip_prefix(self.folder) {
            Some(below) => link(&inert::label(label), below, 0),
            None => link(&inert::label(label), path, self.folder.matches('/').count()),
        }
    }

    /// A link to the page of the entity that goes by `name`, or just the label if it has none.
    pub(super) fn entity_link(&self, label: &str, name: NameKey) -> String {
        self.wiki_link(label, name).unwrap_or_else(|| inert::inline(label))
    }

    fn wiki_link(&self, label: &str, name: NameKey) -> Option<String> {
        let (_, _, stem) = self.view.page_of(name)?;
        Some(self.link(label, &format!("wiki/{stem}.md")))
    }

    /// Says where a quote is from and whose voice it is in, as in `(ops.md:4, perhaps pasted)`.
    pub(super) fn source(&self, origin: &Origin, quote: &Quote) -> String {
        self.source_with(origin, quote, voice_label(quote.voice))
    }

    /// Like [`Self::source`], with `remark` in place of the label of the voice.
    pub(super) fn source_with(&self, origin: &Origin, quote: &Quote, remark: &str) -> String {
        let file_name = origin.mount_path.rsplit('/').next().unwrap_or_default();
        let label = format!("{}:{}", shorten(file_name, FILE_NAME_BYTES), quote.lines.0);
        let link = self.link(&label, &origin.mount_path);
        let device =
            if origin.path.is_remote() { format!(", {}", inert::inline(origin.path.source())) } else { String::new() };
        format!("({link}{device}{remark})")
    }

    /// Like [`Self::all_words`], but a long text is cut short.
    pub(super) fn words(&self, markdown: &str) -> String {
        self.all_words(&shorten(markdown, QUOTE_BYTES))
    }

    /// Like [`Self::words`], but each link leads to what its name means in the document `origin`.
    pub(super) fn words_in(&self, origin: &Origin, markdown: &str) -> String {
        self.all_words_in(origin, &shorten(markdown, QUOTE_BYTES))
    }

    /// Like [`Self::words_in`], but the text is never cut short.
    pub(super) fn all_words_in(&self, origin: &Origin, markdown: &str) -> String {
        self.linked_words(markdown, |name| self.view.meaning_in(origin, name))
    }

    /// The words of a quote without their markup, and its wikilinks as links.
    pub(super) fn all_words(&self, markdown: &str) -> String {
        self.linked_words(markdown, |name| name)
    }

    /// `meaning` gives the name that the target of a link stands for.
    fn linked_words(&self, markdown: &str, meaning: impl Fn(NameKey) -> NameKey) -> String {
        let escape = |text: &str| {
            let mut escaped = inert::inline(text);
            // Right before a link, `!` would make it an image.
            if text.ends_with('!') {
                escaped.push(ZERO_WIDTH_SPACE);
            }
            escaped
        };
        let link = |target: &str, label: &str| self.wiki_link(label, meaning(NameKey::of(target)));
        prose::reworded(markdown, escape, link).trim_end_matches(ZERO_WIDTH_SPACE).to_owned()
    }

    /// Ends a line that still stands with the sentence that may have changed it.
    pub(super) fn later(&self, later: Option<&Later>) -> String {
        let cited = later.map(|Later { origin, quote, .. }| Cited { origin, quote });
        cited.map(|cited| format!("; later: {}", self.quote(cited))).unwrap_or_default()
    }

    /// A quote with its speaker and its source, as in `Ana: “We moved to Nix.” (ops.md:4)`.
    pub(super) fn quote(&self, Cited { origin, quote }: Cited) -> String {
        let speaker = speaker_prefix(quote.by.as_deref());
        let source = self.source(origin, quote);
        match quote.rewording() {
            Some(sentence) => format!("{speaker}{}{} {source}", inert::inline(sentence), by_model(quote.model())),
            None => {
                let words = self.words_in(origin, &quote.text);
                format!("{speaker}“{words}”{} {source}", chosen_by_model(quote.model()))
            }
        }
    }
}

/// Returns how many lines of each section fit in `room` bytes.
///
/// The sections take turns, and in its turn each takes as many lines as its weight. A section drops out when it has no
/// more lines, or when its next one doesn't fit.
fn share_room(sections: &[&Section], mut room: usize) -> Vec<usize> {
    let mut line_counts = vec![0; sections.len()];
    let mut competing: Vec<usize> = (0..sections.len()).collect();
    while !competing.is_empty() {
        competing.retain(|&index| take_turn(sections[index], &mut line_counts[index], &mut room));
    }
    line_counts
}

/// Takes a section's next lines out of `room`, and returns whether the section gets another turn.
fn take_turn(section: &Section, taken: &mut usize, room: &mut usize) -> bool {
    for _ in 0..section.weight {
        let Some(line) = section.lines.get(*taken) else { return false };
        let bytes = line.len() + "\n".len();
        if bytes > *room {
            return false;
        }
        *room -= bytes;
        *taken += 1;
    }
    true
}
