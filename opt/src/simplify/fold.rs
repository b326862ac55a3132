//! Instructions whose result is a constant, or one of their sources whatever that holds.

use super::{Cx, Generic, require};
use crate::{
    combine::{Cue, Fired, Rule},
    rule,
};
use lanec_ir::{
    Effects, Isa, Opcode, Operand, Type,
    eval::{self, Failure, Number},
};
use smallvec::SmallVec;

pub(super) static RULES: &[Rule<Generic>] = &[
    rule!(copy, [Opcode::COPY], "copy x -> x"),
    rule!(constant_sources, if eval::is_lanewise, "an operation on constants or undef -> its result").on(Cue::CONSTANT),
    rule!(constant_to_the_right, if commutes, "k op x -> x op k").on(Cue::CONSTANT),
    rule!(needless_freeze, [Opcode::FREEZE], "freeze x -> x, if x is never poison"),
    rule!(trivial_phi, [Opcode::PHI], "a phi of one value, itself and undef -> that value"),
    rule!(constant_load, [Opcode::LOAD], "a load from a constant variable -> what it holds there").on(Cue::CONSTANT),
    rule!(uniform_source, [Opcode::READ_FIRST_LANE, Opcode::READ_LANE, Opcode::SHUFFLE_LANES], "a lane of k -> k"),
];

/// What is tried when nothing else fires.
pub(super) static LAST_RULES: &[Rule<Generic>] =
    &[rule!(known_constant, if may_be_known, "an integer whose bits are all known -> that constant")];

fn commutes(opcode: Opcode) -> bool {
    opcode.is_generic() && Isa::GENERIC.info(opcode).effects.contains(Effects::COMMUTATIVE)
}

fn may_be_known(opcode: Opcode) -> bool {
    (Opcode::ADD..=Opcode::ABS).contains(&opcode)
        || (Opcode::TRUNC..=Opcode::SEXT).contains(&opcode)
        || matches!(opcode, Opcode::SELECT | Opcode::PHI | Opcode::LOCAL_ID | Opcode::GROUP_SIZE | Opcode::GROUP_ID)
}

fn copy(cx: &mut Cx) -> Option<Fired> {
    cx.replace(cx.source(0))
}

fn constant_sources(cx: &mut Cx) -> Option<Fired> {
    if let [first, second] = cx.sources()
        && first.is_value()
        && !second.is_undef()
    {
        return None;
    }
    let (mut any_undef, mut all_fixed) = (false, true);
    for source in cx.sources() {
        any_undef |= source.is_undef();
        all_fixed &= source.is_undef() || source.is_const();
    }
    if any_undef && let Some(result) = result_with_undef(cx.opcode(), cx.ty()) {
        return cx.replace(result);
    }
    require(all_fixed)?;
    let number = |&source: &Operand| Number::of(source).unwrap_or_else(|| Number::new(source.ty(), 0));
    let sources: SmallVec<[Number; 3]> = cx.sources().iter().map(number).collect();
    let types: SmallVec<[Type; 2]> = cx.func.results(cx.inst).iter().map(|result| result.ty()).collect();
    let results: SmallVec<[Operand; 2]> = match eval::evaluate(cx.head(), &sources, &types, cx.func.float_mode) {
        Ok((first, second)) => [first]
            .into_iter()
            .chain(second)
            .zip(types)
            .map(|(number, ty)| number.to_operand(ty))
            .collect::<Option<_>>()?,
        Err(Failure::Poison) => types.into_iter().map(Operand::undef).collect(),
        Err(Failure::Undefined | Failure::NotLanewise) => return None,
    };
    cx.replace_all(&results)
}

/// A result that some choice of an undefined source gives, whatever the others are.
fn result_with_undef(opcode: Opcode, ty: Type) -> Option<Operand> {
    Some(match opcode {
        Opcode::ADD | Opcode::SUB | Opcode::XOR | Opcode::TRUNC | Opcode::FNEG | Opcode::PTR_ADD => Operand::undef(ty),
        Opcode::AND | Opcode::MUL => Operand::int(ty, 0),
        Opcode::OR => Operand::int(ty, -1),
        Opcode::FADD | Opcode::FSUB | Opcode::FMUL | Opcode::FDIV | Opcode::FMA | Opcode::FMULADD => {
            Number::float(ty, f64::NAN).to_operand(ty)?
        }
        _ => return None,
    })
}

fn constant_to_the_right(cx: &mut Cx) -> Option<Fired> {
    let [left, right] = cx.args();
    require(left.is_const() && !right.is_const())?;
    cx.func.sources_mut(cx.inst).swap(0, 1);
    cx.changed()
}

fn needless_freeze(cx: &mut Cx) -> Option<Fired> {
    let [source] = cx.args();
    let is_settled = |inst| match cx.func.opcode(inst) {
        Opcode::FREEZE | Opcode::LOCAL_ID | Opcode::GROUP_ID => true,
        // Inlining may yet put poison in place of a parameter, and forwarding in place of a load.
        _ if !cx.dialect.is_legal => false,
        Opcode::PARAMS => true,
        _ => cx.func.accesses_of(inst).first().is_some_and(|access| access.leading_zeros == 0),
    };
    require(!source.is_undef() && cx.func.producer(source).is_none_or(is_settled))?;
    cx.replace(source)
}

fn trivial_phi(cx: &mut Cx) -> Option<Fired> {
    let result = cx.result();
    let mut others = cx.sources().iter().copied().filter(|&source| source != result && !source.is_undef());
    let only = others.next().unwrap_or(Operand::undef(result.ty()));
    require(others.all(|source| source == only) && cx.is_known_on_entry(only))?;
    cx.replace(only)
}

fn constant_load(cx: &mut Cx) -> Option<Fired> {
    const MAX_LANES: u32 = 16;
    let ([address], ty) = (cx.args(), cx.ty());
    let symbol = cx.module.symbols.get(address.as_symbol()?)?;
    let variable = symbol.as_variable().filter(|variable| variable.constant && !symbol.linkage.is_replaceable())?;
    let (contents, start) = (variable.contents.as_ref()?, u64::try_from(address.offset()).ok()?);
    let end = start + u64::from(ty.bytes());
    require(cx.func[cx.func[cx.inst].access()].is_plain() && end <= variable.size)?;
    require(ty.lane_bits().is_multiple_of(8) && ty.lanes() <= MAX_LANES)?;
    cx.may_compute(ty)?;
    let first = contents.addresses.partition_point(|stored| stored.offset + u64::from(stored.ty.bytes()) <= start);
    if let Some(stored) = contents.addresses.get(first).filter(|stored| stored.offset < end) {
        require(stored.offset == start && stored.ty == ty)?;
        return cx.replace(Operand::symbol(ty, stored.target, stored.addend.try_into().ok()?));
    }
    let lane = |index: u32| {
        let bytes = contents.bytes.get(start as usize + (index * ty.lane().bytes()) as usize..);
        Number::from_bytes(ty, bytes.unwrap_or_default()).to_operand(ty.lane())
    };
    let lanes: SmallVec<[Operand; 4]> = (0..ty.lanes()).map(lane).collect::<Option<_>>()?;
    if ty.is_vector() { cx.rewrite(Opcode::BUILD, &lanes) } else { cx.replace(lanes[0]) }
}

fn uniform_source(cx: &mut Cx) -> Option<Fired> {
    require(cx.source(0).is_const())?;
    cx.replace(cx.source(0))
}

fn known_constant(cx: &mut Cx) -> Option<Fired> {
    let bits = cx.result_bits()?;
    cx.dialect.learned = Some(cx.inst);
    let constant = bits.as_const().filter(|_| cx.ty().is_int() && cx.func.results(cx.inst).len() == 1)?;
    cx.replace_with_constant(constant)
}
