//! The syntax of operands: names and constants.

use super::{
    Parser,
    cursor::{Cursor, Name, unescape},
    index::Global,
    outline::Outline,
};
use crate::{
    emit::{Emitter, Operands, Val},
    limits,
    types::{self, AggregateId, Shape, Ty, spell},
};
use hashbrown::hash_map::Entry;
use lanec_ir::{Error, Operand, Origin, Result, Space, Symbol, SymbolKind, Type};
use std::sync::PoisonError;

impl Parser<'_> {
    /// A type, and a scalar or vector of that type.
    #[inline(always)]
    pub(super) fn typed_operand(&mut self) -> Result<Operand> {
        let ty = self.plain_type()?;
        self.operand(ty)
    }

    /// A type, and a value of that type.
    #[inline]
    pub(super) fn typed_value(&mut self) -> Result<Val> {
        let ty = self.ty()?;
        self.value(ty)
    }

    #[inline]
    pub(super) fn value(&mut self, ty: Ty) -> Result<Val> {
        match ty {
            Ty::VOID | Ty::Opaque => Err(Error::unsupported(
                self.cursor.origin(),
                format!("a value of type `{}` is not supported", self.emit.types.name(ty)),
            )),
            Ty::Plain(ty) => self.operand(ty).map(Val::from),
            _ if self.cursor.peek() == b'%' => self.local(ty),
            Ty::Aggregate(id) => self.nest(|this| this.aggregate_constant(id)),
        }
    }

    #[inline(always)]
    pub(super) fn operand(&mut self, ty: Type) -> Result<Operand> {
        if self.cursor.peek() != b'%' {
            return self.literal(ty);
        }
        match self.local(Ty::Plain(ty))? {
            Val::Plain(operand) => Ok(operand),
            Val::Aggregate { .. } => unreachable!("the type was checked"),
        }
    }

    #[inline(never)]
    fn literal(&mut self, ty: Type) -> Result<Operand> {
        match self.cursor.peek() {
            b'0'..=b'9' | b'-' if ty.is_int() && !ty.is_vector() => self.integer(ty),
            b'0'..=b'9' | b'-' | b'+' if ty.is_float() && !ty.is_vector() => float_literal(&mut self.cursor, ty),
            _ => self.nest(|this| this.constant(ty)),
        }
    }

    #[inline(always)]
    fn local(&mut self, ty: Ty) -> Result<Val> {
        let origin = self.cursor.origin();
        let name = self.cursor.name()?;
        match self.scope.locals.get(self.cursor.text, name) {
            Some(local) if local.value.ty() == ty && self.flow.dominates(local.block, self.emit.out.block) => {
                Ok(local.value)
            }
            _ => Err(self.bad_local(name, ty, origin)),
        }
    }

    #[cold]
    fn bad_local(&self, name: Name, ty: Ty, origin: Origin) -> Error {
        let shown = name.show(self.cursor.text);
        let message = match self.scope.locals.get(self.cursor.text, name).map(|local| local.value.ty()) {
            None => format!("the value `%{shown}` is undefined here"),
            Some(found) if found == ty => format!("the value `%{shown}` is undefined on some path that leads here"),
            Some(found) => {
                format!(
                    "type mismatch: expected `{}`, but `%{shown}` is `{}`",
                    self.emit.types.name(ty),
                    self.emit.types.name(found)
                )
            }
        };
        Error::invalid(origin, message)
    }

    /// Runs `parse` one level of constants deeper.
    pub(super) fn nest<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth >= limits::NESTING {
            return Err(types::too_deep(self.cursor.origin()));
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    #[inline]
    fn integer(&mut self, ty: Type) -> Result<Operand> {
        let negative = self.cursor.peek() == b'-';
        self.cursor.at += usize::from(negative);
        if ty.lane_bits() > u64::BITS {
            return self.wide_integer(ty, negative);
        }
        let magnitude = self.cursor.number()?;
        Ok(Operand::constant(ty, if negative { magnitude.wrapping_neg() } else { magnitude }))
    }

    #[cold]
    fn wide_integer(&mut self, ty: Type, negative: bool) -> Result<Operand> {
        let digits = self.cursor.peek_word();
        if digits.is_empty() || digits.len() > Type::MAX_INT_BITS as usize || !digits.iter().all(u8::is_ascii_digit) {
            return Err(self.cursor.expected("an integer"));
        }
        self.cursor.advance(digits.len());
        let mut words = vec![0u64; ty.lane_bits().div_ceil(u64::BITS) as usize];
        for digit in digits.iter().map(|digit| i128::from(digit - b'0')) {
            let mut carry = if negative { -digit } else { digit };
            for word in &mut words {
                let sum = i128::from(*word) * 10 + carry;
                (*word, carry) = (sum as u64, sum >> u64::BITS);
            }
        }
        Ok(self.emit.wide_constant(ty, &words))
    }

    fn constant(&mut self, ty: Type) -> Result<Operand> {
        let start = self.cursor;
        let found = match self.cursor.word() {
            b"poison" | b"undef" => Operand::undef(ty),
            b"zeroinitializer" => Operand::constant(ty, 0),
            b"null" if ty.is_pointer() => Operand::constant(ty, 0),
            b"true" => Operand::TRUE,
            b"false" => Operand::FALSE,
            b"splat" if ty.is_vector() => {
                self.cursor.expect(b'(')?;
                let lane = self.member(Ty::Plain(ty.lane()))?;
                self.cursor.expect(b')')?;
                self.emit.splat(ty, self.emit.leaves(lane)[0])
            }
            b"" if start.peek() == b'<' && ty.is_vector() => {
                let mut lanes = Operands::new();
                self.lanes(ty, &mut lanes)?;
                self.emit.vector(ty, &lanes)
            }
            b"" if start.peek() == b'@' => self.symbol_address(ty)?,
            b"dso_local_equivalent" | b"no_cfi" => self.symbol_address(ty)?,
            b"blockaddress" if ty.is_pointer() => self.block_address(ty)?,
            [b'u' | b's', b'0', b'x', digits @ ..] if ty.is_int() => {
                Operand::constant(ty, hexadecimal(digits).ok_or_else(|| start.expected("an integer"))?)
            }
            word => match self.expression(word)? {
                Some(operand) => operand,
                None => return Err(start.expected(&format!("a value of type `{}`", spell(ty)))),
            },
        };
        if found.ty() != ty {
            return Err(self.mismatch_at(start, Ty::Plain(ty), Ty::Plain(found.ty())));
        }
        Ok(found)
    }

    #[cold]
    fn mismatch_at(&mut self, place: Cursor, expected: Ty, found: Ty) -> Error {
        self.emit.out.origin = place.origin();
        self.emit.mismatch(expected, found)
    }

    /// Passes the type of a member of a constant, which must be `ty`.
    #[inline]
    pub(super) fn member_type(&mut self, ty: Ty) -> Result<()> {
        let (start, found) = (self.cursor, self.ty()?);
        if found == ty { Ok(()) } else { Err(self.mismatch_at(start, ty, found)) }
    }

    fn member(&mut self, ty: Ty) -> Result<Val> {
        self.member_type(ty)?;
        self.value(ty)
    }

    /// Appends the lanes of `<lane, ...>`, which is of type `ty`.
    pub(super) fn lanes(&mut self, ty: Type, lanes: &mut Operands) -> Result<()> {
        for index in 0..ty.lanes() {
            self.cursor.expect(if index == 0 { b'<' } else { b',' })?;
            self.member_type(Ty::Plain(ty.lane()))?;
            lanes.push(self.operand(ty.lane())?);
        }
        self.cursor.expect(b'>')
    }

    /// Reads the brackets and commas of an aggregate, and calls `read` at each member with its type and offset.
    #[inline]
    pub(super) fn members(
        &mut self,
        id: AggregateId,
        mut read: impl FnMut(&mut Self, Ty, u64) -> Result<()>,
    ) -> Result<()> {
        let (open, close): (&[u8], &[u8]) = match self.emit.types.aggregate(id).shape {
            Shape::Array(_) => (b"[", b"]"),
            Shape::Struct => (b"{", b"}"),
            Shape::PackedStruct => (b"<{", b"}>"),
        };
        open.iter().try_for_each(|&bracket| self.cursor.expect(bracket))?;
        let mut index = 0;
        while let Some(member) = self.emit.types.aggregate(id).member(index) {
            if index > 0 {
                self.comma()?;
            }
            self.member_type(member.ty)?;
            read(self, member.ty, member.offset)?;
            index += 1;
        }
        close.iter().try_for_each(|&bracket| self.cursor.expect(bracket))
    }

    /// The bytes of `c"..."`, if that is here, which must fill the array `id`.
    pub(super) fn byte_string(&mut self, id: AggregateId) -> Result<Option<Vec<u8>>> {
        let origin = self.cursor.origin();
        if !self.cursor.eat_word("c") {
            return Ok(None);
        }
        let (bytes, array) = (unescape(self.cursor.raw_string()?), self.emit.types.aggregate(id));
        if array.element() != Some(Ty::Plain(Type::I8)) || array.len() != bytes.len() as u64 {
            let (expected, length) = (self.emit.types.name(Ty::Aggregate(id)), bytes.len());
            return Err(Error::invalid(
                origin,
                format!("type mismatch: expected `{expected}`, found `[{length} x i8]`"),
            ));
        }
        Ok(Some(bytes))
    }

    fn aggregate_constant(&mut self, id: AggregateId) -> Result<Val> {
        let ty = Ty::Aggregate(id);
        if self.cursor.eat_word("poison") || self.cursor.eat_word("undef") {
            return self.emit.generate(ty, |_, ty, _| Operand::undef(ty));
        }
        if self.cursor.eat_word("zeroinitializer") {
            return self.emit.generate(ty, |_, ty, _| Operand::constant(ty, 0));
        }
        if let Some(bytes) = self.byte_string(id)? {
            return self.emit.generate(ty, |_, ty, offset| Operand::constant(ty, bytes[offset as usize].into()));
        }
        let mut leaves = Operands::with_capacity(self.emit.leaf_types(ty)?.len());
        self.members(id, |this, ty, _| this.value(ty).map(|member| leaves.extend(this.emit.leaves(member))))?;
        Ok(self.emit.assemble(ty, &leaves))
    }

    fn symbol(&mut self) -> Result<Symbol> {
        let origin = self.cursor.origin();
        let name = self.cursor.name_after(b'@')?;
        match self.source.index.globals.get(self.cursor.text, name) {
            Some(&Global::Symbol(symbol)) => Ok(symbol),
            _ => Err(Error::invalid(origin, format!("the symbol `@{}` is undefined", name.show(self.cursor.text)))),
        }
    }

    fn symbol_address(&mut self, expected: Type) -> Result<Operand> {
        let symbol = self.symbol()?;
        let space = match &self.emit.module[symbol].kind {
            SymbolKind::Variable(variable) => variable.space,
            SymbolKind::Alias { .. } if expected.is_pointer() => expected.space(),
            _ => Space::FLAT,
        };
        Ok(Operand::symbol(self.emit.types.family.pointer_to(space), symbol, 0))
    }

    /// `(@function, %block)`
    fn block_address(&mut self, ty: Type) -> Result<Operand> {
        self.cursor.expect(b'(')?;
        let (start, function) = (self.cursor, self.symbol()?);
        self.comma()?;
        let (place, name) = (self.cursor, self.cursor.name_after(b'%')?);
        self.cursor.expect(b')')?;
        let body = self.source.body(function).ok_or_else(|| start.expected("a function with a body"))?;
        let mut outlines = self.source.addressed.lock().unwrap_or_else(PoisonError::into_inner);
        let outline = match outlines.entry(function) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(unknown) => {
                let mut outline = Outline::default();
                outline.read(self.source.text, body.braces, body.next_number)?;
                unknown.insert(outline)
            }
        };
        Ok(Emitter::block_address(ty.lane(), outline.find(name, place)?))
    }
}

fn hexadecimal(digits: &[u8]) -> Option<u64> {
    let append = |number: u64, &digit: &u8| Some(number.checked_mul(16)? | u64::from(char::from(digit).to_digit(16)?));
    digits.iter().try_fold(0, append).filter(|_| !digits.is_empty())
}

/// A decimal number, the bits of a `half` or `bfloat`, or the bits of the `double` of the same value.
pub(super) fn float_literal(cursor: &mut Cursor, ty: Type) -> Result<Operand> {
    let is_part = |byte: &&u8| byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'+' | b'-');
    let literal = &cursor.rest()[..cursor.rest().iter().take_while(is_part).count()];
    let constant = match (literal, ty) {
        ([b'0', b'x', b'H', digits @ ..], Type::F16) | ([b'0', b'x', b'R', digits @ ..], Type::BF16) => {
            hexadecimal(digits).map(|bits| Operand::constant(ty, bits))
        }
        ([b'0', b'x', digits @ ..], _) => hexadecimal(digits).map(|bits| narrow(bits, ty)),
        _ => str::from_utf8(literal).ok().and_then(|text| text.parse().ok()).map(|number| Operand::float(ty, number)),
    };
    let constant = constant.ok_or_else(|| cursor.expected(&format!("a constant of type `{}`", spell(ty))))?;
    cursor.advance(literal.len());
    Ok(constant)
}

/// The float of type `ty` for a `double` with these bits. A NaN keeps its payload, and stays signalling.
fn narrow(bits: u64, ty: Type) -> Operand {
    let number = f64::from_bits(bits);
    if !number.is_nan() {
        return Operand::float(ty, number);
    }
    let infinity = Operand::float(ty, f64::INFINITY.copysign(number)).as_const().unwrap_or(0);
    let double_fraction = f64::MANTISSA_DIGITS - 1;
    let payload = (bits & ((1 << double_fraction) - 1)) >> (double_fraction - infinity.trailing_zeros());
    Operand::constant(ty, infinity | payload.max(1))
}
