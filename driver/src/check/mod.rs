//! Checks the compiler against the interpreter.
//!
//! ```
//! use lanec::{Options, check, ir::generate::Case};
//!
//! let options = Options::for_target("gfx1100");
//! let case = Case::from_seed(1, &check::settings(&options));
//! assert_eq!(check::pipeline(&case, &options), Ok(()));
//! ```
//!
//! [`pipeline`] compiles a [`Case`], runs the object on its simulator or on QEMU, and compares. [`reduce`] shrinks a case that
//! fails. [`guess_case`] makes up a launch for a kernel that has none, and [`fuzz`] holds the fuzz targets.

mod board;
pub mod fuzz;
mod guess;
mod reduce;
mod reproducer;
mod variation;

pub use board::ARM_TOOLS;
pub use guess::{guess_case, kernels};
pub use reduce::reduce;
pub use reproducer::Reproducer;
pub use variation::Variation;

use crate::{Compiler, Emit, Error, FloatAbi, Observer, Options};
use lanec_ir::{
    ErrorKind, FloatMode, Function, Stage,
    generate::{Case, Settings},
    interpret::{Launch, Outcome},
};
use std::sync::{Arc, Mutex};

/// How many instructions a simulator may run for each that the interpreter ran.
const STEPS_PER_STEP: u64 = 1000;
/// What the interpreter stores for poison.
const POISON_BYTE: u8 = 0xa5;
/// After these passes code is still generic, but reads what only the hardware has.
const BINDS_TO_HARDWARE: [&str; 1] = ["lower-interface"];

/// What went wrong with a case.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Finding {
    /// The case is at fault: the interpreter cannot run it.
    #[error("the interpreter stops: {0}")]
    Undefined(String),
    /// Nothing can be said: the results depend on whether vector arithmetic flushes denormals.
    #[error("the results depend on denormals, which Helium flushes")]
    Inconclusive,
    /// The compiler turned it down.
    #[error("refused: {0}")]
    Refused(String),
    /// A pass panicked or broke a rule of the IR.
    #[error("{0}")]
    Internal(String),
    /// The simulator met something that hardware would get wrong.
    #[error("the simulator stops: {0}")]
    Fault(String),
    /// The results differ.
    #[error("wrong result: {0}")]
    Wrong(String),
}

impl From<Error> for Finding {
    fn from(error: Error) -> Self {
        match error {
            Error::Internal { .. } => Self::Internal(error.to_string()),
            _ => Self::Refused(error.to_string()),
        }
    }
}

/// Processors that are checked in the same way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    /// GCN and RDNA, on their simulator.
    Amdgpu,
    /// Evergreen and Cayman, on their simulator.
    R600,
    /// Cortex-M, on QEMU. This needs the [`ARM_TOOLS`].
    Arm,
}

impl Family {
    /// The family of one of the [`processors`](crate::processors).
    pub fn of(processor: &str) -> Self {
        match processor {
            _ if processor.starts_with("gfx") => Self::Amdgpu,
            _ if processor.starts_with("cortex") => Self::Arm,
            _ => Self::R600,
        }
    }

    /// Its processors in this build.
    pub fn processors(self) -> impl Iterator<Item = &'static str> {
        crate::processors().filter(move |processor| Self::of(processor) == self)
    }
}

/// What generated programs may use on the target of `options`.
pub fn settings(options: &Options) -> Settings {
    let Some(target) = &options.target else { return Settings::CPU };
    match Family::of(target) {
        Family::Amdgpu => {
            let is_wide = target.starts_with("gfx9") || options.features.contains("+wavefrontsize64");
            Settings { wave_size: Some(if is_wide { 64 } else { 32 }), ..Settings::AMDGPU }
        }
        Family::R600 => Settings::R600,
        Family::Arm => Settings { vectors_flush: !options.features.contains("-mve"), ..Settings::CPU },
    }
}

fn expected(case: &Case) -> Result<Outcome, Finding> {
    case.interpret(&case.program).map_err(|error| Finding::Undefined(error.to_string()))
}

/// Compiles `case` with every pass verified, and runs it on a simulator or on QEMU.
pub fn pipeline(case: &Case, options: &Options) -> Result<(), Finding> {
    let expected = expected(case)?;
    let options = Options { emit: Emit::Object, verify_each: true, ..options.clone() };
    let object = Compiler::default().compile_program(case.program.clone(), &options)?.bytes;
    let found = if options.target.as_deref().map(Family::of) == Some(Family::Arm) {
        let is_soft = options.features.contains("+soft-float") || case.program.module.triple.ends_with("eabi");
        let abi = options.float_abi.unwrap_or(if is_soft { FloatAbi::Soft } else { FloatAbi::Hard });
        board::run(&object, abi, &case.launch).map_err(|error| Finding::Fault(error.to_string()))?
    } else {
        simulate(&object, &case.launch, (expected.instructions + 1) * STEPS_PER_STEP)?
    };
    case.compare(&expected, &found).map_err(|error| {
        let is_open = settings(&options).vectors_flush && depends_on_denormals(case, &expected);
        if is_open { Finding::Inconclusive } else { Finding::Wrong(error.to_string()) }
    })
}

fn depends_on_denormals(case: &Case, expected: &Outcome) -> bool {
    let mut flushing = case.program.clone();
    flushing.functions.iter_mut().for_each(|func| func.float_mode |= FloatMode::FLUSH_F32);
    case.interpret(&flushing).and_then(|flushed| case.compare(expected, &flushed)).is_err()
}

/// Runs the passes that `options` ask for, and interprets each function after each that leaves it generic.
/// A finding names the first pass that changed the results.
pub fn generic_passes(case: &Case, options: &Options) -> Result<(), Finding> {
    let expected = expected(case)?;
    let snapshots = Arc::new(Mutex::new(Vec::<(&str, Function)>::new()));
    let shared = Arc::clone(&snapshots);
    let observer = Observer::new(move |event| {
        if let Some(mut snapshots) = shared.lock().ok().filter(|_| event.function.stage == Stage::Generic) {
            snapshots.push((event.pass, event.function.clone()));
        }
    });
    let options = Options { emit: Emit::Ir, verify_each: true, observer: Some(observer), ..options.clone() };
    let compiled = Compiler::default().compile_program(case.program.clone(), &options);
    let patient = Case { step_limit: (expected.instructions + 1) * STEPS_PER_STEP, ..case.clone() };
    let (mut program, mut before) = (case.program.clone(), String::new());
    for (pass, snapshot) in snapshots.lock().iter_mut().flat_map(|snapshots| snapshots.drain(..)) {
        if BINDS_TO_HARDWARE.contains(&pass) {
            break;
        }
        let text = snapshot.display(&program.module).to_string();
        let Some(func) = program.functions.iter_mut().find(|func| func.symbol == snapshot.symbol) else { continue };
        *func = snapshot;
        if std::mem::replace(&mut before, text) != before {
            let same = patient.interpret(&program).and_then(|found| case.compare(&expected, &found));
            // The pass has brought in a helper or an intrinsic of the target, so no later one can be judged.
            if same.as_ref().is_err_and(|error| error.kind() == ErrorKind::Unsupported) {
                break;
            }
            same.map_err(|error| Finding::Wrong(format!("after `{pass}`, {error}")))?;
        }
    }
    Ok(compiled.map(drop)?)
}

fn simulate(bytes: &[u8], launch: &Launch, step_limit: u64) -> Result<Outcome, Finding> {
    let simulation = crate::Simulation { step_limit, strict: true, target: None };
    simulation.run(bytes, launch).map_err(|error| Finding::Fault(error.to_string()))
}
