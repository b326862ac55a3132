//! Putting values together and taking them apart (C5).

use super::{Cx, Generic, immediate, require};
use crate::{
    analysis::low_mask,
    combine::{Fired, Rule},
    rule,
};
use lanec_ir::{Opcode, Operand, Type, eval};
use smallvec::SmallVec;

/// The longest vector whose lanes rules follow one by one.
const MAX_LANES: u32 = 32;

type Parts = SmallVec<[Operand; 8]>;

pub(super) static RULES: &[Rule<Generic>] = &[
    rule!(
        constant_build,
        [Opcode::BUILD, Opcode::SPLAT],
        "a build of constants -> one constant, if its lanes are equal"
    ),
    rule!(rebuild, [Opcode::BUILD], "a build of all parts of x, in order -> x"),
    rule!(split_build, [Opcode::SPLIT], "the parts of a build or a constant -> what it was built from"),
    rule!(extract_known_lane, [Opcode::EXTRACT_LANE], "a lane of a build, splat, insert or shuffle -> its source"),
    rule!(
        extract_past_insert,
        [Opcode::EXTRACT_LANE],
        "lane i + k of an insert at a varying i -> the scalar, or the old lane"
    ),
    rule!(extract_from_operation, [Opcode::EXTRACT_LANE], "the one used lane of an operation -> a scalar operation"),
    rule!(insert_into_build, [Opcode::INSERT_LANE], "an insert into a build or a constant -> a build"),
    rule!(identity_shuffle, [Opcode::SHUFFLE], "a shuffle that keeps one vector as it is -> that vector"),
    rule!(shuffle_known_lanes, [Opcode::SHUFFLE], "a shuffle of builds -> a build, or a splat"),
];

/// The `width` bits of `constant` from bit `start` up.
fn bits_of(constant: Operand, start: u32, width: u32) -> Option<u64> {
    let (lane, lane_bits) = (immediate(constant)?, constant.ty().lane_bits());
    require(width <= u64::BITS)?;
    let (mut bits, mut done) = (0, 0);
    while done < width {
        let within = (start + done) % lane_bits;
        bits |= lane >> within << done;
        done += lane_bits - within;
    }
    Some(bits & low_mask(width))
}

/// The lane that `parts`, which are constant or undef, repeat when they are taken as lanes of `ty`.
fn common_lane(parts: impl Iterator<Item = (Operand, u32, u32)>, ty: Type) -> Option<u64> {
    let (lane_bits, mut lane, mut filled, mut position) = (ty.lane_bits(), 0, 0, 0);
    require(lane_bits <= u64::BITS)?;
    for (part, mut start, end) in parts {
        while start < end {
            let (within, width) = (position % lane_bits, (lane_bits - position % lane_bits).min(end - start));
            if !part.is_undef() {
                let (bits, mask) = (bits_of(part, start, width)? << within, low_mask(width) << within);
                require((lane ^ bits) & filled & mask == 0)?;
                (lane, filled) = (lane | bits, filled | mask);
            }
            (start, position) = (start + width, position + width);
        }
    }
    Some(lane)
}

/// The lane that `constant` repeats when it is taken as type `ty`.
pub(super) fn repeated_lane(constant: Operand, ty: Type) -> Option<u64> {
    require(constant.is_const())?;
    common_lane([(constant, 0, ty.bits())].into_iter(), ty)
}

fn constant_build(cx: &mut Cx) -> Option<Fired> {
    require(cx.sources().iter().all(|source| source.is_const() || source.is_undef()))?;
    if cx.sources().iter().all(|source| source.is_undef()) {
        return cx.replace(Operand::undef(cx.ty()));
    }
    let lane = common_lane(cx.sources().iter().map(|&part| (part, 0, part.ty().bits())), cx.ty())?;
    cx.replace_with_constant(lane)
}

fn rebuild(cx: &mut Cx) -> Option<Fired> {
    let first = cx.producer(cx.source(0))?;
    let whole = *cx.func.sources(first).first()?;
    let is_lane = |(index, &part): (u64, &Operand)| {
        part.is_undef() || cx.made_with_immediate(part, Opcode::EXTRACT_LANE) == Some((whole, index))
    };
    require(match cx.func.opcode(first) {
        Opcode::SPLIT => cx.func.results(first) == cx.sources(),
        Opcode::EXTRACT_LANE => {
            whole.ty() == cx.ty() && has_lanes(cx.sources(), cx.ty()) && (0..).zip(cx.sources()).all(is_lane)
        }
        _ => false,
    })?;
    require(whole.ty() == cx.ty() || cx.early().is_some())?;
    cx.rewrite(Opcode::BITCAST, &[whole])
}

fn has_lanes(parts: &[Operand], ty: Type) -> bool {
    parts.len() == ty.lanes() as usize && parts.iter().all(|part| part.ty() == ty.lane())
}

fn split_build(cx: &mut Cx) -> Option<Fired> {
    let [whole] = cx.args();
    let types = cx.func.results(cx.inst).iter().map(|result| result.ty());
    let mut parts: Parts = match cx
        .producer(whole)
        .map(|producer| (cx.func.opcode(producer), cx.func.sources(producer)))
    {
        _ if whole.is_undef() => types.map(Operand::undef).collect(),
        _ if whole.is_const() => {
            let mut start = 0;
            let part = |ty: Type| {
                start += ty.bits();
                common_lane([(whole, start - ty.bits(), start)].into_iter(), ty).map(|lane| Operand::constant(ty, lane))
            };
            types.map(part).collect::<Option<_>>()?
        }
        Some((Opcode::BUILD, parts)) if parts.iter().map(|part| part.ty().bits()).eq(types.clone().map(Type::bits)) => {
            parts.into()
        }
        Some((Opcode::SPLAT, &[lane])) if types.clone().all(|ty| ty == lane.ty()) => types.map(|_| lane).collect(),
        _ => return None,
    };
    for (index, part) in parts.iter_mut().enumerate() {
        *part = cx.cast(Opcode::BITCAST, cx.func.results(cx.inst)[index].ty(), *part);
    }
    cx.replace_all(&parts)
}

/// A lane that is at hand as a scalar, or else the furthest vector that it can be traced to and its place there.
fn trace_lane(cx: &Cx, mut vector: Operand, mut index: u64) -> Result<Operand, (Operand, u64)> {
    let lane = vector.ty().lane();
    for _ in 0..MAX_LANES {
        let lanes = u64::from(vector.ty().lanes());
        if vector.is_undef() || index >= lanes {
            return Ok(Operand::undef(lane));
        } else if vector.is_const() {
            return Ok(vector.with_ty(lane));
        }
        let Some(producer) = cx.producer(vector) else { break };
        match (cx.func.opcode(producer), cx.func.sources(producer)) {
            (Opcode::SPLAT, &[scalar]) => return Ok(scalar),
            (Opcode::BUILD, parts) if parts.len() <= MAX_LANES as usize && has_lanes(parts, vector.ty()) => {
                return Ok(parts[index as usize]);
            }
            (Opcode::INSERT_LANE, &[_, scalar, at]) if immediate(at) == Some(index) => return Ok(scalar),
            (Opcode::INSERT_LANE, &[rest, _, at]) if immediate(at).is_some() => vector = rest,
            (Opcode::SHUFFLE, &[first, second, ref indices @ ..]) => {
                let Some(from) = immediate(indices[index as usize]) else { return Ok(Operand::undef(lane)) };
                let count = u64::from(first.ty().lanes());
                (vector, index) = if from < count { (first, from) } else { (second, from - count) };
            }
            _ => break,
        }
    }
    Err((vector, index))
}

fn lane_number(index: u64) -> Operand {
    Operand::constant(Type::I32, index)
}

fn extract_known_lane(cx: &mut Cx) -> Option<Fired> {
    let (vector, index) = cx.with_immediate()?;
    cx.early()?;
    match trace_lane(cx, vector, index) {
        Ok(scalar) => cx.replace(scalar),
        Err((source, _)) if source == vector && cx.source(1).ty() == Type::I32 => None,
        Err((source, index)) => cx.rewrite(Opcode::EXTRACT_LANE, &[source, lane_number(index)]),
    }
}

/// A lane's number as a value that may be truncated, and a constant that is added to it first.
fn base_and_step(cx: &Cx, index: Operand) -> (Operand, u64) {
    let whole = cx.made_by(index, Opcode::TRUNC).map_or(index, |[wide]| wide);
    let (base, step) = cx.made_with_immediate(whole, Opcode::ADD).unwrap_or((whole, 0));
    (base, step & index.ty().lane_mask())
}

fn extract_past_insert(cx: &mut Cx) -> Option<Fired> {
    let [vector, index] = cx.args();
    let [rest, scalar, at] = cx.made_by(vector, Opcode::INSERT_LANE).filter(|_| index.is_value())?;
    let [(base, step), (their_base, their_step)] = [index, at].map(|index| base_and_step(cx, index));
    require(base == their_base && index.ty() == at.ty())?;
    cx.early()?;
    if step == their_step { cx.replace(scalar) } else { cx.set_source(0, rest) }
}

fn extract_from_operation(cx: &mut Cx) -> Option<Fired> {
    let (vector, index) = cx.with_immediate()?;
    let operation = cx.sole_producer(vector).filter(|&inst| eval::is_lanewise(cx.func.opcode(inst)))?;
    require(cx.dialect.tuning.has_waves && cx.is_in_region(operation) && cx.func.results(operation).len() == 1)?;
    cx.early()?;
    let mut sources = Parts::from_slice(cx.func.sources(operation));
    for source in sources.iter_mut().filter(|source| source.ty().is_vector()) {
        *source = cx.op(Opcode::EXTRACT_LANE, source.ty().lane(), &[*source, lane_number(index)]);
    }
    cx.rewrite(cx.func[operation].head(), &sources)
}

fn insert_into_build(cx: &mut Cx) -> Option<Fired> {
    let ([vector, scalar, at], ty) = (cx.args(), cx.ty());
    let at = immediate(at).filter(|&at| at < ty.lanes().into() && ty.lanes() <= MAX_LANES)?;
    // Where vectors are registers of their own, changing one lane is cheaper than making them all again.
    let is_rebuilt = cx.solely_made_by::<0>(vector, Opcode::BUILD).is_some();
    require(cx.dialect.tuning.has_waves || vector.is_undef() || is_rebuilt)?;
    cx.early()?;
    let lane = |index| if index == at { Some(scalar) } else { trace_lane(cx, vector, index).ok() };
    let lanes: Parts = (0..ty.lanes().into()).map(lane).collect::<Option<_>>()?;
    cx.rewrite(Opcode::BUILD, &lanes)
}

fn identity_shuffle(cx: &mut Cx) -> Option<Fired> {
    require(cx.source(0).ty() == cx.ty())?;
    let keeps = |first: u64| {
        (first..).zip(&cx.sources()[2..]).all(|(index, from)| immediate(*from).is_none_or(|from| from == index))
    };
    let kept = (0..2).find(|&side| keeps(u64::from(cx.ty().lanes()) * side as u64))?;
    cx.replace(cx.source(kept))
}

fn shuffle_known_lanes(cx: &mut Cx) -> Option<Fired> {
    let ([first, second], ty) = (cx.args(), cx.ty());
    cx.early()?;
    let count = u64::from(first.ty().lanes());
    let lane = |&from: &Operand| match immediate(from) {
        Some(from) => trace_lane(cx, if from < count { first } else { second }, from % count).ok(),
        None => Some(Operand::undef(ty.lane())),
    };
    let lanes: Parts = cx.sources()[2..].iter().map(lane).collect::<Option<_>>()?;
    if lanes.iter().all(|&lane| lane == lanes[0]) {
        return cx.rewrite(Opcode::SPLAT, &lanes[..1]);
    }
    require(cx.dialect.tuning.has_waves || lanes.iter().all(|lane| !lane.is_value()))?;
    cx.rewrite(Opcode::BUILD, &lanes)
}
