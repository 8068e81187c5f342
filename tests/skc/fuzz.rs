//! Damaged files of the formats whose parsers run in a process of their own.

use crate::harness::docx;
use crate::{
    documents::{pdf, words},
    harness::{Memory, zipped},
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

/// The readers of PDF and of zip files are libraries', and the first may panic. So these go through the daemon, which has
/// to live on and give each file either its text or a reason.
#[test]
fn a_damaged_pdf_or_zip_is_read_or_refused_with_a_reason() {
    let (memory, mut random) = (Memory::mounted(), fastrand::Rng::with_seed(3));
    let pid = memory.pid();
    let mut names = Vec::new();
    for number in 0..120 {
        let text = mutated(&mut random);
        let (extension, mut bytes) = match number % 4 {
            0 => ("pdf", pdf(&[&text, &words("Harbor uses Nix.")], "").into_bytes()),
            1 => ("pdf", pdf(&[&words(&text)], "").into_bytes()),
            2 => ("docx", docx(SEEDS[1])),
            _ => ("zip", zipped(&[("conversations.json", SEEDS[13].as_bytes())])),
        };
        for _ in 0..random.usize(..4) {
            let at = random.usize(..bytes.len());
            bytes[at] = random.u8(..);
        }
        names.push(format!("{number:03}.{extension}"));
        memory.write(&format!("inbox/{}", names[number]), bytes);
    }
    memory.skc(&["wait"]);
    let (read, status) = (memory.list("sources/inbox"), memory.status()["problems"].to_string());
    let is_read = |name: &&String| read.iter().any(|own| own.starts_with(name.as_str()));
    let skipped = memory.status()["sources"][0]["skipped"].as_u64().unwrap() as usize;
    assert_eq!(names.iter().filter(is_read).count() + skipped, names.len(), "{status}");
    assert!(skipped > 10 && read.len() > 10 && memory.pid() == pid);
}
