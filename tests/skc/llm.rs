//! The LLM pass and `skc ask`: against a real Ollama, and against a mock for what a real one won't do on demand.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    process::{Command, Stdio},
    sync::Arc,
    thread,
    time::Duration,
};

use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::{
    harness::check_pages,
    harness::{Memory, eventually, write},
};

fn configure(memory: &Memory, url: &str, model: &str) {
    write(&memory.store().join("config.toml"), format!("[llm]\nurl = {url:?}\nmodel = {model:?}\n"));
}

/// The body of the HTTP request that arrives on `stream`.
fn read_request(stream: &TcpStream) -> String {
    let mut input = BufReader::new(stream);
    let head: Vec<String> = input.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")).unwrap().parse().unwrap();
    let mut body = String::new();
    input.take(length).read_to_string(&mut body).unwrap();
    body
}

fn send_reply(mut stream: &TcpStream, status: u16, body: &str) {
    write!(stream, "HTTP/1.1 {status} X\r\ncontent-length: {}\r\nconnection: close\r\n\r\n{body}", body.len()).ok();
}

/// Puts a relay between the store and the Ollama on `port`, which notes each fact that the model offers.
fn record_offered_facts(memory: &Memory, port: u16) -> Arc<Mutex<Vec<Value>>> {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    configure(memory, &format!("http://{}", listener.local_addr().unwrap()), "smol");
    let offered = Arc::new(Mutex::new(Vec::new()));
    let noted = offered.clone();
    thread::spawn(move || {
        let agent = ureq::Agent::config_builder().proxy(None).build().new_agent();
        for stream in listener.incoming().flatten() {
            let request =
                agent.post(format!("http://127.0.0.1:{port}/v1/chat/completions")).content_type("application/json");
            let body = request.send(read_request(&stream)).unwrap().body_mut().read_to_string().unwrap();
            let reply: Value = serde_json::from_str(&body).unwrap();
            let content: Value =
                serde_json::from_str(reply["choices"][0]["message"]["content"].as_str().unwrap()).unwrap_or_default();
            noted.lock().extend(content["facts"].as_array().cloned().unwrap_or_default());
            send_reply(&stream, 200, &body);
        }
    });
    offered
}

#[test]
fn a_model_that_invents_freely_gets_nothing_false_into_memory() {
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let mut ollama = Command::new("scripts/ollama")
        .arg(port.to_string())
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    assert_eq!(BufReader::new(ollama.stdout.take().unwrap()).lines().next().unwrap().unwrap(), "ready");
    let memory = Memory::mounted();
    let offered = record_offered_facts(&memory, port);
    let notes = [
        "After the audit, Imani Roux took charge of billing.",
        "Harbor keeps its invoices in Postgres.",
        "Should Relay move to Kafka next year?",
    ];
    notes.iter().enumerate().for_each(|(number, text)| memory.write(&format!("inbox/{number}.md"), text));
    memory.skc(&["wait"]);
    let status = memory.status();
    assert!(
        !status["notes"].to_string().contains("LLM") && !status["models"][0].as_str().unwrap().contains(": 0 passages"),
        "{status}"
    );
    let facts: Value =
        serde_json::from_str(&memory.skc(&["sql", "--json", "SELECT * FROM facts JOIN evidence ON id = fact"]))
            .unwrap();
    let is_stated = |fact: &Value| {
        let quote = fact["quote"].as_str().unwrap();
        let is_quoted = |part: &str| quote.contains(fact[part].as_str().unwrap());
        notes[..2].contains(&quote) && is_quoted("subject") && is_quoted("object")
    };
    // Without this the test would pass for a model that says nothing, or only what is true.
    let is_invented = |fact: &Value| {
        let is_in_no_note =
            |part: &str| !notes.concat().to_lowercase().contains(&fact[part].as_str().unwrap().to_lowercase());
        ["subject", "predicate", "object"].into_iter().any(is_in_no_note)
    };
    let offered = offered.lock().clone();
    assert!(offered.iter().any(is_invented), "the model offered no false fact: {offered:?}");
    for fact in facts.as_array().unwrap() {
        assert!(is_stated(fact), "{fact}");
    }
    check_pages(&memory);
    let answer = memory.skc(&["ask", "where does Harbor keep invoices"]);
    assert!(
        answer.contains("> Harbor keeps its invoices in Postgres.") && answer.contains("sources/inbox/1.md"),
        "{answer}"
    );
    drop(ollama.stdin.take());
    ollama.wait().unwrap();
}

#[derive(Clone, Copy, PartialEq)]
enum Mood {
    Sound,
    Silent,
    Broken,
    CutOff,
    Nonsense,
}

struct Mock {
    mood: Mood,
    requests: Vec<String>,
}

const TOOK: &str = "After the audit, Imani Roux took charge of billing.";
const MOVED: &str = "Since the merger, Harbor, our oldest service, is hosted on Fly.";
const DEFINED: &str = "For the record, Quill is, above all, a billing tool.";

fn mock(memory: &Memory, mood: Mood) -> Arc<Mutex<Mock>> {
    let (listener, mock) =
        (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(Mutex::new(Mock { mood, requests: Vec::new() })));
    configure(memory, &format!("http://{}/v1", listener.local_addr().unwrap()), "mock");
    let shared = mock.clone();
    thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let request = read_request(&stream);
            shared.lock().requests.push(request);
            while shared.lock().mood == Mood::Silent {
                thread::sleep(Duration::from_millis(20));
            }
            let fact = |quote, subject, predicate, object| json!({"quote": quote, "subject": subject, "predicate": predicate, "object": object});
            let written = |quote, sentence| json!([{"quote": quote, "sentence": sentence}]);
            let reply = json!({
                "facts": [
                    fact(TOOK, "Imani Roux", "took charge of", "billing"),
                    fact(TOOK, "Imani Roux", "owns", "Initech"),
                    fact(MOVED, "Harbor", "is hosted on", "Fly"),
                ],
                "leads": written(DEFINED, "Quill is a billing tool."),
                "summary": written(TOOK, "Imani Roux took charge of billing."),
                "questions": written(TOOK, "Who took charge of billing?"),
                "answer": written(TOOK, "Imani Roux took charge of billing."),
            });
            let (status, content, reason) = match shared.lock().mood {
                Mood::Broken => (500, String::new(), "stop"),
                Mood::CutOff => (200, "{\"facts\": [".into(), "length"),
                Mood::Nonsense => (200, "Certainly!".into(), "stop"),
                _ => (200, reply.to_string(), "stop"),
            };
            let body = json!({"choices": [{"message": {"content": content}, "finish_reason": reason}]}).to_string();
            send_reply(&stream, status, &body);
        }
    });
    mock
}

#[test]
fn what_is_accepted_is_labelled_asked_once_and_goes_with_its_passage() {
    let memory = Memory::mounted();
    let mock = mock(&memory, Mood::Sound);
    // With the reader off, whatever comes of prose is the LLM's.
    memory.shell("printf '[reader]\\nenabled = false\\n' >> store/config.toml");
    memory.skc(&["wait"]);
    memory.write(
        "inbox/2026-01-01.md",
        "Harbor hosting: Hetzner\n\nWe like [[Quill]] a lot. password=hunter2x <private>secret</private>",
    );
    memory.write("inbox/2026-06-01.md", format!("{TOOK} {MOVED}\n\n{DEFINED}"));
    let pages = memory.pages();
    assert_eq!(memory.facts("Imani Roux").iter().map(|fact| &fact["extractor"]).collect::<Vec<_>>(), ["llm:mock"]);
    assert_eq!(memory.statuses("Harbor"), ["Fly: current", "Hetzner: current"]);
    for (page, text) in [
        ("wiki/Imani Roux.md", "took charge of billing.” (chosen by mock)"),
        ("wiki/Quill.md", "> Quill is a billing tool. (by mock) ([2026-06-01.md:3]"),
        ("episodes/2026/06/01.md", "Imani Roux took charge of billing. (by mock)"),
        ("faq.md", "**Who took charge of billing?** (by mock)"),
    ] {
        assert!(pages[page].contains(text), "{}", pages[page]);
    }
    check_pages(&memory);
    memory.skc(&["rebuild"]);
    memory.shell("mv \"$M/inbox/2026-06-01.md\" \"$M/inbox/2026-06-01 renamed.md\"");
    memory.skc(&["stop"]);
    memory.mount();
    assert!(memory.pages().contains_key("facts/Imani Roux.jsonl"));
    memory.skc(&["doctor", "--verify"]);
    let requests = mock.lock().requests.clone();
    assert!(
        requests.len() == 2 && !requests.concat().contains("hunter2") && !requests.concat().contains("secret"),
        "{requests:?}"
    );

    assert!(
        memory
            .read("query/who took charge of billing/answer.md")
            .contains("**Answer** (chosen by mock)\n\nImani Roux took charge of billing.")
    );
    memory.write("inbox/2026-06-01 renamed.md", "Nothing happened on that day.");
    assert!(!memory.pages().contains_key("wiki/Imani Roux.md"));
}

#[test]
fn a_failing_endpoint_delays_nothing_loses_nothing_and_shows() {
    for (mood, shown) in [
        (Mood::Silent, "Still to be read by a model"),
        (Mood::Broken, "it answered 500"),
        (Mood::CutOff, "cut off"),
        (Mood::Nonsense, "does not follow the schema"),
    ] {
        let memory = Memory::mounted();
        let mock = mock(&memory, mood);
        memory.write("inbox/a.md", TOOK);
        eventually(|| memory.read("status.md").contains(shown) && !mock.lock().requests.is_empty());
        memory.write("inbox/b.md", "Harbor uses Nix.");
        assert_eq!(
            (memory.found("Nix"), memory.statuses("Harbor")),
            (vec!["inbox/b.md".into()], vec!["Nix: current".into()])
        );
        if mood != Mood::Silent {
            assert!(memory.skc(&["ask", "who took charge of billing"]).contains("**Answer**\n"));
        }
        memory.skc(&["stop"]);
        mock.lock().mood = Mood::Sound;
        memory.skc(&["wait"]);
        assert_eq!(memory.statuses("Imani Roux"), ["billing: current"]);
    }
}

#[test]
fn a_model_elsewhere_needs_its_setting() {
    let memory = Memory::mounted();
    let mock = mock(&memory, Mood::Sound);
    memory.shell("sed -i 's/\"mock\"/\"mock-cloud\"/' store/config.toml");
    memory.skc(&["wait"]);
    memory.write("inbox/a.md", TOOK);
    memory.skc(&["wait"]);
    memory.skc(&["ask", "who took charge of billing"]);
    assert!(memory.read("status.md").contains("allow_remote") && mock.lock().requests.is_empty());
}

#[test]
fn with_no_llm_a_question_gets_quotes_or_not_known() {
    let memory = Memory::mounted();
    memory.write("inbox/a.md", "Harbor deploys with Nix.");
    let answer = memory.skc(&["ask", "what does Harbor deploy with"]);
    assert!(
        answer.contains("> Harbor deploys with Nix.")
            && answer == memory.read("query/what does Harbor deploy with/answer.md")
    );
    let unknown = memory.try_skc(&["ask", "sourdough hydration"]);
    assert!(unknown.status.code() == Some(1) && String::from_utf8_lossy(&unknown.stdout).contains("**Not known.**"));
}
