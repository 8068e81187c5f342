//! Followed git repositories.

use crate::harness::Memory;

#[test]
fn commits_are_episodes_and_a_worktree_is_the_same_project() {
    let memory = Memory::mounted();
    memory.shell(
        "git init -q harbor; cd harbor; echo 'The queue holds invoices.' > design.md; git add .
         GIT_AUTHOR_DATE=2026-02-03T10:00:00Z git commit -qm 'Describe the invoice queue'
         git config core.fsmonitor 'touch ../ran'; git config log.showSignature true
         git -c core.fsmonitor=false worktree add -q ../feature",
    );
    memory.skc(&["add", "harbor"]);
    memory.skc(&["add", "feature"]);
    assert_eq!(memory.list("sources/harbor"), ["design.md", "git history.md"]);
    assert_eq!(
        memory.hits("holds project:harbor", "date"),
        ["2026-02-03", "2026-02-03"],
        "a file goes by its last commit"
    );
    assert_eq!(memory.hits("describe", "speaker"), ["Test"], "a commit is listed once");
    assert!(memory.skc(&["cat", "episodes/2026/02/03.md"]).contains("Describe the invoice queue"));

    memory.shell("cd feature; git -c core.fsmonitor=false commit -q --allow-empty -m 'Drain the backlog'");
    memory.skc(&["wait"]);
    assert_eq!(memory.found("drain"), ["feature/git history.md"]);
    assert!(!memory.outside("ran").exists());
    assert_eq!(memory.status()["documents"], 2);
}
