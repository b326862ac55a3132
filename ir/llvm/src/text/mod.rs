//! The reader of LLVM's text form.

mod attributes;
mod body;
mod call;
mod constant;
mod cursor;
pub(crate) mod debug;
mod index;
mod initialiser;
mod instruction;
mod metadata;
mod module;
mod names;
mod outline;
mod types;

pub(crate) use body::Scope;
pub(crate) use module::{Source, read_module};

use crate::{
    emit::{Emitter, Flow, Val},
    types::Ty,
};
use cursor::Cursor;
use lanec_ir::{Block, Error, Result, Type};
use types::TypeParser;

/// A named value, and the block that defines it.
#[derive(Clone, Copy, Debug)]
struct Local {
    value: Val,
    block: Block,
}

/// Reads the instructions of one function, or the constants of a module.
struct Parser<'a> {
    cursor: Cursor<'a>,
    source: &'a Source<'a>,
    emit: Emitter<'a>,
    scope: &'a mut body::Scope,
    flow: &'a Flow,
    /// How many constants are open around the cursor.
    depth: u32,
}

impl<'a> Parser<'a> {
    #[inline]
    fn type_parser(&mut self) -> TypeParser<'_, 'a, 'a> {
        TypeParser { cursor: &mut self.cursor, types: &mut self.emit.types, index: &self.source.index }
    }

    #[inline(always)]
    fn ty(&mut self) -> Result<Ty> {
        match self.common_type() {
            Some(ty) => Ok(Ty::Plain(ty)),
            None => self.type_parser().parse(),
        }
    }

    /// One of the commonest types, if what follows shows at once that it ends there.
    #[inline(always)]
    fn common_type(&mut self) -> Option<Type> {
        let bytes: &[u8; 8] = self.cursor.rest().first_chunk()?;
        let (ty, length) = match bytes[0] {
            b'i' if bytes.starts_with(b"i32") => (Type::I32, 3),
            b'i' if bytes.starts_with(b"i64") => (Type::I64, 3),
            b'f' if bytes.starts_with(b"float") => (Type::F32, 5),
            _ => return None,
        };
        self.cursor.at += match bytes[length..] {
            [b' ', b'%' | b'-' | b'0'..=b'9', ..] => length + 1,
            [b',' | b'>', ..] => length,
            _ => return None,
        };
        Some(ty)
    }

    /// A scalar or vector type.
    #[inline(always)]
    fn plain_type(&mut self) -> Result<Type> {
        match self.common_type() {
            Some(ty) => Ok(ty),
            None => self.other_plain_type(),
        }
    }

    fn other_plain_type(&mut self) -> Result<Type> {
        let origin = self.cursor.origin();
        match self.type_parser().parse()? {
            Ty::Plain(ty) if ty != Type::VOID => Ok(ty),
            other => {
                let found = self.emit.types.name(other);
                Err(Error::invalid(origin, format!("type mismatch: expected a scalar or a vector, found `{found}`")))
            }
        }
    }

    #[inline]
    fn comma(&mut self) -> Result<()> {
        self.cursor.expect(b',')
    }
}
