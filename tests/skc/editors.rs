//! An editor that watches a page, or its folder, hears when the page changes.

use std::{
    fs::{self, File},
    io::ErrorKind,
    mem::MaybeUninit,
    os::fd::OwnedFd,
    path::Path,
    thread,
    time::Duration,
};

use rustix::{
    fs::{
        AtFlags, CWD, Timespec, Timestamps, UTIME_NOW, UTIME_OMIT,
        inotify::{self, CreateFlags, ReadFlags, WatchFlags},
        utimensat,
    },
    io::Errno,
    process::Signal,
};

use crate::harness::{Memory, binary, eventually, signal, write};

const PAGE: &str = "wiki/Harbor.md";
/// This is several times as long as the daemon gathers changes.
const QUIET_TIME: Duration = Duration::from_secs(1);

struct Watch(OwnedFd);

impl Watch {
    fn on(path: &Path) -> Self {
        let watch = inotify::init(CreateFlags::NONBLOCK | CreateFlags::CLOEXEC).unwrap();
        inotify::add_watch(&watch, path, WatchFlags::MODIFY).unwrap();
        Self(watch)
    }

    /// The name in each event since the last call. It is empty for a watch on a file.
    fn events(&self) -> Vec<String> {
        let mut buffer = [MaybeUninit::uninit(); 4096];
        let mut reader = inotify::Reader::new(&self.0, &mut buffer);
        let mut names = Vec::new();
        while let Ok(event) = reader.next() {
            assert_eq!(event.events(), ReadFlags::MODIFY);
            names.push(event.file_name().unwrap_or_default().to_str().unwrap().to_owned());
        }
        names
    }

    #[track_caller]
    fn wait_for(&self, name: &str) {
        eventually(|| self.events().iter().any(|event| event == name));
    }
}

fn mounted() -> Memory {
    let memory = Memory::without_runtime();
    write(&memory.store().join("config.toml"), "[reader]\nenabled = false\n");
    memory.mount();
    set_port(&memory, 80);
    memory
}

fn set_port(memory: &Memory, port: u32) {
    memory.write("inbox/ops.md", format!("Harbor port: {port}\n"));
    memory.skc(&["wait"]);
}

fn children(pid: i32) -> Vec<i32> {
    let parent_line = format!("\nPPid:\t{pid}\n");
    let is_child =
        |id: &i32| fs::read_to_string(format!("/proc/{id}/status")).is_ok_and(|status| status.contains(&parent_line));
    let ids = fs::read_dir("/proc").unwrap().filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
    ids.filter(is_child).collect()
}

#[test]
fn watchers_of_a_page_and_of_its_folder_hear_of_each_change() {
    let memory = mounted();
    let source = "sources/inbox/ops.md";
    let watches = [(PAGE, ""), ("wiki", "Harbor.md"), (source, ""), ("sources/inbox", "ops.md")]
        .map(|(path, name)| (Watch::on(&memory.path(path)), name));
    // The watches on files stay with the first versions throughout.
    for port in 8001..8004 {
        memory.write("inbox/ops.md", format!("Harbor port: {port}\n"));
        watches.iter().for_each(|(watch, name)| watch.wait_for(name));
        for path in [PAGE, source] {
            assert!(memory.read(path).contains(&port.to_string()), "{path}");
        }
        thread::sleep(QUIET_TIME);
        watches.iter().for_each(|(watch, _)| drop(watch.events()));
    }

    fs::remove_file(memory.path("inbox/ops.md")).unwrap();
    watches[..2].iter().for_each(|(watch, name)| watch.wait_for(name));
    assert!(!memory.exists(PAGE) && !memory.exists(source));
}

#[test]
fn only_a_page_that_was_looked_up_is_announced_and_then_all_is_quiet() {
    let memory = mounted();
    memory.write("inbox/relay.md", "Relay port: 70\n");
    memory.skc(&["wait"]);
    memory.skc(&["cat", "wiki/Relay.md"]);
    memory.read(PAGE);
    let folder = Watch::on(&memory.path("wiki"));

    memory.write("inbox/relay.md", "Relay port: 71\n");
    set_port(&memory, 81);
    let mut events = Vec::new();
    eventually(|| {
        events = folder.events();
        !events.is_empty()
    });
    set_port(&memory, 82);
    thread::sleep(QUIET_TIME);
    events.extend(folder.events());
    assert_eq!(events, ["Harbor.md"]);
    eventually(|| children(memory.pid()).is_empty());
}

#[test]
fn a_touch_changes_nothing_and_is_refused_to_others() {
    let memory = mounted();
    let old = File::open(memory.path(PAGE)).unwrap();
    let modified = old.metadata().unwrap().modified().unwrap();
    let watch = Watch::on(&memory.path(PAGE));
    set_port(&memory, 81);
    watch.wait_for("");
    assert_eq!(old.metadata().unwrap().modified().unwrap(), modified);

    let time = |tv_nsec| Timespec { tv_sec: 0, tv_nsec };
    let only_mtime = Timestamps { last_access: time(UTIME_OMIT), last_modification: time(UTIME_NOW) };
    assert_eq!(utimensat(CWD, memory.path(PAGE), &only_mtime, AtFlags::empty()), Err(Errno::ROFS));
    assert!(fs::write(memory.path(PAGE), "x").is_err());
    assert_eq!(memory.path("skc-versions-to-touch").metadata().unwrap_err().kind(), ErrorKind::NotFound);

    // The child may find a plain folder where the mount was.
    let plain = memory.outside("plain").join(PAGE);
    write(&plain, "x");
    memory.shell("touch -d 2020-01-01 plain/wiki/Harbor.md");
    let modified = plain.metadata().unwrap().modified().unwrap();
    memory.shell(&format!("! echo '[\"{PAGE}\"]' | {:?} touch plain", binary()));
    assert_eq!(plain.metadata().unwrap().modified().unwrap(), modified);
}

/// Changes more pages than one child takes, and returns once the first is announced.
fn start_announcing(memory: &Memory, port: u32) {
    let ports = |port| (0..600).map(|number| format!("Harbor{number} port: {port}\n\n")).collect::<String>();
    memory.write("inbox/many.md", ports(port));
    memory.skc(&["wait"]);
    let pages = memory.list("wiki").len();
    assert!(pages > 600, "{pages}");
    for name in memory.list("wiki") {
        memory.path("wiki").join(name).metadata().unwrap();
    }
    let watch = Watch::on(&memory.path("wiki"));
    memory.write("inbox/many.md", ports(port + 1));
    eventually(|| !watch.events().is_empty());
}

#[test]
fn announcing_holds_up_no_unmount_and_outlives_no_daemon() {
    let memory = mounted();
    start_announcing(&memory, 1000);
    memory.skc(&["unmount", memory.path("").to_str().unwrap()]);

    memory.mount();
    let daemon = memory.pid();
    start_announcing(&memory, 2000);
    let running = children(daemon);
    signal(daemon, Signal::KILL);
    let has_ended = |id: &i32| fs::read(format!("/proc/{id}/cmdline")).unwrap_or_default().is_empty();
    eventually(|| has_ended(&daemon) && running.iter().all(has_ended));
}
