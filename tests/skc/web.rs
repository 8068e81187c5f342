//! Web pages, from a server on this machine.

use std::{
    io::{BufRead, BufReader, Write},
    net::TcpListener,
    sync::Arc,
    thread,
};

use parking_lot::Mutex;

use crate::harness::{Memory, eventually};

#[derive(Default)]
struct Site {
    /// The page and its ETag. `None` is a 404.
    page: Option<(String, u32)>,
    /// The path and the status of each request.
    requests: Vec<(String, u16)>,
}

fn serve(text: &str) -> (String, Arc<Mutex<Site>>) {
    let (listener, site) = (
        TcpListener::bind("127.0.0.1:0").unwrap(),
        Arc::new(Mutex::new(Site { page: Some((text.into(), 1)), ..Site::default() })),
    );
    let (address, shared) = (format!("http://{}", listener.local_addr().unwrap()), site.clone());
    thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let head: Vec<String> =
                BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
            let (path, mut site) = (head[0].split(' ').nth(1).unwrap().to_owned(), shared.lock());
            let (status, headers, body) = match (path.as_str(), &site.page) {
                ("/moved", _) => (301, "location: /page\r\n".to_owned(), String::new()),
                ("/loop", _) => (302, "location: /loop\r\n".to_owned(), String::new()),
                ("/file", _) => (302, "location: file:///page\r\n".to_owned(), String::new()),
                ("/huge", _) => (200, "content-length: 999999999\r\n".to_owned(), String::new()),
                (_, Some((_, tag)))
                    if head.iter().any(|line| line.to_lowercase() == format!("if-none-match: \"{tag}\"")) =>
                {
                    (304, String::new(), String::new())
                }
                (_, Some((text, tag))) => (
                    200,
                    format!("etag: \"{tag}\"\r\ncontent-type: text/html\r\n"),
                    format!("<title>Otters</title><p>{text}</p>"),
                ),
                (_, None) => (404, String::new(), String::new()),
            };
            site.requests.push((path, status));
            write!(stream, "HTTP/1.1 {status} X\r\nconnection: close\r\n{headers}\r\n{body}").ok();
        }
    });
    (address, site)
}

#[test]
fn a_page_is_kept_fresh_and_kept_when_it_dies() {
    let (mut memory, (address, site)) = (Memory::mounted(), serve("Otters sleep afloat. password: hunter2Xq9"));
    memory.skc(&["add", &format!("{address}/moved"), "--name", "otters"]);
    let hit = memory.query("afloat")["hits"][0].clone();
    assert_eq!(
        (&hit["path"], &hit["origin"], &hit["foreign"]),
        (&"sources/otters/page.md".into(), &format!("{address}/moved").into(), &true.into())
    );
    assert_eq!(memory.shell("grep -rl hunter2 store || true"), "");

    let statuses = || {
        site.lock().requests.iter().filter(|(path, _)| path == "/page").map(|(_, status)| *status).collect::<Vec<_>>()
    };
    memory.skc(&["crawl", "refresh"]);
    site.lock().page = Some(("Otters eat urchins.".into(), 2));
    memory.travel_to("2026-06-12T12:00:00Z");
    eventually(|| !memory.found("urchins").is_empty());
    site.lock().page = None;
    memory.travel_to("2026-06-14T12:00:00Z");
    eventually(|| memory.skc(&["sources"]).contains("offline"));
    assert!(memory.problem("/moved").unwrap().contains("404") && memory.found("urchins").len() == 1);
    memory.travel_to("2026-06-14T12:30:00Z");
    memory.skc(&["wait"]);
    assert_eq!(statuses(), [200, 304, 200, 404], "it waits before it tries again");
    memory.skc(&["remove", "otters"]);
    assert!(memory.found("urchins").is_empty() && !memory.store().join("web/otters").exists());
}

#[test]
fn a_fetch_stays_within_its_limits() {
    let (memory, (address, _site)) = (Memory::mounted(), serve("x"));
    for (path, reason) in [("loop", "redirects more than"), ("huge", "larger than"), ("file", "file address")] {
        assert!(memory.refusal(&["add", &format!("{address}/{path}")]).contains(reason), "{path}");
    }
    assert!(memory.refusal(&["add", &address.replace("//", "//ana:hunter2@")]).contains("credential"));
    assert_eq!(memory.list("sources"), ["inbox"]);
}

#[test]
fn a_link_in_the_inbox_waits_for_approval() {
    let (memory, (address, site)) = (Memory::mounted(), serve("Otters sleep afloat."));
    memory.write("inbox/otters.url", format!("[InternetShortcut]\r\nURL={address}/page\r\n"));
    memory.write("inbox/other.md", format!("{address}/other\n"));
    memory.skc(&["wait"]);
    assert!(memory.problem("otters.url").unwrap().contains("skc crawl approve") && site.lock().requests.is_empty());
    memory.skc(&["crawl", "approve", "inbox/otters.url"]);
    assert_eq!((memory.found("afloat").len(), site.lock().requests.len()), (1, 1));
    assert_eq!(memory.skc(&["crawl"]), format!("{address}/other  inbox/other.md\n"));
}
