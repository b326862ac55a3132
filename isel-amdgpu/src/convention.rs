//! How functions that are not kernels are called. A code object is complete in itself, so this is ours to choose.
//!
//! | registers | hold |
//! | --- | --- |
//! | `s[0:1]` | the return address |
//! | `s[4:5]`, `s[6:7]` | the addresses of the dispatch packet and of the hidden arguments |
//! | `s8` to `s10` | the group's ids |
//! | `s11` | if registers do not hold all arguments or results, the private address of the rest |
//! | `s16` | where the callee's frame starts; frames grow upwards |
//! | `v0` | the work-item's ids, ten bits each |
//! | `v1` and up | the arguments, and then the results, a dword each; at most 32 |
//!
//! An id or address is passed unless the callee's attributes say that it has no use for it. A call keeps `s16`,
//! `exec` and the inactive lanes of all vector registers, and destroys the rest.

use lanec_amdgpu_isa::machine::{class, sgpr, vgpr};
use lanec_ir::{Operand, Reg, Type};

pub(crate) const STACK_POINTER_UNIT: u8 = 16;
pub(crate) const STACK_POINTER: Operand = Operand::register(class::S1, sgpr(STACK_POINTER_UNIT));
pub(crate) const RETURN_ADDRESS: Reg = sgpr(0);
pub(crate) const FIRST_ARGUMENT: Reg = vgpr(1);
/// Where a callee is told of the place, in its caller's frame, for the dwords that get no register.
pub(crate) const OVERFLOW_ADDRESS: Reg = sgpr(11);
/// The alignment of every frame.
pub(crate) const FRAME_ALIGN: u32 = 16;
/// The bits of one dimension among packed work-item ids.
pub(crate) const LOCAL_ID_BITS: u32 = 10;

/// How many dwords are passed in registers each way, when functions may use `max_vgprs`.
pub(crate) fn argument_vgprs(max_vgprs: u32) -> usize {
    const MOST: u32 = 32;
    /// For the ids and for spilling.
    const SPARE: u32 = 8;
    // A dword of a tuple is copied into its place while the tuple is still in registers, so it may take two.
    MOST.min((max_vgprs - SPARE) / 2) as usize
}

/// Something that a kernel is told at its start, and a function by its caller.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Context {
    DispatchPacket,
    HiddenArguments,
    GroupId(u32),
    LocalIds,
}

impl Context {
    pub const ALL: [Self; 6] = [
        Self::DispatchPacket,
        Self::HiddenArguments,
        Self::GroupId(0),
        Self::GroupId(1),
        Self::GroupId(2),
        Self::LocalIds,
    ];

    /// Where a callee gets it.
    pub fn place(self) -> (Type, Reg) {
        match self {
            Self::DispatchPacket => (class::S2, sgpr(4)),
            Self::HiddenArguments => (class::S2, sgpr(6)),
            Self::GroupId(dimension) => (class::S1, sgpr(8 + dimension as u8)),
            Self::LocalIds => (class::V1, vgpr(0)),
        }
    }

    /// The attributes that together say that a function, with all that it calls, has no use for it.
    pub fn waivers(self) -> &'static [&'static str] {
        match self {
            Self::DispatchPacket => &["amdgpu-no-dispatch-ptr"],
            Self::HiddenArguments => &["amdgpu-no-implicitarg-ptr"],
            Self::GroupId(0) => &["amdgpu-no-workgroup-id-x"],
            Self::GroupId(1) => &["amdgpu-no-workgroup-id-y"],
            Self::GroupId(_) => &["amdgpu-no-workgroup-id-z"],
            Self::LocalIds => &["amdgpu-no-workitem-id-x", "amdgpu-no-workitem-id-y", "amdgpu-no-workitem-id-z"],
        }
    }
}
