//! Operations across the lanes of a wave.

use super::{Selector, values::Dwords};
use crate::code::{MaskOp, ZERO, dword, dwords, is_vector};
use lanec_amdgpu_isa::{Generation, Op};
use lanec_ir::{Inst, Opcode, Operand};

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
                self.each_vector_dword(value, |this, dword| this.code.to_scalar(dword))
            }
            (Opcode::READ_LANE, &[value, lane]) => self.read_lane(value, lane),
            (Opcode::SHUFFLE_LANES, &[value, lane]) if !self.uniformity.is_divergent(lane) => {
                self.read_lane(value, lane)
            }
            (Opcode::SHUFFLE_LANES, &[value, lane]) => self.shuffle(value, lane)?,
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
        let lane = self.code.to_scalar(lane);
        self.each_vector_dword(value, |this, dword| this.code.run(Op::VReadlaneB32, &[dword, lane]))
    }

    fn shuffle(&mut self, value: Operand, lane: Operand) -> Option<Dwords> {
        if self.code.generation() != Generation::Gfx9 && self.code.target.wave.lanes() == 64 {
            return None;
        }
        let lane = self.get(lane);
        let address = self.code.shl(lane, 2);
        Some(self.each_vector_dword(value, |this, dword| this.code.run(Op::DsBpermuteB32, &[address, dword])))
    }
}
