//! What the table and the processors answer.

use lanec_amdgpu_isa::*;

const GFX900: Subtarget = Subtarget::new(Processor::Gfx900);
const GFX1100: Subtarget = Subtarget::new(Processor::Gfx1100);

#[test]
fn twins_and_inverses_are_mutual() {
    for &op in Op::ALL {
        if let Some(twin) = op.commuted().filter(|_| op != Op::VSubrevU16) {
            assert_eq!(twin.commuted(), Some(op));
        }
        if op.condition().is_some() {
            let inverse = op.inverted().unwrap_or_else(|| panic!("{op:?} has no inverse"));
            assert_eq!((inverse.inverted(), inverse.sources()), (Some(op), op.sources()));
            assert_eq!(inverse.name().rsplit('_').next(), op.name().rsplit('_').next());
        }
        if let Some(twin) = op.writing_exec() {
            assert_eq!(twin.name(), op.name().replace("cmp", "cmpx"));
        }
    }
    assert_eq!(Op::VCmpLtF32.inverted(), Some(Op::VCmpNltF32));
    assert_eq!(Op::SCmpLtU32.inverted(), Some(Op::SCmpGeU32));
}

#[test]
fn the_bus_and_literals_limit_sources() {
    use Source::{Constant, Scalar, Vector};
    let accepts = |op: Op, sources: &[Source]| {
        let sources: Vec<_> = sources.iter().map(|&source| (source, Modifiers::empty())).collect();
        [GFX900, GFX1100].map(|target| op.accepts(target, &sources, Controls::NONE))
    };
    assert_eq!(accepts(Op::VAddF32, &[Scalar(1), Scalar(1)]), [true, true]);
    assert_eq!(accepts(Op::VAddF32, &[Scalar(1), Scalar(2)]), [false, true]);
    assert_eq!(accepts(Op::VAddF32, &[Constant(99), Vector]), [true, true]);
    assert_eq!(accepts(Op::VAddF32, &[Vector, Constant(99)]), [false, true]);
    assert_eq!(accepts(Op::VAddF32, &[Constant(98), Constant(99)]), [false, false]);
    assert_eq!(accepts(Op::VFmaF32, &[Scalar(1), Scalar(2), Constant(99)]), [false, false]);
    assert_eq!(accepts(Op::VCndmaskB32, &[Scalar(1), Vector, Scalar(2)]), [false, true]);
    assert_eq!(accepts(Op::VLshlrevB64, &[Scalar(1), Scalar(2)]), [false, false]);
    assert_eq!(accepts(Op::VAddF64, &[Constant(0.1f64.to_bits()), Vector]), [false, false]);
    assert_eq!(accepts(Op::SAddU32, &[Vector, Scalar(1)]), [false, false]);
    assert_eq!(accepts(Op::GlobalLoadB32, &[Vector, Source::None]), [true, true]);
}

#[test]
fn registers_set_occupancy() {
    assert_eq!([24, 25, 96, 97, 256].map(|vgprs| GFX900.waves_for_vgprs(vgprs)), [10, 9, 2, 2, 1]);
    assert_eq!([24, 96, 97, 256].map(|vgprs| GFX1100.waves_for_vgprs(vgprs)), [16, 16, 12, 5]);
    assert_eq!([16, 12, 5].map(|waves| GFX1100.vgprs_for_waves(waves)), [96, 120, 256]);
    assert_eq!([80, 81, 101].map(|sgprs| GFX900.waves_for_sgprs(sgprs)), [10, 9, 7]);
    assert_eq!([10, 8, 7].map(|waves| GFX900.sgprs_for_waves(waves, false)), [76, 96, 102]);
}
