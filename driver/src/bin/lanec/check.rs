//! `lanec check` and `lanec reduce`.

use crate::{arguments::Target, failure::Failure, files};
use clap::Args;
use lanec::{
    Compiler, Options, Pipeline,
    check::{self, Finding, fuzz::Trial},
    ir::generate::{Case, Probe, seeded_bytes},
};
use lanec_launch::Launch;
use std::{
    fmt::Display,
    ops::Range,
    path::{Path, PathBuf},
};

#[derive(Debug, Args)]
pub struct Check {
    /// Modules whose kernels are checked, on made-up inputs unless --launch is given
    #[arg(required_unless_present_any = ["seeds", "sweep"])]
    inputs: Vec<PathBuf>,
    /// The launch for the inputs
    #[arg(long, value_name = "FILE")]
    launch: Option<PathBuf>,
    /// Check these generated kernels, each with register limits and passes of its own choice
    #[arg(long, value_name = "FIRST..END", value_parser = seeds)]
    seeds: Option<Range<u64>>,
    /// Check each operation whose description contains this text, on every type, over edge values
    #[arg(long, value_name = "TEXT", num_args = 0..=1, default_missing_value = "", requires = "target")]
    sweep: Option<String>,
    /// The rows of inputs for each operation of --sweep
    #[arg(long, value_name = "N", default_value_t = 64)]
    rows: usize,
    /// Reduce the first finding of each kind, and write it here with its launch
    #[arg(long, value_name = "FOLDER")]
    keep: Option<PathBuf>,
    #[command(flatten)]
    passes: Passes,
}

#[derive(Debug, Args)]
pub struct Reduce {
    /// A module that `lanec check` finds fault with
    input: PathBuf,
    /// Its launch
    #[arg(long, value_name = "FILE")]
    launch: PathBuf,
    /// Where to write the smaller .lir
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    #[command(flatten)]
    passes: Passes,
}

#[derive(Debug, Args)]
struct Passes {
    /// Leave out these passes
    #[arg(long, value_name = "PASSES", value_delimiter = ',')]
    skip: Vec<String>,
    #[command(flatten)]
    target: Target,
}

impl Passes {
    fn options(&self) -> Options {
        let options = self.target.options();
        Options {
            pipeline: self.skip.iter().fold(options.pipeline.clone(), |pipeline, name| pipeline.skip(name)),
            ..options
        }
    }
}

fn seeds(text: &str) -> Result<Range<u64>, &'static str> {
    let range = text.split_once("..").and_then(|(first, end)| Some(first.parse().ok()?..end.parse().ok()?));
    range.ok_or("expected two numbers with `..` between, such as 0..100")
}

/// The whole pipeline where there is a simulator, else the generic passes.
fn examine(case: &Case, options: &Options) -> Result<(), Finding> {
    match &options.target {
        Some(target) if check::fuzz::simulated_processors().any(|known| known == target) => {
            check::pipeline(case, options)
        }
        _ => check::generic_passes(case, options),
    }
}

/// What has been checked so far.
#[derive(Default)]
struct Tally<'a> {
    keep: Option<&'a Path>,
    passed: usize,
    failed: usize,
    not_run: usize,
    /// The findings that have been kept, without their numbers.
    kept: Vec<String>,
}

impl Tally<'_> {
    fn check(&mut self, name: impl Display, case: Result<Case, Finding>, options: &Options) -> Result<(), Failure> {
        let finding = match case.as_ref().map_err(Finding::clone).and_then(|case| examine(case, options)) {
            Ok(()) => {
                self.passed += 1;
                return Ok(());
            }
            Err(finding) => finding,
        };
        let mut line = format!("{name}: {finding}");
        let Some(case) = case.ok().filter(|_| !matches!(finding, Finding::Undefined(_))) else {
            self.not_run += 1;
            return files::write(Path::new("-"), format!("{line}\n").as_bytes());
        };
        self.failed += 1;
        if let (Finding::Wrong(_), Err(Finding::Wrong(first))) = (&finding, check::generic_passes(&case, options)) {
            line = format!("{name}: wrong result {first}");
        }
        let kind: String = finding.to_string().chars().filter(|letter| !letter.is_ascii_hexdigit()).collect();
        if let Some(folder) = self.keep.filter(|_| matches!(finding, Finding::Wrong(_)) || !self.kept.contains(&kind)) {
            self.kept.push(kind);
            let (small, path) =
                (check::reduce(&case, |case| examine(case, options)), folder.join(self.failed.to_string()));
            std::fs::create_dir_all(folder).map_err(|error| Failure::file(folder, error))?;
            let finding = examine(&small, options).err().unwrap_or(finding);
            files::write(&path.with_extension("lir"), format!("; {name}: {finding}\n{}", small.program).as_bytes())?;
            files::write(&path.with_extension("json"), small.launch.to_json().as_bytes())?;
            line += &format!(" ({})", path.with_extension("lir").display());
        }
        files::write(Path::new("-"), format!("{line}\n").as_bytes())
    }
}

fn read_program(path: &Path, options: &Options) -> Result<lanec::ir::text::Program, Failure> {
    let bytes = files::read(path)?;
    let options = Options { pipeline: Pipeline::default().only([""; 0]), ..options.clone() };
    Compiler::default().translate(&bytes, &options).map_err(|error| Failure::compilation(path, &bytes, error))
}

fn read_case(path: &Path, launch: &Path, options: &Options) -> Result<Case, Failure> {
    let text = String::from_utf8(files::read(launch)?).map_err(|error| Failure::file(launch, error))?;
    let launch = Launch::parse(&text).map_err(|error| Failure::file(launch, error))?;
    Ok(Case { wave_size: check::settings(options).wave_size, ..Case::new(read_program(path, options)?, launch) })
}

pub fn check(arguments: &Check) -> Result<(), Failure> {
    let options = arguments.passes.options();
    let (settings, mut tally) =
        (check::settings(&options), Tally { keep: arguments.keep.as_deref(), ..Tally::default() });
    lanec::passes(options.target.as_deref()).map_err(Failure::usage)?;
    for path in &arguments.inputs {
        if let Some(launch) = &arguments.launch {
            tally.check(path.display(), Ok(read_case(path, launch, &options)?), &options)?;
            continue;
        }
        let program = read_program(path, &options)?;
        for kernel in check::kernels(&program) {
            let name = format!("{} {}", path.display(), program.module[kernel].name);
            tally.check(name, check::guess_case(&program, kernel, settings.wave_size), &options)?;
        }
    }
    let processors: Vec<&str> = match &options.target {
        Some(target) => vec![target],
        None => check::fuzz::simulated_processors().collect(),
    };
    for seed in arguments.seeds.clone().unwrap_or_default() {
        let trial = Trial::new(&seeded_bytes(seed), &processors, &options);
        tally.check(format_args!("seed {seed} {}", trial.arguments), Ok(trial.case), &trial.options)?;
    }
    if let Some(text) = &arguments.sweep {
        for probe in Probe::all(&settings).iter().filter(|probe| probe.to_string().contains(text)) {
            probe.case(arguments.rows, 0).map_or(Ok(()), |case| tally.check(probe, Ok(case), &options))?;
        }
    }
    let Tally { passed, failed, not_run, .. } = tally;
    let summary = format!("{passed} passed, {failed} failed, {not_run} could not be run");
    if failed > 0 {
        Err(Failure::found(summary))
    } else {
        files::write(Path::new("-"), format!("{summary}\n").as_bytes())
    }
}

pub fn reduce(arguments: &Reduce) -> Result<(), Failure> {
    let options = arguments.passes.options();
    let case = read_case(&arguments.input, &arguments.launch, &options)?;
    match examine(&case, &options) {
        Ok(()) => Err(Failure::file(&arguments.input, "it passes its check, so there is nothing to reduce")),
        Err(finding @ Finding::Undefined(_)) => Err(Failure::file(&arguments.input, finding)),
        Err(_) => files::write(
            &arguments.output,
            check::reduce(&case, |case| examine(case, &options)).program.to_string().as_bytes(),
        ),
    }
}
