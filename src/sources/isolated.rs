//! Runs a parser in a child process, so that a panic, a hang or a lack of memory costs one file.

use std::{
    io::{self, Read, Write},
    process::{Child, Command, Stdio},
    sync::mpsc::{self, Receiver, RecvTimeoutError},
    thread,
    time::{Duration, Instant},
};

use anyhow::Result;
use rustix::process::{Resource, Rlimit, setrlimit};

use crate::{
    formats::{DocumentStream, Extracted, FileDocument, Format, MAX_FILE_BYTES, Reader, SkipReason},
    model::Tombstone,
};

const CPU_SECONDS: u64 = 30;
const MEMORY_BYTES: u64 = 2 << 30;
/// On a busy machine the child may get little of the processor.
const LONGEST: Duration = Duration::from_secs(4 * CPU_SECONDS);
/// The writer waits no longer at a time, so that other files go on being read.
const MOMENT: Duration = Duration::from_millis(20);

pub(crate) struct Isolated {
    child: Child,
    output: Receiver<Vec<u8>>,
    started: Instant,
    outcome: Option<Result<Extracted, SkipReason>>,
    is_done: bool,
    warnings: Vec<String>,
    private: Vec<Tombstone>,
}

impl Isolated {
    /// `format` is a name from the table of formats.
    pub(crate) fn start(format: &str, mut input: impl Read + Send + 'static) -> io::Result<Self> {
        let mut child = Command::new(crate::platform::own_program())
            .args(["convert", format])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()?;
        let (pipes, (sender, output)) = (child.stdin.take().zip(child.stdout.take()), mpsc::channel());
        thread::spawn(move || {
            let Some((mut stdin, mut stdout)) = pipes else { return };
            let mut bytes = Vec::new();
            let sent = io::copy(&mut input, &mut stdin);
            drop(stdin);
            sent.and_then(|_| stdout.read_to_end(&mut bytes)).ok();
            sender.send(bytes).ok();
        });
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

    pub(crate) fn finish(mut self) -> Result<Extracted, SkipReason> {
        while !self.is_ready() {}
        self.outcome.take().unwrap_or(Err(SkipReason::NoText))
    }
}

impl DocumentStream for Isolated {
    fn is_ready(&mut self) -> bool {
        if !self.is_done {
            let failed = || {
                Err(SkipReason::Failed(format!(
                    "crashed, or needed over {CPU_SECONDS} s or {} GiB",
                    MEMORY_BYTES >> 30
                )))
            };
            self.outcome = match self.output.recv_timeout(MOMENT) {
                // A library may print, so the answer is the last line.
                Ok(bytes) => Some(
                    bytes
                        .rsplit(|&byte| byte == b'\n')
                        .next()
                        .and_then(|line| serde_json::from_slice(line).ok())
                        .unwrap_or_else(failed),
                ),
                Err(RecvTimeoutError::Timeout) if self.started.elapsed() < LONGEST => return false,
                // Its own limits end a parser that is at fault, so this is a busy machine, and is worth another try.
                Err(_) => {
                    Some(Err(SkipReason::Unreadable(format!("its parser did not finish in {} s", LONGEST.as_secs()))))
                }
            };
            self.is_done = true;
        }
        true
    }

    fn next(&mut self) -> Result<Option<FileDocument>, SkipReason> {
        let Some(Extracted { content, warnings, private }) = self.outcome.take().transpose()? else { return Ok(None) };
        self.warnings = warnings;
        self.private = private;
        Ok(Some(FileDocument { member: None, content }))
    }

    fn take_private(&mut self) -> Vec<Tombstone> {
        std::mem::take(&mut self.private)
    }

    fn warnings(&self) -> Vec<String> {
        self.warnings.clone()
    }
}

impl Drop for Isolated {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).ok();
    }
}

/// The child's side: a file on standard input, and what it holds on standard output.
pub(crate) fn convert(format: &str) -> io::Result<()> {
    let Some(Reader::Isolated(extract)) = Format::named(format).map(|format| format.reader) else {
        return Err(io::Error::other(format!("no parser is named {format}")));
    };
    for (resource, limit) in [(Resource::Cpu, CPU_SECONDS), (Resource::As, MEMORY_BYTES), (Resource::Core, 0)] {
        // It fails only where the limit is lower already.
        setrlimit(resource, Rlimit { current: Some(limit), maximum: Some(limit) }).ok();
    }
    let mut bytes = Vec::new();
    io::stdin().take(MAX_FILE_BYTES).read_to_end(&mut bytes)?;
    let answer = serde_json::to_string(&extract(&bytes))?;
    write!(io::stdout(), "\n{answer}").and_then(|()| io::stdout().flush())
}
