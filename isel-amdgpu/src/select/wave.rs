//! Operations across the lanes of a wave.

use super::{Selector, values::Dwords};
use crate::{
    code::{MaskOp, ZERO, dword, dwords, is_vector, word},
    whole_wave::{self, WholeWave},
};
use lanec_amdgpu_isa::{Controls, Generation, Op, Shuffle, Variant, machine::class};
use lanec_ir::{Constraints, Head, Inst, Opcode, Operand};

impl Selector<'_> {
    pub(super) fn wave(&mut self, inst: Inst) -> Option<()> {
        let (input, result) = (self.input, self.input.results(inst).first()?.plain());
        let dwords = match (input.opcode(inst), input.sources(inst)) {
            (Opcode::BALLOT, &[condition]) => {
                let sources = [self.mask(condition), self.code.exec()];
                let lanes = self.code.mask(MaskOp::AND, &sources);
                [dword(lanes, 0), if dwords(lanes) == 2 { dword(lanes, 1) } else { ZERO }].into_iter().collect()
            }
            (Opcode::READ_FIRST_LANE, &[value]) => {
                self.each_vector_dword(value, |this, dword| this.code.in_scalar(dword))
            }
            (Opcode::READ_LANE, &[value, lane]) => self.read_lane(value, lane),
            (Opcode::SHUFFLE_LANES, &[value, lane]) if !self.uniformity.is_divergent(lane) => {
                self.read_lane(value, lane)
            }
            (Opcode::SHUFFLE_LANES, &[value, lane]) => self.shuffle(value, lane),
            (Opcode::WAVE_REDUCE, _) => self.combine_lanes(inst, WholeWave::Reduce)?,
            (Opcode::WAVE_SCAN, _) => self.combine_lanes(inst, WholeWave::Scan)?,
            (Opcode::WAVE_EXCLUSIVE_SCAN, _) => self.combine_lanes(inst, WholeWave::ExclusiveScan)?,
            _ => return None,
        };
        self.bind(result, &dwords);
        Some(())
    }

    /// Applies `op` to the dwords of `value` that are in vector registers. The others are the same in all lanes.
    fn each_vector_dword(&mut self, value: Operand, mut op: impl FnMut(&mut Self, Operand) -> Operand) -> Dwords {
        let dwords = self.all_dwords(value).into_iter();
        dwords.map(|dword| if is_vector(dword) { op(self, dword) } else { dword }).collect()
    }

    fn read_lane(&mut self, value: Operand, lane: Operand) -> Dwords {
        let lane = self.get(lane);
        let lane = self.code.in_scalar(lane);
        self.each_vector_dword(value, |this, dword| this.code.run(Op::VReadlaneB32, &[dword, lane]))
    }

    /// The DPP pattern by which each lane reads `lane`, if that is its own number with some low bits flipped.
    fn as_dpp(&self, lane: Operand) -> Option<Shuffle> {
        let (_, [own, flipped]) = self.made_by(lane, Opcode::XOR)?;
        self.made_by::<0>(own, Opcode::LANE_ID)?;
        match u8::try_from(flipped.as_const()?).ok()? {
            flipped @ 1..4 => Some(Shuffle::Quad((0..4).map(|lane| (lane ^ flipped) << (2 * lane)).sum())),
            flipped @ 4..16 if self.code.generation() != Generation::Gfx9 => Some(Shuffle::RowXor(flipped)),
            _ => None,
        }
    }

    fn shuffle(&mut self, value: Operand, lane: Operand) -> Dwords {
        if let Some(shuffle) = self.as_dpp(lane) {
            let controls = Controls { variant: Variant::shuffle(shuffle), ..Controls::NONE };
            let head = Head::from(Op::VMovB32).with_aux(controls.to_bits());
            return self.each_vector_dword(value, |this, dword| this.code.run(head, &[dword]));
        }
        let lane = self.get(lane);
        let address = self.code.shl(lane, 2);
        // On gfx10 and gfx11 the instruction stays within 32 lanes.
        let has_halves = matches!(self.code.generation(), Generation::Gfx10 | Generation::Gfx11)
            && self.code.target.wave.lanes() == 64;
        let crosses = has_halves.then(|| {
            let own = self.lane_id();
            let difference = self.code.xor(own, lane);
            let half = self.code.and(difference, word(32));
            self.dwords_equal([half, ZERO], false)
        });
        self.each_vector_dword(value, |this, dword| {
            let near = this.code.run(Op::DsBpermuteB32, &[address, dword]);
            let Some(crosses) = crosses else { return near };
            let address = this.in_vector(address);
            let far = this.whole_wave(WholeWave::PermuteOtherHalf.opcode().into(), [dword, address]);
            this.code.run(Op::VCndmaskB32, &[near, far, crosses])
        })
    }

    fn in_vector(&mut self, dword: Operand) -> Operand {
        if is_vector(dword) { dword } else { self.code.copy(class::V1, dword) }
    }

    pub(super) fn lane_id(&mut self) -> Operand {
        let below = self.code.run(Op::VMbcntLoU32B32, &[word(u32::MAX), ZERO]);
        if self.code.target.wave.lanes() == 32 {
            below
        } else {
            self.code.run(Op::VMbcntHiU32B32, &[word(u32::MAX), below])
        }
    }

    fn combine_lanes(&mut self, inst: Inst, kind: WholeWave) -> Option<Dwords> {
        let (data, sources) = (self.input[inst], self.input.sources(inst));
        let (op, _) = whole_wave::combiner(data.combiner())?;
        let (mut value, is_float) = (self.get(sources[0]), op.results()[0].ty.is_float());
        if matches!(op, Op::VMinF32 | Op::VMaxF32) && self.must_quiet(inst) {
            value = self.code.run(Op::VMaxF32, &[value, value]);
        }
        let sources = [self.in_vector(value), sources.get(1).copied().unwrap_or(ZERO)];
        let mut result = self.whole_wave(kind.opcode().with_aux(data.aux), sources);
        if !self.uniformity.is_divergent(self.input.result(inst)) {
            result = self.code.in_scalar(result);
        }
        (is_float == self.input.result(inst).ty().is_float()).then(|| [result].into_iter().collect())
    }

    fn whole_wave(&mut self, head: Head, sources: [Operand; 2]) -> Operand {
        self.entry.has_whole_wave = true;
        let own = [self.code.mask_class(), class::S1]
            .map(|class| self.code.func.new_value(class).constrained(Constraints::EARLY));
        let [result, scc] = [class::V1, class::SCC].map(|class| self.code.func.new_value(class));
        self.code.emit(head, &[result, own[0], own[1], scc.constrained(Constraints::DYING)], &sources);
        result
    }
}
