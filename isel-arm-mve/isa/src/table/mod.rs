//! The table of operations, in one file for each part of the architecture.

use std::fmt;
use std::sync::OnceLock;

use smallvec::SmallVec;

use crate::form::Form;
use crate::instruction::MAX_OPERANDS;
use crate::operand::Operand;

/// Declares a file's rows, and numbers its operations on from the end of the file before it.
macro_rules! operations {
    (after $first:expr; $($name:ident $signature:literal [$($traits:ident)*] $($text:literal $pattern:literal)+;)*) => {
        use super::{Op, Row, Traits};

        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Position {
            $($name),*
        }

        impl Op {
            $(
                #[doc = concat!("Operands: `", $signature, " `. Forms:", $(" `", $text, "`"),+)]
                pub const $name: Op = Op($first + Position::$name as u16);
            )*
        }

        pub(super) const END: u16 = $first + ROWS.len() as u16;
        pub(super) const ROWS: &[Row] = &[$(Row {
            name: stringify!($name),
            signature: $signature,
            traits: Traits::from_bits_retain(0 $(| Traits::$traits.bits())*),
            forms: &[$(($text, $pattern)),+],
        }),*];
    };
}

mod dsp;
mod float;
mod integer;
mod memory;
mod mve;
mod system;

const FILES: [&[Row]; 6] = [integer::ROWS, memory::ROWS, system::ROWS, dsp::ROWS, float::ROWS, mve::ROWS];

bitflags::bitflags! {
    /// What an operation does beyond its operands, and what it needs of the processor.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Traits: u32 {
        /// Reads memory.
        const LOAD = 1 << 0;
        /// Writes memory.
        const STORE = 1 << 1;
        /// Has an effect that its operands do not show, or depends on such state.
        const EFFECT = 1 << 2;
        /// May go somewhere other than the next instruction, and not come back.
        const BRANCH = 1 << 3;
        /// Has an optional `s` suffix.
        const S = 1 << 4;
        /// Reads the flags.
        const READS_FLAGS = 1 << 5;
        /// Always writes the flags.
        const WRITES_FLAGS = 1 << 6;
        /// Reads the lane predicate `p0` as data.
        const READS_P0 = 1 << 7;
        /// Writes `p0`.
        const WRITES_P0 = 1 << 8;
        /// May not stand in an IT block.
        const NO_IT = 1 << 9;
        /// May stand in a VPT block.
        const VPT = 1 << 10;
        /// Needs the DSP extension.
        const DSP = 1 << 11;
        /// Needs the floating-point registers, which the FPU and MVE both bring.
        const FP_REGISTERS = 1 << 12;
        /// Needs the FPU, with support for the instruction's element type.
        const FP = 1 << 13;
        /// Needs integer MVE.
        const MVE = 1 << 14;
        /// Needs floating-point MVE.
        const MVE_FP = 1 << 15;
        /// Is new in Armv8.1-M.
        const V81 = 1 << 16;
    }
}

#[derive(Clone, Copy)]
struct Row {
    name: &'static str,
    signature: &'static str,
    traits: Traits,
    forms: &'static [(&'static str, &'static str)],
}

static ROWS: [&Row; Op::COUNT] = {
    let mut rows = [&FILES[0][0]; Op::COUNT];
    let (mut file, mut first) = (0, 0);
    while file < FILES.len() {
        let mut index = 0;
        while index < FILES[file].len() {
            rows[first + index] = &FILES[file][index];
            index += 1;
        }
        (file, first) = (file + 1, first + index);
    }
    rows
};

// A row is read when it is first used, so that a small job pays only for the operations it has.
static OPERANDS: [OnceLock<SmallVec<[Operand; MAX_OPERANDS]>>; Op::COUNT] = [const { OnceLock::new() }; Op::COUNT];
static FORMS: [OnceLock<Box<[Form]>>; Op::COUNT] = [const { OnceLock::new() }; Op::COUNT];

/// An operation: a row of the table.
///
/// A row has a name, a signature, its [`Traits`] and its forms, narrowest first:
///
/// ```text
/// AND "=Rd Rn Rm hshift" [S]
///     "and* {d=n}, {m}"           "0100000000 mmm ddd"
///     "and?.w {d}, {n}, {m}{h}"   "11101010000s nnnn 0hhh dddd hhhh mmmm";
/// ```
///
/// The signature has a word for each operand, which gives its [`Role`](crate::Role), its [`Kind`](crate::Kind) and its
/// letter. A form is assembly text and a pattern of 16 or 32 bits.
///
/// | in a form | meaning |
/// | --- | --- |
/// | `ddd` | operand `d`, top bit first; a value that does not fit rules the form out |
/// | `D` | bits of `d` that rank above those under `d`, wherever they lie |
/// | `{d}` | operand `d`; one that a form leaves out must be 0 |
/// | `{d=n}` | `d`, which `n` must equal |
/// | `{n=sp}`, `{e=f32}` | an operand that must have this value |
/// | `{i:*4}`, `{e:s8\|s16}` | an operand and how it is encoded; `codec.rs` lists the ways |
/// | `?`, `*`, `^` after a mnemonic | sets the flags if bit `s` is set; outside an IT block; always |
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Op(u16);

impl Op {
    /// How many operations there are.
    pub const COUNT: usize = mve::END as usize;

    /// Every operation, in the order of [`Op::index`].
    pub fn all() -> impl Iterator<Item = Op> {
        (0..Op::COUNT as u16).map(Op)
    }

    /// Its place in the table. This changes between releases: store the name.
    pub const fn index(self) -> usize {
        self.0 as usize
    }

    /// The operation at a place in the table.
    pub const fn from_index(index: usize) -> Option<Op> {
        if index < Op::COUNT { Some(Op(index as u16)) } else { None }
    }

    /// The name of its constant.
    pub fn name(self) -> &'static str {
        ROWS[self.index()].name
    }

    /// Its effects and requirements.
    #[inline]
    pub fn traits(self) -> Traits {
        ROWS[self.index()].traits
    }

    /// Its operands.
    #[inline]
    pub fn operands(self) -> &'static [Operand] {
        let parse = || ROWS[self.index()].signature.split_ascii_whitespace().map(Operand::parse).collect();
        OPERANDS[self.index()].get_or_init(parse)
    }

    /// Whether `text` starts as one of its forms does. This spares reading rows that cannot match.
    pub(crate) fn may_spell(self, text: &str) -> bool {
        let stem = |form: &'static str| form.split(|next: char| !next.is_ascii_alphanumeric()).next().unwrap_or(form);
        ROWS[self.index()]
            .forms
            .iter()
            .any(|form| form.0.as_bytes().first() == text.as_bytes().first() && text.starts_with(stem(form.0)))
    }

    /// Its encodings, narrowest first.
    #[inline]
    pub fn forms(self) -> &'static [Form] {
        let parse = |&(text, pattern): &(&'static str, &str)| {
            Form::parse(self, text, pattern).unwrap_or_else(|| panic!("the table's form `{text}` is malformed"))
        };
        FORMS[self.index()].get_or_init(|| ROWS[self.index()].forms.iter().map(parse).collect())
    }
}

impl fmt::Debug for Op {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(self.name())
    }
}
