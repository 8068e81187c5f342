//! Getting, losing and changing the model.

use std::{
    fs,
    io::{BufRead, BufReader, Write},
    net::TcpListener,
    path::PathBuf,
    sync::mpsc,
    thread,
};

use crate::harness::{Memory, shared_cache, write};

const MODEL: &str = "skc/models/all-MiniLM-L6-v2/onnx/model_quantized.onnx";

/// With a cache of its own, which it may damage. Gives the model's file.
fn with_own_cache() -> (Memory, PathBuf) {
    let memory = Memory::unmounted();
    memory.shell(&format!("cp -r '{}' cache", shared_cache().display()));
    write(&memory.store().join("inbox/house.md"), "The heating engineer came on Monday.");
    let model = memory.outside("cache").join(MODEL);
    (memory, model)
}

/// Another model of the same width: some of the weights differ.
fn altered(mut model: Vec<u8>) -> Vec<u8> {
    model[1_000_000..6_000_000].rotate_left(1);
    model
}

#[test]
fn a_missing_or_damaged_model_leaves_keywords_and_a_note() {
    let (memory, model) = with_own_cache();
    let whole = fs::read(&model).unwrap();
    for damaged in [None, Some(whole[..9_000_000].to_vec()), Some(altered(whole.clone()))] {
        damaged.map_or_else(|| fs::remove_file(&model), |bytes| fs::write(&model, bytes)).unwrap();
        memory.mount();
        memory.skc(&["wait"]);
        let results = memory.query("engineer");
        assert_eq!((&results["complete"], &results["hits"][0]["origin"]), (&false.into(), &"inbox/house.md".into()));
        assert!(results["notes"][0].as_str().unwrap().contains("skc setup"), "{results}");
        assert!(memory.status()["embedder"].is_null() && memory.refusal(&["setup"]).contains("SKC_OFFLINE"));
        memory.skc(&["stop"]);
    }
    memory.mount();
    fs::write(&model, whole).unwrap();
    memory.skc(&["setup"]);
    memory.skc(&["wait"]);
    assert_eq!(memory.found("who fixed the boiler"), ["inbox/house.md"], "a running daemon takes it up");
}

#[test]
fn vectors_of_two_models_never_mix() {
    let (changed, model) = with_own_cache();
    let (clean, _) = with_own_cache();
    let folder = model.ancestors().nth(2).unwrap();
    let answer = |memory: &Memory| {
        write(&memory.store().join("config.toml"), format!("[embedder]\npath = {folder:?}\n"));
        for (name, text) in
            [("a", "A plumber mended the radiator."), ("b", "The furnace is old."), ("c", "Monday was cold.")]
        {
            write(&memory.store().join(format!("inbox/{name}.md")), text);
        }
        memory.skc(&["wait"]);
        assert_eq!(memory.status()["embedder"], "all-MiniLM-L6-v2");
        let page = memory.skc(&["search", "--explain", "who fixed the boiler on Monday"]);
        memory.skc(&["stop"]);
        page
    };
    let before = answer(&changed);
    fs::write(&model, altered(fs::read(&model).unwrap())).unwrap();
    let after = answer(&changed);
    assert_ne!(after, before);
    assert_eq!(after, answer(&clean));
}

/// Serves `bytes` by range on loopback, and breaks off the first response half way. Reports where each request started.
fn flaky_hub(bytes: Vec<u8>) -> (String, mpsc::Receiver<usize>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (url, (report, starts)) = (format!("http://{}", listener.local_addr().unwrap()), mpsc::channel());
    thread::spawn(move || {
        for (number, mut stream) in listener.incoming().map(Result::unwrap).enumerate() {
            let head: Vec<String> =
                BufReader::new(&stream).lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
            let start = head
                .iter()
                .find_map(|line| line.to_lowercase().strip_prefix("range: bytes=")?.trim_end_matches('-').parse().ok())
                .unwrap();
            report.send(start).unwrap();
            write!(stream, "HTTP/1.1 206 Partial Content\r\ncontent-length: {}\r\n\r\n", bytes.len() - start).unwrap();
            stream.write_all(&bytes[start..if number == 0 { bytes.len() / 2 } else { bytes.len() }]).unwrap();
        }
    });
    (url, starts)
}

#[test]
fn a_download_resumes_and_is_checked() {
    let (mut memory, model) = with_own_cache();
    let whole = fs::read(&model).unwrap();
    fs::remove_file(&model).unwrap();
    memory.set("SKC_OFFLINE", "");
    memory.set("NO_PROXY", "127.0.0.1");

    let (url, _starts) = flaky_hub(altered(whole.clone()));
    memory.set("HF_ENDPOINT", url);
    assert!(memory.refusal(&["setup"]).contains("wrong checksum") && !model.exists());

    fs::write(model.with_added_extension("part"), &whole[..1000]).unwrap();
    let (url, starts) = flaky_hub(whole.clone());
    memory.set("HF_ENDPOINT", url);
    let announcement = memory.try_skc(&["mount", "my memory"]).stderr;
    assert!(String::from_utf8(announcement).unwrap().contains("Downloading"));
    memory.skc(&["wait"]);
    assert_eq!(starts.try_iter().collect::<Vec<_>>(), [1000, whole.len() / 2]);
    assert_eq!(memory.found("who fixed the boiler"), ["inbox/house.md"]);
}
