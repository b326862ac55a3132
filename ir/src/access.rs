//! What is known of a memory access, and whether two may touch the same byte.

use crate::{Align, ParamFlags, Slot, Space, Symbol};

/// How an atomic access or a fence orders the accesses around it, as in C11.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Ordering {
    /// The access is not atomic.
    #[default]
    NotAtomic,
    /// Atomic, but it orders nothing else.
    Relaxed,
    /// Later accesses stay after it.
    Acquire,
    /// Earlier accesses stay before it.
    Release,
    /// Both.
    AcquireRelease,
    /// Both, and all such accesses have one order.
    Sequential,
}

impl Ordering {
    /// Whether later accesses stay after it.
    pub fn acquires(self) -> bool {
        matches!(self, Self::Acquire | Self::AcquireRelease | Self::Sequential)
    }

    /// Whether earlier accesses stay before it.
    pub fn releases(self) -> bool {
        matches!(self, Self::Release | Self::AcquireRelease | Self::Sequential)
    }
}

/// Those with whom an atomic access or a fence synchronises.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Scope {
    /// This thread and its signal handlers.
    Thread,
    /// The lanes of one wave.
    Wave,
    /// One work-group.
    Group,
    /// One device.
    Device,
    /// Everyone.
    #[default]
    System,
}

/// The object that an address lies in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Base {
    /// Any object.
    #[default]
    Unknown,
    /// A stack slot.
    Slot(Slot),
    /// A variable of the module (never an alias).
    Symbol(Symbol),
    /// What the parameter of this index points into, which may be what another does.
    Param(u32),
    /// What the `noalias` parameter of this index points into.
    Restricted(u32),
}

impl Base {
    /// What the parameter of this index points into, if it is passed with `flags`.
    pub fn of_param(index: u32, flags: ParamFlags) -> Self {
        if flags.contains(ParamFlags::NOALIAS) { Self::Restricted(index) } else { Self::Param(index) }
    }
}

bitflags::bitflags! {
    /// Promises and demands of one access.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct AccessFlags: u8 {
        /// It happens exactly as written, in order with other volatile accesses.
        const VOLATILE = 1;
        /// The memory never changes while the function runs.
        const INVARIANT = 1 << 1;
        /// Nothing has written the memory between the kernel's start and this load.
        const UNCLOBBERED = 1 << 2;
        /// The data will not be needed again soon.
        const NONTEMPORAL = 1 << 3;
        /// The address is valid wherever it can be computed, so a load may run early.
        const DEREFERENCEABLE = 1 << 4;
        /// The memory is ordinary device memory, where all of the hardware's atomic operations work.
        const DEVICE_MEMORY = 1 << 5;
    }
}

/// One access to memory. It stays with its instruction through selection.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Access {
    /// Where it is.
    pub space: Space,
    /// The most bytes that it touches from its address on, or 0 if that is not known.
    pub size: u32,
    /// What its address is a multiple of.
    pub align: Align,
    /// Its promises and demands.
    pub flags: AccessFlags,
    /// Whether it is atomic, and how.
    pub ordering: Ordering,
    /// With whom, if it is atomic.
    pub scope: Scope,
    /// The object that it lies in.
    pub base: Base,
    /// How far into that object, if that is constant.
    pub offset: Option<i32>,
    /// How many of the top bits of a loaded integer are known to be zero.
    pub leading_zeros: u8,
}

impl Access {
    /// An ordinary access of which no more is known.
    pub fn new(space: Space, size: u32, align: Align) -> Self {
        Self { space, size, align, ..Self::default() }
    }

    /// The access to `size` of these bytes, from `offset` on.
    pub fn piece(self, offset: u32, size: u32) -> Self {
        let align = self.align.at(offset.into());
        let offset = self.offset.and_then(|start| start.checked_add_unsigned(offset));
        Self { size, align, offset, leading_zeros: 0, ..self }
    }

    /// Whether it is neither volatile nor atomic, so that it may be moved, merged or dropped.
    #[inline]
    pub fn is_plain(&self) -> bool {
        !self.flags.contains(AccessFlags::VOLATILE) && self.ordering == Ordering::NotAtomic
    }

    /// Whether nothing in the function writes what it reads.
    #[inline]
    pub fn is_invariant(&self) -> bool {
        self.flags.contains(AccessFlags::INVARIANT) || self.space == Space::CONSTANT
    }

    /// Of a load: whether no earlier store has written what it reads.
    #[inline]
    pub fn is_unclobbered(&self) -> bool {
        self.flags.contains(AccessFlags::UNCLOBBERED)
    }

    /// Whether one of the two may write a byte that the other touches.
    pub fn may_alias(&self, other: &Self) -> bool {
        if !self.space.may_overlap(other.space) || self.is_invariant() || other.is_invariant() {
            return false;
        }
        match (self.base, other.base) {
            (Base::Unknown, _) | (_, Base::Unknown) => true,
            (ours, theirs) if ours == theirs => !self.ends_before(other) && !other.ends_before(self),
            (Base::Param(_), Base::Param(_) | Base::Symbol(_)) | (Base::Symbol(_), Base::Param(_)) => true,
            _ => false,
        }
    }

    fn ends_before(&self, other: &Self) -> bool {
        let (Some(start), Some(limit)) = (self.offset, other.offset) else { return false };
        self.size != 0 && i64::from(start) + i64::from(self.size) <= i64::from(limit)
    }
}
