//! Writes a page of compiled knowledge within its size.

use std::fmt::Write;

use super::markdown::{PAGE_BYTES, by_model, front_matter, link, shorten, voice_label};
use crate::{
    extract::Quote,
    formats::{inert, prose},
    knowledge::{Cited, Origin, View},
    model::NameKey,
};

/// Kept free for the last lines, which say where the rest is.
const FOOTER_BYTES: usize = 1200;
const QUOTE_BYTES: usize = 420;

pub(super) struct PageBuilder<'v, 'k> {
    pub view: &'v View<'k>,
    /// The page's folder, such as `wiki/`.
    folder: &'v str,
    text: String,
}

/// Lines that compete with other sections' for room, the most important first.
pub(super) struct Section {
    pub heading: &'static str,
    pub lines: Vec<String>,
    weight: usize,
    total: usize,
    /// Where those that don't fit are.
    rest: String,
}

impl<'v, 'k> PageBuilder<'v, 'k> {
    pub(crate) fn new(view: &'v View<'k>, path: &'v str, fields: &[(&str, serde_json::Value)], title: &str) -> Self {
        let folder = path.rfind('/').map_or("", |slash| &path[..=slash]);
        Self { view, folder, text: format!("{}# {}\n", front_matter(fields), inert::inline(title)) }
    }

    pub(crate) fn paragraph(&mut self, text: &str) {
        let _ = writeln!(self.text, "\n{text}");
    }

    /// A heading and as many of `items` as fit in `bytes`, a line each. Gives how many did.
    pub(crate) fn section<T>(
        &mut self,
        heading: &str,
        items: impl IntoIterator<Item = T>,
        bytes: usize,
        line: impl Fn(&Self, T) -> String,
    ) -> usize {
        let (mut body, mut shown) = (if heading.is_empty() { "\n".into() } else { format!("\n## {heading}\n") }, 0);
        for item in items {
            let line = line(self, item);
            if body.len() + line.len() >= bytes.min(self.room()) {
                break;
            }
            (body, shown) = (body + &line + "\n", shown + 1);
        }
        self.text += if shown > 0 { &body } else { "" };
        shown
    }

    /// Sections that share `bytes`, each in turn taking as many lines as its weight. A line is whole or absent.
    pub(crate) fn share(&mut self, sections: &[Section], bytes: usize) {
        const MORE_BYTES: usize = 70;
        let sections: Vec<&Section> = sections.iter().filter(|section| !section.lines.is_empty()).collect();
        let headings: usize = sections.iter().map(|section| section.heading.len() + MORE_BYTES).sum();
        let (mut left, mut taken) = (bytes.min(self.room()).saturating_sub(headings), vec![0; sections.len()]);
        let mut open: Vec<usize> = (0..sections.len()).collect();
        while !open.is_empty() {
            open.retain(|&at| {
                (0..sections[at].weight).all(|_| {
                    let rest = sections[at].lines.get(taken[at]).and_then(|line| left.checked_sub(line.len() + 1));
                    rest.inspect(|&rest| (left, taken[at]) = (rest, taken[at] + 1)).is_some()
                })
            });
        }
        for (section, taken) in sections.into_iter().zip(taken) {
            let more = (section.total > taken).then(|| format!("- {} more: {}", section.total - taken, section.rest));
            self.text += &format!("\n## {}\n", section.heading);
            self.text.extend(section.lines[..taken].iter().chain(&more).map(|line| format!("{line}\n")));
        }
    }

    /// A section of which only the first lines are written out, since no more could fit.
    pub(crate) fn lines<T>(
        &self,
        heading: &'static str,
        weight: usize,
        rest: String,
        items: impl IntoIterator<Item = T>,
        line: impl Fn(T) -> String,
    ) -> Section {
        let mut items = items.into_iter();
        let lines: Vec<String> = items.by_ref().take(200).map(line).collect();
        Section { heading, weight, rest, total: lines.len() + items.count(), lines }
    }

    pub(crate) fn room(&self) -> usize {
        (PAGE_BYTES - FOOTER_BYTES).saturating_sub(self.text.len())
    }

    pub(crate) fn finish(mut self, footer: &str) -> String {
        if !footer.is_empty() {
            self.paragraph(footer);
        }
        self.text
    }

    /// A link to `path`, which starts at the root. The label is the user's text.
    pub(crate) fn link(&self, label: &str, path: &str) -> String {
        match path.strip_prefix(self.folder) {
            Some(below) => link(&inert::label(label), below, 0),
            None => link(&inert::label(label), path, self.folder.matches('/').count()),
        }
    }

    /// A link to the page of the entity that goes by `name`, or just the label if it has none.
    pub(crate) fn named(&self, label: &str, name: NameKey) -> String {
        self.view
            .page_of(name)
            .map_or_else(|| inert::inline(label), |(_, _, stem)| self.link(label, &format!("wiki/{stem}.md")))
    }

    pub(crate) fn source(&self, origin: &Origin, quote: &Quote) -> String {
        self.source_with(origin, quote, voice_label(quote.voice))
    }

    /// `remark` stands in place of the label of its voice.
    pub(crate) fn source_with(&self, origin: &Origin, quote: &Quote, remark: &str) -> String {
        let name = origin.mount_path.rsplit('/').next().unwrap_or_default();
        let link = self.link(&format!("{}:{}", shorten(name, 60), quote.lines.0), &origin.mount_path);
        let device =
            if origin.path.is_remote() { format!(", {}", inert::inline(origin.path.source())) } else { String::new() };
        format!("({link}{device}{remark})")
    }

    /// The words of a quote without their markup, and its wikilinks as links.
    pub(crate) fn words(&self, markdown: &str) -> String {
        self.all_words(&shorten(markdown, QUOTE_BYTES))
    }

    pub(crate) fn all_words(&self, markdown: &str) -> String {
        // Before a link, `!` would make it an image.
        let words = |text: &str| inert::inline(text) + if text.ends_with('!') { "\u{200b}" } else { "" };
        let linked = |target: &str, label: &str| {
            Some(self.link(label, &format!("wiki/{}.md", self.view.page_of(NameKey::of(target))?.2)))
        };
        prose::reworded(markdown, words, linked).trim_end_matches('\u{200b}').to_owned()
    }

    /// `Ana: “We moved to Nix.” (ops.md:4)`
    pub(crate) fn quote(&self, Cited { origin, quote }: Cited) -> String {
        let by = quote.by.as_deref().map(|by| format!("{}: ", inert::inline(by))).unwrap_or_default();
        match quote.rewording() {
            Some(sentence) => {
                format!("{by}{}{} {}", inert::inline(sentence), by_model(quote.model()), self.source(origin, quote))
            }
            None => format!(
                "{by}“{}”{} {}",
                self.words(&quote.text),
                by_model(quote.model()).replacen("by", "chosen by", 1),
                self.source(origin, quote)
            ),
        }
    }
}
