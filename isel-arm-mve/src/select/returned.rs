//! Results that do not fit in registers. They lie in the caller's memory as their aggregate would.

use lanec_arm_isa::Op;
use lanec_ir::{Inst, Operand, Param, ParamFlags, Type};
use smallvec::SmallVec;

use super::Selector;
use super::values::{Words, imm};
use crate::abi::{STACK_ALIGN, WORD};
use crate::machine::{CORE, PREDICATE};
use crate::transfer::Transfer;

/// The bits of a predicate register, which its lanes share equally.
const PREDICATE_BITS: u32 = 16;

/// Where each result lies, and the size of the whole.
pub(super) fn memory_layout(results: &[Param]) -> (SmallVec<[u32; 8]>, u32) {
    let mut size = 0u32;
    let offsets = results.iter().map(|result| {
        let (bytes, is_member) = (result.ty.bytes(), result.flags.contains(ParamFlags::MEMBER));
        let offset =
            if is_member { result.offset } else { size.next_multiple_of(bytes.next_power_of_two().min(STACK_ALIGN)) };
        size = size.max(offset + bytes);
        offset
    });
    (offsets.collect(), size.next_multiple_of(WORD))
}

/// The aligned accesses that cover `bytes` bytes at `start`: the distance of each from there, and its size.
fn pieces(start: u32, bytes: u32) -> impl Iterator<Item = (u32, u32)> {
    let piece = move |done: u32| {
        let room = (bytes - done).min(WORD).checked_ilog2()?;
        Some((done, 1 << room.min((start | done).trailing_zeros())))
    };
    std::iter::successors(piece(0), move |&(done, size)| piece(done + size))
}

impl Selector<'_> {
    pub(super) fn store_results(&mut self, values: &[Operand], results: &[Param], address: Operand) {
        for (&value, start) in values.iter().zip(memory_layout(results).0).filter(|(value, _)| !value.is_undef()) {
            let words = self.words_in_memory(value);
            for (done, size) in pieces(start, value.ty().bytes()) {
                let (word, shift) = (words[(done / WORD) as usize], done % WORD * u8::BITS);
                let piece = if shift == 0 { word } else { self.temporary(Op::LSR_IMM, &[word, imm(shift as i32)]) };
                self.transfer_at(Transfer::store(CORE, size), piece, address, (start + done) as i32);
            }
        }
    }

    /// The words of `value` with a bit for each lane of a predicate, and zeros above its width.
    fn words_in_memory(&mut self, value: Operand) -> Words {
        let (ty, mut words) = (value.ty(), self.words(value));
        if self.class_of(ty) == PREDICATE {
            words = self.move_lanes(&words, Type::int(PREDICATE_BITS / ty.lanes()).vector(ty.lanes()), ty);
        }
        if let Some(last) = words.last_mut().filter(|_| !ty.bits().is_multiple_of(u8::BITS) && ty != Type::I1) {
            *last = self.temporary(Op::UBFX, &[*last, imm(0), imm((ty.bits() % u32::BITS) as i32)]);
        }
        words
    }

    pub(super) fn fetch_results(&mut self, call: Inst, buffer: Operand) {
        let (offsets, _) = memory_layout(&self.input[self.input[call].call()].signature.results);
        for (result, start) in self.input.results(call).iter().map(|result| result.plain()).zip(offsets) {
            if self.is_wanted(result) {
                let words = self.fetch_words(result.ty(), buffer, start);
                self.bind_words(result, &words);
            }
        }
    }

    fn fetch_words(&mut self, ty: Type, buffer: Operand, start: u32) -> Words {
        let mut words = Words::new();
        for (done, size) in pieces(start, ty.bytes()) {
            let piece = self.output.new_value(CORE);
            self.load_from(piece, size, buffer, (start + done) as i32);
            match words.get_mut((done / WORD) as usize) {
                Some(word) => *word = self.with_field(*word, piece, done % WORD * u8::BITS, size * u8::BITS),
                None => words.push(piece),
            }
        }
        if self.class_of(ty) == PREDICATE && ty.lanes() < PREDICATE_BITS {
            let (bits, width) = (words[0], PREDICATE_BITS / ty.lanes());
            for lane in 0..ty.lanes() {
                let spread = self.temporary(Op::SBFX, &[bits, imm(lane as i32), imm(1)]);
                words[0] = self.with_field(words[0], spread, lane * width, width);
            }
        }
        words
    }

    /// `word` with the low `width` bits of `field` from bit `start` on.
    pub(super) fn with_field(&mut self, word: Operand, field: Operand, start: u32, width: u32) -> Operand {
        let merged = self.output.new_value(CORE);
        self.update(merged, Op::BFI, &[word, field, imm(start as i32), imm(width as i32)]);
        merged
    }
}
