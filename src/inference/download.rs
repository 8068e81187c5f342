//! Downloads models and ONNX Runtime. A pinned file takes its real name only once its checksum is right.

use std::{
    env,
    fs::{self, File},
    io::{self, Read, Write},
    path::{Path, PathBuf},
    process::{Command, Stdio},
    time::Duration,
};

use anyhow::{Context, Result, bail};
use ureq::{RequestBuilder, http::StatusCode, typestate::WithoutBody};

use super::http::agent_config;
use super::manifest::{PinnedFile, RuntimeBuild, RuntimeManifest};
use crate::error::Error;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);
const RESPONSE_TIMEOUT: Duration = Duration::from_secs(300);
const BODY_TIMEOUT: Duration = Duration::from_secs(1800);
const BUFFER_BYTES: usize = 1 << 16;

/// The progress of one file's download.
#[derive(Clone, Copy)]
pub struct Download<'a> {
    /// The name to show to the user.
    pub what: &'a str,
    pub bytes: u64,
    /// This is 0 if the size is not known.
    pub total: u64,
}

/// Downloads a file whose size and checksum are known, carrying on from whatever an earlier try left.
pub(super) fn fetch_pinned(url: &str, pinned: &PinnedFile, target: &Path, report: &dyn Fn(Download)) -> Result<()> {
    let partial = prepare_partial(target)?;
    let length = || fs::metadata(&partial).map_or(0, |metadata| metadata.len());
    loop {
        let offset = length();
        if offset < pinned.bytes
            && let Err(error) = append(url, pinned, &partial, offset, report)
        {
            // If the connection made headway before it broke, another is worth trying.
            if length() > offset {
                continue;
            }
            return Err(error.context(format!("downloading {url}")));
        }
        // The damage may be in what an earlier try left, so the whole file gets one more chance.
        if offset > 0 && pinned.verify(&partial).is_err() {
            fs::remove_file(&partial)?;
            append(url, pinned, &partial, 0, report)?;
        }
        return verify_and_rename(pinned, &partial, target);
    }
}

/// Downloads a file of a model that the user has named, for which no checksum is known.
pub(super) fn fetch_unpinned(url: &str, target: &Path, report: &dyn Fn(Download)) -> Result<()> {
    let partial = prepare_partial(target)?;
    let body = request(url).call()?.into_body();
    let file_name = url.rsplit('/').next().unwrap_or(url);
    let progress = Download { what: file_name, bytes: 0, total: body.content_length().unwrap_or_default() };
    copy(body.into_reader(), File::create(&partial)?, progress, report)?;
    Ok(fs::rename(partial, target)?)
}

/// Takes the library out of Microsoft's wheel. pip fetches it, so the user's own index and proxy settings hold.
pub(super) fn fetch_runtime(manifest: &RuntimeManifest, target: &Path, report: &dyn Fn(Download)) -> Result<()> {
    let build = manifest.build()?;
    report(Download { what: "ONNX Runtime", bytes: 0, total: build.library.bytes });
    let partial = prepare_partial(target)?;
    let folder = tempfile::tempdir()?;
    let wheel = fetch_wheel(manifest, build, folder.path())?;

    let mut archive = zip::ZipArchive::new(File::open(wheel)?)?;
    let library = &build.library;
    io::copy(&mut archive.by_name(&library.path)?.take(library.bytes), &mut File::create(&partial)?)?;
    verify_and_rename(library, &partial, target)
}

/// Returns the address of a file on Hugging Face, or on the mirror that `HF_ENDPOINT` names.
pub(super) fn hub_url(repository: &str, revision: &str, file: &str) -> String {
    let hub = env::var("HF_ENDPOINT").unwrap_or_else(|_| "https://huggingface.co".into());
    format!("{}/{repository}/resolve/{revision}/{file}", hub.trim_end_matches('/'))
}

/// Downloads the bytes from `offset` on, and adds them to the partial file.
fn append(url: &str, pinned: &PinnedFile, partial: &Path, mut offset: u64, report: &dyn Fn(Download)) -> Result<()> {
    let response = request(url).header("Range", format!("bytes={offset}-")).call()?;
    let file = File::options().create(true).append(true).open(partial)?;
    // A server that ignores the range sends the whole file.
    if response.status() != StatusCode::PARTIAL_CONTENT {
        file.set_len(0)?;
        offset = 0;
    }
    let body = response.into_body().into_reader().take(pinned.bytes - offset);
    let progress = Download { what: &pinned.path, bytes: offset, total: pinned.bytes };
    copy(body, file, progress, report)
}

fn request(url: &str) -> RequestBuilder<WithoutBody> {
    let config = agent_config()
        .timeout_connect(Some(CONNECT_TIMEOUT))
        .timeout_recv_response(Some(RESPONSE_TIMEOUT))
        .timeout_recv_body(Some(BODY_TIMEOUT));
    config.build().new_agent().get(url).header("Accept-Encoding", "identity")
}

fn copy(mut body: impl Read, mut file: File, mut progress: Download, report: &dyn Fn(Download)) -> Result<()> {
    let mut buffer = vec![0; BUFFER_BYTES];
    loop {
        report(progress);
        let length = body.read(&mut buffer)?;
        if length == 0 {
            return Ok(());
        }
        file.write_all(&buffer[..length])?;
        progress.bytes += length as u64;
    }
}

/// Has pip download the wheel into `folder`, which must be empty, and returns the wheel's path.
fn fetch_wheel(manifest: &RuntimeManifest, build: &RuntimeBuild, folder: &Path) -> Result<PathBuf> {
    let pip = Command::new("python3")
        // It runs in the empty folder, so that Python can't pick up a `pip.py` of the user's project.
        .current_dir(folder)
        .args(["-m", "pip", "download", "--quiet", "--no-deps", "--only-binary=:all:", "--dest=."])
        .args(["--platform", &build.platform, "--python-version", &manifest.python])
        .arg(format!("onnxruntime=={}", manifest.version))
        .stdin(Stdio::null())
        .output();
    let failure = match pip {
        Ok(output) if output.status.success() => None,
        Ok(output) => {
            Some(String::from_utf8_lossy(&output.stderr).trim().lines().last().unwrap_or_default().to_owned())
        }
        Err(error) => Some(format!("python3: {error}")),
    };
    if let Some(failure) = failure {
        bail!(Error::failed(
            format!("pip could not fetch ONNX Runtime: {failure}"),
            "check the network and that pip is installed (`apt install python3-pip`), or set ORT_DYLIB_PATH to a libonnxruntime.so",
        ));
    }
    let wheel = fs::read_dir(folder)?.next().context("pip fetched no wheel")??;
    Ok(wheel.path())
}

/// Creates the folder of `target`, and returns the path that the file has until it is complete.
fn prepare_partial(target: &Path) -> io::Result<PathBuf> {
    if let Some(folder) = target.parent() {
        fs::create_dir_all(folder)?;
    }
    Ok(target.with_added_extension("part"))
}

fn verify_and_rename(pinned: &PinnedFile, partial: &Path, target: &Path) -> Result<()> {
    if pinned.verify(partial).is_err() {
        fs::remove_file(partial)?;
        bail!(Error::failed(
            format!("the download of {} has the wrong checksum, and was discarded", pinned.path),
            "run `skc setup` again; if it repeats, a proxy or mirror is changing the file",
        ));
    }
    File::open(partial)?.sync_all()?;
    Ok(fs::rename(partial, target)?)
}
