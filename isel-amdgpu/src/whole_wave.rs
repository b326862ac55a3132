//! Operations that run in all lanes, active or not.
//!
//! An inactive lane of any allocated register may belong to another branch. So these stay one instruction until
//! registers are allocated, and are then written out on two vector registers above all others.

use crate::{
    code::{Code, MaskOp, ZERO, constant_mask, word},
    fit::accepts,
    select::{intrinsic, table},
};
use lanec_amdgpu_isa::{Controls, Op, Shuffle, Variant, WaveSize};
use lanec_ir::{AuxKind, Effects, Head, Inst, OpInfo, Opcode, Operand, Type};

/// The vector registers that are kept free for them.
pub(crate) const TEMPORARIES: u32 = 2;
/// The fact that says so, in a function that has any.
pub(crate) const FACT: &str = "whole_wave_vgprs";
/// The lanes within which DPP reaches on every processor.
const ROW: u32 = 16;
/// The `ds_swizzle_b32` pattern with which a lane reads the one 16 away.
const SWIZZLE_OTHER_ROW: u32 = ROW << 10 | 0x1f;

/// Each has the results `value, mask, scalar, scc`, of which all but the first are its own to use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum WholeWave {
    /// `value, cluster`
    Reduce,
    Scan,
    ExclusiveScan,
    /// `value, address`: a `ds_bpermute_b32` that reads the other 32 lanes of 64.
    PermuteOtherHalf,
}

impl WholeWave {
    pub const ALL: [Self; 4] = [Self::Reduce, Self::Scan, Self::ExclusiveScan, Self::PermuteOtherHalf];
    /// Their rows in the instruction set, where they follow the intrinsics.
    pub const ROWS: [OpInfo; 4] = [
        OpInfo::new("whole_reduce", Effects::CONVERGENT).with_aux(AuxKind::Opcode),
        OpInfo::new("whole_scan", Effects::CONVERGENT).with_aux(AuxKind::Opcode),
        OpInfo::new("whole_exclusive_scan", Effects::CONVERGENT).with_aux(AuxKind::Opcode),
        OpInfo::new("permute_other_half", Effects::CONVERGENT),
    ];

    pub const fn opcode(self) -> Opcode {
        Opcode::target((Op::ALL.len() + intrinsic::COUNT) as u16 + self as u16)
    }

    pub fn of(opcode: Opcode) -> Option<Self> {
        Self::ALL.get(opcode.index().wrapping_sub(Self::Reduce.opcode().index())).copied()
    }
}

/// The instruction for an operation that combines lanes, and the value that changes nothing.
pub(crate) fn combiner(opcode: Opcode) -> Option<(Op, Operand)> {
    let (ty, identity) = match opcode {
        Opcode::ADD | Opcode::OR | Opcode::XOR | Opcode::UMAX => (Type::I32, 0),
        Opcode::AND | Opcode::UMIN => (Type::I32, u32::MAX),
        Opcode::MUL => (Type::I32, 1),
        Opcode::SMIN => (Type::I32, i32::MAX as u32),
        Opcode::SMAX => (Type::I32, i32::MIN as u32),
        Opcode::FADD => (Type::F32, (-0f32).to_bits()),
        Opcode::FMUL => (Type::F32, 1f32.to_bits()),
        Opcode::MINNUM | Opcode::MINIMUMNUM => (Type::F32, f32::INFINITY.to_bits()),
        Opcode::MAXNUM | Opcode::MAXIMUMNUM => (Type::F32, f32::NEG_INFINITY.to_bits()),
        _ => return None,
    };
    Some((table::direct(opcode, ty)?.vector, word(identity)))
}

/// Appends the code for the allocated `inst`, if it is one of these operations.
pub(crate) fn expand(code: &mut Code<'_>, inst: Inst, [sum, other]: [Operand; 2]) -> Option<()> {
    let kind = WholeWave::of(code.func.opcode(inst))?;
    let (&[result, saved, scalar, scc], &[value, argument]) = (code.func.results(inst), code.func.sources(inst)) else {
        return None;
    };
    let (op, identity) =
        if kind == WholeWave::PermuteOtherHalf { (Op::VMovB32, ZERO) } else { combiner(code.func[inst].combiner())? };
    let (target, exec) = (code.target, code.exec());
    code.emit(MaskOp::OR_SAVE.on(target), &[saved, scc], &[constant_mask(target, true)]);
    let mut wave = Wave { code, op, identity, sum, other, scalar };
    match kind {
        WholeWave::PermuteOtherHalf => wave.permute_other_half(value, argument),
        WholeWave::Reduce => {
            wave.start(sum, value, saved);
            wave.reduce(argument.as_const().filter(|&cluster| cluster > 0).map_or(u32::MAX, |cluster| cluster as u32));
        }
        WholeWave::Scan => {
            wave.start(sum, value, saved);
            wave.scan();
        }
        WholeWave::ExclusiveScan => {
            wave.start(other, value, saved);
            wave.shift_by_one_lane();
            wave.scan();
        }
    }
    code.emit(MaskOp::MOVE.on(target), &[exec], &[saved]);
    code.emit(Op::VMovB32, &[result], &[sum]);
    Some(())
}

struct Wave<'c, 'a> {
    code: &'c mut Code<'a>,
    op: Op,
    identity: Operand,
    /// What has been worked out so far.
    sum: Operand,
    other: Operand,
    scalar: Operand,
}

/// DPP under which a lane that has nothing to read is not written.
fn shuffled(shuffle: Shuffle) -> Controls {
    let variant = Variant::Dpp16 { shuffle, row_mask: 15, bank_mask: 15, bound_control: false, fetch_inactive: false };
    Controls { variant, ..Controls::NONE }
}

impl Wave<'_, '_> {
    fn lanes(&self) -> u32 {
        self.code.target.wave.lanes()
    }

    /// Sets `to` to `value` in the `active` lanes, and to the identity in the others.
    fn start(&mut self, to: Operand, value: Operand, active: Operand) {
        self.code.emit(Op::VMovB32, &[to], &[self.identity]);
        self.code.emit(Op::VCndmaskB32, &[to], &[to, value, active]);
    }

    /// Sets `to` to `from` in the lane that `shuffle` picks, or to the identity.
    fn fetch(&mut self, to: Operand, from: Operand, shuffle: Shuffle) {
        self.code.emit(Op::VMovB32, &[to], &[self.identity]);
        self.code.emit(Head::from(Op::VUpdateDpp).with_aux(shuffled(shuffle).to_bits()), &[to], &[from, to]);
    }

    fn combine(&mut self, with: Operand) {
        self.code.emit(self.op, &[self.sum], &[with, self.sum]);
    }

    fn combine_shuffled(&mut self, shuffle: Shuffle) {
        let sources = [self.sum; 2];
        if accepts(self.code.target, self.op, &sources, shuffled(shuffle)) {
            self.code.emit(Head::from(self.op).with_aux(shuffled(shuffle).to_bits()), &[self.sum], &sources);
        } else {
            self.fetch(self.other, self.sum, shuffle);
            self.combine(self.other);
        }
    }

    fn read_lane(&mut self, from: Operand, lane: u32) {
        self.code.emit(Op::VReadlaneB32, &[self.scalar], &[from, word(lane)]);
    }

    /// Each step joins two clusters, and leaves their total in all their lanes.
    fn reduce(&mut self, cluster: u32) {
        let steps =
            [Shuffle::Quad(0b10_11_00_01), Shuffle::Quad(0b01_00_11_10), Shuffle::RowHalfMirror, Shuffle::RowMirror];
        steps.into_iter().take(cluster.ilog2() as usize).for_each(|shuffle| self.combine_shuffled(shuffle));
        if cluster > ROW {
            match self.code.has(Op::VPermlanex16B32) {
                true => self.code.emit(Op::VPermlanex16B32, &[self.other], &[self.sum, ZERO, ZERO, self.other]),
                false => self.code.emit(Op::DsSwizzleB32, &[self.other], &[self.sum, word(SWIZZLE_OTHER_ROW)]),
            };
            self.combine(self.other);
        }
        if cluster.min(self.lanes()) > 2 * ROW {
            self.read_lane(self.sum, 0);
            self.code.emit(Op::VMovB32, &[self.other], &[self.scalar]);
            self.read_lane(self.sum, 2 * ROW);
            self.code.emit(self.op, &[self.sum], &[self.scalar, self.other]);
        }
    }

    fn scan(&mut self) {
        [1, 2, 4, 8].into_iter().for_each(|distance| self.combine_shuffled(Shuffle::RowShiftRight(distance)));
        for first in (ROW..self.lanes()).step_by(ROW as usize) {
            let (exec, is_wide) = (self.code.exec(), self.code.target.wave == WaveSize::Wave64);
            self.read_lane(self.sum, first - 1);
            self.code.emit(if is_wide { Op::SBfmB64 } else { Op::SBfmB32 }, &[exec], &[word(ROW), word(first)]);
            self.combine(self.scalar);
        }
    }

    /// Sets each lane of `sum` to the lane before it of `other`.
    fn shift_by_one_lane(&mut self) {
        self.fetch(self.sum, self.other, Shuffle::RowShiftRight(1));
        (ROW..self.lanes())
            .step_by(ROW as usize)
            .for_each(|first| self.move_lane(self.other, first - 1, self.sum, first));
    }

    fn move_lane(&mut self, from: Operand, from_lane: u32, to: Operand, to_lane: u32) {
        self.read_lane(from, from_lane);
        self.code.emit(Op::VWritelaneB32, &[to], &[self.scalar, word(to_lane), to]);
    }

    fn permute_other_half(&mut self, value: Operand, address: Operand) {
        if self.code.has(Op::VPermlane64B32) {
            self.code.emit(Op::VPermlane64B32, &[self.other], &[value]);
        } else {
            (0..self.lanes()).for_each(|lane| self.move_lane(value, lane ^ (2 * ROW), self.other, lane));
        }
        self.code.emit(Op::DsBpermuteB32, &[self.sum], &[address, self.other]);
    }
}
