//! The generic operations that are one machine instruction.

use lanec_amdgpu_isa::Op::{self, *};
use lanec_ir::{Opcode, Space, Type};

pub(crate) const I16X2: Type = Type::I16.vector(2);
pub(crate) const F16X2: Type = Type::F16.vector(2);
const I16: Type = Type::I16;
const I32: Type = Type::I32;
const F16: Type = Type::F16;
const F32: Type = Type::F32;
const F64: Type = Type::F64;

/// The instructions for one operation. A processor may lack either.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Choice {
    pub vector: Op,
    pub scalar: Option<Op>,
}

macro_rules! choice {
    ($vector:ident) => {
        Choice { vector: $vector, scalar: None }
    };
    ($vector:ident / $scalar:ident) => {
        Choice { vector: $vector, scalar: Some($scalar) }
    };
}

macro_rules! direct {
    ($($($opcode:ident)|+: $($($ty:ident)|+ $vector:ident $(/ $scalar:ident)?),*;)*) => {
        /// The instructions for `opcode` on `ty`, whose sources are those of the operation.
        #[inline]
        pub(crate) fn direct(opcode: Opcode, ty: Type) -> Option<Choice> {
            match opcode {
                $($(Opcode::$opcode)|+ => match ty {
                    $($($ty)|+ => Some(choice!($vector $(/ $scalar)?)),)*
                    _ => None,
                },)*
                _ => None,
            }
        }
    };
}

// A 16-bit value has no say in the high half of its register, so some 32-bit instructions serve it too.
direct! {
    ADD: I16 | I32 VAddNcU32 / SAddI32, I16X2 VPkAddU16;
    SUB: I16 | I32 VSubNcU32 / SSubI32, I16X2 VPkSubU16;
    MUL: I16 VMulU32U24 / SMulI32, I32 VMulLoU32 / SMulI32, I16X2 VPkMulLoU16;
    UMULH: I32 VMulHiU32 / SMulHiU32;
    SMULH: I32 VMulHiI32 / SMulHiI32;
    AND: I16 | I32 | I16X2 VAndB32 / SAndB32;
    OR: I16 | I32 | I16X2 VOrB32 / SOrB32;
    XOR: I16 | I32 | I16X2 VXorB32 / SXorB32;
    SHL: I16 | I32 VLshlrevB32 / SLshlB32, I16X2 VPkLshlrevB16;
    LSHR: I16 VLshrrevB16, I32 VLshrrevB32 / SLshrB32, I16X2 VPkLshrrevB16;
    ASHR: I16 VAshrrevI16, I32 VAshrrevI32 / SAshrI32, I16X2 VPkAshrrevI16;
    FSHR: I32 VAlignbitB32;
    SMIN: I16 VMinI16, I32 VMinI32 / SMinI32, I16X2 VPkMinI16;
    SMAX: I16 VMaxI16, I32 VMaxI32 / SMaxI32, I16X2 VPkMaxI16;
    UMIN: I16 VMinU16, I32 VMinU32 / SMinU32, I16X2 VPkMinU16;
    UMAX: I16 VMaxU16, I32 VMaxU32 / SMaxU32, I16X2 VPkMaxU16;
    UADD_SAT: I16 VAddNcU16, I32 VAddNcU32, I16X2 VPkAddU16;
    SADD_SAT: I16 VAddNcI16, I32 VAddNcI32, I16X2 VPkAddI16;
    USUB_SAT: I16 VSubNcU16, I32 VSubNcU32, I16X2 VPkSubU16;
    SSUB_SAT: I16 VSubNcI16, I32 VSubNcI32, I16X2 VPkSubI16;
    BITREVERSE: I32 VBfrevB32 / SBrevB32;
    UDOT4: I32 VDot4U32U8;

    FADD: F16 VAddF16 / SAddF16, F32 VAddF32 / SAddF32, F64 VAddF64, F16X2 VPkAddF16;
    FSUB: F16 VSubF16 / SSubF16, F32 VSubF32 / SSubF32;
    FMUL: F16 VMulF16 / SMulF16, F32 VMulF32 / SMulF32, F64 VMulF64, F16X2 VPkMulF16;
    FMA | FMULADD: F16 VFmaF16 / SFmacF16, F32 VFmaF32 / SFmacF32, F64 VFmaF64, F16X2 VPkFmaF16;
    MINNUM | MINIMUMNUM: F16 VMinF16 / SMinF16, F32 VMinF32 / SMinF32, F64 VMinF64, F16X2 VPkMinF16;
    MAXNUM | MAXIMUMNUM: F16 VMaxF16 / SMaxF16, F32 VMaxF32 / SMaxF32, F64 VMaxF64, F16X2 VPkMaxF16;
    MINIMUM: F16 VMinimumF16 / SMinimumF16, F32 VMinimumF32 / SMinimumF32, F64 VMinimumF64, F16X2 VPkMinimumF16;
    MAXIMUM: F16 VMaximumF16 / SMaximumF16, F32 VMaximumF32 / SMaximumF32, F64 VMaximumF64, F16X2 VPkMaximumF16;
    FLOOR: F16 VFloorF16 / SFloorF16, F32 VFloorF32 / SFloorF32, F64 VFloorF64;
    CEIL: F16 VCeilF16 / SCeilF16, F32 VCeilF32 / SCeilF32, F64 VCeilF64;
    FTRUNC: F16 VTruncF16 / STruncF16, F32 VTruncF32 / STruncF32, F64 VTruncF64;
    RINT: F16 VRndneF16 / SRndneF16, F32 VRndneF32 / SRndneF32, F64 VRndneF64;
    FRACT: F16 VFractF16, F32 VFractF32, F64 VFractF64;
    LDEXP: F32 VLdexpF32, F64 VLdexpF64;
    FCLASS: F16 VCmpClassF16, F32 VCmpClassF32, F64 VCmpClassF64;
    SQRT: F16 VSqrtF16;
    EXP2: F16 VExpF16;
    LOG2: F16 VLogF16;
    RCP_APPROX: F16 VRcpF16, F32 VRcpF32 / VSRcpF32, F64 VRcpF64;
    RSQ_APPROX: F16 VRsqF16, F32 VRsqF32 / VSRsqF32, F64 VRsqF64;
    SQRT_APPROX: F16 VSqrtF16, F32 VSqrtF32 / VSSqrtF32;
    EXP2_APPROX: F16 VExpF16, F32 VExpF32 / VSExpF32;
    LOG2_APPROX: F16 VLogF16, F32 VLogF32 / VSLogF32;
    SIN_TURNS: F16 VSinF16, F32 VSinF32;
    COS_TURNS: F16 VCosF16, F32 VCosF32;
}

/// Each conversion that is one instruction: its opcode, and the types from and to which it converts.
/// The instructions to integers all saturate.
pub(crate) const CONVERSIONS: &[(Opcode, Type, Type, Choice)] = &[
    (Opcode::SITOFP, I32, F32, choice!(VCvtF32I32 / SCvtF32I32)),
    (Opcode::UITOFP, I32, F32, choice!(VCvtF32U32 / SCvtF32U32)),
    (Opcode::FPEXT, F16, F32, choice!(VCvtF32F16 / SCvtF32F16)),
    (Opcode::FPTRUNC, F32, F16, choice!(VCvtF16F32 / SCvtF16F32)),
    (Opcode::FPTOSI, F32, I32, choice!(VCvtI32F32 / SCvtI32F32)),
    (Opcode::FPTOUI, F32, I32, choice!(VCvtU32F32 / SCvtU32F32)),
    (Opcode::FPTOSI_SAT, F32, I32, choice!(VCvtI32F32 / SCvtI32F32)),
    (Opcode::FPTOUI_SAT, F32, I32, choice!(VCvtU32F32 / SCvtU32F32)),
    (Opcode::FPEXT, F32, F64, choice!(VCvtF64F32)),
    (Opcode::FPTRUNC, F64, F32, choice!(VCvtF32F64)),
    (Opcode::SITOFP, I32, F64, choice!(VCvtF64I32)),
    (Opcode::UITOFP, I32, F64, choice!(VCvtF64U32)),
    (Opcode::FPTOSI, F64, I32, choice!(VCvtI32F64)),
    (Opcode::FPTOUI, F64, I32, choice!(VCvtU32F64)),
    (Opcode::FPTOSI_SAT, F64, I32, choice!(VCvtI32F64)),
    (Opcode::FPTOUI_SAT, F64, I32, choice!(VCvtU32F64)),
    (Opcode::SITOFP, I16, F16, choice!(VCvtF16I16)),
    (Opcode::UITOFP, I16, F16, choice!(VCvtF16U16)),
    (Opcode::FPTOSI, F16, I16, choice!(VCvtI16F16)),
    (Opcode::FPTOUI, F16, I16, choice!(VCvtU16F16)),
];

/// The sizes of vector memory accesses, in bytes. The lists below follow them.
pub(crate) const ACCESS_SIZES: [u32; 6] = [1, 2, 4, 8, 12, 16];

/// The vector loads and stores of one address space.
pub(crate) struct Accessors {
    pub loads: [Op; 6],
    /// Of one byte and of two.
    pub signed_loads: [Op; 2],
    pub stores: [Op; 6],
}

pub(crate) fn accessors(space: Space) -> &'static Accessors {
    match space {
        Space::FLAT => &Accessors {
            loads: [FlatLoadU8, FlatLoadU16, FlatLoadB32, FlatLoadB64, FlatLoadB96, FlatLoadB128],
            signed_loads: [FlatLoadI8, FlatLoadI16],
            stores: [FlatStoreB8, FlatStoreB16, FlatStoreB32, FlatStoreB64, FlatStoreB96, FlatStoreB128],
        },
        Space::LOCAL => &Accessors {
            loads: [DsLoadU8, DsLoadU16, DsLoadB32, DsLoadB64, DsLoadB96, DsLoadB128],
            signed_loads: [DsLoadI8, DsLoadI16],
            stores: [DsStoreB8, DsStoreB16, DsStoreB32, DsStoreB64, DsStoreB96, DsStoreB128],
        },
        Space::PRIVATE => &Accessors {
            loads: [ScratchLoadU8, ScratchLoadU16, ScratchLoadB32, ScratchLoadB64, ScratchLoadB96, ScratchLoadB128],
            signed_loads: [ScratchLoadI8, ScratchLoadI16],
            stores: [
                ScratchStoreB8,
                ScratchStoreB16,
                ScratchStoreB32,
                ScratchStoreB64,
                ScratchStoreB96,
                ScratchStoreB128,
            ],
        },
        _ => &Accessors {
            loads: [GlobalLoadU8, GlobalLoadU16, GlobalLoadB32, GlobalLoadB64, GlobalLoadB96, GlobalLoadB128],
            signed_loads: [GlobalLoadI8, GlobalLoadI16],
            stores: [GlobalStoreB8, GlobalStoreB16, GlobalStoreB32, GlobalStoreB64, GlobalStoreB96, GlobalStoreB128],
        },
    }
}

/// The scalar loads, the widest first, with their sizes in dwords.
pub(crate) const SCALAR_LOADS: [(u32, Op); 6] =
    [(16, SLoadB512), (8, SLoadB256), (4, SLoadB128), (3, SLoadB96), (2, SLoadB64), (1, SLoadB32)];

/// The instructions for one atomic operation on one type.
pub(crate) struct Atomic {
    pub opcode: Opcode,
    pub ty: Type,
    pub global: Op,
    pub flat: Op,
    /// Without a result, and with one.
    pub local: [Op; 2],
}

macro_rules! atomics {
    ($($opcode:ident $ty:ident: $global:ident $flat:ident $local:ident $returning:ident;)*) => {
        pub(crate) const ATOMICS: &[Atomic] = &[$(
            Atomic { opcode: Opcode::$opcode, ty: Type::$ty, global: $global, flat: $flat, local: [$local, $returning] }
        ),*];
    };
}

// A second row for an operation serves the processors that lack the first one's instructions.
atomics! {
    ATOMIC_XCHG I32: GlobalAtomicSwapB32 FlatAtomicSwapB32 DsStorexchgRtnB32 DsStorexchgRtnB32;
    ATOMIC_ADD I32: GlobalAtomicAddU32 FlatAtomicAddU32 DsAddU32 DsAddRtnU32;
    ATOMIC_SUB I32: GlobalAtomicSubU32 FlatAtomicSubU32 DsSubU32 DsSubRtnU32;
    ATOMIC_AND I32: GlobalAtomicAndB32 FlatAtomicAndB32 DsAndB32 DsAndRtnB32;
    ATOMIC_OR I32: GlobalAtomicOrB32 FlatAtomicOrB32 DsOrB32 DsOrRtnB32;
    ATOMIC_XOR I32: GlobalAtomicXorB32 FlatAtomicXorB32 DsXorB32 DsXorRtnB32;
    ATOMIC_SMIN I32: GlobalAtomicMinI32 FlatAtomicMinI32 DsMinI32 DsMinRtnI32;
    ATOMIC_SMAX I32: GlobalAtomicMaxI32 FlatAtomicMaxI32 DsMaxI32 DsMaxRtnI32;
    ATOMIC_UMIN I32: GlobalAtomicMinU32 FlatAtomicMinU32 DsMinU32 DsMinRtnU32;
    ATOMIC_UMAX I32: GlobalAtomicMaxU32 FlatAtomicMaxU32 DsMaxU32 DsMaxRtnU32;
    ATOMIC_INC I32: GlobalAtomicIncU32 FlatAtomicIncU32 DsIncU32 DsIncRtnU32;
    ATOMIC_DEC I32: GlobalAtomicDecU32 FlatAtomicDecU32 DsDecU32 DsDecRtnU32;
    CMPXCHG I32: GlobalAtomicCmpswapB32 FlatAtomicCmpswapB32 DsCmpstoreB32 DsCmpstoreRtnB32;
    CMPXCHG I32: GlobalAtomicCmpswapB32 FlatAtomicCmpswapB32 DsCmpstB32 DsCmpstRtnB32;
    ATOMIC_XCHG I64: GlobalAtomicSwapB64 FlatAtomicSwapB64 DsStorexchgRtnB64 DsStorexchgRtnB64;
    ATOMIC_ADD I64: GlobalAtomicAddU64 FlatAtomicAddU64 DsAddU64 DsAddRtnU64;
    ATOMIC_SUB I64: GlobalAtomicSubU64 FlatAtomicSubU64 DsSubU64 DsSubRtnU64;
    ATOMIC_AND I64: GlobalAtomicAndB64 FlatAtomicAndB64 DsAndB64 DsAndRtnB64;
    ATOMIC_OR I64: GlobalAtomicOrB64 FlatAtomicOrB64 DsOrB64 DsOrRtnB64;
    ATOMIC_XOR I64: GlobalAtomicXorB64 FlatAtomicXorB64 DsXorB64 DsXorRtnB64;
    ATOMIC_SMIN I64: GlobalAtomicMinI64 FlatAtomicMinI64 DsMinI64 DsMinRtnI64;
    ATOMIC_SMAX I64: GlobalAtomicMaxI64 FlatAtomicMaxI64 DsMaxI64 DsMaxRtnI64;
    ATOMIC_UMIN I64: GlobalAtomicMinU64 FlatAtomicMinU64 DsMinU64 DsMinRtnU64;
    ATOMIC_UMAX I64: GlobalAtomicMaxU64 FlatAtomicMaxU64 DsMaxU64 DsMaxRtnU64;
    ATOMIC_INC I64: GlobalAtomicIncU64 FlatAtomicIncU64 DsIncU64 DsIncRtnU64;
    ATOMIC_DEC I64: GlobalAtomicDecU64 FlatAtomicDecU64 DsDecU64 DsDecRtnU64;
    CMPXCHG I64: GlobalAtomicCmpswapB64 FlatAtomicCmpswapB64 DsCmpstoreB64 DsCmpstoreRtnB64;
    CMPXCHG I64: GlobalAtomicCmpswapB64 FlatAtomicCmpswapB64 DsCmpstB64 DsCmpstRtnB64;
    ATOMIC_FADD F32: GlobalAtomicAddF32 FlatAtomicAddF32 DsAddF32 DsAddRtnF32;
}
