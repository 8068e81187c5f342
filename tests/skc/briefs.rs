//! Briefs and `scratch/`, where a working folder or the mount matters. `src/tests/briefs.rs` has the rest.

use jiff::{ToSpan, civil::date};

use crate::{
    harness::check_pages,
    harness::{Memory, eventually},
};

#[track_caller]
fn has(page: &str, wanted: &[&str], unwanted: &[&str]) {
    wanted.iter().for_each(|text| assert!(page.contains(text), "{text:?} is not in {page}"));
    unwanted.iter().for_each(|text| assert!(!page.contains(text), "{text:?} is in {page}"));
}

#[test]
fn ninety_days_over_three_projects() {
    let mut memory = Memory::mounted();
    for day in 0..90_i64 {
        let (today, project) = (
            date(2026, 1, 1) + day.days(),
            ["harbor", "relay", "atlas"][if day < 30 { day % 3 } else { day % 2 } as usize],
        );
        memory.travel_to(&format!("{today}T12:00:00Z"));
        let news = match day {
            0 => {
                "Lesson: never run migrations on the replica.\n\nDecision: we deploy with Ansible.\n\n- [ ] Order the kayak"
            }
            1 => "Always squash commits before merging.",
            60 => "We decided to deploy with Nix instead of Ansible.",
            87 => "Blocker: waiting for the certificate.\nNext: rotate the keys.\nMilestone: version two is out.",
            _ => "",
        };
        let routine = format!(
            "Lesson: the batch job number{day} needs its own lock, or two runs overwrite each other's output.\n\nDecision: widget{day} stays in the main service until its load is measured.\n\n- [ ] Measure widget{day}"
        );
        memory.write(&format!("inbox/{today}.md"), format!("---\nproject: {project}\n---\n{news}\n\n{routine}"));
        let brief = memory.skc(&["cat", "MEMORY.md"]);
        assert!(brief.len() <= 10_000, "{} bytes on day {day}", brief.len());
        has(&brief, &["never run migrations on the replica", &format!("Measure widget{day}")], &["…"]);
        assert!(day < 60 || !brief.contains("we deploy with Ansible"));
        assert!(day != 60 || brief.contains("deploy with Nix"));
    }
    has(&memory.read("MEMORY.md"), &["deploy with Nix", "more: [lessons.md]"], &["Order the kayak", "- [atlas]("]);
    has(
        &memory.read("decisions.md"),
        &["## Replaced\n- In [harbor](projects/harbor.md): Decision: we deploy with Ansible."],
        &[],
    );
    has(
        &memory.read("projects/index.md"),
        &["## Active\n- [harbor]", "## Blocked\n- [relay]", "## Dormant\n- [atlas]"],
        &[],
    );
    has(
        &memory.read("projects/relay.md"),
        &["version two is out", "waiting for the certificate", "rotate the keys", "Always squash"],
        &["replica", "Nix"],
    );
    let in_worktree = "git init -q harbor; cd harbor; git commit -q --allow-empty -m x; git worktree add -q ../other; mkdir ../other/src; cd ../other/src";
    let brief = memory.shell(&format!("{in_worktree}; '{}' brief", crate::harness::binary().display()));
    has(&brief, &["# harbor", "replica", "Nix"], &["Always squash"]);

    let pages = memory.pages();
    memory.shell("rg --no-messages . \"$M\" >/dev/null; tar cf - \"$M\" 2>/dev/null | wc -c");
    memory.query("kayak");
    assert_eq!(memory.pages(), pages, "reading reinforces nothing");
    check_pages(&memory);

    memory.travel_to("2026-04-03T12:00:00Z");
    has(&memory.skc(&["cat", "archive.md"]), &["Order the kayak"], &["replica"]);
    memory.write("inbox/2026-03-31 again.md", "---\nproject: harbor\n---\n- [ ] Order the kayak");
    has(&memory.skc(&["cat", "MEMORY.md"]), &["Order the kayak"], &[]);
    has(&memory.read("archive.md"), &[], &["Order the kayak"]);
}

#[test]
fn what_is_left_in_scratch_goes_to_the_trash_and_can_come_back() {
    let mut memory = Memory::mounted();
    memory.write("scratch/plan/a.md", "draft");
    let after = |days: i64| (jiff::Timestamp::now() + jiff::SignedDuration::from_hours(24 * days)).to_string();
    memory.travel_to(&after(8));
    eventually(|| !memory.store().join("scratch/plan").exists());
    memory.travel_to(&after(0));
    memory.skc(&["restore", "scratch/plan"]);
    assert_eq!(memory.read("scratch/plan/a.md"), "draft");
}
