//! The processor that code is made for, and the choices that its features leave open.

use lanec_amdgpu_isa::{Generation, Processor, Subtarget, WaveSize};
use lanec_ir::{Error, Origin, Result};

/// A processor with its features and register limits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    /// The processor and its wave size.
    pub subtarget: Subtarget,
    /// Whether a work-group stays on one compute unit, and so shares one cache, rather than on a pair of them.
    pub cu_mode: bool,
    /// The most vector registers that a function may use.
    pub max_vgprs: u32,
    /// The most general scalar registers that a function may use.
    pub max_sgprs: u32,
}

impl Target {
    /// The fewest registers of either kind that every instruction can do with.
    pub const MIN_REGISTERS: u32 = 24;

    /// `processor` with its default features and all its registers.
    pub fn new(processor: Processor) -> Self {
        let generation = processor.generation();
        let (cu_mode, max_sgprs) = (generation == Generation::Gfx9, generation.sgprs());
        Self { subtarget: Subtarget::new(processor), cu_mode, max_vgprs: Subtarget::VGPRS, max_sgprs }
    }

    /// The same, with a feature in LLVM's spelling turned on or off, such as `cumode` or `wavefrontsize64`.
    /// Those that only say which instructions the processor has are passed over.
    pub fn with_feature(mut self, name: &str, is_on: bool) -> Result<Self> {
        let is_gfx9 = self.generation() == Generation::Gfx9;
        match (name, is_on) {
            ("wavefrontsize32", true) if is_gfx9 => {
                return Err(Error::unsupported(Origin::UNKNOWN, "gfx900 has waves of 64 lanes only"));
            }
            ("wavefrontsize32", true) | ("wavefrontsize64", false) if !is_gfx9 => {
                self.subtarget.wave = WaveSize::Wave32
            }
            ("wavefrontsize64", true) | ("wavefrontsize32", false) => self.subtarget.wave = WaveSize::Wave64,
            ("cumode", _) => self.cu_mode = is_on || is_gfx9,
            _ => {}
        }
        Ok(self)
    }

    /// The same, with at most these registers.
    pub fn with_limits(mut self, vgprs: Option<u32>, sgprs: Option<u32>) -> Result<Self> {
        if vgprs.into_iter().chain(sgprs).any(|limit| limit < Self::MIN_REGISTERS) {
            let message = format!("a function needs at least {} registers of each kind", Self::MIN_REGISTERS);
            return Err(Error::limit(Origin::UNKNOWN, message));
        }
        self.max_vgprs = self.max_vgprs.min(vgprs.unwrap_or(u32::MAX));
        self.max_sgprs = self.max_sgprs.min(sgprs.unwrap_or(u32::MAX));
        Ok(self)
    }

    /// The processor's instruction set.
    pub fn generation(&self) -> Generation {
        self.subtarget.generation()
    }
}
