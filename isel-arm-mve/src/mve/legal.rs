//! The vector types and operations that the shared legaliser leaves for selection.

use lanec_ir::{AccessId, Function, Opcode as O, Type};
use lanec_opt::legalise::{Operation, Rules};

use super::lanes::{full, is_full, is_promoted, mask_of};
use crate::machine::POINTER;
use crate::subtarget::{Features, Subtarget};

const INTEGERS: [Type; 3] = [full(Type::I8), full(Type::I16), full(Type::I32)];
const FLOATS: [Type; 2] = [full(Type::F16), full(Type::F32)];
const LONGS: Type = full(Type::I64);
const POINTERS: Type = full(POINTER);
const VECTORS: [Type; 8] =
    [INTEGERS[0], INTEGERS[1], INTEGERS[2], LONGS, FLOATS[0], FLOATS[1], full(Type::F64), POINTERS];
const MASKS: [Type; 4] = [mask_of(INTEGERS[0]), mask_of(INTEGERS[1]), mask_of(INTEGERS[2]), mask_of(LONGS)];

/// The vector types that the registers of `subtarget` hold.
pub(crate) fn legal_types(subtarget: &Subtarget) -> impl Iterator<Item = Type> {
    VECTORS.into_iter().chain(MASKS).filter(|_| subtarget.has(Features::MVE))
}

/// Declares what `subtarget` can do to its [`legal_types`].
pub(crate) fn add_rules(rules: &mut Rules, subtarget: &Subtarget) {
    if !subtarget.has(Features::MVE) {
        return;
    }
    rules.promote(&[Type::I8.vector(4), Type::I16.vector(4)], full(Type::I32));
    rules.promote(&[Type::I8.vector(8)], full(Type::I16));
    rules.native(&[O::SELECT, O::SPLAT], &VECTORS).native(&[O::SELECT, O::SPLAT], &MASKS);
    rules.native(&[O::SHUFFLE, O::MASKED_LOAD, O::MASKED_STORE], &VECTORS);
    rules.native(&[O::AND, O::OR, O::XOR], &VECTORS[..4]).native(&[O::AND, O::OR, O::XOR], &MASKS);
    rules.native(&[O::ADD, O::SUB, O::MUL, O::UMULH, O::SMULH, O::SHL, O::LSHR, O::ASHR, O::ICMP], &INTEGERS);
    rules.native(&[O::SMIN, O::SMAX, O::UMIN, O::UMAX, O::ABS, O::CTLZ, O::CTTZ, O::BITREVERSE], &INTEGERS);
    rules.native(&[O::SADD_SAT, O::UADD_SAT, O::SSUB_SAT, O::USUB_SAT], &INTEGERS);
    rules.native(&[O::BSWAP], &VECTORS[1..4]).native(&[O::PTR_ADD, O::ICMP], &[POINTERS]);
    rules.native(&[O::FNEG, O::FABS], &FLOATS);
    for (&vector, mask) in VECTORS.iter().zip(MASKS) {
        rules.converts(&[O::ZEXT, O::SEXT], &[mask], &[vector]);
    }
    if subtarget.has(Features::MVE_FP) {
        rules.native(&[O::FADD, O::FSUB, O::FMUL, O::FMA, O::FMULADD, O::FCMP, O::MINNUM, O::MAXNUM], &FLOATS);
        rules.native(&[O::FLOOR, O::CEIL, O::FTRUNC, O::RINT, O::ROUND], &FLOATS);
        for floats in FLOATS {
            rules.converts(&[O::SITOFP, O::UITOFP], &[floats.as_int()], &[floats]);
            rules.converts(&[O::FPTOSI, O::FPTOUI, O::FPTOSI_SAT, O::FPTOUI_SAT], &[floats], &[floats.as_int()]);
        }
    }
}

/// The cases of a vector operation that selection takes, given MVE, although [`add_rules`] cannot name them.
pub(crate) fn keeps(func: &Function, operation: Operation) -> bool {
    let is_aligned = |ty: Type| func[AccessId::from_u32(operation.head.aux)].align.bytes() >= ty.lane().bytes();
    match (operation.head.opcode, operation.results, operation.sources) {
        (O::LOAD, &[ty], _) => is_full(ty),
        (O::STORE, _, &[_, data]) => is_full(data.ty()),
        (O::MASKED_LOAD, _, &[_, _, others]) => {
            is_promoted(others.ty())
                && is_aligned(others.ty())
                && !others.is_value()
                && others.as_const().is_none_or(|bits| bits == 0)
        }
        (O::MASKED_STORE, _, &[_, data, _]) => is_promoted(data.ty()) && is_aligned(data.ty()),
        (O::EXTRACT_LANE, _, &[vector, index]) | (O::INSERT_LANE, _, &[vector, _, index]) => {
            is_full(vector.ty()) && index.as_const().is_some_and(|index| index < vector.ty().lanes().into())
        }
        (O::ACTIVE_LANE_MASK, &[ty], &[base, _]) => MASKS.contains(&ty) && base.ty() == Type::I32,
        _ => false,
    }
}
