//! Reading the bits of some values as values of other types: `bitcast`, `build`, `split`, the pieces of a memory
//! access, and foreign values.

use super::{
    lowering::{Lowering, Operands},
    shape::{Extension, Shape, WORD},
};
use lanec_ir::{Opcode, Operand, Type};
use smallvec::{SmallVec, smallvec};

const HALF_WORD: u32 = WORD / 2;

/// A string of bits that is read from its low end.
pub(super) struct BitStream {
    /// The values that are left, the next one last.
    values: SmallVec<[Operand; 8]>,
    /// How many bits of the next value, which then is no wider than a word, have been read.
    used: u32,
}

impl BitStream {
    /// The bits of `values`, followed by undefined ones.
    pub fn of(values: &[Operand]) -> Self {
        Self { values: values.iter().rev().copied().collect(), used: 0 }
    }

    fn next(&mut self) -> Operand {
        if self.values.is_empty() {
            self.values.push(Operand::undef(Type::I32));
        }
        self.values[self.values.len() - 1]
    }

    fn replace_next(&mut self, parts: &[Operand]) {
        self.values.pop();
        self.values.extend(parts.iter().rev().copied());
    }

    fn advance(&mut self, bits: u32) {
        self.used += bits;
        if self.used == self.next().ty().bits() {
            self.values.pop();
            self.used = 0;
        }
    }
}

impl Lowering<'_> {
    /// The bits of `sources` as values of `types`.
    pub fn regroup(&mut self, sources: &[Operand], types: &[Type]) -> Operands {
        match (sources, types) {
            (_, &[ty]) if ty.is_vector() && sources.iter().all(|source| source.ty() == ty.lane()) => {
                smallvec![self.join_runs(ty, sources)]
            }
            (&[whole], _) if whole.ty().is_vector() && types.iter().all(|&ty| ty == whole.ty().lane()) => {
                self.lanes(whole)
            }
            _ => {
                let mut bits = BitStream::of(sources);
                types.iter().map(|&ty| self.take(&mut bits, ty)).collect()
            }
        }
    }

    /// Whether the bits of a value of type `ty` lie side by side in one legal value.
    fn is_packed(&self, ty: Type) -> bool {
        match self.shape(ty) {
            Shape::Legal => !ty.is_vector() || ty.lane() != Type::I1,
            Shape::Promoted(wide) => wide == Type::I32,
            _ => false,
        }
    }

    /// Takes the next value of `bits` apart until it is packed, foreign or of type `wanted`, and gives it.
    fn next_packed(&mut self, bits: &mut BitStream, wanted: Type) -> Operand {
        loop {
            let next = bits.next();
            let ty = next.ty();
            if ty == wanted || self.is_packed(ty) || self.is_foreign(next) {
                return next;
            }
            let parts = match self.shape(ty) {
                Shape::Legal | Shape::Promoted(_) if ty.is_vector() => self.lanes(next),
                Shape::Promoted(_) => {
                    let held = self.extended(next, Extension::Any);
                    let mut words = self.words(held);
                    let top = words.last_mut().expect("it has several words");
                    *top = self.narrowed(Type::int(ty.bits() % WORD), *top, Extension::Any);
                    words
                }
                _ => self.parts(next),
            };
            bits.replace_next(&parts);
        }
    }

    /// Reads a value of any type.
    pub fn take(&mut self, bits: &mut BitStream, ty: Type) -> Operand {
        let next = self.next_packed(bits, ty);
        if next.ty() == ty && bits.used == 0 && !self.is_foreign(next) {
            bits.advance(ty.bits());
            return next;
        }
        if !self.is_packed(ty) {
            return self.take_in_parts(bits, ty);
        }
        let (have, want) = (next.ty().bits(), ty.bits());
        if have > WORD && have != want {
            let piece = if want.is_multiple_of(WORD) && have.is_multiple_of(want) { ty } else { Type::I32 };
            bits.replace_next(&self.split(next, piece));
            return self.take(bits, ty);
        }
        if bits.used + want > have {
            return if want > WORD { self.take_built(bits, ty) } else { self.take_combined(bits, ty) };
        }
        let offset = bits.used;
        bits.advance(want);
        if have == want {
            return self.retype(next, ty);
        }
        if have == WORD && want == HALF_WORD && offset.is_multiple_of(HALF_WORD) && self.has_half_words(ty) {
            return self.split(next, ty)[(offset / HALF_WORD) as usize];
        }
        let whole = self.retype(next, Type::int(have));
        let word = self.resize(whole, Type::I32, Extension::Any);
        let field = self.lshr(word, offset);
        let field = self.resize(field, Type::int(want), Extension::Any);
        self.retype(field, ty)
    }

    fn has_half_words(&self, ty: Type) -> bool {
        ty.bits() == HALF_WORD && self.rules.is_legal(ty) && self.rules.is_legal(Type::I16)
    }

    fn take_in_parts(&mut self, bits: &mut BitStream, ty: Type) -> Operand {
        match self.shape(ty) {
            Shape::Legal | Shape::Promoted(_) if ty.is_vector() => {
                let lanes: Operands = (0..ty.lanes()).map(|_| self.take(bits, ty.lane())).collect();
                self.join_runs(ty, &lanes)
            }
            Shape::Promoted(_) => {
                let mut words: Operands = (0..ty.bits() / WORD).map(|_| self.take(bits, Type::I32)).collect();
                let top = self.take(bits, Type::int(ty.bits() % WORD));
                words.push(self.extended(top, Extension::Any));
                let held = self.join_words(&words);
                self.narrowed(ty, held, Extension::Any)
            }
            _ => {
                let parts: Operands = self.part_types(ty).map(|part| self.take(bits, part)).collect();
                self.compose(ty, &parts)
            }
        }
    }

    /// Reads whole words as one legal or foreign value.
    pub fn take_built(&mut self, bits: &mut BitStream, ty: Type) -> Operand {
        let (mut parts, mut left) = (Operands::new(), ty.bits());
        while left > 0 {
            let next = self.next_packed(bits, Type::VOID).ty();
            let fits = bits.used == 0 && next.bits().is_multiple_of(WORD) && next.bits() <= left;
            let part = if fits && self.rules.is_legal(next) { next } else { Type::I32 };
            parts.push(self.take(bits, part));
            left -= part.bits();
        }
        self.build(ty, &parts)
    }

    /// Reads at most a word that lies in several values.
    fn take_combined(&mut self, bits: &mut BitStream, ty: Type) -> Operand {
        let first = bits.next().ty();
        if ty.bits() == WORD && bits.used == 0 && self.has_half_words(first) {
            let halves = [self.take(bits, first), self.take(bits, first)];
            return self.build(ty, &halves);
        }
        let (mut fields, mut offset) = (SmallVec::<[(u32, Operand); 4]>::new(), 0);
        while offset < ty.bits() {
            let have = self.next_packed(bits, Type::VOID).ty().bits() - bits.used;
            let field = self.take(bits, Type::int(have.min(ty.bits() - offset)));
            fields.extend(Some((offset, field)).filter(|_| !field.is_undef()));
            offset += field.ty().bits();
        }
        let word = self.pack(&fields, ty.bits());
        let whole = self.resize(word, Type::int(ty.bits()), Extension::Any);
        self.retype(whole, ty)
    }

    /// A word whose lowest `width` bits hold `fields`, each at its offset.
    fn pack(&mut self, fields: &[(u32, Operand)], width: u32) -> Operand {
        let held: Operands = fields.iter().map(|&(_, field)| self.resize(field, Type::I32, Extension::Any)).collect();
        let origin = |(&(offset, _), &held): (&(u32, Operand), &Operand)| match self.made_by(held) {
            _ if offset == 0 => Some(held),
            Some((Opcode::LSHR, &[word, count])) if count.as_const() == Some(offset.into()) => Some(word),
            _ => None,
        };
        let mut origins = fields.iter().zip(&held).map(origin);
        match origins.next() {
            None => return Operand::undef(Type::I32),
            Some(Some(word)) if origins.all(|other| other == Some(word)) => return word,
            _ => {}
        }
        fields.iter().zip(held).fold(Operand::i32(0), |word, (&(offset, field), mut held)| {
            // An extension that only flags promise is not trusted: a poison lane must not spoil its neighbours.
            let bits = field.ty().bits();
            if offset + bits < width && self.unsigned_bits(held) > bits {
                held = self.and(held, field.ty().lane_mask() as i64);
            }
            let placed = self.shl(held, offset);
            self.or(word, placed)
        })
    }

    /// The packed or foreign `source` as the packed type `ty`, which is as wide.
    fn retype(&mut self, source: Operand, ty: Type) -> Operand {
        if source.ty() == ty && !self.is_foreign(source) {
            return source;
        }
        let source = self.export(source);
        let result = self.raw_bitcast(source, ty);
        self.import(result, false)
    }

    fn raw_bitcast(&mut self, source: Operand, ty: Type) -> Operand {
        match (constant_bits(source), self.made_by(source)) {
            _ if source.ty() == ty => source,
            _ if source.is_undef() => Operand::undef(ty),
            (Some(bits), _) if constant_bits(Operand::constant(ty, bits)) == Some(bits) => Operand::constant(ty, bits),
            (_, Some((Opcode::BITCAST, &[inner]))) if self.rules.is_legal(inner.ty()) => self.raw_bitcast(inner, ty),
            _ => self.place_one(Opcode::BITCAST, ty, &[source]),
        }
    }

    /// The legal or foreign `whole` as legal or foreign values of type `piece`.
    pub fn split(&mut self, whole: Operand, piece: Type) -> Operands {
        let (ty, count) = (whole.ty(), (whole.ty().bits() / piece.bits()) as usize);
        if whole.is_undef() || whole.is_const() && piece.lane() == ty.lane() {
            return smallvec![whole.with_ty(piece); count];
        }
        if let Some(bits) = constant_bits(whole) {
            let part = |index| Operand::constant(Type::int(piece.bits()), bits >> (index as u32 * piece.bits()));
            return (0..count).map(|index| self.raw_bitcast(part(index), piece)).collect();
        }
        match self.made_by(whole) {
            Some((Opcode::BUILD, parts)) if parts.iter().all(|part| part.ty().bits() == piece.bits()) => {
                Operands::from_slice(parts).into_iter().map(|part| self.raw_bitcast(part, piece)).collect()
            }
            Some((Opcode::BITCAST, &[inner])) if self.rules.is_legal(inner.ty()) => self.split(inner, piece),
            _ => self.place(Opcode::SPLIT.into(), &SmallVec::<[Type; 16]>::from_elem(piece, count), &[whole]),
        }
    }

    /// The legal or foreign value of type `ty` that is made of the legal or foreign `parts`.
    pub fn build(&mut self, ty: Type, parts: &[Operand]) -> Operand {
        let first = parts[0];
        let is_splat = parts.iter().all(|&part| part == first) && first.ty().lane() == ty.lane() && ty.is_vector();
        if parts.iter().all(|part| part.is_undef()) {
            return Operand::undef(ty);
        } else if is_splat && first.is_const() {
            return first.with_ty(ty);
        } else if parts.len() == 1 {
            return self.raw_bitcast(first, ty);
        }
        let join = |low: u64, part: &Operand| Some(low << part.ty().bits() | constant_bits(*part)?);
        if ty.bits() <= u64::BITS
            && !ty.is_vector()
            && let Some(bits) = parts.iter().rev().try_fold(0, join)
        {
            return Operand::constant(ty, bits);
        }
        match self.func.producer_if(first, Opcode::SPLIT) {
            Some(split) if self.func.results(split) == parts && !self.is_foreign(self.func.sources(split)[0]) => {
                self.raw_bitcast(self.func.sources(split)[0], ty)
            }
            _ => self.place_one(Opcode::BUILD, ty, parts),
        }
    }

    /// `source` as a legal or foreign operand.
    pub fn export(&mut self, source: Operand) -> Operand {
        let ty = source.ty();
        let is_simple =
            !source.is_const() || matches!(ty.lane_bits(), 8 | 16 | 32 | 64) || ty.bits() < WORD && !ty.is_vector();
        if !source.is_value() && is_simple || self.rules.is_legal(ty) || self.is_foreign(source) {
            return source;
        }
        if matches!(self.shape(ty), Shape::Promoted(wide) if wide == Type::I32 || wide.is_vector()) {
            let held = self.extended(source, Extension::Any);
            return self.place_one(Opcode::TRUNC, ty, &[held]);
        }
        let mut bits = BitStream::of(&[source]);
        if ty.bits().is_multiple_of(WORD) {
            return self.take_built(&mut bits, ty);
        }
        let Some(padded) = self.padded(ty) else { return Operand::undef(ty) };
        let padded = self.take_built(&mut bits, padded);
        let exact = self.place_one(Opcode::TRUNC, Type::int(ty.bits()), &[padded]);
        self.raw_bitcast(exact, ty)
    }

    /// What stands for the legal or foreign `result`. A narrow integer is taken to be `signed` or not.
    pub fn import(&mut self, result: Operand, signed: bool) -> Operand {
        let ty = result.ty();
        if !self.is_foreign(result) {
            return result;
        }
        if let Shape::Promoted(wide) = self.shape(ty)
            && (wide == Type::I32 || wide.is_vector())
        {
            if let Some((Opcode::TRUNC, &[held])) = self.made_by(result) {
                return self.narrowed(ty, held, Extension::Any);
            }
            let held = self.place_one(if signed { Opcode::SEXT } else { Opcode::ZEXT }, wide, &[result]);
            return self.narrowed(ty, held, Extension::of_signed(signed));
        }
        let mut whole = result;
        if !ty.bits().is_multiple_of(WORD) {
            let Some(padded) = self.padded(ty) else { return Operand::undef(ty) };
            let exact = self.raw_bitcast(result, Type::int(ty.bits()));
            whole = self.place_one(Opcode::ZEXT, padded, &[exact]);
        } else if ty.bits() == WORD {
            whole = self.raw_bitcast(result, Type::I32);
        }
        self.take(&mut BitStream::of(&[whole]), ty)
    }

    /// The integer of whole words that holds the bits of `ty`.
    fn padded(&mut self, ty: Type) -> Option<Type> {
        if ty.bits() > Type::MAX_INT_BITS {
            self.refuse(format_args!("a parameter or result of type {ty}"), ty);
            return None;
        }
        Some(Type::int(ty.bits().next_multiple_of(WORD)))
    }
}

/// All bits of a constant that is no wider than 64.
fn constant_bits(operand: Operand) -> Option<u64> {
    let (ty, lane) = (operand.ty(), operand.as_const()?);
    (ty.bits() <= u64::BITS).then(|| (0..ty.lanes()).fold(0, |bits, index| bits | lane << (index * ty.lane_bits())))
}
