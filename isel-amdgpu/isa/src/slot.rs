//! What an opcode accepts in each operand position.

use crate::{Generation, Subtarget, WaveSize};

/// Where an operand may live.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// A register of either bank, or a constant.
    Any,
    /// A register of either bank, or an inline constant.
    AnyButLiteral,
    /// A vector register.
    Vgpr,
    /// A vector register or an inline constant.
    VgprOrInline,
    /// A scalar register.
    Sgpr,
    /// A scalar register or an inline constant.
    SgprOrInline,
    /// A scalar register or any constant.
    SgprOrConstant,
    /// An inline constant.
    Inline,
    /// `null`.
    Null,
    /// A constant that always takes the literal word, as in `v_fmaak_f32`.
    Literal,
    /// A 16-bit field of the instruction.
    Immediate,
    /// A branch target: a block in IR, and in an instruction the signed dwords from the next one, as 16 bits.
    Label,
    /// The register of result 0, which the instruction also reads.
    Tied,
    /// `scc`, which the text does not name.
    Scc,
    /// `vcc`, which the text does not name.
    Vcc,
    /// `m0`, which the text does not name.
    M0,
}

impl Place {
    /// Whether the operand appears in neither the encoding nor the text.
    pub const fn is_implicit(self) -> bool {
        matches!(self, Self::Tied | Self::Scc | Self::Vcc | Self::M0)
    }
}

/// How an instruction reads or writes an operand: this sets its size, its inline constants and its modifiers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    /// One bit: `scc`.
    Bit,
    /// A 16-bit integer in one half of a register.
    B16,
    /// A half-precision float in one half of a register.
    F16,
    /// 32 bits.
    B32,
    /// A single-precision float.
    F32,
    /// 64 bits; a literal is zero-extended.
    B64,
    /// A signed 64-bit integer; a literal is sign-extended.
    I64,
    /// A double-precision float; a literal is its high half.
    F64,
    /// Two 16-bit integers.
    PackedI16,
    /// Two half-precision floats.
    PackedF16,
    /// `F32`, or `F16` with [`Modifiers::HALF`](crate::Modifiers::HALF).
    Mixed,
    /// Three dwords.
    B96,
    /// Four dwords.
    B128,
    /// Eight dwords.
    B256,
    /// Sixteen dwords.
    B512,
    /// A bit for each lane of the wave.
    Mask,
    /// A 64-bit address, or a 32-bit offset if the instruction has a scalar base.
    Address,
    /// A 16x16 factor of 16-bit elements.
    Matrix16,
    /// A 16x16 factor of 8-bit elements.
    Matrix8,
    /// A 16x16 factor of 4-bit elements.
    Matrix4,
    /// A 16x16 sum of 32-bit elements.
    Sum32,
    /// A 16x16 sum of 16-bit elements.
    Sum16,
}

impl Type {
    /// The registers that an operand of this type covers. An [`Address`](Self::Address) counts as 2.
    #[inline]
    pub const fn dwords(self, target: Subtarget) -> u8 {
        let wave64 = matches!(target.wave, WaveSize::Wave64) as u8;
        // gfx11 repeats a factor in each 16 lanes and pads 16-bit sums; gfx12 spreads both over the wave.
        let spread = if matches!(target.generation(), Generation::Gfx12) { 1 + wave64 } else { 0 };
        match self {
            Self::B64 | Self::I64 | Self::F64 | Self::Address => 2,
            Self::B96 => 3,
            Self::B128 => 4,
            Self::B256 => 8,
            Self::B512 => 16,
            Self::Mask => 1 + wave64,
            Self::Matrix16 => 8 >> spread,
            Self::Matrix8 => 4 >> spread,
            Self::Matrix4 if spread == 0 => 2,
            Self::Sum16 if spread != 0 => 8 >> spread,
            Self::Sum32 | Self::Sum16 => 8 >> wave64,
            _ => 1,
        }
    }

    /// Whether this is a float type, whose sources take `neg` and `abs`.
    pub const fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64 | Self::PackedF16 | Self::Mixed)
    }

    /// Whether a value takes one half of a register.
    pub const fn is_half(self) -> bool {
        matches!(self, Self::B16 | Self::F16)
    }

    /// Whether a register holds two values.
    pub const fn is_packed(self) -> bool {
        matches!(self, Self::PackedI16 | Self::PackedF16)
    }
}

/// One operand position of an opcode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot {
    /// Where the operand may live.
    pub place: Place,
    /// How it is read or written.
    pub ty: Type,
    /// Whether it may be [`Operand::None`](crate::Operand::None).
    pub optional: bool,
}

/// The table's short names for slots. `S` is an SGPR, `SI` an SGPR or inline constant, `SK` an SGPR or any constant,
/// `V` a VGPR, `K` a literal, and no prefix is anything.
pub(crate) mod names {
    use super::{Place, Slot, Type};

    macro_rules! slots {
        ($optional:literal: $($place:ident { $($name:ident = $ty:ident),* })*) => {
            $($(pub const $name: Slot = Slot { place: Place::$place, ty: Type::$ty, optional: $optional };)*)*
        };
    }

    slots! { false:
        Any { B16 = B16, B32 = B32, B64 = B64, I64 = I64, F16 = F16, F32 = F32, F64 = F64 }
        Any { PI16 = PackedI16, PF16 = PackedF16, MIX = Mixed }
        Vgpr { V16 = B16, V32 = B32, V64 = B64, V96 = B96, V128 = B128, VF16 = F16, VF32 = F32, VF64 = F64 }
        Vgpr { VPI16 = PackedI16, VPF16 = PackedF16, ADDRESS = Address }
        Vgpr { MAT16 = Matrix16, MAT8 = Matrix8, MAT4 = Matrix4, SUM32 = Sum32, SUM16 = Sum16 }
        VgprOrInline { SUM32_IN = Sum32, SUM16_IN = Sum16 }
        Sgpr { S32 = B32, S64 = B64, S96 = B96, S128 = B128, S256 = B256, S512 = B512 }
        Sgpr { SF16 = F16, SF32 = F32, MASK = Mask }
        SgprOrInline { SI32 = B32 }
        SgprOrConstant { SK32 = B32, SK64 = B64, SKI64 = I64, SKF16 = F16, SKF32 = F32 }
        Literal { K32 = B32, KF16 = F16, KF32 = F32 }
        AnyButLiteral { COUNT = B32 }
        Inline { INLINE = B32 }
        Immediate { IMM = B16 }
        Label { LABEL = B16 }
        Tied { TIED = B32 }
        Scc { SCC = Bit }
        Vcc { VCC = Mask }
        M0 { M0 = B32 }
    }
    slots! { true:
        Vgpr { V32_OR_NONE = B32, V64_OR_NONE = B64 }
        Null { NULL = B32 }
        SgprOrInline { SI32_OR_NONE = B32 }
        Sgpr { S32_OR_NONE = B32, S64_OR_NONE = B64, MASK_OR_NONE = Mask }
    }
}
