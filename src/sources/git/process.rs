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

/// However much it prints, a git gets no more than so many times its patience in all.
const MOST_PATIENCES: u32 = 12;

/// The process group of each git that is running.
static RUNNING: Mutex<BTreeSet<u32>> = Mutex::new(BTreeSet::new());

enum Output {
    Standard(Vec<u8>),
    Error(Vec<u8>),
}

/// Gives what a git command prints. It is ended once it has printed nothing for as long as `patience`.
pub(crate) fn run(git: &mut Command, input: &[u8], patience: Duration) -> io::Result<Vec<u8>> {
    git.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0);
    let mut child = git.spawn().map_err(|error| io::Error::other(format!("git can't be run: {error}")))?;
    RUNNING.lock().insert(child.id());
    let collected = collect(&mut child, input.to_vec(), patience);
    if collected.is_none() {
        end(child.id());
    }
    RUNNING.lock().remove(&child.id());
    let status = child.wait()?;
    match collected {
        None => Err(io::Error::other(format!("git did not answer within {} s, and was ended", patience.as_secs()))),
        Some((output, _)) if status.success() => Ok(output),
        Some((_, errors)) => Err(io::Error::other(format!("git says: {}", String::from_utf8_lossy(&errors).trim()))),
    }
}

/// Ends each git that is still running, so that none outlives the daemon.
pub(crate) fn end_all() {
    RUNNING.lock().iter().for_each(|&group| end(group));
}

fn end(group: u32) {
    if let Some(group) = Pid::from_raw(group.cast_signed()) {
        kill_process_group(group, Signal::KILL).ok();
    }
}

/// The standard output and the standard error, once both are closed. `None` if that takes too long.
fn collect(child: &mut Child, input: Vec<u8>, patience: Duration) -> Option<(Vec<u8>, Vec<u8>)> {
    let (sender, receiver) = mpsc::channel();
    let mut stdin = child.stdin.take()?;
    thread::spawn(move || stdin.write_all(&input));
    forward(child.stdout.take()?, sender.clone(), Output::Standard);
    forward(child.stderr.take()?, sender, Output::Error);

    let deadline = Instant::now() + MOST_PATIENCES * patience;
    let (mut output, mut errors) = (Vec::new(), Vec::new());
    while Instant::now() < deadline {
        match receiver.recv_timeout(patience) {
            Ok(Output::Standard(bytes)) => output.extend(bytes),
            Ok(Output::Error(bytes)) => errors.extend(bytes),
            Err(RecvTimeoutError::Disconnected) => return Some((output, errors)),
            Err(RecvTimeoutError::Timeout) => break,
        }
    }
    None
}

fn forward(mut pipe: impl Read + Send + 'static, sender: Sender<Output>, wrap: fn(Vec<u8>) -> Output) {
    thread::spawn(move || {
        let mut buffer = vec![0; 64 << 10];
        while let Ok(length @ 1..) = pipe.read(&mut buffer) {
            sender.send(wrap(buffer[..length].to_vec())).ok();
        }
    });
}
