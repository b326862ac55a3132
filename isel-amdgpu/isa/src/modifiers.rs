//! What adjusts an instruction's sources, its result and its use of the caches.

use bitflags::bitflags;

/// A part of a register, as SDWA (gfx9, gfx10) reads or writes it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Select {
    /// All of it.
    #[default]
    Dword,
    /// Bits 7:0.
    Byte0,
    /// Bits 15:8.
    Byte1,
    /// Bits 23:16.
    Byte2,
    /// Bits 31:24.
    Byte3,
    /// Bits 15:0.
    Word0,
    /// Bits 31:16.
    Word1,
}

impl Select {
    const fn from_bits(bits: u32) -> Self {
        use Select::*;
        [Dword, Byte0, Byte1, Byte2, Byte3, Word0, Word1, Dword][bits as usize & 7]
    }

    /// The hardware's number for it, in which `Dword` comes last.
    pub(crate) const fn code(self) -> u32 {
        (self as u32 + 6) % 7
    }

    pub(crate) const fn from_code(code: u32) -> Self {
        Self::from_bits(code + 1)
    }
}

bitflags! {
    /// How a source is read. With none set it is read plainly, packed ones too.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Modifiers: u8 {
        /// Negates a float, after `ABS`. In a packed source, negates the low lane alone.
        const NEG = 1 << 0;
        /// Clears the sign of a float that is not packed.
        const ABS = 1 << 1;
        /// Negates the high lane of a packed source. This is the bit of `ABS`.
        const NEG_HIGH = 1 << 1;
        /// `op_sel`: a 16-bit source, or the low lane of a packed one, is the high half of the register.
        const HIGH = 1 << 2;
        /// `op_sel_hi` cleared: the high lane of a packed source is the low half of the register.
        const LOW_TWICE = 1 << 3;
        /// `op_sel_hi` set: a mixed source is a 16-bit float. This is the bit of `LOW_TWICE`.
        const HALF = 1 << 3;
        /// The selected part is sign-extended.
        const SIGN_EXTEND = 1 << 4;
        /// The field that holds a [`Select`].
        const SELECT = 7 << 5;
    }
}

impl Modifiers {
    const SELECT_SHIFT: u32 = Self::SELECT.bits().trailing_zeros();

    /// The part of the register that is read.
    #[inline]
    pub const fn select(self) -> Select {
        Select::from_bits((self.bits() >> Self::SELECT_SHIFT) as u32)
    }

    /// These modifiers, reading another part of the register.
    pub const fn with_select(self, select: Select) -> Self {
        Self::from_bits_retain(self.difference(Self::SELECT).bits() | (select as u8) << Self::SELECT_SHIFT)
    }
}

/// `omod`: a factor on a float result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Scale {
    /// 1.
    #[default]
    None,
    /// 2.
    Times2,
    /// 4.
    Times4,
    /// 0.5.
    Half,
}

impl Scale {
    pub(crate) const fn from_bits(bits: u32) -> Self {
        [Self::None, Self::Times2, Self::Times4, Self::Half][bits as usize & 3]
    }
}

/// What an SDWA instruction leaves in the rest of its result's register.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Unused {
    /// Zeros.
    #[default]
    Pad,
    /// The sign above the result, and zeros below it.
    SignExtend,
    /// What was there.
    Preserve,
}

impl Unused {
    pub(crate) const fn from_bits(bits: u32) -> Self {
        [Self::Pad, Self::SignExtend, Self::Preserve, Self::Pad][bits as usize & 3]
    }
}

/// The lane from which DPP16 takes source 0. A row is 16 lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shuffle {
    /// Each lane of four takes the one that its two bits name.
    Quad(u8),
    /// Lane `i` of a row takes lane `i + n`, for `n` in 1..16.
    RowShiftLeft(u8),
    /// Lane `i` of a row takes lane `i - n`.
    RowShiftRight(u8),
    /// Lane `i` of a row takes lane `(i - n) % 16`.
    RowRotateRight(u8),
    /// Lane `i` takes lane `i + 1` (gfx9).
    WaveShiftLeft,
    /// The same, around the end (gfx9).
    WaveRotateLeft,
    /// Lane `i` takes lane `i - 1` (gfx9).
    WaveShiftRight,
    /// The same, around the end (gfx9).
    WaveRotateRight,
    /// Lane `i` of a row takes lane `15 - i`.
    RowMirror,
    /// Lane `i` of eight takes lane `7 - i`.
    RowHalfMirror,
    /// Each row takes the last lane of the row before (gfx9).
    Broadcast15,
    /// Rows 2 and 3 take lane 31 (gfx9).
    Broadcast31,
    /// Each row takes its lane `n` (from gfx10).
    RowShare(u8),
    /// Lane `i` of a row takes lane `i ^ n` (from gfx10).
    RowXor(u8),
}

impl Shuffle {
    /// The `dpp_ctrl` field.
    pub const fn code(self) -> u32 {
        match self {
            Self::Quad(lanes) => lanes as u32,
            Self::RowShiftLeft(n) => 0x100 | n as u32,
            Self::RowShiftRight(n) => 0x110 | n as u32,
            Self::RowRotateRight(n) => 0x120 | n as u32,
            Self::WaveShiftLeft => 0x130,
            Self::WaveRotateLeft => 0x134,
            Self::WaveShiftRight => 0x138,
            Self::WaveRotateRight => 0x13c,
            Self::RowMirror => 0x140,
            Self::RowHalfMirror => 0x141,
            Self::Broadcast15 => 0x142,
            Self::Broadcast31 => 0x143,
            Self::RowShare(n) => 0x150 | n as u32,
            Self::RowXor(n) => 0x160 | n as u32,
        }
    }

    /// The shuffle of a `dpp_ctrl` field.
    pub const fn from_code(code: u32) -> Option<Self> {
        let n = code as u8 & 15;
        Some(match code {
            0..=0xff => Self::Quad(code as u8),
            0x101..=0x10f => Self::RowShiftLeft(n),
            0x111..=0x11f => Self::RowShiftRight(n),
            0x121..=0x12f => Self::RowRotateRight(n),
            0x130 => Self::WaveShiftLeft,
            0x134 => Self::WaveRotateLeft,
            0x138 => Self::WaveShiftRight,
            0x13c => Self::WaveRotateRight,
            0x140 => Self::RowMirror,
            0x141 => Self::RowHalfMirror,
            0x142 => Self::Broadcast15,
            0x143 => Self::Broadcast31,
            0x150..=0x15f => Self::RowShare(n),
            0x160..=0x16f => Self::RowXor(n),
            _ => return None,
        })
    }
}

/// An extension of a vector ALU instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Variant {
    /// None. The encoder still uses SDWA where a source's modifiers need it.
    #[default]
    Plain,
    /// Sub-dword access (gfx9, gfx10).
    Sdwa {
        /// Where the result goes.
        select: Select,
        /// What the rest of its register gets.
        unused: Unused,
    },
    /// Source 0 comes from another lane.
    Dpp16 {
        /// Which lane.
        shuffle: Shuffle,
        /// The rows that are written.
        row_mask: u8,
        /// The groups of four lanes that are written in each row.
        bank_mask: u8,
        /// A lane with nothing to read reads 0, where it would otherwise not be written.
        bound_control: bool,
        /// Inactive lanes can be read (from gfx10).
        fetch_inactive: bool,
    },
    /// Source 0 comes from any lane of the same eight (from gfx10).
    Dpp8 {
        /// Three bits for each lane.
        lanes: u32,
        /// Inactive lanes can be read.
        fetch_inactive: bool,
    },
}

impl Variant {
    /// A DPP16 shuffle that writes every lane, with 0 where there is nothing to read.
    pub const fn shuffle(shuffle: Shuffle) -> Self {
        Self::Dpp16 { shuffle, row_mask: 15, bank_mask: 15, bound_control: true, fetch_inactive: false }
    }

    /// Whether this is either kind of DPP.
    #[inline]
    pub const fn is_dpp(self) -> bool {
        matches!(self, Self::Dpp16 { .. } | Self::Dpp8 { .. })
    }
}

/// What a vector ALU instruction has beside its operands. Machine IR keeps [`to_bits`](Self::to_bits) of it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Controls {
    /// Saturates the result: a float to 0..=1, an integer to its range.
    pub clamp: bool,
    /// Scales a float result, before `clamp`.
    pub scale: Scale,
    /// A 16-bit result goes to the high half of its register, and the low half stays.
    pub high_result: bool,
    /// SDWA or DPP.
    pub variant: Variant,
}

impl Controls {
    /// No clamp, scale or variant.
    pub const NONE: Self = Self { clamp: false, scale: Scale::None, high_result: false, variant: Variant::Plain };
    /// `clamp` alone.
    pub const CLAMP: Self = Self { clamp: true, ..Self::NONE };

    /// Packs the controls. [`NONE`](Self::NONE) is 0.
    pub const fn to_bits(self) -> u32 {
        let (kind, payload) = match self.variant {
            Variant::Plain => (0, 0),
            Variant::Sdwa { select, unused } => (1, select as u32 | (unused as u32) << 3),
            Variant::Dpp16 { shuffle, row_mask, bank_mask, bound_control, fetch_inactive } => {
                let masks = (row_mask as u32 & 15) << 4 | bank_mask as u32 & 15;
                (2, fetch_inactive as u32 | (bound_control as u32) << 1 | masks << 2 | shuffle.code() << 10)
            }
            Variant::Dpp8 { lanes, fetch_inactive } => (3, fetch_inactive as u32 | lanes << 1),
        };
        self.clamp as u32 | (self.scale as u32) << 1 | (self.high_result as u32) << 3 | kind << 4 | payload << 6
    }

    /// Unpacks the controls.
    #[inline]
    pub const fn from_bits(bits: u32) -> Self {
        let payload = bits >> 6;
        let fetch_inactive = payload & 1 != 0;
        let variant = match bits >> 4 & 3 {
            0 => Variant::Plain,
            1 => Variant::Sdwa { select: Select::from_bits(payload), unused: Unused::from_bits(payload >> 3) },
            2 => match Shuffle::from_code(payload >> 10) {
                Some(shuffle) => {
                    let (row_mask, bank_mask) = ((payload >> 6) as u8 & 15, (payload >> 2) as u8 & 15);
                    Variant::Dpp16 { shuffle, row_mask, bank_mask, bound_control: payload & 2 != 0, fetch_inactive }
                }
                None => Variant::Plain,
            },
            _ => Variant::Dpp8 { lanes: payload >> 1 & 0xff_ffff, fetch_inactive },
        };
        Self { clamp: bits & 1 != 0, scale: Scale::from_bits(bits >> 1), high_result: bits & 8 != 0, variant }
    }
}

bitflags! {
    /// How a memory instruction uses the caches. The bit that makes an atomic return is not here: it follows from the
    /// result.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct CachePolicy: u8 {
        /// Before gfx12: coherent across the device.
        const GLC = 1 << 0;
        /// Before gfx12: streaming.
        const SLC = 1 << 1;
        /// gfx10 and gfx11: misses the shader array's cache.
        const DLC = 1 << 2;
        /// gfx12: a load or store is not temporal.
        const NON_TEMPORAL = 1 << 0;
        /// gfx12: the field of the temporal hint.
        const HINT = 7;
        /// gfx12: coherent across the shader engine, and so across a work-group.
        const SCOPE_ENGINE = 1 << 3;
        /// gfx12: coherent across the device.
        const SCOPE_DEVICE = 2 << 3;
        /// gfx12: coherent across the system.
        const SCOPE_SYSTEM = 3 << 3;
    }
}
