//! Scalar floating-point arithmetic and conversions.

use lanec_arm_isa::{Element, Op};
use lanec_ir::{Inst, Opcode, Operand, Type};

use super::Selector;
use super::values::{Words, element};
use crate::machine::{DOUBLE, SINGLE};

/// The `element` operand for the float type `ty`.
pub(crate) fn element_of(ty: Type) -> Operand {
    element(match ty {
        Type::F16 => Element::F16,
        Type::F32 => Element::F32,
        _ => Element::F64,
    })
}

fn class_for(ty: Type) -> Type {
    if ty == Type::F64 { DOUBLE } else { SINGLE }
}

impl Selector<'_> {
    /// Selects `inst` if it is a floating-point operation that the FPU has.
    pub(super) fn float(&mut self, inst: Inst) -> Option<()> {
        let op = match self.input.opcode(inst) {
            Opcode::FADD => Op::FADD,
            Opcode::FSUB => Op::FSUB,
            Opcode::FMUL => Op::FMUL,
            Opcode::FDIV => Op::FDIV,
            Opcode::FNEG => Op::FNEG,
            Opcode::FABS => Op::FABS,
            Opcode::SQRT => Op::FSQRT,
            Opcode::MINNUM => Op::FMINNM,
            Opcode::MAXNUM => Op::FMAXNM,
            Opcode::FLOOR => Op::FRINTM,
            Opcode::CEIL => Op::FRINTP,
            Opcode::FTRUNC => Op::FRINTZ,
            Opcode::RINT => Op::FRINTN,
            Opcode::ROUND => Op::FRINTA,
            Opcode::FMA | Opcode::FMULADD => Op::FFMA,
            _ => return self.convert(inst),
        };
        let (generic, sources) = (self.input.result(inst), self.input.sources(inst));
        if self.class_of(generic.ty()) != class_for(generic.ty()) {
            return None;
        }
        let (result, element) = (self.home(generic), element_of(generic.ty()));
        let product = self.solely_made_by::<2>(sources[0], Opcode::FMUL).filter(|_| op == Op::FNEG);
        let (op, sources) = match (sources, product) {
            (&[left, right, addend], _) => {
                let [(left, first), (right, second), (addend, subtracts)] =
                    [left, right, addend].map(|source| self.without_negation(source));
                let op = [[Op::FFMA, Op::FFMS], [Op::FFNMS, Op::FFNMA]][usize::from(subtracts)]
                    [usize::from(first != second)];
                let sources = [self.register(addend), self.register(left), self.register(right), element];
                self.update(result, op, &sources);
                return Some(());
            }
            (_, Some(ref factors)) => (Op::FNMUL, Words::from_slice(factors)),
            _ => (op, Words::from_slice(sources)),
        };
        let sources: Words = sources.into_iter().map(|source| self.register(source)).chain([element]).collect();
        self.define(result, op, &sources);
        Some(())
    }

    fn without_negation(&self, operand: Operand) -> (Operand, bool) {
        self.made_by(operand, Opcode::FNEG).map_or((operand, false), |[negated]| (negated, true))
    }

    fn convert(&mut self, inst: Inst) -> Option<()> {
        let (&[result], &[source]) = (self.input.results(inst), self.input.sources(inst)) else { return None };
        let (from, to, operation) = (source.ty(), result.ty(), self.input.opcode(inst));
        let integer = element(if matches!(operation, Opcode::SITOFP | Opcode::FPTOSI | Opcode::FPTOSI_SAT) {
            Element::S32
        } else {
            Element::U32
        });
        let (op, source, rest): (_, _, &[Operand]) = match (operation, from, to) {
            (Opcode::SITOFP | Opcode::UITOFP, Type::I32, _) => (Op::FCVT_FROM_INT, source, &[element_of(to), integer]),
            (Opcode::FPTOSI | Opcode::FPTOUI | Opcode::FPTOSI_SAT | Opcode::FPTOUI_SAT, _, Type::I32) => {
                let roundings = [
                    (Opcode::FLOOR, Op::FCVTM),
                    (Opcode::CEIL, Op::FCVTP),
                    (Opcode::ROUND, Op::FCVTA),
                    (Opcode::RINT, Op::FCVTN),
                ];
                let rounded = roundings
                    .into_iter()
                    .find_map(|(rounding, op)| Some((op, self.made_by::<1>(source, rounding)?[0])));
                let (op, source) = rounded.unwrap_or((Op::FCVT_TO_INT, source));
                (op, source, &[element_of(from), integer])
            }
            (Opcode::FPEXT, Type::F16, _) => (Op::FCVTB_FROM_HALF, source, &[element_of(to)]),
            (Opcode::FPEXT, Type::F32, Type::F64) => (Op::FCVT_TO_DOUBLE, source, &[]),
            (Opcode::FPTRUNC, _, Type::F16) => (Op::FCVTB_TO_HALF, source, &[element_of(from)]),
            (Opcode::FPTRUNC, Type::F64, Type::F32) => (Op::FCVT_TO_SINGLE, source, &[]),
            _ => return None,
        };
        let sources: Words =
            [self.register_of(source, class_for(from))].into_iter().chain(rest.iter().copied()).collect();
        let converted = self.temporary_of(class_for(to), op, &sources);
        self.bind(result.plain(), converted);
        Some(())
    }
}
