//! The processors, their limits, and the resources through which a kernel reaches memory.

use std::fmt;

/// A processor of the R600 family.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Processor {
    /// Evergreen: five slots, no fused multiply-add.
    Redwood,
    /// Evergreen: five slots.
    Cypress,
    /// Northern Islands: four slots.
    Cayman,
}

impl Processor {
    /// Every processor.
    pub const ALL: [Self; 3] = [Self::Redwood, Self::Cypress, Self::Cayman];

    /// The processor that LLVM calls `name`.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|processor| processor.name() == name)
    }

    /// LLVM's name for the processor.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Redwood => "redwood",
            Self::Cypress => "cypress",
            Self::Cayman => "cayman",
        }
    }

    /// Whether a group has the fifth, transcendental slot T.
    #[inline]
    pub const fn has_trans_slot(self) -> bool {
        !matches!(self, Self::Cayman)
    }

    /// Whether `FMA` exists.
    #[inline]
    pub const fn has_fma(self) -> bool {
        !matches!(self, Self::Redwood)
    }

    /// The flags of an ELF header that name the processor.
    pub(crate) const fn elf_flags(self) -> u32 {
        match self {
            Self::Redwood => 0xB,
            Self::Cypress => 0x9,
            Self::Cayman => 0xF,
        }
    }
}

impl fmt::Display for Processor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// Sizes that all the processors share.
pub mod limits {
    /// Lanes in a wave.
    pub const LANES: usize = 64;
    /// Work-groups in each dimension of a launch.
    pub const MAX_GROUPS: u32 = 65535;
    /// Registers of four channels that an instruction can name.
    pub const GPRS: u8 = 128;
    /// Registers from this one on are clause temporaries, unless a program declares that many.
    pub const FIRST_CLAUSE_TEMPORARY: u8 = 124;
    /// Words in an ALU clause, literals included.
    pub const ALU_CLAUSE_WORDS: usize = 128;
    /// Instructions in a fetch clause.
    pub const FETCH_CLAUSE_LENGTH: usize = 16;
    /// Literals in a group.
    pub const GROUP_LITERALS: usize = 4;
    /// Constants of four channels in a line of the constant cache.
    pub const LINE_CONSTANTS: u32 = 16;
    /// Constant buffers.
    pub const CONSTANT_BUFFERS: u32 = 16;
    /// Bytes in a constant buffer.
    pub const CONSTANT_BUFFER_BYTES: u32 = 1 << 16;
    /// Bytes of local data share.
    pub const LDS_BYTES: u32 = 32 << 10;
    /// Elements of four dwords in a lane's scratch memory.
    pub const SCRATCH_ELEMENTS: u32 = 1 << 12;
    /// Stack elements in one unit of a program's declared stack size.
    pub const STACK_ENTRY_ELEMENTS: u32 = 4;
}

/// What a runtime binds for a kernel.
pub mod resource {
    /// The fetch buffer that covers global memory.
    pub const GLOBAL_BUFFER: u8 = 1;
    /// The fetch buffer that covers the object's `.text`, constant data included.
    pub const TEXT_BUFFER: u8 = 2;
    /// The fetch buffer that holds the same bytes as constant buffer 0.
    pub const ARGUMENT_BUFFER: u8 = 3;
    /// The fetch buffer in which atomics on [`GLOBAL_RAT`] leave their results, a dword to a lane.
    pub const RETURN_BUFFER: u8 = 160;
    /// The random-access target that covers global memory.
    pub const GLOBAL_RAT: u8 = 0;
    /// Where the arguments start in constant buffer 0, after the group counts, global sizes and local sizes.
    pub const ARGUMENTS_OFFSET: u32 = 36;
}
