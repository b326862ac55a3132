//! Vector types, and the `element` operands that name their lanes.

use lanec_arm_isa::Element;
use lanec_ir::{Operand, Type, TypeKind};

use crate::machine::{POINTER, PREDICATE, VECTOR, VECTOR_BITS};

/// The predicate that selects every lane.
pub(super) const ALL_LANES: i32 = 0xffff;

/// The vector of `lane` that fills a Q register.
pub(super) const fn full(lane: Type) -> Type {
    lane.vector(VECTOR_BITS / lane.lane_bits())
}

/// The integer vector that fills a Q register with as many lanes as `ty` has, which are 2, 4, 8 or 16.
pub(super) const fn container(ty: Type) -> Type {
    full(Type::int(VECTOR_BITS / ty.lanes()))
}

/// The type of a predicate for the lanes of `ty`.
pub(super) const fn mask_of(ty: Type) -> Type {
    ty.with_lane(Type::I1)
}

/// Whether a value of type `ty` is one Q register.
#[inline]
pub(super) fn is_full(ty: Type) -> bool {
    ty.bits() == VECTOR_BITS
        && matches!(ty.lanes(), 2 | 4 | 8 | 16)
        && (matches!(ty.kind(), TypeKind::Int | TypeKind::Float) || ty.lane() == POINTER)
}

/// Whether a Q register can be filled with the lanes of `ty`.
pub(super) fn has_register_lanes(ty: Type) -> bool {
    matches!(ty.lane_bits(), 8 | 16 | 32 | 64) && is_full(full(ty.lane()))
}

/// Whether a value of type `ty` is one predicate.
#[inline]
pub(super) fn is_mask(ty: Type) -> bool {
    ty.lane() == Type::I1 && matches!(ty.lanes(), 2 | 4 | 8 | 16)
}

/// Whether `ty` is an integer vector that is worked on in its [`container`], and has widening loads.
pub(super) fn is_promoted(ty: Type) -> bool {
    ty.is_int() && matches!((ty.lanes(), ty.lane_bits()), (4, 8 | 16) | (8, 8))
}

/// The class of the registers that hold a value of type `ty`, if it is a vector or a predicate of MVE.
#[inline]
pub(crate) fn class_of(ty: Type) -> Option<Type> {
    if is_full(ty) { Some(VECTOR) } else { is_mask(ty).then_some(PREDICATE) }
}

/// How an instruction reads its integer lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Sign {
    /// It only moves them, as it does floats.
    Bits,
    /// As numbers, of which only the low bits matter.
    Either,
    Signed,
    Unsigned,
}

impl Sign {
    pub fn of(signed: bool) -> Sign {
        if signed { Sign::Signed } else { Sign::Unsigned }
    }
}

const ELEMENTS: [[Element; 4]; 4] = {
    use Element::*;
    [[Bits8, Bits16, Bits32, Bits64], [I8, I16, I32, I64], [S8, S16, S32, S64], [U8, U16, U32, U64]]
};

/// The `element` operand for the lanes of `ty`.
pub(super) fn element(ty: Type, sign: Sign) -> Operand {
    let element = match ty.lane() {
        Type::F16 if sign != Sign::Bits => Element::F16,
        Type::F32 if sign != Sign::Bits => Element::F32,
        Type::F64 if sign != Sign::Bits => Element::F64,
        lane => ELEMENTS[sign as usize][lane.bytes().clamp(1, 8).ilog2() as usize],
    };
    Operand::i32(element as i32)
}

/// The element that an operand stands for.
pub(super) fn element_in(operand: Operand) -> Option<Element> {
    Element::from_operand(operand.as_const()? as i32)
}

/// The bytes in a lane of `element`.
pub(super) fn bytes_of(element: Element) -> u32 {
    use Element::*;
    match element {
        Bits8 | I8 | S8 | U8 | P8 => 1,
        Bits16 | I16 | S16 | U16 | F16 | P16 => 2,
        Bits32 | I32 | S32 | U32 | F32 => 4,
        Bits64 | I64 | S64 | U64 | F64 => 8,
    }
}

pub(super) fn is_float(element: Element) -> bool {
    matches!(element, Element::F16 | Element::F32 | Element::F64)
}

/// Whether every bit of `operand` is known to be zero.
pub(super) fn is_zero(operand: Operand) -> bool {
    operand.as_const() == Some(0)
}

/// Whether every bit of `operand` is known to be one.
pub(super) fn is_all_ones(operand: Operand) -> bool {
    operand.as_signed() == Some(-1)
}
