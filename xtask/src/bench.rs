//! `cargo xtask bench`.

use crate::shell::{self, Result};
use std::{
    collections::HashMap,
    fs,
    path::{Path, PathBuf},
    process::Command,
    time::{Duration, Instant},
};

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// LLVM IR files [default: those in examples/]
    inputs: Vec<PathBuf>,
    /// The processor [default: each input's target-cpu]
    #[arg(long)]
    target: Option<String>,
    /// Compare the cycles of Helium loops with those of llc, by llvm-mca
    #[arg(long)]
    beats: bool,
    /// With --beats: the program to measure [default: a release build of this tree]
    #[arg(long, requires = "beats")]
    lanec: Option<PathBuf>,
    /// The peer
    #[arg(long, default_value = "llc-22")]
    llc: PathBuf,
}

/// A command is run again until this much time has passed, and its best run counts.
const PATIENCE: Duration = Duration::from_millis(300);

struct Bench<'a> {
    arguments: &'a Arguments,
    lanec: PathBuf,
    library: PathBuf,
    object: PathBuf,
    /// What a run of lanec, and of llc if it is installed, takes before it reads anything.
    start_up: (f64, Option<f64>),
}

pub fn measure(arguments: &Arguments) -> Result {
    if arguments.beats {
        let lanec = arguments.lanec.clone().map_or_else(|| shell::build("--bin", "lanec"), Ok)?;
        return crate::beats::measure(&lanec, &arguments.llc, &arguments.inputs);
    }
    let (lanec, library, scratch) =
        (shell::build("--bin", "lanec")?, shell::build("--bench", "library")?, tempfile::tempdir()?);
    let start_up =
        (best(Command::new(&lanec).arg("--version"))?, best(Command::new(&arguments.llc).arg("--version")).ok());
    if start_up.1.is_none() {
        eprintln!("`{}` is not installed, so there are no ratios", arguments.llc.display());
    }
    let bench = Bench { arguments, lanec, library, object: scratch.path().join("out.o"), start_up };
    let inputs = if arguments.inputs.is_empty() { examples()? } else { arguments.inputs.clone() };

    println!(
        "Times in ms. `net` is the ratio without each program's start-up; `library` is one call with a kept context.\n"
    );
    println!("{:<40}{:>10}{:>10}{:>10}{:>10}{:>8}{:>8}", "input", "lanec", "-j 2", "library", "llc", "ratio", "net");
    let mut passes = HashMap::new();
    for input in &inputs {
        bench.compare(input)?;
        bench.add_passes(input, &mut passes)?;
    }
    print_shares(passes);
    let allocators = shell::build_in("lanec-regalloc", "--bench", "versus_regalloc2")?;
    let (table, skipped) = shell::output(Command::new(allocators).args(&inputs))?;
    eprint!("{skipped}");
    print!("\nThe allocator beside regalloc2, on {table}");
    Ok(())
}

fn examples() -> Result<Vec<PathBuf>> {
    let mut paths = fs::read_dir(shell::workspace().join("examples"))?
        .map(|entry| Ok(entry?.path()))
        .collect::<Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "ll"));
    paths.sort();
    Ok(paths)
}

/// The least time of `command`, in milliseconds.
fn best(command: &mut Command) -> Result<f64> {
    let (first, mut least) = (Instant::now(), Duration::MAX);
    while first.elapsed() < PATIENCE {
        let start = Instant::now();
        shell::output(command)?;
        least = least.min(start.elapsed());
    }
    Ok(least.as_secs_f64() * 1e3)
}

impl Bench<'_> {
    fn lanec(&self, input: &Path, threads: &str) -> Command {
        let mut command = Command::new(&self.lanec);
        command.arg("compile").arg(input).args(["-j", threads, "-o"]).arg(&self.object);
        command.args(self.arguments.target.iter().flat_map(|target| ["--target", target]));
        command
    }

    fn compare(&self, input: &Path) -> Result {
        let (alone, paired) = (best(&mut self.lanec(input, "1"))?, best(&mut self.lanec(input, "2"))?);
        let (per_call, _) = shell::output(Command::new(&self.library).arg(input).args(&self.arguments.target))?;
        let name = input.strip_prefix(shell::workspace()).unwrap_or(input).display().to_string();
        print!("{name:<40}{alone:>10.2}{paired:>10.2}{:>10}", per_call.split_whitespace().next().unwrap_or_default());
        if let (ours, Some(theirs)) = self.start_up {
            let mut llc = Command::new(&self.arguments.llc);
            llc.args(["-O2", "-disable-verify", "-filetype=obj", "-o"]).arg(&self.object).arg(input);
            let peer = best(llc.args(self.arguments.target.iter().map(|target| format!("-mcpu={target}"))))?;
            print!("{peer:>10.2}{:>8.1}{:>8.1}", peer / alone, (peer - theirs) / (alone - ours));
        }
        println!();
        Ok(())
    }

    /// Adds each pass's microseconds on `input` to `passes`.
    fn add_passes(&self, input: &Path, passes: &mut HashMap<String, f64>) -> Result {
        let (_, table) = shell::output(self.lanec(input, "1").arg("--time-passes"))?;
        let rows = table.lines().filter_map(|line| line.split_once(" us")?.0.rsplit_once(' '));
        for (name, micros) in rows.filter(|(name, _)| name.trim() != "total") {
            *passes.entry(name.trim().to_owned()).or_default() += micros.parse::<f64>()?;
        }
        Ok(())
    }
}

fn print_shares(passes: HashMap<String, f64>) {
    let total: f64 = passes.values().sum();
    let mut passes: Vec<_> = passes.into_iter().collect();
    passes.sort_by(|first, second| second.1.total_cmp(&first.1));
    println!("\n{:<40}{:>10}{:>10}", "pass", "ms", "share");
    for (name, micros) in passes {
        println!("{name:<40}{:>10.3}{:>9.1}%", micros / 1e3, 100.0 * micros / total);
    }
}
