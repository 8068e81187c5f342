//! Tells of changes in the folders that a scan entered.
//!
//! Folders are watched one by one. A recursive watch would walk into ignored trees, and into the mount.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use anyhow::Result;
use notify::{EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _};
use parking_lot::{Condvar, Mutex};

pub(crate) enum Alert {
    Changed(PathBuf),
    /// Events were lost, so anything may have changed.
    Overflow,
}

pub(crate) struct Watcher {
    inner: Mutex<RecommendedWatcher>,
    cookies: PathBuf,
    /// The last cookie sent.
    sent: Mutex<u64>,
    seen: Arc<(Mutex<u64>, Condvar)>,
}

impl Watcher {
    /// `cookies` is a folder of skc's own, for `catch_up`.
    pub(crate) fn start(cookies: PathBuf, alert: impl Fn(Alert) + Send + 'static) -> Result<Self> {
        fs::remove_dir_all(&cookies).ok();
        fs::create_dir_all(&cookies)?;
        fs::write(cookies.join("0"), "")?;
        let seen = Arc::new((Mutex::new(0), Condvar::new()));
        let handler = {
            let (seen, cookies) = (seen.clone(), cookies.clone());
            move |event: notify::Result<notify::Event>| match event {
                Ok(event) if !event.need_rescan() => {
                    for path in event.paths {
                        match path.strip_prefix(&cookies).map(|name| name.to_str().and_then(|name| name.parse().ok())) {
                            Ok(cookie) => {
                                let mut highest = seen.0.lock();
                                *highest = cookie.unwrap_or(0).max(*highest);
                                seen.1.notify_all();
                            }
                            Err(_) => alert(Alert::Changed(path)),
                        }
                    }
                }
                _ => alert(Alert::Overflow),
            }
        };
        let config = notify::Config::default().with_follow_symlinks(false).with_event_kinds(EventKindMask::CORE);
        let mut inner = RecommendedWatcher::new(handler, config)?;
        inner.watch(&cookies, RecursiveMode::NonRecursive)?;
        Ok(Self { inner: Mutex::new(inner), cookies, sent: Mutex::new(0), seen })
    }

    /// Fails only where changes in a folder that can be read would go unnoticed.
    pub(crate) fn watch(&self, folder: &Path) -> Result<()> {
        match self.inner.lock().watch(folder, RecursiveMode::NonRecursive) {
            Err(error) if fs::read_dir(folder).is_ok() => Err(error.into()),
            _ => Ok(()),
        }
    }

    pub(crate) fn unwatch(&self, unwanted: impl Fn(&Path) -> bool) {
        let mut inner = self.inner.lock();
        for watched in inner.watched_paths().unwrap_or_default() {
            if watched.path != self.cookies && unwanted(&watched.path) {
                inner.unwatch(&watched.path).ok();
            }
        }
    }

    /// Returns once every change made before the call has been told. Events come in order, so it makes one and waits.
    pub(crate) fn catch_up(&self) {
        let cookie = {
            let mut sent = self.sent.lock();
            if fs::rename(self.cookies.join(sent.to_string()), self.cookies.join((*sent + 1).to_string())).is_err() {
                return;
            }
            *sent += 1;
            *sent
        };
        // An overflow can swallow the cookie, and then asks for a rescan anyway.
        self.seen.1.wait_while_for(&mut self.seen.0.lock(), |seen| *seen < cookie, Duration::from_millis(500));
    }
}
