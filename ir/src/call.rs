//! Signatures, calls and inline assembly.

use crate::{Align, Effects, RegRange, Type};

/// The rules by which a function is entered.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Convention {
    /// The target's own.
    #[default]
    C,
    /// Any that the compiler likes.
    Fast,
    /// The entry point of a compute launch.
    Kernel,
    /// The entry point of a pixel shader.
    PixelShader,
    /// The entry point of a vertex shader.
    VertexShader,
    /// The entry point of a geometry shader.
    GeometryShader,
    /// The AAPCS, with floats in core registers.
    Aapcs,
    /// The AAPCS, with floats in floating-point registers.
    AapcsVfp,
}

bitflags::bitflags! {
    /// How a parameter or result is passed, and what is promised of it.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct ParamFlags: u16 {
        /// It is zero-extended to a whole register.
        const ZEXT = 1;
        /// It is sign-extended to a whole register.
        const SEXT = 1 << 1;
        /// It points at [`Param::size`] bytes, of which the callee gets a copy.
        const BYVAL = 1 << 2;
        /// It points at [`Param::size`] bytes that lie among a kernel's arguments.
        const BYREF = 1 << 3;
        /// It points at where the result goes.
        const SRET = 1 << 4;
        /// It is passed in a register, where the convention gives a choice.
        const INREG = 1 << 5;
        /// What is written through it is reached through nothing else, and the other way round.
        const NOALIAS = 1 << 6;
        /// Nothing is written through it.
        const READONLY = 1 << 7;
        /// Nothing is read through it.
        const WRITEONLY = 1 << 8;
        /// The callee keeps no copy of it.
        const NOCAPTURE = 1 << 9;
        /// The function returns it.
        const RETURNED = 1 << 10;
        /// It is the member at [`Param::offset`] of an aggregate of [`Param::size`] bytes.
        const MEMBER = 1 << 11;
        /// It is the last member of its aggregate.
        const LAST_MEMBER = 1 << 12;
        /// Its aggregate is an array.
        const ARRAY = 1 << 13;
    }
}

/// A parameter or a result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Param {
    /// Its type.
    pub ty: Type,
    /// How it is passed.
    pub flags: ParamFlags,
    /// The alignment of its aggregate or, failing that, of what it points at.
    pub align: Align,
    /// The size of its aggregate or, failing that, the bytes that it is known to point at.
    pub size: u32,
    /// Where it lies in its aggregate.
    pub offset: u32,
}

impl From<Type> for Param {
    fn from(ty: Type) -> Self {
        Self { ty, ..Self::default() }
    }
}

/// What a function takes and gives.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Signature {
    /// How it is entered.
    pub convention: Convention,
    /// Its parameters. At a call of a variadic function, one for each argument.
    pub params: Vec<Param>,
    /// Its results.
    pub results: Vec<Param>,
    /// Whether it takes further arguments.
    pub variadic: bool,
}

impl Signature {
    /// The signature that passes these types plainly.
    pub fn new(convention: Convention, params: &[Type], results: &[Type]) -> Self {
        let plain = |types: &[Type]| types.iter().copied().map(Param::from).collect();
        Self { convention, params: plain(params), results: plain(results), variadic: false }
    }
}

bitflags::bitflags! {
    /// What is known of one call.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct CallFlags: u8 {
        /// The callee uses nothing in the caller's frame, so the call may become a jump.
        const TAIL = 1;
        /// The call must become a jump.
        const MUST_TAIL = 1 << 1;
        /// It never returns.
        const NO_RETURN = 1 << 2;
        /// It may return more than once, as `setjmp` does.
        const RETURNS_TWICE = 1 << 3;
        /// It stays a call.
        const NO_INLINE = 1 << 4;
        /// It seldom runs.
        const COLD = 1 << 5;
        /// The callee need not do what the C library's function of its name does.
        const NO_BUILTIN = 1 << 6;
    }
}

/// The text of inline assembly, in LLVM's notation.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct InlineAsm {
    /// The instructions, with `$0`, `$1`, ... for operands.
    pub template: String,
    /// Outputs, inputs and clobbers, with commas between.
    pub constraints: String,
}

/// One call, or one piece of inline assembly.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CallSite {
    /// How its arguments and results are passed.
    pub signature: Signature,
    /// What it may do, beyond what its opcode says.
    pub effects: Effects,
    /// What else is known of it.
    pub flags: CallFlags,
    /// In machine code, the registers that it destroys.
    pub clobbers: Vec<RegRange>,
    /// Its text, if it is inline assembly.
    pub asm: Option<Box<InlineAsm>>,
}

impl CallSite {
    /// A call that may do anything.
    pub fn new(signature: Signature) -> Self {
        Self { signature, effects: Effects::UNKNOWN, flags: CallFlags::empty(), clobbers: Vec::new(), asm: None }
    }
}
