//! What a function's attributes say of the launches that run it.

use super::Bits;
use lanec_ir::{Function, Module, Opcode};

/// The most work-items in a group on any target.
const MAX_GROUP_SIZE: u32 = 1024;

/// Bounds on a launch, for each dimension.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LaunchBounds {
    /// The most work-items in a group.
    pub group_size: [u32; 3],
    /// Whether a group has exactly that many.
    pub is_exact: bool,
    /// The most groups.
    pub group_count: [u32; 3],
}

impl Default for LaunchBounds {
    fn default() -> Self {
        Self { group_size: [MAX_GROUP_SIZE; 3], is_exact: false, group_count: [u32::MAX; 3] }
    }
}

impl LaunchBounds {
    /// The bounds that `reqd_work_group_size`, `amdgpu-flat-work-group-size` and `amdgpu-max-num-workgroups` set,
    /// and the function's fact `max_group_count`.
    pub fn of(func: &Function, module: &Module) -> Self {
        let most_groups = func.facts.get("max_group_count").and_then(|count| count.try_into().ok());
        let mut bounds = Self { group_count: [most_groups.unwrap_or(u32::MAX).max(1); 3], ..Self::default() };
        let Some(declaration) = module.declaration(func.symbol) else {
            return bounds;
        };
        let attributes = &declaration.attributes;
        if let Some(size) = attributes.numbers("reqd_work_group_size") {
            (bounds.group_size, bounds.is_exact) = (size, true);
        } else if let Some([_, most]) = attributes.numbers("amdgpu-flat-work-group-size") {
            bounds.group_size = [most; 3];
        }
        if let Some(count) = attributes.numbers("amdgpu-max-num-workgroups") {
            bounds.group_count = count.map(|count| count.min(bounds.group_count[0]));
        }
        bounds
    }

    pub(super) fn bits(&self, opcode: Opcode, dimension: usize, width: u32) -> Option<Bits> {
        let (size, count) = (u64::from(*self.group_size.get(dimension)?), u64::from(self.group_count[dimension]));
        Some(match opcode {
            Opcode::GROUP_SIZE if self.is_exact => Bits::constant(width, size),
            Opcode::GROUP_SIZE => Bits::unknown(width).at_most(size),
            Opcode::LOCAL_ID => Bits::unknown(width).at_most(size - 1),
            Opcode::GROUP_ID => Bits::unknown(width).at_most(count - 1),
            _ => Bits::unknown(width).at_most(count),
        })
    }
}
