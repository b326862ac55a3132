//! Types and their layout in memory: as decorations state it, or else packed by natural alignment.

use crate::{limits, module::Reader, words::Instruction};
use lanec_ir::{Align, Error, Result, Space, Type};
use spirv::{Decoration, Op, StorageClass};

/// A type's place in [`Reader::types`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct TypeId(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    /// `void`, or the type of a function.
    Void,
    Scalar,
    Vector(TypeId),
    Matrix(TypeId),
    /// With a count of 0, an array whose length only the launch knows.
    Array {
        element: TypeId,
        stride: u32,
    },
    /// Its members lie in [`Types::members`] from `first` on.
    Struct {
        first: u32,
    },
    /// The pointee is an id, since it may be declared later.
    Pointer {
        class: StorageClass,
        pointee: u32,
    },
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct TypeData {
    pub kind: Kind,
    /// The id that declares it, and that its decorations name.
    pub id: u32,
    /// The type of each scalar of a scalar, vector, matrix or pointer; else void.
    pub lane: Type,
    /// How many lanes, columns, elements or members it has.
    pub count: u32,
    pub scalars: u32,
    /// Where its last byte ends.
    pub size: u32,
    pub align: Align,
    depth: u32,
}

/// How the matrices in a member lie.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct MatrixLayout {
    /// From one column, or row, to the next; 0 if they are packed.
    stride: u32,
    row_major: bool,
}

/// A part of a composite type.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Member {
    pub ty: TypeId,
    pub offset: u32,
    pub first_scalar: u32,
    pub matrix: MatrixLayout,
}

/// Scalars of one type that lie side by side in memory.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Run {
    pub lane: Type,
    pub count: u32,
    pub offset: u32,
}

#[derive(Debug, Default)]
pub(crate) struct Types {
    list: Vec<TypeData>,
    members: Vec<Member>,
}

impl std::ops::Index<TypeId> for Types {
    type Output = TypeData;

    #[inline]
    fn index(&self, ty: TypeId) -> &TypeData {
        &self.list[ty.0 as usize]
    }
}

impl Types {
    /// The type of the lanes, columns or elements of `ty`, and the distance from one to the next.
    #[inline]
    pub fn element(&self, ty: TypeId, matrix: MatrixLayout) -> Option<(TypeId, u32)> {
        let lane = self[ty].lane.bytes();
        Some(match self[ty].kind {
            Kind::Vector(scalar) => (scalar, if matrix.row_major { matrix.stride } else { lane }),
            Kind::Matrix(column) if matrix.row_major => (column, lane),
            Kind::Matrix(column) => (column, if matrix.stride == 0 { self[column].size } else { matrix.stride }),
            Kind::Array { element, stride } => (element, stride),
            _ => return None,
        })
    }

    #[inline]
    pub fn member(&self, ty: TypeId, index: u32, matrix: MatrixLayout) -> Option<Member> {
        if index >= self[ty].count {
            return None;
        }
        if let Kind::Struct { first } = self[ty].kind {
            return Some(self.members[(first + index) as usize]);
        }
        let (ty, stride) = self.element(ty, matrix)?;
        Some(Member {
            ty,
            offset: index.wrapping_mul(stride),
            first_scalar: index.saturating_mul(self[ty].scalars),
            matrix,
        })
    }

    /// Calls `visit` on the scalars of a `ty` at `offset`, in order. A vector is one run if its lanes are adjacent.
    pub fn runs(&self, ty: TypeId, offset: u32, matrix: MatrixLayout, visit: &mut impl FnMut(Run)) {
        let TypeData { kind, lane, scalars, .. } = self[ty];
        match kind {
            _ if scalars == 0 => {}
            Kind::Scalar | Kind::Pointer { .. } => visit(Run { lane, count: 1, offset }),
            Kind::Vector(_) if !matrix.row_major && lane != Type::I1 => visit(Run { lane, count: scalars, offset }),
            _ => {
                for member in (0..).map_while(|index| self.member(ty, index, matrix)) {
                    self.runs(member.ty, offset.wrapping_add(member.offset), member.matrix, visit);
                }
            }
        }
    }

    /// Where the last byte of a `ty` ends, given how its matrices lie.
    fn extent(&self, ty: TypeId, matrix: MatrixLayout) -> u64 {
        match self.element(ty, matrix) {
            Some((element, stride)) if matrix.stride != 0 && self[ty].count > 0 => {
                u64::from(self[ty].count - 1) * u64::from(stride) + self.extent(element, matrix)
            }
            _ => self[ty].size.into(),
        }
    }
}

/// The type of an address of the class, if a compute shader has it.
pub(crate) fn pointer_type(class: StorageClass) -> Option<Type> {
    Some(match class {
        StorageClass::Function | StorageClass::Private | StorageClass::Input => Type::pointer(Space::PRIVATE, 32),
        StorageClass::Workgroup => Type::pointer(Space::LOCAL, 32),
        StorageClass::PushConstant => Type::pointer(Space::CONSTANT, 64),
        StorageClass::Uniform | StorageClass::StorageBuffer | StorageClass::PhysicalStorageBuffer => {
            Type::pointer(Space::GLOBAL, 64)
        }
        _ => return None,
    })
}

/// The most lanes of a vector, and columns of a matrix.
const MAX_LANES: u32 = 4;

impl Reader<'_> {
    /// Declares the type that `inst` describes.
    pub(crate) fn declare_type(&mut self, inst: &Instruction) -> Result<TypeId> {
        let id = inst.arg(0)?;
        let void = TypeData {
            kind: Kind::Void,
            id,
            lane: Type::VOID,
            count: 0,
            scalars: 0,
            size: 0,
            align: Align::BYTE,
            depth: 0,
        };
        let single = |kind, lane: Type| TypeData {
            kind,
            lane,
            scalars: 1,
            size: lane.bytes(),
            align: Align::of(lane.bytes().into()),
            ..void
        };
        let data = match (inst.op, inst.rest(1)) {
            (Op::TypeVoid | Op::TypeFunction, _) => void,
            (Op::TypeBool, _) => single(Kind::Scalar, Type::I1),
            (Op::TypeInt, &[bits @ (8 | 16 | 32 | 64), _]) => single(Kind::Scalar, Type::int(bits)),
            (Op::TypeFloat, [16]) => single(Kind::Scalar, Type::F16),
            (Op::TypeFloat, [32]) => single(Kind::Scalar, Type::F32),
            (Op::TypeFloat, [64]) => single(Kind::Scalar, Type::F64),
            (Op::TypeVector | Op::TypeMatrix, &[part, count @ 2..=MAX_LANES]) => {
                self.repeated(inst, part, count, void)?
            }
            (Op::TypeArray, &[element, length]) => {
                let count = self.constant(inst, length)?.try_into().ok().filter(|&count| count > 0);
                self.repeated(inst, element, count.ok_or_else(|| inst.invalid("has a length out of range"))?, void)?
            }
            (Op::TypeRuntimeArray, &[element]) => self.repeated(inst, element, 0, void)?,
            (Op::TypeStruct, _) => self.structure(inst, void)?,
            (Op::TypePointer, &[class, pointee]) => {
                let class = StorageClass::from_u32(class).ok_or_else(|| inst.unsupported("of this storage class"))?;
                let lane =
                    pointer_type(class).ok_or_else(|| inst.unsupported(&format!("of the storage class {class:?}")))?;
                single(Kind::Pointer { class, pointee }, lane)
            }
            (Op::TypeForwardPointer, _) => {
                let class = StorageClass::PhysicalStorageBuffer;
                single(Kind::Pointer { class, pointee: 0 }, Type::pointer(Space::GLOBAL, 64))
            }
            _ => return Err(inst.unsupported("of this shape")),
        };
        if data.depth > limits::NESTING {
            return Err(Error::limit(inst.origin(), format!("types may nest at most {} deep", limits::NESTING)));
        }
        self.types.list.push(data);
        Ok(TypeId(self.types.list.len() as u32 - 1))
    }

    /// Gives the pointer type that was declared ahead its pointee, and says whether `inst` is for such a type.
    pub(crate) fn complete_pointer(&mut self, inst: &Instruction) -> bool {
        let (Op::TypePointer, &[id, _, target]) = (inst.op, inst.operands) else { return false };
        let Some(ty) = self.ids.as_type(id) else { return false };
        let Kind::Pointer { pointee: pointee @ 0, .. } = &mut self.types.list[ty.0 as usize].kind else { return false };
        *pointee = target;
        true
    }

    /// A vector, matrix or array.
    fn repeated(&self, inst: &Instruction, part: u32, count: u32, void: TypeData) -> Result<TypeData> {
        let ty = self.ty(inst, part)?;
        let part = self.types[ty];
        let (mut stride, mut lane, mut align) = (part.size, part.lane, part.align);
        let kind = match (inst.op, part.kind) {
            (Op::TypeVector, Kind::Scalar) => {
                align = Align::of((stride * count).into());
                Kind::Vector(ty)
            }
            (Op::TypeMatrix, Kind::Vector(_)) if lane.is_float() => Kind::Matrix(ty),
            (Op::TypeVector | Op::TypeMatrix, _) | (_, Kind::Void) => return Err(inst.mismatch()),
            _ => {
                stride = self
                    .decorations
                    .get(void.id, Decoration::ArrayStride)
                    .unwrap_or(align.round_up(stride.into()) as u32);
                lane = Type::VOID;
                Kind::Array { element: ty, stride }
            }
        };
        let size =
            count.checked_sub(1).map_or(0, |before| u64::from(before) * u64::from(stride) + u64::from(part.size));
        let (size, scalars) = (type_size(inst, size)?, part.scalars.saturating_mul(count));
        Ok(TypeData { kind, lane, count, scalars, size, align, depth: part.depth + 1, ..void })
    }

    fn structure(&mut self, inst: &Instruction, void: TypeData) -> Result<TypeData> {
        let mut whole = TypeData { kind: Kind::Struct { first: self.types.members.len() as u32 }, ..void };
        for (index, &member) in (0..).zip(inst.rest(1)) {
            let ty = self.ty(inst, member)?;
            let (part, stated) = (self.types[ty], |decoration| self.decorations.of_member(void.id, index, decoration));
            let offset = stated(Decoration::Offset).unwrap_or(part.align.round_up(whole.size.into()) as u32);
            let stride = stated(Decoration::MatrixStride).unwrap_or(0);
            let matrix = MatrixLayout { stride, row_major: stride != 0 && stated(Decoration::RowMajor).is_some() };
            self.types.members.push(Member { ty, offset, first_scalar: whole.scalars, matrix });
            whole.size = whole.size.max(type_size(inst, self.types.extent(ty, matrix).saturating_add(offset.into()))?);
            (whole.count, whole.scalars) = (index + 1, whole.scalars.saturating_add(part.scalars));
            (whole.align, whole.depth) = (whole.align.max(part.align), whole.depth.max(part.depth + 1));
        }
        Ok(whole)
    }
}

fn type_size(inst: &Instruction, size: u64) -> Result<u32> {
    let too_large = || Error::limit(inst.origin(), format!("a type may have at most {} bytes", limits::TYPE_BYTES));
    u32::try_from(size).ok().filter(|&size| size <= limits::TYPE_BYTES).ok_or_else(too_large)
}
