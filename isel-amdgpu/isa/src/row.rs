//! The columns of the opcode table, and the questions that an [`Op`] answers from them.

use bitflags::bitflags;

use crate::slot::names::B32;
use crate::table::ROWS;
use crate::{Generation, MAX_RESULTS, MAX_SOURCES, Op, Place, Slot};

/// The family of encodings that an opcode belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Scalar ALU, one source.
    Sop1,
    /// Scalar ALU, two sources.
    Sop2,
    /// Scalar compare.
    Sopc,
    /// Scalar ALU with a 16-bit immediate.
    Sopk,
    /// Program control.
    Sopp,
    /// Scalar memory.
    Smem,
    /// Work-group memory.
    Ds,
    /// Memory of any space, by a 64-bit address.
    Flat,
    /// Private memory.
    Scratch,
    /// Global memory.
    Global,
    /// Memory behind a buffer descriptor.
    Buffer,
    /// The compiler's own, with no encoding.
    Pseudo,
    /// Packed vector ALU.
    Vop3p,
    /// Vector ALU: VOP1, VOP2, VOPC or VOP3, whichever the operands allow.
    Valu,
}

impl Format {
    /// Whether its instructions go to a cache or to work-group memory.
    #[inline]
    pub const fn is_memory(self) -> bool {
        matches!(self, Self::Smem | Self::Ds | Self::Flat | Self::Scratch | Self::Global | Self::Buffer)
    }
}

/// The part of the processor that runs an opcode, which sets its timing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    /// The scalar ALU.
    Scalar,
    /// A branch, call or end of program.
    Branch,
    /// A wait or hint, which does no work.
    Hint,
    /// The vector ALU at full rate.
    Vector,
    /// A 32-bit vector multiply.
    Multiply,
    /// A transcendental function.
    Transcendental,
    /// Double-precision arithmetic.
    Double,
    /// A double-precision reciprocal or root.
    DoubleTranscendental,
    /// A matrix product.
    Matrix,
    /// The scalar cache.
    ScalarMemory,
    /// Work-group memory.
    Lds,
    /// The vector caches.
    VectorMemory,
}

impl Unit {
    /// The cycles that an instruction takes to issue in wave32; vector ALU work takes twice as long in wave64.
    pub const fn issue_cycles(self) -> u32 {
        match self {
            Self::Hint => 0,
            Self::Multiply | Self::Transcendental => 4,
            Self::Double | Self::DoubleTranscendental => 16,
            _ => 1,
        }
    }

    /// The cycles after which the result can be read.
    pub const fn latency(self) -> u32 {
        match self {
            Self::Hint | Self::Branch => 0,
            Self::Scalar => 2,
            Self::Vector | Self::Multiply | Self::Double | Self::Matrix => 5,
            Self::Transcendental | Self::DoubleTranscendental => 10,
            Self::ScalarMemory | Self::Lds => 30,
            Self::VectorMemory => 300,
        }
    }

    /// Whether this is either kind of transcendental.
    pub const fn is_transcendental(self) -> bool {
        matches!(self, Self::Transcendental | Self::DoubleTranscendental)
    }
}

bitflags! {
    /// Effects and oddities of an opcode.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Flags: u16 {
        /// Reads memory.
        const LOADS = 1 << 0;
        /// Writes memory.
        const STORES = 1 << 1;
        /// Does something that its results and its memory access do not show.
        const SIDE_EFFECT = 1 << 2;
        /// Reads `exec` without naming it, as every vector instruction does.
        const READS_EXEC = 1 << 3;
        /// Writes `exec` without naming it.
        const WRITES_EXEC = 1 << 4;
        /// A lane sees other lanes' values.
        const CROSS_LANE = 1 << 5;
        /// A `v_permlane`. `HIGH` on source 0 fetches inactive lanes, and on source 1 is the bound control.
        const PERMUTES = 1 << 6;
        /// Takes `clamp` though its result is no float.
        const SATURATES = 1 << 7;
        /// Has no VOP3 form.
        const SHORT_ONLY = 1 << 8;
        /// Reads at most one scalar value on every processor.
        const NARROW_BUS = 1 << 9;
        /// Accesses two addresses, each with an 8-bit offset in units of the element.
        const TWO_OFFSETS = 1 << 10;
        /// `NEG` on a factor says that its elements are signed.
        const NEG_IS_SIGNED = 1 << 11;
        /// Is written and decoded as the earlier opcode of the same number.
        const ALIAS = 1 << 12;
        /// Its VOP3 form takes no `op_sel` on gfx9 or gfx12.
        const LOW_HALVES = 1 << 13;
    }
}

/// The flags by their bare names, for the table.
pub(crate) mod flags {
    macro_rules! bare {
        ($($name:ident)*) => { $(pub const $name: super::Flags = super::Flags::$name;)* };
    }
    bare!(LOADS STORES SIDE_EFFECT READS_EXEC WRITES_EXEC CROSS_LANE PERMUTES SATURATES SHORT_ONLY NARROW_BUS);
    bare!(TWO_OFFSETS NEG_IS_SIGNED ALIAS LOW_HALVES);
    pub const NONE: super::Flags = super::Flags::empty();
}

bitflags! {
    /// The outcomes of a comparison for which a compare gives true.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Condition: u8 {
        /// Less.
        const LT = 1;
        /// Equal.
        const EQ = 2;
        /// Greater.
        const GT = 4;
        /// Unordered: a source is NaN.
        const U = 8;
        /// Less or equal.
        const LE = 3;
        /// Less or greater, which for integers is not equal.
        const LG = 5;
        /// Greater or equal.
        const GE = 6;
        /// Ordered.
        const O = 7;
        /// Less or unordered.
        const NGE = 9;
        /// Equal or unordered.
        const NLG = 10;
        /// Less, equal or unordered.
        const NGT = 11;
        /// Greater or unordered.
        const NLE = 12;
        /// Less, greater or unordered.
        const NEQ = 13;
        /// Greater, equal or unordered.
        const NLT = 14;
    }
}

/// In place of an opcode number: the generation lacks the opcode.
pub(crate) const ABSENT: u16 = u16::MAX;

/// All that is known of one opcode. What passes ask most comes first, to share a cache line.
#[repr(C)]
pub(crate) struct Row {
    pub format: Format,
    unit: Unit,
    flags: Flags,
    result_count: u8,
    source_count: u8,
    results: [Slot; MAX_RESULTS],
    sources: [Slot; MAX_SOURCES],
    pub numbers: [u16; Generation::ALL.len()],
    op: Op,
    twin: Option<Op>,
    condition: Condition,
    dual: Option<u8>,
    name: &'static str,
    spellings: [Option<&'static str>; Generation::ALL.len()],
}

impl Row {
    pub const fn new(op: Op, name: &'static str, numbers: [u16; 4], format: Format, unit: Unit) -> Self {
        let scalar = matches!(unit, Unit::Scalar | Unit::Branch | Unit::Hint | Unit::ScalarMemory);
        Self {
            format,
            unit,
            flags: if scalar { Flags::empty() } else { Flags::READS_EXEC },
            result_count: 0,
            source_count: 0,
            results: [B32; MAX_RESULTS],
            sources: [B32; MAX_SOURCES],
            numbers,
            op,
            twin: None,
            condition: Condition::empty(),
            dual: None,
            name,
            spellings: [None; 4],
        }
    }

    pub const fn operands(mut self, results: &[Slot], sources: &[Slot]) -> Self {
        self.results.split_at_mut(results.len()).0.copy_from_slice(results);
        self.sources.split_at_mut(sources.len()).0.copy_from_slice(sources);
        (self.result_count, self.source_count) = (results.len() as u8, sources.len() as u8);
        let mut index = 0;
        while index < sources.len() {
            if matches!(sources[index].place, Place::Tied) {
                self.sources[index].ty = results[0].ty;
            }
            index += 1;
        }
        self
    }

    pub const fn with(mut self, flags: Flags) -> Self {
        self.flags = self.flags.union(flags);
        self
    }

    pub const fn twin(self, twin: Op) -> Self {
        Self { twin: Some(twin), ..self }
    }

    pub const fn commutes(self) -> Self {
        Self { twin: Some(self.op), ..self }
    }

    pub const fn tests(self, condition: Condition) -> Self {
        Self { condition, ..self }
    }

    /// Its number as half of a VOPD.
    pub const fn dual(self, number: u8) -> Self {
        Self { dual: Some(number), ..self }
    }

    /// Its name before gfx11.
    pub const fn old(mut self, name: &'static str) -> Self {
        self.spellings[Generation::Gfx10 as usize] = Some(name);
        self.gfx9(name)
    }

    pub const fn gfx9(mut self, name: &'static str) -> Self {
        self.spellings[Generation::Gfx9 as usize] = Some(name);
        self
    }

    pub const fn gfx12(mut self, name: &'static str) -> Self {
        self.spellings[Generation::Gfx12 as usize] = Some(name);
        self
    }
}

/// Defines `Op` and its rows.
macro_rules! opcodes {
    ($($format:ident, $unit:ident, $flag:ident $(| $more:ident)* { $($rows:tt)* })*) => {
        opcodes!(@rows $((Format::$format, Unit::$unit, $flag$(.union($more))*) { $($rows)* })*);
    };
    (@rows $(($format:expr, $unit:expr, $flags:expr) {
        $($op:ident $name:literal $numbers:tt $results:tt $sources:tt $(.$column:ident $value:tt)*;)*
    })*) => {
        /// An operation, apart from its encoding, under its gfx11 name.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[repr(u16)]
        pub enum Op {
            $($(#[doc = concat!("`", $name, "`")] $op,)*)*
        }

        impl Op {
            /// Every opcode, in the order of its discriminant.
            pub const ALL: &[Op] = &[$($(Op::$op,)*)*];
        }

        pub(crate) static ROWS: [Row; Op::ALL.len()] = {
            use Op::*;
            [$($(
                Row::new($op, $name, $numbers, $format, $unit).operands(&$results, &$sources).with($flags)
                    $(.$column $value)*,
            )*)*]
        };
    };
}
pub(crate) use opcodes;

impl Op {
    #[inline]
    const fn row(self) -> &'static Row {
        &ROWS[self as usize]
    }

    /// The name in IR text, which is the gfx11 mnemonic.
    pub const fn name(self) -> &'static str {
        self.row().name
    }

    /// The name in the assembly text of a generation, without a suffix for the encoding.
    pub fn mnemonic(self, generation: Generation) -> &'static str {
        let op = if self == Self::VUpdateDpp { Self::VMovB32 } else { self };
        op.row().spellings[generation as usize].unwrap_or(op.name())
    }

    /// The family of encodings.
    #[inline]
    pub const fn format(self) -> Format {
        self.row().format
    }

    /// The unit that runs it.
    #[inline]
    pub const fn unit(self) -> Unit {
        self.row().unit
    }

    /// Whether it has any of `flags`.
    #[inline]
    pub const fn has(self, flags: Flags) -> bool {
        self.row().flags.intersects(flags)
    }

    /// Its results, in assembly order, with `scc` last.
    #[inline]
    pub const fn results(self) -> &'static [Slot] {
        self.row().results.split_at(self.row().result_count as usize).0
    }

    /// Its sources, in assembly order, then those that the text does not name.
    #[inline]
    pub const fn sources(self) -> &'static [Slot] {
        self.row().sources.split_at(self.row().source_count as usize).0
    }

    /// Its opcode number, if the generation has it.
    #[inline]
    pub const fn number(self, generation: Generation) -> Option<u16> {
        match self.row().numbers[generation as usize] {
            ABSENT => None,
            number => Some(number),
        }
    }

    /// Whether the generation has it.
    #[inline]
    pub const fn exists_on(self, generation: Generation) -> bool {
        self.number(generation).is_some()
    }

    /// Whether the vector ALU runs it.
    #[inline]
    pub const fn is_valu(self) -> bool {
        matches!(self.format(), Format::Valu | Format::Vop3p)
    }

    /// Whether it is a `v_cmpx` that writes no mask beside `exec`, as they all are after gfx9.
    #[inline]
    pub(crate) const fn writes_only_exec(self, generation: Generation) -> bool {
        self.has(Flags::WRITES_EXEC) && self.is_valu() && !matches!(generation, Generation::Gfx9)
    }

    /// Whether it both reads and writes memory.
    #[inline]
    pub const fn is_atomic(self) -> bool {
        self.has(Flags::LOADS) && self.has(Flags::STORES)
    }

    /// The opcode that gives the same results with sources 0 and 1 exchanged.
    #[inline]
    pub const fn commuted(self) -> Option<Op> {
        self.row().twin
    }

    /// Its number as half of a dual-issue pair. Numbers from 16 can only be the second half.
    #[inline]
    pub const fn dual_number(self) -> Option<u8> {
        self.row().dual
    }

    /// What it tests, if it is a compare of two values.
    pub const fn condition(self) -> Option<Condition> {
        if self.row().condition.is_empty() { None } else { Some(self.row().condition) }
    }

    /// The compare of the same kind and type that tests `condition`.
    pub fn with_condition(self, condition: Condition) -> Option<Op> {
        // The compares of a type are neighbours in the table, in order of condition.
        let ascending = |pair: &[Row]| (1..pair[1].condition.bits()).contains(&pair[0].condition.bits());
        let index = self as usize;
        self.condition()?;
        let first = index - ROWS[..=index].windows(2).rev().take_while(|pair| ascending(pair)).count();
        let last = index + ROWS[index..].windows(2).take_while(|pair| ascending(pair)).count();
        ROWS[first..=last].iter().find(|row| row.condition == condition).map(|row| row.op)
    }

    /// The compare that gives the opposite answer, for NaN too.
    pub fn inverted(self) -> Option<Op> {
        let condition = self.condition()?;
        let outcomes = if self.sources()[0].ty.is_float() { Condition::all() } else { Condition::O };
        self.with_condition(outcomes.difference(condition))
    }

    /// The `v_cmpx` that writes to `exec` what this `v_cmp` gives.
    pub fn writing_exec(self) -> Option<Op> {
        let distance = Self::VCmpxLtI16 as usize - Self::VCmpLtI16 as usize;
        (Self::VCmpLtI16..Self::VCmpxLtI16).contains(&self).then(|| Self::ALL[self as usize + distance])
    }
}
