//! Turns tesseract's table of words into text, without the junk that it sees in photos and drawings.

/// A paragraph is kept if its letters have this confidence on average, out of 100.
const MIN_PARAGRAPH_CONFIDENCE: f32 = 60.0;
/// A page has text only if it has this many words that are both long and sure. Patterns give a few short ones.
const MIN_SURE_WORDS: usize = 2;
const SURE_CONFIDENCE: f32 = 85.0;
const MIN_SURE_WORD_BYTES: usize = 3;
/// A paragraph of this many words that is left out was probably writing, so its place is marked.
const MIN_ILLEGIBLE_WORDS: usize = 8;

const PAGE_LEVEL: &str = "1\t";
const WORD_LEVEL: &str = "5";

struct Word<'a> {
    /// The number of its block, and of its paragraph within that.
    paragraph: (&'a str, &'a str),
    line: &'a str,
    confidence: f32,
    text: &'a str,
}

/// Returns the text of the one page in a table, with a blank line after each paragraph. `None` if it has no page.
pub(crate) fn page_text(table: &str) -> Option<String> {
    if !table.lines().any(|row| row.starts_with(PAGE_LEVEL)) {
        return None;
    }
    let words: Vec<Word> = table.lines().filter_map(Word::parse).collect();
    let mut text = String::new();
    let mut sure_words = 0;
    for paragraph in words.chunk_by(|a, b| a.paragraph == b.paragraph) {
        if is_legible(paragraph) {
            sure_words += paragraph.iter().filter(|word| word.is_sure()).count();
            push_paragraph(paragraph, &mut text);
        } else if paragraph.len() >= MIN_ILLEGIBLE_WORDS {
            text.push_str("…\n\n");
        }
    }
    Some(if sure_words >= MIN_SURE_WORDS { text } else { String::new() })
}

fn is_legible(paragraph: &[Word]) -> bool {
    let letters: usize = paragraph.iter().map(Word::letter_bytes).sum();
    let confidence: f32 = paragraph.iter().map(|word| word.confidence * word.letter_bytes() as f32).sum();
    letters > 0 && confidence >= MIN_PARAGRAPH_CONFIDENCE * letters as f32
}

fn push_paragraph(paragraph: &[Word], text: &mut String) {
    for line in paragraph.chunk_by(|a, b| a.line == b.line) {
        let words: Vec<&str> = line.iter().map(|word| word.text).collect();
        text.push_str(&words.join(" "));
        text.push('\n');
    }
    text.push('\n');
}

impl<'a> Word<'a> {
    /// Returns `None` for a row that is no word.
    fn parse(row: &'a str) -> Option<Self> {
        let cells: Vec<&str> = row.split('\t').collect();
        let [WORD_LEVEL, _page, block, paragraph, line, .., confidence, text] = cells[..] else { return None };
        let word =
            Self { paragraph: (block, paragraph), line, confidence: confidence.parse().ok()?, text: text.trim() };
        (!word.text.is_empty()).then_some(word)
    }

    fn letter_bytes(&self) -> usize {
        self.text.matches(char::is_alphanumeric).map(str::len).sum()
    }

    fn is_sure(&self) -> bool {
        self.confidence >= SURE_CONFIDENCE && self.letter_bytes() >= MIN_SURE_WORD_BYTES
    }
}
