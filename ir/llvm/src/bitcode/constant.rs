//! Values as operands, and the constants among them.

use super::{
    Decoder, Source,
    attributes::skip_range,
    codes::constant as code,
    instruction::{address_flags, binary_head, cast_kind},
    stream::{Fields, corrupt, signed},
    values::{self, Value},
};
use crate::{
    emit::{Address, Data, Emitter, Operands, Val},
    limits,
    types::{self, Ty},
};
use lanec_ir::{Error, Flags, Operand, Result, Type};
use smallvec::SmallVec;

/// A constant that is not one operand.
pub(super) struct Compound {
    pub ty: Ty,
    pub code: u32,
    pub numbers: SmallVec<[u64; 8]>,
}

impl Source<'_> {
    /// How many constants `bytes` of bitcode may expand into.
    pub(super) fn allowance(&self, bytes: usize) -> u64 {
        limits::CONSTANTS + limits::CONSTANTS_PER_BYTE * bytes as u64
    }
}

impl Decoder<'_> {
    #[inline]
    pub(super) fn find(&self, id: u64) -> Value {
        values::find([&self.source.values, self.own], id).0
    }

    pub(super) fn compound(&mut self, id: u64) -> Result<Option<Compound>> {
        let (Value::Compound(index), table) = values::find([&self.source.values, self.own], id) else {
            return Ok(None);
        };
        let (ty, record) = &table.constants[index as usize];
        let numbers = SmallVec::from_slice(record.fields(&table.pool).rest);
        let spent =
            || Error::limit(self.emit.out.origin, "the constants here share so many parts that they are too large");
        self.allowance = self.allowance.checked_sub(numbers.len() as u64 + 1).ok_or_else(spent)?;
        Ok(Some(Compound { ty: *ty, code: record.code, numbers }))
    }

    #[inline]
    pub(super) fn value(&mut self, id: u64) -> Result<Val> {
        match self.find(id) {
            Value::Local(value, block) if self.flow.dominates(block, self.emit.out.block) => Ok(value),
            Value::Plain(operand) => Ok(operand.into()),
            _ => self.build(id),
        }
    }

    /// The value `id`, which is a scalar or a vector.
    #[inline]
    pub(super) fn operand(&mut self, id: u64) -> Result<Operand> {
        match self.value(id)? {
            Val::Plain(operand) => Ok(operand),
            Val::Aggregate { .. } => Err(self.corrupt("an aggregate stands where none may")),
        }
    }

    /// The value `id`, which is of type `ty`.
    #[inline]
    pub(super) fn typed(&mut self, id: u64, ty: Ty) -> Result<Val> {
        let value = self.value(id)?;
        if value.ty() == ty { Ok(value) } else { Err(self.emit.mismatch(ty, value.ty())) }
    }

    /// The values `ids`, which have one type.
    #[inline]
    pub(super) fn alike(&mut self, ids: [u64; 2]) -> Result<[Operand; 2]> {
        let [first, second] = [self.operand(ids[0])?, self.operand(ids[1])?];
        if first.ty() == second.ty() {
            Ok([first, second])
        } else {
            Err(self.emit.mismatch(Ty::Plain(first.ty()), Ty::Plain(second.ty())))
        }
    }

    #[cold]
    pub(super) fn corrupt(&self, what: &str) -> Error {
        corrupt(self.emit.out.origin, what)
    }

    fn nest<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth >= limits::NESTING {
            return Err(types::too_deep(self.emit.out.origin));
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    fn build(&mut self, id: u64) -> Result<Val> {
        let Some(constant) = self.compound(id)? else {
            return Err(values::find([&self.source.values, self.own], id).1.missing(self.emit.out.origin));
        };
        let value = self.nest(|this| match (constant.code, constant.ty) {
            (code::NULL, ty) => this.emit.generate(ty, |_, ty, _| Operand::constant(ty, 0)),
            (code::UNDEF | code::POISON, ty) => this.emit.generate(ty, |_, ty, _| Operand::undef(ty)),
            (code::AGGREGATE | code::DATA | code::STRING | code::C_STRING, ty) => {
                let leaves = this.leaves(&constant)?;
                Ok(if let Ty::Plain(ty) = ty {
                    this.emit.vector(ty, &leaves).into()
                } else {
                    this.emit.assemble(ty, &leaves)
                })
            }
            (_, Ty::Plain(ty)) => this.expression(&constant, ty).map(Val::from),
            _ => Err(this.corrupt("this constant cannot be an aggregate")),
        })?;
        if value.ty() == constant.ty { Ok(value) } else { Err(self.emit.mismatch(constant.ty, value.ty())) }
    }

    /// The type and the offset of the lane, element or field `index` of a `ty`.
    fn part(&self, ty: Ty, index: usize) -> Option<(Ty, u64)> {
        match ty {
            Ty::Aggregate(id) => {
                self.emit.types.aggregate(id).member(index as u64).map(|member| (member.ty, member.offset))
            }
            Ty::Plain(ty) if ty.is_vector() && index < ty.lanes() as usize => {
                Some((Ty::Plain(ty.lane()), (index as u32 * ty.lane().bytes()).into()))
            }
            _ => None,
        }
    }

    /// Calls `visit` with the type, the offset and the number of each part of a constant that lists them.
    #[inline]
    fn parts(
        &mut self,
        constant: &Compound,
        mut visit: impl FnMut(&mut Self, Ty, u64, u64) -> Result<()>,
    ) -> Result<()> {
        let terminator = (constant.code == code::C_STRING).then_some(0);
        let count = constant.numbers.len() + usize::from(terminator.is_some());
        if self.part(constant.ty, count).is_some() || self.part(constant.ty, count.wrapping_sub(1)).is_none() {
            return Err(self.corrupt("a constant has the wrong number of parts"));
        }
        for (index, number) in constant.numbers.iter().copied().chain(terminator).enumerate() {
            let (ty, offset) = self.part(constant.ty, index).expect("the last part is there");
            visit(self, ty, offset, number)?;
        }
        Ok(())
    }

    /// The scalar of type `ty` with these bits.
    fn datum(&self, ty: Ty, bits: u64) -> Result<Operand> {
        match ty {
            Ty::Plain(ty) if !ty.is_vector() => Ok(Operand::constant(ty, bits)),
            _ => Err(self.corrupt("data must be scalars")),
        }
    }

    fn leaves(&mut self, constant: &Compound) -> Result<Operands> {
        let mut leaves = Operands::with_capacity(self.emit.leaf_types(constant.ty)?.len());
        self.parts(constant, |this, ty, _, number| {
            let part =
                if constant.code == code::AGGREGATE { this.typed(number, ty)? } else { this.datum(ty, number)?.into() };
            leaves.extend(this.emit.leaves(part));
            Ok(())
        })?;
        Ok(leaves)
    }

    /// Each lane of the constant vector `id`.
    pub(super) fn lanes(&mut self, id: u64) -> Result<Operands> {
        match (self.find(id), self.compound(id)?) {
            (Value::Plain(splat), _) => {
                Ok(Operands::from_elem(splat.with_ty(splat.ty().lane()), splat.ty().lanes() as usize))
            }
            (_, Some(constant @ Compound { code: code::AGGREGATE | code::DATA, ty: Ty::Plain(_), .. })) => {
                self.leaves(&constant)
            }
            _ => Err(self.corrupt("a constant vector is needed here")),
        }
    }

    fn expression(&mut self, constant: &Compound, ty: Type) -> Result<Operand> {
        let mut fields = Fields { rest: &constant.numbers, origin: self.emit.out.origin };
        match constant.code {
            code::WIDE_INTEGER if ty.is_int() => {
                let words = fields.rest.iter().map(|&word| signed(word)).chain(std::iter::repeat(0));
                let lane = self.emit.wide_constant(
                    ty.lane(),
                    &words.take(ty.lane_bits().div_ceil(u64::BITS) as usize).collect::<Vec<_>>(),
                );
                Ok(if ty.is_vector() { self.emit.splat(ty, lane) } else { lane })
            }
            code::BINARY => {
                let (number, [left, right]) = (fields.number()?, self.alike(fields.numbers()?)?);
                self.emit.binary(binary_head(number, left.ty(), &mut fields)?, left, right)
            }
            code::CAST => {
                let [number, _, source] = fields.numbers()?;
                let source = self.operand(source)?;
                self.emit.cast(cast_kind(number, &fields)?, Flags::empty(), source, ty)
            }
            code::SELECT => {
                let [condition, then, otherwise] = fields.numbers()?;
                let (condition, [then, otherwise]) = (self.operand(condition)?, self.alike([then, otherwise])?);
                self.emit
                    .select(Flags::empty(), condition, then.into(), otherwise.into())
                    .map(|chosen| self.emit.leaves(chosen)[0])
            }
            code::COMPARE => {
                let [_, left, right, predicate] = fields.numbers()?;
                self.compare([left, right], predicate, Flags::empty())
            }
            code::GEP | code::RANGED_GEP | code::OLD_GEP | code::OLD_INBOUNDS_GEP | code::OLD_RANGED_GEP => {
                self.constant_address(constant.code, fields)
            }
            code::BLOCK_ADDRESS if ty.is_pointer() => Ok(Emitter::block_address(ty, fields.numbers::<3>()?[2] as u32)),
            code::LOCAL_EQUIVALENT | code::NO_CFI => self.operand(fields.numbers::<2>()?[1]),
            _ => Err(self.emit.unsupported("this kind of constant is not supported")),
        }
    }

    fn constant_address(&mut self, code: u32, mut fields: Fields) -> Result<Operand> {
        let element = self.source.type_list.take(&mut fields)?;
        let flags = address_flags(match code {
            code::OLD_GEP => 0,
            code::OLD_INBOUNDS_GEP => 1,
            code::OLD_RANGED_GEP => fields.number()? & 1,
            _ => fields.number()?,
        });
        if code == code::RANGED_GEP {
            let bits = fields.number()?;
            skip_range(&mut fields, bits)?;
        }
        let operands =
            fields.rest.as_chunks().0.iter().map(|&[_, id]| self.operand(id)).collect::<Result<Operands>>()?;
        let (&base, indices) = operands.split_first().ok_or_else(|| fields.too_short())?;
        self.emit.address(Address { flags, element, base, indices })
    }

    /// Writes the constant `id`, which is of type `ty`, into `data` at `offset`.
    pub(super) fn initialiser(&mut self, id: u64, ty: Ty, offset: u64, data: &mut Data) -> Result<()> {
        match self.compound(id)? {
            Some(constant) if constant.ty != ty => Err(self.emit.mismatch(ty, constant.ty)),
            Some(Compound { code: code::NULL | code::UNDEF | code::POISON, .. }) => Ok(()),
            Some(constant @ Compound { ty: Ty::Aggregate(_), .. }) => {
                self.parts(&constant, |this, ty, start, number| match constant.code {
                    code::AGGREGATE => this.initialiser(number, ty, offset + start, data),
                    _ => this.emit.write_constant(data, offset + start, this.datum(ty, number)?),
                })
            }
            _ => {
                let value = self.typed(id, ty)?;
                match self.emit.leaves(value)[..] {
                    [zero] if zero.is_undef() || zero.as_const() == Some(0) => Ok(()),
                    [scalar] if !scalar.ty().is_vector() => self.emit.write_constant(data, offset, scalar),
                    _ => self.lanes(id).and_then(|lanes| self.emit.write_lanes(data, offset, &lanes)),
                }
            }
        }
    }
}
