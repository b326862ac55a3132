//! The lanewise operations, and the types that each can have.

use crate::{FloatPredicate, Head, IntPredicate, Opcode, Type, eval};
use smallvec::SmallVec;

pub(super) type Types = SmallVec<[Type; 3]>;

/// An operation with the types of its operands.
#[derive(Clone, Debug)]
pub(super) struct Typed {
    pub head: Head,
    pub sources: Types,
    pub results: Types,
}

/// The operations whose results the IR defines, if only within an error.
pub(super) fn lanewise() -> impl Iterator<Item = Opcode> {
    let is_open = |opcode| matches!(opcode, Opcode::PTR_ADD | Opcode::FMULADD) || is_hardware_step(opcode);
    Opcode::generic().filter(move |&opcode| eval::is_lanewise(opcode) && !is_open(opcode))
}

fn is_hardware_step(opcode: Opcode) -> bool {
    (Opcode::RCP_APPROX..=Opcode::FRACT).contains(&opcode)
}

/// Whether the result of `opcode` need not be the nearest float.
pub(super) fn is_elementary(opcode: Opcode) -> bool {
    (Opcode::EXP..=Opcode::TANH).contains(&opcode)
}

pub(super) fn is_conversion(opcode: Opcode) -> bool {
    (Opcode::TRUNC..=Opcode::SITOFP).contains(&opcode)
}

/// `opcode` with each of its predicates.
pub(super) fn heads(opcode: Opcode) -> Vec<Head> {
    match opcode {
        Opcode::ICMP => IntPredicate::ALL.iter().map(|&predicate| opcode.with_aux(predicate as u32)).collect(),
        Opcode::FCMP => FloatPredicate::ALL.iter().map(|&predicate| opcode.with_aux(predicate as u32)).collect(),
        _ => vec![opcode.into()],
    }
}

/// The operation on `ty`, if there is one. A conversion is to lanes of type `to`.
pub(super) fn typed(head: Head, ty: Type, to: Type) -> Option<Typed> {
    let opcode = head.opcode;
    let (bits, other) = (ty.lane_bits(), ty.with_lane(to));
    let fits = match opcode {
        Opcode::TRUNC | Opcode::FPTRUNC => to.lane_bits() < bits,
        Opcode::ZEXT | Opcode::SEXT | Opcode::FPEXT => to.lane_bits() > bits,
        Opcode::BSWAP => bits.is_multiple_of(16),
        Opcode::UDOT4 | Opcode::SDOT4 => bits == 32,
        Opcode::ICMP => ty.is_int(),
        _ => true,
    };
    let letter_type = |letter: char| match letter {
        'I' => ty.is_int().then_some(ty),
        'F' => ty.is_float().then_some(ty),
        'i' if is_conversion(opcode) => to.is_int().then_some(other),
        'f' => to.is_float().then_some(other),
        'i' => Some(if ty.is_int() { ty } else { ty.with_lane(Type::I32) }),
        'b' | 'c' => Some(ty.with_lane(Type::I1)),
        'n' | 'k' => Some(Type::I32),
        _ => Some(ty),
    };
    let (takes, gives) = opcode.signature().filter(|_| fits)?.split_once('>')?;
    let [sources, results] = [takes, gives].map(|letters| letters.chars().map(letter_type).collect::<Option<Types>>());
    Some(Typed { head, sources: sources?, results: results? })
}
