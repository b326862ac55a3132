//! The kernel descriptor: the 64 bytes from which the hardware sets up a wave (H25-H27).

use lanec_amdgpu_isa::{Processor, Subtarget, WaveSize};

use crate::bits::field;
use crate::float::Mode;

/// What the dispatcher can load into the first SGPRs, in the order of their property bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum UserValue {
    ScratchDescriptor,
    DispatchPacket,
    Queue,
    Arguments,
    DispatchId,
    FlatScratch,
    ScratchSize,
}

impl UserValue {
    const ALL: [Self; 7] = [
        Self::ScratchDescriptor,
        Self::DispatchPacket,
        Self::Queue,
        Self::Arguments,
        Self::DispatchId,
        Self::FlatScratch,
        Self::ScratchSize,
    ];

    pub fn sgprs(self) -> usize {
        match self {
            Self::ScratchDescriptor => 4,
            Self::ScratchSize => 1,
            _ => 2,
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Descriptor {
    pub lds_bytes: u32,
    /// Per lane.
    pub scratch_bytes: u32,
    /// The first instruction's offset in the image.
    pub entry: u64,
    pub target: Subtarget,
    pub vgprs: usize,
    /// The general SGPRs. On gfx9 the last that a wave is given are its `vcc` and, if it replays, its XNACK mask.
    pub sgprs: usize,
    pub mode: Mode,
    /// Whether a group may span both compute units of a work-group processor, each with its own cache.
    pub spans_compute_units: bool,
    pub scratch_enabled: bool,
    pub dynamic_stack: bool,
    pub user_values: Vec<UserValue>,
    pub user_sgprs: usize,
    pub group_ids: [bool; 3],
    pub group_info: bool,
    /// How many dimensions of the local id are loaded.
    pub local_ids: usize,
}

impl Descriptor {
    pub const SIZE: usize = 64;
    const ENTRY_ALIGNMENT: u64 = 256;
    const MAX_USER_SGPRS: usize = 16;
    const MAX_SCRATCH_BYTES: u32 = 256 << 10;

    /// Reads and checks the descriptor that lies at `address` in the image.
    pub fn parse(
        bytes: &[u8; Self::SIZE],
        address: u64,
        processor: Processor,
        replays: bool,
    ) -> Result<Self, &'static str> {
        let word = |offset: usize| u32::from_le_bytes(bytes.as_chunks().0[offset / 4]);
        let bit = |word: u32, index: usize| word >> index & 1 != 0;
        let (rsrc1, rsrc2, properties) = (word(48), word(52), word(56));
        let is_gfx9 = processor == Processor::Gfx900;
        let reserved_sgprs = if replays { 4 } else { 2 };
        let wave = if bit(properties, 10) { WaveSize::Wave32 } else { WaveSize::Wave64 };
        let clamp_and_ieee = match processor {
            Processor::Gfx1201 => Mode::DX10_CLAMP,
            _ => (field(rsrc1, 21, 1) * Mode::DX10_CLAMP) | (field(rsrc1, 23, 1) * Mode::IEEE),
        };
        let descriptor = Self {
            lds_bytes: word(0),
            scratch_bytes: word(4),
            entry: address.wrapping_add(u64::from_le_bytes(bytes.as_chunks().0[2])),
            target: Subtarget { processor, wave },
            vgprs: (field(rsrc1, 0, 6) as usize + 1) * if wave == WaveSize::Wave32 { 8 } else { 4 },
            sgprs: if is_gfx9 { (field(rsrc1, 6, 4) as usize + 1) * 8 - reserved_sgprs } else { usize::MAX },
            mode: Mode(field(rsrc1, 12, 8) | clamp_and_ieee),
            spans_compute_units: !is_gfx9 && bit(rsrc1, 29),
            scratch_enabled: bit(rsrc2, 0),
            dynamic_stack: bit(properties, 11),
            user_values: UserValue::ALL.into_iter().filter(|&value| bit(properties, value as usize)).collect(),
            user_sgprs: field(rsrc2, 1, 5) as usize,
            group_ids: [7, 8, 9].map(|index| bit(rsrc2, index)),
            group_info: bit(rsrc2, 10),
            local_ids: (field(rsrc2, 11, 2) as usize + 1).min(3),
        };
        if !address.is_multiple_of(Self::SIZE as u64) {
            return Err("is not 64-aligned");
        }
        if field(rsrc2, 15, 9) != 0 {
            return Err("sets the LDS field of RSRC2, which is the dispatcher's to fill");
        }
        descriptor.check().map(|()| descriptor)
    }

    /// The SGPRs that hold the user values and the group's ids at the start.
    pub fn preloaded_sgprs(&self) -> usize {
        self.user_sgprs + self.group_ids.iter().filter(|&&enabled| enabled).count() + usize::from(self.group_info)
    }

    fn check(&self) -> Result<(), &'static str> {
        let processor = self.target.processor;
        let enabled: usize = self.user_values.iter().map(|value| value.sgprs()).sum();
        let wave32 = self.target.wave == WaveSize::Wave32;
        let faults = [
            (!self.entry.is_multiple_of(Self::ENTRY_ALIGNMENT), "has an entry point that is not 256-aligned"),
            (wave32 && processor == Processor::Gfx900, "asks for wave32, which gfx900 lacks"),
            (self.vgprs > Subtarget::VGPRS as usize, "asks for over 256 VGPRs"),
            (self.scratch_bytes > Self::MAX_SCRATCH_BYTES, "asks for over 256 KiB of scratch memory per lane"),
            (self.user_sgprs < enabled, "counts fewer user SGPRs than it enables"),
            (self.user_sgprs > Self::MAX_USER_SGPRS, "counts over 16 user SGPRs"),
            (
                wave32 && processor == Processor::Gfx1100 && self.preloaded_sgprs() < Self::MAX_USER_SGPRS,
                "preloads fewer than the 16 SGPRs that gfx1100 needs in wave32",
            ),
        ];
        faults.into_iter().find(|&(failed, _)| failed).map_or(Ok(()), |(_, cause)| Err(cause))
    }
}
