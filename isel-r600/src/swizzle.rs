//! The swizzle operand of fetches and exports.

use lanec_ir::Operand;
use lanec_r600_isa::{Channel, Component};

use crate::machine::constant;

const COMPONENT_BITS: usize = 3;

/// What each channel of a result receives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Swizzle(pub(crate) [Component; 4]);

impl Swizzle {
    pub(crate) const MASKED: Self = Self([Component::Masked; 4]);

    /// The first `count` channels, each in its own place.
    pub(crate) fn first(count: usize) -> Self {
        (0..count).fold(Self::MASKED, |swizzle, index| swizzle.with(index, Component::Channel(Channel::of(index))))
    }

    pub(crate) fn of(operand: Operand) -> Self {
        let bits = operand.as_const().unwrap_or(u64::MAX) as u32;
        Self(std::array::from_fn(|index| Component::from_code(bits >> (COMPONENT_BITS * index) & 7)))
    }

    pub(crate) fn with(mut self, index: usize, component: Component) -> Self {
        self.0[index] = component;
        self
    }

    pub(crate) fn operand(self) -> Operand {
        constant(self.0.iter().rev().fold(0, |bits, component| bits << COMPONENT_BITS | u32::from(component.code())))
    }
}
