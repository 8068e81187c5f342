//! Mutated input for every parser that is skc's own. `SKC_FUZZ_ROUNDS` makes the run longer.

use std::io::Cursor;

use jiff::civil::date;

use super::harness::docx;
use crate::{
    extract::{self, DocumentContext, llm_gate},
    formats::{
        self, DocumentStream,
        chats::{
            Bookmark, Dialect, Export, Log,
            hook::{self, Captured, Protocol},
        },
        documents,
    },
    knowledge::{KnowledgeBuilder, View},
    model::{AssertedFact, Assertions, Clock, Content, ContentKind, DocPath, Fingerprint, Hash, QuotedSentence, Reach},
    pages, privacy,
    search::Query,
};

const SEEDS: [&str; 17] = [
    "From ana@example.com Mon Jan  5 10:00:00 2026\nFrom: Ana <ana@example.com>\nSubject: =?utf-8?Q?Cr=C3=A8me?=\nDate: Mon, 5 Jan 2026 10:00:00 +0100\nContent-Type: multipart/mixed; boundary=b\n\n--b\nContent-Type: text/html\n\n<p>Never pay.</p>\n--b\n\n> Harbor uses Nix.\n--b--\n",
    r#"<w:p><w:pPr><w:pStyle w:val="Heading1"/><w:numPr><w:ilvl w:val="1"/></w:numPr></w:pPr><w:r><w:rPr><w:strike/></w:rPr><w:t>Harbor</w:t></w:r></w:p><w:tbl><w:tr><w:tc><w:p><w:r><w:t>Relay uses Nix.</w:t></w:r></w:p></w:tc></w:tr></w:tbl>"#,
    r#"{"type":"session_meta","timestamp":"2026-01-01T00:00:00Z","payload":{"id":"s","cwd":"/a/b","source":"cli","git":{"repository_url":"git@h:a/b.git"}}}
{"type":"response_item","payload":{"type":"message","role":"user","content":[{"type":"input_text","text":"Never use pip.\n<cwd>/a</cwd>"}]}}
{"type":"response_item","payload":{"type":"function_call","name":"shell","call_id":"1","arguments":"{\"command\":[\"ls\"]}"}}
{"type":"response_item","payload":{"type":"function_call_output","call_id":"1","output":"Exit code: 1"}}"#,
    r#"{"hook_event_name":"UserPromptSubmit","session_id":"s","cwd":"/a","prompt":"Summarise this:\nNever use pip.","tool_name":"Bash","tool_input":{"command":"ls"}}"#,
    r#"{"id":"1a2b","speaker":"Ana","time":"2026-01-01T00:00:00Z","text":"Decision: Nix instead of Ansible.","is_own":true}
{"role":"assistant","content":"Harbor uses Nix."}"#,
    "Attendees: Ulla Berg, Ines (me)\n\n* Ulla: I work at Fjordbank.\n[24.11.2026, 14:03:00] Inés: “Never merge.”\n<ulla> hi\n## Assistant\n%% a %% <!-- b -->\nUlla wrote:\n> [!note]\n> c\n\n— Ulla Berg\n$ ls\nBy Dan Weiss\nFrom: a@b.c\nSubject: d",
    "Recovery codes:\n1a2b3-4c5d6 9f8e7-6d5c4\n密码：Zq25xK9fLm2w\nwifi: a/Tulip81owl\nPassword:\n```\nx\n```\n| key | pass |\n|---|---|\n| é | ü |\nhttps://a.b/hooks/q7Zk2Lm9Xw4Rt8Bn?t=é&key=q7Zk2Lm9Xw4Rt8Bn",
    "BT /F 12 Tf 50 700 Td (Harbor uses Nix.) Tj 0 -14 Td [(Re) 20 (lay)] TJ ET",
    "---\ntitle: Harbor\naliases: [h, \"[[Dock]]\"]\ndate: 2026-03-01\nproject: x\n---\n# Harbor\nHarbor (also harbor-api) now deploys with [[Nix#a|nix]] instead of Ansible. We moved Relay's port from 1 to 2 on 3 May.\n\n| Service | Owner |\n|---|---|\n| Relay | Imani |\n",
    "# ADR-4: Use it\n## Status\nSuperseded by [5](5.md)\n## Decision\nWe will:\n* go\n## How to roll back\n1. Run `a | b`.\n2. Check it\n```sh\nx\n```\n- [ ] In x, never do so\nQ: Why is Harbor slow?\nA: It isn't.",
    "title:: Crème\n- TODO my sister Ana's dog is Rex, I've no longer lived in 大阪 since last week…\n  id:: 1\nDecision: we no longer use C++ rather than C#.",
    "password: |\n  Zq25xK9fLm2w\nhttps://a:b@c.d/?sig=aaaaaaaaaaaaaaaaaaaaaaaaa 4111 1111 1111 1111 <private>x</private>\n-----BEGIN PRIVATE KEY-----\nAAAA\n",
    r#"{"type":"user","sessionId":"s","cwd":"/a/b","timestamp":"2026-01-01T00:00:00Z","message":{"content":[{"type":"text","text":"<system-reminder>a</system-reminder>I live in Oslo."},{"type":"tool_use","id":"1","name":"Bash","input":{"command":"ls"}}]}}"#,
    r#"[{"name":"Chat","uuid":"u","chat_messages":[{"sender":"human","text":"I use Nix.","created_at":"2026-01-01T00:00:00Z"}]},{"title":"T","current_node":"a","mapping":{"a":{"parent":"a","message":{"author":{"role":"user"},"content":{"parts":["Hi"]}}}}}]"#,
    ": 1700000000:0;git status \\\n- cmd: ls\n  when: 1700000000\nname;owner\n\"a;b\";Imani\n<h1>Hi</h1><table><tr><td><a href=x>y</a><pre>z",
    r#"{"date":"2026-01-01","text":"Harbor uses Nix.","facts":[{"subject":"Harbor","predicate":"uses","object":"Nix","value":"nix","quote":"Harbor uses Nix.","lines":[1,1],"date":"2026-01-01","negated":true}]}"#,
    "\"job queue\" in:a since:2026-03 until:yesterday limit:5 three weeks ago in March 2024 9999-12-31 99999999999 days ago",
];

fn mutated(random: &mut fastrand::Rng) -> String {
    let mut text: Vec<char> = SEEDS[random.usize(..SEEDS.len())].chars().collect();
    for _ in 0..random.usize(..12) {
        let (other, at): (Vec<char>, _) =
            (SEEDS[random.usize(..SEEDS.len())].chars().collect(), random.usize(..=text.len()));
        let (start, end) = (random.usize(..other.len()), (at + random.usize(..12)).min(text.len()));
        let new = match random.u8(..4) {
            0 => Vec::new(),
            1 => vec![
                random.choice("\n\r\t '’\"`[]<>|:.,-*#\\0é大İß\u{301}\u{feff}🌱".chars().collect::<Vec<_>>()).unwrap(),
            ],
            _ => other[start..].iter().take(random.usize(..40)).copied().collect(),
        };
        text.splice(at..if random.bool() { at } else { end }, new);
    }
    text.into_iter().collect()
}

fn contents(text: &str) -> Vec<Content> {
    let input = || Box::new(Cursor::new(text.to_owned()));
    let log = |dialect| Box::new(Log::new(input(), dialect, Bookmark::default(), Box::new(|_| None)));
    let event = serde_json::from_str(text).unwrap_or_default();
    let protocols: [&dyn Protocol; 4] = [&hook::ClaudeCode, &hook::Codex, &hook::Cursor, &hook::Gemini];
    let capture = |protocol: &dyn Protocol| {
        Captured::of(&protocol.parse(&event, &text)?, Default::default(), None, str::to_owned)
    };
    let captured: String = protocols.into_iter().filter_map(capture).map(|captured| captured.line).collect();
    let streams: [Box<dyn DocumentStream>; 6] = [
        log(Dialect::Json),
        log(Dialect::Shell),
        log(Dialect::Commits),
        Box::new(Log::new(Box::new(Cursor::new(captured)), Dialect::Json, Bookmark::default(), Box::new(|_| None))),
        Box::new(Export::new(vec![input()])),
        Box::new(documents::mail::Mailbox::new(input())),
    ];
    let streamed =
        streams.into_iter().flat_map(|mut stream| std::iter::from_fn(move || Some(stream.next().ok()??.content)));
    let whole = [
        formats::extract_text(ContentKind::Markdown, text.as_bytes()),
        formats::extract_text(ContentKind::Text, text.as_bytes()),
        documents::csv::extract(text.as_bytes()),
        documents::html::extract(text.as_bytes()),
        documents::mail::extract(text.as_bytes()),
        documents::docx::extract(&docx(text)),
    ];
    streamed
        .chain(whole.into_iter().flatten().map(|read| read.content))
        .chain(formats::received("a/b.md", text).ok().map(|(content, _)| content))
        .collect()
}

fn exercise(text: &str, words: &str) {
    let (today, mut compiler, mut tombstones) =
        (date(2026, 6, 10), KnowledgeBuilder::default(), privacy::Tombstones::default());
    Query::parse(text, today);
    let (sample, mut fingerprint) = (privacy::Sample::new(Hash::of(text), &[text]), Fingerprint::default());
    sample.teach(&mut fingerprint, &DocPath::new("inbox/a.md"));
    formats::moments::parse(words, Clock::default()).ok();
    tombstones.add(
        &[Reach::Words, Reach::Name].iter().filter_map(|reach| privacy::tombstone(words, *reach)).collect::<Vec<_>>(),
    );
    assert_eq!(tombstones.redact(text, None).matches('\n').count(), text.matches('\n').count());
    assert_eq!(privacy::mask(text).text.matches('\n').count(), text.matches('\n').count());
    let (facts, written) = (
        vec![AssertedFact {
            quote: words.into(),
            subject: "Harbor".into(),
            predicate: "deploys with".into(),
            object: words.into(),
        }],
        vec![QuotedSentence { quote: words.into(), sentence: words.into() }],
    );
    llm_gate::accept(text, Assertions { facts, leads: written.clone(), summary: written.clone(), questions: written });
    for (number, content) in contents(text).into_iter().enumerate() {
        let (path, shown) = (DocPath::new(&format!("inbox/{number}/note.txt")), formats::render(content.clone()));
        assert_eq!(formats::parse(&path, &content, today).size, shown.len() as u64);
        let digest =
            extract::digest(&path, &content, DocumentContext { modified: today, ..DocumentContext::default() });
        let lines: Vec<&str> = shown.split('\n').collect();
        for quote in digest.names.iter().flat_map(|usage| &usage.claims).map(|claim| &claim.quote) {
            assert!(
                lines[quote.lines.0 as usize - 1..quote.lines.1 as usize]
                    .join("\n")
                    .contains(quote.text.lines().next().unwrap_or_default()),
                "{quote:?}"
            );
        }
        compiler.put(path.clone(), path.to_string(), digest);
    }
    compiler.settle();
    let (view, mut paths) =
        (View::new(compiler.knowledge(), Clock::default()), pages::root_names().map(str::to_owned).collect::<Vec<_>>());
    while let Some(path) = paths.pop() {
        match path.strip_suffix('/') {
            Some(_) => paths.extend(pages::render(&view, &path).unwrap().lines().map(|name| format!("{path}{name}"))),
            None if path.ends_with(".md") => {
                let page = pages::render(&view, &path).unwrap();
                let is_live = |event| {
                    matches!(
                        event,
                        pulldown_cmark::Event::InlineHtml(_)
                            | pulldown_cmark::Event::Html(_)
                            | pulldown_cmark::Event::Start(pulldown_cmark::Tag::Image { .. })
                    )
                };
                assert!(
                    !pulldown_cmark::Parser::new_ext(&page, pulldown_cmark::Options::ENABLE_YAML_STYLE_METADATA_BLOCKS)
                        .any(is_live),
                    "{page}"
                );
            }
            None => {}
        }
    }
}

#[test]
fn no_input_makes_a_parser_panic_lose_a_line_or_bring_markup_alive() {
    let rounds = std::env::var("SKC_FUZZ_ROUNDS").map_or(2000, |rounds| rounds.parse().unwrap());
    let fails = |&seed: &u64| {
        let mut random = fastrand::Rng::with_seed(seed);
        let text = mutated(&mut random);
        let words: String = text.chars().skip(random.usize(..=text.len()) / 2).take(random.usize(..30)).collect();
        std::panic::catch_unwind(|| exercise(&text, &words))
            .inspect_err(|_| eprintln!("seed {seed}: {text:?}"))
            .is_err()
    };
    assert_eq!((0..rounds).filter(fails).take(5).count(), 0);
}
