//! The processor families, and how each lays out data.

use lanec_ir::{Align, Space, Type};

/// The processors that share one data layout. As in `llc`, it overrides the input's `target datalayout`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Family {
    /// AMD GPUs from GCN on.
    Amdgcn,
    /// AMD GPUs before GCN.
    R600,
    /// 32-bit little-endian Arm.
    Arm,
}

impl Family {
    /// The family that a target triple names.
    pub fn from_triple(triple: &str) -> Option<Self> {
        match triple.split('-').next()? {
            "amdgcn" => Some(Self::Amdgcn),
            "r600" => Some(Self::R600),
            name if name.contains("eb") || name.starts_with("arm64") => None,
            name => (name.starts_with("thumb") || name.starts_with("arm")).then_some(Self::Arm),
        }
    }

    pub(crate) fn is_gpu(self) -> bool {
        self != Self::Arm
    }

    /// The type of an address in the space that LLVM numbers `space`, if the family has it.
    #[inline]
    pub(crate) fn pointer(self, space: u64) -> Option<Type> {
        let bits = match (self, space) {
            (Self::Amdgcn, 0 | 1 | 4) => 64,
            (Self::Amdgcn, 2 | 3 | 5 | 6) | (Self::Arm, 0) => 32,
            (Self::R600, _) if space < Space::COUNT as u64 => 32,
            _ => return None,
        };
        Some(Type::pointer(Space(space as u8), bits))
    }

    /// The type of an address in one of the spaces that the family is known to have.
    pub(crate) fn pointer_to(self, space: Space) -> Type {
        self.pointer(space.0.into()).expect("the family has this space")
    }

    /// Where stack slots are.
    pub(crate) fn stack_space(self) -> Space {
        if self.is_gpu() { Space::PRIVATE } else { Space::FLAT }
    }

    /// The alignment that the ABI gives `ty`.
    #[inline]
    pub(crate) fn align(self, ty: Type) -> Align {
        let natural = ty.bytes().next_power_of_two();
        let capped = !ty.is_vector() || (self == Self::Arm && ty.bits() == 128);
        Align::of(if capped { natural.min(8) } else { natural }.into())
    }
}
