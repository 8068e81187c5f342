//! The optional models, built from their publishers' weights.

use std::{fs, path::Path};

use serde_json::Value;
use skc::internals::{ModelConfig, Role};

use crate::harness::{Memory, eventually, shared_cache};

fn with_model(name: &str) -> Memory {
    let mut memory = Memory::unmounted();
    memory.set("XDG_CACHE_HOME", shared_cache().display());
    memory.set("SKC_OFFLINE", "");
    memory.mount();
    memory.skc(&["models", "add", name]);
    memory
}

fn reference() -> Value {
    serde_json::from_str(include_str!("../fixtures/reference.json")).unwrap()
}

#[test]
fn the_name_finder_finds_and_types_names_in_plain_prose() {
    let memory = with_model("ner");
    // The reader would find these names too.
    memory.shell("printf '\\n[reader]\\nenabled = false\\n' >> store/config.toml");
    memory.write("inbox/a.md", "Last spring Hope Baker left the Bank of England for a bakery in Reading.\n\nNobody blamed Hope Baker, and the Bank of England hired nobody. Her parents live in Reading.");
    let types = || {
        memory.skc(&["wait"]);
        memory.skc(&["sql", "SELECT name, type FROM entities ORDER BY name"])
    };
    let typed = "name\ttype\nBank of England\torganisation\nHope Baker\tperson\nReading\tplace\n";
    assert_eq!(types(), typed);
    memory.skc(&["doctor", "--verify"]);
    memory.skc(&["stop"]);
    assert_eq!(types(), typed);
    assert_eq!(memory.status()["models"][0], "ner (not loaded)", "nothing is read twice");
    fs::write(memory.store().join("config.toml"), "[reader]\nenabled = false\n").unwrap();
    assert!(!types().contains("Reading"));
}

#[test]
fn the_reranker_scores_as_the_original_does() {
    let memory = with_model("rerank");
    let expected = &reference()["rerank"];
    for (number, pair) in expected.as_array().unwrap().iter().enumerate() {
        memory.write(&format!("inbox/{number}/note.md"), pair[0].as_str().unwrap());
    }
    memory.skc(&["wait"]);
    let deep: Value =
        serde_json::from_str(&memory.skc(&["search", "--deep", "--json", "--explain", "who fixed the boiler"]))
            .unwrap();
    assert_eq!((&deep["complete"], &deep["hits"][0]["text"]), (&true.into(), &expected[0][0]));
    assert!(deep["hits"][0]["explanation"]["signals"]["rerank"]["value"].as_f64().unwrap() > 5.0);
    assert_eq!(
        memory.read("query/who fixed the boiler/deep.md"),
        memory.skc(&["search", "--deep", "who fixed the boiler"])
    );
    assert_eq!(memory.list("query/boiler"), ["hits", "results.json", "results.md"]);

    let reranker = skc::internals::Reranker::load(&models(Role::Rerank, "rerank"), "rerank").unwrap();
    for pair in expected.as_array().unwrap() {
        let score = reranker.score("who fixed the boiler", pair[0].as_str().unwrap(), 100).unwrap();
        assert!((f64::from(score) - pair[1].as_f64().unwrap()).abs() < 0.6, "{score} for {pair}");
    }
}

fn models(role: Role, name: &str) -> skc::internals::Models {
    skc::internals::Models {
        cache: shared_cache().join("skc"),
        offline: true,
        config: ModelConfig { chosen: [(role, name.to_owned())].into(), ..ModelConfig::default() },
    }
}

#[test]
fn built_embedders_give_the_original_vectors() {
    for case in reference()["embeddings"].as_array().unwrap() {
        let name = case[0].as_str().unwrap();
        let _installed = with_model(name);
        let vector = models(Role::Embedder, name).load_embedder().unwrap().passage(case[1].as_str().unwrap()).unwrap();
        let products = vector
            .components
            .iter()
            .zip(case[2].as_array().unwrap())
            .map(|(&own, original)| f64::from(own) * original.as_f64().unwrap());
        let cosine = products.sum::<f64>() * f64::from(vector.scale);
        assert!(cosine > 0.98, "{cosine} for {name}");
    }
}

#[test]
fn german_is_noticed_and_then_finds_an_english_note() {
    let mut memory = Memory::with_embedder();
    memory.write("inbox/house.md", "The plumber repaired the broken heating on Monday.");
    memory.write("inbox/bread.md", "Knead the dough and leave it to rise overnight.");
    assert!(!memory.read("status.md").contains("multilingual"));
    memory.write(
        "inbox/garten.md",
        "Im Frühling pflanzen wir hinter dem Haus immer Tomaten, weil es dort am längsten hell und warm bleibt.",
    );
    memory.write(
        "inbox/reise.md",
        "Wir sind gestern mit dem Zug nach München gefahren und haben dort unsere alten Freunde besucht.",
    );
    assert!(memory.skc(&["status"]).contains("skc models add multilingual"));

    memory.set("SKC_OFFLINE", "");
    memory.skc(&["models", "add", "multilingual"]);
    eventually(|| {
        assert_eq!(memory.found("dough")[0], "inbox/bread.md");
        memory.status()["embedder"] == "multilingual"
    });
    memory.skc(&["wait"]);
    assert_eq!(memory.found("wer hat die Heizung repariert")[0], "inbox/house.md");
    assert!(!memory.read("status.md").contains("skc models add"));
}

#[test]
fn a_model_that_is_absent_or_damaged_leaves_plain_results_and_a_note() {
    let installed = with_model("rerank");
    let memory = Memory::mounted();
    memory.write("inbox/a.md", "heron");
    let deep = || serde_json::from_str::<Value>(&memory.read("query/heron/deep.json")).unwrap();
    assert!(deep()["notes"].to_string().contains("skc models add rerank") && deep()["hits"][0]["text"] == "heron");
    assert!(memory.refusal(&["models", "add", "rerank"]).contains("SKC_OFFLINE"));
    assert!(memory.refusal(&["models", "add", "../x"]).contains("no model named"));

    let built = Path::new("skc/built/rerank");
    memory.shell(&format!(
        "mkdir -p cache/skc/built; cp -r '{}' cache/skc/built; truncate -s 1000 cache/skc/built/rerank/model.onnx",
        shared_cache().join(built).display()
    ));
    fs::copy(installed.store().join("config.toml"), memory.store().join("config.toml")).unwrap();
    memory.skc(&["wait"]);
    assert!(deep()["notes"].to_string().contains("cut short") && deep()["hits"][0]["text"] == "heron");
    memory.skc(&["models", "remove", "rerank"]);
    assert!(!memory.outside("cache").join(built).exists() && !memory.skc(&["models"]).contains("in use"));
}
