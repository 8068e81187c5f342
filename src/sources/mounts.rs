//! Where skc is mounted on this machine, found without entering any mount.

use std::{ffi::OsString, fs, os::unix::ffi::OsStringExt, path::PathBuf};

/// The mount points of every store, living or dead.
pub fn skc_mounts() -> Vec<PathBuf> {
    let table = fs::read("/proc/self/mounts").unwrap_or_default();
    let point = |line: &[u8]| {
        let mut fields = line.split(|&byte| byte == b' ');
        let (device, point, kind) = (fields.next()?, fields.next()?, fields.next()?);
        (device == b"skc" && kind.starts_with(b"fuse")).then(|| unescape(point))
    };
    table.split(|&byte| byte == b'\n').filter_map(point).collect()
}

/// The kernel writes white space and backslashes as `\ooo`.
fn unescape(field: &[u8]) -> PathBuf {
    let mut parts = field.split(|&byte| byte == b'\\');
    let mut path = parts.next().unwrap_or_default().to_vec();
    for (octal, rest) in parts.filter_map(|part| part.split_at_checked(3)) {
        path.push(octal.iter().fold(0_u8, |byte, digit| byte.wrapping_mul(8) + (digit & 7)));
        path.extend(rest);
    }
    OsString::from_vec(path).into()
}
