//! Operations across the lanes of a wave, on types for which the target lacks them.

use super::{
    bits::BitStream,
    lowering::{Lowering, Operands},
    shape::{Extension, WORD},
};
use lanec_ir::{Head, Opcode, Operand, Type};

impl Lowering<'_> {
    pub fn across_wave(&mut self, head: Head, sources: &[Operand]) -> Operand {
        let (source, ty) = (sources[0], sources[0].ty());
        let again = |this: &mut Self, first: Operand| {
            let sources: Operands = [first].iter().chain(&sources[1..]).copied().collect();
            this.op(head, first.ty(), &sources)
        };
        let only_moves = matches!(head.opcode, Opcode::READ_FIRST_LANE | Opcode::READ_LANE | Opcode::SHUFFLE_LANES);
        let combiner = Opcode::from_index(head.aux as usize);
        let is_bitwise = matches!(combiner, Opcode::AND | Opcode::OR | Opcode::XOR);
        if ty != Type::I32 && (only_moves || is_bitwise) {
            let mut bits = BitStream::of(&[source]);
            let word = |_| {
                let word = self.take(&mut bits, Type::I32);
                again(self, word)
            };
            let words: Operands = (0..ty.bits().div_ceil(WORD)).map(word).collect();
            self.regroup(&words, &[ty])[0]
        } else if ty.is_vector() {
            self.lanewise(head, &[ty], sources)[0]
        } else if ty.is_float() && ty.bits() < WORD {
            let wide = self.cast(Opcode::FPEXT, Type::F32, source);
            let result = again(self, wide);
            self.cast(Opcode::FPTRUNC, ty, result)
        } else if ty.is_int() && ty.bits() < WORD {
            // At the top of a word, numbers keep their order and the identity of a minimum or maximum is right.
            let spare = if matches!(combiner, Opcode::ADD | Opcode::MUL) { 0 } else { WORD - ty.bits() };
            let held = self.extended(source, Extension::Any);
            let raised = self.shl(held, spare);
            let result = again(self, raised);
            let lowered = self.lshr(result, spare);
            self.narrowed(ty, lowered, Extension::Any)
        } else {
            self.refuse_operation(head.opcode, ty, ty)
        }
    }
}
