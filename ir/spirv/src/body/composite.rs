//! Putting values together and taking them apart, which mostly costs no instruction.

use crate::{
    ids::{Meaning, Scalars},
    module::Reader,
    types::{MatrixLayout, TypeId},
    words::Instruction,
};
use lanec_ir::{IntPredicate, Opcode, Operand, Result, Type};

impl Reader<'_> {
    /// The scalars of all sources, one after another.
    pub(crate) fn concatenate(&mut self, inst: &Instruction) -> Result<Scalars> {
        let count = self.types[self.result_type(inst)?].scalars as usize;
        let mut scalars = Scalars::with_capacity(count);
        for &part in inst.rest(2) {
            scalars.extend(self.scalars(inst, part)?);
            inst.require(scalars.len() <= count)?;
        }
        Ok(scalars)
    }

    /// The type of the part of a `ty` that the literals of `path` lead to, and the index of its first scalar.
    fn follow(&self, inst: &Instruction, ty: TypeId, path: &[u32]) -> Result<(TypeId, u32)> {
        path.iter().try_fold((ty, 0), |(ty, first), &index| {
            let member = self.types.member(ty, index, MatrixLayout::default());
            member
                .map(|member| (member.ty, first + member.first_scalar))
                .ok_or_else(|| inst.invalid("names a part that is not there"))
        })
    }

    pub(super) fn extract(&mut self, inst: &Instruction) -> Result<()> {
        let (whole, start) = self.value(inst, inst.arg(2)?)?;
        let (ty, first) = self.follow(inst, whole, inst.rest(3))?;
        self.ids.set(inst, inst.arg(1)?, Meaning::Value { ty, start: start + first })
    }

    pub(super) fn insert(&mut self, inst: &Instruction) -> Result<Scalars> {
        let [part, whole] = inst.args(2)?;
        let (ty, first) = self.follow(inst, self.value(inst, whole)?.0, inst.rest(4))?;
        let (part, mut whole) = (self.scalars(inst, part)?, self.scalars(inst, whole)?);
        inst.require(part.len() == self.types[ty].scalars as usize)?;
        whole[first as usize..][..part.len()].copy_from_slice(&part);
        Ok(whole)
    }

    pub(super) fn shuffle(&mut self, inst: &Instruction) -> Result<Scalars> {
        const UNDEFINED: u32 = u32::MAX;
        let ((lane, _), [first, second]) = (self.result_shape(inst)?, inst.args(2)?);
        let (first, second) = (self.scalars(inst, first)?, self.scalars(inst, second)?);
        let pick = |&index: &u32| match index {
            UNDEFINED => Some(Operand::undef(lane)),
            _ => first.iter().chain(&second).nth(index as usize).copied(),
        };
        inst.rest(4)
            .iter()
            .map(pick)
            .collect::<Option<_>>()
            .ok_or_else(|| inst.invalid("names a lane that is not there"))
    }

    pub(super) fn extract_dynamic(&mut self, inst: &Instruction) -> Result<Operand> {
        let (lanes, index) = (self.vector(inst, 2, |_| true)?, self.scalar(inst, 3, Type::is_int)?);
        Ok((1..).zip(&lanes[1..]).fold(lanes[0], |chosen, (place, &lane)| {
            let is_here = self.code.icmp_with(IntPredicate::Eq, index, place);
            self.code.select(is_here, lane, chosen)
        }))
    }

    pub(super) fn insert_dynamic(&mut self, inst: &Instruction) -> Result<Scalars> {
        let (lanes, new, index) =
            (self.vector(inst, 2, |_| true)?, self.scalar(inst, 3, |_| true)?, self.scalar(inst, 4, Type::is_int)?);
        let choose = |(place, old)| {
            let is_here = self.code.icmp_with(IntPredicate::Eq, index, place);
            self.code.select(is_here, new, old)
        };
        Ok((0..).zip(lanes).map(choose).collect())
    }

    pub(super) fn select(&mut self, inst: &Instruction) -> Result<Scalars> {
        let (conditions, [then, otherwise]) = (self.vector(inst, 2, |ty| ty == Type::I1)?, inst.args(3)?);
        let (then, otherwise) = (self.scalars(inst, then)?, self.scalars(inst, otherwise)?);
        inst.require(then.len() == otherwise.len() && [1, then.len()].contains(&conditions.len()))?;
        let lanes = conditions.iter().cycle().zip(then.into_iter().zip(otherwise));
        Ok(lanes.map(|(&condition, (then, otherwise))| self.code.select(condition, then, otherwise)).collect())
    }

    /// The bits of `sources` as `count` scalars of type `lane`, the first in the lowest bits.
    pub(super) fn regroup(
        &mut self,
        inst: &Instruction,
        sources: &[Operand],
        lane: Type,
        count: usize,
    ) -> Result<Scalars> {
        let from = sources[0].ty();
        inst.require(from != Type::I1 && from.bits() as usize * sources.len() == lane.bits() as usize * count)?;
        let mut scalars = Scalars::new();
        for group in sources.chunks(sources.len().div_ceil(count)) {
            let (packed, parts) = (self.code.pack(group), from.bits() / lane.bits());
            let recast = if parts > 1 {
                self.code.builder().op(Opcode::BITCAST, lane.vector(parts), &[packed])
            } else {
                self.code.bitcast(packed, lane)
            };
            self.code.unpack(recast, &mut scalars);
        }
        Ok(scalars)
    }
}
