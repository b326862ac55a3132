//! LLVM's types, and the layout of its aggregates.

use crate::{Family, limits};
use hashbrown::{DefaultHashBuilder, HashTable};
use lanec_ir::{Align, Error, Origin, Result, Type};
use std::hash::BuildHasher;

/// A type of LLVM. Structures of the same members are the same type, whatever their names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Ty {
    /// `void`, a scalar or a vector.
    Plain(Type),
    Aggregate(AggregateId),
    /// A type with neither size nor values: an opaque structure, `metadata`, `label` or `token`.
    Opaque,
}

impl Ty {
    pub const VOID: Self = Self::Plain(Type::VOID);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct AggregateId(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Shape {
    Array(u64),
    Struct,
    PackedStruct,
}

/// One element or field.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Member {
    pub ty: Ty,
    pub offset: u64,
    /// How many scalars and vectors come before it.
    pub first_leaf: u64,
}

#[derive(Debug)]
pub(crate) struct Aggregate {
    pub shape: Shape,
    /// The fields of a structure, or the first element of an array.
    fields: Box<[Member]>,
    pub layout: Layout,
    depth: u32,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Layout {
    /// The distance between two in an array.
    pub size: u64,
    pub align: Align,
    /// How many scalars and vectors it is made of.
    pub leaves: u64,
}

impl Aggregate {
    pub fn len(&self) -> u64 {
        if let Shape::Array(count) = self.shape { count } else { self.fields.len() as u64 }
    }

    /// The type of an array's elements.
    pub fn element(&self) -> Option<Ty> {
        matches!(self.shape, Shape::Array(_)).then(|| self.fields[0].ty)
    }

    pub fn member(&self, index: u64) -> Option<Member> {
        match self.shape {
            _ if index >= self.len() => None,
            Shape::Array(count) => Some(Member {
                ty: self.fields[0].ty,
                offset: self.layout.size / count * index,
                first_leaf: self.layout.leaves / count * index,
            }),
            _ => Some(self.fields[index as usize]),
        }
    }
}

/// Interned aggregates.
#[derive(Debug, Default)]
pub(crate) struct TypeTable {
    aggregates: Vec<Aggregate>,
    by_hash: HashTable<(u64, u32)>,
    hasher: DefaultHashBuilder,
    /// What each named type of the module stands for, once that is known.
    pub named: Vec<Option<Ty>>,
}

impl TypeTable {
    pub fn clear(&mut self) {
        self.aggregates.clear();
        self.by_hash.clear();
    }

    fn find(&self, shape: Shape, fields: &[Ty]) -> Option<u32> {
        let matches = |&(_, index): &(u64, u32)| {
            let known = &self.aggregates[index as usize];
            known.shape == shape && known.fields.iter().map(|field| field.ty).eq(fields.iter().copied())
        };
        self.by_hash.find(self.hasher.hash_one((shape, fields)), matches).map(|&(_, index)| index)
    }
}

/// The module's types, which threads share, and those that one reader adds to them.
#[derive(Debug)]
pub(crate) struct Types<'a> {
    pub family: Family,
    pub shared: &'a TypeTable,
    pub own: &'a mut TypeTable,
}

impl Types<'_> {
    #[inline]
    pub fn aggregate(&self, id: AggregateId) -> &Aggregate {
        let (shared, index) = (&self.shared.aggregates, id.0 as usize);
        shared.get(index).unwrap_or_else(|| &self.own.aggregates[index - shared.len()])
    }

    /// The layout of `ty`, if it has one.
    #[inline]
    pub fn try_layout(&self, ty: Ty) -> Option<Layout> {
        match ty {
            Ty::VOID | Ty::Opaque => None,
            Ty::Plain(ty) => {
                let align = self.family.align(ty);
                Some(Layout { size: align.round_up(ty.bytes().into()), align, leaves: 1 })
            }
            Ty::Aggregate(id) => Some(self.aggregate(id).layout),
        }
    }

    #[inline]
    pub fn layout(&self, ty: Ty, origin: Origin) -> Result<Layout> {
        self.try_layout(ty).ok_or_else(|| Error::invalid(origin, format!("`{}` has no size", self.name(ty))))
    }

    /// The structure of `fields`, or the array of its one entry.
    pub fn intern(&mut self, shape: Shape, fields: &[Ty], origin: Origin) -> Result<Ty> {
        let shared = self.shared.aggregates.len() as u32;
        if let Some(index) = self.shared.find(shape, fields).or_else(|| Some(self.own.find(shape, fields)? + shared)) {
            return Ok(Ty::Aggregate(AggregateId(index)));
        }
        if fields.contains(&Ty::Opaque) {
            return Ok(Ty::Opaque);
        }
        let aggregate = self.lay_out(shape, fields, origin)?;
        let (hash, index) = (self.own.hasher.hash_one((shape, fields)), self.own.aggregates.len() as u32);
        self.own.aggregates.push(aggregate);
        self.own.by_hash.insert_unique(hash, (hash, index), |&(hash, _)| hash);
        Ok(Ty::Aggregate(AggregateId(shared + index)))
    }

    fn lay_out(&self, shape: Shape, types: &[Ty], origin: Origin) -> Result<Aggregate> {
        let too_large = || Error::limit(origin, format!("a type may have at most {} bytes", limits::TYPE_BYTES));
        let (mut whole, mut depth) = (Layout::default(), 1);
        let mut fields = Vec::with_capacity(types.len());
        for &ty in types {
            let layout = self.layout(ty, origin)?;
            let align = if shape == Shape::PackedStruct { Align::BYTE } else { layout.align };
            let offset = align.round_up(whole.size);
            fields.push(Member { ty, offset, first_leaf: whole.leaves });
            let count = if let Shape::Array(count) = shape { count } else { 1 };
            let size = layout.size.saturating_mul(count).saturating_add(offset);
            if size > limits::TYPE_BYTES {
                return Err(too_large());
            }
            whole = Layout { size, align: whole.align.max(align), leaves: whole.leaves + layout.leaves * count };
            if let Ty::Aggregate(inner) = ty {
                depth = depth.max(self.aggregate(inner).depth + 1);
            }
        }
        if depth > limits::NESTING {
            return Err(too_deep(origin));
        }
        whole.size = whole.align.round_up(whole.size);
        Ok(Aggregate { shape, fields: fields.into(), layout: whole, depth })
    }

    /// Calls `visit` with the type and offset of each scalar and vector in a value of type `ty`.
    pub fn leaves(&self, ty: Ty, origin: Origin, visit: &mut impl FnMut(Type, u64)) -> Result<()> {
        if ty != Ty::VOID && self.layout(ty, origin)?.leaves > limits::MEMBERS {
            let message = format!("an aggregate value may have at most {} members", limits::MEMBERS);
            return Err(Error::limit(origin, message));
        }
        self.walk(ty, 0, visit);
        Ok(())
    }

    fn walk(&self, ty: Ty, offset: u64, visit: &mut impl FnMut(Type, u64)) {
        match ty {
            Ty::VOID | Ty::Opaque => {}
            Ty::Plain(ty) => visit(ty, offset),
            Ty::Aggregate(id) if self.aggregate(id).layout.leaves == 0 => {}
            Ty::Aggregate(id) => {
                for member in (0..).map_while(|index| self.aggregate(id).member(index)) {
                    self.walk(member.ty, offset + member.offset, visit);
                }
            }
        }
    }

    /// `ty` as a message shows it.
    pub fn name(&self, ty: Ty) -> String {
        let plain = |ty| if let Ty::Plain(ty) = ty { spell(ty) } else { "...".to_owned() };
        let Ty::Aggregate(id) = ty else { return if ty == Ty::Opaque { "opaque".to_owned() } else { plain(ty) } };
        let aggregate = self.aggregate(id);
        let fields = aggregate.fields.iter().map(|field| plain(field.ty)).collect::<Vec<_>>().join(", ");
        match aggregate.shape {
            Shape::Array(count) => format!("[{count} x {fields}]"),
            Shape::Struct => format!("{{ {fields} }}"),
            Shape::PackedStruct => format!("<{{ {fields} }}>"),
        }
    }
}

/// The integer type of `bits` bits.
#[inline]
pub(crate) fn integer(bits: u64, origin: Origin) -> Result<Type> {
    if bits == 0 || bits > Type::MAX_INT_BITS.into() {
        return Err(Error::limit(origin, format!("an integer may have 1 to {} bits", Type::MAX_INT_BITS)));
    }
    Ok(Type::int(bits as u32))
}

/// The vector of `lanes` of `lane`.
pub(crate) fn vector(lane: Ty, lanes: u64, origin: Origin) -> Result<Type> {
    if lanes == 0 || lanes > Type::MAX_LANES.into() {
        return Err(Error::limit(origin, format!("a vector may have 1 to {} lanes", Type::MAX_LANES)));
    }
    match lane {
        Ty::Plain(lane) if lane != Type::VOID && !lane.is_vector() => Ok(lane.vector(lanes as u32)),
        _ => Err(Error::invalid(origin, "the lanes of a vector must be integers, floats or pointers")),
    }
}

/// The type of an address in the space that LLVM numbers `space`.
#[inline]
pub(crate) fn pointer(family: Family, space: u64, origin: Origin) -> Result<Type> {
    let unknown = || Error::unsupported(origin, format!("address space {space} is not supported on this target"));
    family.pointer(space).ok_or_else(unknown)
}

pub(crate) fn too_deep(origin: Origin) -> Error {
    Error::limit(origin, format!("types and constants may nest at most {} deep", limits::NESTING))
}

/// `ty` in LLVM's spelling.
pub(crate) fn spell(ty: Type) -> String {
    match ty {
        _ if ty.is_vector() => format!("<{} x {}>", ty.lanes(), spell(ty.lane())),
        Type::F16 => "half".to_owned(),
        Type::BF16 => "bfloat".to_owned(),
        Type::F32 => "float".to_owned(),
        Type::F64 => "double".to_owned(),
        _ if ty.is_pointer() && ty.space().0 == 0 => "ptr".to_owned(),
        _ if ty.is_pointer() => format!("ptr addrspace({})", ty.space().0),
        _ => ty.to_string(),
    }
}
