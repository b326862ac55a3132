//! Integer instructions that take more than one of ours, or give more than one result.

use crate::{code::Code, ids::Scalars, module::Reader, words::Instruction};
use lanec_ir::{IntPredicate, Opcode, Operand, Result, Type};
use spirv::Op;

impl Code {
    /// The remainder with the divisor's sign.
    fn modulo(&mut self, dividend: Operand, divisor: Operand) -> Operand {
        let positive = divisor.as_signed().filter(|&divisor| divisor > 0);
        if let Some(divisor) = positive.filter(|divisor| divisor.count_ones() == 1) {
            return self.with_int(Opcode::AND, dividend, divisor - 1);
        }
        let remainder = self.same(Opcode::SREM, [dividend, divisor]);
        let moved = self.same(Opcode::ADD, [remainder, divisor]);
        if positive.is_some() {
            // A negative remainder is the greater as an unsigned number, and any other the lesser.
            return self.same(Opcode::UMIN, [remainder, moved]);
        }
        let signs = self.same(Opcode::XOR, [remainder, divisor]);
        let (differ, is_left) =
            (self.icmp_with(IntPredicate::Slt, signs, 0), self.icmp_with(IntPredicate::Ne, remainder, 0));
        let moves = self.same(Opcode::AND, [differ, is_left]);
        self.select(moves, moved, remainder)
    }

    /// A shift by a count modulo the width. SPIR-V leaves a larger count undefined, but not poison.
    pub(super) fn shift(&mut self, opcode: Opcode, number: Operand, count: Operand) -> Operand {
        let count = self.resize(count, number.ty(), false);
        let count = self.with_int(Opcode::AND, count, (number.ty().bits() - 1).into());
        self.same(opcode, [number, count])
    }

    /// `count` low ones, from none to all, in a `ty`.
    fn low_ones(&mut self, ty: Type, count: Operand) -> Operand {
        let (above, is_whole) = (
            self.shift(Opcode::SHL, Operand::int(ty, -1), count),
            self.icmp_with(IntPredicate::Uge, count, ty.bits().into()),
        );
        let ones = self.with_int(Opcode::XOR, above, -1);
        self.select(is_whole, Operand::int(ty, -1), ones)
    }

    /// The `count` bits of `number` from `offset` up, with zeros or their sign above them.
    pub(super) fn bit_field(&mut self, number: Operand, offset: Operand, count: Operand, signed: bool) -> Operand {
        let ty = number.ty();
        if !signed {
            let (moved, ones) = (self.shift(Opcode::LSHR, number, offset), self.low_ones(ty, count));
            return self.same(Opcode::AND, [moved, ones]);
        }
        let [offset, count] = [offset, count].map(|operand| self.resize(operand, ty, false));
        let spare = self.same(Opcode::SUB, [Operand::int(ty, ty.bits().into()), count]);
        let above = self.same(Opcode::SUB, [spare, offset]);
        let raised = self.shift(Opcode::SHL, number, above);
        let (field, is_empty) = (self.shift(Opcode::ASHR, raised, spare), self.icmp_with(IntPredicate::Eq, count, 0));
        self.select(is_empty, Operand::int(ty, 0), field)
    }

    fn insert_field(&mut self, [number, field]: [Operand; 2], offset: Operand, count: Operand) -> Operand {
        let ones = self.low_ones(number.ty(), count);
        let [mask, field] = [ones, field].map(|bits| self.shift(Opcode::SHL, bits, offset));
        let others = self.with_int(Opcode::XOR, mask, -1);
        let parts = [(field, mask), (number, others)].map(|(bits, mask)| self.same(Opcode::AND, [bits, mask]));
        self.same(Opcode::OR, parts)
    }
}

impl Reader<'_> {
    pub(super) fn integer(&mut self, inst: &Instruction) -> Result<Scalars> {
        match inst.op {
            Op::SNegate => self.lanewise(inst, 2, Type::is_int, |code, [number]| {
                code.same(Opcode::SUB, [Operand::int(number.ty(), 0), number])
            }),
            Op::Not | Op::LogicalNot => {
                self.lanewise(inst, 2, Type::is_int, |code, [number]| code.with_int(Opcode::XOR, number, -1))
            }
            Op::SMod => self.lanewise(inst, 2, Type::is_int, |code, [a, b]| code.modulo(a, b)),
            Op::BitReverse => {
                self.lanewise::<1>(inst, 2, Type::is_int, |code, number| code.same(Opcode::BITREVERSE, number))
            }
            Op::BitCount => {
                let (to, _) = self.result_shape(inst)?;
                inst.require(to.is_int())?;
                self.lanewise::<1>(inst, 2, Type::is_int, |code, number| {
                    let ones = code.same(Opcode::CTPOP, number);
                    code.resize(ones, to, false)
                })
            }
            Op::ShiftLeftLogical => self.shift(inst, Opcode::SHL),
            Op::ShiftRightLogical => self.shift(inst, Opcode::LSHR),
            Op::ShiftRightArithmetic => self.shift(inst, Opcode::ASHR),
            Op::BitFieldUExtract | Op::BitFieldSExtract => {
                let (offset, count) = (self.scalar(inst, 3, Type::is_int)?, self.scalar(inst, 4, Type::is_int)?);
                self.lanewise(inst, 2, Type::is_int, |code, [number]| {
                    code.bit_field(number, offset, count, inst.op == Op::BitFieldSExtract)
                })
            }
            Op::BitFieldInsert => {
                let (offset, count) = (self.scalar(inst, 4, Type::is_int)?, self.scalar(inst, 5, Type::is_int)?);
                self.lanewise(inst, 2, Type::is_int, |code, both| code.insert_field(both, offset, count))
            }
            Op::IAddCarry => self.two_results(inst, Opcode::UADD_OVERFLOW),
            Op::ISubBorrow => self.two_results(inst, Opcode::USUB_OVERFLOW),
            Op::UMulExtended => self.two_results(inst, Opcode::UMULH),
            Op::SMulExtended => self.two_results(inst, Opcode::SMULH),
            Op::SDot | Op::SDotAccSat => self.integer_dot(inst, [true, true]),
            Op::UDot | Op::UDotAccSat => self.integer_dot(inst, [false, false]),
            Op::SUDot | Op::SUDotAccSat => self.integer_dot(inst, [true, false]),
            _ => Err(inst.unsupported("")),
        }
    }

    fn shift(&mut self, inst: &Instruction, opcode: Opcode) -> Result<Scalars> {
        let numbers = self.vector(inst, 2, Type::is_int)?;
        let counts = self.source(inst, 3, numbers.len(), Type::is_int)?;
        Ok(numbers.into_iter().zip(counts).map(|(number, count)| self.code.shift(opcode, number, count)).collect())
    }

    /// The low halves of all lanes, then their high halves or carries.
    fn two_results(&mut self, inst: &Instruction, opcode: Opcode) -> Result<Scalars> {
        let left = self.vector(inst, 2, Type::is_int)?;
        let ty = left[0].ty();
        let right = self.source(inst, 3, left.len(), |other| other == ty)?;
        let both = |(a, b)| {
            if matches!(opcode, Opcode::UMULH | Opcode::SMULH) {
                return (self.code.same(Opcode::MUL, [a, b]), self.code.same(opcode, [a, b]));
            }
            let [low, carry] = self.code.builder().op2(opcode, [ty, Type::I1], &[a, b]);
            (low, self.code.resize(carry, ty, false))
        };
        let (low, high): (Scalars, Scalars) = left.into_iter().zip(right).map(both).unzip();
        Ok(low.into_iter().chain(high).collect())
    }

    fn integer_dot(&mut self, inst: &Instruction, signed: [bool; 2]) -> Result<Scalars> {
        let ((ty, _), left) = (self.result_shape(inst)?, self.vector(inst, 2, Type::is_int)?);
        let mut factors = [self.source(inst, 3, left.len(), |other| other == left[0].ty())?, left];
        factors.reverse();
        inst.require(ty.is_int())?;
        let is_four_bytes = matches!((factors[0].len(), factors[0][0].ty()), (1, Type::I32) | (4, Type::I8));
        let sum = if is_four_bytes && signed[0] == signed[1] {
            let [a, b] = factors.map(|lanes| self.regroup(inst, &lanes, Type::I32, 1));
            let sum =
                self.code.same(if signed[0] { Opcode::SDOT4 } else { Opcode::UDOT4 }, [a?[0], b?[0], Operand::i32(0)]);
            self.code.resize(sum, ty, signed[0])
        } else {
            if is_four_bytes {
                factors =
                    [self.regroup(inst, &factors[0], Type::I8, 4)?, self.regroup(inst, &factors[1], Type::I8, 4)?];
            }
            factors[0].iter().zip(&factors[1]).fold(Operand::int(ty, 0), |sum, (&a, &b)| {
                let both = [self.code.resize(a, ty, signed[0]), self.code.resize(b, ty, signed[1])];
                let product = self.code.same(Opcode::MUL, both);
                self.code.same(Opcode::ADD, [sum, product])
            })
        };
        if matches!(inst.op, Op::SDot | Op::UDot | Op::SUDot) {
            return Ok(Scalars::from_elem(sum, 1));
        }
        let start = self.scalar(inst, 4, |other| other == ty)?;
        Ok(Scalars::from_elem(
            self.code.same(if signed[0] { Opcode::SADD_SAT } else { Opcode::UADD_SAT }, [sum, start]),
            1,
        ))
    }
}
