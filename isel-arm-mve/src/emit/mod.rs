//! Turns a finished function into bytes and relocations.

mod assembler;
mod directives;
mod expand;
mod module;
mod relax;
mod text;
mod write;

use std::borrow::Cow;
use std::ops::Range;

use lanec_ir::{Align, Function, Module, Origin, Result, Stage, Symbol};

use crate::frame::{Frame, Progress};
use crate::late::FlagLiveness;
use crate::subtarget::Subtarget;
use assembler::Assembler;
pub(crate) use module::{Declared, Equate, Fragment, ModuleAssembly};

/// What a relocation refers to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Referent {
    /// A symbol of the module.
    Symbol(Symbol),
    /// A run-time helper, by name.
    External(Cow<'static, str>),
}

impl Referent {
    /// Its name in the object.
    pub fn name<'a>(&'a self, module: &'a Module) -> &'a str {
        match self {
            Referent::Symbol(symbol) => &module[*symbol].name,
            Referent::External(name) => name,
        }
    }
}

/// How an address goes into the code. The addend is already there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RelocationKind {
    /// As a whole word.
    Word,
    /// As the target of `bl`.
    Call,
    /// As the target of `b.w`.
    Jump,
    /// As the target of a wide conditional branch.
    ConditionalJump,
    /// Its low half, in `movw`.
    LowHalf,
    /// Its high half, in `movt`.
    HighHalf,
}

/// An address that the linker fills in.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Relocation {
    /// Where in the function.
    pub offset: u32,
    /// How.
    pub kind: RelocationKind,
    /// Whose address.
    pub referent: Referent,
}

/// Figures about one function's code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Statistics {
    /// Its instructions.
    pub instructions: u32,
    /// The bytes of its frame, without what it allocates while it runs.
    pub stack_bytes: u32,
    /// Its low-overhead loops.
    pub hardware_loops: u32,
    /// Those of them that are tail-predicated.
    pub tail_predicated_loops: u32,
}

/// What a debugger is told about the code from some offset on.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Note {
    /// Where it comes from.
    Origin(Origin),
    /// How much of the frame stands.
    Frame(Progress),
    /// Whether the return address is lost, as it is in a call on a path that never returns and so has not saved it.
    LinkLost(bool),
}

/// Assembled instructions, with the literals and jump tables among them.
#[derive(Clone, Debug, Default)]
pub struct Bytes {
    /// The bytes.
    pub bytes: Vec<u8>,
    /// The addresses in them.
    pub relocations: Vec<Relocation>,
    /// The parts that are not instructions.
    pub data: Vec<Range<u32>>,
    /// The same as assembly text, if that was asked for.
    pub assembly: Option<String>,
    /// Figures about them.
    pub statistics: Statistics,
    /// Where each `le` comes from that did not reach, and has become a subtraction and a branch.
    pub reverted_loops: Vec<Origin>,
    pub(crate) notes: Vec<(u32, Note)>,
    /// The labels of assembly text that are symbols of the object, and their offsets.
    pub(crate) labels: Vec<(String, u32)>,
}

/// The machine code of one function.
#[derive(Clone, Debug)]
pub struct Code {
    /// The function.
    pub symbol: Symbol,
    /// Its body.
    pub body: Bytes,
    /// What its address must be a multiple of.
    pub align: Align,
    /// The EHABI instructions that undo its frame, unless no unwinder may pass through it.
    pub unwind: Option<Vec<u8>>,
    /// What it was compiled for.
    pub subtarget: Subtarget,
    pub(crate) frame: Frame,
}

/// Encodes a function: chooses the narrowest forms, opens IT blocks, places literal pools and relaxes branches.
#[derive(Default)]
pub struct Emit {
    assembler: Assembler,
    flags: FlagLiveness,
    buffers: expand::Buffers,
}

impl Emit {
    /// The code of `func`, whose frame has been laid out. Its blocks stay in their order.
    pub fn run(&mut self, func: &Function, module: &Module, subtarget: &Subtarget, with_text: bool) -> Result<Code> {
        func.expect_stage(Stage::Lowered, "emit")?;
        let frame = Frame::of(func)?;
        self.flags.compute(func);
        self.assembler.reset(func.block_count(), func.symbol.as_u32() as usize);
        self.assembler.externals.extend(func.externals.values().cloned());
        expand::function(func, module, subtarget, &self.flags, &mut self.buffers, &mut self.assembler)?;
        self.assembler.relax()?;
        let mut body = Bytes {
            bytes: Vec::with_capacity(self.assembler.fixed_bytes as usize + 4 * self.assembler.marks.len()),
            assembly: with_text.then(String::new),
            statistics: Statistics { stack_bytes: frame.size(), ..Statistics::default() },
            ..Bytes::default()
        };
        write::Writer { assembler: &self.assembler, module, out: &mut body }.write();
        Ok(Code {
            symbol: func.symbol,
            body,
            align: module[func.symbol].align.max(Align::of(self.assembler.alignment.into())),
            unwind: (subtarget.unwinds && !subtarget.naked).then(|| frame.unwind_instructions()),
            subtarget: *subtarget,
            frame,
        })
    }
}
