//! Single operations at their edges, and division as a whole.

use lanec_amdgpu_isa::Op::{self, *};
use lanec_amdgpu_isa::{Controls, Instruction, Modifiers, Scale, Select, Subtarget, Unused, Variant};
use lanec_amdgpu_sim::{Options, Reciprocal};

use crate::harness::*;

const OLD: u32 = 0xaaaa_aaaa;
const ONE: u32 = 1f32.to_bits();
const QUIET_NAN: u32 = 0x7fc0_0000;
const SIGNALLING_NAN: u32 = 0x7f80_0001;
const SIGN: u32 = 1 << 31;

/// An instruction from `v2`, `v3` and `v4` to `v1`.
fn vector(code: Op) -> Instruction {
    let named = code.sources().iter().filter(|slot| !slot.place.is_implicit()).count();
    Instruction::new(code, &[v(1)], &[v(2), v(3), v(4)][..named])
}

fn result(target: Subtarget, code: &[Instruction], sources: &[u32]) -> u32 {
    let set_up = [OLD].iter().chain(sources).zip(1..).map(|(&bits, register)| mov(v(register), k(bits.into())));
    lanes_of_v1(target, &set_up.chain(code.iter().copied()).collect::<Vec<_>>())[0]
}

#[test]
fn vector_operations() {
    for (code, sources, expected) in [
        (VClsI32, &[0xffff_0000][..], 16),
        (VClzI32U32, &[0], u32::MAX),
        (VBfeI32, &[0xf0, 4, 4], u32::MAX),
        (VBfeU32, &[0xf0, 4, 32], 0),
        (VAlignbyteB32, &[0x1122_3344, 0x5566_7788, 1], 0x4455_6677),
        (VPermB32, &[0x1122_3344, 0x8566_7788, 0x0c0d_0904], 0x00ff_ff44),
        (VMulHiI32I24, &[0x80_0000, 0x7f_ffff], 0xffff_c000),
        (VMed3I32, &[5, u32::MAX, 9], 5),
        (VMaxminU32, &[1, 7, 4], 4),
        (VSadU8, &[0x0102_0304, 0x0403_0201, 10], 18),
        (VMsadU8, &[0x0909_0909, 0x0000_0a01, 0], 9),
        (VLerpU8, &[0x01ff, 0x02ff, 0x0100], 0x02ff),
        (VCvtPkI16I32, &[70_000, -70_000i32 as u32], 0x8000_7fff),
        (VDot4U32U8, &[0xff01_0203, 0x0201_0101, 1], 517),
        (VDot2F32F16, &[0x4000_3c00, 0x4200_4400, ONE], 11f32.to_bits()),
        (VPkSubI16, &[0x0001_0005, 0x0002_0001], 0xffff_0004),
        (VCvtI32F32, &[QUIET_NAN], 0),
        (VCvtU32F32, &[1e10f32.to_bits()], u32::MAX),
        (VCvtF16F32, &[0x3f80_1001], 0xaaaa_3c01),
        (VCvtPkRtzF16F32, &[0x3f80_1fff, 1e6f32.to_bits()], 0x7bff_3c00),
        (VFractF32, &[SIGN | 1], ONE - 1),
        (VMinF32, &[0, SIGN], SIGN),
        (VMaxF32, &[QUIET_NAN, ONE], ONE),
        (VMaxF32, &[SIGNALLING_NAN, ONE], SIGNALLING_NAN | QUIET_NAN),
        (VSubF32, &[f32::INFINITY.to_bits(); 2], QUIET_NAN),
        (VMulDx9ZeroF32, &[f32::INFINITY.to_bits(), 0], 0),
        (VLdexpF32, &[ONE, -149i32 as u32], 1),
        (VRcpF32, &[1], f32::INFINITY.to_bits()),
        (VSinF32, &[0.5f32.to_bits()], 0),
        (VCosF32, &[2.5f32.to_bits()], SIGN | ONE),
    ] {
        assert_eq!(result(GFX1100, &[vector(code)], sources), expected, "{code:?}");
    }
    assert_eq!(result(GFX1201, &[vector(VMinimumF32)], &[ONE, QUIET_NAN]), QUIET_NAN);
    assert_eq!(result(GFX1201, &[vector(VMaxF32)], &[SIGNALLING_NAN, ONE]), ONE);
}

#[test]
fn scalar_operations_and_their_flags() {
    for (code, a, b, expected, scc) in [
        (SAddU32, u32::MAX, 1u32, 0, 1),
        (SAddI32, u32::MAX, 1, 0, 0),
        (SSubI32, SIGN, 1, SIGN - 1, 1),
        (SAbsdiffI32, 2, 5, 3, 1),
        (SBfeI32, 0xf0, 4 << 16 | 4, u32::MAX, 1),
        (SBfeU32, 0xf0, 4, 0, 0),
        (SLshl4AddU32, 1 << 28, 3, 3, 1),
        (SAshrI32, SIGN, 63, u32::MAX, 1),
        (SMinI32, SIGN, 0, SIGN, 1),
    ] {
        let run =
            [mov(s(8), k(a.into())), op(code, [s(9)], [s(8), k(b.into())]), op(SCselectB32, [s(10)], [k(1), k(0)])];
        let read = |register| result(GFX1100, &[&run[..], &[mov(v(1), s(register))]].concat(), &[]);
        assert_eq!((read(9), read(10)), (expected, scc), "{code:?}");
    }
}

#[test]
fn modes_change_rounding_and_denormals() {
    let add = |mode: Instruction, sources: [u32; 2]| result(GFX1100, &[mode, vector(VAddF32)], &sources);
    assert_eq!(add(immediate(SRoundMode, 0), [ONE, 1]), ONE);
    assert_eq!(add(immediate(SRoundMode, 1), [ONE, 1]), ONE + 1);
    assert_eq!(add(immediate(SRoundMode, 3), [ONE, SIGN | 1]), ONE - 1);
    assert_eq!(add(immediate(SDenormMode, 3), [1, 1]), 2);
    assert_eq!(add(immediate(SDenormMode, 0), [1, 1]), 0);

    let doubled = Instruction { controls: Controls { scale: Scale::Times2, ..Controls::NONE }, ..vector(VMulF32) };
    let clear_mode = op(SSetregImm32B32, [], [k(1 | 9 << 11), k(0)]);
    assert_eq!(result(GFX1100, &[immediate(SDenormMode, 0), doubled], &[ONE, ONE]), ONE);
    assert_eq!(result(GFX1100, &[clear_mode, doubled], &[ONE, ONE]), 2f32.to_bits());
}

#[test]
fn modifiers_and_parts_of_registers() {
    let clamped = |code| [Instruction { controls: Controls::CLAMP, ..vector(code) }];
    assert_eq!(result(GFX1100, &clamped(VSubNcU32), &[1, 2]), 0);
    assert_eq!(result(GFX1100, &clamped(VAddF32), &[ONE, ONE]), ONE);
    assert_eq!(result(GFX1100, &clamped(VAddF32), &[ONE, QUIET_NAN]), 0);
    assert_eq!(result(GFX1100, &clamped(VPkAddI16), &[0x7fff_8000, 0x0001_ffff]), 0x7fff_8000);

    assert_eq!(result(GFX900, &[vector(VAddNcU16)], &[1, 2]), 3);
    assert_eq!(result(GFX1030, &[vector(VAddNcU16)], &[1, 2]), 0xaaaa_0003);

    let mut swizzled = vector(VPkAddF16);
    swizzled.modifiers[0] = Modifiers::HIGH | Modifiers::LOW_TWICE | Modifiers::NEG_HIGH;
    assert_eq!(result(GFX900, &[swizzled], &[0x4000_3c00, 0]), 0xbc00_4000);

    let mut bytes = vector(VAddNcU32);
    bytes.modifiers[0] = Modifiers::SIGN_EXTEND.with_select(Select::Byte1);
    for (unused, expected) in
        [(Unused::Pad, 0x00ff_0000), (Unused::SignExtend, 0xffff_0000), (Unused::Preserve, 0xaaff_aaaa)]
    {
        bytes.controls.variant = Variant::Sdwa { select: Select::Byte2, unused };
        assert_eq!(result(GFX900, &[bytes], &[0xfe00, 1]), expected);
    }
}

#[test]
fn both_halves_of_a_pair_read_before_either_writes() {
    let mut code = encode(GFX1100, &[mov(v(1), k(1)), mov(v(2), k(2))]);
    code.extend(&*mov(v(1), v(2)).encode_pair(&mov(v(2), v(1)), GFX1100).unwrap());
    code.extend(encode(GFX1100, &[op(GlobalStoreB64, [], [OFFSET, v(1), BUFFER])]));
    assert_eq!(words(&run_words(GFX1100, 1, &code, &Options::default()).unwrap())[..2], [2, 1]);
}

#[test]
fn the_reciprocal_can_be_an_ulp_off() {
    let code = encode(GFX1201, &[op(VRcpF32, [v(1)], [k(3f32.to_bits().into())]), store(v(1))]);
    let third = 3f32.recip().to_bits();
    for (reciprocal, expected) in
        [(Reciprocal::Nearest, third), (Reciprocal::Larger, third + 1), (Reciprocal::Smaller, third - 1)]
    {
        assert_eq!(
            words(&run_words(GFX1201, 1, &code, &Options { reciprocal, ..Options::default() }).unwrap())[0],
            expected
        );
    }
}

#[test]
fn the_division_sequence_is_correctly_rounded() {
    let (numerator, denominator) = (v(2), v(3));
    let fma = |to, a, b, c| op(VFmaF32, [v(to)], [v(a), v(b), c]);
    let residual = |to, a, b, c| Instruction {
        modifiers: [Modifiers::NEG, Modifiers::empty(), Modifiers::empty(), Modifiers::empty()],
        ..fma(to, a, b, c)
    };
    let divide = [
        op(VDivScaleF32, [v(4), NONE], [denominator, denominator, numerator]),
        op(VDivScaleF32, [v(5), VCC], [numerator, denominator, numerator]),
        op(VRcpF32, [v(6)], [v(4)]),
        residual(7, 4, 6, k(ONE.into())),
        fma(6, 7, 6, v(6)),
        op(VMulF32, [v(8)], [v(5), v(6)]),
        residual(7, 4, 8, v(5)),
        fma(8, 7, 6, v(8)),
        residual(7, 4, 8, v(5)),
        op(VDivFmasF32, [v(8)], [v(7), v(6), v(8)]),
        op(VDivFixupF32, [v(1)], [v(8), denominator, numerator]),
    ];
    let values =
        [0.0, 1e-45, 7e-42, f32::MIN_POSITIVE, 3e-33, 1e-20, 0.1, -1.0, 3.0, 7e12, 1e30, 1e38, f32::MAX, f32::INFINITY];
    for (a, b) in values.into_iter().flat_map(|a| values.map(|b| (a, b))) {
        let quotient = f32::from_bits(result(GFX1030, &divide, &[a.to_bits(), b.to_bits()]));
        assert!(
            quotient.to_bits() == (a / b).to_bits() || (quotient.is_nan() && (a / b).is_nan()),
            "{a:e} / {b:e} = {quotient:e}"
        );
    }
}

#[test]
fn trig_preop_gives_two_over_pi() {
    let code = [op(VTrigPreopF64, [v(1)], [k(1f64.to_bits()), k(0)]), op(GlobalStoreB64, [], [OFFSET, v(1), BUFFER])];
    let words = words(&run(GFX1100, 1, &code).unwrap());
    let leading = f64::from_bits(u64::from(words[1]) << 32 | u64::from(words[0]));
    assert_eq!(leading, std::f64::consts::FRAC_2_PI.next_down());
}
