//! For tests that need a program beyond Rust.

use std::{env, io::Write};

/// Whether `tool` is missing from `PATH`, in which case the calling test says so and returns.
///
/// # Panics
///
/// When it is missing and `CI` is set: there, nothing may be skipped.
pub fn lacks(tool: &str) -> bool {
    if env::split_paths(&env::var_os("PATH").unwrap_or_default()).any(|folder| folder.join(tool).is_file()) {
        return false;
    }
    assert!(env::var_os("CI").is_none(), "this test needs `{tool}`");
    // Written past the harness, which hides what a passing test prints.
    let thread = std::thread::current();
    let _ = writeln!(std::io::stderr(), "skipped {}: `{tool}` is not installed", thread.name().unwrap_or("a test"));
    true
}
