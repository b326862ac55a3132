//! The targets that check generated programs.

use crate::check::{self, Family, Finding, Reproducer, Variation};
use crate::{Compiler, Emit, Options, Pipeline};
use arbitrary::Unstructured;
use lanec_ir::generate::{Case, Settings};

/// The most passes in one random order.
const LONGEST_ORDER: usize = 12;
const SOFT_FLOAT_TRIPLE: &str = "thumbv8.1m.main-unknown-none-eabi";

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
        let has_soft_abi = Family::of(processor) == Family::Arm && input.ratio(1, 4) == Ok(true);
        let mut case = Case::arbitrary(&mut input, &check::settings(&options));
        if has_soft_abi {
            case.program.module.triple = SOFT_FLOAT_TRIPLE.to_owned();
        }
        Self { case, options, arguments: format!("--target {processor}{variation}") }
    }
}

/// Panics with the smallest case that shows the same, if `examine` finds anything.
fn insist(case: &Case, arguments: &str, examine: impl Fn(&Case) -> Result<(), Finding>) {
    if let Some(finding) = examine(case).err().filter(|finding| *finding != Finding::Inconclusive) {
        panic!("{finding}\n{}", Reproducer { case: check::reduce(case, examine), arguments: arguments.to_owned() });
    }
}

/// A generated kernel gives the same on a processor of `family` as on the interpreter.
pub fn whole_pipeline(data: &[u8], family: Family) {
    let processors: Vec<&str> = family.processors().collect();
    let Trial { case, options, arguments } = Trial::new(data, &processors, &Options::default());
    insist(&case, &arguments, |case| check::pipeline(case, &options));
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
    insist(&Case::arbitrary(&mut input, &settings), &arguments, |case| check::generic_passes(case, &options));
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
