//! Runs a parser in a child process, so that a panic, a hang or a lack of memory costs one file.

use std::{
    io::{self, Read, Write},
    mem,
    process::{Child, ChildStdin, ChildStdout, Command, Stdio},
    sync::mpsc::{self, Receiver, RecvTimeoutError},
    thread,
    time::{Duration, Instant},
};

use rustix::process::{Resource, Rlimit, setrlimit};

use crate::{
    formats::{DocumentStream, Extracted, FileDocument, Format, MAX_FILE_BYTES, Reader, SkipReason},
    model::Tombstone,
    platform,
};

const CPU_SECONDS: u64 = 30;
const MEMORY_BYTES: u64 = 2 << 30;
/// The child may run for longer than its processor time, since on a busy machine it may get little of the processor.
const TIMEOUT: Duration = Duration::from_secs(4 * CPU_SECONDS);
/// The writer waits no longer than this at a time, so that other files go on being read.
const POLL_WAIT: Duration = Duration::from_millis(20);

/// A parser that is running in a child process. Dropping it ends the child.
pub(crate) struct Isolated {
    child: Child,
    /// All that the child printed arrives here as one message.
    output: Receiver<Vec<u8>>,
    started: Instant,
    outcome: Option<Result<Extracted, SkipReason>>,
    is_done: bool,
    warnings: Vec<String>,
    private: Vec<Tombstone>,
}

impl Isolated {
    /// `format` is a name from the table of formats.
    pub(crate) fn start(format: &str, input: impl Read + Send + 'static) -> io::Result<Self> {
        let mut child = Command::new(platform::own_program())
            .args(["convert", format])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()?;
        let pipes = child.stdin.take().zip(child.stdout.take());
        let (sender, output) = mpsc::channel();
        let talk_to_child = move || {
            if let Some((stdin, stdout)) = pipes {
                sender.send(exchange(input, stdin, stdout)).ok();
            }
        };
        thread::Builder::new().name("parser-pipes".into()).spawn(talk_to_child).expect("failed to spawn thread");
        Ok(Self {
            child,
            output,
            started: Instant::now(),
            outcome: None,
            is_done: false,
            warnings: Vec::new(),
            private: Vec::new(),
        })
    }

    /// Waits for the child, and returns what it extracted.
    pub(crate) fn finish(mut self) -> Result<Extracted, SkipReason> {
        while !self.is_ready() {}
        self.outcome.take().unwrap_or(Err(SkipReason::NoText))
    }
}

impl DocumentStream for Isolated {
    fn is_ready(&mut self) -> bool {
        if self.is_done {
            return true;
        }
        let outcome = match self.output.recv_timeout(POLL_WAIT) {
            Ok(output) => parse_output(&output),
            Err(RecvTimeoutError::Timeout) if self.started.elapsed() < TIMEOUT => return false,
            // The child's own limits end a parser that is at fault. So the machine is busy, and another try may work.
            Err(_) => Err(SkipReason::Unreadable(format!("its parser did not finish in {} s", TIMEOUT.as_secs()))),
        };
        self.outcome = Some(outcome);
        self.is_done = true;
        true
    }

    fn next(&mut self) -> Result<Option<FileDocument>, SkipReason> {
        let Some(Extracted { content, warnings, private }) = self.outcome.take().transpose()? else { return Ok(None) };
        self.warnings = warnings;
        self.private = private;
        Ok(Some(FileDocument { member: None, content }))
    }

    fn take_private(&mut self) -> Vec<Tombstone> {
        mem::take(&mut self.private)
    }

    fn warnings(&self) -> Vec<String> {
        self.warnings.clone()
    }
}

impl Drop for Isolated {
    fn drop(&mut self) {
        if self.child.kill().is_ok() {
            self.child.wait().ok();
        }
    }
}

/// Sends `input` to the child, and returns what the child prints. A failure leaves the output empty or cut short.
fn exchange(mut input: impl Read, mut stdin: ChildStdin, mut stdout: ChildStdout) -> Vec<u8> {
    let sent = io::copy(&mut input, &mut stdin);
    // The child starts to parse only once its input is closed.
    drop(stdin);
    let mut output = Vec::new();
    if sent.is_ok() {
        stdout.read_to_end(&mut output).ok();
    }
    output
}

fn parse_output(output: &[u8]) -> Result<Extracted, SkipReason> {
    // A library may print too, so the answer is the last line.
    let last_line = output.rsplit(|&byte| byte == b'\n').next().unwrap_or_default();
    serde_json::from_slice(last_line).unwrap_or_else(|_| {
        let gibibytes = MEMORY_BYTES >> 30;
        Err(SkipReason::Failed(format!("crashed, or needed over {CPU_SECONDS} s or {gibibytes} GiB")))
    })
}

/// Runs in the child. It reads a file from standard input, and prints what the file holds as a line of JSON.
pub(crate) fn convert(format: &str) -> io::Result<()> {
    let Some(Reader::Isolated(extract)) = Format::named(format).map(|format| format.reader) else {
        return Err(io::Error::other(format!("no parser is named {format}")));
    };
    for (resource, limit) in [(Resource::Cpu, CPU_SECONDS), (Resource::As, MEMORY_BYTES), (Resource::Core, 0)] {
        // This fails only if the limit is lower already.
        setrlimit(resource, Rlimit { current: Some(limit), maximum: Some(limit) }).ok();
    }
    let mut bytes = Vec::new();
    io::stdin().take(MAX_FILE_BYTES).read_to_end(&mut bytes)?;
    let answer = serde_json::to_string(&extract(&bytes))?;
    write!(io::stdout(), "\n{answer}")?;
    io::stdout().flush()
}
