//! Finds and runs the other programs that read files. They run under the limits of the process that starts them.

use std::{
    env,
    fs::File,
    io::{self, Read, Seek, Write},
    os::unix::{fs::PermissionsExt, process::ExitStatusExt},
    path::{Path, PathBuf},
    process::{Command, ExitStatus},
};

use crate::{
    formats::{self, MAX_FILE_BYTES, SkipReason},
    model::ContentKind,
};

/// The processor time of each process that reads a file.
pub(super) const CPU_SECONDS: u64 = 30;
const MAX_ERROR_LINE_BYTES: usize = 200;
/// Only this much of what a program complains of is looked at.
const MAX_ERRORS_BYTES: u64 = 1 << 20;

/// Returns the file that a program's name or absolute path stands for, if it can be run.
pub(super) fn find(program: &Path) -> Option<PathBuf> {
    if program.is_absolute() {
        return is_executable(program).then(|| program.to_owned());
    }
    let search_path = env::var_os("PATH")?;
    let folders = env::split_paths(&search_path).filter(|folder| folder.is_absolute());
    folders.map(|folder| folder.join(program)).find(|file| is_executable(file))
}

fn is_executable(file: &Path) -> bool {
    file.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.permissions().mode() & 0o111 != 0)
}

/// Returns a file that has no name, and holds `bytes`.
pub(super) fn input_of(bytes: &[u8]) -> io::Result<File> {
    let mut file = tempfile::tempfile()?;
    file.write_all(bytes)?;
    Ok(file)
}

/// Runs a program on `input`, and returns what it prints.
///
/// It prints to files and not to pipes, so that nothing waits for a process that it leaves behind.
pub(super) fn run(command: &mut Command, mut input: &File) -> Result<Vec<u8>, SkipReason> {
    let name = Path::new(command.get_program()).file_name().unwrap_or_default().to_string_lossy().into_owned();
    let failed = |how: String| SkipReason::Converter(format!("{name} {how}"));
    let output = tempfile::tempfile()?;
    let errors = tempfile::tempfile()?;
    input.rewind()?;
    command.stdin(input.try_clone()?).stdout(output.try_clone()?).stderr(errors.try_clone()?);
    let status = command.status().map_err(|error| failed(format!("can't be run: {error}")))?;

    if output.metadata()?.len() > MAX_FILE_BYTES {
        return Err(failed(format!("printed more than the limit of {} MiB", MAX_FILE_BYTES >> 20)));
    }
    if !status.success() {
        return Err(failed(failure(status, &read_start(&errors, MAX_ERRORS_BYTES)?)));
    }
    Ok(read_start(&output, MAX_FILE_BYTES)?)
}

fn read_start(mut file: &File, length: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(length).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn failure(status: ExitStatus, errors: &[u8]) -> String {
    match (status.signal(), first_line(errors)) {
        (Some(libc::SIGKILL | libc::SIGXCPU), _) => format!("was killed, or needed over {CPU_SECONDS} s"),
        (_, Some(line)) => format!("failed: {line}"),
        (_, None) => format!("failed with {status}"),
    }
}

/// All the text is masked before the line is cut out of it.
fn first_line(errors: &[u8]) -> Option<String> {
    let masked = formats::extract_text(ContentKind::Text, errors).ok()?.content.text;
    let line = masked.lines().map(str::trim).find(|line| !line.is_empty())?;
    Some(line[..line.floor_char_boundary(MAX_ERROR_LINE_BYTES)].to_owned())
}
