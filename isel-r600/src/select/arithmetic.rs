//! Selecting integer and float arithmetic, comparisons and conversions.

use lanec_ir::{Flags, FloatPredicate, Inst, IntPredicate, Opcode, Operand, Type};
use lanec_r600_isa::{AluOp, Processor};

use super::Context;
use crate::group::SIGN;
use crate::machine::{ABS, Modified, NEG, as_constant, constant};

/// The width of the sources of the multiplies that take one vector slot.
const SHORT_MULTIPLY_BITS: u32 = 24;

/// The ALU operation that is a generic one, source for source.
fn direct(opcode: Opcode) -> Option<AluOp> {
    Some(match opcode {
        Opcode::SUB => AluOp::SubInt,
        Opcode::AND => AluOp::And,
        Opcode::OR => AluOp::Or,
        Opcode::XOR => AluOp::Xor,
        Opcode::SHL => AluOp::Lshl,
        Opcode::LSHR => AluOp::Lshr,
        Opcode::ASHR => AluOp::Ashr,
        Opcode::UMULH => AluOp::MulHiUint,
        Opcode::SMULH => AluOp::MulHiInt,
        Opcode::FSHR => AluOp::BitAlign,
        Opcode::SMIN => AluOp::MinInt,
        Opcode::SMAX => AluOp::MaxInt,
        Opcode::UMIN => AluOp::MinUint,
        Opcode::UMAX => AluOp::MaxUint,
        Opcode::CTPOP => AluOp::Bcnt,
        Opcode::BITREVERSE => AluOp::Bfrev,
        Opcode::FADD => AluOp::Add,
        Opcode::FMUL => AluOp::MulIeee,
        Opcode::FMULADD => AluOp::MulAddIeee,
        Opcode::FMA => AluOp::Fma,
        Opcode::MINNUM | Opcode::MINIMUMNUM => AluOp::MinDx10,
        Opcode::MAXNUM | Opcode::MAXIMUMNUM => AluOp::MaxDx10,
        Opcode::FLOOR => AluOp::Floor,
        Opcode::CEIL => AluOp::Ceil,
        Opcode::FTRUNC => AluOp::Trunc,
        Opcode::RINT => AluOp::RndNe,
        Opcode::RCP_APPROX => AluOp::Recip,
        Opcode::RSQ_APPROX => AluOp::RecipSqrt,
        Opcode::SQRT_APPROX => AluOp::Sqrt,
        Opcode::EXP2_APPROX => AluOp::Exp,
        Opcode::LOG2_APPROX => AluOp::Log,
        Opcode::SITOFP => AluOp::IntToFlt,
        Opcode::UITOFP => AluOp::UintToFlt,
        Opcode::FPEXT => AluOp::Flt16ToFlt32,
        Opcode::FPTRUNC => AluOp::Flt32ToFlt16,
        _ => return None,
    })
}

/// `source` with its sign flipped.
fn negated(source: Operand) -> Operand {
    as_constant(source).map_or(source.with(NEG), |bits| constant(bits ^ SIGN))
}

impl Context<'_> {
    /// The result of `inst`, if it is arithmetic on legal types.
    pub(super) fn arithmetic(&mut self, inst: Inst) -> Option<Operand> {
        let func = self.input;
        let (data, sources) = (func[inst], func.sources(inst));
        let fits = |operand: &Operand| operand.ty().bits() <= 32 && !operand.ty().is_vector();
        if func.results(inst).len() != 1 || sources.len() > 3 || !func.operands(inst).iter().all(fits) {
            return (data.opcode == Opcode::TRUNC).then(|| self.truncate_wide(inst))?;
        }
        let source = |index: usize| sources.get(index).copied().unwrap_or_default();
        let (ty, generic) = (func.result(inst).ty(), [source(0), source(1), source(2)]);
        let (a, b, c) = (self.get(generic[0]), self.get(generic[1]), self.get(generic[2]));
        Some(match data.opcode {
            Opcode::ADD | Opcode::PTR_ADD => self.add(generic[0], generic[1]),
            Opcode::OR if data.flags.contains(Flags::DISJOINT) && self.short_product(generic[0]).is_some() => {
                self.add(generic[0], generic[1])
            }
            Opcode::MUL => self.multiply(generic[0], generic[1]),
            Opcode::XOR if b == constant(u32::MAX) => self.alu(AluOp::Not, &[a]),
            Opcode::FSHL => self.funnel_left(a, b, c),
            Opcode::ABS => {
                let opposite = self.alu(AluOp::SubInt, &[constant(0), a]);
                self.alu(AluOp::MaxInt, &[a, opposite])
            }
            Opcode::CTLZ | Opcode::CTTZ => {
                let count = self.alu(if data.opcode == Opcode::CTLZ { AluOp::FfbhUint } else { AluOp::Ffbl }, &[a]);
                if data.flags.contains(Flags::NONZERO) {
                    count
                } else {
                    self.alu(AluOp::MinUint, &[count, constant(32)])
                }
            }
            Opcode::BSWAP => {
                let [odd, even] = [8, 24].map(|count| self.alu(AluOp::BitAlign, &[a, a, constant(count)]));
                self.alu(AluOp::Bfi, &[constant(0xFF00_FF00), odd, even])
            }
            Opcode::ICMP => self.compare_ints(data.int_predicate(), a, b),
            Opcode::FCMP => self.compare_floats(data.float_predicate(), a, b),
            Opcode::SELECT => self.alu(AluOp::CndEInt, &[a, c, b]),
            Opcode::TRUNC if ty == Type::I1 => self.alu(AluOp::BfeInt, &[a, constant(0), constant(1)]),
            Opcode::TRUNC => a,
            Opcode::ZEXT => self.zero_extended(generic[0]),
            Opcode::SEXT if generic[0].ty() == Type::I1 => a,
            Opcode::SEXT => self.alu(AluOp::BfeInt, &[a, constant(0), constant(generic[0].ty().bits())]),
            Opcode::FSUB => self.alu(AluOp::Add, &[a, negated(b)]),
            Opcode::FNEG => self.alu(AluOp::Mov, &[negated(a)]),
            Opcode::FABS => self.alu(AluOp::Mov, &[as_constant(a).map_or(a.with(ABS), |bits| constant(bits & !SIGN))]),
            Opcode::COPYSIGN => self.alu(AluOp::Bfi, &[constant(!SIGN), a, b]),
            Opcode::CANONICALIZE => self.alu(AluOp::MulIeee, &[a, constant(1f32.to_bits())]),
            Opcode::SIN_TURNS | Opcode::COS_TURNS => {
                // The hardware takes half a turn either way. This difference is exact.
                let whole = self.alu(AluOp::RndNe, &[a]);
                let turns = self.alu(AluOp::Add, &[a, negated(whole)]);
                self.alu(if data.opcode == Opcode::SIN_TURNS { AluOp::Sin } else { AluOp::Cos }, &[turns])
            }
            Opcode::FPTOSI | Opcode::FPTOUI => {
                let whole = self.alu(AluOp::Trunc, &[a]);
                self.alu(if data.opcode == Opcode::FPTOSI { AluOp::FltToInt } else { AluOp::FltToUint }, &[whole])
            }
            opcode => {
                let op = direct(opcode)?;
                self.alu(op, &[a, b, c][..op.sources()])
            }
        })
    }

    /// The low dword of a `trunc` from several.
    fn truncate_wide(&mut self, inst: Inst) -> Option<Operand> {
        let (ty, [source]) = (self.input.result(inst).ty(), self.input.args(inst));
        (ty.bits() <= 32 && ty != Type::I1 && !ty.is_vector()).then(|| self.get(source))
    }

    /// A generic integer of up to 32 bits, with zeros above it.
    pub(super) fn zero_extended(&mut self, generic: Operand) -> Operand {
        let (bits, dword) = (generic.ty().bits(), self.get(generic));
        let func = self.input;
        let unwrapped = self.made_by(generic, Opcode::BITCAST).map_or(generic, |([source], _)| source);
        let is_clean = match func.producer(unwrapped).map(|inst| (func.opcode(inst), inst)) {
            _ if bits == 1 => false,
            Some((Opcode::LOAD | Opcode::FPTRUNC, _)) => true,
            Some((Opcode::TRUNC, inst)) => self.state.known.of(func.sources(inst)[0]).unsigned_bits() <= bits,
            _ => bits >= 32 || generic.is_const(),
        };
        if is_clean { dword } else { self.alu(AluOp::And, &[dword, constant(u32::MAX >> (32 - bits))]) }
    }

    /// The 24-bit multiply and multiply-add that are right for these factors, if any are.
    fn short_multiply(&self, factors: [Operand; 2]) -> Option<[AluOp; 2]> {
        let bits = factors.map(|factor| self.state.known.of(factor));
        if bits.iter().all(|bits| bits.unsigned_bits() <= SHORT_MULTIPLY_BITS) {
            return Some([AluOp::MulUint24, AluOp::MulAddUint24]);
        }
        let is_signed =
            self.processor == Processor::Cayman && bits.iter().all(|bits| bits.signed_bits() <= SHORT_MULTIPLY_BITS);
        is_signed.then_some([AluOp::MulInt24, AluOp::MulAddInt24])
    }

    /// The multiply-add and factors that give `generic`, if it is a short product or shift with no other use.
    fn short_product(&self, generic: Operand) -> Option<(AluOp, [Operand; 2])> {
        let func = self.input;
        let inst = func.producer(generic)?;
        let factors = match func.opcode(inst) {
            Opcode::MUL => func.args(inst),
            Opcode::SHL => {
                [func.sources(inst)[0], constant(1u32.checked_shl(func.sources(inst)[1].as_const()? as u32)?)]
            }
            _ => return None,
        };
        let [_, multiply_add] = self.short_multiply(factors)?;
        Some((multiply_add, factors))
    }

    fn add(&mut self, a: Operand, b: Operand) -> Operand {
        for (product, addend) in [(b, a), (a, b)] {
            if self.get(addend) == constant(0) {
                return self.get(product);
            }
            if let Some((op, [x, y])) = self.short_product(product) {
                return self.alu(op, &[x, y, addend].map(|source| self.get(source)));
            }
        }
        self.alu(AluOp::AddInt, &[self.get(a), self.get(b)])
    }

    fn multiply(&mut self, a: Operand, b: Operand) -> Operand {
        let sources = [self.get(a), self.get(b)];
        if let Some([op, _]) = self.short_multiply([a, b]) {
            return self.alu(op, &sources);
        }
        // On Cayman a full multiply takes all four slots, where a shift and an add take two.
        let factor = as_constant(sources[1]).filter(|_| self.processor == Processor::Cayman);
        for (op, step) in [(AluOp::AddInt, u32::MAX), (AluOp::SubInt, 1)] {
            if let Some(power) = factor.map(|factor| factor.wrapping_add(step)).filter(|power| power.is_power_of_two())
            {
                let shifted = self.alu(AluOp::Lshl, &[sources[0], constant(power.ilog2())]);
                return self.alu(op, &[shifted, sources[0]]);
            }
        }
        self.alu(AluOp::MulLoInt, &sources)
    }

    fn funnel_left(&mut self, high: Operand, low: Operand, count: Operand) -> Operand {
        match as_constant(count).map(|count| count % 32) {
            Some(0) => high,
            Some(count) => self.alu(AluOp::BitAlign, &[high, low, constant(32 - count)]),
            None if high == low => {
                let opposite = self.alu(AluOp::SubInt, &[constant(0), count]);
                self.alu(AluOp::BitAlign, &[high, low, opposite])
            }
            None => {
                let upper = self.alu(AluOp::Lshr, &[high, constant(1)]);
                let lower = self.alu(AluOp::BitAlign, &[high, low, constant(1)]);
                let rest = self.alu(AluOp::Not, &[count]);
                self.alu(AluOp::BitAlign, &[upper, lower, rest])
            }
        }
    }

    fn compare_ints(&mut self, predicate: IntPredicate, a: Operand, b: Operand) -> Operand {
        let op = match predicate {
            IntPredicate::Eq => AluOp::SetEInt,
            IntPredicate::Ne => AluOp::SetNeInt,
            IntPredicate::Sgt => AluOp::SetGtInt,
            IntPredicate::Sge => AluOp::SetGeInt,
            IntPredicate::Ugt => AluOp::SetGtUint,
            IntPredicate::Uge => AluOp::SetGeUint,
            _ => return self.compare_ints(predicate.swapped(), b, a),
        };
        self.alu(op, &[a, b])
    }

    fn compare_floats(&mut self, predicate: FloatPredicate, a: Operand, b: Operand) -> Operand {
        use FloatPredicate::*;
        let (combine, first, second) = match predicate {
            False => return constant(0),
            True => return constant(u32::MAX),
            Oeq => return self.alu(AluOp::SetEDx10, &[a, b]),
            Une => return self.alu(AluOp::SetNeDx10, &[a, b]),
            Ogt => return self.alu(AluOp::SetGtDx10, &[a, b]),
            Oge => return self.alu(AluOp::SetGeDx10, &[a, b]),
            Olt | Ole => return self.compare_floats(predicate.swapped(), b, a),
            Ugt | Uge | Ult | Ule | Ueq => {
                let opposite = self.compare_floats(predicate.inverse(), a, b);
                return self.alu(AluOp::Not, &[opposite]);
            }
            Ord | Uno if a == b || as_constant(b).is_some_and(|bits| !f32::from_bits(bits).is_nan()) => {
                return self.compare_floats(if predicate == Ord { Oeq } else { Une }, a, a);
            }
            Ord => (AluOp::And, (Oeq, a, a), (Oeq, b, b)),
            Uno => (AluOp::Or, (Une, a, a), (Une, b, b)),
            One => (AluOp::Or, (Ogt, a, b), (Ogt, b, a)),
        };
        let halves = [first, second].map(|(predicate, a, b)| self.compare_floats(predicate, a, b));
        self.alu(combine, &halves)
    }
}
