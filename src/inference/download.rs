//! Fetches pinned files. A file takes its real name only once its checksum holds.

use std::{
    fs::{self, File},
    io::{self, Read, Write},
    path::{Path, PathBuf},
    process::{Command, Stdio},
    time::Duration,
};

use anyhow::{Context, Result, bail};
use ureq::{
    config::ConfigBuilder,
    tls::{RootCerts, TlsConfig},
    typestate::AgentScope,
};

use super::manifest::{PinnedFile, RuntimeManifest};
use crate::error::Error;

/// How far the download of one file has come.
#[derive(Clone, Copy)]
pub struct Download<'a> {
    pub what: &'a str,
    pub bytes: u64,
    pub total: u64,
}

/// Downloads `url`, carrying on from whatever an earlier try left.
pub(super) fn over_http(url: &str, pinned: &PinnedFile, target: &Path, report: &dyn Fn(Download)) -> Result<()> {
    let partial = partial_name(target)?;
    let length = || fs::metadata(&partial).map_or(0, |metadata| metadata.len());
    loop {
        let before = length();
        let outcome = if before < pinned.bytes { append(url, pinned, &partial, before, report) } else { Ok(()) };
        match outcome {
            // A connection that broke after making headway is worth another.
            Err(_) if length() > before => {}
            Err(error) => return Err(error.context(format!("downloading {url}"))),
            // What was there before may have been the damaged part.
            Ok(()) if before > 0 && pinned.verify(&partial).is_err() => {
                fs::remove_file(&partial)?;
                append(url, pinned, &partial, 0, report)?;
                return install(pinned, &partial, target);
            }
            Ok(()) => return install(pinned, &partial, target),
        }
    }
}

/// The platform's roots, unlike bundled ones, know a company's proxy.
pub(crate) fn agent_config() -> ConfigBuilder<AgentScope> {
    ureq::Agent::config_builder().tls_config(TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build())
}

fn append(url: &str, pinned: &PinnedFile, partial: &Path, mut have: u64, report: &dyn Fn(Download)) -> Result<()> {
    let response = request(url).header("Range", format!("bytes={have}-")).call()?;
    let file = File::options().create(true).append(true).open(partial)?;
    if response.status() != ureq::http::StatusCode::PARTIAL_CONTENT {
        file.set_len(0)?;
        have = 0;
    }
    copy(
        response.into_body().into_reader().take(pinned.bytes - have),
        file,
        Download { what: &pinned.path, bytes: have, total: pinned.bytes },
        report,
    )
}

/// For a model that the user names, of which no checksum is known.
pub(super) fn unpinned(url: &str, target: &Path, report: &dyn Fn(Download)) -> Result<()> {
    let (partial, body) = (partial_name(target)?, request(url).call()?.into_body());
    let start = Download {
        what: url.rsplit('/').next().unwrap_or(url),
        bytes: 0,
        total: body.content_length().unwrap_or_default(),
    };
    copy(body.into_reader(), File::create(&partial)?, start, report)?;
    Ok(fs::rename(partial, target)?)
}

pub(super) fn address(repository: &str, revision: &str, file: &str) -> String {
    let hub = std::env::var("HF_ENDPOINT").unwrap_or_else(|_| "https://huggingface.co".into());
    format!("{}/{repository}/resolve/{revision}/{file}", hub.trim_end_matches('/'))
}

fn request(url: &str) -> ureq::RequestBuilder<ureq::typestate::WithoutBody> {
    let config = agent_config()
        .timeout_connect(Some(Duration::from_secs(30)))
        .timeout_recv_response(Some(Duration::from_secs(300)))
        .timeout_recv_body(Some(Duration::from_secs(1800)));
    config.build().new_agent().get(url).header("Accept-Encoding", "identity")
}

fn copy(mut body: impl Read, mut file: File, mut progress: Download, report: &dyn Fn(Download)) -> Result<()> {
    let mut buffer = vec![0; 1 << 16];
    loop {
        report(progress);
        match body.read(&mut buffer)? {
            0 => return Ok(()),
            length => {
                file.write_all(&buffer[..length])?;
                progress.bytes += length as u64;
            }
        }
    }
}

/// Takes the library out of Microsoft's wheel. pip does the fetching, so the user's own index and proxy settings hold.
pub(super) fn runtime(manifest: &RuntimeManifest, target: &Path, report: &dyn Fn(Download)) -> Result<()> {
    let build = manifest.build()?;
    report(Download { what: "ONNX Runtime", bytes: 0, total: build.library.bytes });
    let partial = partial_name(target)?;
    let folder = tempfile::tempdir()?;
    let pip = Command::new("python3")
        // From an empty folder, so that no `pip.py` of the user's project is what runs.
        .current_dir(folder.path())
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
    let wheel = fs::read_dir(folder.path())?.next().context("pip fetched no wheel")??.path();
    let mut archive = zip::ZipArchive::new(File::open(wheel)?)?;
    io::copy(&mut archive.by_name(&build.library.path)?.take(build.library.bytes), &mut File::create(&partial)?)?;
    install(&build.library, &partial, target)
}

fn partial_name(target: &Path) -> io::Result<PathBuf> {
    target.parent().map_or(Ok(()), fs::create_dir_all)?;
    Ok(target.with_added_extension("part"))
}

fn install(pinned: &PinnedFile, partial: &Path, target: &Path) -> Result<()> {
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
