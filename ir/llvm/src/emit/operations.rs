//! Arithmetic, conversions, and the instructions on vectors and aggregates.

use super::{Emitter, Operands, Val};
use crate::types::{Ty, spell};
use lanec_ir::{Error, Flags, FloatPredicate, Head, IntPredicate, Opcode, Operand, Result, Type};

/// One of LLVM's conversions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cast {
    /// One that lanec's IR has too.
    Same(Opcode),
    PointerToInt,
    IntToPointer,
}

impl Emitter<'_> {
    #[cold]
    fn wrong_operand(&self, opcode: Opcode, ty: Type) -> Error {
        self.invalid(format!("type mismatch: `{opcode:?}` does not take `{}`", spell(ty)))
    }

    /// A binary operation on two operands of one type.
    #[inline]
    pub fn binary(&mut self, head: Head, left: Operand, right: Operand) -> Result<Operand> {
        let on_floats = matches!(head.opcode, Opcode::FADD | Opcode::FSUB | Opcode::FMUL | Opcode::FDIV | Opcode::FREM);
        if !if on_floats { left.ty().is_float() } else { left.ty().is_int() } {
            return Err(self.wrong_operand(head.opcode, left.ty()));
        }
        Ok(self.out.binary(head, left, right))
    }

    pub fn negate(&mut self, flags: Flags, source: Operand) -> Result<Operand> {
        if !source.ty().is_float() {
            return Err(self.wrong_operand(Opcode::FNEG, source.ty()));
        }
        Ok(self.out.unary(Opcode::FNEG.with_flags(flags), source))
    }

    pub fn icmp(&mut self, predicate: IntPredicate, left: Operand, right: Operand) -> Result<Operand> {
        if left.ty().is_float() {
            return Err(self.wrong_operand(Opcode::ICMP, left.ty()));
        }
        Ok(self.out.icmp(predicate, left, right))
    }

    pub fn fcmp(&mut self, predicate: FloatPredicate, flags: Flags, [left, right]: [Operand; 2]) -> Result<Operand> {
        if !left.ty().is_float() {
            return Err(self.wrong_operand(Opcode::FCMP, left.ty()));
        }
        let head = Opcode::FCMP.with_flags(flags).with_aux(predicate as u32);
        Ok(self.out.op(head, left.ty().with_lane(Type::I1), &[left, right]))
    }

    pub fn select(&mut self, flags: Flags, condition: Operand, then: Val, otherwise: Val) -> Result<Val> {
        if then.ty() != otherwise.ty() {
            return Err(self.mismatch(then.ty(), otherwise.ty()));
        }
        let by_lane = matches!(then, Val::Plain(then) if then.ty().with_lane(Type::I1) == condition.ty());
        if condition.ty() != Type::I1 && !by_lane {
            return Err(self.mismatch(Ty::Plain(Type::I1), Ty::Plain(condition.ty())));
        }
        let head = Opcode::SELECT.with_flags(flags);
        if let (Val::Plain(then), Val::Plain(otherwise)) = (then, otherwise) {
            return Ok(self.out.op(head, then.ty(), &[condition, then, otherwise]).into());
        }
        let pairs = self.leaves(then).into_iter().zip(self.leaves(otherwise));
        let leaves: Operands = pairs.map(|(a, b)| self.out.op(head, a.ty(), &[condition, a, b])).collect();
        Ok(self.assemble(then.ty(), &leaves))
    }

    pub fn freeze(&mut self, value: Val) -> Val {
        let leaves: Operands = self.leaves(value).iter().map(|&leaf| self.out.unary(Opcode::FREEZE, leaf)).collect();
        self.assemble(value.ty(), &leaves)
    }

    #[inline]
    pub fn cast(&mut self, cast: Cast, flags: Flags, source: Operand, to: Type) -> Result<Operand> {
        let from = source.ty();
        if !can_convert(cast, from, to) {
            return Err(self.invalid(format!(
                "type mismatch: this does not convert `{}` to `{}`",
                spell(from),
                spell(to)
            )));
        }
        Ok(match cast {
            Cast::Same(Opcode::SPACE_CAST) => self.space_cast(source, to),
            Cast::Same(opcode) => self.out.cast(opcode.with_flags(flags), to, source),
            Cast::PointerToInt => {
                let bits = self.reinterpret(source, from.as_int());
                self.resize(bits, to, Opcode::ZEXT)
            }
            Cast::IntToPointer => {
                let bits = self.resize(source, to.as_int(), Opcode::ZEXT);
                self.reinterpret(bits, to)
            }
        })
    }

    /// The same bits in each lane under another type.
    pub(super) fn reinterpret(&mut self, source: Operand, to: Type) -> Operand {
        if source.is_const() { source.with_ty(to) } else { self.out.cast(Opcode::BITCAST, to, source) }
    }

    /// The integer `source`, truncated to `to` or widened by `extend`.
    #[inline]
    pub(super) fn resize(&mut self, source: Operand, to: Type, extend: Opcode) -> Operand {
        let number =
            if extend == Opcode::SEXT { source.as_signed().map(i64::cast_unsigned) } else { source.as_const() };
        match number {
            Some(bits) if to.lane_bits() <= u64::BITS => Operand::constant(to, bits),
            _ if source.ty().lane_bits() > to.lane_bits() => self.out.op(Opcode::TRUNC, to, &[source]),
            _ => self.out.cast(extend, to, source),
        }
    }

    /// The integer of type `ty` with these 64-bit words, the lowest first, and as many as it needs.
    pub fn wide_constant(&mut self, ty: Type, words: &[u64]) -> Operand {
        let spare = ty.lane_bits().next_multiple_of(u64::BITS) - ty.lane_bits();
        let sign = (words[0].cast_signed() >> (u64::BITS - 1)).cast_unsigned();
        let is_sign =
            |(index, word): (usize, &u64)| (word ^ sign) << if index == words.len() - 1 { spare } else { 0 } == 0;
        if words.iter().enumerate().skip(1).all(is_sign) {
            return Operand::constant(ty, words[0]);
        }
        let pieces: Operands = words.iter().map(|&word| Operand::constant(Type::I64, word)).collect();
        let whole = self.out.op(Opcode::BUILD, Type::int(ty.lane_bits() + spare), &pieces);
        self.out.cast(Opcode::TRUNC, ty, whole)
    }

    /// The vector of type `ty` with `lane` in every lane.
    pub fn splat(&mut self, ty: Type, lane: Operand) -> Operand {
        if lane.is_const() || lane.is_undef() { lane.with_ty(ty) } else { self.out.op(Opcode::SPLAT, ty, &[lane]) }
    }

    /// The vector of type `ty` with these lanes.
    pub fn vector(&mut self, ty: Type, lanes: &[Operand]) -> Operand {
        match lanes.iter().find(|lane| !lane.is_undef()) {
            None => Operand::undef(ty),
            Some(first) if lanes.iter().all(|lane| lane == first || lane.is_undef()) => self.splat(ty, *first),
            Some(_) => self.out.op(Opcode::BUILD, ty, lanes),
        }
    }

    /// `index` as an index into `vector`, or none if it is known to lie outside.
    fn lane_index(&mut self, opcode: Opcode, vector: Operand, index: Operand) -> Result<Option<Operand>> {
        if !vector.ty().is_vector() {
            return Err(self.wrong_operand(opcode, vector.ty()));
        }
        if !index.ty().is_int() || index.ty().is_vector() {
            return Err(self.wrong_operand(opcode, index.ty()));
        }
        let is_outside = index.as_const().is_some_and(|lane| lane >= vector.ty().lanes().into());
        Ok((!is_outside).then(|| self.resize(index, Type::I32, Opcode::ZEXT)))
    }

    pub fn extract_element(&mut self, vector: Operand, index: Operand) -> Result<Operand> {
        let ty = vector.ty().lane();
        let index = self.lane_index(Opcode::EXTRACT_LANE, vector, index)?;
        Ok(index.map_or(Operand::undef(ty), |index| self.out.op(Opcode::EXTRACT_LANE, ty, &[vector, index])))
    }

    pub fn insert_element(&mut self, vector: Operand, lane: Operand, index: Operand) -> Result<Operand> {
        let ty = vector.ty();
        let index = self.lane_index(Opcode::INSERT_LANE, vector, index)?;
        if lane.ty() != ty.lane() {
            return Err(self.mismatch(Ty::Plain(ty.lane()), Ty::Plain(lane.ty())));
        }
        Ok(index.map_or(Operand::undef(ty), |index| self.out.op(Opcode::INSERT_LANE, ty, &[vector, lane, index])))
    }

    /// `sources` are two vectors, then an index for each lane of the result.
    pub fn shuffle(&mut self, sources: &[Operand]) -> Result<Operand> {
        let (ty, mask) = (sources[0].ty(), &sources[2..]);
        if !ty.is_vector() {
            return Err(self.wrong_operand(Opcode::SHUFFLE, ty));
        }
        if sources[1].ty() != ty {
            return Err(self.mismatch(Ty::Plain(ty), Ty::Plain(sources[1].ty())));
        }
        let in_range = |index: &Operand| index.as_const().is_some_and(|lane| lane < u64::from(2 * ty.lanes()));
        if !mask.iter().all(|index| index.ty() == Type::I32 && (index.is_undef() || in_range(index))) {
            return Err(self.invalid("a shuffle's mask must hold `i32` constants that index its two vectors"));
        }
        Ok(self.out.op(Opcode::SHUFFLE, ty.vector(mask.len() as u32), sources))
    }

    /// The type of the member that `path` leads to, and the index of its first leaf.
    fn follow(&self, mut ty: Ty, path: &[u64]) -> Result<(Ty, usize)> {
        let mut first = 0;
        for &index in path {
            let member = if let Ty::Aggregate(id) = ty { self.types.aggregate(id).member(index) } else { None };
            let member = member.ok_or_else(|| self.no_member(ty, index))?;
            (ty, first) = (member.ty, first + member.first_leaf as usize);
        }
        Ok((ty, first))
    }

    #[cold]
    pub(super) fn no_member(&self, ty: Ty, index: u64) -> Error {
        self.invalid(format!("`{}` has no member {index}", self.types.name(ty)))
    }

    pub fn extract_value(&mut self, aggregate: Val, path: &[u64]) -> Result<Val> {
        let (ty, first) = self.follow(aggregate.ty(), path)?;
        let Val::Aggregate { start, .. } = aggregate else { return Ok(aggregate) };
        Ok(match ty {
            Ty::Aggregate(id) => Val::Aggregate { id, start: start + first as u32 },
            _ => self.buffers.leaves[start as usize + first].into(),
        })
    }

    pub fn insert_value(&mut self, aggregate: Val, member: Val, path: &[u64]) -> Result<Val> {
        let (ty, first) = self.follow(aggregate.ty(), path)?;
        if ty != member.ty() {
            return Err(self.mismatch(ty, member.ty()));
        }
        let (mut leaves, new) = (self.leaves(aggregate), self.leaves(member));
        leaves[first..][..new.len()].copy_from_slice(&new);
        Ok(self.assemble(aggregate.ty(), &leaves))
    }
}

#[inline]
fn can_convert(cast: Cast, from: Type, to: Type) -> bool {
    let (narrows, widens) = (from.lane_bits() > to.lane_bits(), from.lane_bits() < to.lane_bits());
    let lanes_fit = match cast {
        Cast::Same(Opcode::BITCAST) if from.is_pointer() || to.is_pointer() => {
            return from.lane() == to.lane() && from.lanes() == to.lanes();
        }
        Cast::Same(Opcode::BITCAST) => return from.bits() == to.bits(),
        Cast::Same(Opcode::TRUNC) => from.is_int() && to.is_int() && narrows,
        Cast::Same(Opcode::ZEXT | Opcode::SEXT) => from.is_int() && to.is_int() && widens,
        Cast::Same(Opcode::FPTRUNC) => from.is_float() && to.is_float() && narrows,
        Cast::Same(Opcode::FPEXT) => from.is_float() && to.is_float() && widens,
        Cast::Same(Opcode::FPTOUI | Opcode::FPTOSI) => from.is_float() && to.is_int(),
        Cast::Same(Opcode::UITOFP | Opcode::SITOFP) => from.is_int() && to.is_float(),
        Cast::Same(_) => from.is_pointer() && to.is_pointer(),
        Cast::PointerToInt => from.is_pointer() && to.is_int(),
        Cast::IntToPointer => from.is_int() && to.is_pointer(),
    };
    lanes_fit && from.with_lane(to) == to
}
