//! The child process that reads one file. It takes the file on standard input, and prints what it holds as a line of JSON.

use std::{
    env,
    fs::{self, File},
    io::{self, Read, Write},
    process::Command,
    thread,
    time::Duration,
};

use rustix::process::{self, Resource, Rlimit, Signal};

use super::{
    ocr,
    program::{self, CPU_SECONDS},
};
use crate::{
    formats::{Extracted, Format, MAX_FILE_BYTES, Reader, SkipReason, documents::converted},
    store::ConverterCommand,
};

pub(super) const MEMORY_BYTES: u64 = 2 << 30;
/// The name of each converter's working folder starts with this.
pub(super) const FOLDER_PREFIX: &str = "skc-convert-";
/// The child gives way to the daemon and to the user's own work.
const NICENESS: i32 = 10;
const PARENT_CHECK_INTERVAL: Duration = Duration::from_millis(250);

/// With a `command`, `format` is the file's extension. Otherwise it is a name from the table of formats.
pub(crate) fn convert(format: &str, command: &[String]) -> io::Result<()> {
    limit_resources();
    end_with_parent()?;
    let mut bytes = Vec::new();
    io::stdin().take(MAX_FILE_BYTES).read_to_end(&mut bytes)?;
    let outcome = match (command, Format::named(format).map(|format| format.reader)) {
        ([program, arguments @ ..], _) => run_converter(program, arguments, format, &bytes),
        _ if format == "pdf" => ocr::read_pdf(&bytes),
        (_, Some(Reader::Image)) => ocr::read_image(&bytes),
        (_, Some(Reader::Isolated(extract))) => extract(&bytes),
        _ => return Err(io::Error::other(format!("no parser is named {format}"))),
    };
    let answer = serde_json::to_string(&outcome)?;
    write!(io::stdout(), "\n{answer}")?;
    io::stdout().flush()
}

/// Each program that this process starts gets the same limits, with processor time of its own.
fn limit_resources() {
    let limits = [
        (Resource::Cpu, CPU_SECONDS),
        (Resource::As, MEMORY_BYTES),
        // The one byte more shows that a program's output was cut short.
        (Resource::Fsize, MAX_FILE_BYTES + 1),
        (Resource::Core, 0),
    ];
    // These fail only if the limit or the priority is lower already.
    for (resource, limit) in limits {
        process::setrlimit(resource, Rlimit { current: Some(limit), maximum: Some(limit) }).ok();
    }
    process::setpriority_process(None, NICENESS).ok();
}

/// A daemon that is killed can't end its children, so each watches for that and ends its own process group.
fn end_with_parent() -> io::Result<()> {
    if process::getpgrp() != process::getpid() {
        return Ok(());
    }
    let parent = process::getppid();
    let watch = move || {
        while process::getppid() == parent {
            thread::sleep(PARENT_CHECK_INTERVAL);
        }
        remove_own_folder().ok();
        process::kill_current_process_group(Signal::KILL).ok();
    };
    thread::Builder::new().name("parent-watch".into()).spawn(watch).map(drop)
}

/// Removes the working folder, if it is one that the daemon made for a converter.
fn remove_own_folder() -> io::Result<()> {
    let folder = env::current_dir()?;
    if folder.file_name().unwrap_or_default().to_string_lossy().starts_with(FOLDER_PREFIX) {
        fs::remove_dir_all(folder)?;
    }
    Ok(())
}

/// The converter gets a copy under a fixed name. So it can't harm the original, and no name can be taken for an option
/// or for code, even by a shell that the command itself starts.
fn run_converter(program: &str, arguments: &[String], extension: &str, bytes: &[u8]) -> Result<Extracted, SkipReason> {
    let copy = format!("./input.{extension}");
    File::create_new(&copy)?.write_all(bytes)?;
    let mut command = Command::new(program);
    command.args(arguments.iter().map(|argument| argument.replace(ConverterCommand::FILE, &copy)));
    converted::output(&program::run(&mut command, &File::open(&copy)?)?)
}
