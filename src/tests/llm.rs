//! The LLM client and the pass, against mock endpoints that answer as Ollama and OpenAI do.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::TcpListener,
    sync::Arc,
    thread,
    time::Duration,
};

use parking_lot::Mutex;
use serde_json::{Value, json};

use super::harness::{Memory, eventually, write};
use crate::inference::{Llm, LlmError, schema};

const REPLY: &str = r#"{"said": []}"#;

struct Endpoint {
    settings: String,
    requests: Arc<Mutex<Vec<String>>>,
}

impl Endpoint {
    /// Starts a server on loopback. `answer` gives the status and the body for each request.
    fn new(model: &str, answer: impl Fn(&Value) -> (u16, Value) + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let settings = format!("url = \"http://{}\"\nmodel = {model:?}\n", listener.local_addr().unwrap());
        let requests = Arc::new(Mutex::new(Vec::new()));
        let noted = requests.clone();
        thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let request = read_body(BufReader::new(&stream));
                let (status, body) = answer(&serde_json::from_str(&request).unwrap());
                noted.lock().push(request);
                write!(stream, "HTTP/1.1 {status} X\r\nconnection: close\r\n\r\n{body}").ok();
            }
        });
        Self { settings, requests }
    }

    fn ask(&self) -> Result<Value, LlmError> {
        let llm = Llm::new(&toml::from_str(&self.settings).unwrap(), true).unwrap();
        let schema = schema::object([("said", schema::list(&["quote", "subject", "object"], 1))]);
        llm.ask("task", "text", &schema, Duration::from_secs(60))
    }

    /// Asks twice, and gives the number of requests that each question took.
    fn requests_needed(&self) -> [usize; 2] {
        [(); 2].map(|()| {
            self.requests.lock().clear();
            assert_eq!(self.ask().unwrap(), json!({"said": []}));
            self.requests.lock().len()
        })
    }

    /// A store that uses this endpoint.
    fn memory(&self) -> Memory {
        let memory = Memory::new();
        memory.stop();
        write(&memory.store().join("config.toml"), format!("[llm]\n{}", self.settings));
        memory.start();
        memory
    }
}

fn read_body(mut input: impl BufRead) -> String {
    let head: Vec<String> = (&mut input).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")).unwrap().parse().unwrap();
    let mut body = String::new();
    Read::take(input, length).read_to_string(&mut body).unwrap();
    body
}

fn completion(message: Value, finish_reason: &str) -> (u16, Value) {
    (200, json!({"choices": [{"message": message, "finish_reason": finish_reason}]}))
}

fn says(content: &str) -> (u16, Value) {
    completion(json!({"content": content, "refusal": null}), "stop")
}

fn refuses(message: &str) -> (u16, Value) {
    (400, json!({"error": {"message": message, "param": null}}))
}

#[test]
fn the_first_request_turns_thinking_off_and_keeps_the_order_of_fields() {
    let endpoint = Endpoint::new("qwen3:8b", |_| says(REPLY));
    assert_eq!(endpoint.requests_needed(), [1, 1]);
    let request = endpoint.requests.lock()[0].clone();
    for part in [
        r#""response_format":{"type":"json_schema","json_schema":{"name":"reply","strict":true,"#,
        r#""properties":{"quote":{"type":"string"},"subject":{"type":"string"},"object":{"type":"string"}}"#,
        r#""required":["quote","subject","object"],"additionalProperties":false"#,
        r#""max_tokens":1024,"temperature":0,"reasoning_effort":"none""#,
    ] {
        assert!(request.contains(part), "{request}");
    }
}

#[test]
fn parameters_give_way_to_refusals_and_are_remembered() {
    let reasoning = Endpoint::new("o4-mini", |request| {
        if request.get("max_tokens").is_some() {
            refuses("Unsupported parameter: 'max_tokens' is not supported. Use 'max_completion_tokens' instead.")
        } else if request.get("temperature").is_some() {
            refuses("Unsupported value: 'temperature' does not support 0 with this model.")
        } else if request["reasoning_effort"] != "low" {
            (400, json!({"error": {"message": "Invalid value: 'none'.", "param": "reasoning_effort"}}))
        } else if request["max_completion_tokens"].as_u64().unwrap() < 4000 {
            completion(json!({"content": ""}), "length")
        } else {
            says(REPLY)
        }
    });
    assert_eq!(reasoning.requests_needed(), [5, 1]);

    for refusal in ["Unrecognized request argument supplied: reasoning_effort", "\"gemma3\" does not support thinking"]
    {
        let plain = Endpoint::new("gemma3", move |request| {
            if request.get("reasoning_effort").is_some() { refuses(refusal) } else { says(REPLY) }
        });
        assert_eq!(plain.requests_needed(), [3, 1]);
    }
}

#[test]
fn only_a_model_that_thinks_gets_more_tokens() {
    for (cut_off, is_thinking) in [
        (json!({"content": "<think>Let me see"}), true),
        (json!({"content": "{\"said\"", "reasoning": "Let me see."}), true),
        (json!({"content": "{\"said\""}), false),
    ] {
        let endpoint = Endpoint::new("qwen3", move |request| {
            if request["max_tokens"] == 1024 { completion(cut_off.clone(), "length") } else { says(REPLY) }
        });
        assert_eq!(endpoint.ask().is_ok(), is_thinking);
    }
    let endless = Endpoint::new("qwen3", |_| completion(json!({"content": "<think>Wait"}), "length"));
    assert_eq!(endless.ask().unwrap_err().to_string(), "its reply was cut off");
    assert_eq!(endless.requests.lock().len(), 2);
}

#[test]
fn thinking_is_never_taken_for_the_reply() {
    let reply = json!({"said": "</think>"});
    for (message, wanted) in [
        (json!({"content": reply.to_string()}), Some(&reply)),
        (json!({"content": format!("<think>Is it {REPLY}?</think>\n\n{reply}")}), Some(&reply)),
        (json!({"content": format!("Let me see.</think>```json\n{reply}\n```")}), Some(&reply)),
        (json!({"content": reply.to_string(), "reasoning": REPLY}), Some(&reply)),
        (json!({"content": null, "reasoning_content": reply.to_string()}), Some(&reply)),
        (json!({"content": "", "reasoning": format!("It may be {REPLY}")}), None),
        (json!({"content": format!("<think>{REPLY}</think>")}), None),
    ] {
        let shown = message.to_string();
        let endpoint = Endpoint::new("qwen3", move |_| completion(message.clone(), "stop"));
        assert_eq!(endpoint.ask().ok().as_ref(), wanted, "{shown}");
    }
}

#[test]
fn a_failure_has_the_servers_own_reason_masked() {
    let declined = completion(json!({"content": null, "refusal": "I can't help with password=hunter2x"}), "stop");
    for (answer, wanted, is_final) in [
        (
            refuses("phi4-reasoning has\nno password=hunter2x"),
            "it refused the request (phi4-reasoning has no pass",
            true,
        ),
        (refuses(&format!("{} hunter2x9Zq", "a ".repeat(96))), "it refused the request (a a a", true),
        ((422, json!({"detail": "too long"})), "too long", true),
        (declined, "it declined to answer (I can't help with", true),
        (completion(json!({}), "content_filter"), "content filter", true),
        ((404, json!({"error": "model not found"})), "it answered 404 Not Found (model not found)", false),
        ((200, json!({"error": {"message": "overloaded"}})), "no chat completion (overloaded)", false),
    ] {
        let endpoint = Endpoint::new("phi4-reasoning", move |_| answer.clone());
        let error = endpoint.ask().unwrap_err();
        let shown = error.to_string();
        assert!(shown.contains(wanted) && !shown.contains("hunter"), "{shown}");
        assert_eq!(matches!(error, LlmError::Unusable(_)), is_final, "{shown}");
        assert_eq!(endpoint.requests.lock().len(), 1, "{shown}");
    }
}

#[test]
fn a_server_that_refuses_everything_is_given_up_on_and_shows_in_the_status() {
    let endpoint = Endpoint::new("mock", |_| refuses("bad max_tokens, temperature or reasoning"));
    let memory = endpoint.memory();
    memory.write("inbox/a.md", "Harbor keeps its invoices in Postgres.");
    eventually(|| memory.read("status.md").contains("temperature or reasoning"));
    assert_eq!(endpoint.requests.lock().len(), 5);
}

#[test]
fn a_resolved_pronoun_and_a_denial_become_facts() {
    let fact = |quote: &str, predicate: &str, object: &str| json!({"quote": quote, "subject": "Imani Roux", "predicate": predicate, "object": object});
    let reply = json!({"facts": [
        fact("She leads billing.", "leads", "billing"),
        fact("She does not use Redis.", "does not use", "Redis"),
        fact("She does not use Redis.", "use", "Redis"),
    ]});
    let endpoint = Endpoint::new("mock", move |_| says(&reply.to_string()));
    let memory = endpoint.memory();
    memory.write("inbox/a.md", "The fair was opened by [[Imani Roux]]. She leads billing. She does not use Redis.");
    eventually(|| memory.read("status.md").contains("2 items accepted, 1 refused"));
    memory.skc(&["wait"]);
    let facts = memory.facts("Imani Roux");
    let shown = |fact: &Value| format!("{} {} {}", fact["predicate"], fact["object"], fact["negated"]);
    let mut facts: Vec<String> = facts.iter().map(shown).collect();
    facts.sort();
    assert_eq!(facts, [r#""leads" "billing" false"#, r#""uses" "Redis" true"#]);
}
