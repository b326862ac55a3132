//! Instructions whose results depend on their sources alone.

use super::{Datum, fault, memory};
use crate::{
    Error, Function, Head, Inst, Opcode, Operand, Origin, Result, Type,
    eval::{self, Failure, Number},
};
use smallvec::{SmallVec, smallvec};

pub(super) type Data = SmallVec<[Datum; 3]>;

/// One step of a reduction, a scan or an atomic update.
pub(super) fn combine(func: &Function, head: Head, left: Number, right: Number) -> Option<Number> {
    let ty = left.ty();
    eval::evaluate(head, &[left, right], &[ty], func.float_mode).ok().map(|(result, _)| result)
}

pub(super) fn evaluate(func: &Function, inst: Inst, sources: &[Datum]) -> Result<Data> {
    let (head, results) = (func[inst].head(), func.results(inst));
    let ty = results.first().map_or(Type::VOID, |result| result.ty());
    let place = |index: &Datum| index.bits().ok().filter(|&at| at < sources[0].ty.lanes().into()).map(|at| at as usize);
    let reduce = |first: Option<Number>, rest: &[Option<Number>]| {
        let step = func[inst].combiner().with_flags(head.flags);
        Datum::splat(ty, rest.iter().fold(first, |sum, lane| combine(func, step, sum?, lane.clone()?)))
    };
    Ok(smallvec![match (head.opcode, sources) {
        (Opcode::FREEZE, [source]) => source.frozen(),
        (Opcode::SELECT, [condition, then, otherwise]) => {
            Datum::from_fn(ty, |lane| if condition.lane(lane)?.is_zero() { otherwise } else { then }.lane(lane))
        }
        (opcode, _) if eval::is_lanewise(opcode) => return lanewise(func, inst, sources),
        (Opcode::BUILD | Opcode::BITCAST, _) => Datum::from_bits(ty, sources, 0),
        (Opcode::SPLIT, _) => {
            let starts = results.iter().scan(0, |end, part| Some(std::mem::replace(end, *end + part.ty().bits())));
            return Ok(starts.zip(results).map(|(start, part)| Datum::from_bits(part.ty(), sources, start)).collect());
        }
        (Opcode::SPACE_CAST, [source]) => Datum::from_fn(ty, |lane| {
            Some(Number::new(ty, memory::cast(source.lane(lane)?.low(), source.ty.space(), ty.space())))
        }),
        (Opcode::SPLAT, [lane]) => Datum::splat(ty, lane.lane(0)),
        (Opcode::EXTRACT_LANE, [vector, index]) => Datum::splat(ty, place(index).and_then(|at| vector.lane(at))),
        (Opcode::INSERT_LANE, [vector, new, index]) => {
            Datum::from_fn(ty, |lane| if place(index)? == lane { new.lane(0) } else { vector.lane(lane) })
        }
        (Opcode::SHUFFLE, [first, second, ..]) =>
            Datum::from_fn(ty, |lane| match func.sources(inst)[lane + 2].as_const() {
                Some(from) => first.lanes.iter().chain(&second.lanes).nth(from as usize)?.clone(),
                None => Some(Number::new(ty, 0)),
            }),
        (Opcode::ACTIVE_LANE_MASK, [base, end]) => Datum::from_fn(ty, |lane| {
            Some(Number::new(ty, (base.bits().ok()?.saturating_add(lane as u64) < end.bits().ok()?).into()))
        }),
        (Opcode::REDUCE, [vector]) => reduce(vector.lane(0), &vector.lanes[1..]),
        (Opcode::REDUCE_IN_ORDER, [start, vector]) => reduce(start.lane(0), &vector.lanes),
        _ => return Err(Error::unsupported(Origin::UNKNOWN, format!("cannot interpret `{}`", func.info(inst).name))),
    }])
}

/// The result of the commonest kind of instruction, a defined operation on one or two scalars, by the shortest way.
#[inline]
pub(super) fn evaluate_scalar(func: &Function, inst: Inst, read: impl Fn(Operand) -> Option<Number>) -> Option<Datum> {
    let head = func[inst].head();
    let ty = match func.results(inst) {
        [result] if eval::is_lanewise(head.opcode) && !result.ty().is_vector() => result.ty(),
        _ => return None,
    };
    let result = match *func.sources(inst) {
        [only] => eval::evaluate(head, &[read(only)?], &[ty], func.float_mode),
        [left, right] => eval::evaluate(head, &[read(left)?, read(right)?], &[ty], func.float_mode),
        _ => return None,
    };
    Some(Datum::splat(ty, Some(result.ok()?.0)))
}

fn lanewise(func: &Function, inst: Inst, sources: &[Datum]) -> Result<Data> {
    let head = func[inst].head();
    let types: SmallVec<[Type; 2]> = func.results(inst).iter().map(|result| result.ty()).collect();
    let mut results: Data = types.iter().map(|&ty| Datum { ty, lanes: SmallVec::new() }).collect();
    let undefined = || fault("a division by zero or poison, or one that overflows");
    for lane in 0..types[0].lanes() as usize {
        let numbers: Option<SmallVec<[Number; 3]>> = sources.iter().map(|source| source.lane(lane)).collect();
        let lanes = match numbers.map(|numbers| eval::evaluate(head, &numbers, &types, func.float_mode)) {
            Some(Ok((first, second))) => [Some(first), second],
            Some(Err(Failure::Poison)) => [None, None],
            Some(Err(_)) => return Err(undefined()),
            None if (Opcode::UDIV..=Opcode::SREM).contains(&head.opcode) && sources[1].lane(lane).is_none() => {
                return Err(undefined());
            }
            None => [deciding_truth(head.opcode, sources, lane), None],
        };
        results.iter_mut().zip(lanes).for_each(|(result, lane)| result.lanes.push(lane));
    }
    Ok(results)
}

/// The source that decides an `and` or `or` of truth values whatever the other is.
fn deciding_truth(opcode: Opcode, sources: &[Datum], lane: usize) -> Option<Number> {
    let decider = Number::new(Type::I1, [Opcode::AND, Opcode::OR].iter().position(|&logic| logic == opcode)? as u64);
    sources.iter().filter_map(|source| source.lane(lane)).find(|truth| *truth == decider)
}
