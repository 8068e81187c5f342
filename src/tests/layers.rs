//! Imports go one way: between layers, and between the files of one folder.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Path, PathBuf},
};

use regex::Regex;

/// These calls exist on Linux alone.
const LINUX_ONLY: [&str; 6] = ["/proc/", "libc::SYS_", "libc::sched", "libc::mall", "rustix::mount", "OFlags::PATH"];

fn source_folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src")
}

/// The code of each module without its tests, by its path from the root of the crate.
fn modules() -> BTreeMap<Vec<String>, String> {
    let mut modules = BTreeMap::new();
    for file in ignore::Walk::new(source_folder()).map(|entry| entry.unwrap().into_path()) {
        let relative = file.strip_prefix(source_folder()).unwrap().with_extension("");
        let path: Vec<String> =
            relative.iter().map(|name| name.to_str().unwrap().to_owned()).filter(|name| name != "mod").collect();
        if file.extension().is_some_and(|extension| extension == "rs") && !path.contains(&"tests".into()) {
            let code = fs::read_to_string(&file).unwrap();
            modules.insert(path, code.split("#[cfg(test)]\nmod tests {").next().unwrap().to_owned());
        }
    }
    modules
}

/// Each path of this crate that a module names, from the root of the crate.
fn imports(module: &[String], code: &str) -> Vec<Vec<String>> {
    let code: String = code.lines().filter(|line| !line.trim().starts_with("//")).collect();
    let paths = Regex::new(r"\buse (?:crate|super)::[^;]*|\b(?:crate|super)(?:::\w+)+").unwrap();
    let tokens = Regex::new(r"\w+|[{},]").unwrap();
    let mut found = Vec::new();
    for text in paths.find_iter(&code).map(|found| found.as_str().trim_start_matches("use ")) {
        let mut path = module.to_vec();
        let mut depths = Vec::new();
        for token in tokens.find_iter(text).map(|token| token.as_str()) {
            match token {
                "crate" => path.clear(),
                "super" => path.truncate(path.len() - 1),
                "{" => depths.push(path.len()),
                "," | "}" => {
                    found.push(path.clone());
                    path.truncate(*depths.last().unwrap());
                    depths.truncate(depths.len() - usize::from(token == "}"));
                }
                name => path.push(name.to_owned()),
            }
        }
        found.push(path);
    }
    found
}

#[test]
fn a_layer_uses_only_those_before_it() {
    let library = fs::read_to_string(source_folder().join("lib.rs")).unwrap();
    let layers: Vec<&str> = library.lines().filter_map(|line| line.strip_prefix("mod ")?.strip_suffix(';')).collect();
    assert!(layers.len() > 10);
    let height = |path: &[String]| layers.iter().position(|layer| path.first().is_some_and(|first| first == layer));
    for (module, code) in modules().iter().filter(|(module, _)| height(module).is_some()) {
        for import in imports(module, code) {
            assert!(height(&import) <= height(module), "{} uses {}", module.join("::"), import.join("::"));
        }
    }
}

#[test]
fn only_the_platform_and_the_mount_need_linux_and_only_the_mount_names_fuser() {
    for (module, code) in modules() {
        let needs_linux = LINUX_ONLY.iter().any(|name| code.contains(name));
        assert!(!needs_linux || ["platform", "mount"].contains(&module[0].as_str()), "{module:?} needs Linux");
        assert!(!code.contains("fuser::") || module[0] == "mount", "{module:?} names fuser");
    }
}

#[test]
fn the_files_of_a_folder_do_not_import_each_other_in_a_circle() {
    let modules = modules();
    // An import counts between the two siblings below which its ends lie.
    let mut edges = BTreeSet::new();
    for (module, code) in &modules {
        for import in imports(module, code) {
            let shared = module.iter().zip(&import).take_while(|(a, b)| a == b).count();
            if shared < module.len() && shared < import.len() && modules.contains_key(&import[..=shared]) {
                edges.insert((module[..=shared].join("::"), import[..=shared].join("::")));
            }
        }
    }
    assert!(edges.contains(&("knowledge::builder".into(), "knowledge::entity".into())));

    // An edge whose start nothing imports, or whose end imports nothing, is in no circle.
    loop {
        let before = edges.clone();
        edges.retain(|(from, to)| {
            before.iter().any(|(_, end)| end == from) && before.iter().any(|(start, _)| start == to)
        });
        if edges == before {
            break;
        }
    }
    assert!(edges.is_empty(), "these imports go round: {edges:#?}");
}
