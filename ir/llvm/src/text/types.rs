//! The syntax of types.

use super::{cursor::Cursor, index::Index};
use crate::{
    limits,
    types::{self, Shape, Ty, Types},
};
use lanec_ir::{Error, Result, Type};
use smallvec::SmallVec;

/// Reads types at a cursor.
pub(super) struct TypeParser<'p, 't, 'a> {
    pub cursor: &'p mut Cursor<'t>,
    pub types: &'p mut Types<'a>,
    pub index: &'p Index,
}

impl TypeParser<'_, '_, '_> {
    #[inline]
    pub fn parse(&mut self) -> Result<Ty> {
        self.nested(0)
    }

    /// A type, with the stars of LLVM's older pointers. It stops before the parameters of a function's type.
    #[inline]
    fn nested(&mut self, depth: u32) -> Result<Ty> {
        let ty = match self.scalar()? {
            Some(ty) => Ty::Plain(ty),
            None => self.compound(depth)?,
        };
        match self.cursor.peek() {
            b'*' | b'(' => self.stars(ty),
            b'a' if self.cursor.rest().starts_with(b"addrspace(") => self.stars(ty),
            _ => Ok(ty),
        }
    }

    #[inline(always)]
    fn scalar(&mut self) -> Result<Option<Type>> {
        let (origin, cursor) = (self.cursor.origin(), &mut *self.cursor);
        Ok(Some(match cursor.peek() {
            b'i' if cursor.ahead(1).is_ascii_digit() => {
                let (bits, length) = cursor.digits(1);
                cursor.advance(length);
                types::integer(bits, origin)?
            }
            b'p' if cursor.eat_word("ptr") => types::pointer(self.types.family, address_space(cursor)?, origin)?,
            b'f' if cursor.eat_word("float") => Type::F32,
            b'h' if cursor.eat_word("half") => Type::F16,
            b'd' if cursor.eat_word("double") => Type::F64,
            b'v' if cursor.eat_word("void") => Type::VOID,
            b'b' if cursor.eat_word("bfloat") => Type::BF16,
            _ => return Ok(None),
        }))
    }

    #[inline(never)]
    fn stars(&mut self, mut ty: Ty) -> Result<Ty> {
        loop {
            let mut ahead = *self.cursor;
            if ahead.peek() == b'(' {
                ahead.skip_group()?;
            }
            let space = address_space(&mut ahead)?;
            if !ahead.eat(b'*') {
                return Ok(ty);
            }
            ty = Ty::Plain(types::pointer(self.types.family, space, self.cursor.origin())?);
            *self.cursor = ahead;
        }
    }

    #[inline(never)]
    fn compound(&mut self, depth: u32) -> Result<Ty> {
        let origin = self.cursor.origin();
        if depth > limits::NESTING {
            return Err(types::too_deep(origin));
        }
        if self.cursor.peek() == b'%' {
            return self.named(depth);
        }
        if self.cursor.peek() == b'{' {
            return self.structure(Shape::Struct, depth);
        }
        if self.cursor.eat(b'[') {
            let (count, element) = self.sequence(b']', depth)?;
            return self.types.intern(Shape::Array(count), &[element], origin);
        }
        if self.cursor.eat(b'<') {
            if self.cursor.peek() == b'{' {
                let ty = self.structure(Shape::PackedStruct, depth)?;
                return self.cursor.expect(b'>').map(|()| ty);
            }
            if self.cursor.eat_word("vscale") {
                return Err(Error::unsupported(origin, "scalable vectors are not supported"));
            }
            let (lanes, lane) = self.sequence(b'>', depth)?;
            return types::vector(lane, lanes, origin).map(Ty::Plain);
        }
        match self.cursor.peek_word() {
            b"opaque" | b"metadata" | b"label" | b"token" => {
                self.cursor.word();
                Ok(Ty::Opaque)
            }
            name @ (b"fp128" | b"x86_fp80" | b"ppc_fp128" | b"x86_mmx" | b"x86_amx" | b"target") => {
                Err(Error::unsupported(origin, format!("the type `{}` is not supported", name.escape_ascii())))
            }
            _ => Err(self.cursor.expected("a type")),
        }
    }

    /// `count x type`, and the closing bracket.
    #[inline]
    fn sequence(&mut self, close: u8, depth: u32) -> Result<(u64, Ty)> {
        let count = self.cursor.number()?;
        self.cursor.expect(b'x')?;
        let element = self.nested(depth + 1)?;
        self.cursor.expect(close).map(|()| (count, element))
    }

    fn structure(&mut self, shape: Shape, depth: u32) -> Result<Ty> {
        let origin = self.cursor.origin();
        self.cursor.expect(b'{')?;
        let mut fields = SmallVec::<[Ty; 8]>::new();
        let mut goes_on = !self.cursor.eat(b'}');
        while goes_on {
            fields.push(self.nested(depth + 1)?);
            goes_on = self.cursor.goes_on(b'}')?;
        }
        self.types.intern(shape, &fields, origin)
    }

    fn named(&mut self, depth: u32) -> Result<Ty> {
        let (origin, text) = (self.cursor.origin(), self.cursor.text);
        let name = self.cursor.name()?;
        let undefined = || Error::invalid(origin, format!("the type `%{}` is not defined", name.show(text)));
        let &(number, start) = self.index.types.get(text, name).ok_or_else(undefined)?;
        if self.cursor.peek() == b'*' {
            return Ok(Ty::Opaque);
        }
        self.definition(number, start, depth)
    }

    /// The type that the definition of this number, whose right side is at `start`, gives a name.
    pub fn definition(&mut self, number: usize, start: usize, depth: u32) -> Result<Ty> {
        if let Some(ty) = self.types.shared.named.get(number).or(self.types.own.named.get(number)).copied().flatten() {
            return Ok(ty);
        }
        // A type that contains itself has no size.
        self.types.own.named[number] = Some(Ty::Opaque);
        let mut cursor = Cursor::new(self.cursor.text, start);
        cursor.expect_word("type")?;
        let ty = TypeParser { cursor: &mut cursor, types: self.types, index: self.index }.nested(depth + 1)?;
        self.types.own.named[number] = Some(ty);
        Ok(ty)
    }
}

/// An optional `addrspace(n)`.
#[inline]
pub(super) fn address_space(cursor: &mut Cursor) -> Result<u64> {
    if cursor.eat_word("addrspace") { cursor.number_in_parentheses() } else { Ok(0) }
}
