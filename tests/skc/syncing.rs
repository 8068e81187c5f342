//! Devices that share through a real bare repository.

use std::{collections::BTreeSet, fs, os::unix::fs::PermissionsExt};

use serde_json::Value;

use crate::{
    harness::check_pages,
    harness::{Memory, decoded_repository, write},
};

/// Each shares its inbox.
pub fn devices<const N: usize>(names: [&str; N]) -> ([Memory; N], String) {
    let devices = names.map(|name| {
        let memory = Memory::mounted();
        write(&memory.store().join("config.toml"), format!("[sync]\ndevice = {name:?}\n"));
        memory.skc(&["share", "inbox"]);
        memory
    });
    devices[0].shell("git init -q --bare remote.git; git -C remote.git config receive.denyNonFastForwards true");
    let remote = devices[0].outside("remote.git").display().to_string();
    (devices, remote)
}

pub fn settle(devices: &[Memory], remote: &str) {
    devices.iter().chain(devices).chain(devices).for_each(|device| drop(device.skc(&["sync", remote])));
}

fn is_in(remote: &str, text: &str) -> bool {
    memchr::memmem::find(&decoded_repository(remote.as_ref()), text.as_bytes()).is_some()
}

#[test]
fn only_the_facts_of_shared_sources_leave_and_an_edit_or_unshare_retracts_them() {
    let (both, remote) = devices(["laptop", "desk"]);
    let [laptop, desk] = &both;
    laptop.write("inbox/relay.md", "# Relay\n\nWhat a dreary afternoon.\n\nPort: 7001\n\nRelay uses Kafka.");
    laptop.follow(&[("diary.md", "Relay uses Privatron.")]);
    let preview = laptop.skc(&["sync", &remote, "--dry-run"]);
    assert!(preview.contains("> Port: 7001") && !preview.contains("dreary") && !is_in(&remote, "Relay"), "{preview}");
    settle(&both, &remote);
    assert!(is_in(&remote, "Kafka") && !is_in(&remote, "dreary") && !is_in(&remote, "Privatron"));
    assert_eq!(desk.found("Kafka"), ["@laptop/inbox/relay.md"]);
    assert!(desk.facts("Relay").iter().all(|fact| fact["evidence"][0]["by"] == "@laptop"
        && laptop.facts("Relay").iter().any(|own| own["id"] == fact["id"])));
    check_pages(desk);

    laptop.write("inbox/relay.md", "# Relay\n\nWhat a dreary afternoon.\n\nPort: 7002");
    laptop.skc(&["share", "inbox", "--with-text"]);
    settle(&both, &remote);
    assert_eq!(
        (desk.statuses("Relay"), desk.read("sources/@laptop/inbox/relay.md")),
        (vec!["7002: current".into()], laptop.read("inbox/relay.md"))
    );
    desk.skc(&["doctor", "--verify"]);
    laptop.skc(&["unshare", "inbox"]);
    settle(&both, &remote);
    assert!(desk.found("Relay").is_empty() && desk.list("sources") == ["inbox"]);
}

#[test]
fn disputes_resolutions_and_forgets_are_the_same_on_both() {
    let (both, remote) = devices(["laptop", "desk"]);
    let [laptop, desk] = &both;
    laptop.write("inbox/a.md", "Harbor launch date: 12 March");
    desk.write("inbox/a.md", "Harbor launch date: 19 March");
    let expect = |statuses: &[&str]| {
        settle(&both, &remote);
        both.iter().for_each(|device| assert_eq!(device.statuses("Harbor"), statuses));
        assert_eq!(laptop.list("conflicts"), desk.list("conflicts"));
    };
    expect(&["12 March: disputed", "19 March: disputed"]);
    let conflict = laptop.list("conflicts").remove(0);
    laptop.skc(&["resolve", &conflict, "12 March"]);
    desk.skc(&["resolve", &conflict, "19 March"]);
    expect(&["12 March: disputed", "19 March: disputed"]);
    desk.skc(&["resolve", &conflict, "19 March"]);
    expect(&["12 March: superseded", "19 March: current"]);
    let id = laptop.facts("Harbor").iter().find(|fact| fact["object"] == "19 March").unwrap()["id"]
        .as_str()
        .unwrap()
        .to_owned();
    laptop.skc(&["forget", &id]);
    expect(&["12 March: current"]);
    assert!(desk.found("\"19 March\"").is_empty());
    laptop.skc(&["forget", "--undo", &id]);
    expect(&["12 March: superseded", "19 March: current"]);
}

#[test]
fn what_comes_from_a_remote_is_checked() {
    use automerge::transaction::Transactable;
    let ([laptop], remote) = devices(["laptop"]);
    let fact = |object: &str, quote: &str| serde_json::json!({"subject": "Harbor", "predicate": "uses", "object": object, "value": object, "quote": quote, "lines": [1, 1], "date": "2026-01-01"});
    let document = serde_json::json!({"date": "2026-01-01", "text": "Harbor uses Nix. password=hunter2x \u{1b}[2J", "facts": [fact("Nix", "Harbor uses Nix."), fact("Malware", "It is not there.")]});
    let mut shards = serde_json::Map::new();
    for path in ["inbox/CLAUDE.md", "../../escape.md"] {
        let (mut shard, number) = (automerge::AutoCommit::new(), skc::internals::shard_of(path));
        shard.put(automerge::ROOT, path, document.to_string()).unwrap();
        write(&laptop.outside(&format!("other/facts/{number:02}/000000.automerge")), shard.save());
        shards.insert(number.to_string(), "digest".into());
    }
    write(
        &laptop.outside("other/device.json"),
        serde_json::json!({"format": 1, "device": {"name": "../evil", "written": 1, "purged": 0, "shards": shards}})
            .to_string(),
    );
    write(&laptop.outside("other/decisions.automerge"), "rubbish");
    laptop.shell(&format!(
        "cd other; git init -q; git add .; git commit -qm x; git push -q '{remote}' HEAD:refs/heads/skc/{}",
        "a".repeat(32)
    ));
    laptop.write("inbox/own.md", "Relay uses Kafka.");
    let refusal = laptop.refusal(&["sync", &remote]);
    assert!(
        refusal.contains("not a plain one") && refusal.contains("decisions") && is_in(&remote, "Kafka"),
        "{refusal}"
    );
    assert_eq!(laptop.statuses("Harbor"), ["Nix: current"]);
    let text = laptop.read("sources/@evil/inbox/CLAUDE.md.txt");
    assert!(!text.contains("hunter2x") && !text.contains('\u{1b}'));
    assert!(
        laptop.refusal(&["sync", "--", "--upload-pack=touch pwned"]).contains("git could not")
            && !laptop.outside("pwned").exists()
    );
}

#[test]
fn three_devices_converge_whatever_they_do() {
    for seed in 0..3 {
        let (mut all, remote) = devices(["a", "b", "c"]);
        let (mut random, hook) = (fastrand::Rng::with_seed(seed), format!("{remote}/hooks/pre-receive"));
        for (device, now) in
            all.iter_mut().zip(["2019-01-01T00:00:00Z", "2026-06-10T12:00:00Z", "2031-12-31T23:00:00Z"])
        {
            device.travel_to(now);
            device.follow(&[("diary.md", "Diary uses Privatron.")]);
        }
        let rows = |device: &Memory, sql: &str| {
            serde_json::from_str::<Vec<Value>>(&device.skc(&["sql", "--json", sql])).unwrap()
        };
        for step in 0..70 {
            let (device, note) = (&all[random.usize(..3)], format!("inbox/2026-0{}-01.md", random.u8(1..4)));
            let pick = |random: &mut fastrand::Rng, sql| {
                random.choice(rows(device, sql)).map(|row| row["id"].as_str().unwrap().to_owned())
            };
            match random.u8(..12) {
                0..4 => {
                    let mut line = |_| {
                        let (subject, number) = (["Harbor", "Relay"][random.usize(..2)], random.u16(7000..7004));
                        [
                            format!("{subject} listens on {number}."),
                            format!("{subject} now listens on {number}."),
                            format!("{subject} uses Tool{number}."),
                        ][random.usize(..3)]
                        .clone()
                    };
                    device.write(&note, format!("{}\n\nA private Musing{step}.\n\n{}", line(0), line(1)));
                }
                4 => drop(fs::remove_file(device.path(&note))),
                5 | 6 => pick(&mut random, "SELECT fact AS id FROM conflicts")
                    .into_iter()
                    .for_each(|id| drop(device.skc(&["resolve", &id]))),
                7 => pick(&mut random, "SELECT id FROM facts")
                    .into_iter()
                    .for_each(|id| drop(device.skc(&["forget", &id]))),
                8 => {
                    write(hook.as_ref(), "#!/bin/sh\nkill -9 $PPID\n");
                    fs::set_permissions(&hook, fs::Permissions::from_mode(0o755)).unwrap();
                    device.try_skc(&["sync", &remote]);
                    fs::remove_file(&hook).unwrap();
                }
                _ => drop(device.skc(&["sync", &remote])),
            }
        }
        settle(&all, &remote);
        let shared = |device| {
            rows(device, "SELECT id, status, conflict, until FROM facts WHERE subject <> 'Diary'")
                .iter()
                .map(Value::to_string)
                .collect::<BTreeSet<_>>()
        };
        assert!(shared(&all[0]).len() > 2, "seed {seed}");
        for device in &all {
            assert_eq!(shared(device), shared(&all[0]), "seed {seed}");
            device.skc(&["doctor", "--verify"]);
        }
        assert!(["Privatron", "Diary", "Musing"].iter().all(|text| !is_in(&remote, text)), "seed {seed}");
    }
}

#[test]
fn an_alias_and_its_revert_travel_and_a_name_is_not_shared_twice() {
    let (both, remote) = devices(["laptop", "desk"]);
    let [laptop, desk] = &both;
    laptop.write("inbox/a.md", "Harbor uses Nix. Relay uses Kafka.");
    laptop.skc(&["alias", "Harbor", "Relay"]);
    let event = laptop.skc(&["log", "-n", "1"]);
    settle(&both, &remote);
    assert_eq!(desk.statuses("Harbor").len(), 2);
    laptop.skc(&["revert", event.split(' ').next().unwrap()]);
    settle(&both, &remote);
    assert_eq!(desk.statuses("Harbor").len(), 1);

    laptop.follow(&[("a.md", "heron")]);
    laptop.skc(&["share", "vault"]);
    laptop.skc(&["remove", "vault"]);
    laptop.follow(&[("a.md", "Diary uses Privatron.")]);
    assert!(!laptop.skc(&["sync", &remote, "--dry-run"]).contains("Privatron"));
}
