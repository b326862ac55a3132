//! What each id stands for. Every value is a row of scalars.

use crate::{
    body::{Label, Pointer},
    limits,
    module::Reader,
    types::{Kind, TypeId},
    words::Instruction,
};
use lanec_ir::{Error, Operand, Result, Type};
use smallvec::SmallVec;

/// The scalars of one value.
pub(crate) type Scalars = SmallVec<[Operand; 4]>;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Meaning {
    Type(TypeId),
    /// Its scalars lie in [`Ids::scalars`] from `start` on.
    Value {
        ty: TypeId,
        start: u32,
    },
    /// An index into [`Ids::pointers`].
    Pointer(u32),
    /// An index into [`Ids::labels`].
    Label(u32),
    /// An index into [`Survey::functions`](crate::survey::Survey::functions).
    Function(u32),
    GlslSet,
    /// An extended instruction set that has no effect.
    IgnoredSet,
}

/// The meaning of all ids. Those of a function are set anew each time that it is inlined.
#[derive(Debug)]
pub(crate) struct Ids {
    /// By id, one more than its index in `meanings`, or 0. The pages of unused ids are never touched.
    places: Vec<u32>,
    meanings: Vec<Meaning>,
    /// How many meanings belong to the module, and are never set again.
    fixed: usize,
    pub scalars: Vec<Operand>,
    pub pointers: Vec<Pointer>,
    pub labels: Vec<Label>,
}

impl Ids {
    pub fn new(bound: u32, expected: usize) -> Self {
        let (meanings, scalars) = (Vec::with_capacity(expected), Vec::with_capacity(expected));
        Self {
            places: vec![0; bound as usize],
            meanings,
            fixed: usize::MAX,
            scalars,
            pointers: Vec::new(),
            labels: Vec::new(),
        }
    }

    pub fn bound(&self) -> usize {
        self.places.len()
    }

    /// Ends the module's own definitions.
    pub fn fix(&mut self) {
        self.fixed = self.meanings.len();
    }

    #[inline]
    pub fn get(&self, id: u32) -> Option<Meaning> {
        self.meanings.get((*self.places.get(id as usize)? as usize).wrapping_sub(1)).copied()
    }

    #[inline]
    pub fn as_type(&self, id: u32) -> Option<TypeId> {
        if let Meaning::Type(ty) = self.get(id)? { Some(ty) } else { None }
    }

    #[inline]
    pub fn set(&mut self, inst: &Instruction, id: u32, meaning: Meaning) -> Result<()> {
        match self.places.get_mut(id as usize).filter(|_| id != 0) {
            None => return Err(inst.invalid(&format!("defines %{id}, which is outside the module's bound"))),
            Some(place @ 0) => {
                self.meanings.push(meaning);
                *place = self.meanings.len() as u32;
            }
            Some(place) if *place as usize <= self.fixed => {
                return Err(inst.invalid(&format!("defines %{id} a second time")));
            }
            Some(place) => self.meanings[*place as usize - 1] = meaning,
        }
        Ok(())
    }
}

#[cold]
pub(crate) fn not_a(inst: &Instruction, id: u32, what: &str) -> Error {
    inst.invalid(&format!("uses %{id}, which is not {what} here"))
}

impl Reader<'_> {
    #[inline]
    pub(crate) fn ty(&self, inst: &Instruction, id: u32) -> Result<TypeId> {
        self.ids.as_type(id).ok_or_else(|| not_a(inst, id, "a type"))
    }

    /// `ty`, if a value may be that large.
    #[inline]
    pub(crate) fn value_type(&self, inst: &Instruction, ty: TypeId) -> Result<TypeId> {
        if self.types[ty].scalars > limits::SCALARS {
            return Err(Error::limit(inst.origin(), format!("a value may have at most {} scalars", limits::SCALARS)));
        }
        Ok(ty)
    }

    #[inline]
    pub(crate) fn result_type(&self, inst: &Instruction) -> Result<TypeId> {
        self.value_type(inst, self.ty(inst, inst.arg(0)?)?)
    }

    /// The type and the number of the scalars of the result, which is no structure or array.
    #[inline]
    pub(crate) fn result_shape(&self, inst: &Instruction) -> Result<(Type, usize)> {
        let data = &self.types[self.result_type(inst)?];
        inst.require(data.lane != Type::VOID).map(|()| (data.lane, data.scalars as usize))
    }

    /// The type of the value `id`, and where its scalars start.
    #[inline]
    pub(crate) fn value(&self, inst: &Instruction, id: u32) -> Result<(TypeId, u32)> {
        match self.ids.get(id) {
            Some(Meaning::Value { ty, start }) => Ok((ty, start)),
            _ => Err(not_a(inst, id, "a value")),
        }
    }

    /// The scalars of the value `id`. A pointer gives its address.
    #[inline]
    pub(crate) fn scalars(&mut self, inst: &Instruction, id: u32) -> Result<Scalars> {
        if let Some(Meaning::Pointer(index)) = self.ids.get(id) {
            return Ok(Scalars::from_elem(self.ids.pointers[index as usize].address(0, &mut self.code), 1));
        }
        let (ty, start) = self.value(inst, id)?;
        let scalars = &self.ids.scalars[start as usize..][..self.types[ty].scalars as usize];
        self.steps += scalars.len();
        Ok(Scalars::from_slice(scalars))
    }

    /// The scalars of the operand at `index`, which has `count` of a type that `fits`.
    #[inline]
    pub(crate) fn source(
        &mut self,
        inst: &Instruction,
        index: usize,
        count: usize,
        fits: impl Fn(Type) -> bool,
    ) -> Result<Scalars> {
        let scalars = self.scalars(inst, inst.arg(index)?)?;
        inst.require(
            scalars.len() == count && scalars.iter().all(|scalar| scalar.ty() == scalars[0].ty() && fits(scalar.ty())),
        )?;
        Ok(scalars)
    }

    /// The scalars of the operand at `index`: one or more, of a type that `fits`.
    pub(crate) fn vector(&mut self, inst: &Instruction, index: usize, fits: impl Fn(Type) -> bool) -> Result<Scalars> {
        let count = self.scalars(inst, inst.arg(index)?)?.len();
        self.source(inst, index, count.max(1), fits)
    }

    #[inline]
    pub(crate) fn scalar(&mut self, inst: &Instruction, index: usize, fits: impl Fn(Type) -> bool) -> Result<Operand> {
        Ok(self.source(inst, index, 1, fits)?[0])
    }

    /// The integer constant `id`.
    pub(crate) fn constant(&self, inst: &Instruction, id: u32) -> Result<u64> {
        let (ty, start) = self.value(inst, id)?;
        let is_integer = self.types[ty].kind == Kind::Scalar && self.types[ty].lane.is_int();
        is_integer
            .then(|| self.ids.scalars[start as usize].as_const())
            .flatten()
            .ok_or_else(|| not_a(inst, id, "an integer constant"))
    }

    /// Makes `scalars` the result of `inst`.
    #[inline]
    pub(crate) fn define(&mut self, inst: &Instruction, scalars: &[Operand]) -> Result<()> {
        let ty = self.result_type(inst)?;
        let data = &self.types[ty];
        let lanes_fit = data.lane == Type::VOID || scalars.iter().all(|scalar| scalar.ty() == data.lane);
        inst.require(lanes_fit && scalars.len() == data.scalars as usize)?;
        let start = self.ids.scalars.len() as u32;
        self.ids.scalars.extend(scalars.iter().copied());
        self.ids.set(inst, inst.arg(1)?, Meaning::Value { ty, start })
    }

    /// The scalars of a `ty`, which `make` gives from their types.
    pub(crate) fn generate(
        &mut self,
        ty: TypeId,
        mut make: impl FnMut(&mut crate::code::Code, Type) -> Operand,
    ) -> Scalars {
        let mut scalars = Scalars::new();
        self.types.runs(ty, 0, Default::default(), &mut |run| {
            scalars.extend((0..run.count).map(|_| make(&mut self.code, run.lane)))
        });
        scalars
    }
}
