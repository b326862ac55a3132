//! Making machine instructions, with the results and constraints that their rows call for.

use lanec_amdgpu_isa::{
    Generation, Modifiers, Op, Place, Slot, Subtarget, Type as SlotType, Unit, WaveSize,
    machine::{self, EXEC, M0, VCC, class},
};
use lanec_ir::{Builder, Constraints, Function, Head, Inst, Opcode, Operand, Type};
use smallvec::SmallVec;
use std::ops::{Deref, DerefMut};

pub(crate) const ZERO: Operand = Operand::i32(0);
pub(crate) const SIGN_BIT: u32 = 1 << 31;

/// The constant with these 32 bits.
pub(crate) const fn word(bits: u32) -> Operand {
    Operand::constant(Type::I32, bits as u64)
}

/// Whether `operand` lives in vector registers. All else can be read by the scalar unit.
#[inline]
pub(crate) fn is_vector(operand: Operand) -> bool {
    machine::registers(operand.ty())[usize::from(machine::VGPR.0)] != 0 && !operand.is_undef()
}

/// The registers that `operand` covers, or would.
#[inline]
pub(crate) fn dwords(operand: Operand) -> u32 {
    machine::ISA.class(operand.ty()).map_or_else(|| operand.ty().words(), |class| class.size.into())
}

/// The class of `count` vector or scalar registers.
#[inline]
pub(crate) fn class_of(vector: bool, count: u32) -> Type {
    if vector { class::vector(count) } else { class::scalar(count) }.expect("registers come in tuples of this size")
}

/// Dword `index` of `operand`.
#[inline]
pub(crate) fn dword(operand: Operand, index: u32) -> Operand {
    match operand.as_const() {
        Some(bits) => word((bits >> (32 * index)) as u32),
        None if operand.is_undef() => Operand::undef(class::S1),
        None => operand.part(index as u16, class_of(is_vector(operand), 1)),
    }
}

#[inline]
pub(crate) fn modifiers(operand: Operand) -> Modifiers {
    operand.mods().into()
}

/// `operand` with its float sign flipped.
#[inline]
pub(crate) fn negated(operand: Operand) -> Operand {
    operand.with_mods((modifiers(operand) ^ Modifiers::NEG).into())
}

/// The register `exec`.
pub(crate) fn exec(target: Subtarget) -> Operand {
    Operand::register(class::mask(target.wave), EXEC)
}

/// The lane mask that has `truth` in every lane.
pub(crate) fn constant_mask(target: Subtarget, truth: bool) -> Operand {
    Operand::int(Type::int(target.wave.lanes()), -i64::from(truth))
}

/// A scalar operation on lane masks, in both wave sizes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct MaskOp(Op, Op);

impl MaskOp {
    pub const AND: Self = Self(Op::SAndB32, Op::SAndB64);
    pub const OR: Self = Self(Op::SOrB32, Op::SOrB64);
    pub const XOR: Self = Self(Op::SXorB32, Op::SXorB64);
    pub const AND_NOT: Self = Self(Op::SAndNot1B32, Op::SAndNot1B64);
    pub const OR_NOT: Self = Self(Op::SOrNot1B32, Op::SOrNot1B64);
    pub const NOT: Self = Self(Op::SNotB32, Op::SNotB64);
    pub const MOVE: Self = Self(Op::SMovB32, Op::SMovB64);
    pub const SELECT: Self = Self(Op::SCselectB32, Op::SCselectB64);
    pub const AND_SAVE: Self = Self(Op::SAndSaveexecB32, Op::SAndSaveexecB64);
    pub const OR_SAVE: Self = Self(Op::SOrSaveexecB32, Op::SOrSaveexecB64);
    pub const AND_NOT_SAVE: Self = Self(Op::SAndNot0SaveexecB32, Op::SAndNot0SaveexecB64);

    #[inline]
    pub fn on(self, target: Subtarget) -> Op {
        if target.wave == WaveSize::Wave32 { self.0 } else { self.1 }
    }
}

/// New values for the results of `op`. A second result, `scc` or a carry, is marked as dying unless it is `wanted`.
#[inline(always)]
pub(crate) fn new_results(func: &mut Function, target: Subtarget, op: Op, wanted: bool) -> SmallVec<[Operand; 2]> {
    let mut results = SmallVec::<[Operand; 2]>::new();
    for (index, slot) in op.results().iter().enumerate() {
        let is_spare = index > 0 && !wanted;
        results.push(match (slot.place, slot.ty) {
            (_, SlotType::Mask) if is_spare && target.generation() != Generation::Gfx9 => Operand::ABSENT,
            (_, SlotType::Mask) => func.new_value(class::mask(target.wave)).hinted(VCC),
            (Place::Scc, _) if is_spare => func.new_value(class::SCC).constrained(Constraints::DYING),
            (Place::Scc, _) => func.new_value(class::SCC),
            (place, ty) => func.new_value(class_of(place == Place::Vgpr, ty.dwords(target).into())),
        });
    }
    if let Some(tied) = op.sources().iter().position(|slot| slot.place == Place::Tied) {
        results[0] = results[0].tied(tied as u8);
    }
    // H14: these must not write over a source on gfx11. Nor may a matrix product anywhere.
    let is_wide_multiply = matches!(op, Op::VMadU64U32 | Op::VMadI64I32) && target.generation() == Generation::Gfx11;
    if is_wide_multiply || op.unit() == Unit::Matrix {
        results[0] = results[0].constrained(Constraints::EARLY);
    }
    results
}

/// The register that a source in `place` must be in.
pub(crate) fn fixed_register(place: Place) -> Option<lanec_ir::Reg> {
    match place {
        Place::Vcc => Some(VCC),
        Place::M0 => Some(M0),
        _ => None,
    }
}

/// A builder of machine instructions. Their sources may be of any bank, or constants: fitting those to the
/// encodings comes after combining.
#[derive(Debug)]
pub(crate) struct Code<'a> {
    builder: Builder<'a>,
    pub target: Subtarget,
}

impl<'a> Deref for Code<'a> {
    type Target = Builder<'a>;

    fn deref(&self) -> &Builder<'a> {
        &self.builder
    }
}

impl DerefMut for Code<'_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.builder
    }
}

impl<'a> Code<'a> {
    pub fn new(builder: Builder<'a>, target: Subtarget) -> Self {
        Self { builder, target }
    }

    pub fn generation(&self) -> Generation {
        self.target.generation()
    }

    pub fn has(&self, op: Op) -> bool {
        op.exists_on(self.generation())
    }

    pub fn mask_class(&self) -> Type {
        class::mask(self.target.wave)
    }

    pub fn exec(&self) -> Operand {
        exec(self.target)
    }

    fn results_of(&mut self, head: Head, wanted: bool) -> SmallVec<[Operand; 2]> {
        new_results(self.builder.func, self.target, Op::of(head.opcode).expect("a machine opcode"), wanted)
    }

    /// Appends an instruction and gives its first result.
    #[inline]
    pub fn run(&mut self, head: impl Into<Head>, sources: &[Operand]) -> Operand {
        self.run_head(head.into(), sources)
    }

    fn run_head(&mut self, head: Head, sources: &[Operand]) -> Operand {
        // Most make one VGPR and have no constraints.
        if let Some(op) = Op::of(head.opcode)
            && let [Slot { place: Place::Vgpr, ty: SlotType::B32 | SlotType::F32, .. }] = op.results()
            && op.sources().last().is_some_and(|slot| slot.place != Place::Tied)
        {
            let result = self.func.new_value(class::V1);
            self.emit(head, &[result], sources);
            return result;
        }
        let results = self.results_of(head, false);
        self.emit(head, &results, sources);
        results[0].plain()
    }

    /// Appends an instruction and gives its result and its carry or `scc`.
    pub fn run_with_flag(&mut self, op: Op, sources: &[Operand]) -> [Operand; 2] {
        let results = self.results_of(op.into(), true);
        self.emit(op, &results, sources);
        [results[0].plain(), results[1].plain()]
    }

    /// Appends an instruction that has no result.
    pub fn effect(&mut self, head: impl Into<Head>, sources: &[Operand]) -> Inst {
        self.emit(head, &[], sources)
    }

    /// Appends an operation on lane masks that writes `to`.
    pub fn set_mask(&mut self, to: Operand, op: MaskOp, sources: &[Operand]) -> Inst {
        let op = op.on(self.target);
        let scc = (op.results().len() > 1).then(|| self.func.new_value(class::SCC).constrained(Constraints::DYING));
        let results: SmallVec<[Operand; 2]> = [to].into_iter().chain(scc).collect();
        self.emit(op, &results, sources)
    }

    /// Appends an operation on lane masks, and gives the new mask.
    pub fn mask(&mut self, op: MaskOp, sources: &[Operand]) -> Operand {
        let class = self.mask_class();
        let result = self.func.new_value(class);
        self.set_mask(result, op, sources);
        result
    }

    /// `scalar` if the scalar unit can read all sources, else `vector`. A shift's count comes second.
    #[inline]
    pub fn either(&mut self, scalar: Op, vector: Op, sources: &[Operand]) -> Operand {
        if sources.iter().copied().any(is_vector) { self.vector(vector, sources) } else { self.run(scalar, sources) }
    }

    /// As [`run`](Self::run), except that a shift's count comes second.
    #[inline]
    pub fn vector(&mut self, head: impl Into<Head>, sources: &[Operand]) -> Operand {
        use Op::*;
        let head = head.into();
        match Op::of(head.opcode) {
            Some(
                VLshlrevB32 | VLshrrevB32 | VAshrrevI32 | VLshlrevB64 | VLshrrevB64 | VAshrrevI64 | VLshlrevB16
                | VLshrrevB16 | VAshrrevI16 | VPkLshlrevB16 | VPkLshrrevB16 | VPkAshrrevI16,
            ) => self.run(head, &[sources[1], sources[0]]),
            _ => self.run(head, sources),
        }
    }

    /// `source` in registers of `class`.
    pub fn copy(&mut self, class: Type, source: Operand) -> Operand {
        self.op(Opcode::COPY, class, &[source])
    }

    /// A dword that is the same in all lanes, where the scalar unit can read it.
    pub fn in_scalar(&mut self, source: Operand) -> Operand {
        if is_vector(source) { self.run(Op::VReadfirstlaneB32, &[source]) } else { source }
    }
}

/// Operations on one dword, by whichever unit can. Those that a constant makes trivial cost nothing.
impl Code<'_> {
    pub fn add(&mut self, left: Operand, right: Operand) -> Operand {
        match (left.as_const(), right.as_const()) {
            (Some(left), Some(right)) => word((left + right) as u32),
            (Some(0), _) => right,
            (_, Some(0)) => left,
            _ => self.either(Op::SAddI32, Op::VAddNcU32, &[left, right]),
        }
    }

    pub fn sub(&mut self, left: Operand, right: Operand) -> Operand {
        if right == ZERO { left } else { self.either(Op::SSubI32, Op::VSubNcU32, &[left, right]) }
    }

    pub fn mul(&mut self, left: Operand, right: Operand) -> Operand {
        match (left.as_const(), right.as_const()) {
            (Some(0), _) | (_, Some(0)) => ZERO,
            (_, Some(factor)) if factor.is_power_of_two() => self.shl(left, factor.ilog2()),
            _ => self.either(Op::SMulI32, Op::VMulLoU32, &[left, right]),
        }
    }

    pub fn and(&mut self, left: Operand, right: Operand) -> Operand {
        match (left.as_signed(), right.as_signed()) {
            (Some(0), _) | (_, Some(-1)) => left,
            (Some(-1), _) | (_, Some(0)) => right,
            _ => self.either(Op::SAndB32, Op::VAndB32, &[left, right]),
        }
    }

    pub fn or(&mut self, left: Operand, right: Operand) -> Operand {
        match (left.as_signed(), right.as_signed()) {
            (Some(-1), _) | (_, Some(0)) => left,
            (Some(0), _) | (_, Some(-1)) => right,
            _ => self.either(Op::SOrB32, Op::VOrB32, &[left, right]),
        }
    }

    pub fn xor(&mut self, left: Operand, right: Operand) -> Operand {
        match (left.as_signed(), right.as_signed()) {
            (_, Some(0)) => left,
            (Some(0), _) => right,
            (_, Some(-1)) => self.either(Op::SNotB32, Op::VNotB32, &[left]),
            _ => self.either(Op::SXorB32, Op::VXorB32, &[left, right]),
        }
    }

    fn shift(&mut self, scalar: Op, vector: Op, source: Operand, count: u32) -> Operand {
        if count == 0 || source == ZERO { source } else { self.either(scalar, vector, &[source, word(count)]) }
    }

    pub fn shl(&mut self, source: Operand, count: u32) -> Operand {
        self.shift(Op::SLshlB32, Op::VLshlrevB32, source, count)
    }

    pub fn lshr(&mut self, source: Operand, count: u32) -> Operand {
        self.shift(Op::SLshrB32, Op::VLshrrevB32, source, count)
    }

    pub fn ashr(&mut self, source: Operand, count: u32) -> Operand {
        self.shift(Op::SAshrI32, Op::VAshrrevI32, source, count)
    }

    /// The `width` bits of `source` from bit `start` on, extended to a dword.
    pub fn field(&mut self, source: Operand, start: u32, width: u32, signed: bool) -> Operand {
        match (start + width, signed) {
            (32.., true) => self.ashr(source, start),
            (32.., false) => self.lshr(source, start),
            (_, false) if start == 0 => self.and(source, word((1 << width) - 1)),
            _ if is_vector(source) => {
                self.run(if signed { Op::VBfeI32 } else { Op::VBfeU32 }, &[source, word(start), word(width)])
            }
            _ => self.run(if signed { Op::SBfeI32 } else { Op::SBfeU32 }, &[source, word(start | width << 16)]),
        }
    }
}

/// The source of an `s_bfe` that asks for the one bit at `start`.
pub(crate) fn one_bit_at(start: u32) -> Operand {
    word(start | 1 << 16)
}
