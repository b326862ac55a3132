//! R600 as an [`Isa`]: its opcodes, registers and operand modifiers.
//!
//! The opcodes are the ALU operations of [`lanec_r600_isa`], under their own names, then the rows of [`Op`].

use std::ops::RangeInclusive;
use std::sync::LazyLock;

use lanec_ir::{
    AuxKind, Bank, BankId, Class, ClassId, Effects, Error, Field, Function, Graph, Inst, Isa, Mods, OpInfo, Opcode,
    Operand, Origin, Result, Type,
};
use lanec_r600_isa::limits::{FIRST_CLAUSE_TEMPORARY, GPRS};
use lanec_r600_isa::{AluFlags, AluOp, Channel, Select};

use crate::slots;

/// The R600 instruction set, for all three processors.
pub fn isa() -> &'static Isa {
    static ISA: LazyLock<Isa> = LazyLock::new(|| Isa {
        name: "r600",
        opcodes: OPCODES.as_slice(),
        banks: BANKS,
        classes: CLASSES,
        modifiers: &[NEG, ABS, CACHED, PARAMETER, SPECIAL, INDEXED, MASKED],
        takes_operands,
    });
    static OPCODES: LazyLock<Vec<OpInfo>> =
        LazyLock::new(|| AluOp::ALL.iter().map(|&op| alu_info(op)).chain(ROWS.iter().map(|row| row.info)).collect());
    &ISA
}

/// The registers. Unit `4 * n + c` is channel `c` of register `n`.
pub(crate) const GPR: BankId = BankId(0);
/// The clause temporaries.
pub(crate) const TEMPORARY: BankId = BankId(1);
/// The registers that hold private arrays. They follow the allocated ones.
pub(crate) const FRAME: BankId = BankId(2);

pub(crate) const GPR_UNITS: u16 = FIRST_CLAUSE_TEMPORARY as u16 * 4;
pub(crate) const TEMPORARY_UNITS: u16 = (GPRS - FIRST_CLAUSE_TEMPORARY) as u16 * 4;

const BANKS: &[Bank] = &[
    Bank { name: "t", units: GPR_UNITS, unit_bytes: 4 },
    Bank { name: "ct", units: TEMPORARY_UNITS, unit_bytes: 4 },
    Bank { name: "frame", units: GPR_UNITS, unit_bytes: 4 },
];

const fn class(name: &'static str, bank: BankId, size: u16, first: u16, stride: u16) -> Class {
    Class { name, bank, size, first, stride, end: BANKS[bank.0 as usize].units, graph: Graph::Linear }
}

const CLASSES: &[Class] = &[
    class("dword", GPR, 1, 0, 1),
    class("xy", GPR, 2, 0, 4),
    class("xyz", GPR, 3, 0, 4),
    class("xyzw", GPR, 4, 0, 4),
    class("x", GPR, 1, 0, 4),
    class("y", GPR, 1, 1, 4),
    class("z", GPR, 1, 2, 4),
    class("w", GPR, 1, 3, 4),
    class("temporary_x", TEMPORARY, 1, 0, 4),
    class("temporary_y", TEMPORARY, 1, 1, 4),
    class("temporary_z", TEMPORARY, 1, 2, 4),
    class("temporary_w", TEMPORARY, 1, 3, 4),
    class("frame", FRAME, 1, 0, 1),
];

/// Any one channel of any register.
pub(crate) const DWORD: Type = tuple(1);
/// One channel of the private arrays.
pub(crate) const FRAME_DWORD: Type = Type::of_class(ClassId(12));

/// The first `channels` channels of one register.
pub(crate) const fn tuple(channels: usize) -> Type {
    Type::of_class(ClassId(channels as u8 - 1))
}

/// That channel of any register.
pub(crate) const fn in_channel(channel: Channel) -> Type {
    Type::of_class(ClassId(4 + channel as u8))
}

/// That channel of any clause temporary.
pub(crate) const fn temporary(channel: Channel) -> Type {
    Type::of_class(ClassId(8 + channel as u8))
}

/// The channel that all values of class `ty` start in, if there is one.
pub(crate) fn channel_of(ty: Type) -> Option<Channel> {
    let class = &CLASSES[usize::from(ty.class()?.0)];
    (class.stride == 4).then(|| Channel::of(class.first.into()))
}

/// How many channels a value of class `ty` has; 1 for anything else.
pub(crate) fn width(ty: Type) -> usize {
    ty.class().map_or(1, |class| CLASSES[usize::from(class.0)].size.into())
}

/// Flips a float source's sign.
pub(crate) const NEG: Field = Field::new("neg", 0, 1);
/// Clears a float source's sign, before [`NEG`].
pub(crate) const ABS: Field = Field::new("abs", 1, 1);
/// The constant is a dword's place in the constant buffers, and the source is what lies there.
pub(crate) const CACHED: Field = Field::new("cached", 2, 1);
/// The constant is a channel's place among the primitive's parameters.
pub(crate) const PARAMETER: Field = Field::new("parameter", 3, 1);
/// The constant is an index into [`SPECIAL_SOURCES`].
pub(crate) const SPECIAL: Field = Field::new("special", 4, 1);
/// `AR` is added to the register's number.
pub(crate) const INDEXED: Field = Field::new("indexed", 5, 1);
/// The result picks a slot, but is not written.
pub(crate) const MASKED: Field = Field::new("masked", 6, 1);

pub(crate) const SPECIAL_SOURCES: [Select; 4] = [Select::PopA, Select::PopB, Select::WaveId, Select::EngineId];

/// Reads and changes the one-bit modifiers of an operand.
pub(crate) trait Modified: Sized {
    fn has(self, modifier: Field) -> bool;
    fn set(self, modifier: Field, on: bool) -> Self;

    /// The same with `modifier` on.
    fn with(self, modifier: Field) -> Self {
        self.set(modifier, true)
    }
}

impl Modified for Operand {
    #[inline]
    fn has(self, modifier: Field) -> bool {
        modifier.get(self.mods().0.into()) != 0
    }

    #[inline]
    fn set(self, modifier: Field, on: bool) -> Self {
        self.with_mods(Mods(modifier.set(self.mods().0.into(), on.into()) as u8))
    }
}

/// An immediate, or a source with these bits.
pub(crate) fn constant(bits: u32) -> Operand {
    Operand::i32(bits as i32)
}

/// The bits of a constant that has no modifier.
pub(crate) fn as_constant(operand: Operand) -> Option<u32> {
    operand.as_const().filter(|_| operand.mods() == Mods(0)).map(|bits| bits as u32)
}

/// The source that reads `select`, which is one of [`SPECIAL_SOURCES`].
pub(crate) fn special(select: Select) -> Operand {
    constant(SPECIAL_SOURCES.iter().take_while(|&&other| other != select).count() as u32).with(SPECIAL)
}

/// In an ALU operation's `aux` word: it clamps its float result to `0..=1`.
pub(crate) const CLAMP: Field = Field::new("clamp", 0, 1);
/// It is one slot of an expanded operation.
pub(crate) const SLOT: Field = Field::new("slot", 1, 1);
/// Lanes that fail its comparison become inactive.
pub(crate) const UPDATES_MASK: Field = Field::new("update_mask", 2, 1);
/// Its comparison sets the predicate bit.
pub(crate) const UPDATES_PREDICATE: Field = Field::new("update_predicate", 3, 1);

/// In the `aux` word of a branch or of `set_predicate`: an index into [`COMPARISONS`].
pub(crate) const COMPARISON: Field = Field::new("comparison", 0, 4);
/// In the `aux` word of `set_predicate`: it decides the branch that follows.
pub(crate) const FOR_BRANCH: Field = Field::new("for_branch", 4, 1);

/// The comparisons that can decide a branch.
pub(crate) const COMPARISONS: [AluOp; 10] = [
    AluOp::PredSetNeInt,
    AluOp::PredSetEInt,
    AluOp::PredSetGtInt,
    AluOp::PredSetGeInt,
    AluOp::PredSetGtUint,
    AluOp::PredSetGeUint,
    AluOp::PredSetNe,
    AluOp::PredSetE,
    AluOp::PredSetGt,
    AluOp::PredSetGe,
];

/// The `aux` word for `op`, which is one of [`COMPARISONS`].
pub(crate) fn comparison_aux(op: AluOp) -> u32 {
    COMPARISONS.iter().take_while(|&&other| other != op).count() as u32
}

/// The comparison that an `aux` word names.
pub(crate) fn comparison(aux: u32) -> AluOp {
    COMPARISONS.get(COMPARISON.get(aux) as usize).copied().unwrap_or(AluOp::PredSetNeInt)
}

fn alu_info(op: AluOp) -> OpInfo {
    let effects = match op {
        AluOp::GroupBarrier => Effects::UNKNOWN | Effects::CONVERGENT,
        AluOp::KillGt | AluOp::Mova => Effects::ORDERED,
        AluOp::LdsReadRet
        | AluOp::LdsRead2Ret
        | AluOp::LdsByteReadRet
        | AluOp::LdsUbyteReadRet
        | AluOp::LdsShortReadRet
        | AluOp::LdsUshortReadRet => LOADS,
        _ if op.is(AluFlags::QUEUE_A) => Effects::READS | Effects::WRITES,
        _ if op.is(AluFlags::LDS) => Effects::WRITES,
        _ if op.is(AluFlags::PREDICATE) => Effects::ORDERED,
        _ if op.is(AluFlags::COMMUTES) => Effects::COMMUTATIVE,
        AluOp::Mov => Effects::CHEAP,
        _ => Effects::PURE,
    };
    let fields = AuxKind::Fields(&[CLAMP, SLOT, UPDATES_MASK, UPDATES_PREDICATE]);
    OpInfo::new(op.name(), effects).with_aux(if op.is(AluFlags::LDS) { AuxKind::Access } else { fields })
}

const LOADS: Effects = Effects::READS.union(Effects::MAY_TRAP);
const INTRINSIC: Effects = Effects::INTRINSIC;
const ORDERED_INTRINSIC: Effects = INTRINSIC.union(Effects::ORDERED);
/// Sampling takes gradients from neighbouring lanes.
const SAMPLING_INTRINSIC: Effects = INTRINSIC.union(Effects::CONVERGENT);

struct Row {
    info: OpInfo,
    results: RangeInclusive<usize>,
    sources: RangeInclusive<usize>,
}

macro_rules! ops {
    ($($variant:ident $name:literal $results:expr, $sources:expr, $effects:expr $(, $aux:expr)? => $doc:literal;)*) => {
        /// An opcode that is not an ALU operation.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Op { $(#[doc = $doc] $variant,)* }

        const OPS: &[Op] = &[$(Op::$variant),*];
        static ROWS: &[Row] =
            &[$(Row { info: OpInfo::new($name, $effects)$(.with_aux($aux))?, results: $results, sources: $sources }),*];
    };
}

// Until scheduling, a fetch has a result for each channel and `data` is a source for each. From then on both are one
// register. A fetch's `rest` is the register whose other channels it keeps, and its `swizzle` has three bits for each
// channel of its result.
ops! {
    Fetch "fetch" 1..=4, 7..=7, LOADS, AuxKind::Access => "`address, rest, swizzle, buffer, offset, bytes, count`";
    ReadScratch "read_scratch" 1..=1, 4..=4, LOADS, AuxKind::Access => "`index, rest, swizzle, element`";
    Sample "sample" 1..=4, 9..=12, Effects::CONVERGENT
        => "`_, rest, swizzle, op, resource, sampler, offsets, normalised, data`";
    Rat "rat" 0..=0, 5..=8, Effects::WRITES, AuxKind::Access => "`index, op, mask, returns, data`";
    WriteScratch "write_scratch" 0..=0, 4..=4, Effects::WRITES, AuxKind::Access => "`index, element, mask, data`";
    Export "export" 0..=0, 4..=7, Effects::ORDERED => "`target, base, swizzle, data`";

    ReadFrame "read_frame" 1..=1, 2..=2, LOADS, AuxKind::Access => "`index, unit`: the channel `index` registers on.";
    WriteFrame "write_frame" 0..=0, 3..=3, Effects::WRITES, AuxKind::Access => "`index, unit, value`";
    LaneIndex "lane_index" 1..=1, 0..=0, Effects::PURE => "The lane's place in its wave.";
    SetPredicate "set_predicate" 0..=0, 1..=2, Effects::ORDERED, AuxKind::Fields(&[COMPARISON, FOR_BRANCH])
        => "Compares its source with another, or with 0.";
    EndClause "end_clause" 0..=0, 0..=0, Effects::ORDERED => "Closes the ALU clause. No temporary is live here.";
    Fence "fence_accesses" 0..=0, 0..=0, Effects::UNKNOWN => "Keeps accesses on their side of it, and is no code.";

    Branch "branch_if" 0..=0, 4..=4, Effects::TERMINATOR, AuxKind::Fields(&[COMPARISON]) => "`a, b, then, else`";
    If "if" 0..=0, 0..=0, Effects::ORDERED => "Goes on with the lanes that passed the comparison before it.";
    Else "else" 0..=0, 0..=0, Effects::ORDERED => "Goes on with the other lanes of the open `if`.";
    EndIf "end_if" 0..=0, 0..=0, Effects::ORDERED => "Closes an `if`.";
    Loop "loop" 0..=0, 0..=0, Effects::ORDERED => "Opens a loop.";
    EndLoop "end_loop" 0..=0, 0..=0, Effects::ORDERED => "Goes round again while any lane is left.";
    Break "break" 0..=0, 0..=0, Effects::ORDERED => "The active lanes leave the loop.";
    BreakUnless "break_unless" 0..=0, 0..=0, Effects::ORDERED => "The lanes that failed the comparison leave the loop.";
    ReturnUnless "return_unless" 0..=0, 0..=0, Effects::ORDERED => "The lanes that failed the comparison are done.";

    // The intrinsics, as readers give them.
    Dot4 "llvm.r600.dot4" 1..=1, 2..=2, INTRINSIC => "The legacy dot product.";
    Cube "llvm.r600.cube" 1..=1, 1..=1, INTRINSIC => "A direction's coordinates on a cube.";
    InterpolateXy "llvm.R600.interp.xy" 1..=1, 3..=3, INTRINSIC => "`parameter, i, j`";
    InterpolateZw "llvm.R600.interp.zw" 1..=1, 3..=3, INTRINSIC => "`parameter, i, j`";
    FlatParameter "llvm.R600.interp.const" 1..=1, 1..=1, INTRINSIC => "`parameter`";
    RecipSqrtClamped "llvm.r600.recipsqrt.clamped" 1..=1, 1..=1, INTRINSIC => "A finite `1 / sqrt(a)`.";
    RecipSqrt "llvm.r600.recipsqrt.ieee" 1..=1, 1..=1, INTRINSIC => "`1 / sqrt(a)`";
    Kill "llvm.r600.kill" 0..=0, 1..=1, ORDERED_INTRINSIC => "Kills the pixel if its source is negative.";
    StoreSwizzle "llvm.r600.store.swizzle" 0..=0, 3..=3, ORDERED_INTRINSIC => "`vector, base, target`: an export.";
    Tex "llvm.r600.tex" 1..=1, 10..=10, SAMPLING_INTRINSIC
        => "`vector, offsets (3), resource, sampler, normalised (4)`";
    TexCompare "llvm.r600.texc" 1..=1, 10..=10, SAMPLING_INTRINSIC => "Samples and compares.";
    TexLevel "llvm.r600.txl" 1..=1, 10..=10, SAMPLING_INTRINSIC => "Samples a level.";
    TexLevelCompare "llvm.r600.txlc" 1..=1, 10..=10, SAMPLING_INTRINSIC => "Samples a level and compares.";
    TexBias "llvm.r600.txb" 1..=1, 10..=10, SAMPLING_INTRINSIC => "Samples with a bias.";
    TexBiasCompare "llvm.r600.txbc" 1..=1, 10..=10, SAMPLING_INTRINSIC => "Samples with a bias and compares.";
    TexLoad "llvm.r600.txf" 1..=1, 10..=10, SAMPLING_INTRINSIC => "Reads a texel.";
    TexSize "llvm.r600.txq" 1..=1, 10..=10, SAMPLING_INTRINSIC => "A texture's size.";
    GradientX "llvm.r600.ddx" 1..=1, 10..=10, SAMPLING_INTRINSIC => "The change along a row.";
    GradientY "llvm.r600.ddy" 1..=1, 10..=10, SAMPLING_INTRINSIC => "The change along a column.";
    MulInt24 "llvm.amdgcn.mul.i24" 1..=1, 2..=2, INTRINSIC => "The product of the low 24 bits, signed.";
    MulUint24 "llvm.amdgcn.mul.u24" 1..=1, 2..=2, INTRINSIC => "The product of the low 24 bits, unsigned.";
}

/// Where a fetch has its `rest` source, and its `swizzle`.
pub(crate) const REST: usize = 1;
pub(crate) const SWIZZLE: usize = 2;

impl Op {
    pub(crate) const fn opcode(self) -> Opcode {
        Opcode::target(AluOp::ALL.len() as u16 + self as u16)
    }

    /// Where its `data` sources start.
    pub(crate) fn data_start(self) -> Option<usize> {
        matches!(self, Self::Sample | Self::Rat | Self::WriteScratch | Self::Export)
            .then(|| ROWS[self as usize].sources.start() - 1)
    }
}

/// The opcode of an ALU operation.
pub(crate) const fn alu(op: AluOp) -> Opcode {
    Opcode::target(op as u16)
}

/// Which table an opcode is from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Generic,
    Alu(AluOp),
    Other(Op),
}

impl Kind {
    #[inline]
    pub(crate) fn of(opcode: Opcode) -> Self {
        match opcode.target_index() {
            None => Self::Generic,
            Some(index) if index < AluOp::ALL.len() => Self::Alu(AluOp::ALL[index]),
            Some(index) => Self::Other(OPS[index - AluOp::ALL.len()]),
        }
    }
}

/// Fails unless `func` is R600 code.
pub(crate) fn expect_isa(func: &Function) -> Result<()> {
    if std::ptr::eq(func.isa, isa()) {
        return Ok(());
    }
    Err(Error::invalid(Origin::UNKNOWN, format!("this is {} code, not R600 code", func.isa.name)))
}

fn takes_operands(func: &Function, inst: Inst) -> bool {
    let (results, sources) = (func.results(inst).len(), func.sources(inst));
    match Kind::of(func.opcode(inst)) {
        Kind::Generic => true,
        Kind::Alu(op) if slots::is_plain(op) => results == 1 && sources.len() == op.sources(),
        Kind::Alu(op) => slots::has_operand_counts(op, func[inst].aux, results, sources),
        Kind::Other(op) => {
            let row = &ROWS[op as usize];
            row.results.contains(&results) && row.sources.contains(&sources.len())
        }
    }
}

/// What passes leave in a function's facts for the emitter.
pub(crate) mod fact {
    /// The most registers that it may declare.
    pub(crate) const REGISTER_LIMIT: &str = "register_limit";
    /// How many registers hold private arrays.
    pub(crate) const FRAME_REGISTERS: &str = "frame_registers";
    /// How many elements of scratch memory hold private arrays and spills.
    pub(crate) const SCRATCH_ELEMENTS: &str = "scratch_elements";
    /// How many bytes of LDS its variables take.
    pub(crate) const LDS_BYTES: &str = "lds_bytes";
    /// At most how many values are live at once in one channel. Only scheduled code has it.
    pub(crate) const CHANNEL_DEMAND: &str = "channel_demand";
    /// How many values it spills.
    pub(crate) const SPILLS: &str = "spills";
}
