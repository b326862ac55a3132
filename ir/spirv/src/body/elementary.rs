//! The elementary functions, to the precision that Vulkan asks, from the few that a GPU has.

use crate::code::Code;
use lanec_ir::{FloatMode, FloatPredicate, Opcode, Operand, Type};
use spirv::GLOp;
use std::f64::consts::{FRAC_PI_2, LN_2, LOG2_E, PI, TAU};

/// `atan(x) / x` on [0, 1] in powers of `x^2`, the highest first; off by 2e-8 (Abramowitz and Stegun, 4.4.49).
const ATAN: [f64; 9] = [
    0.0028662257,
    -0.0161657367,
    0.0429096138,
    -0.0752896400,
    0.1065626393,
    -0.1420889944,
    0.1999355085,
    -0.3333314528,
    1.0,
];
/// `acos(x) / sqrt(1 - x)` on [0, 1], the highest power first; off by 7e-5 (Abramowitz and Stegun, 4.4.45).
const ACOS: [f64; 4] = [-0.0187293, 0.0742610, -0.2121144, 1.5707288];

impl Code {
    /// The hardware's `approximate` operation. That flushes denormals and is too rough for `f64`, so else `exact`.
    fn approximate(&mut self, approximate: Opcode, exact: Opcode, number: Operand) -> Operand {
        self.same(if self.may_approximate(number.ty()) { approximate } else { exact }, [number])
    }

    fn may_approximate(&self, ty: Type) -> bool {
        ty == Type::F16 || (ty == Type::F32 && self.func.float_mode.contains(FloatMode::FLUSH_F32))
    }

    pub(super) fn square_root(&mut self, number: Operand) -> Operand {
        self.approximate(Opcode::SQRT_APPROX, Opcode::SQRT, number)
    }

    pub(super) fn reciprocal(&mut self, number: Operand) -> Operand {
        self.same(Opcode::FDIV, [Operand::float(number.ty(), 1.0), number])
    }

    pub(super) fn inverse_root(&mut self, number: Operand) -> Operand {
        if self.may_approximate(number.ty()) {
            return self.same(Opcode::RSQ_APPROX, [number]);
        }
        let root = self.square_root(number);
        self.reciprocal(root)
    }

    /// `2^(number * factor)`
    fn exp2_of(&mut self, number: Operand, factor: Operand) -> Operand {
        let exponent = self.same(Opcode::FMUL, [number, factor]);
        self.approximate(Opcode::EXP2_APPROX, Opcode::EXP2, exponent)
    }

    /// `e^(number * factor)`
    fn exp(&mut self, number: Operand, factor: f64) -> Operand {
        self.exp2_of(number, Operand::float(number.ty(), factor * LOG2_E))
    }

    /// `ln(number) * factor`
    fn log(&mut self, number: Operand, factor: f64) -> Operand {
        let bits = self.approximate(Opcode::LOG2_APPROX, Opcode::LOG2, number);
        self.with_float(Opcode::FMUL, bits, factor * LN_2)
    }

    pub(super) fn power(&mut self, base: Operand, exponent: Operand) -> Operand {
        // Shaders square negative numbers in this way, and drivers let them.
        if exponent.as_float() == Some(2.0) {
            return self.same(Opcode::FMUL, [base, base]);
        }
        let bits = self.approximate(Opcode::LOG2_APPROX, Opcode::LOG2, base);
        self.exp2_of(bits, exponent)
    }

    fn of_turns(&mut self, opcode: Opcode, angle: Operand) -> Operand {
        let turns = self.with_float(Opcode::FMUL, angle, TAU.recip());
        self.same(opcode, [turns])
    }

    fn polynomial(&mut self, coefficients: &[f64], x: Operand) -> Operand {
        let constant = |&coefficient: &f64| Operand::float(x.ty(), coefficient);
        coefficients
            .iter()
            .map(constant)
            .reduce(|sum, coefficient| self.multiply_add(sum, x, coefficient))
            .expect("it has terms")
    }

    /// `minuend - angle` if `condition` holds, else `angle`.
    fn mirror_if(&mut self, condition: Operand, minuend: f64, angle: Operand) -> Operand {
        let mirrored = self.same(Opcode::FSUB, [Operand::float(angle.ty(), minuend), angle]);
        self.select(condition, mirrored, angle)
    }

    /// Finds the angle in the first octant, and mirrors it to where the point is.
    pub(super) fn atan2(&mut self, y: Operand, x: Operand) -> Operand {
        let sizes = [y, x].map(|side| self.same(Opcode::FABS, [side]));
        let (least, most) = (self.same(Opcode::MINNUM, sizes), self.same(Opcode::MAXNUM, sizes));
        let mut slope = self.same(Opcode::FDIV, [least, most]);
        if x.as_float().is_none_or(|x| x == 0.0 || x.is_infinite()) {
            // Two zeros or two infinities make a NaN, which loses to the diagonal's slope.
            slope = self.with_float(Opcode::MINNUM, slope, 1.0);
        }
        let square = self.same(Opcode::FMUL, [slope, slope]);
        let ratio = self.polynomial(&ATAN, square);
        let angle = self.same(Opcode::FMUL, [ratio, slope]);
        let (is_steep, is_left) =
            (self.fcmp(FloatPredicate::Ogt, sizes[0], sizes[1]), self.fcmp_with(FloatPredicate::Olt, x, 0.0));
        let angle = self.mirror_if(is_steep, FRAC_PI_2, angle);
        let angle = self.mirror_if(is_left, PI, angle);
        self.same(Opcode::COPYSIGN, [angle, y])
    }

    /// `sqrt(sign * x^2 + term)`
    fn root_of_square(&mut self, x: Operand, sign: f64, term: f64) -> Operand {
        let signed = self.with_float(Opcode::FMUL, x, sign);
        let sum = self.multiply_add(signed, x, Operand::float(x.ty(), term));
        self.square_root(sum)
    }

    /// The elementary `function` of one float, if [`is_elementary`] holds for it.
    pub(super) fn elementary(&mut self, function: GLOp, x: Operand) -> Operand {
        let constant = |number| Operand::float(x.ty(), number);
        match function {
            GLOp::Sqrt => self.square_root(x),
            GLOp::InverseSqrt => self.inverse_root(x),
            GLOp::Exp => self.exp(x, 1.0),
            GLOp::Log => self.log(x, 1.0),
            GLOp::Exp2 => self.approximate(Opcode::EXP2_APPROX, Opcode::EXP2, x),
            GLOp::Log2 => self.approximate(Opcode::LOG2_APPROX, Opcode::LOG2, x),
            GLOp::Sin => self.of_turns(Opcode::SIN_TURNS, x),
            GLOp::Cos => self.of_turns(Opcode::COS_TURNS, x),
            GLOp::Tan => {
                let both = [Opcode::SIN_TURNS, Opcode::COS_TURNS].map(|opcode| self.of_turns(opcode, x));
                self.same(Opcode::FDIV, both)
            }
            GLOp::Asin => {
                let cosine = self.root_of_square(x, -1.0, 1.0);
                self.atan2(x, cosine)
            }
            GLOp::Acos => {
                let size = self.same(Opcode::FABS, [x]);
                let rest = self.same(Opcode::FSUB, [constant(1.0), size]);
                let factors = [self.square_root(rest), self.polynomial(&ACOS, size)];
                let (angle, is_left) = (self.same(Opcode::FMUL, factors), self.fcmp_with(FloatPredicate::Olt, x, 0.0));
                self.mirror_if(is_left, PI, angle)
            }
            GLOp::Atan => self.atan2(x, constant(1.0)),
            GLOp::Sinh | GLOp::Cosh => {
                let both = [1.0, -1.0].map(|sign| self.exp(x, sign));
                let twice = self.same(if function == GLOp::Sinh { Opcode::FSUB } else { Opcode::FADD }, both);
                self.with_float(Opcode::FMUL, twice, 0.5)
            }
            // In this form an overflow of the power still gives 1.
            GLOp::Tanh => {
                let power = self.exp(x, 2.0);
                let sum = self.with_float(Opcode::FADD, power, 1.0);
                let share = self.reciprocal(sum);
                self.multiply_add(share, constant(-2.0), constant(1.0))
            }
            GLOp::Asinh | GLOp::Acosh => {
                let (size, root) = (
                    self.same(Opcode::FABS, [x]),
                    self.root_of_square(x, 1.0, if function == GLOp::Asinh { 1.0 } else { -1.0 }),
                );
                let sum = self.same(Opcode::FADD, [size, root]);
                let area = self.log(sum, 1.0);
                self.same(Opcode::COPYSIGN, [area, x])
            }
            _ => {
                let sides = [Opcode::FADD, Opcode::FSUB].map(|opcode| self.same(opcode, [constant(1.0), x]));
                let ratio = self.same(Opcode::FDIV, sides);
                self.log(ratio, 0.5)
            }
        }
    }
}

/// Whether [`Code::elementary`] computes `function`.
pub(super) fn is_elementary(function: GLOp) -> bool {
    (GLOp::Sin..=GLOp::Atanh).contains(&function) || (GLOp::Exp..=GLOp::InverseSqrt).contains(&function)
}
