//! Root hides faults, so the tests of mounts and files run again without its rights.

use std::{fs, os::unix::fs::PermissionsExt, process::Command};

use crate::harness::{BINARY_OVERRIDE, Memory, RUNTIME_OVERRIDE, binary, runtime, succeeded};

const AS_NOBODY: &str = "setpriv --reuid=65534 --regid=65534 --clear-groups";

#[test]
fn mounts_work_and_are_private_for_a_normal_user() {
    let memory = Memory::mounted();
    assert_eq!(fs::metadata(memory.store()).unwrap().permissions().mode() & 0o777, 0o700);
    if !rustix::process::geteuid().is_root() {
        // Every other test has then run as a normal user already.
        return;
    }
    memory.shell(&format!(
        r#"chmod 755 .; if {AS_NOBODY} ls "$M"; then exit 1; fi; if {AS_NOBODY} ls store; then exit 1; fi
        if {AS_NOBODY} curl -s --unix-socket store/daemon.sock -d {{}} http://skc/v1/status; then exit 1; fi"#
    ));

    let folder = tempfile::tempdir().unwrap();
    fs::set_permissions(folder.path(), fs::Permissions::from_mode(0o777)).unwrap();
    fs::copy(binary(), folder.path().join("skc")).unwrap();
    let library = folder.path().join("libonnxruntime.so");
    fs::copy(runtime(), &library).unwrap();
    fs::set_permissions(&library, fs::Permissions::from_mode(0o755)).unwrap();
    fs::copy(std::env::current_exe().unwrap(), folder.path().join("tests")).unwrap();
    // Where /dev/fuse is root's alone, a node that all may use takes its place, in this mount namespace only.
    let script = format!(
        "mkdir dev; mount -t tmpfs tmpfs dev; mknod -m 666 dev/fuse c 10 229; mount --bind dev/fuse /dev/fuse
        {AS_NOBODY} ./tests editors:: inbox:: tree:: random_operations:: crashes::a_killed"
    );
    let mut run = Command::new("unshare");
    run.args(["--mount", "bash", "-ec", &script])
        .current_dir(folder.path())
        .env("PATH", "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin");
    run.env(BINARY_OVERRIDE, folder.path().join("skc")).env("HOME", folder.path()).env("TMPDIR", folder.path());
    run.env(RUNTIME_OVERRIDE, library);
    assert!(succeeded(run.output().unwrap()).contains("git_rsync_tar_and_cp_work ... ok"));
}
