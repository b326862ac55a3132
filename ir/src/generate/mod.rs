//! Test programs without undefined behaviour, with their inputs.
//!
//! ```
//! use lanec_ir::generate::{Case, Settings};
//!
//! let case = Case::from_seed(7, &Settings::AMDGPU);
//! let expected = case.interpret(&case.program)?;
//! let transformed = case.program.clone(); // Run any passes here.
//! case.compare(&expected, &case.interpret(&transformed)?)?;
//! # Ok::<(), lanec_ir::Error>(())
//! ```
//!
//! [`Case::arbitrary`] makes a random kernel whose results are fixed to the last bit: it never lets the sign of a
//! NaN or the order of work-items show. [`Probe::all`] lists kernels of one operation each, which run over edge
//! values and allow for the error that the operation may have.

mod choices;
mod control;
mod edges;
mod idioms;
mod kernel;
mod memory;
mod operations;
mod probe;
mod values;
mod vector_loop;

pub use probe::Probe;

use crate::{
    Error, FloatMode, Origin, Result, Space, Type,
    interpret::{Datum, Interpreter, Launch, Outcome, Steps},
    text::Program,
};
use arbitrary::Unstructured;

/// What the programs may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Settings {
    /// The type of a pointer to a buffer. If its space is flat there are no others, and one work-item runs.
    pub pointer: Type,
    /// How denormals are treated. Where they may be flushed, programs avoid them.
    pub float_mode: FloatMode,
    /// Whether operations on vectors may flush denormals whatever the mode says. Programs then avoid them too.
    pub vectors_flush: bool,
    /// Whether there is arithmetic on `f64`.
    pub doubles: bool,
    /// Whether flat pointers reach the other spaces.
    pub flat_pointers: bool,
    /// Whether there are atomic updates of 64 bits.
    pub wide_atomics: bool,
    /// Whether there are operations across the lanes of a wave, and how many lanes that has.
    pub wave_size: Option<u32>,
}

impl Settings {
    /// For GCN and RDNA in waves of 32.
    pub const AMDGPU: Self = Self {
        pointer: Type::pointer(Space::GLOBAL, 64),
        float_mode: FloatMode::empty(),
        vectors_flush: false,
        doubles: true,
        flat_pointers: true,
        wide_atomics: true,
        wave_size: Some(32),
    };
    /// For the R600 family.
    pub const R600: Self = Self {
        pointer: Type::pointer(Space::GLOBAL, 32),
        float_mode: FloatMode::FLUSH_F32,
        vectors_flush: false,
        doubles: false,
        flat_pointers: false,
        wide_atomics: false,
        wave_size: None,
    };
    /// For a 32-bit processor with one thread.
    pub const CPU: Self = Self {
        pointer: Type::pointer(Space::FLAT, 32),
        float_mode: FloatMode::empty(),
        vectors_flush: false,
        doubles: true,
        flat_pointers: false,
        wide_atomics: false,
        wave_size: None,
    };

    fn is_gpu(&self) -> bool {
        self.pointer.space() != Space::FLAT
    }

    fn flushes(&self) -> bool {
        self.float_mode.contains(FloatMode::FLUSH_F32) || self.vectors_flush
    }
}

/// How far the floats in a buffer may be off, by either measure. Any NaN stands for any other.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Leeway {
    /// In units in the last place.
    pub units: u64,
    /// The difference must be below this.
    pub absolute: f64,
}

/// A buffer that holds one value for each row of inputs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Column {
    /// The type of the values.
    pub ty: Type,
    /// The bytes from one to the next.
    pub stride: usize,
    /// Without any, they must match to the last bit.
    pub leeway: Option<Leeway>,
}

/// A program and a launch of its kernel, which is its last function.
#[derive(Clone, Debug)]
pub struct Case {
    /// The program.
    pub program: Program,
    /// Its inputs. All arguments are buffers or 32-bit numbers.
    pub launch: Launch,
    /// Lanes per wave, where that shows in the results.
    pub wave_size: Option<u32>,
    /// The most instructions that the interpreter runs.
    pub step_limit: u64,
    /// What each buffer holds, if that is known.
    pub columns: Vec<Column>,
}

impl Case {
    /// A case whose results must match to the last bit.
    pub fn new(program: Program, launch: Launch) -> Self {
        Self { program, launch, wave_size: None, step_limit: Steps::DEFAULT_LIMIT, columns: Vec::new() }
    }

    /// The random kernel that `input` describes. Shorter input gives a smaller one.
    pub fn arbitrary(input: &mut Unstructured<'_>, settings: &Settings) -> Self {
        kernel::generate(input, settings)
    }

    /// The random kernel with this number.
    pub fn from_seed(seed: u64, settings: &Settings) -> Self {
        Self::arbitrary(&mut Unstructured::new(&seeded_bytes(seed)), settings)
    }

    /// Runs `program`, which is this case's or made from it, on this case's inputs.
    pub fn interpret(&self, program: &Program) -> Result<Outcome> {
        self.interpret_over(program, 0)
    }

    /// Whether `outcome`, which its program gave, owes anything to memory that was never written.
    pub fn shows_fresh_memory(&self, outcome: &Outcome) -> bool {
        const OTHER_BYTES: [u8; 2] = [0xff, 0x3c];
        !OTHER_BYTES.iter().all(|&byte| self.interpret_over(&self.program, byte).is_ok_and(|other| other == *outcome))
    }

    fn interpret_over(&self, program: &Program, fresh_byte: u8) -> Result<Outcome> {
        let mut interpreter = Interpreter::new(&program.module, &program.functions)?;
        interpreter.fresh_byte = fresh_byte;
        interpreter.wave_size = self.wave_size.unwrap_or(interpreter.wave_size);
        interpreter.steps = Steps::new(self.step_limit);
        interpreter.launch(&self.launch)
    }

    /// Fails with the first place where `found` differs from `expected` by more than is allowed.
    pub fn compare(&self, expected: &Outcome, found: &Outcome) -> Result<()> {
        let mismatch = |message: String| Err(Error::invalid(Origin::UNKNOWN, message));
        for (index, pair) in expected.args.iter().zip(&found.args).enumerate() {
            let (Some(expected), Some(found)) = pair else { continue };
            let column = self.columns.get(index).copied().unwrap_or(Column { ty: Type::I32, stride: 4, leeway: None });
            let rows = expected.bytes.chunks(column.stride).zip(found.bytes.chunks(column.stride));
            for (row, (expected, found)) in rows.enumerate().filter(|(_, (expected, found))| expected != found) {
                let [expected, found] = [expected, found].map(|bytes| Datum::from_bytes(column.ty, bytes));
                if !column.leeway.is_some_and(|leeway| leeway.allows(&expected, &found)) {
                    let (offset, found, expected) = (row * column.stride, show(&found), show(&expected));
                    return mismatch(format!(
                        "buffer {index} has {found} at byte {offset}, not {expected}{}",
                        self.inputs(row)
                    ));
                }
            }
        }
        Ok(())
    }

    /// What the buffers held in this row at the start; for a probe, its sources.
    fn inputs(&self, row: usize) -> String {
        let input = |(argument, column): (&_, &Column)| match argument {
            crate::interpret::Argument::Buffer(data) if data.bytes.iter().any(|&byte| byte != 0) => {
                format!("; given {}", show(&Datum::from_bytes(column.ty, &data.bytes[row * column.stride..])))
            }
            _ => String::new(),
        };
        self.launch.args.iter().zip(&self.columns).map(input).collect()
    }
}

impl Leeway {
    fn allows(self, expected: &Datum, found: &Datum) -> bool {
        expected.lanes.iter().flatten().zip(found.lanes.iter().flatten()).all(|(expected, found)| {
            let [left, right] = [expected, found].map(|number| number.to_f64());
            // Small integers look like denormals, and a wide leeway would hide their differences.
            let is_tiny = |number: f64| number.abs() < f32::MIN_POSITIVE.into();
            if self.absolute > f32::EPSILON.into() && is_tiny(left) && is_tiny(right) {
                return left == right;
            }
            left.is_nan() && right.is_nan()
                || expected.low().abs_diff(found.low()) <= self.units && !left.is_nan() && !right.is_nan()
                || (left - right).abs() < self.absolute
        })
    }
}

fn show(datum: &Datum) -> String {
    let digits = |number: &crate::eval::Number| {
        let bytes: Vec<u8> = number.bytes().collect();
        format!("0x{}", hex::encode(bytes.into_iter().rev().collect::<Vec<_>>()))
    };
    datum.lanes.iter().flatten().map(digits).collect::<Vec<_>>().join(" ")
}

/// Input for [`Case::arbitrary`], or for any other user of `arbitrary`, that is the same on every run.
pub fn seeded_bytes(seed: u64) -> Vec<u8> {
    const SHORTEST: u64 = 100;
    const LONGEST: u64 = 3000;
    let mut numbers = edges::Scatter(seed);
    let length = SHORTEST + numbers.next() % (LONGEST - SHORTEST);
    (0..length).map(|_| numbers.next() as u8).collect()
}
