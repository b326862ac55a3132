//! Arm code in the shared IR: its registers, its opcodes and how their operands lie.
//!
//! Each row of the instruction table is an opcode. Its results are the operands that the row writes and its sources
//! those that it reads, both in the row's order; an updated operand is in both lists, tied. Flags and `p0` are values
//! that come after these. An instruction with a flags result takes the `s` suffix, and one whose last source is the
//! flags with a [`WHEN`] modifier is conditional.

use std::sync::LazyLock;

use lanec_arm_isa::{Condition, Flags, Instruction, LanePredicate, Op, Role, Traits, reg};
use lanec_ir::{
    AuxKind, Bank, BankId, Block, Class, ClassId, Effects, Field, Function, Graph, Inst, Isa, Mods, OpInfo, Opcode,
    Operand, OperandKind, Reg, Type,
};

use crate::intrinsics;

/// The bits in a Q register.
pub(crate) const VECTOR_BITS: u32 = 128;
/// The bytes in a Q register, and the bits in `p0`.
pub(crate) const VECTOR_BYTES: u32 = VECTOR_BITS / 8;

/// `r0` to `r15`, and the zero register.
pub const CORE_BANK: BankId = BankId(0);
/// `s0` to `s31`, which the D and Q registers overlay.
pub const FLOAT_BANK: BankId = BankId(1);
/// The condition flags.
pub const FLAGS_BANK: BankId = BankId(2);
/// The lane predicate `p0`.
pub const PREDICATE_BANK: BankId = BankId(3);

pub(crate) const FLOAT_UNITS: u16 = 32;

static BANKS: [Bank; 4] = [
    Bank { name: "r", units: reg::ZR as u16 + 1, unit_bytes: 4 },
    Bank { name: "s", units: FLOAT_UNITS, unit_bytes: 4 },
    Bank { name: "nzcv", units: 1, unit_bytes: 4 },
    Bank { name: "p", units: 1, unit_bytes: 4 },
];

macro_rules! classes {
    ($($constant:ident $name:literal $bank:ident $size:literal, $first:literal..$end:literal by $stride:literal $doc:literal;)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum ClassRow { $($constant),* }
        $(#[doc = $doc] pub const $constant: Type = Type::of_class(ClassId(ClassRow::$constant as u8));)*
        static CLASSES: &[Class] = &[$(
            Class { name: $name, bank: $bank, size: $size, first: $first, stride: $stride, end: $end, graph: Graph::Linear }
        ),*];
    };
}

classes! {
    CORE "core" CORE_BANK 1, 0..15 by 1 "Any core register.";
    EVEN "even" CORE_BANK 1, 0..15 by 2 "The low half of a long shift or accumulation.";
    ODD "odd" CORE_BANK 1, 1..12 by 2 "The high half of a long shift or accumulation.";
    COUNTER "counter" CORE_BANK 1, 14..15 by 1 "`lr`, as the counter of a low-overhead loop.";
    LOW "low" CORE_BANK 1, 0..8 by 1 "A core register that 16-bit instructions can name.";
    HIGH "high" CORE_BANK 1, 8..15 by 1 "Any other core register.";
    SINGLE "single" FLOAT_BANK 1, 0..32 by 1 "An S register.";
    DOUBLE "double" FLOAT_BANK 2, 0..32 by 2 "A D register.";
    VECTOR "vector" FLOAT_BANK 4, 0..32 by 4 "A Q register.";
    VECTOR_PAIR "vector2" FLOAT_BANK 8, 0..32 by 4 "Two consecutive Q registers.";
    VECTOR_QUAD "vector4" FLOAT_BANK 16, 0..32 by 4 "Four consecutive Q registers.";
    FLAGS "flags" FLAGS_BANK 1, 0..1 by 1 "The condition flags.";
    PREDICATE "predicate" PREDICATE_BANK 1, 0..1 by 1 "The lane predicate.";
}

/// The type of addresses in generic code.
pub const POINTER: Type = Type::pointer(lanec_ir::Space::FLAT, 32);
/// The stack pointer, as an operand.
pub const SP: Operand = core_operand(reg::SP);
/// The zero register, as an operand.
pub const ZR: Operand = core_operand(reg::ZR);
/// The flags, as an operand once SSA is left.
pub const NZCV: Operand = Operand::register(FLAGS, Reg::new(FLAGS_BANK, 0));

/// The core register of this number.
pub const fn core(number: u8) -> Reg {
    Reg::new(CORE_BANK, number as u16)
}

/// The floating-point register that starts at this S register.
pub const fn float(unit: u8) -> Reg {
    Reg::new(FLOAT_BANK, unit as u16)
}

/// The core register of this number, as an operand that holds no SSA value.
pub const fn core_operand(number: u8) -> Operand {
    Operand::register(CORE, core(number))
}

/// On a last source that is the flags: one more than the condition under which the instruction runs.
pub const WHEN: Field = Field::new("when", 0, 4);
/// On a last source that is `p0`: 1 if the instruction acts on the lanes that it selects, 2 if on the others.
pub const LANES: Field = Field::new("lanes", 4, 2);
/// In the `aux` word of [`CONSTANT`]: it is made where it stands, and never shared or hoisted.
pub const IN_PLACE: Field = Field::new("in_place", 0, 1);

/// The source that makes an instruction run only if `condition` holds of `flags`.
pub fn when(condition: Condition, flags: Operand) -> Operand {
    flags.with_mods(Mods(WHEN.set(0, condition as u32 + 1) as u8))
}

/// The condition under which `inst` runs.
#[inline]
pub fn condition_of(func: &Function, inst: Inst) -> Condition {
    let modifier = func.sources(inst).last().map_or(0, |last| WHEN.get(last.mods().0.into()));
    Condition::from_operand(modifier as i32 - 1).unwrap_or(Condition::Always)
}

/// The opcode of a row of the instruction table.
pub const fn opcode(op: Op) -> Opcode {
    Opcode::target(op.index() as u16)
}

/// The row of the instruction table that `opcode` is.
#[inline]
pub fn op_of(opcode: Opcode) -> Option<Op> {
    Op::from_index(opcode.target_index()?)
}

/// The number in an immediate operand.
#[inline]
pub fn immediate(operand: Operand) -> i32 {
    operand.as_const().unwrap_or(0) as i32
}

/// The number of an operand's register within its bank, once it has one.
#[inline]
pub fn unit(operand: Operand) -> u8 {
    operand.reg().map_or(u8::MAX, |reg| reg.unit() as u8)
}

/// The operation and immediate with which one instruction adds `amount`.
pub(crate) fn addend(amount: i32) -> Option<(Op, Operand)> {
    const PLAIN_IMMEDIATE: u32 = 4095;
    let mut ways = [(Op::ADD_IMM, amount), (Op::SUB_IMM, amount.wrapping_neg())];
    ways.rotate_left(usize::from(amount < 0));
    let fits = |amount: i32| amount as u32 <= PLAIN_IMMEDIATE || lanec_arm_isa::is_modified_immediate(amount as u32);
    ways.into_iter().find(|way| fits(way.1)).map(|(op, amount)| (op, Operand::i32(amount)))
}

/// The machine instruction that `inst`, a row `op` of the table, is once it has registers, and the block that it names.
#[inline(always)]
pub fn instruction(func: &Function, inst: Inst, op: Op) -> Option<(Instruction, Option<Block>)> {
    let (mut results, mut sources) = (func.results(inst).iter(), func.sources(inst).iter());
    let (mut instruction, mut target) = (Instruction::new(op, &[]), None);
    for (value, operand) in instruction.operands.iter_mut().zip(op.operands()) {
        let &given = match operand.role {
            Role::Source => sources.next(),
            Role::Result | Role::EarlyResult => results.next(),
            Role::Updated => sources.next().and(results.next()),
        }?;
        match given.kind() {
            OperandKind::Reg | OperandKind::Value => *value = unit(given).into(),
            OperandKind::Const => *value = immediate(given),
            OperandKind::Block => target = given.as_block(),
            _ => return None,
        }
    }
    if results.next().is_some_and(|result| result.ty() == FLAGS) && op.traits().contains(Traits::S) {
        instruction.flags = Flags::Set;
    }
    if let Some(last) = sources.next_back().filter(|last| last.mods() != Mods(0)) {
        instruction.condition = condition_of(func, inst);
        let places = [LanePredicate::None, LanePredicate::Then, LanePredicate::Else];
        instruction.lanes = *places.get(LANES.get(last.mods().0.into()) as usize)?;
    }
    Some((instruction, target))
}

macro_rules! pseudo_opcodes {
    ($($constant:ident $name:literal [$($effect:ident)*] $aux:expr, $doc:literal;)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum PseudoRow { $($constant),* }
        $(#[doc = $doc] pub const $constant: Opcode = Opcode::target(Op::COUNT as u16 + PseudoRow::$constant as u16);)*
        const PSEUDO: &[OpInfo] = &[$(OpInfo::new($name, Effects::PURE$(.union(Effects::$effect))*).with_aux($aux)),*];
    };
}

pseudo_opcodes! {
    CONSTANT "arm.constant" [CHEAP] AuxKind::Fields(&[IN_PLACE]), "A number or an address, made in whichever way is best.";
    FLOAT_COMPARE "arm.float_compare" [] AuxKind::None, "`a, b, element`: the flags of a compare. `b` may be the constant 0.";
    CALL "arm.call" [] AuxKind::Call, "`callee, arguments`, in fixed registers; then pairs of a core register's number and a constant to put in it.";
    TAIL_CALL "arm.tail_call" [TERMINATOR] AuxKind::None, "`callee, arguments`: leaves the function for another.";
    RETURN "arm.return" [TERMINATOR] AuxKind::None, "Leaves the function, with its results in fixed registers.";
    POP_RETURN "arm.pop_return" [TERMINATOR] AuxKind::None, "`list, results`: a `pop` that loads `pc`.";
    TABLE_BRANCH "arm.table_branch" [TERMINATOR] AuxKind::None, "`index, blocks`: goes to the block of that index.";
    ASSEMBLY "arm.assembly" [] AuxKind::Call, "Inline assembly, with its outputs and inputs in the order of its constraints.";
}

/// The opcode of the first intrinsic.
pub(crate) const FIRST_INTRINSIC: u16 = (Op::COUNT + PSEUDO.len()) as u16;

/// Armv8.1-M as an instruction set of the shared IR.
pub fn isa() -> &'static Isa {
    const PREFIX: &str = "arm.";
    static NAMES: LazyLock<String> =
        LazyLock::new(|| Op::all().flat_map(|op| [PREFIX, op.name()]).collect::<String>().to_ascii_lowercase());
    static OPCODES: LazyLock<Vec<OpInfo>> = LazyLock::new(|| {
        let mut names = NAMES.as_str();
        let rows = Op::all().map(|op| {
            let name;
            (name, names) = names.split_at(PREFIX.len() + op.name().len());
            row(name, op.traits())
        });
        rows.chain(PSEUDO.iter().copied()).chain(intrinsics::rows()).chain(crate::mve::intrinsic_rows()).collect()
    });
    static ISA: LazyLock<Isa> = LazyLock::new(|| Isa {
        name: "arm",
        opcodes: &OPCODES,
        banks: &BANKS,
        classes: CLASSES,
        modifiers: &[WHEN, LANES],
        takes_operands,
    });
    &ISA
}

/// A row has at least its own operands; flags and predicates may follow.
fn takes_operands(func: &Function, inst: Inst) -> bool {
    let (opcode, results, sources) = (func.opcode(inst), func.results(inst).len(), func.sources(inst));
    let Some(op) = op_of(opcode) else {
        return match opcode {
            CONSTANT => results == 1 && !sources.is_empty(),
            FLOAT_COMPARE => results == 1 && sources.len() >= 3,
            CALL | TAIL_CALL | POP_RETURN => !sources.is_empty(),
            TABLE_BRANCH => sources.len() > 1 && sources[1..].iter().all(|target| target.as_block().is_some()),
            _ => true,
        };
    };
    let count = |roles: &[Role]| op.operands().iter().filter(|operand| roles.contains(&operand.role)).count();
    results >= count(&[Role::Result, Role::EarlyResult, Role::Updated])
        && sources.len() >= count(&[Role::Source, Role::Updated])
}

fn row(name: &'static str, traits: Traits) -> OpInfo {
    let meanings = [
        (Traits::LOAD, Effects::READS | Effects::MAY_TRAP),
        (Traits::STORE, Effects::WRITES),
        (Traits::EFFECT, Effects::ORDERED),
        (Traits::BRANCH, Effects::TERMINATOR),
    ];
    let effects = meanings.into_iter().filter(|meaning| traits.contains(meaning.0)).map(|meaning| meaning.1).collect();
    let has_access = traits.intersects(Traits::LOAD | Traits::STORE) && !traits.contains(Traits::EFFECT);
    OpInfo::new(name, effects).with_aux(if has_access { AuxKind::Access } else { AuxKind::None })
}

/// The operand of the `udf` that stops the program.
pub(crate) const TRAP_CODE: i32 = 254;
