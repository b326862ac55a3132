//! The table of `llvm.arm.mve.*` intrinsics.

use std::ops::Index;
use std::sync::LazyLock;

use lanec_arm_isa::{Condition, Element, Op};
use lanec_ir::{Access, Align, Builder, Effects, Inst, Opcode as O, Operand, Space, Type};
use smallvec::SmallVec;

use super::{Results, Rewriter};
use crate::mve::lanes::Sign::{self, Bits, Either, Signed, Unsigned};
use crate::mve::lanes::{element, is_full, is_mask, mask_of};
use crate::mve::opcodes::{FROM_PREDICATE, TO_PREDICATE, early, effects_of, lowered_index};

/// Where the predicated variant of an intrinsic has its further arguments.
#[derive(Clone, Copy)]
enum Merge {
    /// The predicate and the inactive lanes come last.
    Last,
    /// The predicate comes last, and the inactive lanes at this index.
    At(usize),
    /// The predicate comes last, and the inactive lanes are those of this argument.
    Keeps(usize),
    /// The predicate comes last, and only the instruction itself can apply it.
    Own,
}

use Merge::{At, Keeps, Last, Own};

/// The arguments of the plain variant.
#[derive(Clone, Copy)]
struct Arguments<'a> {
    values: &'a [Operand],
    results: &'a [Type],
    /// The predicate of an [`Own`] intrinsic.
    predicate: Option<Operand>,
}

impl Index<usize> for Arguments<'_> {
    type Output = Operand;

    /// One that is missing fits no row, so selection turns it down.
    fn index(&self, index: usize) -> &Operand {
        self.values.get(index).unwrap_or(&Operand::ABSENT)
    }
}

impl Arguments<'_> {
    fn flag(self, index: usize) -> bool {
        self[index].as_const().is_some_and(|flag| flag != 0)
    }

    /// The choice whose index these flags spell, the highest bit first.
    fn pick<T: Copy>(self, flags: &[usize], choices: &[T]) -> T {
        choices[flags.iter().fold(0, |index, &flag| index << 1 | usize::from(self.flag(flag)))]
    }

    fn lanes(self, index: usize, sign: Sign) -> Operand {
        element(self[index].ty(), sign)
    }

    /// The element of an argument, of which another says whether it is unsigned.
    fn flagged(self, index: usize, unsigned: usize) -> Operand {
        self.lanes(index, Sign::of(!self.flag(unsigned)))
    }

    fn result(self) -> Type {
        self.results.first().copied().unwrap_or_default()
    }

    /// The element of integers as wide as the result's lanes.
    fn integers(self, unsigned: usize) -> Operand {
        element(Type::int(self.result().lane_bits().max(1)), Sign::of(!self.flag(unsigned)))
    }

    /// `first`, plus `step` degrees for each that an argument counts.
    fn rotation(self, index: usize, first: i32, step: i32) -> Operand {
        self[index].as_const().map_or(Operand::ABSENT, |turns| Operand::i32(first + step * i32::from(turns as u8)))
    }

    fn row(self, builder: &mut Builder, op: Op, sources: &[Operand]) -> Option<Results> {
        let sources: SmallVec<[Operand; 8]> = sources.iter().copied().chain(self.predicate).collect();
        let head = match effects_of(op).intersects(Effects::READS | Effects::WRITES) {
            true => builder.accessing(early(op), Access::new(Space::FLAT, 0, Align::BYTE)),
            false => early(op).into(),
        };
        let inst =
            sources.iter().all(|source| !source.is_absent()).then(|| builder.inst(head, self.results, &sources))?;
        Some(builder.func.results(inst).into())
    }

    /// `op` on the first `count` arguments, then `last`.
    fn leading(self, builder: &mut Builder, op: Op, count: usize, last: Operand) -> Option<Results> {
        let sources: Results = (0..count).map(|index| self[index]).chain([last]).collect();
        self.row(builder, op, &sources)
    }

    /// The generic operation for integers, or that for floats, on sources of the result's type.
    fn generic(self, builder: &mut Builder, choices: [O; 2], sources: &[Operand]) -> Option<Results> {
        let (ty, operation) = (self.result(), choices[usize::from(self.result().is_float())]);
        let letter = if ty.is_float() { 'F' } else { 'I' };
        let fits =
            self.results.len() == 1 && is_full(ty) && !ty.is_pointer() && operation.signature()?.starts_with(letter);
        (fits && sources.iter().all(|source| source.ty() == ty))
            .then(|| Results::from_slice(&[builder.op(operation, ty, sources)]))
    }

    fn binary(self, builder: &mut Builder, integers: O, floats: O) -> Option<Results> {
        self.generic(builder, [integers, floats], &[self[0], self[1]])
    }

    fn unary(self, builder: &mut Builder, operation: O) -> Option<Results> {
        self.generic(builder, [operation; 2], &[self[0]])
    }

    /// A generic operation on the first argument and a constant.
    fn with(self, builder: &mut Builder, operation: O, source: Operand, constant: i64) -> Option<Results> {
        self.generic(builder, [operation; 2], &[source, Operand::int(self.result(), constant)])
    }

    fn negated(self, builder: &mut Builder, operation: O) -> Option<Results> {
        match self.result().is_float() {
            true => self.unary(builder, O::FNEG),
            false => self.generic(builder, [operation; 2], &[Operand::int(self.result(), 0), self[0]]),
        }
    }

    fn with_complement(self, builder: &mut Builder, operation: O) -> Option<Results> {
        let complement = self.with(builder, O::XOR, self[1], -1)?[0];
        self.generic(builder, [operation; 2], &[self[0], complement])
    }

    /// A generic shift, unless its count would make that poison.
    fn shift(self, builder: &mut Builder, operation: O) -> Option<Results> {
        match self[1].as_signed()? {
            count if (0..self.result().lane_bits().into()).contains(&count) => {
                self.with(builder, operation, self[0], count)
            }
            _ => self.leading(builder, Op::VSHR, 2, self.flagged(0, 2)).filter(|_| operation != O::SHL),
        }
    }

    /// A shift of a pair of core registers, by an immediate if it can be.
    fn long_shift(self, builder: &mut Builder, by_constant: Op, by_register: Op) -> Option<Results> {
        let is_immediate = self[2].as_const().is_some_and(|count| (1..=32).contains(&count));
        self.row(builder, if is_immediate { by_constant } else { by_register }, self.values)
    }

    fn narrowing_shift(self, builder: &mut Builder) -> Option<Results> {
        let (ops, lanes) = match (self.flag(3), self.flag(5) && !self.flag(6)) {
            (false, _) => ([Op::VSHRNB, Op::VSHRNT, Op::VRSHRNB, Op::VRSHRNT], self.lanes(1, Either)),
            (true, false) => ([Op::VQSHRNB, Op::VQSHRNT, Op::VQRSHRNB, Op::VQRSHRNT], self.flagged(1, 6)),
            (true, true) => ([Op::VQSHRUNB, Op::VQSHRUNT, Op::VQRSHRUNB, Op::VQRSHRUNT], self.lanes(1, Signed)),
        };
        self.leading(builder, self.pick(&[4, 7], &ops), 3, lanes)
    }

    fn saturating_narrow(self, builder: &mut Builder) -> Option<Results> {
        let ops = if self.flag(2) && !self.flag(3) { [Op::VQMOVUNB, Op::VQMOVUNT] } else { [Op::VQMOVNB, Op::VQMOVNT] };
        self.leading(builder, self.pick(&[4], &ops), 2, self.flagged(1, 3))
    }

    /// A sum of products: three flags, then `count` sources of which the last is a vector.
    fn dot_product(self, builder: &mut Builder, ops: [Op; 4], count: usize) -> Option<Results> {
        let sources: SmallVec<[Operand; 5]> =
            (3..3 + count).map(|index| self[index]).chain([self.flagged(2 + count, 0)]).collect();
        self.row(builder, self.pick(&[1, 2], &ops), &sources)
    }

    fn long_sum(self, builder: &mut Builder) -> Option<Results> {
        let (zero, pair) = (Operand::i32(0), Arguments { results: &[Type::I32; 2], ..self });
        let halves = pair.row(builder, Op::VADDLVA, &[zero, zero, self[0], self.flagged(0, 1)])?;
        (self.results == [Type::I64]).then(|| Results::from_slice(&[builder.op(O::BUILD, Type::I64, &halves)]))
    }

    /// The row among those for bytes, halfwords and so on whose size in bits an argument gives.
    fn sized(self, index: usize, ops: &[Op]) -> Option<Op> {
        ops.get((self[index].as_const()? / 8).checked_ilog2()? as usize).copied()
    }

    fn gather(self, builder: &mut Builder) -> Option<Results> {
        let op = self.sized(2, &GATHERS)?;
        let widens = self[2].as_const()? < self.result().lane_bits().into();
        let lanes = element(Type::int(self.result().lane_bits().max(1)), Sign::of(widens && !self.flag(4)));
        self.row(builder, op, &[self[0], self[1], self[3], lanes])
    }

    fn fixed_point(self, builder: &mut Builder) -> Option<Results> {
        let op = if self.result().is_float() { Op::VCVT_FROM_FIXED } else { Op::VCVT_TO_FIXED };
        self.row(builder, op, &[self[1], self[2], self.integers(0)])
    }

    fn convert(self, builder: &mut Builder) -> Option<Results> {
        let op = if self.result().is_float() { Op::VCVT_FROM_INT } else { Op::VCVT_TO_INT };
        self.row(builder, op, &[self[0], self.integers(1)])
    }

    fn polynomials(self) -> Operand {
        Operand::i32(if self[0].ty().lane_bits() == 8 { Element::P8 } else { Element::P16 } as i32)
    }

    fn compare(self, builder: &mut Builder, condition: Condition) -> Option<Results> {
        self.row(builder, Op::VCMP, &[self[0], self[1], Operand::i32(condition as i32), self.lanes(0, Either)])
    }

    fn vctp(self, builder: &mut Builder, lane: Type) -> Option<Results> {
        self.row(builder, Op::VCTP, &[self[0], element(lane, Bits)])
    }
}

/// The gathers and the scatters of 1, 2, 4 and 8 bytes for each lane.
pub(super) const GATHERS: [Op; 4] = [Op::VLDRB_GATHER, Op::VLDRH_GATHER, Op::VLDRW_GATHER, Op::VLDRD_GATHER];
pub(super) const SCATTERS: [Op; 4] = [Op::VSTRB_SCATTER, Op::VSTRH_SCATTER, Op::VSTRW_SCATTER, Op::VSTRD_SCATTER];

/// The row for words, or that for doublewords, by the lanes of `data`.
fn by_width(data: Type, words: Op, doublewords: Op) -> Op {
    if data.lane_bits() == 64 { doublewords } else { words }
}

struct Intrinsic {
    /// The names of the plain variant and of the predicated one. One that does not exist is just the prefix.
    names: [&'static str; 2],
    merge: Merge,
    effects: Effects,
    lower: fn(&mut Builder, Arguments) -> Option<Results>,
}

const PREFIX: &str = "llvm.arm.mve.";

/// Each row has the plain name, the stem of the predicated one, its [`Merge`], any effects, and what it becomes.
macro_rules! intrinsics {
    (|$builder:ident, $arguments:ident| $($plain:literal $stem:literal $merge:expr $(, $effect:ident)* => $lower:expr;)*) => {
        &[$(Intrinsic {
            names: [
                concat!("llvm.arm.mve.", $plain),
                if $stem.is_empty() { PREFIX } else { concat!("llvm.arm.mve.", $stem, ".predicated") },
            ],
            merge: $merge,
            effects: Effects::INTRINSIC$(.union(Effects::$effect))*,
            lower: |$builder, $arguments| $lower,
        }),*]
    };
}

#[rustfmt::skip]
static TABLE: &[Intrinsic] = intrinsics! { |b, a|
    // Generic operations
    "vadd" "add" Last => a.binary(b, O::ADD, O::FADD);
    "vsub" "sub" Last => a.binary(b, O::SUB, O::FSUB);
    "vmul" "mul" Last => a.binary(b, O::MUL, O::FMUL);
    "vminnm" "min" Last => a.binary(b, a.pick(&[2], &[O::SMIN, O::UMIN]), O::MINNUM);
    "vmaxnm" "max" Last => a.binary(b, a.pick(&[2], &[O::SMAX, O::UMAX]), O::MAXNUM);
    "" "qadd" Last => a.binary(b, a.pick(&[2], &[O::SADD_SAT, O::UADD_SAT]), O::SADD_SAT);
    "" "qsub" Last => a.binary(b, a.pick(&[2], &[O::SSUB_SAT, O::USUB_SAT]), O::SSUB_SAT);
    "vmulh" "mulh" Last => a.binary(b, a.pick(&[2], &[O::SMULH, O::UMULH]), O::SMULH);
    "" "and" Last => a.binary(b, O::AND, O::AND);
    "" "orr" Last => if a[0] == a[1] { Some(Results::from_slice(&[a[0]])) } else { a.binary(b, O::OR, O::OR) };
    "" "eor" Last => a.binary(b, O::XOR, O::XOR);
    "" "bic" Last => a.with_complement(b, O::AND);
    "" "orn" Last => a.with_complement(b, O::OR);
    "" "mvn" Last => a.with(b, O::XOR, a[0], -1);
    "" "abs" Last => a.generic(b, [O::ABS, O::FABS], &[a[0]]);
    "" "neg" Last => a.negated(b, O::SUB);
    "" "qneg" Last => a.negated(b, O::SSUB_SAT);
    "" "clz" Last => a.unary(b, O::CTLZ);
    "" "shl.imm" Last => a.shift(b, O::SHL);
    "" "shr.imm" Last => a.shift(b, a.pick(&[2], &[O::ASHR, O::LSHR]));
    "fma" "fma" Keeps(2) => a.generic(b, [O::FMA; 2], &[a[0], a[1], a[2]]);
    "vrintz" "vrintz" Last => a.unary(b, O::FTRUNC);
    "vrintm" "vrintm" Last => a.unary(b, O::FLOOR);
    "vrintp" "vrintp" Last => a.unary(b, O::CEIL);
    "vrinta" "vrinta" Last => a.unary(b, O::ROUND);
    "vrintn" "vrintn" Last => a.unary(b, O::RINT);
    "vreinterpretq" "" Last => (is_full(a[0].ty()) && is_full(a.result())).then(|| Results::from_slice(&[b.cast(O::BITCAST, a.result(), a[0])]));
    // Arithmetic
    "vabd" "abd" Last => a.leading(b, Op::VABD, 2, a.flagged(0, 2));
    "vhadd" "hadd" Last => a.leading(b, Op::VHADD, 2, a.flagged(0, 2));
    "vrhadd" "rhadd" Last => a.leading(b, Op::VRHADD, 2, a.flagged(0, 2));
    "vhsub" "hsub" Last => a.leading(b, Op::VHSUB, 2, a.flagged(0, 2));
    "vrmulh" "rmulh" Last => a.leading(b, Op::VRMULH, 2, a.flagged(0, 2));
    "vqdmulh" "qdmulh" Last => a.leading(b, Op::VQDMULH, 2, a.lanes(0, Signed));
    "vqrdmulh" "qrdmulh" Last => a.leading(b, Op::VQRDMULH, 2, a.lanes(0, Signed));
    "vmull" "mull.int" Last => a.leading(b, a.pick(&[3], &[Op::VMULLB, Op::VMULLT]), 2, a.flagged(0, 2));
    "vmull.poly" "mull.poly" Last => a.leading(b, a.pick(&[2], &[Op::VMULLB, Op::VMULLT]), 2, a.polynomials());
    "vqdmull" "vqdmull" Last => a.leading(b, a.pick(&[2], &[Op::VQDMULLB, Op::VQDMULLT]), 2, a.lanes(0, Signed));
    "" "qabs" Last => a.leading(b, Op::VQABS, 1, a.lanes(0, Signed));
    "vcls" "cls" Last => a.leading(b, Op::VCLS, 1, a.lanes(0, Signed));
    "vrintx" "vrintx" Last => a.leading(b, Op::VRINTX, 1, a.lanes(0, Signed));
    "" "vmina" Keeps(0) => a.leading(b, Op::VMINA, 2, a.lanes(0, Signed));
    "" "vmaxa" Keeps(0) => a.leading(b, Op::VMAXA, 2, a.lanes(0, Signed));
    "" "vminnma" Keeps(0) => a.leading(b, Op::VMINNMA, 2, a.lanes(0, Signed));
    "" "vmaxnma" Keeps(0) => a.leading(b, Op::VMAXNMA, 2, a.lanes(0, Signed));
    "vbrsr" "vbrsr" At(0) => a.leading(b, Op::VBRSR_SCALAR, 2, a.lanes(0, Bits));
    "" "vmla.n" Keeps(0) => a.leading(b, Op::VMLA_SCALAR, 3, a.lanes(0, Either));
    "" "vmlas.n" Keeps(0) => a.leading(b, Op::VMLAS_SCALAR, 3, a.lanes(0, Either));
    "vqdmlah" "vqdmlah" Keeps(0) => a.leading(b, Op::VQDMLAH_SCALAR, 3, a.lanes(0, Signed));
    "vqrdmlah" "vqrdmlah" Keeps(0) => a.leading(b, Op::VQRDMLAH_SCALAR, 3, a.lanes(0, Signed));
    "vqdmlash" "vqdmlash" Keeps(0) => a.leading(b, Op::VQDMLASH_SCALAR, 3, a.lanes(0, Signed));
    "vqrdmlash" "vqrdmlash" Keeps(0) => a.leading(b, Op::VQRDMLASH_SCALAR, 3, a.lanes(0, Signed));
    "vqdmlad" "vqdmlad" Keeps(0) => a.leading(b, a.pick(&[4, 5, 3], &[
        Op::VQDMLADH, Op::VQDMLADHX, Op::VQDMLSDH, Op::VQDMLSDHX, Op::VQRDMLADH, Op::VQRDMLADHX, Op::VQRDMLSDH, Op::VQRDMLSDHX,
    ]), 3, a.lanes(0, Signed));
    "vcaddq" "vcaddq" At(2) => a.row(b, a.pick(&[0], &[Op::VHCADD, Op::VCADD]),
        &[a[2], a[3], a.rotation(1, 90, 180), a.lanes(2, a.pick(&[0], &[Signed, Either]))]);
    "vcmulq" "vcmulq" At(1) => a.row(b, Op::VCMUL, &[a[1], a[2], a.rotation(0, 0, 90), a.lanes(1, Either)]);
    "vcmlaq" "vcmlaq" Keeps(1) => a.row(b, Op::VCMLA, &[a[1], a[2], a[3], a.rotation(0, 0, 90), a.lanes(1, Either)]);
    // Shifts and changes of width
    "vqshl.imm" "vqshl.imm" Last => a.leading(b, Op::VQSHL_IMM, 2, a.flagged(0, 2));
    "vrshr.imm" "vrshr.imm" Last => a.leading(b, Op::VRSHR, 2, a.flagged(0, 2));
    "vqshlu.imm" "vqshlu.imm" Last => a.leading(b, Op::VQSHLU, 2, a.lanes(0, Signed));
    "vshll.imm" "vshll.imm" Last => a.leading(b, a.pick(&[3], &[Op::VSHLLB, Op::VSHLLT]), 2, a.flagged(0, 2));
    "vsli" "vsli" Keeps(0) => a.leading(b, Op::VSLI, 3, a.lanes(0, Bits));
    "vsri" "vsri" Keeps(0) => a.leading(b, Op::VSRI, 3, a.lanes(0, Bits));
    "vshl.vector" "vshl.vector" Last => a.leading(b, a.pick(&[2, 3], &[Op::VSHL, Op::VRSHL, Op::VQSHL, Op::VQRSHL]), 2, a.flagged(0, 4));
    "vshl.scalar" "vshl.scalar" Keeps(0) => a.leading(b,
        a.pick(&[2, 3], &[Op::VSHL_SCALAR, Op::VRSHL_SCALAR, Op::VQSHL_SCALAR, Op::VQRSHL_SCALAR]), 2, a.flagged(0, 4));
    "vshrn" "vshrn" Keeps(0) => a.narrowing_shift(b);
    "vqmovn" "vqmovn" Keeps(0) => a.saturating_narrow(b);
    "" "vmovn" Keeps(0) => a.leading(b, a.pick(&[2], &[Op::VMOVNB, Op::VMOVNT]), 2, a.lanes(1, Either));
    "" "vmovl" Last => a.leading(b, a.pick(&[2], &[Op::VMOVLB, Op::VMOVLT]), 1, a.flagged(0, 1));
    "" "vrev" Last => a.leading(b, a.sized(1, &[Op::VREV16, Op::VREV16, Op::VREV32, Op::VREV64])?, 1, a.lanes(0, Bits));
    "vshlc" "vshlc" Own => a.row(b, Op::VSHLC, &[a[1], a[0], a[2]]);
    // Conversions
    "vcvt.narrow" "vcvt.narrow" Keeps(0) => a.row(b, a.pick(&[2], &[Op::VCVTB_TO_HALF, Op::VCVTT_TO_HALF]), &[a[0], a[1]]);
    "vcvt.widen" "vcvt.widen" At(0) => a.row(b, a.pick(&[1], &[Op::VCVTB_FROM_HALF, Op::VCVTT_FROM_HALF]), &[a[0]]);
    "vcvt.fix" "vcvt.fix" At(1) => a.fixed_point(b);
    "vcvt.fp.int" "vcvt.fp.int" Last => a.convert(b);
    "vcvt.int.fp" "" Last => a.convert(b);
    "vcvta" "vcvta" At(1) => a.row(b, Op::VCVTA, &[a[1], a.integers(0)]);
    "vcvtn" "vcvtn" At(1) => a.row(b, Op::VCVTN, &[a[1], a.integers(0)]);
    "vcvtp" "vcvtp" At(1) => a.row(b, Op::VCVTP, &[a[1], a.integers(0)]);
    "vcvtm" "vcvtm" At(1) => a.row(b, Op::VCVTM, &[a[1], a.integers(0)]);
    // Sequences and predicates
    "vidup" "vidup" At(0) => a.leading(b, Op::VIDUP, 2, element(a.result(), Unsigned));
    "vddup" "vddup" At(0) => a.leading(b, Op::VDDUP, 2, element(a.result(), Unsigned));
    "viwdup" "viwdup" At(0) => a.leading(b, Op::VIWDUP, 3, element(a.result(), Unsigned));
    "vdwdup" "vdwdup" At(0) => a.leading(b, Op::VDWDUP, 3, element(a.result(), Unsigned));
    "vctp8" "" Own => a.vctp(b, Type::I8);
    "vctp16" "" Own => a.vctp(b, Type::I16);
    "vctp32" "" Own => a.vctp(b, Type::I32);
    "vctp64" "" Own => a.vctp(b, Type::I64);
    "cmp.eq" "" Own => a.compare(b, Condition::Eq);
    "cmp.ne" "" Own => a.compare(b, Condition::Ne);
    "cmp.gt" "" Own => a.compare(b, Condition::Gt);
    "cmp.ge" "" Own => a.compare(b, Condition::Ge);
    "cmp.lt" "" Own => a.compare(b, Condition::Lt);
    "cmp.le" "" Own => a.compare(b, Condition::Le);
    // Reductions
    "addv" "addv" Own => a.row(b, Op::VADDVA, &[Operand::i32(0), a[0], a.flagged(0, 1)]);
    "addlv" "addlv" Own => a.long_sum(b);
    "minv" "minv" Own => a.leading(b, Op::VMINV, 2, a.flagged(1, 2));
    "maxv" "maxv" Own => a.leading(b, Op::VMAXV, 2, a.flagged(1, 2));
    "minav" "minav" Own => a.leading(b, Op::VMINAV, 2, a.lanes(1, Signed));
    "maxav" "maxav" Own => a.leading(b, Op::VMAXAV, 2, a.lanes(1, Signed));
    "minnmv" "minnmv" Own => a.leading(b, Op::VMINNMV, 2, a.lanes(1, Signed));
    "maxnmv" "maxnmv" Own => a.leading(b, Op::VMAXNMV, 2, a.lanes(1, Signed));
    "minnmav" "minnmav" Own => a.leading(b, Op::VMINNMAV, 2, a.lanes(1, Signed));
    "maxnmav" "maxnmav" Own => a.leading(b, Op::VMAXNMAV, 2, a.lanes(1, Signed));
    "vabav" "vabav" Own => a.row(b, Op::VABAV, &[a[1], a[2], a[3], a.flagged(2, 0)]);
    "vmldava" "vmldava" Own => a.dot_product(b, [Op::VMLADAVA, Op::VMLADAVAX, Op::VMLSDAVA, Op::VMLSDAVAX], 3);
    "vmlldava" "vmlldava" Own => a.dot_product(b, [Op::VMLALDAVA, Op::VMLALDAVAX, Op::VMLSLDAVA, Op::VMLSLDAVAX], 4);
    "vrmlldavha" "vrmlldavha" Own => a.dot_product(b, [Op::VRMLALDAVHA, Op::VRMLALDAVHAX, Op::VRMLSLDAVHA, Op::VRMLSLDAVHAX], 4);
    // Gathers and scatters
    "vldr.gather.offset" "vldr.gather.offset" Own, READS, MAY_TRAP => a.gather(b);
    "vldr.gather.base" "vldr.gather.base" Own, READS, MAY_TRAP =>
        a.row(b, by_width(a.result(), Op::VLDRW_BASES, Op::VLDRD_BASES), a.values);
    "vldr.gather.base.wb" "vldr.gather.base.wb" Own, READS, MAY_TRAP =>
        a.row(b, by_width(a.result(), Op::VLDRW_BASES_PRE, Op::VLDRD_BASES_PRE), a.values);
    "vstr.scatter.offset" "vstr.scatter.offset" Own, WRITES => a.row(b, a.sized(3, &SCATTERS)?, &[a[2], a[0], a[1], a[4], a.lanes(2, Bits)]);
    "vstr.scatter.base" "vstr.scatter.base" Own, WRITES =>
        a.row(b, by_width(a[2].ty(), Op::VSTRW_BASES, Op::VSTRD_BASES), &[a[2], a[0], a[1]]);
    "vstr.scatter.base.wb" "vstr.scatter.base.wb" Own, WRITES =>
        a.row(b, by_width(a[2].ty(), Op::VSTRW_BASES_PRE, Op::VSTRD_BASES_PRE), &[a[2], a[0], a[1]]);
    // Shifts of core registers
    "lsll" "" Own => a.long_shift(b, Op::LSLL_IMM, Op::LSLL);
    "asrl" "" Own => a.long_shift(b, Op::ASRL_IMM, Op::ASRL);
    "urshrl" "" Own => a.row(b, Op::URSHRL_IMM, a.values);
    "srshrl" "" Own => a.row(b, Op::SRSHRL_IMM, a.values);
    "uqshll" "" Own => a.row(b, Op::UQSHLL_IMM, a.values);
    "sqshll" "" Own => a.row(b, Op::SQSHLL_IMM, a.values);
    "uqrshll" "" Own => a.row(b, Op::UQRSHLL, a.values);
    "sqrshrl" "" Own => a.row(b, Op::SQRSHRL, a.values);
    "urshr" "" Own => a.row(b, Op::URSHR_IMM, a.values);
    "srshr" "" Own => a.row(b, Op::SRSHR_IMM, a.values);
    "uqshl" "" Own => a.row(b, Op::UQSHL_IMM, a.values);
    "sqshl" "" Own => a.row(b, Op::SQSHL_IMM, a.values);
    "uqrshl" "" Own => a.row(b, Op::UQRSHL, a.values);
    "sqrshr" "" Own => a.row(b, Op::SQRSHR, a.values);
};

/// Each variant that exists, and whether it is the predicated one.
static VARIANTS: LazyLock<Vec<(&Intrinsic, bool)>> = LazyLock::new(|| {
    let both = TABLE.iter().flat_map(|intrinsic| [(intrinsic, false), (intrinsic, true)]);
    both.filter(|&(intrinsic, predicated)| intrinsic.names[usize::from(predicated)] != PREFIX).collect()
});

/// The name and the effects of each intrinsic, in the order of their opcodes.
pub(crate) fn names() -> impl Iterator<Item = (&'static str, Effects)> {
    VARIANTS.iter().map(|&(intrinsic, predicated)| (intrinsic.names[usize::from(predicated)], intrinsic.effects))
}

impl Rewriter<'_> {
    pub(super) fn intrinsic(&mut self, inst: Inst) -> Option<Results> {
        if self.func().opcode(inst) == TO_PREDICATE {
            let [mask] = self.made_by(*self.func().sources(inst).first()?, FROM_PREDICATE)?;
            return (mask.ty() == self.func().results(inst).first()?.ty()).then(|| Results::from_slice(&[mask]));
        }
        let &(intrinsic, predicated) = VARIANTS.get(lowered_index(self.func().opcode(inst))?)?;
        let mut values = SmallVec::<[Operand; 10]>::from_slice(self.func().sources(inst));
        let types: SmallVec<[Type; 2]> = self.func().results(inst).iter().map(|result| result.ty()).collect();
        let inactive = match intrinsic.merge {
            Last if predicated => Some(values.pop()?),
            At(index) if predicated => Some((index < values.len()).then(|| values.remove(index))?),
            Keeps(index) if predicated => Some(*values.get(index)?),
            _ => None,
        };
        let mask = if predicated { Some(values.pop().filter(|mask| is_mask(mask.ty()))?) } else { None };
        let arguments = Arguments { values: &values, results: &types, predicate: mask.filter(|_| inactive.is_none()) };
        let mut results = (intrinsic.lower)(&mut self.builder, arguments)?;
        let flags = self.func()[inst].flags;
        if let Some(&last) = self.func()[self.builder.block].insts.last() {
            self.builder.func[last].flags = flags;
        }
        if let (Some(mask), Some(inactive)) = (mask, inactive.filter(|inactive| !inactive.is_undef())) {
            let active = results.first_mut().filter(|active| active.ty() == inactive.ty() && is_full(inactive.ty()))?;
            let mask = self.cast_mask(mask, mask_of(inactive.ty()));
            *active = self.builder.select(mask, *active, inactive);
        }
        Some(results)
    }

    /// The same 16 bits as a predicate of type `ty`.
    fn cast_mask(&mut self, mask: Operand, ty: Type) -> Operand {
        if mask.ty() == ty {
            return mask;
        }
        let bits = self.builder.op(FROM_PREDICATE, Type::I32, &[mask]);
        self.builder.op(TO_PREDICATE, ty, &[bits])
    }
}
