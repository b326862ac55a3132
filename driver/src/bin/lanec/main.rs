//! The `lanec` program.

mod arguments;
#[cfg(feature = "check")]
mod check;
mod compile;
mod failure;
mod files;
mod list;
mod llc;
mod objects;
mod page;
mod report;
mod start_up;
mod watch;

use arguments::{Arguments, Command};
use clap::{CommandFactory, Parser};
use failure::Failure;
use std::{env, io, process::ExitCode};
use tracing_subscriber::{filter::Targets, fmt::format::FmtSpan, layer::SubscriberExt, util::SubscriberInitExt};

fn main() -> ExitCode {
    start_up::use_huge_pages();
    let command = Arguments::parse().command;
    match start_log().and_then(|()| run(command)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => failure.report(),
    }
}

fn run(command: Command) -> Result<(), Failure> {
    match command {
        Command::Compile(arguments) => compile::compile(&arguments),
        Command::Opt(arguments) => compile::opt(&arguments),
        Command::Llc { arguments } => llc::run(&arguments),
        Command::Run(arguments) => objects::run(&arguments),
        Command::Disassemble(arguments) => objects::disassemble(&arguments),
        #[cfg(feature = "check")]
        Command::Check(arguments) => check::check(&arguments),
        #[cfg(feature = "check")]
        Command::Reduce(arguments) => check::reduce(&arguments),
        Command::Passes { target } => list::passes(target.as_deref()),
        Command::Rules { target } => list::rules(target.as_deref()),
        Command::Targets => list::targets(),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "lanec", &mut script);
            files::print(&script)
        }
    }
}

/// Logs the spans that `RUST_LOG` asks for. Without it, a span costs one comparison.
fn start_log() -> Result<(), Failure> {
    let Ok(filter) = env::var("RUST_LOG") else { return Ok(()) };
    let filter: Targets = filter.parse().map_err(|error| Failure::usage(format!("RUST_LOG: {error}")))?;
    let lines = tracing_subscriber::fmt::layer().with_writer(io::stderr).with_span_events(FmtSpan::CLOSE);
    tracing_subscriber::registry().with(lines.with_timer(tracing_subscriber::fmt::time::uptime())).with(filter).init();
    Ok(())
}
