//! The syntax of the first values of variables.

use super::Parser;
use crate::{
    emit::{Data, Operands},
    types::Ty,
};
use lanec_ir::{Result, Type};

impl Parser<'_> {
    /// Writes the constant of type `ty` that is here into `data`, at `offset`.
    pub(super) fn initialiser(&mut self, ty: Ty, offset: u64, data: &mut Data) -> Result<()> {
        self.emit.out.origin = self.cursor.origin();
        if self.cursor.keyword(|word| matches!(word, b"zeroinitializer" | b"undef" | b"poison").then_some(())).is_some()
        {
            return Ok(());
        }
        match ty {
            Ty::Plain(ty) if ty.is_vector() => self.vector_initialiser(ty, offset, data),
            Ty::Aggregate(id) => match self.byte_string(id)? {
                Some(bytes) => data.write(offset, &bytes, self.emit.out.origin),
                None => self.members(id, |this, ty, start| match ty {
                    Ty::Plain(ty) if !ty.is_vector() => this.scalar_initialiser(ty, offset + start, data),
                    _ => this.initialiser(ty, offset + start, data),
                }),
            },
            Ty::Plain(ty) if ty != Type::VOID => self.scalar_initialiser(ty, offset, data),
            _ => Err(self.cursor.expected("`zeroinitializer`")),
        }
    }

    #[inline]
    fn scalar_initialiser(&mut self, ty: Type, offset: u64, data: &mut Data) -> Result<()> {
        self.emit.out.origin = self.cursor.origin();
        let value = self.operand(ty)?;
        self.emit.write_constant(data, offset, value)
    }

    fn vector_initialiser(&mut self, ty: Type, offset: u64, data: &mut Data) -> Result<()> {
        let mut lanes = Operands::new();
        self.constant_lanes(ty, &mut lanes)?;
        self.emit.write_lanes(data, offset, &lanes)
    }

    /// Appends each lane of the constant of vector type `ty`.
    pub(super) fn constant_lanes(&mut self, ty: Type, lanes: &mut Operands) -> Result<()> {
        if self.cursor.peek() == b'<' {
            return self.lanes(ty, lanes);
        }
        let (start, splat) = (self.cursor, self.operand(ty)?);
        if splat.is_value() {
            return Err(start.expected("a constant vector"));
        }
        lanes.extend(std::iter::repeat_n(splat.with_ty(ty.lane()), ty.lanes() as usize));
        Ok(())
    }
}
