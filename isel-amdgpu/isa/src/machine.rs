//! The instruction set as machine IR.
//!
//! An instruction has the results of [`Op::results`] and the sources of [`Op::sources`], in that order.
//!
//! - `scc`, lane masks, carries and `m0` are operands like any other, and before allocation they are values. The
//!   encoder picks a short form when a mask has landed in `vcc`. A slot whose [`Place`] is `Vcc` or `M0` must be
//!   fixed to that register, and a `Tied` source tied to result 0.
//! - `exec` is implicit in vector instructions, and a plain register where an instruction names it.
//! - An operand that is [optional](Slot::optional) may be absent, and so may trailing ones.
//! - A constant holds the bits that the instruction reads; see [`Operand::Constant`]. A branch has a block operand.
//! - A source's `Mods` are its [`Modifiers`]. A vector ALU instruction's `aux` is [`Controls::to_bits`].
//! - A load, store or atomic has an `Access` in `aux`. After its sources come two constants: the offset, and then the
//!   [`CachePolicy`] or, with [`Flags::TWO_OFFSETS`], the second offset.
//! - A call has a `CallSite` in `aux`. Calls and returns list arguments and results after their own operands.
//! - A 16-bit value is the low half of a whole VGPR whose high half is undefined. [`Modifiers::HIGH`] reads a high half.
//! - After `s_getpc_b64`, a symbol stands for the low half of its distance from that instruction's end in `s_add_u32`,
//!   and for the high half in `s_addc_u32`. [`Op::LoadAddress`] becomes these three.

use std::ops::Range;

use lanec_ir::{
    self as ir, AuxKind, Bank, BankId, Class, ClassId, Effects, Field, Function, Graph, Head, Inst, Isa, Mods, OpInfo,
    Opcode, OperandKind, Reg,
};

use crate::{CachePolicy, Controls, Flags, Instruction, Modifiers, Op, Operand, Place, Slot, Unit, WaveSize, scalar};

/// The scalar registers, numbered as in [`Operand::Scalar`].
pub const SGPR: BankId = BankId(0);
/// The vector registers.
pub const VGPR: BankId = BankId(1);
/// The one register `scc`.
pub const SCC_BANK: BankId = BankId(2);

/// A scalar register, general or one of [`scalar`].
pub const fn sgpr(number: u8) -> Reg {
    Reg::new(SGPR, number as u16)
}

/// A vector register.
pub const fn vgpr(number: u8) -> Reg {
    Reg::new(VGPR, number as u16)
}

/// `vcc`.
pub const VCC: Reg = sgpr(scalar::VCC);
/// `m0`.
pub const M0: Reg = sgpr(scalar::M0);
/// `exec`.
pub const EXEC: Reg = sgpr(scalar::EXEC);
/// `scc`.
pub const SCC: Reg = Reg::new(SCC_BANK, 0);

const BANKS: &[Bank] = &[
    Bank { name: "s", units: 240, unit_bytes: 4 },
    Bank { name: "v", units: 256, unit_bytes: 4 },
    Bank { name: "scc", units: 1, unit_bytes: 4 },
];

const fn scalars(name: &'static str, size: u16) -> Class {
    let stride = if size > 2 { 4 } else { size };
    Class { name, bank: SGPR, size, first: 0, stride, end: scalar::VCC as u16, graph: Graph::Linear }
}

/// A class that reaches `vcc` and the other special registers, where the allocator is told that it may use them.
const fn with_specials(class: Class) -> Class {
    Class { end: scalar::EXEC_HI as u16 + 1, ..class }
}

const fn vectors(name: &'static str, size: u16) -> Class {
    Class { name, bank: VGPR, size, first: 0, stride: 1, end: 256, graph: Graph::Logical }
}

macro_rules! classes {
    ($($constant:ident = $class:expr, $doc:literal;)*) => {
        const CLASSES: &[Class] = &[$($class),*];

        /// The types of machine values.
        pub mod class {
            use super::{ClassId, WaveSize, ir::Type};

            #[allow(clippy::upper_case_acronyms)]
            enum Row { $($constant),* }

            $(#[doc = $doc] pub const $constant: Type = Type::of_class(ClassId(Row::$constant as u8));)*

            /// The class of that many SGPRs.
            pub const fn scalar(dwords: u32) -> Option<Type> {
                Some(match dwords { 1 => S1, 2 => S2, 3 => S3, 4 => S4, 8 => S8, 16 => S16, _ => return None })
            }

            /// The class of that many VGPRs.
            pub const fn vector(dwords: u32) -> Option<Type> {
                match dwords {
                    1..=8 => Some(Type::of_class(ClassId(Row::V1 as u8 + dwords as u8 - 1))),
                    16 => Some(V16),
                    _ => None,
                }
            }

            /// The class of a lane mask.
            pub const fn mask(wave: WaveSize) -> Type {
                if matches!(wave, WaveSize::Wave32) { MASK32 } else { MASK64 }
            }
        }
    };
}

classes! {
    S1 = with_specials(scalars("s1", 1)), "One SGPR.";
    S2 = with_specials(scalars("s2", 2)), "An even pair of SGPRs.";
    S3 = scalars("s3", 3), "Three SGPRs from a multiple of 4.";
    S4 = scalars("s4", 4), "Four SGPRs from a multiple of 4.";
    S8 = scalars("s8", 8), "Eight SGPRs from a multiple of 4.";
    S16 = scalars("s16", 16), "Sixteen SGPRs from a multiple of 4.";
    MASK32 = with_specials(scalars("mask32", 1)), "A lane mask of wave32.";
    MASK64 = with_specials(scalars("mask64", 2)), "A lane mask of wave64.";
    V1 = vectors("v1", 1), "One VGPR.";
    V2 = vectors("v2", 2), "Two VGPRs.";
    V3 = vectors("v3", 3), "Three VGPRs.";
    V4 = vectors("v4", 4), "Four VGPRs.";
    V5 = vectors("v5", 5), "Five VGPRs.";
    V6 = vectors("v6", 6), "Six VGPRs.";
    V7 = vectors("v7", 7), "Seven VGPRs.";
    V8 = vectors("v8", 8), "Eight VGPRs.";
    V16 = vectors("v16", 16), "Sixteen VGPRs.";
    WHOLE = Class { graph: Graph::Linear, ..vectors("whole", 1) }, "One VGPR whose inactive lanes matter too.";
    SCC = Class { bank: SCC_BANK, end: 1, ..scalars("scc", 1) }, "The scalar condition code.";
}

const MODIFIERS: &[Field] = &[
    Field::new("neg", 0, 1),
    Field::new("abs", 1, 1),
    Field::new("high", 2, 1),
    Field::new("half", 3, 1),
    Field::new("sext", 4, 1),
    Field::new("select", 5, 3),
];

const CONTROLS: &[Field] = &[
    Field::new("clamp", 0, 1),
    Field::new("scale", 1, 2),
    Field::new("high", 3, 1),
    Field::new("variant", 4, 2),
    Field::new("pattern", 6, 25),
];

const fn info(op: Op) -> OpInfo {
    const fn when(condition: bool, effects: Effects) -> Effects {
        if condition { effects } else { Effects::PURE }
    }
    let is_call = matches!(op, Op::SSwappcB64 | Op::SCallB64);
    let effects = when(op.has(Flags::LOADS), Effects::READS.union(Effects::MAY_TRAP))
        .union(when(op.has(Flags::STORES), Effects::WRITES))
        .union(when(op.has(Flags::SIDE_EFFECT.union(Flags::WRITES_EXEC)), Effects::ORDERED))
        .union(when(op.has(Flags::CROSS_LANE.union(Flags::WRITES_EXEC)), Effects::CONVERGENT))
        .union(when(matches!(op.unit(), Unit::Branch) && !is_call, Effects::TERMINATOR))
        .union(when(matches!(op.commuted(), Some(twin) if twin as u16 == op as u16), Effects::COMMUTATIVE))
        .union(when(matches!(op, Op::SMovB32 | Op::SMovB64 | Op::SMovkI32 | Op::VMovB32), Effects::CHEAP));
    let aux = match op {
        _ if is_call => AuxKind::Call,
        _ if op.is_valu() => AuxKind::Fields(CONTROLS),
        _ if op.has(Flags::LOADS.union(Flags::STORES)) => AuxKind::Access,
        _ => AuxKind::None,
    };
    OpInfo { name: op.name(), effects, aux }
}

/// The rows of an [`Isa`]: each [`Op`], and then `extra`. `N` is the sum of their lengths.
pub const fn opcodes<const N: usize>(extra: &[OpInfo]) -> [OpInfo; N] {
    let mut rows = [OpInfo::new("", Effects::PURE); N];
    let mut index = 0;
    while index < Op::ALL.len() {
        rows[index] = info(Op::ALL[index]);
        index += 1;
    }
    rows.split_at_mut(index).1.copy_from_slice(extra);
    rows
}

/// The instruction set with these [`opcodes`].
pub const fn isa(opcodes: &'static [OpInfo]) -> Isa {
    Isa { name: "amdgpu", opcodes, banks: BANKS, classes: CLASSES, modifiers: MODIFIERS, takes_operands }
}

/// Results after the first may be left out, and so may optional sources at the end.
fn takes_operands(func: &Function, inst: Inst) -> bool {
    let Some(op) = Op::of(func.opcode(inst)) else { return true };
    let (results, sources) = (func.results(inst), func.sources(inst));
    let is_filled = |(index, slot): (usize, &Slot)| match sources.get(index).filter(|source| !source.is_absent()) {
        Some(source) => source.as_block().is_some() == (slot.place == Place::Label),
        None => slot.optional,
    };
    let needs_result = op.results().first().is_some_and(|slot| !slot.optional);
    op.sources().iter().enumerate().all(is_filled) && !(needs_result && results.is_empty())
}

/// The instruction set with the machine's opcodes alone.
pub static ISA: Isa = isa(&opcodes::<{ Op::ALL.len() }>(&[]));

impl Op {
    /// Its opcode in machine IR.
    #[inline]
    pub const fn opcode(self) -> Opcode {
        Opcode::target(self as u16)
    }

    /// The operation of a machine opcode; none for generic ones and those that follow the table.
    #[inline]
    pub fn of(opcode: Opcode) -> Option<Self> {
        Self::ALL.get(opcode.index().wrapping_sub(Opcode::GENERIC_BOUND.into())).copied()
    }
}

impl From<Op> for Opcode {
    #[inline]
    fn from(op: Op) -> Self {
        op.opcode()
    }
}

impl From<Op> for Head {
    #[inline]
    fn from(op: Op) -> Self {
        op.opcode().into()
    }
}

impl From<Modifiers> for Mods {
    #[inline]
    fn from(modifiers: Modifiers) -> Self {
        Self(modifiers.bits())
    }
}

impl From<Mods> for Modifiers {
    #[inline]
    fn from(mods: Mods) -> Self {
        Self::from_bits_retain(mods.0)
    }
}

impl Operand {
    /// What a symbol's address is encoded as until it is known. It is no inline constant.
    pub const PLACEHOLDER: Self = Self::Constant(0x7fff_ffff);

    /// What an allocated IR operand is encoded as. A block is the offset 0.
    #[inline]
    fn from_ir(operand: ir::Operand) -> Option<Self> {
        Some(match (operand.reg(), operand.kind()) {
            (Some(reg), _) => match reg.bank() {
                SGPR => Self::Scalar(reg.unit() as u8),
                VGPR => Self::Vector(reg.unit() as u8),
                _ => Self::Scalar(scalar::SCC),
            },
            (_, OperandKind::Const) => Self::Constant(operand.as_const()?),
            (_, OperandKind::Absent) => Self::None,
            (_, OperandKind::Undef | OperandKind::Block) => Self::Constant(0),
            (_, OperandKind::Symbol) => Self::PLACEHOLDER,
            _ => return None,
        })
    }
}

impl Instruction {
    /// The instruction that `inst` stands for, unless its opcode is generic or an operand has no register or number.
    #[inline]
    pub fn from_ir(func: &Function, inst: Inst) -> Option<Self> {
        let op = Op::of(func.opcode(inst))?;
        let mut instruction = Self::bare(op);
        for (index, &result) in func.results(inst).iter().take(op.results().len()).enumerate() {
            instruction.results[index] = Operand::from_ir(result)?;
        }
        let sources = func.sources(inst);
        for (index, (&source, slot)) in sources.iter().zip(op.sources()).enumerate() {
            instruction.sources[index] = match Operand::from_ir(source)? {
                Operand::Constant(bits) => Operand::Constant(slot.ty.truncate(bits)),
                register => register,
            };
            instruction.modifiers[index] = source.mods().into();
        }
        if op.is_valu() {
            instruction.controls = Controls::from_bits(func[inst].aux);
        } else if op.format().is_memory() {
            let field =
                |index| sources.get(op.sources().len() + index).map_or(Some(0), |field: &ir::Operand| field.as_const());
            instruction.offset = field(0)? as i32;
            let last = u8::try_from(field(1)?).ok()?;
            if op.has(Flags::TWO_OFFSETS) {
                instruction.second_offset = last;
            } else {
                instruction.cache = CachePolicy::from_bits_retain(last);
            }
        }
        Some(instruction)
    }
}

/// The registers of all banks in one row, for tables: SGPRs and `scc` by their [`scalar`] numbers, then VGPRs.
pub const UNITS: usize = 512;
/// Where `v0` is among the [`UNITS`].
pub const FIRST_VGPR: usize = 256;

/// The [`UNITS`] that an allocated operand covers; none if it is no register.
#[inline]
pub fn units(operand: ir::Operand) -> Range<usize> {
    const STARTS: [usize; 4] = [0, FIRST_VGPR, scalar::SCC as usize, 0];
    let Some(reg) = operand.reg() else { return 0..0 };
    let start = (STARTS[usize::from(reg.bank().0) % STARTS.len()] + usize::from(reg.unit())) % UNITS;
    let [sgprs, vgprs, flags] = registers(operand.ty());
    start..(start + usize::from(sgprs | vgprs | flags)).min(UNITS)
}

/// How many registers of each bank a value of type `ty` takes, by [`BankId`].
#[inline]
pub fn registers(ty: ir::Type) -> [u8; 3] {
    static SIZES: [[u8; 4]; 256] = {
        let (mut sizes, mut index) = ([[0; 4]; 256], 0);
        while index < CLASSES.len() {
            sizes[index][CLASSES[index].bank.0 as usize] = CLASSES[index].size as u8;
            index += 1;
        }
        sizes
    };
    let [sgprs, vgprs, flags, _] = SIZES[usize::from(ty.class().map_or(u8::MAX, |class| class.0))];
    [sgprs, vgprs, flags]
}
