//! Processors, and the limits of each.

use std::ops::RangeInclusive;

use crate::{Flags, Format, Op};

/// A generation of the instruction set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Generation {
    /// GCN 5 (Vega).
    Gfx9,
    /// RDNA 2.
    Gfx10,
    /// RDNA 3.
    Gfx11,
    /// RDNA 4.
    Gfx12,
}

impl Generation {
    /// Every generation, oldest first.
    pub const ALL: [Self; 4] = [Self::Gfx9, Self::Gfx10, Self::Gfx11, Self::Gfx12];

    /// The general scalar registers that code can name.
    pub const fn sgprs(self) -> u32 {
        if matches!(self, Self::Gfx9) { 102 } else { 106 }
    }

    /// How many distinct scalar registers and literals one vector instruction may read (H15).
    #[inline]
    pub const fn constant_bus_limit(self, op: Op) -> usize {
        if matches!(self, Self::Gfx9) || op.has(Flags::NARROW_BUS) { 1 } else { 2 }
    }

    /// The values that the offset field of a memory opcode holds (H19). Two-address LDS offsets count elements.
    pub const fn offset_range(self, op: Op) -> RangeInclusive<i32> {
        let (signed, bits) = match (op.format(), self) {
            (Format::Ds, _) if op.has(Flags::TWO_OFFSETS) => (false, 8),
            (Format::Ds, _) => (false, 16),
            (Format::Smem | Format::Buffer, Self::Gfx12) => (false, 23),
            (Format::Smem, _) => (false, 20),
            (Format::Flat | Format::Global | Format::Scratch, Self::Gfx12) => (true, 23),
            (Format::Flat, Self::Gfx10) => (false, 11),
            (Format::Flat | Format::Buffer, _) => (false, 12),
            (Format::Global | Format::Scratch, Self::Gfx10) => (true, 11),
            (Format::Global | Format::Scratch, _) => (true, 12),
            _ => (false, 0),
        };
        (if signed { -(1 << bits) } else { 0 })..=(1 << bits) - 1
    }
}

/// A processor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Processor {
    /// Vega 10.
    Gfx900,
    /// Navi 21.
    Gfx1030,
    /// Navi 31.
    Gfx1100,
    /// Navi 48.
    Gfx1201,
}

impl Processor {
    /// Every processor, oldest first.
    pub const ALL: [Self; 4] = [Self::Gfx900, Self::Gfx1030, Self::Gfx1100, Self::Gfx1201];

    /// The name, as in `gfx1100`.
    pub const fn name(self) -> &'static str {
        ["gfx900", "gfx1030", "gfx1100", "gfx1201"][self as usize]
    }

    /// The processor of that name.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|processor| processor.name() == name)
    }

    /// Its instruction set.
    #[inline]
    pub const fn generation(self) -> Generation {
        Generation::ALL[self as usize]
    }

    /// The `e_flags` of its code objects. gfx900's say that the code runs with XNACK on or off.
    pub const fn elf_flags(self) -> u32 {
        [0x12c, 0x36, 0x41, 0x4e][self as usize]
    }

    /// The processor that the `e_flags` of a code object name.
    pub fn from_elf_flags(flags: u32) -> Option<Self> {
        Self::ALL.into_iter().find(|processor| processor.elf_flags() as u8 == flags as u8)
    }
}

/// The number of lanes in a wave.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum WaveSize {
    /// 32 lanes, from gfx10.
    Wave32,
    /// 64 lanes.
    Wave64,
}

impl WaveSize {
    /// 32 or 64.
    #[inline]
    pub const fn lanes(self) -> u32 {
        32 << self as u32
    }
}

/// A processor and a wave size: all that encoding depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Subtarget {
    /// The processor.
    pub processor: Processor,
    /// The wave size.
    pub wave: WaveSize,
}

/// The most SGPRs, reserved ones included, that gfx9 allows at 10, 9 and 8 waves.
const GFX9_SGPR_STEPS: [u32; 3] = [80, 88, 100];

impl Subtarget {
    /// The vector registers that code can name.
    pub const VGPRS: u32 = 256;
    /// The most work-group memory that a group can have.
    pub const LDS_BYTES: u32 = 64 << 10;

    /// The processor with its default wave size.
    pub const fn new(processor: Processor) -> Self {
        let wave = if matches!(processor, Processor::Gfx900) { WaveSize::Wave64 } else { WaveSize::Wave32 };
        Self { processor, wave }
    }

    /// The processor's instruction set.
    #[inline]
    pub const fn generation(self) -> Generation {
        self.processor.generation()
    }

    /// The most waves that a SIMD holds.
    pub const fn max_waves(self) -> u32 {
        if matches!(self.processor, Processor::Gfx900) { 10 } else { 16 }
    }

    /// The size of a SIMD's vector register file, and the step in which waves get it (H20).
    const fn vgpr_file(self) -> (u32, u32) {
        let (file, granule) = [(512, 8), (1024, 16), (1536, 24), (1536, 24)][self.processor as usize];
        (file >> self.wave as u32, granule >> self.wave as u32)
    }

    /// The waves that fit a SIMD when each uses `vgprs`.
    pub fn waves_for_vgprs(self, vgprs: u32) -> u32 {
        let (file, granule) = self.vgpr_file();
        (file / vgprs.max(1).next_multiple_of(granule)).min(self.max_waves())
    }

    /// The most VGPRs with which `waves` fit a SIMD.
    pub fn vgprs_for_waves(self, waves: u32) -> u32 {
        let (file, granule) = self.vgpr_file();
        (file / waves.clamp(1, self.max_waves()) / granule * granule).min(Self::VGPRS)
    }

    /// The SGPRs that a wave is given beyond the general ones: `vcc`, and on gfx9 the XNACK mask and flat scratch.
    pub const fn reserved_sgprs(self, flat_scratch: bool) -> u32 {
        match self.generation() {
            Generation::Gfx9 if flat_scratch => 6,
            Generation::Gfx9 => 4,
            _ => 2,
        }
    }

    /// The waves that fit a SIMD when each uses `sgprs`, reserved ones included.
    pub fn waves_for_sgprs(self, sgprs: u32) -> u32 {
        let steps = if self.generation() == Generation::Gfx9 { &GFX9_SGPR_STEPS[..] } else { &[] };
        self.max_waves() - steps.iter().filter(|&&step| sgprs > step).count() as u32
    }

    /// The most general SGPRs with which `waves` fit a SIMD.
    pub fn sgprs_for_waves(self, waves: u32, flat_scratch: bool) -> u32 {
        match GFX9_SGPR_STEPS.get(self.max_waves().saturating_sub(waves) as usize) {
            Some(step) if self.generation() == Generation::Gfx9 => step - self.reserved_sgprs(flat_scratch),
            _ => self.generation().sgprs(),
        }
    }

    /// The waves that each SIMD must hold for one group of `group_size` work-items to run.
    pub fn waves_for_group(self, group_size: u32, cu_mode: bool) -> u32 {
        let simds = if cu_mode && self.generation() != Generation::Gfx9 { 2 } else { 4 };
        group_size.div_ceil(self.wave.lanes()).div_ceil(simds).max(1)
    }

    /// The waves that fit a SIMD when each group of `group_size` work-items uses `lds_bytes`.
    pub fn waves_for_lds(self, lds_bytes: u32, group_size: u32) -> u32 {
        // Four SIMDs share 64 KiB on gfx9, and twice that later.
        let shared = if self.generation() == Generation::Gfx9 { Self::LDS_BYTES } else { 2 * Self::LDS_BYTES };
        let waves = (shared / lds_bytes.max(1)).saturating_mul(group_size.div_ceil(self.wave.lanes()));
        waves.div_ceil(4).clamp(1, self.max_waves())
    }
}
