//! Imports go one way.

use std::{fs, path::Path};

#[test]
fn a_module_uses_only_those_before_it() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let library = fs::read_to_string(source.join("lib.rs")).unwrap();
    let layers: Vec<&str> =
        library.lines().filter_map(|line| line.strip_prefix("pub mod ")?.strip_suffix(';')).collect();
    assert!(layers.len() > 10);
    let import = regex::Regex::new(r"crate::(\w+|\{[^;]*;)").unwrap();
    for (position, layer) in layers.iter().enumerate() {
        let is_later = |path: &str| layers[position + 1..].contains(&path.trim().split("::").next().unwrap());
        for file in ignore::Walk::new(source.join(layer)).map(Result::unwrap).filter(|entry| entry.path().is_file()) {
            let text = fs::read_to_string(file.path()).unwrap();
            assert!(
                import.captures_iter(&text).all(|used| !used[1].split(['{', '}', ',']).any(is_later)),
                "{} uses a later layer",
                file.path().display()
            );
            let is_linux_only = ["/proc/", "libc::SYS_", "libc::sched", "libc::mall", "rustix::mount", "OFlags::PATH"]
                .iter()
                .any(|name| text.contains(name));
            assert!(
                ["platform", "mount"].contains(layer) || !is_linux_only,
                "{} is Linux's alone",
                file.path().display()
            );
            assert!(*layer == "mount" || !text.contains("fuser::"), "{} names fuser", file.path().display());
        }
    }
}
