//! No secret reaches a stored byte or a page.

use crate::harness::Memory;

#[test]
fn secrets_are_masked_before_anything_is_stored() {
    let memory = Memory::with_embedder();
    let token = format!("ghp_{}", "zq9xk".repeat(7));
    let note =
        format!("the password policy changed\nexport TOKEN={token}\n<private>\nzq9xk diary\n</private>\nlast line\n");
    let chat = serde_json::json!({"speaker": "Ana", "text": "db is\npostgres://app:zq9xk@db/main"}).to_string();
    memory.follow(&[("a.md", &note), ("chat.jsonl", &chat), ("diary.md", "---\nprivate: true\n---\nzq9xk")]);
    memory.skc(&["wait"]);

    assert_eq!(
        memory.read("sources/vault/a.md"),
        "the password policy changed\nexport TOKEN=[masked-token]\n\n\n\nlast line\n"
    );
    assert_eq!(memory.found("password policy")[0], "vault/a.md");
    assert!(memory.found("\"zq9xk\"").is_empty());
    assert!(memory.problem("diary.md").unwrap().contains("private"));
    memory.skc(&["export", "export"]);
    assert_eq!(memory.shell(r#"rg -uuu -il zq9xk "$M" store export || true"#), "");
    memory.skc(&["stop"]);
    assert_eq!(memory.shell("rg -uuu -q 'policy changed' store/ledger.db*; rg -uuu -il zq9xk store || true"), "");
}

#[test]
fn a_note_that_becomes_private_leaves_memory() {
    let memory = Memory::mounted();
    memory.write("inbox/a.md", "a pangolin");
    assert_eq!(memory.found("pangolin").len(), 1);
    memory.write("inbox/a.md", "---\nprivate: true\n---\na pangolin");
    assert!(memory.found("pangolin").is_empty() && memory.list("sources/inbox").is_empty());
}

#[test]
fn a_shell_in_a_folder_that_went_and_came_back_sees_no_stale_text() {
    let memory = Memory::mounted();
    let seen = memory.shell(
        r#"save() { printf -- "$1" > "$M/inbox/d/a.md"; cat "$M/query/x/results.md" > /dev/null; }
        mkdir "$M/inbox/d"; save one; cd "$M/sources/inbox/d"; cat a.md
        save ''; save two; cat a.md
        save '---\nprivate: true\n---\nthree'; cat a.md || true"#,
    );
    assert_eq!(seen, "onetwo");
}
