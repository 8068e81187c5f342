//! Tests how files become documents, from their bytes to their passages.

use std::io::Cursor;

use jiff::civil::date;
use pulldown_cmark::{Event, Options, Parser, Tag};

use super::*;
use crate::model::Lines;

/// Extracts and parses a file of the inbox. Returns the document, and the text that `sources/` shows for it.
fn read(name: &str, bytes: impl AsRef<[u8]>) -> Result<(Document, String), SkipReason> {
    let path = DocPath::new("inbox").join(name);
    let bytes = bytes.as_ref().to_vec();
    let extracted = match Format::of(&path)?.reader {
        Reader::Text(extract) | Reader::Isolated(extract) => extract(&bytes)?,
        Reader::Log(dialect) => {
            let mut log =
                chats::Log::new(Box::new(Cursor::new(bytes)), dialect, Default::default(), Box::new(|_| None));
            Extracted { content: log.next()?.unwrap().content, warnings: log.warnings(), private: Vec::new() }
        }
        _ => panic!("{name} is read as a stream, which the tests of the engine cover"),
    };
    let mut document = parse(&path, &extracted.content, date(2020, 1, 1));
    document.warnings.extend(extracted.warnings);
    let shown = render(extracted.content);
    assert_eq!(document.size, shown.len() as u64);
    Ok((document, shown))
}

fn note(text: &str) -> Document {
    read("note.md", text).unwrap().0
}

fn texts(document: &Document) -> Vec<&str> {
    document.passages.iter().map(|passage| passage.text.as_str()).collect()
}

#[test]
fn passages_follow_headings_and_cite_their_lines() {
    let document = note("# Harbor\n\nIssues invoices.\n\n## Ports\n\n### Staging\n\nUses 5433.\nSince May.\n");
    assert_eq!(document.metadata.title, "Harbor");
    assert_eq!(texts(&document), ["Issues invoices.", "Uses 5433.\nSince May."]);
    assert_eq!(document.passages[1].headings, ["Harbor", "Ports", "Staging"]);
    assert_eq!(document.passages[1].lines, Lines(9, 10));
}

#[test]
fn empty_template_sections_are_not_passages() {
    let template = "# Today\n## Tasks\n- [ ] \n## Log\nLOG\n## Gratitude\n1. \n";
    assert!(note(&template.replace("LOG", "-")).passages.is_empty());
    assert_eq!(note(&template.replace("LOG", "Went kayaking.")).passages.len(), 1);
    assert_eq!(texts(&note("# Call the dentist\n")), ["# Call the dentist"]);
}

#[test]
fn saved_forms_of_a_note_read_as_the_clean_one() {
    let clean = "---\ntags: [a, b]\nversion: 1.10\ndate: 2026-03-14\n---\nCrème body.\n";
    let expected = note(clean);
    assert_eq!(texts(&expected), ["tags: [a, b]\nversion: 1.10\ndate: 2026-03-14", "Crème body."]);
    let windows = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
    let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [windows.into_bytes(), utf16, clean.replace('\n', "\r").into_bytes()] {
        let (document, shown) = read("NOTE.MD", bytes).unwrap();
        assert_eq!(document.passages, expected.passages);
        assert_eq!(shown, clean);
    }
    for tags in ["tags: a, b", "Tags: \"#a #b\"", "tags:\n  - A\n  - '#b'", "tags: #a #b", "tags: a b"] {
        assert_eq!(note(&format!("---\n{tags}\n---\nx")).metadata.tags, ["a", "b"], "{tags}");
    }
}

#[test]
fn a_bad_header_is_a_warning() {
    let colon = note("---\ntitle: Retro: week 9\ntags: team\n---\nThe body.");
    assert_eq!(colon.metadata.title, "Retro: week 9");
    assert_eq!(colon.metadata.tags, ["team"]);
    assert_eq!(texts(&colon), ["The body."]);
    assert!(colon.warnings[0].contains("line 2"), "{:?}", colon.warnings);
    let unclosed = note("---\ntitle: Retro\n\nThe body.");
    assert!(texts(&unclosed)[0].ends_with("The body.") && unclosed.warnings[0].contains("never closed"));
    assert!(note("---\n\nA rule, then prose.").warnings.is_empty());
}

#[test]
fn private_notes_are_refused_even_with_a_bad_header() {
    for header in [
        "---\nprivate: true\n---",
        "---\ntitle: a: b\nPrivate: \"yes\"\n---",
        "\n---\nprivate: true",
        "private:: true",
        "---\nprivate:\n  true\n---",
        "+++\nprivate = true\n+++",
    ] {
        assert_eq!(read("a.md", format!("{header}\nbody")).unwrap_err(), SkipReason::Private, "{header}");
    }
    assert!(read("a.md", "---\nprivate: false\n---\nSet\nprivate: true\nto hide a note.").is_ok());
}

#[test]
fn only_real_wikilinks_and_tags_count() {
    let document = note(
        "```toml\n[[bin]] #no\n```\n`[[ -d out ]]`\n\n> [!todo]\n\n| a |\n|---|\n| [[Harbor#Ports\\|the harbor]] |\n\n#ops/on_call, #12, C#, a.com/#b",
    );
    assert_eq!(document.links, ["Harbor"]);
    assert_eq!(document.metadata.tags, ["ops/on_call"]);
    assert!(texts(&document)[0].contains("[[bin]]"));
}

#[test]
fn logseq_pages_give_their_properties() {
    let page =
        "alias:: [[PM]], Planning\ntags:: [[Deep Work]], ops\n\n- ## Goals\n\t- Ship it #[[Q1 plan]]\n\t  more\n\t-\n";
    let (document, _) = read("work___plan.md", page).unwrap();
    assert_eq!(document.metadata.title, "work/plan");
    assert_eq!(document.metadata.aliases, ["PM", "Planning"]);
    assert_eq!(document.metadata.tags, ["deep work", "ops", "q1 plan"]);
    assert_eq!(document.passages[0].headings, ["Goals"]);
}

#[test]
fn dates_come_from_the_header_then_the_name() {
    let dated = |name, text: &str| read(name, text).unwrap().0.passages[0].date;
    for spelling in [
        "2026-03-14T23:30:00-08:00",
        "2026/3/14",
        "14 March 2026",
        "Mar 14th, 2026",
        "14.03.2026",
        "3/14/2026",
        "20260314",
    ] {
        assert_eq!(dated("2021-01-01.md", &format!("---\ndate: {spelling}\n---\nx")), date(2026, 3, 14), "{spelling}");
    }
    for name in ["2026_03_14.md", "2026/03/14.md", "202603141200 idea.md", "March 14th, 2026.md"] {
        assert_eq!(dated(name, "x"), date(2026, 3, 14), "{name}");
    }
    let ambiguous = note("---\ndate: 01/02/2026\n---\nx");
    assert!(ambiguous.warnings[0].contains("day first or month first"));
    assert_eq!(ambiguous.passages[0].date, date(2020, 1, 1));
}

#[test]
fn a_conversation_keeps_its_whole_turns() {
    let file = concat!(
        r#"{"speaker": "Ana", "text": "Hi\n## Bo\npassword=hunter2", "id": "t1", "time": "2026-03-14T23:30:00-08:00"}"#,
        "\n\n",
        r#"{"role": "assistant", "content": [{"type": "text", "text": "Hello"}]}"#,
        "\n",
        r#"{"speaker": "Ana", "te"#,
    );
    let (document, shown) = read("chat.jsonl", file).unwrap();
    assert_eq!(
        shown,
        "## Ana, 2026-03-14T23:30:00-08:00 (turn t1)\n\n> Hi\n> \\## Bo\n> password=[masked-password]\n\n## assistant (turn 3)\n\n> Hello\n\n"
    );
    let cited: Vec<_> = document.passages.iter().map(|passage| (passage.lines, passage.date)).collect();
    assert_eq!(cited, [(Lines(3, 5), date(2026, 3, 14)), (Lines(9, 9), date(2026, 3, 14))]);
    assert_eq!(document.warnings, ["line 4 is not a whole turn, and was left out"]);
    assert_eq!(read("log.jsonl", "{\"level\": 3}").unwrap_err(), SkipReason::NoTurns);
}

/// Returns random text made of the pieces that Markdown gives meaning to.
fn markup(random: &mut fastrand::Rng, pieces: usize) -> String {
    const PIECES: &[&str] = &[
        "\n",
        "\n",
        "\n\n",
        " ",
        "\t",
        "# ",
        "## ",
        "- ",
        "1. ",
        "> ",
        "```",
        "`",
        "---",
        "===",
        "![",
        "[",
        "]",
        "](",
        ")",
        "]: ",
        "<img ",
        ">",
        "\\",
        "|",
        "\x1b[2J",
        "é",
        "大阪。",
        "a. ",
        "[[",
        "]]",
        "k:: ",
        "*",
        "!",
        "<private>x</private>",
    ];
    (0..pieces)
        .map(|n| if random.u8(..4) == 0 { format!(" w{n}w ") } else { random.choice(PIECES).unwrap().to_string() })
        .collect()
}

#[test]
fn every_passage_is_at_its_lines_and_no_word_is_dropped() {
    let mut random = fastrand::Rng::with_seed(1);
    for round in 0..400 {
        let text = format!("Opening words.\n\n{}", markup(&mut random, round * 3));
        let (document, shown) = read(["a.md", "a.txt"][round % 2], &text).unwrap();
        let lines: Vec<&str> = shown.lines().collect();
        let mut searchable = String::new();
        for passage in &document.passages {
            let cited = lines[passage.lines.0 as usize - 1..passage.lines.1 as usize].join("\n");
            assert!(cited.contains(&passage.text) && passage.text.len() <= 1000, "{text:?}");
            searchable += &format!(" {} {} ", passage.headings.join(" "), passage.text);
        }
        for word in shown.split(' ').filter(|word| word.starts_with('w') && word.ends_with('w')) {
            assert!(searchable.contains(word), "{word} was dropped from {text:?}");
        }
    }
}

#[test]
fn quoted_text_cannot_act() {
    let mut random = fastrand::Rng::with_seed(2);
    for _ in 0..5000 {
        let text = markup(&mut random, 14);
        let page = format!("{}\nx {} {}\n", inert::quote(&text), inert::inline(&text), inert::code(&text));
        assert!(!page.contains('\x1b'));
        for event in Parser::new_ext(&page, Options::empty()) {
            let acts = matches!(
                event,
                Event::Html(_)
                    | Event::InlineHtml(_)
                    | Event::Start(Tag::Heading { .. } | Tag::Image { .. } | Tag::Link { .. })
            );
            assert!(!acts, "{event:?} in {page:?}");
        }
    }
}
