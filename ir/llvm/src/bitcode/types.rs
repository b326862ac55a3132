//! The table of types.

use super::{
    codes::ty,
    stream::{Fields, Stream, corrupt},
};
use crate::types::{self, Shape, Ty, Types};
use lanec_ir::{Error, Result, Type};

#[derive(Debug)]
pub(super) struct FunctionType {
    pub result: Ty,
    pub params: Vec<Ty>,
    pub variadic: bool,
}

#[derive(Debug)]
enum Entry {
    Value(Ty),
    Function(FunctionType),
    /// It is only an error to use it.
    Refused(Error),
}

#[derive(Debug, Default)]
pub(super) struct TypeList(Vec<Entry>);

impl TypeList {
    pub fn read(stream: Stream, types: &mut Types) -> Result<Self> {
        let mut list = Self::default();
        stream.for_each(|code, fields| {
            if !matches!(code, ty::COUNT | ty::NAME) {
                list.0.push(list.entry(code, fields, types).unwrap_or_else(Entry::Refused));
            }
            Ok(())
        })?;
        Ok(list)
    }

    fn entry(&self, code: u32, mut fields: Fields, types: &mut Types) -> Result<Entry> {
        let origin = fields.origin;
        let all = |fields: Fields| fields.rest.iter().map(|&id| self.get(id, &fields)).collect::<Result<Vec<_>>>();
        Ok(Entry::Value(Ty::Plain(match code {
            ty::VOID => Type::VOID,
            ty::HALF => Type::F16,
            ty::BFLOAT => Type::BF16,
            ty::FLOAT => Type::F32,
            ty::DOUBLE => Type::F64,
            ty::INTEGER => types::integer(fields.number()?, origin)?,
            ty::POINTER => types::pointer(types.family, fields.number()?, origin)?,
            ty::TYPED_POINTER => types::pointer(types.family, fields.numbers::<2>()?[1], origin)?,
            ty::VECTOR if fields.rest.len() == 2 => {
                let lanes = fields.number()?;
                types::vector(self.take(&mut fields)?, lanes, origin)?
            }
            ty::LABEL | ty::OPAQUE | ty::METADATA | ty::TOKEN => return Ok(Entry::Value(Ty::Opaque)),
            ty::ARRAY => {
                return types
                    .intern(Shape::Array(fields.number()?), &[self.take(&mut fields)?], origin)
                    .map(Entry::Value);
            }
            ty::STRUCT | ty::NAMED_STRUCT => {
                let shape = if fields.number()? == 0 { Shape::Struct } else { Shape::PackedStruct };
                return types.intern(shape, &all(fields)?, origin).map(Entry::Value);
            }
            ty::FUNCTION => {
                let (variadic, result) = (fields.number()? != 0, self.take(&mut fields)?);
                return Ok(Entry::Function(FunctionType { result, params: all(fields)?, variadic }));
            }
            _ => {
                return Err(Error::unsupported(
                    origin,
                    "`fp128`, scalable vectors and other targets' types are not supported",
                ));
            }
        })))
    }

    /// The type `id`, which one of `fields` names.
    #[inline]
    pub fn get(&self, id: u64, fields: &Fields) -> Result<Ty> {
        match fields.look_up(&self.0, id)? {
            Entry::Value(ty) => Ok(*ty),
            Entry::Function(_) => Ok(Ty::Opaque),
            Entry::Refused(error) => Err(error.clone()),
        }
    }

    #[inline]
    pub fn take(&self, fields: &mut Fields) -> Result<Ty> {
        self.get(fields.number()?, fields)
    }

    /// A scalar or vector type.
    #[inline]
    pub fn take_plain(&self, fields: &mut Fields) -> Result<Type> {
        match self.take(fields)? {
            Ty::Plain(ty) if ty != Type::VOID => Ok(ty),
            _ => Err(corrupt(fields.origin, "a scalar or vector type is needed here")),
        }
    }

    #[inline]
    pub fn take_function(&self, fields: &mut Fields) -> Result<&FunctionType> {
        let id = fields.number()?;
        match fields.look_up(&self.0, id)? {
            Entry::Function(function) => Ok(function),
            Entry::Value(_) => Err(corrupt(fields.origin, "a function's type is needed here")),
            Entry::Refused(error) => Err(error.clone()),
        }
    }
}
