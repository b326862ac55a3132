//! Rules on float arithmetic.

use super::{AND, Amdgpu, Cx, Machine, Made, OR, XOR, any_of, has_source, ops};
use crate::code::{SIGN_BIT, ZERO, is_vector, modifiers, negated, word};
use lanec_amdgpu_isa::{
    Controls, Generation, Modifiers,
    Op::{self, *},
    Scale, Type as SlotType,
};
use lanec_ir::{Flags, FloatMode, Head, Opcode, Operand, Type};
use lanec_opt::{
    combine::{Cue, Fired, Rule},
    rule,
};

const ONE: Operand = word(1f32.to_bits());
const MAGNITUDE: u32 = !SIGN_BIT;
const NO_SPECIALS: Flags = Flags::NNAN.union(Flags::NINF).union(Flags::NSZ);
const EXTREMES: [Opcode; 4] = ops![VMinF16, VMinF32, VMaxF16, VMaxF32];

pub(super) static RULES: &[Rule<Amdgpu>] = &[
    rule!(sign_modifiers, if reads_float, "C11: a source -x, |x| or -|x| -> x with modifiers")
        .on(any_of(XOR).or(any_of(AND).or(any_of(OR)))),
    rule!(already_canonical, ops![VMaxF16, VMaxF32, VMaxF64, VPkMaxF16], "C12: max(x, x) -> x, if arithmetic made x"),
    rule!(times_zero, ops![VMulF32, VMulDx9ZeroF32], "C15: x * 0 -> 0, if NaN, infinity and zero's sign are free")
        .on(Cue::CONSTANT),
    rule!(times_boolean, ops![VMulF32], "C20: x * (c ? 1 : 0) -> c ? x : 0, likewise")
        .on(Cue::made_by(&ops![VCndmaskB32])),
    rule!(output_scale, ops![VMulF32], "C13: op * 2, 4 or 0.5 -> omod, if denormals are flushed and IEEE mode is off")
        .on(Cue::CONSTANT),
    rule!(scale_last, ops![VMulF32], "(a * 2, 4 or 0.5) * b -> a * b with omod, likewise, if both may be reassociated")
        .on(Cue::made_by(&ops![VMulF32])),
    rule!(sign_of_product, ops![VXorB32, VAndB32], "C16: -(a * b) -> -a * b; |a * b| -> |a| * |b|")
        .on(Cue::made_by(&ops![VMulF32])),
    rule!(
        multiply_add,
        ops![VAddF16, VSubF16, VAddF32, VSubF32, VAddF64, VPkAddF16],
        "C17, C19: a * b + c -> fma or mad"
    )
    .on(Cue::made_by(&ops![VMulF16, VMulF32, VMulF64, VPkMulF16])),
    rule!(scalar_multiply_add, ops![SAddF32], "a * b + c -> s_fmac, if both may contract")
        .on(Cue::made_by(&ops![SMulF32])),
    rule!(subtract_negated, ops![VAddF16, VAddF32, VSubF16, VSubF32], "C11: a + -b -> a - b; a - -b -> a + b"),
    rule!(clamp_to_median, EXTREMES, "C21: min(max(x, low), high) -> med3"),
    rule!(saturate, ops![VMed3F16, VMed3F32], "C14: med3(op, 0, 1) -> op with clamp"),
    rule!(packed_saturate, ops![VPkMinF16], "C19: min(max(op, 0), 1) on pairs -> op with clamp"),
    rule!(float_three_way, EXTREMES, "C22: min(min(a, b), c) -> min3; likewise max3, minmax and maxmin"),
    rule!(
        mixed_sources,
        ops![VFmaF32, VMadF32, VAddF32, VSubF32, VMulF32],
        "C18: arithmetic on widened halves -> fma_mix"
    )
    .on(Cue::made_by(&ops![VCvtF32F16])),
    rule!(mixed_result, ops![VCvtF16F32], "C18: fma_mix rounded to a half -> fma_mixlo"),
    rule!(literal_multiply_add, ops![VMadF32], "C10: a mad of two VGPRs and a literal -> madak or madmk")
        .on(Cue::CONSTANT),
];

fn reads_float(opcode: Opcode) -> bool {
    has_source(opcode, SlotType::is_float)
}

/// `inner` as a source reads it once `outer` is applied on top.
fn compose(inner: Operand, outer: Modifiers) -> Operand {
    let own = if outer.contains(Modifiers::ABS) { modifiers(inner) - Modifiers::NEG } else { modifiers(inner) };
    inner.with_mods(((own ^ (outer & Modifiers::NEG)) | (outer - Modifiers::NEG)).into())
}

/// `source` less a negation that is its only modifier, and whether it had one.
fn without_negation(source: Operand) -> (Operand, bool) {
    if modifiers(source) == Modifiers::NEG { (source.plain(), true) } else { (source, false) }
}

fn sign_modifiers(cx: &mut Cx) -> Option<Fired> {
    Op::of(cx.opcode())?.sources().iter().enumerate().find_map(|(index, slot)| {
        let (source, read) = (cx.source(index), modifiers(cx.source(index)));
        let made = cx.behind(source).filter(|made| [XOR, AND, OR].as_flattened().contains(&made.op))?;
        let (value, bits) = made.if_plain()?.with_constant().filter(|(value, _)| value.is_value())?;
        let changed = if AND.contains(&made.op) { !bits } else { bits };
        let changes_only_sign = match slot.ty {
            SlotType::PackedF16 if XOR.contains(&made.op) && changed == SIGN_BIT | SIGN_BIT >> 16 => {
                return cx.read(index, value.with_mods((read ^ (Modifiers::NEG | Modifiers::NEG_HIGH)).into()));
            }
            SlotType::F32 => changed == SIGN_BIT,
            SlotType::F16 if read.contains(Modifiers::HIGH) => changed & !0xffff == SIGN_BIT,
            SlotType::F16 => changed << 16 == SIGN_BIT,
            _ => false,
        };
        let mut inner = Modifiers::empty();
        inner.set(Modifiers::NEG, !AND.contains(&made.op));
        inner.set(Modifiers::ABS, !XOR.contains(&made.op));
        changes_only_sign.then(|| cx.read(index, compose(value.with_mods(inner.into()), read)))?
    })
}

/// Whether `operand`, read as `ty`, is no signalling NaN and no denormal that should have been flushed.
fn is_canonical(cx: &Cx, operand: Operand, ty: SlotType, depth: u32) -> bool {
    if let Some(number) = operand.as_const().map(|bits| f32::from_bits(bits as u32)) {
        return ty == SlotType::F32 && !number.is_nan() && !number.is_subnormal();
    }
    let Some(producer) = cx.producer(operand) else { return false };
    match Op::of(cx.func.opcode(producer)) {
        Some(VCndmaskB32) => {
            depth > 0 && cx.func.sources(producer)[..2].iter().all(|&arm| is_canonical(cx, arm, ty, depth - 1))
        }
        // Without IEEE mode a minimum quiets nothing.
        Some(op) => op.is_valu() && op.results()[0].ty == ty && cx.dialect.ieee_mode,
        None => false,
    }
}

fn already_canonical(cx: &mut Cx) -> Option<Fired> {
    let Made { op, sources: [first, second, _], .. } = cx.current()?.if_plain()?;
    (first == second && is_vector(first) && is_canonical(cx, first, op.results()[0].ty, 2))
        .then(|| cx.replace(first))?
}

fn times_zero(cx: &mut Cx) -> Option<Fired> {
    let current = cx.current().filter(|current| current.op == VMulDx9ZeroF32 || current.flags.contains(NO_SPECIALS))?;
    current.with_constant().filter(|&(_, bits)| bits & MAGNITUDE == 0)?;
    cx.rewrite(Opcode::COPY, &[ZERO])
}

fn times_boolean(cx: &mut Cx) -> Option<Fired> {
    let current = cx.current().filter(|current| current.flags.contains(NO_SPECIALS))?;
    current.both_ways().into_iter().find_map(|(value, factor)| match cx.absorbable(factor)? {
        Made { op: VCndmaskB32, sources: [ZERO, ONE, mask], .. } => cx.turn_into(VCndmaskB32, &[ZERO, value, mask]),
        Made { op: VCndmaskB32, sources: [ONE, ZERO, mask], .. } => cx.turn_into(VCndmaskB32, &[value, ZERO, mask]),
        _ => None,
    })
}

/// Gives the sole producer of `source` other controls, and lets it stand for the current instruction.
pub(super) fn control_producer(
    cx: &mut Cx,
    source: Operand,
    change: impl Fn(Controls) -> Option<Controls>,
) -> Option<Fired> {
    let producer = cx.sole_producer(source).filter(|_| modifiers(source).is_empty() && is_vector(source))?;
    let op = Op::of(cx.func.opcode(producer)).filter(|op| op.is_valu() && op.results().len() == 1)?;
    let controls = change(Controls::from_bits(cx.func[producer].aux))?;
    if op.results()[0].ty != Op::of(cx.opcode())?.results()[0].ty || !cx.fits(op, cx.func.sources(producer), controls) {
        return None;
    }
    cx.func[producer].aux = controls.to_bits();
    cx.replace(source)
}

/// The value that `product` scales and the `omod` for its factor, where the hardware heeds that (H29).
fn scaled(cx: &Cx, product: Made) -> Option<(Operand, Scale)> {
    let has_scale = !cx.dialect.ieee_mode && cx.dialect.target.generation() < Generation::Gfx12;
    let is_allowed = has_scale && cx.flags().contains(Flags::NSZ) && cx.func.float_mode.contains(FloatMode::FLUSH_F32);
    let (value, factor) = (is_allowed && product.op == VMulF32).then(|| product.with_constant())??;
    let scales = [(2f32, Scale::Times2), (4.0, Scale::Times4), (0.5, Scale::Half)];
    scales.into_iter().find(|(number, _)| number.to_bits() == factor).map(|(_, scale)| (value, scale))
}

fn output_scale(cx: &mut Cx) -> Option<Fired> {
    let (value, scale) = scaled(cx, cx.current()?)?;
    control_producer(cx, value, |controls| (controls == Controls::NONE).then_some(Controls { scale, ..controls }))
}

fn scale_last(cx: &mut Cx) -> Option<Fired> {
    let current = cx.current().filter(|current| !cx.dialect.ieee_mode && current.flags.contains(Flags::REASSOC))?;
    current.both_ways().into_iter().find_map(|(source, other)| {
        let inner = cx.absorbable(source).filter(|inner| inner.flags.contains(Flags::REASSOC))?;
        let (value, scale) = scaled(cx, inner)?;
        let controls = Controls { scale, ..Controls::NONE };
        let head = Head { flags: current.flags & inner.flags, aux: controls.to_bits(), ..cx.head() };
        cx.fits(VMulF32, &[value, other], controls).then(|| cx.rewrite(head, &[value, other]))?
    })
}

fn sign_of_product(cx: &mut Cx) -> Option<Fired> {
    let current = cx.current()?;
    let (value, bits) = current.with_constant()?;
    let Made { op: VMulF32, sources: [left, right, _], flags, .. } = cx.absorbable(value)? else { return None };
    let sources = match (current.op, bits) {
        (VXorB32, SIGN_BIT) => [negated(left), right],
        (VAndB32, MAGNITUDE) => [left, right].map(|factor| compose(factor, Modifiers::ABS)),
        _ => return None,
    };
    cx.fits(VMulF32, &sources, Controls::NONE).then(|| cx.rewrite(Head::from(VMulF32).with_flags(flags), &sources))?
}

fn multiply_add(cx: &mut Cx) -> Option<Fired> {
    let current = cx.current()?;
    let (multiply, fma, ty) = match current.op {
        VAddF16 | VSubF16 => (VMulF16, VFmaF16, Type::F16),
        VAddF32 | VSubF32 => (VMulF32, VFmaF32, Type::F32),
        VAddF64 => (VMulF64, VFmaF64, Type::F64),
        _ => (VPkMulF16, VPkFmaF16, Type::VOID),
    };
    let [left, right, _] = current.sources;
    let right = if matches!(current.op, VSubF16 | VSubF32) { negated(right) } else { right };
    // It rounds twice, as the two do, but flushes denormals.
    let has_mad = multiply == VMulF32
        && VMadF32.exists_on(cx.dialect.target.generation())
        && cx.func.float_mode.contains(FloatMode::FLUSH_F32);
    [(left, right), (right, left)].into_iter().find_map(|(source, addend)| {
        let (source, is_negated) = without_negation(source);
        let product = cx.absorbable(source).filter(|made| made.op == multiply)?;
        let [first, second, _] = product.sources;
        // Scaling up by a power of two does not round, unless it overflows.
        let is_power =
            |number: f64| number.abs() >= 1.0 && number.to_bits().trailing_zeros() >= f64::MANTISSA_DIGITS - 1;
        let scales_up = |factor: Operand| factor.with_ty(ty).as_float().is_some_and(is_power);
        let is_exact = product.flags.contains(Flags::NINF) && (scales_up(first) || scales_up(second));
        let op = if has_mad {
            VMadF32
        } else {
            (is_exact || (product.flags & current.flags).contains(Flags::CONTRACT)).then_some(fma)?
        };
        let fired = cx.turn_into(op, &[if is_negated { negated(first) } else { first }, second, addend])?;
        cx.func[cx.inst].flags &= product.flags;
        Some(fired)
    })
}

fn scalar_multiply_add(cx: &mut Cx) -> Option<Fired> {
    let current = cx.current()?;
    current.both_ways().into_iter().find_map(|(source, addend)| {
        let Made { op: SMulF32, sources: [left, right, _], flags, .. } = cx.absorbable(source)? else { return None };
        let head = Head::from(SFmacF32).with_flags(flags & current.flags);
        // The sum is written over the addend, so one that lives on would need a copy.
        (head.flags.contains(Flags::CONTRACT) && cx.uses(addend) == 1)
            .then(|| cx.recast(cx.inst, head, &[cx.result().tied(2)], &[left, right, addend]))?
    })
}

fn subtract_negated(cx: &mut Cx) -> Option<Fired> {
    let (op, [left, right]) = (Op::of(cx.opcode())?, cx.args());
    let [add, subtract] = if matches!(op, VAddF16 | VSubF16) { [VAddF16, VSubF16] } else { [VAddF32, VSubF32] };
    match [left, right].map(|source| modifiers(source).contains(Modifiers::NEG)) {
        [_, true] => cx.turn_into(if op == add { subtract } else { add }, &[left, negated(right)]),
        [true, false] if op == add => cx.turn_into(subtract, &[right, negated(left)]),
        _ => None,
    }
}

/// The minimum and maximum of one float type, and the instructions that do two of them.
struct Extremes {
    ty: Type,
    two_way: [Op; 2],
    three_way: [Op; 2],
    /// The minimum of a maximum, and the maximum of a minimum.
    opposed: [Op; 2],
    median: Op,
}

/// The family of `op`, and 0 for a minimum or 1 for a maximum.
fn extremes(op: Op) -> (Extremes, usize) {
    let family = match op {
        VMinF16 | VMaxF16 => Extremes {
            ty: Type::F16,
            two_way: [VMinF16, VMaxF16],
            three_way: [VMin3F16, VMax3F16],
            opposed: [VMaxminF16, VMinmaxF16],
            median: VMed3F16,
        },
        _ => Extremes {
            ty: Type::F32,
            two_way: [VMinF32, VMaxF32],
            three_way: [VMin3F32, VMax3F32],
            opposed: [VMaxminF32, VMinmaxF32],
            median: VMed3F32,
        },
    };
    let side = usize::from(op == family.two_way[1]);
    (family, side)
}

fn clamp_to_median(cx: &mut Cx) -> Option<Fired> {
    let current = cx.current()?;
    let (family, side) = extremes(current.op);
    let (inner, outer_bound) = current.with_constant()?;
    let inner = cx.absorbable(inner).filter(|inner| inner.op == family.two_way[1 - side])?;
    let (value, inner_bound) = inner.with_constant()?;
    let [low, high] = if side == 0 { [inner_bound, outer_bound] } else { [outer_bound, inner_bound] }.map(word);
    // A NaN gives the lower bound, as it does when the maximum comes first.
    let agrees = side == 0 || inner.flags.contains(Flags::NNAN);
    let is_ordered = low.with_ty(family.ty).as_float()? < high.with_ty(family.ty).as_float()?;
    (agrees && is_ordered).then(|| cx.turn_into(family.median, &[value, low, high]))?
}

fn saturate(cx: &mut Cx) -> Option<Fired> {
    let Made { op, sources: [value, ZERO, high], .. } = cx.current()? else { return None };
    let is_one = high.with_ty(if op == VMed3F16 { Type::F16 } else { Type::F32 }).as_float()? == 1.0
        && modifiers(high).is_empty();
    control_producer(cx, value, |controls| is_one.then_some(Controls { clamp: true, ..controls }))
}

fn packed_saturate(cx: &mut Cx) -> Option<Fired> {
    const HALF_ONE: u32 = 0x3c00;
    let one = word(HALF_ONE).with_mods(Modifiers::LOW_TWICE.into());
    let (inner, _) = cx.current()?.both_ways().into_iter().find(|&(_, bound)| bound == one)?;
    let (value, 0) = cx.absorbable(inner).filter(|inner| inner.op == VPkMaxF16)?.with_constant()? else { return None };
    control_producer(cx, value, |controls| Some(Controls { clamp: true, ..controls }))
}

fn float_three_way(cx: &mut Cx) -> Option<Fired> {
    let current = cx.current()?;
    let (family, side) = extremes(current.op);
    current.both_ways().into_iter().find_map(|(source, other)| {
        let (source, is_negated) = without_negation(source);
        let inner = cx.absorbable(source)?;
        let inner_side = family.two_way.iter().position(|&op| op == inner.op)? ^ usize::from(is_negated);
        let [first, second] = [0, 1].map(|at| if is_negated { negated(inner.sources[at]) } else { inner.sources[at] });
        let op = if inner_side == side { family.three_way[side] } else { family.opposed[side] };
        // `max(x, x)` is there to quiet `x` before it meets another number.
        (first != second).then(|| cx.turn_into(op, &[first, second, other]))?
    })
}

/// `source` as a mixed-precision instruction reads the half that it was widened from.
fn widened(cx: &Cx, source: Operand) -> Option<Operand> {
    let made = cx.behind(source).filter(|made| made.op == VCvtF32F16 && cx.is_in_region(made.inst))?;
    let half =
        Some(made.sources[0]).filter(|&half| half.is_value() && !modifiers(half).intersects(Modifiers::SELECT))?;
    Some(compose(half, modifiers(source) | Modifiers::HALF))
}

fn mixed_sources(cx: &mut Cx) -> Option<Fired> {
    let op = Op::of(cx.opcode())?;
    let is_worthwhile =
        |&source: &Operand| (matches!(op, VFmaF32 | VMadF32) || cx.uses(source) == 1) && widened(cx, source).is_some();
    cx.sources().iter().find(|source| is_worthwhile(source))?;
    // gfx900's rounds twice and flushes all denormals.
    let may_be_unfused = op != VFmaF32 && cx.func.float_mode.contains(FloatMode::FLUSH_F32 | FloatMode::FLUSH_OTHERS);
    let mix = if VFmaMixF32.exists_on(cx.dialect.target.generation()) {
        VFmaMixF32
    } else {
        may_be_unfused.then_some(VMadMixF32)?
    };
    let sources = match (op, cx.sources()) {
        (VAddF32, &[left, right]) => [ONE, left, right],
        (VSubF32, &[left, right]) => [ONE, left, negated(right)],
        (VMulF32, &[left, right]) => [left, right, negated(ZERO)],
        _ => cx.args(),
    };
    cx.turn_into(mix, &sources.map(|source| widened(cx, source).unwrap_or(source)))
}

fn mixed_result(cx: &mut Cx) -> Option<Fired> {
    let inner = cx.absorbable(cx.current()?.sources[0])?;
    let op = match inner.op {
        VFmaMixF32 => VFmaMixloF16,
        VMadMixF32 => VMadMixloF16,
        _ => return None,
    };
    cx.turn_into(op, &inner.sources)
}

/// Only gfx9 has `v_mad_f32`, and there it has no room for a literal. Later processors choose after allocation.
fn literal_multiply_add(cx: &mut Cx) -> Option<Fired> {
    let is_literal = |source: Operand| source.as_const().is_some_and(|bits| !SlotType::F32.is_inline(bits));
    let (op, sources) = match cx.current()?.if_plain()?.sources {
        sources @ [_, _, addend] if is_literal(addend) => (VMadakF32, sources),
        [factor, value, addend] | [value, factor, addend] if is_literal(factor) => (VMadmkF32, [value, factor, addend]),
        _ => return None,
    };
    let head = Head { opcode: op.opcode(), ..cx.head() };
    (sources.into_iter().filter(|&source| is_vector(source)).count() == 2).then(|| cx.rewrite(head, &sources))?
}
