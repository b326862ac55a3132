//! `cargo xtask fuzz`.

use crate::shell::{Result, cargo, output, run, workspace};
use std::{fs, path::PathBuf, process::Command};

/// The targets that read files start from the examples; the others make their own programs.
const READERS: [&str; 2] = ["compile", "launch"];
/// No input may take more seconds or megabytes.
const LIMITS: [&str; 2] = ["-timeout=60", "-rss_limit_mb=2048"];
/// The generator needs long inputs from the start.
const LENGTHS: [&str; 2] = ["-max_len=8192", "-len_control=0"];

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// One of the files in fuzz/targets, without `.rs` [default: all, in turn]
    target: Option<String>,
    /// The time for all targets together
    #[arg(long, value_name = "N", default_value_t = 10.0)]
    minutes: f64,
}

pub fn rotate(arguments: &Arguments) -> Result {
    if !cargo("fuzz").arg("--version").output()?.status.success() {
        return Err("this needs cargo-fuzz and a C++ compiler; run `cargo install cargo-fuzz --locked`".into());
    }
    let (list, _) = output(cargo("fuzz").arg("list"))?;
    let targets: Vec<&str> =
        list.lines().filter(|&name| arguments.target.as_ref().is_none_or(|it| it == name)).collect();
    if targets.is_empty() {
        return Err(format!("there is no such target; there are {}", list.trim().replace('\n', ", ")).into());
    }
    run(fuzz("build").args(&arguments.target))?;
    let seconds = (arguments.minutes * 60.0 / targets.len() as f64).max(1.0) as u64;
    println!("{:12}{:>12}{:>12}  finding", "target", "runs", "per second");
    let mut findings = 0;
    for target in targets {
        findings += usize::from(!holds(target, seconds)?);
    }
    if findings == 0 { Ok(()) } else { Err(format!("{findings} of the targets found something").into()) }
}

/// The code has no `unsafe`, so it needs no sanitiser, and hence no nightly compiler.
fn fuzz(subcommand: &str) -> Command {
    let mut command = cargo("fuzz");
    command.args([subcommand, "--sanitizer", "none"]);
    command
}

/// Runs one target and prints its row. The log of a finding holds the reduced program.
fn holds(target: &str, seconds: u64) -> Result<bool> {
    let folder = |kind: &str| -> Result<PathBuf> {
        let path = workspace().join("fuzz").join(kind).join(target);
        fs::create_dir_all(&path)?;
        Ok(path)
    };
    let mut command = fuzz("run");
    command.arg(target).arg(folder("corpus")?).args(READERS.contains(&target).then(|| workspace().join("examples")));
    command.args(["--", "-print_final_stats=1", &format!("-max_total_time={seconds}")]).args(LIMITS).args(LENGTHS);
    let result = command.output()?;
    let log = String::from_utf8_lossy(&result.stderr);
    let figure = |name: &str| log.lines().find_map(|line| line.strip_prefix(name)).map_or("?", str::trim);
    let mut finding = "none".to_owned();
    if !result.status.success() {
        let path = folder("artifacts")?.join("log.txt");
        fs::write(&path, log.as_bytes())?;
        finding = path.display().to_string();
    }
    let (runs, rate) = (figure("stat::number_of_executed_units:"), figure("stat::average_exec_per_sec:"));
    println!("{target:12}{runs:>12}{rate:>12}  {finding}");
    Ok(result.status.success())
}
