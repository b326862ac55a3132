//! `lanec check` and `lanec reduce`.

use crate::{arguments::Target, failure::Failure, files};
use clap::{Args, Parser};
use lanec::{
    Compiler, Options, Pipeline,
    check::{self, Family, Finding, Reproducer, fuzz::Trial},
    ir::{
        generate::{Case, Probe, seeded_bytes},
        text::Program,
    },
};
use lanec_launch::Launch;
use std::{
    fmt::{self, Display},
    ops::Range,
    path::{Path, PathBuf},
};

#[derive(Debug, Args)]
pub struct Check {
    /// Modules whose kernels are checked, on made-up inputs unless they state a launch or --launch gives one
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
    /// Reduce the first finding of each kind, and write it here as a file that states its launch and arguments
    #[arg(long, value_name = "FOLDER")]
    keep: Option<PathBuf>,
    #[command(flatten)]
    passes: Passes,
}

#[derive(Debug, Args)]
pub struct Reduce {
    /// A module that `lanec check` finds fault with
    input: PathBuf,
    /// Its launch, unless it states one
    #[arg(long, value_name = "FILE")]
    launch: Option<PathBuf>,
    /// Where to write the smaller .lir
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    #[command(flatten)]
    passes: Passes,
}

#[derive(Debug, Parser)]
#[command(no_binary_name = true, about = None, long_about = None)]
struct Passes {
    /// Leave out these passes
    #[arg(long, value_name = "PASSES", value_delimiter = ',')]
    skip: Vec<String>,
    /// Run only these generic passes, in this order
    #[arg(long = "passes", value_name = "PASSES", value_delimiter = ',', conflicts_with_all = ["skip", "target"])]
    only: Vec<String>,
    #[command(flatten)]
    target: Target,
}

impl Passes {
    fn options(&self) -> Options {
        let all = if self.only.is_empty() { Pipeline::default() } else { Pipeline::default().only(&self.only) };
        Options { pipeline: self.skip.iter().fold(all, |pipeline, name| pipeline.skip(name)), ..self.target.options() }
    }
}

/// The arguments again, each with a space before it.
impl Display for Passes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let number = |limit: Option<u32>| limit.map(|limit| limit.to_string()).unwrap_or_default();
        let arguments = [
            ("target", self.target.target.clone().unwrap_or_default()),
            ("features", self.target.features.join(",")),
            ("max-vgprs", number(self.target.max_vgprs)),
            ("max-sgprs", number(self.target.max_sgprs)),
            ("skip", self.skip.join(",")),
            ("passes", self.only.join(",")),
        ];
        let mut given = arguments.iter().filter(|(_, value)| !value.is_empty());
        given.try_for_each(|(name, value)| write!(f, " --{name} {value}"))
    }
}

fn seeds(text: &str) -> Result<Range<u64>, &'static str> {
    let range = text.split_once("..").and_then(|(first, end)| Some(first.parse().ok()?..end.parse().ok()?));
    range.ok_or("expected two numbers with `..` between, such as 0..100")
}

/// The whole pipeline if there is a target, else the generic passes.
fn examine(case: &Case, options: &Options) -> Result<(), Finding> {
    if options.target.is_some() { check::pipeline(case, options) } else { check::generic_passes(case, options) }
}

/// Options, and the arguments that give them.
struct Method {
    options: Options,
    arguments: String,
}

impl Method {
    fn of(passes: &Passes) -> Self {
        Self { options: passes.options(), arguments: passes.to_string().trim_start().to_owned() }
    }

    /// The smallest case that fails as `case` does.
    fn reduce(&self, case: &Case) -> Reproducer {
        Reproducer { case: check::reduce(case, |case| examine(case, &self.options)), arguments: self.arguments.clone() }
    }
}

/// A module, and what it and the command line say of how to check it.
struct Subject {
    program: Program,
    launch: Option<Launch>,
    how: Method,
}

impl Subject {
    /// What the command line gives takes the place of what the file states.
    fn read(path: &Path, launch: Option<&Path>, passes: &Passes) -> Result<Self, Failure> {
        let bytes = files::read(path)?;
        let text = str::from_utf8(&bytes).unwrap_or_default();
        let stated = Reproducer::arguments_in(text).filter(|_| passes.to_string().is_empty());
        let stated = stated.map(|arguments| Passes::try_parse_from(arguments.split_whitespace())).transpose();
        let how = Method::of(stated.map_err(|error| Failure::file(path, error))?.as_ref().unwrap_or(passes));
        let parse = |path: &Path, json: &str| Launch::parse(json).map_err(|error| Failure::file(path, error));
        let launch = match launch {
            Some(file) => Some(parse(file, &String::from_utf8_lossy(&files::read(file)?))?),
            None => Reproducer::launch_in(text).map(|json| parse(path, json)).transpose()?,
        };
        let options = Options { pipeline: Pipeline::default().only([""; 0]), ..how.options.clone() };
        let program = Compiler::default().translate(&bytes, &options);
        Ok(Self { program: program.map_err(|error| Failure::compilation(path, &bytes, error))?, launch, how })
    }

    fn case(&self) -> Option<Case> {
        let case = Case::new(self.program.clone(), self.launch.clone()?);
        Some(Case { wave_size: check::settings(&self.how.options).wave_size, ..case })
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
    fn check(&mut self, name: impl Display, case: Result<Case, Finding>, how: &Method) -> Result<(), Failure> {
        let options = &how.options;
        let finding = match case.as_ref().map_err(Finding::clone).and_then(|case| examine(case, options)) {
            Ok(()) => {
                self.passed += 1;
                return Ok(());
            }
            Err(finding) => finding,
        };
        let mut line = format!("{name}: {finding}");
        let Some(case) = case.ok().filter(|_| !matches!(finding, Finding::Undefined(_) | Finding::Inconclusive)) else {
            self.not_run += 1;
            return files::print(format!("{line}\n").as_bytes());
        };
        self.failed += 1;
        if let (Finding::Wrong(_), Err(Finding::Wrong(first))) = (&finding, check::generic_passes(&case, options)) {
            line = format!("{name}: wrong result {first}");
        }
        let kind: String = finding.to_string().chars().filter(|letter| !letter.is_ascii_hexdigit()).collect();
        if let Some(folder) = self.keep.filter(|_| matches!(finding, Finding::Wrong(_)) || !self.kept.contains(&kind)) {
            self.kept.push(kind);
            let path = folder.join(format!("{}.lir", self.failed));
            std::fs::create_dir_all(folder).map_err(|error| Failure::file(folder, error))?;
            files::write(&path, how.reduce(&case).to_string().as_bytes())?;
            line += &format!(" ({})", path.display());
        }
        files::print(format!("{line}\n").as_bytes())
    }
}

pub fn check(arguments: &Check) -> Result<(), Failure> {
    let (how, mut tally) =
        (Method::of(&arguments.passes), Tally { keep: arguments.keep.as_deref(), ..Tally::default() });
    let options = &how.options;
    lanec::passes(options.target.as_deref()).map_err(Failure::usage)?;
    for path in &arguments.inputs {
        let subject = Subject::read(path, arguments.launch.as_deref(), &arguments.passes)?;
        if let Some(case) = subject.case() {
            tally.check(path.display(), Ok(case), &subject.how)?;
            continue;
        }
        let Subject { program, how, .. } = &subject;
        for kernel in check::kernels(program) {
            let name = format!("{} {}", path.display(), program.module[kernel].name);
            tally.check(name, check::guess_case(program, kernel, check::settings(&how.options).wave_size), how)?;
        }
    }
    let processors: Vec<&str> = match &options.target {
        Some(target) => vec![target],
        None => Family::Amdgpu.processors().chain(Family::R600.processors()).collect(),
    };
    for seed in arguments.seeds.clone().unwrap_or_default() {
        let Trial { case, options, arguments } = Trial::new(&seeded_bytes(seed), &processors, options);
        tally.check(format!("seed {seed} {arguments}"), Ok(case), &Method { options, arguments })?;
    }
    if let Some(text) = &arguments.sweep {
        for probe in Probe::all(&check::settings(options)).iter().filter(|probe| probe.to_string().contains(text)) {
            probe.case(arguments.rows, 0).map_or(Ok(()), |case| tally.check(probe, Ok(case), &how))?;
        }
    }
    let Tally { passed, failed, not_run, .. } = tally;
    let summary = format!("{passed} passed, {failed} failed, {not_run} could not be run");
    if failed > 0 { Err(Failure::found(summary)) } else { files::print(format!("{summary}\n").as_bytes()) }
}

pub fn reduce(arguments: &Reduce) -> Result<(), Failure> {
    let subject = Subject::read(&arguments.input, arguments.launch.as_deref(), &arguments.passes)?;
    let case = subject.case().ok_or_else(|| Failure::usage("the input states no launch, so --launch must give one"))?;
    match examine(&case, &subject.how.options) {
        Ok(()) => Err(Failure::file(&arguments.input, "it passes its check, so there is nothing to reduce")),
        Err(finding @ (Finding::Undefined(_) | Finding::Inconclusive)) => Err(Failure::file(&arguments.input, finding)),
        Err(_) => files::write(&arguments.output, subject.how.reduce(&case).to_string().as_bytes()),
    }
}
