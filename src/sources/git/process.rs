//! Runs git, and ends it if it hangs.

use std::{
    collections::BTreeSet,
    io::{self, Read, Write},
    os::unix::process::CommandExt,
    process::{Child, Command, Stdio},
    sync::mpsc::{self, RecvTimeoutError, Sender},
    thread,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use rustix::process::{Pid, Signal, kill_process_group};

/// However much it prints, a git may run for no more than this many times its idle timeout.
const TOTAL_TIMEOUT_FACTOR: u32 = 12;
const BUFFER_BYTES: usize = 64 << 10;

/// The process group of each git that is running.
static RUNNING: Mutex<BTreeSet<u32>> = Mutex::new(BTreeSet::new());

/// Returns what a git command prints. The command is ended once it has printed nothing for `idle_timeout`.
pub(crate) fn run(git: &mut Command, input: &[u8], idle_timeout: Duration) -> io::Result<Vec<u8>> {
    git.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0);
    let mut child = git.spawn().map_err(|error| io::Error::other(format!("git can't be run: {error}")))?;
    RUNNING.lock().insert(child.id());
    let output = collect_output(&mut child, input.to_vec(), idle_timeout);
    if output.is_none() {
        kill_group(child.id());
    }
    RUNNING.lock().remove(&child.id());
    let status = child.wait()?;

    let Some(output) = output else {
        let seconds = idle_timeout.as_secs();
        return Err(io::Error::other(format!("git did not answer within {seconds} s, and was ended")));
    };
    if !status.success() {
        return Err(io::Error::other(format!("git says: {}", String::from_utf8_lossy(&output.stderr).trim())));
    }
    Ok(output.stdout)
}

/// Ends each git that is still running, so that none outlives the daemon.
pub(crate) fn end_all() {
    for &group in RUNNING.lock().iter() {
        kill_group(group);
    }
}

fn kill_group(group: u32) {
    if let Some(group) = Pid::from_raw(group.cast_signed()) {
        kill_process_group(group, Signal::KILL).ok();
    }
}

#[derive(Default)]
struct Output {
    stdout: Vec<u8>,
    stderr: Vec<u8>,
}

/// The bytes of one read from a pipe.
enum Chunk {
    Stdout(Vec<u8>),
    Stderr(Vec<u8>),
}

/// Feeds `input` to the child, and reads until it closes both of its outputs. Returns `None` if that takes too long.
fn collect_output(child: &mut Child, input: Vec<u8>, idle_timeout: Duration) -> Option<Output> {
    let (sender, receiver) = mpsc::channel();
    let mut stdin = child.stdin.take()?;
    spawn_named("git-stdin", move || {
        stdin.write_all(&input).ok();
    });
    let stdout = child.stdout.take()?;
    let stdout_sender = sender.clone();
    spawn_named("git-stdout", move || forward(stdout, &stdout_sender, Chunk::Stdout));
    let stderr = child.stderr.take()?;
    spawn_named("git-stderr", move || forward(stderr, &sender, Chunk::Stderr));

    let deadline = Instant::now() + TOTAL_TIMEOUT_FACTOR * idle_timeout;
    let mut output = Output::default();
    while Instant::now() < deadline {
        match receiver.recv_timeout(idle_timeout) {
            Ok(Chunk::Stdout(bytes)) => output.stdout.extend(bytes),
            Ok(Chunk::Stderr(bytes)) => output.stderr.extend(bytes),
            Err(RecvTimeoutError::Disconnected) => return Some(output),
            Err(RecvTimeoutError::Timeout) => break,
        }
    }
    None
}

/// Sends on all that comes through `pipe`, until it is closed.
fn forward(mut pipe: impl Read, sender: &Sender<Chunk>, to_chunk: fn(Vec<u8>) -> Chunk) {
    let mut buffer = vec![0; BUFFER_BYTES];
    while let Ok(length @ 1..) = pipe.read(&mut buffer) {
        sender.send(to_chunk(buffer[..length].to_vec())).ok();
    }
}

fn spawn_named(name: &str, work: impl FnOnce() + Send + 'static) {
    thread::Builder::new().name(name.into()).spawn(work).expect("failed to spawn thread");
}
