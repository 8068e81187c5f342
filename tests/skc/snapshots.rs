//! The exact text of every kind of page and of every command's output, from one small store with a fixed clock.
//!
//! When a change to that text is intended, `INSTA_UPDATE=always cargo test snapshots` writes the new text into
//! `snapshots/`. Read the diff before you commit it.

use std::fmt::Write;

use regex::Regex;

use crate::harness::Memory;

/// A store that follows a copy of `tests/fixtures/sample`, and the record of the commands that were run on it.
struct Sample {
    memory: Memory,
    transcript: String,
}

impl Sample {
    fn new() -> Self {
        let mut memory = Memory::unmounted();
        memory.set("TZ", "UTC");
        memory.set("HOME", memory.outside("home").display());
        memory.set("CODEX_HOME", memory.outside("home/.codex").display());
        memory.set("GEMINI_CLI_HOME", memory.outside("home").display());
        memory.set("CLAUDE_CONFIG_DIR", memory.outside("home/.claude").display());
        let notes = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/sample");
        memory.shell(&format!("cp -r '{notes}' notes; find notes -type f -exec touch -d 2026-06-05T12:00Z {{}} +"));
        crate::harness::write(&memory.store().join("config.toml"), "[sync]\ndevice = \"laptop\"\n");
        memory.skc(&["wait"]);
        let mut sample = Self { memory, transcript: String::new() };
        sample.run(&["add", "notes"]);
        sample.run(&["wait"]);
        sample
    }

    /// Runs a command, and records its output, its messages and any exit code but 0.
    fn run(&mut self, arguments: &[&str]) -> String {
        let output = self.memory.try_skc(arguments);
        let printed = String::from_utf8(output.stdout).unwrap();
        write!(self.transcript, "$ skc {}\n{printed}", arguments.join(" ")).unwrap();
        for line in String::from_utf8(output.stderr).unwrap().lines() {
            writeln!(self.transcript, "[stderr] {line}").unwrap();
        }
        if !output.status.success() {
            writeln!(self.transcript, "[exit {}]", output.status.code().unwrap()).unwrap();
        }
        self.transcript.push('\n');
        printed
    }

    /// Runs each line as a command. Its arguments are separated by spaces, and `_` stands for a space within one.
    fn run_each(&mut self, commands: &str) {
        for line in commands.trim().lines() {
            let arguments: Vec<String> = line.split_whitespace().map(|word| word.replace('_', " ")).collect();
            self.run(&arguments.iter().map(String::as_str).collect::<Vec<_>>());
        }
    }

    /// Records a file, or a folder with all that is below it.
    fn show(&mut self, path: &str) {
        if !path.ends_with('/') {
            self.run(&["cat", path]);
            return;
        }
        for name in self.run(&["ls", path]).lines() {
            self.show(&format!("{path}{name}"));
        }
    }

    fn id_of_fact(&self, object: &str) -> String {
        let rows = self.memory.skc(&["sql", &format!("SELECT id FROM facts WHERE object = '{object}'")]);
        rows.lines().nth(1).unwrap().to_owned()
    }

    /// The transcript so far, with a placeholder for each thing that differs from one run to the next.
    fn take_transcript(&mut self) -> String {
        let mut text = std::mem::take(&mut self.transcript);
        text = text.replace(self.memory.outside("").to_str().unwrap(), "[folder]/");
        text = text.replace(crate::harness::binary().to_str().unwrap(), "[skc]");
        let changing = [
            (r"\b1\d{15}\b", "[event]"),
            (r"x-[0-9a-f]{12}", "[forget]"),
            (r#""pid": \d+"#, r#""pid": [pid]"#),
            (r"changed \S+Z, built \S+Z", "changed [time], built [time]"),
            (r"skc_[0-9a-f]{64}", "[token]"),
            (r"\[env: SKC_STORE=[^\n]*", "[env: SKC_STORE]"),
        ];
        for (pattern, placeholder) in changing {
            text = Regex::new(pattern).unwrap().replace_all(&text, placeholder).into_owned();
        }
        text
    }

    #[track_caller]
    fn check(&mut self, name: &str) {
        let transcript = self.take_transcript();
        insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
            insta::assert_snapshot!(name, transcript);
        });
    }
}

#[test]
fn every_page_reads_as_recorded() {
    let mut sample = Sample::new();
    sample.run_each("search who_waters_the_ferns");
    sample.take_transcript();
    for name in sample.run(&["ls"]).lines() {
        sample.show(name);
    }
    sample.check("pages");

    for text in ["what does Harbor deploy with", "staging database", "sourdough in:nowhere"] {
        sample.show(&format!("query/{text}/"));
        sample.show(&format!("query/{text}/answer.md"));
    }
    sample.show("query/Relay/deep.md");
    sample.run_each("ls at/2026-06-10\n ls at/2026-01-01/sources\n cat at/2026-06-10/wiki/Relay.md");
    sample.check("results");
}

#[test]
fn commands_that_read_print_as_recorded() {
    let mut sample = Sample::new();
    sample.run_each(
        "
        search --explain roll back
        search --json --deep 7001
        search zeppelin
        search Relay --dry-run
        ask who owns Harbor
        brief --project harbor
        brief --project nowhere
        sources
        sources --json
        status notes/harbor.md
        status notes/logo.png
        status notes/session.jsonl
        status sources/notes/decisions
        status scratch/a.md
        status inbox/none.md
        status elsewhere
        sql SELECT_name,type_FROM_entities
        sql --json SELECT_*_FROM_items
        sql DROP_TABLE_facts
        graph
        graph --format dot
        why wiki/Harbor.md
        why MEMORY.md
        why digest.md
        why faq.md
        why sources/notes/harbor.md
        patterns
        patterns someday
        log notes/harbor.md
        log --json -n 1
        log --since never
        log /elsewhere
        ls wiki/Harbor.md
        ls ../store
        cat wiki/Nobody.md
        cat wiki
        crawl
        crawl approve https://example.com
        me
        models
        integrate claude
        integrate codex
        integrate cursor
        integrate gemini --remind
        ",
    );
    sample.check("reading");
}

#[test]
fn commands_that_decide_print_as_recorded() {
    let mut sample = Sample::new();
    let conflict = sample.memory.skc(&["ls", "conflicts"]).lines().next().unwrap().replace(".md", "");
    let nix = sample.id_of_fact("Nix");
    sample.run_each(&format!(
        "
        resolve {conflict}
        resolve {conflict} 19_March
        resolve {conflict} --undo
        resolve conflicts/{conflict}.md --all
        resolve c-0
        resolve c-00 --undo
        alias Relay Courier
        alias Relay relay
        alias Nobody Somebody
        alias Relay Other --remove
        alias Relay Courier --remove
        pin {nix}
        pin Harbor --remove
        pin nothing
        feedback sources/notes/launch.md
        feedback {nix} --wrong
        me Imani_Roux imani@example.com
        me Claude
        me --clear
        why wiki/Harbor.md
        log -n 8
        cat archive.md
        "
    ));
    sample.check("deciding");
}

#[test]
fn commands_that_change_the_store_print_as_recorded() {
    let mut sample = Sample::new();
    let note = sample.run(&["remember", "--project", "harbor", "Atlas uses Zig."]).trim().to_owned();
    let log = sample.memory.skc(&["log", &note]);
    let event = log.split(' ').next().unwrap();
    let oslo = sample.id_of_fact("Oslo");
    sample.memory.shell("git init -q --bare remote.git; echo https://example.com/a > store/inbox/link.txt");
    sample.run_each(&format!(
        "
        remember _
        revert {event} --dry-run
        revert {event}
        revert {event}
        revert 5
        crawl
        share
        share notes
        share nowhere
        share
        sync remote.git --dry-run
        sync remote.git
        unshare notes
        export copy
        export copy --git
        export store/copy
        backup create memory.skc
        --store restored backup restore memory.skc
        forget {oslo} --dry-run
        forget {oslo}
        forget {oslo}
        forget --undo {oslo}
        forget --undo nothing
        forget Quill
        forget sources/notes/launch.md
        forget Nobody
        forget --list
        status notes/launch.md
        forget --purge --text Initech
        forget --purge --yes --text Initech
        remember Tomas_left_Initech
        forget --remask --yes
        trash
        trash --empty
        restore inbox/none.md
        token create builder --read-only
        token
        token revoke builder
        token revoke builder
        add notes/decisions
        add store
        add missing
        add notes --reference
        rebuild
        remove inbox
        remove nowhere
        remove notes
        unmount notes
        stop
        stop
        "
    ));
    sample.check("changing");
}

#[test]
fn the_help_reads_as_recorded() {
    let mut sample = Sample { memory: Memory::unmounted(), transcript: String::new() };
    let overview = sample.run(&["--help"]);
    let list = overview.lines().skip_while(|line| *line != "Commands:").skip(1);
    for line in list.take_while(|line| !line.trim().starts_with("help")) {
        sample.run(&[line.split_whitespace().next().unwrap(), "--help"]);
    }
    sample.check("help");
}

/// Pins, resolutions and forgets in old ledgers name these ids, so this snapshot must never change.
#[test]
fn a_store_of_format_1_gives_the_ids_that_it_gave_in_the_first_release() {
    let mut sample = Sample { memory: Memory::unmounted(), transcript: String::new() };
    let backup = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/store-1.tar.gz");
    sample.memory.skc(&["backup", "restore", backup]);
    let one_of_each_item = "Preference: tabs.\n\nLesson: test first.\n\nDecision: use Nix.\n\nTodo: pay rent.\n\nBlocker: no key.\n\nNext: ship it.\n\nShipped: the first cut.";
    sample.memory.skc(&["remember", one_of_each_item]);
    sample.run(&["sql", "SELECT id, subject, object, status FROM facts ORDER BY id"]);
    sample.run(&["sql", "SELECT id, kind FROM items ORDER BY id"]);
    sample.run(&["forget", "--list"]);
    sample.run(&["log", "--json", "--until", "2026-06-09"]);
    insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!("format-1", sample.transcript);
    });
}
