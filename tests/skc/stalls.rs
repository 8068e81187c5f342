//! No input holds up the rest. What each costs is measured by `scripts/bench/run stalls`.

use std::{
    fs,
    os::unix::{fs::PermissionsExt, net::UnixStream},
};

use rustix::process::Signal;

use crate::harness::{Memory, eventually, signal, write};

#[test]
fn odd_inputs_are_compiled_and_so_is_the_note_beside_them() {
    let memory = Memory::mounted();
    let repeated = |times: usize, part: fn(usize) -> String| (0..times).map(part).collect::<String>();
    let files = [
        ("lists.json", repeated(20_000, |n| format!(r#"["token","value {n}","and some more words"],"#))),
        ("app.min.js", repeated(20_000, |n| format!("var token{n}=a.key||b(password,{n});"))),
        ("line.txt", repeated(400_000, |n| format!("word{n} "))),
        ("ports.md", repeated(10_000, |n| format!("Harbor now listens on port {n}.\n\n"))),
        ("decisions.md", repeated(20_000, |n| format!("Decision: use Tool{} instead of Tool{n}.\n\n", n + 1))),
        ("fields.md", repeated(20_000, |n| format!("k{n}: v{n}, "))),
        ("note.md", "A heron came by.".into()),
    ];
    files.iter().for_each(|(name, text)| memory.write(&format!("inbox/{name}"), text));
    memory.skc(&["wait"]);
    assert_eq!((memory.list("sources/inbox").len(), memory.found("heron").len()), (files.len(), 1));
    // The letters before a number are a term too, so the line's other passages follow the one that has the word.
    assert!(memory.hits("word399999", "text")[0].contains("word399999"));
    assert_eq!(memory.found("\"word399999\""), ["inbox/line.txt"]);
}

#[test]
fn a_git_that_hangs_is_given_up_and_named_in_the_status() {
    let mut memory = Memory::unmounted();
    memory.shell("git init -q repo; cd repo; echo 'Never feed the ibis.' > a.md; git add .; git commit -qm Start");
    write(&memory.outside("bin/git"), "#!/bin/sh\nexec sleep 600\n");
    fs::set_permissions(memory.outside("bin/git"), fs::Permissions::from_mode(0o755)).unwrap();
    memory.set("PATH", format!("{}:{}", memory.outside("bin").display(), std::env::var("PATH").unwrap()));
    memory.mount();
    std::thread::scope(|scope| {
        scope.spawn(|| memory.skc(&["add", "repo"]));
        memory.write("inbox/note.md", "A heron came by.");
        eventually(|| memory.found("heron").len() == 1);
    });
    eventually(|| memory.found("ibis").len() == 1 && memory.status()["problems"].to_string().contains("git"));
    assert!(!memory.instructions().contains("ibis"), "nobody can say who wrote it");
}

#[test]
fn a_file_that_the_daemon_keeps_dying_on_is_set_aside_with_the_reason() {
    let memory = Memory::mounted();
    memory.skc(&["stop"]);
    write(&memory.store().join("inbox/huge.txt"), "A long line of words. ".repeat(3_000_000));
    // As the system does when it runs out of memory.
    for _ in 0..3 {
        let pid = memory.pid();
        eventually(|| {
            fs::read(memory.store().join("daemon.working")).is_ok_and(|slots| slots.iter().any(|byte| *byte != 0))
        });
        signal(pid, Signal::KILL);
        eventually(|| UnixStream::connect(memory.store().join("daemon.sock")).is_err());
    }
    memory.mount();
    memory.write("inbox/note.md", "A heron came by.");
    memory.skc(&["wait"]);
    assert!(memory.problem("huge.txt").unwrap().contains("set aside") && memory.found("heron").len() == 1);
}
