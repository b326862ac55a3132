//! The opcode tables. Encodings and slot classes are those of Mesa's `r600_isa.c`.

use crate::Processor;

/// The slots of a group that can run an operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    /// The processor lacks the operation.
    Absent,
    /// Any one slot.
    Any,
    /// Any one of X, Y, Z and W.
    Vector,
    /// Slot T.
    Trans,
    /// X, Y and Z together, and W too if the result goes there.
    Three,
    /// X, Y, Z and W together.
    Four,
}

bitflags::bitflags! {
    /// Properties of an ALU operation.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct AluFlags: u16 {
        /// The sources are floats, and so take `neg` and `abs`.
        const FLOAT = 1 << 0;
        /// The first two sources may change places.
        const COMMUTES = 1 << 1;
        /// A comparison that can update the predicate or the execute mask.
        const PREDICATE = 1 << 2;
        /// Its group must be the last of a clause.
        const ENDS_CLAUSE = 1 << 3;
        /// Four slots give one result, which is forwarded as `PV.X`.
        const REDUCES = 1 << 4;
        /// Reads a parameter of the primitive.
        const INTERPOLATES = 1 << 5;
        /// Accesses the local data share, and writes no register.
        const LDS = 1 << 6;
        /// Pushes a result on output queue A.
        const QUEUE_A = 1 << 7;
        /// Pushes a result on output queue B.
        const QUEUE_B = 1 << 8;
    }
}

/// An opcode enumeration with its names and encodings.
macro_rules! opcodes {
    ($(#[$doc:meta])* $type:ident { $($variant:ident $name:literal $code:literal)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $type {
            $(#[doc = concat!("`", $name, "`")] $variant,)*
        }

        impl $type {
            /// Every opcode, at the index that `as usize` gives it.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The name in assembly text.
            pub const fn name(self) -> &'static str {
                const NAMES: &[&str] = &[$($name),*];
                NAMES[self as usize]
            }

            pub(crate) const fn code(self) -> u8 {
                const CODES: &[u8] = &[$($code),*];
                CODES[self as usize]
            }

            pub(crate) fn with_code(code: u32) -> impl Iterator<Item = Self> {
                Self::ALL.iter().copied().filter(move |op| u32::from(op.code()) == code)
            }
        }
    };
}

struct AluRow {
    sources: u8,
    evergreen: Unit,
    cayman: Unit,
    flags: AluFlags,
}

macro_rules! alu_opcodes {
    ($($variant:ident $name:literal $code:literal $sources:literal $evergreen:ident $cayman:ident
        [$($flag:ident)*])*) => {
        opcodes! {
            /// An operation in a slot of a group.
            AluOp { $($variant $name $code)* }
        }

        const ALU_ROWS: &[AluRow] = &[$(AluRow {
            sources: $sources,
            evergreen: Unit::$evergreen,
            cayman: Unit::$cayman,
            flags: AluFlags::empty()$(.union(AluFlags::$flag))*,
        }),*];
    };
}

// Codes are counted apart for operations of up to two sources, of three, and on the local data share.
alu_opcodes! {
    // variant        name                        code, sources, slots on Evergreen and on Cayman, flags
    Add               "ADD"                       0x00 2 Any    Any    [FLOAT COMMUTES]
    Mul               "MUL"                       0x01 2 Any    Any    [FLOAT COMMUTES]
    MulIeee           "MUL_IEEE"                  0x02 2 Any    Any    [FLOAT COMMUTES]
    Max               "MAX"                       0x03 2 Any    Any    [FLOAT]
    Min               "MIN"                       0x04 2 Any    Any    [FLOAT]
    MaxDx10           "MAX_DX10"                  0x05 2 Any    Any    [FLOAT COMMUTES]
    MinDx10           "MIN_DX10"                  0x06 2 Any    Any    [FLOAT COMMUTES]
    SetE              "SETE"                      0x08 2 Any    Any    [FLOAT COMMUTES]
    SetGt             "SETGT"                     0x09 2 Any    Any    [FLOAT]
    SetGe             "SETGE"                     0x0A 2 Any    Any    [FLOAT]
    SetNe             "SETNE"                     0x0B 2 Any    Any    [FLOAT COMMUTES]
    SetEDx10          "SETE_DX10"                 0x0C 2 Any    Any    [FLOAT COMMUTES]
    SetGtDx10         "SETGT_DX10"                0x0D 2 Any    Any    [FLOAT]
    SetGeDx10         "SETGE_DX10"                0x0E 2 Any    Any    [FLOAT]
    SetNeDx10         "SETNE_DX10"                0x0F 2 Any    Any    [FLOAT COMMUTES]
    Fract             "FRACT"                     0x10 1 Any    Any    [FLOAT]
    Trunc             "TRUNC"                     0x11 1 Any    Any    [FLOAT]
    Ceil              "CEIL"                      0x12 1 Any    Any    [FLOAT]
    RndNe             "RNDNE"                     0x13 1 Any    Any    [FLOAT]
    Floor             "FLOOR"                     0x14 1 Any    Any    [FLOAT]
    Ashr              "ASHR_INT"                  0x15 2 Any    Any    []
    Lshr              "LSHR_INT"                  0x16 2 Any    Any    []
    Lshl              "LSHL_INT"                  0x17 2 Any    Any    []
    Mov               "MOV"                       0x19 1 Any    Any    [FLOAT]
    Nop               "NOP"                       0x1A 0 Any    Any    []
    PredSetGtUint     "PRED_SETGT_UINT"           0x1E 2 Any    Any    [PREDICATE]
    PredSetGeUint     "PRED_SETGE_UINT"           0x1F 2 Any    Any    [PREDICATE]
    PredSetE          "PRED_SETE"                 0x20 2 Any    Any    [FLOAT PREDICATE]
    PredSetGt         "PRED_SETGT"                0x21 2 Any    Any    [FLOAT PREDICATE]
    PredSetGe         "PRED_SETGE"                0x22 2 Any    Any    [FLOAT PREDICATE]
    PredSetNe         "PRED_SETNE"                0x23 2 Any    Any    [FLOAT PREDICATE]
    KillGt            "KILLGT"                    0x2D 2 Any    Any    [FLOAT ENDS_CLAUSE]
    And               "AND_INT"                   0x30 2 Any    Any    [COMMUTES]
    Or                "OR_INT"                    0x31 2 Any    Any    [COMMUTES]
    Xor               "XOR_INT"                   0x32 2 Any    Any    [COMMUTES]
    Not               "NOT_INT"                   0x33 1 Any    Any    []
    AddInt            "ADD_INT"                   0x34 2 Any    Any    [COMMUTES]
    SubInt            "SUB_INT"                   0x35 2 Any    Any    []
    MaxInt            "MAX_INT"                   0x36 2 Any    Any    [COMMUTES]
    MinInt            "MIN_INT"                   0x37 2 Any    Any    [COMMUTES]
    MaxUint           "MAX_UINT"                  0x38 2 Any    Any    [COMMUTES]
    MinUint           "MIN_UINT"                  0x39 2 Any    Any    [COMMUTES]
    SetEInt           "SETE_INT"                  0x3A 2 Any    Any    [COMMUTES]
    SetGtInt          "SETGT_INT"                 0x3B 2 Any    Any    []
    SetGeInt          "SETGE_INT"                 0x3C 2 Any    Any    []
    SetNeInt          "SETNE_INT"                 0x3D 2 Any    Any    [COMMUTES]
    SetGtUint         "SETGT_UINT"                0x3E 2 Any    Any    []
    SetGeUint         "SETGE_UINT"                0x3F 2 Any    Any    []
    PredSetEInt       "PRED_SETE_INT"             0x42 2 Any    Any    [PREDICATE]
    PredSetGtInt      "PRED_SETGT_INT"            0x43 2 Any    Any    [PREDICATE]
    PredSetGeInt      "PRED_SETGE_INT"            0x44 2 Any    Any    [PREDICATE]
    PredSetNeInt      "PRED_SETNE_INT"            0x45 2 Any    Any    [PREDICATE]
    FltToInt          "FLT_TO_INT"                0x50 1 Vector Vector [FLOAT]
    Bfrev             "BFREV_INT"                 0x51 1 Any    Any    []
    Addc              "ADDC_UINT"                 0x52 2 Any    Any    [COMMUTES]
    Subb              "SUBB_UINT"                 0x53 2 Any    Any    []
    GroupBarrier      "GROUP_BARRIER"             0x54 0 Any    Any    [ENDS_CLAUSE]
    MulInt24          "MUL_INT24"                 0x5B 2 Absent Vector [COMMUTES]
    Exp               "EXP_IEEE"                  0x81 1 Trans  Three  [FLOAT]
    LogClamped        "LOG_CLAMPED"               0x82 1 Trans  Three  [FLOAT]
    Log               "LOG_IEEE"                  0x83 1 Trans  Three  [FLOAT]
    RecipClamped      "RECIP_CLAMPED"             0x84 1 Trans  Three  [FLOAT]
    Recip             "RECIP_IEEE"                0x86 1 Trans  Three  [FLOAT]
    RecipSqrtClamped  "RECIPSQRT_CLAMPED"         0x87 1 Trans  Three  [FLOAT]
    RecipSqrt         "RECIPSQRT_IEEE"            0x89 1 Trans  Three  [FLOAT]
    Sqrt              "SQRT_IEEE"                 0x8A 1 Trans  Three  [FLOAT]
    Sin               "SIN"                       0x8D 1 Trans  Three  [FLOAT]
    Cos               "COS"                       0x8E 1 Trans  Three  [FLOAT]
    MulLoInt          "MULLO_INT"                 0x8F 2 Trans  Four   [COMMUTES]
    MulHiInt          "MULHI_INT"                 0x90 2 Trans  Four   [COMMUTES]
    MulLoUint         "MULLO_UINT"                0x91 2 Trans  Four   [COMMUTES]
    MulHiUint         "MULHI_UINT"                0x92 2 Trans  Four   [COMMUTES]
    RecipUint         "RECIP_UINT"                0x94 1 Trans  Absent []
    FltToUint         "FLT_TO_UINT"               0x9A 1 Trans  Vector [FLOAT]
    IntToFlt          "INT_TO_FLT"                0x9B 1 Trans  Vector []
    UintToFlt         "UINT_TO_FLT"               0x9C 1 Trans  Vector []
    Bfm               "BFM_INT"                   0xA0 2 Vector Vector []
    Flt32ToFlt16      "FLT32_TO_FLT16"            0xA2 1 Vector Vector [FLOAT]
    Flt16ToFlt32      "FLT16_TO_FLT32"            0xA3 1 Vector Vector []
    Ubyte0Flt         "UBYTE0_FLT"                0xA4 1 Vector Vector []
    Ubyte1Flt         "UBYTE1_FLT"                0xA5 1 Vector Vector []
    Ubyte2Flt         "UBYTE2_FLT"                0xA6 1 Vector Vector []
    Ubyte3Flt         "UBYTE3_FLT"                0xA7 1 Vector Vector []
    Bcnt              "BCNT_INT"                  0xAA 1 Vector Vector []
    FfbhUint          "FFBH_UINT"                 0xAB 1 Vector Vector []
    Ffbl              "FFBL_INT"                  0xAC 1 Vector Vector []
    FfbhInt           "FFBH_INT"                  0xAD 1 Vector Vector []
    MulHiUint24       "MULHI_UINT24"              0xB2 2 Vector Vector [COMMUTES]
    MbcntHi           "MBCNT_32HI_INT"            0xB3 1 Vector Vector []
    MulUint24         "MUL_UINT24"                0xB5 2 Vector Vector [COMMUTES]
    MbcntLoAccumulate "MBCNT_32LO_ACCUM_PREV_INT" 0xB7 1 Vector Vector []
    Dot4              "DOT4"                      0xBE 2 Four   Four   [FLOAT REDUCES]
    Dot4Ieee          "DOT4_IEEE"                 0xBF 2 Four   Four   [FLOAT REDUCES]
    Cube              "CUBE"                      0xC0 2 Four   Four   [FLOAT]
    Max4              "MAX4"                      0xC1 1 Four   Four   [FLOAT REDUCES]
    Mova              "MOVA_INT"                  0xCC 1 Vector Vector []
    InterpXy          "INTERP_XY"                 0xD6 2 Four   Four   [FLOAT INTERPOLATES]
    InterpZw          "INTERP_ZW"                 0xD7 2 Four   Four   [FLOAT INTERPOLATES]
    InterpLoadP0      "INTERP_LOAD_P0"            0xE0 1 Vector Vector [INTERPOLATES]
    BfeUint           "BFE_UINT"                  0x04 3 Vector Vector []
    BfeInt            "BFE_INT"                   0x05 3 Vector Vector []
    Bfi               "BFI_INT"                   0x06 3 Vector Vector []
    Fma               "FMA"                       0x07 3 Vector Vector [FLOAT COMMUTES]
    MulAddInt24       "MULADD_INT24"              0x08 3 Absent Vector [COMMUTES]
    BitAlign          "BIT_ALIGN_INT"             0x0C 3 Vector Vector []
    MulAddUint24      "MULADD_UINT24"             0x10 3 Vector Vector [COMMUTES]
    MulAdd            "MULADD"                    0x14 3 Any    Any    [FLOAT COMMUTES]
    MulAddIeee        "MULADD_IEEE"               0x18 3 Any    Any    [FLOAT COMMUTES]
    CndE              "CNDE"                      0x19 3 Any    Any    [FLOAT]
    CndGt             "CNDGT"                     0x1A 3 Any    Any    [FLOAT]
    CndGe             "CNDGE"                     0x1B 3 Any    Any    [FLOAT]
    CndEInt           "CNDE_INT"                  0x1C 3 Any    Any    []
    CndGtInt          "CNDGT_INT"                 0x1D 3 Any    Any    []
    CndGeInt          "CNDGE_INT"                 0x1E 3 Any    Any    []
    LdsAdd            "LDS_ADD"                   0x00 2 Vector Vector [LDS]
    LdsSub            "LDS_SUB"                   0x01 2 Vector Vector [LDS]
    LdsInc            "LDS_INC"                   0x03 2 Vector Vector [LDS]
    LdsDec            "LDS_DEC"                   0x04 2 Vector Vector [LDS]
    LdsMinInt         "LDS_MIN_INT"               0x05 2 Vector Vector [LDS]
    LdsMaxInt         "LDS_MAX_INT"               0x06 2 Vector Vector [LDS]
    LdsMinUint        "LDS_MIN_UINT"              0x07 2 Vector Vector [LDS]
    LdsMaxUint        "LDS_MAX_UINT"              0x08 2 Vector Vector [LDS]
    LdsAnd            "LDS_AND"                   0x09 2 Vector Vector [LDS]
    LdsOr             "LDS_OR"                    0x0A 2 Vector Vector [LDS]
    LdsXor            "LDS_XOR"                   0x0B 2 Vector Vector [LDS]
    LdsWrite          "LDS_WRITE"                 0x0D 2 Vector Vector [LDS]
    LdsWriteRel       "LDS_WRITE_REL"             0x0E 3 Vector Vector [LDS]
    LdsCmpStore       "LDS_CMP_STORE"             0x10 3 Vector Vector [LDS]
    LdsByteWrite      "LDS_BYTE_WRITE"            0x12 2 Vector Vector [LDS]
    LdsShortWrite     "LDS_SHORT_WRITE"           0x13 2 Vector Vector [LDS]
    LdsAddRet         "LDS_ADD_RET"               0x20 2 Vector Vector [LDS QUEUE_A]
    LdsSubRet         "LDS_SUB_RET"               0x21 2 Vector Vector [LDS QUEUE_A]
    LdsIncRet         "LDS_INC_RET"               0x23 2 Vector Vector [LDS QUEUE_A]
    LdsDecRet         "LDS_DEC_RET"               0x24 2 Vector Vector [LDS QUEUE_A]
    LdsMinIntRet      "LDS_MIN_INT_RET"           0x25 2 Vector Vector [LDS QUEUE_A]
    LdsMaxIntRet      "LDS_MAX_INT_RET"           0x26 2 Vector Vector [LDS QUEUE_A]
    LdsMinUintRet     "LDS_MIN_UINT_RET"          0x27 2 Vector Vector [LDS QUEUE_A]
    LdsMaxUintRet     "LDS_MAX_UINT_RET"          0x28 2 Vector Vector [LDS QUEUE_A]
    LdsAndRet         "LDS_AND_RET"               0x29 2 Vector Vector [LDS QUEUE_A]
    LdsOrRet          "LDS_OR_RET"                0x2A 2 Vector Vector [LDS QUEUE_A]
    LdsXorRet         "LDS_XOR_RET"               0x2B 2 Vector Vector [LDS QUEUE_A]
    LdsXchgRet        "LDS_XCHG_RET"              0x2D 2 Vector Vector [LDS QUEUE_A]
    LdsCmpXchgRet     "LDS_CMP_XCHG_RET"          0x30 3 Vector Vector [LDS QUEUE_A]
    LdsReadRet        "LDS_READ_RET"              0x32 1 Vector Vector [LDS QUEUE_A]
    LdsRead2Ret       "LDS_READ2_RET"             0x34 2 Vector Vector [LDS QUEUE_A QUEUE_B]
    LdsByteReadRet    "LDS_BYTE_READ_RET"         0x36 1 Vector Vector [LDS QUEUE_A]
    LdsUbyteReadRet   "LDS_UBYTE_READ_RET"        0x37 1 Vector Vector [LDS QUEUE_A]
    LdsShortReadRet   "LDS_SHORT_READ_RET"        0x38 1 Vector Vector [LDS QUEUE_A]
    LdsUshortReadRet  "LDS_USHORT_READ_RET"       0x39 1 Vector Vector [LDS QUEUE_A]
}

impl AluOp {
    /// How many sources the operation reads.
    #[inline]
    pub const fn sources(self) -> usize {
        ALU_ROWS[self as usize].sources as usize
    }

    /// The operation's properties.
    #[inline]
    pub const fn flags(self) -> AluFlags {
        ALU_ROWS[self as usize].flags
    }

    /// Whether the operation has any of `flags`.
    #[inline]
    pub const fn is(self, flags: AluFlags) -> bool {
        self.flags().intersects(flags)
    }

    /// Whether the encoding is that of three sources, which has no `abs`, no output scale and no write mask.
    #[inline]
    pub const fn is_three_source(self) -> bool {
        self.sources() == 3 && !self.is(AluFlags::LDS)
    }

    /// Where `processor` runs the operation.
    #[inline]
    pub const fn unit(self, processor: Processor) -> Unit {
        match (self, processor) {
            (Self::Fma, _) if !processor.has_fma() => Unit::Absent,
            (_, Processor::Cayman) => ALU_ROWS[self as usize].cayman,
            _ => ALU_ROWS[self as usize].evergreen,
        }
    }
}

opcodes! {
    /// A control-flow instruction that runs no ALU clause and writes no memory.
    FlowOp {
        Nop           "NOP"             0x00
        TextureClause "TEX"             0x01
        VertexClause  "VTX"             0x02
        LoopEnd       "LOOP_END"        0x05
        LoopStart     "LOOP_START_DX10" 0x06
        LoopContinue  "LOOP_CONTINUE"   0x08
        LoopBreak     "LOOP_BREAK"      0x09
        Jump          "JUMP"            0x0A
        Push          "PUSH"            0x0B
        Else          "ELSE"            0x0D
        Pop           "POP"             0x0E
        CallFetch     "CALL_FS"         0x13
        WaitAck       "WAIT_ACK"        0x1A
        End           "CF_END"          0x20
    }
}

opcodes! {
    /// What an ALU clause does to the stack. `ALU_BREAK` is Evergreen's alone.
    ClauseOp {
        Plain      "ALU"             0x8
        PushBefore "ALU_PUSH_BEFORE" 0x9
        PopAfter   "ALU_POP_AFTER"   0xA
        Pop2After  "ALU_POP2_AFTER"  0xB
        Break      "ALU_BREAK"       0xE
    }
}

opcodes! {
    /// An operation on a random-access target. `STORE_RAW` is Evergreen's, `STORE_DWORD` Cayman's.
    RatOp {
        StoreRaw        "STORE_RAW"   2
        CompareExchange "CMPXCHG_INT" 4
        Add             "ADD"         7
        Sub             "SUB"         8
        MinInt          "MIN_INT"     10
        MinUint         "MIN_UINT"    11
        MaxInt          "MAX_INT"     12
        MaxUint         "MAX_UINT"    13
        And             "AND"         14
        Or              "OR"          15
        Xor             "XOR"         16
        MaskOr          "MSKOR"       17
        Inc             "INC_UINT"    18
        Dec             "DEC_UINT"    19
        StoreDword      "STORE_DWORD" 20
    }
}

opcodes! {
    /// A texture instruction.
    SampleOp {
        Load        "LD"                  0x03
        Size        "GET_TEXTURE_RESINFO" 0x04
        GradientsH  "GET_GRADIENTS_H"     0x07
        GradientsV  "GET_GRADIENTS_V"     0x08
        Sample      "SAMPLE"              0x10
        Level       "SAMPLE_L"            0x11
        Bias        "SAMPLE_LB"           0x12
        Compare     "SAMPLE_C"            0x18
        CompareLevel "SAMPLE_C_L"         0x19
        CompareBias "SAMPLE_C_LB"         0x1A
    }
}
