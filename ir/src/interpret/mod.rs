//! Runs generic IR, with work-items, barriers and memory. It is the reference for what a program means.
//!
//! ```
//! use lanec_ir::interpret::{Datum, Interpreter};
//! use lanec_ir::{Type, text};
//!
//! let program = text::parse("lir 1
//! function @square(i32) -> (i32) {
//! entry:
//!   %x:i32 = params
//!   %y:i32 = mul %x, %x
//!   return %y
//! }", &[])?;
//! let mut interpreter = Interpreter::new(&program.module, &program.functions)?;
//! let results = interpreter.call(program.functions[0].symbol, &[Datum::scalar(Type::I32, 7)])?;
//! assert_eq!(results, [Datum::scalar(Type::I32, 49)]);
//! # Ok::<(), lanec_ir::Error>(())
//! ```
//!
//! Each lane of a value is a number or poison. Poison spreads through operations, except that `false and poison`
//! is false and `true or poison` is true. It is an error to branch on it, divide by it or use it as an address.
//! Memory holds no poison: storing it stores a fixed pattern. Undef reads as zero.
//!
//! The work-items of a group run one after another between barriers. Where a module has wave operations, the
//! lanes of a wave also wait for each other there and at the end of each pass through a loop.

mod access;
mod datum;
mod item;
mod kernel;
mod memory;
mod operation;
mod wave;

pub use datum::Datum;
pub use lanec_launch::{Argument, Launch, Outcome, Steps};
pub use memory::Spaces;

use crate::{Error, Function, Module, Origin, Result, Stage, Symbol, Table, Type};
use item::{Item, Stop};
use kernel::Dispatch;
use memory::Globals;
use wave::Schedule;

/// A call of something that has no body here: a declared function, a helper or an intrinsic of the target.
#[derive(Debug)]
pub struct OutsideCall<'a> {
    /// What is called.
    pub name: &'a str,
    /// Its arguments.
    pub arguments: &'a [Datum],
    /// The types of its results.
    pub results: &'a [Type],
    /// The memory of the calling work-item.
    pub memory: Spaces<'a>,
}

/// Gives the results of an [`OutsideCall`], or `None` if it does not know the callee.
pub type Outside<'a> = Box<dyn FnMut(OutsideCall<'_>) -> Option<Result<Vec<Datum>>> + 'a>;

/// A function with a body, and the order in which a wave runs its blocks.
struct Body<'a> {
    func: &'a Function,
    schedule: Option<Schedule>,
}

/// A module, its variables, and the settings that it runs under.
pub struct Interpreter<'a> {
    /// Lanes per wave; 32 at first.
    pub wave_size: u32,
    /// How many instructions may still run.
    pub steps: Steps,
    /// What private and work-group memory hold until they are written; 0 at first.
    pub fresh_byte: u8,
    /// What stands in for code outside the module.
    pub outside: Option<Outside<'a>>,
    module: &'a Module,
    bodies: Vec<Body<'a>>,
    body_of: Table<Symbol, Option<usize>>,
    globals: Globals,
    dispatch: Dispatch,
}

impl<'a> Interpreter<'a> {
    /// Lays out the variables of `module`, whose generic `functions` these are.
    pub fn new(module: &'a Module, functions: &'a [Function]) -> Result<Self> {
        functions.iter().try_for_each(|func| func.expect_stage(Stage::Generic, "interpret"))?;
        let has_waves = functions.iter().any(wave::has_wave_operations);
        let mut body_of = Table::filled(module.symbols.len(), None);
        for (index, func) in functions.iter().enumerate() {
            body_of.grow(func.symbol.as_u32() as usize + 1, None);
            body_of[func.symbol] = Some(index);
        }
        Ok(Self {
            wave_size: 32,
            steps: Steps::default(),
            fresh_byte: 0,
            outside: None,
            module,
            bodies: functions
                .iter()
                .map(|func| Body { func, schedule: has_waves.then(|| Schedule::of(func)) })
                .collect(),
            body_of,
            globals: Globals::new(module)?,
            dispatch: Dispatch::default(),
        })
    }

    /// Runs one function on one thread.
    pub fn call(&mut self, function: Symbol, arguments: &[Datum]) -> Result<Vec<Datum>> {
        let mut items = [Item::new(0, [0; 3])];
        self.enter(&mut items[0], function, arguments.to_vec(), Origin::UNKNOWN)?;
        self.run_group(&mut items)?;
        Ok(std::mem::take(&mut items[0].passed))
    }

    /// Puts `bytes` in global memory, and gives their address.
    pub fn allocate(&mut self, bytes: Vec<u8>) -> u64 {
        self.globals.memory.map("a buffer", bytes, lanec_launch::Access::ReadWrite)
    }

    /// The address of a symbol in its own space.
    pub fn address_of(&self, symbol: Symbol) -> u64 {
        self.globals.addresses[symbol]
    }

    /// The `size` bytes of global memory at `address`.
    pub fn bytes(&self, address: u64, size: usize) -> Result<&[u8]> {
        self.globals.memory.bytes(address, size).map_err(fault)
    }

    fn run_group(&mut self, items: &mut [Item]) -> Result<()> {
        while items.iter().any(|item| item.stop != Stop::Done) {
            items.iter_mut().filter(|item| item.stop == Stop::Barrier).for_each(|item| item.stop = Stop::Ready);
            items.chunks_mut(self.wave_size.max(1) as usize).try_for_each(|wave| self.run_wave(wave))?;
        }
        Ok(())
    }
}

/// The error for something that a program must not do. The instruction's place is added later.
fn fault(cause: impl ToString) -> Error {
    Error::invalid(Origin::UNKNOWN, cause.to_string())
}
