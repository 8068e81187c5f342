//! The `skc` program.

use std::process::ExitCode;

fn main() -> ExitCode {
    // SAFETY: no other thread exists yet.
    unsafe { std::env::set_var(skc::DISABLE_TELEMETRY, "1") };
    skc::main()
}
