//! The fuzz targets. Each takes any bytes, and panics if it finds a fault.

use super::{Finding, Variation};
use crate::{Compiler, Emit, Error, Options, Pipeline};
use arbitrary::Unstructured;
use lanec_ir::{
    generate::{Case, Settings},
    interpret::{Argument, Launch},
};

/// The most passes in one random order.
const LONGEST_ORDER: usize = 12;
/// The most instructions that a loaded object may run.
const OBJECT_STEPS: u64 = 10_000;

/// A generated case with the options that it is checked under.
#[derive(Clone, Debug)]
pub struct Trial {
    /// The case.
    pub case: Case,
    /// The options.
    pub options: Options,
    /// The same options as arguments of `lanec`.
    pub arguments: String,
}

impl Trial {
    /// The trial that `data` describes, for one of `processors`.
    pub fn new(data: &[u8], processors: &[&str], options: &Options) -> Self {
        let mut input = Unstructured::new(data);
        let processor = *input.choose(processors).expect("there is a processor");
        let variation = Variation::arbitrary(&mut input, processor);
        let options = variation.apply(&Options { target: Some(processor.to_owned()), ..options.clone() });
        let case = Case::arbitrary(&mut input, &super::settings(&options));
        Self { case, options, arguments: format!("--target {processor}{variation}") }
    }
}

/// The processors of this build whose objects a simulator runs.
pub fn simulated_processors() -> impl Iterator<Item = &'static str> {
    crate::processors().filter(|processor| !processor.starts_with("cortex"))
}

/// Panics with the smallest case that shows the same, if `check` finds anything.
fn insist(case: &Case, arguments: &str, check: impl Fn(&Case) -> Result<(), Finding>) {
    if let Err(finding) = check(case) {
        let small = super::reduce(case, check);
        panic!("{finding}\nwith {arguments}, on\n{}\nlaunched by\n{}", small.program, small.launch.to_json());
    }
}

fn whole_pipeline(data: &[u8], is_amdgpu: bool) {
    let processors: Vec<&str> =
        simulated_processors().filter(|processor| processor.starts_with("gfx") == is_amdgpu).collect();
    let Trial { case, options, arguments } = Trial::new(data, &processors, &Options::default());
    insist(&case, &arguments, |case| super::pipeline(case, &options));
}

/// A generated kernel gives the same on the AMDGPU simulator as on the interpreter.
pub fn amdgpu(data: &[u8]) {
    whole_pipeline(data, true);
}

/// A generated kernel gives the same on the R600 simulator as on the interpreter.
pub fn r600(data: &[u8]) {
    whole_pipeline(data, false);
}

/// The generic passes keep a generated program's meaning, in any order.
pub fn passes(data: &[u8]) {
    let mut input = Unstructured::new(data);
    let known = crate::passes(None).expect("some passes need no target");
    let length = input.int_in_range(1..=LONGEST_ORDER).unwrap_or(1);
    let order: Vec<&str> = (0..length).filter_map(|_| Some(input.choose(&known).ok()?.name)).collect();
    let settings = *input.choose(&[Settings::CPU, Settings::AMDGPU, Settings::R600]).unwrap_or(&Settings::CPU);
    let options = Options { pipeline: Pipeline::default().only(order.iter().copied()), ..Options::default() };
    let arguments = format!("--passes {}", order.join(","));
    insist(&Case::arbitrary(&mut input, &settings), &arguments, |case| super::generic_passes(case, &options));
}

/// After any pass of any target, `.lir` parses and prints as the same text.
pub fn round_trip(data: &[u8]) {
    let processors: Vec<&str> = crate::processors().collect();
    let (&choice, data) = data.split_first().unwrap_or((&0, &[]));
    let Trial { case, arguments, options } = Trial::new(data, &processors, &Options::default());
    let passes = crate::passes(options.target.as_deref()).expect("it is one of the processors");
    let pass = passes[usize::from(choice) % passes.len()].name;
    let options = Options { emit: Emit::Ir, pipeline: Pipeline::default().stop_after(pass), ..options };
    let Ok(output) = Compiler::default().compile_program(case.program, &options) else { return };
    let text = String::from_utf8(output.bytes).expect("`.lir` is text");
    let again = lanec_ir::text::parse(&text, &crate::targets::isas()).map(|program| program.to_string());
    assert_eq!(again.as_ref(), Ok(&text), "after `{pass}` with {arguments}");
}

/// Any input, for any processor, gives an object or an error that is no internal one.
pub fn compile(data: &[u8]) {
    let processors: Vec<&str> = crate::processors().collect();
    let options = Options { verify_each: true, ..Options::for_target(processors[data.len() % processors.len()]) };
    if let Err(error @ Error::Internal { .. }) = Compiler::default().compile(data, &options) {
        panic!("{error}");
    }
}

/// Any object is refused, or runs until it ends or faults.
pub fn object(data: &[u8]) {
    let buffer = Argument::Buffer(lanec_launch::Data::from_words(0..64));
    for count in 0..4 {
        drop(super::simulate(data, &Launch::linear("kernel", 1, 2, vec![buffer.clone(); count]), OBJECT_STEPS));
    }
}

/// Any launch file is refused, or is written back as the same launch.
pub fn launch(data: &[u8]) {
    if let Ok(launch) = Launch::parse(&String::from_utf8_lossy(data)) {
        assert_eq!(Launch::parse(&launch.to_json()).ok(), Some(launch));
    }
}
