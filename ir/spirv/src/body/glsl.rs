//! The extended instruction set GLSL.std.450.

use super::elementary::is_elementary;
use crate::{code::Code, ids::Scalars, module::Reader, types::MatrixLayout, words::Instruction};
use lanec_ir::{Flags, FloatPredicate, IntPredicate, Opcode, Operand, Result, Type};
use spirv::GLOp;

/// The index of an extended instruction's first source.
const FIRST: usize = 4;

fn rounding(function: GLOp) -> Option<Opcode> {
    Some(match function {
        GLOp::Round | GLOp::RoundEven => Opcode::RINT,
        GLOp::Trunc => Opcode::FTRUNC,
        GLOp::Floor => Opcode::FLOOR,
        GLOp::Ceil => Opcode::CEIL,
        GLOp::Fract => Opcode::FRACT,
        GLOp::FAbs => Opcode::FABS,
        _ => return None,
    })
}

/// The opcodes with which a minimum, a maximum or a clamp takes in one source after another.
fn bounds(function: GLOp) -> Option<(Opcode, Option<Opcode>)> {
    Some(match function {
        GLOp::FMin | GLOp::NMin => (Opcode::MINNUM, None),
        GLOp::FMax | GLOp::NMax => (Opcode::MAXNUM, None),
        GLOp::UMin => (Opcode::UMIN, None),
        GLOp::UMax => (Opcode::UMAX, None),
        GLOp::SMin => (Opcode::SMIN, None),
        GLOp::SMax => (Opcode::SMAX, None),
        GLOp::FClamp | GLOp::NClamp => (Opcode::MAXNUM, Some(Opcode::MINNUM)),
        GLOp::UClamp => (Opcode::UMAX, Some(Opcode::UMIN)),
        GLOp::SClamp => (Opcode::SMAX, Some(Opcode::SMIN)),
        _ => return None,
    })
}

/// A float in [0, 1] or [-1, 1] as an integer that uses all of its bits.
#[derive(Clone, Copy, Debug)]
struct Normalised {
    ty: Type,
    signed: bool,
}

impl Normalised {
    fn of(function: GLOp) -> Option<Self> {
        let (ty, signed) = match function {
            GLOp::PackSnorm4x8 | GLOp::UnpackSnorm4x8 => (Type::I8, true),
            GLOp::PackUnorm4x8 | GLOp::UnpackUnorm4x8 => (Type::I8, false),
            GLOp::PackSnorm2x16 | GLOp::UnpackSnorm2x16 => (Type::I16, true),
            GLOp::PackUnorm2x16 | GLOp::UnpackUnorm2x16 => (Type::I16, false),
            _ => return None,
        };
        Some(Self { ty, signed })
    }

    fn one(self) -> f64 {
        (self.ty.lane_mask() >> u32::from(self.signed)) as f64
    }

    fn encode(self, code: &mut Code, number: Operand) -> Operand {
        let clamped = code.clamp(number, if self.signed { -1.0 } else { 0.0 }, 1.0);
        let scaled = code.with_float(Opcode::FMUL, clamped, self.one());
        let rounded = code.same(Opcode::RINT, [scaled]);
        let whole = code.op(Opcode::FPTOSI, Type::I32, &[rounded]);
        code.resize(whole, self.ty, true)
    }

    fn decode(self, code: &mut Code, bits: Operand) -> Operand {
        let whole = code.resize(bits, Type::I32, self.signed);
        let number = code.op(if self.signed { Opcode::SITOFP } else { Opcode::UITOFP }, Type::F32, &[whole]);
        let scaled = code.with_float(Opcode::FDIV, number, self.one());
        if self.signed { code.with_float(Opcode::MAXNUM, scaled, -1.0) } else { scaled }
    }
}

impl Code {
    fn clamp(&mut self, number: Operand, least: f64, most: f64) -> Operand {
        let raised = self.with_float(Opcode::MAXNUM, number, least);
        self.with_float(Opcode::MINNUM, raised, most)
    }

    fn float_sign(&mut self, number: Operand) -> Operand {
        let is_positive = self.fcmp_with(FloatPredicate::Ogt, number, 0.0);
        let at_most_one = self.select(is_positive, Operand::float(number.ty(), 1.0), number);
        let is_negative = self.fcmp_with(FloatPredicate::Olt, number, 0.0);
        self.select(is_negative, Operand::float(number.ty(), -1.0), at_most_one)
    }

    fn mix(&mut self, [from, to, share]: [Operand; 3]) -> Operand {
        // Unlike `from + (to - from) * share`, this gives exactly `to` at the end.
        let negated = self.same(Opcode::FNEG, [from]);
        let rest = self.multiply_add(negated, share, from);
        self.multiply_add(to, share, rest)
    }

    fn smooth_step(&mut self, [low, high, number]: [Operand; 3]) -> Operand {
        let spans = [number, high].map(|end| self.same(Opcode::FSUB, [end, low]));
        let share = self.same(Opcode::FDIV, spans);
        let share = self.clamp(share, 0.0, 1.0);
        let [slope, start] = [-2.0, 3.0].map(|constant| Operand::float(share.ty(), constant));
        let factors = [self.same(Opcode::FMUL, [share, share]), self.multiply_add(share, slope, start)];
        self.same(Opcode::FMUL, factors)
    }

    /// The place of the lowest one, or -1.
    pub(super) fn lowest_one(&mut self, number: Operand) -> Operand {
        let (place, is_zero) = (self.same(Opcode::CTTZ, [number]), self.icmp_with(IntPredicate::Eq, number, 0));
        self.select(is_zero, Operand::int(number.ty(), -1), place)
    }

    /// The place of the highest one, or -1.
    pub(super) fn highest_one(&mut self, number: Operand) -> Operand {
        let zeros = self.same(Opcode::CTLZ, [number]);
        self.same(Opcode::SUB, [Operand::int(number.ty(), (number.ty().bits() - 1).into()), zeros])
    }
}

impl Reader<'_> {
    pub(super) fn glsl(&mut self, inst: &Instruction) -> Result<()> {
        let function = GLOp::from_u32(inst.arg(3)?).ok_or_else(|| inst.unsupported("of this number"))?;
        self.choose_float_flags(inst);
        let scalars = match function {
            _ if is_elementary(function) => self.floats(inst, |code, [number]| code.elementary(function, number))?,
            _ if let Some(opcode) = rounding(function) => {
                self.floats::<1>(inst, |code, number| code.same(opcode, number))?
            }
            _ if let Some((first, second)) = bounds(function) => self.bound(inst, first, second)?,
            GLOp::Radians => {
                self.floats(inst, |code, [angle]| code.with_float(Opcode::FMUL, angle, 1f64.to_radians()))?
            }
            GLOp::Degrees => {
                self.floats(inst, |code, [angle]| code.with_float(Opcode::FMUL, angle, 1f64.to_degrees()))?
            }
            GLOp::FSign => self.floats(inst, |code, [number]| code.float_sign(number))?,
            GLOp::Atan2 => self.floats(inst, |code, [y, x]| code.atan2(y, x))?,
            GLOp::Pow => self.floats(inst, |code, [base, exponent]| code.power(base, exponent))?,
            GLOp::Fma => {
                // A precise one must round the same way wherever it stands.
                let opcode =
                    if self.code.float_flags.contains(Flags::CONTRACT) { Opcode::FMULADD } else { Opcode::FMA };
                self.floats::<3>(inst, |code, sources| code.same(opcode, sources))?
            }
            GLOp::FMix => self.floats(inst, Code::mix)?,
            GLOp::SmoothStep => self.floats(inst, Code::smooth_step)?,
            GLOp::Step => self.floats(inst, |code, [edge, number]| {
                let is_below = code.fcmp(FloatPredicate::Olt, number, edge);
                code.select(is_below, Operand::float(edge.ty(), 0.0), Operand::float(edge.ty(), 1.0))
            })?,
            GLOp::SAbs | GLOp::SSign | GLOp::FindILsb | GLOp::FindUMsb | GLOp::FindSMsb => {
                self.of_integer(inst, function)?
            }
            GLOp::Modf | GLOp::ModfStruct | GLOp::Frexp | GLOp::FrexpStruct => self.split_floats(inst, function)?,
            GLOp::Ldexp => {
                let numbers = self.vector(inst, FIRST, Type::is_float)?;
                let exponents = self.source(inst, FIRST + 1, numbers.len(), Type::is_int)?;
                numbers
                    .into_iter()
                    .zip(exponents)
                    .map(|(number, exponent)| self.code.same(Opcode::LDEXP, [number, exponent]))
                    .collect()
            }
            _ if (GLOp::PackSnorm4x8..=GLOp::PackDouble2x32).contains(&function) => self.pack(inst, function)?,
            _ if (GLOp::UnpackSnorm2x16..=GLOp::UnpackDouble2x32).contains(&function) => self.unpack(inst, function)?,
            GLOp::Determinant | GLOp::MatrixInverse => self.geometry(inst, function)?,
            _ if (GLOp::Length..=GLOp::Refract).contains(&function) => self.geometry(inst, function)?,
            _ => return Err(inst.unsupported(&format!("{function:?}"))),
        };
        self.define(inst, &scalars)
    }

    fn floats<const N: usize>(
        &mut self,
        inst: &Instruction,
        compute: impl FnMut(&mut Code, [Operand; N]) -> Operand,
    ) -> Result<Scalars> {
        self.lanewise(inst, FIRST, Type::is_float, compute)
    }

    fn bound(&mut self, inst: &Instruction, first: Opcode, second: Option<Opcode>) -> Result<Scalars> {
        let fits = if matches!(first, Opcode::MINNUM | Opcode::MAXNUM) { Type::is_float } else { Type::is_int };
        let Some(second) = second else {
            return self.lanewise::<2>(inst, FIRST, fits, |code, both| code.same(first, both));
        };
        self.lanewise(inst, FIRST, fits, |code, [number, least, most]| {
            let raised = code.same(first, [number, least]);
            code.same(second, [raised, most])
        })
    }

    fn of_integer(&mut self, inst: &Instruction, function: GLOp) -> Result<Scalars> {
        let (to, _) = self.result_shape(inst)?;
        inst.require(to.is_int())?;
        self.lanewise(inst, FIRST, Type::is_int, |code, [number]| {
            let result = match function {
                GLOp::SAbs => code.same(Opcode::ABS, [number]),
                GLOp::SSign => {
                    let raised = code.with_int(Opcode::SMAX, number, -1);
                    code.with_int(Opcode::SMIN, raised, 1)
                }
                GLOp::FindILsb => code.lowest_one(number),
                GLOp::FindUMsb => code.highest_one(number),
                _ => {
                    let sign = code.with_int(Opcode::ASHR, number, (number.ty().bits() - 1).into());
                    let differing = code.same(Opcode::XOR, [number, sign]);
                    code.highest_one(differing)
                }
            };
            code.resize(result, to, true)
        })
    }

    /// The fractions of floats, and their whole parts or exponents: in a structure, or through a pointer.
    fn split_floats(&mut self, inst: &Instruction, function: GLOp) -> Result<Scalars> {
        let numbers = self.vector(inst, FIRST, Type::is_float)?;
        let pointer = matches!(function, GLOp::Modf | GLOp::Frexp)
            .then(|| self.pointer(inst, inst.arg(FIRST + 1)?))
            .transpose()?;
        let member = self.types.member(self.result_type(inst)?, 1, MatrixLayout::default()).map(|member| member.ty);
        let second = self.types[pointer.map(|pointer| pointer.pointee).or(member).ok_or_else(|| inst.mismatch())?].lane;
        let is_modf = matches!(function, GLOp::Modf | GLOp::ModfStruct);
        inst.require(is_modf || second.is_int())?;
        let split = |number: Operand| {
            if is_modf {
                let whole = self.code.same(Opcode::FTRUNC, [number]);
                return (self.code.same(Opcode::FSUB, [number, whole]), whole);
            }
            let [fraction, exponent] = self.code.builder().op2(Opcode::FREXP, [number.ty(), Type::I32], &[number]);
            (fraction, self.code.resize(exponent, second, true))
        };
        let (fractions, others): (Scalars, Scalars) = numbers.into_iter().map(split).unzip();
        match pointer {
            Some(pointer) => self.store(inst, pointer, &others).map(|()| fractions),
            None => Ok(fractions.into_iter().chain(others).collect()),
        }
    }

    fn pack(&mut self, inst: &Instruction, function: GLOp) -> Result<Scalars> {
        let (to, _) = self.result_shape(inst)?;
        let lanes =
            self.vector(inst, FIRST, |ty| ty == if function == GLOp::PackDouble2x32 { Type::I32 } else { Type::F32 })?;
        let narrow = |lane| match Normalised::of(function) {
            Some(format) => format.encode(&mut self.code, lane),
            None if function == GLOp::PackHalf2x16 => self.code.resize(lane, Type::F16, true),
            None => lane,
        };
        let parts: Scalars = lanes.into_iter().map(narrow).collect();
        self.regroup(inst, &parts, to, 1)
    }

    fn unpack(&mut self, inst: &Instruction, function: GLOp) -> Result<Scalars> {
        let ((to, count), packed) = (self.result_shape(inst)?, self.scalar(inst, FIRST, |_| true)?);
        let format = Normalised::of(function);
        let part = format.map_or(if function == GLOp::UnpackHalf2x16 { Type::F16 } else { to }, |format| format.ty);
        let parts = self.regroup(inst, &[packed], part, count)?;
        let widen = |lane| match format {
            Some(format) => format.decode(&mut self.code, lane),
            None if function == GLOp::UnpackHalf2x16 => self.code.resize(lane, Type::F32, true),
            None => lane,
        };
        Ok(parts.into_iter().map(widen).collect())
    }
}
