//! Passes over loads and stores.

mod annotate;
mod forward;
mod guard;
mod merge;
mod writes;

pub use annotate::Annotate;
pub use forward::ForwardStores;
pub use guard::GuardIndices;
pub use merge::MergeAccesses;
pub(crate) use writes::Writes;

use lanec_ir::{Access, Effects, Function, Inst, Opcode, Operand, Ordering, Space};

/// The bytes that an instruction touches.
#[derive(Clone, Copy, Debug)]
struct Location {
    /// The address, less all constant offsets; absent if it is not one scalar.
    root: Operand,
    offset: i64,
    /// Its size is 0 if that is not known.
    access: Access,
}

impl Location {
    /// Any byte at all.
    const ANYWHERE: Option<Self> = None;

    /// The bytes at the first source of `inst`, or [`Self::ANYWHERE`] if it may touch or order others.
    #[inline]
    fn of(func: &Function, inst: Inst) -> Option<Self> {
        let &access = func.accesses_of(inst).first().filter(|_| func.opcode(inst).is_generic())?;
        if !matches!(access.ordering, Ordering::NotAtomic | Ordering::Relaxed) || func.opcode(inst) == Opcode::FENCE {
            return Self::ANYWHERE;
        }
        let (mut root, mut offset) = (func.sources(inst)[0], 0i64);
        if let Some(add) = func.producer_if(root, Opcode::PTR_ADD)
            && let [base, bytes] = func.args(add)
            && let Some(bytes) = bytes.as_signed().filter(|&bytes| i32::try_from(bytes).is_ok())
        {
            (root, offset) = (base, bytes);
        }
        if root.is_in_object() {
            (root, offset) = (root.with_offset(0), offset + i64::from(root.offset()));
        }
        let size = match func.opcode(inst) {
            Opcode::LOAD => func.result(inst).ty().bytes(),
            Opcode::STORE => func.sources(inst)[1].ty().bytes(),
            _ => access.size,
        };
        Some(Self {
            root: if root.ty().is_vector() { Operand::ABSENT } else { root },
            offset,
            access: Access { size, ..access },
        })
    }

    fn end(&self) -> i64 {
        self.offset + i64::from(self.access.size)
    }

    /// Whether the two may share a byte, given that a root is the same address in both.
    #[inline]
    fn may_overlap(&self, other: &Self) -> bool {
        if self.root == other.root && !self.root.is_absent() && self.access.size != 0 && other.access.size != 0 {
            return self.offset < other.end() && other.offset < self.end();
        }
        self.access.may_alias(&other.access)
    }

    /// Whether something that touches `other` may touch these bytes.
    #[inline]
    fn conflicts_with(&self, other: &Option<Self>) -> bool {
        other.as_ref().map_or(!self.access.is_invariant(), |other| self.may_overlap(other))
    }
}

/// Whether `inst` is a load or store that may be moved, merged or dropped.
#[inline]
fn is_plain_access(func: &Function, inst: Inst) -> bool {
    matches!(func.opcode(inst), Opcode::LOAD | Opcode::STORE) && func[func[inst].access()].is_plain()
}

#[inline(always)]
fn writes_memory(func: &Function, inst: Inst) -> bool {
    !crate::is_arithmetic(func.opcode(inst)) && writes_or_acquires(func, inst)
}

fn writes_or_acquires(func: &Function, inst: Inst) -> bool {
    func.effects(inst).contains(Effects::WRITES)
        || func.accesses_of(inst).iter().any(|access| access.ordering.acquires())
}

/// Whether an access in `space` may reach device memory.
fn reaches_device(space: Space) -> bool {
    space.may_overlap(Space::GLOBAL)
}
