//! Random instructions, with the guards that keep them defined and their results fixed.

use super::{
    choices::LARGEST_VALUE,
    kernel::Generator,
    operations::{self, Typed},
};
use crate::{CallSite, Flags, FloatPredicate, Head, IntPredicate, Opcode, Operand, Space, Type};

/// What real programs mostly do, and so what combiners mostly look for.
const COMMON: [Opcode; 20] = {
    use Opcode as O;
    [
        O::ADD,
        O::SUB,
        O::MUL,
        O::AND,
        O::OR,
        O::XOR,
        O::SHL,
        O::LSHR,
        O::ASHR,
        O::ICMP,
        O::SELECT,
        O::ZEXT,
        O::SEXT,
        O::TRUNC,
        O::FADD,
        O::FMUL,
        O::FSUB,
        O::FNEG,
        O::FABS,
        O::FCMP,
    ]
};
pub(super) const INTEGER_COMBINERS: [Opcode; 9] = {
    use Opcode as O;
    [O::ADD, O::AND, O::OR, O::XOR, O::SMIN, O::SMAX, O::UMIN, O::UMAX, O::MUL]
};

impl Generator<'_, '_, '_> {
    pub fn offer(&mut self, value: Operand) {
        self.pool.push(value);
        self.unread.push(value);
    }

    /// A value of the pool for which `fits` holds; most often a recent one.
    fn pick(&mut self, fits: impl Fn(Operand) -> bool) -> Option<Operand> {
        let candidates: Vec<Operand> = self.pool.iter().rev().copied().filter(|&value| fits(value)).collect();
        let reach = self.choices.among(&[1, 2, 4, candidates.len()]).min(candidates.len());
        let chosen = *candidates.get(self.choices.below(reach as u32) as usize)?;
        self.unread.retain(|&value| value != chosen);
        Some(chosen)
    }

    /// An `i32` that is the same for all work-items.
    pub fn uniform_value(&mut self) -> Operand {
        let is_uniform = |value: &Operand| value.ty() == Type::I32 && self.uniform.contains(value);
        let candidates: Vec<Operand> = self.pool.iter().copied().filter(is_uniform).collect();
        if candidates.is_empty() || self.choices.one_in(4) {
            return self.choices.constant(Type::I32);
        }
        self.choices.among(&candidates)
    }

    /// A value of type `ty`: one that exists, a constant, or one made from another.
    pub fn value(&mut self, ty: Type) -> Operand {
        let kind = self.choices.below(16);
        if let Some(known) = (kind < 12).then(|| self.pick(|value| value.ty() == ty)).flatten() {
            return known;
        }
        let made = match kind % 4 {
            _ if kind == 12 || kind == 13 => return self.choices.constant(ty),
            0 | 2 if self.regions.is_some() => self.load_input(ty),
            1 if ty.is_vector() => {
                let lanes: Vec<Operand> = (0..ty.lanes()).map(|_| self.value(ty.lane())).collect();
                self.builder.op(Opcode::BUILD, ty, &lanes)
            }
            _ => match self.pick(|_| true) {
                Some(other) => self.reinterpret(other, ty),
                None => return self.choices.constant(ty),
            },
        };
        self.pool.push(made);
        made
    }

    pub fn condition(&mut self) -> Operand {
        let left = match self.choices.below(4) {
            0 => self.value(Type::I32),
            1 => self.uniform_value(),
            2 => self.item,
            _ => return self.value(Type::I1),
        };
        let bit = self.builder.binary_imm(Opcode::AND, left, 1 << self.choices.below(3));
        self.builder.icmp(IntPredicate::Ne, bit, Operand::i32(0))
    }

    fn reinterpret(&mut self, value: Operand, ty: Type) -> Operand {
        let (from, to) = (Type::int(value.ty().bits()), Type::int(ty.bits()));
        let mut bits = self.settled(value);
        if from != to {
            let opcode =
                if to.bits() < from.bits() { Opcode::TRUNC } else { self.choices.among(&[Opcode::ZEXT, Opcode::SEXT]) };
            let whole = self.builder.cast(Opcode::BITCAST, from, bits);
            bits = self.builder.op(opcode, to, &[whole]);
        }
        let cast = self.builder.cast(Opcode::BITCAST, ty, bits);
        self.tamed(cast)
    }

    /// `value` with one fixed NaN for all, so that its bits may be looked at.
    pub fn settled(&mut self, value: Operand) -> Operand {
        if !value.ty().is_float() {
            return value;
        }
        let is_nan = self.builder.fcmp(FloatPredicate::Uno, value, value);
        self.builder.select(is_nan, Operand::float(value.ty(), 7.0), value)
    }

    /// `value`, which may have any bits, without signalling NaNs or denormals that may be flushed.
    pub fn tamed(&mut self, value: Operand) -> Operand {
        let ty = value.ty();
        if !ty.is_float() {
            return value;
        }
        let classes = if self.choices.settings.flushes() { SIGNALLING_NAN | DENORMALS } else { SIGNALLING_NAN };
        let is_wild = self.builder.op(Opcode::FCLASS, ty.with_lane(Type::I1), &[value, Operand::i32(classes)]);
        self.builder.select(is_wild, Operand::float(ty, -3.0), value)
    }

    pub fn instruction(&mut self) {
        match self.choices.below(16) {
            11..14 if self.regions.is_some() => self.memory_operation().into_iter().for_each(|value| self.offer(value)),
            14 if !self.callees.is_empty() => self.call(),
            10 | 15 if self.pool.iter().any(|value| value.ty().is_vector()) => self.vector_operation(),
            7..10 => self.idiom(),
            _ => self.lanewise_operation(),
        }
    }

    fn call(&mut self) {
        let (symbol, signature) = self.choices.among(self.callees);
        let arguments: Vec<Operand> = signature.params.iter().map(|param| self.value(param.ty)).collect();
        let callee = Operand::symbol(Type::pointer(Space::FLAT, self.choices.settings.pointer.bits()), symbol, 0);
        let call = self.builder.call(CallSite::new(signature), callee, &arguments);
        self.builder.func.results(call).to_vec().into_iter().for_each(|result| self.offer(result));
    }

    pub fn lanewise_operation(&mut self) {
        let (ty, to) = (
            self.choices.ty(),
            if self.choices.one_in(3) { self.choices.scalar_type() } else { self.choices.ty().lane() },
        );
        let is_common = !self.choices.one_in(3);
        let opcodes = operations::lanewise().filter(|opcode| !is_common || COMMON.contains(opcode));
        let is_small = |operation: &Typed| operation.results[0].bytes() <= LARGEST_VALUE;
        let exact = opcodes.filter(|&opcode| !operations::is_elementary(opcode));
        let operations: Vec<Typed> =
            exact.filter_map(|opcode| operations::typed(opcode.into(), ty, to)).filter(is_small).collect();
        let Typed { head, sources, results } = self.choices.among(&operations);
        let mut head = self.choices.among(&operations::heads(head.opcode));
        let mut sources: Vec<Operand> = sources.iter().map(|&ty| self.value(ty)).collect();
        if sources.len() > 1 && self.choices.one_in(4) {
            sources[1] = self.choices.constant(sources[1].ty());
        }
        let is_uniform = sources.iter().all(|source| source.is_const() || self.uniform.contains(source));
        self.guard(&mut head, &mut sources, results[0]);
        let inst = self.builder.inst(head, &results, &sources);
        for mut result in self.builder.func.results(inst).to_vec() {
            // Either zero may be the lesser, but their sums with +0 are the same.
            if matches!(head.opcode, Opcode::MINNUM | Opcode::MAXNUM) {
                result = self.builder.binary(Opcode::FADD, result, Operand::float(ty, 0.0));
            }
            result = self.clear_of_underflow(head.opcode, result);
            self.uniform.extend(Some(result).filter(|_| is_uniform));
            self.offer(result);
        }
    }

    /// Where denormals are flushed, a result that rounds up to the least normal number may be too. This hides which.
    pub fn clear_of_underflow(&mut self, opcode: Opcode, result: Operand) -> Operand {
        let (ty, settings) = (result.ty(), self.choices.settings);
        let may_round_up = matches!(opcode, Opcode::FMA | Opcode::FDIV | Opcode::LDEXP | Opcode::FPTRUNC)
            || opcode == Opcode::FMUL && settings.vectors_flush;
        if !(may_round_up && settings.flushes() && ty.lane() == Type::F32) {
            return result;
        }
        let magnitude = self.builder.unary(Opcode::FABS, result);
        let is_tiny = self.builder.fcmp(FloatPredicate::Ole, magnitude, Operand::float(ty, f32::MIN_POSITIVE.into()));
        self.builder.select(is_tiny, Operand::float(ty, 0.0), result)
    }

    /// Changes the sources so that the operation is defined, and perhaps so that it can have flags.
    fn guard(&mut self, head: &mut Head, sources: &mut [Operand], result: Type) {
        use Opcode as O;
        let (ty, bits) = (sources[0].ty(), sources[0].ty().lane_bits());
        match head.opcode {
            O::UDIV | O::UREM | O::SDIV | O::SREM => {
                sources[1] = self.replaced(sources[1], 0, 1);
                if matches!(head.opcode, O::SDIV | O::SREM) && bits == 1 {
                    sources[0] = Operand::int(ty, 0);
                } else if matches!(head.opcode, O::SDIV | O::SREM) {
                    sources[1] = self.replaced(sources[1], -1, 1);
                }
            }
            O::SHL | O::LSHR | O::ASHR | O::USHL_SAT | O::SSHL_SAT => sources[1] = self.index_below(sources[1], bits),
            O::ADD | O::MUL | O::SUB if bits > 2 && self.choices.one_in(4) => {
                let (count, signed) = (if head.opcode == O::MUL { bits / 2 + 1 } else { 2 }, self.choices.one_in(2));
                let shift = if signed { O::ASHR } else { O::LSHR };
                sources.iter_mut().for_each(|source| *source = self.builder.binary_imm(shift, *source, count.into()));
                head.flags = if signed || head.opcode == O::SUB { Flags::NSW } else { Flags::NUW | Flags::NSW };
            }
            O::FPTOUI | O::FPTOSI => {
                let signed = head.opcode == O::FPTOSI;
                let limit = 2f64.powi(result.lane_bits() as i32 - i32::from(signed));
                let tested = if signed { self.builder.unary(O::FABS, sources[0]) } else { sources[0] };
                let below = self.builder.fcmp(FloatPredicate::Olt, tested, Operand::float(ty, limit));
                let above = self.builder.fcmp(FloatPredicate::Ogt, tested, Operand::float(ty, -1.0));
                let fits = self.builder.binary(O::AND, below, above);
                sources[0] = self.builder.select(fits, sources[0], Operand::float(ty, 0.0));
            }
            O::FREXP => {
                let is_finite = self.builder.op(O::FCLASS, ty.with_lane(Type::I1), &[sources[0], Operand::i32(FINITE)]);
                sources[0] = self.builder.select(is_finite, sources[0], Operand::float(ty, 5.0));
            }
            // A processor calls the C library, and newlib's sum of the two exponents overflows.
            O::LDEXP if !self.choices.settings.is_gpu() => sources[1] = self.builder.binary_imm(O::ASHR, sources[1], 1),
            O::COPYSIGN => sources[1] = self.settled(sources[1]),
            O::FCLASS => {
                let nans = self.choices.among(&[0, SIGNALLING_NAN | QUIET_NAN]);
                sources[1] = Operand::i32((self.choices.below(1 << 8) as i32) << 2 | nans);
            }
            _ => {}
        }
    }

    /// `value`, but `new` where that is `old`.
    fn replaced(&mut self, value: Operand, old: i64, new: i64) -> Operand {
        let [old, new] = [old, new].map(|number| Operand::int(value.ty(), number));
        if value.is_const() {
            return if value == old { new } else { value };
        }
        let is_old = self.builder.icmp(IntPredicate::Eq, value, old);
        self.builder.select(is_old, new, value)
    }

    pub fn index_below(&mut self, index: Operand, bound: u32) -> Operand {
        match index.as_const() {
            Some(bits) => Operand::constant(index.ty(), bits % u64::from(bound)),
            None if bound.is_power_of_two() => self.builder.binary_imm(Opcode::AND, index, i64::from(bound) - 1),
            None => self.builder.binary_imm(Opcode::UREM, index, bound.into()),
        }
    }

    pub fn vector_operation(&mut self) {
        let Some(vector) = self.pick(|value| value.ty().is_vector()) else { return };
        let (ty, lane) = (vector.ty(), vector.ty().lane());
        let index = if self.choices.one_in(3) { self.value(Type::I32) } else { self.choices.constant(Type::I32) };
        let index = self.index_below(index, ty.lanes());
        let (head, result, sources): (Head, _, _) = match self.choices.below(7) {
            0 | 1 => (Opcode::EXTRACT_LANE.into(), lane, vec![vector, index]),
            2 => (Opcode::INSERT_LANE.into(), ty, vec![vector, self.value(lane), index]),
            3 => (Opcode::SPLAT.into(), ty, vec![self.value(lane)]),
            4 if lane.is_int() => {
                (Opcode::REDUCE.with_aux(self.choices.among(&INTEGER_COMBINERS).index() as u32), lane, vec![vector])
            }
            4 => (Opcode::REDUCE_IN_ORDER.with_aux(Opcode::FADD.index() as u32), lane, vec![self.value(lane), vector]),
            5 => (Opcode::ACTIVE_LANE_MASK.into(), ty.with_lane(Type::I1), vec![index, self.value(Type::I32)]),
            _ => {
                let lanes = self.choices.among(&[ty.lanes(), 2, ty.lanes().div_ceil(2), ty.lanes() * 2]);
                let lanes = lanes.min(LARGEST_VALUE / lane.bytes()).max(1);
                let (mut sources, step) = (vec![vector, self.value(ty)], self.choices.below(4));
                let start = self.choices.below(2) * ty.lanes();
                for place in 0..lanes {
                    let from = if step == 3 { self.choices.below(ty.lanes() * 2) } else { start + place * step };
                    sources.push(Operand::i32((from % (ty.lanes() * 2)) as i32));
                }
                (Opcode::SHUFFLE.into(), lane.vector(lanes), sources)
            }
        };
        let result = self.builder.op(head, result, &sources);
        self.offer(result);
    }

    /// An operation across the lanes of a wave. One lane reads another only if `all_lanes` are here.
    pub fn wave_operation(&mut self, wave_size: u32, all_lanes: bool) {
        let combiner = self.choices.among(&INTEGER_COMBINERS[..INTEGER_COMBINERS.len() - 1]).index() as u32;
        let (ty, word) = (self.choices.ty(), self.value(Type::I32));
        let (head, result, sources): (Head, _, _) = match self.choices.below(6) {
            0 => (Opcode::BALLOT.into(), Type::int(wave_size), vec![self.condition()]),
            1 => (Opcode::READ_FIRST_LANE.into(), ty, vec![self.value(ty)]),
            2 if all_lanes => {
                let lane = self.builder.op(Opcode::LANE_ID, Type::I32, &[]);
                (Opcode::SHUFFLE_LANES.into(), ty, vec![self.value(ty), self.builder.binary(Opcode::AND, lane, word)])
            }
            3 => {
                let cluster = Operand::i32(self.choices.among(&[0, 0, 2, 4, 16]));
                (Opcode::WAVE_REDUCE.with_aux(combiner), Type::I32, vec![word, cluster])
            }
            4 => (Opcode::WAVE_SCAN.with_aux(combiner), Type::I32, vec![word]),
            _ => (Opcode::WAVE_EXCLUSIVE_SCAN.with_aux(combiner), Type::I32, vec![word]),
        };
        let result = self.builder.op(head, result, &sources);
        self.offer(result);
    }
}

// Masks of `fclass`.
const SIGNALLING_NAN: i32 = 1;
const QUIET_NAN: i32 = 1 << 1;
const DENORMALS: i32 = 1 << 4 | 1 << 7;
const FINITE: i32 = 0x1f8;
