//! `cargo xtask fuzz`.

use crate::shell::{Result, cargo, output, run, workspace};
use std::{
    fs::{self, File},
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
};

/// The targets that read files, and the endings of the project's files that each starts from.
const READERS: [(&str, &str); 7] = [
    ("assembly", "s"),
    ("bitcode", "bc"),
    ("launch", "json"),
    ("lir", "lir"),
    ("llvm_text", "ll"),
    ("object", "o"),
    ("spirv", "spv"),
];
/// Folders of what builds and earlier runs have left.
const GENERATED: [&str; 4] = ["target", "corpus", "artifacts", ".git"];
/// The most bytes of a file, and of the decisions that make a program.
const LONGEST_FILE: &str = "-max_len=16384";
const LONGEST_PROGRAM: &str = "-max_len=3000";
/// A finding is reduced before the target ends, which takes many runs. Generators need long inputs from the start.
const SETTINGS: [&str; 4] = ["-timeout=600", "-rss_limit_mb=2048", "-len_control=0", "-print_final_stats=1"];
/// What starts a reduced program in a log.
const REPRODUCER: &str = "; arguments: ";

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// Files in fuzz/targets, without `.rs` [default: all]
    targets: Vec<String>,
    /// The time for all targets together
    #[arg(long, value_name = "N", default_value_t = 10.0)]
    minutes: f64,
    /// How many targets run at once
    #[arg(short, long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..))]
    jobs: u16,
}

pub fn rotate(arguments: &Arguments) -> Result {
    if !cargo("fuzz").arg("--version").output()?.status.success() {
        return Err("this needs cargo-fuzz and a C++ compiler; run `cargo install cargo-fuzz --locked`".into());
    }
    let (list, _) = output(cargo("fuzz").arg("list"))?;
    let mut targets: Vec<&str> = list.lines().collect();
    if let Some(unknown) = arguments.targets.iter().find(|name| !targets.contains(&name.as_str())) {
        return Err(format!("there is no target `{unknown}`; there are {}", targets.join(", ")).into());
    }
    targets.retain(|name| arguments.targets.is_empty() || arguments.targets.iter().any(|chosen| chosen == name));
    let is_installed = |tool| Command::new(tool).arg("--version").output().is_ok();
    if targets.contains(&"arm") && !["qemu-system-arm", "arm-none-eabi-gcc"].into_iter().all(is_installed) {
        return Err("`arm` needs Debian's qemu-system-arm, gcc-arm-none-eabi and libnewlib-arm-none-eabi".into());
    }
    run(&mut fuzz("build"))?;

    let rounds = targets.chunks(arguments.jobs.into());
    let seconds = (arguments.minutes * 60.0 / rounds.len() as f64).max(1.0) as u64;
    println!("{:12}{:>12}{:>12}  finding", "target", "runs", "per second");
    let mut findings = 0;
    for round in rounds {
        let runs = round.iter().map(|target| Run::start(target, seconds)).collect::<Result<Vec<_>>>()?;
        for run in runs {
            findings += usize::from(!run.finish()?);
        }
    }
    if findings == 0 { Ok(()) } else { Err(format!("{findings} of the targets found something").into()) }
}

/// The library has no `unsafe`, so it needs no sanitiser, and hence no nightly compiler. Assertions stay on.
fn fuzz(subcommand: &str) -> Command {
    let mut command = cargo("fuzz");
    command.args([subcommand, "--sanitizer", "none", "--codegen-units", "256"]);
    command
}

fn folder(kind: &str, target: &str) -> Result<PathBuf> {
    let path = workspace().join("fuzz").join(kind).join(target);
    fs::create_dir_all(&path)?;
    Ok(path)
}

/// The project's files whose names end in `extension`.
fn files(extension: &str) -> Result<Vec<String>> {
    let (mut folders, mut found) = (vec![workspace().to_owned()], Vec::new());
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(folder)? {
            let path = entry?.path();
            if path.is_dir() && !GENERATED.iter().any(|name| path.ends_with(name)) {
                folders.push(path);
            } else if path.extension().is_some_and(|own| own == extension) {
                found.push(path.display().to_string());
            }
        }
    }
    Ok(found)
}

/// One target while it runs.
struct Run<'a> {
    target: &'a str,
    process: Child,
    log: PathBuf,
}

impl<'a> Run<'a> {
    fn start(target: &'a str, seconds: u64) -> Result<Self> {
        let (mut command, log) = (fuzz("run"), folder("artifacts", target)?.join("log.txt"));
        command.arg(target).arg(folder("corpus", target)?).arg("--").args(SETTINGS);
        match READERS.iter().find(|(reader, _)| *reader == target) {
            Some((_, extension)) => {
                command.arg(LONGEST_FILE).arg(format!("-seed_inputs={}", files(extension)?.join(",")))
            }
            None => command.arg(LONGEST_PROGRAM),
        };
        command.arg(format!("-max_total_time={seconds}")).stdout(Stdio::null()).stderr(File::create(&log)?);
        Ok(Self { target, process: command.spawn()?, log })
    }

    /// Waits for its end, prints its row, and says whether it found nothing.
    fn finish(mut self) -> Result<bool> {
        let holds = self.process.wait()?.success();
        let log = String::from_utf8_lossy(&fs::read(&self.log)?).into_owned();
        let figure = |name: &str| log.lines().find_map(|line| line.strip_prefix(name)).map_or("?", str::trim);
        let (runs, rate) = (figure("stat::number_of_executed_units:"), figure("stat::average_exec_per_sec:"));
        let finding = if holds { "none".to_owned() } else { keep_finding(&log, &self.log)?.display().to_string() };
        println!("{:12}{runs:>12}{rate:>12}  {finding}", self.target);
        Ok(holds)
    }
}

/// Writes the reduced program that `log` holds beside it, and gives the path of that or else of the log.
fn keep_finding(log: &str, path: &Path) -> Result<PathBuf> {
    let program = log.find(REPRODUCER).map(|start| &log[start..]).and_then(|rest| Some(&rest[..rest.rfind("\n}\n")?]));
    let Some(program) = program else { return Ok(path.to_owned()) };
    let path = path.with_file_name("finding.lir");
    fs::write(&path, format!("{program}\n}}\n"))?;
    Ok(path)
}
