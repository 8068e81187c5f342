//! Files that other programs read: the user's converters, and OCR with the real tesseract and pdftoppm.

use std::{
    env, fs,
    os::unix::fs::{PermissionsExt, symlink},
    path::Path,
};

use rustix::process::Signal;

use crate::{
    documents::{pdf, words},
    harness::{Memory, eventually, signal, succeeded, write},
};

fn configure(memory: &Memory, converters: &str) {
    write(&memory.store().join("config.toml"), format!("[converters]\n{converters}\n"));
}

fn put(memory: &Memory, name: &str, bytes: impl AsRef<[u8]>) {
    write(&memory.outside("vault").join(name), bytes);
}

fn shown(memory: &Memory, name: &str) -> String {
    memory.skc(&["cat", &format!("sources/vault/{name}.md")])
}

fn with_vault() -> Memory {
    let memory = Memory::unmounted();
    memory.follow(&[("note.md", "A note.")]);
    memory
}

fn is_running(pid: &str) -> bool {
    fs::read_to_string(format!("/proc/{}/stat", pid.trim())).is_ok_and(|stat| !stat.contains(") Z "))
}

/// Draws the first page of a PDF that has this content.
fn picture(memory: &Memory, content: &str, options: &[&str]) -> Vec<u8> {
    write(&memory.outside("page.pdf"), pdf(&[content], ""));
    let folder = tempfile::tempdir().unwrap();
    succeeded(
        memory.command("pdftoppm").args(options).arg("page.pdf").arg(folder.path().join("page")).output().unwrap(),
    );
    fs::read(fs::read_dir(folder.path()).unwrap().next().unwrap().unwrap().path()).unwrap()
}

/// The content of a page that shows `text` only as a picture.
fn scanned(memory: &Memory, text: &str) -> String {
    let jpeg = hex::encode(picture(memory, &words(text), &["-jpeg", "-r", "144"]));
    format!("q 600 0 0 800 0 0 cm BI /W 1200 /H 1600 /BPC 8 /CS /RGB /F [/AHx /DCT] ID {jpeg}> EI Q")
}

#[test]
fn a_converter_reads_a_file_of_any_name_as_a_masked_document() {
    let memory = with_vault();
    let name = "-n $(touch ran); x.RTF";
    put(&memory, name, "Always use tabs in quokka files. password: hunter2Xq9\n");
    put(&memory, "config.toml", "[converters]\nrtf = \"cat {}\"\n");
    memory.skc(&["wait"]);
    assert!(memory.problem(name).unwrap().contains("does not read"), "only the store's own file names converters");

    configure(&memory, r#"rtf = "sh -c 'cat {}; ls'""#);
    memory.skc(&["wait"]);
    assert_eq!(shown(&memory, name), "Always use tabs in quokka files. password: [masked-password]\ninput.rtf\n");
    assert!(memory.skc(&["search", "--json", "quokka"]).contains(r#""voice": "document""#));

    configure(&memory, r#"".Rtf" = "sed s/quokka/numbat/""#);
    memory.skc(&["wait"]);
    assert!(shown(&memory, name).contains("numbat"));
}

#[test]
fn a_converter_that_fails_says_why_and_one_that_is_installed_later_is_used() {
    let memory = with_vault();
    let late = memory.outside("late");
    let entries = r#"
        aaa = "sh -c 'echo >&2; echo bad password: hunter2Xq9 >&2; echo second >&2; exit 3'"
        bbb = "yes"
        ccc = "true"
        ddd = "cat"
    "#;
    configure(&memory, &format!("{entries}eee = '{}'", late.display()));
    memory.skc(&["wait"]);
    for extension in ["aaa", "bbb", "ccc", "eee"] {
        put(&memory, &format!("file.{extension}"), "x");
    }
    fs::File::create(memory.outside("vault/file.ddd")).unwrap().set_len(1 << 30).unwrap();
    memory.skc(&["wait"]);
    assert_eq!(memory.problem("aaa").unwrap(), "its converter sh failed: bad password: [masked-password]");
    for (extension, reason) in [("bbb", "printed more"), ("ccc", "no text"), ("ddd", "128 MiB"), ("eee", "install it")]
    {
        assert!(memory.problem(extension).unwrap().contains(reason), "{:?}", memory.problem(extension));
    }

    write(&late, "#!/bin/sh\necho Wombats dig.\n");
    fs::set_permissions(&late, fs::Permissions::from_mode(0o755)).unwrap();
    memory.skc(&["wait"]);
    assert_eq!(shown(&memory, "file.eee"), "Wombats dig.\n");
}

#[test]
fn a_bad_entry_is_explained() {
    let memory = Memory::unmounted();
    for (entry, reason) in [
        ("rtf = ''", "is empty"),
        ("rtf = 'cat \"{}'", "never closed"),
        ("rtf = 'cat {} | head'", "no shell"),
        ("rtf = '{}'", "start with a program"),
        ("rtf = './run {}'", "starts with /"),
        ("'tar.gz' = 'cat'", "no extension"),
        ("md = 'cat'", "itself"),
    ] {
        configure(&memory, entry);
        let said = memory.refusal(&["status"]);
        assert!(said.contains(reason) && said.contains("line 2"), "{said}");
    }
}

#[test]
fn nothing_that_a_converter_started_outlives_it_or_the_daemon() {
    let memory = with_vault();
    let record = memory.outside("record");
    let start = format!("sleep 100 & echo $! $PWD > {}; cat", record.display());
    configure(&memory, &format!("aaa = \"sh -c '{start}'\"\nbbb = \"sh -c '{start}; wait'\""));
    memory.skc(&["wait"]);
    let recorded = || fs::read_to_string(&record).unwrap_or_default();
    let is_cleaned_up = || {
        recorded().trim().split_once(' ').is_some_and(|(pid, folder)| !is_running(pid) && !Path::new(folder).exists())
    };
    put(&memory, "quick.aaa", "Words.");
    memory.skc(&["wait"]);
    eventually(is_cleaned_up);

    let daemon = memory.pid();
    fs::remove_file(&record).unwrap();
    put(&memory, "hangs.bbb", "Words.");
    eventually(|| recorded().ends_with('\n'));
    assert!(!is_cleaned_up());
    signal(daemon, Signal::KILL);
    eventually(is_cleaned_up);
}

#[test]
fn images_and_scans_are_read_once_the_programs_are_installed() {
    let mut memory = Memory::unmounted();
    let programs = memory.outside("programs");
    fs::create_dir(&programs).unwrap();
    let photo: String =
        (0..400).map(|n| format!("0.{} g {} {} 37 23 re f ", n % 9, n * 83 % 590, n * 57 % 790)).collect();
    let text = words("The boiler is serviced every October.");
    for (name, option) in [("a.png", "-png"), ("b.JPG", "-jpeg"), ("c.tiff", "-tiff")] {
        put(&memory, name, picture(&memory, &text, &[option]));
    }
    put(&memory, "photo.png", picture(&memory, &photo, &["-png"]));
    put(&memory, "cut.png", &picture(&memory, &text, &["-png"])[..200]);
    put(&memory, "list.png", memory.outside("vault/a.png").to_str().unwrap());
    let pages = [scanned(&memory, "The lease ends in March."), scanned(&memory, "The deposit is held by Harbor.")];
    put(&memory, "scan.pdf", pdf(&[&pages[0]], ""));
    put(&memory, "mixed.pdf", pdf(&[&words("Typed terms"), &pages[0], &pages[1]], ""));

    // Only the daemon lacks the programs.
    memory.set("PATH", programs.display());
    memory.follow(&[]);
    assert!(memory.problem("a.png").unwrap().contains("install tesseract-ocr"));
    for name in ["scan.pdf", "mixed.pdf"] {
        assert!(memory.problem(name).unwrap().contains("install tesseract-ocr and poppler-utils"));
    }
    for name in ["pdftoppm", "tesseract"] {
        let path = env::var_os("PATH").unwrap();
        let real = env::split_paths(&path).map(|folder| folder.join(name)).find(|file| file.exists()).unwrap();
        symlink(real, programs.join(name)).unwrap();
    }
    memory.skc(&["wait"]);
    for name in ["a.png", "b.JPG", "c.tiff"] {
        assert_eq!(shown(&memory, name), "The boiler is serviced every October.\n");
    }
    assert_eq!(shown(&memory, "scan.pdf"), "## Page 1\n\nThe lease ends in March.\n");
    assert!(shown(&memory, "mixed.pdf").ends_with("March.\n\n## Page 3\n\nThe deposit is held by Harbor.\n"));
    for (name, reason) in [("photo.png", "no text"), ("cut.png", "tesseract failed"), ("list.png", "is no PNG")] {
        assert!(memory.problem(name).unwrap().contains(reason), "{:?}", memory.problem(name));
    }
}

#[test]
fn hundreds_of_images_hold_up_no_note_and_start_few_processes() {
    let memory = Memory::unmounted();
    let started = memory.outside("started");
    configure(&memory, &format!("png = \"sh -c 'echo >> {}; sleep 100'\"\nrtf = 'cat'", started.display()));
    for number in 0..300 {
        put(&memory, &format!("attachments/{number}.png"), "x");
    }
    memory.follow(&[("zebra.md", "Zebras graze.")]);
    put(&memory, "yak.md", "Yaks climb.");
    put(&memory, "letter.rtf", "Dear Ana.");
    memory.skc(&["wait"]);
    assert!(
        memory.skc(&["search", "zebras"]).contains("zebra.md") && memory.skc(&["search", "yaks"]).contains("yak.md")
    );
    assert_eq!(shown(&memory, "letter.rtf"), "Dear Ana.\n");
    assert_eq!(memory.status()["images_pending"], 300);
    eventually(|| started.exists());
    // A file that was read in the instant in which it was written may be started once more.
    assert!(fs::read(started).unwrap().len() <= 8);
}
