//! The table of values: a module's symbols and constants, or a function's parameters, constants and results.

use super::{
    codes::constant,
    stream::{Record, Stream, corrupt, signed},
    types::TypeList,
};
use crate::{emit::Val, types::Ty};
use lanec_ir::{Block, Error, Operand, Origin, Result, Type};

#[derive(Clone, Copy, Debug)]
pub(super) enum Value {
    /// A symbol's address, or a constant that one operand holds.
    Plain(Operand),
    /// Any other constant, as an index into [`Values::constants`]. It is built wherever it is used.
    Compound(u32),
    /// An index into [`Source::intrinsics`](super::Source).
    Intrinsic(u32),
    /// A parameter or a result, and its block.
    Local(Val, Block),
    /// A result that has not been read, or a constant of a type that is not supported.
    Missing,
}

#[derive(Debug, Default)]
pub(super) struct Values {
    pub list: Vec<Value>,
    pub constants: Vec<(Ty, Record)>,
    /// The operands of `constants`.
    pub pool: Vec<u64>,
    /// Why the first constant that is missing is.
    pub refusal: Option<Error>,
}

impl Values {
    pub fn clear(&mut self) {
        self.list.clear();
        self.constants.clear();
        self.pool.clear();
        self.refusal = None;
    }

    pub fn read_constants(&mut self, mut stream: Stream, types: &TypeList) -> Result<()> {
        let mut ty = Ty::Plain(Type::I32);
        while let Some(record) = stream.record(&mut self.pool)? {
            let (start, mut fields) = (record.operands.start as usize, record.fields(&self.pool));
            let value = match (record.code, ty) {
                (constant::SET_TYPE, _) => {
                    ty = types.take(&mut fields).unwrap_or_else(|error| {
                        self.refusal.get_or_insert(error);
                        Ty::Opaque
                    });
                    self.pool.truncate(start);
                    continue;
                }
                (_, Ty::VOID | Ty::Opaque) => Value::Missing,
                (constant::NULL, Ty::Plain(ty)) => Value::Plain(Operand::constant(ty, 0)),
                (constant::UNDEF | constant::POISON, Ty::Plain(ty)) => Value::Plain(Operand::undef(ty)),
                (constant::INTEGER, Ty::Plain(ty)) => Value::Plain(Operand::constant(ty, signed(fields.number()?))),
                (constant::FLOAT, Ty::Plain(ty)) => Value::Plain(Operand::constant(ty, fields.number()?)),
                _ => {
                    self.list.push(Value::Compound(self.constants.len() as u32));
                    self.constants.push((ty, record));
                    continue;
                }
            };
            self.list.push(value);
            self.pool.truncate(start);
        }
        Ok(())
    }

    #[cold]
    pub fn missing(&self, origin: Origin) -> Error {
        self.refusal.clone().unwrap_or_else(|| corrupt(origin, "a value is used where it is not defined"))
    }
}

/// The value `id` among those of the module and then of a function, and the table that holds it.
#[inline]
pub(super) fn find([shared, own]: [&Values; 2], id: u64) -> (Value, &Values) {
    match shared.list.get(id as usize) {
        Some(&value) => (value, shared),
        None => (own.list.get(id as usize - shared.list.len()).copied().unwrap_or(Value::Missing), own),
    }
}
