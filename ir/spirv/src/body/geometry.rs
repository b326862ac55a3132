//! Vectors and matrices as such. A matrix's scalars come column by column.

use crate::{code::Code, ids::Scalars, module::Reader, types::Kind, words::Instruction};
use lanec_ir::{FloatPredicate, Opcode, Operand, Result, Type};
use spirv::{GLOp, Op};

/// Floats in columns of `rows` each.
#[derive(Debug)]
struct Matrix {
    scalars: Scalars,
    rows: usize,
}

impl Matrix {
    fn columns(&self) -> usize {
        self.scalars.len() / self.rows
    }

    fn at(&self, row: usize, column: usize) -> Operand {
        self.scalars[column * self.rows + row]
    }

    fn transposed(&self) -> Self {
        let columns = self.columns();
        Self {
            scalars: (0..self.scalars.len()).map(|index| self.at(index / columns, index % columns)).collect(),
            rows: columns,
        }
    }

    /// The matrix without one row and one column.
    fn minor(&self, row: usize, column: usize) -> Self {
        let is_kept = |index: &usize| index % self.rows != row && index / self.rows != column;
        Self {
            scalars: (0..self.scalars.len()).filter(is_kept).map(|index| self.scalars[index]).collect(),
            rows: self.rows - 1,
        }
    }
}

impl Code {
    fn product(&mut self, left: &Matrix, right: &Matrix) -> Scalars {
        let entry = |index| {
            self.dot(
                (0..right.rows).map(|inner| (left.at(index % left.rows, inner), right.at(inner, index / left.rows))),
            )
        };
        (0..left.rows * right.columns()).map(entry).collect()
    }

    fn cofactor(&mut self, matrix: &Matrix, row: usize, column: usize) -> Operand {
        let determinant = self.determinant(&matrix.minor(row, column));
        if (row + column).is_multiple_of(2) { determinant } else { self.same(Opcode::FNEG, [determinant]) }
    }

    /// Expands along the first column. Value numbering merges the minors that repeat.
    fn determinant(&mut self, matrix: &Matrix) -> Operand {
        if let [only] = matrix.scalars[..] {
            return only;
        }
        let cofactors: Scalars = (0..matrix.rows).map(|row| self.cofactor(matrix, row, 0)).collect();
        self.dot(matrix.scalars.iter().copied().zip(cofactors))
    }

    fn inverse(&mut self, matrix: &Matrix) -> Scalars {
        let determinant = self.determinant(matrix);
        let adjugate: Scalars = (0..matrix.scalars.len())
            .map(|index| self.cofactor(matrix, index / matrix.rows, index % matrix.rows))
            .collect();
        let factor = self.reciprocal(determinant);
        self.scaled(&adjugate, factor)
    }

    fn scaled(&mut self, lanes: &[Operand], factor: Operand) -> Scalars {
        lanes.iter().map(|&lane| self.same(Opcode::FMUL, [lane, factor])).collect()
    }

    fn inner(&mut self, left: &[Operand], right: &[Operand]) -> Operand {
        self.dot(left.iter().copied().zip(right.iter().copied()))
    }

    /// `sum - lanes * factor`
    fn less_scaled(&mut self, sum: &[Operand], lanes: &[Operand], factor: Operand) -> Scalars {
        let negated = self.same(Opcode::FNEG, [factor]);
        sum.iter().zip(lanes).map(|(&sum, &lane)| self.multiply_add(lane, negated, sum)).collect()
    }

    fn length(&mut self, lanes: &[Operand]) -> Operand {
        if let &[only] = lanes {
            return self.same(Opcode::FABS, [only]);
        }
        let square = self.inner(lanes, lanes);
        self.square_root(square)
    }

    fn cross(&mut self, a: &[Operand], b: &[Operand]) -> Scalars {
        let lane = |(next, last): (usize, usize)| {
            let negated = self.same(Opcode::FNEG, [a[last]]);
            self.dot([(negated, b[next]), (a[next], b[last])])
        };
        [(1, 2), (2, 0), (0, 1)].into_iter().map(lane).collect()
    }

    fn refract(&mut self, incident: &[Operand], normal: &[Operand], ratio: Operand) -> Scalars {
        let (cosine, one) = (self.inner(normal, incident), [Operand::float(ratio.ty(), 1.0)]);
        let (sine_squared, ratio_squared) =
            (self.less_scaled(&one, &[cosine], cosine), self.same(Opcode::FMUL, [ratio, ratio]));
        let square = self.less_scaled(&one, &sine_squared, ratio_squared)[0];
        let (root, bent) = (self.square_root(square), self.scaled(incident, ratio));
        let factor = self.multiply_add(ratio, cosine, root);
        let is_reflected = self.fcmp_with(FloatPredicate::Olt, square, 0.0);
        let zero = Operand::constant(ratio.ty(), 0);
        self.less_scaled(&bent, normal, factor).into_iter().map(|lane| self.select(is_reflected, zero, lane)).collect()
    }
}

impl Reader<'_> {
    /// The operand at `index`, whose scalars are of type `lane`. A vector is one column.
    fn matrix(&mut self, inst: &Instruction, index: usize, lane: Type) -> Result<Matrix> {
        let data = self.types[self.value(inst, inst.arg(index)?)?.0];
        inst.require(data.lane == lane && lane.is_float())?;
        let rows = if let Kind::Matrix(column) = data.kind { self.types[column].scalars } else { data.scalars };
        Ok(Matrix { scalars: self.vector(inst, index, |ty| ty == lane)?, rows: rows as usize })
    }

    pub(super) fn linear_algebra(&mut self, inst: &Instruction) -> Result<Scalars> {
        let (lane, _) = self.result_shape(inst)?;
        let left = self.matrix(inst, 2, lane)?;
        if inst.op == Op::Transpose {
            return Ok(left.transposed().scalars);
        }
        let right = self.matrix(inst, 3, lane)?;
        let (left, right) = match inst.op {
            Op::VectorTimesScalar | Op::MatrixTimesScalar => {
                return Ok(self.code.scaled(&left.scalars, right.scalars[0]));
            }
            Op::VectorTimesMatrix | Op::Dot => (left.transposed(), right),
            Op::OuterProduct => (left, right.transposed()),
            _ => (left, right),
        };
        inst.require(left.columns() == right.rows)?;
        Ok(self.code.product(&left, &right))
    }

    /// The functions of GLSL.std.450 on whole vectors and matrices.
    pub(super) fn geometry(&mut self, inst: &Instruction, function: GLOp) -> Result<Scalars> {
        let (lane, _) = self.result_shape(inst)?;
        let matrix = self.matrix(inst, 4, lane)?;
        let first = &matrix.scalars[..];
        let mut source = |index| self.source(inst, index, first.len(), |ty| ty == lane);
        let one = |scalar| Scalars::from_elem(scalar, 1);
        Ok(match function {
            GLOp::Determinant if matrix.rows == matrix.columns() => one(self.code.determinant(&matrix)),
            GLOp::MatrixInverse if matrix.rows == matrix.columns() && matrix.rows > 1 => self.code.inverse(&matrix),
            GLOp::Length => one(self.code.length(first)),
            GLOp::Distance => {
                let apart: Scalars =
                    first.iter().zip(source(5)?).map(|(&a, b)| self.code.same(Opcode::FSUB, [a, b])).collect();
                one(self.code.length(&apart))
            }
            GLOp::Cross if first.len() == 3 => source(5).map(|second| self.code.cross(first, &second))?,
            GLOp::Normalize => {
                let square = self.code.inner(first, first);
                let factor = self.code.inverse_root(square);
                self.code.scaled(first, factor)
            }
            GLOp::FaceForward => {
                let (incident, reference) = (source(5)?, source(6)?);
                let cosine = self.code.inner(&reference, &incident);
                let faces = self.code.fcmp_with(FloatPredicate::Olt, cosine, 0.0);
                let sign = self.code.select(faces, Operand::float(lane, 1.0), Operand::float(lane, -1.0));
                self.code.scaled(first, sign)
            }
            GLOp::Reflect => {
                let normal = source(5)?;
                let cosine = self.code.inner(&normal, first);
                let twice = self.code.with_float(Opcode::FMUL, cosine, 2.0);
                self.code.less_scaled(first, &normal, twice)
            }
            GLOp::Refract => {
                let (normal, ratio) = (source(5)?, self.scalar(inst, 6, Type::is_float)?);
                let ratio = self.code.resize(ratio, lane, true);
                self.code.refract(first, &normal, ratio)
            }
            _ => return Err(inst.mismatch()),
        })
    }
}
