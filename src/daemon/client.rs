//! Reaches the daemon of a store, and starts it if none runs.

use std::{
    env,
    fs::File,
    io::{self, BufRead, BufReader, Read, Write},
    iter,
    os::unix::{net::UnixStream, process::CommandExt},
    process::{Command, Stdio},
    thread,
    time::Duration,
};

use anyhow::{Context as _, Result, bail};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::{
    SOCKET,
    calls::Stop,
    lock::try_lock,
    routes::{Body, Call, SCOPED, ScopedCall},
    server::SETTINGS_HEADER,
    settings::Settings,
};
use crate::{
    error::{Error, ErrorKind},
    platform,
    store::{Access, Layout},
};

const RETRY: Duration = Duration::from_millis(10);
/// A log that is longer than this is emptied when a daemon starts.
const LONGEST_LOG: u64 = 1 << 20;

pub(crate) struct Client {
    layout: Layout,
    transport: Transport,
    /// The fingerprint of the daemon's settings, which is known after the first call.
    daemon_settings: Option<String>,
}

enum Transport {
    Socket(BufReader<UnixStream>),
    /// The tests in `src/tests` have their daemon in their own process.
    #[cfg(test)]
    InProcess(std::sync::Arc<super::Daemon>),
}

struct Response {
    status: u16,
    settings: Option<String>,
    body: Vec<u8>,
}

/// The one line that a daemon writes to the process that started it.
#[derive(Serialize, Deserialize)]
pub(crate) enum Started {
    Ready,
    AnotherIsRunning,
    Failed(Error),
}

impl Client {
    pub(crate) fn connect(layout: &Layout) -> Result<Self> {
        loop {
            if let Some(client) = Self::if_running(layout) {
                return Ok(client);
            }
            // A daemon that holds the lock and does not answer is starting or stopping.
            let is_locked = try_lock(layout)?.is_none();
            if is_locked || !start_daemon(layout)? {
                thread::sleep(RETRY);
            }
        }
    }

    pub(crate) fn if_running(layout: &Layout) -> Option<Self> {
        let stream = platform::with_short_path(layout.root(), SOCKET, |path| UnixStream::connect(path)).ok()?;
        Some(Self {
            layout: layout.clone(),
            transport: Transport::Socket(BufReader::new(stream)),
            daemon_settings: None,
        })
    }

    #[cfg(test)]
    pub(crate) fn in_process(daemon: std::sync::Arc<super::Daemon>) -> Self {
        Self { layout: daemon.settings.layout.clone(), transport: Transport::InProcess(daemon), daemon_settings: None }
    }

    /// Returns once no daemon runs, and tells whether one did.
    pub(crate) fn stop(layout: &Layout) -> Result<bool> {
        let mut was_running = false;
        while try_lock(layout)?.is_none() {
            if let Some(mut client) = Self::if_running(layout) {
                // It may be gone before it answers.
                client.call(Stop {}).ok();
            }
            was_running = true;
            thread::sleep(RETRY);
        }
        Ok(was_running)
    }

    pub(crate) fn call<C: Call>(&mut self, call: C) -> Result<C::Reply> {
        self.call_within(None, call)
    }

    /// With `access`, the call sees only that scope.
    pub(crate) fn call_within<C: Call>(&mut self, access: Option<&Access>, call: C) -> Result<C::Reply> {
        let (route, request) = match access.cloned() {
            Some(access) => {
                (SCOPED, serde_json::to_string(&ScopedCall { access, route: C::ROUTE.into(), request: call }))
            }
            None => (C::ROUTE, serde_json::to_string(&call)),
        };
        let request = request
            .map_err(|error| Error::invalid(format!("that can't be sent: {error}"), "give a path that is UTF-8"))?;
        let exchanged = match &mut self.transport {
            Transport::Socket(socket) => exchange(socket, route, &request),
            #[cfg(test)]
            Transport::InProcess(daemon) => {
                return C::Reply::from_bytes(super::routes::answer(daemon, route, request.as_bytes())?);
            }
        };
        let response = exchanged.map_err(|error| {
            let hint = format!("try again; if it crashed, {} says why", self.layout.daemon_log().display());
            Error::failed(format!("the daemon did not answer: {error}"), hint)
        })?;
        self.daemon_settings = response.settings;
        if response.status == 200 {
            return C::Reply::from_bytes(response.body);
        }
        bail!(match serde_json::from_slice(&response.body) {
            Ok(error) => Error { kind: ErrorKind::of_http_status(response.status), ..error },
            Err(_) => Error::failed(
                format!("the daemon refused the call with status {}", response.status),
                "if skc was upgraded, run `skc stop`"
            ),
        })
    }

    /// The names of the settings in which the daemon differs from `own`. None are known before the first call.
    pub(crate) fn differing_settings(&self, own: &Settings) -> Vec<String> {
        self.daemon_settings.as_ref().map(|theirs| own.differences(theirs)).unwrap_or_default()
    }

    fn is_open(&self) -> bool {
        match &self.transport {
            Transport::Socket(socket) => is_silent(socket.get_ref()),
            #[cfg(test)]
            Transport::InProcess(_) => true,
        }
    }
}

/// A daemon that is still there has nothing to say between calls.
fn is_silent(mut socket: &UnixStream) -> bool {
    let read = socket.set_nonblocking(true).and_then(|()| socket.read(&mut [0]));
    read.is_err_and(|error| error.kind() == io::ErrorKind::WouldBlock) && socket.set_nonblocking(false).is_ok()
}

/// A general HTTP client would take longer to start than most calls take.
fn exchange(socket: &mut BufReader<UnixStream>, route: &str, body: &str) -> io::Result<Response> {
    let request = format!("POST /v1/{route} HTTP/1.1\r\nhost: skc\r\ncontent-length: {}\r\n\r\n{body}", body.len());
    socket.get_mut().write_all(request.as_bytes())?;

    let mut head = Vec::new();
    while !head.ends_with(b"\r\n\r\n") {
        if socket.read_until(b'\n', &mut head)? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
    }
    let mut headers = [httparse::EMPTY_HEADER; 16];
    let mut response = httparse::Response::new(&mut headers);
    response.parse(&head).map_err(io::Error::other)?;
    let header = |name| {
        let found = response.headers.iter().find(|header| header.name == name)?;
        str::from_utf8(found.value).ok()
    };

    let length = header("content-length").and_then(|length| length.parse().ok()).unwrap_or(0);
    let mut body = vec![0; length];
    socket.read_exact(&mut body)?;
    Ok(Response {
        status: response.code.unwrap_or_default(),
        settings: header(SETTINGS_HEADER).map(str::to_owned),
        body,
    })
}

/// Connections for a server that makes calls from many threads, and that outlives any one daemon.
pub(crate) struct Pool {
    layout: Layout,
    idle: Mutex<Vec<Client>>,
}

impl Pool {
    pub(crate) fn new(layout: Layout) -> Self {
        Self { layout, idle: Mutex::default() }
    }

    /// With `access`, the call sees only that scope.
    pub(crate) fn call<C: Call>(&self, access: Option<&Access>, call: C) -> Result<C::Reply> {
        let idle = iter::from_fn(|| self.idle.lock().pop()).find(Client::is_open);
        let mut client = match idle {
            Some(client) => client,
            None => Client::connect(&self.layout)?,
        };
        let reply = client.call_within(access, call);
        self.idle.lock().push(client);
        reply
    }
}

/// It gives false if another daemon got there first.
fn start_daemon(layout: &Layout) -> Result<bool> {
    let log_path = layout.daemon_log();
    let log = File::options().create(true).append(true).open(&log_path)?;
    if log.metadata()?.len() > LONGEST_LOG {
        log.set_len(0)?;
    }
    let mut command = Command::new(env::current_exe()?);
    command.arg("daemon").arg("--store").arg(layout.root());
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(log);
    // SAFETY: both are plain system calls, which may be made between fork and exec.
    unsafe {
        command.pre_exec(|| {
            // It must outlive the terminal, and keep none of the caller's pipes open.
            platform::close_others_on_exec();
            rustix::process::setsid()?;
            Ok(())
        });
    }
    let output = command.spawn()?.stdout.context("the daemon has no output")?;
    let mut line = String::new();
    BufReader::new(output).read_line(&mut line)?;
    match serde_json::from_str(&line) {
        Ok(Started::Ready) => Ok(true),
        Ok(Started::AnotherIsRunning) => Ok(false),
        Ok(Started::Failed(error)) => bail!(error),
        Err(_) => bail!(Error::failed("the daemon ended as it started", format!("{} says why", log_path.display()))),
    }
}
