//! How far each vector instruction reaches across lanes, which is what tail predication must know of it (M25).

use lanec_arm_isa::{Element, Kind, Op, Role};
use lanec_ir::{Flags, Function, Inst, Operand};

use crate::mve::lanes::{bytes_of, element_in, is_float};

/// Whether `op` adds lanes, or products of lanes, to core registers.
pub(in crate::mve) fn is_sum(op: Op) -> bool {
    (Op::VADDV..=Op::VRMLSLDAVHAX).contains(&op)
}

/// Whether `op` combines lanes into core registers.
pub(super) fn is_reduction(op: Op) -> bool {
    (Op::VADDV..=Op::VABAV).contains(&op)
}

/// The element among the `sources` of `op`, in the row's order.
pub(in crate::mve) fn element_of(op: Op, sources: &[Operand]) -> Option<Element> {
    let mut read = op.operands().iter().filter(|operand| matches!(operand.role, Role::Source | Role::Updated));
    element_in(*sources.get(read.position(|operand| operand.kind == Kind::Element)?)?)
}

/// The size of the aligned groups of bytes within which each byte of the result of `op` depends on its sources, or
/// `None` if it carries from one end of the vector to the other.
pub(super) fn grain(op: Op, sources: &[Operand]) -> Option<u32> {
    use Op as R;
    let lane = element_of(op, sources).map_or(1, bytes_of);
    let is_paired = [R::VMULLB..=R::VQDMULLT_SCALAR, R::VQDMLADH..=R::VCMLA].iter().any(|rows| rows.contains(&op))
        || matches!(op, R::VMOVLB | R::VMOVLT | R::VSHLLB | R::VSHLLT)
        || matches!(op, R::VMLADAVX | R::VMLADAVAX | R::VMLALDAVX | R::VMLALDAVAX | R::VRMLALDAVHX | R::VRMLALDAVHAX)
        || matches!(op, R::VMLSDAVX | R::VMLSDAVAX | R::VMLSLDAVX | R::VMLSLDAVAX | R::VRMLSLDAVHX | R::VRMLSLDAVHAX);
    Some(match op {
        R::VADC | R::VADCI | R::VSBC | R::VSBCI | R::VSHLC | R::VMOV_TO_LANE | R::VMOV_FROM_LANE => return None,
        R::VORR_IMM | R::VBIC_IMM => 1,
        R::VREV16 => 2,
        R::VREV32 | R::VCVTB_FROM_HALF | R::VCVTT_FROM_HALF | R::VCVTB_TO_HALF | R::VCVTT_TO_HALF => 4,
        R::VSTRW | R::VLDRW_BASES | R::VLDRW_BASES_PRE | R::VSTRW_BASES | R::VSTRW_BASES_PRE => 4,
        R::VSTRH => 2,
        R::VREV64 | R::VLDRD_BASES | R::VLDRD_BASES_PRE | R::VSTRD_BASES | R::VSTRD_BASES_PRE => 8,
        _ if (R::VST20..=R::VST43_POST).contains(&op) => 16,
        _ if is_paired => 2 * lane,
        _ => lane,
    })
}

/// How many of the first vector sources of `op` reach no further than elements of `size`, although its `grain` does.
/// That is the accumulator of an operation on pairs.
pub(super) fn local_inputs(op: Op, grain: u32, size: u32) -> usize {
    usize::from((op == Op::VCMLA || (Op::VQDMLADH..=Op::VQRDMLSDHX).contains(&op)) && grain / 2 <= size)
}

/// What `op` gives where its vector sources are zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Zeros {
    /// Zero, if any one of them is.
    FromAny,
    /// Zero, if all are.
    FromAll,
    Unknown,
}

pub(super) fn zeros(op: Op, sources: &[Operand]) -> Zeros {
    use Op as R;
    let floats = element_of(op, sources).is_some_and(is_float);
    match op {
        R::VAND | R::VMUL | R::VMUL_SCALAR | R::VMULH | R::VQDMULH | R::VQDMULH_SCALAR if !floats => Zeros::FromAny,
        R::VNEG | R::VSHL_SCALAR | R::VQSHL_SCALAR | R::VRSHL_SCALAR | R::VQRSHL_SCALAR if !floats => Zeros::FromAll,
        R::VORR | R::VEOR | R::VADD | R::VSUB | R::VMUL | R::VQADD | R::VQSUB | R::VHADD | R::VHSUB => Zeros::FromAll,
        R::VABS | R::VQABS | R::VABD | R::VMIN | R::VMAX | R::VSHL_IMM | R::VQSHL_IMM | R::VSHR | R::VRSHR => {
            Zeros::FromAll
        }
        R::VMOVLB | R::VBIC_IMM | R::VCVT_FROM_INT | R::VCVT_TO_INT => Zeros::FromAll,
        _ => Zeros::Unknown,
    }
}

/// The source that `inst`, which is `op`, gives unchanged wherever the sources for which `is_zero` holds are zero.
pub(super) fn passed_on(func: &Function, inst: Inst, op: Op, is_zero: impl Fn(usize) -> bool) -> Option<usize> {
    let flags = func[inst].flags;
    let floats = element_of(op, func.sources(inst)).is_some_and(is_float);
    // Adding +0 to -0 changes it, and a product with zero may be NaN.
    let ignores_zero = !floats || flags.contains(Flags::NSZ);
    let is_finite = flags.contains(Flags::NNAN | Flags::NINF);
    match op {
        Op::VADD | Op::VQADD | Op::VORR | Op::VEOR if ignores_zero => {
            [0, 1].into_iter().find(|&kept| is_zero(1 - kept))
        }
        Op::VSUB | Op::VQSUB if ignores_zero => is_zero(1).then_some(0),
        Op::VMAXA | Op::VMLA_SCALAR => is_zero(1).then_some(0),
        Op::VFMA | Op::VFMS | Op::VFMA_SCALAR if ignores_zero => {
            (is_zero(1) && is_zero(2) || is_finite && (is_zero(1) || is_zero(2))).then_some(0)
        }
        _ => None,
    }
}
