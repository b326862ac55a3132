//! Chores for working on lanec: `cargo xtask --help`.

mod beats;
mod bench;
mod fuzz;
mod pipeline;
mod shell;

use clap::Parser;
use shell::{Result, cargo, run};
use std::process::ExitCode;

/// Chores for working on lanec.
#[derive(Debug, Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Build lanec, compile one input, and show each stage's time and size and the final figures
    Pipeline(pipeline::Arguments),
    /// Time lanec beside llc, as a program and as a library, show where the time goes, and run the allocator beside regalloc2
    Bench(bench::Arguments),
    /// Run the fuzz targets in turn, and report their speed and findings
    Fuzz(fuzz::Arguments),
    /// Check formatting, lints, tests and documentation
    Ci,
}

fn main() -> ExitCode {
    // So that `| head` ends it as quietly as any other program.
    sigpipe::reset();
    let result = match Task::parse() {
        Task::Pipeline(arguments) => pipeline::show(&arguments),
        Task::Bench(arguments) => bench::measure(&arguments),
        Task::Fuzz(arguments) => fuzz::rotate(&arguments),
        Task::Ci => check_all(),
    };
    result.map_or_else(shell::report, |()| ExitCode::SUCCESS)
}

fn check_all() -> Result {
    run(cargo("fmt").args(["--all", "--check"]))?;
    run(cargo("clippy").args(["--workspace", "--all-targets", "--", "-D", "warnings"]))?;
    run(cargo("test").arg("--workspace"))?;
    run(cargo("doc").args(["--workspace", "--no-deps"]).env("RUSTDOCFLAGS", "-D warnings"))
}
