//! Constants, and the values that specialisation gives them.

use crate::{
    ids::Scalars,
    module::Reader,
    words::{self, Instruction},
};
use lanec_ir::{Error, Operand, Result, Type};
use spirv::{Decoration, Op};

impl Reader<'_> {
    /// Reads a constant, and says whether `inst` is one.
    pub(crate) fn declare_constant(&mut self, inst: &Instruction) -> Result<bool> {
        let scalars = match inst.op {
            Op::ConstantTrue | Op::SpecConstantTrue => self.specialised(inst, Operand::TRUE)?,
            Op::ConstantFalse | Op::SpecConstantFalse => self.specialised(inst, Operand::FALSE)?,
            Op::Constant | Op::SpecConstant => {
                let (ty, _) = self.result_shape(inst)?;
                let high = if ty.bits() > u32::BITS { inst.arg(3)? } else { 0 };
                self.specialised(inst, Operand::constant(ty, u64::from(high) << u32::BITS | u64::from(inst.arg(2)?)))?
            }
            Op::ConstantComposite | Op::SpecConstantComposite => self.concatenate(inst)?,
            Op::ConstantNull => self.generate(self.result_type(inst)?, |_, ty| Operand::constant(ty, 0)),
            Op::Undef => self.generate(self.result_type(inst)?, |_, ty| Operand::undef(ty)),
            Op::SpecConstantOp => {
                let op = words::opcode(inst.arg(2)?, inst.origin())?;
                let operands = [&inst.operands[..2], inst.rest(3)].concat();
                return self.compute(&Instruction { op, operands: &operands, at: inst.at }).map(|()| true);
            }
            _ => return Ok(false),
        };
        self.define(inst, &scalars).map(|()| true)
    }

    /// `default`, unless the options give the constant another value.
    fn specialised(&self, inst: &Instruction, default: Operand) -> Result<Scalars> {
        let is_special = matches!(inst.op, Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse);
        let id = if is_special { self.decorations.get(inst.arg(1)?, Decoration::SpecId) } else { None };
        let Some((id, text)) = self.options.specialisations.iter().rfind(|(given, _)| Some(*given) == id) else {
            return Ok(Scalars::from_elem(default, 1));
        };
        let ty = if default.ty() == Type::I1 { "bool".to_owned() } else { default.ty().to_string() };
        let unfit = || {
            Error::invalid(
                inst.origin(),
                format!("the specialisation constant {id} is of type {ty}, which `{text}` is not"),
            )
        };
        Ok(Scalars::from_elem(parse(text, default.ty()).ok_or_else(unfit)?, 1))
    }
}

fn parse(text: &str, ty: Type) -> Option<Operand> {
    if ty.is_float() {
        return Some(Operand::float(ty, text.parse().ok()?));
    }
    let number = match text.strip_prefix("0x") {
        _ if ty == Type::I1 && matches!(text, "true" | "false") => (text == "true").into(),
        Some(digits) => i128::from_str_radix(digits, 16).ok()?,
        None => text.parse().ok()?,
    };
    (-1 << (ty.bits() - 1)..1 << ty.bits()).contains(&number).then(|| Operand::constant(ty, number as u64))
}
