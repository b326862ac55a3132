//! The instructions that only compute, lane by lane.

use crate::{code::Code, ids::Scalars, module::Reader, words::Instruction};
use lanec_ir::{FloatPredicate, IntPredicate, Opcode, Operand, Result, Type};
use spirv::Op;

fn integer_opcode(op: Op) -> Option<Opcode> {
    Some(match op {
        Op::IAdd => Opcode::ADD,
        Op::ISub => Opcode::SUB,
        Op::IMul => Opcode::MUL,
        Op::UDiv => Opcode::UDIV,
        Op::SDiv => Opcode::SDIV,
        Op::UMod => Opcode::UREM,
        Op::SRem => Opcode::SREM,
        Op::BitwiseAnd | Op::LogicalAnd => Opcode::AND,
        Op::BitwiseOr | Op::LogicalOr => Opcode::OR,
        Op::BitwiseXor | Op::LogicalNotEqual => Opcode::XOR,
        _ => return None,
    })
}

fn float_opcode(op: Op) -> Option<Opcode> {
    Some(match op {
        Op::FAdd => Opcode::FADD,
        Op::FSub => Opcode::FSUB,
        Op::FMul => Opcode::FMUL,
        Op::FDiv => Opcode::FDIV,
        _ => return None,
    })
}

fn int_predicate(op: Op) -> Option<IntPredicate> {
    Some(match op {
        Op::IEqual | Op::LogicalEqual | Op::PtrEqual => IntPredicate::Eq,
        Op::INotEqual | Op::PtrNotEqual => IntPredicate::Ne,
        Op::UGreaterThan => IntPredicate::Ugt,
        Op::SGreaterThan => IntPredicate::Sgt,
        Op::UGreaterThanEqual => IntPredicate::Uge,
        Op::SGreaterThanEqual => IntPredicate::Sge,
        Op::ULessThan => IntPredicate::Ult,
        Op::SLessThan => IntPredicate::Slt,
        Op::ULessThanEqual => IntPredicate::Ule,
        Op::SLessThanEqual => IntPredicate::Sle,
        _ => return None,
    })
}

fn float_predicate(op: Op) -> Option<FloatPredicate> {
    Some(match op {
        Op::FOrdEqual => FloatPredicate::Oeq,
        Op::FUnordEqual => FloatPredicate::Ueq,
        Op::FOrdNotEqual => FloatPredicate::One,
        Op::FUnordNotEqual => FloatPredicate::Une,
        Op::FOrdLessThan => FloatPredicate::Olt,
        Op::FUnordLessThan => FloatPredicate::Ult,
        Op::FOrdGreaterThan => FloatPredicate::Ogt,
        Op::FUnordGreaterThan => FloatPredicate::Ugt,
        Op::FOrdLessThanEqual => FloatPredicate::Ole,
        Op::FUnordLessThanEqual => FloatPredicate::Ule,
        Op::FOrdGreaterThanEqual => FloatPredicate::Oge,
        Op::FUnordGreaterThanEqual => FloatPredicate::Uge,
        _ => return None,
    })
}

/// The smallest `f16` that is not denormal.
const LEAST_NORMAL_HALF: f64 = 1.0 / 16384.0;

impl Reader<'_> {
    /// Calls `compute` on each lane of the `N` operands from index `first` on. They have as many lanes as the
    /// result, all of one type, which `fits`.
    #[inline]
    pub(super) fn lanewise<const N: usize>(
        &mut self,
        inst: &Instruction,
        first: usize,
        fits: impl Fn(Type) -> bool,
        mut compute: impl FnMut(&mut Code, [Operand; N]) -> Operand,
    ) -> Result<Scalars> {
        let (_, count) = self.result_shape(inst)?;
        let mut sources: [Scalars; N] = std::array::from_fn(|_| Scalars::new());
        sources[0] = self.source(inst, first, count, fits)?;
        let ty = sources[0][0].ty();
        for (index, source) in sources.iter_mut().enumerate().skip(1) {
            *source = self.source(inst, first + index, count, |other| other == ty)?;
        }
        Ok((0..count).map(|lane| compute(&mut self.code, std::array::from_fn(|index| sources[index][lane]))).collect())
    }

    /// An instruction that touches no memory, and so may also be a specialisation constant's.
    pub(crate) fn compute(&mut self, inst: &Instruction) -> Result<()> {
        self.choose_float_flags(inst);
        let one = |scalar| Scalars::from_elem(scalar, 1);
        let scalars = match inst.op {
            op if let Some(opcode) = integer_opcode(op) => {
                self.lanewise::<2>(inst, 2, Type::is_int, |code, both| code.same(opcode, both))?
            }
            op if let Some(opcode) = float_opcode(op) => {
                self.lanewise::<2>(inst, 2, Type::is_float, |code, both| code.same(opcode, both))?
            }
            op if let Some(predicate) = int_predicate(op) => {
                self.lanewise(inst, 2, |ty| !ty.is_float(), |code, [a, b]| code.icmp(predicate, a, b))?
            }
            op if let Some(predicate) = float_predicate(op) => {
                self.lanewise(inst, 2, Type::is_float, |code, [a, b]| code.fcmp(predicate, a, b))?
            }
            Op::CompositeExtract => return self.extract(inst),
            Op::CopyObject | Op::CopyLogical | Op::ExpectKHR => return self.alias(inst, inst.arg(2)?),
            Op::CompositeConstruct => self.concatenate(inst)?,
            Op::CompositeInsert => self.insert(inst)?,
            Op::VectorShuffle => self.shuffle(inst)?,
            Op::VectorExtractDynamic => one(self.extract_dynamic(inst)?),
            Op::VectorInsertDynamic => self.insert_dynamic(inst)?,
            Op::Select => self.select(inst)?,
            Op::Any | Op::All => {
                let (lanes, opcode) = (
                    self.vector(inst, 2, |ty| ty == Type::I1)?,
                    if inst.op == Op::Any { Opcode::OR } else { Opcode::AND },
                );
                one(lanes[1..].iter().fold(lanes[0], |all, &lane| self.code.same(opcode, [all, lane])))
            }
            Op::FNegate | Op::FRem | Op::FMod | Op::IsNan | Op::IsInf | Op::QuantizeToF16 => self.float(inst)?,
            op if (Op::ConvertFToU..=Op::FConvert).contains(&op)
                || matches!(op, Op::ConvertPtrToU | Op::ConvertUToPtr | Op::Bitcast) =>
            {
                self.convert(inst)?
            }
            op if op == Op::Transpose || (Op::VectorTimesScalar..=Op::Dot).contains(&op) => {
                self.linear_algebra(inst)?
            }
            _ => self.integer(inst)?,
        };
        self.define(inst, &scalars)
    }

    fn float(&mut self, inst: &Instruction) -> Result<Scalars> {
        if matches!(inst.op, Op::FRem | Op::FMod) {
            let round = if inst.op == Op::FRem { Opcode::FTRUNC } else { Opcode::FLOOR };
            return self.lanewise(inst, 2, Type::is_float, |code, [a, b]| {
                let quotient = code.same(Opcode::FDIV, [a, b]);
                let (whole, negated) = (code.same(round, [quotient]), code.same(Opcode::FNEG, [b]));
                code.multiply_add(negated, whole, a)
            });
        }
        self.lanewise(inst, 2, Type::is_float, |code, [number]| match inst.op {
            Op::FNegate => code.same(Opcode::FNEG, [number]),
            Op::IsNan => code.fcmp(FloatPredicate::Uno, number, number),
            Op::IsInf => {
                let magnitude = code.same(Opcode::FABS, [number]);
                code.fcmp_with(FloatPredicate::Oeq, magnitude, f64::INFINITY)
            }
            _ => {
                let half = code.resize(number, Type::F16, true);
                let rounded = code.resize(half, number.ty(), true);
                let magnitude = code.same(Opcode::FABS, [rounded]);
                let is_tiny = code.fcmp_with(FloatPredicate::Olt, magnitude, LEAST_NORMAL_HALF);
                code.select(is_tiny, Operand::constant(number.ty(), 0), rounded)
            }
        })
    }

    fn convert(&mut self, inst: &Instruction) -> Result<Scalars> {
        let (to, count) = self.result_shape(inst)?;
        let sources = self.vector(inst, 2, |_| true)?;
        if inst.op == Op::Bitcast {
            return self.regroup(inst, &sources, to, count);
        }
        let from = sources[0].ty();
        inst.require(match inst.op {
            Op::ConvertFToU | Op::ConvertFToS => from.is_float() && to.is_int(),
            Op::ConvertSToF | Op::ConvertUToF => from.is_int() && to.is_float(),
            Op::FConvert => from.is_float() && to.is_float(),
            Op::ConvertPtrToU => from.is_pointer() && to.is_int(),
            Op::ConvertUToPtr => from.is_int() && to.is_pointer(),
            _ => from.is_int() && to.is_int(),
        })?;
        let code = &mut self.code;
        let convert = |source| match inst.op {
            // Out of range the result is undefined but no poison, and the hardware clamps at no cost.
            Op::ConvertFToU if to == Type::I32 => code.op(Opcode::FPTOUI_SAT, to, &[source]),
            Op::ConvertFToS if to == Type::I32 => code.op(Opcode::FPTOSI_SAT, to, &[source]),
            Op::ConvertFToU => code.op(Opcode::FPTOUI, to, &[source]),
            Op::ConvertFToS => code.op(Opcode::FPTOSI, to, &[source]),
            Op::ConvertSToF => code.op(Opcode::SITOFP, to, &[source]),
            Op::ConvertUToF => code.op(Opcode::UITOFP, to, &[source]),
            Op::ConvertPtrToU | Op::ConvertUToPtr => {
                let bits = code.bitcast(source, from.as_int());
                let bits = code.resize(bits, to.as_int(), false);
                code.bitcast(bits, to)
            }
            _ => code.resize(source, to, inst.op == Op::SConvert),
        };
        Ok(sources.into_iter().map(convert).collect())
    }
}
