//! Reports changes in the folders that a scan entered.
//!
//! Folders are watched one by one. A recursive watch would walk into ignored trees, and into the mount.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use anyhow::Result;
use notify::{
    Config, Event, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _,
    event::{AccessKind, AccessMode},
};
use parking_lot::{Condvar, Mutex};

/// The wait for a cookie is bounded because an overflow can swallow it. An overflow asks for a rescan anyway.
const COOKIE_TIMEOUT: Duration = Duration::from_millis(500);

pub(crate) struct Watcher {
    inner: Mutex<RecommendedWatcher>,
    cookies: Arc<Cookies>,
}

pub(crate) enum Alert {
    Changed(PathBuf),
    /// A file was closed after it was written.
    Closed(PathBuf),
    /// Events were lost, so anything may have changed.
    Overflow,
}

impl Watcher {
    /// `cookie_folder` is a folder of skc's own, which is emptied and then used by [`Self::catch_up`].
    pub(crate) fn start(cookie_folder: PathBuf, alert: impl Fn(Alert) + Send + 'static) -> Result<Self> {
        let cookies = Arc::new(Cookies::create(cookie_folder)?);
        let handler = {
            let cookies = cookies.clone();
            move |event| handle_event(event, &cookies, &alert)
        };
        let config = Config::default()
            .with_follow_symlinks(false)
            .with_event_kinds(EventKindMask::CORE | EventKindMask::ACCESS_CLOSE);
        let mut inner = RecommendedWatcher::new(handler, config)?;
        inner.watch(&cookies.folder, RecursiveMode::NonRecursive)?;
        Ok(Self { inner: Mutex::new(inner), cookies })
    }

    /// Fails only if the folder can be read and changes in it would go unnoticed.
    pub(crate) fn watch(&self, folder: &Path) -> Result<()> {
        match self.inner.lock().watch(folder, RecursiveMode::NonRecursive) {
            Err(error) if fs::read_dir(folder).is_ok() => Err(error.into()),
            _ => Ok(()),
        }
    }

    pub(crate) fn unwatch(&self, is_unwanted: impl Fn(&Path) -> bool) {
        let mut inner = self.inner.lock();
        for watched in inner.watched_paths().unwrap_or_default() {
            if watched.path != self.cookies.folder && is_unwanted(&watched.path) {
                inner.unwatch(&watched.path).ok();
            }
        }
    }

    /// Returns once every change made before the call has been reported.
    pub(crate) fn catch_up(&self) {
        if let Some(cookie) = self.cookies.send() {
            self.cookies.wait_for(cookie);
        }
    }
}

fn handle_event(event: notify::Result<Event>, cookies: &Cookies, alert: &impl Fn(Alert)) {
    let Event { kind, paths, .. } = match event {
        Ok(event) if !event.need_rescan() => event,
        _ => return alert(Alert::Overflow),
    };
    for path in paths {
        match path.strip_prefix(&cookies.folder) {
            Ok(name) => cookies.receive(name),
            Err(_) if kind == EventKind::Access(AccessKind::Close(AccessMode::Write)) => alert(Alert::Closed(path)),
            Err(_) if kind.is_access() => {}
            Err(_) => alert(Alert::Changed(path)),
        }
    }
}

/// A cookie is a numbered event that skc causes itself, by renaming a file to the next number. Events come in order, so
/// once a cookie has arrived, so has every earlier event.
struct Cookies {
    folder: PathBuf,
    last_sent: Mutex<u64>,
    highest_received: Mutex<u64>,
    received: Condvar,
}

impl Cookies {
    fn create(folder: PathBuf) -> Result<Self> {
        fs::remove_dir_all(&folder).ok();
        fs::create_dir_all(&folder)?;
        fs::write(folder.join("0"), "")?;
        Ok(Self { folder, last_sent: Mutex::new(0), highest_received: Mutex::new(0), received: Condvar::new() })
    }

    /// Returns the number of the cookie, or `None` if the file could not be renamed.
    fn send(&self) -> Option<u64> {
        let mut last_sent = self.last_sent.lock();
        let cookie = *last_sent + 1;
        fs::rename(self.folder.join(last_sent.to_string()), self.folder.join(cookie.to_string())).ok()?;
        *last_sent = cookie;
        Some(cookie)
    }

    fn receive(&self, name: &Path) {
        let cookie: u64 = name.to_str().and_then(|name| name.parse().ok()).unwrap_or(0);
        let mut highest = self.highest_received.lock();
        *highest = cookie.max(*highest);
        self.received.notify_all();
    }

    fn wait_for(&self, cookie: u64) {
        let mut highest = self.highest_received.lock();
        self.received.wait_while_for(&mut highest, |highest| *highest < cookie, COOKIE_TIMEOUT);
    }
}
