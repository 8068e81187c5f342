//! Runs a parser in a child process, so that a panic, a hang or a lack of memory costs one file.

use std::{
    fs::Permissions,
    io::{self, Read},
    mem,
    os::unix::{fs::PermissionsExt, process::CommandExt},
    process::{Child, ChildStdin, ChildStdout, Command, Stdio},
    sync::mpsc::{self, Receiver, RecvTimeoutError, Sender},
    thread,
    time::{Duration, Instant},
};

use rustix::process::{Pid, Signal, kill_process_group};
use tempfile::TempDir;

use super::{
    child::{FOLDER_PREFIX, MEMORY_BYTES},
    converters::Converter,
    program::CPU_SECONDS,
};
use crate::{
    formats::{DocumentStream, Extracted, FileDocument, SkipReason},
    model::Tombstone,
    platform,
};

/// The child may run for longer than its processor time, since on a busy machine it may get little of the processor.
/// This time starts again whenever it prints, as it does for each page of a scan.
const TIMEOUT: Duration = Duration::from_secs(4 * CPU_SECONDS);
/// The writer waits no longer than this at a time, so that other files go on being read.
const POLL_WAIT: Duration = Duration::from_millis(20);
const BUFFER_BYTES: usize = 64 << 10;

/// A parser that is running in a child process. Dropping it ends the child, and all that the child has started.
pub(crate) struct Isolated {
    child: Child,
    /// A converter's working folder, which is removed once the child has ended.
    _folder: Option<TempDir>,
    /// What the child prints arrives here, until it closes its output.
    chunks: Receiver<Vec<u8>>,
    output: Vec<u8>,
    last_heard: Instant,
    outcome: Option<Result<Extracted, SkipReason>>,
    is_done: bool,
    warnings: Vec<String>,
    private: Vec<Tombstone>,
}

impl Isolated {
    /// `format` is a name from the table of formats.
    pub(crate) fn start(format: &str, input: impl Read + Send + 'static) -> io::Result<Self> {
        Self::spawn(Command::new(platform::own_program()).args(["convert", format]), None, input)
    }

    pub(super) fn start_converter(
        converter: &Converter,
        extension: &str,
        input: impl Read + Send + 'static,
    ) -> Result<Self, SkipReason> {
        let mut command = Command::new(platform::own_program());
        command.args(["convert", extension, "--"]).arg(converter.program()?).args(&converter.command.arguments);
        let folder =
            tempfile::Builder::new().prefix(FOLDER_PREFIX).permissions(Permissions::from_mode(0o700)).tempdir()?;
        command.current_dir(folder.path());
        Ok(Self::spawn(&mut command, Some(folder), input)?)
    }

    fn spawn(command: &mut Command, folder: Option<TempDir>, input: impl Read + Send + 'static) -> io::Result<Self> {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).process_group(0);
        let mut child = command.spawn()?;
        let pipes = child.stdin.take().zip(child.stdout.take());
        let (sender, chunks) = mpsc::channel();
        let talk_to_child = move || {
            if let Some((stdin, stdout)) = pipes {
                exchange(input, stdin, stdout, &sender).ok();
            }
        };
        thread::Builder::new().name("parser-pipes".into()).spawn(talk_to_child).expect("failed to spawn thread");
        Ok(Self {
            child,
            _folder: folder,
            chunks,
            output: Vec::new(),
            last_heard: Instant::now(),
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

    /// Takes what the child has printed, and returns whether the outcome is known.
    fn poll(&mut self, patience: Duration) -> bool {
        while !self.is_done {
            let outcome = match self.chunks.recv_timeout(patience) {
                Ok(chunk) => {
                    self.output.extend(chunk);
                    self.last_heard = Instant::now();
                    continue;
                }
                Err(RecvTimeoutError::Disconnected) => parse_output(&mem::take(&mut self.output)),
                Err(RecvTimeoutError::Timeout) if self.last_heard.elapsed() < TIMEOUT => return false,
                // The child's own limits end a parser that is at fault. So the machine is busy, and another try may work.
                Err(RecvTimeoutError::Timeout) => {
                    Err(SkipReason::Unreadable(format!("its parser did not finish in {} s", TIMEOUT.as_secs())))
                }
            };
            self.outcome = Some(outcome);
            self.is_done = true;
        }
        true
    }
}

impl DocumentStream for Isolated {
    fn is_ready(&mut self) -> bool {
        self.poll(POLL_WAIT)
    }

    fn awaits_child(&mut self) -> bool {
        !self.poll(Duration::ZERO)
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
        // The child has not been waited for yet, so the number of its group can't have gone to another.
        kill_process_group(Pid::from_child(&self.child), Signal::KILL).ok();
        self.child.wait().ok();
    }
}

/// Sends `input` to the child, and passes on what the child prints. A failure leaves the output empty or cut short.
fn exchange(
    mut input: impl Read,
    mut stdin: ChildStdin,
    mut stdout: ChildStdout,
    chunks: &Sender<Vec<u8>>,
) -> io::Result<()> {
    io::copy(&mut input, &mut stdin)?;
    // The child starts to parse only once its input is closed.
    drop(stdin);
    let mut buffer = vec![0; BUFFER_BYTES];
    loop {
        match stdout.read(&mut buffer) {
            Ok(0) => return Ok(()),
            Ok(length) => chunks.send(buffer[..length].to_vec()).map_err(io::Error::other)?,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
}

fn parse_output(output: &[u8]) -> Result<Extracted, SkipReason> {
    // A library may print too, so the answer is the last line.
    let last_line = output.rsplit(|&byte| byte == b'\n').next().unwrap_or_default();
    serde_json::from_slice(last_line).unwrap_or_else(|_| {
        let gibibytes = MEMORY_BYTES >> 30;
        Err(SkipReason::Failed(format!("crashed, or needed over {CPU_SECONDS} s or {gibibytes} GiB")))
    })
}
