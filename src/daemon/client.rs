//! Reaches the daemon of a store, and starts it if none runs.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Read, Write},
    os::unix::{net::UnixStream, process::CommandExt},
    process::{Command, Stdio},
    thread,
    time::Duration,
};

use anyhow::{Context, Result, bail};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::{
    calls::{Call, Reply, Stop},
    server::SETTINGS_HEADER,
    try_lock,
};
use crate::{model::Advice, store::Layout};

const RETRY: Duration = Duration::from_millis(10);
const LONGEST_LOG: u64 = 1 << 20;

pub struct Client {
    layout: Layout,
    connection: BufReader<UnixStream>,
    /// The daemon's fingerprint, known after the first call.
    pub(super) daemon_settings: Option<String>,
}

/// The one line that a daemon writes to the process that started it.
#[derive(Serialize, Deserialize)]
pub enum Started {
    Ready,
    AnotherIsRunning,
    Failed(Advice),
}

impl Client {
    pub fn connect(layout: &Layout) -> Result<Self> {
        loop {
            if let Some(client) = Self::if_running(layout) {
                return Ok(client);
            }
            // A daemon that holds the lock and does not answer is starting or stopping.
            if try_lock(&layout.daemon_lock())?.is_none() || !start(layout)? {
                thread::sleep(RETRY);
            }
        }
    }

    pub fn if_running(layout: &Layout) -> Option<Self> {
        let stream =
            crate::platform::with_short_path(layout.root(), super::SOCKET, |path| UnixStream::connect(path)).ok()?;
        Some(Self { layout: layout.clone(), connection: BufReader::new(stream), daemon_settings: None })
    }

    /// Returns once no daemon runs. True if one did.
    pub fn stop(layout: &Layout) -> Result<bool> {
        let mut was_running = false;
        while try_lock(&layout.daemon_lock())?.is_none() {
            if let Some(mut client) = Self::if_running(layout) {
                // It may be gone before it answers.
                client.exchange(&Stop {}).ok();
            }
            was_running = true;
            thread::sleep(RETRY);
        }
        Ok(was_running)
    }

    /// A daemon that is still there has nothing to say between calls.
    fn is_open(&self) -> bool {
        let mut socket = self.connection.get_ref();
        let is_silent = socket
            .set_nonblocking(true)
            .and_then(|()| socket.read(&mut [0]))
            .is_err_and(|error| error.kind() == io::ErrorKind::WouldBlock);
        is_silent && socket.set_nonblocking(false).is_ok()
    }

    pub fn call<C: Call>(&mut self, call: &C) -> Result<C::Reply> {
        let (status, body) = self.exchange(call).map_err(|error| {
            let log = self.layout.daemon_log();
            Advice::new(
                format!("the daemon did not answer: {error}"),
                format!("try again; if it crashed, {} says why", log.display()),
            )
        })?;
        if status != 200 {
            let unknown = |_| {
                Advice::new(
                    format!("the daemon refused the call with status {status}"),
                    "if skc was upgraded, run `skc stop`",
                )
            };
            bail!(serde_json::from_slice(&body).unwrap_or_else(unknown));
        }
        C::Reply::from_body(body)
    }

    fn exchange<C: Call>(&mut self, call: &C) -> io::Result<(u16, Vec<u8>)> {
        let body = serde_json::to_string(call)?;
        let request =
            format!("POST /v1/{} HTTP/1.1\r\nhost: skc\r\ncontent-length: {}\r\n\r\n{body}", C::NAME, body.len());
        self.connection.get_mut().write_all(request.as_bytes())?;

        let mut head = Vec::new();
        while !head.ends_with(b"\r\n\r\n") {
            if self.connection.read_until(b'\n', &mut head)? == 0 {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
        }
        let mut headers = [httparse::EMPTY_HEADER; 16];
        let mut response = httparse::Response::new(&mut headers);
        response.parse(&head).map_err(io::Error::other)?;
        let header = |name| {
            response
                .headers
                .iter()
                .find(|header| header.name == name)
                .and_then(|header| str::from_utf8(header.value).ok())
        };
        self.daemon_settings = header(SETTINGS_HEADER).map(str::to_owned);
        let mut body = vec![0; header("content-length").and_then(|length| length.parse().ok()).unwrap_or(0)];
        self.connection.read_exact(&mut body)?;
        Ok((response.code.unwrap_or_default(), body))
    }
}

/// Connections for a server that makes calls from many threads, and outlives any one daemon.
pub struct Pool {
    layout: Layout,
    idle: Mutex<Vec<Client>>,
}

impl Pool {
    pub fn new(layout: Layout) -> Self {
        Self { layout, idle: Mutex::default() }
    }

    pub fn call<C: Call>(&self, call: &C) -> Result<C::Reply> {
        let idle = std::iter::from_fn(|| self.idle.lock().pop()).find(Client::is_open);
        let mut client = idle.map_or_else(|| Client::connect(&self.layout), Ok)?;
        let reply = client.call(call);
        self.idle.lock().push(client);
        reply
    }
}

/// False if another daemon got there first.
fn start(layout: &Layout) -> Result<bool> {
    let log_path = layout.daemon_log();
    let log = File::options().create(true).append(true).open(&log_path)?;
    if log.metadata()?.len() > LONGEST_LOG {
        log.set_len(0)?;
    }
    let mut command = Command::new(std::env::current_exe()?);
    command.arg("daemon").arg("--store").arg(layout.root()).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(log);
    // SAFETY: both are plain system calls, which may be made between fork and exec.
    unsafe {
        command.pre_exec(|| {
            // It must outlive the terminal, and keep none of the caller's pipes open.
            crate::platform::close_others_on_exec();
            Ok(rustix::process::setsid().map(drop)?)
        });
    }
    let mut line = String::new();
    BufReader::new(command.spawn()?.stdout.context("the daemon has no output")?).read_line(&mut line)?;
    match serde_json::from_str(&line) {
        Ok(Started::Ready) => Ok(true),
        Ok(Started::AnotherIsRunning) => Ok(false),
        Ok(Started::Failed(advice)) => bail!(advice),
        Err(_) => bail!(Advice::new("the daemon ended as it started", format!("{} says why", log_path.display()))),
    }
}
